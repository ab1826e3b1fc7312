"""Ranks a sweep's settings by how near they come to the targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sweep.config.config import LEVEL, Targets
from sweep.errors import UsageError
from sweep.stats.bins import Floats, Ints
from sweep.stats.groups import Indexes
from sweep.targets.agreement import NO_CELL
from sweep.targets.bands import MISSES, VERDICTS, Band, Scores
from sweep.targets.settings import Settings, best_first
from sweep.views.rank.row_bands import bands_of, outline
from sweep.views.results import Results

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Ranking:
    """The settings, best first. A *case* is a level and a value of the `across` dials.

    `rows[n, case]` is the table's row that the setting in place n takes for that case, or NO_CELL.
    `examples` holds a row of each setting; `cases` a row of each case, and `levels` its level.
    `least` and `most` bound each setting's worst miss, given the intervals.
    """

    results: Results
    targets: Targets
    level_bands: list[list[Band]]
    scores: Scores
    rows: Indexes
    examples: Indexes
    cases: Indexes
    levels: Indexes
    worst: Floats
    least: Floats
    most: Floats

    @property
    def fixed(self) -> list[str]:
        """The dials that make a setting."""
        loose = self.targets.across + self.targets.adjust
        return [name for name in self.results.dials if name not in loose]

    @cached_property
    def bands(self) -> list[Band]:
        """One for each wanted column, spanning those of all the levels."""
        return outline(self.level_bands)

    @cached_property
    def misses(self) -> Floats:
        """The miss of each of `rows`."""
        return np.where(self.rows == NO_CELL, np.inf, self.scores.miss[self.levels, self.rows])

    @cached_property
    def verdicts(self) -> Ints:
        """The verdict of each of `rows`."""
        return np.where(self.rows == NO_CELL, MISSES, self.scores.verdict[self.levels, self.rows])

    @property
    def row_verdicts(self) -> Ints:
        """The verdict of each row of the table, at the level that it suits best."""
        verdicts: Ints = self.scores.verdict.min(axis=0)
        return verdicts

    @property
    def level_names(self) -> list[str]:
        """That of each case, if the targets have levels."""
        names = list(self.targets.levels)
        return [names[level] for level in self.levels.tolist()] if names else []

    def leading_bands(self, cases: Sequence[int]) -> list[Band]:
        """For each wanted column, the leader's figures and bands in these cases, as rows.

        The intervals are the table's own.
        """
        rows, levels, found = self.rows[0, cases], self.levels[cases], []
        for whole in self.bands:
            floor, ceiling = np.full(len(rows), -np.inf), np.full(len(rows), np.inf)
            for level, bands in enumerate(self.level_bands):
                for band in (band for band in bands if band.want.column == whole.want.column):
                    floor = np.where(levels == level, band.floor[rows], floor)
                    ceiling = np.where(levels == level, band.ceiling[rows], ceiling)
            estimates = self.results.estimates(whole.want.column)
            value, low, high = (np.where(rows == NO_CELL, np.nan, one[rows]) for one in estimates)
            found.append(Band(whole.want, value, low, high, floor, ceiling))
        return found

    def table(self) -> pa.Table:
        """A row for each setting and case."""
        settings, cases = self.rows.shape
        rows = self.rows.ravel()
        origins = dict.fromkeys(self.fixed, np.repeat(self.examples, cases))
        origins |= dict.fromkeys(self.targets.across, np.tile(self.cases, settings))
        taken = pa.array(rows, mask=rows == NO_CELL)
        columns: dict[str, Any] = {"rank": np.repeat(np.arange(settings) + 1, cases)}
        if self.targets.levels:
            columns[LEVEL] = pa.array(self.level_names * settings)
        names = [*self.results.dials, *self.targets.columns]
        if self.results.config.search and "trials" in self.results.source.types:
            names.append("trials")
        for name in names:
            columns[name] = self.results.column(name).take(origins.get(name, taken))
        columns["miss"] = self.misses.ravel()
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
    if targets is None or not targets.wants:
        raise UsageError(
            "the table's config has no `targets`; add them to the config, "
            "then give it to `sweep rank TABLE --targets CONFIG`"
        )
    if not len(results):
        raise UsageError("there are no rows to rank")
    cells = replace(results.cells, constants={**results.cells.constants, **(constants or {})})
    bands = bands_of(results, targets, cells)
    scores = Scores.of(bands, list(results.failures))
    if results.config.share_played < 1:
        scores = scores.surest_first(targets)

    # From here on, work in cell order, so that the first of equals is the first cell.
    ordered = np.argsort(results.order, kind="stable")
    codes = {name: dial.codes[ordered].astype(np.intp) for name, dial in cells.dials.items()}
    settings = Settings(targets, codes, len(results), by_code=bool(results.config.search))
    costs = [cost[:, ordered] for cost in scores.costs]
    rows = settings.best(costs)
    order = best_first(settings.keys(costs, rows))
    rows = rows[order]
    worst = settings.taken(costs[0], rows).max(axis=1)
    most = settings.taken(scores.most[:, ordered], rows).max(axis=1)
    least = _least(settings, scores.least[:, ordered], order, most[0])
    rows = np.where(rows == NO_CELL, NO_CELL, ordered[rows])
    places = rows, ordered[settings.examples][order], ordered[settings.cases], settings.levels
    return Ranking(results, targets, bands, scores, *places, worst, least, most)


def _least(settings: Settings, misses: Floats, order: Indexes, rival: float) -> Floats:
    """With luck, other `adjust` values than those taken may be the true best.

    Beyond `rival`, where it changes no verdict, this is only a lower bound.
    """
    least: Floats = settings.taken(misses, settings.relaxed([misses], order)).max(axis=1)
    near = np.flatnonzero((least <= rival) & np.isfinite(least))
    least[near] = settings.taken(misses, settings.best([misses], order[near])).max(axis=1)
    return least
