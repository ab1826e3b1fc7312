"""From a sheet's cells to rows: a name for each column, and a value for each cell."""

from collections.abc import Mapping
from itertools import islice

from sweep.config.tables.cells import (
    DATE_FIX,
    Ambiguous,
    as_text,
    cell_value,
    check_usable,
    date_error,
    decimal_mark,
    is_full_date,
    is_word,
    number,
)
from sweep.config.tables.headings import heading_name, heading_row
from sweep.config.tables.oddities import odd_rows, odd_values
from sweep.config.tables.options import Options, Placed
from sweep.config.tables.sheet import Cell, Date, Sheet, check_size, column_letters, quote
from sweep.config.yaml.nodes import Problems
from sweep.errors import ConfigError, Problem
from sweep.model.cells import Scalar

# What Excel saves for TRUE and FALSE in other languages.
_TRUTHS = dict.fromkeys(("WAHR", "VRAI", "VERDADERO", "VERDADEIRO", "VERO", "WAAR", "PRAWDA"), True)
_TRUTHS |= dict.fromkeys(("FALSCH", "FAUX", "FALSO", "ONWAAR", "FAŁSZ"), False)
_ODD_ROWS = 3

_Column = Mapping[int, Cell]  # by row


def read_rows(sheet: Sheet, options: Options, warnings: Problems) -> list[Placed]:
    """Raises ConfigError with every cell that is ambiguous."""
    if not sheet.rows:
        raise ConfigError(Problem(f"{sheet.name} is empty", fix="give it headings and rows"))
    return _Rows(sheet, options, warnings).read()


class _Rows:
    def __init__(self, sheet: Sheet, options: Options, warnings: Problems) -> None:
        self.sheet, self.options, self.warnings = sheet, options, warnings
        self.problems = Problems()
        self.top = heading_row(sheet, options.named)
        self.body = {row: cells for row, cells in sheet.rows.items() if row > self.top}
        # Where a comma is the decimal mark, a file is saved with semicolons or tabs.
        self.marks: set[str] | None = None
        if sheet.separator != ",":
            self.marks = {decimal_mark(c) for cells in self.body.values() for c in cells.values()}
            self.marks = self.marks - {""} or ({"."} if sheet.separator == "\t" else set())

    def read(self) -> list[Placed]:
        columns = self.headings()
        self.options.check_columns(columns, self.sheet.name)
        self.check_unheaded(set(columns.values()))
        rows = [row for row, cells in self.body.items() if cells.keys() & columns.values()]
        check_size(self.sheet.name, len(rows), len(columns))
        values = {}
        for name, at in columns.items():
            cells = {row: self.body[row][at] for row in rows if at in self.body[row]}
            values[name] = self.column(name, at, cells)
        self.problems.check()
        for row, message, fix in islice(odd_rows({n: self.body[n] for n in rows}), _ODD_ROWS):
            self.warn(row, min(self.body[row]), "", message, fix)
        key, blank = self.options.key, self.options.blank
        blanks = {name: None if name == key else blank for name in columns}
        return [
            Placed(
                {name: column.get(row, blanks[name]) for name, column in values.items()},
                self.sheet.place(row, columns[key] if key else 1, key or ""),
            )
            for row in rows
        ]

    def headings(self) -> dict[str, int]:
        """Each name's column."""
        columns: dict[str, int] = {}
        for at, cell in self.sheet.rows[self.top].items():
            try:
                check_usable(cell)
                if isinstance(cell, Date):
                    raise date_error(cell)
                name = heading_name(as_text(cell))
                if (first := columns.setdefault(name, at)) != at:
                    message = f"the heading {quote(name)} is also in column {column_letters(first)}"
                    raise Ambiguous(message, "rename one")
            except Ambiguous as fault:
                self.problems.found.append(
                    self.sheet.problem(self.top, at, fault.message, fault.fix)
                )
        if not any(map(is_word, self.sheet.rows[self.top].values())):
            message, fix = "these are numbers, not headings", "add a row of headings above them"
            self.problems.found.append(self.sheet.problem(self.top, 1, message, fix))
        return columns

    def check_unheaded(self, headed: set[int]) -> None:
        """Cells under no heading are notes, unless they show that a row's fields have shifted."""
        width, seen = self.sheet.widths.get(self.top), set(headed)
        for row, cells in self.body.items():
            if width and (last := max(cells)) > width:
                message = f"this row has {last} cells, but the headings have {width}"
                fix = "put quotes around a cell that holds a comma or a `;`, or add a heading"
                self.problems.found.append(self.sheet.problem(row, last, message, fix))
            elif len(headed) > 1 and cells == self.sheet.rows[self.top]:
                fix = "remove this row; a second table needs a sheet of its own"
                self.problems.found.append(
                    self.sheet.problem(row, min(cells), "the headings come again here", fix)
                )
            for at in sorted(cells.keys() - seen):
                seen.add(at)
                message = f"{quote(as_text(cells[at]))} is under no heading, so it is left out"
                self.warn(row, at, "", message, f"to read it, put a heading in row {self.top}")

    def column(self, name: str, at: int, cells: _Column) -> dict[int, Scalar]:
        is_key, kept = name == self.options.key, name in self.options.text
        if not (is_key or kept) and all(cell in _TRUTHS for cell in cells.values()):
            return {row: _TRUTHS[as_text(cell)] for row, cell in cells.items()}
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
                self.problems.found.append(Problem(message, self.sheet.place(row, at, name), fix))
        if kept and values and isinstance(first := cells[row := min(values)], Date):
            message = f"this column's dates are read as text, such as {quote(first.text)}"
            self.warn(row, at, name, message, f"if they weren't typed as dates, {DATE_FIX}")
        if is_key and not kept:
            return _keys(values)
        if not kept and (odd := next(odd_values(values), None)):
            self.warn(odd.row, at, name, odd.message, odd.fix)
        return values

    def decimal_mark(self, cells: _Column) -> str:
        """The column's own if it shows one, and otherwise the sheet's."""
        if self.marks is None:
            return "."
        marks = set(map(decimal_mark, cells.values())) - {""} or self.marks
        return min(marks) if len(marks) == 1 else ""

    def warn(self, row: int, column: int, name: str, message: str, fix: str) -> None:
        self.warnings.found.append(Problem(message, self.sheet.place(row, column, name), fix))


def _keys(texts: dict[int, Scalar]) -> dict[int, Scalar]:
    """Whole numbers if all are, and otherwise text."""
    wholes: dict[int, Scalar] = {}
    for row, text in texts.items():
        whole = number(str(text))
        if not isinstance(whole, int) or str(text).removesuffix(".0") != str(whole):
            return texts
        wholes[row] = whole
    return wholes
