"""How each figure follows each dial near a plan, by locally weighted ridge regression."""

from typing import Any

import numpy as np

from sweep.config.sparse.domains import Domain
from sweep.search.losses import Goal, Scales
from sweep.search.numeric import solved, total
from sweep.search.played import Played
from sweep.stats.bins import Floats, Ints
from sweep.stats.groups import Indexes

# This many words are fitted one by one. Those of larger dials are taken to be in order.
MOST_LABELS = 128
# Neighbours are sought among this many of the latest cells.
WINDOW = 4096
MOST_NEIGHBOURS = 320
RIDGE = 0.002
# Slopes under this, in spreads over a dial's whole range, won't free a rate from 0 or 1.
FLAT = 1.0
# Features, weights and figures become whole numbers up to these, so that their sums are exact.
_FEATURE, _WEIGHT, _FIGURE = 2.0**12, 2.0**12, 2.0**17
_LARGEST_FIGURE = 32.0
_LINEAR = 100.0


class Slopes:
    """A dial of numbers is one feature, from 0 to 1 over its range. Each label is a feature.

    A dial's features begin at `first[dial]`.
    """

    def __init__(self, played: Played, scales: Scales) -> None:
        self._played, self._scales, lattice = played, scales, played.source.lattice
        words = np.array([d.size * (d.words and d.size > 2) for d in lattice.domains])
        order, self.labelled = np.argsort(words, kind="stable"), words > 0
        self.labelled[order] &= np.cumsum(words[order]) <= MOST_LABELS
        widths = np.where(self.labelled, lattice.sizes, 1)
        self.first, self.width = np.cumsum(widths) - widths, int(widths.sum())
        self.dial = np.repeat(np.arange(len(widths)), widths)
        self._shift = np.array(list(map(_shift, lattice.domains)))
        self._start = np.sqrt(np.sqrt(self._shift))
        self._span = np.sqrt(np.sqrt(self._shift + np.maximum(lattice.sizes - 1, 1))) - self._start
        self._features = np.zeros((played.budget, self.width))
        self._figures, self._trust = np.zeros((2, played.budget, len(played.columns)))

    def learn(self, cells: Indexes) -> None:
        """Take in what these cells gave."""
        figures = self._played.estimates[cells, :, 0]
        self._features[cells] = self._features_of(self._played.points[cells])
        self._figures[cells] = np.nan_to_num(self._scales.of(figures))
        self._trust[cells] = np.where(np.isnan(figures), 0, self._scales.trust(figures))

    def feature(self, dials: Indexes | int, places: Ints | Floats) -> Floats:
        """A figure tends to follow the ratios of a dial's values, so this is their fourth root."""
        root = np.sqrt(np.sqrt(places + self._shift[dials]))
        features: Floats = (root - self._start[dials]) / self._span[dials]
        return features

    def place(self, dial: int, features: Floats) -> Floats:
        """The inverse of `feature`, within the dial's range."""
        root = features.clip(0, 1) * self._span[dial] + self._start[dial]
        square = root * root
        places: Floats = square * square - self._shift[dial]
        return places

    def placed(self, dials: Indexes, places: Ints) -> tuple[Indexes, Floats]:
        """The feature that each of these dials' places sets, and its value."""
        labelled = self.labelled[dials]
        values = np.where(labelled, 0.5, self.feature(dials, places))
        return self.first[dials] + places * labelled, values

    def near(self, points: Ints, goal: Goal, relevance: Floats) -> Floats:
        """The slopes at each point, by column and feature. `goal` has the points' figures.

        `relevance` weighs each feature's share in the distance between two cells. A rate that is
        0 or 1 all around has no slope, so it gets that of a line to the nearest cells that differ.
        """
        own, weights, here = self._features_of(points), np.rint(16 * relevance), goal.here
        window = np.arange(max(0, self._played.known - WINDOW), self._played.known)
        slopes = self._fitted(own, here, weights, window, slice(None))
        stuck = goal.stuck & (abs(slopes).max(axis=2) < FLAT)
        for column in np.flatnonzero(stuck.any(axis=0)).tolist():
            for end in np.unique(here[stuck[:, column], column]).tolist():
                cases = np.flatnonzero(stuck[:, column] & (here[:, column] == end))
                others = (self._figures[window, column] != end) & (self._trust[window, column] > 0)
                if others.any():
                    one = slice(column, column + 1)
                    slopes[cases, one] = self._fitted(
                        own[cases], here[cases], weights, window[others], one, anchored=True
                    )
        return slopes

    def _fitted(
        self,
        own: Floats,
        here: Floats,
        weights: Floats,
        among: Indexes,
        columns: slice,
        anchored: bool = False,
    ) -> Floats:
        """The slopes of some columns, from some cells. An `anchored` fit passes through `here`."""
        near = self._neighbours(own, weights, among)
        offsets = self._features[near] - own[:, None]
        distances = (offsets * offsets) @ weights
        reach = min(2 * len(self.first), len(near) - 1)
        radius = np.partition(distances, reach, axis=1)[:, reach, None] + 1
        closeness = 1 / (1 + distances / radius)
        closeness *= closeness
        weight = np.rint(_WEIGHT * (closeness * closeness)[:, None] * self._trust[near, columns].T)
        rises = self._figures[near, columns].T - here[:, columns, None]
        rises = np.rint(np.clip(rises / _LARGEST_FIGURE, -1, 1) * _FIGURE)
        intercept = np.full((*offsets.shape[:2], 1), 0 if anchored else _FEATURE)
        design = np.concatenate([offsets, intercept], axis=2)
        weighted = design.transpose(0, 2, 1)[:, None] * weight[:, :, None]
        systems = np.concatenate([weighted @ design[:, None], weighted @ rises[..., None]], axis=3)
        diagonal = np.arange(self.width + 1)
        ridge = RIDGE * (weight.max(axis=2) + 1) * _FEATURE * _FEATURE
        systems[:, :, diagonal, diagonal] += ridge[..., None]
        return solved(systems)[..., :-1] * (_FEATURE * _LARGEST_FIGURE / _FIGURE)

    def relevance(self, slopes: Floats) -> Floats:
        """From 1/16 to 1: how much each feature matters, beside the one that matters most."""
        strength = np.sqrt(total((slopes * slopes).reshape(-1, self.width).T))
        found: Floats = np.maximum(strength / (strength.max() or 1), 1 / 16)
        return found

    def _features_of(self, points: Ints) -> Floats:
        at, values = self.placed(np.arange(points.shape[1]), points)
        features = np.zeros((len(points), self.width))
        features[np.arange(len(points))[:, None], at] = np.rint(_FEATURE * values)
        return features

    def _neighbours(self, own: Floats, weights: Floats, among: Indexes) -> Indexes:
        """The cells nearest to the box that holds these."""
        count = min(MOST_NEIGHBOURS, 6 * self.width + 12 * len(own))
        if len(among) <= count:
            return among
        features = self._features.take(among, axis=0)
        beyond = features - np.clip(features, own.min(axis=0), own.max(axis=0))
        # The later of equals wins, whichever way the machine partitions.
        keys = np.einsum("cf,cf,f->c", beyond, beyond, weights).astype(np.int64) * WINDOW
        keys += np.arange(len(keys))[::-1]
        ages: Indexes = np.sort(np.partition(keys, count)[:count] % WINDOW)
        return among[-1 - ages]


def _shift(domain: Domain) -> float:
    """How many places below its first value a dial's zero lies. Far, if ratios mean nothing."""
    values: Any = domain.values
    last = domain.size - 1
    if domain.words or last < 2 or values[0] < 0:
        return _LINEAR * domain.size
    step = (values[last] - values[0]) / last
    if abs(values[1] - values[0] - step) > step / 4:  # the values are already spaced to suit
        return _LINEAR * domain.size
    return float(min(max(values[0] / step, 1.0, last / 30), _LINEAR * domain.size))
