"""Distributions a few characters wide."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sweep.model.kinds import Distribution
from sweep.stats.bins import Floats
from sweep.stats.groups import Indexes
from sweep.table.arrays import unlisted
from sweep.table.source import RowSource
from sweep.views.digits import NO_FIGURE, figure
from sweep.views.terminal.layout import Field

BINS = 14
# A long thin tail would squeeze all the rest into one bar.
TAIL = 0.005
BLOCKS, PLAIN_BLOCKS = " ▁▂▃▄▅▆▇█", " .:-=+*#@"


@dataclass(frozen=True)
class Bars(Field):
    """A column of histograms."""

    right: bool = False

    def plain(self) -> Field:
        """The same in ASCII."""
        plain = str.maketrans(BLOCKS, PLAIN_BLOCKS)
        return Bars(self.heading, [text.translate(plain) for text in self.texts])


@dataclass
class _Axis:
    """The range that a column's histograms share."""

    low: float = math.inf
    high: float = -math.inf
    whole: bool = True

    def cover(self, values: Floats, probs: Floats) -> None:
        sums = np.cumsum(probs)
        self.low = min(self.low, values[np.searchsorted(sums, TAIL * sums[-1])])
        self.high = max(self.high, values[np.searchsorted(sums, (1 - TAIL) * sums[-1])])
        self.whole = self.whole and bool((values == np.floor(values)).all())

    def bars(self, values: Floats, probs: Floats) -> str:
        low, high = self.low, self.high
        step, bins = high / BINS - low / BINS or 1, BINS
        if self.whole:
            # Each bar must cover as many whole numbers as the next, or a flat die looks jagged.
            step = float(math.floor(step) + 1)
            bins = int(high / step - low / step + 1e-9) + 1
        inside = (low <= values) & (values <= high)
        places = np.minimum(values[inside] / step - low / step + 1e-9, bins - 1).astype(int)
        bars = np.bincount(places, probs[inside], bins)
        heights = np.ceil(bars / (bars.max() or 1) * (len(BLOCKS) - 1) - 1e-9).astype(int)
        return "".join(BLOCKS[height] for height in heights.tolist())

    def heading(self, name: str) -> str:
        return f"{name} {figure(self.low)}..{figure(self.high)}" if self.low <= self.high else name


def histograms(
    source: RowSource, numbers: Sequence[Distribution], rows: Indexes
) -> dict[Distribution, Bars]:
    """Each number's histogram in these distinct rows, all over the range that the heading gives.

    The lists are read twice, for the range and then for the bars, as they may not fit in memory.
    """
    axes = {number: _Axis() for number in numbers}
    texts: dict[Distribution, list[str]] = {number: [] for number in axes}
    rising, places = np.unique(rows, return_inverse=True)
    for number, values, probs in _lists(source, list(axes), rising):
        if values.size:
            axes[number].cover(values, probs)
    for number, values, probs in _lists(source, list(axes), rising):
        texts[number].append(axes[number].bars(values, probs) if values.size else NO_FIGURE)
    return {
        number: Bars(axis.heading(number.name), [texts[number][place] for place in places])
        for number, axis in axes.items()
    }


def _lists(
    source: RowSource, numbers: Sequence[Distribution], rows: Indexes
) -> Iterator[tuple[Distribution, Floats, Floats]]:
    columns = [name for number in numbers for name in (number.values, number.probs)]
    for batch in source.batches(columns, rows) if columns else ():
        for number in numbers:
            lists = unlisted(batch[number.values]), unlisted(batch[number.probs])
            for values, probs in zip(*lists, strict=True):
                yield number, values, probs
