"""Values as `sweep trace` prints them: as Python would, but cut short where they are long."""

import re
import reprlib
from collections.abc import Iterator, MappingView
from itertools import islice
from typing import Any

from sweep.chance.bag import Bag
from sweep.rules.runtime.sets import Set

VALUE_WIDTH = 400
MOST_ITEMS = 60

_ADDRESS = re.compile(r" at 0x\w+(?=>)")  # in an object's default text; it varies between runs


class _Display(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 3
        self.maxlist = self.maxtuple = self.maxdict = MOST_ITEMS
        self.maxstring = self.maxother = self.maxlong = VALUE_WIDTH

    def repr_dict(self, items: dict[Any, Any], level: int) -> str:
        if items and level <= 0:
            return "{...}"
        # In the dict's own order, which the rules can see: the library would sort it.
        pairs = islice(items.items(), MOST_ITEMS)
        shown = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in pairs]
        return "{" + ", ".join(shown + ["..."] * (len(items) > MOST_ITEMS)) + "}"

    def repr_instance(self, value: Any, level: int) -> str:
        if isinstance(value, Bag):
            return f"Bag({self.repr_dict(dict(value.items_in_order()), level)})"
        if isinstance(value, Set) and value:
            return "{" + self.repr_list(list(value), level)[1:-1] + "}"
        if isinstance(value, MappingView):
            return f"{type(value).__name__}({self.repr_list([*value], level)})"  # type: ignore[misc]
        if isinstance(value, Iterator):
            return "<iterator>"
        return _ADDRESS.sub("", super().repr_instance(value, level))


_DISPLAY = _Display()


def display(value: Any) -> str:
    """A value as short text. It never consumes an iterator."""
    text = _DISPLAY.repr(value)
    return text if len(text) <= VALUE_WIDTH else f"{text[:VALUE_WIDTH]}..."
