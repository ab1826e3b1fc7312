"""The lines of `sweep show --distribution`."""

from collections.abc import Iterator, Mapping
from typing import Any

from sweep.errors import UsageError, did_you_mean, printable
from sweep.stats.groups import Indexes
from sweep.views.digits import assignments, estimate, label
from sweep.views.results import Results
from sweep.views.terminal.chances import Screen, numbers_table
from sweep.views.terminal.layout import Field

MAX_CELLS = 100


def distributions(results: Results, name: str, rows: Indexes, screen: Screen) -> Iterator[str]:
    numbers = {number.name: [number.values, number.probs] for number in results.distributions}
    rates = _rates(results)
    if name in numbers:
        columns = numbers[name]
    elif name in rates:
        columns = [c for rate in rates[name].values() for c in (rate, *_ends(results, rate))]
    else:
        raise _unknown(results, name, [*numbers, *rates])
    shown = rows[:MAX_CELLS]
    cells = results.source.read(columns, shown).to_pylist()
    for row, cell in zip(shown.tolist(), cells, strict=True):
        if setting := assignments(results.cells.setting(row)):
            yield setting
        if row in results.failures:
            yield "This cell failed."
        elif cell[columns[0]] in (None, []):
            yield "No trial counted, or it has too many distinct values."
        elif name in numbers:
            yield from numbers_table(name, cell[columns[0]], cell[columns[1]], screen)
        else:
            yield from _rates_table(results, name, rates[name], cell, screen)
        yield ""
    if len(rows) > MAX_CELLS:
        yield f"These are the first {MAX_CELLS} cells. Narrow with --where."


def _unknown(results: Results, name: str, known: list[str]) -> UsageError:
    if any(one.per and one.name == name for one in results.config.model.series):
        return UsageError(printable(f"`{name}` has a `per`, so it has no distribution"))
    begun = [other for other in known if other.startswith(name) or name.startswith(other)]
    fix = did_you_mean(begun[0] if begun else name, known)
    fix = fix or f"these have one: {', '.join(known) or 'none'}"
    return UsageError(printable(f"no distribution is called `{name}`; {fix}"))


def _rates(results: Results) -> dict[str, dict[str, str]]:
    """For each record with labels, and each flag: the column of each outcome's rate."""
    found = {}
    for series in (one for one in results.config.model.series if not one.per):
        if series.kind.event:
            found[series.name] = {"true": series.figures[0].name}
        elif labelled := {label(f.label): f.name for f in series.figures if f.label}:
            found[series.name] = labelled
    return found


def _ends(results: Results, column: str) -> tuple[str, str]:
    return results.interval(column) or (column, column)


def _rates_table(
    results: Results, name: str, rates: Mapping[str, str], cell: Mapping[str, Any], screen: Screen
) -> list[str]:
    texts = [estimate(cell[c], *(cell[end] for end in _ends(results, c))) for c in rates.values()]
    fields = [Field(label(name), list(rates), right=False), Field("chance", texts)]
    return screen.table(fields, [cell[column] for column in rates.values()], 1)
