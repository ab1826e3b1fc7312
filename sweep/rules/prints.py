"""Whether a print could alter the game. It runs only under `sweep trace`, so it must not."""

import ast
from collections.abc import Mapping

from sweep.rules.syntax import scopes

# Each gives a new container, or a value that can't be changed.
_NEW_SYNTAX = (
    *(ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp, ast.DictComp),
    *(ast.SetComp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.JoinedStr),
)
_NEW_FUNCTIONS = (
    *("abs", "all", "any", "bool", "ceil", "dict", "exp", "float", "floor", "int", "len", "list"),
    *("log", "round", "set", "sorted", "sqrt", "Bag"),
)
_NEW_METHODS = ("copy", "count", "index")

Functions = Mapping[str, ast.FunctionDef]


def has_effects(call: ast.Call, functions: Functions) -> bool:
    """Whether a print's arguments use chance or change anything but what they made themselves."""
    effects = scopes.effects_of(call, functions)
    if effects.chance or effects.sets_global:
        return True
    for root in (call, *scopes.reachable(call, functions)):
        own = _made_within(root, functions) if isinstance(root, ast.FunctionDef) else set()
        for changed in filter(None, map(scopes.changed_by, ast.walk(root))):
            if not (isinstance(changed, ast.Name) and changed.id in own):
                return True
    return False


def _made_within(function: ast.FunctionDef, functions: Functions) -> set[str]:
    """The locals that only ever hold something new, which no other code can see."""
    own = scopes.locals_of(function) - {arg.arg for arg in function.args.args}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            new = _is_new(node.value, functions)
            shared = [t for t in node.targets if not (new and isinstance(t, ast.Name))]
            own -= scopes.assigned_in(shared)
        elif isinstance(node, (ast.For, ast.comprehension)):
            own -= scopes.assigned_in([node.target])
        elif isinstance(node, ast.Lambda):
            own -= scopes.locals_of(node)
    return own


def _is_new(node: ast.expr, functions: Functions) -> bool:
    match node:
        case ast.Call(ast.Name("sum"), [_], []) if "sum" not in functions:
            return True
        case ast.Call(ast.Name(name)):
            return name in _NEW_FUNCTIONS and name not in functions
        case ast.Call(ast.Attribute(attr=name)):
            return name in _NEW_METHODS
        case ast.Subscript(slice=ast.Slice()):
            return True
        case ast.IfExp(_, one, other):
            return _is_new(one, functions) and _is_new(other, functions)
    return isinstance(node, _NEW_SYNTAX)
