"""Best play beside a script written for Pig alone and beside OpenSpiel; a thinker beside C."""

import math
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import ROOT, command, race, run, table
from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.engines.exact.solver import ExactSolver

GAMES = ROOT / "tests" / "engines" / "play" / "games"


def solved(goal: int) -> float:
    config = load_config(GAMES / "pig.yaml", Overrides(sets=(f"goal={goal}",)))
    solution = ExactSolver(config.model, config.limits).solve(config.cells.inputs(0))
    return float(solution.values[0] @ solution.probs[0])


def by_script(goal: int) -> float:
    """Value iteration, one pair of scores at a time, from the highest total down."""
    start = [[0.0] * goal for _ in range(goal)]  # the chance to win as a turn begins

    def turn(mine: int, theirs: int) -> float:
        wins, bust = [1.0] * (goal - mine + 6), 1 - start[theirs][mine]
        for pot in reversed(range(goal - mine)):
            rolling = (bust + sum(wins[pot + 2 : pot + 7])) / 6
            wins[pot] = max(rolling, 1 - start[theirs][mine + pot]) if pot else rolling
        return wins[0]

    for total in reversed(range(2 * goal - 1)):
        for low in range(max(0, total - goal + 1), total // 2 + 1):
            high, before = total - low, -1.0
            while abs(start[low][high] - before) > 1e-13:
                before = start[low][high]
                start[high][low] = turn(high, low)
                start[low][high] = turn(low, high)
    return start[0][0]


def by_open_spiel(goal: int) -> float:
    import pyspiel
    from open_spiel.python.algorithms.value_iteration import value_iteration

    game = pyspiel.load_game("pig", {"winscore": goal})
    values = value_iteration(game, -1, 1e-9, cyclic_game=True)
    return float(values[str(game.new_initial_state())] + 1) / 2


def compared(goal: int, name: str, rival: Callable[[int], float]) -> list[str]:
    answers: list[float] = []
    times = race(*(lambda f=f: answers.append(f(goal)) for f in (solved, rival)), rounds=2)
    assert math.isclose(min(answers), max(answers), abs_tol=1e-6), answers
    return [f"Pig to {goal}", name, *(f"{x:.2f}" for x in times), f"{times[1] / times[0]:.1f}"]


def best_play(goal: int = 100) -> None:
    rows = [compared(goal, "a Python script for Pig", by_script)]
    try:
        rows.append(compared(20, "OpenSpiel's value iteration", by_open_spiel))
    except ImportError:
        print("OpenSpiel is not installed.\n")
    table(["game", "rival", "sweep, s", "rival, s", "times faster"], rows)
    seconds, peak = command(GAMES / "pig.yaml", "--jobs", "1", "--set", f"goal={goal}")
    print(f"The whole command for Pig to {goal} takes {seconds:.1f} s and {peak:,.0f} MB.\n")


def thinking(games: int = 200) -> None:
    if not (compiler := shutil.which("cc")):
        print("There is no C compiler to compare the thinker with.")
        return
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "thinker"), Path(__file__).with_name("pig_thinker.c")
        subprocess.run([compiler, "-O2", "-o", program, source], check=True)

        def row(hold_at: int) -> list[str]:
            words, dials = [program, str(hold_at), "1000", str(games)], {"hold_at": hold_at}
            ours, theirs = race(
                lambda: run(GAMES / "pig_thinker.yaml", trials=games, set=dials | {"think": 1000}),
                lambda: subprocess.run(words, check=True, capture_output=True),
                rounds=2,
            )
            return [f"hold at {hold_at}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}"]

        table(["hunch, with think=1000", "sweep, s", "C, s", "times the C"], map(row, (5, 20)))


def main() -> None:
    best_play()
    thinking()
