"""Ranks a sweep's settings by how near they come to the targets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sweep.config.config import Targets
from sweep.errors import UsageError
from sweep.stats.bins import Floats
from sweep.stats.groups import Indexes, grouped_as_met
from sweep.views.bands import MISSES, VERDICTS, Band, bands_of
from sweep.views.groups import best_of, reduced
from sweep.views.results import Results

if TYPE_CHECKING:
    from pandas import DataFrame

# Misses that differ only by rounding are ties.
TIE_PLACES = 12
MAX_PAIRS = 20_000_000
NO_CELL = -1


@dataclass(frozen=True)
class Scores:
    """How each row of the table stands. `least` and `most` bound its miss, given its intervals."""

    miss: Floats
    least: Floats
    most: Floats
    off_centre: Floats
    verdict: NDArray[np.int64]

    @classmethod
    def of(cls, bands: list[Band], failed: list[int]) -> "Scores":
        lost = np.any([np.isnan(band.value) for band in bands], axis=0)
        lost[failed] = True

        def total(parts: list[Floats]) -> Floats:
            return np.where(lost, np.inf, np.sum(parts, axis=0))

        with np.errstate(invalid="ignore", over="ignore"):
            return cls(
                total([band.miss(band.value) for band in bands]),
                total([band.miss(np.clip(band.floor, band.low, band.high)) for band in bands]),
                total([np.fmax(band.miss(band.low), band.miss(band.high)) for band in bands]),
                total([band.off_centre() for band in bands]),
                np.where(lost, MISSES, np.max([band.verdict() for band in bands], axis=0)),
            )


@dataclass(frozen=True)
class Ranking:
    """The settings, best first. A *case* is one value of the `across` dials.

    `rows[n, case]` is the table's row that the setting in place n takes for that case, or NO_CELL.
    `examples` holds a row of each setting, and `cases` a row of each case.
    `least` and `most` bound each setting's worst miss, given the intervals.
    """

    results: Results
    targets: Targets
    bands: list[Band]
    scores: Scores
    rows: Indexes
    examples: Indexes
    cases: Indexes
    worst: Floats
    least: Floats
    most: Floats

    @property
    def fixed(self) -> list[str]:
        """The dials that make a setting."""
        loose = self.targets.across + self.targets.adjust
        return [name for name in self.results.dials if name not in loose]

    @property
    def verdicts(self) -> NDArray[np.int64]:
        """The verdict of each of `rows`."""
        return np.where(self.rows == NO_CELL, MISSES, self.scores.verdict[self.rows])

    def table(self) -> pa.Table:
        """A row for each setting and case."""
        settings, cases = self.rows.shape
        rows = self.rows.ravel()
        origins = dict.fromkeys(self.fixed, np.repeat(self.examples, cases))
        origins |= dict.fromkeys(self.targets.across, np.tile(self.cases, settings))
        taken = pa.array(rows, mask=rows == NO_CELL)
        columns = {"rank": np.repeat(np.arange(settings) + 1, cases)}
        for name in [*self.results.dials, *(want.column for want in self.targets.want)]:
            columns[name] = self.results.column(name).take(origins.get(name, taken))
        columns["miss"] = np.where(rows == NO_CELL, np.inf, self.scores.miss[rows])
        columns["worst_miss"] = np.repeat(self.worst, cases)
        columns["verdict"] = pa.array(VERDICTS).take(self.verdicts.ravel())
        return pa.table(columns)


def rank(
    df: "DataFrame", targets: Targets | None = None, constants: Mapping[str, Any] | None = None
) -> "DataFrame":
    """The ranking of a table, or of some of its rows. By default, for its own config's targets."""
    table = rank_results(Results.of_frame(df), targets, constants).table()
    frame: DataFrame = table.to_pandas()
    for field in table.schema:
        # Left alone, pandas makes floats of whole numbers that have a null among them.
        if pa.types.is_integer(field.type) and table[field.name].null_count:
            frame[field.name] = frame[field.name].astype("Int64")
    return frame


def rank_results(
    results: Results, targets: Targets | None = None, constants: Mapping[str, Any] | None = None
) -> Ranking:
    """`constants` are seen by the bounds, in place of the stored config's of the same names."""
    targets = targets or results.config.targets
    if targets is None or not targets.want:
        raise UsageError(
            "the table's config has no `targets`; add them to the config, "
            "then give it to `sweep rank TABLE --targets CONFIG`"
        )
    if not len(results):
        raise UsageError("there are no rows to rank")
    cells = replace(results.cells, constants={**results.cells.constants, **(constants or {})})
    bands = bands_of(results, targets, cells)
    scores = Scores.of(bands, list(results.failures))

    # From here on, work in cell order, so that the first of equals is the first cell.
    ordered = np.argsort(results.order, kind="stable")
    codes = {name: dial.codes[ordered] for name, dial in cells.dials.items()}
    fixed = [name for name in codes if name not in targets.across + targets.adjust]
    setting, examples = grouped_as_met((codes[name] for name in fixed), len(results))
    case, cases = grouped_as_met((codes[name] for name in targets.across), len(results))
    if len(examples) * len(cases) > MAX_PAIRS:
        raise UsageError(
            f"{len(examples):,} settings for each of {len(cases):,} `across` values are too many "
            "to rank; a dial whose values depend on an `across` dial belongs under `adjust`"
        )
    pair, _ = grouped_as_met([setting, case], len(results))
    best = best_of(pair, [_tied(scores.miss[ordered]), _tied(scores.off_centre[ordered])])
    rows = np.full((len(examples), len(cases)), NO_CELL)
    rows[setting[best], case[best]] = ordered[best]
    # With luck, another `adjust` value than the one taken may be the true best.
    least = np.full(rows.shape, np.inf)
    least[setting[best], case[best]] = reduced(np.fmin, pair, scores.least[ordered])

    order = _best_first(rows, scores)
    rows = rows[order]
    worst, most = (_taken(misses, rows).max(axis=1) for misses in (scores.miss, scores.most))
    places = rows, ordered[examples][order], ordered[cases]
    return Ranking(results, targets, bands, scores, *places, worst, least.max(axis=1)[order], most)


def _best_first(rows: Indexes, scores: Scores) -> Indexes:
    miss, off_centre = _taken(scores.miss, rows), _taken(scores.off_centre, rows)
    # Settings with gaps come last, in the order of how many they have and how the rest does.
    gaps = np.isinf(miss)
    miss[gaps] = off_centre[gaps] = 0
    keys = [(rows == NO_CELL).sum(axis=1), gaps.sum(axis=1)]
    keys += map(_tied, [miss.max(axis=1), miss.mean(axis=1), off_centre.mean(axis=1)])
    return np.lexsort(keys[::-1])


def _taken(values: Floats, rows: Indexes) -> Floats:
    return np.where(rows == NO_CELL, np.inf, values[rows])


def _tied(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.round(values, TIE_PLACES)
