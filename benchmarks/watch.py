"""The wait from a save under `sweep watch` to the new table, and the memory after many saves."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks.measure import CASES, table

SAVES = 40
IDLE_PERCENT = 10


def written(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def main() -> None:
    text = (CASES / "peoples_republic.yaml").read_text(encoding="utf-8")
    line, waits, sizes = "coops = players - defects", [], []
    assert line in text
    with tempfile.TemporaryDirectory() as folder:
        config, result = Path(folder, "game.yaml"), Path(folder, "game.parquet")
        config.write_text(text, encoding="utf-8")
        words = [sys.executable, "-m", "sweep", "watch", config, "--out", result, "--no-open"]
        watch = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            for save in range(SAVES + 1):
                before, started = written(result), time.perf_counter()
                if save:
                    config.write_text(text.replace(line, f"{line} + 0 * {save}"), encoding="utf-8")
                while written(result) == before:
                    assert watch.poll() is None
                    time.sleep(0.01)
                waits.append(time.perf_counter() - started)
                while watch.cpu_percent(0.3) > IDLE_PERCENT:  # it goes on to say what moved
                    pass
                sizes.append(watch.memory_info().rss / 1e6)
        finally:
            watch.kill()
            watch.wait()
    head = ["saves", "median wait, s", "longest, s", "MB after 5", "MB after all"]
    figures = f"{median(waits[1:]):.2f}", f"{max(waits[1:]):.2f}", f"{sizes[5]:.0f}"
    table(head, [[str(SAVES), *figures, f"{sizes[-1]:.0f}"]])
