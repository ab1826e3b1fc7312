"""A script's likely results: what it counts up, lists and prints, or what its game returns."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sweep.config.drafting.guesses import Guesses, number, returns
from sweep.rules.core import cloned
from sweep.rules.script.names import last_name
from sweep.rules.syntax import scopes

_LOOPS = ast.For, ast.While
_TEXTS = ast.JoinedStr, ast.FormattedValue, ast.BinOp, ast.Tuple
_SPELLING = "str", "format"


class Result(NamedTuple):
    name: str
    kind: str
    value: str
    per: bool = False


def of_body(
    scope: ast.Module | ast.FunctionDef, guesses: Guesses, constants: Collection[str]
) -> Iterator[Result]:
    """Those of the top level, or of a function that prints them."""
    nodes = list(scopes.own_nodes(scope.body))
    prints = sorted((x for x in nodes if _speaks(x)), key=lambda x: getattr(x, "lineno", 0))
    if isinstance(scope, ast.FunctionDef) and not prints:
        return
    names = sorted((x for x in nodes if isinstance(x, ast.Name)), key=lambda x: x.lineno)
    stores = Counter(x.id for x in names if isinstance(x.ctx, ast.Store))
    printed = {last_name(x) for node in prints for x in ast.walk(node)}
    looped = {x for node in nodes if isinstance(node, _LOOPS) for x in ast.walk(node)}
    parts = [x for x in looped if isinstance(x, (ast.Subscript, ast.Attribute))]
    tallied = {last_name(x.value) for x in parts if isinstance(x.ctx, ast.Store)}
    listed = {last_name(x.value) for x in parts if last_name(x) == "append"}
    steering = {
        last_name(x) for one in looped if isinstance(one, ast.While) for x in ast.walk(one.test)
    }
    outer = {x.id for x in names if isinstance(x.ctx, ast.Store) and x not in looped}
    varying = set[str]()
    for name in (x for x in stores if x in outer and x not in constants and x[0] != "_"):
        own, values = _spelt(ast.Name(name, ast.Load()), scope), guesses.values[name]
        item = guesses.kind(*guesses.items[name])
        gathered = any(isinstance(x, ast.ListComp) and guesses.called(x.elt) for x in values)
        if stores[name] > 1 or not all(map(_is_fixed, values)):
            varying.add(name)
        if (kind := guesses.kind(ast.Name(name))) and name in varying:
            counts = stores[name] > 1 and name not in steering
            yield from [Result(name, kind, own)] * (counts or name in printed or not prints)
        elif item and (name in listed or gathered):
            yield Result(name, "number", f"sum({own}) / len({own})")
        elif item and name in tallied:
            yield Result(name, "number", own, per=True)
    for figure in (x for one in prints if one not in looped for x in _figures(one, guesses)):
        first = next(
            (x for x in re.findall(r"(?<!\.)\b\w+", ast.unparse(figure)) if x in varying), ""
        )
        if first and not any(map(guesses.called, ast.walk(figure))):
            yield Result(f"{first}_shown", "number", _spelt(figure, scope))


def of_call(call: ast.Call, guesses: Guesses) -> tuple[str, list[Result]]:
    """The variables to which to give what it returns, and the results among those."""
    function = guesses.called(call)
    given = returns(function) if function and len(function.body) > 1 else []  # no mere die
    words = {x.value if isinstance(x, ast.Constant) else None for x in given}
    targets, found = "result", [Result("result", guesses.kind(*given), "result")]
    match given[-1:]:
        case [ast.Tuple(parts)]:
            names = [last_name(x) or f"result_{n}" for n, x in enumerate(parts)]
            found = [*map(Result, names, map(guesses.kind, parts), names)]
            targets = ", ".join(names)
        case [ast.Constant()] if all(isinstance(x, str) and x.isalnum() for x in words):
            found = [Result("result", f"[{', '.join(sorted(map(str, words)))}]", "result")]
        case [_] if function and not found[0].kind:
            found = [
                Result(key, guesses.kind(x), f"result[{key!r}]") for key, x in _entries(function)
            ]
    return targets, [one for one in found if one.kind]


def _is_fixed(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) or number(node) is not None


def _speaks(node: ast.AST) -> bool:
    called = last_name(node.func) if isinstance(node, ast.Call) else ""
    return called in ("print", "pprint", "info")


def _figures(node: ast.AST, guesses: Guesses) -> Iterator[ast.expr]:
    """The numbers that a print works out. A plain variable is none."""
    if isinstance(node, ast.expr) and not _speaks(node) and guesses.kind(node) == "number":
        yield from [node] * (not isinstance(node, (ast.Name, ast.Constant)))
    elif (
        _speaks(node)
        or isinstance(node, _TEXTS)
        or last_name(getattr(node, "func", node)) in _SPELLING
    ):
        for part in ast.iter_child_nodes(node):
            yield from _figures(part, guesses)


def _spelt(node: ast.expr, scope: ast.Module | ast.FunctionDef) -> str:
    """As a config would write it: `wins` of the function `main` is `main.wins`."""
    node = cloned(node)
    if isinstance(scope, ast.FunctionDef):
        own = scopes.locals_of(scope) - scopes.assigned_in(ast.walk(node))
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and part.id in own:
                part.id = f"{scope.name}.{part.id}"
    return ast.unparse(node)


def _entries(function: ast.FunctionDef) -> Iterator[tuple[str, ast.expr]]:
    """Those of the dict that it may return."""
    for node in scopes.own_nodes(function.body):
        pairs: list[tuple[object, ast.expr]] = []
        match node:
            case ast.Return(ast.Dict(keys, values)):
                pairs += zip((getattr(key, "value", None) for key in keys), values, strict=True)
            case ast.Return(ast.Call(ast.Name("dict"), [], words)):
                pairs += ((word.arg, word.value) for word in words)
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(key))], value):
                pairs += [(key, value)] * (name in map(last_name, returns(function)))
        yield from ((key, x) for key, x in pairs if isinstance(key, str) and key.isidentifier())
