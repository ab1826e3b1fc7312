"""A whole run, from a config to its table."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.errors import SweepError, UsageError, printable
from sweep.model.fingerprints import Fingerprints
from sweep.runner.blame import explain
from sweep.runner.evaluate import evaluate
from sweep.runner.notes.progress import Progress
from sweep.runner.notes.summary import Summary, failures
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.search import BRIEF_SECONDS, Searching
from sweep.runner.session import Options, Session
from sweep.runner.store.batches import BatchCheckpoints
from sweep.runner.store.checkpoints import Checkpoints
from sweep.runner.store.lock import claim
from sweep.search.played import rungs
from sweep.stats.groups import Indexes
from sweep.table.history import RESULTS
from sweep.table.write import TableWriter, disk_errors

OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".html", ".json", ".txt", ".yaml", ".yml", ".py")


def table_path(out: str | None) -> Path | None:
    """The file that `--out` names, unless it plainly names something other than a table."""
    if out is None:
        return None
    if out.endswith(("/", os.sep)):
        raise UsageError(printable(f"{out} is a folder; name a file, such as {out}game.parquet"))
    if Path(out).suffix.lower() in OTHER_FORMATS:
        fix = "end its name in .parquet; `sweep export` makes a spreadsheet of it"
        raise UsageError(printable(f"a table is a Parquet file, unlike {out}; {fix}"))
    return Path(out)


def destination(config: Config, options: Options) -> Path:
    return options.out or RESULTS / f"{config.name}.parquet"


def run_config(
    config: Config, options: Options, progress: Progress, read: Fingerprints | None = None
) -> Summary:
    """Write a config's table. A failed cell gets its `error`, and raises nothing.

    `read` is given the files that a Python model reads, as it does.
    """
    started = time.monotonic()
    summary = Summary(
        config, destination(config, options), Fingerprints() if read is None else read
    )
    progress.warn(config.warnings)
    steered = bool(config.search and config.search.source)
    session = Session(config, options, progress.note, once=not steered, busy=progress.busy)
    with claim(summary.path) as folder, progress:
        (_search if steered else _sweep)(session, folder, options, progress, summary)
    summary.seconds = time.monotonic() - started
    return summary


def _sweep(
    session: Session, folder: Path, options: Options, progress: Progress, summary: Summary
) -> None:
    config, started = session.config, time.monotonic()
    cells, plan = np.arange(len(config.cells)), Plan(config.method, config.trials, config.precision)
    told = False

    def watch(status: Status) -> None:
        nonlocal told
        progress.update(len(cells), status)
        going = status.reused + status.finished < len(cells)
        if (
            status.failed.count
            and going
            and not told
            and time.monotonic() >= started + BRIEF_SECONDS
        ):
            told = True
            Progress().note(summary.first_failure(), "warning")  # even when quiet

    with TableWriter(summary.path, config, summary.read) as writer, session:
        store = Checkpoints(folder, config, options.fresh, progress.note, summary.read)
        rows = evaluate(session, cells, plan, store, summary, watch)
        _write(rows, writer, summary, options)
    store.finish()
    summary.moved_to = writer.moved_to


def _search(
    session: Session, folder: Path, options: Options, progress: Progress, summary: Summary
) -> None:
    config = session.config
    with disk_errors(summary.path):
        TableWriter(summary.path, config).check_place()
    with session:
        store = BatchCheckpoints(
            folder, config, options.fresh, progress.note, rungs(config), summary.read
        )
        searching = Searching(session, progress, store)
        searching.run(summary)
    summary.config = searching.config
    with TableWriter(summary.path, summary.config, summary.read) as writer:
        _write(searching.rows(), writer, summary, options)
    store.finish()
    summary.moved_to = writer.moved_to


def _write(
    rows: Iterable[tuple[Indexes, pa.Table]],
    writer: TableWriter,
    summary: Summary,
    options: Options,
) -> None:
    sound = 0
    for which, figures in rows:
        writer.write(int(which[0]), figures)
        summary.observe(which, figures)
        sound += figures["error"].null_count
    explain(summary.config, summary.failed)
    if options.needs_figures and not sound:
        raise SweepError(failures(summary.config, summary.failed, "no table is written"))
