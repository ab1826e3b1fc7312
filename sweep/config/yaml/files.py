"""Finds the files that a config names, and turns their bytes into text."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import chardet

from sweep.errors import ConfigError, Problem, did_you_mean

MAX_FILE_BYTES = 1_000_000

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What Excel's plain CSV is saved in, by system and country.
_ALPHABETS = ("cp1252", "mac_roman", "cp1250", "cp1251", "cp1253", "cp1254")
CODE_PAGES = (*_ALPHABETS, "cp932", "gb18030", "cp949", "cp950")
_ASCII_WORDS = re.compile(rb"(?<![^\s,;])[\x01-\x7f]+(?![^\s,;])")
_NOT_TEXT = {
    b"PAR1": "a table",
    b"PK\x03\x04": "a zip archive, or a Word or Excel file",
    b"{\\rtf": "rich text",
}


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
    return decode(data, str(path))


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Text with `\\n` ending its lines. Raises ConfigError."""
    encoding = encoding or next(iter(likely_encodings(data)), None)
    try:
        return tidy(data.decode(encoding or ""))
    except (UnicodeError, LookupError):
        message = f"{name} is not text in {encoding or 'any usual encoding'}"
        fix = "save it as UTF-8, or a sheet as CSV UTF-8"
        raise ConfigError(Problem(message, fix=fix)) from None


def likely_encodings(data: bytes) -> dict[str, float]:
    """The confidence in each, with the likeliest first."""
    # English headings and code would outvote the few words that tell one code page from another.
    telling, known = _ASCII_WORDS.sub(b"", data), _UNICODE + CODE_PAGES
    found = chardet.detect_all(telling, True, compat_names=False, include_encodings=known)
    return {one["encoding"]: one["confidence"] for one in found if one["encoding"]}


def misreadings(word: str) -> Iterator[tuple[str, str]]:
    """What a word becomes if its code page is guessed wrongly, with the right code page."""
    for right, wrong in permutations(CODE_PAGES, 2) if not word.isascii() else ():
        with suppress(UnicodeError):
            yield word.encode(right).decode(wrong), right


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


def is_importable(folder: Path, file: str) -> bool:
    """As Python's import has it: the case must match, even on a disk that ignores case."""
    try:
        if not (folder / file).is_file():
            return False
        for part in file.split("/"):
            if part != ".." and part not in (
                unicodedata.normalize("NFC", name) for name in os.listdir(folder)
            ):
                return False
            folder /= part
    except OSError:
        return False
    return True
