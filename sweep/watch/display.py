"""What the designer is told as the runs go by, on the page and in the terminal."""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from markupsafe import Markup

from sweep.runner.notes.summary import Summary, counted, duration
from sweep.views.diff.result import Diff
from sweep.views.report.page import Report
from sweep.views.report.templates import render


class Page(Protocol):
    def show(self, **parts: Markup) -> None: ...


class Display:
    def __init__(self, page: Page, say: Callable[[str], None]) -> None:
        self._page, self._say = page, say
        self._good: Markup | None = None  # the last whole result
        self._mistake = ""
        self._rough = False

    def running(self, share: float | None = None, left: float | None = None) -> None:
        words = "Rough figures. The full run is under way" if self._rough else "Running"
        words += "" if share is None else f": {int(100 * share)}%"
        words += "" if left is None else f", about {duration(max(left, 1))} left"
        if share is not None and self._mistake:  # it has got going, so that is mended
            self._mistake = ""
            self._page.show(mistake=Markup())
        self._page.show(status=_status("rough" if self._rough else "busy", words, share))

    def rough(self, report: Report) -> None:
        self._rough, self._mistake = True, ""
        self._page.show(report=report.body, mistake=Markup(), moved=Markup())
        self.running()

    def result(self, report: Report, summary: Summary, notes: Sequence[str]) -> None:
        self._good, self._rough, self._mistake = report.body, False, ""
        failed = summary.failed.count
        words = f"Up to date at {_now()}" + f", but {counted(failed, 'cell')} failed" * bool(failed)
        status = _status("failed" if failed else "done", words, notes=notes)
        self._page.show(report=report.body, mistake=Markup(), status=status)
        lines = [f"{_now()}  {summary.headline()}. Wrote {summary.path}"]
        lines += [f"The earlier table is now {summary.moved_to}"] if summary.moved_to else []
        self._say("\n".join(filter(None, [*lines, *notes, summary.failures()])))

    def comparing(self) -> None:
        self._page.show(moved=render("moved.html", diff=None))

    def moved(self, diff: Diff | None) -> None:
        self._page.show(moved=render("moved.html", diff=diff) if diff else Markup())

    def mistake(self, text: str) -> None:
        parts = {"report": self._good or Markup()}
        parts["mistake"] = render("mistake.html", text=text, has_result=self._good is not None)
        self._page.show(**parts, status=_status("failed", "Waiting for the mistake to be mended"))
        if text != self._mistake:
            self._say(f"{_now()}  error: {text}")
        self._mistake, self._rough = text, False


def _status(
    state: str, words: str, share: float | None = None, notes: Sequence[str] = ()
) -> Markup:
    return render("status.html", state=state, words=words, share=share, notes=notes)


def _now() -> str:
    return time.strftime("%H:%M:%S")
