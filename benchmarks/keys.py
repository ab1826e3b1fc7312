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


def with_records(folder: Path, names: list[str], **dials: int) -> Path:
    """The duel with the same rules, and only these records."""
    config = yaml.safe_load(CONFIG.read_text(encoding="utf-8"))
    config["model"]["record"] = {name: config["model"]["record"][name] for name in names}
    config["dials"] |= dials
    copy(CONFIG.with_name(config["tables"]["cards"]["file"]), folder)
    (path := folder / CONFIG.name).write_text(yaml.safe_dump(config), encoding="utf-8")
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain = with_records(Path(folder), ["first_wins", "turns", "leader_won"])
        rivals = (partial(run, config, trials=TRIALS) for config in (plain, CONFIG))
        before, after = race(*rivals, rounds=ROUNDS, clock=time.process_time)
    head = ["without them, CPU s", "with them, CPU s", "added"]
    table(head, [[f"{before:.2f}", f"{after:.2f}", f"{after / before - 1:.0%}"]])
