"""The Python interface: the functions of the package `sweep`."""

import itertools
import operator
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweep.config.config import Config, Overrides
from sweep.errors import UsageError, did_you_mean
from sweep.runner.notes.failures import spell_value
from sweep.table.read import PathLike, open_table, read_frame

if TYPE_CHECKING:
    from pandas import DataFrame

    from sweep.runner.session import Options
    from sweep.views.report.page import Report
    from sweep.views.results import Results

_OPTIONS = (
    *("out", "jobs", "trials", "seed", "method", "set", "search"),
    *("fresh", "engine", "cluster", "quiet"),
)


def run(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    method: str | None = None,
    set: Mapping[str, Any] | Iterable[str] | str = (),
    search: int | None = None,
    fresh: bool = False,
    engine: str = "auto",
    cluster: str | None = None,
    quiet: bool = False,
    **unknown: object,
) -> "DataFrame":
    """Run a config as `sweep run` does, write its table, and give that as a DataFrame.

    The config is a file, or a dict with the same keys.
    `set` is a dict of values, `{"players": [3, 4]}`, or the flag's texts, `["players=3..5"]`.
    A cell that fails raises nothing: its row has an `error`, and a note on stderr says so.
    """
    from sweep.runner.notes.progress import Progress
    from sweep.runner.run import run_config, table_path

    _refuse_unknown("run", unknown)
    overrides = Overrides(trials, seed, method, _sets(set), search)
    table = table_path(None if out is None else _path("out", out))
    options = replace(_options(jobs, engine, cluster, overrides), out=table, fresh=bool(fresh))
    progress = Progress(bool(quiet))
    summary = run_config(_config(config, overrides), options, progress)
    for note in () if quiet else summary.notes():
        progress.note(note)
    if summary.failed.count:
        Progress().note(summary.failures(), "warning")
    return read_frame(summary.path)


def trials(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    method: str | None = None,
    set: Mapping[str, Any] | Iterable[str] | str = (),
    search: int | None = None,
    fresh: bool = False,
    engine: str = "auto",
    cluster: str | None = None,
    quiet: bool = False,
    **unknown: object,
) -> "DataFrame":
    """A row for each trial that `run` plays with these options: its dials, `trial` and records.

    It writes no table, and reuses nothing. `out` also writes the rows, as `sweep trials` does.
    A cell that fails raises nothing: its rows stop there, and a note on stderr says so.
    """
    from sweep.runner.notes.progress import Progress
    from sweep.runner.schedule.plan import Status
    from sweep.runner.trial_listing import searched, trial_failures, trial_rows
    from sweep.views.trial_files import trials_frame, write_trials

    _refuse_unknown("trials", unknown)
    overrides = Overrides(trials, seed, method, _sets(set), search)
    options, status = _options(jobs, engine, cluster, overrides), Status()
    progress = Progress(bool(quiet))
    loaded, counts = searched(_config(config, overrides), options, progress)
    with closing(trial_rows(loaded, options, progress, status, counts)) as batches:
        written, rows = itertools.tee(batches)
        if out is not None:
            write_trials(loaded, written, Path(_path("out", out)))
        frame = trials_frame(loaded, rows)
    if status.failed.count:
        Progress().note(trial_failures(loaded, status), "warning")
    return frame


def diff(old: "PathLike | DataFrame", new: "PathLike | DataFrame | None" = None) -> "DataFrame":
    """How each mean and rate moved between two tables, and whether that is `real`.

    Each is a path, or a DataFrame from `run` or `load`. A path alone is compared with the table
    that it replaced. `attrs["edits"]` lists what differs in the configs and their sheets.
    """
    from sweep.table.history import latest_kept
    from sweep.views.diff.result import Diff

    with _results("new", old if new is None else new) as now:
        earlier = latest_kept(_table("new", old)) if new is None else old
        with _results("old", earlier) as was:
            found = Diff(was, now)
    frame: DataFrame = found.table().to_pandas()
    frame.attrs = {"edits": found.edits}
    return frame


def load(path: PathLike, *, per: str | None = None) -> "DataFrame":
    """A table as a DataFrame, with how it was made in `attrs["sweep"]`.

    With `per="card"`, it has a row for each cell and card, from the records that have that `per`.
    """
    if per is None:
        return read_frame(_table("path", path))
    from sweep.views.keyed_rows import KeyedResults
    from sweep.views.results import Results

    if not isinstance(per, str):
        raise UsageError(f'`per` must be a word, such as "card", not {per!r:.60}')
    with open_table(_table("path", path)) as file:
        frame = KeyedResults.of(Results(file, file.config), per).frame()
        frame.attrs = {"sweep": file.metadata}
    return frame


def rank(df: "DataFrame") -> "DataFrame":
    """The ranking of a table, or of some of its rows, for the targets in its config."""
    from sweep.views.rank import ranking

    return ranking.rank(df)


def report(df: "DataFrame | PathLike") -> "Report":
    """The report on a table, or on some of its rows. A notebook shows it inline."""
    from sweep.views.report.page import report_on

    with _results("df", df) as results:
        return report_on(results)


def _config(config: Any, overrides: Overrides) -> Config:
    from sweep.config.load import load_config, load_mapping

    if isinstance(config, Mapping):
        return load_mapping(config, overrides)
    return load_config(_path("config", config, "a file's path or a dict"), overrides)


def _table(name: str, value: Any) -> Path:
    from sweep.views.finding import find_table

    return find_table(Path(_path(name, value)))


def _results(name: str, table: Any) -> AbstractContextManager["Results"]:
    from sweep.views.results import Results

    if hasattr(table, "attrs"):
        return nullcontext(Results.of_frame(table))
    return Results.open(_table(name, table))


def _refuse_unknown(function: str, names: Iterable[str]) -> None:
    for name in names:
        fix = did_you_mean(name, _OPTIONS) or f"its options are {', '.join(_OPTIONS)}"
        raise UsageError(f"`sweep.{function}` has no option `{name}`; {fix}")


def _options(jobs: Any, engine: str, cluster: Any, overrides: Overrides) -> "Options":
    from sweep.runner.session import Options

    if not isinstance(cluster, str | None):
        raise UsageError("`cluster` must be a scheduler's address, such as tcp://HOST:8786")
    return Options(jobs=_jobs(jobs), engine=engine, cluster=cluster, overrides=overrides)


def _path(name: str, value: Any, what: str = "a file's path") -> str:
    if not isinstance(value, str | bytes | os.PathLike) or "\0" in os.fsdecode(value):
        raise UsageError(f"`{name}` must be {what}, not {value!r:.60}")
    return os.fsdecode(value)


def _jobs(value: Any) -> int | None:
    try:
        return None if value is None else operator.index(value)
    except TypeError:
        raise UsageError(f"`jobs` must be a whole number, not {value!r:.60}") from None


def _sets(given: object) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        # Text at the top is read as on the command line, so that "3..5" is a range.
        texts = {name: v if isinstance(v, str) else _spelt(v) for name, v in given.items()}
        return tuple(f"{name}={text}" for name, text in texts.items())
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if given is not None and not all(isinstance(item, str) for item in items):
        raise UsageError('`set` takes {"players": [3, 4]}, or ["players=3,4"]')
    return () if given is None else tuple(map(str, items))


def _spelt(value: Any) -> str:
    try:
        return spell_value(value)
    except (TypeError, ValueError, RecursionError):
        raise UsageError("`set` takes only numbers, text, and lists and dicts of them") from None
