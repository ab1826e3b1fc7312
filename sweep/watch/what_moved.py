"""Says what moved between versions: after each run, and whenever the page asks."""

from collections.abc import Callable
from concurrent.futures import InvalidStateError
from contextlib import suppress

from markupsafe import Markup

from sweep.errors import SweepError
from sweep.runner.session import Options
from sweep.views.diff.result import Diff
from sweep.views.report.templates import render
from sweep.views.results import Results
from sweep.watch.display import Display
from sweep.watch.orders import Orders, PageQuestion
from sweep.watch.pacing import Pacing
from sweep.watch.versions import WatchSitting


class Comparing:
    """A comparison replays trials, so it takes its turn on the watcher's thread."""

    def __init__(
        self, sitting: WatchSitting, orders: Orders, display: Display, options: Options
    ) -> None:
        self._sitting, self._orders, self._display = sitting, orders, display
        self._options = options
        # The last version of which the designer has been told, so that no edit goes unmentioned.
        self._told, self._is_shown = sitting.latest, False

    @property
    def is_due(self) -> bool:
        return bool(self._orders.asked) or self._is_behind

    def catch_up(self, is_outdated: Callable[[], bool]) -> None:
        """Raises Superseded once `is_outdated`, and leaves the rest for the next time."""
        if self._is_behind:
            old, new = self._pair
            self._display.moved(_told(old, new, "Comparing…", busy=True))
            self._show(self._compared(old, new, is_outdated) if old else _told(old, new))
        while self._orders.asked:
            self._answer(self._orders.asked[0], is_outdated)
            self._orders.asked.popleft()

    def stop(self) -> None:
        if self._is_behind:
            self._show(_told(*self._pair, "The comparison was stopped."))
        while self._orders.asked:
            question = self._orders.asked.popleft()
            _reply(question, _told(question.old, question.new, "The comparison was stopped."))

    @property
    def _is_behind(self) -> bool:
        return self._told != self._sitting.latest or not self._is_shown

    @property
    def _pair(self) -> tuple[int, int]:
        new, kept = self._sitting.latest, [one.number for one in self._sitting.versions]
        return self._told if self._told in kept[:-1] else self._sitting.before(new), new

    def _show(self, told: Markup) -> None:
        self._display.moved(told)
        self._told, self._is_shown = self._sitting.latest, True

    def _answer(self, question: PageQuestion, is_outdated: Callable[[], bool]) -> None:
        def is_unwanted() -> bool:
            return question.reply.cancelled() or is_outdated()

        if not question.reply.cancelled():
            _reply(question, self._compared(question.old, question.new, is_unwanted))

    def _compared(self, old: int, new: int, is_outdated: Callable[[], bool]) -> Markup:
        table = self._sitting.table
        try:
            with Results.open(table(old)) as was, Results.open(table(new)) as now:
                diff = Diff(was, now, self._options, Pacing(is_outdated).update)
        except (SweepError, OSError, MemoryError) as error:
            return _told(old, new, f"They can't be compared: {error}")
        return _told(old, new, diff=diff)


def _told(
    old: int, new: int, words: str = "", diff: Diff | None = None, busy: bool = False
) -> Markup:
    return render("live/moved.html", old=old, new=new, words=words, diff=diff, busy=busy)


def _reply(question: PageQuestion, told: Markup) -> None:
    with suppress(InvalidStateError):  # the page has just moved on
        question.reply.set_result(told)
