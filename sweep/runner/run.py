"""A whole run, from a config to its table."""

import os
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from joblib import cpu_count

from sweep.config.config import Config, Overrides
from sweep.errors import UsageError, printable
from sweep.runner.pools.local import LocalPool, Pool
from sweep.runner.progress import Progress
from sweep.runner.schedule.rows import Rows
from sweep.runner.schedule.scheduler import Scheduler
from sweep.runner.schedule.selection import ENGINES, EngineSelection
from sweep.runner.schedule.tasks import Engines, Job
from sweep.runner.store.checkpoints import Checkpoints
from sweep.runner.store.lock import claim
from sweep.runner.summary import Summary
from sweep.table.write import TableWriter

RESULTS = Path("results")
MAX_JOBS = 1024
OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".html", ".json", ".txt", ".yaml", ".yml", ".py")


@dataclass(frozen=True)
class Options:
    """How to run a config. None of these can change a figure.

    `overrides` are those already applied to it, which a failed cell's replay command repeats.
    """

    out: Path | None = None
    jobs: int | None = None
    fresh: bool = False
    engine: str = "auto"
    cluster: str | None = None
    overrides: Overrides = Overrides()  # noqa: RUF009 - it is frozen

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise UsageError(f"the engine must be auto, native or python, not {self.engine!r}")
        if self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS:
            raise UsageError(f"jobs must be from 1 to {MAX_JOBS}; leave it out to use every core")

    @property
    def cores(self) -> int:
        return self.jobs or int(cpu_count())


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


def run_config(config: Config, options: Options, progress: Progress) -> Summary:
    """Write a config's table. A failed cell gets its `error`, and raises nothing."""
    started = time.monotonic()
    summary = Summary(config, options.out or RESULTS / f"{config.name}.parquet")
    for warning in config.warnings:
        progress.note(str(warning), "warning")
    selection = EngineSelection(Engines(Job.of(config)), options.engine, progress.note)
    with claim(summary.path) as folder:
        with (
            progress,
            TableWriter(summary.path, config) as writer,
            closing(_pool(selection.engines, options)) as pool,
        ):

            def write(first_cell: int, figures: pa.Table) -> None:
                writer.write(first_cell, figures)
                summary.observe(first_cell, figures)

            store = Checkpoints(folder, config, options.fresh, progress.note)
            summary.reused = int(store.finished.sum())
            scheduler = Scheduler(
                config, options.overrides, selection, pool, store, Rows(store, write), summary
            )
            scheduler.run(lambda done: progress.update(done, summary))
        store.forget_script()
    summary.moved_to, summary.seconds = writer.moved_to, time.monotonic() - started
    return summary


def _pool(engines: Engines, options: Options) -> Pool:
    if options.cluster is None:
        return LocalPool(engines, options.cores)
    from sweep.runner.pools.cluster import ClusterPool

    return ClusterPool(options.cluster, engines.job)
