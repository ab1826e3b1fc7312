"""Gathers the commands, and decides how the process ends."""

import io
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from sweep.cli import (
    INTERRUPTED,
    balance,
    configs,
    diff,
    each_trial,
    odds,
    play,
    report,
    running,
    strategy,
    trace,
    views,
    watch,
)
from sweep.errors import SweepError, printable
from sweep.shell import arguments
from sweep.version import VERSION

CLEAN_UP_SECONDS = 2.0
COMMANDS = (
    odds.odds,
    running.run,
    watch.watch,
    running.check,
    running.reproduce,
    trace.trace,
    play.play,
    strategy.strategy,
    each_trial.trials,
    views.show,
    views.rank,
    diff.diff,
    balance.balance,
    views.export,
    report.report,
    configs.new,
    configs.schema,
)


def dispatch() -> int | str | None:
    """Do what the command line says, and give the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every console speaks UTF-8
    _stop_on_signals()
    try:
        return _status()
    finally:
        _flush()


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # The reader has gone. Python flushes again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _status() -> int | str | None:
    try:
        # Left to fetch the words itself, Typer expands `*`, `~` and `%` in them on Windows.
        build()(arguments(sys.argv[1:]), prog_name="sweep")
    except SystemExit as end:
        if end.code == INTERRUPTED:  # Typer's word for it
            raise KeyboardInterrupt from None
        return end.code
    except SweepError as error:
        _complain(str(error))
        return error.exit_status
    except MemoryError:
        _complain("out of memory; try fewer cells, or a lower --jobs")
    except OSError as error:
        _complain(str(error))
    return 1


def build() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_sweep)
    for command in COMMANDS:
        app.command()(command)
    return app


def _version(asked: bool) -> None:
    if asked:
        print(f"sweep {VERSION}")
        raise typer.Exit


def _sweep(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Play a tabletop game at every setting of its dials, and table the results.

    Start with: sweep new mine --from peoples_republic
    """


def _stop_on_signals() -> None:
    """Treat SIGTERM as Ctrl-C. A quick second signal must not cut the cleaning up short."""
    deaf_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + CLEAN_UP_SECONDS
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)


def _complain(message: str) -> None:
    with suppress(OSError):
        print(printable(f"error: {message}"), file=sys.stderr)
