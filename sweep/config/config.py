"""A validated config: what the rest of the package works from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sweep.config.tables.table import Table
from sweep.errors import Problem
from sweep.model.cells import Cells
from sweep.model.models import Limits, Model, Script
from sweep.model.pairs import Baselines
from sweep.rules.parse import Expression

Method = Literal["sample", "exact", "auto"]


@dataclass(frozen=True)
class Want:
    """The band that one column should lie in. Bounds are over constants, dials and derived."""

    column: str
    low: Expression | None = None
    high: Expression | None = None
    weight: float = 1.0
    share: bool = False  # the column lies between 0 and 1


@dataclass(frozen=True)
class Targets:
    want: tuple[Want, ...]
    across: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()


@dataclass(frozen=True)
class Overrides:
    """What the command line replaces. `sets` holds `NAME=VALUES` texts."""

    trials: int | str | None = None
    seed: int | str | None = None
    method: str | None = None
    sets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stored:
    """What a result holds in place of the files beside its config."""

    script: Script | None = None
    rules: str | None = None
    tables: Mapping[str, str] = field(default_factory=dict)  # each one's rows, as text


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
    pruned: tuple[tuple[str, int], ...] = ()
    baselines: Baselines | None = None
    trials: int = 10_000
    seed: int = 0
    method: Method = "sample"
    precision: Mapping[str, float] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    targets: Targets | None = None
    warnings: tuple[Problem, ...] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    files: tuple[Path, ...] = ()

    @property
    def could_try_exact(self) -> bool:
        return self.method == "sample" and "exact" not in self.model.refusals
