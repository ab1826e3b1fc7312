"""Reads a table's sheets from an .xlsx or .ods file."""

import io
import posixpath
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook

from sweep.config.tables.ods import OdsSheets
from sweep.config.tables.options import TableOptions
from sweep.config.tables.sheet import (
    MAX_BYTES,
    MAX_CELLS,
    Cell,
    Date,
    Sheet,
    check_size,
    tidy_cell,
    too_large,
)
from sweep.config.tables.survey import (
    UNSAVED,
    Elements,
    SharedStrings,
    Survey,
    XlsxSheet,
    number_cell,
)
from sweep.config.tables.tabs import Tabs
from sweep.config.yaml.nodes import Problems
from sweep.errors import ConfigError, Problem

# Whether each sheet is visible, and a way to read one.
_Book = tuple[Mapping[str, bool], Callable[[str], Survey]]

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_FAULTS = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError)


class _Parts:
    """The parts of a zip that have been asked for, within the limit on their size.

    calamine is given only these, so a workbook's pictures cost nothing, and a zip that lies about
    its sizes can't swell there.
    """

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.zip, self.name = zipfile.ZipFile(file), name
        self.listed = {i.filename.replace("\\", "/").lower(): i for i in self.zip.infolist()}
        self.taken: dict[str, bytes] = {}

    def take(self, part: str) -> bytes:
        """Empty if there is no such part."""
        if not (info := self.listed.get(part.lower())):
            return b""
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("a method whose output can't be read a piece at a time")
        if info.file_size > MAX_BYTES - sum(map(len, self.taken.values())):
            raise too_large(self.name)
        with self.zip.open(info) as stream:
            self.taken[part] = stream.read(info.file_size)
        return self.taken[part]

    def workbook(self) -> CalamineWorkbook:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as copy:
            for part, data in self.taken.items():
                copy.writestr(part, data)
        packed.seek(0)
        return CalamineWorkbook.from_filelike(packed)


def read_workbook(
    file: BinaryIO, name: str, options: TableOptions, warnings: Problems
) -> list[Sheet]:
    """Raises ConfigError."""
    if file.read(len(_OLD_OR_ENCRYPTED)) == _OLD_OR_ENCRYPTED:
        message = f"{name} has a password, or is in the old .xls format"
        raise ConfigError(Problem(message, fix="save it as .xlsx, with no password"))
    with _reading(name):
        parts = _Parts(file, name)
        shown, read = (_open_ods if "content.xml" in parts.listed else _open_xlsx)(parts)
        tabs = Tabs(name, shown, lambda title: _sheet(f"{name}, sheet {title}", read(title)))
        return tabs.chosen(options, warnings)


def _sheet(name: str, survey: Survey) -> Sheet:
    sheet = Sheet(name, hidden=survey.hidden)
    for (row, column), cell in survey.cells.items():
        if cell != "":
            sheet.rows.setdefault(row, {})[column] = cell
    check_size(name, len(sheet.rows), 1, with_titles=True)
    _fill_merged(sheet, survey.merged_down)
    sheet.rows = {row: dict(sorted(sheet.rows[row].items())) for row in sorted(sheet.rows)}
    return sheet


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # RuntimeError is zipfile's for a password. A panic in Rust has no class to import.
        panicked = type(error).__name__ == "PanicException"
        if not (panicked or isinstance(error, (*_FAULTS, RuntimeError, OverflowError))):
            raise
        message = f"{name} is not a workbook, is damaged, or has a password"
        fix = "open it in a spreadsheet program, and save it again as .xlsx"
        raise ConfigError(Problem(message, fix=fix)) from None


def _open_xlsx(parts: _Parts) -> _Book:
    package = Elements(parts.take("_rels/.rels"), "Relationship").found["Relationship"]
    targets = {link["Type"].rpartition("/")[2]: link["Target"] for link in package}
    main = targets.get("officeDocument", "xl/workbook.xml")
    folder, base = posixpath.split(main.lstrip("/"))
    book = Elements(parts.take(main.lstrip("/")), "sheet", "calcPr").found
    own = parts.take(posixpath.join(folder, "_rels", f"{base}.rels"))
    links = {link["Id"]: link for link in Elements(own, "Relationship").found["Relationship"]}
    sheets = {s["name"]: s for s in book["sheet"] if links[s["id"]]["Type"].endswith("/worksheet")}
    shown = {title: sheet.get("state", "visible") == "visible" for title, sheet in sheets.items()}
    for part in ("[Content_Types].xml", posixpath.join(folder, "styles.xml")):
        parts.take(part)
    shared = SharedStrings(parts.take(posixpath.join(folder, "sharedStrings.xml"))).lengths
    rich = parts.take(posixpath.join(folder, "richData", "rdrichvaluestructure.xml"))
    tables = [part for part in parts.listed if posixpath.dirname(part).endswith("/tables")]
    # A library that writes workbooks leaves 0 for each formula, and asks for a recalculation.
    asked = any(calc.get("fullCalcOnLoad") in ("1", "true") for calc in book["calcPr"])

    def read(title: str) -> Survey:
        part = posixpath.join(folder, links[sheets[title]["id"]]["Target"]).lstrip("/")
        name = f"{parts.name}, sheet {title}"
        survey = XlsxSheet(parts.take(part), name, shared, b'"_error"' in rich).survey
        if survey.hidden and any(b"filterColumn" in parts.take(one) for one in (part, *tables)):
            survey.hidden.clear()  # a filter's rows are marked just as those hidden by hand
        if asked and len(survey.zero_formulas) == survey.formulas:
            survey.cells |= dict.fromkeys(survey.zero_formulas, UNSAVED)
        with parts.workbook() as opened:
            sheet = opened.get_sheet_by_name(title, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
        for row, values in enumerate(rows, 1):
            for column, value in enumerate(values, 1):
                if value != "" and (row, column) not in survey.cells:
                    survey.cells[row, column] = _cell(value)
        return survey

    return shown, read


def _open_ods(parts: _Parts) -> _Book:
    sheets = OdsSheets(parts.take("content.xml"), parts.name)
    return sheets.shown, sheets.surveys.__getitem__


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return tidy_cell(value)
    if isinstance(value, bool):
        return value
    return number_cell(float(value)) if isinstance(value, int | float) else Date(str(value))


def _fill_merged(sheet: Sheet, merged_down: Mapping[tuple[int, int], int]) -> None:
    """A cell that is merged over several rows belongs to each of them."""
    rows, filled = sorted(sheet.rows), 0
    for (top, column), bottom in merged_down.items():
        if (cell := sheet.rows.get(top, {}).get(column)) is None:
            continue
        below = rows[bisect_right(rows, top) : bisect_right(rows, bottom)]
        filled += len(below) * (1 + len(str(cell)) * MAX_CELLS // MAX_BYTES)
        if filled > MAX_CELLS:
            raise too_large(sheet.name)
        for row in below:
            sheet.rows[row][column] = cell
            sheet.merged.add((row, column))
