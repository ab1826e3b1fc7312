"""Rewrites `"...".format(...)` and `"..." % values` as f-strings. Each gives None if it can't.

A field is a position or a name, and never reaches into its value. Temporaries start with `prefix`.

    "{} of {}".format(a, b)  ->  (lambda x, y: f"{x} of {y}")(a, b)
"""

import ast
import re
import string
from collections.abc import Iterable
from itertools import islice

from sweep.rules.core import arguments, call, expression, function, load
from sweep.rules.library import reference
from sweep.rules.signature import unpacks

_PERCENT = re.compile(r"%(?:%|([-+ 0]*)(\d*)(\.\d+)?([srdifeg]))")
_UNFILLED = "format() fills in only text that the rules write out, with a value for each field"


def from_method(text: str, node: ast.Call, prefix: str) -> ast.expr | None:
    if any(isinstance(x, ast.Starred) for x in node.args) or not all(k.arg for k in node.keywords):
        return None
    given = {f"{prefix} {n}": arg for n, arg in enumerate(node.args)}
    given |= {f"{prefix} {keyword.arg}": keyword.value for keyword in node.keywords}
    try:
        fields = list(string.Formatter().parse(text))
    except ValueError:
        return None
    parts, automatic = list[ast.expr](), iter(range(len(fields)))
    for plain, name, spec, conversion in fields:
        parts.append(ast.Constant(plain))
        if name is not None:
            name = f"{prefix} {name or next(automatic)}"
            if name not in given or "{" in (spec or "") or (conversion or "r") not in "rsa":
                return None
            parts.append(_field(load(name, node), conversion, spec))
    return _naming(given, parts, node)


def from_any(texts: Iterable[str], node: ast.Call, prefix: str) -> ast.expr | None:
    """`.format(...)` of a value, as a choice among those of these texts that it can fill."""
    assert isinstance(node.func, ast.Attribute)
    if unpacks(node):
        return None
    values = [node.func.value, *arguments(node)]
    given = {f"{prefix} given {n}": value for n, value in enumerate(values)}

    def filled(n: int, text: str) -> ast.expr | None:
        args = (load(name, node) for name in list(given)[1:])
        use = call("", node, *islice(args, len(node.args)))
        use.keywords = [ast.keyword(keyword.arg, next(args)) for keyword in node.keywords]
        return from_method(text, use, f"{prefix} {n}")

    def among(forms: list[tuple[str, ast.expr]]) -> ast.expr:
        """Halving keeps the depth low, however many there are."""
        if not forms:
            return call("!fail", node, ast.Constant(_UNFILLED))
        half = len(forms) // 2
        middle, text = ast.Constant(forms[half][0]), next(iter(given))
        parts = {
            "ONE": forms[half][1],
            "LOW": among(forms[:half]),
            "HIGH": among(forms[half + 1 :]),
        }
        return expression(
            "ONE if X == M else LOW if X < M else HIGH", node, X=text, M=middle, **parts
        )

    found = [(text, form) for n, text in enumerate(sorted(texts)) if (form := filled(n, text))]
    text = "AMONG if '{' in X or '}' in X else X"
    return _applied(given, expression(text, node, X=next(iter(given)), AMONG=among(found)), node)


def from_percent(text: str, node: ast.BinOp, prefix: str) -> ast.expr | None:
    if "%" in _PERCENT.sub("", text):
        return None
    parts, values, start = list[ast.expr](), list[ast.expr](), 0
    for found in _PERCENT.finditer(text):
        flags, width, digits, kind = found.groups("")
        parts.append(ast.Constant(text[start : found.start()] + "%" * (not kind)))
        start, value = found.end(), load(f"{prefix} {len(values)}", node)
        if not kind:
            continue
        values.append(value)
        side = "<" if "-" in flags else ""
        if kind in "sr":
            parts.append(_field(value, kind, f"{(side or '>') * bool(width)}{width}{digits}"))
            continue
        sign = "+" if "+" in flags else " " * (" " in flags)
        spec = f"{side}{sign}{'0' * ('0' in flags and not side)}{width}"
        if kind in "feg":
            parts.append(_field(value, None, f"{spec}{digits}{kind}"))
        elif digits:
            return None
        else:
            whole = call("!int", node, ast.UnaryOp(ast.UAdd(), value))
            parts.append(_field(whole, None, spec))
    parts.append(ast.Constant(text[start:]))
    names = [f"{prefix} {n}" for n in range(len(values))]
    if isinstance(node.right, ast.Tuple) and len(node.right.elts) == len(names):
        return _naming(dict(zip(names, node.right.elts, strict=True)), parts, node)
    picks = (
        ast.Subscript(load(prefix, node), ast.Constant(n), ast.Load()) for n in range(len(names))
    )
    filled = _naming(dict(zip(names, picks, strict=True)), parts, node)
    items = call(reference("builtins", "_fillers"), node, node.right, ast.Constant(len(names)))
    return _applied({prefix: items}, filled, node)


def _field(value: ast.expr, conversion: str | None, spec: str | None) -> ast.expr:
    form = ast.JoinedStr([ast.Constant(spec)]) if spec else None
    return ast.FormattedValue(value, ord(conversion) if conversion else -1, form)


def _naming(given: dict[str, ast.expr], parts: list[ast.expr], at: ast.AST) -> ast.expr:
    """The text, after each value has been evaluated once and in order."""
    return _applied(given, ast.JoinedStr(parts), at)


def _applied(given: dict[str, ast.expr], body: ast.expr, at: ast.AST) -> ast.expr:
    whole = ast.Call(function(given, ast.copy_location(body, at)), list(given.values()), [])
    return ast.fix_missing_locations(ast.copy_location(whole, at))
