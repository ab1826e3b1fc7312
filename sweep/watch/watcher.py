"""Runs a config, and again at each save."""

import math
import os
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sweep.config.config import Config
from sweep.config.load import load_config
from sweep.errors import ConfigError, SweepError
from sweep.runner.notes.summary import Summary
from sweep.runner.run import destination, run_config
from sweep.runner.session import Options
from sweep.table.read import read_metadata
from sweep.views.diff.result import Diff
from sweep.views.report.page import Report, report_on
from sweep.views.results import Results
from sweep.watch.display import Display
from sweep.watch.pacing import Pacing, Superseded, TooLong
from sweep.watch.saves import Saves, Stamp, stamp

# A run that will take longer than this first gives rough figures, which aim to take a second.
LONG_SECONDS = 4.0
ROUGH_SECONDS, ROUGH_PATIENCE = 1.0, 8.0
ROUGH_SHARE = 0.1  # of the trials, at most
GUESSED_TRIALS_A_SECOND = 20_000
MAX_ROUGH_TRIALS = 10_000
# A mistake may be only a file that is half written, so it is told if no save follows this soon.
GRACE_SECONDS = 0.3
# A config that won't load may be waiting for a file that we don't know of. It is tried again
# after this long, or after that many times as long as the try took.
RETRY_SECONDS, RETRY_FACTOR = 1.0, 20


class Watcher:
    """`scratch` is a folder for the rough tables, and for a copy of the last whole one."""

    def __init__(
        self, path: Path, options: Options, saves: Saves, display: Display, scratch: Path
    ) -> None:
        self._path, self._options, self._saves, self._display = path, options, saves, display
        self._rough, self._last = scratch / "rough.parquet", scratch / "last.parquet"
        self._files = [path.absolute()]
        # The tables that this watch wrote, and that `history/` has no need of.
        self._passing: dict[Path, Stamp] = {}
        self._retry = math.inf

    def step(self) -> None:
        """Bring the page and the table up to date, unless a newer save cuts that short."""
        saved, self._retry = self._saves.pending or self._retry == math.inf, math.inf
        self._saves.settle()
        if saved:
            self._display.running()
        try:
            self._refresh(self._load())
        except Superseded:
            return
        except (SweepError, OSError, MemoryError) as error:
            if not self._saves.wait(GRACE_SECONDS):
                self._display.mistake(str(error) or "out of memory; try fewer cells")

    def wait(self) -> None:
        """Until there is reason for another step."""
        self._saves.wait(self._retry)

    def _load(self) -> Config:
        self._saves.follow(self._files)
        started = time.monotonic()
        try:
            config = load_config(self._path, self._options.overrides)
        except ConfigError as error:
            self._retry = max(RETRY_SECONDS, RETRY_FACTOR * (time.monotonic() - started))
            named = (problem.place.file for problem in error.problems if problem.place)
            faulty = [Path(file).absolute() for file in named if os.path.isfile(file)]
            self._files = list(dict.fromkeys([*self._files, *faulty]))
            self._saves.follow(self._files)
            raise
        self._files = list(config.files)
        # A file that wasn't being watched may have been saved since it was read.
        return self._load() if self._saves.follow(self._files) else config

    def _refresh(self, config: Config) -> None:
        try:
            summary, notes = self._run(config, LONG_SECONDS)
        except TooLong as long:
            self._show_rough(config, long.trials_a_second or GUESSED_TRIALS_A_SECOND)
            summary, notes = self._run(config, None)  # it carries on from its checkpoints
        if summary.failed.count >= summary.reused + summary.finished:
            raise SweepError(summary.failures())
        self._display.result(_report(summary.path, summary.config), summary, notes)
        self._compare(summary.path, summary.config)

    def _run(self, config: Config, patience: float | None) -> tuple[Summary, list[str]]:
        table = destination(config, self._options)
        before = stamp(table)
        passing = not before or self._passing.get(table) == before
        pacing = Pacing(self._saves, self._display.running, patience)
        summary = run_config(config, replace(self._options, history=not passing), pacing)
        # A table that equals the one before it wasn't moved, and now stands in for that one.
        if passing or summary.moved_to:
            self._passing[table] = stamp(table)
        summary.resumed_trials = 0  # most likely its own, from before the rough figures
        for note in summary.notes():
            pacing.note(note)
        return summary, pacing.notes

    def _show_rough(self, config: Config, trials_a_second: float) -> None:
        cells = (
            min(config.search.budget, config.search.grid) if config.search else len(config.cells)
        )
        affordable = max(2, trials_a_second * ROUGH_SECONDS / cells)
        most = MAX_ROUGH_TRIALS if config.method == "exact" else ROUGH_SHARE * config.trials
        if (trials := int(float(f"{min(affordable, most, MAX_ROUGH_TRIALS):.1g}"))) < 2:
            return
        overrides = replace(self._options.overrides, trials=trials, method="sample")
        options = replace(self._options, out=self._rough, history=False, overrides=overrides)
        with suppress(TooLong, SweepError):  # the full run has the last word
            rough = load_config(self._path, overrides)
            summary = run_config(rough, options, Pacing(self._saves, patience=ROUGH_PATIENCE))
            if summary.failed.count < summary.reused + summary.finished:
                self._display.rough(_report(self._rough, summary.config, rough=True))

    def _compare(self, table: Path, config: Config) -> None:
        """Say what moved since the last whole result, and keep this one for the next time."""
        try:
            if self._last.exists() and not _same_save(self._last, table, config):
                self._display.comparing()
                diff = None
                try:
                    with Results.open(self._last) as old, Results.open(table) as new:
                        diff = Diff(old, new, self._options, Pacing(self._saves).update)
                finally:
                    self._display.moved(diff)
        finally:
            shutil.copyfile(table, self._last)


def _same_save(last: Path, table: Path, config: Config) -> bool:
    """Some editors save twice, which must not wipe out what the first save moved."""
    was, now = (read_metadata(one) | {"created": None} for one in (last, table))
    return config.model.hermetic and was == now


def _report(table: Path, config: Config, rough: bool = False) -> Report:
    with Results.open(table) as results:
        return report_on(results, rough)
