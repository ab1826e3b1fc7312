"""Cells' baselines, and the further series that compare a cell with its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sweep.model.cells import Cells
from sweep.model.kinds import Flag
from sweep.model.records import Record, Series
from sweep.stats.groups import Indexes

# What the standing series counts: a cell is its own baseline, or its baseline fails or is absent.
SELF, LACKING = 0, 1


@dataclass(frozen=True)
class Baselines:
    """The baseline of the table's cell c is `cells[partners[c]]`, or none for -1.

    `cells` begins with the table's own, and goes on with the baselines that have no row.
    """

    cells: Cells
    partners: Indexes


class PairSeries(NamedTuple):
    """What is tallied beside a series, from which its change and that interval follow exactly.

    The two `in_both` stay empty unless a trial may give the series no value.
    """

    base: Any  # the baseline's values
    own_in_both: Any  # the cell's, in the trials where both have one
    base_in_both: Any  # the baseline's, in those trials
    joint: Any  # in those trials, half of a number's difference; or an outcome that both share


def pair_numbers(series: Sequence[Series]) -> dict[int, PairSeries]:
    """For each series that is compared, the places of its `PairSeries` in `tallied`."""
    width, compared = len(PairSeries._fields), (n for n, one in enumerate(series) if one.compared)
    firsts = ((number, len(series) + 1 + width * at) for at, number in enumerate(compared))
    return {number: PairSeries(*range(first, first + width)) for number, first in firsts}


def tallied(series: Sequence[Series]) -> list[Series]:
    """These series; and if any is compared, the standing and then each one's `PairSeries`."""
    more = [one for one in series if one.compared for _ in PairSeries._fields]
    standing = [Series("baseline", Flag(), Record("baseline", Flag()))] if more else []
    return [*series, *(replace(one, shown=False) for one in (*standing, *more))]
