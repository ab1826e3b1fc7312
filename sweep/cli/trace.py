"""The command that narrates one trial: `trace`."""

import ast
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from sweep.cli.output import say
from sweep.cli.running import ConfigPath, Seed, Sets, Trials
from sweep.errors import SweepError, UsageError

if TYPE_CHECKING:
    from sweep.config.config import Config

Trial = Annotated[
    int, Option(metavar="N", min=0, max=2**63 - 1, help="Which trial, counted from 0.")
]


def trace(
    config: ConfigPath,
    sets: Sets = None,
    trial: Trial = 0,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="EXPR",
            help="Find the first trial, from --trial on, where this holds. Repeatable.",
        ),
    ] = None,
    trials: Trials = None,
    seed: Seed = None,
    brief: Annotated[
        bool, Option("--brief", help="Only the rules' own prints, and the records.")
    ] = False,
    full: Annotated[bool, Option("--full", help="Every line, even of a long trial.")] = False,
) -> None:
    """Watch one trial of one cell, line by line.

    Example: sweep trace configs/game.yaml --set players=3 --where "turns > 20"
    """
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.blame import blamed
    from sweep.runner.notes.progress import Progress
    from sweep.trace.trial import trace

    if brief and full:
        raise UsageError("give `--brief` or `--full`, not both")
    loaded = load_config(config, Overrides(trials, seed, sets=tuple(sets or ())))
    Progress().warn(loaded.warnings)
    if not trace(
        loaded,
        trial,
        _joined(loaded, where or []),
        say,
        "brief" if brief else "full" if full else "usual",
    ):
        for line in blamed(loaded, 0, trial):
            say(line)
        raise Exit(SweepError.exit_status)


def _joined(config: "Config", tests: list[str]) -> str | None:
    """One expression that holds where all of these do."""
    from sweep.rules.syntax.snippet import Snippet
    from sweep.trace.where import TrialSearch

    if len(tests) < 2:
        return tests[0] if tests else None
    for test in tests:
        TrialSearch(config, test)  # checks it alone, so that an error points into what was typed
    trees = [ast.parse(Snippet(test).plain().strip(), mode="eval").body for test in tests]
    return ast.unparse(ast.BoolOp(ast.And(), trees))
