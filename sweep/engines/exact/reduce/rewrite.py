"""Writes the reductions that the analysis of flows allows into a copy of the core.

deck = shuffled(cards); top = deck.pop()  ->  deck = _hidden(cards); top = _dealt(deck)
[die(6) for _ in range(n)]                ->  _pool(_passes(range(n)), 6)   if no order is read
hand.append(card)                         ->  _settle(hand, SITE, hand.append(card))   likewise
"""

import ast
import copy
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sweep.chance.objects import Class
from sweep.engines.exact.reduce.apart import one_at_a_time, separated
from sweep.engines.exact.reduce.histories import summarise
from sweep.engines.exact.reduce.lazy_lists import appended
from sweep.engines.exact.reduce.reductions import Level, Reductions, is_hand
from sweep.engines.exact.reduce.sites import ChanceSite, Reads
from sweep.engines.exact.usage.atoms import Value, boxes, shape_of
from sweep.engines.exact.usage.heap import Unfollowed
from sweep.engines.exact.usage.interpret import Flows
from sweep.rules.analysis.loops import exits_of
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.builtins import NEW
from sweep.rules.core import builtin, call, callee, cloned, function, load, swapped, template


@dataclass(frozen=True)
class Reduced:
    """`level` is the highest that it uses. With `stricter`, it may fail where the rules don't."""

    analysis: Analysis
    sites: list[ChanceSite]
    level: Level
    stricter: bool = False


def may_gain(analysis: Analysis) -> bool:
    """Whether any result of chance may be kept in a container."""
    entries = list(filter(None, map(builtin, ast.walk(analysis.core))))
    if any(entry.decides for entry in entries):
        return False  # best play has `sorting`
    made = (node for node in ast.walk(analysis.core) if isinstance(node, ast.Call))
    classes = (Class(*ast.literal_eval(x.args[0])) for x in made if callee(x) == "_new")
    if any(cls.peers or cls.stands_for for cls in classes):
        return False  # the reductions take it that an instance equals only its own kind
    dealt = any(entry.chance and entry.gives is NEW for entry in entries)
    builds = (ast.List, ast.GeneratorExp, ast.Dict)
    kept = any(entry.changes for entry in entries) or any(
        isinstance(node, builds) or getattr(node, "value", None) == ""
        for node in ast.walk(analysis.core)
    )
    return dealt or (kept and any(entry.chance for entry in entries))


def reduced(
    analysis: Analysis,
    fixed: Mapping[str, Value],
    others: Mapping[str, Value],
    results: Collection[str],
    level: Level,
    sizes: Mapping[str, int],
) -> Reduced:
    """The arguments are those of `Flows`, and the values of the inputs that size a short list."""
    if level > Level.NONE:
        try:
            own = Analysis(one_at_a_time(analysis.core))
            if stricter := summarise(own, fixed, results):
                own = Analysis(ast.fix_missing_locations(own.core))
            flows = Flows(own, fixed, others, results)
            if apart := separated(flows, sizes, results):
                flows = Flows(apart, fixed, others, results)
            rewriter = _Rewriter(Reductions(flows, level))
            core = ast.fix_missing_locations(rewriter.visit(flows.analysis.core))
            if used := max(rewriter.level, Level.LISTS if stricter or apart else Level.NONE):
                return Reduced(Analysis(core), rewriter.sites, used, stricter or rewriter.stricter)
        except (Unfollowed, RecursionError):
            pass
    return Reduced(analysis, [], Level.NONE)


def sorting(analysis: Analysis, inputs: Mapping[str, Any], results: Collection[str]) -> Reduced:
    """Rules that choose, with each list sorted whose order can alter no trial."""
    if any(map(analysis.uses, ("_append", "_extend", "_list", "_pool", "_draw"))):
        with suppress(Unfollowed, RecursionError):
            own = Analysis(cloned(analysis.core))
            shapes = {name: shape_of(value) for name, value in inputs.items()}
            rewriter = _Rewriter(Reductions(Flows(own, {}, shapes, results), Level.LISTS))
            core = ast.fix_missing_locations(rewriter.visit(own.core))
            if rewriter.sites:
                return Reduced(Analysis(core), rewriter.sites, Level.LISTS, rewriter.stricter)
    return Reduced(analysis, [], Level.NONE)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, plan: Reductions) -> None:
        self.plan, self.decks, self.values = plan, plan.decks, plan.values
        self.analysis, self.parents, self.taken = plan.analysis, plan.parents, plan.flows.heap.taken
        self.sites: list[ChanceSite] = []
        self.level, self.stricter = plan.level, False
        self.by_chance = False  # whether any chance has come yet

    def _number(self, site: ChanceSite) -> int:
        self.sites.append(site)
        self.level = max(self.level, Level.LISTS)
        return len(self.sites) - 1

    def _site(self, reads: Reads | None = None) -> ast.expr:
        return ast.Constant(self._number(ChanceSite() if reads is None else ChanceSite(reads)))

    def _marked(self, new: ast.Call, old: ast.AST, reads: Reads | None = None) -> ast.Call:
        site = self.plan.sites.get(old) or ChanceSite()
        site.reads = site.reads if reads is None else reads
        if old in self.plan.sites or site.weak:
            vars(new).update(site=self._number(site), whole=bool(site.symmetry))
        return new

    def visit_Module(self, node: ast.Module) -> ast.AST:
        body: list[ast.stmt] = []
        for statement in node.body:
            before = self.by_chance
            self.by_chance = (
                before or isinstance(statement, ast.FunctionDef) or self.plan.chancy(statement)
            )
            new = self.visit(statement)
            body += new if isinstance(new, list) else [new]
            self.by_chance = before if isinstance(statement, ast.FunctionDef) else self.by_chance
        node.body = body
        return node

    def visit(self, node: ast.AST) -> Any:
        way = None if isinstance(node, ast.Slice) else self.decks.way(node)
        if isinstance(node, ast.Subscript) and (first := self.decks.dealt_from.get(node)):
            return call("_dealing", node, node.value, self._site(), self.visit(first))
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
        reads = self.plan.reads(self.taken.get(where, ())) if way == "contents" else None
        self.generic_visit(node)
        if unseen and not isinstance(where, ast.Slice):
            return self._marked(call("_peek", node, node.value, node.slice, self._site()), node)
        if not (way and isinstance(where, ast.Slice)):
            return node
        bounds = [x or ast.Constant(None) for x in (where.lower, where.upper, where.step)]
        part = call("_part", node, node.value, *bounds, ast.Constant(way), self._site())
        return self._marked(part, node, reads)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        gathers, reads = self.plan.gathers(node), self.plan.reads(boxes(self.values.get(node, ())))
        relied = self.plan.relied_on(
            x for loop in node.generators for x in self.taken.get(loop.iter, ())
        )
        if node in self.plan.batches and reads is not None:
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
        direct, n = self.plan.batch_call(item), call("_passes", item, self.visit(passes))
        if not (direct and isinstance(item, ast.Call)):
            return call("_several", item, n, self._site(reads), function([], self.visit(item)))
        name, args = callee(item), item.args
        if name == "_pop":
            new = call("_popped", item, args[0], n, *args[1:])
        elif name == "_draw":
            new = call("_draw", item, args[0], n)
            reads = reads if self.plan.is_last_draw(args[0], item) else ChanceSite.reads
        elif name == "_die":
            new = call("_pool", item, n, args[0])
        else:
            (span,) = template("_range(LOW, HIGH + 1)", item, LOW=args[0], HIGH=args[1])
            new = call("_pool", item, n, span.value)
        return self._marked(new, item, reads)

    def _later(self, item: ast.expr, passes: ast.expr) -> ast.expr:
        self.stricter, n = True, call("_passes", item, self.visit(passes))
        return call("_later", item, n, self._site(), function([], self.visit(item)))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if node in self.decks.later:
            return self._later(*self.decks.later[node])
        name, made = callee(node), boxes(self.values.get(node, ()))
        unseen = bool(node.args) and self.decks.holds_unseen(node.args[0])
        reads, chancy = self.plan.reads(made), self.plan.chancy(node)
        if name == "_draw" and not self.plan.is_last_draw(node.args[0], node):
            reads = None
        if "pulls" in self.taken.get(node, {}).values() or name == "_die":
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
        return self._marked(node, node, reads if is_hand(node) else None)

    def _settled(self, node: ast.expr, old: ast.AST) -> ast.expr:
        """A new list, put in a standard order if it is kept and its own is never read."""
        made = boxes(self.values.get(old, ()))
        reads = self.plan.reads(made) if made == boxes(made, "list") else None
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
        fits = self.by_chance and self.plan.is_path(items) and found == boxes(found, sort)
        return self.plan.reads(found) if fits else None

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
        if node in self.decks.later and (added := appended(node)):
            rolls = self._later(*self.decks.later[node])
            return template("_extend(ITEMS, ROLLS)", node, ITEMS=added[0], ROLLS=rolls)
        if added := self.plan.added_at_once(node):
            items, item = added
            if (reads := self._changed(items, "list")) is not None:
                batch, site = self._batch(item, node.iter, reads), self._site(reads)
                text = "_settle(ITEMS, SITE, _extend(ITEMS, BATCH))"
                return template(text, node, ITEMS=items, SITE=site, BATCH=batch)
        exits = exits_of(node.body)
        relied = exits and self.plan.relied_on(self.taken.get(node.iter, ()))
        self.generic_visit(node)
        return self._to_the_end(node, exits) if relied else node

    def _to_the_end(self, loop: ast.For, exits: list[ast.stmt]) -> list[ast.stmt]:
        """Go through all the items, since one that fails might come first in a trial."""
        self.stricter, left = True, f"#left {loop.lineno}:{loop.col_offset}"
        swapped(loop, {x: template("LEFT = True\ncontinue", x, LEFT=left) for x in exits})
        then = exits[0] if isinstance(exits[0], ast.Return) else ast.Pass()
        after = ast.copy_location(ast.If(load(left, loop), [then], loop.orelse), loop)
        loop.orelse = []
        return [*template("LEFT = False", loop, LEFT=left), loop, after]
