"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sweep.cli.output import open_in_browser
from sweep.cli.tables import TablePath, found
from sweep.cli.views import say_written


def report(
    table: TablePath,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to write it.", show_default="beside the table"),
    ] = None,
    browse: Annotated[bool, Option("--open", help="Open it in the web browser.")] = False,
) -> None:
    """Write one HTML page, with the best settings and charts, that works offline.

    Example: sweep report results/game.parquet --out game.html
    """
    from sweep.views.report.page import page_path, write_report

    out = out and page_path(out)
    table = found(table)
    path = out or table.parent / f"{table.stem}.html"
    say_written(path, write_report(table, path))
    if browse:
        open_in_browser(path.absolute().as_uri())
