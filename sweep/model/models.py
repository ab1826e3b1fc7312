"""A model: one trial of the game, and what to measure in it."""

import ast
import os
import re
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import metadata
from typing import Any, ClassVar, Literal, Self

from sweep.cache import cached
from sweep.chance.caps import MAX_WORK
from sweep.errors import LineError
from sweep.model import pairs
from sweep.model.cells import Cells
from sweep.model.imports import imported
from sweep.model.kinds import Figure
from sweep.model.records import Record, Series, series_of
from sweep.rules.analysis.certainty import left_to_chance
from sweep.rules.analysis.escape import height
from sweep.rules.core import cloned, is_global, template
from sweep.rules.parse import Expression, Rules
from sweep.rules.runtime.aims import AIM, AimForm
from sweep.rules.syntax.namespace import Namespace
from sweep.rules.syntax.snippet import FILE_LINES

Engine = Literal["native", "python", "script", "exact"]
Method = Literal["sample", "exact", "auto"]

# These read files only through Python's own `open`, where sweep sees it.
_SEEN_INTO = {*sys.stdlib_module_names, "numpy", "pandas", "scipy", "yaml", "openpyxl", "tqdm"}
_SEEN_INTO |= {"matplotlib", "pylab", "seaborn"}
_SEEN_INTO -= {"ctypes", "dbm", "http", "importlib", "shelve", "socket", "sqlite3", "ssl", "urllib"}
_SEEN_INTO -= {"subprocess", "multiprocessing", "concurrent"}
_UNSEEN = re.compile(
    r"\b(environ|getenv|popen|FileIO|os\.open|os\.system|read_(sql|hdf|parquet)|https?://)"
)
_FILE_NAME = re.compile(r"""["']([^"'\n]+\.\w+)(?=["'])""")


@dataclass(frozen=True)
class Limits:
    """The caps that a config may set."""

    steps: int = 1_000_000
    states: int = 1_000_000
    cells: int = 10_000_000

    @property
    def work(self) -> float:
        """The cap on one run of a loop that may not end."""
        return MAX_WORK * max(1, self.steps / Limits.steps)


@dataclass(frozen=True)
class Model(ABC):
    records: tuple[Record, ...]

    # The engine that defines its meaning, and why each other engine that can't take it can't.
    reference: ClassVar[Engine]
    refusals: ClassVar[Mapping[Engine, str]] = {}
    # Whether its rows follow from the config alone, and not from files or libraries too.
    hermetic: ClassVar[bool] = True
    # Whether sweep would see an edit of anything that they follow from.
    reusable: ClassVar[bool] = True

    @cached_property
    def series(self) -> list[Series]:
        return series_of(self.records)

    @cached_property
    def tallied(self) -> list[Series]:
        """Its series, and those that compare them with a baseline's."""
        return pairs.tallied(self.series)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The columns that its records give, by name, in the table's order."""
        return {figure.name: figure for series in self.series for figure in series.figures}

    @property
    def face_down(self) -> bool:
        return False

    @property
    def sources(self) -> Mapping[str, str]:
        """The text of each file that it needs beside the config."""
        return {}

    @property
    def rules_file(self) -> str | None:
        """The file that holds its rules, as the config names it, unless the config holds them."""
        return None

    def line_name(self, line: int) -> str:
        """A line of its rules, for a message."""
        return f"{self.rules_file}, line {line}" if self.rules_file else f"line {line}"

    def located(self, error: LineError) -> str:
        """An error's message, after its place in the rules."""
        return f"{self.line_name(error.line)}: {error.message}" if error.line else error.message

    @abstractmethod
    def identity(self) -> object:
        """Plain data that is equal for two models only if they play alike."""

    def stored(self) -> dict[str, Any] | None:
        """What a table must hold of it, beyond the config's text."""
        return None

    def certain(self, cells: Cells) -> list[str]:
        """The records that chance surely can't reach."""
        return []

    def named_files(self, constants: Mapping[str, Any]) -> list[str]:
        """Files that it may read unseen, as its text names them."""
        return []

    def redefines(self, builtins: Collection[str]) -> bool:
        """Whether it gives any of these names a meaning of its own."""
        return False

    def followed_by(
        self, statements: list[ast.stmt], reads: Collection[str], first: Record
    ) -> Self:
        """With one more record, whose variable these statements set after any rules."""
        return replace(self, records=(first, *self.records))


@dataclass(frozen=True)
class RulesModel(Model):
    rules: Rules
    file: str | None = None
    aim: Expression | None = None
    aim_form: AimForm = AimForm.PLAIN
    face_up: bool = True
    modules: Mapping[str, str] = field(default_factory=dict)  # the text of each, by its path

    reference = "python"

    @property
    def rules_file(self) -> str | None:
        return self.file

    @property
    def sources(self) -> Mapping[str, str]:
        return ({self.file: self.rules.snippet.text} if self.file else {}) | dict(self.modules)

    @property
    def face_down(self) -> bool:
        return not self.face_up

    @property
    def chooses(self) -> bool:
        return any(map(self.played.analysis.uses, ("_decide", "_think")))

    def identity(self) -> object:
        aim = [self.aim.snippet.text, self.aim_form.name, self.face_up] if self.aim else []
        texts = [snippet.text for snippet in (self.rules.snippet, *self.rules.snippet.others)]
        return texts, list(self.modules), self.records, *aim

    def line_name(self, line: int) -> str:
        number, own = divmod(line, FILE_LINES)
        file = (self.file, None, *self.modules)[number]
        return f"{file}, line {own}" if file else f"line {own}"

    def certain(self, cells: Cells) -> list[str]:
        rules, inputs = self.played, cells.inputs(0)
        key = "certain", rules.key, {name: height(value) for name, value in inputs.items()}
        values, items = cached(key, lambda: left_to_chance(rules.analysis, inputs))
        return [
            r.name for r in self.records if r.variable not in (items if r.size or r.per else values)
        ]

    def redefines(self, builtins: Collection[str]) -> bool:
        names = Namespace(self.rules.tree, ())
        return any(name in builtins for name in (*names.functions, *names.classes, *names.imports))

    @cached_property
    def played(self) -> Rules:
        """What an engine runs: the rules, then each `when` and `value`, and the aim."""
        rules = self.rules
        for record in self.records:
            rules = _ended(rules, record.condition, record.test)
            # What doesn't count isn't worked out, as it may well divide by zero.
            rules = _ended(rules, record.variable, record.formula, record.condition)
        return _ended(rules, AIM, self.aim)

    def followed_by(
        self, statements: list[ast.stmt], reads: Collection[str], first: Record
    ) -> Self:
        rules = self.played.followed_by(statements, reads)
        return replace(self, records=(first, *self.records), rules=rules)


def _ended(
    rules: Rules, name: str | None, code: Expression | None, when: str | None = None
) -> Rules:
    if not (name and code):
        return rules
    value = ast.increment_lineno(cloned(code.tree.body), FILE_LINES)
    text = "NAME = VALUE if WHEN else None" if when else "NAME = VALUE"
    ending = template(text, value, NAME=name, VALUE=value, WHEN=when or "")
    return rules.followed_by(ending, code.reads | {*filter(is_global, [when] if when else [])})


@dataclass(frozen=True)
class UnreadModel(Model):
    """Rules as text that nothing has checked, so that a table opens whatever they say.

    No engine can play it.
    """

    text: str
    file: str | None
    modules: Mapping[str, str]
    trial: str
    aim: str | None

    @property
    def sources(self) -> Mapping[str, str]:
        return ({self.file: self.text} if self.file else {}) | dict(self.modules)

    @property
    def rules_file(self) -> str | None:
        return self.file

    def identity(self) -> object:
        return self.text, self.sources, self.trial, self.records, self.aim


@dataclass(frozen=True)
class Script:
    """A Python model's code, as text, so that it can travel to a worker or into a table.

    `sources` maps paths relative to the model's folder to their text: the model's own `file`,
    and the helper modules beside it that it imports. `folder` is where they were read, if here.
    With no `function`, the whole file is the trial, and the statements of `trial` follow it.
    """

    file: str
    function: str
    sources: Mapping[str, str]
    folder: str | None = None
    trial: str = ""

    def packages(self) -> set[str]:
        """The top-level names that its modules import, its own among them."""
        names: set[str] = set()
        for file, text in (*self.sources.items(), (self.file, self.trial)):
            # A module that doesn't parse imports nothing, and is reported when it is run.
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text.removeprefix("\ufeff"))
                names.update(parts[0] for parts in imported(tree, file))
        return names


@dataclass(frozen=True)
class ScriptModel(Model):
    script: Script

    reference = "script"
    refusals: ClassVar[Mapping[Engine, str]] = {
        "native": "a Python model is never compiled",
        "exact": "a Python model can only be sampled",
    }
    hermetic = False

    @cached_property
    def reusable(self) -> bool:  # type: ignore[override]
        own = {file.partition("/")[0].removesuffix(".py") for file in self.sources}
        texts = *self.sources.values(), self.script.trial
        return self.script.packages() - own <= _SEEN_INTO and not any(map(_UNSEEN.search, texts))

    def named_files(self, constants: Mapping[str, Any]) -> list[str]:
        if self.reusable:
            return []
        texts = *self.sources.values(), self.script.trial, repr(constants)
        names = {name for text in texts for name in _FILE_NAME.findall(text)}
        homes = "", self.script.folder or ""
        paths = (os.path.abspath(os.path.join(home, name)) for name in names for home in homes)
        return [*filter(os.path.isfile, paths)]

    @property
    def sources(self) -> Mapping[str, str]:
        return self.script.sources

    def identity(self) -> object:
        # A library's stream can change with its version, and a path's meaning with the folder.
        versions = [sys.version]
        for package in sorted(self.script.packages() | {"numpy"}):
            with suppress(metadata.PackageNotFoundError):
                versions.append(metadata.version(package))
        return (
            self.stored(),
            self.script.trial,
            self.script.folder,
            os.getcwd(),
            self.records,
            versions,
        )

    def stored(self) -> dict[str, Any]:
        script = self.script
        return {"file": script.file, "function": script.function, "sources": dict(self.sources)}
