"""The wait after an edit of the rules, beside importing pandas."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import ROOT, race, table


def main() -> None:
    text = (ROOT / "configs" / "peoples_republic.yaml").read_text(encoding="utf-8")
    line, edits = "coops = players - defects", itertools.count()
    assert line in text
    with tempfile.TemporaryDirectory() as folder:

        def python(*words: str) -> None:
            subprocess.run([sys.executable, *words], cwd=folder, check=True, capture_output=True)

        def edit_and_run() -> None:
            edited = text.replace(line, f"{line} + 0 * {next(edits)}")
            Path(folder, "game.yaml").write_text(edited, encoding="utf-8")
            python("-m", "sweep", "run", "game.yaml", "--trials", "1000")

        ours, pandas = race(edit_and_run, lambda: python("-c", "import pandas"), rounds=10)
    head = ["`sweep run`, s", "`import pandas`, s", "ratio"]
    table(head, [[f"{ours:.2f}", f"{pandas:.2f}", f"{ours / pandas:.2f}"]])
