"""`sweep balance` on sheets with planted faults: is each found, and does the mended sheet hold?"""

import csv
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import ROOT, table

SEEDS = {"armies": 10}  # and 3 for the others
# Each game's `--vary`, and the rows that were made too strong or too weak.
GAMES = {
    "armies": ("units.cost=5..60", {"Drake", "Naga", "Wolf"}),
    "duellists": ("heroes.power=4..60", {"H3", "H10", "H17"}),
    "guilds": ("guilds.purse=0..60", {"G1", "G4"}),
    "draft": ("cards.cost=5..90", {f"C{n}" for n in range(7, 200, 25)}),
    "crypt": ("monsters.bite=1..30", {"M5"}),
}


def sheets() -> Iterator[tuple[str, str, list[tuple[object, ...]]]]:
    """Rows that are fair by a formula, but for the faults."""
    power = {3: 1.6, 10: 0.6, 17: 1.3}
    heroes = [(n, 12 + n, 1400 / (13 + n) - (12 + n) / 7) for n in range(24)]
    rows = [(f"H{n}", round(p * power.get(n, 1)), round(health)) for n, p, health in heroes]
    yield "duellists", "name,power,health", rows
    purse = {1: 9, 4: -7}
    rows = [(f"G{n}", 40 - 4 * n + purse.get(n, 0), 4 + n) for n in range(6)]
    yield "guilds", "name,purse,trade", rows
    cost = dict(zip(range(7, 200, 25), (0.5, 2, 0.7, 1.6, 0.6, 1.8, 0.75, 1.5), strict=True))
    cards = [(n, 15 + n * 7 % 30) for n in range(200)]
    rows = [(f"C{n}", round((p + n % 3 - 1) * cost.get(n, 1)), p) for n, p in cards]
    yield "draft", "name,cost,points", rows
    rows = [(f"M{n}", 8 + n, 26 if n == 5 else 4 + n % 3) for n in range(12)]
    yield "crypt", "name,health,bite", rows


def sweep(folder: Path, *words: object) -> tuple[str, float]:
    """What a command prints, and its seconds of CPU time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    line = [sys.executable, "-m", "sweep", *map(str, words), "--jobs", "1"]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measured(folder: Path, game: str, seeds: int) -> list[str]:
    (vary, faults), config = GAMES[game], f"{game}.yaml"
    counts, ratios, found, held = [], [], 0, 0
    sweep(folder, "run", config, "--trials", 10)  # so that no run that is timed compiles
    for seed in range(1, seeds + 1):
        _, seconds = sweep(
            folder, "balance", config, "--vary", vary, "--seed", seed, "--out", "e.csv"
        )
        with (folder / "e.csv").open(encoding="utf-8") as file:
            edits = [row for row in csv.DictReader(file) if row["old"] != row["new"]]
        sets = ("--set={table}.{key}.{column}={new}".format(**row) for row in edits)
        said, plain = sweep(folder, "run", config, "--seed", 100 + seed, *sets)
        found += faults <= {row["key"] for row in edits}
        held += "This setting meets the targets" in said
        counts.append(len(edits))
        ratios.append(seconds / plain)
    shares = (f"{count} of {seeds}" for count in (found, held))
    return [
        game,
        str(len(faults)),
        f"{min(counts)} to {max(counts)}",
        *shares,
        f"{median(ratios):.0f}",
    ]


def write_games(folder: Path) -> None:
    shutil.copytree(ROOT / "benchmarks" / "sheets", folder, dirs_exist_ok=True)
    for game, head, rows in sheets():
        lines = [head, *(",".join(map(str, row)) for row in rows)]
        (folder / f"{game}.csv").write_text("\n".join(lines), encoding="utf-8")


def main() -> None:
    head = ["game", "faults", "edits", "finds every fault", "meets on another seed", "runs' time"]
    with tempfile.TemporaryDirectory() as name:
        write_games(Path(name))
        table(head, (measured(Path(name), game, SEEDS.get(game, 3)) for game in GAMES))
