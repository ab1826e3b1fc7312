"""The TABLE that a command is given."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sweep.cli.output import say

TablePath = Annotated[
    Path,
    Argument(help="A table that `sweep run` wrote, its name, or its config.", show_default=False),
]


def found(given: Path, note: bool = True) -> Path:
    """The table's path. With `note`, it says if the config has changed since."""
    from sweep.table.read import read_metadata
    from sweep.views.finding import find_table, staleness

    table = find_table(given)
    if note and (stale := staleness(given, table, read_metadata(table))):
        say(f"note: {stale}", err=True)
    return table
