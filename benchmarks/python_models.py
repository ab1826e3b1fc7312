"""A trial of a Python model, which is a fresh run, beside release 2's, which was only a call."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.measure import ROOT, table

RELEASE_2 = "f781e8a"
LARGE = """\
import random
ODDS = {(a, b): a / (a + b) for a in range(1, 501) for b in range(1, 501)}
seen = []
def play():
    seen.append(ODDS[random.randint(1, 500), random.randint(1, 500)])
    return {"x": round(sum(seen), 2)}
"""
# The best of several rounds, after one that imports the model.
TIMING = """\
import sys, time, numpy
from sweep.config.load import load_config
from sweep.engines.registry import build
config = load_config(sys.argv[1])
sampler = build("script", config.model, config.cells, config.seed, config.limits)
cells, times = numpy.arange(len(config.cells)), []
trials = range(1000 // len(cells))
for _ in range(4):
    started = time.process_time()
    assert not any(piece.failures for piece in sampler.sample(cells, trials))
    times.append((time.process_time() - started) / len(cells) / len(trials))
print(min(times[1:]))
"""


def seconds(source: Path, config: Path) -> float:
    words = [sys.executable, "-P", "-c", TIMING, str(config)]
    return float(subprocess.check_output(words, env=os.environ | {"PYTHONPATH": str(source)}))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        old = Path(name)
        archive = subprocess.check_output(["git", "archive", RELEASE_2, "sweep"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(old, filter="data")
        (old / "large.py").write_text(LARGE, encoding="utf-8")
        model = "model: {python: 'large.py:play', record: {x: number}}"
        (old / "large.yaml").write_text(model, encoding="utf-8")
        configs = {
            "`monster_hunt`": ROOT / "configs" / "monster_hunt.yaml",
            "one look-up in a table of 250,000": old / "large.yaml",
        }
        rows = []
        for what, config in configs.items():
            rounds = [(seconds(old, config), seconds(ROOT, config)) for _ in range(3)]
            then, now = map(min, zip(*rounds, strict=True))
            rows.append([what, f"{1e6 * then:.0f}", f"{1e6 * now:.0f}", f"{now / then:.1f}"])
    table(["model", "release 2, µs", "now, µs", "ratio"], rows)
