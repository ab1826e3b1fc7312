"""Card games on one core: the duel beside C, and a script with classes beside itself on CPython."""

import ast
import math
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean

from benchmarks.keys import CONFIG as DUEL
from benchmarks.keys import with_records
from benchmarks.measure import race, run, table
from sweep.config.load import load_config

HERE = Path(__file__).parent
MARKET = HERE / "market.yaml"
DUEL_TRIALS = 1_000_000  # as many as duel.c plays
MARKET_TRIALS, SCRIPT_TRIALS = 166_667, 500  # for each cell; a million games in all, as the duel


def duel(folder: Path) -> list[float]:
    """A game's nanoseconds in sweep and in C, once they are seen to play one game."""
    program, rates = folder / "duel", []
    subprocess.run(["cc", "-O3", "-march=native", HERE / "duel.c", "-o", program], check=True)
    config = with_records(folder, ["first_wins", "turns"], bonus_cards=1)

    def in_c() -> None:
        words = [program, DUEL.with_name("duel_cards.csv")]
        rates.append(
            float(subprocess.run(words, check=True, capture_output=True).stdout.split()[1])
        )

    times = race(lambda: rates.append(run(config, trials=DUEL_TRIALS).first_wins_rate[0]), in_c)
    assert all(math.isclose(rate, rates[0], abs_tol=0.005) for rate in rates), rates
    return [1e9 * seconds / DUEL_TRIALS for seconds in times]


def market() -> list[float]:
    """The same for the script. On CPython its classes are made once, and its print is silent."""
    body = ast.parse(MARKET.with_suffix(".py").read_text(encoding="utf-8")).body
    cut = 1 + max(n for n, node in enumerate(body) if isinstance(node, ast.ClassDef))
    start, game = (
        compile(ast.Module(x, []), "market.py", "exec") for x in (body[:cut], body[cut:])
    )
    variables = {"__name__": "__main__", "print": lambda *_: None}
    exec(start, variables)
    cells, means = load_config(MARKET).cells, []

    def on_cpython() -> None:
        rounds = []
        for cell in range(len(cells)):
            variables.update(cells.inputs(cell))
            for _ in range(SCRIPT_TRIALS):
                exec(game, variables)
                rounds.append(variables["rounds"])
        means.append(fmean(rounds))

    def in_sweep() -> None:
        means.append(run(MARKET, trials=MARKET_TRIALS).rounds_mean.mean())

    ours, theirs = race(in_sweep, on_cpython, clock=time.process_time)
    assert all(math.isclose(mean, means[0], rel_tol=0.02) for mean in means), means
    return [1e9 * ours / MARKET_TRIALS / len(cells), 1e9 * theirs / SCRIPT_TRIALS / len(cells)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, c = duel(Path(folder))
    head = ["ns a game", "sweep", "C", "sweep / C"]
    table(head, [["duel", f"{ours:,.0f}", f"{c:,.0f}", f"{ours / c:.2f}"]])
    ours, script = market()
    head = ["ns a game", "sweep", "CPython", "CPython / sweep"]
    table(head, [["market", f"{ours:,.0f}", f"{script:,.0f}", f"{script / ours:.0f}"]])
