"""Reads a .csv or .tsv file, whichever separator its program chose."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sweep.config.tables.sheet import MAX_CELLS, Cell, Sheet, check_size, tidy_cell, too_large
from sweep.errors import ConfigError, Problem

_SAMPLED_ROWS = 200
_SAMPLED_CHARACTERS = 200_000
_MAX_LINES, _MAX_COLUMNS = 1_048_576, 16_384  # a spreadsheet's own
_MAX_FIELDS = 20 * MAX_CELLS  # empty ones included
_SEP_LINE = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\n', re.IGNORECASE)


def read_delimited(text: str, name: str, usual: str) -> Sheet:
    """`usual` is the separator that the file's ending stands for."""
    text = text.removesuffix("\x1a")
    if declared := _SEP_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        sample = text[:_SAMPLED_CHARACTERS]
        separator = max(dict.fromkeys(usual + "\t;,"), key=lambda mark: _fit(sample, mark))
    if text.count(separator) + text.count("\n") > _MAX_FIELDS:
        raise too_large(name, f"{_MAX_FIELDS:,} cells, empty ones included")
    sheet, number, widest, count = Sheet(name, separator=separator), 0, 0, 0
    quoted = separator != "\t" or _quotes_cells(text)
    try:
        for number, fields in enumerate(_reader(text, separator, True, quoted), 1):
            if number > _MAX_LINES or len(fields) > _MAX_COLUMNS:
                limit = f"{_MAX_LINES:,} rows and {_MAX_COLUMNS:,} columns, empty ones included"
                raise too_large(name, limit)
            if not any(fields):
                continue
            filled = ((at, tidy_cell(field)) for at, field in enumerate(fields, 1) if field)
            cells: dict[int, Cell] = {at: cell for at, cell in filled if cell}
            if (count := count + len(cells)) > 2 * MAX_CELLS:  # headings and notes count here
                raise too_large(name, f"{MAX_CELLS:,} cells")
            if cells:
                sheet.rows[number], sheet.widths[number] = cells, len(fields)
                widest = max(widest, len(cells))
                check_size(name, len(sheet.rows), widest, with_titles=True)
    except csv.Error as error:
        fix = 'a cell that opens with `"` must end with one; inside it, write `""` for `"`'
        raise ConfigError(Problem(f"{name}, row {number + 1}: {error}", fix=fix)) from None
    return sheet


def _reader(text: str, separator: str, strict: bool, quoted: bool = True) -> Iterator[list[str]]:
    lines, quote = io.StringIO(text, newline=""), '"' if quoted else None
    return csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )


def _quotes_cells(text: str) -> bool:
    """With tabs, Excel puts quotes around some cells, while to Google Sheets they are only text."""
    tabs = [line.count("\t") for line in text.split("\n") if line]
    try:
        rows = sum(map(bool, _reader(text, "\t", strict=True)))
    except csv.Error:
        return False
    # Where every line is a whole row, a quote that runs on to another line opens no cell.
    return rows == len(tabs) or len(set(tabs)) > 1 or not tabs[0]


def _fit(text: str, separator: str) -> tuple[bool, int]:
    """How well a separator explains a file: whether it gives headings, and how many even rows.

    `csv.Sniffer` is misled by a title line, and by decimal commas.
    """
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(filter(None, _reader(text, separator, strict=False)), _SAMPLED_ROWS)
    split = [row for row in rows if len(row) > 1]
    if not split:
        return False, 0
    # Commas inside the cells of a file with other separators leave its headings whole.
    even = Counter(map(len, split)).most_common(1)[0][1]
    return 2 * len(split) > len(rows), even
