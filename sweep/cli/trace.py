"""The command that narrates one trial: `trace`."""

from typing import Annotated

from typer import Exit, Option, echo

from sweep.cli.running import ConfigPath, Seed, Sets, Trials
from sweep.errors import SweepError

LAST_TRIAL = 2**63 - 1


def trace(
    config: ConfigPath,
    sets: Sets = None,
    trial: Annotated[
        int, Option(metavar="N", min=0, max=LAST_TRIAL, help="Which trial, counted from 0.")
    ] = 0,
    where: Annotated[
        str | None,
        Option(metavar="EXPR", help="Find the first trial, from --trial on, where this holds."),
    ] = None,
    trials: Trials = None,
    seed: Seed = None,
) -> None:
    """Watch one trial of one cell, line by line.

    Example: sweep trace configs/game.yaml --set players=3 --where "turns > 20"
    """
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.progress import Progress
    from sweep.trace.trial import trace

    loaded = load_config(config, Overrides(trials, seed, sets=tuple(sets or ())))
    for warning in loaded.warnings:
        Progress().note(str(warning), "warning")
    if not trace(loaded, trial, where, echo):
        raise Exit(SweepError.exit_status)
