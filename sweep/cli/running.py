"""The commands that play the game: `run`, `check` and `reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from sweep.cli.output import say
from sweep.cli.tables import TablePath, found
from sweep.errors import SweepError

if TYPE_CHECKING:
    from sweep.runner.notes.summary import Summary

ConfigPath = Annotated[Path, Argument(help="A config's YAML file.", show_default=False)]
Out = Annotated[
    str | None, Option(metavar="FILE", help="The table. By default, results/NAME.parquet.")
]
Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use. By default, all of them.")]
Trials = Annotated[str | None, Option(metavar="N", help="Trials for each cell.")]
Seed = Annotated[str | None, Option(metavar="N", help="The seed.")]
Method = Annotated[str | None, Option(metavar="sample|exact|auto", help="How to get figures.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUES", help="Replace a dial or a constant. Repeatable."),
]
Engine = Annotated[str, Option(metavar="auto|native|python", help="What samples the rules.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Search = Annotated[
    str | None, Option(metavar="N", help="Play at most this many of the grid's cells.")
]
Quiet = Annotated[bool, Option("--quiet", help="Print nothing but errors.")]


def run(
    config: ConfigPath,
    out: Out = None,
    jobs: Jobs = None,
    trials: Trials = None,
    seed: Seed = None,
    method: Method = None,
    sets: Sets = None,
    search: Search = None,
    fresh: Annotated[bool, Option("--fresh", help="Reuse no earlier work.")] = False,
    engine: Engine = "auto",
    cluster: Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Run a config, and write its table.

    Example: sweep run configs/game.yaml --trials 1000 --set players=3,4
    """
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.notes.progress import Progress
    from sweep.runner.run import run_config, table_path
    from sweep.runner.session import Options

    overrides = Overrides(trials, seed, method, tuple(sets or ()), search)
    options = Options(table_path(out), jobs, fresh, engine, cluster, overrides)
    loaded, progress = load_config(config, overrides), Progress(quiet)
    try:
        summary = run_config(loaded, options, progress)
    except KeyboardInterrupt:
        progress.note(f"run it again{' without --fresh' * fresh} to carry on", "interrupted")
        raise
    if not quiet:
        _tell(summary)
        for note in summary.notes():
            progress.note(note)
    if summary.failed.count:
        raise SweepError(summary.failures())


def check(
    config: ConfigPath,
    jobs: Jobs = None,
    trials: Trials = None,
    seed: Seed = None,
    method: Method = None,
    sets: Sets = None,
    search: Search = None,
    engine: Engine = "auto",
) -> None:
    """Check a config, and say what a run would do. Writes nothing.

    Example: sweep check configs/game.yaml
    """
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.check.forecast import forecast
    from sweep.runner.notes.progress import Progress
    from sweep.runner.session import Options

    overrides = Overrides(trials, seed, method, tuple(sets or ()), search)
    options = Options(jobs=jobs, engine=engine, overrides=overrides)
    lines, warnings = forecast(load_config(config, overrides), options)
    say("\n".join(lines))
    Progress().warn(warnings)


def reproduce(
    table: TablePath,
    trust: Annotated[
        bool, Option("--trust", help="Let a Python model stored in the table run.")
    ] = False,
) -> None:
    """Run a table's config afresh, and compare every row.

    Example: sweep reproduce results/game.parquet
    """
    from sweep.runner.notes.progress import Progress
    from sweep.runner.reproduce import reproduce

    same, lines = reproduce(found(table, note=False), trust, Progress())
    say("\n".join(lines))
    if not same:
        raise Exit(1)


def _tell(summary: "Summary") -> None:
    """Print what was done, the leader or else the first rows, and what to try next."""
    from sweep.shell import command
    from sweep.table.read import open_table
    from sweep.views.rank.answer import Answer
    from sweep.views.rank.ranking import rank_results
    from sweep.views.results import Results
    from sweep.views.terminal.row_display import preview

    config, path = summary.config, summary.path
    say(f"{summary.headline()}\n")
    with open_table(path) as file:
        results = Results(file, config, metadata=file.metadata)
        if config.targets:
            try:
                leader = Answer(rank_results(results)).text(runners_up=False)
            except SweepError as error:
                leader = f"No ranking: {error}"
            say(f"{leader}\n")
        else:
            say(preview(results))
            say("")
    lines = [f"Wrote {path}"]
    lines += [f"The earlier table is now {summary.moved_to}"] if summary.moved_to else []
    steps = ["show", *["rank"] * bool(config.targets), "report"]
    commands = [command(step, path) for step in steps]
    pers = dict.fromkeys(record.per for record in config.model.records if record.per)
    commands[1:1] = (command("show", path, "--per", per) for per in pers)
    lines += ["Next:", *(f"  {line}" for line in commands)]
    say("\n".join(lines))
