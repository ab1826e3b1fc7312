"""Which variables a piece of the rules reads, sets and changes.

All variables share one namespace here. `Renamer` gives those that aren't global a prefix that ends
in a dot, and the engine's own start with `#`.
"""

import ast
import copy
import itertools
import math
from collections.abc import Collection, Iterable
from typing import Any

from sweep.rules.parse import Rules
from sweep.rules.syntax import scopes

# Built-ins that only look at their argument, and those that give its items but never itself.
_LOOKS = ("len", "roll", "pool", "Bag", "set", "any", "all", "bool", "count", "index", "keys")
_OPENS = (
    *("die", "list", "tuple", "sorted", "shuffled", "reversed", "enumerate", "zip", "max", "min"),
    *("sum", "values", "items", "copy"),
)


def shown(name: str) -> str:
    """A variable as the designer wrote it, or "" for one of the engine's own."""
    return "" if name.startswith("#") else name.rpartition(".")[2]


class Renamer(ast.NodeTransformer):
    """Gives each scope's variables names of their own, and drops what does nothing here."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.numbers = itertools.count()

    def scoped(self, node: ast.AST, prefix: str) -> ast.AST:
        outer = self.names
        self.names = outer | {name: f"{prefix}.{name}" for name in scopes.locals_of(node)}
        self.generic_visit(node)
        self.names = outer
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return self.scoped(node, "")

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return self.scoped(node, str(next(self.numbers)))

    def comprehension(self, node: Any) -> ast.AST:
        first = node.generators[0]
        items, first.iter = self.visit(first.iter), ast.Constant(None)  # it is in the outer scope
        self.scoped(node, str(next(self.numbers)))
        first.iter = items
        return node  # type: ignore[no-any-return]

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = comprehension

    def visit_Name(self, node: ast.Name) -> ast.AST:
        node.id = self.names.get(node.id, node.id)
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.arg = self.names[node.arg]
        return node

    def visit_Global(self, node: ast.Global) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if scopes.is_print(node):
            return ast.copy_location(ast.Pass(), node)
        return self.generic_visit(node)


def bound_within(node: ast.AST) -> set[str]:
    """The variables of the comprehensions and lambdas in this."""
    inner = (n for n in ast.walk(node) if isinstance(n, (ast.Lambda, *scopes.COMPREHENSIONS)))
    return {name for scope in inner for name in scopes.locals_of(scope)}


class Names:
    """The rules, renamed, and what any piece of them does to the variables."""

    def __init__(self, rules: Rules) -> None:
        self.tree: ast.Module = Renamer().visit(copy.deepcopy(rules.tree))
        self.functions = {n.name: n for n in self.tree.body if isinstance(n, ast.FunctionDef)}
        self.globals = rules.reads | rules.assigned
        self.assigned = rules.assigned
        self.exposure = self._exposure()

    def effects(self, node: ast.AST) -> scopes.Effects:
        effects = scopes.effects_of(node, self.functions)
        return scopes.Effects(effects.chance, effects.changes, bool(self.set_by_calls(node)))

    def builtin(self, node: ast.AST) -> str:
        """The built-in function or the method that this calls, if any."""
        if not isinstance(node, ast.Call):
            return ""
        if isinstance(node.func, ast.Attribute):
            return node.func.attr
        name = getattr(node.func, "id", "")
        return "" if name in self.functions else name

    def globals_in(self, functions: Iterable[ast.FunctionDef]) -> set[str]:
        names = (n for f in functions for n in ast.walk(f) if isinstance(n, ast.Name))
        return {name.id for name in names if name.id in self.globals}

    def set_by_calls(self, node: ast.AST) -> set[str]:
        called = scopes.reachable(node, self.functions)
        return {name for f in called for name in scopes.assigned_in(f.body) if name in self.globals}

    def reads(self, node: ast.AST) -> set[str]:
        """The variables whose values on entry may matter to this."""
        if isinstance(node, ast.For):
            body = self._reads_of(node.body) - scopes.assigned_in([node.target])
            return (
                self.reads(node.iter) | self.reads(node.target) | body | self._reads_of(node.orelse)
            )
        if isinstance(node, (ast.If, ast.While)):
            return self.reads(node.test) | self._reads_of(node.body) | self._reads_of(node.orelse)
        names = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
        found = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        if isinstance(node, ast.AugAssign):
            found |= scopes.assigned_in([node.target])
        found = {name for name in found if name in self.globals or "." in name or "#" in name}
        return found - bound_within(node) | self.globals_in(scopes.reachable(node, self.functions))

    def _reads_of(self, block: list[ast.stmt]) -> set[str]:
        found: set[str] = set()
        for statement in reversed(block):
            found = found - overwrites(statement) | self.reads(statement)
        return found

    def _parts(self, node: ast.AST) -> list[ast.AST]:
        """All the code that running this may run."""
        roots = node, *scopes.reachable(node, self.functions)
        return [part for root in roots for part in ast.walk(root)]

    def rekeys(self, node: ast.AST) -> bool:
        """Whether this may both take keys out of a dict and put some in, under any names."""
        takes = puts = False
        for part in self._parts(node):
            match part:
                # A dict's pop always has an argument.
                case ast.Call(ast.Attribute(attr="pop"), [_, *_]) | ast.Attribute(attr="clear"):
                    takes = True
                case ast.Subscript(ctx=ast.Store()) | ast.AugAssign(op=ast.BitOr()):
                    puts = True
        return takes and puts

    def scans(self, node: ast.AST) -> set[str]:
        """The variables that this may go through from end to end, rather than just look into."""
        parts = self._parts(node)
        looked = {n.value for n in parts if isinstance(n, ast.Subscript)}
        looked |= {n.value for n in parts if isinstance(n, ast.Attribute) and n.attr == "get"}
        return {n.id for n in parts if isinstance(n, ast.Name) and n not in looked}

    def alters(self, node: ast.stmt) -> set[str]:
        """The variables through which this may change a container."""
        if not self.effects(node).changes:
            return set()
        parts = list(ast.walk(node))
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Subscript):
            parts.remove(node)  # its target stands for it
        changed = [box for box in map(scopes.changed_by, parts) if box is not None]
        called = scopes.reachable(node, self.functions)
        if len(changed) == 1 and not any(self.effects(f).changes for f in called):
            root = changed[0]
            while isinstance(root, ast.Subscript):
                root = root.value
            rebound = self.set_by_calls(node) | bound_within(node)
            if not isinstance(node, ast.AugAssign):
                rebound |= scopes.assigned_in([node])
            if isinstance(root, ast.Name) and root.id not in rebound:
                return {root.id}
        return self.reads(node)

    def varies(self, name: str) -> bool:
        """Whether the rules ever set this variable."""
        return name in self.assigned or name not in self.globals

    def is_fixed(self, name: str, value: Any) -> bool:
        """Whether this input is the same all game: never set, and no container in it got at."""
        return name not in self.assigned and _height(value) <= self.exposure.get(name, math.inf)

    def _exposure(self) -> dict[str, float]:
        """For each global, the fewest levels down at which the rules get hold of a part of it."""
        parents = {c: n for n in ast.walk(self.tree) for c in ast.iter_child_nodes(n)}
        found: dict[str, float] = {}
        for node in parents:
            if isinstance(node, ast.Name):
                found[node.id] = min(found.get(node.id, math.inf), self._levels(node, parents))
        return found

    def _levels(self, node: ast.AST, parents: dict[ast.AST, ast.AST]) -> float:
        parent = parents[node]
        if isinstance(parent, ast.Subscript) and parent.value is node:
            if not isinstance(parent.ctx, ast.Load):
                return 0
            return 1 if isinstance(parent.slice, ast.Slice) else 1 + self._levels(parent, parents)
        if isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is node:
            return 1
        if isinstance(parent, ast.Attribute):
            if parent.attr == "get":
                return 1 + self._levels(parents[parent], parents)
            name = parent.attr
        elif isinstance(parent, ast.Call) and isinstance(parent.func, ast.Name):
            name = self.builtin(parent)
            if name in ("max", "min", "sum") and len(parent.args) > 1:
                return 0
        else:
            name = ""
        if name in _LOOKS or isinstance(parent, ast.Compare):
            return math.inf
        return 1 if name in _OPENS else 0


def overwrites(node: ast.stmt) -> set[str]:
    """The variables that this is sure to set."""
    return scopes.assigned_in([node]) if isinstance(node, (ast.Assign, ast.AugAssign)) else set()


def _height(value: Any) -> int:
    """How many levels of containers a value has."""
    items: Collection[Any] = value.values() if isinstance(value, dict) else value
    if not isinstance(value, (list, tuple, dict)):
        return 0
    return 1 + max(map(_height, items), default=0)
