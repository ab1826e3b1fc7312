"""Rewrites `namedtuple(...)` as a class at the top level, and a `TypedDict` as `dict`.

Card = namedtuple("Card", "cost")  ->  class Card(NamedTuple): cost: object
def f(): P = namedtuple("P", "x")  ->  class P2(NamedTuple): x: object
                                       def f(): P = P2
"""

import ast
from typing import Any

from sweep.rules.core import load, template
from sweep.rules.lower.definitions import Program
from sweep.rules.syntax.namespace import Namespace

BASE = "!namedtuple"  # called, with the name that the class goes by
_FIX = 'write `Card = namedtuple("Card", ["name", "cost"], defaults=[0])`'


def as_classes(tree: ast.Module, names: Namespace, program: Program) -> list[ast.stmt]:
    found: list[ast.stmt] = []
    for node in tree.body:
        match node:
            case ast.ClassDef(name, [base]) if names.path(base) == "typing.TypedDict":
                found += template("NAME = DICT", node, NAME=name, DICT="!dict")
            case ast.Assign([ast.Name(name)], value) if _makes_one(value, names):
                found.append(_as_class(name, value, program))
            case ast.ClassDef(name, [base], body=body) if _makes_one(base, names):
                found.append(made := _as_class(name, base, program, name))
                made.body += [_unannotated(line) for line in body]
            case _:
                found += [*_hoisted(node, names, program), node]
    return found


def _makes_one(node: ast.expr, names: Namespace) -> bool:
    return isinstance(node, ast.Call) and names.path(node.func) == "collections.namedtuple"


def _hoisted(top: ast.stmt, names: Namespace, program: Program) -> list[ast.stmt]:
    found: list[ast.stmt] = []
    for node in ast.walk(top):
        if isinstance(node, ast.Assign) and _makes_one(node.value, names):
            name = f"tuple {next(program.numbers)}"
            found.append(_as_class(name, node.value, program, constants=True))
            node.value = load(name, node.value)
    return found


def _as_class(
    name: str, use: Any, program: Program, shown: str = "", constants: bool = False
) -> ast.ClassDef:
    """With `constants`, its defaults must be those, as the class is made elsewhere."""
    given = dict(zip(("typename", "field_names"), use.args, strict=False))
    given |= {str(keyword.arg): keyword.value for keyword in use.keywords}
    made: ast.ClassDef = template("class NAME(BASE('')): pass", use, BASE=BASE)[0]
    made.name = name
    try:
        fields = ast.literal_eval(given.pop("field_names"))
        fields = fields.replace(",", " ").split() if isinstance(fields, str) else fields
        defaults = _items(given.pop("defaults", ast.Constant(None)))
        shown = shown or str(ast.literal_eval(given["typename"]))
        lines = template("\n".join(f"{x}: object" for x in fields if x.isidentifier()), use)
        if not len(defaults) <= len(lines) == len(set(fields)) == len(fields) or len(given) > 1:
            raise ValueError
        for line, default in zip(reversed(lines), reversed(defaults), strict=False):
            line.value = default
            if constants:
                ast.literal_eval(default)
        made.body += lines
    except (ValueError, KeyError, TypeError, AttributeError, SyntaxError):
        program.refuse(use, "namedtuple() takes a name, fields and defaults, written out", _FIX)
    made.bases[0].args[0].value = shown  # type: ignore[attr-defined]
    return made


def _items(defaults: ast.expr) -> list[ast.expr]:
    match defaults:
        case ast.Constant(None):
            return []
        case ast.List(items) | ast.Tuple(items) if ast.Starred not in map(type, items):
            return items
        case ast.BinOp(ast.List([ast.Constant() as one]) | ast.Tuple([ast.Constant() as one])):
            if isinstance(defaults.op, ast.Mult):
                return [one] * min(ast.literal_eval(defaults.right), 1000)
    raise ValueError


def _unannotated(line: ast.stmt) -> ast.stmt:
    """In a child of a named tuple, an annotation makes no field."""
    if not isinstance(line, ast.AnnAssign):
        return line
    return ast.copy_location(
        ast.Assign([line.target], line.value) if line.value else ast.Pass(), line
    )
