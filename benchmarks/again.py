"""The wait for a full-size game that sweep has met before, beside a trivial config's."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl

from benchmarks.measure import ROOT, forget_compiled, race, table

TRIVIAL = "model: {rules: x = die(6), record: {x: number}}\n"


def children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), itertools.count(1)
        shutil.copytree(ROOT / "benchmarks" / "full_size", folder, dirs_exist_ok=True)
        (folder / "trivial.yaml").write_text(TRIVIAL, encoding="utf-8")

        def sweep(*words: str) -> None:
            command = [sys.executable, "-m", "sweep", *words]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        def run(config: str = "saltmarsh.yaml") -> None:
            sweep("run", config, "--seed", str(next(numbers)))

        def first() -> None:
            forget_compiled()
            run()

        def edit_a_cost() -> None:
            book = openpyxl.load_workbook(folder / "saltmarsh.xlsx", data_only=True)
            cost = next(cell for cell in book["Cards"][1] if str(cell.value).lower() == "cost")
            cost.offset(row=1).value += 1
            book.save(folder / "saltmarsh.xlsx")
            run()

        rivals = {
            "a trivial config": lambda: run("trivial.yaml"),
            "the first run": first,
            "a new seed": run,
            "one cost edited in the sheet": edit_a_cost,
            "`sweep show`": lambda: sweep("show", "saltmarsh"),
        }
        waits = race(*rivals.values())
        work = race(*rivals.values(), rounds=2, clock=children_seconds)
    rows = (
        [name, f"{wait:.2f}", f"{wait / waits[0]:.1f}", f"{cpu:.2f}", f"{cpu / work[0]:.1f}"]
        for name, wait, cpu in zip(rivals, waits, work, strict=True)
    )
    table(["run", "wait, s", "over the trivial run", "CPU s", "over the trivial run"], rows)
