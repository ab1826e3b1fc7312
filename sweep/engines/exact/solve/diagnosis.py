"""Says why a cell is over the budget: where, what grew, and what to do."""

import ast

import numpy as np

from sweep.engines.exact.budget import OutOfPatience, TooManyStates
from sweep.engines.exact.push.walk import Flow, Walk
from sweep.engines.exact.state.states import joined
from sweep.engines.interface import Declined
from sweep.rules.core import as_written, callee

NAMED = 3
FEW = 100  # with no more states than this, the game's length is to blame
LONG = 200  # passes after which a loop that games aren't leaving is suspect
VERY_LONG = 1_000  # passes after which a loop is to blame even if games do leave
_ALIKE = "give tokens that the rules treat alike one name (only the suit, say)"
_UNSEEN = {"_contents", "_dealt", "_found", "_opened", "_part", "_peek", "_popped"}
# By the kind of value that grew, or the call that has too many outcomes.
_TO_SHRINK = {
    "bag": _ALIKE,
    "runs": _ALIKE,
    "_draw": _ALIKE,
    "list": "keep just the count or total that you need from a list",
    "set": "keep just the count that you need from a set",
    "_pool": "count the dice where they are rolled, as in `sum(face > 4 for face in pool(20, 6))`",
}


def over_budget(flow: Flow, excess: Exception) -> Declined:
    crowded = isinstance(excess, TooManyStates)
    limit = f"`limits.states` ({flow.budget.states:,})"
    what = f"more states than {limit}" if crowded else f"more work than {limit} allows"
    otherwise = "raise `limits.states`, or use `method: sample`"
    if isinstance(excess, OutOfPatience):
        what, otherwise = "more work than `method: auto` gives a cell", "or try `method: exact`"
    if not flow.walks:
        return Declined(f"exact needs {what}; {otherwise.removeprefix('or ')}")
    for walk in reversed(flow.walks):
        for loop in walk.loops.values():
            inside = loop.head <= walk.index <= loop.again
            if inside and loop.passes >= (LONG if loop.stalled and not crowded else VERY_LONG):
                share = (loop.left / np.maximum(loop.entering, np.finfo(float).tiny)).max()
                why, fix = "is too long", "cap its passes"
                if loop.stalled:
                    why, fix = "may go on forever", "check that the loop can end"
                return Declined(
                    f"the game {why}: after {loop.passes:,} passes, "
                    f"{100 * share:.3g}% of games are still in this loop, and exact needs {what}; "
                    f"{fix}, {otherwise}",
                    walk.routine.nodes[loop.again].line,
                )
    walk = flow.walks[-1]
    node = walk.routine.nodes[walk.index]
    calls = set(map(callee, ast.walk(node.source))) if node.source else set()
    grown = _grown(walk)
    if "_shuffled" in calls:
        why, fix = "each order of this shuffle is a state", "draw from a Bag instead"
    elif calls & _UNSEEN and not grown:
        why, fix = "this line looks at too many shuffled cards", _ALIKE
    elif sum(other.routine is walk.routine for other in flow.walks) > 1 and not grown:
        why, fix = "the recursion has too many outcomes", "write it as a loop"
    elif grown:
        why = ", ".join(f"{name} has {count:,} values" for count, name, _ in grown)
        fix = _TO_SHRINK.get(grown[0][2], "keep or record less")
    elif (node.chance and not node.looped) or walk.frontier.rows > FEW or "_unrolled" in calls:
        why = "this line has too many outcomes"
        fixes = (_TO_SHRINK[name] for name in ("_draw", "_pool") if name in calls)
        fix = next(fixes, "roll or draw fewer things at once")
    else:
        why, fix = "the game is too long", "shorten it"
    return Declined(f"exact needs {what}: {why}; {fix}, {otherwise}", node.line)


def _grown(walk: Walk) -> list[tuple[int, str, str]]:
    """The variables with the most distinct values in the current and waiting states.

    Each entry is the count, the name, and the type tag of one of the values.
    """
    found: dict[str, tuple[int, str, str]] = {}
    for frontier in (walk.frontier, *walk.waiting.values()):
        for group, column in joined(frontier.parts).columns.items() if frontier.parts else ():
            name = " with ".join(f"`{name}`" for name in map(as_written, group) if name)
            count = int(np.count_nonzero(np.bincount(column)))
            if name and count > found.get(name, (1,))[0]:
                value = walk.flow.books[walk.routine][group].values[column[-1]]
                found[name] = count, name, value[0] if type(value) is tuple else ""
    return sorted(found.values(), key=lambda entry: (-entry[0], entry[1]))[:NAMED]
