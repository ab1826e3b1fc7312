"""The wait after an edit of the rules, and for a question about dice, beside importing pandas."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import CASES, race, table


def main() -> None:
    text = (CASES / "peoples_republic.yaml").read_text(encoding="utf-8")
    line, edits = "coops = players - defects", itertools.count()
    assert line in text
    with tempfile.TemporaryDirectory() as folder:

        def python(*words: str) -> None:
            subprocess.run([sys.executable, *words], cwd=folder, check=True, capture_output=True)

        def edit_and_run() -> None:
            edited = text.replace(line, f"{line} + 0 * {next(edits)}")
            Path(folder, "game.yaml").write_text(edited, encoding="utf-8")
            python("-m", "sweep", "run", "game.yaml", "--trials", "1000")

        def odds() -> None:
            python("-m", "sweep", "odds", "4d6kh3")

        *ours, pandas = race(edit_and_run, odds, lambda: python("-c", "import pandas"), rounds=10)
    rows = [
        [command, f"{seconds:.2f}", f"{pandas:.2f}", f"{seconds / pandas:.2f}"]
        for command, seconds in zip(["`sweep run`", "`sweep odds 4d6kh3`"], ours, strict=True)
    ]
    table(["command", "s", "`import pandas`, s", "ratio"], rows)
