"""A whole run, from a config to its table."""

import os
import time
from pathlib import Path

import numpy as np

from sweep.config.config import Config
from sweep.errors import UsageError, printable
from sweep.runner.conditions import IdleConditions
from sweep.runner.evaluate import evaluate
from sweep.runner.progress import Progress
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.session import Options as Options
from sweep.runner.session import Session
from sweep.runner.store.checkpoints import Checkpoints
from sweep.runner.store.lock import claim
from sweep.runner.summary import Summary
from sweep.table.history import RESULTS
from sweep.table.write import TableWriter

# A run that is over within this time tells of its failures only once, at the end.
BRIEF_SECONDS = 0.5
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


def run_config(config: Config, options: Options, progress: Progress) -> Summary:
    """Write a config's table. A failed cell gets its `error`, and raises nothing."""
    started = time.monotonic()
    summary = Summary(config, destination(config, options))
    for warning in config.warnings:
        progress.note(str(warning), "warning")
    session, cells = (
        Session(config, options, progress.note, once=True, busy=progress.busy),
        np.arange(len(config.cells)),
    )
    plan = Plan(config.method, config.trials, config.precision)
    conditions = IdleConditions(config)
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

    with claim(summary.path) as folder:
        with progress, TableWriter(summary.path, config, options.history) as writer, session:
            store = Checkpoints(folder, config, options.fresh, progress.note)
            for which, figures in evaluate(session, cells, plan, store, summary, watch):
                writer.write(int(which[0]), figures)
                summary.observe(which, figures)
                conditions.observe(which, figures)
        store.finish()
    for doubt in conditions.warnings():
        progress.note(doubt, "warning")
    summary.moved_to, summary.seconds = writer.moved_to, time.monotonic() - started
    return summary
