"""The commands that read a table: `show`, `rank` and `export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sweep.cli.output import say, screen
from sweep.cli.tables import TablePath, found
from sweep.errors import UsageError

Per = Annotated[
    str | None, Option(metavar="KEY", help="A row for each cell and card, turn or other `per`.")
]


def show(
    table: TablePath,
    where: Annotated[
        list[str] | None,
        Option(metavar="EXPR", help="Only the rows where this holds. Repeatable."),
    ] = None,
    sort: Annotated[
        str, Option(metavar="COLUMN", help="Sort; -COLUMN puts largest first.", show_default=False)
    ] = "",
    columns: Annotated[
        str, Option(metavar="A,B", help="These columns, beside the dials.", show_default=False)
    ] = "",
    per: Per = None,
    distribution: Annotated[
        str | None, Option(metavar="RECORD", help="The chance of each of its values.")
    ] = None,
) -> None:
    """Print a table's rows.

    Example: sweep show results/game.parquet --where "players == 4" --sort -win_rate
    """
    from sweep.views.keyed_rows import KeyedResults
    from sweep.views.results import Results
    from sweep.views.terminal import show

    if distribution is not None and (columns or per is not None):
        raise UsageError("--distribution shows one record alone; leave out --columns and --per")
    with Results.open(found(table)) as results:
        if distribution is None:
            rows = results if per is None else KeyedResults.of(results, per)
            say(show.show(rows, where or (), sort, columns))
        else:
            lines = show.show_distribution(results, distribution, where or (), sort, screen())
            say("\n".join(lines))


def rank(
    table: TablePath,
    targets: Annotated[
        Path | None, Option(metavar="CONFIG", help="Take the targets from this edited config.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the whole ranking: .csv, .tsv or .xlsx.")
    ] = None,
) -> None:
    """Find the settings that best meet the targets.

    Example: sweep rank results/game.parquet --targets configs/game.yaml
    """
    from rich.console import Console

    from sweep.config.load import load_targets
    from sweep.table.provenance import written_tables
    from sweep.table.read import open_table
    from sweep.table.source import InMemory
    from sweep.views import export
    from sweep.views.rank.answer import Answer
    from sweep.views.rank.ranking import rank_results
    from sweep.views.results import Results

    table = found(table, note=targets is None)  # edited targets are what --targets is for
    with open_table(table) as file:
        # A constant that is as it was written keeps the value that the run's `--set` gave it.
        then = file.metadata["config_written"], written_tables(file.metadata)
        edits = load_targets(targets, *then) if targets else ()
        ranking = rank_results(Results(file, file.config, metadata=file.metadata), *edits)
        say(Answer(ranking).text(Console().width))
        if out:
            others = [targets] if targets else []
            say_written(out, export.export(InMemory(ranking.table()), out, table, others=others))


def export(
    table: TablePath,
    file: Annotated[Path, Argument(help="Ends in .csv, .tsv or .xlsx.", show_default=False)],
    per: Per = None,
) -> None:
    """Write a table for a spreadsheet.

    Example: sweep export results/game.parquet game.xlsx
    """
    from sweep.views import export
    from sweep.views.results import Results

    table = found(table)
    with Results.open(table) as results:
        notes = export.export_results(results, file, table, per)
    say_written(file, notes)


def say_written(path: Path, notes: list[str]) -> None:
    say("\n".join([f"Wrote {path}", *notes]), err=True)
