"""Chooses the rows and columns that `sweep show` prints."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sweep.config.advice import misspelt_words, mistyped_tests
from sweep.errors import ConfigError, Problem, RuleError, UsageError, did_you_mean, printable
from sweep.model.cells import Cells, Column
from sweep.rules.parse import Expression, parse_expression
from sweep.rules.syntax.snippet import Snippet
from sweep.runner.summary import counted
from sweep.stats.groups import Indexes
from sweep.views.digits import assignments
from sweep.views.results import Results
from sweep.views.terminal import Rows, error_notes, summary_columns

MAX_ROWS = 1000

Match = tuple[Indexes, list[str], list[str]]


def show(results: Results, where: str = "", sort: str = "", columns: str = "") -> Rows:
    """`sort` and `columns` list names with commas. A `-` before one sorts largest first."""
    table = results.table
    order = [(name.removeprefix("-"), name.startswith("-")) for name in _listed(sort, table)]
    _require("--sort", [name for name, _ in order], _scalars(table))
    numbers = {number.name: number.values for number in results.distributions}
    chosen = _listed(columns, table)
    _require("--columns", chosen, [*table.column_names, *numbers])
    chosen = [name if name in table.column_names else numbers[name] for name in chosen]

    everything: Match = np.arange(len(results)), [], []
    rows, read, slips = matching(results, where) if where.strip() else everything
    table = table.take(rows)
    if order:
        table = table.sort_by(
            [(name, "descending" if down else "ascending") for name, down in order]
        )
    notes = [describe_rows(table, len(results)), *slips, *error_notes(table)]
    if len(table) > MAX_ROWS:
        notes.append(
            f"These are the first {MAX_ROWS:,}. Narrow with --where, or use `sweep export`."
        )
    if not chosen:
        # What the user filters or sorts by is what they want to see.
        chosen = [*summary_columns(results), *read, *(name for name, _ in order)]
    keys = [name for name in results.dials if name not in chosen or not columns]
    rest = [name for name in dict.fromkeys(chosen) if name not in keys]
    return Rows(replace(results, table=table.slice(0, MAX_ROWS)), keys, rest, notes)


def matching(results: Results, where: str) -> Match:
    """The rows for which an expression holds, the columns that it reads, and its likely slips.

    A null is `None`. A row on which that makes the expression fail doesn't match.
    """
    table, cells = results.table, results.config.cells
    options = {name: dial.names for name, dial in cells.dials.items() if dial.names}
    aliases = {f"{name}_name": name for name in options}
    names = [*table.column_names, *aliases, *cells.constants]
    expression = parse_expression(Snippet(where, "--where"), names)
    read = [name for name in names if name in expression.reads]
    own = {
        name: table[aliases.get(name, name)].to_pylist()
        for name in read
        if name in table.column_names or name in aliases
    }
    rows = []
    for row in range(len(results)):
        values = {name: column[row] for name, column in own.items()}
        try:
            if expression.evaluate({**cells.constants, **values}):
                rows.append(row)
        except RuleError as error:
            if None not in values.values():
                at = f", where {assignments(values):.200}" if values else ""
                place = expression.snippet.place(1)
                raise ConfigError(Problem(error.message + at, place)) from None
    read = [name for name in own if name in _scalars(table)]
    return np.array(rows, np.intp), read, _slips(expression, cells)


def _slips(expression: Expression, cells: Cells) -> list[str]:
    """The tests of a dial that a slip keeps from ever holding."""
    shown = {name: Column(column.shown, column.codes) for name, column in cells.varying().items()}
    words = {name: [v for v in one.values if isinstance(v, str)] for name, one in shown.items()}
    as_shown = replace(cells, dials=shown, derived={})
    slips = [*mistyped_tests(expression, as_shown), *misspelt_words(expression, words)]
    return [f"{slip.message}; {slip.fix}" for slip in slips]


def _listed(text: str, table: pa.Table) -> list[str]:
    """Names between commas. A label, and so a column's name, may itself hold a comma."""
    awkward = [re.escape(name) for name in table.column_names if "," in name]
    names = re.findall("|".join([*(rf"\s*-?{name}" for name in awkward), "[^,]+"]), text)
    return [name.strip() for name in names if name.strip()]


def _scalars(table: pa.Table) -> list[str]:
    return [field.name for field in table.schema if not field.type.num_fields]


def _require(flag: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            begun = [column for column in known if column.startswith(f"{name}_")]
            fix = did_you_mean(begun[0] if begun else name, known)
            fix = fix or f"the columns are {', '.join(known)}"
            raise UsageError(printable(f"{flag} can't use `{name}`; {fix}"))


def describe_rows(table: pa.Table, total: int) -> str:
    """How many rows there are, and what their figures rest on."""
    count = counted(total, "cell")
    parts = [count if len(table) == total else f"{len(table):,} of {count}"]
    trials = set(table["trials"].to_pylist()) - {None, 0}
    if exact := table["method"].to_pylist().count("exact"):
        parts.append("exact" if exact == len(table) else f"{exact:,} exact")
    if trials:
        span = f"{min(trials):,} to " * (len(trials) > 1) + counted(max(trials), "trial")
        each = f" a {'sampled ' * bool(exact)}cell" * (len(table) > 1)
        parts.append(f"{span}{each}, with 95% intervals")
    return ", ".join(parts) + "."
