"""The command that gives a person a seat: `play`."""

import io
import sys
from typing import Annotated

from typer import Option

from sweep.cli.output import say
from sweep.cli.running import ConfigPath, Seed, Sets
from sweep.cli.trace import Trial


def play(
    config: ConfigPath,
    seat: Annotated[int, Option(metavar="N", min=0, max=1 << 30, help="Counted from 0.")] = 0,
    sets: Sets = None,
    trial: Trial = 0,
    seed: Seed = None,
) -> None:
    """Take a seat in one game, against the computer. Writes nothing.

    Example: sweep play configs/pig.yaml --seat 0 --set goal=50 --set rival=best
    """
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.notes.progress import Progress
    from sweep.seat.one_game import play

    loaded = load_config(config, Overrides(seed=seed, sets=tuple(sets or ())))
    Progress().warn(loaded.warnings)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    try:
        play(loaded, seat, trial, _ask, say)
    except EOFError:
        say("You left before the end.")


def _ask() -> str:
    if sys.stdin is None:
        raise EOFError
    try:
        return input("> " * sys.stdin.isatty())
    except (EOFError, KeyboardInterrupt):
        say("")  # to end the prompt's line
        raise
