"""Which names a piece of the rules binds."""

import ast
from collections.abc import Iterable, Iterator

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def definitions(tree: ast.Module | ast.Expression) -> dict[str, ast.FunctionDef]:
    """The `def`s at the top level."""
    body = tree.body if isinstance(tree, ast.Module) else []
    return {node.name: node for node in body if isinstance(node, ast.FunctionDef)}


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


def is_print(node: ast.AST) -> bool:
    """Whether this statement is a `print(...)`."""
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and isinstance(node.value.func, ast.Name)
        and node.value.func.id == "print"
    )
