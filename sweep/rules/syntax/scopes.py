"""Which names a piece of the rules binds."""

import ast
from collections.abc import Iterable, Iterator

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BLOCKS = ("body", "orelse", "cases", "handlers", "finalbody")


def definitions(tree: ast.Module | ast.Expression) -> dict[str, ast.FunctionDef]:
    """The `def`s at the top level. One with a decorator is a variable, and so not among them."""
    body = tree.body if isinstance(tree, ast.Module) else []
    return {n.name: n for n in body if isinstance(n, ast.FunctionDef) and not n.decorator_list}


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and all within them, short of those that have a scope of their own."""
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Lambda, *COMPREHENSIONS)):
            waiting.extend(ast.iter_child_nodes(node))


def assigned_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that these statements, or targets, assign in their own scope."""
    names = (node for node in own_nodes(nodes) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def bound_in(nodes: Iterable[ast.AST]) -> set[str]:
    """As `assigned_in`, with all the other ways that a user can bind a variable."""
    found = set()
    for node in own_nodes(nodes):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name):
                found.add(name)
            case (
                ast.MatchAs(name=str(name))
                | ast.MatchStar(str(name))
                | ast.ExceptHandler(_, str(name))
            ):
                found.add(name)
            case _ if isinstance(node, COMPREHENSIONS):
                found |= _named_in(node)
    return found


def _named_in(node: ast.AST) -> set[str]:
    """The variables of each `:=` in a comprehension, which belong to the scope around it."""
    found = {node.target.id} if isinstance(node, ast.NamedExpr) else set()
    parts = () if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node)
    return found.union(*map(_named_in, parts))


def declared(function: ast.FunctionDef, kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    found, waiting = set[str](), list[ast.AST](function.body)
    for node in waiting:
        if isinstance(node, kind):
            found.update(node.names)
        elif not isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            waiting += (part for field in _BLOCKS for part in getattr(node, field, ()))
    return found


def declared_global(function: ast.FunctionDef) -> set[str]:
    return declared(function, ast.Global)


def parameters(args: ast.arguments) -> list[ast.arg]:
    """All of them, in the order that they are written."""
    every = *args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg
    return [arg for arg in every if arg]


def locals_of(node: ast.AST) -> set[str]:
    """The local variables of a `def`, a `lambda` or a comprehension."""
    if isinstance(node, COMPREHENSIONS):
        return assigned_in(loop.target for loop in node.generators)
    assert isinstance(node, (ast.FunctionDef, ast.Lambda))
    params = {arg.arg for arg in parameters(node.args)}
    if isinstance(node, ast.Lambda):
        return params | _named_in(node.body)
    return params | bound_in(node.body) - declared_global(node) - declared(node, ast.Nonlocal)


def is_print(node: ast.AST) -> bool:
    """Whether this is a `print(...)`, or a statement of just that."""
    node = node.value if isinstance(node, ast.Expr) else node
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"


def mentions_print(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(tree))
