"""Tallies of a record with `per` don't depend on how their trials were split, stored or joined."""

import pickle

import numpy as np
import pytest
from scipy import stats

from sweep.engines.interface import Outcomes
from sweep.model.kinds import Number
from sweep.model.records import Record, series_of
from sweep.stats.intervals import joint_z, t_beyond
from sweep.table.figures import sampled_figures
from sweep.table.tally import Tallies

SERIES = series_of([Record("x", Number(), per="card"), Record("y", Number())])
KEYS = [-1, 2.5, "a", ("a", (1,)), None]


def tallied(cell, series, key, value, cells, order):
    """With the keys coded in this order."""
    tallies, code = Tallies(SERIES, cells), np.where(series, -1, np.argsort(order)[key])
    count, keys = np.ones(len(cell), np.int64), [KEYS[at] for at in order]
    tallies.add(Outcomes(cell, series, value, count, 0, key=code, keys=keys))
    return Tallies.from_bytes(SERIES, pickle.loads(pickle.dumps(tallies)).to_bytes())


def rows(tallies):
    return sampled_figures(tallies, np.full(tallies.cells, 10**5), {}).to_pylist()


def test_no_split_shows():
    rng, size = np.random.default_rng(0), 60_000
    cell, series = rng.integers(2, size=size), (rng.random(size) < 0.1).astype(np.int64)
    key = rng.choice(5, size, p=[0.1, 0.1, 0.6, 0.1, 0.1])  # "a" has enough values for a sketch
    columns = np.array([cell, series, key]), rng.random(size)

    def part(chosen, first_cell=0, cells=2):
        (cell, series, key), value = (column[..., chosen] for column in columns)
        return tallied(cell - first_cell, series, key, value, cells, rng.permutation(5))

    whole = rows(part(slice(None)))
    assert [entry["key"] for entry in whole[1]["x"]] == list(map(str, KEYS))
    for at, entry in enumerate(whole[1]["x"]):
        own = columns[1][(cell == 1) & (series == 0) & (key == at)]
        assert (entry["counted"], entry["mean"]) == pytest.approx((len(own) / 10**5, own.mean()))
    merged = part(slice(100))
    merged.merge(part(slice(100, 50_000)))
    merged.merge(part(slice(50_000, None)))
    assert rows(merged) == whole
    assert rows(merged.take(np.array([1, 0]))) == whole[::-1]
    assert rows(Tallies.concat([part(cell == c, c, 1) for c in (0, 1)])) == whole


def test_joint_quantiles_are_at_least_the_true_ones():
    count, freedom = np.array([2, 3, 40, 10_000])[:, None], np.array([1, 2, 5, 30, 10**3, 10**12])
    level = 0.025 / 2 ** np.ceil(np.log2(count))
    assert joint_z(count) == pytest.approx(stats.norm.isf(level), abs=1e-4)
    ratio = t_beyond(joint_z(count), freedom) / stats.t.isf(level, freedom)
    assert (ratio > 0.9999).all()
    assert (ratio[:, 3:] < 1.01).all()
