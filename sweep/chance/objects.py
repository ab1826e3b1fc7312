"""Values that have a class: instances, functions, and containers such as a Counter.

None of them has a method here. The front end has turned each method into a plain function.
"""

import re
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple, NoReturn

from sweep.errors import RuleError

_SERIALS = count()


class Class(NamedTuple):
    """All that an engine knows of a class. It is plain data, so that the core can spell it out.

    `base` is "object", "dict", "list" or "tuple". `role` is "instance", "function", "class",
    "iterator", "method" for a bound one, or "frame" for the variables that a closure shares.

    `peers` is None unless it has its own `__eq__`, and then numbers the other classes to which that
    may say yes. `stands_for` is "int" or "str" for an enum whose members equal their values, and
    "set" for a frozenset; their first compared attribute is that value.
    """

    number: int
    name: str
    base: str = "object"
    role: str = "instance"
    fields: tuple[str, ...] | None = None  # those that its text shows; None for all
    compared: tuple[str, ...] | None = None  # by `==`; None if it equals only itself
    ordered: tuple[str, ...] | None = None  # by `<`; None if it has no order
    hashable: bool = True
    frozen: bool = False
    whole: bool = False  # `==` compares all of its attributes
    own_truth: bool = False  # it has `__len__` or `__bool__`
    own_text: str = ""  # the core's name for its `__repr__`
    enum: bool = False
    peers: tuple[int, ...] | None = None
    stands_for: str = ""
    copying: str = "share"  # what the `copy` module does with one: "share", "copy" or "refuse"

    @property
    def one(self) -> str:
        """An instance of it, for a message: "a Card", "an Orc" or "a Unit"."""
        vowel = re.match(r"[aeio]|u[^aeiou]{2}", self.name, re.IGNORECASE)
        return f"{'an' if vowel else 'a'} {self.name}"

    @property
    def single(self) -> bool:
        """Whether all of its values are one and the same, as those of a plain function are."""
        return self.role != "instance" and self.compared == ()


class Instance:
    """Its attributes are its items. `serial` gives the order in which instances were made.

    An engine that can't keep that order puts there a function that refuses to give it.
    """

    __slots__ = ("attributes", "cls", "serial")
    __iter__ = __contains__ = __reversed__ = None  # or Python would try `[0]`, `[1]` and so on

    def __init__(self, cls: Class, attributes: dict[str, Any]) -> None:
        self.cls, self.attributes = cls, attributes
        self.serial: int | Callable[[], NoReturn] = next(_SERIALS)

    def __repr__(self) -> str:
        """Not for users. It is the same only for two that no rule can tell apart but by `is`."""
        return f"<{self.cls.number} {self.attributes if self.is_value else id(self)}>"

    @property
    def is_value(self) -> bool:
        """Whether it can never change, and equals any other with the same attributes."""
        cls = self.cls
        return cls.single or (cls.frozen and cls.compared == tuple(self.attributes) and cls.whole)

    def __getitem__(self, name: str) -> Any:
        try:
            return self.attributes[name]
        except KeyError:
            raise lacking(self.cls, name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        self.attributes[name] = value

    def __bool__(self) -> bool:
        if self.cls.own_truth:
            raise RuleError(f"{self.cls.one} can't be tested here; wrap it in bool(...)")
        return True

    def key(self, names: tuple[str, ...] | None) -> tuple[Any, ...]:
        return tuple([self[name] for name in names or ()])

    def __eq__(self, other: object) -> bool:
        cls = self.cls
        if not is_of(other, cls):
            return _equals_unlike(self, other)
        if self is other or cls.compared is None:
            return self is other
        assert isinstance(other, Instance)
        if cls.role == "method":
            return self["self"] is other["self"]
        return self.key(cls.compared) == other.key(cls.compared)

    def __hash__(self) -> int:
        cls = self.cls
        if not cls.hashable:
            raise RuleError(f"{cls.one} can change, so it can't be a key; add `frozen=True`")
        if cls.role == "method":
            return id(self["self"])
        if cls.stands_for:
            return hash(plain(self))
        return id(self) if cls.compared is None else hash(self.key(cls.compared))

    def __index__(self) -> int:
        if self.cls.stands_for != "int":
            raise RuleError("a position must be a whole number, not an instance")
        return plain(self)  # type: ignore[no-any-return]

    def sides(self, other: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """What `<` compares."""
        cls = self.cls
        if cls.enum and cls.stands_for:
            return (plain(self),), (plain(other),)
        if cls.ordered is None:
            fix = "compare an attribute, give `key=`, or use `@dataclass(order=True)`"
            raise RuleError(f"{cls.one} has no order; {fix}")
        if not is_of(other, cls):
            raise RuleError(f"{cls.one} is in order only with another {cls.name}")
        return self.key(cls.ordered), other.key(cls.ordered)

    def __lt__(self, other: Any) -> bool:
        ours, theirs = self.sides(other)
        return ours < theirs

    def __le__(self, other: Any) -> bool:
        ours, theirs = self.sides(other)
        return ours <= theirs

    def __gt__(self, other: Any) -> bool:
        ours, theirs = self.sides(other)
        return ours > theirs

    def __ge__(self, other: Any) -> bool:
        ours, theirs = self.sides(other)
        return ours >= theirs


class DictInstance(dict[Any, Any]):
    """A Counter or a defaultdict. `extra` is its factory."""

    __slots__ = ("cls", "extra")
    cls: Class
    extra: Any

    def __eq__(self, other: object) -> bool:
        if self.cls.compared is not None and is_of(other, self.cls):
            assert isinstance(other, dict)  # two Counters, to which a missing key is a 0
            return all(self.get(key, 0) == other.get(key, 0) for key in (*self, *other))
        return dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class ListInstance(list[Any]):
    """A deque, which equals no plain list. `extra` is its greatest length."""

    __slots__ = ("cls", "extra")
    cls: Class
    extra: Any

    def __eq__(self, other: object) -> bool:
        return type(other) is ListInstance and list.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class TupleInstance(tuple[Any, ...]):
    """A named tuple."""

    cls: Class

    def __repr__(self) -> str:
        return f"<{self.cls.number} {tuple(self)}>"


CLASSED = frozenset((Instance, DictInstance, ListInstance, TupleInstance))


def new(spelt: tuple[Any, ...], /, *items: Any, **attributes: Any) -> Any:
    """A value of this class. A dict or a list starts empty, and its one item is its `extra`."""
    cls = spelt if type(spelt) is Class else tuple.__new__(Class, spelt)
    if cls.base == "object":
        return Instance(cls, attributes)
    made: Any
    if cls.base == "tuple":
        made = TupleInstance(items)
    else:
        made = DictInstance() if cls.base == "dict" else ListInstance()
        (made.extra,) = items
    made.cls = cls
    return made


def is_of(value: Any, cls: Class) -> bool:
    return type(value) in CLASSED and value.cls.number == cls.number


def plain(value: Any) -> Any:
    """The value that this stands for, which is most often itself."""
    if type(value) is not Instance or not value.cls.stands_for:
        return value
    held = value.key(value.cls.compared)[0]
    return held if value.cls.enum else frozenset(held)


def _equals_unlike(one: Instance, other: Any) -> bool:
    """`==` with a value of another class. Either side's own `__eq__` may be asked."""
    verdicts = set()
    for a, b in ((one, other), (other, one)) if type(other) in CLASSED else ():
        if b.cls.number in (a.cls.peers or ()):
            verdicts.add(_agree(a, b))
        elif a.cls.peers is not None:
            verdicts.add(False)
    if None in verdicts or len(verdicts) > 1:
        fix = "begin `__eq__` with a test by isinstance(), and compare the attributes yourself"
        raise RuleError(f"`==` is unclear for {one.cls.one} and {other.cls.one}", fix=fix)
    return any(verdicts) or bool(one.cls.stands_for and plain(one) == plain(other))


def _agree(a: Instance, b: Any) -> bool | None:
    """What the first's `__eq__` says, or None if that takes a property or a class's variable."""
    theirs = b.attributes if type(b) is Instance else dict(zip(b.cls.fields, b, strict=True))
    names = a.cls.compared or ()
    return all(a[name] == theirs[name] for name in names) if theirs.keys() >= {*names} else None


def are_alike(a: Any, b: Any) -> bool:
    """Whether one of two equal values can stand in for the other."""
    if a is b or (isinstance(a, (int, float, str)) and isinstance(b, (int, float, str))):
        return a is b or a == b
    if type(a) is not type(b) or (type(a) in CLASSED and not is_of(b, a.cls)):
        return False
    if type(a) is Instance:
        fixed = (a.cls.frozen or a.cls.whole) and a.attributes.keys() == b.attributes.keys()
        return a.cls.single or (fixed and all(are_alike(a[x], b[x]) for x in a.attributes))
    return isinstance(a, tuple) and len(a) == len(b) and all(map(are_alike, a, b))


def unmangled(name: str) -> str:
    """An attribute as it is written: Python keeps a Card's `__x` as `_Card__x`."""
    return re.sub(r"\b_[A-Z][A-Za-z0-9]*(?=__)", "", name)


def lacking(cls: Class, name: str) -> RuleError:
    name = unmangled(str(name))  # `[]` may have given a number
    if cls.role == "frame":
        return RuleError(f"`{name.rpartition('.')[2]}` is used before it is set")
    if cls.role in ("instance", "iterator"):
        return RuleError(f"this {cls.name} has no attribute `{name}`").like("AttributeError")
    error = RuleError(f"the {cls.role} {cls.name} has no attribute `{name}`")
    return error.like("AttributeError") if cls.role == "class" else error
