"""Walks a workbook's XML for what calamine doesn't tell, before calamine is given it.

calamine reads an error, or a formula with no saved value, as an empty cell. It also allocates the
whole rectangle that a sheet's cells span, and a copy of a text for each cell that shares it.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.parsers import expat

from sweep.config.tables.cell_values import formula_error
from sweep.config.tables.sheet import MAX_BYTES, MAX_CELLS, Cell, CellPlace, Unusable, too_large
from sweep.errors import ConfigError, Problem

MAX_AREA = 5 * MAX_CELLS  # from A1 to the last row and the last column in use

UNSAVED = Unusable(
    "this formula has no saved value",
    "open the file in a spreadsheet program, recalculate it, and save it",
)
_REFERENCE = re.compile(r"\$?([A-Za-z]{1,3})\$?([0-9]+)")

Attributes = Mapping[str, str]


@dataclass
class Survey:
    """Of one sheet. Cells are (row, column), counted from 1."""

    cells: dict[tuple[int, int], Cell] = field(default_factory=dict)  # whatever calamine says
    merged_down: dict[tuple[int, int], int] = field(default_factory=dict)  # to this row
    hidden: set[int] = field(default_factory=set)  # rows, but not those of a folded group
    zero_formulas: list[tuple[int, int]] = field(default_factory=list)
    formulas: int = 0
    rows: int = 0
    columns: int = 0


class Walker:
    """Calls `start`, `text` and `end` through some XML. Tags come without their prefixes."""

    def walk(self, data: bytes) -> None:
        """Raises ValueError for XML that no spreadsheet program would write."""

        def refuse(*_: object) -> None:
            raise ValueError("a document type, whose entities could swell")

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = refuse
        parser.StartElementHandler = lambda tag, given: self.start(tag.rpartition(":")[2], given)
        parser.EndElementHandler = lambda tag: self.end(tag.rpartition(":")[2])
        parser.CharacterDataHandler = self.text
        try:
            parser.Parse(data, bool(data))  # a part may be absent
        except expat.ExpatError as error:
            raise ValueError(error) from None

    def start(self, tag: str, attributes: Attributes) -> None:
        pass

    def text(self, text: str) -> None:
        pass

    def end(self, tag: str) -> None:
        pass


class Elements(Walker):
    """The attributes of each element, by its tag."""

    def __init__(self, data: bytes, *tags: str) -> None:
        self.found: dict[str, list[Attributes]] = {tag: [] for tag in tags}
        self.walk(data)

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in self.found:
            self.found[tag].append({name.rpartition(":")[2]: v for name, v in attributes.items()})


class SharedStrings(Walker):
    """The length of each text that an .xlsx file's cells refer to."""

    def __init__(self, data: bytes) -> None:
        self.lengths: list[int] = []
        self.walk(data)

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "si":
            self.lengths.append(0)
        elif tag == "sst" and int(attributes.get("uniqueCount") or 0) > MAX_BYTES:
            raise ValueError("more texts than the file could hold")

    def text(self, text: str) -> None:
        if self.lengths:
            self.lengths[-1] += len(text)


class CellWalker(Walker):
    """Keeps count of the room that the cells will take."""

    def __init__(self, name: str) -> None:
        self.name, self.survey = name, Survey()
        self.row = self.column = self.characters = self.earlier_area = 0

    def occupy(self, row: int, column: int, characters: int) -> None:
        survey = self.survey
        survey.rows, survey.columns = max(survey.rows, row), max(survey.columns, column)
        self.characters += characters
        if self.characters > MAX_BYTES:
            raise too_large(self.name)
        if self.earlier_area + survey.rows * survey.columns > MAX_AREA:
            message = f"the sheet is too large: it may span {MAX_AREA:,} cells, empty ones included"
            fix = "delete stray cells that are far from the table, or save the table on its own"
            raise ConfigError(Problem(message, CellPlace(self.name, row, column), fix))


class XlsxSheet(CellWalker):
    def __init__(self, data: bytes, name: str, shared: list[int], rich_errors: bool) -> None:
        """A picture in a cell is saved as an error with a rich value, as `rich_errors` are."""
        super().__init__(name)
        self.shared, self.rich_errors, self.kind, self.value = shared, rich_errors, "", ""
        self.formula = self.filled = self.in_value = self.rich = False
        self.walk(data)

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            at = attributes.get("r")
            self.row, self.column = _cell(at) if at else (self.row, self.column + 1)
            self.kind, self.value = attributes.get("t", "n"), ""
            self.formula, self.filled, self.rich = False, False, "vm" in attributes
        elif tag in ("v", "is"):
            self.filled, self.in_value = True, tag == "v"
        elif tag == "f":
            self.formula = True
        elif tag == "row":
            self.row, self.column = count(attributes.get("r", self.row + 1)), 0
            if attributes.get("hidden") in ("1", "true") and not int(
                attributes.get("outlineLevel", 0)
            ):
                self.survey.hidden.add(self.row)
        elif tag == "mergeCell":
            first, _, last = attributes["ref"].partition(":")
            self.survey.merged_down[_cell(first)] = _cell(last or first)[0]

    def text(self, text: str) -> None:
        if self.in_value:
            self.value += text

    def end(self, tag: str) -> None:
        self.in_value = False
        if tag != "c" or not (self.filled or self.formula):
            return
        survey, at = self.survey, (self.row, self.column)
        self.occupy(*at, self.shared[int(self.value)] if self.kind == "s" and self.value else 0)
        survey.formulas += self.formula
        if self.kind == "e":
            picture = self.rich and not (self.formula and self.rich_errors)
            survey.cells[at] = "" if picture else formula_error(self.value)
        elif self.formula and not (self.value or (self.filled and self.kind != "n")):
            survey.cells[at] = UNSAVED
        elif self.formula and self.value == "0":
            survey.zero_formulas.append(at)


def number_cell(value: float) -> Cell:
    return value if math.isfinite(value) else Unusable(f"{value} is not a number", "correct it")


def count(text: str | int) -> int:
    if (number := int(text)) < 1:
        raise ValueError("a count below 1")
    return number


def _cell(reference: str) -> tuple[int, int]:
    """The row and column of `B3`."""
    if not (match := _REFERENCE.fullmatch(reference)):
        raise ValueError("not a cell's reference")
    column = 0
    for letter in match[1].upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return count(match[2]), column
