"""Decides what may be reduced, from the analysis of flows."""

import ast
from collections.abc import Iterable
from enum import IntEnum

from sweep.engines.exact.reduce.alike import Symmetries, lump
from sweep.engines.exact.reduce.lazy_lists import LazyLists, appended
from sweep.engines.exact.reduce.sites import ChanceSite, Reads
from sweep.engines.exact.usage.atoms import (
    NOTHING,
    Box,
    FaceSource,
    Value,
    boxes,
    data,
    faces,
    has_no_ties,
)
from sweep.engines.exact.usage.interpret import Flows
from sweep.graphs import reachable
from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import reads
from sweep.rules.core import callee, parents_in, variables

# These take a list of results one at a time, which is better than having the list.
_FOLDED = ("_sum", "_len", "_any", "_all", "_max", "_min")
_ARITHMETIC = ast.Name, ast.Constant, ast.BinOp, ast.operator, ast.Load
_GATHERING = ("_list", "_set", "_sorted", "_tuple", "_Bag", "_shuffled", "_drained")


class Level(IntEnum):
    """How much to reduce. Lists in no order and lumped faces never cost more; the others may."""

    NONE, LISTS, DECKS, SYMMETRY = range(4)


class Reductions:
    """`sites` are the calls whose faces are alike, and `batches` the generators whose rolls or
    draws can be made at once. `level` is the highest that those and `decks` use.
    """

    def __init__(self, flows: Flows, level: Level) -> None:
        self.flows, self.analysis, self.values = flows, flows.analysis, flows.values
        self.decks = LazyLists(flows, wanted=level >= Level.DECKS)
        self.level = Level.DECKS if self.decks.hidden else Level.NONE
        core = self.analysis.core
        self.parents = parents_in(core)
        self.symmetries = Symmetries(flows, self.parents)
        self.lumped: set[FaceSource] = set()
        self.sites: dict[ast.AST, ChanceSite] = {}
        self.batches = {node for node in ast.walk(core) if self._is_batch(node)}
        # A seat sees every face, and its trials are played on the rewritten rules.
        for node in () if flows.heap.by_trial else ast.walk(core):
            self._plan(node, level)

    def _plan(self, node: ast.AST, level: Level) -> None:
        """Decide which faces a call or a subscript may take to be alike."""
        site, name, value = ChanceSite(), callee(node), self.values.get(node, NOTHING)
        source = self.flows.heap.sources.get((node, False))
        if source and lump(source, site, _items(value)):
            self.lumped.add(source)
            self.sites[node] = site
        items = node.value if isinstance(node, ast.Subscript) else None
        if isinstance(node, ast.Call) and name in ("_draw", "_pop") and node.args:
            items = node.args[0]
        dealt = items is not None and (name == "_draw" or self.decks.holds_unseen(items))
        if level < Level.SYMMETRY or not (dealt or name in ("_die", "_randint", "_pool")):
            return
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
            if self.decks.way(node.slice) != "contents":
                return
            value = _items(value)
        elif is_hand(node):
            value = _items(value)
        # A batch is rolled where its generator stands, and not within it.
        where = self.parents[node] if self.parents.get(node) in self.batches else node
        if self.symmetries.apply(where, value, site, own=items):
            self.sites[node], self.level = site, Level.SYMMETRY

    def reads(self, found: Iterable[Box]) -> Reads | None:
        """What is read of these, unless that is their order."""
        found = list(found)
        if not found or any(box.ordered for box in found):
            return None
        if self.flows.heap.by_trial:
            return ChanceSite.reads
        return frozenset().union(*(box.reads for box in found))

    def gathers(self, node: ast.GeneratorExp) -> bool:
        """Whether this uses chance, and its items are all gathered into a list in no order."""
        taker = self.parents[node]
        if callee(taker) not in _GATHERING:
            return False
        folded = callee(taker) == "_list" and callee(self.parents[taker]) in _FOLDED
        parts = [node.elt, *node.generators[0].ifs, *node.generators[1:]]
        chancy = any(self.chancy(part) for part in parts)
        return chancy and not folded and self.reads(boxes(self.values.get(node, ()))) is not None

    def chancy(self, node: ast.AST) -> bool:
        unseen = map(self.decks.holds_unseen, self.analysis.code(node))
        return self.analysis.effects(node).chance or (bool(self.decks.hidden) and any(unseen))

    def _is_batch(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.GeneratorExp) or not self.gathers(node):
            return False
        loop, *more = node.generators
        return not (more or loop.ifs) and self._repeats(node.elt, loop.target, loop.iter)

    def _repeats(self, item: ast.expr, target: ast.expr, passes: ast.expr) -> bool:
        """Whether a loop's item is the same roll or draw each time, and all can be made at once."""
        mentioned = reads(self.analysis, item) & {x.id for x in variables(target)}
        plain = isinstance(target, ast.Name) and not boxes(self.values.get(passes, ()), "iterator")
        ties = not has_no_ties(self.values.get(item, NOTHING))
        if mentioned or ties or not plain or self.flows.heap.by_trial:
            return False
        if self.batch_call(item):
            walked = set(boxes(self.values.get(passes, ()), "list"))
            return callee(item) != "_pop" or not self.decks.sees(item, walked)
        quiet = not any(view.ordered for view in self.flows.heap.taken.get(passes, ()))
        return quiet and not self.decks.hidden and self.analysis.effects(item).chance

    def batch_call(self, item: ast.expr) -> bool:
        """Whether this is one die, draw or card, for which there is a call that gives several."""
        if not isinstance(item, ast.Call) or item.keywords:
            return False
        if not all(self.analysis.effects(x).pure and not self.chancy(x) for x in item.args[1:]):
            return False
        name, args = callee(item), item.args
        if name in ("_die", "_randint"):
            sides = self.values.get(args[0], NOTHING)
            weighted = boxes(sides, "dict", "wild") or any(x.keys is not None for x in data(sides))
            return not weighted and self.analysis.effects(args[0]).pure and not self.chancy(args[0])
        if name == "_pop" and list(map(ast.unparse, args[1:])) in ([], ["0"]):
            return self.is_path(args[0]) and self.decks.holds_unseen(args[0])
        return name == "_draw" and len(args) == 1 and self.is_path(args[0])

    def is_path(self, node: ast.expr) -> bool:
        """Whether this only looks something up, and so can be evaluated again."""
        if isinstance(node, ast.Subscript) and not self.decks.holds_unseen(node.value):
            plain = all(isinstance(part, _ARITHMETIC) for part in ast.walk(node.slice))
            return plain and self.is_path(node.value)
        return isinstance(node, ast.Name)

    def relied_on(self, views: Iterable[Box]) -> bool:
        """Whether these items may come in another order than they would in a trial."""
        free = [view for view in views if not view.ordered]
        found = reachable(free, lambda box: (x for x, _ in box.feeds if not x.ordered))
        renamed = self.lumped | self.symmetries.sources
        return any(
            box.sort in ("list", "dict")
            or any(feeder in self.decks.hidden for feeder, _ in box.feeds)
            or (box.by_value and any(face.source in renamed for face in faces(box.items)))
            for box in found
        )

    def is_last_draw(self, bag: ast.expr, draw: ast.AST) -> bool:
        """Whether nothing can see what this draw leaves in its bag."""
        if not isinstance(bag, ast.Name):
            return is_new(bag)
        body = self.analysis.core.body
        line = reachable([draw], lambda x: [] if isinstance(x, ast.stmt) else [self.parents[x]])
        nested = sum(
            isinstance(x, (ast.GeneratorExp, ast.Lambda)) and x not in self.batches for x in line
        )
        made = any(
            isinstance(x, ast.Assign) and ast.unparse(x.targets[0]) == bag.id and is_new(x.value)
            for x in body
        )
        once = line[-1] in body and isinstance(line[-1], (ast.Assign, ast.Expr)) and not nested
        return once and made and self.analysis.mentions[bag.id] == 2

    def added_at_once(self, loop: ast.For) -> tuple[ast.expr, ast.expr] | None:
        """If all that a loop does is to append the same roll or draw: the list, and that item."""
        if not (added := appended(loop)) or ast.unparse(loop.target) in self.flows.loaded:
            return None
        items, item = added
        held = set(boxes(self.values.get(items, ())))
        shared = self.decks.sees(item, held) or self.decks.sees(loop.iter, held)
        apart = not (shared or self.analysis.effects(item).sets)
        return added if apart and self._repeats(item, loop.target, loop.iter) else None


def _items(value: Value) -> Value:
    return NOTHING.union(*(box.items for box in boxes(value)))


def is_hand(node: ast.AST) -> bool:
    """Whether this gives a sorted list of dice or tokens."""
    several = isinstance(node, ast.Call) and len(node.args) + len(node.keywords) > 1
    return callee(node) == "_pool" or (callee(node) == "_draw" and several)
