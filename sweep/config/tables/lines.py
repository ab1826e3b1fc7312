"""A sheet's cells under their headings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from sweep.config.tables.cell_values import (
    Ambiguous,
    as_text,
    check_usable,
    date_error,
    is_word,
    number,
)
from sweep.config.tables.headings import heading_name, heading_row, names_in
from sweep.config.tables.options import TableOptions
from sweep.config.tables.sheet import Cell, CellPlace, Date, Sheet, column_letters, quote
from sweep.config.yaml.nodes import Problems
from sweep.errors import ConfigError, Problem

# What a card has, but a heading doesn't: a truth value, dice or a picture's file.
_VALUE = re.compile(r"true|false|yes|\d+d\d+([-+]\d+)?|.*\.(png|jpe?g|svg|webp)", re.IGNORECASE)


@dataclass(frozen=True)
class SheetLine:
    """A sheet's row, by heading, less its empty cells."""

    sheet: Sheet
    number: int
    columns: Mapping[str, int]
    cells: Mapping[str, Cell]

    def place(self, name: str) -> CellPlace:
        return self.sheet.place(self.number, self.columns.get(name, 1), name)

    @cached_property
    def numbers(self) -> dict[str, float]:
        found = {name: number(as_text(cell).replace(",", ".")) for name, cell in self.cells.items()}
        return {name: value for name, value in found.items() if value is not None}


class Lines:
    """`columns` has each name's column, and `top` is the row of headings, or 0 for none."""

    def __init__(self, sheet: Sheet, options: TableOptions, warnings: Problems) -> None:
        """Raises ConfigError."""
        if not sheet.rows:
            raise ConfigError(Problem(f"{sheet.name} is empty", fix="give it headings and rows"))
        self.sheet, self.options, self.problems = sheet, options, Problems()
        self.top = 0 if options.names else options.top or heading_row(sheet, options.named)
        self.body = {row: cells for row, cells in sheet.rows.items() if row > self.top}
        self.columns = self.given_names() if options.names else self.headings()
        options.check_columns(self.columns, sheet.name)
        if options.only:  # each section may have the headings again
            self.body = {n: cells for n, cells in self.body.items() if not self.repeats(cells)}
        self.check_unheaded(warnings)
        self.problems.check()
        self.lines = [
            SheetLine(sheet, row, self.columns, own)
            for row, cells in self.body.items()
            if (own := {name: cells[at] for name, at in self.columns.items() if at in cells})
        ]

    def refuse(self, row: int, column: int, message: str, fix: str) -> None:
        self.problems.found.append(self.sheet.problem(row, column, message, fix))

    def given_names(self) -> dict[str, int]:
        names, row = self.options.names, min(self.body)
        used = sorted({at for cells in self.body.values() for at in cells})
        if len(used) > len(names):
            message = f"`headings` has {len(names)} names, but the sheet has {len(used)} columns"
            self.refuse(row, used[len(names)], message, "give each column a name")
        own = names_in(self.body[row])
        headed = own <= set(names) or (len(own) > 1 and self.stands_out(row))
        if headed and not self.options.only:
            fix = "if so, remove `headings`; if it is a row like any other, add `only: true`"
            self.refuse(row, used[0], "this row may be the sheet's own headings", fix)
        # An empty column has a name of its own only if there are names to spare.
        places = used if len(used) >= len(names) else range(used[0], used[0] + len(names))
        return dict(zip(names, places, strict=False))

    def headings(self) -> dict[str, int]:
        if self.top not in self.sheet.rows:
            fix = "give `headings` the number that a spreadsheet program shows beside them"
            raise ConfigError(self.sheet.problem(self.top, 1, "this row is empty", fix))
        if not (self.options.top or self.options.named):
            self.check_not_data()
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
                self.refuse(self.top, at, fault.message, fault.fix)
        if self.options.named.keys() - columns.keys() and not self.options.top:
            self.check_not_data()
        return columns

    def check_not_data(self) -> None:
        rows = [cells for cells in self.body.values() if not self.repeats(cells)]
        plain = not self.stands_out(self.top)
        for at, cell in self.sheet.rows[self.top].items():
            again = at > 1 and any(cells.get(at) == cell for cells in rows)
            if not is_word(cell) or (plain and (again or _VALUE.fullmatch(as_text(cell)))):
                fix = f"if this row has the headings, add `headings: {self.top}` to the table; "
                fix += "if the sheet has none, name its columns, as in `headings: [name, cost]`"
                message = f"{quote(as_text(cell))} may be a heading, or may be data"
                raise ConfigError(self.sheet.problem(self.top, at, message, fix))

    def stands_out(self, row: int) -> bool:
        """Whether a row is all words, with one of them above a column that has none."""
        own, below = self.sheet.rows[row], [c for n, c in self.body.items() if n > row]
        columns = ([cells[at] for cells in below if at in cells] for at in own)
        numeric = (cells and not any(map(is_word, cells)) for cells in columns)
        return all(map(is_word, own.values())) and any(numeric)

    def repeats(self, cells: Mapping[int, Cell]) -> bool:
        return len(cells) > 1 and cells == self.sheet.rows.get(self.top)

    def check_unheaded(self, warnings: Problems) -> None:
        """Cells under no heading are notes, unless they show that a row's fields have shifted."""
        width, seen = self.sheet.widths.get(self.top), set(self.columns.values())
        for row, cells in self.body.items():
            if width and (last := max(cells)) > width:
                message = f"this row has {last} cells, but the headings have {width}"
                fix = "put quotes around a cell that holds a comma or a `;`, or add a heading"
                self.refuse(row, last, message, fix)
            elif self.repeats(cells):
                fix = "if the table goes on below, add `only: true` to it; a second table needs "
                fix += "a sheet of its own"
                self.refuse(row, min(cells), "the headings come again here", fix)
            for at in sorted(cells.keys() - seen):
                seen.add(at)
                message = f"{quote(as_text(cells[at]))} is under no heading, so it is left out"
                fix = f"to read it, put a heading in row {self.top}"
                warnings.found.append(self.sheet.problem(row, at, message, fix))
