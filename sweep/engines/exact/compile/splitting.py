"""Rewrites that keep a line's meaning, but let more states merge or share a cached result.

x = pool(min(armies, 3), 6)         ->  n = min(armies, 3); x = pool(n, 6)
x = sum(die(6) for _ in range(20))  ->  x = _ask(1)     where routine 1 is a loop that adds
"""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from sweep.engines.exact.run.iterators import CURSORS
from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import bound_within, reads
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.builtins import ITEM, SCALAR
from sweep.rules.core import builtin, call, callee, cloned, load, template

# Each reduction as a loop: the initial value, the update for each ITEM, and the result.
_FOLDS = {
    "sum": ("0", "SO_FAR = _Add(SO_FAR, ITEM)", "SO_FAR"),
    "len": ("0", "ITEM\nSO_FAR += 1", "SO_FAR"),
    "any": ("False", "if ITEM: SO_FAR = True", "SO_FAR"),
    "all": ("True", "if not ITEM: SO_FAR = False", "SO_FAR"),
    "max": ("()", "SO_FAR = (_max(SO_FAR + (ITEM,)),)", "_max(SO_FAR)"),
    "min": ("()", "SO_FAR = (_min(SO_FAR + (ITEM,)),)", "_min(SO_FAR)"),
    "sorted": ("()", "SO_FAR = _ranked(SO_FAR, ITEM)", "_sorted(SO_FAR)"),
    "set": ("_set()", "_add(SO_FAR, ITEM)", "SO_FAR"),
    "list": ("[]", "_append(SO_FAR, ITEM)", "_made(SO_FAR)"),
}
# Over a generator, these stop at the first item that settles them.
_LAZY_FOLDS = {
    "any": ("False", "if ITEM: return True", "False"),
    "all": ("True", "if not ITEM: return False", "True"),
}
_EAGER = (ast.BinOp, ast.UnaryOp, ast.Tuple, ast.List, ast.Subscript, ast.Call)


def ranked(items: tuple[Any, ...], item: Any) -> tuple[Any, ...]:
    """One more item for `sorted`. Sorting early merges states, where it can't alter the result."""
    items = (*items, item)
    kinds = set(map(type, items))
    return tuple(sorted(items)) if kinds in ({int}, {bool}, {str}) else items


def is_unrolled(items: ast.expr) -> bool:
    """Whether a loop over this rolls a pool as it goes."""
    return callee(items) == "_pool" and not getattr(items, "whole", False)


def is_dealt(items: ast.expr) -> bool:
    """Whether a loop over this looks at a shuffled list's cards as it goes."""
    if callee(items) in ("_zip", "_enumerate", "_reversed") and isinstance(items, ast.Call):
        return any(map(is_dealt, items.args))
    return callee(items) == "_dealing"


def cursor_of(items: ast.expr) -> ast.expr:
    """A `for` loop's header, as an expression that gives a cursor."""

    def lazy(node: ast.expr) -> ast.expr:
        entry = builtin(node)
        if not (isinstance(node, ast.Call) and entry and f"_lazy_{entry.name}" in CURSORS):
            return node
        args = node.args if entry.method else map(lazy, node.args)
        return call(f"_lazy_{entry.name}", node, *args, keywords=node.keywords)

    if isinstance(items, ast.Call) and is_unrolled(items):
        return call("_unrolled", items, *items.args, keywords=items.keywords)
    return call("_snapshot", items, items) if is_new(items) else call("_start", items, lazy(items))


def hoisted(
    line: ast.stmt, analysis: Analysis, unassigned: set[str], spare: Callable[[], str]
) -> list[ast.stmt]:
    """Split subexpressions off into temporaries, if the line then reads fewer variables.

    `pool(min(armies, 3), 6)` is then rolled for three numbers of dice, and not for every army;
    `squares[turn % 2] += 1` is run for two seats, and not for every turn; `scores[seat] + pot` for
    each score, and not for every pair. A bag that is made to be drawn from is made once, and not
    for every hand.
    """
    if not isinstance(line, (ast.Assign, ast.AugAssign, ast.Expr)):
        return [line]
    shorter = cloned(line)
    targets = shorter.targets if isinstance(shorter, ast.Assign) else []
    targets = [shorter.target] if isinstance(shorter, ast.AugAssign) else targets
    items = [target for target in targets if isinstance(target, ast.Subscript)]
    sure = [node for root in (shorter.value, *items) for node in _sure_to_run(root)]
    unsettled = analysis.effects(line).sets
    early = [n for n in sure[1:] if _is_remainder(n) and not reads(analysis, n) & unsettled]
    if analysis.effects(line).pure and len(reads(analysis, line) - unassigned) > 2:
        terms = (term for n in sure if isinstance(n, ast.BinOp) for term in (n.left, n.right))
        early += [term for term in terms if isinstance(term, ast.Subscript) and _is_item(term)]
    bags: list[ast.expr] = []
    if _changes_last(shorter.value, targets, analysis):
        for roll in (n for n in sure if isinstance(n, ast.Call) and _rolls(n, analysis)):
            drawn = roll.args[:1] if callee(roll) == "_draw" else []
            early += [arg for arg in roll.args[len(drawn) :] if _is_plain(arg, analysis)]
            bags += [bag for bag in drawn if callee(bag) == "_Bag" and analysis.effects(bag).pure]
    if not (early or bags):
        return [line]
    before: list[ast.stmt] = []

    class Hoist(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if node not in (*early, *bags):
                return self.generic_visit(node)
            name = spare()
            before.extend(template("NAME = VALUE", node, NAME=name, VALUE=node))
            return load(name, node)

    Hoist().visit(shorter)
    fewer = reads(analysis, line) - reads(analysis, shorter)
    return [*before, shorter] if bags or fewer - unassigned else [line]


def in_place(line: ast.stmt, analysis: Analysis, spare: Callable[[], str]) -> list[ast.stmt]:
    """A comprehension that rerolls some of a list, as a loop; or nothing, for any other line.

    Lists that become alike then merge as it goes. As a function, it would be solved for each list.
    """
    match line:
        case ast.Assign(
            [ast.Name(name)],
            ast.Call(
                ast.Name("_list"),
                [ast.GeneratorExp(item, [ast.comprehension(target, ast.Name(old), [])]) as each],
            ),
        ) if old == name:
            effects = analysis.effects(each)
            if effects.chance and not (effects.changes or effects.sets):
                text = "NEW = []\nfor _ in _tuple(OLD): _append(NEW, ITEM)\nOLD = _made(NEW)"
                lines = template(text, line, NEW=spare(), OLD=name, ITEM=item)
                lines[1].target = target
                return lines
    return []


def _is_remainder(node: ast.expr) -> bool:
    """Whether this is `%` or `//` of arithmetic: it takes numbers, which can't be changed."""
    plain = (ast.BinOp, ast.Name, ast.Constant, ast.operator, ast.Load)
    divides = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mod, ast.FloorDiv))
    return divides and all(isinstance(part, plain) for part in ast.walk(node))


def _is_item(node: ast.Subscript) -> bool:
    return not any(isinstance(part, (ast.Slice, ast.Call)) for part in ast.walk(node))


def _is_plain(arg: ast.expr, analysis: Analysis) -> bool:
    """Whether this has no side effects, and its value can be kept in a variable."""
    return (isinstance(arg, ast.Compare) or _reduces(arg)) and analysis.effects(arg).pure


def _reduces(node: ast.expr) -> bool:
    """Whether this is the sort of expression that gives one item or number from many."""
    if entry := builtin(node):
        return not entry.chance and (entry.gives in (SCALAR, ITEM) or entry.name == "sum")
    return isinstance(node, (ast.BinOp, ast.Subscript))


def _rolls(node: ast.Call, analysis: Analysis) -> bool:
    if function := analysis.functions.get(callee(node)):
        return function.effects.chance
    return bool((entry := builtin(node)) and entry.chance)


def _changes_last(value: ast.expr, targets: list[ast.expr], analysis: Analysis) -> bool:
    """Whether only the outermost call has side effects, so its arguments can be moved up."""
    roots = [value, *targets] if isinstance(value, ast.Call) else targets
    parts = [part for root in roots for part in ast.iter_child_nodes(root)]
    effects = map(analysis.effects, parts if value in roots else [value, *parts])
    return not any(one.changes or one.sets for one in effects)


def _sure_to_run(node: ast.expr) -> Iterator[ast.expr]:
    """An expression, and the parts of it that are evaluated exactly once."""
    yield node
    parts: list[Any] = []
    if isinstance(node, ast.Compare):
        parts = [node.left, node.comparators[0]]
    elif isinstance(node, ast.IfExp):
        parts = [node.test]
    elif isinstance(node, _EAGER):
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    for part in parts:
        yield from _sure_to_run(part)


class Outliner(ast.NodeTransformer):
    """Moves each part of a line that rolls many times into a function, where its states merge.

    Replayed as it stands, `sum(die(6) for _ in range(20))` would run 6 ** 20 times. The function
    is called where the part stood, so the order of evaluation is kept. `define` takes the part,
    the parameters and the body, and gives the function's number.
    """

    def __init__(
        self,
        line: ast.stmt,
        analysis: Analysis,
        spare: Callable[[], str],
        define: Callable[[ast.expr, list[str], list[ast.stmt]], int],
    ) -> None:
        self.analysis, self.spare, self.define = analysis, spare, define
        self.inner = bound_within(line)
        self.rolls = self.rolls_in(line)

    def rolls_in(self, *parts: ast.AST) -> int:
        calls = (n for part in parts for n in ast.walk(part) if isinstance(n, ast.Call))
        return sum(_rolls(inner, self.analysis) for inner in calls)

    def moved(self, node: ast.expr, body: list[ast.stmt]) -> ast.Call:
        params = sorted(reads(self.analysis, node) & self.inner)
        number = ast.Constant(self.define(node, params, body))
        return call("_ask", node, number, *(load(name, node) for name in params))

    def outlined(self, node: ast.expr) -> ast.Call:
        return self.moved(node, [ast.copy_location(ast.Return(node), node)])

    def fold(self, node: ast.expr, over: Any, pieces: tuple[str, str, str]) -> ast.expr:
        first, each, last = pieces
        so_far = self.spare()
        body = template(each, node, SO_FAR=so_far, ITEM=over.elt)
        for loop in reversed(over.generators):
            for test in reversed(loop.ifs):
                body = [ast.copy_location(ast.If(test, body, []), test)]
            body = [ast.copy_location(ast.For(loop.target, loop.iter, body, []), loop.iter)]
        start, end = template(f"SO_FAR = {first}\nreturn {last}", node, SO_FAR=so_far)
        return self.moved(node, [start, *body, end])

    def repeats(self, node: ast.AST, pools: bool = False) -> bool:
        """Whether this is a comprehension that uses chance on each pass, and can be a loop.

        With `pools`, one over a pool counts too: a loop rolls those dice as it comes to them.
        """
        if not isinstance(node, ast.GeneratorExp):
            return False
        first, *rest = node.generators
        if any(isinstance(loop.iter, ast.GeneratorExp) for loop in node.generators):
            return False
        if is_dealt(first.iter) or (pools and is_unrolled(first.iter)):
            return True
        return any(self.analysis.effects(part).chance for part in (node.elt, *first.ifs, *rest))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = entry.name if (entry := builtin(node)) else ""
        if name in ("several", "later"):
            n, site, item = node.args
            assert isinstance(item, ast.Lambda)
            ask = self.outlined(item.body)
            return call(f"_ask_{name}", node, self.visit(n), site, *ask.args)
        if name == "settled" and callee(listed := node.args[0]) == "_list":
            assert isinstance(listed, ast.Call)
            if listed.args and self.repeats(listed.args[0]):
                each = f"_settle(SO_FAR, {ast.unparse(node.args[1])}, _append(SO_FAR, ITEM))"
                return self.fold(node, listed.args[0], ("[]", each, "_made(SO_FAR)"))
        if name in _FOLDS and len(node.args) == 1 and not node.keywords:
            over = node.args[0]
            lazy = isinstance(over, ast.GeneratorExp)
            if isinstance(over, ast.Call) and callee(over) == "_list" and over.args:
                over = over.args[0]
            # A list's items are all made before any is looked at, and one might change another.
            safe = (
                name != "len" if lazy else not self.analysis.effects(over).changes or name == "sum"
            )
            if safe and self.repeats(over, pools=name not in ("list", "sorted", "set")):
                return self.fold(node, over, (_FOLDS | _LAZY_FOLDS if lazy else _FOLDS)[name])
        if name in ("max", "min") and not node.keywords and not self.analysis.effects(node).changes:
            *firsts, last = node.args
            if len(firsts) > 1 and self.rolls_in(*firsts) > 1:
                node.args = [self.outlined(call(callee(node), node, *firsts)), self.visit(last)]
                return node
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        node.left, node.right = self.operand(node.left), self.operand(node.right)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        node.left, *node.comparators = map(self.operand, (node.left, *node.comparators))
        return node

    def operand(self, node: ast.expr) -> ast.expr:
        """An operand, outlined if it rolls twice or reduces one of several pools."""
        rolls = self.rolls_in(node)
        if rolls > 1 and isinstance(node, (ast.BinOp, ast.Compare)):
            return self.outlined(node)
        if _reduces(node) and rolls < self.rolls and "_pool" in map(callee, ast.walk(node)):
            return self.outlined(node)
        return self.visit(node)  # type: ignore[no-any-return]
