"""`choose(..., think=n)`: a player that plays games on from each option, and never peeks."""

import json
import math
import textwrap

import pytest

import sweep
from sweep.config.load import load_config
from sweep.engines.python import PythonSampler
from sweep.errors import ConfigError
from sweep.trace.trial import trace
from tests.engines.native.agreement import compare
from tests.models import counted


@pytest.fixture
def written(tmp_path):
    def write(rules, aim="x", record="x", model=(), **keys):
        model = {
            "rules": textwrap.dedent(rules),
            "record": {record: "number"},
            "face_up": True,
            **dict(model),
        }
        path = tmp_path / "game.yaml"
        path.write_text(json.dumps({"model": model | ({"aim": aim} if aim else {}), **keys}))
        return path

    return write


def means(path):
    table = sweep.run(path, out=path.with_suffix(".parquet"), jobs=1)
    assert table["error"].isna().all(), table["error"].tolist()
    return table["x_mean"].tolist()


def near(p, trials):
    return pytest.approx(p, abs=4 * math.sqrt(p * (1 - p) / trials))


def test_a_thinker_calls_a_coin_right_half_the_time(written):
    rules = "call = choose([1, 2], think=think)\nx = call == die(2)"
    assert means(written(rules, dials={"think": [0, 1, 50]}, trials=4000)) == [near(0.5, 4000)] * 3


def test_a_thinker_uses_what_it_can_see_and_each_seat_has_its_own_aim(written):
    rules = """
        face = die(6)
        x = choose(range(1, 7), seat, think=1) == face
    """
    assert means(written(rules, {"versus": "x"}, dials={"seat": [0, 1]}, trials=200)) == [1, 0]
    listed = written(rules, aim=["x", "x", "-x"], dials={"seat": [0, 1, 2]}, trials=200)
    assert means(listed) == [1, 1, 0]


def test_each_option_is_tried_on_the_same_dice(written):
    # The gain is tiny beside the noise, and the same in every pair of games.
    rules = "x = choose([0, 1], think=2, hunch=hunch)\nscore = die(10**6) + x"
    assert means(written(rules, aim="score", dials={"hunch": [0, 1]}, trials=100)) == [1, 1]


def test_a_hunch_stands_unless_it_is_beaten_by_two_standard_errors(written):
    # Over 16 games the gains are 1 or -1, which passes the test with at least 12 of the former.
    rules = "x = choose([0, 1], think=16, hunch=0)\nscore = x * die([1, -1])"
    tail = sum(math.comb(16, wins) for wins in range(12, 17)) / 2**16
    assert means(written(rules, aim="score", trials=20_000)) == [near(tail, 20_000)]


def test_in_an_imagined_game_a_seat_that_thinks_is_searched_for_and_another_takes_its_hunch(
    written,
):
    rules = """
        x = choose([0, 1], think=50)
        score = x * choose([-1, 1], think=later, hunch=-1)
    """
    assert means(written(rules, aim="score", dials={"later": [0, 1]}, trials=20)) == [0, 1]


def test_thinking_spends_none_of_the_trials_own_dice(written):
    thinking = means(written("y = choose([0, 1], think=3)\nx = die(1000)", trials=50))
    assert thinking == means(written("x = die(1000)", aim=None, trials=50))


def test_a_tree_search_finds_what_averaging_random_games_cannot(written):
    rules = """
        left, seat = stones, 1
        while left:
            seat = 1 - seat
            left -= choose(range(1, min(3, left) + 1), seat, think=1000)
        x = seat == 0
    """
    # Whoever faces a multiple of four loses.
    assert means(written(rules, {"versus": "x"}, dials={"stones": [10, 12]}, trials=20)) == [1, 0]


def test_a_thinker_breaks_ties_at_random(written):
    assert means(written("x = choose([0, 1], think=2)", "0", trials=2000)) == [near(0.5, 2000)]


def test_a_trap_in_an_imagined_game_redoes_that_game_alone(written):
    rules = """
        x = reveal(0)
        for turn in range(3):
            if choose([False, True], think=20, hunch=False) and die(4) > 1:
                x -= 2**46 * (8 + turn) % 7 + 1
    """
    for face_up in (True, False):
        config = load_config(written(rules, model={"face_up": face_up}))
        seen = compare(config.model, config.cells, trials=2)
        assert (seen.replayed, seen.failed) == (0, 0)


def test_face_down_a_thinker_knows_just_what_it_was_shown(written):
    rules = """
        deck = shuffled(range(8))
        reveal(deck[:2], to=0)
        for card in deck[4:7]:
            reveal((card, die(6)))
        x = choose(range(8), think=10) in deck[2:4]
    """
    # Of the three cards that it hasn't seen, two are the rival's.
    assert means(written(rules, model={"face_up": False}, trials=600)) == [near(2 / 3, 600)]


@pytest.mark.slow
def test_face_down_the_engines_agree_trial_by_trial(written):
    rules = """
        class Card:
            def __init__(self, power):
                self.power = power
        deck = Bag([Card(power) for power in (1, 2, 2, 3)])
        hands = [reveal([deck.draw(), Card(die(3))], to=seat) for seat in range(2)]
        x = 0
        for turn in range(2):
            cards = [choose(hands[s], s, think=2, secret=turn == 0) for s in range(2)]
            for hand, card in zip(hands, cards):
                hand.remove(card)
            x += reveal({"lead": cards[0].power - cards[1].power})["lead"] * (turn + 1)
    """
    config = load_config(written(rules, {"versus": "x"}, model={"face_up": False}))
    seen = compare(config.model, config.cells, trials=3)
    assert (seen.replayed, seen.failed) == (0, 0)


def test_the_engines_agree_trial_by_trial(written):
    rules = """
        class Player:
            def __init__(self, seat):
                self.seat, self.hand, self.points = seat, [1, 2, 2.5], 0
            def play(self):
                hunch = [None, self.hand[0]][careful]
                card = choose((c for c in self.hand), self.seat, think=think, hunch=hunch)
                self.hand.remove(card)
                self.points += card * deck.draw()
        players, deck = [Player(seat) for seat in range(3)], Bag(range(7))
        for turn in range(6):
            players[turn % 3].play()
        x = players[0].points
    """
    dials = {"think": [0, 1, 6], "careful": [0, 1]}
    config = load_config(written(rules, aim="[p.points for p in players]", dials=dials))
    seen = compare(config.model, config.cells, trials=3)
    assert (seen.replayed, seen.failed) == (0, 0)


@pytest.mark.parametrize(
    ("rules", "aim", "words"),
    [
        ("x = choose([], think=1)", "x", "has no options"),
        ("x = choose(3, think=1)", "x", "takes a list of options"),
        ("x = choose([1, 2], 2, think=1)", {"versus": "x"}, "there is no seat 2"),
        ("x = choose([1, 2], 1, think=1)", "[x]", "there is no seat 1"),
        ("x = choose([1, 2], think=1)", "str(x)", "must give a number"),
        ("x = choose([1, 2], think=-1)", "x", "`think` must be at least 0"),
        ("x = choose([1, 2], think=1, hunch=3)", "x", "not among the options"),
        ("x = 1 // choose([1, 0], think=1)", "x", "thought through: division by zero"),
        ("x = choose([1, 2], think=1) + choose([1, 2])", "x", "can't mix"),
    ],
)
def test_a_bad_choice_fails_on_its_line_on_both_engines(rules, aim, words, written):
    config = load_config(written(rules, aim))
    sampler = PythonSampler(config.model, config.cells, 0, config.limits)
    (failure,) = counted(sampler, config.cells, range(1))[1].values()
    assert words in failure.message and failure.line == 1
    assert compare(config.model, config.cells, trials=1).failed


@pytest.mark.parametrize(
    "rules",
    [
        "x = die(6) == choose([1, 2])",
        "x = 0\nfor face in pool(3, 6):\n    x += face * choose([0, 1])",
        "x = 0\nfor _ in range(die(6)):\n    x += choose([0, 1], think=5)",
        "def pick(): return choose([1, 2])\ndef toss(): return die(2)\nx = max(toss(), pick())",
        "x = [0, 0]\nx[choose([0, 1])] = die(6)",
        "x = [0, 0]\nx[die(2) - 1] += choose([0, 1])",
        "x = {die(2): choose([0, 1])}",
        "x = max([1, 2], key=lambda k: choose([k, 0]) + die(6))",
    ],
)
def test_a_choice_while_chance_waits_outside_a_variable_is_refused(rules, written):
    with pytest.raises(ConfigError, match="while this result of chance waits"):
        load_config(written(rules))


@pytest.mark.parametrize(
    "rules",
    [
        "x = choose([1, 2]) == die(6)",
        "x = choose(pool(3, 6))",
        "def turn():\n    n = die(6)\n    return choose([n, 3])\nx = sum(turn() for _ in 'ab')",
        "def pick(face): return choose([face, 3]) + die(2)\nx = 0\nx += pick(die(6))",
        "x = chance(0.5) and choose([0, 1]) or (choose([1]) if die(2) == 1 else 0)",
        "x, faces = 0, pool(3, 6)\nfor face in faces:\n    x += face * choose([0, 1])",
        "def choose(options): return options[0]\nx = die(6) + choose(shuffled([1, 2]))",
    ],
)
def test_other_choices_are_allowed(rules, written):
    assert "x" in load_config(written(rules)).model.rules.assigned


def test_choose_and_aim_need_each_other(written):
    with pytest.raises(ConfigError, match=r"choose\(\) needs an aim"):
        load_config(written("x = choose([1, 2])", aim=None))
    (warning,) = load_config(written("x = 1")).warnings
    assert "nothing chooses" in warning.message


def test_a_trace_shows_what_each_option_was_worth(written):
    lines = []
    config = load_config(
        written("x = choose([1, 5], 1, think=4)\nscore = x + 0 * die(6)", {"versus": "score"})
    )
    assert trace(config, 0, None, lines.append)
    notes = [line.rpartition("  ")[2] for line in lines if "seat" in line]
    assert notes == ["1 is worth -1 to seat 1", "5 is worth -5 to seat 1", "seat 1 chooses 1"]
