"""Runs a stretch once, on formulas. Both ways of a branch are taken, and their variables joined."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import starmap
from operator import is_not, itemgetter, not_, or_
from typing import Any

from sweep.engines.exact.budget import RUN
from sweep.engines.exact.fold.contents import ITERATOR, MAX_ENTRIES, SORTS, Contents, held
from sweep.engines.exact.fold.formulas import Formula, Unfoldable, both, of, pick, row
from sweep.engines.exact.fold.known import Known
from sweep.engines.exact.fold.unrolled import Entry
from sweep.engines.exact.state.frozen import MISSING
from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.summaries import Function
from sweep.rules.builtins import NEW, Gives
from sweep.rules.core import builtin, callee, is_global, load

RESULT = "#result"
MAX_CALLS = 12  # within each other

Variables = dict[str, Any]
Way = tuple[Any, Variables]  # a formula for whether a game is here, and its variables
_NOWHERE: Way = False, {}


class _Doubtful(Formula):
    """A variable that may be unset."""


class Tracer(ABC):
    """`guard` says whether a game comes to the code at hand. Formulas are worked out even for games
    that don't, so a fault proves nothing, and only ends the fold.
    """

    def __init__(self, known: Known, variables: Variables) -> None:
        self.known, self.variables = known, variables
        self.guard: Any = True
        self.checks: list[Any] = []
        self.exits: dict[type, Way] = {ast.Return: _NOWHERE}
        self.calls = 0
        self.changeable: set[Contents] | None = None  # in a generator, which should run later

    @abstractmethod
    def operated(self, node: ast.expr) -> Any:
        """The value of an operator, a subscript or a built-in."""

    @abstractmethod
    def item(self, items: Contents, key: Any) -> Any: ...

    @abstractmethod
    def update(self, items: Contents, op: ast.operator, more: Any) -> None: ...

    def require(self, truth: Any) -> None:
        self.checks.append(of(_insist, self.guard, truth))

    def changing(self, items: Any) -> Any:
        """Make sure that a container may be changed. Gives the guard to do it under."""
        late = self.changeable is not None and items not in self.changeable
        if not isinstance(items, Contents) or items.copied or late:
            raise Unfoldable
        return True if items.guard is self.guard else self.guard

    def run(self, body: list[ast.stmt]) -> Variables:
        """Gives the variables at its end, or as it returns."""
        outer, guard, self.exits = self.exits, self.guard, {ast.Return: _NOWHERE}
        self.block(body)
        self._join(self.exits[ast.Return])
        self.exits, self.guard = outer, guard
        return self.variables

    def block(self, body: list[ast.stmt]) -> None:
        for node in body:
            match node:
                case _ if self.guard is False:
                    return
                case ast.Assign([target], value):
                    self.assign(target, self.value(value))
                case ast.AugAssign():
                    self._update(node)
                case ast.Expr(value):
                    self.value(value)
                case ast.If(test, one, other):
                    self.when(
                        self.truth(test), partial(self.block, one), partial(self.block, other)
                    )
                case ast.For():
                    self._loop(node)
                case ast.Return() | ast.Break() | ast.Continue():
                    if isinstance(node, ast.Return) and node.value:
                        self._give(node.value)
                    self._join(self.exits[type(node)])
                    self.exits[type(node)], self.guard = (self.guard, self.variables), False
                case ast.Pass():
                    pass
                case _:
                    raise Unfoldable

    def when(self, test: Any, one: Callable[[], Any], other: Callable[[], Any] = list) -> None:
        if not isinstance(test, Formula):
            (one if test else other)()
            return
        guard, variables, ends, left = self.guard, self.variables, [], False
        for holds, branch in ((test, one), (of(not_, test), other)):
            self.guard = entered = both(guard, holds)
            self.variables = dict(variables)
            branch()
            left |= self.guard is not entered
            ends.append((self.guard, self.variables))
        self._join(ends[0], None if left else test)
        self.guard = self.guard if left else guard

    def _join(self, way: Way, test: Any = None) -> None:
        """Take in the games that come by another way, which `test` tells from these."""
        guard, theirs = way
        if self.guard is False:
            self.guard, self.variables = guard, dict(theirs)
        elif guard is not False:
            ours, self.variables = self.variables, {}
            for name in ours | theirs:
                values = theirs.get(name, MISSING), ours.get(name, MISSING)
                if (value := _either(test or guard, *values)) is not MISSING:
                    self.variables[name] = value
            self.guard = of(or_, self.guard, guard)

    def _loop(self, loop: ast.For) -> None:
        def one_pass(item: Any) -> None:
            self.known.steps += 1
            self.exits[ast.Continue] = _NOWHERE
            self.assign(loop.target, item)
            self.block(loop.body)
            self._join(self.exits[ast.Continue])

        # Its items are listed now, so the body must leave alone whatever they come from.
        items, names = Contents.of(self.value(loop.iter)), self.known.facts(loop.iter).reads
        names = [] if is_new(loop.iter) else names
        walked = [x for x in (items, *map(self.variables.get, names)) if isinstance(x, Contents)]
        before, passes = [x.source for x in walked], list(items.singly())
        guard, outer = self.guard, self.exits
        self.exits = outer | {ast.Break: _NOWHERE}
        for item, there in passes:
            if self.guard is not False:
                self.when(there, partial(one_pass, item))
        inner, self.exits = self.exits, outer | {ast.Return: self.exits[ast.Return]}
        rebound = items.sort is ITERATOR and not self.known.sets(loop).isdisjoint(names)
        if rebound or any(map(is_not, before, (x.source for x in walked))):
            raise Unfoldable
        self.block(loop.orelse)
        self._join(inner[ast.Break])
        if inner[ast.Return] is outer[ast.Return] and not loop.orelse:
            self.guard = guard

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.variables[name] = value
            case ast.Subscript(items, key):
                self._store(self.value(items), self.value(key), value)
            case ast.Tuple(parts) | ast.List(parts):
                if isinstance(value, Formula) and value.function is row:
                    value = value.operands
                elif isinstance(value, Formula):
                    self.checks.append(whole := of(tuple, value))
                    self.require(of(lambda x: len(x) == len(parts), whole))
                    value = [of(itemgetter(at), whole) for at in range(len(parts))]
                given = Contents.of(value)
                self.require(of(len(parts).__eq__, given.size()))
                for part, entry in zip(parts, given.places()[: len(parts)], strict=True):
                    self.assign(part, entry.item)
            case _:
                raise Unfoldable

    def _store(self, items: Any, key: Any, value: Any) -> None:
        guard = self.changing(items)
        items.store(key, held(value), guard)

    def _update(self, node: ast.AugAssign) -> None:
        target = node.target
        if isinstance(target, ast.Subscript):
            items, key = self.value(target.value), self.value(target.slice)
            old = self.item(items, key) if isinstance(items, Contents) else NotImplemented
        else:
            old = self.value(target)
        more = self.value(node.value)
        if isinstance(old, Contents):
            return self.update(old, node.op, more)
        self.require(of(_is_lasting, old))
        self.checks.append(
            new := self.known.formula(_binary(type(node.op).__name__), {"#0": old, "#1": more})
        )
        if isinstance(target, ast.Subscript):
            return self._store(items, key, new)
        return self.assign(target, new)

    def truth(self, node: ast.expr) -> Any:
        return _truth(self.value(node))

    def _give(self, node: ast.expr) -> None:
        self.variables[RESULT] = self.value(node)

    def value(self, node: ast.expr) -> Any:
        self.known.budget.spend(RUN)
        facts = self.known.facts(node)
        read = [self.variables.get(name) for name in facts.reads]
        for doubtful in (x for x in read if isinstance(x, _Doubtful)):
            self.require(of(is_not, doubtful, MISSING))
        if isinstance(node, ast.Name):
            return self.variables[node.id]
        # A container that hangs on chance is taken apart, so that its items can be followed.
        apart = (Contents, Formula) if _gives_items(node) else Contents
        if facts.effects.pure and not any(isinstance(x, apart) for x in read):
            found = self.known.formula(node, self.variables)
        else:
            found = self._in_parts(node)
        if isinstance(found, Formula):
            self.checks.append(found)
        elif type(found) in SORTS and is_new(node) and len(found) <= MAX_ENTRIES:
            found = Contents.of(found)
        if isinstance(found, Contents) and found.guard is None:
            found.guard = self.guard
            if self.changeable is not None:
                self.changeable.add(found)
        return found

    def _in_parts(self, node: ast.expr) -> Any:
        match node:
            case ast.IfExp(test, one, other):
                self.when(self.truth(test), partial(self._give, one), partial(self._give, other))
                return self.variables[RESULT]
            case ast.BoolOp(op, [first, *rest]):
                found = self.value(first)
                for part in rest:
                    self.variables[RESULT], holds = found, _truth(found)
                    goes_on = holds if isinstance(op, ast.And) else of(not_, holds)
                    self.when(goes_on, partial(self._give, part))
                    found = self.variables[RESULT]
                return found
            case ast.UnaryOp(ast.Not(), operand):
                return of(not_, self.truth(operand))
            case ast.List(parts):
                return Contents(list, [Entry(held(self.value(part))) for part in parts])
            case ast.Tuple(parts):
                return of(row, *[held(self.value(part)) for part in parts])
            case ast.GeneratorExp():
                return Contents(ITERATOR, self.later(node, lambda: self._each(node, 0, True)))
            case ast.Call(ast.Lambda(params, body), args):
                names = (param.arg for param in params.args)
                self.variables |= dict(zip(names, list(map(self.value, args)), strict=True))
                return self.value(body)
            case ast.Call(args=args) if function := self.known.analysis.functions.get(callee(node)):
                return self._call(function, list(map(self.value, args)))
        return self.operated(node)

    def later(self, node: ast.expr, work: Callable[[], Iterable[Any]]) -> list[Any]:
        """Run now what Python would run bit by bit. So it must change nothing but its own."""
        if self.known.facts(node).effects.sets:
            raise Unfoldable
        outer = self.guard, self.variables, self.changeable
        self.variables, self.changeable = dict(self.variables), set()
        found = list(work())
        self.guard, self.variables, self.changeable = outer
        return found

    def _each(self, node: ast.GeneratorExp, level: int, times: Any) -> Iterator[Entry]:
        loop, guard, last = node.generators[level], self.guard, level + 1 == len(node.generators)
        items = Contents.of(self.value(loop.iter))
        alike = last and not any(self.known.facts(x).effects.chance for x in (node.elt, *loop.ifs))
        for item, count, most in items.entries if alike else starmap(Entry, items.singly()):
            self.known.steps += most
            self.guard, count = both(guard, of(bool, count)), both(count, times)
            self.assign(loop.target, item)
            for test in loop.ifs:
                holds = count and self.truth(test)
                self.guard, count = both(self.guard, holds), both(count, holds)
            if count and last:
                yield Entry(held(self.value(node.elt)), count, most)
            elif count:
                yield from self._each(node, level + 1, count)

    def _call(self, function: Function, args: list[Any]) -> Any:
        self.known.steps += 1
        self.calls, outer = self.calls + 1, self.variables
        if self.calls > MAX_CALLS:
            raise Unfoldable
        shared = {name: value for name, value in outer.items() if is_global(name)}
        self.variables = shared | dict(zip(function.params, args, strict=True))
        ended = self.run(function.node.body)
        self.variables = {name: x for name, x in outer.items() if not is_global(name)}
        self.variables |= {name: x for name, x in ended.items() if is_global(name)}
        self.calls -= 1
        return ended[RESULT]


@cache
def _binary(op: str) -> ast.expr:
    at = ast.parse("pass").body[0]
    return ast.copy_location(ast.BinOp(load("#0", at), getattr(ast, op)(), load("#1", at)), at)


def _either(test: Any, a: Any, b: Any) -> Any:
    if a is b:
        return a
    if isinstance(a, Contents) or isinstance(b, Contents):
        return MISSING
    found = pick(test, a, b)
    if any(x is MISSING or isinstance(x, _Doubtful) for x in (a, b)):
        return _Doubtful(found.function, *found.operands)
    return found


def _truth(value: Any) -> Any:
    if isinstance(value, Contents) and value.sort is ITERATOR:
        raise Unfoldable
    return of(bool, value.size() if isinstance(value, Contents) else value)


def _insist(guard: bool, truth: Any) -> None:
    if guard and not truth:
        raise Unfoldable


def _is_lasting(value: Any) -> bool:
    """Whether `+=` would leave this as it is, and make a new one."""
    return type(value) in (int, bool, float, str, tuple)


def _gives_items(node: ast.expr) -> bool:
    if entry := builtin(node):
        return entry.gives in (NEW, Gives.ITERATOR) and entry.name != "sum"
    return isinstance(node, (ast.List, ast.Tuple, ast.GeneratorExp))
