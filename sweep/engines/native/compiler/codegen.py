"""One pass over the rules: the function being written, its variables, and its literals."""

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

from sweep.engines.interface import Declined
from sweep.engines.native.compiler.facts import Facts
from sweep.engines.native.compiler.types import NEVER, NOTHING, WHOLE, Site, Type, Value
from sweep.engines.native.image import scalar_word
from sweep.engines.native.ir import TRAP, LlvmFunction, Ref
from sweep.engines.native.library import (
    comparing,
    containers,
    copies,
    dicts,
    lists,
    memory,
    numbers,
    rolls,
    work_caps,
)
from sweep.engines.native.translate import Library, Operand, sorts_of
from sweep.engines.native.words import (
    ADDRESSED,
    CONTAINER,
    CONTEXT_FIELDS,
    INT,
    INT_LIMIT,
    NONE_WORD,
    RANGE,
    TUPLE,
    UNSET,
)
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import is_global
from sweep.rules.syntax.scopes import locals_of

# Beyond this many nodes, code outside small loops shares the library's longer functions, and each
# `def` stays a function. LLVM's time then grows only as the rules do.
LONG_RULES, SMALL_LOOP = 2500, 150
_SHARED = {module.__name__ for module in (work_caps, containers, rolls, dicts, lists, numbers)}

NONE_VALUE = Value(NONE_WORD, NOTHING)
UNREACHED = Value("0", NEVER)


@dataclass(frozen=True)
class Variable:
    """`key` names its type. It lives in a slot of the function, or at an offset in the context."""

    key: Hashable
    home: str | int


@dataclass(frozen=True)
class Parts:
    """A tuple that need not be made if it is unpacked at once."""

    node: ast.AST
    items: list["Value | Parts"]


@dataclass(frozen=True)
class Cursor:
    """A loop over something, begun. Its state is all in slots, so it can resume from anywhere.

    `advance(done)` writes the code that gives the next item, or jumps to `done`; call it once.
    """

    advance: Callable[[str], Value | Parts]
    span: tuple[Ref, Ref, Ref] | None = None  # a range's start, step and size
    view: tuple[str, Value] | None = None  # "keys", "values" or "items", and of which dict


Result = Value | Parts | Cursor


@dataclass(frozen=True)
class Named:
    """A lambda's argument. It waits in a slot, as a generator may resume from anywhere."""

    slot: str
    type: Type


# These compare their first argument, or its members, at any depth. Others look only at its surface.
_COMPARING = {comparing.equal, comparing.less}
_SEARCHING = {lists.find, lists.index_between}
_SEARCHING |= {containers.contains, containers.count, containers.index_of, containers.remove}


@singledispatch
def emit(node: ast.AST, gen: "Codegen") -> Result:
    """Write the code for an expression. Each kind of node registers its own form."""
    raise Declined(f"it has no native form of `{ast.unparse(node)}`", gen.line)


class Codegen:
    def __init__(
        self, facts: Facts, library: Library, analysis: Analysis, recorded: Iterable[str]
    ) -> None:
        self.facts, self.library, self.analysis = facts, library, analysis
        self.mentions = analysis.mentions + Counter(recorded)
        self.numbers = {text: number for number, text in enumerate(sorted(facts.texts))}
        self.out = LlvmFunction("")
        self.functions: dict[str, LlvmFunction] = {}
        self.scope: dict[str, Variable | Named | Result] = {}
        self.assigned: set[Variable] = set()  # those that are surely set by now
        self.loops: list[tuple[str, str]] = []  # where `continue` and `break` go
        self.known_at: dict[str, set[Variable]] = {}  # `assigned`, at each `def`
        self.returning: Callable[[Value], None] = lambda value: None
        self.literals: dict[int, Any] = {}  # by their offset in the context
        self.context_size = len(CONTEXT_FIELDS)
        self.may_set_up = self.may_play = False  # when the code being written can run
        self.line: int | None = None
        self.compact = analysis.size > LONG_RULES
        self.in_small_loop = False
        # A paused game has built-ins of its own, and its own form of some of the library.
        self.forms: Mapping[str, Callable[..., Result]] = {}
        self.instead: Mapping[Callable[..., Any], Callable[..., Any]] = {}
        self.declines: list[Declined] = []
        self.counts_scans = any(watch.scans for watch in facts.watches.values())

    def value(self, node: ast.expr) -> Value:
        return self.settled(emit(node, self))

    def settled(self, result: Result) -> Value:
        """The result as one word."""
        if isinstance(result, Parts):
            return self.sequence(result.node, TUPLE, [self.settled(x) for x in result.items])
        if not isinstance(result, Cursor):
            return result
        if not result.span:
            raise Declined("an iterator is kept, not used at once; wrap it in list()", self.line)
        return self.call(lists.numbers, *result.span, gives=self.holding("range", RANGE, WHOLE))

    def kept(self, result: Result) -> Value | Parts:
        return self.settled(result) if isinstance(result, Cursor) else result

    def call(self, function: Callable[..., Any], *args: Value | Ref, gives: Type = WHOLE) -> Value:
        """Call the library."""
        for position, arg in enumerate(args if self.facts.unread else ()):
            if isinstance(arg, Value) and sorts_of(function)[position] == "Boxed":
                deep = position or function in _COMPARING
                self.facts.look_into(arg.type.compared() if deep else arg.type.sites)
                if function in _SEARCHING:
                    self.facts.look_into(arg.type.members.compared())
        return self.call_blindly(function, *args, gives=gives)

    def call_blindly(
        self, function: Callable[..., Any], *args: Value | Ref, gives: Type = WHOLE
    ) -> Value:
        """Call a function that reads no text."""
        if not self.out.live:
            return Value("0", gives)
        function = self.instead.get(function, function)
        operands = [
            Operand(a.ref, a.type.shape) if isinstance(a, Value) else Operand(a) for a in args
        ]
        share = self.compact and function.__module__ in _SHARED and not self.in_small_loop
        # Never an int: what the compiler knows must not depend on whether code is being written.
        return Value(str(self.library.call(self.out, function, operands, share)), gives)

    def truth(self, value: Value) -> Ref:
        return value.ref if value.type.kinds == INT else self.call(comparing.truth, value).ref

    def test(self, node: ast.expr, yes: str, no: str) -> None:
        self.out.test(node, yes, no, lambda part: self.truth(self.value(part)))

    def scan(self) -> None:
        """Count one item that a built-in goes through, if any loop's cap needs that."""
        if self.counts_scans:
            self.call(work_caps.scan)

    def skim(self, items: Value, start: Value | Ref = 0, stop: Value | Ref = INT_LIMIT) -> None:
        if self.counts_scans:
            self.call(work_caps.skim, items, start, stop)

    def unsupported(self, reason: str) -> Value:
        """Valid Python with no native form. If it's still met on the last pass, we decline."""
        self.declines.append(Declined(reason, self.line))
        return self.trap()

    def trap(self) -> Value:
        self.out.jump(TRAP)
        return UNREACHED

    def choose(self, test: Ref, then: Callable[[], Value], other: Callable[[], Value]) -> Value:
        yes, no = self.out.label(), self.out.label()
        self.out.branch(test, yes, no)
        return self.merge((yes, then), (no, other))

    def merge(self, *branches: tuple[str, Callable[[], Value]]) -> Value:
        """The value of whichever labelled branch is taken."""
        slot, end, gives = self.out.slot(), self.out.label(), NEVER
        for label, branch in branches:
            self.out.place(label)
            value = branch()
            self.out.store(slot, value.ref)
            self.out.jump(end)
            gives |= value.type
        self.out.place(end)
        return Value(self.out.load(slot), gives)

    # Variables

    def reserve(self) -> int:
        self.context_size += 1
        return self.context_size - 1

    def variable(self, *key: Hashable, shared: bool = False) -> Variable:
        return Variable(key, self.reserve() if shared else self.out.slot(UNSET))

    def address(self, variable: Variable) -> tuple[str, str]:
        if isinstance(variable.home, str):
            return variable.home, ""
        return self.out.address(None, variable.home), "variable"

    def peek(self, variable: Variable) -> Value:
        """A variable's word, which may be UNSET."""
        return Value(self.out.load(*self.address(variable)), self.facts.type(variable.key))

    def read(self, variable: Variable) -> Value:
        value = self.peek(variable)
        if variable not in self.assigned:
            self.out.jump_if(self.out.compare("eq", value.ref, UNSET), TRAP)
        return value

    def write(self, variable: Variable, value: Value) -> None:
        self.facts.widen(variable.key, value.type)
        address, memory_class = self.address(variable)
        self.out.store(address, value.ref, memory_class)
        self.assigned.add(variable)

    def declare(self, node: ast.AST) -> None:
        """Give the locals of a `def` or a generator their slots."""
        names = sorted(name for name in locals_of(node) if not is_global(name))
        self.scope |= {name: self.variable(node, name) for name in names}

    # Constants and containers

    def literal(self, value: Any, key: Hashable) -> Value:
        """A value that is known now. `key` names it, for its sites."""
        gives = self.facts.type_of(value, key)
        if not gives.kinds & CONTAINER:
            return Value(scalar_word(value, self.numbers), gives)
        return self.own(self.fixed(self.facts.laid_out(value, key), gives))

    def fixed(self, value: Any, gives: Type) -> Value:
        """A container that the sampler lays out once, for all trials and threads."""
        offset = self.reserve()
        self.literals[offset] = value
        return Value(self.out.load(self.out.address(None, offset), "fixed"), gives)

    def own(self, value: Value) -> Value:
        """A copy of a laid-out value, if the rules may change any part of it."""
        sites = value.type.reach()
        if not any(site.changes for site in sites):
            return value
        for site in sites:
            site.direct = False  # a copy has no such array
        twin = self.call(copies.clone, value, gives=value.type)
        return self.made(twin, sites)

    def made(self, value: Value, sites: Iterable[Site] | None = None) -> Value:
        """Every new container passes through here, so that the set-up knows what to restore."""
        sites = value.type.sites if sites is None else sites
        if self.may_set_up and any(site.changes_in_trials for site in sites):
            with self.out.when(self.out.isa(value.ref, ADDRESSED, value.type.kinds)):
                self.call(memory.mark_dirty, value)
        return value

    def change(self, value: Value) -> None:
        self.facts.change(value.type, self.may_play)

    def holding(self, node: Hashable, kind: int, values: Type) -> Type:
        site = self.facts.site(node, kind)
        self.facts.hold(site, values)
        return site.type

    def sequence(self, node: ast.AST, kind: int, items: list[Value]) -> Value:
        site = self.facts.site(node, kind)
        room = len(items) if kind == TUPLE else max(len(items), memory.FIRST_ROOM)
        made = self.made(self.call(memory.new, kind, room, gives=site.type))
        for position, item in enumerate(items):
            self.facts.hold(site, item.type, position if kind == TUPLE else None)
            self.call(memory.set_last, made, position, item)
        return made
