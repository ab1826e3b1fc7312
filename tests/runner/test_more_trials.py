"""Raising `trials` plays only the new ones, and gives the rows of a fresh run."""

import shutil

import pytest

from sweep.runner.store import checkpoints
from tests.runs import CHECKPOINTS, afresh, game, rows, run

pytestmark = pytest.mark.usefixtures("workdir")

# `y` has too many values for a histogram, from about 10,000 trials on.
RULES = "x = roll(n, 6)\ny = randint(1, 10**9) / 7\nbig = x > 4"
RECORD = {"x": "number", "y": {"kind": "number", "when": "big"}, "big": "flag"}


def test_only_the_new_trials_are_played():
    run(game(RULES, RECORD, trials=9000))
    for trials, new in ((12_000, 3000), (12_001, 1), (10_000, 1000), (50, 50)):
        assert run(trials=trials).trials == 3 * new
        assert rows() == afresh(trials=trials)


def test_new_cells_and_new_trials_together():
    run(game(dials={"n": [2, 4]}), engine="python")
    assert run(game(dials={"n": "1..5"}, trials=300), engine="python").trials == 2 * 100 + 3 * 300
    assert rows() == afresh(engine="python")


@pytest.mark.parametrize(("cap", "new"), [(5000, 5000), (4000, 1000 + 6000), (1000, 4000 + 9000)])
def test_a_higher_cap_stops_each_cell_where_a_fresh_run_does(cap, new):
    # These need 38, 3,457 and 9,604 trials, and so stop at 1,000, 5,000 and 10,000.
    keys = {"dials": {"p": [0.001, 0.1, 0.5]}, "precision": {"x_rate": 0.01}}
    run(game("x = chance(p)", {"x": "flag"}, trials=cap, **keys), engine="python")
    assert run(trials=20_000, engine="python").trials == new
    assert rows() == afresh(trials=20_000, engine="python")


def test_solved_cells_are_not_solved_again():
    rules = "x = 0\nfor _ in range(n):\n    x = x * 6 + die(6)"
    run(game(rules, dials={"n": [1, 8]}, limits={"states": 1000}, method="auto"))
    again = run(trials=300)
    assert (again.reused, again.trials) == (1, 100)
    assert rows() == afresh(trials=300)


def test_a_failure_in_the_new_trials_is_that_of_a_fresh_run():
    assert run(game("x = n // (die(300) - 7)", trials=2), engine="python").failed.count == 0
    assert run(trials=3000, engine="python").failed.count == 3
    assert rows() == afresh(trials=3000, engine="python")


@pytest.mark.parametrize("loss", ["deleted", "damaged", "over the bound"])
def test_lost_tallies_cost_only_time(monkeypatch, loss):
    if loss == "over the bound":
        monkeypatch.setattr(checkpoints, "TALLY_BYTES", 10)
    run(game(), engine="python")
    kept = [*CHECKPOINTS.glob("*.tallies")]
    assert len(kept) == (loss != "over the bound")
    if loss == "damaged":
        kept[0].write_bytes(kept[0].read_bytes()[::-1])
    if loss == "deleted":
        shutil.rmtree(CHECKPOINTS.parent)
    assert run(trials=300, engine="python").trials == 900
    assert rows() == afresh(trials=300, engine="python")
