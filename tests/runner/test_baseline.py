"""Each cell's change from its baseline, against closed forms and the trials themselves."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import sweep
from sweep.config.load import load_config
from sweep.engines import paired
from sweep.errors import ConfigError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from tests.runner.test_schedule import unruly  # noqa: F401
from tests.runs import TABLE, afresh, game, rows, run, scripted

pytestmark = pytest.mark.usefixtures("workdir")

RULES = """
    first, second = die(6), die(6)
    x = max(first + bonus, second)
    big = x > 4
    part = x / 7
    who = "first" if first + bonus > second else "tie" if first + bonus == second else "second"
    both = [x, first][: 1 + big]
    seen = {first + bonus: big}
"""
RECORD = {
    "x": "number",
    "big": "flag",
    "part": {"kind": "number", "when": "big"},
    "who": ["first", "tie", "second"],
    "both": {"kind": "number", "size": 2},
    "seen": {"kind": "flag", "per": "face"},
}
KEYS = {"dials": {"bonus": [0, 1, 2], "n": [1, 2]}, "baseline": {"bonus": 0}}
ESTIMATES = ["x_mean", "big_rate", "part_mean", "who_tie_rate", "both_1_mean"]
PYTHON = {"engine": "python", "jobs": 1}


def config(**keys):
    return game(RULES, RECORD, **KEYS | keys)


def truth(bonus):
    """By listing the 36 rolls."""
    first, second = (dice.ravel() for dice in np.mgrid[1:7, 1:7])
    x = np.maximum(first + bonus, second)
    values = x, x > 4, x[x > 4] / 7, first + bonus == second, first[x > 4]
    return dict(zip(ESTIMATES, map(np.mean, values), strict=True))


def own_figures(row):
    kept = {name: value for name, value in row.items() if "_change" not in name}
    return kept | {"seen": [own_figures(key) for key in row["seen"]]} if "seen" in row else kept


def test_a_baseline_keeps_its_figures_and_each_change_is_the_difference_from_them():
    plain, found = afresh(config(baseline=None), **PYTHON), afresh(config(), **PYTHON)
    assert list(map(own_figures, found[:2])) == plain[:2]
    for row, base in zip(found, found[:2] * 3, strict=True):
        for name in ESTIMATES:
            assert row[f"{name}_change"] == pytest.approx(row[name] - base[name], abs=1e-14)
    ends = [value for name, value in found[0].items() if "_change" in name]
    assert len(ends) == 3 * 8 and set(ends) == {0}


def test_the_interval_of_a_mean_is_that_of_a_paired_t_test():
    trials = sweep.trials(config(), set={"n": 1}, engine="python")
    new, old = (trials[trials.bonus == bonus].x.to_numpy() for bonus in (2, 0))
    row = afresh(config(), "n=1", **PYTHON)[2]
    expected = stats.ttest_rel(new, old).confidence_interval()
    assert (row["x_mean_change_lo"], row["x_mean_change_hi"]) == pytest.approx(expected, rel=1e-6)


def test_intervals_cover_the_true_change_95_times_in_100():
    # Each value of `n` has a stream of its own, as another seed would.
    run(config(dials={"bonus": [0, 1], "n": "1..1000"}, trials=300))
    cells, keys = (sweep.load(TABLE, per=per).query("bonus == 1") for per in (None, "face"))
    cases = [(cells, name, truth(1)[name] - truth(0)[name]) for name in ESTIMATES]
    cases.append((keys.query("face == 3"), "seen_rate", 0))  # in no trial do both have this key
    for found, name, change in cases:
        covered = (found[f"{name}_change_lo"] <= change) & (change <= found[f"{name}_change_hi"])
        assert len(found) == 1000 and 0.925 < covered.mean() < 0.98, name


def test_a_change_that_no_trial_met_is_not_taken_for_none():
    rules = "x = die(10**6) <= bonus"
    row = afresh(game(rules, {"x": "flag"}, **KEYS), **PYTHON)[-1]
    assert row["x_rate_change"] == 0 and row["x_rate_change_lo"] < 2e-6 < row["x_rate_change_hi"]


def test_no_engine_or_split_shows_in_the_rows(unruly, monkeypatch):  # noqa: F811
    expected = afresh(config(), **PYTHON)
    monkeypatch.setattr(paired, "BLOCK_VALUES", 700)
    unruly()
    assert afresh(engine="native") == expected


def test_trials_that_the_native_engine_hands_back_are_paired_too():
    rules = "x = die(6) + bonus\nif x > 5:\n    x = 2**60 * x % 7"
    assert afresh(game(rules, **KEYS), engine="native") == afresh(**PYTHON)


def test_a_python_model_gives_the_rows_of_the_same_rules():
    expected = afresh(game("x = die(6) + bonus * die(2)", **KEYS), **PYTHON)
    source = "def play(rng, bonus):\n    return {'x': rng.die(6) + bonus * rng.die(2)}"
    assert afresh(scripted(source, **KEYS), jobs=1) == expected


def test_exact_rows_have_the_true_change():
    run(config(), "n=1", method="exact")
    for bonus, row in enumerate(rows()):
        for name in ESTIMATES:
            ends = [row[f"{name}_change{end}"] for end in ("", "_lo", "_hi")]
            assert ends == pytest.approx([truth(bonus)[name] - truth(0)[name]] * 3, abs=1e-12)
    faces = {key["key"]: key["rate_change"] for key in rows()[1]["seen"]}
    assert faces == pytest.approx({"2": 0, "3": 0, "4": 0, "5": 0, "6": 0, "7": None})
    assert afresh("game.yaml", "n=1", "bonus=2", method="exact") == rows()[2:]
    assert reproduce(TABLE, False, Progress())[0]


def test_auto_samples_a_cell_whose_baseline_exact_declines():
    rules = "x = 0\nfor _ in range(n):\n    x = x * 6 + die(6)"
    keys = {"dials": {"n": [1, 8]}, "baseline": {"n": 8}, "limits": {"states": 1000}}
    assert afresh(game(rules, **keys), method="auto", **PYTHON) == afresh(**PYTHON)
    solved = afresh(method="exact")[0]
    assert (solved["x_mean"], solved["x_mean_change"]) == (pytest.approx(3.5), None)


def test_a_baseline_that_set_leaves_out_is_still_played_and_reproduces():
    keys = {
        "dials": {"board": {"options": {"old": [1, 2], "new": [1, 5]}}, "bonus": [0, 1]},
        "derived": {"twice": "2 * bonus"},
        "baseline": {"board": "old", "bonus": 0},
    }
    whole = afresh(game("x = die(board) + twice", **keys), **PYTHON)
    run("game.yaml", "board=new", "bonus=1", **PYTHON)
    assert rows() == whole[3:] and whole[3]["x_mean_change"] > 3
    assert reproduce(TABLE, False, Progress())[0]
    Path("again.yaml").write_text(sweep.load(TABLE).attrs["sweep"]["config_resolved"])
    assert afresh("again.yaml", **PYTHON) == rows()


@pytest.mark.parametrize(
    ("keys", "rules", "why"),
    [
        ({"require": ["bonus > 0 or n == 1"]}, "x = die(6) + bonus", "rules out"),
        ({"dials": {"n": [1, 2], "bonus": "n - 1..2"}}, "x = die(6) + bonus", "rules out"),
        ({}, "x = die(6) // (bonus + 2 - n)", "bonus=0, n=2, fails"),
    ],
    ids=["require", "range", "failure"],
)
@pytest.mark.parametrize("method", ["sample", "exact"])
def test_with_no_baseline_the_changes_are_null_and_a_note_says_why(keys, rules, why, method):
    notes = " ".join(run(game(rules, **KEYS | keys), method=method, **PYTHON).notes())
    changed = [row for row in rows() if row["bonus"]]
    assert len(changed) == 4 and all(row["x_mean"] for row in changed)
    assert [row["x_mean_change"] is None for row in changed] == [row["n"] == 2 for row in changed]
    assert "no `_change` figures in 2 cells" in notes and why in notes


def test_work_is_reused_only_with_the_same_baseline():
    def written(old, **keys):
        dials = {"board": {"options": {"old": old, "new": [1, 5]}}}
        return game("x = die(board)", dials=dials, **{"baseline": {"board": "old"}} | keys)

    run(written([1, 2]), "board=new", **PYTHON)
    assert run("game.yaml", **PYTHON).reused == 1
    assert run(trials=300, **PYTHON).trials == 200 and rows() == afresh(trials=300, **PYTHON)
    assert run(written([1, 3]), **PYTHON).reused == 0
    assert run(written([1, 3], baseline={"board": "new"}), **PYTHON).reused == 0
    assert run(written([1, 3], baseline=None), **PYTHON).reused == 0


def test_precision_and_targets_may_name_a_change():
    keys = {"precision": {"x_rate_change": 0.01}, "trials": 10**5, "baseline": {"bonus": 0}}
    keys |= {"dials": {"bonus": [0, 1, 5]}, "targets": {"want": {"x_rate_change": {"min": 0.3}}}}
    run(game("x = die(10) + bonus > 8", {"x": "flag"}, **keys), **PYTHON)
    # The pairs differ with a chance p of 0.1 and 0.5, so they need 1.96² p (1 - p) / 0.01² trials.
    assert [row["trials"] for row in rows()] == [1000, 5000, 10_000]
    assert sweep.rank(sweep.load(TABLE)).bonus.iloc[0] == 5


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_size_of_the_numbers_changes_no_interval(unit):
    def ends(unit):
        rules = f"x = (die(6) + bonus * die(3)) * {unit!r}"
        row = afresh(game(rules, **KEYS), **PYTHON)[-1]
        return [row[f"x_mean_change{end}"] / unit for end in ("", "_lo", "_hi")]

    assert ends(unit) == pytest.approx(ends(1.0))


@pytest.mark.parametrize(
    ("baseline", "said"),
    [
        ({"bonsu": 0}, "did you mean `bonus`"),
        ({"life": 3}, "`life` is not a dial"),
        ({"bonus": 7}, "`bonus` is never `7`"),
        ({"bonus": "none"}, "`bonus` is never `none`"),
        ({"bonus": True}, "`bonus` is never `true`"),
        ({"bonus": [0, 1]}, "takes one value"),
        ({"bonus": "0..1"}, "takes one value"),
        ({"bonus": None}, "takes one value"),
        (["bonus"], "names with their values"),
    ],
)
def test_a_bad_baseline_is_refused_with_its_place(baseline, said):
    with pytest.raises(ConfigError, match=r"game.yaml:\d+:\d+") as caught:
        load_config(config(baseline=baseline, constants={"life": 3}))
    assert said in str(caught.value)
