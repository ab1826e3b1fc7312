"""Values as text: as Python would write them, but for `sweep trace` cut short where long."""

import re
import reprlib
from collections.abc import Callable, Iterator, MappingView
from itertools import islice
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.caps import MAX_ITEMS, MAX_NESTING, check_size
from sweep.chance.objects import DictInstance, Instance, ListInstance, TupleInstance, unmangled
from sweep.errors import RuleError
from sweep.rules.values.sets import Set

VALUE_WIDTH = 400
MOST_ITEMS = 60

_ADDRESS = re.compile(r" at 0x\w+(?=>)")  # in an object's default text; it varies between runs

# Gives the text of a value whose class has a `__repr__`.
Describe = Callable[[Any], str]


class _Display(reprlib.Repr):
    def __init__(self, describe: Describe | None, levels: int, items: int, width: int) -> None:
        super().__init__()
        self.describe, self.maxlevel = describe, levels
        self.maxlist = self.maxtuple = self.maxdict = items
        self.maxstring = self.maxother = self.maxlong = width
        self.shown = 0

    def repr1(self, x: Any, level: int) -> str:
        self.shown += 1
        check_size(self.shown)
        return super().repr1(x, level)

    def repr_dict(self, items: dict[Any, Any], level: int) -> str:
        if items and level <= 0:
            return "{...}"
        # In the dict's own order, which the rules can see: the library would sort it.
        pairs = islice(items.items(), self.maxdict)
        shown = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in pairs]
        return "{" + ", ".join(shown + ["..."] * (len(items) > self.maxdict)) + "}"

    def repr_instance(self, value: Any, level: int) -> str:
        if isinstance(value, (Instance, DictInstance, ListInstance, TupleInstance)):
            return self.classed(value, level)
        if isinstance(value, Bag):
            return f"Bag({self.repr_dict(dict(value.items_in_order()), level)})"
        if isinstance(value, Set) and value:
            return "{" + self.repr_list(list(value), level)[1:-1] + "}"
        if isinstance(value, MappingView):
            return f"{type(value).__name__}({self.repr_list([*value], level)})"  # type: ignore[misc]
        if isinstance(value, Iterator):
            return "<iterator>"
        return _ADDRESS.sub("", super().repr_instance(value, level))

    def classed(self, value: Any, level: int) -> str:
        cls = value.cls
        if cls.role == "iterator":
            return "<iterator>"
        if cls.role != "instance":
            return f"<{cls.role} {cls.name}>"
        if cls.own_text and self.describe:
            return self.describe(value)
        if cls.enum:
            return f"{cls.name}.{value['name']}"
        if isinstance(value, dict):
            return f"{cls.name}({self.repr_dict(value, level)})"
        if isinstance(value, ListInstance):
            most = f", maxlen={value.extra}" * (value.extra is not None)
            return f"{cls.name}({self.repr_list(value, level)}{most})"
        if level <= 0:
            return f"{cls.name}(...)"
        known = (
            value.attributes if cls.base == "object" else dict(zip(cls.fields, value, strict=True))
        )
        names = [
            x for x in (known if cls.fields is None else cls.fields) if x in known and x[0] != "#"
        ]
        shown = (f"{unmangled(name)}={self.repr1(known[name], level - 1)}" for name in names)
        return f"{cls.name}({', '.join(shown)})"


def display(value: Any, describe: Describe | None = None) -> str:
    """A value as short text. It never consumes an iterator."""
    text = _Display(describe, 3, MOST_ITEMS, VALUE_WIDTH).repr(value)
    return text if len(text) <= VALUE_WIDTH else f"{text[:VALUE_WIDTH]}..."


def in_full(value: Any) -> str:
    """A value as `repr` gives it."""
    return _Display(_undescribed, MAX_NESTING, MAX_ITEMS, 2 * MAX_ITEMS).repr(value)


def _undescribed(value: Any) -> str:
    fix = "join the texts of the items: `', '.join(str(x) for x in items)`"
    raise RuleError(f"outside print(), {value.cls.one} has no text inside another value; {fix}")
