"""Plays a table's rows again from its own metadata, and compares them."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.errors import ConfigError, UsageError, printable
from sweep.model.models import RulesModel
from sweep.model.records import GAP
from sweep.runner.evaluate import evaluate
from sweep.runner.notes.failures import cell_name
from sweep.runner.notes.progress import Progress
from sweep.runner.notes.summary import counted
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.schedule.row_order import in_cell_order
from sweep.runner.session import Options, Session
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.table import arrays
from sweep.table.compare import compare, is_as_good
from sweep.table.provenance import edited_data, made_by, provenance, stored_config
from sweep.table.read import read_metadata, read_table
from sweep.table.schema import settings
from sweep.version import VERSION

SHOWN_ROWS = 5
SHOWN_COLUMNS = 12
VALUE_WIDTH = 60


def reproduce(path: Path, trust: bool, progress: Progress) -> tuple[bool, list[str]]:
    """Whether every row matches, and the lines that say so, or say what differs and why."""
    then, stored = read_metadata(path), read_table(path)
    if then["python_model"] and not trust:
        raise UsageError(
            f"{path} holds a Python model, which could do anything on this machine. Read it in "
            'sweep.load(TABLE).attrs["sweep"]["python_model"]; if you trust it, add --trust'
        )
    try:
        config = stored_config(then)
    except ConfigError as error:
        if made_by(then) == VERSION:
            raise
        lines = ["This sweep refuses its config:", str(error), "Likely cause:"]
        return False, [f"{path} does not reproduce.", *lines, f"  {_other_version(then)}"]
    if len(stored) != (cells := len(config.cells)):
        lines = [f"It has {counted(len(stored), 'row')}, but its config gives {cells:,}."]
    else:
        remade = _remade(config, stored, progress)
        unequal, close = compare(config.model.series, stored, remade)
        others = _other_equilibria(config, then, stored, remade, unequal)
        unequal = {name: mask & ~others for name, mask in unequal.items()}
        lines = list(_differences(config, stored, remade, unequal))
        if not lines:
            match = _kind_of_match(len(stored), int(close.sum()))
            if others.any():
                match = f"in {counted(others.sum(), 'row')} play differs here, but is as good"
            return True, [f"{path} reproduces: {match}.", *_edits(then)]
    causes = (f"  {cause}" for cause in _causes(config, then, provenance(config)))
    return False, [f"{path} does not reproduce.", *lines, "Likely cause:", *causes]


def _other_equilibria(
    config: Config,
    then: Mapping[str, Any],
    stored: pa.Table,
    remade: pa.Table,
    unequal: Mapping[str, Mask],
) -> Mask:
    """The rows with secrets that differ only as another machine's solver may make them."""
    model, now, found = config.model, provenance(config), np.zeros(len(stored), np.bool_)
    elsewhere = any(then.get(key) != now[key] for key in ("platform", "versions"))
    if elsewhere and isinstance(model, RulesModel) and model.face_down and model.aim:
        # Of an aim such as `a - b`, neither part need stay the same.
        entries = {x.strip().lstrip("-") for x in model.aim.snippet.text.strip("[] \n").split(",")}
        aims = [one for one in model.series if (one.record.value or one.record.name) in entries]
        loose = {*model.figures, GAP}
        for row in np.flatnonzero(np.logical_or.reduce(list(unequal.values()))).tolist():
            if stored.column_names == [*unequal] and all(
                name in loose for name, mask in unequal.items() if mask[row]
            ):
                [was], [new] = (table.slice(row, 1).to_pylist() for table in (stored, remade))
                found[row] = is_as_good(aims, was, new)
    return found


def _edits(then: Mapping[str, Any]) -> list[str]:
    names = edited_data(then, Path(then["config_file"]).parent)
    return [printable(f"{name}, which the model read, has changed or gone") for name in names]


def _other_version(then: Mapping[str, Any]) -> str:
    return (
        f"sweep {made_by(then) or 'of an unknown version'} made it, and this is {VERSION}; "
        "CHANGELOG.md lists the results that were corrected and the rules that are now refused"
    )


def _remade(config: Config, stored: pa.Table, progress: Progress) -> pa.Table:
    status, watch = Status(), partial(progress.update, len(stored))
    pieces: list[tuple[Indexes, pa.Table]] = []
    with progress, Session(config, Options(), progress.note) as session:
        for plan, cells in _plans(config, stored):
            pieces += evaluate(session, cells, plan, None, status, watch)
    table = in_cell_order(pieces)
    for at, (name, rows) in enumerate(settings(config).items()):
        table = table.add_column(at, name, rows(slice(None)))
    return table


def _plans(config: Config, stored: pa.Table) -> Iterator[tuple[Plan, Indexes]]:
    """The cells, grouped by their stored `method` and `trials`.

    The config overrules what it could not have given, and `precision` still stops a cell. So an
    edited row shows as a difference, and takes no longer than its run did.
    """
    exact = np.full(len(stored), config.method == "exact")
    if config.method == "auto":
        exact[:] = [method == "exact" for method in stored["method"].to_pylist()]
    trials = np.full(len(stored), config.trials)
    if stored["trials"].type == pa.int64():
        counts = arrays.filled(stored["trials"], np.int64, 0)  # a failed cell has 0
        trials = np.where((counts > 0) & (counts < trials), counts, trials)
    yield Plan("exact", config.trials), np.flatnonzero(exact)
    for count in np.unique(trials[~exact]).tolist():
        yield Plan("sample", count, config.precision), np.flatnonzero(~exact & (trials == count))


def _kind_of_match(rows: int, close: int) -> str:
    if not close:
        return f"every row matches, bit for bit ({rows:,} in all)"
    return (
        f"every row matches ({rows:,} in all): {rows - close:,} bit for bit, and "
        f"{counted(close, 'exact row')} within rounding, or with more figures than before"
    )


def _differences(
    config: Config, stored: pa.Table, remade: pa.Table, unequal: Mapping[str, Mask]
) -> Iterator[str]:
    names = dict.fromkeys([*stored.column_names, *remade.column_names])
    if odd := [name for name in names if name not in unequal]:
        yield f"Columns that are missing, extra or of another type: {_listed(odd)}"
    unequal = {name: mask for name, mask in unequal.items() if mask.any()}
    if not unequal:
        return
    rows = np.flatnonzero(np.logical_or.reduce(list(unequal.values())))
    yield f"Rows that differ: {len(rows):,} of {len(stored):,}. Columns: {_listed(list(unequal))}"
    for row in rows[:SHOWN_ROWS].tolist():
        columns = [name for name, mask in unequal.items() if mask[row]]
        name = "error" if "error" in columns else columns[0]
        was, now = (f"{table[name][row].as_py()!r:.{VALUE_WIDTH}}" for table in (stored, remade))
        yield f"  row {row} ({cell_name(config.cells, row)}): {name} was {was}, and is now {now}"
    if len(rows) > SHOWN_ROWS:
        yield "  ..."


def _listed(names: list[str]) -> str:
    return ", ".join(names[:SHOWN_COLUMNS]) + ", ..." * (len(names) > SHOWN_COLUMNS)


def _causes(config: Config, then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    def changed(old: Mapping[str, Any], new: Mapping[str, Any], key: str) -> str:
        return "" if old.get(key) == new[key] else f"was {old.get(key)}, and is now {new[key]}"

    causes = _edits(then)
    if change := changed(then, now, "stream_version"):
        causes.append(f"the random stream's version {change}")
    if made_by(then) != VERSION:
        causes.append(_other_version(then))
    if change := changed(then, now, "platform"):
        causes.append(f"the platform {change}; `log`, `exp` and float powers can differ")
    if not config.model.hermetic:
        for package in ("python", "numpy"):
            if change := changed(then["versions"], now["versions"], package):
                causes.append(f"{package}'s version {change}; its own random streams can differ")
        causes = causes or ["the Python model may hang on a library or a file that sweep can't see"]
    return causes or [
        "nothing that matters has changed here, so the table was probably edited after its run "
        "(or the rules use `log`, `exp` or float powers, which can differ between machines)"
    ]
