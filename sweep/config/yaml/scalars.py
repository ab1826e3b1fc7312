"""What an unquoted word or number means: YAML 1.2, with fractions and percentages."""

import json
import math
import re
from fractions import Fraction

from sweep.config.yaml.nodes import Node, Text
from sweep.model.cells import Scalar

MAX_DIGITS = 300
INT64 = range(-(2**63), 2**63)
COMMA_FIX = "write one number as 1000 or 0.5; between values, put a space after the comma"

_WORDS: dict[str, Scalar | None] = {"~": None, "": None}
for _word, _value in {"null": None, "true": True, "false": False}.items():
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
# Unquoted text that was very likely meant as something else: a pattern, a message and a fix.
_AMBIGUITIES = (
    (r"yes|no|on|off", "could be a word or a truth value", "write `true` or `false`"),
    (r"\.nan", "is not a number that can be compared", "use a real number, or `null`"),
    (r"[-+]?\d[\d.]*(,\d[\d.]*)+%?", "could be one number or several", COMMA_FIX),
    (
        r"-?[\d.]+\s*(-|–|—|−|…|\.\.\.+|\sto\s)\s*-?[\d.]+|-?\d+\s*\.\.|\.\.\s*-?\d+|range\(.*\)",
        "looks like a range",
        "write a range as `3..6`",
    ),
    (r".*,.*", "could be a list or one text", "write a list as `[a, b]`"),
    (
        r"[-+(]?\d[-+\d\s;.'’_]*(?<![-+])\)?(?<!\d{4}-\d\d-\d\d)",
        "is not a number",
        "write a number as 1000 or 0.5, and a list as `[3, 4, 5]`",
    ),
    (r".*[\xa0\xad\u200b\u2060\u202f\ufeff].*", "holds an invisible character", "type it afresh"),
    (r"[“”„‘].*[”“’]", "has curly quotes, which YAML keeps", "use straight quotes, or none"),
)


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
        raise node.error(f"{node} {error}", f"correct the number; {_TEXT_FIX}") from None
    return node.text if value is None else value


def scalar(node: Text) -> Scalar | None:
    """As `literal`, but it refuses text that was likely meant as something else."""
    value = literal(node)
    if not (node.plain and isinstance(value, str)):
        return value
    if node.wrapped:
        raise node.error(f"these lines run together as {node}", "start each item with `- `")
    if re.match(r" #\d", node.typed_lines[0][node.span.column - 1 + len(value) :]):
        raise node.error(f"`#` starts a comment, which leaves only {node}", _TEXT_FIX)
    if found := _ambiguity(value):
        raise node.error(f"{node} {found[0]}", f"{found[1]}; {_TEXT_FIX}")
    return value


def _ambiguity(text: str) -> tuple[str, str] | None:
    found = (row for row in _AMBIGUITIES if re.fullmatch(row[0], text[:MAX_DIGITS], re.IGNORECASE))
    return next((row[1:] for row in found), None)


def real(node: Node) -> int | float:
    """A setting that can only be a number, so quotes and thousands separators can't mislead."""
    text = node.text.strip() if isinstance(node, Text) else ""
    value = literal(Text(node.span, text))
    if isinstance(value, bool) or not isinstance(value, (int, float)) or math.isinf(value):
        shown = "nothing" if node.empty else node
        raise node.error(f"a number is needed here, not {shown}", "write it as 1000, 1e6 or 0.5")
    return value


def count(node: Node) -> int:
    """A setting that can only be a whole number, which makes `1,000,000` safe to read."""
    if isinstance(node, Text) and _GROUPED.fullmatch(node.text):
        node = Text(node.span, re.sub(r"\D", "", node.text))
    value = real(node)
    if value != int(value) or (isinstance(node, Text) and re.search(r"\.\d{3}$", node.text)):
        raise node.error(f"a whole number is needed here, not {node}", "write it as 1000 or 1e6")
    return int(value)


def quoted(text: str) -> str:
    """Text in YAML's double quotes, on one line."""
    spelt = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in spelt)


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
