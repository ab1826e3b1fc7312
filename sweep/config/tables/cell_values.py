"""What one cell means: a number, true or false, or text."""

import math
import re
from decimal import Decimal
from functools import lru_cache

from sweep.config.tables.sheet import Cell, Date, Unusable, quote
from sweep.model.cells import Scalar

MAX_DIGITS = 300

_FULL_WIDTH = str.maketrans("０１２３４５６７８９．＋－％", "0123456789.+-%")
_SIGN = r"[-+−–]?"
_PERCENT = r"(?:\s?%)?"
_NUMBER = re.compile(
    rf"{_SIGN}(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?{_PERCENT}"
)
_DECIMAL_COMMA = re.compile(rf"{_SIGN}(?:0|[1-9][0-9]*),[0-9]+(?:[eE][-+]?[0-9]+)?{_PERCENT}")
_THOUSANDS = re.compile(
    rf"{_SIGN}[1-9][0-9]{{0,2}}(?P<mark>[,.\s'’])[0-9]{{3}}(?P<more>(?:(?P=mark)[0-9]{{3}})*)"
    rf"(?P<decimals>(?!(?P=mark))[.,][0-9]+)?{_PERCENT}"
)
# In any of Excel's languages. Most are a word in capitals that ends in `!` or `?`.
_ERROR = re.compile(
    r"#(?:[¡¿]?[^\W\da-z]{3,}(?:[./]+[^\Wa-z]*)?[!?]|N/[ABD]!?|NV|I/T|Н/Д|YOK|HIÁNYZIK|#{3,}"
    r"|NENÍ_K_DISPOZICI)|Err:\d{3}"
)
_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|mrz|mär|mai|okt|dez"
    r"|janv|févr|mars|avr|juin|juil|août|déc|ene|abr|ago|dic)\.?"
)
# How a spreadsheet shows `2-3` or `1/2`, once it has taken it for a date.
_DAY_AND_MONTH = re.compile(rf"\d\d?(?:[-/]|\. ){_MONTH}(?:-\d\d)?|{_MONTH}-\d\d?", re.IGNORECASE)
_FULL_DATE = re.compile(
    r"(?:(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)\d\d)(?:[ T]00:00(?::00)?)?"
)

DATE_FIX = "format the column as text, and type the value again"


class Ambiguous(Exception):
    """A cell that can't be read without a guess. `could_be_text` if `text` would settle it."""

    def __init__(self, message: str, fix: str, could_be_text: bool = False) -> None:
        super().__init__(message, fix, could_be_text)
        self.message, self.fix, self.could_be_text = message, fix, could_be_text


def as_text(cell: Cell) -> str:
    """A cell as its text file would spell it."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(_rounded(cell))
    return cell if isinstance(cell, str) else cell[0]


def is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and number(cell.replace(",", ".")) is None


def is_full_date(cell: Cell) -> bool:
    return isinstance(cell, Date) or (isinstance(cell, str) and bool(_FULL_DATE.fullmatch(cell)))


@lru_cache(10_000)  # a long sheet has the same few numbers again and again
def number(text: str) -> int | float | None:
    """The number that text spells. A whole one is an int, as a workbook can't tell 2 from 2.0."""
    text = text.translate(_FULL_WIDTH)
    if len(text) > MAX_DIGITS or not _NUMBER.fullmatch(text):
        return None
    digits = re.sub("^[−–]", "-", text).rstrip("%").rstrip()
    if digits.lstrip("+-").isdigit() and text[-1] != "%":
        return int(digits)
    value = float(Decimal(digits).scaleb(-2) if text[-1] == "%" else digits)
    return _whole_if_it_is(value) if math.isfinite(value) else None


def decimal_mark(cell: Cell) -> str:
    """The mark that this cell surely uses for decimals, or "" if it shows none."""
    if not isinstance(cell, str) or len(cell) > MAX_DIGITS:
        return ""
    if grouped := _THOUSANDS.fullmatch(cell):
        return (grouped["decimals"] or "")[:1]
    if _DECIMAL_COMMA.fullmatch(cell):
        return ","
    return "." if "." in cell and _NUMBER.fullmatch(cell) else ""


def check_usable(cell: Cell) -> None:
    """Raises Ambiguous for an error, or a formula with no saved value."""
    if isinstance(cell, Unusable):
        raise Ambiguous(*cell)
    if isinstance(cell, str) and is_error(cell):
        raise Ambiguous(*formula_error(cell))


def is_error(text: str) -> bool:
    return len(text) < MAX_DIGITS and bool(_ERROR.fullmatch(text))


def formula_error(shown: str) -> Unusable:
    return Unusable(f"{quote(shown)} is a spreadsheet's error", "mend the formula, and save again")


def cell_value(cell: Cell, mark: str) -> Scalar:
    """`mark` is the decimal mark of the cell's column, or "" if that is unknown.

    Raises Ambiguous.
    """
    if isinstance(cell, float):
        return _rounded(cell)
    if isinstance(cell, bool):
        return cell
    text = as_text(cell)
    if isinstance(cell, Date) or _DAY_AND_MONTH.fullmatch(text):
        raise date_error(cell)
    if text.upper() in ("TRUE", "FALSE"):
        return text.upper() == "TRUE"
    if len(text) > MAX_DIGITS:
        return text
    value = number(_with_a_point(text, mark))
    return text if value is None else value


def date_error(cell: Cell, could_be_text: bool = True) -> Ambiguous:
    message = f"{quote(as_text(cell))} is a date or a time, as a spreadsheet makes of `2-3`"
    return Ambiguous(message, DATE_FIX, could_be_text)


def _with_a_point(text: str, mark: str) -> str:
    """A number with no thousands separator, and a point for any decimal comma."""
    if grouped := _THOUSANDS.fullmatch(text):
        whole = text.replace(grouped["mark"], "", 1 + len(grouped["more"]) // 4)
        if grouped["decimals"] or grouped["mark"] not in ",. ":
            return whole.replace(",", ".")
        if grouped["mark"] == mark and not grouped["more"]:
            return text.replace(",", ".")
        other = "several numbers"
        if not grouped["more"] and grouped["mark"] != " ":
            other = str(number(text.replace(",", ".")))
        fix = "write it with no thousands separator, and not with just three decimals"
        raise Ambiguous(f"{quote(text)} could be {whole} or {other}", fix, could_be_text=True)
    if _DECIMAL_COMMA.fullmatch(text):
        pointed = text.replace(",", ".")
        if mark != ",":
            message = f"{quote(text)} could be one number or two"
            raise Ambiguous(message, f"write {quote(pointed)}", could_be_text=True)
        return pointed
    return text


def _rounded(value: float) -> int | float:
    """To the 15 digits that a spreadsheet shows and exports, so that 0.1 * 30 is 3."""
    return _whole_if_it_is(value if value.is_integer() else float(f"{value:.15g}"))


def _whole_if_it_is(value: float) -> int | float:
    return int(value) if value.is_integer() and abs(value) < 2**63 else value
