"""Lays out inputs and literals in memory, as the library would have built them."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.chance.stream import MASK
from sweep.engines.interface import Declined
from sweep.engines.native import words
from sweep.engines.native.library.comparing import HASH_FACTOR
from sweep.engines.native.words import ADDRESS, DICT, LIST, SET, STR, TUPLE, UNSET, signed, tag
from sweep.rules.values.sets import Set

CONTAINER_KINDS = {list: LIST, tuple: TUPLE, dict: DICT, Set: SET}
BLOCK_WORDS = 1 << 14
DIRECT_KEYS = 512
SPARSEST = 8  # slots for each key, at most, spent on giving every key its first slot


def scalar_word(value: Any, numbers: Mapping[str, int]) -> int:
    """`numbers` are the strings'. One that is missing can only be met before the last pass."""
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return signed(_bits(value) + words.FLOAT_OFFSET)
    return words.NONE_WORD if value is None else tag(STR) | numbers.get(value, 0)


def is_direct(table: dict[Any, Any]) -> bool:
    return all(isinstance(key, int) and 0 <= key < DIRECT_KEYS for key in table)


def as_floats(found: NDArray[np.int64]) -> NDArray[np.float64]:
    """The numbers that these words stand for."""
    whole = (found >= -words.INT_LIMIT) & (found < words.INT_LIMIT)
    return np.where(whole, found, (found - words.FLOAT_OFFSET).view(np.float64)) + 0.0


def address_of(array: NDArray[np.int64]) -> int:
    if array.ctypes.data + array.nbytes > ADDRESS:
        raise Declined("this machine's addresses don't fit beside a tag")
    return array.ctypes.data


def _bits(value: float) -> int:
    return int.from_bytes(struct.pack("<d", value), "little")


@dataclass(frozen=True)
class Struct:
    """A dict, and the word that holds the value of each key that it could have."""

    items: dict[Any, Any]
    places: Mapping[str, int]


@dataclass(frozen=True, eq=False)
class StructLayout:
    """Stands for the one array that all structs with these places share."""

    places: Mapping[str, int]


def blanked(value: Any) -> Any:
    """An input with zero for each number that fits a word. Keys stay, as they shape the code."""
    if isinstance(value, dict):
        return {key: blanked(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(map(blanked, value))
    if isinstance(value, int) and -words.INT_LIMIT <= value < words.INT_LIMIT:
        return type(value)()
    return 0.0 if isinstance(value, float) and value == value else value


def filled(layout: Any, value: Any) -> Any:
    """The value, with a `Struct` wherever the layout of its blanked form has one."""
    if isinstance(layout, Struct):
        return Struct(filled(layout.items, value), layout.places)
    if isinstance(value, dict):
        return {key: filled(layout[key], item) for key, item in value.items()}
    return type(value)(map(filled, layout, value)) if isinstance(value, (list, tuple)) else value


class Image:
    """Memory that compiled code only reads. It lasts as long as this object."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        self.numbers = numbers
        self.blocks: list[NDArray[np.int64]] = []
        self.used = self.start = 0
        self.layouts: dict[int, int] = {}  # the address of each, by the id of its places

    def word(self, value: Any) -> int:
        if isinstance(value, StructLayout):
            return self._layout(value.places)
        if isinstance(value, Struct):
            return self._struct(value)
        if type(value) not in CONTAINER_KINDS:
            return scalar_word(value, self.numbers)
        items = [self.word(item) for item in value]
        header = {"size": len(items), "data": self._store(items), "room": len(items)}
        if isinstance(value, dict):
            values = [self.word(item) for item in value.values()]
            header |= self._slots(value, items, values)
            if is_direct(value):
                header |= self._direct(items, values)
        fields = [header[name] for name in words.DICT_FIELDS[: len(header)]]
        return tag(CONTAINER_KINDS[type(value)]) | self._store(fields)

    def _layout(self, places: Mapping[str, int]) -> int:
        if id(places) not in self.layouts:
            size = len(words.STRUCT_FIELDS) + len(places)
            self.layouts[id(places)] = self._store(
                [size, *(places.get(t, 0) for t in self.numbers)]
            )
        return self.layouts[id(places)]

    def _struct(self, value: Struct) -> int:
        keys = [self.word(key) for key in value.items]
        header = [len(keys), self._store(keys), len(keys), 0, self._layout(value.places)]
        values = [
            self.word(value.items[key]) if key in value.items else UNSET for key in value.places
        ]
        return tag(DICT) | self._store(header + values)

    def _slots(self, table: dict[Any, Any], keys: list[int], values: list[int]) -> dict[str, int]:
        hashes = [self._hash(key) for key in table]
        count = 1 << (2 * len(keys) + 1).bit_length()
        most = SPARSEST * max(len(keys), 16)
        while 2 * count <= most and len({h % count for h in hashes}) < len(keys):
            count *= 2
        slots, crowded = [UNSET] * (2 * count), False
        for home, key, value in zip(hashes, keys, values, strict=True):
            while slots[2 * (home % count)] != UNSET:
                home, crowded = home + 1, True
            slots[2 * (home % count) : 2 * (home % count) + 2] = key, value
        return {
            "slots": self._store(slots),
            "mask": count - 1,
            "crowded": crowded,
            "version": 0,
            "layout": 0,
        }

    def _direct(self, keys: list[int], values: list[int]) -> dict[str, int]:
        direct = [UNSET] * (2 * max(keys, default=0) + 2)  # so that few look-ups fall beyond it
        for key, value in zip(keys, values, strict=True):
            direct[key] = value
        filled = [key if value == UNSET else value for key, value in enumerate(direct)]
        return {"direct": self._store(direct + filled), "span": len(direct)}

    def _hash(self, key: Any) -> int:
        if isinstance(key, tuple):
            mixed = 0
            for item in key:
                mixed = (mixed * HASH_FACTOR + self._hash(item)) & MASK
            return mixed
        if not isinstance(key, float):
            return scalar_word(key, self.numbers)
        whole = abs(key) <= words.INT_LIMIT and key.is_integer()
        return int(key) if whole else _bits(key) + (_bits(key) >> 42)

    def _store(self, content: Sequence[int]) -> int:
        room = len(content) + words.OVERREAD
        if not self.blocks or self.used + room > len(self.blocks[-1]):
            self.blocks.append(np.empty(max(BLOCK_WORDS, room), np.int64))
            self.used, self.start = 0, address_of(self.blocks[-1])
        self.blocks[-1][self.used : self.used + len(content)] = content
        self.used += len(content)
        return self.start + 8 * (self.used - len(content))
