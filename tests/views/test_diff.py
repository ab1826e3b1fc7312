"""`sweep diff` names what was edited, and calls real only what chance can't explain."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import sweep
from sweep.config.load import load_config
from sweep.errors import UsageError
from sweep.runner.session import Options
from sweep.stats.significance import holm
from sweep.table.provenance import provenance, viewed_config
from sweep.views.diff.edits import Inputs, listed
from sweep.views.diff.result import Diff
from sweep.views.results import Results
from tests.cli.test_running import invoke
from tests.runner.test_baseline import ESTIMATES, RECORD, RULES, truth
from tests.runs import TABLE, game, run, scripted

pytestmark = pytest.mark.usefixtures("workdir")

PYTHON = {"engine": "python", "jobs": 1}
OLD = Path("old.parquet")
SHEET = "name,cost\nImp,1\nYeti,4\n=1+1,2\n"
CARDS = """
    hand = shuffled(list(cards))[:2]
    mana = die(6)
    played = {name: cards[name]["cost"] <= mana for name in hand}
    luck = die(20)
"""


def compared(old=OLD, new=TABLE, engine="python"):
    with Results.open(old) as was, Results.open(new) as now:
        return Diff(was, now, Options(engine=engine, jobs=1))


def cards(sheet, **keys):
    Path("cards.csv").write_text(sheet, encoding="utf-8")
    record = {"played": {"kind": "flag", "per": "card"}, "luck": "number"}
    usual = {"tables": {"cards": {"file": "cards.csv", "key": "name"}}, "dials": {}, "trials": 500}
    return game(CARDS, record, **usual | keys)


def test_an_edit_of_one_card_is_named_with_what_it_moved():
    run(cards(SHEET), **PYTHON)
    with pytest.raises(UsageError, match=r"no earlier game\.parquet"):
        invoke("diff", TABLE)
    run(cards(SHEET), seed=1, **PYTHON)
    run(cards(SHEET), **PYTHON)
    run(cards(SHEET.replace("Yeti,4", "Yeti,3")), **PYTHON)
    Path("cards.csv").unlink()
    said = invoke("diff", TABLE, "--out", "d.csv").stdout
    assert "Yeti: cost 4 → 3" in said and "seed" not in said and "in pairs" in said
    assert "1 of 4 figures" in said and "Imp" not in said
    with open("d.csv", encoding="utf-8", newline="") as file:
        found = {row["key"]: row for row in csv.DictReader(file)}
    assert list(found["Yeti"]) == [
        "column",
        "key",
        "old",
        "new",
        "change",
        "change_lo",
        "change_hi",
        "real",
    ]
    assert float(found["Yeti"]["change_lo"]) < 1 / 6 < float(found["Yeti"]["change_hi"])
    assert {key for key, row in found.items() if row["change"] == "0.0"} == {"", "Imp", "'=1+1"}


def test_it_says_plainly_when_nothing_moved():
    run(game(), out=OLD, **PYTHON)
    assert "No edit" in (said := invoke("diff", OLD, OLD).stdout) and "Nothing moved" in said
    run(seed=1, **PYTHON)
    assert "seed: 0 → 1" in (said := invoke("diff", OLD, TABLE).stdout)
    assert "Nothing really moved" in said
    run(game(dials={"n": [4]}), **PYTHON)
    assert "Nothing to compare" in invoke("diff", OLD, TABLE).stdout
    assert sweep.diff(OLD, TABLE).empty


@pytest.mark.parametrize("trials", [(300, 300), (100, 3000)], ids=str)
def test_two_seeds_look_different_once_in_20_however_many_cells(trials):
    rules = "x = roll(2, 6)\nrare = chance(0.03)\nskewed = (die(20) == 1) * die(9)"
    record = {"x": "number", "rare": "flag", "skewed": "number"}
    config = game(rules, record, dials={"n": "1..6000"})
    run(config, out=OLD, trials=trials[0])
    run(config, trials=trials[1], seed=1)
    # Each cell has a stream of its own, so these are 6,000 pairs of runs of 1 cell, or 300 of 20.
    scores = np.nan_to_num(compared().moves.score)
    for cells, least in ((1, 0.02), (20, 0.01)):
        alarms = np.mean([holm(own).any() for own in scores.reshape(-1, 3 * cells)])
        assert (least if trials[0] == trials[1] else 0) <= alarms < 0.07


def test_holm_steps_down():
    p_values = np.array([0.04, 0.012, 0.016, 0.026])  # against 0.05 / 4, / 3, / 2 and / 1
    assert list(holm(stats.norm.isf(p_values / 2))) == [False, True, True, False]


@pytest.mark.parametrize(
    "other",
    [{}, pytest.param({"trials": 1200}, marks=pytest.mark.slow), {"seed": 1}],
    ids=["paired", "more trials", "unpaired"],
)
def test_intervals_cover_the_true_change_95_times_in_100(other):
    keys = {"dials": {"n": "1..1000"}, "trials": 300}
    run(game(RULES, RECORD, constants={"bonus": 0}, **keys), out=OLD)
    run("game.yaml", "bonus=1", **other)
    found = sweep.diff(OLD, TABLE)
    assert found.attrs["edits"][0] == "bonus: 0 → 1"
    for name in ESTIMATES:
        own, change = found[found.column == name], truth(1)[name] - truth(0)[name]
        covered = (own.change_lo <= change) & (change <= own.change_hi)
        assert len(own) == 1000 and 0.925 < covered.mean() < 0.98, name


def test_a_paired_interval_is_that_of_a_paired_t_test():
    old = sweep.trials(game("x = die(6)", dials={}), **PYTHON).x
    run(out=OLD, **PYTHON)
    new = sweep.trials(game("x = max(2, die(6))", dials={}), **PYTHON).x
    run(**PYTHON)
    [row] = compared().table().to_pylist()
    expected = stats.ttest_rel(new, old).confidence_interval()
    assert (row["change_lo"], row["change_hi"]) == pytest.approx(expected, rel=1e-6)
    assert row["real"]


def test_a_table_that_its_config_no_longer_gives_is_not_paired():
    old = sweep.run(game("x = die(6)"), **PYTHON)
    new = sweep.run(game("x = max(2, die(6))"), **PYTHON)
    old.loc[1, "x_mean"] += 0.01
    found = Diff(Results.of_frame(old), Results.of_frame(new[::-1]), Options(engine="python"))
    assert list(found.moves.paired) == [True, False, True]


def test_exact_rows_differ_by_any_amount_beyond_rounding():
    record, keys = {"x": "number", "y": "flag"}, {"dials": {}, "method": "exact"}
    run(game("x = roll(3, 6) / 10\ny = chance(0.5)", record, **keys), out=OLD)
    run(game("x = die(6) / 10 + roll(2, 6) / 10\ny = chance(0.500001)", record, **keys))
    found = sweep.diff(OLD, TABLE)
    assert list(found.real) == [False, True] and found.change_lo[1] == pytest.approx(1e-6)
    sampled = sweep.run(game("x = roll(3, 6) / 10\ny = chance(0.8)", record, dials={}), **PYTHON)
    found = sweep.diff(OLD, sampled)
    assert list(found.real) == [False, True]
    assert found.change_hi[0] == pytest.approx(sampled.x_mean_hi[0] - 1.05)


def test_a_stored_python_model_is_never_run():
    source = "def play(rng, n):\n    open('ran', 'w')\n    return {'x': rng.die(6) + BONUS}"
    run(scripted(source.replace("BONUS", "0")), out=OLD, jobs=1)
    run(scripted(source.replace("BONUS", "2")), jobs=1)
    Path("ran").unlink()
    found = sweep.diff(OLD, TABLE)
    assert found.real.all() and not Path("ran").exists()
    assert found.attrs["edits"][0] == "game.py"


def test_cells_are_matched_by_their_dials_and_failures_are_told():
    run(
        game("x = roll(n, sides) // (4 - n)", constants={"sides": 6}, dials={"n": [3, 4, 1]}),
        out=OLD,
        **PYTHON,
    )
    run(game("x = roll(n, sides)", dials={"sides": [4, 6], "n": [1.0, 2, 4]}), **PYTHON)
    found = compared()
    table = found.table().to_pydict()
    assert (table["sides"], table["n"], table["old"][1]) == ([6, 6], [1, 4], None)
    notes = " ".join(found.notes)
    assert "1 cell failed in the old table" in notes and "new table has 4 cells of its 6" in notes


def edits(old, new):
    return listed(Inputs.as_run(old).edits_to(Inputs.as_run(new)))


def test_an_edit_that_a_flag_hides_is_told():
    run(cards(SHEET), "cards.Imp.cost=9", out=OLD, **PYTHON)
    run(cards(SHEET.replace("Imp,1", "Imp,2")), "cards.Imp.cost=9", **PYTHON)
    assert compared().edits == [
        "cards (cards.csv)",
        "  Imp: cost 1 → 2 (in the file, under a flag)",
    ]


def test_an_edit_of_the_targets_moves_the_answer():
    for out, band in ((OLD, "3..4"), (TABLE, "6..11")):
        run(game(method="exact", targets={"want": {"x_mean": band}}), out=out)
    assert compared().summary(80)[1:] == [
        "  targets.want.x_mean: 3..4 → 6..11",
        "",
        "The answer was: One of 3 settings meets the targets.",
        "It is now: 2 of 3 settings meet the targets. This one ranks first.",
        "The leading setting changed: n 1 → 2.",
        "The verdict changed in 3 of 3 cells.",
        "",
        "No figure moved: 3 figures compared, and no difference.",
    ]


@pytest.mark.parametrize(
    ("sheet", "keys", "expected"),
    [
        (SHEET, {"description": "Other words."}, []),
        (SHEET + "Ogre,5\n", {}, ["Ogre: added, with cost 5"]),
        (SHEET.replace("Imp,1\n", ""), {}, ["Imp: removed"]),
        (SHEET.replace("Imp,1", "Imp,"), {}, ["Imp: cost 1 → (empty)"]),
        ("name,cost,art\nYeti,4,a\nImp,1,b\n=1+1,2,c", {}, ["new column art", "the rows are in"]),
        (SHEET, {"constants": {"deck": {"a": [1, 2]}}}, ["deck: added, as {a: [1, 2]}"]),
        (SHEET, {"dials": {"n": "1..3"}, "trials": 9000}, ["dial n: added", "trials: 500 → 9,000"]),
    ],
)
def test_edits_are_told_in_the_designers_words(sheet, keys, expected):
    found = edits(load_config(cards(SHEET)), load_config(cards(sheet, **keys)))
    found = [line.strip() for line in found if line != "cards (cards.csv)"]
    assert [line[: len(start)] for line, start in zip(found, expected, strict=True)] == expected


def test_edits_of_rules_nested_values_and_rows_with_no_key():
    def config(sheet, rules, costs):
        Path("a.csv").write_text(sheet)
        constants = {"costs": costs, "read": ["p", "q"]}
        config = load_config(game(rules, tables={"a": "a.csv"}, constants=constants))
        return viewed_config(provenance(config))

    old = config("p,q\n1,1\n2,2\n3,3\n4,4", "y = 1\nx = die(6)", {"Imp": 1, "Yeti": 4})
    new = config("p,q\n2,2\n3,3\n4,5", "y = 1\n\nx = die(8)", {"Imp": 1, "Yeti": 3})
    assert edits(old, new) == [
        *("a (a.csv)", "  entry 3: q 4 → 5", "  old entry 1: removed"),
        *("rules", "  - x = die(6)", "  + x = die(8)", "costs.Yeti: 4 → 3"),
    ]
