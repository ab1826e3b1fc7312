from fractions import Fraction

import numpy as np
import pytest

from sweep.stats.histograms import QUANTILES
from sweep.stats.sketch import MAX_VALUES, UNIT_BITS, Sketch
from tests.table.samples import row

N = 200_000


def test_the_sums_are_exact_over_the_whole_range_of_floats():
    rng = np.random.default_rng(1)
    values = rng.uniform(-1, 1, 500) * 2.0 ** rng.integers(-1074, 1024, 500)
    values = np.unique([*values, 0.0, 5e-324, -1.7976931348623157e308])
    counts = rng.integers(1, 2**45, len(values))
    pairs = [(Fraction(v), n) for v, n in zip(values.tolist(), counts.tolist(), strict=True)]
    sketch = Sketch.of(values, counts)
    assert Fraction(sketch.total, 2**UNIT_BITS) == sum(v * n for v, n in pairs)
    assert Fraction(sketch.squares, 4**UNIT_BITS) == sum(v * v * n for v, n in pairs)


def test_full_limbs_and_full_counts_do_not_overflow():
    whole = range(2**53 - 40_000, 2**53)
    sketch = Sketch.of(np.array(whole, np.float64), np.full(len(whole), 2**22 - 1))
    assert sketch.squares == sum(v * v for v in whole) * (2**22 - 1) * 4**UNIT_BITS
    assert len(sketch.values) <= MAX_VALUES


def test_the_lists_go_just_above_ten_thousand_values():
    assert row(range(10_000))["x_values"] == list(range(10_000))
    above = row(range(10_001))
    assert above["x_values"] is above["x_probs"] is None
    assert (above["x_min"], above["x_mean"], above["x_max"]) == (0, 5_000, 10_000)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(N),
        lambda rng: rng.normal(size=N),
        lambda rng: rng.lognormal(0, 5, N),
        lambda rng: rng.integers(-(10**6), 10**6, N),
        lambda rng: rng.normal(size=N) * 10.0 ** rng.uniform(-140, 140, N),
    ],
)
def test_quantiles_are_outcomes_within_the_documented_error(draw):
    values = np.sort(draw(np.random.default_rng(2))).astype(float)
    doublings = len(np.unique(values.view(np.uint64) >> 52))
    figures = row(values)
    for name, percent in QUANTILES.items():
        true, found = values[N * percent // 100 - 1], figures[f"x_{name}"]
        assert found in values
        assert 0 <= (true - found) / true < doublings / 5_000
    assert figures["x_mean"] == pytest.approx(values.mean(), rel=1e-9)
    assert figures["x_sd"] == pytest.approx(values.std(ddof=1), rel=1e-12)
    assert (figures["x_min"], figures["x_max"]) == (values[0], values[-1])


def test_a_large_offset_costs_no_accuracy():
    figures = row(1e15 + np.arange(40_000))
    assert figures["x_median"] - 1e15 == pytest.approx(19_999, abs=8)
    assert figures["x_sd"] == pytest.approx((40_000 * 40_001 / 12) ** 0.5, rel=1e-15)


def test_a_common_round_value_stays_exact():
    figures = row(np.clip(np.random.default_rng(3).normal(0, 200, N), 0, 100))
    assert figures["x_values"] is None
    assert (figures["x_p25"], figures["x_p75"]) == (0, 100)
