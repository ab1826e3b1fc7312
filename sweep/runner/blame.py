"""Finds the value in a sheet that a trial fails on, by playing it again with suspects mended."""

import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from sweep.config.config import Config
from sweep.config.tables.sheet import quote
from sweep.engines.interface import Failure, Halted
from sweep.runner.evaluate import evaluate
from sweep.runner.schedule.plan import NAMED, CellList, Plan
from sweep.runner.session import Options, Session
from sweep.runner.sheets import Spot, edited, side_by_side

PATIENCE_SECONDS = 15.0
MOST_SUSPECTS = 200
# Mending a value may only deal another game, so the failure must stay away for many more trials.
SURETY = 20
FEW_TRIALS = 2_000  # these are played sooner than they are compiled
_NUMERAL = re.compile(r"\D{0,2}?(\d+)\D{0,8}")

Edits = Mapping[Spot, Any]


def explain(config: Config, failed: CellList) -> None:
    """Add to the first failure the values that it comes of."""
    for cell, error in failed.first[:1]:
        failed.first[0] = cell, "\n  ".join([error, *blamed(config, cell)])


def blamed(config: Config, cell: int, trial: int | None = None) -> list[str]:
    """A line for each value of a sheet that this cell's first failure comes of.

    There is none if that is not in the `trial` that is given.
    """
    if not any(table.placed for table in config.tables.values()):
        return []
    config = replace(config, cells=config.cells.take(np.array([cell])), baselines=None)
    records = tuple(replace(record, compared=False) for record in config.model.records)
    config = replace(config, model=replace(config.model, records=records))
    lines = []
    with suppress(Halted):
        for name, row, column in _culprits(config, trial)[:NAMED]:
            table = config.tables[name]
            value = table.rows[row].get(column)
            what = "this empty cell" if value is None else quote(value)
            lines.append(f"{table.placed[row].cell(column)}: the trial fails on {what}")
    return lines


def _culprits(config: Config, trial: int | None) -> list[Spot]:
    [failure] = _failures(config, [{}], min(config.trials, FEW_TRIALS))
    if failure is None and config.trials > FEW_TRIALS:
        [failure] = _failures(config, [{}], config.trials)
    if failure is None or trial not in (None, failure.trial):
        return []
    if not (groups := list(_suspects(config, failure.message))):
        return []
    groups.append({spot: value for group in groups[::-1] for spot, value in group.items()})
    trials = max(failure.trial, 0) + 1
    for group, other in zip(groups, _failures(config, groups, SURETY * (trials + 2)), strict=True):
        if other is None or (other.trial >= failure.trial and not _alike(other, failure)):
            spots = list(group)[:MOST_SUSPECTS]
            all_but = [{s: v for s, v in group.items() if s != spot} for spot in spots]
            left = zip(spots, _failures(config, all_but, trials), strict=True)
            if found := [spot for spot, again in left if again == failure]:
                return found
    return []


def _alike(one: Failure, other: Failure) -> bool:
    return (one.line, one.message) == (other.line, other.message)


def _suspects(config: Config, message: str) -> Iterator[Edits]:
    """Groups of values that stand out in one column, each with what would fit there."""
    for name, table in config.tables.items():
        for column in table.columns if table.placed else ():
            cells = {Spot(name, at, column): row.get(column) for at, row in enumerate(table.rows)}
            texts = {spot: cell for spot, cell in cells.items() if isinstance(cell, str)}
            numbers = [spot for spot, cell in cells.items() if isinstance(cell, int | float)]
            numerals = {spot: _NUMERAL.fullmatch(text) for spot, text in texts.items()}
            usual = Counter(texts.values()).most_common(2)
            groups: list[Edits] = [
                {s: int(n[1]) if n else 1 for s, n in numerals.items() if n or numbers},
                {s: 0 if numbers else "" for s, cell in cells.items() if cell is None},
                {spot: 1 for spot in numbers if cells[spot] == 0},
                {spot: usual[0][0] for spot in numbers if len(texts) > len(numbers)},
                {
                    spot: other
                    for spot, text in texts.items()
                    if repr(text) in message or f"`{text}`" in message
                    for other, _ in usual[::-1]
                    if other != text
                },
            ]
            yield from filter(None, groups if column != table.key else ())


class _Replay(Session):
    """Keeps each cell's failure."""

    failures: dict[int, Failure]

    def error(self, cell: int, failure: Failure) -> str:
        return self.failures.setdefault(cell, failure).message


def _failures(config: Config, versions: Sequence[Edits], trials: int) -> list[Failure | None]:
    """Raises Halted if it takes too long."""
    joined, cells = side_by_side([edited(config, edits) for edits in versions], config.tables)
    engine = "python" if trials <= FEW_TRIALS else "auto"
    with _Replay(joined, Options(jobs=1, engine=engine)) as session:
        session.failures, timer = {}, threading.Timer(PATIENCE_SECONDS, session.cancel)
        timer.start()
        try:
            list(evaluate(session, cells, Plan("sample", trials)))
        finally:
            timer.cancel()
    return list(map(session.failures.get, cells.tolist()))
