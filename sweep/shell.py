"""Writes commands that bash, zsh, PowerShell and cmd all read alike, and reads a command's words.

The spelling is the same on every system: sweep can't tell which shell a command will be pasted
into, and a table carries its replay commands from one machine to another.
"""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import PurePath

ESCAPED = "--escaped"

# PowerShell may read a word that starts in any other way as a number or a parameter of its own.
_BARE = re.compile(r"([^\W\d]|\.{0,2}/)[\w./:=+-]*|--[a-z-]+|0|[1-9][0-9]*")
# One shell or another acts on each of these inside double quotes, and they share no way to stop
# that. So sweep has escapes of its own.
_ACTIVE = frozenset('"$`\\%!“”„')
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")


def command(*words: object) -> str:
    """A `sweep` command to paste. Give a file as a path, not as text."""
    texts = [_path(word) if isinstance(word, PurePath) else str(word) for word in words]
    escaped = ["".join(map(_escape, text)) for text in texts]
    if escaped != texts:
        escaped.insert(0, ESCAPED)
    return " ".join(["sweep", *(t if _BARE.fullmatch(t) else f'"{t}"' for t in escaped)])


def spelt(path: PurePath) -> str:
    """A path as `command` writes it, less any quotes."""
    return "".join(map(_escape, _path(path)))


def arguments(words: Sequence[str]) -> list[str]:
    """What the words that a shell handed over stand for."""
    words = list(words)
    if ESCAPED in words:
        at = words.index(ESCAPED)
        words[at:] = [_ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)), w) for w in words[at + 1 :]]
    if sys.platform == "win32":  # its shells leave the home folder to the program
        words = [os.path.expanduser(w) if w.startswith(("~/", "~\\")) else w for w in words]
    return words


def _path(path: PurePath) -> str:
    """With `/`, which Windows takes too, and not to be mistaken for a flag or the home folder."""
    text = path.as_posix()
    return f"./{text}" if text.startswith(("-", "~")) else text


def _escape(character: str) -> str:
    if character.isprintable() and character not in _ACTIVE:
        return character
    code = ord(character)
    if code > 0xFFFF:
        return f"\\U{code:08x}"
    return f"\\u{code:04x}" if code > 0xFF else f"\\x{code:02x}"
