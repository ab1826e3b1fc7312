"""Code inside a config file, and the way back from it to that file's lines."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from sweep.errors import Place

# A script's files share one count of lines, in which each has this many. First come the rules,
# then the config's `trial`, `when`, `value` and `aim`, and then the modules.
FILE_LINES = 1_000_000

_PLAIN = {"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "÷": "/", "–": "-", "−": "-", "\u200b": ""}
_PLAIN |= dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")
_PIECES = re.compile(
    r"""(?P<kept>\#[^\n]*|'''.*?'''|\"\"\".*?\"\"\"|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""
    r"""|[“”„](?P<double>[^“”"\n]*)[“”"]|[‘’](?P<single>[^‘’'\n]*)[‘’']"""
    f"|[{''.join(_PLAIN)}]",
    re.DOTALL,
)


@dataclass(frozen=True)
class Snippet:
    """Rules or an expression. Its first line is the file's `line`; each starts at `column`.

    `lines` holds the whole file, for quoting in errors. Where quotes or wrapping lay the text out
    otherwise in the file, `words` gives each word's index in the text, then its line and column
    there. The text's lines are then still numbered on from `line`, and `place` converts.
    `others` are the script's other files.
    """

    text: str
    file: str = "<rules>"
    line: int = 1
    column: int = 1
    lines: tuple[str, ...] = field(default=(), compare=False, repr=False)
    words: tuple[tuple[int, int, int], ...] = field(default=(), compare=False, repr=False)
    others: tuple["Snippet", ...] = ()

    def locate(self, line: int) -> tuple["Snippet", int]:
        """The file that has this line, and its number there."""
        number, own = divmod(line, FILE_LINES)
        return (self, *self.others)[number] if number <= len(self.others) else self, own

    def code_at(self, line: int) -> str:
        snippet, line = self.locate(line)
        return "".join(snippet.text.split("\n")[max(0, line - snippet.line) :][:1])

    def place(self, line: int, offset: int = 0) -> Place:
        """The spot in the file that is `offset` characters into the plain text's `line`."""
        if line >= FILE_LINES:
            snippet, line = self.locate(line)
            return snippet.place(line, offset)
        own = self.text.split("\n")
        start = sum(len(text) + 1 for text in own[: line - self.line])
        for piece in _PIECES.finditer(self.text):
            if piece.start() >= start + offset:
                break
            if piece.start() >= start:
                offset += len(piece[0]) - len(_plain_piece(piece))
        column = self.column + offset
        if self.words:
            ahead = self.text[start + offset :].split("\n")[0]
            index = start + offset + (len(ahead) - len(ahead.lstrip()) if ahead.strip() else 0)
            found = bisect_right(self.words, index, key=lambda word: word[0])
            first, line, column = self.words[max(0, found - 1)]
            column += max(0, index - first)
        if 0 < line <= len(self.lines):
            text = self.lines[line - 1]
        else:
            text = own[line - self.line] if 0 <= line - self.line < len(own) else ""
        return Place(self.file, line, min(column, len(text) + 1), text)

    def plain(self) -> str:
        """The text with a word processor's characters made plain, outside string literals."""
        return _PIECES.sub(_plain_piece, self.text)


def _plain_piece(match: re.Match[str]) -> str:
    if match["double"] is not None:
        return f'"{match["double"]}"'
    if match["single"] is not None:
        return f"'{match['single']}'"
    return match["kept"] or _PLAIN[match[0]]
