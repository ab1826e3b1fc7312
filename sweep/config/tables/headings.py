"""Finds a sheet's row of headings, below any title, and makes names of them."""

import unicodedata
from collections.abc import Iterable, Mapping
from itertools import islice
from statistics import median_high

from sweep.config.tables.cell_values import as_text, is_word
from sweep.config.tables.sheet import TITLE_ROWS, Cell, Sheet

_Line = tuple[int, Mapping[int, Cell]]


def heading_name(heading: str) -> str:
    """`Mana Cost` gives `mana_cost`. One with no letter or digit, such as `#`, stays as it is."""
    text = unicodedata.normalize("NFKC", heading).lower()
    words = "".join(c if f"a{c}".isidentifier() else " " for c in text).split()
    return "_".join(words).strip("_") or heading.strip()


def heading_row(sheet: Sheet, known: Iterable[str]) -> int:
    """The number of the row of headings. The config says that it holds the `known` names."""
    lines: list[_Line] = list(islice(sheet.rows.items(), TITLE_ROWS))
    names = set(known)
    named = [at for at, (_, cells) in enumerate(lines) if names and names <= names_in(cells)]
    for at in named or range(len(lines)):
        if not _is_title(lines[at], lines[at + 1 :]):
            return lines[at][0]
    return lines[named[0]][0]


def names_in(cells: Mapping[int, Cell]) -> set[str]:
    return {heading_name(as_text(cell)) for cell in cells.values()}


def _is_title(line: _Line, below: list[_Line]) -> bool:
    """Whether a row is far narrower than the table, or wider headings follow it."""
    if not below:
        return False
    number, cells = line
    if 2 * len(cells) <= median_high(len(row) for _, row in below):
        return True
    for at, (next_number, wider) in enumerate(below):
        if len(wider) > len(cells):
            # A row of data may be wider than the headings, by a note at its side.
            stands_out = _words(wider) and not all(_words(row) for _, row in below[at:])
            apart = _words(wider) and next_number > number + at + 1
            return (stands_out or apart) and (at == 0 or len(cells) == 1 < len(wider) - 1)
    return False


def _words(cells: Mapping[int, Cell]) -> bool:
    return all(map(is_word, cells.values()))
