"""Searches towards targets, on games whose true figures have closed forms."""

import hashlib
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.errors import UsageError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.search.numeric import near_exp, near_log, solved
from sweep.targets.bands import Estimates
from sweep.views.rank.answer import Answer
from sweep.views.rank.ranking import rank_results
from sweep.views.terminal.show import describe_rows
from tests import runs
from tests.runs import CHECKPOINTS, TABLE, afresh, game, rows, run
from tests.views.tables import results_of

pytestmark = pytest.mark.usefixtures("workdir")

# The chance of a win is power / (power + wall * players), and a game lasts length + 3.5 turns.
RULES = """
power = dice * {"bow": 2, "axe": 3, "club": 1}[weapon] + skill
won = chance(power / (power + wall * players))
turns = length + die(6)
"""
RECORD = {"won": "flag", "turns": "number"}
DIALS = {
    "players": "2..3",
    "dice": "1..20",
    "wall": "1..40",
    "weapon": ["bow", "axe", "club"],
    "skill": {"from": 0, "to": 2, "step": 0.1},
    "length": "0..wall",
}
BANDS = {"easy": (0.7, 0.8), "hard": (0.35, 0.45)}
TARGETS = {
    "want": {"turns_mean": "6..7"},
    "levels": {name: {"won_rate": f"{low}..{high}"} for name, (low, high) in BANDS.items()},
    "across": ["players"],
    "adjust": {"dice": "players", "wall": "level"},
}


def fort(**keys):
    keys = {"dials": DIALS, "targets": TARGETS, "trials": 4000, "search": 300} | keys
    return game(RULES, RECORD, **keys)


def words(table=TABLE):
    return " ".join(Answer(rank_results(results_of(table))).text().split())


def reproduces():
    return reproduce(TABLE, True, Progress(quiet=True))[0]


def plainly(row, dials):
    """The row of a run with no search, of that one cell and with as many trials."""
    text = Path("game.yaml").read_text(encoding="utf-8")
    Path("plain.yaml").write_text(text[: text.index("\nsearch:")], encoding="utf-8")
    sets = (f"{name}={row[name]}" for name in dials)
    return afresh("plain.yaml", *sets, trials=row["trials"])[0]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """The table of a search of the fort on one core."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("fort"))
        return run(fort(), jobs=1).path.absolute()


def test_the_leader_truly_meets_the_targets_and_has_every_trial(searched):
    table = sweep.load(searched)
    assert len(table) <= 300
    assert not table.duplicated(list(DIALS)).any()
    assert table.trials.median() == 500
    leader = sweep.rank(table).query("rank == 1")
    assert list(zip(leader.level, leader.players, strict=True)) == [
        (level, players) for level in BANDS for players in (2, 3)
    ]
    for row in leader.itertuples():
        power = row.dice * {"bow": 2, "axe": 3, "club": 1}[row.weapon] + row.skill
        low, high = BANDS[row.level]
        assert low <= power / (power + row.wall * row.players) <= high
        assert (row.length, row.trials, row.verdict) == (3, 4000, "meets")
    assert leader.groupby("players").dice.nunique().max() == 1
    assert leader.groupby("level").wall.nunique().max() == 1


def test_the_views_say_how_much_was_seen(searched):
    grid = 2 * 20 * 3 * 21 * sum(wall + 1 for wall in range(1, 41))
    seen = f"The search played 300 of the grid's {grid:,} cells"
    assert seen in describe_rows(results_of(searched))
    assert f"{seen}, so there may be better settings" in words(searched)
    lengths = sweep.load(searched).length  # of which only 3 works
    assert f"length 3 {lengths.min()}..{lengths.max()}" in words(searched)


def test_any_number_of_jobs_gives_the_same_table_and_it_reproduces(searched):
    run(fort(), jobs=2)
    assert rows() == rows(searched)
    assert reproduces()


def test_every_machine_plays_the_same_cells(searched):
    """A better method may change this digest. Another processor, system or NumPy may not."""
    cells = [[row[name] for name in (*DIALS, "trials")] for row in rows(searched)]
    assert hashlib.sha256(repr(cells).encode()).hexdigest()[:12] == "e88016300687"


def test_a_row_is_that_of_a_plain_run(searched):
    fort()
    by_trials = {row["trials"]: row for row in rows(searched)}
    assert sorted(by_trials) == [500, 2000, 4000]
    for row in by_trials.values():
        assert plainly(row, DIALS) == row


def test_a_second_search_reuses_the_first(searched):
    first = run(fort(search=150))
    again = run()
    assert (first.reused, again.reused, again.trials) == (0, 150, 0)
    assert run(fort()).reused > 75
    assert rows() == rows(searched)


@pytest.mark.slow
def test_a_killed_search_resumes_to_the_same_table():
    fort(trials=400_000)
    with runs.started("run", "game.yaml") as process:
        runs.wait_until(lambda: list(CHECKPOINTS.glob("*-2000-*.rows")), process)
    assert not TABLE.exists()
    assert run().reused > 0
    assert rows() == afresh()


@pytest.mark.parametrize("budget", [150, 10_000])
@pytest.mark.parametrize(
    "want",
    [
        {"won_rate": "0.49..0.51", "turns_mean": "highest"},
        {"won_rate": "0.97..1", "turns_mean": "6..7"},
    ],
)
def test_it_finds_the_leader_of_the_full_grid(budget, want):
    dials = {"players": [2], "dice": "1..8", "wall": "1..10", "weapon": ["bow", "club"]}
    keys = {"dials": dials | {"skill": [0], "length": "0..4"}, "targets": {"want": want}}
    full = sweep.rank(sweep.run(game(RULES, RECORD, **keys, trials=4000), out="full.parquet"))
    found = sweep.rank(sweep.run("game.yaml", search=budget))
    if budget < 800:  # among the near equals, it may have missed the luckiest
        assert found.worst_miss[0] == pytest.approx(full.worst_miss[0], abs=0.01)
        assert found.length[0] == full.length[0]
    else:
        pd.testing.assert_frame_equal(found[full.columns][:1], full[:1])
        assert found.trials.mean() < 2000


def leader(rules, record, dials, want, cells):
    keys = {"dials": dials, "targets": {"want": want}, "method": "exact", "search": cells}
    return sweep.rank(sweep.run(game(rules, record, **keys), jobs=1)).iloc[0]


def test_it_leaves_rates_that_are_1_all_around():
    dials = {"a": "0..3000", "b": "0..3000", "idle": "1..50"}
    won, want = "won = die(100) + a + b > 100", {"won_rate": "0.3..0.4"}
    first = leader(won, {"won": "flag"}, dials, want, 300)
    assert 30 <= first.a + first.b <= 40


def test_it_follows_a_bands_edge_to_the_highest():
    # Of all boxes whose sides add up to 180 at most, the cube is the largest.
    rules, want = "sides, size = a + b + c, a * b * c", {"sides_mean": "170..180"}
    dials, record = dict.fromkeys("abc", "1..200"), dict.fromkeys(("sides", "size"), "number")
    first = leader(rules, record, dials, want | {"size_mean": "highest"}, 600)
    assert 0.98 * 60**3 <= first.size_mean <= 60**3


def test_it_tells_many_words_apart():
    powers = {f"hero{n}": n * 37 % 101 for n in range(40)}
    dials = {"hero": {"options": powers}, "a": "1..300", "b": "1..300"}
    record = dict.fromkeys(("sum", "gap"), "number")
    want = {"sum_mean": "400..401", "gap_mean": "20..21"}
    first = leader("sum, gap = a + b + 3 * hero, a - b", record, dials, want, 500)
    assert 400 <= first.a + first.b + 3 * powers[first.hero] <= 401
    assert 20 <= first.a - first.b <= 21


def test_a_damaged_list_of_cells_is_refused(searched):
    table = sweep.load(searched)
    table.attrs["sweep"]["search"]["dials"]["wall"]["values"] = [1]
    with pytest.raises(sweep.SweepError, match="list of cells is damaged"):
        sweep.rank(table)


def test_with_nothing_that_works_it_names_the_obstacles():
    want = {"won_rate": "0.4..0.6", "turns_mean": {"min": 60}}
    run(fort(targets={"want": want, "across": ["players"], "adjust": ["dice"]}, search=200))
    assert words().startswith("No setting that was played meets the targets")
    assert "hardest target was turns_mean: the nearest settings leave it too low" in words()
    assert "wall = 40 (highest); length = 40 (highest)" in words()
    assert "may lie among the rest" in words()


def test_the_luckiest_of_many_equal_cells_is_not_said_to_meet_the_targets():
    targets = {"want": {"x_rate": {"min": 0.505}}}
    keys = {"dials": {"n": "1..400"}, "targets": targets, "trials": 1000}
    game("x = chance(0.5 + 0 * n)", {"x": "flag"}, **keys)
    assert "meets" in set(sweep.rank(sweep.run("game.yaml", quiet=True)).verdict)
    assert "meets" not in set(sweep.rank(sweep.run("game.yaml", search=400, quiet=True)).verdict)


def test_a_widened_interval_is_wilsons():
    from scipy.stats import binomtest

    tests = [binomtest(hits, 200) for hits in (0, 3, 100, 200)]
    usual, wide = (
        np.array([test.proportion_ci(level, "wilson") for test in tests]).T
        for level in (0.95, 2 * NormalDist().cdf(4) - 1)
    )
    rates = np.array([test.statistic for test in tests])
    found = Estimates(rates, *usual).widened(4, True, np.ones(4, np.bool_))
    assert np.array(found[1:3]) == pytest.approx(wide, abs=1e-9)


def test_exact_cells_a_strict_rule_and_cells_that_fail():
    rules = "x = die(6) * a + 12 // (b - 4) + c - d"
    dials = dict.fromkeys("abcd", "0..12")
    targets = {"want": {"x_mean": "20..20.5"}}
    game(rules, dials=dials, require=["a + b + c + d == 14"], method="exact", targets=targets)
    table = sweep.run("game.yaml", search=60, quiet=True)
    assert (table.a + table.b + table.c + table.d == 14).all()
    assert table.error.notna().tolist() == (table.b == 4).tolist()
    assert table.error.notna().any()
    best = sweep.rank(table).iloc[0]
    assert 20 <= 3.5 * best.a + 12 // (best.b - 4) + best.c - best.d <= 20.5
    assert reproduces()


def test_a_baseline_a_sheet_and_a_target_on_each_card():
    Path("cards.csv").write_text("name,power\nimp,1\nogre,4\n", encoding="utf-8")
    rules = "won = {name: die(40) <= card.power * boost + bonus for name, card in cards.items()}"
    rules += "\nx = roll(2, 6) + bonus + len(tag)"
    dials = {"boost": "1..9", "bonus": "0..30", "card": {"each": "cards"}}
    game(
        rules,
        {"won": {"kind": "flag", "per": "card"}, "x": "number"},
        tables={"cards": {"file": "cards.csv", "key": "name"}},
        dials=dials,
        derived={"tag": "card * boost"},
        baseline={"bonus": 0},
        targets={"want": {"won_highest": "0.55..0.65", "x_mean_change": "11.5..12.5"}},
        trials=4000,
        search=60,
    )
    run()
    best = sweep.rank(sweep.load(TABLE)).iloc[0]
    assert (best.boost, best.bonus) == (3, 12)  # (4 * 3 + 12) / 40 is 0.6
    assert plainly(rows()[-1], dials) == rows()[-1]
    assert reproduces()


def test_values_that_the_compiled_code_has_not_met(monkeypatch):
    monkeypatch.setattr("sweep.config.sparse.cell_source.SAMPLED_CELLS", 1)
    dials = {"n": "1..50", "kit": {"options": {"a": [1], "b": [2.5, 3], "c": [4, 5, 6]}}}
    keys = {"dials": dials, "derived": {"tag": "kit_name * (n % 3)", "big": "2 ** n"}}
    keys |= {"targets": {"want": {"x_mean": "highest"}}, "search": 60}
    game("x = die(6) + sum(kit) + len(tag) + big % 7 + n", **keys)
    run()
    assert max(row["n"] for row in rows()) > 47  # too large for a machine word
    assert rows() == afresh(engine="python")


@pytest.mark.slow
def test_a_python_model_is_searched_in_its_workers():
    source = "def play(rng, a, b):\n    return {'x': a * b + rng.die(6)}"
    targets = {"want": {"x_mean": "94..95"}}
    runs.scripted(source, dials={"a": "1..30", "b": "1..30"}, targets=targets, search=120)
    best = sweep.rank(sweep.run("game.yaml", jobs=2)).iloc[0]
    assert best.a * best.b == 91
    assert reproduces()


def test_trials_are_those_that_the_search_played():
    fort(search=20, trials=400)
    table, trials = sweep.run("game.yaml", quiet=True), sweep.trials("game.yaml")
    found = trials.groupby(list(DIALS), sort=False, observed=True).won.agg(["size", "mean"])
    assert found["size"].tolist() == table.trials.tolist()
    assert found["mean"].tolist() == pytest.approx(table.won_rate.tolist())


def test_a_case_that_no_setting_can_serve_is_not_forgotten():
    dials = DIALS | {"length": {"by": "players", "values": {2: "0..4", 3: "5..9"}}}
    run(fort(dials=dials, search=40))
    assert words().startswith("No setting that was played has figures for every level and value")
    with pytest.raises(UsageError, match=r"raise `search\.cells`"):
        run(fort(search=1))


def test_the_portable_arithmetic():
    values = np.geomspace(1 / 250, 250, 50)
    assert near_log(values) == pytest.approx(np.log(values), rel=0.021)
    assert near_exp(near_log(values)) == pytest.approx(values)
    roots = np.random.default_rng(0).normal(size=(3, 5, 5))
    matrices, sides = roots @ roots.transpose(0, 2, 1) + np.eye(5), roots[..., :1]
    found = solved(np.concatenate([matrices, sides], axis=2))
    assert found == pytest.approx(np.linalg.solve(matrices, sides)[..., 0])
