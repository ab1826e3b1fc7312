"""From sheets to a table: the rows to keep, and a value for each cell."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, permutations

from sweep.config.tables.cell_values import (
    DATE_FIX,
    Ambiguous,
    as_text,
    cell_value,
    check_usable,
    date_error,
    decimal_mark,
    is_full_date,
    number,
)
from sweep.config.tables.extras import check_doubted, without_footer
from sweep.config.tables.lines import Lines, SheetLine
from sweep.config.tables.oddities import odd_values
from sweep.config.tables.options import Only, TableOptions
from sweep.config.tables.sheet import Cell, Date, Sheet, check_size, quote
from sweep.config.tables.table import Placed, Table
from sweep.config.tables.truths import truths
from sweep.config.yaml.nodes import Problems
from sweep.errors import ConfigError, Problem
from sweep.model.cells import Scalar

_Column = Mapping[int, Cell]  # by the position of its line


def read_rows(sheets: Sequence[Sheet], options: TableOptions, warnings: Problems) -> Table:
    """The one table that these sheets hold. Raises ConfigError with every ambiguous cell."""
    tabs = [Lines(sheet, options, warnings) for sheet in sheets]
    _check_alike(tabs)
    columns = list(dict.fromkeys(name for tab in tabs for name in tab.columns))
    lines: list[SheetLine] = []
    for tab in tabs:
        lines += (own := without_footer(tab.lines, options.key))
        if not options.only:
            check_doubted(own, options.key)
    check_size(sheets[0].name, len(lines), len(columns))
    if options.only:  # the rows that it leaves out may hold anything in the other columns
        only = Only(options.only, columns, options.blank)
        seen = _Rows(lines, replace(options, blank=None), Problems()).read(list(only.blanks))
        lines = list(compress(lines, only.keeps(seen.placed)))
    return _Rows(lines, options, warnings).read(columns)


def _check_alike(tabs: Sequence[Lines]) -> None:
    """A tab may have more columns than another, but not the same ones under other names."""
    for one, other in permutations(tabs, 2):
        own, lacking = (
            [n for n in a.columns if n not in b.columns] for a, b in ((other, one), (one, other))
        )
        if own and lacking:
            message = f"this sheet has {quote(own[0])}, where {one.sheet.name} has "
            fix = "rename one; or if they differ, give one sheet the other's headings too"
            at = other.columns[own[0]]
            raise ConfigError(other.sheet.problem(other.top, at, message + quote(lacking[0]), fix))


class _Rows:
    def __init__(
        self, lines: Sequence[SheetLine], options: TableOptions, warnings: Problems
    ) -> None:
        self.lines, self.options, self.warnings = lines, options, warnings
        self.problems = Problems()
        self.truths: dict[str, set[str]] = {}
        # Where a comma is the decimal mark, a file is saved with semicolons or tabs.
        self.marks: set[str] | None = None
        if lines and (sheet := lines[0].sheet).separator != ",":
            self.marks = {decimal_mark(c) for cells in sheet.rows.values() for c in cells.values()}
            self.marks = self.marks - {""} or ({"."} if sheet.separator == "\t" else set())

    def read(self, names: Sequence[str]) -> Table:
        values = {name: self.column(name) for name in names}
        self.problems.check()
        key = self.options.key
        blanks = {name: None if name == key else self.options.blank for name in names}
        placed = [
            Placed(
                {name: column.get(row, blanks[name]) for name, column in values.items()},
                line.place(key or ""),
                line.columns,
            )
            for row, line in enumerate(self.lines)
        ]
        return replace(Table.of(self.options.file.text, key, placed), truths=self.truths)

    def column(self, name: str) -> dict[int, Scalar]:
        cells = {row: line.cells[name] for row, line in enumerate(self.lines) if name in line.cells}
        is_key, kept = name == self.options.key, name in self.options.text
        if not (is_key or kept) and (meanings := truths(cells.values())):
            if words := {str(c) for c in meanings if str(c).upper() not in ("TRUE", "FALSE")}:
                self.truths[name] = words
            return {row: meanings[cell] for row, cell in cells.items()}
        # A few dates among other values were typed as something else.
        all_dates, mark = all(map(is_full_date, cells.values())), self.decimal_mark(cells)
        values: dict[int, Scalar] = {}
        for row, cell in cells.items():
            try:
                check_usable(cell)
                if isinstance(cell, Date) and not (kept and all_dates):
                    raise date_error(cell, could_be_text=all_dates)
                if is_full_date(cell) and not (kept or all_dates):
                    raise date_error(cell)
                values[row] = as_text(cell) if is_key or kept else cell_value(cell, mark)
            except Ambiguous as fault:
                message, fix = fault.message, fault.fix
                if fault.could_be_text and not (is_key or kept):
                    fix += f"; to keep the column as text, add `text: [{name}]` to the table"
                self.problems.found.append(Problem(message, self.lines[row].place(name), fix))
        if kept and values and isinstance(first := cells[row := min(values)], Date):
            message = f"this column's dates are read as text, such as {quote(first.text)}"
            self.warn(row, name, message, f"if they weren't typed as dates, {DATE_FIX}")
        if is_key and not kept:
            return _keys(values)
        if not kept and (odd := next(odd_values(values), None)):
            self.warn(odd.row, name, odd.message, odd.fix)
        return values

    def decimal_mark(self, cells: _Column) -> str:
        """The column's own if it shows one, and otherwise the sheet's."""
        if self.marks is None:
            return "."
        marks = set(map(decimal_mark, cells.values())) - {""} or self.marks
        return min(marks) if len(marks) == 1 else ""

    def warn(self, row: int, name: str, message: str, fix: str) -> None:
        self.warnings.found.append(Problem(message, self.lines[row].place(name), fix))


def _keys(texts: dict[int, Scalar]) -> dict[int, Scalar]:
    """Whole numbers if all are, and otherwise text."""
    wholes: dict[int, Scalar] = {}
    for row, text in texts.items():
        whole = number(str(text))
        if not isinstance(whole, int) or str(text).removesuffix(".0") != str(whole):
            return texts
        wholes[row] = whole
    return wholes
