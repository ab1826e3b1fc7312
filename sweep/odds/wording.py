"""The answer of `sweep odds`, as lines of text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweep.odds.question import KEYS, RECORD, Odds
from sweep.runner.notes.summary import counted
from sweep.stats.intervals import wilson
from sweep.views.digits import assignments, estimate, figure, label
from sweep.views.terminal.chances import Screen, numbers_table, percent
from sweep.views.terminal.layout import Field

# Of a list with no end, or longer than this, each tail that is rarer than TAIL is left out.
MAX_VALUES = 200
TAIL = 1e-6

Row = dict[str, Any]


def lines(text: str, odds: Odds, screen: Screen) -> Iterator[str]:
    rows = [
        {name.removeprefix(f"{RECORD}_"): value for name, value in row.items()}
        for row in odds.figures.to_pylist()
    ]
    yield f"{label(text)}: {_method(rows)}"
    if odds.form == "flag" and all(set(row["values"] or [2]) <= {0, 1} for row in rows):
        yield from ["", *_flags(odds, rows, screen)]
    else:
        for cell, row in enumerate(rows):
            parts = [assignments(odds.config.cells.setting(cell))]
            parts += [] if odds.form in KEYS else [_moments(row)]
            parts += [_method([row])] if _method([row]) != _method(rows) else []
            yield ""
            yield from filter(None, [": ".join(filter(None, parts))])
            yield from (_others if odds.form in KEYS else _numbers)(row, screen)


def _method(rows: list[Row]) -> str:
    trials = [row["trials"] for row in rows if row["method"] != "exact"]
    if not trials:
        return "exact"
    if len(trials) < len(rows):
        return "partly exact, and partly sampled"
    return f"not exact, but sampled from {counted(trials[0], 'trial')}"


def _moments(row: Row) -> str:
    mean = estimate(row["mean"], row["mean_lo"], row["mean_hi"])
    # A mean of 0 may be solved as 1e-17.
    if row["method"] == "exact" and abs(row["mean"]) < 1e-12 * row["sd"]:
        mean = "0"
    return f"mean {mean}, sd {figure(row['sd'])}, median {figure(row['median'])}"


def _numbers(row: Row, screen: Screen) -> Iterator[str]:
    values, probs = row["values"], row["probs"]
    if not values:
        ends = f"{figure(row['p05'])} to {figure(row['p95'])}"
        yield f"It has too many values to list. 90% of the time it is from {ends}."
        return
    long, first, stop = len(values) > MAX_VALUES, 0, len(values)
    if long or row["min"] is None:
        first = int(np.cumsum(probs).searchsorted(TAIL))
    if long or row["max"] is None:
        stop -= int(np.cumsum(probs[::-1]).searchsorted(TAIL))
    yield from numbers_table("value", values, probs, screen, percent, slice(first, stop))
    if first:
        yield f"Below {figure(values[first], 6)}: {percent(sum(probs[:first]))} in all"
    if stop < len(values):
        yield f"Above {figure(values[stop - 1], 6)}: {percent(sum(probs[stop:]))} in all"


def _others(row: Row, screen: Screen) -> list[str]:
    shares = {entry["key"]: entry["counted"] for entry in row[RECORD]}
    keys = sorted(shares, key=lambda key: -round(shares[key], 14))
    sizes = [shares[key] for key in keys]
    chances = Field("chance", [_chance(size, row) for size in sizes])
    return screen.table([Field("value", list(map(label, keys)), False), chances], sizes, sizes[0])


def _flags(odds: Odds, rows: list[Row], screen: Screen) -> list[str]:
    """A line for each cell; or with no dials, one for true and one for false."""
    cells = odds.config.cells
    shares = [dict(zip(row["values"], row["probs"], strict=True)) for row in rows]
    if cells.dials:
        settings = list(map(cells.setting, range(len(cells))))
        keys = [Field(name, [label(one[name]) for one in settings]) for name in cells.dials]
        sizes = [share.get(1, 0.0) for share in shares]
    else:
        keys = [Field("value", ["true", "false"], right=False)]
        sizes, rows = [shares[0].get(value, 0.0) for value in (1, 0)], rows * 2
    return screen.table([*keys, Field("chance", list(map(_chance, sizes, rows)))], sizes, 1)


def _chance(share: float, row: Row) -> str:
    """With its 95% interval, if it was sampled."""
    if row["method"] == "exact":
        return percent(share)
    trials = np.array([row["trials"]])
    low, high = (100 * float(end[0]) for end in wilson(np.round(share * trials), trials))
    value, _, margin = estimate(100 * share, low, high).partition(" ")
    return f"{value}% {margin}"
