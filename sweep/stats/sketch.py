"""What stands in for a histogram with too many distinct values to keep."""

from dataclasses import dataclass

import numpy as np

from sweep.stats.bins import Floats, Ints, run_starts

MAX_VALUES = 10_000

# Every float is a whole number of 2 ** -UNIT_BITS, even once its mantissa is widened to 53 bits.
UNIT_BITS = 1074 + 52
_MANTISSA_BITS = 53

# Two limbs, a digit of a count and the length of a block multiply to under 2 ** 61.
# A block is also small enough to stay in the processor's cache.
_LIMB_BITS = 18
_DIGIT_BITS = 11
_BLOCK = 1 << 13


@dataclass(frozen=True, eq=False)
class Sketch:
    """Exact sums and extremes, and at most MAX_VALUES buckets for the quantiles.

    A bucket holds the values whose floats agree in all but their last `shift` bits, and goes by
    the one nearest zero. `shift` is the least that leaves few enough buckets, so a sketch depends
    on the values alone, and never on the order in which they came.
    """

    values: Floats
    counts: Ints
    shift: int
    least: float
    greatest: float
    total: int  # of the values, in units
    squares: int  # of their squares, in square units

    @staticmethod
    def of(values: Floats, counts: Ints) -> "Sketch":
        """The sketch of a histogram whose values are in order."""
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(values), _BLOCK))
        totals, squares = zip(*(_exact_sums(values[b], counts[b]) for b in blocks), strict=True)
        extremes = float(values[0]), float(values[-1])
        return Sketch(*_bucketed(values, counts, 0), *extremes, sum(totals), sum(squares))

    def __add__(self, other: "Sketch") -> "Sketch":
        values = np.concatenate([self.values, other.values])
        counts = np.concatenate([self.counts, other.counts])
        order = np.argsort(values, kind="stable")
        return Sketch(
            *_bucketed(values[order], counts[order], max(self.shift, other.shift)),
            min(self.least, other.least),
            max(self.greatest, other.greatest),
            self.total + other.total,
            self.squares + other.squares,
        )

    def moments(self, exponent: int) -> tuple[float, float]:
        """The mean and the sum of squared deviations, with values in units of 2 ** exponent."""
        n, bits = int(self.counts.sum()), UNIT_BITS + exponent
        return self.total / (n << bits), (n * self.squares - self.total**2) / (n << 2 * bits)


def _bucketed(values: Floats, counts: Ints, shift: int) -> tuple[Floats, Ints, int]:
    bits = values.view(np.uint64)
    if len(bits) > MAX_VALUES:
        # Neighbours share a bucket once the shift passes the highest bit in which they differ.
        gaps = np.partition(bits[1:] ^ bits[:-1], -MAX_VALUES)
        shift = max(shift, int(gaps[-MAX_VALUES]).bit_length())
    starts = run_starts(bits >> np.uint64(shift))
    nearest_zero = np.minimum.reduceat(bits, starts).view(np.float64)
    return nearest_zero, np.add.reduceat(counts, starts), shift


def _exact_sums(values: Floats, counts: Ints) -> tuple[int, int]:
    """A block's sums of values and of squares: in int64 limbs by exponent, then in big ints."""
    fractions, exponents = np.frexp(values)
    mantissas = (fractions * 2.0**_MANTISSA_BITS).astype(np.int64)
    mask = (1 << _LIMB_BITS) - 1
    limbs = [mantissas & mask, mantissas >> _LIMB_BITS & mask, mantissas >> 2 * _LIMB_BITS]
    starts = run_starts(exponents)
    shifts = (exponents[starts] + (UNIT_BITS - _MANTISSA_BITS)).tolist()

    def summed(terms: Ints, power: int) -> int:
        parts = np.add.reduceat(terms, starts).tolist()
        return sum(part << power * shift for part, shift in zip(parts, shifts, strict=True))

    total = squares = 0
    for place in range(0, int(counts.max()).bit_length(), _DIGIT_BITS):
        digits = counts >> place & (1 << _DIGIT_BITS) - 1
        for i, limb in enumerate(limbs):
            weighted = digits * limb
            total += summed(weighted, 1) << place + i * _LIMB_BITS
            for j in range(i, len(limbs)):
                products = summed(weighted * limbs[j], 2) * (1 if i == j else 2)
                squares += products << place + (i + j) * _LIMB_BITS
    return total, squares
