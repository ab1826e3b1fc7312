"""Reads the tables in which compiled code counts the records that have `per`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from sweep.engines.interface import Outcomes
from sweep.engines.native.image import address_of, as_floats
from sweep.engines.native.library import keyed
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
        self._tables = {number: np.zeros(keyed.TABLE_WORDS, np.int64) for number in own}
        for number, table in self._tables.items():
            given[number] = address_of(table)
            _resize(table, keyed.FIRST_BITS)

    @property
    def full(self) -> bool:
        return any(table[keyed.USED] >= table[keyed.FULL] for table in self._tables.values())

    def clear(self) -> None:
        for table in self._tables.values():
            if used := table[keyed.USED]:
                bits = int(table[keyed.BITS])
                table[keyed.USED] = table[keyed.INDEX : keyed.INDEX + 2**bits] = 0
                # Many cells fill a table of any size, but one cell's rows would be met again.
                first, last = keyed.ROWS, keyed.ROWS + keyed.ROW_WORDS * (used - 1)
                if used >= table[keyed.FULL] and table[last] - table[first] <= 1:
                    _resize(table, min(bits + 1, keyed.MOST_BITS))

    def take(self) -> list[Outcomes]:
        """The counts that have gathered. Their trials are reported with the other series'."""
        pieces = list(self._pieces())
        self.clear()
        return pieces

    def _pieces(self) -> Iterator[Outcomes]:
        for number, table in self._tables.items():
            rows = table[keyed.ROWS : keyed.INDEX].reshape(-1, keyed.ROW_WORDS)
            cell, words, value, count = rows[: table[keyed.USED]].T.copy()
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
        content, part = divmod(content, 1 << keyed.PACKED_BITS)
        items.append(texts.get(part - keyed.PACKED_TEXT, part - keyed.PACKED_ZERO))
    return tuple(reversed(items))


def _resize(table: NDArray[np.int64], bits: int) -> None:
    table[keyed.BITS], table[keyed.FULL] = bits, 2 ** (bits - 1) - MAX_KEYS
