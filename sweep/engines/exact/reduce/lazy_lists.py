"""Decides which shuffles and rolls can wait, and how each use of their list then gets its cards.

See `run/decks.py` for what the calls that it picks do.
"""

import ast
from collections import defaultdict

from sweep.engines.exact.usage.atoms import NOTHING, Box, Read, boxes, constant, within
from sweep.engines.exact.usage.interpret import Flows
from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import changed_by
from sweep.rules.core import callee

FEW_ROLLS = 6  # are quicker made at once than one by one


def appended(loop: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """If all that a `for` loop does is to append: the list, and the item."""
    match loop:
        case ast.For(ast.Name(), _, [ast.Expr(ast.Call(ast.Name("_append"), [items, item]))], []):
            return items, item
    return None


class LazyLists:
    """`lazy` are the shuffles that wait, and `hidden` the lists that may hold unseen cards.

    `later` gives the item and the range of each list of rolls that wait. `dealt_from` gives the
    start of each slice that a loop may read in its list, with no copy.
    """

    def __init__(self, flows: Flows, wanted: bool) -> None:
        self.flows, self.taken = flows, flows.heap.taken
        self.fed: dict[Box, list[Box]] = defaultdict(list)
        for box in flows.heap.boxes.values():
            for feeder, _ in box.feeds:
                self.fed[feeder].append(box)
        self.lazy: set[ast.AST] = set()
        self.hidden: set[Box] = set()
        rolls = {}
        for node in ast.walk(flows.analysis.core) if wanted else ():
            added = appended(node)
            found = boxes(flows.values.get(added[0] if added else node, ()))
            if any(box.ordered for box in found) and not any(box.exposed for box in found):
                if callee(node) == "_shuffled":
                    self.lazy.add(node)
                elif repeated := self._repeated(node):
                    rolls[node] = repeated
                else:
                    continue
                self.hidden.update(found)
        size = 0
        while size < (size := len(self.hidden)):
            for node, views in self.taken.items():
                if self.way(node) == "moved":
                    self.hidden.update(box for view in views for box in self.fed[view])

        self.later = {
            node: parts
            for node, parts in rolls.items()
            if not any(self.sees(part, self.hidden) for part in parts)
        }
        self.dealt_from: dict[ast.AST, ast.expr] = {}
        for line in ast.walk(flows.analysis.core) if self.hidden else ():
            if isinstance(line, (ast.For, ast.Assign, ast.AugAssign, ast.Return)):
                self._find_slices(line)

    def _repeated(self, node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
        """The item and the range, if this lists many results of chance that are all alike."""
        flows, added = self.flows, appended(node)
        match node:
            case ast.For(ast.Name(name), passes) if added and name not in flows.loaded:
                item = added[1]
                if not isinstance(added[0], ast.Name):
                    return None
            case ast.Call(
                ast.Name("_list"),
                [ast.GeneratorExp(item, [ast.comprehension(ast.Name(name), passes, [])])],
            ):
                pass
            case _:
                return None
        match constant(flows.values.get(passes, NOTHING)):
            case ("range", ("literal", int(n), _)) if n <= FEW_ROLLS:
                return None
        effects = flows.analysis.effects(item)
        alike = not (effects.changes or effects.sets or name in reads(flows.analysis, item))
        return (item, passes) if alike and effects.chance and callee(passes) == "_range" else None

    def _find_slices(self, line: ast.stmt) -> None:
        values, code = self.flows.values, self.flows.analysis.code(line)
        changed = [values.get(items) for items in map(changed_by, code) if items]
        if "_reversed" in map(callee, nodes := list(ast.walk(getattr(line, "iter", line)))):
            return
        for node in nodes:
            match node:
                case ast.Subscript(ast.Name() as items, ast.Slice(ast.expr() as first, None, None)):
                    kept = all(x is not None and self.hidden.isdisjoint(x) for x in changed)
                    if kept and self.way(node) == "dealing" and self.holds_unseen(items):
                        self.dealt_from[node] = first

    def sees(self, code: ast.AST, held: set[Box]) -> bool:
        """Whether this code may come upon any of these containers."""
        values = (self.flows.values.get(node, ()) for node in self.flows.analysis.code(code))
        return not held.isdisjoint(within(NOTHING.union(*values)))

    def holds_unseen(self, node: ast.AST) -> bool:
        return not self.hidden.isdisjoint(self.flows.values.get(node, ()))

    def way(self, operand: ast.AST) -> str | None:
        """How the items of an operand or a slice are to be got, if some may be unseen."""
        views = self.taken.get(operand, {})
        if not any(feeder in self.hidden for view in views for feeder, _ in view.feeds):
            return None
        takers, ordered = set(views.values()), any(view.ordered for view in views)
        looked_at = any(view.reads - {Read.LENGTH} for view in views)
        into = [box for view in views for box in self.fed[view]]
        followed = all(box.sort == "list" and not box.exposed for box in into)
        if takers == {"moves"} and followed and (ordered or not looked_at):
            return "moved"
        return "contents" if not ordered else "dealing" if takers == {"pulls"} else "opened"
