"""Drops the functions, classes, methods and imports that no trial can reach."""

import ast
import builtins
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import Any

from sweep.rules import library
from sweep.rules.script.names import ScriptNames, alias_name, owner, scoped

_ANY_METHOD = "a method that is looked up by a name which is worked out"
_NUMERIC = {"numpy", "pylab", "scipy"}  # whose `*` brings another `random`, `sum` and so on
_TABLES = ast.Dict, ast.List, ast.Tuple, ast.Name, ast.Constant, ast.expr_context


def reached(
    tree: ast.Module,
    wanted: Collection[str],
    homes: Mapping[ast.stmt, Hashable],
    loads: Mapping[ast.AST, Iterable[Hashable]],
) -> ast.Module:
    """The config reads `wanted`. A statement with a home runs only if a live node `loads` that."""
    names = ScriptNames(tree)
    defined = {n.name for n in tree.body if isinstance(n, (ast.FunctionDef, ast.ClassDef))}
    # Each statement waits for what holds it, and for any one of some names.
    waiting: dict[ast.stmt, tuple[Hashable, set[Hashable]]] = {}
    for node in tree.body:
        waiting[node] = homes.get(node), {_optional(node, names, defined) or None}
        for method in _methods(node, names) if isinstance(node, ast.ClassDef) else ():
            waiting[method] = node, {method.name, f".{method.name}", _ANY_METHOD}
    apart = set(waiting)
    live: set[Hashable] = {None, *wanted, *(f".{name}" for name in wanted)}
    while ready := [x for x, (home, keys) in waiting.items() if home in live and keys & live]:
        for node in ready:
            del waiting[node]
            live.update([node], _mentions(node, apart, loads))
    known = {*names.own, *names.imports, *dir(builtins), *library.functions(), *wanted}
    if any(isinstance(name, str) and name.isidentifier() and name not in known for name in live):
        live.add("*")
    # A parameter called `name` is no use of `from os import name`.
    read = (
        x.id for x, around in scoped(tree) if isinstance(x, ast.Name) and not owner(x.id, around)
    )
    live -= names.imports.keys() - {*read, *wanted, "*"}
    pruned: ast.Module = _Pruner(live, waiting).visit(tree)
    return pruned


def _optional(node: ast.stmt, names: ScriptNames, defined: Collection[str]) -> str:
    """The name that this statement sets, if nothing else comes of it."""
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) if _is_inert(node, names):
            return name
        case ast.Assign([ast.Name(name)], value):  # a table of functions
            parts = list(ast.walk(value))
            if all(isinstance(part, _TABLES) for part in parts):
                return name if any(getattr(part, "id", "") in defined for part in parts) else ""
    return ""


def _is_inert(node: ast.AST, names: ScriptNames) -> bool:
    """Whether defining it does nothing. A decorator of the script's own may well enlist it."""
    for decorator in getattr(node, "decorator_list", ()):
        accessor = getattr(decorator, "attr", "") in ("setter", "getter", "deleter")
        if not accessor and any(getattr(x, "id", "") in names.own for x in ast.walk(decorator)):
            return False
    parts = [node.args] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
    return not names.may_act(node) and all(_is_inert(part, names) for part in parts)


def _methods(node: ast.ClassDef, names: ScriptNames) -> Iterator[ast.FunctionDef]:
    """Those that are called only by name, as `__init__` and an enum's `_missing_` are not."""
    for part in node.body:
        named = isinstance(part, ast.FunctionDef) and not re.fullmatch("_.*_", part.name)
        if named and isinstance(part, ast.FunctionDef) and _is_inert(part, names):
            yield part


def _mentions(
    root: ast.AST, apart: Collection[ast.AST], loads: Mapping[ast.AST, Iterable[Hashable]]
) -> Iterator[Hashable]:
    nodes = [root]
    for node in nodes:
        yield from loads.get(node, ())
        match node:
            case ast.Name(name):
                yield name
            case ast.Attribute(attr=name):
                yield f".{name}"
            case ast.Call(ast.Name("getattr" | "hasattr"), [_, name, *_]):
                yield from [_ANY_METHOD] * (not isinstance(name, ast.Constant))
            case ast.MatchClass(kwd_attrs=attributes):
                yield from (f".{name}" for name in attributes)
            case ast.Constant(str(text)):  # for `attrgetter`, or "{0.name}".format
                yield from (f".{word}" for word in re.findall(r"\w+", text))
        notes = getattr(node, "annotation", None), getattr(node, "returns", None)
        docs = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        parts = () if docs else ast.iter_child_nodes(node)
        nodes += (part for part in parts if part not in apart and part not in notes)


class _Pruner(ast.NodeTransformer):
    def __init__(self, live: Collection[Hashable], dead: Collection[ast.AST]) -> None:
        self.live, self.dead = live, dead

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            node.names = [alias for alias in node.names if self.is_used(node, alias)]
            return node if node.names else ast.copy_location(ast.Pass(), node)
        if isinstance(node, (ast.Module, ast.ClassDef)):
            kept = [part for part in node.body if part not in self.dead]
            node.body = kept or [ast.copy_location(ast.Pass(), part) for part in node.body[:1]]
        return node if isinstance(node, ast.expr) else self.generic_visit(node)

    def is_used(self, node: ast.stmt, alias: ast.alias) -> bool:
        """A class's annotations may need what the library has, such as `ClassVar`."""
        module = getattr(node, "module", None) or alias.name
        if module in library.MODULES and alias.name in (module, "*", *library.exports(module)):
            return True
        hides = alias.name == "*" and _NUMERIC & {*module.split(".")}
        return bool(hides) or alias_name(alias) in self.live
