"""What can go wrong, and how it is put to the user."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUOTED_WIDTH = 160


class SweepError(Exception):
    """Anything that sweep refuses or fails to do. The message is written for the user."""

    exit_status = 1


class UsageError(SweepError):
    """Bad input: a flag, a table or a config."""

    exit_status = 2


@dataclass(frozen=True)
class Place:
    """A spot in a file or a flag. Lines and columns count from 1; `text` is the line itself."""

    file: str
    line: int = 1
    column: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def quote(self) -> list[str]:
        """The line, and a caret under the column."""
        if not self.text.strip():
            return []
        start = max(0, self.column - _QUOTED_WIDTH // 2) if len(self.text) > _QUOTED_WIDTH else 0
        shown = self.text[start : start + _QUOTED_WIDTH].replace("\t", " ").rstrip()
        indent = sum(map(_width, printable(shown[: self.column - 1 - start])))
        return [f" {self.line} | {shown}", f" {' ' * len(str(self.line))} | {' ' * indent}^"]


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a config: what, where, and the likely fix."""

    message: str
    place: Place | None = None
    fix: str = ""
    runaway: bool = False  # it took a long time to find

    @property
    def position(self) -> tuple[str, int, int]:
        place = self.place or Place("")
        return place.file, place.line, place.column

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.message}" if self.place else self.message]
        lines += self.place.quote() if self.place else []
        lines += [f"  fix: {self.fix}"] if self.fix else []
        return printable("\n".join(lines))


class ConfigError(UsageError):
    """Everything found wrong with a config, reported at once."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))

    def placed(self, place: Place) -> "ConfigError":
        """With this place for each problem that has none."""
        return ConfigError(*(replace(p, place=p.place or place) for p in self.problems))


class LineError(Exception):
    """About the rules. `line` is that of their file, filled in by whoever ran them.

    `message` says both the `cause` and the `fix`.
    """

    def __init__(self, cause: str, line: int | None = None, fix: str = "") -> None:
        super().__init__(cause, line, fix)
        self.cause, self.line, self.fix = cause, line, fix
        self.message = f"{cause}; {fix}" if fix else cause

    def __str__(self) -> str:
        return self.message if self.line is None else f"line {self.line}: {self.message}"


class RuleError(LineError):
    """The rules did something impossible, or breached a cap, while they ran.

    They can catch it only if it has a `kind`: the exception that CPython would have raised.
    """

    kind = ""
    thrown: Any = None  # the rules' own instance, if they raised one

    def like(self, kind: str, thrown: Any = None) -> Self:
        self.kind, self.thrown = kind, thrown
        return self

    def at(self, place: Place, fix: str) -> Problem:
        """As a problem with the config."""
        return Problem(self.message, place, fix, isinstance(self, Runaway))


class Runaway(RuleError):
    """The rules passed a cap on their work."""


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it can't drive a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def _width(character: str) -> int:
    """The columns that it takes in a terminal."""
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known word, or "" if none is near."""
    by_lower = {name.lower(): name for name in sorted(known)}
    near = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f"did you mean `{by_lower[near[0]]}`?" if near else ""
