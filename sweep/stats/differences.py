"""The variance of the difference between two means, whose samples may share trials."""

from typing import NamedTuple

import numpy as np

from sweep.stats.bins import Floats
from sweep.stats.intervals import Z, student_t


class Sample(NamedTuple):
    """Some samples' sizes, means, and sums of squared deviations from those."""

    n: Floats
    mean: Floats
    squares: Floats

    @staticmethod
    def of_hits(hits: Floats, n: Floats) -> "Sample":
        rate = hits / np.maximum(n, 1)
        return Sample(n, rate, rate * (n - hits))


def paired_variance(a: Sample, b: Sample, a_both: Sample, b_both: Sample, gaps: Floats) -> Floats:
    """Of `a.mean - b.mean`, by the delta method. Where every trial is in both, a paired t test's.

    The `both` samples are of the trials that the two share. `gaps` is the sum of squared deviations
    of the differences in those. The terms are so arranged that equal samples give exactly 0.
    """
    a_shift, b_shift, n = a_both.mean - a.mean, b_both.mean - b.mean, a_both.n
    a_alone = np.where(a.n > n, a.squares - a_both.squares - n * a_shift * a_shift, 0)
    b_alone = np.where(b.n > n, b.squares - b_both.squares - n * b_shift * b_shift, 0)
    shift = a_shift / a.n - b_shift / b.n
    shared = gaps / (a.n * b.n) + n * shift * shift
    shared += (1 / a.n - 1 / b.n) * (a_both.squares / a.n - b_both.squares / b.n)
    variance: Floats = np.maximum(a_alone / (a.n * a.n) + b_alone / (b.n * b.n) + shared, 0)
    return variance


def rate_margin(variance: Floats, a_n: Floats, b_n: Floats) -> Floats:
    """How far a 95% interval for a difference of rates reaches.

    It adds one trial each way in which the two differ, so that seeing none is not taken for proof.
    That is Bonett and Price's adjustment for pairs, and close to Agresti and Caffo's for others.
    """
    margin: Floats = Z * np.sqrt(variance + 1 / (a_n * a_n) + 1 / (b_n * b_n))
    return margin


def mean_margin(variance: Floats, a_n: Floats, b_n: Floats) -> Floats:
    """The same for means. It is infinite if either side has a single trial."""
    n = np.clip(np.minimum(a_n, b_n), 1, 2.0**62)
    error = np.sqrt(variance * n / np.maximum(n - 1, 1))
    return np.where(n > 1, student_t(np.maximum(n - 1, 1).astype(np.int64)) * error, np.inf)
