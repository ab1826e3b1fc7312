"""What the stages of lowering share: the functions and classes of one program."""

import ast
import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sweep.chance.objects import Class
from sweep.rules.core import call, constant
from sweep.rules.signature import Signature

Refuse = Callable[[ast.AST, str, str], None]

SELF = ".#self"  # a closure's first parameter: its value, which holds its frames and defaults
ROOT_EXCEPTION = "BaseException"
STEP = "#step"  # the name of each closure that is an iterator


@dataclass(eq=False)
class Def:
    """A function at the top level, with its names resolved and nothing else lowered.

    Its `node` has a plain parameter for each of `written`, after SELF if it is a `closure`.
    `defaults` gives those that are constants or globals; a closure's value holds the rest.
    """

    node: ast.FunctionDef
    shown: str
    written: ast.arguments
    defaults: Mapping[str, ast.expr | None]
    closure: bool = False
    module: str = ""  # of the library
    within: tuple["Def", ...] = ()  # if it is a copy of that: the copies that lead to it

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def signature(self) -> Signature:
        return Signature.of(self.written)


@dataclass(frozen=True)
class Method:
    """`kind` is "plain", "staticmethod", "classmethod", "property" or "setter"."""

    function: str
    kind: str


@dataclass(frozen=True)
class DataField:
    """A dataclass's. Its `default` and `factory` name the globals that hold those."""

    default: ast.expr | None = None
    factory: str = ""
    init: bool = True
    repr: bool = True
    compare: bool = True
    kw_only: bool = False


@dataclass(eq=False)
class UserClass:
    """A class of the rules or of the library. `always` are attributes that each instance has."""

    name: str
    cls: Class
    parent: "UserClass | None" = None
    module: str = ""
    methods: dict[str, Method] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)
    fields: dict[str, DataField] | None = None
    always: set[str] = field(default_factory=set)
    frozen: bool = False
    inherited: set[str] = field(default_factory=set)  # methods that the front end wrote for it
    hashed: bool = False  # its own `__hash__` lets it be a key, though it isn't frozen
    takes_any: bool = False  # its own `__eq__` doesn't test the other's class
    abstract: set[str] | None = None  # the methods that it still lacks, if it comes from `ABC`

    @property
    def lineage(self) -> Iterator["UserClass"]:
        yield self
        if self.parent:
            yield from self.parent.lineage

    @property
    def is_exception(self) -> bool:
        return any(owner.cls.name == ROOT_EXCEPTION for owner in self.lineage)

    def method(self, name: str) -> Method | None:
        """The one that an instance sees, unless a variable of a nearer class hides it."""
        for owner in self.lineage:
            if name in owner.methods or name in owner.variables:
                return owner.methods.get(name)
        return None

    def variable(self, name: str) -> str:
        """The global that holds one of its own variables."""
        return f"{self.name.removeprefix('$class ')}:{name}"


@dataclass(frozen=True)
class Bound:
    """A method that is held as a value, with its instance."""

    name: str


# What calling a value calls. A `str` is a built-in's name in the core.
Target = Def | UserClass | Bound | str


class Program:
    def __init__(self, refuse: Refuse, prints: bool) -> None:
        self._refuse, self.prints = refuse, prints
        self.refused = False
        self.reflects = self.catches = self.tries_attributes = False  # as in `Namespace`
        self.numbers = itertools.count()
        self.keeps_iterators = True  # whether one that is stored becomes a closure
        self.defs: dict[str, Def] = {}
        self.user_classes: dict[str, UserClass] = {}
        self.classes: dict[int, Class] = {}
        self.owners: dict[int, UserClass] = {}  # by the number of their instances' class
        self.targets: dict[int, Target] = {}  # by the number of the class of their value
        self.members: set[str] = set()  # any name that a method or an attribute may have
        self.keys: set[str] = set()  # any that a dict's key may have
        self.stored: set[str] = set()  # the attributes that are assigned anywhere
        self._keyed: dict[Hashable, Class] = {}

    def refuse(self, node: ast.AST, message: str, fix: str) -> None:
        self.refused = True
        self._refuse(node, message, fix)

    def add_class(self, key: Hashable, name: str, **how: Any) -> Class:
        """The class with this key, which is made if it is new."""
        if key not in self._keyed:
            cls = self._keyed[key] = Class(len(self.classes) + 1, name.partition("@")[0], **how)
            self.classes[cls.number] = cls
        return self._keyed[key]

    def value_class(self, target: Target) -> Class:
        """The class of the value that stands for a function, a class or a bound method."""
        match target:
            case Def(shown=name) if name == STEP:
                cls = self.add_class(
                    target.name, "iterator", role="iterator", hashable=False, copying="refuse"
                )
            case Def(shown=name, closure=closure):
                cls = self.add_class(
                    target.name, name, role="function", compared=None if closure else ()
                )
            case UserClass():
                cls = self.add_class(
                    ("class", target.name), target.cls.name, role="class", compared=()
                )
            case Bound(name):
                cls = self.add_class(target, name, role="method", compared=("self",))
            case str():
                cls = self.add_class(target, target[1:], role="function", compared=())
        self.targets[cls.number] = target
        return cls

    @property
    def absent(self) -> Class:
        """The class of what a variable or a parameter holds in place of no value."""
        return self.add_class("absent", "that is unset", role="value", compared=())


def of_class(special: str) -> str:
    """The name of a special method that serves the class itself, as in `len(Suit)`."""
    return f"__class_{special[2:]}"


def make(cls: Class, at: ast.AST, *items: ast.expr, **attributes: ast.expr) -> ast.Call:
    """A call that gives a new value of this class."""
    keywords = [ast.copy_location(ast.keyword(*pair), at) for pair in attributes.items()]
    return call("_new", at, constant(tuple(cls)), *items, keywords=keywords)


def fail(message: str, at: ast.AST, *values: ast.expr, kind: str = "") -> ast.Call:
    """A call that fails the trial. Each `{}` stands for the kind of one of the values.

    `kind` is the exception that the rules can catch it as.
    """
    keywords = [ast.copy_location(ast.keyword("kind", ast.Constant(kind)), at)] if kind else []
    return call("_fail", at, ast.Constant(message), *values, keywords=keywords)
