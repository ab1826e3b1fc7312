"""A line's transition table: its outcomes for each distinct input, computed once."""

from collections.abc import Iterator, Mapping

import numpy as np

from sweep.engines.exact.budget import VISIT, Budget
from sweep.engines.exact.compile.columns import LinePlan
from sweep.engines.exact.push.replayer import LOST, Successors
from sweep.engines.exact.state.frozen import Frozen
from sweep.engines.exact.state.states import (
    ORIGIN,
    Codebook,
    Codes,
    Group,
    RowNumbering,
    States,
    grown,
)

# States branch in pieces of about this many rows, which bounds the memory.
PIECE = 1 << 18
WORTH_MERGING = 4_000

_WAY, _STEPS, _CODES = 0, 1, 2


class Transitions:
    """A sparse table. Each distinct input has a number, its slot, and a run of outcome rows."""

    def __init__(self, plan: LinePlan, books: Mapping[Group, Codebook], budget: Budget) -> None:
        self.plan, self.books, self.budget = plan, books, budget
        self.numbering = RowNumbering(plan.takes, books, budget)
        self.runs = np.zeros((2, 1), np.intp)  # by slot: the first row, and how many (0: unknown)
        self.fields = np.zeros((_CODES + max(len(way.gives) for way in plan.ways), 1), np.intp)
        self.probs = np.zeros(1)
        self.size = 0
        self.ways: set[int] = set()
        self.branches = self.steps = self.merges = False
        self.visits = 0

    def thinned(self, states: States) -> States:
        """The states, merged if that has been found to pay at this line."""
        if states.distinct or len(states) < WORTH_MERGING:
            return states
        self.visits += 1
        if not self.merges and self.visits & (self.visits - 1):
            return states
        merged = states.merged(self.budget)
        self.merges = 2 * len(merged) < len(states)
        return merged

    def slots(self, states: States) -> Codes:
        slots = self.numbering.slots(states)
        self.runs = grown(self.runs, self.numbering.count)
        return slots

    def unknown(self, states: States, slots: Codes) -> tuple[Codes, list[Frozen]]:
        """The slots that have no outcomes yet, and the values that they stand for."""
        counts = self.runs[1][slots]
        if counts.all():
            return slots[:0], []
        rows = np.flatnonzero(counts == 0)
        new, firsts = np.unique(slots[rows], return_index=True)
        self.budget.spend(2 * VISIT + len(rows))
        columns = [
            map(self.books[group].values.__getitem__, states.columns[group][rows[firsts]].tolist())
            for group in self.plan.takes
        ]
        return new, list(zip(*columns, strict=True)) if columns else [()]

    def learn(self, slots: Codes, found: list[Successors]) -> None:
        counts = np.array([len(outcomes) for outcomes in found])
        self.runs[0, slots], self.runs[1, slots] = self.size + np.cumsum(counts) - counts, counts
        keys = [outcome for outcomes in found for outcome in outcomes]
        probs, steps = zip(
            *[entry for outcomes in found for entry in outcomes.values()], strict=True
        )
        ways = [outcome[0] for outcome in keys]
        start, self.size = self.size, self.size + len(keys)
        self.fields, self.probs = grown(self.fields, self.size), grown(self.probs, self.size)
        fields = self.fields[:, start : self.size]
        fields[_WAY], fields[_STEPS], self.probs[start : self.size] = ways, steps, probs
        for number, way in enumerate(self.plan.ways):
            if way.gives:
                rows = [row for row, taken in enumerate(ways) if taken == number]
                for place, group in enumerate(way.gives):
                    codes = self.books[group].encode([keys[row][1 + place] for row in rows])
                    fields[_CODES + place, rows] = codes
        self.ways.update(ways)
        self.branches |= len(keys) > len(found)
        self.steps |= any(steps)

    def follow(self, states: States, slots: Codes) -> Iterator[tuple[int, States]]:
        """The states after the line, for each way out. Those cut off in a call are unchanged."""
        firsts = self.runs[0][slots]
        if not self.branches:
            yield from self._parted(states, None, firsts)
            return
        counts = self.runs[1][slots]
        ends = np.cumsum(counts)
        self.budget.spend(VISIT + int(ends[-1]) * (2 + len(states.columns) // 4))
        firsts -= ends - counts
        low = 0
        while low < len(states):
            before = int(ends[low] - counts[low])
            high = max(low + 1, int(np.searchsorted(ends, before + PIECE)))
            rows = np.repeat(np.arange(low, high), counts[low:high])
            yield from self._parted(states, rows, firsts[rows] + np.arange(before, ends[high - 1]))
            low = high

    def _parted(
        self, states: States, rows: Codes | None, at: Codes
    ) -> Iterator[tuple[int, States]]:
        """Give state `rows[i]` outcome `at[i]`, and split by way. None stands for every row."""
        self.budget.spend(len(at) * (2 + len(states.columns)) // 8)
        if len(self.ways) == 1:
            (way,) = self.ways
            yield way, self._after(states, way, slice(None) if rows is None else rows, at)
            return
        taken = self.fields[_WAY][at]
        for way in sorted(self.ways):
            chosen = np.flatnonzero(taken == way)
            if len(chosen):
                source = chosen if rows is None else rows[chosen]
                yield way, self._after(states, way, source, at[chosen])

    def _after(self, states: States, number: int, rows: Codes | slice, at: Codes) -> States:
        if number == LOST:
            after = states.take(rows)
        else:
            way = self.plan.ways[number]
            after = states.take(rows, way.keeps + [ORIGIN] * (ORIGIN in states.columns))
            for place, group in enumerate(way.gives):
                after.columns[group] = self.fields[_CODES + place][at]
            whole = not way.gives and len(after.columns) == len(states.columns)
            after.distinct = states.distinct and whole
        if self.branches:
            after.probs = after.probs * self.probs[at]
        if self.steps:
            after.steps = after.steps + self.fields[_STEPS][at]
        return after
