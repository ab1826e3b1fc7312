"""How the commands print."""

import errno
import shutil
import sys
from typing import TYPE_CHECKING

from sweep.errors import printable

if TYPE_CHECKING:
    from rich.console import ConsoleRenderable

    from sweep.views.terminal.chances import Screen


def say(what: "str | ConsoleRenderable", err: bool = False) -> None:
    """Print it. If the reader has gone, as `head` does, the command carries on without."""
    stream = sys.stderr if err else sys.stdout
    try:
        if not isinstance(what, str):
            _render(what, err)
        elif stream is not None:
            print(printable(what), file=stream, flush=True)
    except OSError as error:
        # On Windows a closed pipe can be EINVAL.
        if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:
            raise


def screen() -> "Screen":
    from sweep.views.terminal.chances import EIGHTHS, Screen

    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    plain = EIGHTHS.encode(encoding, "ignore").decode(encoding) != EIGHTHS
    return Screen(shutil.get_terminal_size().columns, plain)


def open_in_browser(address: str) -> None:
    import webbrowser

    if not webbrowser.open(address):
        say(f"note: found no web browser; open {address} yourself", err=True)


def _render(what: "ConsoleRenderable", err: bool) -> None:
    from rich.console import Console

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            """Rich would end the process."""

    Piped(stderr=err).print(what, crop=False)
