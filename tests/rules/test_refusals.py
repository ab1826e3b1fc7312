"""Where the rules can't mean what Python means, they are refused before or during a trial."""

import pytest

from tests.engines.native.agreement import compare
from tests.models import build
from tests.rules.support import failure, played, problems

CARD = """from dataclasses import dataclass, field
@dataclass(frozen=True)
class Card:
    rank: int
    suit: str = field(compare=False)
"""
TOKEN = """class Token:
    def __init__(self, rank): self.rank = rank
    def __eq__(self, other): return self.rank == other.rank
    def __hash__(self): return self.rank
"""
PAIRS = "from collections import namedtuple\nA = namedtuple('A', 'n')\nB = namedtuple('B', 'n')\n"
DEFAULT = (
    "from collections import *\nfrom dataclasses import *\n@dataclass\nclass A:\n    a: int = "
)
GAME = "import random\ndef game(seed):\n    return random.Random(seed).randint(1, 6)\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CARD + "Bag([Card(1, 'S'), Card(1, 'H')])", "differ but are `==`"),
        (CARD + "Bag([(Card(1, 'S'),)]).add((Card(1, 'H'),))", "differ but are `==`"),
        (TOKEN + "Bag([Token(1), Token(1)]).draw().owner = 1", "differ but are `==`"),
        (PAIRS + "Bag([A(1)]).extend({B(1): 2})", "differ but are `==`"),
        (DEFAULT + "[0] * 3", "share the default of `a`"),
        (DEFAULT + "Counter()", "share the default of `a`"),
        (DEFAULT + "0\n@dataclass\nclass B:\n    b: A = A()", "share the default of `b`"),
        ("import copy\ng = iter([1])\ncopy.copy(g)", "can't copy an iterator"),
        ("import copy\ng = [iter([1])]\ncopy.deepcopy(g)", "can't copy an iterator"),
        ("import copy, random\ncopy.deepcopy([random.Random()])", "can't copy a random generator"),
        (TOKEN + "class B: rank = 1\ny = Token(1) == B()", "`==` is unclear"),
        (TOKEN + "Token.rank = 2", "only an instance's own can be changed"),
        ("a = ['ab']\ny = a[0] is 'a' + a[0][1:]", "Python doesn't say what `is` gives"),
        (GAME + "y = game(7) - game(7)", "this seed has been used before"),
        (GAME + "y = game(7) - game(None)", "a fixed seed beside other chance"),
        (GAME + "y = game(7) + die(6)", "a fixed seed beside other chance"),
        (
            "import random\nrandom.seed(7)\nb = random.random()\nrandom.seed()",
            "a fixed seed beside",
        ),
        ("import random\na, b = random.Random(1), random.Random(2)", "a fixed seed beside"),
        ("class A: pass\ny = getattr([A(), []][1], 'append')", "take your own instances"),
        ("y = hasattr({'life': 1}, 'life')", "take your own instances"),
        ("class A: pass\nn = '__class__'\ny = getattr(A(), n, 0)", "starts with `__`"),
        (CARD + "for n in ['rank']: setattr(Card(1, 'S'), n, 2)", "is frozen"),
    ],
)
def test_a_trial_fails_on_both_engines(text, words):
    assert words in failure(text).message
    assert compare(*build(f"{text}\nx = 1"), 1).failed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("import random\nrandom.seed(7)\nx = random.random() + die(6)", "a fixed seed beside"),
        ("from random import *\nb = Random('a')\nx = b.random() + random()", "a fixed seed beside"),
        ("from enum import *\nclass A(Enum):\n    def _missing_(cls, x): pass", "`_missing_`"),
        ("from enum import *\nclass A(str, Enum): B = auto()", "a value that is written out"),
        (PAIRS + "C = namedtuple('C', 'n', defaults=players)", "defaults, written out"),
        (TOKEN + CARD + "x = Token(1), Card(1, 'S')", "both can be keys"),
        ("class A:\n def __eq__(s, o): return isinstance(o, B)\nclass B: pass", "may only compare"),
        ("x = getattr(1, '__class__')", "starts with `__`"),
        # Each of these has one cause, from which nothing else follows.
        ("from numpy import *\nx = zeros(3).mean() + pi", "the module `numpy`"),
        ("import numpy\na = numpy.zeros(3)\nx = a.mean()", "the module `numpy`"),
        ("class Hand(list): pass\nx = Hand([1]).size", "a class's parent"),
    ],
)
def test_the_rules_are_refused_once(text, words):
    (problem,) = problems(text)
    assert words in problem.message and problem.fix


@pytest.mark.parametrize(
    "text",
    [
        "import random\nrandom.seed(7)\nx = random.randint(1, 1000)",
        "import random\nrandom.seed(7)\nx = die(1000)",
        "import random\nrng = random.Random()\nrng.seed(7)\nx = rng.randint(1, 1000)",
        "import random\nrandom.Random(random.getrandbits(32))\nx = die(1000)",
        GAME + "x = die(1000)\ngame(None), game(None)",
        GAME + "x = die(1000)\nluck = die(10**9)\ngame(luck)",
        GAME.replace("6)", "1000)") + "x, *rest = [game(seed) for seed in range(3)]",
    ],
)
def test_a_seed_that_fixes_only_luck_leaves_the_trials_stream(text):
    assert played(text)["x"] == played("x = die(1000)")["x"]


def test_a_bag_takes_equal_tokens_that_are_alike():
    text = "x = len(Bag([Card(1, 'S'), Card(1, 'S'), Token(1), Token(1), 2, 2.0]))"
    seen = compare(
        *build(
            CARD
            + TOKEN.replace(
                "return self.rank ==", "return isinstance(other, Token) and self.rank =="
            )
            + text
        ),
        1,
    )
    assert (seen.finished, seen.replayed) == (1, 0)


@pytest.mark.parametrize("link", ["elif card == {0}: x = {0}", "    case {0}: x = {0}"])
def test_a_chain_of_branches_may_be_long(link):
    head = "if card == 0: x = 0" if "elif" in link else "match card:"
    last = "else: x = -1" if "elif" in link else "    case _: x = -1"
    text = "\n".join([head, *map(link.format, range(1, 400)), last])
    looped = "found = []\nfor card in (399, 1, 25, 26, 400):\n " + text.replace("\n", "\n ")
    assert played(f"{looped}\n found.append(x)")["found"] == [399, 1, 25, 26, -1]
