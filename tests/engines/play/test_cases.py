"""Games whose best play is known from elsewhere."""

import pytest

from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.engines.registry import build
from tests.engines.play.support import GAMES, mean

slow = pytest.mark.slow

# Neller and Presser (2004) give 0.5306 for Pig to 100, and OpenSpiel 0.61555855 for Pig to 20.
# Five alike is OEIS A096256. Each figure was also found by two independent solvers.
KNOWN = [
    ("pig", 0, 0.615558549805),
    pytest.param("pig", 1, 0.546150844167, marks=slow),
    pytest.param("pig", 2, 0.530592725274, marks=slow),
    ("pig_alone", 0, 2.663405480787),
    ("pig_alone", 1, 12.545232351955),
    ("shut_the_box", 0, 0.133936566453),
    ("shut_the_box", 1, 466473281 / 6530347008),
    ("red_and_black", 0, 1.0),
    ("red_and_black", 1, 2.624475548994),  # a player who saw the deck's order would get 4.04
    ("five_alike", 0, 0.046028642526),
    pytest.param("five_alike", 1, 0.261095016734, marks=slow),
    pytest.param("five_alike", 2, 70 / 3, marks=slow),
    ("noughts_and_crosses", 0, 1.0),
    pytest.param("blackjack", 0, -0.003334915963, marks=slow),  # by a memoised recursion
]


@pytest.mark.parametrize(("game", "cell", "known"), KNOWN)
def test_a_known_game(game, cell, known):
    assert mean(GAMES / f"{game}.yaml", cell) == pytest.approx(known, abs=1e-11)


@slow
@pytest.mark.parametrize(
    ("game", "dials", "known"),
    [("yahtzee", ("first=11", "last=13"), 47.2376472519), ("connect_four", ("width=4",), 0.0)],
)
def test_a_small_size_of_a_large_game(game, dials, known):
    """The figures are those of the C programs in `benchmarks/`."""
    config = load_config(GAMES / f"{game}.yaml", Overrides(sets=dials))
    solution = build("exact", config.model, config.cells, 0, config.limits).solve(
        config.cells.inputs(0)
    )
    assert solution.values[0] @ solution.probs[0] == pytest.approx(known, abs=1e-9)
