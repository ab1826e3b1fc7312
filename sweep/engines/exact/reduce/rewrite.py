"""Writes the reductions that the analysis of flows allows into a copy of the core."""

import ast
import copy
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from sweep.engines.exact.reduce.alike import Symmetries, lump
from sweep.engines.exact.reduce.decks import Decks
from sweep.engines.exact.reduce.sites import Reads, Site
from sweep.graphs import reachable
from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.flow.heap import Unfollowed
from sweep.rules.analysis.flow.interpret import Flows
from sweep.rules.analysis.flow.values import (
    NOTHING,
    Box,
    Read,
    Source,
    Value,
    boxes,
    data,
    faces,
    has_no_ties,
)
from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.builtins import NEW
from sweep.rules.core import builtin, call, callee, function, load, template, variables

# These take a list of results one at a time, which is better than having the list.
_FOLDED = ("_sum", "_len", "_any", "_all", "_max", "_min")
_GATHERING = ("_list", "_set", "_sorted", "_tuple", "_Bag", "_shuffled", "_drained")


class Level(IntEnum):
    """How much to reduce. Lists in no order and lumped faces never cost more; the others may."""

    NONE, LISTS, DECKS, SYMMETRY = range(4)


@dataclass(frozen=True)
class Reduced:
    """`level` is the highest that it uses. With `stricter`, it may fail where the rules don't."""

    analysis: Analysis
    sites: list[Site]
    level: Level
    stricter: bool = False


def may_gain(analysis: Analysis) -> bool:
    """Whether any result of chance may be kept in a container."""
    entries = list(filter(None, map(builtin, ast.walk(analysis.core))))
    dealt = any(entry.chance and entry.gives is NEW for entry in entries)
    builds = (ast.List, ast.GeneratorExp, ast.Dict)
    kept = any(entry.changes for entry in entries) or any(
        isinstance(node, builds) for node in ast.walk(analysis.core)
    )
    return dealt or (kept and any(entry.chance for entry in entries))


def reduced(
    analysis: Analysis,
    fixed: Mapping[str, Value],
    others: Mapping[str, Value],
    results: Collection[str],
    level: Level,
) -> Reduced:
    """The arguments are those of `Flows`."""
    if level > Level.NONE:
        try:
            own = Analysis(copy.deepcopy(analysis.core))
            rewriter = _Rewriter(Flows(own, fixed, others, results), level)
            core = ast.fix_missing_locations(rewriter.visit(own.core))
            if rewriter.level > Level.NONE:
                return Reduced(Analysis(core), rewriter.sites, rewriter.level, rewriter.stricter)
        except (Unfollowed, RecursionError):
            pass
    return Reduced(analysis, [], Level.NONE)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, flows: Flows, level: Level) -> None:
        self.flows, self.analysis, self.values = flows, flows.analysis, flows.values
        self.decks = Decks(flows, wanted=level >= Level.DECKS)
        self.sites: list[Site] = []
        self.level, self.stricter = Level.DECKS if self.decks.lazy else Level.NONE, False
        core = self.analysis.core
        self.parents = {
            child: node for node in ast.walk(core) for child in ast.iter_child_nodes(node)
        }
        self.symmetries = Symmetries(flows, self.parents)
        self.loaded = {x.id for x in variables(core) if isinstance(x.ctx, ast.Load)}
        self.loaded |= {
            x.target.id
            for x in ast.walk(core)
            if isinstance(x, ast.AugAssign) and isinstance(x.target, ast.Name)
        }
        self.lumped: set[Source] = set()
        self.by_chance = False  # whether any chance has come yet
        self.planned: dict[ast.AST, Site] = {}
        self.batches = {node for node in ast.walk(core) if self._is_batch(node)}
        for node in ast.walk(core):
            self._plan(node, level)

    # What may be done

    def _plan(self, node: ast.AST, level: Level) -> None:
        """Decide which faces a call or a subscript may take to be alike."""
        site, name, value = Site(), callee(node), self.values.get(node, NOTHING)
        source = self.flows.heap.sources.get((node, False))
        if source and lump(source, site, _items(value)):
            self.lumped.add(source)
            self.planned[node] = site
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
        elif name == "_pool" or (name == "_draw" and len(node.args + node.keywords) > 1):  # type: ignore[attr-defined]
            value = _items(value)
        # A batch is rolled where its generator stands, and not within it.
        where = self.parents[node] if self.parents.get(node) in self.batches else node
        if self.symmetries.apply(where, value, site, own=items):
            self.planned[node], self.level = site, Level.SYMMETRY

    def _reads(self, found: Iterable[Box]) -> Reads | None:
        """What is read of these, unless that is their order."""
        found = list(found)
        if not found or any(box.ordered for box in found):
            return None
        return frozenset().union(*(box.reads for box in found))

    def _gathers(self, node: ast.GeneratorExp) -> bool:
        """Whether this uses chance, and its items are all gathered into a list in no order."""
        taker = self.parents[node]
        if callee(taker) not in _GATHERING:
            return False
        folded = callee(taker) == "_list" and callee(self.parents[taker]) in _FOLDED
        parts = [node.elt, *node.generators[0].ifs, *node.generators[1:]]
        chancy = any(self._chancy(part) for part in parts)
        return chancy and not folded and self._reads(boxes(self.values.get(node, ()))) is not None

    def _chancy(self, node: ast.AST) -> bool:
        unseen = map(self.decks.holds_unseen, self.analysis.code(node))
        return self.analysis.effects(node).chance or (bool(self.decks.hidden) and any(unseen))

    def _is_batch(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.GeneratorExp) or not self._gathers(node):
            return False
        loop, *more = node.generators
        return not (more or loop.ifs) and self._repeats(node.elt, loop.target, loop.iter)

    def _repeats(self, item: ast.expr, target: ast.expr, passes: ast.expr) -> bool:
        """Whether a loop's item is the same roll or draw each time, and all can be made at once."""
        mentioned = reads(self.analysis, item) & {x.id for x in variables(target)}
        plain = isinstance(target, ast.Name) and not boxes(self.values.get(passes, ()), "iterator")
        if mentioned or not plain or not has_no_ties(self.values.get(item, NOTHING)):
            return False
        if self._batch_call(item):
            return True
        quiet = not any(view.ordered for view in self.flows.heap.taken.get(passes, ()))
        return quiet and not self.decks.hidden and self.analysis.effects(item).chance

    def _batch_call(self, item: ast.expr) -> bool:
        """Whether this is one die, draw or card, for which there is a call that gives several."""
        if not isinstance(item, ast.Call) or item.keywords:
            return False
        if not all(self.analysis.effects(x).pure and not self._chancy(x) for x in item.args[1:]):
            return False
        name, args = callee(item), item.args
        if name in ("_die", "_randint"):
            sides = self.values.get(args[0], NOTHING)
            weighted = boxes(sides, "dict", "wild") or any(x.keys is not None for x in data(sides))
            return (
                not weighted and self.analysis.effects(args[0]).pure and not self._chancy(args[0])
            )
        if name == "_pop" and list(map(ast.unparse, args[1:])) in ([], ["0"]):
            return self._is_path(args[0]) and self.decks.holds_unseen(args[0])
        return name == "_draw" and len(args) == 1 and self._is_path(args[0])

    def _is_path(self, node: ast.expr) -> bool:
        """Whether this only looks something up, and so can be evaluated again."""
        if isinstance(node, ast.Subscript) and not self.decks.holds_unseen(node.value):
            return self._is_path(node.value) and isinstance(node.slice, (ast.Name, ast.Constant))
        return isinstance(node, ast.Name)

    def _relied_on(self, views: Iterable[Box]) -> bool:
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

    # The rewriting

    def _number(self, site: Site) -> int:
        self.sites.append(site)
        self.level = max(self.level, Level.LISTS)
        return len(self.sites) - 1

    def _site(self, reads: Reads | None = None) -> ast.expr:
        return ast.Constant(self._number(Site() if reads is None else Site(reads)))

    def _marked(self, new: ast.Call, old: ast.AST, reads: Reads | None = None) -> ast.Call:
        site = self.planned.get(old) or Site()
        site.reads = site.reads if reads is None else reads
        if old in self.planned or site.weak:
            vars(new).update(site=self._number(site), whole=bool(site.symmetry))
        return new

    def visit_Module(self, node: ast.Module) -> ast.AST:
        body: list[ast.stmt] = []
        for statement in node.body:
            before = self.by_chance
            self.by_chance = (
                before or isinstance(statement, ast.FunctionDef) or self._chancy(statement)
            )
            new = self.visit(statement)
            body += new if isinstance(new, list) else [new]
            self.by_chance = before if isinstance(statement, ast.FunctionDef) else self.by_chance
        node.body = body
        return node

    def visit(self, node: ast.AST) -> Any:
        way = None if isinstance(node, ast.Slice) else self.decks.way(node)
        taker, new = self.parents.get(node), super().visit(node)
        if way is None:
            return new
        entry = builtin(taker) if isinstance(taker, ast.Call) and taker.args[:1] == [node] else None
        if entry and entry.name in ("index", "remove"):
            return new  # the call itself looks for its item
        if entry and entry.changes and way == "contents":
            way = "gathered"
        return call(f"_{way}", node, new, *[self._site()] * (way in ("moved", "dealing")))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        where = node.slice
        unseen = isinstance(node.ctx, ast.Load) and self.decks.holds_unseen(node.value)
        way = self.decks.way(where) if isinstance(where, ast.Slice) else None
        reads = self._reads(self.flows.heap.taken.get(where, ())) if way == "contents" else None
        self.generic_visit(node)
        if unseen and not isinstance(where, ast.Slice):
            return self._marked(call("_peek", node, node.value, node.slice, self._site()), node)
        if not (way and isinstance(where, ast.Slice)):
            return node
        bounds = [x or ast.Constant(None) for x in (where.lower, where.upper, where.step)]
        part = call("_part", node, node.value, *bounds, ast.Constant(way), self._site())
        return self._marked(part, node, reads)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        gathers, reads = self._gathers(node), self._reads(boxes(self.values.get(node, ())))
        taken = self.flows.heap.taken
        relied = self._relied_on(x for loop in node.generators for x in taken.get(loop.iter, ()))
        if node in self.batches and reads is not None:
            return self._batch(node.elt, node.generators[0].iter, reads)
        self.generic_visit(node)
        if gathers:
            return call("_settled", node, call("_list", node, node), self._site(reads))
        if relied and callee(self.parents[node]) in ("_any", "_all"):
            self.stricter = True  # an item that fails might come first in a trial
            return call("_list", node, node)
        return node

    def _batch(self, item: ast.expr, passes: ast.expr, reads: Reads) -> ast.expr:
        self.stricter, self.level = True, max(self.level, Level.LISTS)
        direct, n = self._batch_call(item), call("_passes", item, self.visit(passes))
        if not (direct and isinstance(item, ast.Call)):
            return call("_several", item, n, self._site(reads), function([], self.visit(item)))
        name, args = callee(item), item.args
        if name == "_pop":
            new = call("_popped", item, args[0], n, *args[1:])
        elif name == "_draw":
            new = call("_draw", item, args[0], n)
            reads = reads if self._is_last_draw(args[0], item) else Site.reads
        elif name == "_die":
            new = call("_pool", item, n, args[0])
        else:
            (span,) = template("_range(LOW, HIGH + 1)", item, LOW=args[0], HIGH=args[1])
            new = call("_pool", item, n, span.value)
        return self._marked(new, item, reads)

    def _is_last_draw(self, bag: ast.expr, draw: ast.AST) -> bool:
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

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name, made = callee(node), boxes(self.values.get(node, ()))
        unseen = bool(node.args) and self.decks.holds_unseen(node.args[0])
        reads, chancy = self._reads(made), self._chancy(node)
        if name == "_draw" and not self._is_last_draw(node.args[0], node):
            reads = None
        if "pulls" in self.flows.heap.taken.get(node, {}).values() or name == "_die":
            reads = None  # a loop rolls a pool as it goes
        self.generic_visit(node)
        if name == "_shuffled" and node not in self.decks.lazy and reads is not None and node.args:
            self._marked(node, node).func = load("_list", node)
            return call("_settled", node, node, self._site(reads))
        if node in self.decks.lazy:
            node.func = load("_hidden", node)
        elif unseen and name == "_pop":
            node.func = load("_dealt", node)
        elif unseen and name in ("_index", "_remove"):
            node.func, node.args = load("_found", node), [*node.args, ast.Constant(name)]
        elif name == "_list" and node.args and callee(node.args[0]) in ("_settled", "_several"):
            return node.args[0]
        elif name == "_list" and not chancy:
            return self._settled(node, node)
        hand = name == "_pool" or (name == "_draw" and len(node.args + node.keywords) > 1)
        return self._marked(node, node, reads if hand else None)

    def _settled(self, node: ast.expr, old: ast.AST) -> ast.expr:
        """A new list, put in a standard order if it is kept and its own is never read."""
        made = boxes(self.values.get(old, ()))
        reads = self._reads(made) if made == boxes(made, "list") else None
        kept = isinstance(self.parents[old], (ast.Assign, ast.Return))
        if reads is None or not (kept and self.by_chance):
            return node
        return call("_settled", node, node, self._site(reads))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return self._settled(node, node)

    def visit_List(self, node: ast.List) -> ast.AST:
        self.generic_visit(node)
        varies = isinstance(node.ctx, ast.Load) and len(node.elts) > 1
        return self._settled(node, node) if varies else node

    def _changed(self, items: ast.expr, sort: str) -> Reads | None:
        """What is read of a container that has been added to, if it can be put in order."""
        found = boxes(self.values.get(items, ()))
        fits = self.by_chance and self._is_path(items) and found == boxes(found, sort)
        return self._reads(found) if fits else None

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        adds = callee(node.value) in ("_append", "_extend", "_insert")
        items = node.value.args[0] if adds and isinstance(node.value, ast.Call) else None
        reads = self._changed(items, "list") if items else None
        again = copy.deepcopy(items)
        self.generic_visit(node)
        if again and reads is not None:
            node.value = call("_settle", node, again, self._site(reads), node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return self._then_settled(node, node.target, "list")

    def visit_Assign(self, node: ast.Assign) -> Any:
        (target,) = node.targets
        keyed = isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Constant)
        if keyed and isinstance(target, ast.Subscript):
            return self._then_settled(node, target.value, "dict")
        return self.generic_visit(node)

    def _then_settled(self, node: ast.stmt, items: ast.expr, sort: str) -> Any:
        reads = None if self.analysis.effects(node).sets else self._changed(items, sort)
        again = copy.deepcopy(items)
        self.generic_visit(node)
        if reads is None or not isinstance(again, ast.Name):
            return node
        return [node, *template("_settle(X, SITE)", node, X=again.id, SITE=self._site(reads))]

    def visit_For(self, node: ast.For) -> Any:
        match node:
            case ast.For(
                ast.Name(name), passes, [ast.Expr(ast.Call(ast.Name("_append"), [items, item]))], []
            ):
                reads, apart = self._changed(items, "list"), self._is_apart(items, item)
                alone = name not in self.loaded
                if (
                    reads is not None
                    and alone
                    and apart
                    and self._repeats(item, node.target, passes)
                ):
                    # What the list holds already would move the ranks.
                    reads = reads if all(isinstance(x, Read) for x in reads) else Site.reads
                    batch = self._batch(item, passes, reads)
                    text = "_settle(ITEMS, SITE, _extend(ITEMS, BATCH))"
                    return template(text, node, ITEMS=items, SITE=self._site(reads), BATCH=batch)
        exits = _exits(node.body, inner=False)
        relied = exits and self._relied_on(self.flows.heap.taken.get(node.iter, ()))
        self.generic_visit(node)
        return self._to_the_end(node, exits) if relied else node

    def _is_apart(self, items: ast.expr, item: ast.expr) -> bool:
        """Whether working out an item can neither see nor replace the list that it is added to."""
        held = set(boxes(self.values.get(items, ())))
        seen = (self.values.get(node, ()) for node in self.analysis.code(item))
        plain = not self.analysis.effects(item).sets and not any(box.stored for box in held)
        return plain and all(map(held.isdisjoint, seen))

    def _to_the_end(self, loop: ast.For, exits: list[ast.stmt]) -> list[ast.stmt]:
        """Make a loop go through all its items, since one that fails might come first in a trial."""
        self.stricter, left = True, f"#left {loop.lineno}:{loop.col_offset}"

        class Stay(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                if node in exits:
                    return template("LEFT = True", node, LEFT=left) + [
                        ast.copy_location(ast.Continue(), node)
                    ]
                return self.generic_visit(node)

        Stay().visit(loop)
        then = exits[0] if isinstance(exits[0], ast.Return) else ast.Pass()
        after = ast.copy_location(ast.If(load(left, loop), [then], loop.orelse), loop)
        loop.orelse = []
        return [*template("LEFT = False", loop, LEFT=left), loop, after]


def _exits(body: list[ast.stmt], inner: bool) -> list[ast.stmt]:
    found: list[ast.stmt] = []
    for node in body:
        if isinstance(node, ast.Return) or (isinstance(node, ast.Break) and not inner):
            found.append(node)
        elif isinstance(node, (ast.If, ast.For, ast.While)):
            found += _exits(node.body, inner or not isinstance(node, ast.If))
            found += _exits(node.orelse, inner)
    return found


def _items(value: Value) -> Value:
    return NOTHING.union(*(box.items for box in boxes(value)))
