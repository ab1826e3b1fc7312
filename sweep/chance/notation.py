"""Dice text, such as `4d6kh3 + 2`."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from sweep.chance.caps import MAX_DICE
from sweep.chance.tokens import show
from sweep.errors import RuleError

_TERM = re.compile(
    r"(?P<sign>[-+])(?:(?P<n>\d{1,9})?d(?P<sides>\d{1,9}|f|%)(?P<explodes>!)?"
    r"(?:(?P<keep>kh|kl|dh|dl|k)(?P<k>\d{1,9})?)?"
    r"(?:cs(?P<test>[<>]=?|=)(?P<target>-?\d{1,9}))?|(?P<number>\d{1,9}))(?=[-+]|$)",
    re.ASCII,
)
_FAR = 10**10
_FORM = "write it as in 2d6+3, 4d6kh3, 3d6!, 4dF or 5d10cs>=7"


class Term(NamedTuple):
    """`n` dice, or with no `sides` the number `n`. They explode on the face `top`.

    `keep` is "kh", "kl", "dh" or "dl", of `k` dice. With a `low`, the term counts the dice from
    `low` to `high`, and doesn't add them.
    """

    sign: int
    n: int | float
    sides: int | tuple[int, ...] | None = None
    top: int | None = None
    keep: str = ""
    k: int = 0
    low: int | None = None
    high: int | None = None


def terms(text: Any) -> tuple[tuple[Any, ...], ...]:
    """The terms as plain tuples. A number is its own text, as a column of dice may hold both."""
    if isinstance(text, (int, float)):
        return (tuple(Term(1, text)),)
    if not isinstance(text, str):
        raise RuleError(f"roll() takes dice text, or a number of dice and sides, not {show(text)}")
    return _parsed(text)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> tuple[tuple[Any, ...], ...]:
    if re.search(r"!\s*[<>=\d]", text):
        fix = "write `!` to explode on the top face, or `!cs>7` to count successes as well"
        raise RuleError(f"{show(text)} means different things in different tools", fix=fix)
    plain = re.sub(r"(?<![0-9])\s+|\s+(?![0-9\s])", "", text.lower().replace("−", "-"))
    plain = plain if plain.startswith(("+", "-")) else f"+{plain}"
    found, start = [], 0
    while start < len(plain):
        if not (match := _TERM.match(plain, start)):
            raise RuleError(f"{show(text)} is not dice text", fix=_FORM)
        found.append(tuple(_term(text, match)))
        start = match.end()
    return tuple(found)


def _term(text: str, match: re.Match[str]) -> Term:
    sign = -1 if match["sign"] == "-" else 1
    if match["number"]:
        return Term(sign, int(match["number"]))
    n, spelt = int(match["n"] or 1), match["sides"]
    sides = (-1, 0, 1) if spelt == "f" else 100 if spelt == "%" else int(spelt)
    if n > MAX_DICE or sides == 0:
        raise RuleError(f"{show(text)} needs at least one side, and at most {MAX_DICE:,} dice")
    if match["explodes"] and sides == 1:
        raise RuleError(f"{show(text)} would explode for ever")
    top = (1 if isinstance(sides, tuple) else sides) if match["explodes"] else None
    keep = "kh" if match["keep"] == "k" else match["keep"] or ""
    low = high = None
    if test := match["test"]:
        target = int(match["target"])
        low = -_FAR if "<" in test else target + (test == ">")
        high = _FAR if ">" in test else target - (test == "<")
    return Term(sign, n, sides, top, keep, int(match["k"] or 1), low, high)
