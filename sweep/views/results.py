"""A table beside the config that made it: what every view starts from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.errors import ConfigError, UsageError, printable
from sweep.model.cells import Cells
from sweep.model.kinds import Distribution, Figure
from sweep.model.records import GAP
from sweep.stats.bins import Floats, Mask
from sweep.stats.groups import Indexes, grouped_as_met
from sweep.table.evidence import Evidence, evidence
from sweep.table.provenance import made_by, stored_config, viewed_config
from sweep.table.read import PathLike, open_table
from sweep.table.source import InMemory, RowSource
from sweep.version import VERSION

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_RESIDUE = 1e-5


@dataclass(frozen=True)
class Results:
    """Rows of a sweep's table, read as they are needed. They may be some cells, in any order."""

    source: RowSource
    config: Config
    metadata: Mapping[str, Any] | None = field(default=None, kw_only=True)

    @classmethod
    @contextmanager
    def open(cls, path: PathLike) -> Iterator["Results"]:
        with open_table(path) as file:
            yield cls(file, file.config, metadata=file.metadata)

    @classmethod
    def of_frame(cls, frame: "DataFrame") -> "Results":
        if not hasattr(frame, "columns") or not hasattr(frame, "attrs"):
            raise UsageError("give a table as a DataFrame, such as `sweep.load(path)` returns")
        if "sweep" not in frame.attrs:
            raise UsageError(
                "this is not a sweep's table, or it has lost `attrs['sweep']`, as it may in a "
                "merge; start from `sweep.load(path)`, or copy `attrs` back from it"
            )
        config = viewed_config(frame.attrs["sweep"])
        indexed = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(indexed) if indexed else frame
        columns = {}
        for name, values in frame.items():
            try:
                columns[str(name)] = pa.array(values, from_pandas=True)
            except pa.ArrowException:
                continue  # a column of the user's own, which no target can read
        return cls(InMemory(pa.table(columns)), config, metadata=frame.attrs["sweep"])

    def __len__(self) -> int:
        return len(self.source)

    def playable(self) -> Config | None:
        """Its config with these rows' cells, if playing that would give these rows again."""
        if self.metadata and self.config.model.hermetic and made_by(self.metadata) == VERSION:
            with suppress(ConfigError):
                return replace(stored_config(self.metadata), cells=self.cells)
        return None

    @property
    def dials(self) -> list[str]:
        return list(self.config.cells.dials)

    def require_dials(self) -> None:
        for name in self.dials:
            if name not in self.source.types:
                raise UsageError(f"the table has lost the dial `{name}`; keep every dial's column")

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The records' columns that the table still has, with no reference to one that it lacks."""
        known, names, found = self.config.model.figures, set(self.source.types), {}
        for figure in (known[name] for name in self.source.types if name in known):
            if figure.interval and not names.issuperset(figure.interval):
                figure = replace(figure, interval=None, summary=False)
            if (lists := figure.distribution) and not {lists.values, lists.probs} <= names:
                figure = replace(figure, distribution=None, summary=False)
            found[figure.name] = figure
        return found

    @property
    def headlines(self) -> list[str]:
        """Each record's main figures: its mean, or its rates."""
        return [name for name, figure in self.figures.items() if figure.interval]

    @property
    def distributions(self) -> list[Distribution]:
        return list(dict.fromkeys(f.distribution for f in self.figures.values() if f.distribution))

    def interval(self, column: str) -> tuple[str, str] | None:
        """The columns that hold the ends of this one's interval, if it has one."""
        return self.figures[column].interval if column in self.figures else None

    @cached_property
    def order(self) -> Indexes:
        """Each row's cell, by its number in the whole sweep."""
        self.require_dials()
        every = self.config.cells
        stacked = []
        for name, dial in every.dials.items():
            known = {value: code for code, value in enumerate(dial.shown)}
            own = [known.get(value, len(known)) for value in self.column(name).to_pylist()]
            cells = np.array([known[value] for value in dial.shown])[dial.codes]
            stacked.append(np.concatenate([cells, np.array(own, np.intp)]))
        order = grouped_as_met(stacked, len(every) + len(self))[0][len(every) :]
        if (strays := np.flatnonzero(order >= len(every))).size:
            row = self.source.read(self.dials, strays[:1]).to_pylist()[0]
            raise UsageError(printable(f"this sweep has no cell {row}; leave the dials unchanged"))
        return order

    @cached_property
    def cells(self) -> Cells:
        """Each row's dials and derived names, as the model saw them."""
        return self.config.cells.take(self.order)

    def column(self, name: str) -> pa.ChunkedArray:
        return self.source.read([name]).column(0)

    def numbers(self, name: str) -> Floats:
        """A column, with NaN for null."""
        return self.source.numbers(name)

    def evidence(self, column: str) -> Evidence:
        """What a verdict on this column goes by."""
        stored = (self.metadata or {}).get("certain")
        certain = (
            stored if isinstance(stored, list) else self.config.model.certain(self.config.cells)
        )
        return evidence(self.source, self.config, self.cells, certain, column)

    def estimates(self, column: str) -> tuple[Floats, Floats, Floats]:
        """A column and the ends of its interval, which closes on it where there is none."""
        values = self.numbers(column)
        if not (ends := self.interval(column)):
            return values, values, values
        low, high = map(self.numbers, ends)
        return values, np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)

    @cached_property
    def sampled(self) -> Mask:
        """The rows that aren't exact, which is all of them if the table no longer says."""
        if "trials" not in self.source.types:
            return np.ones(len(self), np.bool_)
        return ~np.isnan(self.numbers("trials"))

    @cached_property
    def gaps(self) -> Floats | None:
        """Each row's `aim_gap`, if the game is face down. Face up, a dial may have that name."""
        inputs = {*self.config.cells.dials, *self.config.cells.derived}
        return self.numbers(GAP) if GAP in self.source.types.keys() - inputs else None

    def residues(self, column: str) -> Mask:
        """The rows whose mean or rate may be only what learning leaves of a bad option."""
        if self.gaps is None or not self.interval(column):
            return np.zeros(len(self), np.bool_)
        size = abs(self.numbers(column))
        return (size > 0) & (size < np.minimum(self.gaps, MAX_RESIDUE)) & ~self.sampled

    def is_numeric(self, column: str) -> bool:
        tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_null
        return any(test(self.source.types[column]) for test in tests)

    @cached_property
    def failures(self) -> dict[int, str]:
        """The error of each row that has one."""
        return failures(self.source.read(["error"])) if "error" in self.source.types else {}


def failures(table: pa.Table) -> dict[int, str]:
    """The error of each row that has one."""
    if table["error"].null_count == table.num_rows:
        return {}
    return {row: text for row, text in enumerate(table["error"].to_pylist()) if text is not None}
