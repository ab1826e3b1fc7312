"""Through which variables a piece of the core may change containers."""

import ast
from dataclasses import dataclass

from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import bound_within, reads
from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.core import builtin, callee, is_global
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


def is_unobservable(analysis: Analysis, node: ast.AST, printing: bool = True) -> bool:
    """Whether this uses no chance, and changes only the containers that it makes itself."""
    effects = analysis.effects(node)
    if effects.chance or effects.sets:
        return False
    names = analysis.callees(node)
    owning = _Ownership(
        analysis, printing, {name: set() for name in names}, {name: set() for name in names}
    )
    while owning.revise():
        pass
    return not owning.changed_in(node, set())


ANYTHING = ""  # in place of a parameter: a container from anywhere


@dataclass
class _Ownership:
    """For each `def`, the parameters whose containers it may change, and those that it may give."""

    analysis: Analysis
    printing: bool
    changes: dict[str, set[str]]
    gives: dict[str, set[str]]

    def revise(self) -> bool:
        before = [set(known) for known in (*self.changes.values(), *self.gives.values())]
        for name in self.changes:
            function = self.analysis.functions[name]
            held = self.holders(function.node, set(function.params))
            for node in ast.walk(function.node):
                if isinstance(node, ast.Return) and node.value:
                    self.gives[name] |= self.sources(node.value, held)
            # Code that asks whether it is printing changes nothing if it is.
            if not (self.printing and "_printing" in map(callee, ast.walk(function.node))):
                self.changes[name] |= self.changed_in(function.node, set(function.params))
        return before != [*self.changes.values(), *self.gives.values()]

    def holders(self, root: ast.AST, params: set[str]) -> dict[str, set[str]]:
        """For each local variable, the parameters whose containers it may hold."""
        held = {name: {name} for name in params}
        given: list[tuple[str, ast.expr | None]] = []
        for node in ast.walk(root):
            match node:
                case ast.Assign([ast.Name(name)], value):
                    given.append((name, value))
                case ast.Assign([target]) | ast.For(target) | ast.comprehension(target):
                    given += [(name, None) for name in assigned_in([target])]
                case ast.Call(ast.Lambda(ast.arguments(args=names)), values):
                    given += zip((arg.arg for arg in names), values, strict=True)
        given = [(name, value) for name, value in given if not is_global(name)]
        held |= {name: held.get(name, set()) for name, _ in given}
        before = None
        while before != (before := sum(map(len, held.values()))):
            for name, source in given:
                held[name] = held[name] | (self.sources(source, held) if source else {ANYTHING})
        return held

    def sources(self, node: ast.expr, held: dict[str, set[str]]) -> set[str]:
        """The parameters whose container this may give. It has none if that is surely new."""
        match node:
            case ast.Name(name):
                return held.get(name, {ANYTHING})
            case ast.Call(ast.Lambda(body=body)):
                return self.sources(body, held)
            case ast.IfExp(_, one, other):
                return self.sources(one, held) | self.sources(other, held)
            case ast.Call(args=args) if callee(node) in self.gives:
                return self.passed(callee(node), self.gives, args, held)
        return set() if is_new(node) else {ANYTHING}

    def passed(
        self,
        name: str,
        summary: dict[str, set[str]],
        args: list[ast.expr],
        held: dict[str, set[str]],
    ) -> set[str]:
        """What a `def`'s summary comes to, for one call of it."""
        given = dict(zip(self.analysis.functions[name].params, args, strict=True))
        parts = (self.sources(given[p], held) if p in given else {p} for p in summary[name])
        return set().union(*parts)

    def changed_in(self, root: ast.AST, params: set[str]) -> set[str]:
        held, found = self.holders(root, params), set[str]()
        for node in ast.walk(root):
            if changed := changed_by(node):
                found |= self.sources(changed, held)
            if isinstance(node, ast.Call) and callee(node) in self.changes:
                found |= self.passed(callee(node), self.changes, node.args, held)
        return found
