"""What the designer is told as the runs go by, on the page and in the terminal."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path

from markupsafe import Markup

from sweep.errors import SweepError
from sweep.runner.notes.summary import Summary, counted, duration
from sweep.views.report.page import report_on
from sweep.views.report.templates import render
from sweep.views.results import Results
from sweep.watch.looks import offers
from sweep.watch.pacing import Note
from sweep.watch.versions import WatchSitting

NOTHING = Markup()


class Display:
    """`show` replaces the parts of the page that it is given by name, and `say` prints."""

    def __init__(
        self, show: Callable[..., None], say: Callable[[str], None], sitting: WatchSitting
    ) -> None:
        self._show, self._say, self._sitting = show, say, sitting
        self._good = NOTHING  # the report on the latest version
        self._resting = NOTHING  # the status when the last run ended
        self._mistake = ""
        self._rough = False

    def resume(self) -> None:
        """Show where the last watch left off. A page that is still open keeps what moved."""
        self._show(**self._latest(), mistake=NOTHING, tried=NOTHING)
        self.running()

    def running(self, share: float | None = None, left: float | None = None) -> None:
        words = "Rough figures. The full run is under way" if self._rough else "Running"
        words += "" if share is None else f": {int(100 * share)}%"
        words += "" if left is None else f", about {duration(max(left, 1))} left"
        if share is not None and self._mistake:  # it has got going, so that is mended
            self._mistake = ""
            self._show(mistake=NOTHING)
        self._show(status=_status("busy rough" if self._rough else "busy", words, share))

    def waiting(self, table: Path) -> None:
        self._show(status=_status("busy", f"Waiting for another run of {table.name} to end"))

    def rough(self, table: Path) -> None:
        with Results.open(table) as results:
            report = report_on(results, rough=True).body
        self._rough, self._mistake = True, ""
        self._show(report=report, mistake=NOTHING)
        self.running()

    def result(self, summary: Summary, notes: Sequence[Note]) -> None:
        failed, warnings = summary.failed.count, sum(note.label == "warning" for note in notes)
        words = f"Up to date at {_now()}" + f", but {counted(failed, 'cell')} failed" * bool(failed)
        words += f", with {counted(warnings, 'warning')}" * bool(warnings)
        parts = self._latest(render("live/notes.html", notes=notes, has_warning=warnings))
        self._rough, self._mistake = False, ""
        self._rest(_status("failed" if failed else "done", words), mistake=NOTHING, **parts)
        lines = [f"{_now()}  {summary.headline()}. Wrote {summary.path}"]
        lines += [f"The earlier table is now {summary.moved_to}"] if summary.moved_to else []
        self._say("\n".join(filter(None, [*lines, *map(str, notes), summary.failures()])))

    def replaced(self, table: Path, is_version: bool) -> None:
        """Something other than this watch has changed the table."""
        how = "Another run changed the table" if is_version else "The table was changed or removed"
        self._rough = False
        shown = "The page shows that run" if is_version else "Run again to remake it"
        self._rest(_status("stale", f"{how} at {_now()}. {shown}."), **self._latest())
        self._say(f"{_now()}  {how}: {table}")

    def stopped(self) -> None:
        shown = "These figures are rough" if self._rough else "The page is not up to date"
        self._rest(_status("stale", f"Stopped at {_now()}. {shown}."))
        self._say(f"{_now()}  stopped from the page")

    def mistake(self, text: str, notes: Sequence[Note]) -> None:
        told = render("live/mistake.html", text=text, notes=notes, has_result=bool(self._good))
        status = _status("failed", "Waiting for the mistake to be mended")
        self._rest(status, mistake=told, report=self._good)
        if text != self._mistake:
            self._say("\n".join([*map(str, notes), f"{_now()}  error: {text}"]))
        self._mistake, self._rough = text, False

    def trying(self, tried: Mapping[str, str], refusal: str = "") -> None:
        self._show(tried=render("live/tried.html", tried=tried, refusal=refusal))
        if refusal:
            self._rough = False
            self._show(status=self._resting, report=self._good)

    def moved(self, told: Markup) -> None:
        self._show(moved=told)

    def _rest(self, status: Markup, **parts: Markup) -> None:
        self._resting = status
        self._show(status=status, **parts)

    def _latest(self, notes: Markup = NOTHING) -> dict[str, Markup]:
        """The parts that follow from the sitting's versions."""
        sitting, offered = self._sitting, {}
        if sitting.latest:
            try:
                with Results.open(sitting.table(sitting.latest)) as results:
                    self._good, offered = report_on(results).body, offers(results)
            except SweepError as error:  # or the watch could never start again
                self._good = Markup('<p class="notice">There is no report: {}</p>').format(error)
        return {
            "report": self._good,
            "notes": notes,
            "versions": render("live/versions.html", versions=sitting.versions, today=date.today()),
            "offers": render("live/offers.html", offers=list(offered.items())),
        }


def _status(state: str, words: str, share: float | None = None) -> Markup:
    return render("live/status.html", state=state, words=words, share=share)


def _now() -> str:
    return time.strftime("%H:%M:%S")
