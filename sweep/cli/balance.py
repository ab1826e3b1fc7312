"""The command that proposes edits of a sheet: `balance`."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from sweep.cli.output import say
from sweep.cli.running import ConfigPath, Jobs, Method, Quiet, Seed, Sets, Trials
from sweep.cli.views import say_written
from sweep.errors import UsageError


def balance(
    config: ConfigPath,
    vary: Annotated[
        list[str],
        Option(metavar="TABLE.COLUMN=VALUES", help="A column that may change. Repeatable."),
    ],
    edits: Annotated[int | None, Option(metavar="N", help="Make at most this many edits.")] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each value, old and new: .csv, .tsv or .xlsx."),
    ] = None,
    jobs: Jobs = None,
    trials: Trials = None,
    seed: Seed = None,
    method: Method = None,
    sets: Sets = None,
    quiet: Quiet = False,
) -> None:
    """Find the fewest and smallest edits of a sheet with which every cell meets the targets.

    Example: sweep balance configs/game.yaml --vary cards.cost=1..9
    """
    from sweep.balance.account import Account, every_value
    from sweep.balance.balancing import balance, check_targets
    from sweep.balance.knobs import read_knobs
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.notes.progress import Progress
    from sweep.runner.session import Options
    from sweep.table.source import InMemory
    from sweep.views import export
    from sweep.views.output_files import sparing

    if edits is not None and edits < 0:
        raise UsageError("`--edits` can't be negative; leave it out to allow any number")
    overrides = Overrides(trials, seed, method, tuple(sets or ()))
    options, loaded = Options(jobs=jobs, overrides=overrides), load_config(config, overrides)
    check_targets(loaded)
    knobs = read_knobs(loaded, vary)
    if out:  # a refusal comes before the search, which may be long
        export.check_format(out)
        sparing(out, loaded.files)
    with Progress(quiet) as progress:
        progress.warn(loaded.warnings)
        found = balance(loaded, knobs, len(knobs) if edits is None else edits, options, progress)
    account = Account(found, edits)
    replaced = tuple(account.flag(knob).rpartition("=")[0] + "=" for knob in found.edits)
    given = [("--trials", trials), ("--seed", seed), ("--method", method)]
    given += [("--set", text) for text in sets or () if not text.startswith(replaced)]
    again = [config, *(word for pair in given if pair[1] for word in pair)]
    if not quiet:
        say(account.text(again, shutil.get_terminal_size().columns))
    if out:
        export.export(InMemory(every_value(found)), out, config)
    if out and not quiet:
        say_written(out, [])
