"""A distribution in the terminal: a line for each value, with a bar."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from rich.cells import cell_len

from sweep.errors import UsageError, did_you_mean, printable
from sweep.stats.groups import Indexes
from sweep.views.digits import assignments, estimate, figure, label
from sweep.views.layout import GAP, Field, lay_out
from sweep.views.results import Results

MAX_BAR, MIN_BAR = 40, 8
MAX_CELLS = 100
EIGHTHS = " ▏▎▍▌▋▊▉█"


@dataclass(frozen=True)
class Screen:
    """The room that there is, and whether it takes more than ASCII."""

    width: int
    plain: bool = False

    def table(self, fields: list[Field], sizes: Sequence[float], full: float) -> list[str]:
        """The fields, and after each row a bar, which is longest for a size of `full`."""
        lines = lay_out([], fields, 1 << 30, "-" if self.plain else "─")
        used = max(map(cell_len, lines))
        room = min(max(self.width - used - len(GAP) - 1, MIN_BAR), MAX_BAR)
        bars = [""] * (len(lines) - len(sizes)) + [self._bar(room * x / full) for x in sizes]
        padded = (line + " " * (used - cell_len(line)) for line in lines)
        return [(line + GAP + bar).rstrip() for line, bar in zip(padded, bars, strict=True)]

    def _bar(self, length: float) -> str:
        whole, eighths = divmod(round(8 * length), 8)
        return "#" * round(length) if self.plain else EIGHTHS[-1] * whole + EIGHTHS[eighths]


def percent(share: float) -> str:
    """With the digits of `figure`, so that a near miss of 100% is never rounded onto it."""
    return f"{Decimal(figure(share)).scaleb(2):f}%" if share >= 1e-4 else f"{figure(100 * share)}%"


def numbers_table(
    name: str,
    values: Sequence[float],
    probs: Sequence[float],
    screen: Screen,
    spell: Callable[[float], str] = figure,
    shown: slice = slice(None),
) -> list[str]:
    """Each value's chance, exactly and at least."""
    at_least = np.cumsum(probs[::-1])[::-1].clip(max=1).tolist()  # keeps a tiny tail's digits
    texts = [figure(value, 6) for value in values]
    if len(set(texts)) < len(texts):
        texts = list(map(label, values))
    fields = [Field(label(name), texts[shown])]
    fields += [
        Field(heading, _aligned(list(map(spell, column[shown]))))
        for heading, column in (("exactly", probs), ("at least", at_least))
    ]
    return screen.table(fields, probs[shown], max(probs))


def _aligned(texts: list[str]) -> list[str]:
    """Padded on the right, so that their decimal points line up."""
    tails = [len(text.lstrip("0123456789")) for text in texts]
    most = max(tails)
    return [text + " " * (most - tail) for text, tail in zip(texts, tails, strict=True)]


def distributions(results: Results, name: str, rows: Indexes, screen: Screen) -> Iterator[str]:
    """The lines of `sweep show --distribution`."""
    numbers = {number.name: number for number in results.distributions}
    rates = _rates(results)
    if name not in numbers and name not in rates:
        known = [*numbers, *rates]
        if any(one.per and one.name == name for one in results.config.model.series):
            raise UsageError(printable(f"`{name}` has a `per`, so it has no distribution"))
        begun = [other for other in known if other.startswith(name) or name.startswith(other)]
        fix = did_you_mean(begun[0] if begun else name, known) or f"there are: {', '.join(known)}"
        raise UsageError(printable(f"no distribution is called `{name}`; {fix}"))
    columns = numbers[name][1:] if name in numbers else rates[name].values()
    columns = [part for one in columns for part in (one, *(results.interval(one) or ()))]
    shown = rows[:MAX_CELLS]
    for row, cell in zip(
        shown.tolist(), results.source.read(columns, shown).to_pylist(), strict=True
    ):
        if setting := assignments(results.cells.setting(row)):
            yield setting
        if not cell[columns[0]] and not isinstance(cell[columns[0]], float):
            none = "No trial counted, or it has too many distinct values."
            yield "This cell failed." if row in results.failures else none
        elif name in numbers:
            yield from numbers_table(name, *cell.values(), screen=screen)
        else:
            own = rates[name].values()
            texts = [
                estimate(cell[c], *map(cell.get, results.interval(c) or ("", ""))) for c in own
            ]
            fields = [Field(label(name), list(rates[name]), right=False), Field("chance", texts)]
            yield from screen.table(fields, [cell[column] for column in own], 1)
        yield ""
    if len(rows) > MAX_CELLS:
        yield f"These are the first {MAX_CELLS} cells. Narrow with --where."


def _rates(results: Results) -> dict[str, dict[str, str]]:
    """For each record with labels, and each flag: the column of each outcome's rate."""
    found = {}
    for series in results.config.model.series:
        if series.kind.event and not series.per:
            found[series.name] = {"true": series.figures[0].name}
        elif labelled := {label(f.label): f.name for f in series.figures if f.label}:
            found[series.name] = {} if series.per else labelled
    return {name: columns for name, columns in found.items() if columns}
