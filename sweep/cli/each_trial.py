"""The command that writes a row for each trial: `trials`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from sweep.cli.output import say
from sweep.cli.running import Cluster, ConfigPath, Engine, Jobs, Quiet, Search, Seed, Sets, Trials
from sweep.errors import SweepError


def trials(
    config: ConfigPath,
    out: Annotated[
        Path,
        Option(metavar="FILE", help="Ends in .parquet, .csv, .tsv or .xlsx.", show_default=False),
    ],
    jobs: Jobs = None,
    trials: Trials = None,
    seed: Seed = None,
    sets: Sets = None,
    search: Search = None,
    engine: Engine = "auto",
    cluster: Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Write a row for each trial that a run plays.

    Example: sweep trials configs/game.yaml --out games.csv --set players=4
    """
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.notes.progress import Progress
    from sweep.runner.notes.summary import counted
    from sweep.runner.schedule.plan import Status
    from sweep.runner.session import Options
    from sweep.runner.trial_listing import searched, trial_failures, trial_rows
    from sweep.views.trial_files import write_trials

    overrides = Overrides(trials, seed, sets=tuple(sets or ()), search=search)
    options = Options(jobs=jobs, engine=engine, cluster=cluster, overrides=overrides)
    progress, status = Progress(quiet), Status()
    loaded, counts = searched(load_config(config, overrides), options, progress)
    with closing(trial_rows(loaded, options, progress, status, counts)) as batches:
        notes = write_trials(loaded, batches, out)
    if not quiet:
        say("\n".join([f"Wrote {counted(status.trials, 'trial')} to {out}", *notes]))
    if status.failed.count:
        raise SweepError(trial_failures(loaded, status))
