"""Best play agrees with a search of the whole game tree, when solved and in each sampled trial."""

import random
import re
import textwrap

import pytest

from sweep.chance.dice import Chance
from sweep.config.load import load_config
from sweep.engines.python import PythonSampler
from tests.engines.play.support import Expectimax, distribution, written
from tests.marks import slow_if

PRELUDE = """
a = b = total = 0
scores = [0, 0]
log = []
bag = Bag([1, 2, 2, 5, -4, -3])

def gamble(stake, seat):
    for tries in range(2):
        if choose([False, True], seat):
            return stake + die([-2, 1, 2])
        stake -= 1
    return stake

def bump(n):
    global a
    a += n
    return choose([n, a % 3])

def dig(depth):
    if depth == 0 or choose(["dig", "stop"]) == "stop":
        return depth
    found = die(2)
    return found * dig(depth - 1) - found + 1

def again(pot, left):
    if not left or choose([0, 1]):
        return pot
    return again(pot * die([0, 3]), left - 1)

class Hero:
    def __init__(self):
        self.hp = 2
    def act(self, seat):
        self.hp += die([-2, 3]) if choose(["fight", "rest"], seat) == "fight" else 0
        return self.hp

hero = Hero()
"""

# `S` stands for a seat, and `V` for a variable.
LINES = [
    "V += die(3)",
    "V = choose([a, b, 1], S)",
    "V += gamble(b, S)",
    "scores[S] += gamble(1, S)",
    "scores[a % 2] += choose([1, -1], S) * die([-1, 2])",
    "a += bump(1)",
    "V = a + bump(2) + a",
    "V += dig(2)",
    "V += again(1, 2)",
    "V += hero.act(S)",
    "V += bag.draw() if choose([0, 1], S) else 0",
    "total += choose([a, 1 - b], S)",
    "total -= 2 * die(2)",
    "log.append(choose([1, 2], S))",
    "V += sum(choose([n, -1], S) for n in range(2))",
    "V += any(choose([0, n], S) for n in (a, b))",
    "picks = [choose([n, b], S) for n in range(2)]\nV += picks[0] * picks[1]",
    "V = a > 0 and choose([2, -1], S) or b",
    "V += 0 < choose([0, 1], S) < choose([1, 2], S)",
    "V += {1: choose([1, 2], S), 2: a}[die(2)]",
    "for n in range(2):\n    if choose([0, 1], S):\n        break\n"
    "    V += die([-1, 2])\nelse:\n    b -= 1",
    "while a < 2 and choose([1, 0], S):\n    a += die(2) + 2 * (a < -1) * -a",
    "rows = [[a], [b]]\nchoose(rows, S).append(1)\nV += len(rows[0])",
    "guess = choose([1, 2], S)\nV += guess == die(2)",
    "if scores[0] > scores[1]:\n    total += 1",
]
AIMS = [
    "x",
    "total - a",
    "x > 1",
    "2 * total + sum(scores) - b",
    "[x, a, -b]",
    "abs(x - 2) + len(log)",
]


def generated(seed):
    rng, aim = random.Random(seed), AIMS[seed % len(AIMS)]
    lines = [LINES[seed % len(LINES)], rng.choice(LINES), "b += choose([0, 1], S)"]
    rng.shuffle(lines)
    seats = range(3 if aim[0] == "[" else 2)
    lines = [x.replace("scores[S]", "scores[1]").replace("V", rng.choice("ab")) for x in lines]
    lines = [x.replace("S)", f"{rng.choice(seats)})") for x in lines]
    start, *parts = PRELUDE.replace("\n\nhero", "\nhero").split("\n\n")
    used = [part for part in parts if re.split("[ (:]", part)[1].lower() in "".join(lines)]
    return "\n".join([start, *used, *lines, "x = a * b % 5 + total + scores[0] - scores[1]"]), aim


def agree(path, trials=20):
    known, config = Expectimax(path), load_config(path)
    assert distribution(path) == pytest.approx(dict(known.distribution), abs=1e-12)
    chance, inputs = Chance(), config.cells.inputs(0)
    play = PythonSampler(config.model, config.cells, 0, config.limits).player(chance)
    for state in range(trials):
        found = play(inputs, state)["x"]
        assert found == known.play(state, chance.chooser.made if chance.chooser else ())


@pytest.mark.parametrize("seed", slow_if(lambda seed: seed % 2, range(len(LINES))))
def test_a_generated_game(seed, tmp_path):
    agree(written(tmp_path, *generated(seed)))


@pytest.mark.slow
def test_more_generated_games(tmp_path):
    for seed in range(100, 160):
        agree(written(tmp_path, *generated(seed)))


HANDS = {
    "only counted": "x = sum(hand) % 4 + any(card == 2 for card in hand)",
    "offered, with ties": "x = choose(hand) + 10 * len(hand)",
    "rolled": "x = die(hand)",
    "rolled for, card by card": "x = 0\nfor card in hand:\n    x += card * (die(2) == 1)",
    "rolled for in a comprehension": "x = sum([card * die(2) for card in hand if card > 1])",
    "chosen for": "x = 0\nfor card in hand:\n    x += card * (choose([1, 2]) == die(2))",
    "read in order": "x = hand[0] - hand[-1]",
    "with a fault that no order meets": "x = any(1 / (card + 9) for card in hand + [-9])",
}


@pytest.mark.parametrize("ending", HANDS.values(), ids=HANDS)
def test_a_hand_keeps_the_order_that_a_trial_could_show(ending, tmp_path):
    rules = "bag = Bag([1, 2, 2, 5])\nhand = [bag.draw()]\n"
    rules += "while len(hand) < 3 and choose([1, 0]):\n    hand.append(bag.draw())\n"
    agree(written(tmp_path, rules + ending, aim="x + len(hand) // 2 * 99 - x % 10"))


def test_the_orders_of_a_hand_are_one_situation(tmp_path):
    rules = """
        hand = []
        while len(hand) < 12 and choose([True, False]):
            hand.append(die(3))
        x = hand.count(3) - 0.1 * hand.count(1)
    """
    found = distribution(written(tmp_path, rules, limits={"states": 400}))
    assert sum(x * p for x, p in found.items()) == pytest.approx(12 * 0.3)


@pytest.mark.parametrize(
    "change",
    [
        "choose(rows).append(1)",
        "other = rows[choose([0, 1])]\nother += [1]",
        "(lambda row: row.append(1))(rows[choose([0, 1])])",
        "both = []\nboth.extend(rows)\nboth[choose([0, 1])] += [1]",
        "def grow(row):\n    row.append(choose([1, 2]))\ngrow(rows[1])",
    ],
)
def test_a_change_made_under_another_name_still_counts(change, tmp_path):
    agree(written(tmp_path, f"rows = [[], []]\n{change}\nx = len(rows[1]) + len(rows[:1])"))


def test_a_face_up_shuffle_is_seen_whole(tmp_path):
    rules = textwrap.dedent("""
        deck = reveal(shuffled([1, 1, -1, -1]))
        x = 0
        while deck and choose(["draw", "stop"]) == "draw":
            x += deck.pop()
    """)
    path = written(tmp_path, rules)
    agree(path, trials=0)
    # The best running total over the six orders. With the deck hidden, the game is worth 2/3.
    assert sum(x * p for x, p in distribution(path).items()) == pytest.approx(5 / 6)
