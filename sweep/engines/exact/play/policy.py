"""Solves an explored graph, and words the ways in which that can fail."""

import math
from typing import Any

import numpy as np

from sweep.engines.exact.play import compiled, kernels
from sweep.engines.exact.play.explore import Explorer
from sweep.engines.exact.state.frozen import thaw
from sweep.errors import RuleError
from sweep.rules.runtime.aims import AimForm, worth
from sweep.rules.runtime.thinking import AIM
from sweep.stats.bins import Floats

# The edges that the kernels may follow, for each unit of the budget's work.
EDGES_PER_WORK = 2

_CAP = "give it a way to end, such as a cap on the turns"
_FAILURES = {
    kernels.UNBOUNDED: "`aim` has no bound: a seat gains without end by keeping the game going; "
    + _CAP,
    kernels.UNSETTLED: "with an aim for each seat, a game in which several seats choose and that "
    "can return to a situation may have no settled best play; cap the turns, give two opposed "
    "seats `aim: {versus: X}`, or let the seats `think`",
    kernels.STALLED: "best play never ends this game: a seat would rather go on for ever than "
    f"lose; {_CAP}",
    kernels.TOO_SLOW: "this game ends too slowly to solve within `limits.states`; cap the turns, "
    "raise that limit, or let the seat `think`",
}


def solved_graph(explorer: Explorer, form: AimForm) -> tuple[kernels.Graph, Any]:
    """The graph, solved, and each vertex's seat. It takes the explorer's pieces."""
    pieces, explorer.pieces, size = explorer.pieces, [], explorer.size

    def column(name: str) -> Any:
        return np.concatenate([vars(piece).pop(name) for piece in pieces])

    def ints(length: int = size, fill: int = 0) -> Any:
        return np.full(length, fill, np.int32) if fill else np.zeros(length, np.int32)

    offsets = np.cumsum([0, *(len(piece.lengths) for piece in pieces)])
    vertices, counts, actions = column("vertices"), column("counts"), int(offsets[-1])
    first, last, seats = ints(), ints(), ints(fill=-1)
    last[vertices], seats[vertices] = np.cumsum(counts), column("seats")
    first[vertices] = last[vertices] - counts
    values, listed = _end_values(explorer, seats, form)
    gains, gross = np.zeros((2, len(values), actions))
    for piece, low, high in zip(pieces, offsets, offsets[1:], strict=False):
        for entry, (net, whole) in piece.gains.items():
            if entry < len(values):
                gains[entry, low:high], gross[entry, low:high] = net, whole
    ends = first == last
    if listed and len(values) == 2 and _are_opposed(values[:, ends], gains):
        aims, signs = ints(), np.where(seats == 1, -1, 1)
    else:
        versus = not listed and form is not AimForm.TEAM
        aims, signs = np.maximum(seats, 0) * listed, np.where((seats == 1) & versus, -1, 1)
    halfway = math.nan
    if ends.any() and not gross.any():
        halfway = (values[0, ends].min() + values[0, ends].max()) / 2
    work = EDGES_PER_WORK * explorer.budget.whole
    graph = kernels.Graph(
        counts=np.array([size, actions, len(values), work, 0], np.int64),
        halfway=np.array([halfway]),
        first=first,
        last=last,
        signs=(signs * (last - first > 1)).astype(np.int32),
        aims=aims.astype(np.int32),
        starts=np.concatenate([ints(1), np.cumsum(column("lengths"), dtype=np.int32)]),
        gains=gains.ravel(),
        gross=gross.ravel(),
        targets=column("targets"),
        probs=column("probs"),
        values=values.ravel(),
        sizes=np.abs(values).ravel(),
        choice=first.copy(),
        worths=np.zeros(actions),
        tied=ints(actions),
        barred=ints(actions),
        component=ints(fill=-1),
        bounds=ints(size + 1),
        matrix=np.zeros(2 * (min(size, kernels.MAX_DIRECT) + 1) ** 2),
        met=ints(),
        **{name: ints() for name in ("doomed", "order", "marks", "stack", "spare", "cursor")},
        **{name: np.zeros(size) for name in ("visits", "arrivals", "earned", "inside", "outside")},
    )
    with explorer.budget.counting(graph.counts[3:4]):
        status = compiled.run(kernels.solve, graph)
    if status != kernels.SOLVED:
        raise RuleError(_FAILURES[status], _line(explorer, int(graph.counts[4])))
    if graph.doomed[0]:
        message = f"however the seats choose, some games go on forever; {_CAP}"
        raise RuleError(message, _line(explorer, 0))
    return graph, seats


def _end_values(explorer: Explorer, seats: Any, form: AimForm) -> tuple[Floats, bool]:
    """A row for each entry of the aim, filled in at the game's ends; and whether it is a list."""
    stop, most = explorer.stops[explorer.end], max(0, int(seats.max()))
    if not stop.parts:
        return np.zeros((1, explorer.size)), False
    numbers, states = stop.gathered()
    (group,) = explorer.layout.groups([AIM])
    codes, places = np.unique(states.columns[group], return_inverse=True)
    aims = [thaw(explorer.books[group].values[code], []) for code in codes.tolist()]
    aims = [aim[group.index(AIM)] for aim in aims] if len(group) > 1 else aims
    listed = {isinstance(aim, (list, tuple)) for aim in aims}
    if len(listed) > 1:
        raise RuleError("`aim` is a list in some games and a number in others; use one form")
    try:
        for aim in aims:
            worth(aim, most, form)
    except RuleError as error:
        raise RuleError(error.message, _line(explorer, int(seats.argmax()))) from None
    values = np.zeros((most + 1 if True in listed else 1, explorer.size))
    for seat, row in enumerate(values):
        row[numbers] = np.array([worth(aim, seat, form) for aim in aims])[places]
    return values, True in listed


def _are_opposed(ends: Floats, gains: Floats) -> bool:
    """Whether two aims always have the same sum."""
    totals = ends[0] + ends[1]
    return bool((totals == totals[:1]).all() and (gains[0] == -gains[1]).all())


def _line(explorer: Explorer, vertex: int) -> int | None:
    """The line of the decision at this vertex, or else of the first that a game meets."""
    met = [(stop.step, stop) for stop in explorer.stops.values() if stop.parts]
    found = [(vertex not in stop.gathered()[0], at) for at, stop in met if at is not None]
    return explorer.program.steps[min(found)[1]].place[0] if found else None
