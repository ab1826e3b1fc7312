"""The call graph, a summary of each `def`, and from those the effects of any piece of code."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sweep.graphs import reachable
from sweep.rules.analysis import escape
from sweep.rules.core import builtin, callee, is_global, is_number, variables
from sweep.rules.syntax import scopes


@dataclass(frozen=True)
class Effects:
    """What some code may do: use chance, change a container, and use or set globals by calls."""

    chance: bool = False
    changes: bool = False
    uses: frozenset[str] = frozenset()
    sets: frozenset[str] = frozenset()

    @property
    def pure(self) -> bool:
        return not (self.chance or self.changes or self.sets)

    @staticmethod
    def of_all(parts: Iterable["Effects"]) -> "Effects":
        chance, changes, uses, sets = False, False, set[str](), set[str]()
        for part in parts:
            chance, changes = chance or part.chance, changes or part.changes
            uses |= part.uses
            sets |= part.sets
        return Effects(chance, changes, frozenset(uses), frozenset(sets))


@dataclass(frozen=True)
class Function:
    """A `def`'s summary. `calls` and `effects` take in all that it calls, however indirectly."""

    node: ast.FunctionDef
    calls: frozenset[str]
    effects: Effects

    @property
    def params(self) -> list[str]:
        return [arg.arg for arg in self.node.args.args]


class Analysis:
    """Of one model's core, which nobody may change. Every "may" errs towards yes."""

    def __init__(self, core: ast.Module) -> None:
        self.core = core
        self.mentions = Counter(name.id for name in variables(core))
        nodes = scopes.definitions(core)
        direct = {name: set(map(callee, ast.walk(f))) & nodes.keys() for name, f in nodes.items()}
        own = {name: _own_effects(node, in_def=True) for name, node in nodes.items()}
        self.functions: dict[str, Function] = {}
        for name, node in nodes.items():
            calls = reachable(direct[name], direct.__getitem__)
            effects = Effects.of_all(own[other] for other in (name, *calls))
            self.functions[name] = Function(node, frozenset(calls), effects)

    def callees(self, *nodes: ast.AST) -> list[str]:
        """Every `def` that running these may call, however indirectly."""
        direct = {callee(part) for node in nodes for part in ast.walk(node)} & self.functions.keys()
        return sorted(direct.union(*(self.functions[name].calls for name in direct)))

    def code(self, node: ast.AST) -> Iterator[ast.AST]:
        """Every node that running this one may run."""
        for root in (node, *(self.functions[name].node for name in self.callees(node))):
            yield from ast.walk(root)

    def names_in(self, node: ast.AST) -> set[str]:
        """Every name in that code."""
        return {part.id for part in self.code(node) if isinstance(part, ast.Name)}

    def effects(self, node: ast.AST) -> Effects:
        called = (self.functions.get(callee(part)) for part in ast.walk(node))
        return Effects.of_all([_own_effects(node), *(f.effects for f in called if f)])

    def may_change(self, name: str, value: Any) -> bool:
        """Whether the rules may change any container in this input."""
        if self.sees_identity:  # so it is treated alike: each trial gets a copy with no aliases
            return escape.height(value) > 0
        return name in self._escapes and escape.height(value) > self._escapes[name]

    def uses(self, name: str) -> bool:
        """Whether the core calls this built-in anywhere."""
        return name in self._called

    @cached_property
    def _called(self) -> set[str]:
        return set(map(callee, ast.walk(self.core)))

    @cached_property
    def tries(self) -> list[ast.Try]:
        return [node for node in ast.walk(self.core) if isinstance(node, ast.Try)]

    @cached_property
    def protected(self) -> set[ast.AST]:
        """Every node that may run within a `try`, where an error need not end the trial."""
        return {part for node in self.tries for part in self.code(node)}

    @cached_property
    def size(self) -> int:
        """Its statements and expressions."""
        return size_of(self.core)

    @cached_property
    def sees_identity(self) -> bool:
        return any(entry.sees_identity for entry in map(builtin, ast.walk(self.core)) if entry)

    @cached_property
    def keeps_iterators(self) -> bool:
        """Whether any generator or other iterator may outlast the expression that makes it."""
        return escape.keeps_iterators(self.core)

    @cached_property
    def _escapes(self) -> dict[str, float]:
        return escape.depths(self.core) if self.effects(self.core).changes else {}


def size_of(node: ast.AST) -> int:
    return sum(isinstance(part, (ast.stmt, ast.expr)) for part in ast.walk(node))


def changed_by(node: ast.AST) -> ast.expr | None:
    """The container that this one node may change in place."""
    match node:
        case ast.Call(args=[items, *_]) if (entry := builtin(node)) and entry.changes:
            return items
        case ast.Subscript(items, ctx=ast.Store()):
            return items
        case ast.AugAssign(target, op, value) if isinstance(op, ast.Mult) or not is_number(value):
            return target
    return None


def _own_effects(node: ast.AST, in_def: bool = False) -> Effects:
    parts = list(ast.walk(node))
    names = [name for name in variables(node) if is_global(name.id)] if in_def else []
    return Effects(
        any(entry.chance for entry in map(builtin, parts) if entry),
        any(map(changed_by, parts)),
        frozenset(name.id for name in names),
        frozenset(name.id for name in names if isinstance(name.ctx, ast.Store)),
    )
