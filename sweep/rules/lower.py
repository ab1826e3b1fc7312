"""Lowers checked rules to the core. Each piece of sugar is written here once, for every engine."""

import ast
import copy
import itertools
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from sweep.rules.builtins import BUILTINS, FUNCTIONS, Signature
from sweep.rules.core import call, function, load, template
from sweep.rules.syntax import scopes

Tree = TypeVar("Tree", ast.Module, ast.Expression)

_UNARY = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}


def lower(tree: Tree, prints: bool = False) -> Tree:
    """The core of a checked tree. Its prints are dropped, unless they are asked for."""
    lowering = _Lowering(scopes.definitions(tree), prints, itertools.count())
    core: Tree = lowering.visit(copy.deepcopy(tree))
    return ast.fix_missing_locations(core)


class _Lowering(ast.NodeTransformer):
    def __init__(
        self, functions: Mapping[str, ast.FunctionDef], prints: bool, numbers: Iterator[int]
    ) -> None:
        self.functions, self.prints, self.numbers = functions, prints, numbers
        self.names: dict[str, str] = {}  # the core's name for each local variable in scope

    # Scopes

    def scoped(self, node: Any, prefix: object) -> Any:
        outer = self.names
        self.names = outer | {name: f"{prefix}.{name}" for name in scopes.locals_of(node)}
        self.generic_visit(node)
        self.names = outer
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        node.id = self.names.get(node.id, node.id)
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.arg = self.names[node.arg]
        return node

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        node.args.defaults = []
        return self.scoped(node, next(self.numbers))

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        first = node.generators[0]
        items, first.iter = self.visit(first.iter), ast.Constant(None)  # it is in the outer scope
        self.scoped(node, next(self.numbers))
        first.iter = items
        return node

    # Statements

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.stmt]:
        # Calls fill the defaults in, but one that fails must do so here.
        defaults, node.args.defaults = map(self.visit, node.args.defaults), []
        failing = (ast.Expr(x) for x in defaults if not isinstance(x, ast.Constant))
        if not _always_returns(node.body):
            node.body += template("return", node)
        return [*(ast.copy_location(x, node) for x in failing), self.scoped(node, "")]

    def visit_Return(self, node: ast.Return) -> ast.AST:
        node.value = node.value or ast.copy_location(ast.Constant(None), node)
        return self.generic_visit(node)

    def visit_Global(self, node: ast.stmt) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        idle = isinstance(node.value, ast.Constant) or (scopes.is_print(node) and not self.prints)
        return ast.copy_location(ast.Pass(), node) if idle else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        self.generic_visit(node)
        targets, value, first = node.targets, node.value, []
        if len(targets) > 1 and not isinstance(value, ast.Constant):
            name = f"#value {next(self.numbers)}"
            first, value = template("NAME = VALUE", node, NAME=name, VALUE=value), load(name, node)
        return first + [ast.copy_location(ast.Assign([x], copy.copy(value)), node) for x in targets]

    # Expressions

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        number = node.operand.value if isinstance(node.operand, ast.Constant) else None
        if not (fold := getattr(number, _UNARY.get(type(node.op), ""), None)):
            return node
        return ast.copy_location(ast.Constant(fold()), node)

    def visit_Set(self, node: ast.Set) -> ast.AST:
        return call("_set", node, self.visit(ast.Tuple(node.elts, ast.Load())))

    def comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> ast.AST:
        paired = isinstance(node, ast.DictComp)
        item = ast.Tuple([node.key, node.value], ast.Load()) if paired else node.elt  # type: ignore[union-attr]
        items = ast.copy_location(ast.GeneratorExp(item, node.generators), node)
        into = "_dict" if paired else "_list" if isinstance(node, ast.ListComp) else "_set"
        return call(into, node, self.visit(items))

    visit_ListComp = visit_SetComp = visit_DictComp = comprehension

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", "")
        if name in self.functions:
            return self.by_position(node, self.functions[name])
        if isinstance(node.func, ast.Attribute):
            name, node.args = node.func.attr, [node.func.value, *node.args]
        elif name not in FUNCTIONS:
            return self.generic_visit(node)  # it is in the core already
        entry = BUILTINS[name]
        for word in node.keywords:
            if isinstance(word.value, ast.Name) and word.arg == "key" in entry.signature.keywords:
                word.value = function(["#item"], call(word.value.id, word, load("#item", word)))
        node.func = load(f"_{name}", node.func)
        self.generic_visit(node)
        if entry.means:
            # Lowered on its own, so that the user's names can't change its meaning.
            (meaning,) = template(entry.means, node)
            node.func = _Lowering({}, False, self.numbers).visit(meaning.value)
        return node

    def by_position(self, node: ast.Call, definition: ast.FunctionDef) -> ast.expr:
        signature, defaults = Signature.of(definition), copy.deepcopy(definition.args.defaults)
        given = {name: self.visit(arg) for name, arg in signature.bind(node).items()}
        args = dict(zip(reversed(signature.params), map(self.visit, defaults[::-1]), strict=False))
        in_order = list(given) == [name for name in signature.params if name in given]
        prefix = next(self.numbers)
        named = {name: load(f"{prefix}.{name}", node) for name in given}
        args |= given if in_order else named
        direct = call(definition.name, node, *(args[name] for name in signature.params))
        if in_order:
            return direct
        # Arguments are evaluated in the order that they are written.
        naming = function((name.id for name in named.values()), direct)
        return ast.copy_location(ast.Call(naming, list(given.values()), []), node)


def _always_returns(body: list[ast.stmt]) -> bool:
    match body[-1] if body else None:
        case ast.Return():
            return True
        case ast.If(_, then, other):
            return _always_returns(then) and _always_returns(other)
        case ast.While(ast.Constant(True)) as loop:
            return not any(isinstance(node, ast.Break) for node in ast.walk(loop))
    return False
