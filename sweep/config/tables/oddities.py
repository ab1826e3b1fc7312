"""Warnings: cells that can be read, but were very likely meant as something else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sweep.config.tables.cell_values import MAX_DIGITS
from sweep.config.tables.sheet import quote
from sweep.model.cells import Scalar

_FORMULA = re.compile(r"=.*(?:\b[A-Z]{1,3}\$?[0-9]+\b|[A-Z]\().*", re.DOTALL)
_MONEY = re.compile(r"-?[$€£¥]\s?[0-9][0-9.,]*|-?[0-9][0-9.,]*\s?[$€£¥]")


class Oddity(NamedTuple):
    row: int
    message: str
    fix: str


def odd_values(values: Mapping[int, Scalar]) -> Iterator[Oddity]:
    """In one column, by row. The first found is the one to report."""
    words = {row: value for row, value in values.items() if isinstance(value, str)}
    for row, word in words.items():
        if _FORMULA.fullmatch(word[:MAX_DIGITS]):
            message = f"{quote(word)} stays text: the file holds no value for this formula"
            yield Oddity(row, message, "open the file in a spreadsheet program, and save it")
        elif _MONEY.fullmatch(word):
            message = f"{quote(word)} stays text, because of its currency sign"
            yield Oddity(row, message, "format the column as plain numbers")
    if words and 2 * len(words) <= len(values):
        row, word = next(iter(words.items()))
        flags = all(isinstance(value, bool | str) for value in values.values())
        message = f"{quote(word)} stays text, in a column of "
        message += "TRUE and FALSE" if flags else "numbers"
        message += f" (with {len(words) - 1:,} more)" if len(words) > 1 else ""
        yield Oddity(row, message, "correct it, or check that the model expects it")
    counts = Counter(words.values())
    usual = {_folded(word): word for word, count in reversed(counts.most_common()) if count > 1}
    for row, word in words.items():
        if len(word) > 1 and (other := usual.get(_folded(word), word)) != word:
            message = f"{quote(word)} is not the same text as {quote(other)} in other rows"
            yield Oddity(row, message, "spell them alike")


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().rstrip(".")
