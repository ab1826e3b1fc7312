"""A progress bar for a view that takes long."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from sweep.runner.notes.progress import BAR_AFTER_SECONDS

if TYPE_CHECKING:
    from rich.progress import Progress

UPDATE_SECONDS = 0.1

T = TypeVar("T")


class Bar:
    """It shows on stderr, if that is a terminal, one stage of the work at a time."""

    def __init__(self) -> None:
        self._wanted = sys.stderr is not None and sys.stderr.isatty()
        self._due = time.monotonic() + BAR_AFTER_SECONDS
        self._shown: Progress | None = None

    def track(self, items: Iterable[T], total: int, stage: str) -> Iterator[T]:
        """The items, counted as they are taken."""
        for done, item in enumerate(items):
            if self._wanted and time.monotonic() >= self._due:
                self._show(stage, done, total)
            yield item

    def wait(self, stage: str) -> None:
        """Begin a stage that can't be counted."""
        if self._shown or (self._wanted and time.monotonic() >= self._due):
            self._show(stage, 0, None)

    def close(self) -> None:
        if self._shown:
            self._shown.stop()

    def _show(self, stage: str, done: int, total: int | None) -> None:
        bar = self._shown = self._shown or _new_bar()
        if [task.description for task in bar.tasks] != [stage]:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(stage, total=total, completed=done)
        bar.update(bar.task_ids[0], completed=done)
        self._due = time.monotonic() + UPDATE_SECONDS


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = (BarColumn(20), TaskProgressColumn(), "{task.description}", TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.start()
    return bar
