"""What an unquoted word or number means: YAML 1.2, with fractions and percentages."""

import json
import math
import re
from fractions import Fraction
from typing import NamedTuple

from sweep.config.yaml.nodes import NULLS, Node, Text
from sweep.errors import ConfigError
from sweep.model.cells import Scalar

MAX_DIGITS = 300
INT64 = range(-(2**63), 2**63)
COMMA_FIX = "write one number as 1000 or 0.5; between values, put a space after the comma"

_WORDS: dict[str, Scalar | None] = dict.fromkeys(NULLS)
for _word, _value in {"true": True, "false": False}.items():
    _WORDS |= dict.fromkeys((_word, _word.title(), _word.upper()), _value)

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_DECIMAL = rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})"
_NUMBER = re.compile(
    rf"(?P<whole>[-+]?{_DIGITS})|(?P<based>0x[0-9a-fA-F]+|0o[0-7]+)"
    rf"|(?P<decimal>{_DECIMAL}(?:[eE][-+]?[0-9]+)?)|(?P<infinite>[-+]?\.(?:inf|Inf|INF))"
    rf"|(?P<top>{_DECIMAL})\s*(?:%|/\s*(?![-+])(?P<bottom>{_DECIMAL}))"
)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:[,\s'’][0-9]{3})+")
_TEXT_FIX = "for text, put it in quotes"
_VERSION = re.compile(r"(?![1-9]\d{0,2}(\.\d{3})+$)\d+(\.\d+){2,}")


class Ambiguity(NamedTuple):
    """Unquoted text that was very likely meant as something else."""

    pattern: str
    message: str
    fix: str
    gives: type | None  # the type of value that the fix gives; None for any
    entry_fix: str = ""  # the fix for a key or a list's item, if that must differ


_EACH_APART = "write each value as an entry of its own"
_LIST_OR_TEXT = Ambiguity(
    r".*,.*", "could be a list or one text", "write a list as `[a, b]`", None, _EACH_APART
)
AMBIGUITIES = (
    Ambiguity(
        r"yes|no|on|off", "could be a word or a truth value", "write `true` or `false`", bool
    ),
    Ambiguity(r"\.nan", "is not a number that can be compared", "write a real number", float),
    Ambiguity(
        r"[-+]?\d[\d.]*(,\d[\d.]*)+%?",
        "could be one number or several",
        COMMA_FIX,
        float,
        f"write one number as 1000 or 0.5, or {_EACH_APART}",
    ),
    Ambiguity(
        r"-?[\d.]+\s*(-|–|—|−|…|\.\.\.+|\sto\s)\s*-?[\d.]+|-?\d+\s*\.\.|\.\.\s*-?\d+|range\(.*\)",
        "looks like a range",
        "write a range as `3..6`",
        float,
    ),
    _LIST_OR_TEXT,
    Ambiguity(
        r"[-+(]?\d[-+\d\s;.'’_]*(?<![-+])\)?(?<!\d{4}-\d\d-\d\d)",
        "is not a number",
        "write a number as 1000 or 0.5, and a list as `[3, 4, 5]`",
        float,
        f"write a number as 1000 or 0.5, or {_EACH_APART}",
    ),
    Ambiguity(
        r".*[\xa0\xad\u200b\u2060\u202f\ufeff].*",
        "holds an invisible character",
        "type it afresh",
        str,
    ),
    Ambiguity(
        r"[“”„‘].*[”“’]", "has curly quotes, which YAML keeps", "use straight quotes, or none", str
    ),
)


class Position(NamedTuple):
    """Where a scalar stands, which decides what it may be, and which fixes would work there."""

    entry: bool = False  # it is a key, or an item of a list
    in_data: bool = False  # it is inside a constant's list or mapping
    beside: type | None = None  # the type of a dial's other values: bool, float or str

    def fix(self, rewrite: str, gives: type | None) -> str:
        """The rewrite, and the offer of quotes, leaving out any that would mix a dial's types."""
        fixes = [rewrite] if None in (self.beside, gives) or self.beside is gives else []
        fixes += [_TEXT_FIX] if self.beside in (None, str) else []
        return "; ".join(fixes) or "make it of the same type as the dial's other values"


def number(text: str) -> int | float | None:
    """The number that this text spells, if any. Raises ValueError for one that can't be held."""
    text = re.sub("^[–−]", "-", text)
    match = _NUMBER.fullmatch(text)
    if match is None:
        return None
    if len(text) > MAX_DIGITS:
        raise ValueError(f"has more than {MAX_DIGITS} digits")
    if match["whole"] or match["based"]:
        return int(text, 0 if match["based"] else 10)
    if match["infinite"]:
        return float(text.replace(".", ""))
    if match["top"]:
        bottom = Fraction(match["bottom"] or 100)
        if not bottom:
            raise ValueError("divides by zero")
        return float(Fraction(match["top"]) / bottom)
    value = float(text) + 0.0
    if math.isinf(value):
        raise ValueError("is too large")
    # 1e6 is how people write a count, and range(1e6) should work.
    if "." not in text and 1 <= abs(value) < INT64.stop and Fraction(text).denominator == 1:
        return int(Fraction(text))
    return value


def literal(node: Text) -> Scalar | None:
    """What a scalar reads as, with all that is no number, truth value or null left as text."""
    if not node.plain:
        return node.text
    if node.text in _WORDS:
        return _WORDS[node.text]
    try:
        value = number(node.text)
    except ValueError as error:
        raise node.error(f"{node} {error}", "correct the number") from None
    return node.text if value is None else value


def scalar(node: Text, position: Position) -> Scalar | None:
    """As `literal`, but it refuses text that was likely meant as something else."""
    try:
        value = literal(node)
    except ConfigError as error:
        fix = position.fix("correct the number", None)
        raise node.error(error.problems[0].message, fix) from None
    if not (node.plain and isinstance(value, str)):
        return value
    found = _ambiguity(value)
    prose = position.in_data and found is _LIST_OR_TEXT and _has_a_word(value)
    if node.joins and not prose:
        fix = "start each item with `- `, or inside `[ ]` end it with a comma"
        raise node.error(f"these lines run together as {node}", position.fix(fix, None))
    if re.match(r" #\d", node.rest_of_line):
        raise node.error(f"`#` starts a comment, which leaves only {node}", _TEXT_FIX)
    if found and not (prose or (position.in_data and _VERSION.fullmatch(value))):
        fix = (position.entry and found.entry_fix) or found.fix
        raise node.error(f"{node} {found.message}", position.fix(fix, found.gives))
    return value


def _ambiguity(text: str) -> Ambiguity | None:
    text = text[:MAX_DIGITS]
    return next((a for a in AMBIGUITIES if re.fullmatch(a.pattern, text, re.IGNORECASE)), None)


def _has_a_word(text: str) -> bool:
    """Whether anything between its commas has a letter, and is no number, truth value or null."""
    parts = (part.strip(" ()") for part in text.split(","))
    return any(
        re.search(r"[^\W\d_]", p) and p not in _WORDS and not _NUMBER.fullmatch(p) for p in parts
    )


def real(node: Node, example: str = "0.5") -> int | float:
    """A setting that can only be a number, so quotes and thousands separators can't mislead."""
    text = node.text.strip() if isinstance(node, Text) else ""
    value = literal(Text(node.span, text))
    if isinstance(value, bool) or not isinstance(value, (int, float)) or math.isinf(value):
        shown = "nothing" if node.empty else node
        raise node.error(f"a number is needed here, not {shown}", f"write one such as {example}")
    return value


def count(node: Node) -> int:
    """A setting that can only be a whole number, which makes `1,000,000` safe to read."""
    if isinstance(node, Text) and _GROUPED.fullmatch(node.text):
        node = Text(node.span, re.sub(r"\D", "", node.text))
    value = real(node, "1000")
    if value != int(value) or (isinstance(node, Text) and re.search(r"\.\d{3}$", node.text)):
        raise node.error(f"a whole number is needed here, not {node}", "write one such as 1000")
    return int(value)


def quoted(text: str) -> str:
    """Text in YAML's double quotes, on one line."""
    spelt = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in spelt)


def reads_otherwise(text: str) -> bool:
    """Whether, with no quotes, it would be refused or be a number. `35%` and `1/3` are meant so."""
    match = _NUMBER.fullmatch(text)
    return not match["top"] if match else bool(_ambiguity(text)) and ".." not in text


def spell(value: Scalar) -> str:
    """A dial's value, written so that `--set NAME=...` reads it back."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        word = re.fullmatch(r"\w{1,100}", value) and not _NUMBER.fullmatch(value)
        if word and value not in _WORDS and not _ambiguity(value):
            return value
        # Single quotes, as every shell passes them on from inside double ones.
        return "'" + value.replace("'", "''") + "'" if value.isprintable() else quoted(value)
    return re.sub(r"^(-?\d+)e", r"\1.0e", str(value))
