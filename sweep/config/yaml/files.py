"""From a file's bytes to its text, in whichever Unicode encoding an editor saved it."""

import codecs
import re
from pathlib import Path

from sweep.errors import ConfigError, Place, Problem, did_you_mean

MAX_FILE_BYTES = 1_000_000

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"PAR1": "a table",
    b"PK\x03\x04": "a zip archive, or a Word or Excel file",
    b"{\\rtf": "rich text",
}
_SAVE_AS = "save the file as plain text in UTF-8"


def read_bytes(path: Path) -> bytes:
    """A file's bytes, within the limit. Raises ConfigError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ConfigError(unreadable(path, error)) from None
    if len(data) > MAX_FILE_BYTES:
        kind = _binary_kind(data) or f"larger than {MAX_FILE_BYTES:,} bytes"
        raise ConfigError(Problem(f"{path} is {kind}", fix="check that it is the right file"))
    return data


def read_text(path: Path, what: str = "a config: YAML") -> str:
    """A file's text, with `\\n` ending its lines. Raises ConfigError."""
    data = read_bytes(path)
    if kind := _binary_kind(data):
        raise ConfigError(Problem(f"{path} is {kind}", fix=f"give {what}, as plain text"))
    encoding, data = marked_encoding(data)
    encoding = encoding or "utf-8"
    try:
        return tidy(data.decode(encoding))
    except UnicodeDecodeError as error:
        before = tidy(data[: error.start].decode(encoding)).split("\n")
        line = tidy(data.decode(encoding, "replace")).split("\n")[len(before) - 1]
        place = Place(str(path), len(before), len(before[-1]) + 1, line)
        message = f"this is not {encoding.upper()} text, and a guess at its encoding could be wrong"
        raise ConfigError(Problem(message, place, _SAVE_AS)) from None


def marked_encoding(data: bytes) -> tuple[str | None, bytes]:
    """The encoding that a byte-order mark names, if there is one, and the bytes after it."""
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    return _MARKS.get(mark), data[len(mark) :]


def path_beside(folder: Path, file: str) -> Path:
    """A file that a config names, on whichever system the config was written."""
    return folder / file.replace("\\", "/")


def tidy(text: str) -> str:
    """Text with no byte-order mark, and `\\n` ending its lines."""
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))


def _binary_kind(data: bytes) -> str:
    return next((kind for start, kind in _NOT_TEXT.items() if data.startswith(start)), "")


def unreadable(path: Path, error: Exception) -> Problem:
    try:
        if path.is_dir():
            return Problem(f"{path} is a folder", fix="give a file in it")
        if isinstance(error, FileNotFoundError):
            beside = [other.name for other in path.parent.glob("*")]
            fix = did_you_mean(path.name, beside) or "check the path"
            return Problem(f"there is no file {path}", fix=fix)
    except (OSError, ValueError):
        pass
    return Problem(f"can't read {path}: {getattr(error, 'strerror', error)}", fix="check the path")
