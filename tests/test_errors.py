import pickle

import pytest

from sweep.errors import (
    ConfigError,
    Place,
    Problem,
    RuleError,
    SweepError,
    did_you_mean,
    printable,
)

PROBLEM = Problem("no such name", Place("game.yaml", 12, 7, "  x = oops"), "spell it")


def pointed_at(place):
    *_, line, caret = str(Problem("wrong", place)).split("\n")
    return line[caret.index("^") :]


def test_a_problem_shows_the_place_the_line_and_the_fix():
    assert str(PROBLEM).split("\n") == [
        "game.yaml:12:7: no such name",
        " 12 |   x = oops",
        "    |       ^",
        "  fix: spell it",
    ]


def test_a_config_error_lists_every_problem_and_exits_with_2():
    error = ConfigError(Problem("one"), Problem("two", Place("f")))
    assert str(error) == "one\n\nf:1:1: two"
    assert (error.exit_status, SweepError.exit_status) == (2, 1)


@pytest.mark.parametrize("before", ["", "\t\t", "\x1b[31m", "x" * 5000])
def test_the_caret_stays_under_its_column(before):
    place = Place("f", 3, len(before) + 1, f"{before}oops{'y' * 5000}")
    assert pointed_at(place).startswith("oops")
    assert len(str(Problem("wrong", place))) < 400


@pytest.mark.parametrize(("before", "width"), [("龍🎲", 4), ("e\u0301", 1)])
def test_the_caret_allows_for_wide_and_combining_characters(before, width):
    assert Place("f", 3, 3, f"{before}oops").quote()[1] == f"   | {' ' * width}^"


def test_control_characters_are_spelt_out():
    assert printable("a\x1b[2J\r\u202e\ud800é\n") == "a\\x1b[2J\\r\\u202e\\ud800é\n"
    assert "\x1b" not in str(Problem("\x1b", Place("\x1b", text="\x1b"), "\x1b"))


@pytest.mark.parametrize("error", [ConfigError(PROBLEM, PROBLEM), RuleError("no", 3)])
def test_errors_cross_between_processes(error):
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_rule_error_names_its_line_if_it_has_one():
    assert (str(RuleError("no", 3)), str(RuleError("no"))) == ("line 3: no", "no")


def test_the_nearest_word_is_offered_whatever_its_case():
    assert did_you_mean("PLAYRES", ["plays", "Players"]) == "did you mean `Players`?"
    assert did_you_mean("zebra", ["players"]) == ""
