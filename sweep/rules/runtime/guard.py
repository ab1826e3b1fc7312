"""Rewrites checked rules so that CPython runs them under the caps.

Steps are counted, and each built-in or operation that could run away becomes a call of its capped
form in `Runtime`. Those go by names that start with `_`, which the rules can't write.
"""

import ast
import copy
import warnings
from collections.abc import Collection
from types import CodeType
from typing import Any, TypeVar

from sweep.rules.builtins import FUNCTIONS, takes_key
from sweep.rules.syntax.scopes import is_number, is_print

FILENAME = "<sweep rules>"

CAPPED_OPERATORS: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.BitOr: "or",
    ast.BitAnd: "and",
    ast.BitXor: "xor",
}
CAPPED_METHODS = ("append", "copy", "draw", "extend", "insert", "sort")
_LOOK_UPS = ("count", "discard", "get", "index", "pop", "remove")

Node = TypeVar("Node", bound=ast.AST)


def guard(node: Node, functions: Collection[str] = (), *, prints: bool = False) -> Node:
    """A capped copy of a checked statement or tree. `functions` names the rules' own `def`s.

    With `prints`, `print(a, b)` becomes `_print(lambda: _say(a, b))`; without, it is dropped.
    """
    guarded = _Guard(functions, prints).visit(copy.deepcopy(node))
    return ast.fix_missing_locations(guarded)  # type: ignore[no-any-return]


def compile_guarded(tree: ast.Module | ast.Expression) -> CodeType:
    """Whole rules or an expression, ready for `Runtime.run`."""
    if isinstance(tree, ast.Expression):
        return to_code(guard(tree))
    return to_code(guard(tree, [n.name for n in tree.body if isinstance(n, ast.FunctionDef)]))


def to_code(guarded: ast.Module | ast.Expression) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # CPython's remarks on odd code would name no config line
        return compile(guarded, FILENAME, "exec" if isinstance(guarded, ast.Module) else "eval")


def _call(name: str, at: ast.AST, *args: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(f"_{name}", ast.Load()), list(args), []), at)


def _statement(name: str, at: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(_call(name, at)), at)


def _is_safe(op: ast.operator, left: ast.expr, right: ast.expr) -> bool:
    """Adding a small written number can't run away, and most arithmetic in rules is that."""
    if type(op) not in CAPPED_OPERATORS:
        return True
    small = any(is_number(side) and abs(ast.literal_eval(side)) < 2**32 for side in (left, right))
    return isinstance(op, (ast.Add, ast.Sub)) and small


def _is_flat(node: ast.expr) -> bool:
    """Whether this surely gives nothing that nests, as most indexes and comparisons do."""
    if isinstance(node, ast.BinOp):
        return not isinstance(node.op, ast.Mult) and any(map(is_number, (node.left, node.right)))
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id in ("_len", "_mod")
    return isinstance(node, (ast.Constant, ast.UnaryOp))


def _tamed(node: ast.expr) -> ast.expr:
    """An operand that is about to be hashed or compared."""
    return node if _is_flat(node) else _call("tame", node, node)


class _Guard(ast.NodeTransformer):
    def __init__(self, functions: Collection[str], prints: bool) -> None:
        self.functions, self.prints = functions, prints
        self.printing = False

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if not is_print(node):
            return self.generic_visit(node)
        if not self.prints:
            return ast.copy_location(ast.Pass(), node)
        self.printing = True
        say = self.visit(node.value)
        self.printing = False
        say.func.id = "_say"
        later = ast.Lambda(ast.arguments([], [], None, [], [], None, []), say)
        return ast.copy_location(ast.Expr(_call("print", node, later)), node)

    def visit_loop(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, _statement("step", node))
        return node

    visit_While = visit_For = visit_loop

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        body = ast.copy_location(ast.Try(node.body, [], [], [_statement("leave", node)]), node)
        node.body = [_statement("enter", node), body]
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, _call("step", node.iter))
        return node

    def collect(self, into: str, node: Any, item: ast.expr) -> ast.AST:
        items = ast.copy_location(ast.GeneratorExp(item, node.generators), node)
        return _call(into, node, self.visit(items))

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        return self.collect("list", node, node.elt)

    def visit_SetComp(self, node: ast.SetComp) -> ast.AST:
        return self.collect("set", node, node.elt)

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        pair = ast.copy_location(ast.Tuple([node.key, node.value], ast.Load()), node)
        return self.collect("dict", node, pair)

    def visit_Set(self, node: ast.Set) -> ast.AST:
        return _call("set", node, ast.Tuple([self.visit(item) for item in node.elts], ast.Load()))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return _call("join", node, *map(self.visit, node.values))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        spec = self.visit(node.format_spec) if node.format_spec else ast.Constant("")
        flags = ast.Constant(node.conversion), ast.Constant(self.printing)
        return _call("format", node, self.visit(node.value), spec, *flags)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if _is_safe(node.op, node.left, node.right):
            return node
        return _call(CAPPED_OPERATORS[type(node.op)], node, node.left, node.right)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        sliced = isinstance(node.slice, ast.Slice)
        if not sliced:
            node.slice = _tamed(node.slice)
        if isinstance(node.ctx, ast.Store):
            node.value = _call("spliced" if sliced else "room", node, node.value)
        elif sliced:
            return _call("made", node, node)
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        node.keys = [key and _tamed(key) for key in node.keys]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        sides, op = [node.left, *node.comparators], node.ops[0]
        if isinstance(op, (ast.In, ast.NotIn)) and not _is_flat(node.left):
            found = _call("contains", node, *sides)  # the checker allows no chain with `in`
            return found if isinstance(op, ast.In) else ast.UnaryOp(ast.Not(), found)
        # A comparison walks no further than its left side goes.
        for at, right in enumerate(node.comparators):
            sides[at] = sides[at] if _is_flat(right) else _tamed(sides[at])
        node.left, *node.comparators = sides
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if _is_safe(node.op, node.target, node.value):
            return node
        name, target = f"i{CAPPED_OPERATORS[type(node.op)]}", node.target
        if isinstance(target, ast.Name):
            value = _call(name, node, ast.Name(target.id, ast.Load()), node.value)
            return ast.copy_location(ast.Assign([target], value), node)
        assert isinstance(target, ast.Subscript)
        index = target.slice
        if isinstance(index, ast.Slice):
            bounds = (index.lower, index.upper, index.step)
            index = _call("slice", node, *(bound or ast.Constant(None) for bound in bounds))
        item = _call("fetch", node, target.value, index)
        update = _call("update", node, item, node.value, ast.Name(f"_{name}", ast.Load()))
        return ast.copy_location(ast.Expr(update), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        names = [node.func]
        if takes_key(node) and getattr(node.func, "id", None) not in self.functions:
            names += [keyword.value for keyword in node.keywords if keyword.arg == "key"]
        self.generic_visit(node)
        for name in names:
            if isinstance(name, ast.Name) and name.id in FUNCTIONS.keys() - self.functions:
                name.id = f"_{name.id}"
        if isinstance(node.func, ast.Attribute) and node.func.attr in _LOOK_UPS:
            node.args[:1] = map(_tamed, node.args[:1])
        if isinstance(node.func, ast.Attribute) and node.func.attr in CAPPED_METHODS:
            node.args.insert(0, node.func.value)
            node.func = ast.Name(f"_{node.func.attr}", ast.Load())
        return node
