"""Opens a table's file, even while a spreadsheet program has it, and reads it by its kind."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from sweep.config.tables.data_rows import read_json, read_yaml
from sweep.config.tables.delimited import read_delimited
from sweep.config.tables.options import TableOptions
from sweep.config.tables.rows import read_rows
from sweep.config.tables.sheet import MAX_BYTES, quote, too_large
from sweep.config.tables.table import Table
from sweep.config.yaml.files import decode, likely_encodings, unreadable
from sweep.config.yaml.nodes import Problems
from sweep.errors import ConfigError, Problem

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_DATA_READERS = {".json": read_json, ".yaml": read_yaml, ".yml": read_yaml}
_WORKBOOKS = (".xlsx", ".xlsm", ".ods")
_COMMON = ("cp1252", "mac-roman")
_NEAR, _NEAR_COMMON = 0.35, 0.8  # the share of a guess's confidence that puts it in doubt
SUFFIXES = (*_SEPARATORS, *_WORKBOOKS, *_DATA_READERS)


def read_file(path: Path, options: TableOptions, warnings: Problems) -> Table:
    """Raises ConfigError."""
    suffix, name = path.suffix.lower(), str(path)
    if suffix not in SUFFIXES:
        message = f"a table is a .csv, .tsv, .xlsx, .ods, .json or .yaml file, not {options.file}"
        raise options.file.error(message, "save or export it as one of those, beside the config")
    if options.sheets and suffix not in _WORKBOOKS:
        raise options.sheets[0].error(f"a {suffix} file has no sheets", "remove `sheet`")
    if (options.top or options.names) and suffix in _DATA_READERS:
        raise options.file.error(f"a {suffix} file has no row of headings", "remove `headings`")
    try:
        if path.exists() and not path.is_file():  # to open a pipe would be to wait for ever
            raise OSError(0, "it is not a file")
        with open_shared(path) as file:
            if suffix in _WORKBOOKS:
                from sweep.config.tables.workbooks import read_workbook

                return read_rows(read_workbook(file, name, options, warnings), options, warnings)
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        problem = unreadable(path, error)
        fix = "close it in other programs" if isinstance(error, PermissionError) else problem.fix
        raise options.file.error(problem.message, fix) from None
    if len(data) > MAX_BYTES:
        raise too_large(name)
    if data.startswith(b"PK\x03\x04"):
        fix = "end its name in .xlsx or .ods, or save it as CSV"
        raise ConfigError(Problem(f"{name} is a workbook, not text", fix=fix))
    text = decode(data, name, options.encoding)
    if suffix in _DATA_READERS:
        return _DATA_READERS[suffix](text, name, options)
    table = read_rows([read_delimited(text, name, _SEPARATORS[suffix])], options, warnings)
    if options.encoding or text.isascii() or len(likely := likely_encodings(data)) == 1:
        return table
    _check_guess(table, likely)
    return replace(table, guessed=True)


def _check_guess(table: Table, likely: Mapping[str, float]) -> None:
    """A few accents may be too little to tell the commonest code pages from the others."""
    guess, *others = likely
    near = (_NEAR_COMMON if guess in _COMMON else _NEAR) * likely[guess]
    for rival in (one for one in others if one in _COMMON and likely[one] >= near):
        for placed in table.placed:
            for name, cell in placed.row.items():
                if isinstance(cell, str) and not cell.isascii():
                    other = cell.encode(guess, "replace").decode(rival, "replace")
                    message = f"the file doesn't say if this is {quote(other)} or {quote(cell)}"
                    fix = f"for the first, add `encoding: {rival}` to the table; for the second, "
                    fix += f"`encoding: {guess}`; or save the sheet as CSV UTF-8"
                    if other != cell:
                        raise ConfigError(Problem(message, placed.cell(name), fix))


def open_shared(path: Path) -> BinaryIO:
    """Open to read. On Windows, `open` fails if Excel has kept the right to replace the file."""
    try:
        return open(path, "rb")
    except PermissionError:
        if sys.platform != "win32":
            raise
        import ctypes
        import msvcrt
        from ctypes import wintypes

        read, share_all, existing, normal = 0x80000000, 7, 3, 0x80
        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        word, pointer = wintypes.DWORD, wintypes.LPVOID
        create.argtypes = [wintypes.LPCWSTR, word, word, pointer, word, word, wintypes.HANDLE]
        create.restype = wintypes.HANDLE
        handle = create(os.fspath(path), read, share_all, None, existing, normal, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error()) from None
        return open(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb")
