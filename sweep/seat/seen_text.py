"""What one seat sees of a face-down game, as text. `paused/sights.py` has it as hashes."""

import random
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.caps import check_size
from sweep.chance.objects import Instance, TupleInstance, new, unmangled
from sweep.engines.paused.sights import VIEWS, is_token
from sweep.rules.values.describing import display
from sweep.rules.values.sets import Set
from sweep.seat.menu import by_text


class Sights:
    """An instance that can change has a name, such as `Unit#2`, that tells nothing else of it.

    All know the `cast`, which the set-up makes, so those are numbered as they are made. Any other
    is numbered as the seat meets it.
    """

    def __init__(self, cast: Iterable[Instance]) -> None:
        self.cast, self.counts = Counter(x.cls.number for x in cast), Counter[str]()
        self.names: dict[int, tuple[Instance, str]] = {}  # which keeps each `id` in use
        self.last_seen: dict[str, str] = {}
        self.met, self.parts = set[str](), count()  # in the latest look
        self.luck = random.Random(0)

    def new(self, /, *args: Any, **attributes: Any) -> Any:
        """In place of the built-in."""
        made = new(*args, **attributes)
        if type(made) is Instance and self.cast[made.cls.number]:
            self.cast[made.cls.number] -= 1
            self._name(made)
        return made

    def shown(self, value: Any, in_full: bool) -> str:
        """As it is revealed, or else as it is chosen."""
        self.met, self.parts = set(), count()
        return self._text(value, in_full)

    def offered(self, options: list[Any]) -> list[str]:
        self.met, self.parts = set(), count()
        return self._in_any_order(options, lambda x: self._text(x, False))

    def _name(self, x: Instance) -> str:
        if id(x) not in self.names:
            self.counts[x.cls.name] += 1
            self.names[id(x)] = x, f"{x.cls.name}#{self.counts[x.cls.name]}"
        return self.names[id(x)][1]

    def _in_any_order(self, items: list[Any], text: Callable[[Any], str]) -> list[str]:
        """Their texts. They are met at random, or new names would give their order away."""
        texts = {n: text(items[n]) for n in self.luck.sample(range(len(items)), len(items))}
        return [texts[n] for n in range(len(items))]

    def _text(self, x: Any, in_full: bool) -> str:
        check_size(next(self.parts))

        def text(item: Any) -> str:
            return self._text(item, in_full)

        def fields(named: Iterable[tuple[str, Any]]) -> str:
            return f"({', '.join(f'{unmangled(name)}={text(item)}' for name, item in named)})"

        def unordered(items: Iterable[Any], text: Callable[[Any], str] = text) -> str:
            return "{" + ", ".join(sorted(self._in_any_order([*items], text), key=by_text)) + "}"

        if isinstance(x, (dict, Bag)):
            entries = x.items() if isinstance(x, dict) else x.items_in_order()
            return unordered(entries, lambda entry: ": ".join(map(text, entry)))
        if isinstance(x, Set):
            return unordered(x)
        if isinstance(x, TupleInstance):
            return x.cls.name + fields(zip(x.cls.fields or (), x, strict=True))
        if isinstance(x, (list, tuple)):
            return ("[{}]" if isinstance(x, list) else "({})").format(", ".join(map(text, x)))
        if type(x) is not Instance or x.cls.role != "instance" or x.cls.enum:
            return repr(x) if isinstance(x, str) else display(x)
        if x.cls.name in VIEWS:  # the game fails here, if it is revealed
            return f"<{x.cls.name}>"
        if x.cls.stands_for == "set":
            return unordered(x["members"])
        written = {name: at for at, name in enumerate(x.cls.fields or ())}
        named = sorted(x.attributes.items(), key=lambda a: (written.get(a[0], len(written)), a[0]))
        if is_token(x.cls):
            return x.cls.name + fields(named)
        again = (name := self._name(x)) in self.met
        self.met.add(name)
        if again or not in_full:
            return name
        self.last_seen[name] = name + fields(named)
        return self.last_seen[name]
