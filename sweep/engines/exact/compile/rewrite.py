"""Rewrites that keep a line's meaning, and let its outcomes merge or be remembered sooner."""

import ast
import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sweep.engines.exact.compile.names import Names, bound_within
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.syntax import scopes

# A function over a comprehension, as a loop: its start, its work for each ITEM, and its result.
_FOLDS = {
    "sum": ("0", "SO_FAR = _add(SO_FAR, ITEM)", "SO_FAR"),
    "len": ("0", "ITEM\nSO_FAR += 1", "SO_FAR"),
    "any": ("False", "if ITEM: SO_FAR = True", "SO_FAR"),
    "all": ("True", "if not ITEM: SO_FAR = False", "SO_FAR"),
    "max": ("()", "SO_FAR = (max(SO_FAR + (ITEM,)),)", "max(SO_FAR)"),
    "min": ("()", "SO_FAR = (min(SO_FAR + (ITEM,)),)", "min(SO_FAR)"),
    "sorted": ("()", "SO_FAR = _ranked(SO_FAR, ITEM)", "sorted(SO_FAR)"),
    "list": ("[]", "SO_FAR.append(ITEM)", "_made(SO_FAR)"),
}
# Over a generator, these stop at the first item that settles them.
_LAZY_FOLDS = {
    "any": ("False", "if ITEM: return True", "False"),
    "all": ("True", "if not ITEM: return False", "True"),
}
_NEW = ("range", "pool", "sorted", "list", "tuple", "set", "shuffled", "draw", "copy")
_WRAPPERS = ("zip", "enumerate", "reversed")
_EAGER = (ast.BinOp, ast.UnaryOp, ast.Tuple, ast.List, ast.Subscript, ast.Attribute)
_NUMERIC = ("min", "max", "len", "sum", "abs", "int", "round", "floor", "ceil", "count", "get")


def ranked(items: tuple[Any, ...], item: Any) -> tuple[Any, ...]:
    """One more item for `sorted`. Sorting early merges states, where it can't alter the result."""
    items = (*items, item)
    kinds = set(map(type, items))
    return tuple(sorted(items)) if kinds in ({int}, {bool}, {str}) else items


def written(text: str, at: ast.AST, **parts: ast.AST | str) -> list[ast.stmt]:
    """Statements from a template, placed at `at`. A part replaces a name, or renames it."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            part = parts.get(node.id, node)
            return (
                ast.copy_location(ast.Name(part, node.ctx), at) if isinstance(part, str) else part
            )

    tree = ast.parse(text)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    Fill().visit(tree)
    return tree.body


def call(name: str, at: ast.AST, *args: ast.expr, keywords: Iterable[ast.keyword] = ()) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(args), list(keywords)), at)


def cursor_of(items: ast.expr, names: Names) -> ast.expr:
    """A `for` loop's header, as an expression that gives a cursor."""

    def is_new(node: ast.expr) -> bool:
        if isinstance(node, ast.Call) and names.builtin(node) in _WRAPPERS:
            return all(map(is_new, node.args))
        literal = isinstance(node, (ast.List, ast.Tuple, ast.ListComp, ast.Constant))
        return literal or names.builtin(node) in _NEW

    def lazy(node: ast.expr) -> ast.expr:
        name = names.builtin(node)
        if isinstance(node, ast.Call) and name in _WRAPPERS:
            return call(f"_lazy_{name}", node, *map(lazy, node.args), keywords=node.keywords)
        if name in ("keys", "values", "items"):
            mapping = node.func.value  # type: ignore[attr-defined]
            return call("_lazy_view", node, mapping, ast.Constant(name))
        return node

    if isinstance(items, ast.Call) and names.builtin(items) == "pool":
        return call("_unrolled", items, *items.args, keywords=items.keywords)
    return call("_snapshot", items, items) if is_new(items) else call("_start", items, lazy(items))


def hoisted(line: ast.stmt, names: Names, spare: Callable[[], str]) -> list[ast.stmt]:
    """The line, after lines that work out parts of it, if it then reads fewer variables.

    `pool(min(armies, 3), 6)` is then rolled for three numbers of dice, and not for every army;
    `squares[turn % 2] += 1` is run for two seats, and not for every turn. A bag that is made to
    be drawn from is made once, and not for every hand.
    """
    if not isinstance(line, (ast.Assign, ast.AugAssign, ast.Expr)):
        return [line]
    shorter = copy.deepcopy(line)
    targets = shorter.targets if isinstance(shorter, ast.Assign) else []
    targets = [shorter.target] if isinstance(shorter, ast.AugAssign) else targets
    items = targets if len(targets) == 1 and isinstance(targets[0], ast.Subscript) else []
    sure = [node for root in (shorter.value, *items) for node in _sure_to_run(root)]
    unsettled = names.set_by_calls(line)
    early = [n for n in sure[1:] if _is_remainder(n) and not names.reads(n) & unsettled]
    bags = []
    if _changes_last(shorter.value, targets, names):
        rolls = [n for n in sure if isinstance(n, ast.Call) and _rolls(n, names)]
        early += [arg for roll in rolls for arg in roll.args if _is_plain(arg, names)]
        sources = (roll.func.value for roll in rolls if isinstance(roll.func, ast.Attribute))
        bags = [bag for bag in sources if names.builtin(bag) == "Bag" and _is_pure(bag, names)]
    before: list[ast.stmt] = []

    class Hoist(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if node not in (*early, *bags):
                return self.generic_visit(node)
            name = spare()
            before.extend(written("NAME = VALUE", node, NAME=name, VALUE=node))
            return ast.copy_location(ast.Name(name, ast.Load()), node)

    Hoist().visit(shorter)
    fewer = names.reads(line) - names.reads(shorter)
    return [*before, shorter] if bags or any(map(names.varies, fewer)) else [line]


def _is_remainder(node: ast.expr) -> bool:
    """Whether this is `%` or `//` of arithmetic: it takes numbers, which can't be changed."""
    plain = (ast.BinOp, ast.Name, ast.Constant, ast.operator, ast.Load)
    divides = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mod, ast.FloorDiv))
    return divides and all(isinstance(part, plain) for part in ast.walk(node))


def _is_plain(arg: ast.expr, names: Names) -> bool:
    """Whether this only works out a value, which is no iterator."""
    plain = isinstance(arg, (ast.BinOp, ast.Subscript, ast.Compare))
    return (plain or names.builtin(arg) in _NUMERIC) and _is_pure(arg, names)


def _is_pure(node: ast.AST, names: Names) -> bool:
    return names.effects(node) == scopes.Effects()


def _rolls(node: ast.Call, names: Names) -> bool:
    name = getattr(node.func, "id", "")
    if name in names.functions:
        return names.effects(names.functions[name]).chance
    return names.builtin(node) == "draw" or (name in FUNCTIONS and FUNCTIONS[name].chance)


def _changes_last(value: ast.expr, targets: list[ast.expr], names: Names) -> bool:
    """Whether nothing is changed before the outermost call, so that no argument can see it."""
    parts: list[ast.AST] = [value]
    if isinstance(value, ast.Call):
        parts = [getattr(value.func, "value", value.func), *value.args, *value.keywords]
    parts += [part for target in targets for part in ast.iter_child_nodes(target)]
    return not any(e.changes or e.sets_global for e in map(names.effects, parts))


def _sure_to_run(node: ast.expr) -> Iterator[ast.expr]:
    """An expression, and the parts of it that are evaluated exactly once."""
    yield node
    parts: list[Any] = []
    if isinstance(node, ast.Call):
        parts = [node.func, *node.args]
    elif isinstance(node, ast.Compare):
        parts = [node.left, node.comparators[0]]
    elif isinstance(node, ast.IfExp):
        parts = [node.test]
    elif isinstance(node, _EAGER):
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    for part in parts:
        yield from _sure_to_run(part)


class FoldRewriter(ast.NodeTransformer):
    """Moves each part of a line that rolls many times into a function, where its states merge.

    Replayed as it stands, `sum(die(6) for _ in range(20))` would run 6 ** 20 times. The function
    is called where the part stood, so the order of evaluation is kept. `define` takes the part,
    the parameters and the body, and gives the function's number.
    """

    def __init__(
        self,
        line: ast.stmt,
        names: Names,
        spare: Callable[[], str],
        define: Callable[[ast.expr, list[str], list[ast.stmt]], int],
    ) -> None:
        self.names, self.spare, self.define = names, spare, define
        self.inner = bound_within(line)
        self.rolls = self.rolls_in(line)

    def rolls_in(self, *parts: ast.AST) -> int:
        calls = (n for part in parts for n in ast.walk(part) if isinstance(n, ast.Call))
        return sum(_rolls(inner, self.names) for inner in calls)

    def moved(self, node: ast.expr, body: list[ast.stmt]) -> ast.expr:
        params = sorted(self.names.reads(node) & self.inner)
        number = ast.Constant(self.define(node, params, body))
        return call("_ask", node, number, *(ast.Name(name, ast.Load()) for name in params))

    def apart(self, node: ast.expr) -> ast.expr:
        return self.moved(node, [ast.copy_location(ast.Return(node), node)])

    def fold(self, node: ast.expr, over: Any, template: tuple[str, str, str]) -> ast.expr:
        first, each, last = template
        so_far = self.spare()
        body = written(each, node, SO_FAR=so_far, ITEM=over.elt)
        for loop in reversed(over.generators):
            for test in reversed(loop.ifs):
                body = [ast.copy_location(ast.If(test, body, []), test)]
            body = [ast.copy_location(ast.For(loop.target, loop.iter, body, []), loop.iter)]
        start, end = written(f"SO_FAR = {first}\nreturn {last}", node, SO_FAR=so_far)
        return self.moved(node, [start, *body, end])

    def repeats(self, node: ast.AST, pools: bool = False) -> bool:
        """Whether this is a comprehension that uses chance on each pass, and can be a loop.

        With `pools`, one over a pool counts too: a loop rolls those dice as it comes to them.
        """
        if not isinstance(node, (ast.ListComp, ast.GeneratorExp)):
            return False
        first, *rest = node.generators
        if any(isinstance(loop.iter, ast.GeneratorExp) for loop in node.generators):
            return False
        if pools and self.names.builtin(first.iter) == "pool":
            return True
        return any(self.names.effects(part).chance for part in (node.elt, *first.ifs, *rest))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = self.names.builtin(node)
        if name in _FOLDS and len(node.args) == 1 and not node.keywords:
            over = node.args[0]
            lazy = isinstance(over, ast.GeneratorExp)
            # A list's items are all made before any is looked at, and one might change another.
            safe = name != "len" if lazy else not self.names.effects(over).changes or name == "sum"
            if safe and self.repeats(over, pools=name not in ("list", "sorted")):
                return self.fold(node, over, (_FOLDS | _LAZY_FOLDS if lazy else _FOLDS)[name])
        if name in ("max", "min") and not node.keywords and not self.names.effects(node).changes:
            *firsts, last = node.args
            if len(firsts) > 1 and self.rolls_in(*firsts) > 1:
                return call(name, node, self.apart(call(name, node, *firsts)), self.visit(last))
        return self.generic_visit(node)

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        if self.repeats(node):
            return self.fold(node, node, _FOLDS["list"])
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        node.left, node.right = self.operand(node.left), self.operand(node.right)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        node.left, *node.comparators = map(self.operand, (node.left, *node.comparators))
        return node

    def operand(self, node: ast.expr) -> ast.expr:
        """An operand, worked out apart if it rolls twice or boils one of several pools down."""
        rolls = self.rolls_in(node)
        if rolls > 1 and isinstance(node, (ast.BinOp, ast.Compare)):
            return self.apart(node)
        boils = isinstance(node, (ast.Subscript, ast.BinOp)) or self.names.builtin(node) in _NUMERIC
        if boils and rolls < self.rolls and "pool" in map(self.names.builtin, ast.walk(node)):
            return self.apart(node)
        return self.visit(node)  # type: ignore[no-any-return]
