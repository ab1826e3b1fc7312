"""Each founding game's whole sweep, on one core, beside a plain script, C and NumPy."""

import ctypes
import math
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

from benchmarks import by_hand
from benchmarks.measure import CASES, FOUNDING, command, race, run, table
from sweep.config.load import load_config

TRIALS = {
    "peoples_republic": 200_000,
    "chutes_and_ladders": 2_000_000,
    "ability_scores": 20_000_000,
}
CHECKED = {
    "peoples_republic": "balance_coop_rate",
    "chutes_and_ladders": "spins_mean",
    "ability_scores": "total_mean",
}
SCRIPT_SHARE, NUMPY_SHARE = 200, 2  # the slower rivals play this many times fewer trials


def arguments(game: str, cell: dict[str, Any]) -> list[Any]:
    if game == "peoples_republic":
        return [cell["players"], cell["total_gains"] // cell["players"], cell["gains_per_reform"]]
    if game == "chutes_and_ladders":
        lands = [cell["portals"].get(square, square) for square in range(101)]
        return [cell["spinner"], int(cell["finish"] == "overshoot"), lands]
    return [["4d6_drop_lowest", "3d6", "uniform"].index(cell["style"])]


def nanoseconds(game: str, library: ctypes.CDLL) -> list[float]:
    """A trial's time in sweep, the script, C and NumPy, once they are seen to play one game."""
    config, trials = CASES / f"{game}.yaml", TRIALS[game]
    cells = load_config(config).cells
    grid = [arguments(game, cells.inputs(cell)) for cell in range(len(cells))]
    compiled, figures = getattr(library, game), []
    compiled.restype = ctypes.c_double

    def in_c(trials: int, *args: Any) -> float:
        plain = [(ctypes.c_int * len(a))(*a) if isinstance(a, list) else a for a in args]
        return compiled(ctypes.c_uint64(1), ctypes.c_long(trials), *plain)

    shares = [1, SCRIPT_SHARE, 1, NUMPY_SHARE]
    plays = [getattr(by_hand, f"{game}_script"), in_c, getattr(by_hand, f"{game}_numpy")]
    times = race(
        lambda: figures.append(run(config, trials=trials)[CHECKED[game]].mean()),
        *(
            lambda play=play, n=trials // share: figures.append(fmean(play(n, *a) for a in grid))
            for play, share in zip(plays, shares[1:], strict=True)
        ),
    )
    assert all(math.isclose(figure, figures[0], rel_tol=0.02) for figure in figures), figures
    return [1e9 * t * share / trials / len(grid) for t, share in zip(times, shares, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("by_hand.c"), Path(folder, "by_hand.so")
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", built], check=True)
        library = ctypes.CDLL(str(built))
        results = {game: nanoseconds(game, library) for game in FOUNDING}
    table(
        ["ns a trial", "sweep", "script", "C", "NumPy", "script / sweep", "sweep / C"],
        (
            [game, *(f"{t:,.0f}" for t in ns), f"{ns[1] / ns[0]:.0f}", f"{ns[0] / ns[2]:.2f}"]
            for game, ns in results.items()
        ),
    )
    print(f"sweep / C, geometric mean: {geometric_mean(n[0] / n[2] for n in results.values()):.2f}")
    one_style = ["--set", "style=4d6_drop_lowest", "--trials", "100000000", "--jobs", "1"]
    seconds, _ = command(CASES / "ability_scores.yaml", *one_style)
    print(f"100 million sets of 4d6 drop lowest, whole process, one core: {seconds:.1f} s")
