"""Python's operators, built-ins and methods, under the caps."""

from collections.abc import Callable, ItemsView, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from operator import and_, itemgetter, or_, sub, xor
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.caps import (
    BUILDING_WORK,
    BULK,
    KEYED_BULK,
    MAX_BULK_ITEMS,
    MAX_INT_BITS,
    MAX_ITEMS,
    MAX_RANGE,
    QUICK_SCAN,
    SURELY_REPLAYED,
    check_size,
)
from sweep.chance.nesting import Vast, guard_size
from sweep.chance.objects import Instance, new
from sweep.chance.tokens import kind_of, whole
from sweep.errors import RuleError, Runaway
from sweep.rules.values import text_methods, with_classes
from sweep.rules.values.describing import Describe
from sweep.rules.values.sets import Set

Binary = Callable[[Any, Any], Any]

_INT_LIMIT = 1 << MAX_INT_BITS
_SEQUENCES = (list, tuple, str)
_TOO_BIG = f"a whole number may have at most {MAX_INT_BITS} bits (about 1e301)"


class Operations:
    """Each operation that could run away.

    It counts the `bulk` that one trial has built, and keeps running totals of its `work` and of
    the items `built` where the native engine would allocate them too.
    """

    def __init__(self) -> None:
        self.bulk = self.work = self.built = 0
        self.outgrown_at = SURELY_REPLAYED
        self.describe: Describe | None = None  # set while `sweep trace` runs a print

    def begin(self) -> None:
        """Start a trial."""
        self.bulk, self.outgrown_at = 0, self.built + SURELY_REPLAYED

    def operators(self) -> dict[str, Binary]:
        """Those that could run away, by their names in `ast`."""
        on_sets = {"Sub": sub, "BitOr": or_, "BitAnd": and_, "BitXor": xor}
        table = {name: self.combining(operation) for name, operation in on_sets.items()}
        table |= {"Add": self.add, "Mult": self.multiply}
        return table | {"Mod": _modulo, "Pow": _power, "LShift": _shift}

    def table(self) -> dict[str, Any]:
        """The operations that `guard` writes calls of, by their names less the leading `_`."""
        return {
            **self.operators(),
            **{f"i{name}": _in_place(operation) for name, operation in self.operators().items()},
            "iAdd": self.add_to,
            "slice": slice,
            "guard_size": guard_size,
            "contains": self.contains,
            "room": _room,
            "spliced": lambda items: _Spliced(items, self),
            "made": self.made,
            "fetch": lambda items, index: (items, index, items[index]),
            "update": _update,
            "concat": self.concat,
            "format": self.format,
            "dotted": with_classes.dotted,
        }

    def made(self, value: Any) -> Any:
        """A new value, once it is known to be within the caps."""
        if isinstance(value, int):
            if not -_INT_LIMIT < value < _INT_LIMIT:
                raise RuleError(_TOO_BIG)
        elif isinstance(value, Bag):
            self.build(len(value.kinds), KEYED_BULK)
        elif isinstance(value, (dict, Set)):
            self.build(len(value), KEYED_BULK)
        elif isinstance(value, (list, tuple)):
            self.build(len(value))
        elif isinstance(value, str):
            self.charge(len(value))
        return value

    def build(self, items: int, each: int = 1) -> None:
        self.built += items
        self.toil(items * each * BUILDING_WORK)
        if items > BULK:
            self.charge(items, each)

    def toil(self, work: int) -> None:
        """Count work other than a scan, which is all that the native engine counts.

        Its arena fills before this starts, so it never finishes a trial that fails here.
        """
        if self.built > self.outgrown_at:
            self.work += work

    def charge(self, items: int, each: int = 1) -> None:
        if items > BULK:
            check_size(items)
            self.spend(items * each)

    def spend(self, bulk: int) -> None:
        self.bulk += bulk
        if self.bulk > MAX_BULK_ITEMS:
            raise Runaway(f"one trial may build at most {MAX_BULK_ITEMS:,} items in all")

    def add(self, a: Any, b: Any) -> Any:
        total = a + b
        if type(total) is int and -_INT_LIMIT < total < _INT_LIMIT:
            return total
        return self.made(total)

    def add_to(self, a: Any, b: Any) -> Any:
        if not isinstance(a, list):
            return self.add(a, b)
        self.extend(a, b)
        return a

    def multiply(self, a: Any, b: Any) -> Any:
        for items, times in ((a, b), (b, a)):
            if isinstance(items, _SEQUENCES) and isinstance(times, int):
                check_size(len(items) * times)
        return self.made(a * b)

    def combining(self, operation: Binary) -> Binary:
        def combine(a: Any, b: Any) -> Any:
            # A dict's views would give Python's own set, whose order varies.
            if type(a) is not int and {"keys", "items"} & {_view(a), _view(b)}:
                raise RuleError("to combine a dict's keys, make them a set first: set(...)")
            return self.made(operation(a, b))

        return combine

    def sum(self, items: Any, start: Any = 0) -> Any:
        # Python's own sum compensates floats from 3.12 on, so it serves only for whole numbers.
        if type(items) in (list, tuple, range) and type(start) is int:
            with suppress(TypeError, OverflowError):
                if type(total := sum(items, start)) is int:
                    self.work += len(items)
                    return self.made(total)
        for item in items:
            start = self.add(start, item)
            self.work += 1
        return start

    def contains(self, item: Any, items: Any) -> bool:
        item = guard_size(item)
        if isinstance(items, (list, tuple)) and len(items) > BULK:
            try:
                return bool(self.index(items, item) >= 0)
            except ValueError:
                self.work += len(items) // QUICK_SCAN
                return False
        if type(item) is Vast and isinstance(items, ItemsView):
            items = list(items)  # the view knows only real tuples
        return item in items

    def count(self, items: Any, item: Any) -> Any:
        self.skim(items)
        return items.count(guard_size(item))

    def index(self, items: Any, item: Any, *bounds: Any) -> Any:
        position = items.index(guard_size(item), *bounds)
        self.skim(() if bounds else items, None, position)
        return position

    def insert(self, items: Any, position: Any, item: Any) -> None:
        _room(items, 1).insert(position, item)
        self.skim(items, position)

    def pop(self, items: Any, *args: Any) -> Any:
        if not args:
            return items.pop()
        item = items.pop(guard_size(args[0]), *args[1:])
        self.skim(items, args[0])
        return item

    def remove(self, items: Any, item: Any) -> None:
        items.remove(guard_size(item))
        self.skim(items)

    def reverse(self, items: Any) -> None:
        items.reverse()
        self.skim(items)

    def sort(self, items: Any, key: Any = None, reverse: Any = False) -> None:
        if not isinstance(items, list):
            raise RuleError(f"only a list has sort(), not {kind_of(items)}; use sorted(...)")
        if len(items) > BULK:
            self.built += len(items)
            self.toil(len(items) * BUILDING_WORK)
        _sorted(items, key, reverse)

    def skim(self, items: Any, start: Any = None, stop: Any = None) -> None:
        """Count a quick pass over that slice of a long list."""
        if isinstance(items, (list, tuple)) and len(items) > BULK:
            self.work += len(range(len(items))[start:stop]) // QUICK_SCAN

    def distinct(self, items: Any = ()) -> Set:
        made: Set = self.made(Set(items))
        if type(items) is tuple:  # the native engine lays a written set out once
            self.built -= len(made)
        return made

    def listed(self, items: Iterable[Any] = ()) -> list[Any]:
        found = list(islice(items, MAX_ITEMS + 1))
        self.build(len(found))
        return found

    def sorted(self, items: Iterable[Any], **how: Any) -> list[Any]:
        return _sorted(self.listed(items), **how)

    def paired(self, items: Any = (), /, **named: Any) -> Any:
        if not isinstance(items, dict):
            items = ((guard_size(key), value) for key, value in self.listed(items))
        return self.made(dict(items, **named))

    def concat(self, *parts: str) -> str:
        self.charge(sum(map(len, parts)))
        return "".join(parts)

    def format(self, value: Any, spec: str, conversion: int, said: bool) -> str:
        return text_methods.formatted(value, spec, conversion, self.describe, said)

    def text(self, value: Any = "", quoted: bool = False) -> Any:
        return self.made(text_methods.text_of(value, self.describe, quoted))

    def new(self, cls: tuple[Any, ...], /, *items: Any, **attributes: Any) -> Any:
        self.built += 1
        return new(cls, *items, **attributes)

    def drained(self, items: Any) -> Any:
        return self.listed(items) if with_classes.is_lazy(items) else items

    def deepcopy(self, value: Any) -> Any:
        copies: dict[int, Any] = {}
        twin = with_classes.deep(value, copies)
        sizes = [1 if type(part) is Instance else 1 + len(part) for part in copies.values()]
        self.built += sum(sizes)
        self.toil(sum(sizes) * BUILDING_WORK)
        self.spend(sum(sizes) if sum(sizes) > BULK else 0)
        return twin

    def extend(self, items: Any, more: Any) -> None:
        if not isinstance(items, list):
            extend, before = items.extend, len(items.kinds)  # only a Bag has both
            extend(more)
            self.charge(len(items.kinds) - before, KEYED_BULK)
            return
        before = len(items)
        items.extend(more.copy() if more is items else islice(more, MAX_ITEMS + 1))
        check_size(len(items))
        self.charge(len(items) - before)


class _Spliced:
    """A list, as the target of an assignment to a slice of it."""

    def __init__(self, items: Any, operations: Operations) -> None:
        self.items, self.operations = items, operations

    def __getitem__(self, where: slice) -> Any:
        return self.items[where]

    def __setitem__(self, where: slice, more: Iterable[Any]) -> None:
        if not isinstance(self.items, list):
            raise RuleError(f"only a list's slice can be assigned, not {kind_of(self.items)}'s")
        self.items[where] = self.operations.listed(more)
        check_size(len(self.items))


class _Link:
    """Passes on an iterator. CPython checks no depth in a chain of its own, and would crash."""

    def __init__(self, items: Any) -> None:
        self.items = items

    def __iter__(self) -> "_Link":
        return self

    def __next__(self) -> Any:
        return next(self.items)


def enumerated(items: Any, start: Any = 0) -> Any:
    return enumerate(_linked(items), start)


def zipped(*parts: Any) -> Any:
    return zip(*map(_linked, parts), strict=False)


def _linked(items: Any) -> Any:
    return _Link(items) if type(items) in (zip, enumerate) else items


def scanning(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of an iterable, made to count the items that it takes."""

    def scan(caps: Operations, items: Any, **named: Any) -> Any:
        taken = count()
        value = function(map(itemgetter(0), zip(iter(items), taken, strict=False)), **named)
        caps.work += next(taken)
        return value

    return scan


def extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    scan = scanning(pick)

    def call(caps: Operations, *items: Any, key: Any = None, **how: Any) -> Any:
        how["key"] = _guarding(key)
        if key is None and len(items) == 1 and type(items[0]) is list:  # the commonest, made quick
            caps.work += len(items[0])
            return pick(*items, **how)
        return scan(caps, *items, **how) if len(items) == 1 else pick(*items, **how)

    return call


def _guarding(key: Callable[[Any], Any] | None) -> Callable[[Any], Any]:
    return guard_size if key is None else lambda item: guard_size(key(item))


def _sorted(items: list[Any], key: Any = None, reverse: Any = False) -> list[Any]:
    # Before 3.12, Python takes only a number for `reverse`.
    items.sort(key=_guarding(key), reverse=bool(reverse))
    return items


def _view(value: Any) -> str:
    return type(value).__name__.removeprefix("dict_")


def _in_place(operation: Binary) -> Binary:
    def change(a: Any, b: Any) -> Any:
        result = operation(a, b)
        if isinstance(a, list):
            a[:] = result
        elif isinstance(a, dict):
            a.update(result)
        elif isinstance(a, Set):
            a.members = result.members
        else:
            return result
        return a

    return change


def _update(fetched: tuple[Any, Any, Any], value: Any, operation: Binary) -> None:
    items, index, old = fetched
    items[index] = operation(old, value)


def _room(items: Any, more: int = 0) -> Any:
    if isinstance(items, (list, dict)) and len(items) >= MAX_ITEMS:
        check_size(len(items) + more)
    return items


def append(items: Any, item: Any) -> None:
    _room(items, 1).append(item)


def _modulo(a: Any, b: Any) -> Any:
    if isinstance(a, str):
        raise RuleError("`%` works on numbers; for text, use an f-string")
    return a % b


def _power(a: Any, b: Any) -> Any:
    grows = isinstance(a, int) and isinstance(b, int) and b > 0
    if grows and (abs(a).bit_length() - 1) * b > MAX_INT_BITS:
        raise RuleError(_TOO_BIG)
    result = a**b
    if isinstance(result, complex):
        raise RuleError("a negative number has no fractional power")
    if isinstance(result, int) and result.bit_length() > MAX_INT_BITS:
        raise RuleError(_TOO_BIG)
    return result


def _shift(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int) and a and a.bit_length() + b > MAX_INT_BITS:
        raise RuleError(_TOO_BIG)
    return a << b


def first(items: Any, *default: Any) -> Any:
    if not isinstance(items, Iterator):
        raise RuleError(f"next() takes an iterator, not {kind_of(items)}; for a list, write `[0]`")
    for item in items:
        return item
    if not default:
        raise RuleError("next() found nothing; `next(items, None)` allows for that").like(
            "StopIteration"
        )
    return default[0]


def rounded(x: Any, ndigits: Any = None) -> Any:
    if ndigits is not None and abs(whole(ndigits, "round()'s digits")) > 400:
        raise RuleError("round() takes at most 400 digits")
    return round(x, ndigits)


def numbers(*bounds: Any) -> range:
    found = range(*[whole(bound, "a bound of range()") for bound in bounds])
    if found[MAX_RANGE:]:
        raise RuleError(f"a range may hold at most {MAX_RANGE:,} numbers")
    return found
