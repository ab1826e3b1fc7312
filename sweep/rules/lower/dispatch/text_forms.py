"""The text of a value. A container's or an instance's is made by the library, for every engine.

str(x)  ->  shown(x, ()) if _isa(x, ("list", CARD, ...)) else _str(x)
"""

import ast
from collections.abc import Callable

from sweep.rules import library
from sweep.rules.core import call, constant, expression, is_scalar
from sweep.rules.lower.definitions import UserClass
from sweep.rules.lower.dispatch.class_flow import PLAIN, ClassFlow
from sweep.rules.lower.dispatch.walking import by_special, iteration_kind

_CONTAINERS = ("list", "tuple", "dict", "set")
_HELPERS = {
    name: library.reference("texts", name) for name in ("shown", "contents", "unless_again")
}
_HELPERS["W"] = ".within"  # a parameter of each
_OF_COLLECTIONS = {
    "Counter": "f'Counter({contents(_dict(X.most_common()), W)})' if X else 'Counter()'",
    "defaultdict": "f'defaultdict({contents(X, W)})'",
    "deque": "f'deque({contents(X, W)}' + (')' if X.maxlen is None else f', maxlen={X.maxlen})')",
}


def own_text(
    flow: ClassFlow, value: ast.expr, plain: Callable[[ast.expr], ast.expr], quoted: bool = False
) -> ast.expr:
    return by_special(flow, value, ("__repr__",) if quoted else ("__str__", "__repr__"), plain)


def text_of(
    flow: ClassFlow,
    value: ast.expr,
    quoted: bool,
    at: ast.AST,
    scalar: Callable[[ast.expr], ast.expr],
) -> ast.expr:
    """The text of a written value, or `scalar` of it if the core is to make that."""

    def plain(x: ast.expr) -> ast.expr:
        if flow.speaking or is_scalar(x) or isinstance(x, ast.JoinedStr):
            return scalar(x)
        kinds = constant((*_CONTAINERS, *sorted(flow.of(x) - {PLAIN})))

        def body(name: ast.expr) -> ast.expr:
            test = call("_isa", at, flow.visit(name), kinds)
            text = "shown(X, W)" if flow.module == "texts" else "shown(X, ())"
            shown = flow.visit(expression(text, at, X=name, **_HELPERS))
            return ast.copy_location(ast.IfExp(test, shown, scalar(flow.visit(name))), at)

        return flow.let([x], body)

    return own_text(flow, value, plain, quoted)


def visit_formatted_value(flow: ClassFlow, node: ast.FormattedValue) -> ast.expr:
    value, quoted = flow.visit(node.value), node.conversion == ord("r")
    spec = flow.visit(node.format_spec) if node.format_spec else None
    if spec and node.conversion == -1:
        value = by_special(flow, value, ("__format__",), lambda same: same)
    as_it_is = flow.speaking and flow.of(value) == {PLAIN}
    if as_it_is or node.conversion == ord("a"):
        return ast.copy_location(ast.FormattedValue(value, node.conversion, spec), node)
    made = text_of(flow, value, quoted, node, lambda x: call("_repr", x, x) if quoted else x)
    conversion = -1 if quoted else node.conversion
    return ast.copy_location(ast.FormattedValue(made, conversion, spec), node)


def described(flow: ClassFlow, use: ast.Call) -> ast.expr:
    """`repr` of a container, or of a value whose class has no `__repr__`."""
    value, entered = use.args[0], ast.literal_eval(use.args[1])

    def write(number: int, name: ast.expr) -> ast.expr:
        owner = flow.program.owners.get(number)
        text = _form(owner, entered) if owner else "contents(X, W)"
        if owner and not text:  # Python's is its address, which tells it from every other
            fix = f"give {owner.cls.name} a `__repr__`"
            return flow.failure(f"outside print(), {owner.cls.one} has no text; {fix}", use)
        if number and not owner:
            cls = flow.program.classes[number]
            text = repr(
                "<iterator>" if iteration_kind(flow, number) else f"<{cls.role} {cls.name}>"
            )
        return flow.visit(expression(text, use, X=name, **_HELPERS))

    return flow.switch(flow.visit(value), lambda number: number, write)


def _form(owner: UserClass, entered: bool) -> str:
    cls = owner.cls
    if owner.module and cls.name in _OF_COLLECTIONS:
        return _OF_COLLECTIONS[cls.name]
    if cls.fields is None:
        return ""
    if not (entered or cls.frozen):
        return "unless_again(X, W)"
    return f"f'{cls.name}({', '.join(f'{name}={{X.{name}!r}}' for name in cls.fields)})'"
