"""Chi-squared tests of each chance function, against odds counted by brute force."""

from collections import Counter
from itertools import combinations, permutations, product
from math import comb

import pytest
from scipy.stats import chisquare

from sweep.chance.bag import Bag
from sweep.chance.dice import Chance
from sweep.chance.stream import Stream, seed_word, trial_state

TRIALS = 12_000
LEAST_P = 1e-4
D6 = range(1, 7)


def p_value(call, ways):
    """Each sample starts a trial's stream, as in a sweep."""
    key = seed_word(0)
    seen = Counter(call(Chance(Stream(trial_state(key, t)))) for t in range(TRIALS))
    ways = Counter(ways)
    assert seen.keys() <= ways.keys()
    expected = {value: TRIALS * n / ways.total() for value, n in ways.items()}
    bins = {value: value if n >= 10 else "rare" for value, n in expected.items()}
    observed, wanted = Counter(), Counter()
    for value, name in bins.items():
        observed[name] += seen[value]
        wanted[name] += expected[value]
    return chisquare([observed[name] for name in wanted], list(wanted.values())).pvalue


def sums(n, faces):
    ways = Counter([0])
    for _ in range(n):
        before, ways = ways, Counter()
        for total, face in product(before, faces):
            ways[total + face] += before[total]
    return ways


def draw_twice(chance):
    bag = Bag("aabc")
    return chance.draw(bag), chance.draw(bag)


CASES = {
    "die": (lambda c: c.die(20), range(1, 21)),
    "faces": (lambda c: c.die([0, 0, 1, "skull"]), [0, 0, 1, "skull"]),
    "two dice in turn": (lambda c: (c.die(6), c.die(6)), product(D6, D6)),
    "a die that needs rejection": (lambda c: c.die(3 * 2**60) % 3, range(3)),
    "randint": (lambda c: c.randint(-3, 7), range(-3, 8)),
    "chance": (lambda c: c.chance(0.3), {True: 3, False: 7}),
    "roll": (lambda c: c.roll(3, 6), sums(3, D6)),
    "roll of faces": (lambda c: c.roll(4, [-1, 0, 0, 1]), sums(4, [-1, 0, 0, 1])),
    "highest": (
        lambda c: c.roll(4, 6, highest=3),
        [sum(dice) - min(dice) for dice in product(D6, repeat=4)],
    ),
    "lowest": (lambda c: c.roll(2, 20, lowest=1), map(min, product(range(1, 21), repeat=2))),
    "pool": (lambda c: tuple(c.pool(3, 6)), [tuple(sorted(d)) for d in product(D6, repeat=3)]),
    "a full handful": (lambda c: c.roll(12, 6), sums(12, D6)),
    "a handful and one": (lambda c: c.roll(13, 6), sums(13, D6)),
    "exactly 32 bits": (lambda c: c.roll(32, [0, 1]), {k: comb(32, k) for k in range(33)}),
    "33 bits": (lambda c: c.roll(33, [0, 1]), {k: comb(33, k) for k in range(34)}),
    "dice over 32 bits": (lambda c: c.roll(2, 5 * 2**32) % 5, range(5)),
    "draw": (draw_twice, permutations("aabc", 2)),
    "draw a hand": (lambda c: tuple(c.draw(Bag("aaabbcd"), 3)), combinations("aaabbcd", 3)),
    "draw from a deck": (lambda c: tuple(c.draw(Bag(range(7)), 2)), combinations(range(7), 2)),
    "shuffled": (lambda c: tuple(c.shuffled("abcd")), permutations("abcd")),
}


@pytest.mark.parametrize("name", CASES)
def test_outcomes_come_up_as_often_as_they_should(name):
    assert p_value(*CASES[name]) > LEAST_P


def test_a_slightly_loaded_die_would_be_caught():
    assert p_value(lambda c: 6 if c.chance(0.04) else c.die(6), D6) < LEAST_P
