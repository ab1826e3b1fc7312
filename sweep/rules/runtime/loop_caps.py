"""Caps on one run of a loop, which stop an endless one that is too slow to reach the step limit.

Each is set where 10,000 trials at that pace would take many hours, and `leeway` multiplies it.
All are counted, never timed. The native engine counts scans alike. It needn't count the rest,
which no trial reaches within its arena.
"""

import math
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from sweep.chance.bag import Bag
from sweep.chance.caps import (
    KEYED_BULK,
    MAX_DEALT,
    MAX_HELD,
    MAX_ORDERED,
    MAX_SCANNED,
    SURELY_REPLAYED,
)
from sweep.chance.objects import CLASSED, Instance
from sweep.errors import Runaway
from sweep.rules.runtime.operations import Operations
from sweep.rules.runtime.sets import Set

HEADER = 8  # the words that a container takes before its items
_HOLDERS = frozenset((list, tuple, dict, Set, Bag)) | CLASSED


class Leeway(NamedTuple):
    """What the caps are multiplied by: at `least`, and `now`, as few trials can afford more."""

    least: float = math.inf
    now: float = math.inf


class Mark(NamedTuple):
    """The counts at the start of a loop."""

    steps_left: int
    scanned: int
    dealt: int
    ordered: int


class LoopCaps:
    """`strained` is set when a trial passes only because its cell has few trials."""

    def __init__(self, operations: Operations, leeway: Leeway, filename: str) -> None:
        self.operations, self.leeway, self.filename = operations, leeway, filename
        self._harmless = min(MAX_SCANNED, MAX_DEALT, MAX_ORDERED) * leeway.least
        self.begin()

    def begin(self) -> None:
        """Start a trial."""
        self.strained = False
        self.next_census: float = self.operations.built + SURELY_REPLAYED

    def check(self, mark: Mark) -> None:
        counts, leeway = self.operations, self.leeway.now
        done = counts.scanned + counts.dealt + counts.ordered - sum(mark[1:])
        if done <= self._harmless and counts.built <= self.next_census:
            return
        if self._exceeds(counts.scanned - mark.scanned, MAX_SCANNED):
            raise too_much_scanning(self.leeway)
        if self._exceeds(counts.dealt - mark.dealt, MAX_DEALT):
            raise _too_slow(f"shuffling, rolling or drawing {MAX_DEALT * leeway:,.0f} items")
        if self._exceeds(counts.ordered - mark.ordered, MAX_ORDERED):
            raise _too_slow(f"sorting {MAX_ORDERED * leeway:,.0f} items")
        if counts.built > self.next_census and self.leeway.least < math.inf:
            words, items = _size(self._variables())
            if self._exceeds(words, MAX_HELD):
                raise _too_slow(f"filling {MAX_HELD * leeway * 8 / 1e6:,.0f} MB")
            # Next when the cap could be passed, yet so seldom that building takes most of the time.
            # Until it is strained, a trial is counted alike however many trials its cell has.
            cap = MAX_HELD * (leeway if self.strained else self.leeway.least)
            room = (cap - words) / KEYED_BULK
            self.next_census = counts.built + max(room, items / 16)

    def _exceeds(self, count: int, cap: int) -> bool:
        if count <= cap * self.leeway.least:
            return False
        self.strained = True
        return count > cap * self.leeway.now

    def _variables(self) -> Iterable[Any]:
        frame: Any = sys._getframe()
        while frame is not None:
            if frame.f_code.co_filename == self.filename:
                yield from (x for name, x in frame.f_locals.items() if name != "__builtins__")
            frame = frame.f_back


def out_of_steps(limit: int, line: int | None, in_game: bool = True) -> Runaway:
    advice = "; check that the game can end, or raise `limits.steps`" * in_game
    return Runaway(f"no end after {limit:,} steps (loop passes and calls){advice}", line)


def too_much_scanning(leeway: Leeway, line: int | None = None) -> Runaway:
    return _too_slow(f"scanning {MAX_SCANNED * leeway.now:,.0f} items", line)


def _too_slow(work: str, line: int | None = None) -> Runaway:
    advice = "check that it can end, or raise `limits.steps`"
    return Runaway(f"no end to this loop after {work}; {advice}", line)


def _size(values: Iterable[Any]) -> tuple[int, int]:
    """About how many words these values take, and how many items they hold."""
    waiting, seen, words, items = [x for x in values if type(x) in _HOLDERS], set(), 0, 0
    while waiting:
        box = waiting.pop()
        if id(box) not in seen:
            seen.add(id(box))
            box = box.attributes if type(box) is Instance else box
            count = len(box.kinds if type(box) is Bag else box)
            words += HEADER + count * (1 if isinstance(box, (list, tuple)) else KEYED_BULK)
            items += count
            inner = box.values() if isinstance(box, dict) else box
            inner = () if type(box) in (Set, Bag) else inner
            if not _HOLDERS.isdisjoint(map(type, inner)):
                waiting += (item for item in inner if type(item) in _HOLDERS)
    return words, items
