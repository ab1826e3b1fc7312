"""A trial that fails on a sheet's value names its place, and no other failure does."""

from pathlib import Path

import pytest

from sweep.config.load import load_config
from sweep.runner.blame import blamed
from tests import runs

pytestmark = pytest.mark.usefixtures("workdir")

SHEET = "Cards\nName,Cost,Bonus,Kind\nImp,1,,fire\nGiant,{},,{}\nYeti,4,2,ice\nWolf,2,,ice\n"
SUM = "x = sum(c.cost + (c.bonus or 0) for c in t)"
COST = "t.csv, row 4, column B (cost): the trial fails on "


def game(rules, cost=3, kind="fire", **keys):
    Path("t.csv").write_text(SHEET.format(cost, kind))
    return runs.game(rules, tables={"t": "t.csv"}, **keys)


@pytest.mark.parametrize(
    ("rules", "cost", "kind", "said"),
    [
        (SUM, "5g", "fire", [COST + "`5g`"]),
        (SUM, "", "fire", [COST + "this empty cell"]),
        (
            "c = die(t)\nx = 1 if c.bonus is None and die(2) == 1 else 9 // c.cost",
            0,
            "ice",
            [COST + "`0`"],
        ),
        (
            "x = {'fire': 1, 'ice': 2}[die(t).kind]",
            3,
            "fyre",
            ["t.csv, row 4, column D (kind): the trial fails on `fyre`"],
        ),
        ("x = [1, 2, 3][die(4) - 1] if die(t).cost else 0", "5g", "fire", []),
        ("x = 1 // (die(6) - 1) if die(t).bonus is None else 1 // (die(3) - 1)", 3, "ice", []),
    ],
)
def test_the_value_is_found(rules, cost, kind, said):
    assert blamed(load_config(game(rules, cost, kind)), 0) == said


@pytest.mark.parametrize("method", ["sample", "exact"])
def test_a_run_names_it(method):
    assert COST in runs.run(game(SUM, "5g", method=method), jobs=1, engine="python").failures()
