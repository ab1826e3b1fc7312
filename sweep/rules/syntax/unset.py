"""Finds each `+=` or the like whose variable can have no value yet."""

import ast
from collections.abc import Collection, Iterator

from sweep.errors import did_you_mean
from sweep.rules.syntax import scopes

Finding = tuple[ast.AST, str, str]  # where, what, and the fix
_GLOBAL = "global", "whole game"


def unset_updates(tree: ast.Module, inputs: Collection[str]) -> Iterator[Finding]:
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    started = {*inputs, *_started(tree.body)}
    for function in functions:
        started |= _started(function.body) & scopes.declared_global(function)
    for target in _updated(tree.body):
        if target.id not in started:
            yield _unstarted(target, started)
    outer: dict[ast.AST, set[str]] = {}  # the locals of the functions around each
    for function in functions:
        around = outer.get(function, set())
        own = {*_started(function.body), *(arg.arg for arg in scopes.parameters(function.args))}
        own |= scopes.declared(function, ast.Nonlocal)
        outer |= dict.fromkeys(scopes.own_nodes(function.body), around | own)
        for target in _updated(function.body):
            name = target.id
            if name not in own | around | started:
                yield _unstarted(target, own | started)
            elif name not in own | scopes.declared_global(function):
                word, owner = ("nonlocal", "outer function") if name in around else _GLOBAL
                message = f"{function.name}() changes `{name}`, which belongs to the {owner}"
                yield target, message, f"start the function with `{word} {name}`"


def _updated(body: list[ast.stmt]) -> list[ast.Name]:
    """The variables of each `+=` and the like."""
    targets = (node.target for node in scopes.own_nodes(body) if isinstance(node, ast.AugAssign))
    return [target for target in targets if isinstance(target, ast.Name)]


def _started(body: list[ast.stmt]) -> set[str]:
    """The variables that are given a value outright."""
    updates = set(_updated(body))
    names = (node for node in scopes.own_nodes(body) if isinstance(node, ast.Name))
    stored = {name.id for name in names if isinstance(name.ctx, ast.Store) and name not in updates}
    return stored | scopes.bound_in(body) - {name.id for name in updates}


def _unstarted(target: ast.Name, known: set[str]) -> Finding:
    fix = did_you_mean(target.id, known) or f"start with `{target.id} = 0`"
    return target, f"`{target.id}` is changed, but never given a starting value", fix
