"""A run drops each `print`, but not what its arguments do, as in `print(deck.pop())`.

print(score)       ->  None
print(deck.pop())  ->  (lambda x: None)(deck.pop())
"""

import ast

from sweep.rules.analysis.mutation import is_unobservable
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import call, callee, function, load


def acting(analysis: Analysis) -> list[ast.Call]:
    """The core's prints that may use chance or change something."""
    calls = (node for node in ast.walk(analysis.core) if isinstance(node, ast.Call))
    return [x for x in calls if callee(x) == "_print" and not is_unobservable(analysis, x)]


def mattering(analysis: Analysis) -> list[ast.Call]:
    """Those whose arguments a run must evaluate: they may also add a key, or raise to a `try`."""
    calls = (node for node in ast.walk(analysis.core) if isinstance(node, ast.Call))
    return [
        x
        for x in calls
        if callee(x) == "_print"
        and (x in analysis.protected or not is_unobservable(analysis, x, printing=False))
    ]


def mark(tree: ast.AST, found: list[ast.Call]) -> None:
    """Note in the user's tree that these prints act."""
    places = {(node.lineno, node.col_offset) for node in found}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (node.lineno, node.col_offset) in places:
            node.acts = True  # type: ignore[attr-defined]


def lowered(node: ast.Call, speaks: bool, prefix: str) -> ast.expr:
    """The call, or None in its place. Temporaries start with `prefix`."""
    values: dict[str, ast.expr] = {}

    def named(value: ast.expr) -> ast.expr:
        match value:
            case ast.JoinedStr(parts):
                value.values = list(map(named, parts))
            case ast.FormattedValue(inner, _, spec):
                value.value, value.format_spec = named(inner), spec and named(spec)
            case ast.Starred(items):
                value.value = named(items)
            case _ if not isinstance(value, ast.Constant):
                values[name := f"{prefix} {len(values)}"] = value
                return load(name, value)
        return value

    for arg in node.args:
        if isinstance(arg, ast.Starred):
            arg.value = call("!list", arg, arg.value)
    if getattr(node, "acts", False):
        node.args = list(map(named, node.args))
        for keyword in node.keywords:
            keyword.value = named(keyword.value)
    said = node if speaks else ast.copy_location(ast.Constant(None), node)
    if not values:
        return said
    return ast.copy_location(ast.Call(function(values, said), list(values.values()), []), node)
