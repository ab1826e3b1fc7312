"""Short bands, `highest`, `levels`, and `adjust` as a mapping, on a full grid."""

import itertools

import numpy as np
import pytest

import sweep
from sweep.errors import ConfigError
from sweep.views.rank.answer import Answer
from sweep.views.rank.ranking import rank_results
from tests.views.tables import dictated, results_of

BANDS = {"easy": (0.6, 0.7), "hard": (0.3, 0.4)}
LEVELS = """\
dials: {box: 1..6, players: [2, 3, 4], dice: 1..3, wall: 1..3}
targets:
  levels: {easy: {won_rate: 60%..70%}, hard: {won_rate: 0.3..0.4}}
  across: [players]
  adjust: ADJUST
"""


def ranked(folder, config, **columns):
    return sweep.rank(sweep.load(dictated(folder, config, **columns)))


def miss(rate, level):
    return max(BANDS[level][0] - rate, rate - BANDS[level][1], 0)


def brute_force(rates, follows):
    """The least worst and then mean miss, over every set-up table that `follows` allows."""
    cases = [{"level": level, "players": p} for level in BANDS for p in range(3)]
    choices = []
    for names in follows:
        keys = [tuple(case[name] for name in names) for case in cases]
        distinct = sorted(set(keys))
        picks = itertools.product(range(3), repeat=len(distinct))
        choices.append([[pick[distinct.index(key)] for key in keys] for pick in picks])
    found = []
    for dice, wall in itertools.product(*choices):
        rows = zip(cases, dice, wall, strict=True)
        misses = [miss(rates[case["players"], d, w], case["level"]) for case, d, w in rows]
        found.append((max(misses), sum(misses) / len(misses)))
    return min(found)


@pytest.mark.parametrize(
    ("adjust", "follows"),
    [
        ("{dice: players, wall: level}", [["players"], ["level"]]),
        ("{dice: level, wall: level}", [["level"], ["level"]]),
        ("{dice: [players, level], wall: level}", [["players", "level"], ["level"]]),
    ],
)
def test_each_setting_gets_the_best_table_that_adjust_allows(adjust, follows, tmp_path):
    rates = np.random.default_rng(3).random((6, 3, 3, 3))
    ranking = ranked(tmp_path, LEVELS.replace("ADJUST", adjust), won_rate=rates.ravel())
    assert list(ranking.columns[:3]) == ["rank", "level", "box"]
    assert ranking.worst_miss.is_monotonic_increasing
    for box, rows in ranking.groupby("box"):
        assert rows.level.tolist() == ["easy"] * 3 + ["hard"] * 3
        best = brute_force(rates[box - 1], follows)
        assert (rows.miss.max(), rows.miss.mean()) == pytest.approx(best)
        for dial, names in zip(("dice", "wall"), follows, strict=True):
            assert (rows.groupby(names)[dial].nunique() == 1).all()


def test_a_list_lets_each_line_take_its_own_best(tmp_path):
    rates = np.random.default_rng(4).random((6, 3, 3, 3))
    table = dictated(tmp_path, LEVELS.replace("ADJUST", "[dice, wall]"), won_rate=rates.ravel())
    for row in sweep.rank(sweep.load(table)).itertuples():
        own = rates[row.box - 1, row.players - 2].ravel()
        assert row.miss == pytest.approx(min(miss(rate, row.level) for rate in own))
    lines = [
        line.split()[:2] for line in Answer(rank_results(results_of(table))).text().split("\n")
    ]
    start = lines.index(["level", "players"]) + 2
    assert lines[start : start + 6] == [[level, p] for level in BANDS for p in "234"]


@pytest.mark.parametrize(("word", "order"), [("highest", [3, 1, 4, 2]), ("lowest", [4, 1, 3, 2])])
def test_an_aim_orders_only_the_settings_that_miss_equally(word, order, tmp_path):
    config = f"dials: {{a: 1..4}}\ntargets: {{want: {{won_rate: 0.4..0.6, turns_mean: {word}}}}}"
    ranking = ranked(tmp_path, config, won_rate=[0.5, 0.7, 0.41, 0.6], turns_mean=[5, 9, 6, -2])
    assert ranking.a.tolist() == order
    assert ranking.verdict.tolist() == ["meets"] * 3 + ["misses"]


def test_a_levels_band_replaces_the_common_one_and_its_ends_may_be_expressions(tmp_path):
    config = """\
dials: {n: [2], wall: 1..3}
targets:
  want: {turns_mean: 2 * n..3 * n}
  levels: {short: {won_rate: {max: 1}}, long: {turns_mean: "10..12"}}
  adjust: {wall: level}
"""
    ranking = ranked(tmp_path, config, won_rate=[0.5] * 3, turns_mean=[8, 11, 5])
    assert ranking.wall.tolist() == [3, 2]
    assert ranking.miss.tolist() == [0, 0]


def test_without_levels_a_dial_may_be_called_level(tmp_path):
    config = """\
dials: {level: [1, 2], players: [1, 2], wall: [1, 2]}
targets: {want: {won_rate: 0.5..1}, across: [level, players], adjust: {wall: level}}
"""
    ranking = ranked(tmp_path, config, won_rate=[0.6, 0.45, 0.1, 0.6, 0.7, 0.1, 0.7, 0.75])
    assert ranking.wall.tolist() == [2, 2, 1, 1]


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        ("want: {won_rate: 0.5}", "write `10..14`"),
        ("want: {won_rate: higest}", "did you mean `highest`"),
        ("want: {won_rate: 40..60}", "for percent, write `40%`"),
        ("want: {turns_mean: 14..10}", "swap"),
        ("want: {won_rate: highest, turns_mean: lowest}", "only one column"),
        ("levels: {easy: {won_rate: highest}}", "move it under `want`"),
        ("levels: {easy: }", "has no bands"),
        ("across: a", "lacks `want`"),
        ("want: {won_rate: 0..1}, adjust: {a: level}", "no `levels`"),
        ("want: {won_rate: 0..1}, adjust: {a: b}", "not under `across`"),
        ("want: {won_rate: 0..1}, across: b, adjust: {a: []}", "follows nothing"),
    ],
)
def test_a_mistake_is_named(targets, words, tmp_path):
    with pytest.raises(ConfigError) as caught:
        dictated(tmp_path, f"dials: {{a: [1], b: [1]}}\ntargets: {{{targets}}}")
    assert words in str(caught.value)
