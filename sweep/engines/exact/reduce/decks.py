"""Decides which shuffles can wait, and how each use of a shuffled list then gets its cards.

See `runtime/decks.py` for what the calls that it picks do.
"""

import ast
from collections import defaultdict

from sweep.rules.analysis.flow.interpret import Flows
from sweep.rules.analysis.flow.values import Box, Read, boxes
from sweep.rules.core import callee


class Decks:
    """`lazy` are the shuffles that wait, and `hidden` the lists that may hold unseen cards."""

    def __init__(self, flows: Flows, wanted: bool) -> None:
        self.flows, self.taken = flows, flows.heap.taken
        self.fed: dict[Box, list[Box]] = defaultdict(list)
        for box in flows.heap.boxes.values():
            for feeder, _ in box.feeds:
                self.fed[feeder].append(box)
        self.lazy: set[ast.AST] = set()
        self.hidden: set[Box] = set()
        for node, value in flows.values.items() if wanted else ():
            found = boxes(value)
            waits = any(box.ordered for box in found) and not any(box.exposed for box in found)
            if waits and callee(node) == "_shuffled":
                self.lazy.add(node)
                self.hidden.update(found)
        size = 0
        while size < (size := len(self.hidden)):
            for node, views in self.taken.items():
                if self.way(node) == "moved":
                    self.hidden.update(box for view in views for box in self.fed[view])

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
