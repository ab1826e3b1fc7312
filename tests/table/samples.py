"""Tallies and rows straight from values, with no engine."""

import numpy as np

from sweep.engines.interface import Outcomes
from sweep.model.kinds import Flag, Number
from sweep.model.records import Record, series_of
from sweep.table.figures import sampled_figures
from sweep.table.tally import Tallies

NUMBER = series_of([Record("x", Number())])
FLAG = series_of([Record("x", Flag())])


def outcomes(values, counts=1, cell=0, series=0, failures=None):
    values = np.array(values, np.float64)
    cell, series, counts = (np.full(len(values), n, np.int64) for n in (cell, series, counts))
    return Outcomes(cell, series, values, counts, int(counts.sum()), failures or {})


def tallied(values, counts=1, series=NUMBER):
    tallies = Tallies(series, 1)
    tallies.add(outcomes(values, counts))
    return tallies


def rows(tallies):
    return sampled_figures(tallies, np.ones(len(tallies), np.int64), {}).to_pylist()


def row(values, counts=1, series=NUMBER):
    return rows(tallied(values, counts, series))[0]
