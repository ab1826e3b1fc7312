"""A trace of everyday Python speaks in the user's own names and lines."""

import re
from pathlib import Path

import pytest

from sweep.config.load import load_config
from tests.trace.test_trace import told

RULES = """\
import random
from dataclasses import dataclass
from enum import Enum
class Suit(Enum):
    RED = 1
@dataclass
class Card:
    name: str
    cost: int = 6
class Player:
    def __init__(self):
        self.__gold = roll("1d1+2")
    def __repr__(self):
        return "<Ann>"
    def __str__(self):
        return "Ann"
def counter(total):
    def bump():
        nonlocal total
        total += 1
        return 1 // (3 - total)
    return bump
ann, bump = Player(), counter(1)
card = random.choices([Card("Gold")], [die(1)])[0]
print(ann, [ann, card], f"{ann!r} is {Suit.RED}")
match card:
    case Card(cost=x) if x > 3:
        suit = Suit(1)
bump()
bump()
"""


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    Path(folder, "game.py").write_text(RULES, encoding="utf-8")
    Path(folder, "game.yaml").write_text("model: {rules: game.py, record: {x: number}}", "utf-8")
    return told(load_config(folder / "game.yaml"))


@pytest.mark.parametrize(
    "words",
    [
        "7 | class Card: Card.cost = 6\n",
        "roll('1d1+2') -> 3\n | self = Player(__gold=3)\n",
        "die(1) -> 1\n | random.choices() -> [Card(name='Gold', cost=6)]\n",
        "card = Card(name='Gold', cost=6)\n",
        "> Ann [<Ann>, Card(name='Gold', cost=6)] <Ann> is Suit.RED\n",
        "27 | case Card(cost=x) if x > 3: x = 6\n",
        "28 | suit = Suit(1) suit = Suit.RED\n",
        "20 | total += 1 total = 2\n 21 |",
        "game.py, line 21: division by zero",
    ],
)
def test_the_trace_says(story, words):
    assert words in story


def test_no_name_of_the_front_end_shows(story):
    assert not re.search(r"[#$]|\b_[A-Za-z]|frame", story)
