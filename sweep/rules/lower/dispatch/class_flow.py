"""Which classes each value may have, and the means to write a switch on them.

The analysis takes no account of order. It keeps a set of classes for each variable, attribute and
result, and one for the items of all containers together. Each pass writes the core anew from what
is known, and widens those sets, until a pass learns nothing.
"""

import ast
import copy
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, overload

from sweep.rules.core import Node, call, constant, function, is_global, load
from sweep.rules.lower.definitions import Def, Method, Program, UserClass, fail, of_class
from sweep.rules.lower.sources import Sources

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")

Classes = frozenset[int]  # their numbers
PLAIN = 0  # stands for every value that has no class
ONLY_PLAIN, NO_CLASSES = frozenset([PLAIN]), Classes()
ITEMS = "items"
# In place of an attribute's name: one that only a trial knows, all, and those that `==` ignores.
ANY_NAME, ALL_NAMES, UNCOMPARED = "*any", "*all", "*uncompared"


class ClassFlow:
    """What is known so far. `rewrites` has a function for each kind of node that isn't just copied.

    Each writes new nodes, and leaves those that it reads as they were.
    """

    def __init__(
        self,
        program: Program,
        sources: Sources,
        inputs: Collection[str],
        rewrites: Mapping[type, Callable[..., Any]],
    ) -> None:
        self.rewrites = rewrites
        self.copies: dict[Hashable, Def] = {}  # of the library's functions, one for each use
        self.program, self.sources, self.inputs = program, sources, inputs
        self.known: dict[Hashable, Classes] = {}
        self.learnt = False
        self.tracking = False  # until a first pass has met a class, every value is plain
        self.begin()

    def begin(self) -> None:
        """Start a pass."""
        self.classes: dict[ast.AST, Classes] = {}
        self.narrowed: dict[str, Classes] = {}
        self.problems: list[tuple[ast.AST, str, str]] = []
        self.function = ""  # the one being written
        self.module = ""  # of the library, if its text is being written
        self.wanted: dict[str, Def] = {}  # the functions that are called
        self.within: tuple[Def, ...] = ()  # the copies that lead here from the rules' own text
        self.speaking = False  # the arguments of a print or a `raise` are being written
        self.answers: dict[Hashable, Any] = {}
        self.count = 0
        self.learnt = False

    def refuse(self, node: ast.AST, message: str, fix: str) -> None:
        if not self.module:
            self.problems.append((node, message, fix))

    # What is known

    def of(self, node: ast.AST) -> Classes:
        return self.classes.get(node, ONLY_PLAIN) if self.tracking else ONLY_PLAIN

    def typed(self, node: Node, classes: Iterable[int]) -> Node:
        self.classes[node] = frozenset(classes)
        return node

    def fact(self, key: Hashable) -> Classes:
        return self.known.get(key, NO_CLASSES)

    def widen(self, key: Hashable, classes: Classes) -> None:
        if not classes <= self.fact(key):
            self.known[key], self.learnt = self.fact(key) | classes, True

    @property
    def items(self) -> Classes:
        return self.fact(ITEMS) | ONLY_PLAIN

    def held(self, node: Node) -> Node:
        """Note that the value is put in a container."""
        self.widen(ITEMS, self.of(node))
        return node

    def variable(self, name: str) -> Hashable:
        return "variable", "" if is_global(name) else self.function, name

    def read(self, name: str) -> Classes:
        if name in self.narrowed:
            return self.narrowed[name]
        return self.fact(self.variable(name)) | (ONLY_PLAIN if name in self.inputs else NO_CLASSES)

    def failure(self, message: str, at: ast.AST, *values: ast.expr, kind: str = "") -> ast.expr:
        return self.typed(fail(message, at, *map(self.visit, values), kind=kind), ())

    def once(self, question: Hashable, value: ast.AST, answer: Callable[[], Answer]) -> Answer:
        """Ask about a written value's classes once in a pass, as there may be hundreds of them.

        What is learnt later in this pass shows in the next.
        """
        key = question, self.of(value), self.module
        if key not in self.answers:
            self.answers[key] = answer()
        return self.answers[key]  # type: ignore[no-any-return]

    def is_object(self, number: int) -> bool:
        """Whether its values have attributes, as a container doesn't."""
        return number != PLAIN and self.program.classes[number].base == "object"

    def attribute(self, number: int, name: str) -> Classes:
        return self.fact((number, name)) | self.fact((number, ANY_NAME))

    def item(self, value: ast.expr, name: str) -> ast.expr:
        """An attribute of a written value, as an item of it."""
        found = ast.copy_location(ast.Subscript(value, ast.Constant(name), ast.Load()), value)

        def held() -> tuple[bool, Classes]:
            objects = set(filter(self.is_object, self.of(value)))
            others = self.items if self.of(value) - objects else NO_CLASSES
            sure = bool(objects) and objects == self.of(value)
            return not sure, others.union(*(self.attribute(number, name) for number in objects))

        found.dotted, classes = self.once(("item", name), value, held)  # type: ignore[attr-defined]
        return self.typed(found, classes)

    def store(self, owner: ast.expr, name: str, value: ast.expr) -> None:
        """Note that an attribute of a written value is set."""

        def note() -> None:
            for number in self.of(owner):
                if not self.is_object(number):
                    self.held(value)
                    continue
                compared = name in (self.program.classes[number].compared or ())
                for key in (name, ALL_NAMES, *[UNCOMPARED] * (not compared)):
                    self.widen((number, key), self.of(value))

        self.once(("store", name, self.of(value)), owner, note)

    def misfit(self, at: ast.AST, message: str, fix: str, sure: bool) -> ast.expr:
        if sure:
            self.refuse(at, message, fix)
        return self.failure(message, at)

    @contextmanager
    def inside(self, target: Def) -> Iterator[None]:
        outer = self.within, self.module
        self.within, self.module = target.within, target.module
        yield
        self.within, self.module = outer

    def defined(self, *names: str) -> bool:
        """Whether a class of the rules' own has one of these methods."""
        owners = (owner for owner in self.program.owners.values() if not owner.module)
        return any(name in owner.methods for owner in owners for name in names)

    def owner_of(self, number: int) -> UserClass | None:
        owner = self.program.owners.get(number)
        # To its own file, one of the library's containers is the plain dict or list.
        plain = owner and owner.module == self.module != "" and owner.cls.base != "object"
        return None if plain else owner

    def special(self, number: int, name: str) -> Method | None:
        if isinstance(target := self.program.targets.get(number), UserClass):
            return target.method(of_class(name))
        owner = self.owner_of(number)
        return owner.method(name) if owner else None

    def has_special(self, value: ast.AST, *names: str) -> bool:
        """Whether a class that the written value may have has one of these methods."""
        found = (self.special(number, name) for number in self.of(value) for name in names)
        return self.once(names, value, lambda: any(found))

    # Writing

    @overload
    def visit(self, node: ast.expr) -> ast.expr: ...

    @overload
    def visit(self, node: ast.AST) -> Any: ...

    def visit(self, node: ast.AST) -> Any:
        return self.rewrites.get(type(node), ClassFlow.copied)(self, node)

    def copied(self, node: Node) -> Node:
        fields: dict[str, Any] = {}
        for name, value in ast.iter_fields(node):
            if isinstance(value, list):
                value = [self.visit(x) if isinstance(x, ast.AST) else x for x in value]
            elif isinstance(value, ast.AST) and value._fields:
                value = self.visit(value)
            fields[name] = value
        return ast.copy_location(type(node)(**fields), node)

    def temporary(self, statement: bool = False) -> str:
        """A lambda's parameter, or a variable for a `statement` to set."""
        self.count += 1
        return f"#t{self.count}" if statement and not self.function else f"t{self.count}.#"

    @contextmanager
    def assuming(self, known: Mapping[str, Classes]) -> Iterator[None]:
        outer, self.narrowed = self.narrowed, self.narrowed | dict(known)
        yield
        self.narrowed = outer

    def let(self, values: list[ast.expr], body: Callable[..., ast.expr]) -> ast.expr:
        """Evaluate written values once, in order. `body` gets a name for each, not yet written."""
        settled = [_is_settled(value) for value in values]
        names = [
            x if known else load(self.temporary(), x)
            for x, known in zip(values, settled, strict=True)
        ]
        bound = {n.id: x for n, x in zip(names, values, strict=True) if n is not x}  # type: ignore[attr-defined]
        classes = {
            n.id: self.of(x) for n, x in zip(names, values, strict=True) if isinstance(n, ast.Name)
        }
        with self.assuming(classes):
            result = body(*names)
        return self.applied(bound, result)

    def applied(self, bound: dict[str, ast.expr], body: ast.expr) -> ast.expr:
        """The body, with these names for values. A lambda is left out if it isn't needed."""
        if len(bound) == 1:
            ((name, value),) = bound.items()
            uses = [n for n in ast.walk(body) if isinstance(n, ast.Name) and n.id == name]
            if len(uses) == 1 and uses[0] is body:
                return value
            if len(uses) == 1 and _put_first(body, uses[0], value):
                return body
        if not bound:
            return body
        whole = ast.Call(function(bound, body), list(bound.values()), [])
        return self.typed(ast.copy_location(whole, body), self.of(body))

    def either(self, test: ast.expr, one: ast.expr, other: ast.expr) -> ast.expr:
        """`one if test else other`, of written values."""
        whole = ast.copy_location(ast.IfExp(test, one, other), test)
        return self.typed(whole, self.of(one) | self.of(other))

    def grouped(self, value: ast.AST, key: Callable[[int], Key]) -> dict[Key, Classes]:
        """The value's classes, by what each makes of something. A plain value's group is last."""
        groups: dict[Key, list[int]] = {}
        for number in sorted(self.of(value) or ONLY_PLAIN):
            groups.setdefault(key(number), []).append(number)
        ordered = sorted(groups.items(), key=lambda group: PLAIN in group[1])
        return {name: frozenset(numbers) for name, numbers in ordered}

    def switch(
        self,
        value: ast.expr,
        key: Callable[[int], Key],
        write: Callable[[Key, Any], ast.expr],
        question: Hashable = None,
    ) -> ast.expr:
        """Write an expression for each group of a written value's classes.

        A `question` names the key, so that it is asked only `once`.
        """
        grouping = partial(self.grouped, value, key)
        groups = self.once(question, value, grouping) if question else grouping()

        result = self.let([value], lambda name: self.branches(name, groups, write, self.either))
        return result if self.of(value) else self.typed(result, ())

    def branches(
        self,
        name: Any,
        groups: Mapping[Key, Classes],
        write: Callable[[Key, Any], Any],
        either: Callable[[ast.expr, Any, Any], Any],
    ) -> Any:
        """The tests halve the groups, so that their depth stays low however many there are."""
        keys = list(groups)
        if len(keys) == 1:
            known = {name.id: groups[keys[0]] & self.read(name.id)} if hasattr(name, "id") else {}
            with self.assuming(known):
                return write(keys[0], name)
        first, rest = ({key: groups[key] for key in half} for half in _halves(keys))
        numbers = tuple(sorted(NO_CLASSES.union(*first.values())))
        test = call("_isa", name, copy.copy(name), constant(numbers))
        return either(test, *(self.branches(name, half, write, either) for half in (first, rest)))


def _halves(keys: list[Key]) -> tuple[list[Key], list[Key]]:
    return keys[: len(keys) // 2], keys[len(keys) // 2 :]


def _is_settled(node: ast.expr) -> bool:
    """Whether no expression can change what this gives. Only a call can set a global."""
    return isinstance(node, ast.Constant) or (isinstance(node, ast.Name) and not is_global(node.id))


def _put_first(node: ast.expr, old: ast.expr, new: ast.expr) -> bool:
    """Replace a part of an expression, if that is the first to be evaluated."""
    match node:
        case ast.Call(ast.Name(name), [first, *_] as args) if name != "_print":
            if first is old:
                args[0] = new
        case ast.Subscript(first):
            if first is old:
                node.value = new
        case ast.BinOp(first) | ast.Compare(first):
            if first is old:
                node.left = new
        case _:
            return False
    return first is old or _put_first(first, old, new)
