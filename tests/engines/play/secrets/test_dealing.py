"""A long shuffle is dealt a card at a time, and that changes no value and no trial."""

import pytest

import sweep
from sweep.config.load import load_config
from sweep.engines.interface import Declined
from sweep.engines.play.paused_cells import PausedCell, PausedModel
from sweep.engines.play.secrets import subgames
from tests.engines.play.secrets.test_values import written

slow = pytest.mark.slow

BET = """
reveal(a, to=0)
reveal(b, to=1)
x = (a > b) - (a < b)
if choose(["check", "bet"], 0) == "bet":
    x = 2 * x if choose(["fold", "call"], 1) == "call" else 1
"""
DEALS = [
    "deck = shuffled(cards)\na, b = deck.pop(), deck.pop(0)",
    "import random\ndeck = list(cards)\nrandom.shuffle(deck)\na, b = deck[:2]",
    "import random\na, b = random.sample(cards, 2)",
    "deck = shuffled(cards)\nrest = deck[1:]\na, b = rest[0], deck[2] + deck[1] - rest[0]",
    "deck = shuffled(cards)\ntop = deck[-1]\ndeck = shuffled(deck)\na, b = deck[0], deck[1]",
    "deck = shuffled(cards)\na = deck.pop()\nb = sum(cards) - a - sum(deck) + deck[0]",
    "deck = shuffled(cards)\nfor n, b in enumerate(deck):\n    if n:\n        break\n    a = b",
    "deck = shuffled([{'n': n} for n in cards])\na, b = deck.pop()['n'], deck.pop()['n']",
    "deck = shuffled([[n] for n in cards])\ndeck.insert(0, deck.pop())\na, b = deck[0] + deck[1]",
    "deck = shuffled(cards)\ntry: a = deck.pop(); deck[20]\nexcept IndexError: b = deck[0]",
    """
from dataclasses import dataclass
import random
@dataclass
class Card:
    rank: int
class Deck:
    def __init__(self):
        self.cards = [Card(n) for n in cards]
        random.shuffle(self.cards)
    def deal(self, n):
        hand, self.cards = self.cards[:n], self.cards[n:]
        return hand
deck = Deck()
a, b = deck.deal(1)[0].rank, deck.deal(1)[0].rank
""",
]
BAG = "bag = Bag(cards)\na, b = bag.draw(), bag.draw()"


@pytest.fixture
def on_python(monkeypatch):
    """Which needs no compiling."""
    setting = PausedCell.setting

    def declining(self, native):
        if native:
            raise Declined("not here")
        return setting(self, native)

    monkeypatch.setattr(PausedCell, "setting", declining)


def value(folder, rules):
    config = load_config(written(folder, rules))
    found = PausedModel(config.model, config.limits).cell(config.cells.inputs(0)).solution()
    return found.values[0] @ found.probs[0]


@pytest.mark.parametrize("deal", DEALS)
def test_a_long_shuffle_has_the_value_of_a_bag(tmp_path, on_python, deal):
    cards = "cards = [1, 2, 3, 3] * 3\n"
    known = value(tmp_path, cards + BAG + BET)
    assert value(tmp_path, cards + deal + BET) == pytest.approx(known)


@pytest.mark.parametrize(
    "deal",
    [
        "deck = shuffled(cards)\ntwice = shuffled(deck[:2] + deck[:2])\na, b = twice[:2]",
        "p, q = shuffled(cards), shuffled(cards)\na, b = sum(p[:2] + q[2:]), p[3] + 2",
        "deck = shuffled(cards)\ndeck.remove(3)\na, b = deck.index(2), deck.pop()",
        "deck = shuffled(cards)\ndeck[0], deck[1] = deck[1], deck[0] + 1\na, b = deck[:2]",
        "deck = shuffled(cards)\nhand = deck[:2]\nhand.sort()\na, b = hand[1], deck[1]",
    ],
)
def test_dealing_agrees_with_the_whole_shuffle(tmp_path, monkeypatch, on_python, deal):
    rules = f"cards = [1, 2, 3, 3]\n{deal}{BET}"
    known = value(tmp_path, rules)
    monkeypatch.setattr(subgames, "MOST_ORDERS", 1.0)
    assert value(tmp_path, rules) == pytest.approx(known)


@slow
def test_exact_gets_past_a_long_shuffle_before_the_first_choice(tmp_path):
    rules = "deck = shuffled(range(12))\nreveal(deck[0])\nx = choose([1]) + deck[1]"
    assert sweep.run(written(tmp_path, rules), jobs=1, method="exact").x_mean[0] == pytest.approx(
        6.5
    )


@slow
def test_trials_of_a_match_follow_its_solution_on_both_engines(tmp_path):
    hand = f"a, b = deck.pop(), deck.pop(){BET}reveal([a, b])\ntotal += x"
    rules = "deck, total = shuffled([1, 2, 3] * 4), 0\nfor _ in range(3):\n    "
    rules += hand.replace("\n", "\n    ")
    path = written(tmp_path, rules, aim="total", record={"total": "number"})
    exact, native, python = (
        sweep.run(path, jobs=1, quiet=True, fresh=True, trials=2000, **keys).iloc[0]
        for keys in ({"method": "exact"}, {}, {"engine": "python"})
    )
    assert native.total_mean == python.total_mean
    assert native.total_mean == pytest.approx(exact.total_mean, abs=0.2)
