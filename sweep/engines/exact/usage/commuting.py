"""Which variables a `for` loop updates in a way that gives the same result in any order."""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from sweep.engines.exact.usage.atoms import (
    BOOL,
    FLOAT,
    INT,
    TEXT,
    Value,
    boxes,
    data,
    forms,
    has_no_ties,
)
from sweep.rules.analysis.accumulators import added
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import callee

_OPERATORS = {
    ast.Add: "sum",
    ast.Sub: "sum",
    ast.Mult: "product",
    ast.BitOr: "or",
    ast.BitAnd: "and",
}

Update = tuple[str, str, int]  # the variable, how it is updated, and how often that mentions it


def reductions(analysis: Analysis, loop: ast.For) -> dict[str, str] | None:
    """The variables that the body only updates, each in one such way. The way is one of:

    sum, product, or, and, max, min; `append` or `add` to a container; `tally` in its entries; or
    text that starts with `=`, for a constant that it or its entries are set to.

    None if the loop may be left early, unless all that its passes do is to decide whether it is.
    """
    found = list(_updates(analysis, loop.body))
    ways, updating = defaultdict[str, set[str]](set), Counter[str]()
    for name, way, count in found:
        ways[name].add(way)
        updating[name] += count
    code = (node for part in (loop.iter, loop.target, *loop.body) for node in analysis.code(part))
    mentions = Counter(node.id for node in code if isinstance(node, ast.Name))
    reduced = {x: min(ways[x]) for x in ways if len(ways[x]) == 1 and updating[x] == mentions[x]}
    endings = list(_endings(loop.body, inner=False))
    if not endings:
        return reduced
    spelt = {"".join(map(ast.dump, ending)) for ending in endings}
    flagged = [update for ending in endings for update in _updates(analysis, ending)]
    elsewhere = Counter(x for x in found if x[0] in reduced) - Counter(flagged)
    return reduced if len(spelt) == 1 and all(endings) and not elsewhere else None


def _endings(body: list[ast.stmt], inner: bool) -> Iterator[list[ast.stmt]]:
    """Each way out of a loop, with the constants set just before it; or [] for one that varies."""
    for at, node in enumerate(body):
        if isinstance(node, ast.Return) or (isinstance(node, ast.Break) and not inner):
            first = at
            while first and _sets_constant(body[first - 1]):
                first -= 1
            plain = isinstance(node, ast.Break) or isinstance(node.value, ast.Constant)
            yield body[first : at + 1] if plain else []
        elif isinstance(node, (ast.If, ast.For, ast.While)):
            for ending in _endings(node.body, inner or not isinstance(node, ast.If)):
                yield [] if isinstance(node, ast.While) else ending
            yield from _endings(node.orelse, inner)


def _sets_constant(node: ast.stmt) -> bool:
    match node:
        case ast.Assign([ast.Name()], ast.Constant()):
            return True
    return False


def _updates(analysis: Analysis, body: list[ast.stmt]) -> Iterator[Update]:
    started = False
    for node, after in zip(body, [*body[1:], None], strict=False):
        if started:
            started = False
        elif update := _update(analysis, node, after):
            started = update[1] == "tally from 0" and isinstance(node, ast.If) and not node.orelse
            yield update
        elif isinstance(node, (ast.If, ast.For, ast.While)):
            yield from _updates(analysis, node.body)
            yield from _updates(analysis, node.orelse)


def _update(analysis: Analysis, node: ast.stmt, after: ast.stmt | None) -> Update | None:
    def same(*parts: ast.expr) -> bool:
        return len(set(map(ast.unparse, parts))) == 1 and analysis.effects(parts[0]).pure

    match node:
        case ast.AugAssign(ast.Name(name), op) if type(op) in _OPERATORS:
            return name, _OPERATORS[type(op)], 1
        case ast.AugAssign(ast.Subscript(ast.Name(name), key), ast.Add() | ast.Sub()):
            return None if isinstance(key, ast.Slice) else (name, "tally", 1)
        case ast.Expr(ast.Call(args=[ast.Name(name), _]) as call):
            way = {"_append": "append", "_add": "add"}.get(callee(call))
            return (name, way, 1) if way else None
        case ast.Assign([ast.Name(name) as target], value):
            if isinstance(value, ast.Constant):
                return name, f"={value.value!r}", 1
            if isinstance(value, ast.BinOp) and any(same(target, x) for x in added(value)):
                return name, "sum", 2
            if isinstance(value, ast.Call) and callee(value) in ("_max", "_min"):
                plain = len(value.args) > 1 and not value.keywords
                if plain and any(same(target, arg) for arg in value.args):
                    return name, callee(value)[1:], 2
        case ast.Assign([ast.Subscript(ast.Name(name) as table, key) as entry], value):
            if isinstance(value, ast.Constant) and not isinstance(key, ast.Slice):
                return name, f"=[{value.value!r}]", 1
            for term in added(value) if isinstance(value, ast.BinOp) else ():
                match term:
                    case ast.Subscript() if same(entry, term):
                        return name, "tally", 2
                    case ast.Call(ast.Name("_get"), [of, at, ast.Constant(0)], []):
                        if same(table, of) and same(key, at):
                            return name, "tally from 0", 2
        case ast.If(ast.Compare(left, [op], [right]), [then], orelse):
            return _guarded(same, (left, op, right), then, orelse, after)
    return None


def _guarded(
    same: Callable[..., bool],
    test: tuple[ast.expr, ast.cmpop, ast.expr],
    then: ast.stmt,
    orelse: list[ast.stmt],
    after: ast.stmt | None,
) -> Update | None:
    """`if x > best: best = x`, and the two ways to start a count that a dict doesn't have yet."""
    left, op, right = test
    if isinstance(op, (ast.Gt, ast.GtE, ast.Lt, ast.LtE)) and not orelse:
        match then:
            case ast.Assign([ast.Name(name) as best], value):
                above = isinstance(op, (ast.Gt, ast.GtE))
                if same(left, value) and same(right, best):
                    return name, "max" if above else "min", 2
                if same(right, value) and same(left, best):
                    return name, "min" if above else "max", 2
    elif isinstance(op, (ast.In, ast.NotIn)) and isinstance(right, ast.Name) and len(orelse) < 2:
        other = orelse[0] if orelse else None
        old, new = (then, other) if isinstance(op, ast.In) else (other or after, then)
        match old, new:
            case ast.AugAssign(ast.Subscript(of, at) as a, ast.Add(), more), ast.Assign([b], first):
                if same(a, b) and same(right, of) and same(left, at):
                    if orelse and same(more, first):
                        return right.id, "tally from 0", 3
                    if not orelse and ast.unparse(first) == "0":
                        return right.id, "tally from 0", 3
    return None


def commutes(way: str, value: Value) -> bool:
    """Whether updates of this sort give the same value in any order."""
    found = boxes(value)
    if way in ("max", "min"):
        return has_no_ties(value) and not found
    if way in ("append", "add"):
        return all(box.sort == "list" or has_no_ties(box.values) for box in found)
    if way.startswith(("tally", "=[")):
        whole = all(forms(box.values) <= {INT, BOOL} for box in found) or way[0] == "="
        return whole and all(has_no_ties(box.keys) for box in found)
    if way[0] == "=":
        return True
    lists = way == "sum" and boxes(value, "list") == found
    return not (value & {FLOAT, TEXT} or data(value)) and (lists or not found)
