"""Figures that are taken over a few rare games, against closed forms."""

import pytest

from sweep.engines.interface import Declined
from sweep.model.kinds import Flag, Number
from sweep.model.records import Record
from tests.engines.exact.support import close, mean, shares, solve

RUIN = """
chips = 5
turns = 0
while 0 < chips < goal:
    turns += 1
    chips += 1 if chance(p) else -1
won = chips == goal
lengths = [turns] if won else []
odd = turns % 4 == 1
"""
WHEN_WON = [Record("turns", Number(), when="won")]


def turns_to_win(p, goal, start=5):
    """The mean length of a gambler's ruin, given that it is won."""
    ratio = (1 - p) / p
    ends = [n * (ratio**n + 1) / (ratio**n - 1) for n in (goal, start)]
    return (ends[0] - ends[1]) / (1 - 2 * p)


def given(solution):
    return mean(solution) / sum(shares(solution).values())


@pytest.mark.parametrize("records", [WHEN_WON, [Record("lengths", Number(), size=1)]])
@pytest.mark.parametrize("goal", [15, 25])
def test_a_mean_over_rare_games_is_as_accurate_as_any(records, goal):
    solution = solve(RUIN, records, {"p": 0.2, "goal": goal})
    assert given(solution) == close(turns_to_win(0.2, goal), rel=1e-10)


@pytest.mark.parametrize("record", [Record("v", Flag(), size=1), Record("w", Number(), size=1)])
def test_an_entry_that_has_shown_only_zeros_is_followed_further(record):
    rules = "n = 0\nwhile chance(0.1):\n n += 1\nv = w = [n > 19] if n > 14 else []\nx = n"
    found = shares(solve(rules, [record]))
    assert found[1] / sum(found.values()) == close(1e-5, rel=1e-9)


@pytest.mark.parametrize("record", [*WHEN_WON, Record("odd", Flag(), when="won")])
def test_a_figure_over_games_that_cannot_be_followed_far_enough_is_declined(record):
    with pytest.raises(Declined, match=f"`{record.name}` is recorded in so few games"):
        solve(RUIN, [record], {"p": 0.2, "goal": 30}, steps=175)


def test_a_figure_over_games_too_rare_for_a_float_is_declined():
    with pytest.raises(Declined, match="`x` is recorded in so few games"):
        solve("x = roll(420, 6)\nlow = x < 424", [Record("x", Number(), when="low")])
