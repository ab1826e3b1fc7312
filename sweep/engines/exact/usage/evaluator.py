"""Evaluates expressions, and the calls in them, on abstract values."""

import ast
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sweep.engines.exact.usage import operator_uses as op
from sweep.engines.exact.usage.atoms import (
    ANY,
    BOOL,
    FLOAT,
    INT,
    NONE,
    NOTHING,
    TEXT,
    Box,
    Read,
    Stale,
    Value,
    boxes,
    constant,
    constants,
    data,
    faces,
    forms,
    literal,
)
from sweep.engines.exact.usage.builtin_uses import Call, Key
from sweep.engines.exact.usage.heap import Activity, Heap, Unfollowed, spent_at_once
from sweep.graphs import reachable
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import builtin, callee, is_global, variables

Variables = dict[str, Value]

MAX_VISITS = 200_000  # of nodes, over all rounds
_EAGER = "_drained", "_list", "_set", "_sorted", "_tuple"  # these leave no generator to run


@dataclass
class Frame:
    """All the calls of a `def` from one place, or the top level."""

    name: str
    context: tuple[ast.AST, ...]
    entry: Variables = field(default_factory=dict)
    exit: Variables = field(default_factory=dict)
    result: Value = NOTHING
    callers: Variables = field(default_factory=dict)  # and theirs, during the calls


@dataclass
class HeldValues:
    """What may be held while a call or a subscript is evaluated.

    `walked` are the items of the loops around it, `first` is the earliest statement of the top
    level that leads to it, and `nested` says that it is within a generator or a lambda.
    """

    first: int
    variables: Variables = field(default_factory=dict)
    walked: set[Box] = field(default_factory=set)
    frames: list[Frame] = field(default_factory=list)
    nested: bool = False


class Evaluator(ABC):
    """`values` has the value of every expression, and `loaded` every variable that is read."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.heap = analysis, Heap(by_trial=analysis.uses("_decide"))
        self.values: dict[ast.AST, Value] = defaultdict(frozenset)
        self.scenes: dict[ast.AST, HeldValues] = {}
        self._heads: dict[Hashable, Variables] = defaultdict(dict)
        self._frames: dict[Hashable, Frame] = {}
        self._visits = 0
        self.loaded: set[str] = set()
        self.variables: Variables = {}
        self.alive = True  # whether the code at hand can be reached
        self._stack, self._walked = [Frame("", ())], list[Box]()
        self._loops: list[tuple[list[Variables], list[Variables]]] = []  # breaks and continues
        self._at = self._nesting = 0

    @abstractmethod
    def block(self, statements: list[ast.stmt]) -> None: ...

    def _merge(self, into: Variables, more: Variables) -> None:
        for name, value in more.items():
            if name not in into or not value <= into[name]:
                into[name], self.heap.grown = into.get(name, NOTHING) | value, True

    def _set(self, name: str, value: Value) -> None:
        self.variables[name] = spent_at_once(value)
        for activity in self.heap.activities:
            activity.assigned.add(name)

    def _load(self, name: str) -> Value:
        self.loaded.add(name)
        value = self.variables.get(name, NOTHING)
        stale = [atom for atom in value if type(atom) is Stale]
        for atom in stale:
            atom.items.reads.add(Read.ORDER)
        return value.difference(stale) if stale else value

    def assign(self, target: ast.expr, origin: ast.AST | None, value: Value) -> None:
        """`origin` is the expression that gave the value, if it is that and no part of it."""
        heap = self.heap
        match target:
            case ast.Name(name):
                self._set(name, value)
            case ast.Tuple(parts) | ast.List(parts):
                heap.use(heap.derive("len", frozenset(faces(value))))
                whole = boxes(value) != boxes(value, "tuple") or any(
                    x.keys is not None for x in data(value)
                )
                if whole and origin is None:
                    heap.read(value)
                items = heap.take(origin or target, value, Read.ORDER).values if whole else NOTHING
                for at, part in enumerate(parts):
                    self.assign(part, None, items or op.load(heap, part, value, literal(at)))
            case ast.Subscript(items, ast.Slice(lower, upper, step)):
                into = self.value(items)
                for bound in filter(None, (lower, upper, step)):
                    heap.use(self.value(bound))
                    for box in boxes(into):
                        box.reads.add(Read.ORDER)
                if origin is None or heap.wild in into:
                    heap.escape(value)
                op.extend(heap, into, (origin or target, value))
            case ast.Subscript(items, index):
                op.store(heap, target, self.value(items), self.value(index), value)
            case _:
                raise Unfollowed

    def _between_passes(self, items: ast.expr) -> None:
        """A generator that is looped over runs between the passes, and sees what they do."""
        starts: list[ast.AST] = [items]
        parts = reachable(starts, lambda x: () if callee(x) in _EAGER else ast.iter_child_nodes(x))
        lazy = any(isinstance(part, ast.GeneratorExp) for part in parts)
        if lazy and boxes(self.values[items], "iterator"):
            self.heap.take(items, self.value(items), by="pulls")

    @contextmanager
    def _watching(self) -> Iterator[Activity]:
        self.heap.activities.append(Activity())
        yield self.heap.activities[-1]
        self.heap.activities.pop()

    def _test(self, node: ast.expr) -> Value:
        value = self.value(node)
        self.heap.use(self.heap.derive("bool", value))
        return value

    def _outcomes(self, test: ast.expr) -> list[bool]:
        """What a test may give. A parameter that is left at None decides some."""
        self._test(test)
        match test:
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                if forms(self._load(name)) == {NONE}:
                    return [isinstance(op, ast.Is)]
        return [True, False]

    def value(self, node: ast.expr) -> Value:
        self._visits += 1
        if self._visits > MAX_VISITS:
            raise Unfollowed
        found = self._value(node)
        self.values[node] |= found
        return found

    def _value(self, node: ast.expr) -> Value:
        heap = self.heap
        match node:
            case ast.Name(name):
                return self._load(name)
            case ast.Constant(written):
                return literal(written)
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, operator, right):
                operands = (left, self.value(left)), (right, self.value(right))
                return op.binary(heap, node, type(operator).__name__, *operands)
            case ast.UnaryOp(operator, operand):
                value = self.value(operand)
                kinds = {BOOL} if isinstance(operator, ast.Not) else {INT} | (value & {FLOAT})
                return heap.derive(type(operator).__name__, value) | kinds
            case ast.Compare(left, [operator], [right]):
                return self._compare(operator, self.value(left), right) | {BOOL}
            case ast.Compare(left, operators, rights):
                value = self.value(left)
                for operator, right in zip(operators, rights, strict=True):
                    with self._optional():
                        heap.use(self._compare(operator, value, right))
                    value = self.values[right]
                return frozenset((ANY, BOOL))
            case ast.BoolOp(_, [first, *rest]):
                found = self._test(first)
                for part in rest:
                    with self._optional():
                        found |= self.value(part) if part is rest[-1] else self._test(part)
                return found
            case ast.IfExp(test, one, other):
                found = NOTHING
                for outcome in self._outcomes(test):
                    with self._optional():
                        found |= self.value(one if outcome else other)
                return found
            case ast.List(items) | ast.Tuple(items):
                return op.display(heap, node, [self.value(item) for item in items])
            case ast.Dict(keys, values) if all(keys):
                made = op.held(heap.box(node, "dict"))
                for key, item in zip(filter(None, keys), values, strict=True):
                    op.store(heap, node, made, self.value(key), self.value(item))
                return made
            case ast.Subscript(items, ast.Slice(lower, upper, step)):
                whole = self.value(items)
                self._note(node)
                return op.sliced(
                    heap, node, whole, [self.value(x) if x else None for x in (lower, upper, step)]
                )
            case ast.Subscript(items, index):
                self._note(node)
                return op.load(heap, node, self.value(items), self.value(index))
            case ast.GeneratorExp():
                return self._generator(node)
            case ast.JoinedStr(parts):
                for part in parts:
                    heap.read(self.value(part))
                return frozenset((ANY, TEXT))
            case ast.FormattedValue(part, _, spec):
                return self.value(part) | (self.value(spec) if spec else NOTHING)
        raise Unfollowed

    @contextmanager
    def _optional(self) -> Iterator[None]:
        """Around code that may not run. A call in it may set globals."""
        before = dict(self.variables)
        yield
        if before != self.variables:
            self.variables = joined([before, self.variables])

    def _compare(self, operator: ast.cmpop, a: Value, right: ast.expr) -> Value:
        heap, b = self.heap, self.value(right)
        if isinstance(operator, (ast.In, ast.NotIn)):
            found = op.contains(heap, a, (right, b), Read.SET)
        elif isinstance(operator, (ast.Eq, ast.NotEq)):
            found = heap.equal(a, b)
        elif isinstance(operator, (ast.Is, ast.IsNot)) and isinstance(right, ast.Constant):
            found = heap.derive("Is", a, b)
        else:
            heap.read(frozenset(boxes(a | b)))
            return heap.derive(type(operator).__name__, a, b)
        denied = isinstance(operator, (ast.NotIn, ast.NotEq, ast.IsNot))
        return heap.derive("Not", found) if denied else found

    def _generator(self, node: ast.GeneratorExp) -> Value:
        heap, first = self.heap, node.generators[0]
        self._note(node)
        made = heap.box(node, "iterator")
        views = [heap.take(first.iter, self.value(first.iter), by="pulls")]
        ranges = [term for term in constants(self.values[first.iter]) if term[0] == "range"]
        with self._repeated(node) as did:
            self._between_passes(first.iter)
            for loop in node.generators:
                if loop is not first:
                    views.append(heap.take(loop.iter, self.value(loop.iter), by="pulls"))
                self.assign(loop.target, None, views[-1].values)
                for test in loop.ifs:
                    self._test(test)
            item = self.value(node.elt)
        heap.put(made, item)
        plain = len(views) == 1 and not first.ifs
        alike = (
            plain and constant(item) and len(ranges) == len(constants(self.values[first.iter])) == 1
        )
        made.lengths.add(("len", ranges[0]) if alike else None)
        parts = [node.elt, *first.ifs, *node.generators[1:]]
        costly = any(
            callee(part) in self.analysis.functions
            or isinstance(part, ast.GeneratorExp)
            or getattr(builtin(part), "chance", False)
            for root in parts
            for part in ast.walk(root)
        )
        for view in views:
            made.feeds.add((view, "each" if plain else "some"))
            view.reads.add(Read.COUNTS if costly else Read.SET)
            if did.lasting or self._shows_in_trials(*parts) or any(map(is_global, did.assigned)):
                view.reads.add(Read.ORDER)
        return op.held(made)

    def _shows_in_trials(self, *body: ast.AST) -> bool:
        """Whether a loop's order counts as read, as its passes take turns at chance or choices."""
        return self.heap.by_trial and any(self.analysis.effects(part).chance for part in body)

    @contextmanager
    def _repeated(self, node: ast.AST) -> Iterator[Activity]:
        """Around code within an expression that may run any number of times."""
        head = self._heads[node, self.heap.context]
        self._merge(head, self.variables)
        self.variables, before = dict(head), set(head)
        self._nesting += 1
        with self._watching() as activity:
            yield activity
        self._nesting -= 1
        self._merge(head, {x: v for x, v in self.variables.items() if x in before or is_global(x)})
        self.variables = dict(head)

    def _note(self, node: ast.AST) -> None:
        scene = self.scenes.setdefault(node, HeldValues(self._at))
        scene.variables = joined([scene.variables, self.variables])
        scene.walked.update(self._walked)
        scene.nested |= bool(self._nesting)
        if all(frame is not self._stack[-1] for frame in scene.frames) and len(self._stack) > 1:
            scene.frames.append(self._stack[-1])

    def _arguments(self, node: ast.Call) -> tuple[list[op.Operand], dict[str, Any]]:
        args: list[op.Operand] = [(arg, self.value(arg)) for arg in node.args]
        named: dict[str, Any] = {}
        for word in node.keywords:
            if word.arg is None:
                raise Unfollowed
            if isinstance(word.value, ast.Lambda):
                named[word.arg] = Key(partial(self._key, word.value, args), _field(word.value))
            else:
                if word.arg == "key" and "key" in getattr(builtin(node), "usage", "").split():
                    raise Unfollowed
                named[word.arg] = word.value, self.value(word.value)
        return args, named

    def _key(self, function: ast.Lambda, args: list[op.Operand], item: Value) -> Value:
        with self._repeated(function) as did:
            self._set(function.args.args[0].arg, item)
            found = self.value(function.body)
        if did.lasting:  # it might change the very list that is being gone through
            self.heap.read(NOTHING.union(*(value for _, value in args)))
        return found

    def _call(self, node: ast.Call) -> Value:
        if entry := builtin(node):
            if entry.chance or entry.changes:
                self._note(node)
            return Call(self.heap, node, self._at).of(entry, *self._arguments(node))
        args = [self.value(arg) for arg in node.args]
        if isinstance(node.func, ast.Lambda):
            return self._named(node.func, args)
        spent_at_once(NOTHING.union(*args))
        if (function := self.analysis.functions.get(name := callee(node))) is None:
            raise Unfollowed
        heap, outer = self.heap, self.variables
        running = next((frame for frame in self._stack if frame.name == name), None)
        context = (*heap.context, node)
        frame = running or self._frames.setdefault(context, Frame(name, context))
        self._merge(frame.entry, globals_of(outer) | dict(zip(function.params, args, strict=True)))
        # Outside every loop, a container that nothing has been put in so far is still empty.
        empty = () if heap.activities or running else set(heap.boxes.values()) - heap.filled
        held = {x: value.difference(empty) for x, value in outer.items()}
        frame.callers = joined([frame.callers, self._stack[-1].callers, held])
        if running:
            if function.effects.changes:
                heap.change(heap.wild)
        else:
            self._run(frame, function.node.body)
        self.variables, self.alive = outer, True
        for shared in function.effects.sets:
            self._set(shared, outer.get(shared, NOTHING) | frame.exit.get(shared, NOTHING))
        return frame.result

    def _named(self, function: ast.Lambda, args: list[Value]) -> Value:
        """A lambda that is called at once."""
        names = [param.arg for param in function.args.args]
        for name, value in zip(names, args, strict=True):
            self.variables[name] = value if _goes_through(function, name) else spent_at_once(value)
        found = self.value(function.body)
        self.variables = {x: value for x, value in self.variables.items() if x not in names}
        return found

    def _run(self, frame: Frame, body: list[ast.stmt]) -> None:
        heap = self.heap
        saved = heap.context, self._loops, self._nesting
        assigned = [set(activity.assigned) for activity in heap.activities]
        heap.context, self._loops, self._nesting = frame.context, [], 0
        self.variables = dict(frame.entry)
        self._stack.append(frame)
        self.block(body)
        self._stack.pop()
        heap.context, self._loops, self._nesting = saved
        for activity, names in zip(heap.activities, assigned, strict=True):
            activity.assigned = names  # its locals are its own


def _goes_through(function: ast.Lambda, name: str) -> bool:
    """Whether all that this does with a parameter is to start a generator on it."""
    match function.body:
        case ast.GeneratorExp(_, [ast.comprehension(iter=ast.Name(first)), *_]) if first == name:
            return sum(node.id == name for node in variables(function.body)) == 1
    return False


def _field(function: ast.Lambda) -> int | None:
    match function.body:
        case ast.Subscript(ast.Name(name), ast.Constant(int(at))) if at >= 0:
            return at if name == function.args.args[0].arg else None
    return None


def globals_of(held: Variables) -> Variables:
    return {name: value for name, value in held.items() if is_global(name)}


def joined(ends: list[Variables]) -> Variables:
    found = dict(ends[0]) if ends else {}
    for held in ends[1:]:
        for name, value in held.items():
            old = found.get(name)
            if old is not value:
                found[name] = value if old is None else old | value
    return found
