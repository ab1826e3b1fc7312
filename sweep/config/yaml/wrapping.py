"""Where a scalar's words lie in the file, and which of its line breaks only wrap a long line.

YAML reads a line break in unquoted or quoted text as a space. A program that writes YAML breaks a
line only when it is full, and means that space. A person who breaks a short line has more likely
left out a `-`, a comma or a `|`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from yaml.scanner import Scanner

USUAL_WIDTH = 80

# What comes before a scalar's text: an anchor, a tag, and a quote or a block's header.
_PROPERTIES = r"(?:[&!]\S*\s+(?:#.*\s+)*)*"
_OPENINGS = {"": "", "'": "'?", '"': '"?', "|": ".*", ">": ".*"}
_WORDS = {
    '"': re.compile(r'\\(?:x..|u.{4}|U.{8}|.|\n)|[^\s\\"]+'),
    "'": re.compile(r"''|[^\s']+"),
}
_UNQUOTED_WORDS = re.compile(r"\S+")


class Word(NamedTuple):
    """A stretch of a scalar with no space in it: its index in the text, and its place as typed."""

    index_in_text: int
    line: int
    column: int
    length: int


class Gap(NamedTuple):
    """A single space in a scalar's text. `column` counts the characters before it on its line."""

    column: int
    broken: bool  # it was typed as a line break
    next_word: Word


def words_of(text: str, style: str, lines: Sequence[str], line: int, column: int) -> Iterator[Word]:
    """The words of a scalar that was typed on `lines`, starting at this line and column."""
    typed = "\n".join(lines)
    opening = re.compile(_PROPERTIES + _OPENINGS[style]).match(typed, column - 1)
    index = passed = line_start = 0
    end = len(text.rstrip())
    for found in _WORDS.get(style, _UNQUOTED_WORDS).finditer(
        typed, opening.end() if opening else 0
    ):
        if index >= end:
            return
        if breaks := typed.count("\n", passed, found.start()):
            line, line_start = line + breaks, typed.rfind("\n", passed, found.start()) + 1
        passed = found.start()
        word = _unescaped(found[0], style).strip()
        while index < end and text[index].isspace() and word:
            index += 1
        if word:
            yield Word(index, line, passed - line_start + 1, len(word))
            index += len(word)


def gaps_of(text: str, words: Sequence[Word], lines: Sequence[str]) -> Iterator[Gap]:
    """The spaces between words. `lines` holds the whole file."""
    for before, after in pairwise(words):
        if text[before.index_in_text + before.length : after.index_in_text] != " ":
            continue
        if before.line == after.line:
            yield Gap(after.column - 2, False, after)
        elif not (typed := lines[before.line - 1].rstrip()).endswith("\\"):
            yield Gap(len(typed), True, after)


def _unescaped(typed: str, style: str) -> str:
    if style == "'" and typed == "''":
        return "'"
    if style != '"' or typed[0] != "\\":
        return typed
    if len(typed) > 2:
        return chr(int(typed[2:], 16))
    return Scanner.ESCAPE_REPLACEMENTS.get(typed[1], "")


class Margin:
    """How far right a file's lines are known to go on, where they could have been broken."""

    def __init__(self) -> None:
        self.column = 0

    def reach(self, column: int) -> None:
        self.column = min(max(self.column, column), USUAL_WIDTH)

    def wraps(self, gap: Gap) -> bool:
        """Whether the line was full."""
        return gap.column > self.column
