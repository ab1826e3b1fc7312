"""The `random` module, weights, exploding dice and dice text, against icepool and closed forms."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from icepool import Die, d
from scipy import stats

from sweep.chance import notation
from sweep.engines import registry
from sweep.engines.interface import Declined
from sweep.errors import RuleError
from sweep.model.models import Limits
from tests.engines.conformance import engine
from tests.engines.exact.support import shares
from tests.engines.native.agreement import compare
from tests.models import build, counted
from tests.rules.support import failure, played

TRIALS = 20_000
FUDGE = Die([-1, 0, 1])


def exploded(sides, count=lambda face: face):
    """One die, and those that it adds, as far as matters."""
    total = Die([0])
    for _ in range(40):
        total = Die([*map(count, range(1, sides)), total + count(sides)])
    return total


def best_two_exploding_d3():
    """Of 2d3!: each die ends on a 1 or a 2, after some threes."""
    ends = [([3] * threes + [last], 3 ** (30 - threes)) for threes in range(30) for last in (1, 2)]
    weights = Counter()
    for (one, p), (other, q) in itertools.product(ends, repeat=2):
        weights[sum(sorted(one + other)[-2:])] += p * q
    return Die(weights)


EXPRESSIONS = {
    "random.randint(2, 4) + random.randrange(2) + random.randrange(10, 0, -4)": (
        d(3) + d(2) + Die([10, 6, 2])
    ),
    "random.choice([1, 1, 5]) + int(random.choice('12')) + random.choice(range(2))": (
        Die([1, 1, 5]) + d(2) + d(2) - 1
    ),
    "sum(random.choices([0, 1, 10], [0.5, 0, 1.5], k=2)) + random.choices((0, 100))[0]": (
        2 @ Die({0: 1, 10: 3}) + Die([0, 100])
    ),
    "random.choices([1, 2, 3], cum_weights=[1, 1, 4])[0]": Die({1: 1, 3: 3}),
    "sum(random.sample([1, 2, 4, 8], 2))": Die(
        list(map(sum, itertools.combinations([1, 2, 4, 8], 2)))
    ),
    "(random.random() < 0.25) + 2 * (0.5 <= random.random()) + 4 * (random.random() < 7)": (
        Die({1: 1, 0: 3}) + Die([0, 2]) + 4
    ),
    "die({1: 3, 2: 1}) + 10 * roll(2, {0: 0.5, 1: 1.5}) + 100 * pool(2, {1: 1, 0: 1})[0]": (
        Die({1: 3, 2: 1}) + 10 * (2 @ Die({0: 1, 1: 3})) + 100 * Die({1: 1, 0: 3})
    ),
    "roll(2, 4, explode=4)": 2 @ exploded(4),
    "sum(face > 2 for face in pool(2, 4, explode=4))": 2 @ exploded(4, lambda face: int(face > 2)),
    "roll(2, 3, explode=3, highest=2)": best_two_exploding_d3(),
}
TEXTS = {
    "2d6+3": 2 @ d(6) + 3,
    " D4 - 2 d 3 − 1": d(4) - 2 @ d(3) - 1,
    "4d6kh3": d(6).highest(4, 3),
    "2d20kl": d(20).lowest(2, 1),
    "3d4dl1 + 3d4dh2": d(4).highest(3, 2) + d(4).lowest(3, 1),
    "4dF + d%": 4 @ FUDGE + d(100),
    "2d6!": 2 @ exploded(6),
    "2d3!k2": best_two_exploding_d3(),
    "3d10cs>=7 - 2d6cs<2": 3 @ (d(10) >= 7) - 2 @ (d(6) < 2),
    "2d6!cs>4": 2 @ exploded(6, lambda face: int(face > 4)),
    "3d6kh2cs=6": (3 @ (d(6) == 6)).clip(0, 2),
    7: Die([7]),
}


def truth_of(die):
    return {
        float(x): float(die.probability(x)) for x in die.outcomes() if die.probability(x) > 1e-12
    }


def check_sample(counts, truth):
    for value, p in truth.items():
        assert abs(counts[value] - TRIALS * p) <= 5 * math.sqrt(TRIALS * p) + 3
    assert counts.keys() <= truth.keys()


def check_solved(solution, truth):
    found = {value: p for value, p in shares(solution).items() if p > 1e-12}
    assert found == pytest.approx(truth, rel=1e-6)


def sampled(sampler, cells, cell=0):
    counts, failures = counted(sampler, cells, range(TRIALS))
    assert not failures
    return Counter({value: n for (at, _, value), n in counts.items() if at == cell})


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_an_expression_has_its_distribution_on_every_engine(text):
    rules, truth = f"import random\noutcome = {text}", truth_of(EXPRESSIONS[text])
    check_solved(engine("exact", rules)[0].solve({}), truth)
    check_sample(sampled(*engine("native", rules)), truth)
    assert not compare(*build(rules, ["outcome"]), trials=30).replayed


def test_dice_text_from_a_dial_has_its_distribution_on_every_engine():
    model, cells = build("x = roll(dice)", dice=list(TEXTS))
    exact, native = (
        registry.build(name, model, cells, 0, Limits()) for name in ("exact", "native")
    )
    counts, _ = counted(native, cells, range(TRIALS))
    for cell, (text, die) in enumerate(TEXTS.items()):
        check_solved(exact.solve({"dice": text}), truth_of(die))
        check_sample(
            Counter({x: n for (at, _, x), n in counts.items() if at == cell}), truth_of(die)
        )
    assert not compare(model, cells).replayed


def test_plain_dice_text_spends_the_stream_as_roll_does():
    plain = played("x = [roll(4, 6, highest=3) - roll(2, 8) + 1 for _ in range(20)]")
    assert played("x = [roll('4d6kh3 - 2d8 + 1') for _ in range(20)]")["x"] == plain["x"]


@pytest.mark.parametrize(
    "text", ["", "d", "2d6+", "2 3", "1d0", "d1!", "2d6!5", "2d6x3", "2d6kh1kl1", "200000d6", "2d٦"]
)
def test_bad_dice_text_is_refused_and_quoted(text):
    with pytest.raises(RuleError, match=repr(text).replace("+", r"\+")):
        notation.terms(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("die({'a': -1})", "the weight of 'a' must be 0 or more"),
        ("die({})", "at least one face"),
        ("roll(2, 6, explode=7)", "takes the face that adds a die"),
        ("roll(2, 6, explode=True)", "takes the face that adds a die"),
        ("roll(2, {'a': 1})", "is no number"),
        ("roll(None)", "takes dice text"),
    ],
)
def test_bad_dice_fail_on_their_line(text, words):
    error = failure(f"none = None\nx = {text.replace('None', 'none')}")
    assert words in error.message and error.line == 2


def test_a_shuffle_gives_each_order_alike_and_keeps_the_list():
    rules = (
        "from random import shuffle, seed\nseed(7)\na = b = [1, 2, 3]\nshuffle(a)\n"
        "holder = [a]\nshuffle(holder[0])\noutcome = 100 * b[0] + 10 * b[1] + b[2]"
    )
    truth = {float("".join(order)): 1 / 6 for order in itertools.permutations("123")}
    check_solved(engine("exact", rules)[0].solve({}), truth)
    check_sample(sampled(*engine("native", rules)), truth)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("random.random()", stats.uniform()),
        ("random.uniform(2, 5)", stats.uniform(2, 3)),
        ("random.gauss(1, 2)", stats.norm(1, 2)),
    ],
)
def test_a_number_with_a_fraction_follows_its_law_and_exact_declines_it(text, law):
    rules = f"import random\noutcome = {text}"
    values = np.array(list(sampled(*engine("native", rules)).elements()))
    assert stats.kstest(values, law.cdf).pvalue > 1e-3
    assert not compare(*build(rules, ["outcome"])).replayed
    with pytest.raises(Declined, match="a fraction"):
        engine("exact", rules)[0].solve({})
