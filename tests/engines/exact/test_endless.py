"""Games with no last turn, and games that only seem to have none, against closed forms."""

import pytest

from sweep.engines.exact.solver import ExactSolver
from sweep.engines.interface import Declined
from sweep.errors import RuleError
from sweep.model.kinds import Flag
from sweep.model.models import Limits
from sweep.model.records import Record
from sweep.table.figures import exact_figures
from tests.engines.exact.support import close, mean, shares, solve
from tests.models import build

ACE = """
def ace(sides):
    total = 0
    while True:
        face = die(sides)
        total += face
        if face < sides:
            return total
"""
RECURSIVE_ACE = """
def ace(sides):
    face = die(sides)
    return face + ace(sides) if face == sides else face
"""
FLAG = [Record("x", Flag())]


def test_a_wait_is_followed_until_next_to_nothing_is_left():
    solution = solve("x = 1\nwhile die(6) < 6:\n x += 1")
    assert 0 < solution.remainder < 1e-15
    assert shares(solution) == close({n: (5 / 6) ** (n - 1) / 6 for n in shares(solution)})
    assert solution.remainder == close((5 / 6) ** max(shares(solution)))
    assert solution.proven == ((True, False),)


@pytest.mark.parametrize("ace", [ACE, RECURSIVE_ACE], ids=["loop", "recursion"])
def test_exploding_dice_inside_a_comprehension(ace):
    solution = solve(ace + "x = sum(ace(sides) for sides in (4, 6))")
    assert mean(solution) == close(2.5 * 4 / 3 + 3.5 * 6 / 5)
    assert 0 < solution.remainder < 1e-15
    assert not solution.proven[0][1]


def test_the_least_of_an_exploding_die_is_proven():
    assert solve(ACE + "x = ace(6) + 2").proven == ((True, False),)


def test_a_counter_that_a_function_keeps_has_its_least_proven():
    rules = "def turn():\n global x\n x += 1\n return die(2)\nx = 0\nwhile turn() == 1:\n pass"
    assert solve(rules).proven == ((True, False),)


def test_the_remainder_stays_small_over_many_calls():
    rules = "def wait():\n while chance(0.1):\n  pass\nfor _ in range(300):\n wait()\nx = 1"
    assert 0 < solve(rules).remainder < 1e-15


@pytest.mark.parametrize("sixes", [15, 24, 40])
def test_a_rare_rate_keeps_its_relative_accuracy(sixes):
    solution = solve(ACE + f"x = ace(6) > {6 * sixes}", FLAG)
    assert shares(solution)[1] == close(6.0**-sixes, rel=1e-9)


def test_a_mean_that_rests_on_long_games_keeps_its_accuracy():
    solution = solve("x = 1\nwhile chance(0.2):\n x *= 2")
    assert mean(solution) == close(0.8 / 0.6, rel=1e-9)
    assert sum(x * x * p for x, p in shares(solution).items()) == close(0.8 / 0.2, rel=1e-9)


def test_a_figure_that_settles_slowly_is_not_taken_for_one_with_no_limit():
    assert mean(solve("x = 1\nwhile chance(0.45):\n x *= sqrt(2)")) == close(
        0.55 / (1 - 0.45 * 2**0.5), rel=1e-9
    )


def test_a_prize_that_only_the_remainder_holds_is_looked_for():
    rules = "n = 0\nwhile die(6) == 6:\n n += 1\nx = 100 if n >= 30 else 0"
    assert mean(solve(rules)) == close(100 * 6.0**-30, rel=1e-9)


ROOMS = "n = x = 0\nwhile die(6) > 3:\n n += 1\n x += 1\n"


@pytest.mark.parametrize(
    ("ending", "more"),
    [
        ("x += 10**30 if n >= 100 else 0", 1e30 / 2**100),
        (" if n == 100:\n  x += prize", 1e30 / 2**100),
        ("x += {100: prize}.get(n, 0)", 1e30 / 2**101),
        ("x += max(0, n - 99) * 10**15 * 10**15", 2e30 / 2**100),
        ("def pay(p):\n p[0] += prize\nv = [0]\nif n > 99:\n pay(v)\nx += v[0]", 1e30 / 2**100),
        ("if n == 70:\n y = 1\n for _ in range(n):\n  y *= 2\n x += y", 0.5),
        ("x += 2**n if n == 70 else 0", 0.5),
    ],
)
def test_a_prize_beyond_the_first_remainder_moves_the_mean(ending, more):
    assert mean(solve(ROOMS + ending, constants={"prize": 1e30})) == close(1 + more, rel=1e-9)


def test_a_prize_too_small_for_the_mean_moves_the_variance():
    solution = solve("x = 0\nwhile die(2) > 1:\n x += 1\nx += 10**10 * (x == 70)")
    assert sum(x * x * p for x, p in shares(solution).items()) == close(3 + 1e20 / 2**71, rel=1e-8)


@pytest.mark.parametrize(
    "prize", ["10**30 * (n >= 100)", "2**n * (n >= 150)", "3 ** max(0, n - 99)"]
)
def test_a_prize_that_is_out_of_reach_is_declined(prize):
    with pytest.raises(Declined, match="far enough"):
        solve(f"{ROOMS}x += {prize}", steps=90)


def test_a_mean_is_given_where_the_variance_has_no_bound():
    model, cells = build("x = n = 1\nwhile chance(1 / 3):\n x *= 2\n n += 1", ["x", "n"])
    solution = ExactSolver(model, Limits()).solve(cells.inputs(0))
    (row,) = exact_figures(model.series, [solution]).to_pylist()
    assert (row["x_mean"], row["x_sd"], row["x_median"]) == (close(2, rel=1e-10), None, 1)
    assert (row["n_mean"], row["n_sd"]) == close((1.5, 0.75**0.5))


def test_a_mean_that_cannot_be_followed_until_it_settles_is_not_given():
    with pytest.raises(Declined, match="may have no mean"):
        solve("x = 1\nwhile chance(0.5):\n x *= 2", steps=70)


def test_the_st_petersburg_game_is_given_no_mean():
    with pytest.raises(Declined, match="may have no mean"):
        solve("x = 1\nwhile chance(0.5):\n x *= 2")


def test_a_loop_that_few_games_enter_is_followed_as_far():
    solution = solve("x = 0\nif chance(1e-30):\n while chance(0.5):\n  x += 1")
    assert shares(solution)[40] == close(1e-30 * 0.5**41)


@pytest.mark.parametrize(
    "rules",
    [
        "x = 0\nwhile x < 300 and chance(0.01):\n x += 1",
        "x = 300\nwhile x > 0 and chance(0.01):\n x -= 1",
        "def f():\n n = 0\n while n < 300 and chance(0.01):\n  n += 1\n return n\nx = f()",
        "x = roll(300, [0] + [1] * 99)",
    ],
)
def test_a_bounded_game_is_whole_however_small_its_tails(rules):
    solution = solve(rules)
    assert list(shares(solution)) == list(range(301))
    assert (solution.remainder, solution.proven) == (0, ((True, True),))


def test_bounded_recursion_is_whole():
    solution = solve("def f(n):\n return f(n + 1) if n < 60 and chance(0.1) else n\nx = f(0)")
    assert shares(solution)[60] == close(1e-60)
    assert solution.remainder == 0


@pytest.mark.parametrize(
    "rules",
    [
        "x = 1\nwhile x == 1:\n x = die(6)",
        "def f():\n while True:\n  v = die(6)\n  if v > 1:\n   return v\nx = f()",
    ],
)
def test_a_reroll_has_both_ends_proven(rules):
    solution = solve(rules)
    assert shares(solution) == close(dict.fromkeys(range(2, 7), 0.2))
    assert solution.proven == ((True, True),)


@pytest.mark.parametrize(
    "ending",
    [
        "x = -1 if n > 500 else 3",
        "x = 5 - n // 500",
        "x = abs(500 - n)",
        "x = min(n, 500 - n)",
        "x = n * (500 - n)",
        "def f():\n global x\n x -= n // 500\nx = 1\nf()",
    ],
)
def test_an_extreme_that_lies_in_the_remainder_is_not_claimed(ending):
    assert not solve("n = 0\nwhile chance(0.5):\n n += 1\n" + ending).proven[0][0]


def test_a_walk_with_no_bound_on_its_states_ends_as_the_gamblers_ruin_says():
    solution = solve("lead = x = 0\nwhile lead < 3:\n x += 1\n lead += die([1] * 9 + [-1])")
    assert mean(solution) == close(3 / 0.8)
    assert solution.proven == ((True, False),)


@pytest.mark.parametrize(
    "rules",
    [
        "x = 0\nwhile True:\n x += die(6)",
        "x = 0\nat = 0\nwhile at != 10:\n x += 1\n at = min(at + die(6), 11)",
        "x = 0\nstuck = chance(1e-9)\nwhile stuck or die(6) < 6:\n x += 1",
        "x = 0\nat = die(2)\nwhile at != 0:\n x += 1\n at = (at + 2 * die(2)) % 40",
        "x = 0\ndef f(n):\n while n > 1:\n  n = die([2, 3])\nf(die(2))",
    ],
)
def test_a_game_that_can_go_on_forever_is_reported(rules):
    with pytest.raises(RuleError, match=r"line [23]: the game can go on forever"):
        solve(rules)


def test_a_game_that_may_drift_away_is_reported_within_the_budget():
    with pytest.raises(Declined, match=r"line 2: the game may go on forever.* 50% of games"):
        solve("x = die(2)\nwhile x != 1:\n x += die(1)", states=1000)


def test_a_slow_game_is_not_taken_for_an_endless_one():
    assert mean(solve("x = 0\nwhile x < 200:\n x += die(1)")) == 200


def test_a_loop_with_no_chance_meets_the_cap_on_steps():
    with pytest.raises(RuleError, match="line 2: no end after 1,000 steps"):
        solve("x = die(2)\nwhile x > 1:\n x += 1", steps=1000)


def test_endless_recursion_meets_the_cap_on_depth():
    with pytest.raises(RuleError, match="calls may nest at most"):
        solve("def f():\n return f() if chance(0.9) else 1\nx = f()")
