"""What seats see, as hashes. `native/native_sights.py` gives the very same ones.

A seat can't tell 1 from True or 1.0, a list from a tuple, or one order of a dict or of its options
from another. An instance that can change is known by its number in the *cast*: those that the
set-up made, and those shown to all since. Any other has a number for each seat that has seen it.
"""

import hashlib
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sweep.chance.caps import MAX_NESTING
from sweep.chance.objects import Class, Instance
from sweep.engines.kernels.shared_memory import BITS, blend
from sweep.engines.paused.game import MOST_KINDS, PUBLIC
from sweep.errors import RuleError

# How an instance that can change is seen: in full; as which one it is; or as that if it is in the
# cast, and else by its attributes.
IN_FULL, AS_OPTION, AS_DEALT = range(3)
NOTHING, FRACTION, ITEMS, ENTRIES, OF_CLASS, IN_CAST, MET, CHOICE, REPEAT = (
    blend(1, n) for n in range(9)
)
VIEWS = "dict_keys", "dict_values"  # each holds all of its dict
POSITION_BITS = 17  # of a key's hash, which give way to its position while a dict is sorted


@lru_cache(maxsize=1 << 12)
def text_hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "big") & BITS


def is_token(cls: Class) -> bool:
    """Whether its instances are seen by their attributes alone."""
    return cls.frozen and cls.compared is not None


class Looking:
    """One look at a value. `parts` gathers the hash of each part, after those within it.

    `met` lists a seat and an instance in turn. `tell` shows a seat one more hash.
    """

    def __init__(
        self, cast: list[Any], met: list[Any], seat: int, how: int, tell: Callable[[int, int], None]
    ) -> None:
        self.cast, self.met, self.seat, self.how, self.tell = cast, met, seat, how, tell
        self.parts: list[int] = []
        self.opened: set[int] = set()

    def at(self, x: Any, depth: int = 0) -> int:
        if depth > MAX_NESTING or len(self.parts) >= MOST_KINDS:
            raise RuleError("this is too large, or nested too deeply, for a seat to see")
        self.parts.append(found := self._hash(x, depth + 1))
        return found

    def _hash(self, x: Any, depth: int) -> int:
        if isinstance(x, str):
            return text_hash(x)
        if isinstance(x, float) and not (abs(x) < 1 << 47 and x.is_integer()):
            (bits,) = struct.unpack("q", struct.pack("d", x))
            return blend(FRACTION + (bits < 0), bits & BITS)
        if isinstance(x, (int, float)):
            return int(x) & BITS
        if x is None:
            return NOTHING
        if type(x) is Instance:
            return self._instance(x, depth)
        if not isinstance(x, dict):
            return self._chain(ITEMS, x, depth)
        keys = [self.key_hash(key) >> POSITION_BITS for key in x]
        entries = [
            entry for _, entry in sorted(zip(keys, x.items(), strict=True), key=lambda e: e[0])
        ]
        return self._chain(ENTRIES, [part for entry in entries for part in entry], depth)

    def key_hash(self, x: Any) -> int:
        """It shows nobody anything."""
        return blend(0, Looking(self.cast, self.met, PUBLIC, AS_DEALT, self.tell).at(x))

    def _chain(self, found: int, items: Any, depth: int) -> int:
        for item in items:
            found = blend(found, self.at(item, depth))
        return found

    def _instance(self, x: Instance, depth: int) -> int:
        found = blend(OF_CLASS, x.cls.number)
        if x.cls.role != "instance":
            return found
        if self.how == IN_FULL and x.cls.name in VIEWS:
            cause = f"to reveal these {x.cls.name[5:]} would show all of their dict"
            raise RuleError(cause, fix="wrap them in list(...) or sorted(...)")
        if not is_token(x.cls):
            if label := self._label(x):
                if self.how != IN_FULL:
                    return label
                self.parts.append(found := label)
            if id(x) in self.opened:
                return found
            self.opened.add(id(x))
        return self._chain(found, [x[name] for name in sorted(x.attributes)], depth)

    def _label(self, x: Instance) -> int:
        for number, one in enumerate(self.cast):
            if one is x:
                return blend(IN_CAST, number)
        if self.how == AS_DEALT:
            return 0
        seats = self.met[::2]
        for at, one in enumerate(self.met[1::2]):
            if one is x and self.seat in (seats[at], PUBLIC):
                label = blend(MET, seats[:at].count(seats[at]))
                if self.seat != PUBLIC:
                    return label
                self.tell(seats[at], label)  # so it knows the one that all now see
        if self.seat != PUBLIC:
            self.met += self.seat, x
            return blend(MET, seats.count(self.seat))
        self.cast.append(x)
        return blend(IN_CAST, len(self.cast) - 1)
