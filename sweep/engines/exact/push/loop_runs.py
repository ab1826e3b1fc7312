"""Watches a `while` loop's passes, to tell whether it drains, repeats or never ends."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from sweep.engines.exact.budget import Budget
from sweep.engines.exact.compile.columns import ColumnLayout
from sweep.engines.exact.compile.routines import RoutineNode
from sweep.engines.exact.state.states import ORIGIN, Codes, Group, States, joined
from sweep.graphs import reachable

# Recent passes are kept to detect cycles: enough for each of a dozen players to take a turn.
KEPT_PASSES = 12
KEPT_ROWS = 500_000

# A loop is looked over after this many passes, and again whenever they have doubled.
FIRST_CHECK = 32
STALLED = 0.9


class LoopRun:
    """One run of a loop, which lies from node `head` to node `again`."""

    def __init__(self, head: int, entering: NDArray[np.float64]) -> None:
        self.head = self.again = head
        self.rows = 0  # of states, over all its passes
        self.entering = self.left = self.checked = entering
        self.passes = 0
        self.stalled = False
        self.recent: deque[States] = deque(maxlen=KEPT_PASSES)

    def passed(self, states: States, again: int) -> bool:
        """Count a pass. True if few games have left since the last check."""
        self.again, self.left = again, states.mass(len(self.entering))
        self.passes += 1
        self.rows += len(states)
        if self.passes < FIRST_CHECK // 2 or self.passes & (self.passes - 1):
            return False
        self.stalled = self.passes >= FIRST_CHECK and bool(
            (self.left > STALLED * self.checked).any()
        )
        self.checked = self.left
        return self.stalled

    def exits(self, nodes: Sequence[RoutineNode]) -> set[int]:
        """The nodes outside the loop that it leads to."""
        return {
            to for node in nodes[self.head : self.again] for to in node.nexts if to > self.again
        }

    def keep(self, states: States) -> None:
        self.recent.append(states)
        while len(self.recent) > 1 and sum(map(len, self.recent)) > KEPT_ROWS:
            self.recent.popleft()

    def drained(self, cutoff: float) -> bool:
        return bool((self.left <= cutoff * self.entering).all())

    def repeats(self, states: States, groups: Iterable[Group], budget: Budget) -> tuple[bool, bool]:
        """Compare these states with those of recent passes, looking only at the given columns.

        Gives two facts, which hold for all later passes if no other column affects these:
        - every state has been seen before, so further passes can reach no new state;
        - every state of some earlier pass has come back, so the loop has no last pass.
        """
        now, before, old, here = self._compared(states, groups, budget)
        return bool(old[now].all()), any(here[earlier].all() for earlier in before)

    def returns(self, states: States, ignored: Iterable[Group], budget: Budget) -> bool:
        """Whether many of these states were met in recent passes, but for the given columns."""
        now, _, old, _ = self._compared(states, sorted(states.columns.keys() - ignored), budget)
        return bool(old[now].sum() * 4 >= len(now))

    def _compared(
        self, states: States, groups: Iterable[Group], budget: Budget
    ) -> tuple[Codes, list[Codes], NDArray[np.bool_], NDArray[np.bool_]]:
        """Number these states and each recent pass's, and flag the numbers of then and of now."""
        groups = [group for group in (*groups, ORIGIN) if group in states.columns]
        parts = [part.take(slice(None), groups) for part in (states, *self.recent)]
        numbers, rows = joined(parts).numbered(groups, budget)
        now, *before = np.split(numbers, np.cumsum([len(part) for part in parts[:-1]]))
        old, here = np.zeros((2, len(rows)), np.bool_)
        old[numbers[len(now) :]] = here[now] = True
        return now, before, old, here


def deciding(
    nodes: Sequence[RoutineNode], layout: ColumnLayout, names: Iterable[str] = ()
) -> list[Group]:
    """A backward slice: the columns that can affect these variables, or any branch here."""
    forks = (node.reads for node in nodes if len(node.nexts) > 1)
    found = set(layout.groups(set(names).union(*forks)))
    size = 0
    while size < len(found):
        size = len(found)
        for node in nodes:
            if not found.isdisjoint(layout.groups(node.writes | node.alters)):
                found.update(layout.groups(node.reads))
    return sorted(found)


def trapped(count: int, edges: Iterable[tuple[int, int]], leaving: Iterable[int]) -> bool:
    """Whether any of `count` states has no path to one that may leave."""
    sources: dict[int, list[int]] = {}
    for source, target in edges:
        sources.setdefault(target, []).append(source)
    return len(reachable(leaving, lambda state: sources.get(state, ()))) < count
