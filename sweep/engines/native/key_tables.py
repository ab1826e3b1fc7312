"""Reads the tables in which compiled code counts the records that have `per`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from sweep.engines.interface import Outcomes
from sweep.engines.native.image import address_of, as_floats
from sweep.engines.native.library import per_key
from sweep.engines.native.words import ADDRESS, NONE_WORD, STR, TUPLE, tag
from sweep.model.keys import MAX_KEYS, Key, key_of
from sweep.model.records import Series


class KeyTables:
    """One thread's tables. It puts their addresses in `given`. `numbers` are the strings'."""

    def __init__(
        self, series: Sequence[Series], numbers: Mapping[str, int], given: NDArray[np.int64]
    ) -> None:
        texts = {number: text for text, number in numbers.items()}
        self._key = lru_cache(2 * MAX_KEYS)(partial(_decoded, texts))
        own = (number for number, one in enumerate(series) if one.per)
        self._tables = {number: np.zeros(per_key.TABLE_WORDS, np.int64) for number in own}
        for number, table in self._tables.items():
            given[number] = address_of(table)
            _resize(table, per_key.FIRST_BITS)

    @property
    def full(self) -> bool:
        return any(table[per_key.USED] >= table[per_key.FULL] for table in self._tables.values())

    def clear(self) -> None:
        for table in self._tables.values():
            if used := table[per_key.USED]:
                bits = int(table[per_key.BITS])
                table[per_key.USED] = table[per_key.INDEX : per_key.INDEX + 2**bits] = 0
                # Many cells fill a table of any size, but one cell's rows would be met again.
                first, last = per_key.ROWS, per_key.ROWS + per_key.ROW_WORDS * (used - 1)
                if used >= table[per_key.FULL] and table[last] - table[first] <= 1:
                    _resize(table, min(bits + 1, per_key.MOST_BITS))

    def take(self) -> list[Outcomes]:
        """The counts that have gathered. Their trials are reported with the other series'."""
        pieces = list(self._pieces())
        self.clear()
        return pieces

    def _pieces(self) -> Iterator[Outcomes]:
        for number, table in self._tables.items():
            rows = table[per_key.ROWS : per_key.INDEX].reshape(-1, per_key.ROW_WORDS)
            cell, words, value, count = rows[: table[per_key.USED]].T.copy()
            words, key = np.unique(words, return_inverse=True)
            keys = list(map(self._key, words.tolist()))
            series = np.full(len(cell), number)
            yield Outcomes(cell, series, as_floats(value), count, 0, key=key, keys=keys)


def _decoded(texts: Mapping[int, str], word: int) -> Key:
    kind, content = word & ~ADDRESS, word & ADDRESS
    if kind == tag(STR):
        return texts[content]
    if kind != tag(TUPLE):
        return None if word == NONE_WORD else key_of("", as_floats(np.array([word])).item())
    items: list[Key] = []
    while content > 1:
        content, part = divmod(content, 1 << per_key.PACKED_BITS)
        items.append(texts.get(part - per_key.PACKED_TEXT, part - per_key.PACKED_ZERO))
    return tuple(reversed(items))


def _resize(table: NDArray[np.int64], bits: int) -> None:
    table[per_key.BITS], table[per_key.FULL] = bits, 2 ** (bits - 1) - MAX_KEYS
