"""Compares every engine with plain CPython, on a program that sets `x`.

CPython runs it in every way that chance can go, with the dice and bags written below, and each
engine must give that distribution.
"""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from sweep.engines import registry
from sweep.errors import RuleError
from sweep.model.models import Limits
from tests.engines.exact.support import Paths, close, shares
from tests.models import build, counted

TRIALS = 300


def additions(paths):
    """What the rules add to Python, written from the manual."""

    def die(sides):
        faces = range(1, sides + 1) if isinstance(sides, int) else sides
        return faces[paths.below(len(faces))]

    def pool(n, sides):
        return sorted(die(sides) for _ in range(n))

    def roll(n, sides, highest=None, lowest=None):
        return sum(pool(n, sides)[-highest:] if highest else pool(n, sides)[:lowest])

    def chance(p):
        if not 0 <= p <= 1:
            raise ValueError(p)
        return die(Fraction(p).denominator) <= Fraction(p).numerator

    def shuffled(items):
        left = list(items)
        return [left.pop(paths.below(len(left))) for _ in items]

    class Bag(list):
        def __init__(self, tokens=()):
            self.extend(Counter(tokens).elements())

        def add(self, token, n=1):
            self.extend([token] * n)

        def extend(self, tokens):
            self[:] = sorted([*self, *tokens])

        def draw(self, n=None):
            if n is None:
                return self.pop(paths.below(len(self)))
            return sorted(self.draw() for _ in range(n))

    def randint(a, b):
        return die(range(a, b + 1))

    added = die, pool, roll, chance, shuffled, randint, Bag
    maths = math.ceil, math.floor, math.exp, math.log, math.sqrt
    return {function.__name__: function for function in (*added, *maths)}


def on_cpython(program):
    """The probability of each value of `x`, by its repr."""
    paths, found = Paths(), Counter()
    while True:
        variables = additions(paths) | {"print": lambda *_, **__: None, "__name__": "__main__"}
        exec(program, variables)
        found[repr(variables["x"])] += Fraction(1, math.prod(n for _, n in paths.trail))
        if not paths.advance():
            return found


def engine(name, rules):
    model, cells = build(rules, ["outcome"])
    return registry.build(name, model, cells, 0, Limits()), cells


def check_gives(program):
    expected = on_cpython(program)
    values = list(map(eval, expected))
    truth = Counter()
    for value, p in zip(values, expected.values(), strict=True):
        truth[values.index(value)] += float(p)
    rules = f"{program}\noutcome = [{', '.join(expected)}].index(x)"

    solver, _ = engine("exact", rules)
    assert shares(solver.solve({})) == close(dict(truth))

    python, cells = engine("python", rules)
    counts, failures = counted(python, cells, range(TRIALS))
    assert not failures
    for outcome, p in truth.items():
        assert abs(counts[0, 0, outcome] - TRIALS * p) <= 5 * math.sqrt(TRIALS * p) + 1
    # Equality can't tell 1 from 1.0 or True.
    shown, _ = engine("python", f"{program}\noutcome = x")
    play = shown.player()
    assert {repr(play({}, state)["outcome"]) for state in range(20)} <= expected.keys()

    native, _ = engine("native", rules)
    assert counted(native, cells, range(TRIALS)) == (counts, failures)
    assert not any(piece.replayed for piece in native.sample(np.arange(1), range(TRIALS)))


def check_fails(program):
    """It must fail on its last line. Gives the message."""
    with pytest.raises(
        (
            ArithmeticError,
            AssertionError,
            AttributeError,
            LookupError,
            NameError,
            StopIteration,
            TypeError,
            ValueError,
        )
    ):
        exec(program, additions(Paths()) | {"__name__": "__main__"})
    rules = f"{program}\noutcome = 1"
    _, failures = counted(*engine("python", rules), range(5))
    line = program.count("\n") + 1
    assert failures[0].line == line
    assert counted(*engine("native", rules), range(5))[1] == failures
    with pytest.raises(RuleError, match=f"line {line}"):
        engine("exact", rules)[0].solve({})
    return failures[0].message
