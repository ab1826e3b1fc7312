"""What records with `per` add to the time of a card game."""

import tempfile
import time
from functools import partial
from pathlib import Path
from shutil import copy

import yaml

from benchmarks.measure import race, run, table

CONFIG = Path(__file__).with_name("duel.yaml")
TRIALS, ROUNDS = 20_000, 12


def without_per(folder: Path) -> Path:
    """The duel with the same rules, and only its other records."""
    config = yaml.safe_load(CONFIG.read_text(encoding="utf-8"))
    records = config["model"]["record"].items()
    config["model"]["record"] = {k: v for k, v in records if isinstance(v, str) or "per" not in v}
    copy(CONFIG.with_name(config["tables"]["cards"]["file"]), folder)
    (path := folder / CONFIG.name).write_text(yaml.safe_dump(config), encoding="utf-8")
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain = without_per(Path(folder))
        rivals = (partial(run, config, trials=TRIALS) for config in (plain, CONFIG))
        before, after = race(*rivals, rounds=ROUNDS, clock=time.process_time)
    head = ["without them, CPU s", "with them, CPU s", "added"]
    table(head, [[f"{before:.2f}", f"{after:.2f}", f"{after / before - 1:.0%}"]])
