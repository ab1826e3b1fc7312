"""Notes on stderr, and a progress bar."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Self, TypeVar

from sweep.errors import printable
from sweep.runner.notes.notebook import NotebookBar, in_notebook
from sweep.runner.schedule.plan import Status

# A run that is over within this time shows no bar.
BAR_AFTER_SECONDS = 0.2
LONGEST_ESTIMATE = timedelta(days=9999).total_seconds()

T = TypeVar("T")


class Progress:
    """Tells the user how a run is going, unless `quiet`. The bar is for terminals and notebooks."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet or sys.stderr is None
        self._bar: _TerminalBar | NotebookBar | None = None
        self.remark = ""  # how a search stands, shown in place of the speed and the time left
        self._first: tuple[float, float] | None = None
        self._due = time.monotonic() + BAR_AFTER_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def note(self, text: str, label: str = "note") -> None:
        if not self._quiet:
            # Nobody reading the notes is no reason to give up the run.
            with suppress(OSError):
                print(printable(f"{label}: {text}"), file=sys.stderr, flush=True)

    def warn(self, warnings: Iterable[object]) -> None:
        for warning in warnings:
            self.note(str(warning), "warning")

    def busy(self, text: str) -> None:
        """Say what a long wait is for."""
        self.note(text)

    def restart(self) -> None:
        """Measure the speed anew, for another pass over the cells."""
        self._first = None

    def measure(self, total: int, status: Status) -> tuple[float, float, float | None]:
        """The cells done, the seconds since the first look, and the seconds left if known."""
        done = status.reused + status.finished + status.under_way
        self._first = self._first or (time.monotonic(), done)
        seconds, gained = time.monotonic() - self._first[0], done - self._first[1]
        left = min((total - done) * seconds / gained, LONGEST_ESTIMATE) if gained > 0 else None
        return done, seconds, left

    @property
    def has_bar(self) -> bool:
        return self._bar is not None

    def update(self, total: int, status: Status) -> None:
        """Show how far the work on that many cells has got."""
        done, seconds, left = self.measure(total, status)
        if seconds < BAR_AFTER_SECONDS:
            return
        gained = done - self._first[1] if self._first else 0
        work, unit = (status.trials, "trials") if status.trials else (gained, "cells")
        words = [f"{int(done):,}/{total:,} cells", f"{work / seconds:,.0f} {unit}/s"]
        if left is not None:
            words.append(f"{timedelta(seconds=round(left))} left")
        words[1:] = [self.remark] if self.remark else words[1:]
        self.show(done, total, "  ".join(words))

    def track(self, items: Iterable[T], total: int, stage: str) -> Iterator[T]:
        """The items, counted on the bar as they are taken."""
        for done, item in enumerate(items):
            if (now := time.monotonic()) >= self._due:
                self.show(done, total, stage)
                self._due = now + BAR_AFTER_SECONDS
            yield item

    def show(self, done: float, total: int, words: str) -> None:
        if self._bar is None and not self._quiet and (in_notebook() or sys.stderr.isatty()):
            self._bar = NotebookBar() if in_notebook() else _TerminalBar()
        if self._bar is not None:
            self._bar.show(done, total, words)


class _TerminalBar:
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = (progress.BarColumn(20), progress.TaskProgressColumn(), "{task.description}")
        self._bar = progress.Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._task = self._bar.add_task("")
        self._bar.start()

    def show(self, done: float, total: int, words: str) -> None:
        self._bar.update(self._task, total=total, completed=done, description=words)

    def stop(self) -> None:
        self._bar.stop()
