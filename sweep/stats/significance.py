"""Which of many differences are too large for chance."""

import math
from enum import IntFlag

import numpy as np

from sweep.stats.bins import Floats, Mask
from sweep.stats.differences import Sample

# The chance of calling anything real where nothing is.
FALSE_ALARMS = 0.05
# A cell surely meets a band by this many standard errors: enough for a search of 20,000 cells.
SURE_Z = 4.71


def z_scores(a: Sample, b: Sample, variance: Floats, paired: Mask) -> Floats:
    """The difference of the means, in the standard errors that it would have if they were equal.

    A sample that happens to be narrow understates `variance`, which matters far out in the tails.
    So deviations are taken from the common mean, and the pooled spread sets a floor.
    """
    change, both = a.mean - b.mean, a.n + b.n
    pooled = (a.squares + b.squares) / both
    floor = pooled * np.where(paired, abs(1 / a.n - 1 / b.n), 1 / a.n + 1 / b.n)
    centred = variance + change * change / np.where(paired, np.minimum(a.n, b.n), both)
    scores: Floats = np.nan_to_num(abs(change) / np.sqrt(np.maximum(centred, floor)))
    return scores


def holm(scores: Floats) -> Mask:
    """Which of these z scores are real, by Holm's step-down method (1979), two-sided."""
    real = np.zeros(len(scores), np.bool_)
    for passed, at in enumerate(np.argsort(-scores)):
        if math.erfc(scores[at] / math.sqrt(2)) > FALSE_ALARMS / (len(scores) - passed):
            break
        real[at] = True
    return real


class Doubt(IntFlag):
    """Why a figure may lie outside its interval."""

    LOWER = 1  # than any value that was seen
    HIGHER = 2
    NEVER_VARIED = 4  # so the interval has no width, though a rare outcome would move it
