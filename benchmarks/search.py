"""What it takes to find a setting that surely meets the targets: sweep, random search and TPE.

All three play their cells through the same code, on one core, with the same few trials at first
and more for a plan that seems to work. So they differ only in which plans they try.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import command, table
from sweep.chance.draws import Draws
from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.runner.notes.progress import Progress
from sweep.runner.schedule.plan import Status
from sweep.runner.search import Searching
from sweep.runner.session import Options, Session
from sweep.search.climbers import Climbers
from sweep.search.plans import Plans
from sweep.search.played import Played
from sweep.targets.agreement import NO_CELL

GAMES = sorted(Path(__file__).with_name("searches").glob("*.yaml"))
SEEDS = 3
# A method that has found nothing gives up at either of these.
MOST_CELLS, MOST_SECONDS = 20_000, 8
RANDOM_BATCH_CELLS = 512

# Yields after each round whether it has found a setting.
Method = Callable[[Played], Iterator[bool]]


class Outcome(NamedTuple):
    found: bool
    cells: int
    seconds: float


def ours(played: Played) -> Iterator[bool]:
    climbers = Climbers(played)
    return (bool(climbers.found) for _ in climbers.rounds())


def at_random(played: Played) -> Iterator[bool]:
    """Even among the cells that pass `require`, with each `adjust` value drawn on its own."""
    draws = Draws(played.config.seed, "random")
    plans = Plans(played.source, played.targets, draws)
    loose = np.setdiff1d(plans.movable, [*plans.fixed, *plans.tied])
    while not played.spent:
        batch = np.array([plans.random() for _ in range(RANDOM_BATCH_CELLS // len(plans.levels))])
        batch[:, loose] = draws.below(plans.sizes[loose], len(batch), len(loose))
        yield judged(played, plans, batch)[1]


def tpe(played: Played) -> Iterator[bool]:
    """Optuna's default sampler. A plan that is pruned costs it no cell, and scores by how far."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    lattice, seed = played.source.lattice, played.config.seed
    plans = Plans(played.source, played.targets, Draws(seed, "tpe"))
    study, plan = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)), plans.random()
    while not played.spent:
        trial = study.ask()
        for at in plans.movable.tolist():
            size, name = int(plans.sizes[at]), str(at)
            if lattice.domains[plans.dial[at]].words:
                plan[at] = trial.suggest_categorical(name, range(size))
            else:
                plan[at] = trial.suggest_int(name, 0, size - 1)
        faults = lattice.faults(plan[plans.slots], range(len(lattice.sizes)), graded=True).sum()
        (miss,), found = ([1000 + faults], False) if faults else judged(played, plans, plan[None])
        study.tell(trial, float(miss))
        yield found


def judged(played: Played, plans: Plans, batch: np.ndarray) -> tuple[np.ndarray, bool]:
    """Each plan's mean miss, and whether any surely meets the targets."""
    cells = np.array([played.ask(plan[plans.slots]) for plan in batch])
    while True:
        played.flush()
        misses = np.where(cells == NO_CELL, np.inf, played.costs[0, plans.levels, cells])
        hopeful = cells[~misses.any(axis=1)]
        sure = played.sure[plans.levels, hopeful]
        found = bool(sure.all(axis=1).any())
        if found or not sum(
            played.promote(own[~ok]) for own, ok in zip(hopeful, sure, strict=True)
        ):
            return misses.mean(axis=1), found


def attempt(method: Method, game: Path, seed: int) -> Outcome:
    """The clock is the process's CPU time, and starts once the rules are compiled."""
    config = load_config(game, Overrides(seed=seed, search=MOST_CELLS))
    with Session(config, Options(jobs=1, engine="native")) as session:
        played, started = Searching(session, Progress(quiet=True)).played, time.process_time()
        found = False
        for found in method(played):
            if found or time.process_time() > started + MOST_SECONDS:
                break
        return Outcome(found, played.count, time.process_time() - started)


def medians(outcomes: list[Outcome]) -> list[str]:
    """One that found nothing counts as more than any that did."""
    found, texts = sum(one.found for one in outcomes), []
    for field, form in (("cells", ",.0f"), ("seconds", ".1f")):
        ranked = [(not one.found, getattr(one, field)) for one in outcomes]
        failed, value = statistics.median_low(ranked)
        texts.append(f"{'over ' * failed}{value:{form}}")
    return [f"{found} of {len(outcomes)}", *texts]


def own_share(game: Path) -> list[str]:
    """A whole search: its cells, its CPU seconds, and the share of those spent in choosing."""
    config, playing = load_config(game), 0.0

    class Timed(Searching):
        def _play(self, batch):
            nonlocal playing
            before = time.process_time()
            found = super()._play(batch)
            playing += time.process_time() - before
            return found

    started = time.process_time()
    with Session(config, Options(jobs=1)) as session:
        (searching := Timed(session, Progress(quiet=True))).run(Status())
    seconds = time.process_time() - started
    return [f"{searching.played.count:,}", f"{seconds:.1f}", f"{1 - playing / seconds:.0%}"]


def main() -> None:
    methods = {"sweep": ours, "random": at_random, "TPE": tpe}
    rows = (
        [game.stem, name, *medians([attempt(method, game, seed) for seed in range(SEEDS)])]
        for game in GAMES
        for name, method in methods.items()
    )
    table(["game", "method", "found", "median cells", "median CPU s"], rows)
    head = ["game", "cells", "CPU s", "spent in choosing"]
    table(head, ([game.stem, *own_share(game)] for game in GAMES))
    memory()


def memory() -> None:
    raid, rows = next(game for game in GAMES if game.stem == "raid"), []
    for text, step in (("as it is", 1), ("about a trillion times larger", 1e-12)):
        flags = "--search", "1000", "--set", f"luck={{from: 0, to: 9, step: {step:.12f}}}"
        rows.append([text, f"{command(raid, *flags)[1]:.0f}"])
    table(["raid's grid", "peak MB"], rows)
