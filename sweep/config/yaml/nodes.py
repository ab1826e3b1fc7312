"""A YAML document as nodes that keep their text as typed, and know their place in the file."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from sweep.config.yaml.wrapping import Gap, Margin, Word, gaps_of, words_of
from sweep.errors import ConfigError, Place, Problem

MAX_PROBLEMS = 50
NULLS = ("", "~", "null", "Null", "NULL")
_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class Source:
    """A file, or a flag's text, by line."""

    file: str
    lines: tuple[str, ...]

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    def place(self, line: int, column: int) -> Place:
        line = min(line, len(self.lines))
        return Place(self.file, line, column, self.lines[line - 1])


@dataclass(frozen=True)
class Span:
    """A node's place. Lines and columns count from 1; `start` and `end` index the file's text."""

    source: Source
    line: int
    column: int
    start: int
    end: int
    last_line: int


@dataclass(frozen=True, eq=False)
class Node:
    span: Span

    @property
    def place(self) -> Place:
        return self.span.source.place(self.span.line, self.span.column)

    @property
    def empty(self) -> bool:
        """Whether nothing at all was typed here."""
        return False

    @property
    def null(self) -> bool:
        """Whether this is empty, or `null`, which is how a program writes that."""
        return False

    def error(self, message: str, fix: str) -> ConfigError:
        return ConfigError(Problem(message, self.place, fix))


@dataclass(frozen=True, eq=False)
class Text(Node):
    """A scalar. `style` is the quote or block sign that opened it, or "" for none.

    `margin` is its file's, if a program could have wrapped it there.
    """

    text: str
    style: str = ""
    margin: Margin | None = field(default=None, repr=False)

    @property
    def plain(self) -> bool:
        return not self.style

    @property
    def empty(self) -> bool:
        return self.plain and not self.text

    @property
    def null(self) -> bool:
        return self.plain and self.text in NULLS

    @property
    def typed_lines(self) -> tuple[str, ...]:
        return self.span.source.lines[self.span.line - 1 : self.span.last_line]

    @cached_property
    def words(self) -> tuple[Word, ...]:
        line, column = self.span.line, self.span.column
        return tuple(words_of(self.text, self.style, self.typed_lines, line, column))

    @property
    def folds(self) -> list[Gap]:
        """The line breaks that YAML read as spaces."""
        if self.span.last_line == self.span.line:
            return []
        return [gap for gap in gaps_of(self.text, self.words, self.span.source.lines) if gap.broken]

    @property
    def joins(self) -> list[Gap]:
        """The folds that are not there to wrap a full line, and so were likely not meant."""
        return [gap for gap in self.folds if not (self.margin and self.margin.wraps(gap))]

    @property
    def rest_of_line(self) -> str:
        """The start of what was typed after this, on its last line."""
        return self.span.source.text[self.span.end : self.span.end + _QUOTED_LENGTH].split("\n")[0]

    def part(self, start: int, end: int) -> "Text":
        """A stretch of this text, trimmed, at its own place."""
        text, span = self.text[start:end], self.span
        start = end - len(text.lstrip())
        index, line, column = 0, span.line, span.column
        if span.last_line > span.line:
            found = bisect_right(self.words, start, key=lambda word: word.index_in_text)
            index, line, column, _ = self.words[max(0, found - 1)]
        span = replace(span, line=line, column=column + start - index)
        return Text(span, text.strip(), margin=self.margin)

    def __str__(self) -> str:
        text = " ".join(self.text.split())
        return f"`{text}`" if len(text) <= _QUOTED_LENGTH else f"`{text[:_QUOTED_LENGTH]}...`"


@dataclass(frozen=True, eq=False)
class Items(Node):
    items: tuple[Node, ...]

    def __str__(self) -> str:
        return "a list"


@dataclass(frozen=True, eq=False)
class Pairs(Node):
    pairs: tuple[tuple[Text, Node], ...]

    def get(self, key: str) -> Node | None:
        return next((value for name, value in self.pairs if name.text == key), None)

    def __str__(self) -> str:
        return "a set of `key: value` pairs"


class Problems:
    """Gathers what is wrong, so that one attempt reports it all."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def __len__(self) -> int:
        return len(self.found)

    def add(self, node: Node, message: str, fix: str) -> None:
        self.found.append(Problem(message, node.place, fix))

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Note a ConfigError from the block, and carry on after it."""
        try:
            yield
        except ConfigError as error:
            self.found += error.problems

    def error(self) -> ConfigError:
        """The problems in the order of the file's lines."""
        found = sorted(dict.fromkeys(self.found), key=lambda problem: problem.position)
        if len(found) > MAX_PROBLEMS:
            found[MAX_PROBLEMS:] = [Problem(f"and {len(found) - MAX_PROBLEMS:,} more")]
        return ConfigError(*found)

    def check(self) -> None:
        if self.found:
            raise self.error()
