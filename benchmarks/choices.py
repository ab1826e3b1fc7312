"""Best play and a thinker, beside programs written for one game alone and beside OpenSpiel."""

import math
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import ROOT, command, race, run, table
from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.engines.registry import build

GAMES = ROOT / "tests" / "engines" / "play" / "games"


def solved(goal: int) -> float:
    config = load_config(GAMES / "pig.yaml", Overrides(sets=(f"goal={goal}",)))
    solution = build("exact", config.model, config.cells, 0, config.limits).solve(
        config.cells.inputs(0)
    )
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


def compiled(name: str, folder: str) -> Path:
    program, source = Path(folder, name), Path(__file__).with_name(f"{name}.c")
    subprocess.run(["cc", "-O2", "-o", program, source, "-lm"], check=True)
    return program


def seconds_of(*words: object) -> float:
    command_line = list(map(str, words))
    return race(lambda: subprocess.run(command_line, check=True, capture_output=True))[0]


def large(folder: str) -> None:
    """Whole commands, once a small setting has filled the cache."""

    def row(game: str, small: str, peer: float = 0.0, *flags: str) -> list[str]:
        command(GAMES / f"{game}.yaml", "--jobs", "1", "--set", small)
        return row_of(game, *command(GAMES / f"{game}.yaml", "--jobs", "1", *flags), peer)

    def row_of(game: str, seconds: float, peak: float, peer: float) -> list[str]:
        beside = [f"{peer:.3f}", f"{seconds / peer:,.0f}"] if peer else ["", ""]
        return [game, f"{seconds:.1f}", f"{peak:,.0f}", *beside]

    rows = [
        row("pig", "goal=20", 0.0, "--set", "goal=100"),
        row("blackjack", "suits=3"),
        row(
            "connect_four", "height=2", seconds_of(compiled("connect_four", folder), "solve", 5, 4)
        ),
        row("yahtzee", "last=1", seconds_of(compiled("yahtzee", folder), 1, 6)),
    ]
    whole = command(GAMES / "yahtzee.yaml", "--set", "last=13", verb="strategy")
    peer = seconds_of(compiled("yahtzee", folder), 1, 13)
    rows.append(row_of("the whole of Yahtzee, under `strategy`", *whole, peer))
    table(["game", "sweep, s", "MB", "C, s", "times the C"], rows)


def pig_thinker(folder: str, games: int = 200) -> None:
    program = compiled("pig_thinker", folder)

    def row(hold_at: int) -> list[str]:
        dials, found = {"hold_at": hold_at, "think": 1000}, []
        (ours,) = race(
            lambda: found.append(run(GAMES / "pig_thinker.yaml", trials=games, set=dials)), rounds=2
        )
        won, theirs = found[0]["first_wins_rate"][0], seconds_of(program, hold_at, 1000, games)
        return [f"hold at {hold_at}", f"{won:.2f}", f"{ours:.2f}", f"{theirs:.2f}"]

    table(["hunch, with think=1000", "wins", "sweep, s", "C, s"], map(row, (5, 20)))


def imagined_games(games: int = 50) -> None:
    found = []
    (seconds,) = race(
        lambda: found.append(run(GAMES / "connect_four_thinkers.yaml", trials=games)), rounds=2
    )
    each = seconds / (games * found[0]["imagined_mean"][0])
    print(f"In Connect Four on 7 by 6, an imagined game takes {each * 1e6:.2f} µs.")
    with suppress(ImportError):
        import pyspiel

        game, evaluator = pyspiel.load_game("connect_four"), pyspiel.RandomRolloutEvaluator(1, 0)
        bot, moves = pyspiel.MCTSBot(game, evaluator, 2.0, 700, 1000, False, 0, False), []

        def match() -> None:
            state = game.new_initial_state()
            while not state.is_terminal():
                moves.append(bot.step(state))
                state.apply_action(moves[-1])

        (seconds,) = race(lambda: [match() for _ in range(10)], rounds=1)
        print(f"In OpenSpiel's MCTS, it takes {seconds / (700 * len(moves)) * 1e6:.2f} µs.")


LATE = """
model:
  rules: |
    rolls = [die(6) for _ in range(earlier)]
    total = sum(rolls) % 2 + choose([0, 1], think=20_000)
    for _ in range(10):
        total += die(6)
  face_up: true
  aim: total
  record: {total: number}
dials: {earlier: [0, 1000]}
trials: 200
"""


def late_decision(folder: str) -> None:
    (config := Path(folder, "late.yaml")).write_text(LATE)
    first, late = race(*(lambda n=n: run(config, set={"earlier": n}) for n in (0, 1000)))
    print(f"A decision after 1,000 rolls takes {late / first:.2f} times as long as a first one.\n")


def main() -> None:
    best_play()
    if not shutil.which("cc"):
        print("There is no C compiler for the other comparisons.")
        return
    with tempfile.TemporaryDirectory() as folder:
        large(folder)
        pig_thinker(folder)
        imagined_games()
        late_decision(folder)
