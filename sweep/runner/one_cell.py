"""For the commands that look into a single cell."""

from sweep.config.config import Config
from sweep.config.yaml.scalars import spell
from sweep.errors import UsageError, printable
from sweep.runner.notes.failures import dial_values
from sweep.shell import command


def require_one_cell(config: Config, doing: str) -> None:
    cells = config.cells
    if len(cells) == 1:
        return
    lines, flags = [], []
    for name, column in cells.dials.items():
        if (column.codes != column.codes[0]).any():
            lines.append(f"  {name}: {dial_values(column)}")
            flags += ["--set", f"{name}={spell(cells.setting(0)[name])}"]
    count = config.search.grid if config.search else len(cells)
    head = f"{doing} one cell, and there are {count:,}; these dials need one value:"
    example = command(*flags).removeprefix("sweep ")
    raise UsageError(printable("\n".join([head, *lines, f"For example, add: {example}"])))
