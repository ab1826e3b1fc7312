"""Finds *rounds*: stretches that play alike, whatever the rest of the state is.

In Yahtzee a turn's rolls and rerolls touch neither the open boxes nor the score. So a solver can
explore them once, and use that for every turn. A round starts at a stop before chance, its ENTRY.
The variables that it holds there ride through unchanged, to the turns that are its EXITs.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sweep.engines.paused.program import PausedRules
from sweep.graphs import reachable
from sweep.rules.blocks.frames import uses_of
from sweep.rules.blocks.stops import STOPS
from sweep.rules.syntax.scopes import assigned_in

OUTSIDE, ENTRY, INSIDE, EXIT = range(4)


class InRound(NamedTuple):
    """A stop's part in its round, the number of that round's entry, and what only rides through."""

    part: int
    entry: int
    riders: frozenset[str]


NO_ROUND = InRound(OUTSIDE, 0, frozenset())


class _Stretch(NamedTuple):
    """The code from one stop to the next ones."""

    reads: set[str]
    writes: set[str]
    nexts: set[int]


def rounds_of(
    rules: PausedRules, keys: Sequence[Collection[str]], plain: Collection[str]
) -> list[InRound]:
    """For each stop, given its LEAN key's variables. A round may read those that are `plain`.

    It may read no container, as it could then change that through another name.
    """
    stretches = [_stretch(rules, at) for at in rules.stops]
    roles = [rules.blocks[at].role for at in rules.stops]
    found = [NO_ROUND] * len(keys)
    for entry, held in enumerate(map(set, keys)):
        if roles[entry] != "chance" or found[entry].part:
            continue
        leaving_alone = {
            place: one.nexts
            for place, one in enumerate(stretches)
            if not (one.writes & held or (one.reads & held).difference(plain))
            and all(held.issubset(keys[to]) and to != entry for to in one.nexts)
        }
        met = set(reachable([entry], defaultdict(set, leaving_alone).__getitem__))
        inside = met & leaving_alone.keys()
        riders = frozenset(held.difference(*(stretches[place].reads for place in inside)))
        from_outside = (one.nexts for place, one in enumerate(stretches) if place not in inside)
        if (
            riders
            and all(roles[place] == "turn" for place in met - inside)
            and all(roles[place] != "end" and not found[place].part for place in met)
            and (met - {entry}).isdisjoint(set().union(*from_outside))
        ):
            for place in met:
                part = ENTRY if place == entry else INSIDE if place in inside else EXIT
                found[place] = InRound(part, entry, riders)
    return found


def _stretch(rules: PausedRules, start: int) -> _Stretch:
    """An offer is part of its turn, and so starts no stretch."""
    blocks, found = rules.lean, _Stretch(set(), set(), set())

    def is_passed(at: int) -> bool:
        return blocks[at].role not in STOPS or blocks[at].role == "offer"

    first = [] if blocks[start].role == "offer" else blocks[start].nexts
    for at in reachable(first, lambda at: blocks[at].nexts if is_passed(at) else ()):
        block = blocks[at]
        if not is_passed(at):
            found.nexts.add(rules.stops.index(at))
            continue
        found.reads.update(uses_of(rules.analysis, block).reads)
        if block.role in ("run", "test"):
            code = ast.Expr(block.code) if block.role == "test" else block.code
            found.writes.update(assigned_in([code]), rules.analysis.effects(code).sets)
        elif block.role != "offer":
            found.writes.update(block.names)
    return found
