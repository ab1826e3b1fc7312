"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sweep.cli.output import plain_warnings
from sweep.cli.views import TablePath, say_written


@plain_warnings()
def report(
    table: TablePath,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to write it.", show_default="beside the table"),
    ] = None,
) -> None:
    """Write one HTML page, with the best settings and charts, that works offline.

    Example: sweep report results/game.parquet --out game.html
    """
    from sweep.views.report.page import write_report

    path = out or table.parent / f"{table.stem}.html"
    say_written(path, write_report(table, path))
