"""A record's `when`: expressions, lists that pick entries, and lists that don't."""

from pathlib import Path

import pytest

from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.errors import ConfigError
from sweep.trace.trial import trace
from tests.runs import afresh, game, rows, run, scripted

pytestmark = pytest.mark.usefixtures("workdir")

RULES = """
    def above(value, floor=0):
        return value > floor
    a = die(6)
    if a > 3:
        high = a
    pair = [a, 7 - a]
    even = [a % 2 == 0, False]
    seats = [1, 0]
"""
RECORDS = {
    "high": {"kind": "number", "when": "above(floor=n, value=a) and high != 5"},
    "pair": {"kind": "number", "size": 2, "when": "even"},
    "seats": {"kind": "flag", "size": 2, "when": "len(seats) > 0"},
}
EXACT = {
    **{"high_mean": 5, "high_counted": 1 / 3},
    **{"pair_0_mean": 4, "pair_1_mean": None, "pair_counted": 1 / 2},
    **{"seats_0_rate": 1, "seats_1_rate": 0, "seats_counted": 1},
}


def test_every_engine_counts_what_when_picks():
    game(RULES, RECORDS, dials={"n": [3]}, trials=2000)
    [solved], [native] = afresh(method="exact"), afresh(engine="native")
    assert {name: solved[name] for name in EXACT} == pytest.approx(EXACT)
    for name, value in EXACT.items():
        assert native[name] == (value and pytest.approx(value, rel=0.1))
    assert [native] == afresh(engine="python", jobs=1)


def test_an_expression_is_compiled_with_the_rules():
    game(RULES, {key: RECORDS[key] for key in ("high", "seats")}, dials={"n": [3]})
    assert run(engine="native").replayed == 0
    assert rows()[0]["high_values"] == [4, 6]


def test_a_python_model_may_use_its_results_and_its_inputs():
    source = """
        def play(rng):
            a = rng.die(6)
            return {"a": a, "pair": [a, 7 - a]} | ({"high": a} if a > 3 else {})
    """
    records = {
        "high": {"kind": "number", "when": "a > n and high != 5"},
        "pair": {"kind": "number", "size": 2, "when": "[x > 4 for x in pair]"},
    }
    run(scripted(source, records, dials={"n": [3, 0]}), jobs=1)
    sound, failed = rows()
    assert sound["high_values"] == [4, 6]
    assert sound["pair_0_values"] == sound["pair_1_values"] == [5, 6]
    assert "play() returned no `high`" in failed["error"]


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("die(6) > 3", "die() uses chance"),
        ("outer()", "uses chance"),
        ("y > 1", "nothing is called `y`"),
        ("x = 1", "to compare, write `==`"),
    ],
)
def test_a_bad_condition_is_refused_at_its_line(when, words):
    rules = "def inner(): return die(2)\ndef outer(): return inner()\nx = 1"
    game(rules, {"x": {"kind": "number", "when": when}})
    with pytest.raises(ConfigError) as caught:
        load_config("game.yaml")
    assert words in str(caught.value)
    assert "game.yaml:9:" in str(caught.value)


@pytest.mark.parametrize("method", ["sample", "exact"])
def test_a_condition_that_fails_names_its_line(method):
    run(game("x = die(n)", {"x": {"kind": "number", "when": "1 / (x - 2)"}}), method=method)
    assert [(row["error"] or "")[:6] for row in rows()] == ["", "line 7", "line 7"]


def test_an_edited_condition_is_not_met_by_old_rows():
    for when, values in (("x > 4", [5, 6]), ("x > 5", [6])):
        run(game(record={"x": {"kind": "number", "when": when}}, dials={"n": [1]}), method="exact")
        assert rows()[0]["x_values"] == values


@pytest.mark.parametrize("how", [{"method": "exact"}, {"engine": "native"}], ids=str)
@pytest.mark.parametrize(
    ("condition", "shape", "advice"),
    [
        ("[x > 3]", {}, "`any(...)`"),
        ("{'a': x > 3}", {}, "`any(...)`"),
        ("[1, 0]", {"size": 2}, "`len(...) > 0`"),
        ("[x, 1]", {"per": "card"}, "`set(...)`"),
        ("[True]", {"size": 3}, "True or False for each"),
        ("[True] * 3", {"per": "card"}, "True or False for each"),
        ("[1] * (x - 1)", {}, ""),
        ("[True, x > 3]", {"size": 3}, ""),
    ],
)
def test_a_list_that_could_mean_two_things_fails_the_cell(condition, shape, advice, how):
    rules = f"x = die(6)\nc = {condition}\ny = {'[x, x]' if shape else 'x'}"
    game(rules, {"y": {"kind": "number", "when": "c", **shape}}, dials={"n": [1]}, trials=50)
    error = afresh(**how)[0]["error"]
    assert advice in error if advice else error is None


@pytest.mark.parametrize("how", [{"method": "exact"}, {"engine": "native"}, {"engine": "python"}])
def test_a_value_is_worked_out_where_it_counts_and_leaves_its_namesake_alone(how):
    records = {
        "x": {"kind": "number", "value": "12 // x", "when": "x"},
        "next": {"kind": "number", "value": "x + n"},
    }
    game("x = die([0, 3, 4])", records, dials={"n": [1]}, trials=200)
    [row] = afresh(**how)
    assert (row["x_values"], row["next_values"]) == ([3, 4], [1, 4, 5])
    lines = []
    trace(load_config("game.yaml"), 0, "next == 5", lines.append)
    assert sorted(lines[-1].splitlines()[-2:]) == ["  next = 5", "  x = 3"]


def test_trace_follows_an_expression():
    game("x = die(1000)\ny = x", {"y": {"kind": "number", "when": "x > 998"}}, dials={"n": [1]})
    config, lines = load_config("game.yaml"), []
    trace(config, 0, None, lines.append)
    assert lines[-1].splitlines()[-1] == "  y is not counted, as x > 998 is false"
    trace(load_config("game.yaml", Overrides(10_000)), 0, "y > 0", lines.append)
    assert lines[-1].splitlines()[-1] in ("  y = 999", "  y = 1000")


def test_a_condition_keeps_its_own_line_when_the_rules_have_a_file():
    Path("rules.py").write_text("x = die(2)\n" * 9)
    Path("game.yaml").write_text(
        "model:\n  rules: rules.py\n  record: {x: {kind: flag, when: x / 0}}"
    )
    run(method="exact")
    assert rows()[0]["error"].startswith("line 3")
