"""Tables as CSV, TSV and Excel workbooks."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sweep.errors import UsageError, printable
from sweep.model.kinds import Distribution
from sweep.views.files import replacing

DELIMITERS = {".csv": ",", ".tsv": "\t"}
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
MIN_WIDTH, MAX_WIDTH = 10, 40
_BATCH = 4096
_TEXTS = (pa.string(), pa.large_string())
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Row = Sequence[Any]


def export(
    table: pa.Table,
    path: Path,
    source: Path,
    dials: Sequence[str] = (),
    numbers: Sequence[Distribution] = (),
) -> list[str]:
    """Write the table read from `source` in the format that `path` ends with. Gives notes."""
    suffix = path.suffix.lower()
    if suffix not in (*DELIMITERS, ".xlsx"):
        raise UsageError(printable(f"can't export to {path}; end its name in .csv, .tsv or .xlsx"))
    flat = table.select([field.name for field in table.schema if not field.type.num_fields])
    with replacing(path, source) as draft:
        if suffix == ".xlsx":
            return _write_workbook(
                draft, flat, dials, _outcomes(table, dials, numbers) if numbers else None
            )
        with draft.open("w", encoding=_encoding(flat), newline="") as file:
            writer = csv.writer(file, delimiter=DELIMITERS[suffix])
            writer.writerow(map(_inert, flat.column_names))
            writer.writerows(map(_inert, row) for row in _rows(flat))
    return ["Distributions are left out: an .xlsx holds them."] if numbers else []


def _encoding(table: pa.Table) -> str:
    """Excel knows UTF-8 only by a byte order mark, which trips other readers: add it if need be."""
    texts = [pc.unique(column).drop_null() for column in table.columns if column.type in _TEXTS]
    words = [word for text in texts for word in text.to_pylist()]
    return "utf-8" if all(map(str.isascii, table.column_names + words)) else "utf-8-sig"


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that looks like a formula, unless an apostrophe leads it."""
    if not isinstance(value, str):
        return value
    return f"'{value}" if value.replace("\0", "").lstrip().startswith(_FORMULA_STARTS) else value


def _rows(table: pa.Table) -> Iterator[Row]:
    for batch in table.to_batches(_BATCH):
        yield from zip(*map(_entries, batch.columns), strict=True)


def _entries(column: pa.Array) -> list[Any]:
    """A spreadsheet has no infinity, and Excel takes "-inf" for a formula, so those are empty."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    return list(column.to_pylist())


def _outcomes(
    table: pa.Table, dials: Sequence[str], numbers: Sequence[Distribution]
) -> Iterator[Row]:
    """A row for each value of each number in each cell."""
    for name, *lists in numbers:
        for *setting, values, probs in _rows(table.select([*dials, *lists])):
            for value, probability in zip(values or (), probs or (), strict=True):
                yield *setting, name, value, probability


def _write_workbook(
    path: Path, flat: pa.Table, dials: Sequence[str], outcomes: Iterable[Row] | None
) -> list[str]:
    import xlsxwriter

    if flat.num_columns > SHEET_COLUMNS:
        raise UsageError(f"a sheet holds at most {SHEET_COLUMNS:,} columns; export to .csv")
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    book = xlsxwriter.Workbook(path, options)
    sheets = _add_sheets(book, "cells", flat.column_names, _rows(flat))
    if outcomes is not None:
        # A dial may itself be called `value`.
        own = [f"the {n}" if n in dials else n for n in ("record", "value", "probability")]
        sheets += _add_sheets(book, "distributions", [*dials, *own], outcomes)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(*error.args) from None
    more = ", ".join(f"`{name}`" for name in sheets if " " in name)
    return [f"A sheet holds {SHEET_ROWS:,} rows, so the rows go on in {more}."] if more else []


def _add_sheets(book: Any, title: str, header: Row, rows: Iterable[Row]) -> list[str]:
    """Fill as many sheets as the rows need, and give their names."""
    sheets, line = [_add_sheet(book, title, header)], 0
    for row in rows:
        if line + 1 == SHEET_ROWS:
            sheets[-1].autofilter(0, 0, line, len(header) - 1)
            sheets.append(_add_sheet(book, f"{title} {len(sheets) + 1}", header))
            line = 0
        line += 1
        for column, value in enumerate(row):
            _write_value(sheets[-1], line, column, value)
    sheets[-1].autofilter(0, 0, line, len(header) - 1)
    return [sheet.name for sheet in sheets]


def _add_sheet(book: Any, title: str, header: Row) -> Any:
    sheet = book.add_worksheet(title)
    heading = book.add_format({"bold": True, "bottom": 1})
    for column, name in enumerate(header):
        # The filter's button takes about three characters.
        sheet.set_column(column, column, min(max(len(name) + 3, MIN_WIDTH), MAX_WIDTH))
        _write_text(sheet, 0, column, name, heading)
    sheet.freeze_panes(1, 0)
    return sheet


def _write_value(sheet: Any, line: int, column: int, value: Any) -> None:
    if isinstance(value, str):
        _write_text(sheet, line, column, value)
    elif isinstance(value, bool):
        sheet.write_boolean(line, column, value)
    elif value is not None:
        sheet.write_number(line, column, value)


def _write_text(sheet: Any, line: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup, and would write it unescaped.
        sheet.write_rich_string(line, column, text[:1], text[1:2], text[2:], *style)
    else:
        sheet.write_string(line, column, text, *style)
