"""The command that explains best play: `strategy`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sweep.cli.output import say
from sweep.cli.running import ConfigPath, Sets


def strategy(
    config: ConfigPath,
    sets: Sets = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also write a row for each situation and option: .parquet, .csv, .tsv or .xlsx.",
        ),
    ] = None,
) -> None:
    """Explain the best play in one cell: what to do when, and how much it matters.

    Example: sweep strategy configs/pig.yaml --set goal=50 --set rival=best
    """
    from sweep.config.config import Overrides
    from sweep.config.load import load_config
    from sweep.runner.notes.progress import Progress
    from sweep.views.strategy.file import write_strategy
    from sweep.views.strategy.text import explanation, solved
    from sweep.views.trial_files import check_name

    loaded = load_config(config, Overrides(sets=tuple(sets or ())))
    Progress().warn(loaded.warnings)
    if out:
        check_name(out, "a strategy")
    aims, choices = solved(loaded)
    say("\n".join(explanation(loaded, aims, choices)))
    if out:
        notes = write_strategy(loaded, choices, out)
        say("\n".join(["", f"Wrote {out}", *notes]))
