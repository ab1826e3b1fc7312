"""Solves rules exactly, and by brute force over every number that the stream could give."""

import math
import re
import textwrap
from collections import defaultdict
from fractions import Fraction

import pytest
from hypothesis import HealthCheck
from hypothesis import strategies as st

from sweep.chance.dice import Chance
from sweep.engines.exact.solver import ExactSolver
from sweep.engines.python import PythonSampler
from sweep.errors import RuleError
from sweep.model.models import Limits
from tests.models import build

QUIET = {"deadline": None, "derandomize": True, "suppress_health_check": list(HealthCheck)}
LEAVES = 4


def fill(draw, forms, text, depth):
    """Fill each word in capitals with one of its forms: past `depth`, one of the first few."""

    def filled(match):
        form = draw(st.sampled_from(forms[match[2]][: None if depth > 0 else LEAVES]))
        return textwrap.indent(fill(draw, forms, form, depth - 1), match[1] or "")

    return re.sub(r"(?m)(^ +)?\b([A-Z]{3,})\b", filled, text)


class TooManyPaths(Exception):
    pass


class Paths:
    """A stream whose `below` gives every sequence of numbers in turn, one for each trial."""

    def __init__(self):
        self.trail, self.position = [], 0

    def below(self, n):
        if self.position == len(self.trail):
            self.trail.append([0, n])
        self.position += 1
        return self.trail[self.position - 1][0]

    def advance(self):
        self.position = 0
        while self.trail and self.trail[-1][0] + 1 == self.trail[-1][1]:
            self.trail.pop()
        if self.trail:
            self.trail[-1][0] += 1
        return bool(self.trail)


class EveryChance(Chance):
    def _happens(self, p):
        p = Fraction(p).limit_denominator(100)
        return self.stream.below(p.denominator) < p.numerator


def brute_force(model, cells, limits=None, most=100_000):
    """Each series' distribution on the python engine. Raises RuleError if any trial does."""
    sampler, paths = PythonSampler(model, cells, 0, limits or Limits()), Paths()
    play = sampler.player(EveryChance(paths))
    found = [defaultdict(Fraction) for _ in sampler.recorder.series]
    for _ in range(most):
        pairs = sampler.recorder.read(play(cells.inputs(0), 0))
        weight = Fraction(1, math.prod(n for _, n in paths.trail))
        for series, value in pairs:
            found[series][value] += weight
        if not paths.advance():
            return [{value: float(p) for value, p in series.items()} for series in found]
    raise TooManyPaths


def solve(rules, records=("x",), constants=None, **limits):
    model, cells = build(rules, records, constants)
    return ExactSolver(model, Limits(**limits)).solve(cells.inputs(0))


def shares(solution, series=0):
    return dict(zip(solution.values[series].tolist(), solution.probs[series].tolist(), strict=True))


def mean(solution, series=0):
    return math.fsum(value * p for value, p in shares(solution, series).items())


def close(expected, rel=1e-11):
    return pytest.approx(expected, rel=rel, abs=0)


def assert_agrees(model, cells, limits=None, most=100_000):
    """Exact gives what brute force gives, or fails where it fails. True if there were figures."""
    solver = ExactSolver(model, limits or Limits())
    try:
        expected = brute_force(model, cells, limits, most)
    except RuleError:
        with pytest.raises(RuleError):
            solver.solve(cells.inputs(0))
        return False
    solution = solver.solve(cells.inputs(0))
    assert [shares(solution, n) for n in range(len(expected))] == list(map(close, expected))
    assert solution.remainder == 0
    assert set(solution.proven) == {(True, True)}
    return True
