"""CPython empties a list while `.sort()` runs, so that is how a `key=` function finds it."""

import ast
from collections.abc import Callable, Collection

from sweep.rules.core import call, cloned, constant, is_literal, literal, load, template

# A key made of only these gives the same whether the list is empty or not, or else it fails.
_BLIND = (
    *(ast.Name, ast.Constant, ast.Tuple, ast.Subscript, ast.Attribute, ast.BinOp, ast.UnaryOp),
    *(ast.operator, ast.USub, ast.Load),
)
_EMPTIED = """
SORTED = ITEMS[:] if IS_LIST else ITEMS
if IS_LIST: ITEMS[:] = []
SORT
if IS_LIST: ITEMS[:] = SORTED
"""


def key_of(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The list and the key, if this is `items.sort(key=...)`."""
    match node:
        case ast.Call(ast.Attribute(items, "sort"), [], keywords):
            return next(((items, k.value) for k in keywords if k.arg == "key"), None)
    return None


def emptying(
    node: ast.Expr, methods: Collection[str], temporary: Callable[[], str]
) -> list[ast.stmt] | None:
    """Statements for a sort whose key may look at the list. `methods` are the rules' own."""
    sort, found = node.value, key_of(node.value)
    if not found or is_literal(sort) or _is_blind(found[1], methods):
        return None
    assert isinstance(sort, ast.Call) and isinstance(sort.func, ast.Attribute)
    first: list[ast.stmt] = []

    def named(value: ast.expr) -> ast.expr:
        if isinstance(value, (ast.Name, ast.Lambda, ast.Constant)):
            return value
        name = temporary()
        first.extend(template("NAME = VALUE", value, NAME=name, VALUE=value))
        return load(name, value)

    items, twin = named(found[0]), temporary()
    for keyword in sort.keywords:
        keyword.value = named(keyword.value)
    sort.func.value = load(twin, found[0])
    is_list = call("!isa", node, items, constant(("list",)))
    lines = template(_EMPTIED, node, ITEMS=items, SORTED=twin, IS_LIST=is_list, SORT=literal(sort))
    return first + list(map(cloned, lines))


def _is_blind(key: ast.expr, methods: Collection[str]) -> bool:
    if not isinstance(key, ast.Lambda):
        return False
    parts = ast.walk(key.body)
    return all(isinstance(x, _BLIND) and getattr(x, "attr", "") not in methods for x in parts)
