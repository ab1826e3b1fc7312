"""Tables as CSV, TSV and Excel workbooks."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sweep.errors import UsageError, printable
from sweep.model.kinds import Distribution
from sweep.runner.notes.progress import Progress
from sweep.table.source import RowSource
from sweep.views.keyed_rows import KeyedResults, series_by_per
from sweep.views.output_files import replacing
from sweep.views.results import Results

DELIMITERS = {".csv": ",", ".tsv": "\t"}
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
MIN_WIDTH, MAX_WIDTH = 10, 40
MAX_TITLE = 24  # Excel allows 31 characters, and a long sheet's sequels need a number
_TEXTS = (pa.string(), pa.large_string())
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Row = Sequence[Any]


def export_results(results: Results, path: Path, origin: Path, per: str | None = None) -> list[str]:
    """Write a sweep's table, or its rows for each key of one `per`. Gives notes."""
    if per is not None:
        return export(None, path, origin, keyed={per: KeyedResults.of(results, per)})
    pers, in_workbook = series_by_per(results), path.suffix.lower() == ".xlsx"
    keyed = {per: KeyedResults.of(results, per) for per in pers if in_workbook}
    notes = export(results.source, path, origin, results.dials, results.distributions, keyed)
    left_out = "The figures for each {0} are left out: add --per {0}, or export to .xlsx."
    return notes + [left_out.format(per) for per in pers if not in_workbook]


def export(
    table: RowSource | None,
    path: Path,
    origin: Path,
    dials: Sequence[str] = (),
    numbers: Sequence[Distribution] = (),
    keyed: Mapping[str, KeyedResults] | None = None,
    others: Sequence[Path] = (),
) -> list[str]:
    """Write the table read from `origin` in the format that `path` ends with. Gives notes.

    `others` are the other tables and configs that went into it.
    """
    suffix = check_format(path)
    parts = {"cells": (table, table.scalars)} if table is not None else {}
    for per, results in (keyed or {}).items():
        parts[_title(per, parts)] = results.source, results.columns
    with replacing(path, origin, *others) as draft, Progress() as bar:
        sheets: dict[str, tuple[Row, Iterable[Row]]] = {
            title: (columns, bar.track(_rows(source, columns), len(source), title))
            for title, (source, columns) in parts.items()
        }
        if suffix == ".xlsx":
            if table is not None and numbers:
                dials = [name for name in dials if name in table.types]
                # A dial may itself be called `value`.
                own = [f"the {n}" if n in dials else n for n in ("record", "value", "probability")]
                sheets["distributions"] = [*dials, *own], _outcomes(table, dials, numbers, bar)
            return write_workbook(draft, sheets, bar)
        [(title, (header, rows))] = sheets.items()
        with draft.open("w", encoding=_encoding(*parts[title]), newline="") as file:
            writer = csv.writer(file, delimiter=DELIMITERS[suffix])
            writer.writerow(map(inert, header))
            writer.writerows(map(inert, row) for row in rows)
    return ["Distributions are left out: an .xlsx holds them."] if numbers else []


def check_format(path: Path) -> str:
    """The ending of a spreadsheet's name. Raises UsageError for any other."""
    if (suffix := path.suffix.lower()) not in (*DELIMITERS, ".xlsx"):
        raise UsageError(printable(f"can't export to {path}; end its name in .csv, .tsv or .xlsx"))
    return suffix


def _title(per: str, others: Iterable[str]) -> str:
    """A sheet's title. Excel ignores case, and keeps "History" for itself."""
    taken = {title.lower() for title in (*others, "distributions", "history")}
    titles = (per[:MAX_TITLE] + f"_{n}" * (n > 1) for n in count(1))
    return next(title for title in titles if title.lower() not in taken)


def _encoding(table: RowSource, names: Sequence[str]) -> str:
    """Excel knows UTF-8 only by a byte order mark, which trips other readers: add it if need be."""
    texts = [name for name in names if table.types[name] in _TEXTS]
    columns = (
        (column for batch in table.batches(texts) for column in batch.columns) if texts else ()
    )
    words = (word for column in columns for word in column.unique().to_pylist() if word)
    return "utf-8" if all(map(str.isascii, chain(names, words))) else "utf-8-sig"


def inert(value: Any) -> Any:
    """A spreadsheet would run text that looks like a formula, unless an apostrophe leads it."""
    if not isinstance(value, str):
        return value
    return f"'{value}" if value.replace("\0", "").lstrip().startswith(_FORMULA_STARTS) else value


def _rows(table: RowSource, columns: Sequence[str]) -> Iterator[Row]:
    for batch in table.batches(columns):
        yield from zip(*map(_entries, batch.columns), strict=True)


def _entries(column: pa.Array) -> list[Any]:
    """A spreadsheet has no infinity, and Excel takes "-inf" for a formula, so those are empty."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, pa.nulls(len(column), column.type))
    return list(column.to_pylist())


def _outcomes(
    table: RowSource, dials: Sequence[str], numbers: Sequence[Distribution], bar: Progress
) -> Iterator[Row]:
    """A row for each value of each number in each cell."""
    cells = ((name, row) for name, *lists in numbers for row in _rows(table, [*dials, *lists]))
    total = len(numbers) * len(table)
    for name, (*setting, values, probs) in bar.track(cells, total, "distributions"):
        for value, probability in zip(values or (), probs or (), strict=True):
            yield *setting, name, value, probability


def write_workbook(
    path: Path, sheets: Mapping[str, tuple[Row, Iterable[Row]]], bar: Progress
) -> list[str]:
    """`sheets` gives each title's header and rows."""
    import xlsxwriter

    if any(len(header) > SHEET_COLUMNS for header, _ in sheets.values()):
        raise UsageError(f"a sheet holds at most {SHEET_COLUMNS:,} columns; export to .csv")
    # The rows wait in temporary files, in the draft's own folder, which is known to take them.
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    book = xlsxwriter.Workbook(path, options)
    try:
        names = [name for title in sheets for name in _add_sheets(book, title, *sheets[title])]
        if bar.has_bar:
            bar.show(1, 1, "compressing")
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(*error.args) from None
    finally:
        for sheet in book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()  # Windows can't remove a file that is open
    more = ", ".join(f"`{name}`" for name in names if name not in sheets)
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
