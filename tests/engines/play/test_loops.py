"""Games that can return to a situation, ties, and the cells that best play must fail."""

import pytest

import sweep
from sweep.engines.kernels import compiled
from sweep.engines.paused.python_game import PythonGame
from sweep.errors import RuleError
from tests.engines.play.support import GAMES, distribution, mean, written

WAITING = """
    while choose(["wait", "go"]) == "wait":
        pass
    x = die(6)
"""


@pytest.mark.parametrize("aim", ["x", "-x"])
def test_waiting_for_nothing_ties_with_going_on_and_the_game_ends(aim, tmp_path):
    assert mean(written(tmp_path, WAITING, aim)) == pytest.approx(3.5)


@pytest.mark.parametrize(("gap", "taken"), [(1e-12, {0: 0.5, 1: 0.5}), (1e-8, {1: 1})])
def test_a_tie_is_within_a_relative_gap(gap, taken, tmp_path):
    path = written(tmp_path, "x = choose([0, 1])", f"1e-30 * (1 + x * {gap})")
    assert distribution(path) == taken


def test_a_free_reroll_waits_for_the_best_face(tmp_path):
    rules = "x = die(6)\nwhile choose([True, False]):\n    x = die(6)"
    assert distribution(written(tmp_path, rules)) == pytest.approx({6: 1})


def test_a_cost_for_each_reroll_is_a_reward_and_needs_no_state(tmp_path):
    rules = """
        def game():
            spent = 0
            while True:
                face = die(6)
                if choose(["keep", "again"]) == "keep":
                    return face - cost * spent
                spent += 1
        x = game()
    """
    # Keeping 5 or 6 gives 5.5, less two rerolls on average.
    path = written(tmp_path, rules, constants={"cost": 0.5}, limits={"states": 6})
    assert mean(path) == pytest.approx(4.5)


def test_what_only_a_record_reads_is_no_part_of_a_situation(tmp_path):
    rules = """
        x = 0
        seen = [0] * 7
        face = die(6)
        while choose([True, False]):
            face = die(6)
            x += 1
        seen[face] += 1
    """
    # To reroll a 6 costs nothing, so the seat stops at one roll in twelve.
    assert mean(written(tmp_path, rules, "face", limits={"states": 6})) == pytest.approx(11)


def test_a_loop_that_is_rarely_left_is_solved_to_full_precision(tmp_path):
    rules = """
        at = x = 0
        while not chance(1e-9 * (1 + at)):
            at = (at + choose([1, 2]) * die(2)) % 3
        x = at == 2
    """
    # From 0, 1 or 2, either step goes to each other square alike, and 2 is left thrice as often.
    assert mean(written(tmp_path, rules)) == pytest.approx(0.5, abs=1e-8)


def test_an_option_that_leads_into_an_endless_game_is_never_taken(tmp_path):
    rules = "x = choose([9, 1])\nwhile x == 9:\n    choose([1, 2])"
    assert distribution(written(tmp_path, rules)) == {1: 1}


def test_a_record_need_not_be_set_after_an_option_that_is_never_taken(tmp_path):
    rules = "won = choose([0, 1])\nif won:\n    x = die(2)"
    assert distribution(written(tmp_path, rules, "won")) == {1: 0.5, 2: 0.5}


def test_a_seat_may_cut_short_a_loop_that_pays_the_other(tmp_path):
    rules = "x = 0\nwhile choose([0, 1], 0) and choose([1, 0], 1):\n    x += 1"
    assert distribution(written(tmp_path, rules)) == {0: 1}


def test_two_aims_with_a_fixed_sum_are_opposed(tmp_path):
    text = (GAMES / "pig.yaml").read_text()
    (path := tmp_path / "pig.yaml").write_text(
        text.replace("aim: {versus: first_wins}", "aim: [first_wins, not first_wins]")
    )
    assert mean(path) == pytest.approx(0.615558549805, abs=1e-11)


PASSING = """
    seat = 0
    while choose(["pass", "lose"], seat) == "pass":
        seat = 1 - seat
    x = seat
"""


@pytest.mark.parametrize(
    ("rules", "aim", "complaint"),
    [
        ("x = 0\nwhile choose([0, 1]):\n    x += 1", "x", "`aim` has no bound"),
        ("x = 0\nwhile True:\n    x = choose([0, 1])", "x", "go on forever"),
        (PASSING, "x", "best play never ends"),
        (PASSING, "[x, 2 - 2 * x]", "no settled best play"),
        ("x = choose([0, 1], 2)", "x", "there is no seat 2"),
        ("x = choose([0, 1], 2)", "[x, x]", "there is no seat 2"),
        ("x = choose(range(die(2) - 1))", "x", "no options"),
        ("x = choose([0, 1])", "str(x)", "must give a number"),
        ("x = choose([0, 1])\nx += choose([0, 1], think=5)", "x", "can't mix"),
        ("x = 1\nwhile x % 7 and choose([0, 1]):\n    x += 7", "x % 5", "too large.*think=200"),
    ],
)
def test_a_cell_that_has_no_best_play_fails_with_the_reason(rules, aim, complaint, tmp_path):
    with pytest.raises(RuleError, match=complaint):
        mean(written(tmp_path, rules, aim, limits={"states": 50}))


def test_the_limit_counts_the_situations_in_which_a_seat_decides(tmp_path):
    rules = "a = die(6)\nx = choose([a, 3])\nx *= die(100)"
    assert mean(written(tmp_path, rules, limits={"states": 6})) == pytest.approx(4 * 50.5)
    with pytest.raises(RuleError, match="too large"):
        mean(written(tmp_path, rules, limits={"states": 5}))


def test_the_kernels_give_the_same_bits_compiled_or_not(monkeypatch, tmp_path):
    (path := tmp_path / "pig.yaml").write_text((GAMES / "pig.yaml").read_text().replace("20", "9"))
    quick = distribution(path)
    monkeypatch.setattr(compiled, "entry_of", lambda kernel: None)
    assert distribution(path) == quick


def test_the_range_of_a_record_is_known_beside_a_count_that_has_no_end(tmp_path):
    rules = """
        rolls, x = 1, die(6)
        while x < 6 and choose([True, False]):
            rolls += 1
            x = die(6) if chance(0.8) else 0
            if x == 0:
                break
    """
    record = {"x": "number", "rolls": "number"}
    path = written(tmp_path, rules, "x", record, method="exact")
    row = sweep.run(path, out=tmp_path / "t.parquet", quiet=True).iloc[0]
    # A reroll is worth 10/3, so 4 or more is kept. Each leads to another 4 times in 10.
    assert (row["x_min"], row["x_max"], row["rolls_min"]) == (0, 6, 1)
    assert row["rolls_mean"] == pytest.approx(1 + 0.5 / 0.6, abs=1e-10)


def test_a_fault_deep_in_a_game_is_worded_without_solving_it_again(monkeypatch, tmp_path):
    rules = """
        seen = []
        for turn in range(6):
            seen.append(choose([1, 2]) * die(3))
        x = 1 // (seen != [6, 4, 6, 2, 6, 6])
    """
    monkeypatch.setattr(PythonGame, "write_key", lambda *_: pytest.fail("it was solved again"))
    with pytest.raises(RuleError, match="line 5: division by zero"):
        mean(written(tmp_path, rules))


def test_tied_options_are_shared_whatever_their_order(tmp_path):
    for options in ("[0, 1, 1, 7]", "[7, 1, 0, 1]"):
        path = written(tmp_path, f"x = choose({options})", "x < 5")
        assert distribution(path) == pytest.approx({0: 1 / 3, 1: 2 / 3})


def test_chance_with_no_end_between_two_choices_is_followed_far_enough(tmp_path):
    rules = """
        x = 0
        if choose([False, True]):
            while die(4) > 1:
                x += 1
            x = min(x, 200) ** 2 / 10
        else:
            x = 2
    """
    # A geometric count with mean 3 has the mean square 21.
    assert mean(written(tmp_path, rules)) == pytest.approx(2.1, abs=1e-12)
