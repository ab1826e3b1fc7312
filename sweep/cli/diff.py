"""The command that compares two tables: `diff`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sweep.cli.output import say
from sweep.cli.running import Jobs
from sweep.cli.tables import found
from sweep.cli.views import say_written
from sweep.errors import UsageError


def diff(
    tables: Annotated[
        list[Path],
        Argument(
            metavar="[OLD] NEW",
            help="Two tables. By default, OLD is the one that NEW replaced.",
            show_default=False,
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write every comparison: .csv, .tsv or .xlsx.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Say what was edited between two runs, and which figures really moved.

    Example: sweep diff results/game.parquet
    """
    from sweep.runner.notes.progress import Progress
    from sweep.runner.session import Options
    from sweep.table.history import latest_kept
    from sweep.table.source import InMemory
    from sweep.views import export
    from sweep.views.diff.edits import ARROW
    from sweep.views.diff.result import Diff
    from sweep.views.results import Results

    if len(tables) > 2:
        raise UsageError(f"`sweep diff` compares two tables, not {len(tables)}")
    if out:
        export.check_format(out)  # before the replay, which may be long
    tables = [*(found(old, note=False) for old in tables[:-1]), found(tables[-1])]
    with Results.open(tables[-1]) as new:
        earlier = tables[0] if len(tables) == 2 else latest_kept(tables[0])
        with Results.open(earlier) as old, Progress() as progress:
            compared = Diff(old, new, Options(jobs=jobs), progress.update)
    lines = [f"From {earlier}", f"to   {tables[-1]}", ""]
    text = "\n".join(lines + compared.summary(shutil.get_terminal_size().columns))
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    say(text if ARROW.encode(encoding, "ignore") else text.replace(ARROW, "->"))
    if out:
        say_written(
            out, export.export(InMemory(compared.table()), out, tables[-1], others=[earlier])
        )
