"""Notes and a progress bar, on stderr."""

import sys
import time
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from sweep.errors import printable
from sweep.runner.schedule.plan import Status

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

# A run that is over within this time shows no bar.
BAR_AFTER_SECONDS = 0.2
LONGEST_ESTIMATE = timedelta(days=9999).total_seconds()


class Progress:
    """Tells the user how a run is going, unless `quiet`. The bar is for terminals only."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet or sys.stderr is None
        self._bar: Bar | None = None
        self._first: tuple[float, float] | None = None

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

    def restart(self) -> None:
        """Measure the speed anew, for another pass over the cells."""
        self._first = None

    @property
    def has_bar(self) -> bool:
        return self._bar is not None

    def update(self, total: int, status: Status, remark: str = "") -> None:
        """Show how far the work on that many cells has got. A `remark` replaces the speed."""
        done = status.reused + status.finished + status.under_way
        self._first = self._first or (time.monotonic(), done)
        seconds, gained = time.monotonic() - self._first[0], done - self._first[1]
        if self._quiet or seconds < BAR_AFTER_SECONDS or not sys.stderr.isatty():
            return
        bar = self._bar = self._bar or _new_bar(total)
        work, unit = (status.trials, "trials") if status.trials else (gained, "cells")
        words = [f"{int(done):,}/{total:,} cells", remark or f"{work / seconds:,.0f} {unit}/s"]
        if gained > 0 and not remark:
            left = min((total - done) * seconds / gained, LONGEST_ESTIMATE)
            words.append(f"{timedelta(seconds=round(left))} left")
        bar.update(bar.task_ids[0], completed=done, description="  ".join(words))


def _new_bar(total: int) -> "Bar":
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn
    from rich.progress import Progress as Bar

    columns = (BarColumn(20), TaskProgressColumn(), "{task.description}")
    bar = Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("", total=total)
    bar.start()
    return bar
