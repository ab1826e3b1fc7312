"""A table's rows in the terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.text import Text

from sweep.errors import printable
from sweep.runner.summary import counted
from sweep.views.digits import estimate, figure, label
from sweep.views.histogram import BLOCKS, PLAIN_BLOCKS, histograms
from sweep.views.layout import Field, lay_out
from sweep.views.results import distributions, failures, has_interval, headlines

MAX_ERRORS = 3
PREVIEW_COLUMNS = 4


@dataclass(frozen=True)
class Rows:
    """A Rich renderable of these `columns` of a table, each row led by its `keys`.

    `inputs` are the dials and derived names, whose values are never rounded.
    """

    table: pa.Table
    keys: Sequence[str]
    columns: Sequence[str]
    inputs: Sequence[str]
    notes: Sequence[str] = ()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rule, blocks = ("-", PLAIN_BLOCKS) if options.ascii_only else ("─", BLOCKS)
        keys = [self._field(name, blocks) for name in self.keys]
        fields = [self._field(name, blocks) for name in self.columns]
        for line in lay_out(keys, fields, options.max_width, rule) if len(self.table) else ():
            yield Segment(line + "\n")
        yield from (Text(printable(note), style="dim") for note in self.notes)

    def _field(self, name: str, blocks: str) -> Field:
        table, number = self.table, name.rpartition("_")[0]
        if table.schema.field(name).type.num_fields and number in distributions(table):
            return histograms(table, number, blocks)
        values = table[name].to_pylist()
        if has_interval(table, name):
            ends = table[f"{name}_lo"].to_pylist(), table[f"{name}_hi"].to_pylist()
            texts = list(map(estimate, values, *ends))
            for row in failures(table):
                texts[row] = "failed"
        elif name not in self.inputs and pa.types.is_floating(table[name].type):
            texts = list(map(figure, values))
        else:
            texts = list(map(label, values))
        return Field(label(name), texts, right=not any(isinstance(v, str) for v in values))


def preview(table: pa.Table, rows: int, dials: Sequence[str] | None = None) -> Rows:
    """The first rows, with their first few figures. Without `dials`, derived names show too."""
    inputs = table.column_names[: table.column_names.index(headlines(table)[0])]
    keys = inputs if dials is None else dials
    return Rows(table.slice(0, rows), keys, summary_columns(table)[:PREVIEW_COLUMNS], inputs)


def summary_columns(table: pa.Table) -> list[str]:
    """Each mean and rate, and a number's median and histogram."""
    numbers, columns = distributions(table), []
    for name in headlines(table):
        number = name.removesuffix("_mean")
        columns += [name, f"{number}_median", f"{number}_values"] if number in numbers else [name]
    return [name for name in columns if name in table.column_names]


def error_notes(table: pa.Table) -> Iterator[str]:
    """Why rows failed, in full. Errors whose first lines agree are given once."""
    alike = defaultdict(list)
    for error in failures(table).values():
        alike[error.partition("\n")[0]].append(error)
    for errors in list(alike.values())[:MAX_ERRORS]:
        yield f"{counted(len(errors), 'cell')} failed: {errors[0]}"
    if rest := sum(map(len, list(alike.values())[MAX_ERRORS:])):
        yield f"{rest:,} more failed; `sweep export` writes every error."
