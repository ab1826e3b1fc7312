"""A YAML document as nodes that keep their text as typed, and know their place in the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sweep.errors import ConfigError, Place, Problem

MAX_PROBLEMS = 50
_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class Source:
    """A file, or a flag's text, by line."""

    file: str
    lines: tuple[str, ...]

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

    def error(self, message: str, fix: str) -> ConfigError:
        return ConfigError(Problem(message, self.place, fix))


@dataclass(frozen=True, eq=False)
class Text(Node):
    """A scalar. `style` is the quote or block sign that opened it, or "" for none."""

    text: str
    style: str = ""

    @property
    def plain(self) -> bool:
        return not self.style

    @property
    def empty(self) -> bool:
        return self.plain and not self.text

    @property
    def wrapped(self) -> bool:
        """Whether YAML joined several lines to make this."""
        return self.style != "|" and self.span.last_line > self.span.line

    @property
    def typed_lines(self) -> tuple[str, ...]:
        return self.span.source.lines[self.span.line - 1 : self.span.last_line]

    def part(self, start: int, end: int) -> "Text":
        """A stretch of this text, trimmed, at its own place."""
        text = self.text[start:end]
        column = self.span.column + end - len(text.lstrip())
        return Text(replace(self.span, column=column), text.strip())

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
