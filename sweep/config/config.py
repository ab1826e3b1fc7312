"""A validated config: what the rest of the package works from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweep.config.sparse.cell_source import GridSearch
from sweep.config.tables.table import Table
from sweep.errors import Problem
from sweep.model.cells import Cells
from sweep.model.models import Limits, Method, Model, Script
from sweep.model.pairs import Baselines
from sweep.rules.parse import Expression

# What `adjust` and a ranking call the level.
LEVEL = "level"


@dataclass(frozen=True)
class Want:
    """The band that one column should lie in. Bounds are over constants, dials and derived."""

    column: str
    low: Expression | None = None
    high: Expression | None = None
    weight: float = 1.0
    share: bool = False  # the column lies between 0 and 1
    sense: int = 0  # 1 for `highest` and -1 for `lowest`, which have no bounds


@dataclass(frozen=True)
class Targets:
    """`follows` has what an `adjust` dial may differ by, unless that is everything."""

    want: tuple[Want, ...]
    across: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    follows: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    levels: Mapping[str, tuple[Want, ...]] = field(default_factory=dict)

    @property
    def by_level(self) -> list[tuple[Want, ...]]:
        """All that each level wants. Its own band takes the place of that in `want`."""
        return [
            (*(w for w in self.want if w.sense or all(w.column != o.column for o in own)), *own)
            for own in self.levels.values() or [()]
        ]

    @property
    def wants(self) -> list[Want]:
        return list(dict.fromkeys(want for wants in self.by_level for want in wants))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(want.column for want in self.wants))


@dataclass(frozen=True)
class Overrides:
    """What the command line replaces. `sets` holds `NAME=VALUES` texts."""

    trials: int | str | None = None
    seed: int | str | None = None
    method: str | None = None
    sets: tuple[str, ...] = ()
    search: int | str | None = None


@dataclass(frozen=True)
class Stored:
    """What a result holds in place of the files beside its config."""

    script: Script | None = None
    rules: str | None = None
    tables: Mapping[str, str] = field(default_factory=dict)  # each one's rows, as text
    search: Mapping[str, Any] | None = None  # the cells that a search played
    modules: Mapping[str, str] = field(default_factory=dict)  # those that the rules import
    unread: bool = False  # the model's code is only to be shown, so nothing checks it
    before_face_up: bool = False  # its release asked neither who sees nor who wants what


@dataclass(frozen=True)
class Config:
    """A config with its overrides applied and its cells expanded.

    `written` is the file's text. `resolved` is YAML that gives this same config with no overrides.
    `pruned` pairs each `require` rule's text with the number of candidates that it took.
    The values of `tables` are also among the cells' constants. `files` lists all that was read
    from the disk, the config first.
    """

    name: str
    description: str
    file: str
    written: str
    resolved: str
    model: Model
    cells: Cells
    trials: int
    seed: int
    method: Method
    pruned: tuple[tuple[str, int], ...] = ()
    baselines: Baselines | None = None
    precision: Mapping[str, float] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    targets: Targets | None = None
    search: GridSearch | None = None
    warnings: tuple[Problem, ...] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    files: tuple[Path, ...] = ()

    @property
    def share_played(self) -> float:
        """Of the grid's cells. It is 1 unless a search left some out."""
        return len(self.cells) / self.search.grid if self.search else 1.0

    @property
    def could_try_exact(self) -> bool:
        return self.method == "sample" and "exact" not in self.model.refusals
