import math
import statistics
import sys

import numpy as np
import pytest
from scipy import stats

from sweep.engines.interface import Failure, Solution
from sweep.engines.python import PythonSampler
from sweep.model.kinds import Flag, Label, Labels, Number
from sweep.model.models import Limits
from sweep.model.records import Record, series_of
from sweep.stats.histograms import QUANTILES
from sweep.table.figures import exact_figures, figures_schema, sampled_figures
from sweep.table.tally import Tallies
from tests.models import build
from tests.table.samples import FLAG, NUMBER, outcomes, row, tallied


def played(rules, records, trials=100):
    model, cells = build(rules, records)
    tallies = Tallies(series_of(model.records), 1)
    for piece in PythonSampler(model, cells, 0, Limits()).sample(np.arange(1), range(trials)):
        tallies.add(piece)
    return sampled_figures(tallies, np.array([trials]), {}).to_pylist()[0]


def solved(values, probs, series=NUMBER, proven=(True, True), remainder=0.0):
    solution = Solution((np.array(values, float),), (np.array(probs, float),), (proven,), remainder)
    return exact_figures(series, [solution]).to_pylist()[0]


@pytest.mark.parametrize("n", [2, 3, 10, 31, 32, 33, 100, 5_000])
def test_a_number_agrees_with_scipy_and_numpy(n):
    values = np.random.default_rng(n).normal(5, 3, n).round(2)
    figures = row(values)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert figures["x_mean"] == pytest.approx(statistics.mean(values), rel=1e-14)
    assert figures["x_sd"] == pytest.approx(statistics.stdev(values), rel=1e-14)
    assert [figures["x_mean_lo"], figures["x_mean_hi"]] == pytest.approx([low, high], rel=1e-7)
    for name, percent in QUANTILES.items():
        assert figures[f"x_{name}"] == np.percentile(values, percent, method="inverted_cdf")
    distinct, counts = np.unique(values, return_counts=True)
    assert (figures["x_values"], figures["x_probs"]) == (distinct.tolist(), (counts / n).tolist())


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (1, 1), (0, 10**9), (3, 10), (49, 49), (7, 10**6)])
def test_a_rate_has_wilsons_interval(hits, n):
    given = {value: count for value, count in {0: n - hits, 1: hits}.items() if count}
    figures = row(list(given), list(given.values()), FLAG)
    low, high = stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert figures["x_rate_lo"] <= figures["x_rate"] == hits / n <= figures["x_rate_hi"]
    assert [figures["x_rate_lo"], figures["x_rate_hi"]] == pytest.approx([low, high], rel=1e-12)


def test_one_trial_says_nothing_of_the_spread():
    figures = row([4])
    assert [figures[f"x_mean{end}"] for end in ("_lo", "", "_hi")] == [-math.inf, 4, math.inf]
    assert figures["x_sd"] is None


@pytest.mark.parametrize("value", [0.1, 0.0, -1e308, 5e-324])
def test_a_constant_is_its_own_mean(value):
    figures = row([value], 3)
    assert [figures[f"x_mean{end}"] for end in ("_lo", "", "_hi")] == [value] * 3
    assert figures["x_sd"] == 0


@pytest.mark.parametrize("offset", [1e9, 4e15])
def test_an_offset_does_not_cancel_the_spread(offset):
    faces, counts = np.arange(1, 7), [3, 1, 4, 1, 5, 9]
    true = statistics.stdev(np.repeat(faces, counts).tolist())
    assert row(offset + faces, counts)["x_sd"] == pytest.approx(true, rel=1e-14)


@pytest.mark.parametrize("scale", [1e308, 1e-300])
@pytest.mark.parametrize("distinct", [100, 20_000])
def test_extreme_sizes_neither_overflow_nor_vanish(scale, distinct):
    values = np.linspace(-0.5, 1.5, distinct)
    figures = row(values * scale)
    assert figures["x_mean"] / scale == pytest.approx(0.5)
    assert figures["x_sd"] / scale == pytest.approx(values.std(ddof=1))


def test_a_figure_beyond_the_floats_stops_at_the_largest():
    figures = row([-1.7e308, 1.7e308])
    assert figures["x_sd"] == figures["x_mean_hi"] == -figures["x_mean_lo"] == sys.float_info.max


def test_a_sampled_quantile_is_decided_in_whole_trials():
    half = 10**15
    assert row([1, 2], [half, half])["x_median"] == 1
    assert row([1, 2], [half, half + 1])["x_median"] == 2


def test_the_order_of_addition_is_a_tree_over_the_sorted_values():
    def tree(terms):
        while len(terms) > 1:
            terms = [sum(terms[i : i + 2]) for i in range(0, len(terms), 2)]
        return terms[0]

    for n in (3, 8, 13, 1_000):
        values = sorted(np.random.default_rng(n).normal(size=n).tolist())
        assert row(values)["x_mean"] == tree(values) / n


def test_a_label_never_seen_has_a_rate_of_zero():
    labels = tuple(Label(word, word) for word in ("a", "b", "c"))
    figures = played("x = 'b'", [Record("x", Labels(labels))])
    assert [figures[f"x_{word}_rate"] for word in "abc"] == [0, 1, 0]
    assert figures["x_c_rate_hi"] == pytest.approx(0.03699, abs=1e-5)


def test_when_counts_only_those_trials():
    records = [Record("x", Number(), when="high"), Record("high", Flag())]
    figures = played("x = die(6)\nhigh = x > 4", records)
    assert figures["x_values"] == [5, 6]
    assert sum(figures["x_probs"]) == pytest.approx(1)
    assert 0 < figures["x_counted"] == figures["high_rate"] < 1


def test_when_that_never_holds_gives_nulls():
    figures = played("won = False", [Record("x", Number(), when="won")])
    given = {name: value for name, value in figures.items() if value is not None}
    assert given == {"x_counted": 0, "trials": 100, "method": "sample"}


def test_size_is_null_past_the_end_of_the_list():
    figures = played("x = [True, False]", [Record("x", Flag(), size=3)])
    assert [figures[f"x_{seat}_rate"] for seat in range(3)] == [1, 0, None]


def test_a_failed_cell_keeps_none_of_its_trials():
    tallies = Tallies.concat([tallied(range(20_000)), tallied([1, 2])])
    tallies.add(outcomes([], failures={0: Failure(20_000, "no")}))
    failed, sound = sampled_figures(tallies, np.array([9, 2]), {0: "why"}).to_pylist()
    given = {name: value for name, value in failed.items() if value is not None}
    assert given == {"trials": 0, "method": "sample", "error": "why"}
    assert (sound["x_mean"], sound["trials"], sound["error"]) == (1.5, 2, None)


def test_an_exact_d20():
    figures = solved(range(1, 21), [0.05] * 20)
    assert [figures[f"x_{name}"] for name in QUANTILES] == [1, 5, 10, 15, 19]
    assert figures["x_mean_lo"] == figures["x_mean"] == figures["x_mean_hi"] == pytest.approx(10.5)
    assert figures["x_sd"] == pytest.approx((399 / 12) ** 0.5)
    assert (figures["trials"], figures["method"], figures["error"]) == (None, "exact", None)


@pytest.mark.parametrize(("share", "median"), [(0.5 - 1e-15, 1), (0.5 - 1e-9, 2), (0.49996, 2)])
def test_an_exact_quantile_forgives_rounding_alone(share, median):
    assert solved([1, 2], [share, 1 - share])["x_median"] == median


def test_exact_figures_are_over_the_games_that_count():
    figures = solved([1, 3], [1e-30, 3e-30])
    assert figures["x_mean"] == pytest.approx(2.5)
    assert figures["x_probs"] == pytest.approx([0.25, 0.75])
    assert solved([], [])["x_mean"] is None


def test_an_unproven_extreme_is_null():
    figures = solved([1, 2], [0.5, 0.5], proven=(True, False), remainder=1e-16)
    assert (figures["x_min"], figures["x_max"]) == (1, None)


def test_an_exact_rate_reaches_up_by_the_remainder():
    figures = solved([0, 1], [1.0, 1e-14], FLAG, remainder=5e-16)
    assert figures["x_rate_lo"] == figures["x_rate"] == pytest.approx(1e-14, rel=1e-9, abs=0)
    assert figures["x_rate_hi"] == pytest.approx(1.05e-14, rel=1e-9, abs=0)


def test_an_exact_row_with_many_values_has_no_lists_but_true_quantiles():
    figures = solved(range(1, 30_001), [1 / 30_000] * 30_000)
    assert (figures["x_values"], figures["x_median"], figures["x_p95"]) == (None, 15_000, 28_500)


def test_many_exact_cells_share_a_batch():
    coins = [Solution((np.arange(2.0),), (np.full(2, 0.5),), ((True, True),))] * 600
    table = exact_figures(NUMBER, [*coins, "too big"])
    assert table["x_p75"].to_pylist() == [1] * 600 + [None]
    assert table["x_median"].to_pylist() == [0] * 600 + [None]
    assert table["error"].to_pylist() == [None] * 600 + ["too big"]


def test_types_do_not_depend_on_what_the_cells_gave():
    schema = figures_schema(NUMBER)
    assert exact_figures(NUMBER, ["no"]).schema == exact_figures(NUMBER, []).schema == schema
    assert sampled_figures(Tallies(NUMBER, 1), np.array([1]), {}).schema == schema
