"""Follows a run: it reports progress, and ends the run when it is outdated or proves long."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from sweep.errors import printable
from sweep.runner.notes.progress import Progress
from sweep.runner.schedule.plan import Status

TELL_SECONDS = 0.5
# A run starts slowly, so its first estimates are too long.
WARM_UP_SECONDS = 1.0


class Superseded(Exception):
    """A newer save has come, or an order from the page."""


@dataclass
class TooLong(Exception):
    """The run would outlast its patience. Its speed is 0 if it has sampled nothing."""

    trials_a_second: float


@dataclass(frozen=True)
class Note:
    label: str
    text: str

    def __str__(self) -> str:
        return printable(f"{self.label}: {self.text}")


class Pacing(Progress):
    """`tell` gets the share that is done and the seconds left, if those are known yet.

    `patience` is in seconds, from when the compiler is done. The notes are kept, not printed.
    """

    def __init__(
        self,
        is_outdated: Callable[[], bool],
        tell: Callable[[float, float | None], None] = lambda *_: None,
        patience: float | None = None,
    ) -> None:
        super().__init__(quiet=True)
        self._is_outdated, self._tell, self._patience = is_outdated, tell, patience
        self._due = 0.0
        self.notes: list[Note] = []

    def note(self, text: str, label: str = "note") -> None:
        self.notes.append(Note(label, text))

    def busy(self, text: str) -> None:
        """It would be out of date by the time that the notes are shown."""

    def update(self, total: int, status: Status) -> None:
        if self._is_outdated():
            raise Superseded
        done, seconds, left = self.measure(total, status)
        if seconds < TELL_SECONDS or time.monotonic() < self._due or done >= total:
            return
        self._due = time.monotonic() + TELL_SECONDS
        whole = seconds + (seconds if left is None else left)  # with nothing done, guess half way
        if self._patience and seconds >= WARM_UP_SECONDS and whole > self._patience:
            raise TooLong(status.trials / seconds)
        self._tell(done / total, left)
