"""Reads the cells of an .ods file.

calamine adds the caption of a picture to its cell's text, and reads errors as blank or 0.
"""

from itertools import product

from sweep.config.tables.cell_values import formula_error, is_error
from sweep.config.tables.sheet import Cell, Date, tidy_cell
from sweep.config.tables.survey import UNSAVED, Attributes, CellWalker, Survey, count, number_cell

_CELLS = ("table-cell", "covered-table-cell")
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}


class OdsSheets(CellWalker):
    """`shown` says whether each sheet is visible."""

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(name)
        self.surveys: dict[str, Survey] = {}
        self.shown: dict[str, bool] = {}
        self.style, self.hiding = "", set[str]()
        self.cell: Attributes = {}
        self.within: list[str] = []  # the open tags, from a cell's own inwards
        self.paragraphs: list[list[str]] = []
        self.repeats, self.groups, self.hidden = 1, 0, False
        self.walk(data)

    @property
    def in_text(self) -> bool:
        """Whether this is the cell's own text, and not that of a comment or a drawing."""
        return self.within[1:2] == ["p"] and not {"frame", "annotation"} & {*self.within}

    def start(self, tag: str, attributes: Attributes) -> None:
        if self.within:
            self.within.append(tag)
            if self.within[1:] == ["p"]:
                self.paragraphs.append([])
            elif tag in _SPACES and self.in_text:
                self.occupy(0, 0, spaces := count(attributes.get("text:c", 1)))
                self.text(_SPACES[tag] * spaces)
        elif tag in _CELLS:
            self.cell, self.within, self.paragraphs = attributes, [tag], []
        elif tag == "table-row":
            self.repeats, self.column = count(attributes.get("table:number-rows-repeated", 1)), 0
            self.hidden = attributes.get("table:visibility") == "collapse" and not self.groups
        elif tag == "table-row-group":
            self.groups += 1
        elif tag == "table":
            self.earlier_area += self.survey.rows * self.survey.columns
            title, self.row = attributes.get("table:name", ""), 0
            self.survey = self.surveys[title] = Survey()
            self.shown[title] = attributes.get("table:style-name") not in self.hiding
        elif tag == "style":
            self.style = attributes.get("style:name", "")
        elif tag == "table-properties" and attributes.get("table:display") == "false":
            self.hiding.add(self.style)

    def text(self, text: str) -> None:
        if self.in_text:
            self.paragraphs[-1].append(text)

    def end(self, tag: str) -> None:
        if self.within:
            self.within.pop()
            if not self.within:
                self.end_cell()
        elif tag == "table-row":
            self.row += self.repeats
        elif tag == "table-row-group":
            self.groups -= 1

    def end_cell(self) -> None:
        row, column = self.row + 1, self.column + 1
        across = count(self.cell.get("table:number-columns-repeated", 1))
        self.column += across
        if (value := self.value()) == "":
            return
        self.occupy(self.row + self.repeats, self.column, len(str(value)) * across * self.repeats)
        places = product(range(row, row + self.repeats), range(column, column + across))
        self.survey.cells.update(dict.fromkeys(places, value))
        self.survey.hidden.update(range(row, row + self.repeats * self.hidden))
        if (down := count(self.cell.get("table:number-rows-spanned", 1))) > 1:
            self.survey.merged_down[row, column] = row + down - 1

    def value(self) -> Cell:
        cell, shown = self.cell, tidy_cell("\n".join(map("".join, self.paragraphs)))
        kind, formula = cell.get("office:value-type"), "table:formula" in cell
        # `###` only says that the column is too narrow.
        failed = formula and is_error(shown) and shown.strip("#")
        if failed or "error" in (kind, cell.get("calcext:value-type")):
            return formula_error(shown or cell.get("office:string-value", ""))
        if kind in ("float", "percentage", "currency"):
            return number_cell(float(cell["office:value"]))
        if kind == "boolean":
            return cell["office:boolean-value"].lower() == "true"
        if kind in ("date", "time"):
            return Date(cell["office:date-value"].replace("T", " ") if kind == "date" else shown)
        if formula and not (kind or self.paragraphs):  # one that gives "" has an empty paragraph
            return UNSAVED
        return tidy_cell(cell.get("office:string-value", "")) or shown
