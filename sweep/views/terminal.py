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
from sweep.views.results import Results, failures

MAX_ERRORS = 3
PREVIEW_COLUMNS = 4


@dataclass(frozen=True)
class Rows:
    """A Rich renderable of these `columns` of a table, each row led by its `keys`."""

    results: Results
    keys: Sequence[str]
    columns: Sequence[str]
    notes: Sequence[str] = ()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rule, blocks = ("-", PLAIN_BLOCKS) if options.ascii_only else ("─", BLOCKS)
        keys = [self._field(name, blocks) for name in self.keys]
        fields = [self._field(name, blocks) for name in self.columns]
        for line in lay_out(keys, fields, options.max_width, rule) if len(self.results) else ():
            yield Segment(line + "\n")
        yield from (Text(printable(note), style="dim") for note in self.notes)

    def _field(self, name: str, blocks: str) -> Field:
        table, known = self.results.table, self.results.figures.get(name)
        if known and known.distribution:
            return histograms(table, known.distribution, blocks)
        values = table[name].to_pylist()
        if known and known.interval:
            ends = (table[end].to_pylist() for end in known.interval)
            texts = list(map(estimate, values, *ends))
            for row in failures(table):
                texts[row] = "failed"
        elif known and pa.types.is_floating(table[name].type):  # a dial's value is never rounded
            texts = list(map(figure, values))
        else:
            texts = list(map(label, values))
        return Field(label(name), texts, right=not any(isinstance(v, str) for v in values))


def preview(results: Results) -> Rows:
    """These rows, with their dials and their first few figures."""
    return Rows(results, results.dials, summary_columns(results)[:PREVIEW_COLUMNS])


def summary_columns(results: Results) -> list[str]:
    """Each mean and rate, and a number's median and histogram."""
    return [name for name, figure in results.figures.items() if figure.summary]


def error_notes(table: pa.Table) -> Iterator[str]:
    """Why rows failed, in full. Errors whose first lines agree are given once."""
    alike = defaultdict(list)
    for error in failures(table).values():
        alike[error.partition("\n")[0]].append(error)
    for errors in list(alike.values())[:MAX_ERRORS]:
        yield f"{counted(len(errors), 'cell')} failed: {errors[0]}"
    if rest := sum(map(len, list(alike.values())[MAX_ERRORS:])):
        yield f"{rest:,} more failed; `sweep export` writes every error."
