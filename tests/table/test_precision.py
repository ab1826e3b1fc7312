from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sweep.config.load import load_config
from sweep.engines.interface import Outcomes
from sweep.engines.native.sampler import NativeSampler
from sweep.model.records import series_of
from sweep.table.figures import sampled_figures
from sweep.table.precision import precise_enough, stopping_points
from sweep.table.tally import Tallies
from tests.table.samples import FLAG, NUMBER, tallied

CASES = Path(__file__).parents[1] / "cases"
REPEATS = 2_000
DIE = np.arange(1.0, 7)


def stopped(values, probs, precision, series=NUMBER, cap=10**7):
    """The rows of many cells that all draw from one distribution, each stopped by `precision`."""
    rng, tallies, done, finished = np.random.default_rng(1), Tallies(series, REPEATS), 0, []
    for trials in stopping_points(cap):
        counts = rng.multinomial(trials - done, probs, len(tallies))
        cell, which = np.nonzero(counts)
        tallies.add(Outcomes(cell, 0 * cell, np.array(values)[which], counts[cell, which], 0))
        stop = precise_enough(tallies, trials, precision) | (trials == cap)
        rows = sampled_figures(tallies.take(np.flatnonzero(stop)), np.full(stop.sum(), trials), {})
        finished.append(rows.to_pandas())
        tallies, done = tallies.take(np.flatnonzero(~stop)), trials
    return pd.concat(finished)


def coverage(rows, column, true):
    return ((rows[f"{column}_lo"] <= true) & (true <= rows[f"{column}_hi"])).mean()


def test_checkpoints_are_fixed_and_end_at_the_cap():
    assert stopping_points(12_345) == [1_000, 1_500, 2_000, 3_000, 5_000, 7_000, 10_000, 12_345]
    assert stopping_points(1_500) == [1_000, 1_500]
    assert stopping_points(1) == [1]


def test_a_rate_stops_at_the_first_checkpoint_that_is_narrow_enough():
    rows = stopped([0.0, 1.0], [0.5, 0.5], {"x_rate": 0.01}, FLAG)
    assert set(rows["trials"]) == {10_000}  # it takes 9,600
    assert 0.93 <= coverage(rows, "x_rate", 0.5) <= 0.97


def test_a_plain_mean_stops_as_soon_as_it_may():
    assert set(stopped(DIE, [1 / 6] * 6, {"x_mean": 0.1})["trials"]) == {5_000}
    assert set(stopped(DIE, [1 / 6] * 6, {"x_mean": 0.02})["trials"]) == {30_000}  # takes 28,000


@pytest.mark.parametrize("half_width", [2, 0.5, 0.1])
@pytest.mark.parametrize(
    ("values", "probs"),
    [
        ([0.0, 1000.0], [0.999, 0.001]),
        ([*DIE, 1000.0], [0.999 / 6] * 6 + [0.001]),
        ([0.0, 1.0, 100.0], [0.499, 0.5, 0.001]),
    ],
    ids=["alone", "over a die", "over a coin"],
)
def test_intervals_hold_the_mean_of_a_jackpot(values, probs, half_width):
    rows = stopped(values, probs, {"x_mean": half_width})
    assert rows["trials"].max() < 10**6
    assert coverage(rows, "x_mean", np.dot(values, probs)) >= 0.92


def test_a_mean_with_no_variance_never_stops():
    assert not precise_enough(tallied([3], 10**9), 10**9, {"x_mean": 1})[0]


def test_a_cell_with_nothing_counted_never_stops():
    assert not precise_enough(Tallies(FLAG, 1), 10**9, {"x_rate": 1})[0]


def test_a_sketched_mean_stops():
    tallies = tallied(np.random.default_rng(2).random(20_000))  # its half-width is 0.004
    assert precise_enough(tallies, 20_000, {"x_mean": 0.0041})[0]
    assert not precise_enough(tallies, 20_000, {"x_mean": 0.0039})[0]


def test_intervals_hold_the_true_rates_of_peoples_republic():
    config = load_config(CASES / "peoples_republic.yaml")
    true = pd.read_csv(CASES / "expected" / "peoples_republic.csv")
    cells, trials, held = config.cells, 150, []
    for seed in range(4):
        tallies = Tallies(series_of(config.model.records), len(cells))
        sampler = NativeSampler(config.model, cells, seed, config.limits)
        for piece in sampler.sample(np.arange(len(cells)), range(trials)):
            tallies.add(piece)
        rows = sampled_figures(tallies, np.full(len(cells), trials), {}).to_pandas()
        for column in true.columns[-3:]:
            inside = true[column].between(rows[f"{column}_lo"], rows[f"{column}_hi"])
            held += inside[true[column].between(0, 1, "neither")].tolist()  # certainties are held
    assert 0.93 <= np.mean(held) <= 0.97
