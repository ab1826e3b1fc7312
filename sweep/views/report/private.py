"""Takes folders' names and unnamed columns out of a page's text, as a report gets mailed."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath, PureWindowsPath

from sweep.config.config import Config
from sweep.config.tables.unread import named_columns
from sweep.config.written import Written
from sweep.shell import spelt

_START = r"(?<![\w/\\.:)\]}<*-])"
_ROOT = r"(?:(?:~|\.\.?)?/|[A-Za-z]:(?:\\+|/)|\\\\)"
_FOLDER = r"""(?!\s)(?:[^/\\\n"']|\b'\b)+(?<!\s)(?:/|\\+)"""
_FILE = r"""[^/\\\n"']*\w\.(?i:csv|tsv|xls[xm]?|ods|json|txt|toml|ya?ml|py|parquet)\b"""
# Paths that the config doesn't list, as in a comment, a model's `open` or the error that it gave.
_ANY_PATH = re.compile(
    rf"""{_START}{_ROOT}(?:{_FOLDER}){{1,40}}(?={_FILE})"""
    rf"""|(?<=["'])(?!\w+://)(?:{_ROOT})?(?:{_FOLDER}){{1,40}}(?={_FILE}["'])"""
    rf"""|(?<=["']){_ROOT}(?:{_FOLDER}){{1,40}}[^/\\\n"']*(?=["'])"""
)
# An error is no code, so there a path is told by its root alone, and may run on through spaces.
_BARE_PATH = re.compile(rf"""{_START}{_ROOT}\w[^/\\\s"']*[/\\][^\n"']*""")
_VALUE = r"""(?:'(?:\\.|[^'\n])*'?|"(?:\\.|[^"\n])*"?|[^,})\n]*)"""


def public_errors(config: Config, errors: Mapping[int, str]) -> dict[int, str]:
    """A model's own message may quote a whole row, or name a folder with no file."""
    if not errors:
        return {}
    written, scrubbed = Written(config.resolved, config.model.sources), without_folders(config)
    unnamed = ({*one.columns} - named_columns(one, written) for one in config.tables.values())
    names = "|".join(re.escape(name) for own in unnamed for name in own) or "(?!)"
    entry = re.compile(rf"""(?:["'](?:{names})["']: |(?<=[( ])(?:{names})=){_VALUE}""")
    public = {e: entry.sub("...", _BARE_PATH.sub("...", scrubbed(e))) for e in {*errors.values()}}
    return {row: public[error] for row, error in errors.items()}


def without_folders(config: Config) -> Callable[[str], str]:
    """A function that leaves, of each path in a text, only the file's name."""
    named = [*config.model.sources, *(table.file for table in config.tables.values())]
    paths = {config.file, spelt(PureWindowsPath(config.file)), spelt(PurePosixPath(config.file))}
    for kind in (PurePosixPath, PureWindowsPath):  # the table may come from either system
        paths.update(named, (str(kind(config.file).parent / file) for file in named))
    known = re.compile(f"{_START}(?:{'|'.join(map(re.escape, sorted(paths, key=len)[::-1]))})")

    def scrubbed(text: str) -> str:
        return _ANY_PATH.sub("", known.sub(lambda path: _name(path[0]), text))

    return scrubbed


def _name(path: str) -> str:
    # A backslash in a command's path is an escape, and elsewhere a separator.
    return PurePosixPath(path).name if "/" in path else PureWindowsPath(path).name
