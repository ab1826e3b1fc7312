"""Which columns of the state a line reads and writes, given which variables are aliases."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from sweep.engines.exact.compile.routines import Routine, RoutineNode
from sweep.engines.exact.state.states import Group


@dataclass(frozen=True)
class ColumnLayout:
    """How a routine's variables map to columns of the state.

    `fixed` inputs never change, so they need no column. Each group in `shared` holds variables that
    may refer to the same container, and is stored as one column so that the aliasing survives.
    """

    fixed: frozenset[str]
    shared: frozenset[Group] = frozenset()

    def groups(self, names: Iterable[str]) -> list[Group]:
        homes = {name: group for group in self.shared for name in group}
        return sorted({homes.get(name, (name,)) for name in names if name not in self.fixed})

    def joining(self, a: Group, b: Group) -> "ColumnLayout":
        return ColumnLayout(self.fixed, self.shared - {a, b} | {tuple(sorted(a + b))})


@dataclass
class WayOut:
    """One outgoing edge of a line.

    `gives` are the columns that the line rewrites, and `keeps` those that pass through.
    `beside` are the kept columns that it read, which must be checked for new aliases.
    """

    live: Collection[str]
    gives: list[Group]
    keeps: list[Group]
    beside: list[Group]


@dataclass(eq=False)
class LinePlan:
    routine: Routine
    node: RoutineNode
    layout: ColumnLayout
    takes: list[Group] = field(init=False)
    altered: list[Group] = field(init=False)
    ways: list[WayOut] = field(init=False)

    def __post_init__(self) -> None:
        node, groups = self.node, self.layout.groups
        lives = [self.routine.nodes[to].live for to in node.nexts]
        self.altered = groups(node.alters)
        takes = set(groups(node.reads))
        rewrites = []
        for live in lives:
            # A column that holds several variables is also rewritten to forget one that dies.
            touched = groups(node.writes | node.alters | node.live - live)
            rewrites.append([group for group in groups(live) if group in touched])
            takes.update(group for group in rewrites[-1] if node.live.intersection(group))
        self.takes = sorted(takes)
        self.ways = []
        for live, gives in zip(lives, rewrites, strict=True):
            keeps = [group for group in groups(live) if group not in gives]
            self.ways.append(WayOut(live, gives, keeps, [g for g in keeps if g in takes]))
