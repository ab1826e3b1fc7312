"""A table's rows in the terminal."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.text import Text

from sweep.errors import printable
from sweep.model.kinds import Figure
from sweep.model.records import GAP
from sweep.runner.notes.summary import counted
from sweep.stats.groups import Indexes
from sweep.views.digits import RESIDUE, estimate, figure, label
from sweep.views.results import Results, failures
from sweep.views.terminal.histogram import Bars, histograms
from sweep.views.terminal.layout import Field, lay_out

MAX_ERRORS = 3
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 4


@dataclass(frozen=True)
class RowDisplay:
    """A Rich renderable of some `fields` of a table, each row led by its `keys`."""

    keys: list[Field]
    fields: list[Field]
    notes: Sequence[str] = ()

    @classmethod
    def read(
        cls,
        results: Results,
        rows: Indexes,
        keys: Sequence[str],
        columns: Sequence[str],
        notes: Sequence[str] = (),
    ) -> "RowDisplay":
        if not len(rows):
            return cls([], [], notes)
        known = {name: results.figures.get(name) for name in [*keys, *columns]}
        lists = {name: f.distribution for name, f in known.items() if f and f.distribution}
        ends = [end for f in known.values() if f and f.interval for end in f.interval]
        table = results.source.read([*(known.keys() - lists.keys()), *ends, "error"], rows)
        bars, failed = histograms(results.source, list(lists.values()), rows), failures(table)
        fields = {
            name: bars[lists[name]] if name in lists else _field(table, name, known[name], failed)
            for name in known
        }
        if (gaps := results.gaps) is not None:
            for name, field in fields.items():
                texts = np.where(results.residues(name)[rows], RESIDUE, field.texts).tolist()
                if name == GAP:
                    texts = list(map(figure, gaps[rows].tolist()))
                fields[name] = replace(field, texts=texts)
        return cls([fields[name] for name in keys], [fields[name] for name in columns], notes)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rule, fields = "─", self.fields
        if options.ascii_only:
            rule, fields = "-", [one.plain() if isinstance(one, Bars) else one for one in fields]
        for line in lay_out(self.keys, fields, options.max_width, rule):
            yield Segment(line + "\n")
        yield from (Text(printable(note), style="dim") for note in self.notes)


def _field(table: pa.Table, name: str, known: Figure | None, failed: Collection[int]) -> Field:
    values = table[name].to_pylist()
    if known and known.interval:
        ends = (table[end].to_pylist() for end in known.interval)
        texts = list(map(estimate, values, *ends))
        for row in failed:
            texts[row] = "failed"
    elif known and pa.types.is_floating(table[name].type):  # but never a dial
        texts = list(map(figure, values))
    else:
        texts = list(map(label, values))
    return Field(label(name), texts, right=not any(isinstance(v, str) for v in values))


def preview(results: Results) -> RowDisplay:
    """The first few rows, with their dials and their first few figures."""
    rows = np.arange(min(len(results), PREVIEW_ROWS))
    return RowDisplay.read(results, rows, results.dials, summary_columns(results)[:PREVIEW_COLUMNS])


def summary_columns(results: Results) -> list[str]:
    """Each mean and rate, and a number's median and histogram."""
    return [name for name, figure in results.figures.items() if figure.summary]


def error_notes(errors: Iterable[str]) -> Iterator[str]:
    """Why rows failed, in full. Errors whose first lines agree are given once."""
    alike = defaultdict(list)
    for error in errors:
        alike[error.partition("\n")[0]].append(error)
    for same in list(alike.values())[:MAX_ERRORS]:
        yield f"{counted(len(same), 'cell')} failed: {same[0]}"
    if rest := sum(map(len, list(alike.values())[MAX_ERRORS:])):
        yield f"{rest:,} more failed; `sweep export` writes every error."
