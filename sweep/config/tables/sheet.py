"""A sheet's cells as its file holds them, their places, and the limits on their number."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sweep.errors import ConfigError, Place, Problem

MAX_BYTES = 50_000_000  # of a text file, of a workbook's data when unpacked, and of all cells' text
MAX_ROWS = 100_000
MAX_CELLS = 1_000_000  # rows times columns
TITLE_ROWS = 100  # the headings are among this many of the first rows that aren't empty

_QUOTED_LENGTH = 40
_NO_BREAK = re.compile(r"(?<![0-9])\xa0|\xa0(?![0-9])")


class Date(NamedTuple):
    """A workbook's date or time, in ISO form."""

    text: str


class Unusable(NamedTuple):
    """A workbook's cell that has no value to give."""

    message: str
    fix: str


# A workbook's numbers and truth values keep their type. All else that was typed is text.
Cell = str | float | bool | Date | Unusable


@dataclass(frozen=True)
class CellPlace(Place):
    """A cell, as a spreadsheet program numbers it."""

    heading: str = ""

    def __str__(self) -> str:
        heading = f" ({self.heading})" if self.heading else ""
        return f"{self.file}, row {self.line}, column {column_letters(self.column)}{heading}"


@dataclass
class Sheet:
    """The cells that aren't empty, by row and column, both counted from 1."""

    name: str  # the file's, and in a workbook the sheet's too
    rows: dict[int, dict[int, Cell]] = field(default_factory=dict)
    # In a text file, each row's number of fields, empty ones included.
    widths: dict[int, int] = field(default_factory=dict)
    separator: str = ","
    hidden: Collection[int] = ()  # the rows that were hidden by hand
    merged: set[tuple[int, int]] = field(default_factory=set)  # cells that repeat one above

    def place(self, row: int, column: int, heading: str = "") -> CellPlace:
        return CellPlace(self.name, row, column, heading=heading)

    def problem(self, row: int, column: int, message: str, fix: str) -> Problem:
        return Problem(message, self.place(row, column), fix)


def tidy_cell(text: str) -> str:
    """Text that is equal where it looks equal, whichever program it was pasted from."""
    if not text.isascii():  # between digits, a no-break space is a thousands separator
        text = _NO_BREAK.sub(" ", unicodedata.normalize("NFC", text))
    text = text.strip().strip("\ufeff\u200b").strip()
    return re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text


def column_letters(number: int) -> str:
    letters = ""
    while number:
        number, last = divmod(number - 1, 26)
        letters = chr(ord("A") + last) + letters
    return letters


def quote(value: object) -> str:
    """A cell's text for a message."""
    text = " ".join(str(value).split())
    return f"`{text}`" if len(text) <= _QUOTED_LENGTH else f"`{text[:_QUOTED_LENGTH]}...`"


def check_size(name: str, rows: int, columns: int, with_titles: bool = False) -> None:
    """`with_titles` if the headings, and any rows above them, are not yet told from the rest."""
    rows -= TITLE_ROWS * with_titles
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise too_large(name, f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells")


def too_large(name: str, limit: str = f"{MAX_BYTES // 10**6} MB of data") -> ConfigError:
    fix = "save only the rows and columns that the game uses, as a file of their own"
    return ConfigError(Problem(f"{name} is too large: a table may hold {limit}", fix=fix))
