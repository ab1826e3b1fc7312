"""Chooses the rows and columns that `sweep show` prints."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.config.advice import misspelt_words, mistyped_tests
from sweep.errors import ConfigError, Problem, RuleError, UsageError, did_you_mean, printable
from sweep.model.cells import Cells, Column
from sweep.model.records import GAP
from sweep.rules.parse import Expression, parse_expression
from sweep.rules.syntax.snippet import Snippet
from sweep.runner.notes.summary import counted, coverage
from sweep.stats.groups import Indexes
from sweep.table import arrays
from sweep.table.source import RowSource
from sweep.views.digits import assignments
from sweep.views.keyed_rows import KeyedResults, series_by_per, uncounted_notes
from sweep.views.results import Results
from sweep.views.terminal.chances import Screen
from sweep.views.terminal.distribution_lines import distributions
from sweep.views.terminal.row_display import RowDisplay, error_notes, summary_columns

MAX_ROWS = 1000

Match = tuple[Indexes, list[str], list[str]]


def show(
    results: Results, where: Sequence[str] = (), sort: str = "", columns: str = ""
) -> RowDisplay:
    """`sort` and `columns` list names with commas. A `-` before one sorts largest first."""
    source, order = results.source, _order(results, sort)
    numbers = {number.name: number.values for number in results.distributions}
    chosen = _listed(columns, source.types)
    for name in chosen:
        _refuse_keyed(results, name)
    _require("--columns", chosen, [*source.types, *numbers])
    chosen = [name if name in source.types else numbers[name] for name in chosen]
    results.require_dials()

    rows, read, slips = matching(results, where)
    summary, *remarks = _notes(results, rows)
    notes = [summary, *slips, *remarks]
    if order:
        rows = _sorted(source, rows, order)
    if len(rows) > MAX_ROWS:
        notes.append(
            f"These are the first {MAX_ROWS:,}. Narrow with --where, or use `sweep export`."
        )
    if not chosen:
        # What the user filters or sorts by is what they want to see.
        chosen = [*summary_columns(results), *read, *(name for name, _ in order)]
    keys = [name for name in results.dials if name not in chosen or not columns]
    rest = [name for name in dict.fromkeys(chosen) if name not in keys]
    return RowDisplay.read(results, rows[:MAX_ROWS], keys, rest, notes)


def show_distribution(
    results: Results, name: str, where: Sequence[str], sort: str, screen: Screen
) -> list[str]:
    """One record's distribution, in the rows that `show` would print."""
    order = _order(results, sort)
    rows, _, slips = matching(results, where)
    notes = [describe_rows(results, rows), *slips]
    rows = _sorted(results.source, rows, order) if order else rows
    return [*distributions(results, name, rows, screen), *notes]


def _order(results: Results, sort: str) -> list[tuple[str, bool]]:
    """The columns to sort by, and whether each has its largest first."""
    names = _listed(sort, results.source.types)
    order = [(name.removeprefix("-"), name.startswith("-")) for name in names]
    for name, _ in order:
        _refuse_keyed(results, name)
    _require("--sort", [name for name, _ in order], results.source.scalars)
    return order


def _refuse_keyed(results: Results, name: str) -> None:
    if name in results.source.scalars:
        return
    whole = results.whole if isinstance(results, KeyedResults) else results
    for per, series in series_by_per(whole).items():
        if any(name in (one.name, *(f.name for f in one.fields.values())) for one in series):
            raise UsageError(printable(f"`{name}` has figures for each {per}; add `--per {per}`"))


def _notes(results: Results, rows: Indexes) -> list[str]:
    """What these rising rows are, why any cells failed, and what else there is to see."""
    if isinstance(results, KeyedResults):
        cells = np.unique(results.source.cells_of(rows))
        count = f"{len(rows):,} of " * (len(rows) < len(results)) + counted(len(results), "row")
        summary = f"{count}, from {describe_rows(results.whole, cells)}"
        return [
            summary,
            *error_notes(results.whole.failures.values()),
            *uncounted_notes(results.whole),
        ]
    failed = results.failures
    errors = [failed[row] for row in rows[np.isin(rows, list(failed))].tolist()]
    more = (f"For the figures of each {per}, add --per {per}" for per in series_by_per(results))
    return [describe_rows(results, rows), *error_notes(errors), *uncounted_notes(results), *more]


def matching(results: Results, where: Sequence[str]) -> Match:
    """The rows for which every expression holds, the columns that they read, and likely slips.

    As with `and`, each is tried only on the rows that those before it have left.
    """
    source, cells = results.source, results.config.cells
    columns = {f"{name}_name": name for name, dial in cells.dials.items() if dial.names}
    columns = {name: name for name in source.types} | columns
    names = [*columns, *cells.constants]
    for word in re.findall(r"\w+", re.sub(r"""'[^']*'|"[^"]*\"""", "", " ".join(where))):
        if word not in names:
            _refuse_keyed(results, word)
    tests = [parse_expression(Snippet(text, "--where"), names) for text in where if text.strip()]
    rows, read = np.arange(len(results)), []
    for test in tests:
        own = {name: column for name, column in columns.items() if name in test.reads}
        values = _values(source, own, rows)
        rows = rows[np.fromiter((_holds(test, row, cells) for row in values), np.bool_)]
        read += [name for name in own if name in source.scalars]
    return rows, read, [slip for test in tests for slip in _slips(test, cells)]


def _values(
    source: RowSource, columns: Mapping[str, str], rows: Indexes
) -> Iterator[dict[str, Any]]:
    """For each row, the value of each name, which `columns` maps to its column."""
    if not columns:
        yield from repeat({}, len(rows))
        return
    for batch in source.batches(list(set(columns.values())), rows):
        for row in zip(*(batch[column].to_pylist() for column in columns.values()), strict=True):
            yield dict(zip(columns, row, strict=True))


def _holds(test: Expression, values: dict[str, Any], cells: Cells) -> bool:
    """A null is `None`. A row on which that makes the expression fail doesn't match."""
    try:
        return bool(test.evaluate({**cells.constants, **values}))
    except RuleError as error:
        if None in values.values():
            return False
        at = f", where {assignments(values):.200}" if values else ""
        raise ConfigError(Problem(error.message + at, test.snippet.place(1))) from None


def _sorted(source: RowSource, rows: Indexes, order: list[tuple[str, bool]]) -> Indexes:
    keys = [(name, "descending" if down else "ascending") for name, down in order]
    places = pc.sort_indices(source.read([name for name, _ in order], rows), keys)
    return rows[arrays.filled(pa.chunked_array([places]), np.int64, 0)] if len(rows) else rows


def _slips(expression: Expression, cells: Cells) -> list[str]:
    """The tests of a dial that a slip keeps from ever holding."""
    shown = {name: Column(column.shown, column.codes) for name, column in cells.varying().items()}
    words = {name: [v for v in one.values if isinstance(v, str)] for name, one in shown.items()}
    as_shown = replace(cells, dials=shown, derived={})
    slips = [*mistyped_tests(expression, as_shown), *misspelt_words(expression, words)]
    return [f"{slip.message}; {slip.fix}" for slip in slips]


def _listed(text: str, columns: Iterable[str]) -> list[str]:
    """Names between commas. A label, and so a column's name, may itself hold a comma."""
    awkward = [re.escape(name) for name in columns if "," in name]
    names = re.findall("|".join([*(rf"\s*-?{name}" for name in awkward), "[^,]+"]), text)
    return [name.strip() for name in names if name.strip()]


def _require(flag: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            begun = [column for column in known if column.startswith(f"{name}_")]
            fix = did_you_mean(begun[0] if begun else name, known)
            fix = fix or f"the columns are {', '.join(known)}"
            raise UsageError(printable(f"{flag} can't use `{name}`; {fix}"))


def describe_rows(results: Results, rows: Indexes | None = None) -> str:
    """How many rows there are, or these are, and what their figures rest on."""
    shown, count = len(results if rows is None else rows), counted(len(results), "cell")
    parts = [count if shown == len(results) else f"{shown:,} of {count}"]
    trials, exact = set(), 0
    for batch in results.source.batches(["trials", "method"], rows):
        trials |= set(batch["trials"].unique().to_pylist()) - {None, 0}
        exact += batch["method"].to_pylist().count("exact")
    if exact:
        parts.append("exact" if exact == shown else f"{exact:,} exact")
    if trials:
        span = f"{min(trials):,} to " * (len(trials) > 1) + counted(max(trials), "trial")
        each = f" a {'sampled ' * bool(exact)}cell" * (shown > 1)
        parts.append(f"{span}{each}, with 95% intervals")
    if results.gaps is not None:
        gap = np.nan_to_num(results.gaps[slice(None) if rows is None else rows])
        parts += [f"with an {GAP} of at most {gap.max():.2g}"] if gap.any() else []
    seen = f" The search played {coverage(results.config)}." if results.config.search else ""
    return f"{', '.join(parts)}.{seen}"
