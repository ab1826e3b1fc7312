"""Games with secrets whose values are known from elsewhere."""

from pathlib import Path

import pytest

from sweep.config.load import load_config
from sweep.engines.play.following import followed, records_of
from sweep.engines.play.paused_cells import PausedModel
from sweep.engines.play.secrets import opposed
from sweep.engines.play.secrets.solving import Mixing, solve
from sweep.errors import RuleError
from tests.engines.play import support
from tests.engines.play.secrets import whole_tree

GAMES = Path(__file__).parent / "games"
slow = pytest.mark.slow


def written(folder, rules, face_up=False, **keys):
    return support.written(folder, rules, model={"face_up": face_up}, **keys)


def solution(path, cell=0, native=False):
    """On a Python game, unless it is `native`, as that needs no compiling."""
    config = load_config(path)
    own = PausedModel(config.model, config.limits).cell(config.cells.inputs(cell))
    solved = solve(own.setting(native))
    if not isinstance(solved, Mixing):
        return records_of(solved), 0
    return followed(solved.game, solved.policy), solved.gap


def means(*args, **keys):
    found, _ = solution(*args, **keys)
    return [values @ probs for values, probs in zip(found.values, found.probs, strict=True)]


# Kuhn (1950) gives -1/18. The others are from a sequence-form program on the whole tree, or for
# Goofspiel from backward induction. OpenSpiel agrees on Leduc. -7/258 is a published value.
KNOWN = [
    ("kuhn", 0, -1 / 18),
    ("kuhn_classes", 0, -1 / 18),
    ("monty_hall", 0, 2 / 3),
    ("biased_rps", 1, 125 / 208),
    ("secret_vote", 0, 1 / 2),
    ("secret_vote", 1, 2 / 3),
    pytest.param("leduc", 0, -0.085606424078, marks=slow),
    pytest.param("goofspiel", 1, 0.630631460703, marks=slow),
    pytest.param("liars_dice", 0, -7 / 258, marks=slow),
]


@pytest.mark.parametrize(("game", "cell", "known"), KNOWN)
def test_a_known_game(game, cell, known):
    native = game in ("kuhn_classes", "leduc", "goofspiel", "liars_dice")
    assert means(GAMES / f"{game}.yaml", cell, native) == [pytest.approx(known, abs=1e-9)]


def test_three_seats_learn_an_equilibrium():
    first, second, _ = means(GAMES / "kuhn3.yaml")
    assert second == pytest.approx(-1 / 48, abs=2e-4)  # in every known equilibrium
    assert first == pytest.approx(-0.0266, abs=2e-3)  # by OpenSpiel's CFR+
    assert 0 < solution(GAMES / "kuhn3.yaml")[1] < 5e-4


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(n, marks=slow) for n in range(10, 50))]
)
def test_a_generated_game_agrees_with_its_whole_tree(tmp_path, seed):
    rules = whole_tree.generated(seed, seats=2 if seed % 5 else 1)
    found = means(written(tmp_path, rules), native=seed > 45)
    assert found == [pytest.approx(whole_tree.value(rules), abs=1e-7)]


@pytest.mark.parametrize("seed", range(3))
def test_a_game_with_everything_revealed_has_its_face_up_value(tmp_path, seed):
    rules = whole_tree.generated(seed, shown=True)
    up, down = (means(written(tmp_path, rules, face_up)) for face_up in (True, False))
    assert down == pytest.approx(up) == [pytest.approx(whole_tree.value(rules), abs=1e-7)]


def test_a_loop_through_positions_with_no_secret(tmp_path):
    """Its value v is that of the matrix [[v/2 + 1/2, 0], [0, 1]], so v*v + 2v = 1."""
    rules = """
        x, rounds = None, 0
        while x is None:
            rounds += 1
            a, b = reveal([choose([0, 1], seat, secret=True) for seat in range(2)])
            x = 0 if a != b else 1 if a or reveal(die(2)) == 1 else None
    """
    value = 2**0.5 - 1
    again = (1 - value) ** 2 / 2
    found = means(written(tmp_path, rules, record={"x": "number", "rounds": "number"}))
    assert found == pytest.approx([value, 1 / (1 - again)], abs=1e-9)


def test_unseen_chance_may_loop_and_a_bot_may_bluff(tmp_path):
    """With the 2, calling loses 2 four times in five, which is worse than folding."""
    rules = """
        mine = theirs = 0
        while mine == theirs:
            mine, theirs = die(3), die(3)
        reveal(mine, to=0)
        x = 0
        if reveal(theirs == 3 or chance(1 / 4)):
            x = (2 if mine > theirs else -2) if choose(["fold", "call"]) == "call" else -1
    """
    with_each = [-(1 + 1 / 4), -(1 + 1 / 4), 2 * (1 / 4 + 1 / 4)]
    assert means(written(tmp_path, rules)) == [pytest.approx(sum(with_each) / 6)]


def test_a_team_with_no_secrets_from_each_other_is_one_player(tmp_path):
    rules = "car = die(3)\nreveal(choose([1, 2, 3], 0) == car)\nx = choose([1, 2, 3], 1) == car"
    path = written(tmp_path, rules, aim={"team": "x"}, record={"x": "flag"})
    assert means(path) == [pytest.approx(2 / 3)]


def test_the_order_of_options_changes_no_record(tmp_path):
    rules = "a = choose({0}, 0, secret=True)\nb = choose({0}, 1)\nx = (a % 2 == b % 2) + 0"
    record = {"a": "number", "b": "number"}
    orders = [0, 1, 2, 3], [3, 1, 0, 2]
    one, other = (means(written(tmp_path, rules.format(x), record=record)) for x in orders)
    assert one == other


DEAL = "card = reveal(die(3), to={})\n"
FAILING = [
    (
        DEAL.format(0) + "while choose([0, 1], 0): pass\nx = choose([1, 2], 1) % card",
        "for ever.*think",
    ),
    ("hand = Bag(range(52)).draw(9)\nx = choose([0, 1], secret=True) in hand", "too large.*think"),
    ("a = [reveal(die(9999), to=0) for _ in 'abc']\nx = choose(a) + 0", "too large.*think"),
    (DEAL.format(2) + "x = choose([1, 2], 1) - card", "seat 2, but there is no such seat"),
    (DEAL.format(0) + "x = choose([1, 2], 2) - card", "there is no seat 2"),
]


@pytest.mark.parametrize(("rules", "words"), FAILING)
def test_a_game_that_cannot_be_solved_says_why_and_where(tmp_path, rules, words):
    with pytest.raises(RuleError, match=words) as caught:
        solution(written(tmp_path, rules))
    assert caught.value.line in (1, 2, 3)


def test_partners_with_secrets_are_declined():
    with pytest.raises(RuleError, match=r"seats 0 and 1 are partners.*think"):
        solution(GAMES / "guessing_coop.yaml")


def test_the_gap_is_what_the_best_response_gains(tmp_path):
    rules = """
        a, b = [choose([0, 1], seat, secret=True) for seat in range(2)]
        x, y = [[2, 0], [0, 1]][a][b], [[0, 3], [1, 0]][a][b]
    """
    path = written(tmp_path, rules, aim="[x, y]", record=dict.fromkeys("abxy", "number"))
    a, b, x, y = means(path)
    assert (a, b) == pytest.approx((3 / 4, 2 / 3), abs=1e-3)  # which leave the other indifferent
    gains = max(2 * (1 - b), b) - x, max(a, 3 * (1 - a)) - y
    assert solution(path)[1] == pytest.approx(max(gains), rel=1e-6)


def test_ctrl_c_in_a_linear_program_is_not_taken_for_its_failure(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(opposed, "LARGE", 0)
    assert means(GAMES / "kuhn.yaml") == [pytest.approx(-1 / 18)]
    monkeypatch.setattr(opposed, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        means(GAMES / "kuhn.yaml")
