"""Through which variables a piece of the core may change containers."""

import ast

from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import bound_within, reads
from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.core import builtin, is_global
from sweep.rules.syntax.scopes import assigned_in


def alters(analysis: Analysis, node: ast.stmt) -> set[str]:
    """The variables through which this may change a container."""
    if not (effects := analysis.effects(node)).changes:
        return set()
    parts = list(ast.walk(node))
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Subscript):
        parts.remove(node)  # its target stands for it
    changed = list(filter(None, map(changed_by, parts)))
    called = (analysis.functions[name].effects for name in analysis.callees(node))
    if len(changed) == 1 and not any(theirs.changes for theirs in called):
        root = changed[0]
        while isinstance(root, ast.Subscript):
            root = root.value
        assigned = set() if isinstance(node, ast.AugAssign) else assigned_in([node])
        if isinstance(root, ast.Name) and root.id not in assigned | effects.sets | bound_within(
            node
        ):
            return {root.id}
    return reads(analysis, node)


def rekeys(analysis: Analysis, node: ast.AST) -> bool:
    """Whether this may both take keys out of a dict and put some in, under any names."""
    takes = puts = False
    for part in analysis.code(node):
        match part:
            case ast.Call(args=[_, *given]) if (entry := builtin(part)) and entry.drops_keys:
                takes |= bool(given or not entry.signature.params)  # a bare pop() is no dict's
            case ast.Subscript(ctx=ast.Store()) | ast.AugAssign(op=ast.BitOr()):
                puts = True
    return takes and puts


def is_unobservable(analysis: Analysis, node: ast.AST) -> bool:
    """Whether this uses no chance, and changes only the containers that its own calls make."""
    effects = analysis.effects(node)
    if effects.chance or effects.sets or any(map(changed_by, ast.walk(node))):
        return False
    for name in analysis.callees(node):
        function = analysis.functions[name]
        own = _hold_only_new(function.node) - set(function.params)
        for changed in filter(None, map(changed_by, ast.walk(function.node))):
            if not (isinstance(changed, ast.Name) and changed.id in own):
                return False
    return True


def _hold_only_new(function: ast.FunctionDef) -> set[str]:
    """The locals that no other code's container is ever put in."""
    own = {name for name in assigned_in(function.body) if not is_global(name)}
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Name()], value) if is_new(value):
                pass
            case ast.Assign([ast.Name()], ast.Name(source)) if source in own and "#" in source:
                pass  # the temporary of `a = b = []`, whose own assignment has been seen
            case ast.Assign([target]) | ast.For(target):
                own -= assigned_in([target])
    return own
