"""The kinds of record. Each knows what a trial adds to its tally, its columns and their figures."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from sweep.chance.tokens import show
from sweep.errors import RuleError
from sweep.stats.bins import Bins, Floats, Ints, Mask
from sweep.stats.histograms import QUANTILES, Numbers, frequencies
from sweep.stats.intervals import joint_z, wilson
from sweep.stats.sketch import MAX_VALUES, Sketch

# `precision` trusts a mean's interval only after this many trials, which meet a 1-in-1,000 jackpot
# 99.3% of the time, and once its variance rests on this many. Stored tables depend on both.
MIN_TRIALS_FOR_A_MEAN = 5_000
MIN_TRIALS_BEHIND_VARIANCE = 50


@dataclass(frozen=True)
class Figure:
    """One column of a table. A `bound` is an end of another's interval."""

    name: str
    form: Literal["measure", "bound", "list"] = "measure"
    share: bool = False  # it lies between 0 and 1
    summary: bool = False  # `sweep show` prints it unasked
    interval: tuple[str, str] | None = None  # the columns of its ends
    distribution: "Distribution | None" = None  # of which it is a part
    label: str | None = None  # whose rate it is
    moment: bool = False  # it is a mean or an sd, or an end of one's interval
    extreme: bool = False  # an exact row has it only where it is proven
    percent: int | None = None  # which quantile it is
    change_of: str | None = None  # the column whose difference from the baseline it is or bounds
    per: str | None = None  # it lists the figures of each of these keys


class Distribution(NamedTuple):
    """A series' name, and the columns that list its values and their probabilities."""

    name: str
    values: str
    probs: str


class Lists(NamedTuple):
    """A list for each cell: the items of them all, and each one's length."""

    items: Floats
    lengths: Ints


# The cells that have bins, and each column's figures for those cells. NaN stands for null.
Statistics = tuple[Ints, list[Floats | Lists]]


class Kind(ABC):
    """A trial's value is tallied as itself, or as its entry in `codes` where a kind has those."""

    # Whether a rate of 0 deserves the note that the outcome may only be rare.
    event: ClassVar[bool] = False
    # Whether its first figure orders the keys of a record with `per`.
    ranked: ClassVar[bool] = False

    @property
    def outcomes(self) -> int | None:
        """A tally holds whole numbers from 0 to below this; or if None, any finite numbers."""
        return None

    @property
    def codes(self) -> Mapping[Any, int] | None:
        return None

    @abstractmethod
    def measure(self, name: str, value: Any) -> float:
        """What the variable's value adds to the tally. Raises RuleError if it won't do.

        That must be the value itself, or its code: compiled rules never call this.
        """

    @abstractmethod
    def figures(self, name: str) -> list[Figure]:
        """The columns of a series of this name."""

    @abstractmethod
    def sampled(self, bins: Bins, sketches: Mapping[int, Sketch]) -> Statistics:
        """From counts of trials, grouped by cell."""

    @abstractmethod
    def exact(self, bins: Bins, proven: Ints, remainders: Floats) -> Statistics:
        """From probabilities, and each cell's `Solution.proven` and `Solution.remainder`."""

    def trusted(self, bins: Bins, sketches: Mapping[int, Sketch]) -> Mask | bool:
        """For each cell that has bins, whether `precision` may go by its intervals."""
        return True

    def simultaneous(
        self, bins: Bins, sketches: Mapping[int, Sketch], count: Ints
    ) -> tuple[Floats, Floats]:
        """For a `ranked` kind: ends for its first figure, such that `count` hold at once."""
        raise NotImplementedError


@dataclass(frozen=True)
class Number(Kind):
    ranked = True

    def measure(self, name: str, value: Any) -> float:
        if not isinstance(value, (int, float)):
            hint = _for_many(value)
            raise RuleError(f"`{name}` is recorded as a number, but is {show(value)}{hint}")
        if not abs(value) <= sys.float_info.max:
            raise RuleError(f"`{name}` is {show(value)}, and only finite numbers can be recorded")
        return float(value) + 0.0  # -0.0 is 0.0

    def figures(self, name: str) -> list[Figure]:
        lists = Distribution(name, f"{name}_values", f"{name}_probs")
        return [
            *estimate(Figure(f"{name}_mean", moment=True)),
            Figure(f"{name}_sd", moment=True),
            Figure(f"{name}_min", extreme=True),
            *(Figure(f"{name}_{end}", summary=p == 50, percent=p) for end, p in QUANTILES.items()),
            Figure(f"{name}_max", extreme=True),
            Figure(lists.values, "list", summary=True, distribution=lists),
            Figure(lists.probs, "list", distribution=lists),
        ]

    def sampled(self, bins: Bins, sketches: Mapping[int, Sketch]) -> Statistics:
        numbers = Numbers(bins, sketches)
        return numbers.runs.groups, [*numbers.sampled(), *_distribution(numbers, sketches)]

    def exact(self, bins: Bins, proven: Ints, remainders: Floats) -> Statistics:
        numbers = Numbers(bins, {})
        return numbers.runs.groups, [*numbers.exact(proven), *_distribution(numbers, ())]

    def trusted(self, bins: Bins, sketches: Mapping[int, Sketch]) -> Mask:
        numbers = Numbers(bins, sketches)
        behind = numbers.trials_behind_variance() >= MIN_TRIALS_BEHIND_VARIANCE
        return behind & (numbers.total >= MIN_TRIALS_FOR_A_MEAN)

    def simultaneous(
        self, bins: Bins, sketches: Mapping[int, Sketch], count: Ints
    ) -> tuple[Floats, Floats]:
        return Numbers(bins, sketches).reaching(joint_z(count))


class Rates(Kind):
    """A kind whose figures are the rate of each outcome from `first` on, with its interval."""

    first: ClassVar[int] = 0

    def sampled(self, bins: Bins, sketches: Mapping[int, Sketch]) -> Statistics:
        return self._rates(bins, None)

    def exact(self, bins: Bins, proven: Ints, remainders: Floats) -> Statistics:
        return self._rates(bins, remainders)

    def _rates(self, bins: Bins, remainders: Floats | None) -> Statistics:
        cells, hits, total = frequencies(bins, self.outcomes or 0)
        rate = hits[self.first :] / total
        if remainders is None:
            low, high = wilson(hits[self.first :], total)
        else:
            left = remainders[cells]
            low, high = rate, np.minimum(rate + left / (total + left), 1.0)
        return cells, [row for rows in zip(rate, low, high, strict=True) for row in rows]


@dataclass(frozen=True)
class Flag(Rates):
    event, ranked, first, outcomes = True, True, 1, 2

    def measure(self, name: str, value: Any) -> float:
        if isinstance(value, (int, float)) and value in (0, 1):
            return float(value == 1)
        raise RuleError(
            f"`{name}` is a flag, so it must be True or False, not {show(value)}{_for_many(value)}"
        )

    def figures(self, name: str) -> list[Figure]:
        return estimate(Figure(f"{name}_rate", share=True))

    def simultaneous(
        self, bins: Bins, sketches: Mapping[int, Sketch], count: Ints
    ) -> tuple[Floats, Floats]:
        _, hits, total = frequencies(bins, 2)
        return wilson(hits[1], total, joint_z(count))


@dataclass(frozen=True)
class Counted(Flag):
    """Whether a record's `when` held."""

    event = False

    def figures(self, name: str) -> list[Figure]:
        return [Figure(f"{name}_counted", share=True)]

    def _rates(self, bins: Bins, remainders: Floats | None) -> Statistics:
        cells, (rate, *_) = super()._rates(bins, remainders)
        return cells, [rate]


@dataclass(frozen=True)
class Label:
    """One declared outcome. A recorded value matches its text as typed, or what that reads as."""

    text: str
    value: bool | int | float | str | None


@dataclass(frozen=True)
class Labels(Rates):
    labels: tuple[Label, ...]

    @property
    def outcomes(self) -> int:
        return len(self.labels)

    @cached_property
    def codes(self) -> dict[Any, int]:
        """Each value that matches a label, and that label's position. The first match stands."""
        positions: dict[Any, int] = {}
        for position, label in enumerate(self.labels):
            positions.setdefault(label.text, position)
            positions.setdefault(label.value, position)
        return positions

    def measure(self, name: str, value: Any) -> float:
        if isinstance(value, int | float | str | None) and value in self.codes:
            return float(self.codes[value])
        raise RuleError(f"`{name}` is {show(value)}, which is not among its labels; add it to them")

    def figures(self, name: str) -> list[Figure]:
        rates = (Figure(f"{name}_{x.text}_rate", share=True, label=x.text) for x in self.labels)
        return [figure for rate in rates for figure in estimate(rate)]


# The kinds that a config names by a word.
KINDS: dict[str, Kind] = {"number": Number(), "flag": Flag()}


def _for_many(value: Any) -> str:
    if isinstance(value, dict):
        return "; for a dict, give the record a `per`"
    listed = isinstance(value, (list, tuple))
    return "; for a list, give the record a `size` or a `per`" if listed else ""


def estimate(figure: Figure) -> list[Figure]:
    """The figure, and the ends of its interval."""
    ends = f"{figure.name}_lo", f"{figure.name}_hi"
    bounds = (Figure(end, "bound", figure.share, moment=figure.moment) for end in ends)
    return [replace(figure, summary=True, interval=ends), *bounds]


def _distribution(numbers: Numbers, sketched: Collection[int]) -> list[Lists]:
    """Each cell's values and their shares, unless they are too many."""
    runs = numbers.runs
    wide = (runs.lengths > MAX_VALUES) | np.isin(runs.groups, list(sketched))
    lengths, listed = np.where(wide, 0, runs.lengths), np.repeat(~wide, runs.lengths)
    return [Lists(items[listed], lengths) for items in (numbers.bins.value, numbers.shares())]
