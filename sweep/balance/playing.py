"""Plays a config with edits of its sheets."""

import gc
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from sweep.balance.knobs import Knob
from sweep.config.config import Config
from sweep.config.load import parse_config
from sweep.config.tables.table import rows_to_text
from sweep.errors import ConfigError
from sweep.runner.evaluate import evaluate
from sweep.runner.notes.progress import Progress
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.search import NOTE_SECONDS
from sweep.runner.session import Options, Session
from sweep.runner.sheets import edited, side_by_side
from sweep.stats.groups import Indexes
from sweep.table.provenance import recipe, stored_files
from sweep.table.source import InMemory
from sweep.views.results import Results

Edits = Mapping[Knob, float]

BATCH_SHEETS = 32


class _Figures(Results):
    """Those of every cell, in order, with no columns for the dials."""

    @cached_property
    def order(self) -> Indexes:
        return np.arange(len(self))


@dataclass
class Player:
    """Every sheet that it plays meets the same chance, so they compare as pairs do."""

    config: Config
    tables: set[str]  # those that may be edited
    session: Session
    progress: Progress
    noted: float

    @classmethod
    @contextmanager
    def of(
        cls, config: Config, knobs: Sequence[Knob], options: Options, progress: Progress
    ) -> Iterator["Player"]:
        tables = {knob.spot.table for knob in knobs}
        joined, _ = side_by_side([config], tables)
        with Session(joined, options, busy=progress.busy) as session:
            yield cls(config, tables, session, progress, time.monotonic())

    def play(self, sheets: Sequence[Edits], plan: Plan) -> list[Results | None]:
        """None stands for a sheet with which the config has other cells, or none."""
        found: list[Results | None] = []
        for start in range(0, len(sheets), BATCH_SHEETS):
            versions = list(map(self._version, sheets[start : start + BATCH_SHEETS]))
            tables = self._figures(list(filter(None, versions)), plan)
            found += (_Figures(InMemory(next(tables)), one) if one else None for one in versions)
        return found

    def _figures(self, versions: list[Config], plan: Plan) -> Iterator[pa.Table]:
        joined, cells = side_by_side(versions, self.tables)
        gc.collect()  # earlier sheets' engines hold much memory, which the collector can't see
        self.session.turn_to(replace(joined, trials=plan.trials))

        def show(status: Status) -> None:
            self.progress.update(len(cells), status)
            if not self.progress.has_bar and time.monotonic() > self.noted + NOTE_SECONDS:
                self.noted = time.monotonic()
                self.progress.busy(self.progress.remark)

        table = pa.concat_tables(
            rows for _, rows in evaluate(self.session, cells, plan, watch=show)
        )
        count = len(self.config.cells)
        yield from (table.slice(at, count).combine_chunks() for at in range(0, len(cells), count))

    def _version(self, edits: Edits) -> Config | None:
        config = edited(self.config, {knob.spot: value for knob, value in edits.items()})
        if not (edits and config.cells.derived):
            return config
        # A derived name may read the sheet.
        rows = {name: rows_to_text(table.rows) for name, table in config.tables.items()}
        stored = replace(stored_files(recipe(replace(config, tables={}))), tables=rows, unread=True)
        try:
            again = parse_config(config.resolved, config.file, stored=stored)
        except ConfigError:
            return None
        same = len(again.cells) == len(config.cells)
        return replace(config, cells=again.cells, baselines=again.baselines) if same else None
