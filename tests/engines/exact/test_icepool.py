"""Mechanics that icepool, an independent exact calculator, can also work out."""

import pytest
from icepool import Deck, Die, d, d6, d10, d20, multiset_function
from icepool import map as map_dice

from tests.engines.exact.support import close, mean, shares, solve


@multiset_function
def sums(hands):
    return hands[0].sum(), hands[1].sum()


def difference(deal):
    return sums(deal).map(lambda a, b: a - b, star=True)


MECHANICS = {
    "a big sum": ("x = roll(40, 6)", lambda: 40 @ d6),
    "keep the highest": ("x = roll(20, 10, highest=5)", lambda: d10.highest(20, 5)),
    "disadvantage": ("x = roll(2, 20, lowest=1)", lambda: d20.lowest(2)),
    "fudge dice": ("x = roll(4, [-1, 0, 1])", lambda: 4 @ Die([-1, 0, 1])),
    "uneven faces": (
        "x = roll(6, [0, 0, 1, 1, 2, 5], highest=3)",
        lambda: Die([0, 0, 1, 1, 2, 5]).highest(6, 3),
    ),
    "a rolled number of dice": ("x = roll(die(4), 6)", lambda: d(4) @ d6),
    "counting hits": ("x = sum(die(10) >= 8 for _ in range(12))", lambda: 12 @ (d10 >= 8)),
    "the middle die": ("x = pool(5, 8)[2]", lambda: d(8).middle(5)),
    "the largest set": (
        "v = pool(7, 6)\nx = max(v.count(face) for face in v)",
        lambda: d6.pool(7).largest_count(),
    ),
    "mixed dice": (
        "x = sum(sorted(die(sides) for sides in (4, 6, 8, 10, 12))[-2:])",
        lambda: map_dice(lambda *v: sum(sorted(v)[-2:]), d(4), d6, d(8), d10, d(12)),
    ),
    "rerolled ones": ("x = 1\nwhile x == 1:\n x = die(8)", lambda: d(8).reroll([1], depth="inf")),
    "a die that explodes thrice": (
        "x = 0\nfor _ in range(4):\n face = die(6)\n x += face\n if face < 6:\n  break",
        lambda: d6.explode(depth=3),
    ),
    "the sum of a hand": (
        "x = sum(Bag(list(range(1, 14)) * 4).draw(5))",
        lambda: Deck(range(1, 14), times=4).deal(5).sum(),
    ),
    "the longest straight": (
        "v = set(Bag(list(range(9)) * 3).draw(5))\n"
        "x = max(n for n in range(1, 6) for low in v if set(range(low, low + n)) <= v)",
        lambda: Deck(range(9), times=3).deal(5).largest_straight(),
    ),
    "two hands from one deck": (
        "deck = Bag(list(range(5)) * 3)\nx = sum(deck.draw(3)) - sum(deck.draw(2))",
        lambda: difference(Deck(range(5), times=3).deal((3, 2))),
    ),
}


@pytest.mark.parametrize(("rules", "peer"), MECHANICS.values(), ids=MECHANICS)
def test_the_whole_distribution_is_icepools(rules, peer):
    die = peer()
    expected = {value: ways / die.denominator() for value, ways in die.items() if ways}
    assert shares(solve(rules)) == close(expected)


def test_the_best_five_of_twenty_dice():
    assert mean(solve("x = roll(20, 10, highest=5)")) == close(45.19059741117)
