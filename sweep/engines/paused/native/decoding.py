"""Reads a native game's values back as Python's, for records and for people."""

import ctypes
import struct
from typing import Any

from sweep.chance import objects
from sweep.chance.bag import Bag
from sweep.engines.native import words
from sweep.engines.native.ir import OFFSETS
from sweep.engines.native.words import ADDRESS, CLASSED, POINTER, UNSET, tag
from sweep.engines.paused.native.compiler import CompiledGame
from sweep.rules.values.sets import Set

_KINDS = {tag(kind): kind for kind in words.KINDS if not kind & words.NUMBER}
_NEITHER = False, False, False


def _words(address: int, first: int, count: int = 1) -> list[int]:
    return list((ctypes.c_int64 * count).from_address((address & POINTER) + 8 * first))


def _field(word: int, name: str) -> int:
    return _words(word, OFFSETS[name])[0]


def items_of(word: int) -> list[int]:
    return _words(_field(word, "data"), 0, _field(word, "size"))


class Decoder:
    """For one state, whose sharing it keeps."""

    def __init__(self, compiled: CompiledGame, texts: list[str]) -> None:
        self.classes, self.texts = compiled.classes, texts
        self.known: dict[int, Any] = {}

    def value(self, word: int, truths: tuple[bool, bool, bool] = _NEITHER) -> Any:
        """`truths` is as in `Slot`."""
        if -words.INT_LIMIT <= word < words.INT_LIMIT:
            return bool(word) if truths[0] else word
        kind = _KINDS.get(word & ~ADDRESS)
        if kind is None:
            return struct.unpack("d", struct.pack("q", words.signed(word - words.FLOAT_OFFSET)))[0]
        if not kind & words.ADDRESSED:
            return (
                self.texts[word & ADDRESS]
                if kind == words.STR
                else None
                if kind == words.NONE
                else "..."
            )
        if word not in self.known:
            self.known[word] = self._made(word, kind, truths)
        return self.known[word]

    def _made(self, word: int, kind: int, truths: tuple[bool, bool, bool]) -> Any:
        if kind == words.OBJECT:
            cls, places = self.classes[_field(word, "cls")]
            made = self.known[word] = objects.Instance(cls, {})
            held = {name: _words(word, place)[0] for name, place in places.items()}
            order = [*(cls.compared or ()), *(cls.fields or ()), *held]
            made.attributes = {x: self.value(held[x]) for x in order if held.get(x, UNSET) != UNSET}
            return made
        own, as_key, as_item = items_of(word), (truths[1], False, False), (truths[2], False, False)
        if kind == words.DICT:
            table = self.known[word] = {}
            entries = zip(own, self._values_of(word, own), strict=True)
            table |= {self.value(key, as_key): self.value(x, as_item) for key, x in entries}
            return table
        items = self.known[word] = []
        items += (self.value(item, as_item) for item in own)
        if kind == words.BAG:
            ends = [0, *items_of(_field(word, "ends"))]
            return Bag({token: ends[n + 1] - ends[n] for n, token in enumerate(items)})
        if kind == words.TUPLE and word & CLASSED:
            return objects.new(self.classes[_words(word, -1)[0]][0], *items)
        return items if kind == words.LIST else Set(items) if kind == words.SET else tuple(items)

    def _values_of(self, table: int, keys: list[int]) -> list[int]:
        if layout := _field(table, "layout"):
            return [_words(table, _words(layout, 1 + (key & ADDRESS))[0])[0] for key in keys]
        slots = _words(_field(table, "slots"), 0, 2 * _field(table, "mask") + 2)
        return list(map(dict(zip(slots[::2], slots[1::2], strict=True)).__getitem__, keys))
