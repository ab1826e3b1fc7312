"""What the page opens with: the leader against its bands, or each measure's extremes."""

from dataclasses import dataclass

import numpy as np

from sweep.targets.bands import Band
from sweep.views.digits import RESIDUE, assignments, estimate, label
from sweep.views.keyed_rows import extreme_key
from sweep.views.results import Results

MAX_EXTREMES = 6
MAX_LISTED = 4
GAUGE_MARGIN = 0.12


@dataclass(frozen=True)
class BandGauge:
    """A figure and its interval over its band, as percentages of a strip's width."""

    floor: float
    ceiling: float
    low: float
    high: float
    value: float


@dataclass(frozen=True)
class Extreme:
    end: str
    figure: str
    setting: str


def gauges(band: Band) -> list[BandGauge | None]:
    """One for each of the band's rows with a figure, all on one scale."""
    marks = np.array([band.floor, band.ceiling, band.low, band.high, band.value]).T
    drawn = ~np.isnan(marks[:, -1])
    finite = marks[drawn][np.isfinite(marks[drawn])]
    if not finite.size:
        return [None] * len(marks)
    shares = (marks - finite.min()) / (np.ptp(finite) or 1)
    places = (100 * (GAUGE_MARGIN + shares * (1 - 2 * GAUGE_MARGIN))).clip(0, 100).round(1)
    return [BandGauge(*row) if ok else None for row, ok in zip(places.tolist(), drawn, strict=True)]


def extremes(results: Results) -> dict[str, list[Extreme]]:
    """The first few means and rates: at their lowest and highest, or in each of a few cells."""
    found = {}
    of_keys = {f.name for one in results.config.model.series if one.per for f in one.figures}
    for name in results.headlines[:MAX_EXTREMES]:
        values, low, high = results.estimates(name)
        rows = np.flatnonzero(~np.isnan(values))
        # Where some key came up only once, the extreme is too likely a fluke to lead with.
        if not rows.size or (name in of_keys and np.isinf(high[rows] - low[rows]).any()):
            continue
        least, most = int(np.nanargmin(values)), int(np.nanargmax(values))
        if len(rows) > 1 and least == most:
            text = estimate(values[least], low[rows].min(), high[rows].max())
            where = "in every cell" + " with a figure" * (len(rows) < len(results))
            found[label(name)] = [Extreme("", text, where)]
            continue
        ends = [("lowest", least), ("highest", most)]
        found[label(name)] = [
            Extreme(end, _figure(results, name, row), _setting(results, name, row))
            for end, row in (
                ends if len(rows) > MAX_LISTED else [("", row) for row in rows.tolist()]
            )
        ]
    return found


def _figure(results: Results, column: str, row: int) -> str:
    value, low, high = (numbers[row] for numbers in results.estimates(column))
    return RESIDUE if results.residues(column)[row] else estimate(value, low, high)


def _setting(results: Results, column: str, row: int) -> str:
    key, _ = extreme_key(results, column, row) or ("", 0)
    return ", ".join(filter(None, [assignments(results.cells.setting(row)), label(key)]))
