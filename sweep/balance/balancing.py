"""A whole `sweep balance`: a look at the sheet as it is, the search, and a fresh test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sweep.balance.gaps import Edge, Row, TargetEdges, wanted_bands
from sweep.balance.knobs import Knob
from sweep.balance.mending import Mender
from sweep.balance.playing import Edits, Player
from sweep.config.config import Config
from sweep.errors import SweepError, UsageError, printable
from sweep.runner.blame import blamed
from sweep.runner.notes.failures import cell_name
from sweep.runner.notes.progress import Progress
from sweep.runner.schedule.plan import Plan
from sweep.runner.session import Options
from sweep.targets.bands import MEETS
from sweep.views.results import Results

# The edits are found on a run's trials, and then settled on this many times as many others.
CLOSER = 4
# Far apart, so that these aren't the seeds that a designer tries next.
SEED_STEP, SEEDS = 1_000_003, 2**31


@dataclass(frozen=True)
class Balanced:
    """The figures `before` and `after` the edits are from trials that had no part in the search."""

    knobs: Sequence[Knob]
    before: Results
    after: Results
    edits: Edits = field(default_factory=dict)
    deaf: set[Row | None] = field(default_factory=set)
    reasons: Mapping[Knob, Edge] = field(default_factory=dict)


def verdict(results: Results) -> int:
    """The worst of its cells'."""
    return max(int(band.verdict().max()) for band in wanted_bands(results))


def check_targets(config: Config) -> None:
    """Raises UsageError unless every cell can be asked to meet them."""
    targets, fault = config.targets, ""
    if not targets or all(want.sense for want in targets.wants):
        fault = "has no `targets` with a band; add some, such as "
        fault += "`targets: {want: {won_lowest: {min: 0.4}, won_highest: {max: 0.6}}}`"
    elif targets.levels or targets.adjust or config.search:
        fault = "picks among its cells, with `levels`, `adjust` or `search`, but a sheet is "
        fault += "balanced for every cell; remove those, and keep only the dials that players set"
    if fault:
        raise UsageError(printable(f"{config.file} {fault}"))


def balance(
    config: Config, knobs: Sequence[Knob], most: int, options: Options, progress: Progress
) -> Balanced:
    """At most `most` edits. Raises SweepError if a cell fails."""
    asked = Plan(config.method, config.trials, config.precision)
    closer, fresh = (replace(config, seed=(config.seed + n * SEED_STEP) % SEEDS) for n in (1, 2))
    progress.remark = "playing the sheet as it is"
    with Player.of(config, knobs, options, progress) as player:
        first = _sound(player.play([{}], asked)[0])
        if verdict(first) == MEETS:
            return Balanced(knobs, first, first)
        trials = np.nan_to_num(first.numbers("trials"), nan=1)
        mender = Mender(knobs, TargetEdges(first, knobs), trials, most)
        plan = Plan(config.method, int(trials.max()))
        sampled = bool(first.sampled.any())
        if mender.start(player, plan, None if config.precision else first):
            mender.mend()
            if len(mender.edits) > 1:
                mender.trim()
    if sampled:
        with Player.of(closer, knobs, options, progress) as player:
            mender.deaf.clear()  # more trials may show a slope
            if mender.start(player, replace(plan, trials=CLOSER * plan.trials), None):
                mender.trim()
                mender.mend()
                mender.secure()
    progress.remark = "testing the edits on fresh trials"
    with Player.of(fresh, knobs, options, progress) as player:
        before, after = map(_sound, player.play([{}, mender.edits], asked))
    edits = {knob: mender.edits[knob] for knob in knobs if knob in mender.edits}
    return Balanced(knobs, before, after, edits, mender.deaf, mender.reasons)


def _sound(results: Results | None) -> Results:
    assert results is not None
    for cell, error in results.failures.items():
        config = results.config
        lines = [f"a cell fails: {cell_name(config.cells, cell)}: {error.partition(chr(10))[0]}"]
        raise SweepError(printable("\n  ".join([*lines, *blamed(config, cell)])))
    return results
