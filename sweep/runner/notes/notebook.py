"""A progress bar for Jupyter and its like. It needs no widgets, only HTML that can be updated."""

import sys
import time
from html import escape
from typing import Any

UPDATE_SECONDS = 0.25


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class NotebookBar:
    def __init__(self) -> None:
        self._handle: Any = None
        self._due = 0.0

    def show(self, done: float, total: int, words: str) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + UPDATE_SECONDS
        html = f'<progress value="{done:.3f}" max="{total}"></progress> {escape(words)}'
        content = {"text/html": html, "text/plain": words}
        if self._handle is None:
            from IPython.display import display

            self._handle = display(content, raw=True, display_id=True)  # type: ignore[no-untyped-call, unused-ignore]
        else:
            self._handle.update(content, raw=True)

    def stop(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)
