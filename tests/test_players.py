"""`face_up`, `reveal`, `secret` and the forms of `aim`."""

import json
from pathlib import Path

import pytest

import sweep
from sweep.config.load import load_config
from sweep.errors import ConfigError
from sweep.rules.runtime.aims import AimForm
from sweep.table.provenance import provenance, stored_config

pytestmark = pytest.mark.usefixtures("workdir")

# How a seat chooses, and the keys and options with which each engine then plays it.
WAYS = {
    "exact": ("", {"method": "exact"}),
    "solved": ("", {"engine": "python"}),
    "python": (", think=20", {"engine": "python"}),
    "native": (", think=20", {"engine": "native"}),
}


def config(rules, aim="x", **model):
    model = {"rules": rules, "aim": aim, "record": {"x": "number"}, **model}
    Path("game.yaml").write_text(json.dumps({"model": model, "trials": 20}))
    return "game.yaml"


def row(rules, aim, way):
    think, options = WAYS[way]
    path = config(rules.replace(", THINK", think), aim, face_up=True)
    return sweep.run(path, jobs=1, **options).iloc[0]


def refusal(rules, aim="x", **model):
    with pytest.raises(ConfigError) as caught:
        load_config(config(rules, aim, **model))
    (problem,) = caught.value.problems
    return problem


BOTH = "x = choose([1, 2, 3], 0, THINK) * 10\nx += choose([2, 1, 3], 1, THINK)"


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("aim", "mean"), [({"versus": "x"}, 31), ({"team": "x"}, 33), (["-x", "x"], 13)], ids=str
)
def test_each_form_of_aim_says_who_wants_what(aim, mean, way):
    assert row(BOTH, aim, way)["x_mean"] == mean


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("rules", "aim", "said"),
    [
        (BOTH, "x", "seat 1 chooses, but `aim` says only what seat 0 wants"),
        (BOTH + "\nboth = [x, x]", {"team": "both"}, "`team` takes one number"),
    ],
    ids=["plain", "team"],
)
def test_an_aim_that_could_mean_two_things_fails_the_cell(rules, aim, said, way):
    assert said in row(rules, aim, way)["error"]


@pytest.mark.parametrize("way", ["python", "native"])
def test_a_seat_with_no_aim_may_not_even_choose_at_random(way):
    assert "seat 1 chooses" in row("x = choose([1, 2], 1, think=0)", "x", way)["error"]


def test_one_error_asks_who_sees_and_who_wants_what():
    both = refusal("x = choose([1, 2], seat=1)").fix
    assert all(word in both for word in ("face_up: true", "face_up: false", "versus", "team"))
    assert "versus" not in refusal("x = choose([1, 2])").fix
    assert "one key" in refusal("x = choose([1, 2])", {"vs": "x"}, face_up=True).message


@pytest.mark.parametrize("way", WAYS)
def test_face_up_reveal_gives_the_very_value_back(way):
    rules = """
class Pile:
    def __init__(self):
        self.cards = [5]
    def top(self):
        return self.cards[-1]
pile, hand = Pile(), [1]
reveal(hand, to=[0, 1]).append(2)
deck = reveal(shuffled([1, 2, 3]), 0)
x = reveal(choose([1, 2, 3], THINK) == deck[0]) + len(hand) + reveal(pile).top()
x += sum(reveal(card for card in hand))
"""
    assert row(rules, "x", way)["x_mean"] == 1 + 2 + 5 + 3


@pytest.mark.parametrize(
    ("deal", "allowed"),
    [
        ("deck = shuffled([1, 2])", False),
        ("deck = [1, 2]\nrandom.shuffle(deck)", False),
        ("deck = random.Random().sample([1, 2], 2)", False),
        ("from random import sample as some\ndeck = some([1, 2], 2)", False),
        ("deck = shuffled([1, 2])\nreveal(deck[0])", False),
        ("deck = shuffled([1, 2])\nn = 1\nreveal(deck)", False),
        ("a, b = shuffled([1, 2])\nreveal(a)", False),
        ("a, b = shuffled([1, 2])\nreveal([a, b])", True),
        ("deck = reveal(sorted(random.sample(range(8), 4)))", True),
        ("deck = [1, 2]\nrandom.shuffle(deck)\nreveal(deck)", True),
        ("rng, deck = random.Random(), [1, 2]\nrng.shuffle(deck)\nreveal(deck)", True),
        ("hands = [0]\nhands[0] = shuffled([1, 2])\nreveal(hands)", True),
        ("face = random.Random().choice([1, 2])", True),
    ],
)
def test_face_up_a_shuffle_must_be_revealed_at_once(deal, allowed):
    rules = f"import random\n{deal}\nx = choose([1, 2])"
    if allowed:
        load_config(config(rules, face_up=True))
    else:
        fix = refusal(rules, face_up=True).fix
        assert all(word in fix for word in ("reveal", "Bag", "face_up: false"))


def test_face_up_no_choice_is_secret():
    assert "no choice is secret" in refusal("x = choose([1], secret=True)", face_up=True).message
    load_config(config("x = choose([1], secret=False)", face_up=True))


def test_face_down_rules_that_show_nothing_are_a_slip():
    assert "reveal(None)" in refusal("x = choose([1, 2])", face_up=False).fix


def test_a_stored_config_from_before_face_up_is_read_as_it_was_played():
    stored = provenance(load_config(config("x = choose([1, 2])", face_up=True)))
    old = Path(config("deck = shuffled([1, 2])\nx = choose(deck, 1)", face_up=False)).read_text()
    stored["config_resolved"] = old
    with pytest.raises(ConfigError):
        stored_config(stored)
    model = stored_config(stored | {"versions": {"dial-sweep": "0.1.0"}}).model
    assert model.face_up and model.aim_form is AimForm.LIST_OR_VERSUS
