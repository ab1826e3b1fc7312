import math

import pytest

from sweep.views.digits import estimate, figure, label

FIGURES = [
    (0, "0"),
    (1, "1"),
    (1.8e-11, "1.8e-11"),
    (5.96046e-8, "5.96e-08"),
    (39.225122, "39.23"),
    (-0.00123456, "-0.001235"),
    (1200, "1200"),
    (123456.7, "123457"),
    (0.9999982, "0.999998"),
    (1 - 1e-16, "1"),
    (2.5e20, "2.5e+20"),
    (None, "-"),
]
ESTIMATES = [
    ((0.3521, 0.3231, 0.3822), "0.352 ±0.030"),
    ((39.2251, 39.07, 39.38), "39.23 ±0.16"),
    ((5200.4, 4900, 5500.8), "5200 ±300"),
    ((0, 0, 3.84e-6), "0 (<3.8e-06)"),
    ((1, 0.99617, 1), "1 (>0.9962)"),
    ((2e-6, 5.5e-7, 7.3e-6), "2e-06 ±5.3e-06"),
    ((1.8e-11, 1.8e-11, 1.8e-11 + 1e-15), "1.8e-11"),
    ((4, -math.inf, math.inf), "4 ±?"),
    ((None, None, None), "-"),
]


@pytest.mark.parametrize(("value", "text"), FIGURES)
def test_a_figure_keeps_its_significant_digits(value, text):
    assert figure(value) == text


@pytest.mark.parametrize(("interval", "text"), ESTIMATES)
def test_an_estimate_has_the_digits_that_its_interval_supports(interval, text):
    assert estimate(*interval) == text


def test_a_label_is_never_rounded_and_stays_on_one_line():
    values = [0.123456789, 2.0, True, "a\nb\x1b[2J"]
    assert list(map(label, values)) == ["0.123456789", "2", "true", r"a\nb\x1b[2J"]
