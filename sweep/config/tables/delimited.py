"""Reads a .csv or .tsv file, whichever encoding and separator its program chose."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sweep.config.tables.sheet import MAX_CELLS, Cell, Sheet, check_size, tidy_cell, too_large
from sweep.config.yaml.files import marked_encoding
from sweep.errors import ConfigError, Problem

_SAMPLED_ROWS = 200
_SAMPLED_CHARACTERS = 200_000
_MAX_LINES, _MAX_COLUMNS = 1_048_576, 16_384  # a spreadsheet's own
_MAX_FIELDS = 20 * MAX_CELLS  # empty ones included
_SEP_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(\r+\n|\r|\n)', re.IGNORECASE)


def decode(data: bytes, name: str) -> str:
    """With no byte-order mark, what isn't UTF-8 is Windows-1252, which Excel's plain CSV is."""
    encoding, data = marked_encoding(data)
    for attempt in [encoding] if encoding else ["utf-8", "cp1252"]:
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := data.decode(attempt)):
                return text.lstrip("\ufeff")
    message = f"{name} is not text in UTF-8, UTF-16 or Windows-1252"
    raise ConfigError(Problem(message, fix="save it again, as CSV UTF-8"))


def read_delimited(data: bytes, name: str, usual: str) -> Sheet:
    """`usual` is the separator that the file's ending stands for."""
    text = decode(data, name).removesuffix("\x1a").replace("\r\r\n", "\n")
    if declared := _SEP_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        sample = text[:_SAMPLED_CHARACTERS]
        separator = max(dict.fromkeys(usual + "\t;,"), key=lambda mark: _fit(sample, mark))
    if text.count(separator) + text.count("\n") + text.count("\r") > _MAX_FIELDS:
        raise too_large(name, f"{_MAX_FIELDS:,} cells, empty ones included")
    sheet, number, widest, count = Sheet(name, separator=separator), 0, 0, 0
    try:
        for number, fields in enumerate(_reader(text, separator, strict=True), 1):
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


def _reader(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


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
