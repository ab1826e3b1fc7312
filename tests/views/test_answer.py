import pytest

from sweep.views.rank.answer import Answer
from sweep.views.rank.ranking import rank_results
from tests.views.tables import CASES, dictated, played, results_of, true_republic

HALF = "targets: {want: {won_rate: {min: 0.4, max: 0.6}}"
TWO = "dials: {a: [1, 2]}\n" + HALF + "}"


def lines_of(table):
    return Answer(rank_results(results_of(table))).text().splitlines()


def said(table):
    return " ".join(" ".join(lines_of(table)).split())


def noisy(folder, config, rates, margin):
    low, high = ([rate + side for rate in rates] for side in (-margin, margin))
    return dictated(folder, config, won_rate=rates, won_rate_lo=low, won_rate_hi=high)


def test_the_answer_reads_as_a_set_up_table(tmp_path):
    table = true_republic(tmp_path)
    text = said(table)
    assert text.startswith("One of 12 settings meets the targets for every value of players.")
    assert "Keep fixed: ministries_per_player = 3 gains_per_ministry = 4 Set up: players" in text
    assert "2 3 3 5, 5, 3, 3 misses by 0.0082" in text
    assert "noise" not in text
    assert max(map(len, lines_of(table))) <= 80


def test_a_thousand_trials_cant_separate_the_republics_leaders(tmp_path):
    text = said(played(tmp_path, CASES / "peoples_republic.yaml", trials=1000))
    assert "noise can't separate the leaders" in text
    assert "--method exact, or more trials (--trials 10000)" in text


def test_when_nothing_meets_the_targets_the_nearest_is_shown(tmp_path):
    text = said(dictated(tmp_path, TWO, won_rate=[0.1, 0.65]))
    assert text.startswith("No setting meets the targets. The nearest misses by 0.05.")
    assert "Keep fixed: a = 2" in text


@pytest.mark.parametrize(
    ("rates", "warning"),
    [
        ([0.5, 0.7], None),
        ([0.5, 0.45], None),
        ([0.1, 0.2], None),
        ([0.5, 0.61], "can't separate"),
        ([0.1, 0.12], "can't separate"),
        ([0.41, 0.9], "leaves it open"),
        ([0.39, 0.9], "leaves it open"),
    ],
)
def test_noise_is_mentioned_only_where_it_could_change_the_answer(tmp_path, rates, warning):
    text = said(noisy(tmp_path, TWO, rates, 0.02))
    assert warning in text if warning else "noise" not in text


def test_an_exact_tie_is_not_noise(tmp_path):
    assert "noise" not in said(dictated(tmp_path, TWO, won_rate=[0.2, 0.2]))


def test_a_setting_with_no_cell_for_some_case_says_so(tmp_path):
    config = "dials: {players: [2, 3], a: [1, 2]}\nrequire: [players + a > 3]\n"
    text = said(dictated(tmp_path, config + HALF + ", across: [players]}", won_rate=[0, 0.5, 1]))
    assert "2 1 no cell" in text
    assert "Ranked last, with no cell for some value of players: 1 setting." in text


def test_there_is_no_leader_when_every_cell_failed(tmp_path):
    text = said(dictated(tmp_path, TWO, error=["no end"] * 2))
    assert text.startswith("No setting can be ranked")
    assert "Keep fixed" not in text


def test_a_long_set_up_table_keeps_the_cases_that_miss(tmp_path):
    config = "dials: {players: 1..50}\n" + HALF + ", across: [players]}"
    text = said(dictated(tmp_path, config, won_rate=[0.5] * 49 + [0.9]))
    assert "50 0.9 misses by 0.3" in text
    assert "shows 24 of its 50 rows" in text
