"""Which names a piece of the rules binds, and what it may do when it runs."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from sweep.rules.builtins import FUNCTIONS, METHODS, takes_key

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and all within them, short of those that have a scope of their own."""
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, (ast.FunctionDef, ast.Lambda, *COMPREHENSIONS)):
            waiting.extend(ast.iter_child_nodes(node))


def assigned_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that these statements, or targets, assign in their own scope."""
    names = (node for node in own_nodes(nodes) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def declared_global(function: ast.FunctionDef) -> set[str]:
    nodes = own_nodes(function.body)
    return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}


def locals_of(node: ast.AST) -> set[str]:
    """The local variables of a `def`, a `lambda` or a comprehension."""
    if isinstance(node, COMPREHENSIONS):
        return assigned_in(loop.target for loop in node.generators)
    assert isinstance(node, (ast.FunctionDef, ast.Lambda))
    params = {arg.arg for arg in node.args.args}
    if isinstance(node, ast.Lambda):
        return params
    return params | assigned_in(node.body) - declared_global(node)


def called_names(node: ast.AST) -> Iterator[str]:
    """The functions that this one node calls, directly or as its `key=`."""
    if isinstance(node, ast.Call):
        keys = [word.value for word in node.keywords if word.arg == "key" and takes_key(node)]
        yield from (name.id for name in (node.func, *keys) if isinstance(name, ast.Name))


def reachable(node: ast.AST, functions: Mapping[str, ast.FunctionDef]) -> list[ast.FunctionDef]:
    """Every `def` that running this node may call, directly or not."""
    found: dict[str, ast.FunctionDef] = {}
    waiting = [node]
    while waiting:
        for inner in ast.walk(waiting.pop()):
            for name in called_names(inner):
                if name in functions and name not in found:
                    found[name] = functions[name]
                    waiting.append(functions[name])
    return list(found.values())


@dataclass(frozen=True)
class Effects:
    """What some code may do: use chance, change a container in place, or set a global by a call."""

    chance: bool = False
    changes: bool = False
    sets_global: bool = False


def effects_of(node: ast.AST, functions: Mapping[str, ast.FunctionDef]) -> Effects:
    """What running this node may do, the functions that it calls included. It errs towards yes."""
    called = reachable(node, functions)
    chance = changes = False
    for inner in (inner for root in (node, *called) for inner in ast.walk(root)):
        builtins = (name for name in called_names(inner) if name not in functions)
        chance |= any(FUNCTIONS[name].chance for name in builtins if name in FUNCTIONS)
        if isinstance(inner, ast.Attribute) and inner.attr in METHODS:
            chance |= METHODS[inner.attr].chance
        changes |= changed_by(inner) is not None
    sets = any(declared_global(function) & assigned_in(function.body) for function in called)
    return Effects(chance, changes, sets)


def changed_by(node: ast.AST) -> ast.expr | None:
    """The container that this one node may change in place."""
    if isinstance(node, ast.Attribute) and node.attr in METHODS and METHODS[node.attr].changes:
        return node.value
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return node.value
    if isinstance(node, ast.AugAssign) and (
        isinstance(node.op, ast.Mult) or not is_number(node.value)
    ):
        return node.target
    return None


def is_number(node: ast.expr) -> bool:
    """Whether this is a number, written out."""
    return isinstance(node, ast.Constant) and isinstance(node.value, (int, float))


def is_print(node: ast.AST) -> bool:
    """Whether this statement is a `print(...)`."""
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and isinstance(node.value.func, ast.Name)
        and node.value.func.id == "print"
    )
