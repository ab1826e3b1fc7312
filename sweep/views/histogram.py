"""Distributions a few characters wide."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sweep.model.kinds import Distribution
from sweep.views.digits import NO_FIGURE, figure
from sweep.views.layout import Field

BINS = 14
# A long thin tail would squeeze all the rest into one bar.
TAIL = 0.005
BLOCKS, PLAIN_BLOCKS = " ▁▂▃▄▅▆▇█", " .:-=+*#@"


def histograms(table: pa.Table, number: Distribution, blocks: Sequence[str] = BLOCKS) -> Field:
    """A number's histogram in each row, all over the one range that the heading gives."""
    lists = (table[name].to_pylist() for name in (number.values, number.probs))
    rows = [(np.array(v or [], float), np.array(p or [])) for v, p in zip(*lists, strict=True)]
    known = [(values, np.cumsum(probs)) for values, probs in rows if values.size]
    if not known:
        return Field(number.name, [NO_FIGURE] * len(rows), right=False)
    low = min(values[np.searchsorted(sums, TAIL * sums[-1])] for values, sums in known)
    high = max(values[np.searchsorted(sums, (1 - TAIL) * sums[-1])] for values, sums in known)
    step, bins = high / BINS - low / BINS or 1, BINS
    if all((values % 1 == 0).all() for values, _ in known):
        # Each bar must cover as many whole numbers as the next, or a flat die looks jagged.
        step = float(math.floor(step) + 1)
        bins = int(high / step - low / step + 1e-9) + 1
    texts = []
    for values, probs in rows:
        inside = (low <= values) & (values <= high)
        places = np.minimum(values[inside] / step - low / step + 1e-9, bins - 1).astype(int)
        bars = np.bincount(places, probs[inside], bins)
        heights = np.ceil(bars / (bars.max() or 1) * (len(blocks) - 1) - 1e-9).astype(int)
        texts.append("".join(blocks[height] for height in heights) if values.size else NO_FIGURE)
    return Field(f"{number.name} {figure(low)}..{figure(high)}", texts, right=False)
