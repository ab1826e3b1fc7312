"""A thinker against the bots of a full-size game, which a few edits have turned face down."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import ROOT, run, table

CELLS = (2, 0, 2000), (2, 10, 60), (4, 0, 2000), (4, 10, 20)  # players, `think` and games


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "benchmarks" / "full_size", folder, dirs_exist_ok=True)
        subprocess.run(["git", "apply", "face_down.diff"], cwd=folder, check=True)
        config = Path(folder, "saltmarsh.yaml")

        def row(players: int, skill: int, games: int) -> list[str]:
            began, sets = time.process_time(), {"players": players, "skill": skill}
            [found] = run(config, set=sets, trials=games).itertuples()
            won = f"{found.won_rate:.2f} ({found.won_rate_lo:.2f} to {found.won_rate_hi:.2f})"
            each = (time.process_time() - began) / games
            return [str(players), str(skill), f"{games:,}", won, f"{each:.2g}"]

        row(2, 1, 1)  # to compile
        head = ["players", "think", "games", "seat 0 wins", "CPU s a game"]
        table(head, (row(*cell) for cell in CELLS))
