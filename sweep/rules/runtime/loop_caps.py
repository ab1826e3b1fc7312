"""The caps on a trial's steps, and on the work of one run of a loop.

One step can be slow, so an endless loop might take hours to reach the step limit. Work is counted,
never timed, and its cap is set where 10,000 trials at that pace would take many hours.
"""

from typing import NamedTuple

from sweep.errors import Runaway


class Mark(NamedTuple):
    """The counts at the start of a loop."""

    steps_left: int
    work: int


def out_of_steps(limit: int, line: int | None, in_game: bool = True) -> Runaway:
    fix = "check that the game can end, or raise `limits.steps`" * in_game
    return Runaway(f"no end after {limit:,} steps (loop passes and calls)", line, fix)


def out_of_work(line: int | None = None) -> Runaway:
    cause = "no end to this loop after scanning, building or shuffling so many items"
    return Runaway(cause, line, "check that it can end, or raise `limits.steps`")
