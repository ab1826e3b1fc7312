"""Rewrites the syntax whose meaning doesn't depend on what its names stand for.

In the result, `!name` is one of the core's built-ins, whatever the rules call their own things.

    a = b = f()         ->  t = f(); a = t; b = t
    a, *b = xs          ->  t = _starred(xs, 1, 0); a = t[0]; b = t[1:]
    [f(x) for x in xs]  ->  !list(f(x) for x in xs)
    [a, *b]             ->  [a] + !list(b)
    assert ok           ->  if not ok: !raise("AssertionError", "ok")
"""

import ast
import copy
import keyword
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from sweep.rules import library
from sweep.rules.core import call, expression, function, load, template
from sweep.rules.lower.definitions import Program
from sweep.rules.lower.sugar import exceptions, formats, patterns, silencing
from sweep.rules.syntax import chains, scopes
from sweep.rules.syntax.namespace import Namespace, is_exception, is_type

_UNARY = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}


class Desugar(ast.NodeTransformer):
    def __init__(self, program: Program, names: Namespace, numbers: Iterator[int]) -> None:
        self.program, self.names, self.numbers = program, names, numbers
        self.handled = ""  # the variable that holds the exception, within a handler

    def temporary(self) -> str:
        return f"#{next(self.numbers)}"

    def block(self, statements: Iterable[ast.stmt]) -> list[ast.stmt]:
        return self.visit(ast.Module(list(statements), [])).body  # type: ignore[no-any-return]

    # Statements

    def idle(self, node: ast.stmt) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    visit_Import = visit_ImportFrom = idle

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        return self.idle(node) if isinstance(node.value, ast.Constant) else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self.handled = self.handled, ""
        node.body, node.returns, self.handled = self.block(node.body), None, outer
        node.decorator_list = list(map(self.visit, node.decorator_list))
        self.generic_visit(node.args)
        if not _always_returns(node.body):
            node.body += template("return None", node)
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return node  # its annotation is never evaluated

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if is_exception(node.name, self.names) and not self.names.catches:
            return self.idle(node)  # it is only ever raised, which ends the trial
        body: list[ast.stmt] = []
        for statement in node.body:
            if isinstance(statement, ast.AnnAssign):  # it may be a field
                statement.value = statement.value and self.visit(statement.value)
                body.append(statement)
            else:
                body += self.block([statement])
        node.body = body
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        node.value = node.value or ast.copy_location(ast.Constant(None), node)
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is None:
            return self.idle(node)
        return self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        if is_type(node.value, self.names):
            node.value = ast.copy_location(ast.Constant(None), node)
        value, found = self.visit(node.value), []
        if len(node.targets) > 1 and not isinstance(value, ast.Constant):
            name = self.temporary()
            found, value = template("NAME = VALUE", node, NAME=name, VALUE=value), load(name, node)
        for target in node.targets:
            for plain, part in self.unstarred(target, copy.copy(value)):
                found.append(ast.copy_location(ast.Assign([self.visit(plain)], part), node))
        return found

    def unstarred(self, target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
        """Assignments with no `*` in their targets, that do in turn what this one does."""
        if not isinstance(target, (ast.Tuple, ast.List)) or not _has_star(target):
            return [(target, value)]
        name, count = self.temporary(), len(target.elts)
        star = next((n for n, x in enumerate(target.elts) if isinstance(x, ast.Starred)), None)
        if star is None:
            names = [f"{name} {n}" for n in range(count)]
            whole = ast.Tuple([ast.Name(one, ast.Store()) for one in names], ast.Store())
            found: list[tuple[ast.expr, ast.expr]] = [(whole, value)]
            parts = [load(one, target) for one in names]
        else:
            after = count - star - 1
            sizes = ast.Constant(star), ast.Constant(after)
            listed = call(library.reference("builtins", "_starred"), target, value, *sizes)
            found = [(ast.Name(name, ast.Store()), listed)]
            picks = [*map(str, range(star)), f"{star}:{-after or ''}", *map(str, range(-after, 0))]
            parts = [self.visit(expression(f"X[{pick}]", target, X=name)) for pick in picks]
        for item, part in zip(target.elts, parts, strict=True):
            found += self.unstarred(item.value if isinstance(item, ast.Starred) else item, part)
        return found

    def visit_For(self, node: ast.For) -> ast.AST:
        if _has_star(node.target) or not _is_plain(node.target):
            name = self.temporary()
            node.body.insert(
                0, ast.copy_location(ast.Assign([node.target], load(name, node)), node)
            )
            node.target = ast.Name(name, ast.Store())
        return self.generic_visit(node)

    def visit_comprehension(self, node: ast.comprehension) -> list[ast.comprehension]:
        if not _is_plain(node.target):
            self.program.refuse(node.target, "a comprehension can set only names", "use a loop")
        if not _has_star(node.target):
            self.generic_visit(node)
            return [node]
        name = self.temporary()
        loops = [ast.comprehension(ast.Name(name, ast.Store()), self.visit(node.iter), [], 0)]
        for target, value in self.unstarred(node.target, load(name, node.iter)):
            once = ast.copy_location(ast.Tuple([value], ast.Load()), node.iter)
            loops.append(ast.comprehension(target, once, [], 0))
        loops[-1].ifs = list(map(self.visit, node.ifs))
        return loops

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        found = []
        for target in node.targets:
            if isinstance(target, (ast.Tuple, ast.List)):
                found += self.visit_Delete(ast.copy_location(ast.Delete(target.elts), node))
            else:
                found.append(ast.copy_location(ast.Delete([self.visit(target)]), node))
        return found

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        words = self.visit(node.msg) if node.msg else ast.Constant(ast.unparse(node.test))
        failure = call("!raise", node, ast.Constant("AssertionError"), words)
        if self.names.catches:
            failure = call("!throw", node, call("AssertionError", node, *[words] * bool(node.msg)))
        text = "if not TEST: FAILURE"
        return template(text, node, TEST=self.visit(node.test), FAILURE=failure)[0]  # type: ignore[no-any-return]

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if self.names.catches:
            if not (node.exc or self.handled):
                fix = "name the exception: `except ValueError as error`, and `raise error`"
                self.program.refuse(node, "a bare `raise` must stand in an `except`", fix)
            thrown = self.visit(node.exc) if node.exc else load(self.handled, node)
            return ast.copy_location(ast.Expr(call("!throw", node, thrown)), node)
        raised: Any = node.exc
        name, args = getattr(raised, "func", raised), getattr(raised, "args", [])
        failure = call("!raise", node, ast.Constant(name.id), *map(self.visit, args))
        return ast.copy_location(ast.Expr(failure), node)

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        tests = ast.Module(patterns.as_tests(node, self.temporary), [])
        chains.flatten(tests)
        return self.block(tests.body)

    def visit_Try(self, node: ast.Try) -> list[ast.stmt]:
        parts = node.body, node.orelse, node.finalbody
        node.body, node.orelse, node.finalbody = map(self.block, parts)
        outer, self.handled = self.handled, self.temporary()
        node.handlers = list(map(self.visit, node.handlers))
        error, self.handled = self.handled, outer
        return exceptions.lowered(node, error, self.temporary)

    # Expressions

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        number = node.operand.value if isinstance(node.operand, ast.Constant) else None
        if not (fold := getattr(number, _UNARY.get(type(node.op), ""), None)):
            return node
        return ast.copy_location(ast.Constant(fold()), node)

    def visit_List(self, node: ast.List | ast.Tuple) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        return spread(type(node), node.elts, node, "!")

    visit_Tuple = visit_List

    def visit_Set(self, node: ast.Set) -> ast.AST:
        return call(
            "!set", node, self.visit(ast.copy_location(ast.Tuple(node.elts, ast.Load()), node))
        )

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        return merged(list(zip(node.keys, node.values, strict=True)), node, "!")

    def comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> ast.AST:
        paired = isinstance(node, ast.DictComp)
        item = ast.Tuple([node.key, node.value], ast.Load()) if paired else node.elt  # type: ignore[union-attr]
        items = ast.copy_location(ast.GeneratorExp(item, node.generators), node)
        into = "!dict" if paired else "!list" if isinstance(node, ast.ListComp) else "!set"
        return call(into, node, self.visit(ast.fix_missing_locations(items)))

    visit_ListComp = visit_SetComp = visit_DictComp = comprehension

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match self.names.path(node.func), node:
            case "typing.cast", ast.Call(args=[_, value]):
                return self.visit(value)  # type: ignore[no-any-return]
            case "typing.NewType", _:
                return expression("lambda value: value", node)
            case _, ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
                return self.formatted(node, partial(formats.from_method, text))
            case _, ast.Call(ast.Attribute(_, "format")) if "format" not in self.program.members:
                return self.formatted(node, partial(formats.from_any, self.names.templates))
            case "operator.attrgetter", _:
                return self.attribute_getter(node)
        if not scopes.is_print(node):
            return self.generic_visit(node)
        node.func = load("!print", node)
        self.generic_visit(node)
        return silencing.lowered(node, self.program.prints, self.temporary())

    def attribute_getter(self, node: ast.Call) -> ast.expr:
        names = [str(arg.value) if isinstance(arg, ast.Constant) else "" for arg in node.args]
        words = ".".join(names).split(".")
        if not all(x.isidentifier() and not keyword.iskeyword(x) for x in words):
            self.program.refuse(node, "attrgetter() takes names, written out", "write a `lambda`")
            return ast.copy_location(ast.Constant(None), node)
        item = self.temporary()
        parts = ", ".join(f"X.{name}" for name in names)
        return function([item], expression(parts, node, X=item))

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id != "print" or self.names.hides_print:
            return node
        text = "lambda *values, sep=' ', end='\\n', flush=False: print(*values, sep=sep, end=end)"
        return self.visit(expression(text, node))  # type: ignore[no-any-return]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr == "__class__":
            return call(library.reference("builtins", "type"), node, node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.BinOp(ast.Constant(str(text)), ast.Mod()):
                return formats.from_percent(text, node, self.temporary()) or node
        return node

    def formatted(self, node: ast.Call, fill: Callable[..., ast.expr | None]) -> ast.expr:
        self.generic_visit(node)
        if found := fill(node, self.temporary()):
            return found
        self.program.refuse(node, "format() can't fill this text in", "use an f-string")
        return ast.copy_location(ast.Constant(""), node)


def spread(
    kind: Callable[..., ast.expr], items: Sequence[ast.expr], at: ast.AST, prefix: str
) -> ast.expr:
    """A list or a tuple of items, any of which may have a `*`. Built-ins start with `prefix`."""
    parts: list[Any] = []
    for item in items:
        if isinstance(item, ast.Starred):
            parts.append(call(f"{prefix}{'list' if kind is ast.List else 'tuple'}", at, item.value))
        elif parts and not isinstance(parts[-1], ast.Call):
            parts[-1].elts.append(item)
        else:
            parts.append(kind([item], ast.Load()))
    return _joined(parts or [kind([], ast.Load())], ast.Add(), at)


def merged(pairs: Sequence[tuple[ast.expr | None, ast.expr]], at: ast.AST, prefix: str) -> ast.expr:
    """A dict of pairs. One with no key is a `**`."""
    parts: list[Any] = []
    for key, value in pairs:
        if key is None:
            parts.append(call(f"{prefix}dict", at, value))
        elif parts and isinstance(parts[-1], ast.Dict):
            parts[-1].keys.append(key)
            parts[-1].values.append(value)
        else:
            parts.append(ast.Dict([key], [value]))
    return _joined(parts or [ast.Dict([], [])], ast.BitOr(), at)


def _joined(parts: list[ast.expr], op: ast.operator, at: ast.AST) -> ast.expr:
    whole, *rest = (ast.copy_location(part, at) for part in parts)
    for part in rest:
        whole = ast.copy_location(ast.BinOp(whole, op, part), at)
    return whole


def _has_star(target: ast.expr) -> bool:
    items = target.elts if isinstance(target, (ast.Tuple, ast.List)) else []
    return isinstance(target, ast.Starred) or any(map(_has_star, items))


def _is_plain(target: ast.expr) -> bool:
    """Whether it sets no attribute, whose class may have a say."""
    return not any(isinstance(node, ast.Attribute) for node in ast.walk(target))


def _always_returns(body: list[ast.stmt]) -> bool:
    match body[-1] if body else None:
        case ast.Return():
            return True
        case ast.If(_, then, other):
            return _always_returns(then) and _always_returns(other)
        case ast.While(ast.Constant(True)) as loop:
            return not any(isinstance(node, ast.Break) for node in ast.walk(loop))
    return False
