"""A solved cell's situations as columns, for a reader."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sweep.engines.exact.play.best import BestPlay
from sweep.engines.exact.play.explore import Stop
from sweep.engines.exact.play.flatten import OPTIONS
from sweep.engines.exact.state.frozen import thaw
from sweep.engines.exact.state.states import Codes
from sweep.errors import RuleError
from sweep.rules.core import as_written
from sweep.rules.values.describing import in_full
from sweep.stats.bins import Floats, Mask


@dataclass(frozen=True)
class Column:
    """Row i holds `values[codes[i]]`. A value is a number, a flag, None or text."""

    codes: Codes
    values: list[Any]

    @staticmethod
    def of(codes: Codes, values: Sequence[Any]) -> "Column":
        """With one code for each distinct value."""
        numbers: dict[tuple[bool, Any], int] = {}
        new = [numbers.setdefault((type(x) is bool, x), len(numbers)) for x in map(_plain, values)]
        return Column(np.array(new, np.intp)[codes], [value for _, value in numbers])

    @staticmethod
    def joined(parts: Sequence["Column"]) -> "Column":
        offsets = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [part.codes + offset for part, offset in zip(parts, offsets, strict=False)]
        return Column.of(np.concatenate(codes), [x for part in parts for x in part.values])


@dataclass(frozen=True)
class Choice:
    """One `choose`. It has a row for each situation, and from `options` on, for each option there.

    `values` are to the seat that decides, and leave out what is already in the `earned` variables.
    An option after which the game can't be ended has the value nan.
    """

    line: int
    earned: list[str]
    variables: dict[str, Column]
    seats: Codes
    reached: Floats
    taken: Codes  # the row of the option that best play takes
    options: Column
    situations: Codes
    values: Floats
    best: Mask


def choices_of(play: BestPlay) -> list[Choice]:
    """Each `choose` that some play meets. Raises RuleError."""
    if (visits := play.visits) is None:
        raise RuleError("this game ends too slowly to count its choices; raise `limits.states`")
    places: dict[tuple[int, int], list[Stop]] = defaultdict(list)
    for at, stop in play.decisions.items():
        if stop.parts:
            places[play.flat.steps[at].place].append(stop)
    return [_choice(play, line, stops, visits) for (line, _), stops in sorted(places.items())]


def _choice(play: BestPlay, line: int, stops: list[Stop], visits: Floats) -> Choice:
    """A `choose` in a `def` has a stop for each call of it."""
    graph, parts = play.graph, [_columns(play, stop) for stop in stops]
    vertices = np.concatenate([stop.gathered()[0] for stop in stops])
    variables = {}
    for name in sorted({name for named, _ in parts for name in named}):
        unset = (Column(np.zeros(len(stop.gathered()[0]), np.intp), [None]) for stop in stops)
        own = [named.get(name, none) for (named, _), none in zip(parts, unset, strict=True)]
        variables[name] = Column.joined(own)
    first, counts = graph.first[vertices], graph.last[vertices] - graph.first[vertices]
    situations, starts = np.repeat(np.arange(len(vertices)), counts), np.cumsum(counts) - counts
    actions = np.arange(len(situations)) + (first - starts)[situations]
    values = np.where(graph.barred[actions], np.nan, graph.worths[actions])
    seats = play.seats[vertices]
    alone = graph.values.reshape(graph.counts[2], -1)[
        np.minimum(seats, graph.counts[2] - 1), vertices
    ]
    values[starts[counts == 1]] = np.where(seats < graph.counts[2], alone, -alone)[counts == 1]
    earned = {as_written(name) for stop in stops for name, own in stop.added.items() if own}
    return Choice(
        line,
        sorted(earned - {""}),
        variables,
        seats,
        visits[vertices],
        starts + graph.choice[vertices] - first,
        Column.joined([options for _, options in parts]),
        situations,
        values,
        graph.tied[actions] == 1,
    )


def _columns(play: BestPlay, stop: Stop) -> tuple[dict[str, Column], Column]:
    """The variables that have names, and the options of each situation in turn."""
    named: dict[str, Column] = {}
    options = None
    for group, column in stop.gathered()[1].columns.items():
        used, codes = np.unique(column, return_inverse=True)
        thawed = [thaw(play.explorer.books[group].values[code], []) for code in used.tolist()]
        for at, name in enumerate(group):
            values = [members[at] for members in thawed] if len(group) > 1 else thawed
            if name == OPTIONS:
                options = _listed(codes, values)
            elif written := as_written(name):
                own = Column.of(codes, [None if x == (...,) else x for x in values])
                while written in named and not _same(named[written], own):
                    written += "'"  # another function's variable of the same name
                named[written] = own
    assert options is not None
    return named, options


def _listed(codes: Codes, lists: list[tuple[Any, ...]]) -> Column:
    lengths = np.array([len(items) for items in lists])
    counts = lengths[codes]
    shifts = (np.cumsum(lengths) - lengths)[codes] - (np.cumsum(counts) - counts)
    places = np.arange(counts.sum()) + np.repeat(shifts, counts)
    return Column.of(places, [item for items in lists for item in items])


def _same(a: Column, b: Column) -> bool:
    both = Column.joined([a, b]).codes
    return bool((both[: len(a.codes)] == both[len(a.codes) :]).all())


def _plain(value: Any) -> Any:
    return value if isinstance(value, (int, float, str, type(None))) else in_full(value)
