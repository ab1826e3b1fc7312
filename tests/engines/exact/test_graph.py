"""Loops that are solved on their graph of states, against closed forms and against passes."""

import math
import random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import csgraph, csr_matrix

from sweep.engines.exact.graph import chain
from sweep.engines.interface import Declined
from sweep.graphs import components
from sweep.model.kinds import Flag
from sweep.model.records import Record
from tests.engines.exact.support import QUIET, close, fill, mean, shares, solve

RUINS = {
    "a count": """
        chips, x = 50, 0
        while 0 < chips < 100:
            x += 1
            chips += die([-1, 1])
    """,
    "a sum, and two ways out": """
        chips = 50
        x = 0
        while True:
            chips = chips + 1 if chance(0.5) else chips - 1
            x = 1 + x
            if chips == 0 or chips == 100:
                break
    """,
    "a function": """
        def bet():
            global x
            x += 1
            return 1 if die(2) == 1 else -1
        x, purse = 0, {"chips": 50}
        while purse["chips"] % 100:
            purse["chips"] += bet()
    """,
}


def ruined_at(turn, start=50, goal=100):
    """Feller's formula for the chance that a fair game ends at 0 on this turn."""
    angles = np.arange(1, goal) * math.pi / goal
    return math.fsum(np.cos(angles) ** (turn - 1) * np.sin(angles) * np.sin(angles * start)) / goal


@pytest.mark.parametrize("rules", RUINS.values(), ids=RUINS)
def test_a_long_gamblers_ruin_has_its_whole_distribution(rules):
    solution = solve(rules)
    found = shares(solution)
    assert mean(solution) == close(2500)
    for turn in (400, 1000, 1894, 20_000, 60_000):
        assert found[turn] == close(2 * ruined_at(turn), rel=1e-9)
    assert (min(found), found[50], solution.proven) == (50, close(2.0**-49), ((True, False),))
    assert not any(turn % 2 for turn in found)


def test_a_reward_on_only_some_edges():
    rules = "chips, x = 10, 0\nwhile 0 < chips < 20:\n up = die(2) - 1\n x += up\n chips += 2*up-1"
    assert mean(solve(rules)) == close(10 * 10 / 2)


def test_a_slow_game_that_counts_nothing():
    rules = "chips = 30\nwhile 0 < chips < 100:\n chips += die([-1, 0, 1])\nx = chips"
    solution = solve(rules)
    assert (shares(solution), solution.proven) == (close({0: 0.7, 100: 0.3}), ((True, True),))


def test_a_game_that_is_sure_to_be_too_long_is_declined():
    rules = "chips, x = 50, 0\nwhile 0 < chips < 100:\n x += 1\n chips += die([-1, 1])"
    with pytest.raises(Declined, match="line 2: in some games, no end after 20,000 steps"):
        solve(rules, steps=20_000)


def test_a_least_value_whose_probability_underflows_is_not_passed_over():
    slow = "at = x = 0\nwhile at < 80:\n x += 1\n at += 2 if chance(1e-9) else die([0, 1, 1, 1])"
    solution = solve(slow)
    assert not solution.proven[0][0] or min(shares(solution)) == 40


PIGS = {
    "a turn is a function": """
        def turn(score):
            pot = 0
            while pot < 20 and score + pot < 100:
                face = die(6)
                if face == 1:
                    return 0
                pot += face
            return pot
        a = b = 0
        while a < 100 and b < 100:
            a += turn(a)
            if a < 100:
                b += turn(b)
        x = a >= 100
    """,
    "a turn is a loop": """
        mine = theirs = seat = 0
        while True:
            pot = 0
            while pot < 20 and mine + pot < 100:
                face = die(6)
                if face == 1:
                    pot = 0
                    break
                pot += face
            if mine + pot >= 100:
                break
            mine, theirs, seat = theirs, mine + pot, 1 - seat
        x = seat == 0
    """,
    "one loop": """
        scores = [0, 0]
        seat = pot = 0
        while scores[seat] + pot < 100:
            if pot < 20:
                face = die(6)
                if face > 1:
                    pot += face
                    continue
            else:
                scores[seat] += pot
            pot = 0
            seat = 1 - seat
        x = seat == 0
    """,
}


@pytest.mark.parametrize(
    "way", [pytest.param(way, marks=[pytest.mark.slow] * ("loop" in way)) for way in PIGS]
)
def test_pig_with_both_holding_at_twenty(way):
    """Neller and Presser give 0.5347."""
    assert shares(solve(PIGS[way], [Record("x", Flag())]))[1] == pytest.approx(0.5347, abs=5e-5)


FORMS = {
    "SUM": ["x", "y", "x", "x"],
    "GAIN": ["1", "1", "die(2)", "at", "2", "-1", "(at == 1)", "wait()", "0.5", "die([0, 3])"],
    "TEST": ["chance(0.5)", "at == 1", "at > 1", "chance(0.25)", "side == 1"],
    "LINE": [
        *("SUM += GAIN", "at = (at + die(2)) % 4", "SUM = SUM + GAIN", "SUM -= GAIN"),
        *("if TEST:\n LINE", "if TEST:\n LINE\nelse:\n LINE", "if TEST:\n break", "tick()"),
        *("if at == 0:\n at = 1\n y += 1", "at = min(at + die(2) - 1, 3)", "at = x % 2"),
        *("while chance(0.1):\n at = (at + 1) % 4", "if TEST:\n continue"),
    ],
    "LAST": ["pass", "pass", "x = min(x, 3)", "y = at + side", "x -= at", "y = 0"],
}
GAME = """
def wait():
    k = 0
    while chance(0.1):
        k = 1 - k
    return k
def tick():
    global x
    x += die(2)
x, y, at, side = die([0, 0, 1]) * GAIN_AT_FIRST, 0, 0, die(2)
while chance(0.4):
    LINE
    LINE
LAST
"""


@settings(max_examples=20, **QUIET)
@given(st.data(), st.sampled_from("01"), st.sampled_from([16, 1024]))
def test_the_graph_gives_what_passes_give(data, first, slow):
    rules = fill(data.draw, FORMS, GAME.replace("GAIN_AT_FIRST", first), 2)
    records = data.draw(st.sampled_from([["x"], ["x"], ["y"], ["x", "y"], ["at"]]))
    try:
        with patch("sweep.engines.exact.push.walk.FIRST_TRY", math.inf):
            expected = solve(rules, records, states=5000)
    except Declined:
        assume(False)
    with patch.object(chain, "SLOW", slow):
        found = solve(rules, records, states=5000)
    for series in range(len(records)):
        ours, theirs = shares(found, series), shares(expected, series)
        for value in ours.keys() | theirs.keys():
            assert ours.get(value, 0) == pytest.approx(theirs.get(value, 0), rel=1e-11, abs=1e-15)
        for end, pick in enumerate((min, max)):
            assert found.proven[series][end] >= expected.proven[series][end]
            assert not found.proven[series][end] or pick(ours) == pick([*ours, *theirs])


@pytest.mark.parametrize("seed", range(20))
def test_components_are_scipys_and_in_order(seed):
    rng = random.Random(seed)
    matrix = csr_matrix([[rng.random() < 0.05 for _ in range(30)] for _ in range(30)])
    found = np.array(components(matrix.indptr.tolist(), matrix.indices.tolist()))
    _, expected = csgraph.connected_components(matrix, connection="strong")
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()
    sources, targets = matrix.nonzero()
    assert (found[targets] <= found[sources]).all()
