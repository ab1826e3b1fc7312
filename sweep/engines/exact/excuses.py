"""Says why a cell is over the budget: where, what grew, and what to do."""

import ast

import numpy as np

from sweep.engines.exact.flow import Flow, Walk
from sweep.engines.exact.names import shown
from sweep.engines.exact.states import joined
from sweep.engines.interface import Declined

NAMED = 3
FEW = 100  # states, which only a very long game could make costly
LONG = 200  # passes, short of which a loop that no game has left is nothing odd
_OTHERWISE = "raise `limits.states`, or use `method: sample`"


def over_budget(flow: Flow, crowded: bool) -> Declined:
    limit = f"`limits.states` ({flow.budget.states:,})"
    what = f"more states than {limit}" if crowded else f"more work than {limit} allows"
    if not flow.walks:
        return Declined(f"exact needs {what}; {_OTHERWISE}")
    for walk in reversed(flow.walks):
        for watch in walk.watches.values():
            inside = watch.head <= walk.index <= watch.again
            if inside and watch.stalled and watch.passes >= LONG and not crowded:
                share = (watch.left / np.maximum(watch.entering, np.finfo(float).tiny)).max()
                return Declined(
                    f"the game may go on forever: after {watch.passes:,} passes, "
                    f"{100 * share:.3g}% of games are still in this loop, and exact needs {what}; "
                    f"check that the loop can end, {_OTHERWISE}",
                    walk.routine.nodes[watch.again].line,
                )
    walk = flow.walks[-1]
    node = walk.routine.nodes[walk.index]
    grown = _grown(walk)
    if node.source and "shuffled" in map(flow.program.names.builtin, ast.walk(node.source)):
        why, fix = "each order of a shuffle is a state", "draw from a Bag instead"
    elif grown:
        why, fix = grown, "keep or record less"
    elif (node.chance and not node.looped) or walk.pile.rows > FEW:
        why, fix = "this line has too many outcomes", "roll or draw fewer things at once"
    else:
        why, fix = "the game is too long", "shorten it"
    return Declined(f"exact needs {what}: {why}; {fix}, {_OTHERWISE}", node.line)


def _grown(walk: Walk) -> str:
    """The variables with the most values, among the states in hand and those that they led to."""
    counts: dict[str, int] = {}
    for pile in (walk.pile, *walk.waiting.values()):
        for group, column in joined(pile.parts).columns.items() if pile.parts else ():
            name = " with ".join(f"`{name}`" for name in map(shown, group) if name)
            counts[name] = max(counts.get(name, 0), int(np.count_nonzero(np.bincount(column))))
    most = sorted((-count, name) for name, count in counts.items() if name and count > 1)
    return ", ".join(f"{name} has {-count:,} values" for count, name in most[:NAMED])
