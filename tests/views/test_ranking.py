import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from sweep.api import load
from sweep.config.load import load_targets
from sweep.errors import UsageError
from sweep.views.rank.ranking import rank
from tests.views.tables import CASES, COIN, config_file, dictated, played, true_republic

HALF = "targets: {want: {won_rate: {min: 0.4, max: 0.6}}"


def test_the_republics_leaders_are_the_published_ones(tmp_path):
    ranking = rank(load(true_republic(tmp_path)))
    first, second = (ranking[ranking["rank"] == place] for place in (1, 2))
    fixed = ["ministries_per_player", "gains_per_ministry"]
    assert first[fixed].drop_duplicates().to_numpy().tolist() == [[3, 4]]
    assert first.players.tolist() == [3, 4, 5, 6]
    assert set(first.verdict) == {"meets"}
    assert set(ranking[ranking.worst_miss == 0]["rank"]) == {1}
    assert second[fixed].drop_duplicates().to_numpy().tolist() == [[3, 3]]
    assert second.worst_miss.tolist() == pytest.approx([0.0082] * 4, abs=5e-5)


def test_the_solved_republic_ranks_as_its_closed_form_does(tmp_path):
    solved = rank(load(played(tmp_path, CASES / "peoples_republic.yaml", method="exact")))
    pd.testing.assert_frame_equal(solved, rank(load(true_republic(tmp_path))), atol=1e-11)


def test_the_columns_are_rank_dials_wanted_and_standing(tmp_path):
    assert list(rank(load(true_republic(tmp_path)))) == [
        *("rank", "players", "ministries_per_player", "gains_per_reform", "gains_per_ministry"),
        *("balance_coop_rate", "miss", "worst_miss", "verdict"),
    ]


def by_hand(rows, across, adjust):
    """The ranking for `random_sweep`, worked out one cell at a time in fractions."""

    def standing(row):
        rate, turns = (Fraction(row[name]).limit_denominator() for name in WANTED)
        low, high = Fraction(row["a"], 10), Fraction(6, 10)
        miss = max(low - rate, rate - high, 0) + 2 * max((4 - turns) / 4, (turns - 8) / 8, 0)
        return miss, abs(rate - (low + high) / 2) + 2 * abs(turns - 6) / 6

    def values(row, names):
        return tuple(row[name] for name in names)

    fixed = [name for name in "abcd" if name not in across + adjust]
    cases = list(dict.fromkeys(values(row, across) for row in rows))
    settings = []
    for setting in dict.fromkeys(values(row, fixed) for row in rows):
        own = [row for row in rows if values(row, fixed) == setting]
        choices = [[row for row in own if values(row, across) == case] for case in cases]
        if all(choices):
            taken = [min(choice, key=standing) for choice in choices]
            misses, off = zip(*map(standing, taken), strict=True)
            settings.append(((max(misses), sum(misses), sum(off)), taken))
    settings.sort(key=lambda setting: setting[0])
    return [
        (place, *values(row, "abcd"), float(standing(row)[0]), float(key[0]))
        for place, (key, taken) in enumerate(settings, 1)
        for row in taken
    ]


WANTED = ("won_rate", "turns_mean")


@pytest.mark.parametrize("seed", range(25))
def test_any_rows_in_any_order_rank_as_brute_force_says(tmp_path, seed):
    dice = random.Random(seed)
    names = dice.sample("abcd", 4)
    across, adjust = names[: dice.randint(0, 2)], names[2 : dice.randint(2, 4)]
    config = f"""\
dials: {{a: [3, 1, 2], b: [y, x], c: [0.5, 2, 1], d: [true, false]}}
targets:
  want: {{won_rate: {{min: a / 10, max: 0.6}}, turns_mean: {{min: 4, max: 8, weight: 2}}}}
  across: [{", ".join(across)}]
  adjust: [{", ".join(adjust)}]
"""
    # Few values make many ties.
    rates = [dice.randint(0, 8) / 10 for _ in range(36)]
    turns = [dice.choice([3, 5, 6, 7, 10]) for _ in range(36)]
    frame = load(dictated(tmp_path, config, won_rate=rates, turns_mean=turns))
    some = frame.sample(frac=0.85, random_state=seed)
    expected = by_hand(some.sort_index().to_dict("records"), across, adjust)
    ranking = rank(some.reset_index(drop=True))
    whole = ranking[np.isfinite(ranking.worst_miss)]
    assert expected and whole.index.tolist() == list(range(len(expected)))
    found = whole[["rank", *"abcd", "miss", "worst_miss"]].itertuples(index=False)
    assert [tuple(row) for row in found] == [pytest.approx(row) for row in expected]


@pytest.mark.parametrize(
    ("want", "column", "value", "miss"),
    [
        ("{min: 0.5}", "won_rate", 0.2, 0.3),
        ("{min: 0.5, weight: 3}", "won_rate", 0.2, 0.9),
        ("{max: 0.3}", "won_rate", 0.1 + 0.2, 0),
        ("{max: 0.3}", "won_rate", 0.3 + 1e-10, 1e-10),
        ("{max: 20}", "turns_mean", 25, 0.25),
        ("{min: -4}", "turns_mean", -6, 0.5),
        ("{max: 0}", "turns_median", 3, 3),
    ],
)
def test_a_miss_is_scaled_by_the_bound_unless_it_is_a_rates(tmp_path, want, column, value, miss):
    table = dictated(tmp_path, f"targets: {{want: {{{column}: {want}}}}}", **{column: [value]})
    assert rank(load(table)).miss.item() == pytest.approx(miss, rel=1e-5, abs=0)


@pytest.mark.parametrize(
    ("low", "value", "high", "verdict"),
    [
        (0.4, 0.5, 0.6, "meets"),
        (0.39, 0.45, 0.5, "unsure"),
        (0.3, 0.35, 0.4, "unsure"),
        (0.1, 0.5, 0.9, "unsure"),
        (0.61, 0.7, 0.8, "misses"),
        (-math.inf, 0.9, math.inf, "unsure"),
    ],
)
def test_the_verdict_follows_the_interval(tmp_path, low, value, high, verdict):
    table = dictated(tmp_path, HALF + "}", won_rate=[value], won_rate_lo=[low], won_rate_hi=[high])
    assert rank(load(table)).verdict.item() == verdict


def test_a_failed_cell_never_wins(tmp_path):
    config = "dials: {a: [1, 2, 3]}\n" + HALF + "}"
    table = dictated(tmp_path, config, won_rate=[None, 0.5, 1], error=[None, "no end", None])
    ranking = rank(load(table))
    assert ranking.a.tolist() == [3, 1, 2]
    assert ranking.miss.tolist() == [pytest.approx(0.4), math.inf, math.inf]
    assert set(ranking.verdict) == {"misses"}


def test_a_setting_without_a_cell_for_some_case_ranks_last(tmp_path):
    config = "dials: {players: [2, 3], a: [1, 2], b: [7]}\nrequire: [players + a > 3]\n"
    config += HALF + ", across: [players], adjust: [b]}"
    ranking = rank(load(dictated(tmp_path, config, won_rate=[0, 0.5, 1])))
    assert ranking[["rank", "players", "a"]].to_numpy().tolist() == [
        *([1, 2, 2], [1, 3, 2], [2, 2, 1], [2, 3, 1])
    ]
    assert ranking.b.tolist() == [7, 7, pd.NA, 7]
    assert ranking.verdict.tolist()[2:] == ["misses", "meets"]


def test_bounds_see_constants_derived_names_and_options(tmp_path):
    config = """\
constants: {slack: {short: 1, long: 2}, steps: [0, 0, 100]}
dials: {board: {options: {short: [1, 2], long: [1, 2, 3, 4]}}, pace: [2, 2.5]}
derived: {twice: 2 * len(board)}
require: [pace == 2 or board_name == 'long']
targets:
  want:
    turns_mean: {max: "twice + slack[board_name] + board[-1] + (steps[pace] if pace == 2 else 0)"}
"""
    ranking = rank(load(dictated(tmp_path, config, turns_mean=[214, 342, 56])))
    assert ranking.miss.tolist() == [1, 2, 3]


def test_dials_may_be_the_index_and_users_may_add_columns(tmp_path):
    frame = load(true_republic(tmp_path))
    mine = frame.assign(notes=[1, "a", *[None] * (len(frame) - 2)]).set_index("players")
    pd.testing.assert_frame_equal(rank(mine), rank(frame))


def test_an_edited_config_gives_new_targets_and_constants(tmp_path):
    config = "constants: {goal: 0.2}\ndials: {a: [1, 2]}\ntargets: {want: {won_rate: {max: goal}}}"
    frame = load(dictated(tmp_path, config, won_rate=[0.1, 0.9]))
    edited = config_file(tmp_path, COIN + config.replace("0.2", "0.8").replace("max", "min"))
    ranking = rank(frame, *load_targets(edited))
    assert ranking.a.tolist() == [2, 1]
    assert ranking.miss.tolist() == pytest.approx([0, 0.7])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("dials: {aa: [1]}\n" + HALF + ", across: [aa]}", "no dial `aa`"),
        ("dials: {b: [1]}\ntargets: {want: {won_rate: {max: 1 / b}}}", "nothing called `b`"),
        ("dials: {a: [1]}\ntargets: {want: {won_rate: {max: 1 / a}}}", "a=0: division by zero"),
        ("dials: {a: [1]}\ntargets: {want: {won_rate: {min: a, max: 0.5}}}", "above `max`"),
    ],
)
def test_targets_that_dont_fit_the_table_are_refused(tmp_path, edit, message):
    frame = load(dictated(tmp_path, "dials: {a: [0, 1]}", won_rate=[0, 0]))
    with pytest.raises(UsageError, match=message):
        rank(frame, *load_targets(config_file(tmp_path, COIN + edit)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.iloc[:0], "no rows"),
        (lambda frame: frame.drop(columns="players"), "lost the dial `players`"),
        (lambda frame: frame.drop(columns="balance_coop_rate"), "no column of numbers"),
        (lambda frame: frame.assign(players=9), "no cell"),
        (lambda frame: pd.DataFrame(frame.to_dict()), "attrs"),
        (lambda frame: frame.players, "DataFrame"),
        (lambda frame: "game.parquet", "DataFrame"),
    ],
)
def test_a_frame_that_cant_be_ranked_says_why(tmp_path, change, message):
    with pytest.raises(UsageError, match=message):
        rank(change(load(true_republic(tmp_path))))


def test_a_table_without_targets_says_how_to_give_some(tmp_path):
    with pytest.raises(UsageError, match="--targets CONFIG"):
        rank(load(dictated(tmp_path, "")))


def test_a_hundred_thousand_cells_rank(tmp_path):
    config = "dials: {p: 1..10, a: 1..1000, b: 1..10}\n"
    config += "targets: {want: {won_rate: {min: 0.999}}, across: [p], adjust: [b]}"
    rates = np.random.default_rng(1).random((10, 1000, 10))
    ranking = rank(load(dictated(tmp_path, config, won_rate=rates.ravel())))
    assert ranking.a.tolist()[::10] == (np.argsort(-rates.max(axis=2).min(axis=0)) + 1).tolist()
