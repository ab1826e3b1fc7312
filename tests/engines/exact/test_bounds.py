"""An extreme that is called proven after a few passes must still stand after many."""

from unittest.mock import patch

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sweep.engines.exact.push.walk import Horizon
from sweep.engines.exact.solve import attempts
from sweep.engines.interface import Declined
from tests.engines.exact.support import QUIET, fill, solve

FORMS = {
    "VAR": ["x", "y", "x", "y"],
    "TERM": [
        *("1", "die(2)", "n", "-1", "die([-1, 1])", "randint(-1, 0)", "roll(2, 2)", "(n > 5)"),
        *("(TERM - TERM)", "(n // 6)", "(n % 7)", "(TERM * TERM)", "min(TERM, 6)", "-TERM"),
        *("max(TERM, -6)", "(TERM if n > 5 else TERM)", "(TERM / 2)", "(TERM or TERM)"),
        *("wait()", "again()", "tick()", "sum(die(2) for _ in range(2))", "abs(5 - n)"),
    ],
    "LINE": [
        *("VAR += TERM", "VAR = TERM", "VAR -= TERM", "VAR = VAR", "x, y = y, x", "tick()"),
        *("VAR = min(VAR + 1, 6)", "VAR = (VAR + 1) % 7", "if VAR > 5:\n LINE", "drop()"),
        *("if chance(0.5):\n LINE", "VAR = VAR + TERM"),
    ],
}
GAME = """
def wait():
    k = 0
    while chance(0.3):
        k += 1
    return min(k, 7)
def again():
    return 1 + again() if chance(0.3) else 0
def tick():
    global y
    y += 1
    return die(2)
def drop():
    global x
    x -= n > 5
x = y = n = 0
while chance(0.3):
    n += 1
    LINE
    LINE
LINE
"""


def followed(rules, horizon):
    """The solution at this horizon, with no attempt to go further."""
    alone = {"MAX_REMAINDER": 2, "RELATIVE": float("inf"), "SEARCH": 0, "FIRST_HORIZON": horizon}
    alone["vouched"] = lambda series, solution, prizes: solution
    with patch.multiple(attempts, **alone), patch("sweep.engines.exact.push.walk.INNER", 1):
        return solve(rules, ["x", "y"], states=3000)


@settings(max_examples=30, **QUIET)
@given(st.data())
def test_a_proven_extreme_is_never_passed(data):
    rules = fill(data.draw, FORMS, GAME, 3)
    try:
        near, far = followed(rules, Horizon(0.05, 2)), followed(rules, Horizon(2e-5, 4))
    except Declined:
        assume(False)
    for (least, greatest), early, late in zip(near.proven, near.values, far.values, strict=True):
        assert not least or early[0] == late[0]
        assert not greatest or early[-1] == late[-1]
