"""Warns of a `when` that holds a list, and so left no trial out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.model.kinds import Label, Labels
from sweep.model.records import Record, are_truths
from sweep.runner.evaluate import evaluate
from sweep.runner.schedule.plan import Plan
from sweep.runner.session import Options, Session
from sweep.stats.groups import Indexes
from sweep.table.arrays import filled

_FORMS = ("other", "list", "truths")


@dataclass(frozen=True)
class _Form(Labels):
    """Tallies what a record's condition holds, unless it applies entry by entry."""

    record: Record

    def measure(self, name: str, value: Any) -> float:
        if self.record.picks_entries(value) or not isinstance(value, (list, tuple, dict)):
            return _FORMS.index("other")
        return _FORMS.index("truths" if self.record.size and are_truths(value) else "list")


class IdleConditions:
    """Notes the cells in which a `when` always held. The rows don't say why, so it plays one."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._records = [r for r in config.model.records if r.has_counted]
        self._always: dict[Record, list[int]] = {}  # the first and the last such cell
        self._sometimes_false: set[Record] = set()

    def observe(self, cells: Indexes, figures: pa.Table) -> None:
        """Look over the next rows of the table."""
        for record in self._records:
            shares = filled(figures[f"{record.name}_counted"], np.float64, np.nan)
            if (shares < 1).any():
                self._sometimes_false.add(record)
            if always := cells[shares == 1].tolist():
                self._always.setdefault(record, always[:1])[1:] = always[-1:]

    def warnings(self) -> Iterator[str]:
        for record, cells in self._always.items():
            # A list that some cell empties is a sound test, unless it was meant for each entry.
            sound = record in self._sometimes_false
            forms = self._forms(record, cells) if record.size or not sound else set()
            if "truths" in forms:
                fix = f"to pick entries, give it exactly {record.size} of True and False"
            elif "list" in forms and not sound:
                fix = "test it with `any(...)`, `all(...)` or `in`"
                if record.size:
                    fix += f", or to pick entries, make it a list of {record.size} True and False"
            else:
                continue
            yield (
                f"`when: {record.when}` of `{record.name}` holds a list or dict, which counts as "
                f"true unless it is empty. It never was, so it left no trial out; {fix}"
            )

    def _forms(self, record: Record, cells: list[int]) -> set[str]:
        """What the condition holds in the first trial of each of these cells."""
        kind = _Form(tuple(Label(form, form) for form in _FORMS), record)
        probe = Record(record.condition or "", kind)
        model = replace(self._config.model, records=(probe, record))
        with Session(
            replace(self._config, model=model), Options(jobs=1, engine="python")
        ) as session:
            tables = [rows for _, rows in evaluate(session, np.unique(cells), Plan("sample", 1))]
        table, figures = pa.concat_tables(tables), enumerate(model.series[0].figures)
        return {f.label for column, f in figures if f.label and any(table[column].to_pylist())}
