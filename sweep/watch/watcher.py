"""Runs a config, and again at each save, and at each order from the page."""

import math
import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sweep.config.config import Config, Overrides
from sweep.config.load import config_name, load_config
from sweep.errors import ConfigError, SweepError
from sweep.model.fingerprints import Fingerprints
from sweep.runner.notes.summary import Summary
from sweep.runner.run import destination, run_config
from sweep.runner.session import Options
from sweep.runner.store.lock import Claimed
from sweep.table.history import RESULTS
from sweep.watch.display import Display
from sweep.watch.orders import Order, Orders
from sweep.watch.pacing import Note, Pacing, Superseded, TooLong
from sweep.watch.saves import Saves, Stamp, stamp
from sweep.watch.versions import WatchSitting
from sweep.watch.what_moved import Comparing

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
    def __init__(
        self, path: Path, options: Options, orders: Orders, sitting: WatchSitting, display: Display
    ) -> None:
        self._path, self._options = path, replace(options, needs_figures=True)
        self._saves, self._orders, self._sitting, self._display = Saves(), orders, sitting, display
        self._files, name = [path.absolute()], path.stem
        with suppress(SweepError):
            name = config_name(path)
        self._table = options.out or RESULTS / f"{name}.parquet"
        self._seen: Stamp = ()  # of the table, when it was last among the versions
        self._is_due, self._retry_at = True, math.inf
        self._notes: list[Note] = []
        self._tried: dict[str, str] = {}
        # While a value is on trial: what to go back to if it fails, and whether that is yet to run.
        self._fallback: tuple[dict[str, str], bool] | None = None
        self._adopt()
        self._comparing = Comparing(sitting, orders, display, options)
        display.resume()

    def step(self) -> None:
        """Bring the page and the table up to date, unless a save or an order cuts that short."""
        while self._orders.given:
            self._obey(self._orders.given.popleft())
        if self._saves.pending:
            self._saves.settle()
            self._is_due, self._fallback = True, None
            self._display.trying(self._tried)
        with suppress(Superseded):
            if self._is_due or time.monotonic() >= self._retry_at:
                self._refresh()
            elif self._is_replaced() and (is_new := self._adopt()) is not False:
                self._display.replaced(self._table, bool(is_new))
            if not self._is_due:
                self._comparing.catch_up(self._is_outdated)

    def wait(self) -> None:
        """Until there is reason for another step."""

        def is_needed() -> bool:
            asked = self._is_due or self._comparing.is_due
            return asked or self._is_outdated() or self._is_replaced()

        self._saves.wait(self._retry_at - time.monotonic(), is_needed)

    def _is_outdated(self) -> bool:
        return self._saves.pending or bool(self._orders.given)

    def _is_replaced(self) -> bool:
        return stamp(self._table) != self._seen

    def _obey(self, order: Order) -> None:
        if order.kind == "stop":
            self._comparing.stop()
            if self._is_due:
                self._display.stopped()
            self._is_due, self._fallback = False, None
            return
        self._fallback = (self._tried, self._is_due) if order.kind == "try" else None
        self._is_due = True
        if order.kind == "try":
            self._tried = self._tried | {order.name: order.value}
        elif order.kind == "undo":
            self._tried = {k: v for k, v in self._tried.items() if order.name not in (k, "")}
        elif order.kind == "restore":
            self._tried = self._sitting.tried(order.version)
        self._display.trying(self._tried)

    @property
    def _overrides(self) -> Overrides:
        """A value that is tried is one more `--set`, or takes the place of one."""
        flags = self._options.overrides
        sets = [text for text in flags.sets if text.partition("=")[0].strip() not in self._tried]
        return replace(flags, sets=(*sets, *map("=".join, self._tried.items())))

    def _refresh(self) -> None:
        if self._is_due:
            self._display.running()
        self._retry_at, self._notes = math.inf, []
        try:
            summary = self._run_in_turn(self._load())
            self._table, self._seen = summary.path, stamp(summary.path)
            self._sitting.add(summary.path, self._tried)
            self._display.result(summary, self._notes)
            self._is_due, self._fallback = False, None
        except (SweepError, OSError, MemoryError) as error:
            if self._saves.wait(GRACE_SECONDS):
                raise Superseded from None
            self._fail(str(error) or "out of memory; try fewer cells")

    def _fail(self, text: str) -> None:
        if self._fallback is None:
            self._is_due = False
            self._display.mistake(text, self._notes)
        else:
            (self._tried, self._is_due), self._fallback = self._fallback, None
            self._display.trying(self._tried, refusal="\n".join([*map(str, self._notes), text]))

    def _load(self) -> Config:
        self._saves.follow(self._files)
        started = time.monotonic()
        try:
            config = load_config(self._path, self._overrides)
        except ConfigError as error:
            if self._fallback is None:
                pause = max(RETRY_SECONDS, RETRY_FACTOR * (time.monotonic() - started))
                self._retry_at = time.monotonic() + pause
            named = (problem.place.file for problem in error.problems if problem.place)
            faulty = [Path(file).absolute() for file in named if os.path.isfile(file)]
            self._files = list(dict.fromkeys([*self._files, *faulty]))
            self._saves.follow(self._files)
            raise
        self._files, self._is_due = list(config.files), True
        # A file that wasn't being watched may have been saved since it was read.
        return self._load() if self._saves.follow(self._files) else config

    def _run_in_turn(self, config: Config) -> Summary:
        """After any other run of the same table, and after rough figures if it proves long."""
        patience: float | None = LONG_SECONDS
        while True:
            if self._is_replaced():
                self._adopt()
            try:
                return self._run(config, patience)
            except TooLong as long:
                self._show_rough(config, long.trials_a_second or GUESSED_TRIALS_A_SECOND)
                patience = None  # it carries on from its checkpoints
            except Claimed:
                self._display.waiting(destination(config, self._options))
                if self._saves.wait(RETRY_SECONDS, self._is_outdated):
                    raise Superseded from None

    def _run(self, config: Config, patience: float | None) -> Summary:
        pacing = Pacing(self._is_outdated, self._display.running, patience)
        self._notes = pacing.notes
        read, options = Fingerprints(), replace(self._options, overrides=self._overrides)
        try:
            summary = run_config(config, options, pacing, read)
        finally:
            named = config.model.named_files(config.cells.constants)
            self._files = [*config.files, *map(Path, (*read.data(), *named))]
            self._saves.follow(self._files)
        if read.data().edited():  # before it was followed
            raise Superseded
        summary.resumed_trials = 0  # most likely its own, from before the rough figures
        for note in summary.notes():
            pacing.note(note)
        return summary

    def _show_rough(self, config: Config, trials_a_second: float) -> None:
        cells = (
            min(config.search.budget, config.search.grid) if config.search else len(config.cells)
        )
        affordable = max(2, trials_a_second * ROUGH_SECONDS / cells)
        most = MAX_ROUGH_TRIALS if config.method == "exact" else ROUGH_SHARE * config.trials
        if (trials := int(float(f"{min(affordable, most, MAX_ROUGH_TRIALS):.1g}"))) < 2:
            return
        overrides = replace(self._overrides, trials=trials, method="sample")
        options = replace(self._options, out=self._sitting.rough, overrides=overrides)
        self._sitting.rough.unlink(missing_ok=True)  # or it would go to a history/ of its own
        with suppress(TooLong, SweepError):  # the full run has the last word
            pacing = Pacing(self._is_outdated, patience=ROUGH_PATIENCE)
            self._display.rough(
                run_config(load_config(self._path, overrides), options, pacing).path
            )

    def _adopt(self) -> bool | None:
        """List a table that another run made. Gives whether it is new, or None if it won't open."""
        self._seen = stamp(self._table)
        with suppress(SweepError):
            return self._sitting.add(self._table, None)
        return None
