"""Hands that are read face by face, against icepool and against brute force."""

import random
import re
import textwrap
from unittest.mock import patch

import pytest
from icepool import Deck, Order, Pool, d

from sweep.engines.exact.solver import ExactSolver
from sweep.engines.interface import Declined
from sweep.engines.play.every_way import CompilingSolver
from sweep.errors import ConfigError
from sweep.model.models import Limits
from tests.engines.exact.support import TooManyPaths, brute_force, close, mean, shares, solve
from tests.models import build

# Each has far too many hands to list.
QUESTIONS = {
    "dice = pool(16, 10)\nx = sum(f for f in dice if dice.count(f) > 1)": lambda: (
        d(10).pool(16).keep_counts(">=", 2).sum()
    ),
    "from collections import Counter\nc = Counter(pool(15, 10))\n"
    "x = max(n * 100 + f for f, n in c.items())": lambda: (
        d(10).pool(15).largest_count_and_outcome().map(lambda n, f: n * 100 + f)
    ),
    "a = sorted(pool(8, 10), reverse=True)\nb = sorted(pool(7, 10), reverse=True)\n"
    "x = sum(p > q for p, q in zip(a, b))": lambda: (
        d(10).pool(8).sort_pair(">", d(10).pool(7), order=Order.Descending, extra="drop").size()
    ),
    "v = pool(5, 6) + pool(5, 8) + pool(4, 12)\nx = sum(f for f in v if v.count(f) == 1)": lambda: (
        Pool([d(6)] * 5 + [d(8)] * 5 + [d(12)] * 4).keep_counts("==", 1).sum()
    ),
    "v = Bag(list(range(13)) * 4).draw(16)\nx = sum(r for r in v if v.count(r) > 2)": lambda: (
        Deck(range(13), times=4).deal(16).keep_counts(">=", 3).sum()
    ),
    "a = pool(8, 8)\nfor f in pool(8, 8):\n if f in a:\n  a.remove(f)\nx = sum(a)": lambda: (
        d(8).pool(8) - d(8).pool(8)
    ).sum(),
}


@pytest.mark.parametrize("rules", QUESTIONS)
def test_a_large_pool_agrees_with_icepool(rules):
    die = QUESTIONS[rules]()
    assert shares(solve(rules)) == close({x: n / die.denominator() for x, n in die.items()})


def test_two_sets_of_ability_scores_give_the_published_chance():
    """math.stackexchange 4379856, as icepool's notebook one_set_strictly_better has it."""
    rules = "".join(f"{v} = sorted(roll(4, 6, highest=3) for _ in range(6))\n" for v in "ab")
    found = mean(solve(rules + "x = all(p >= q for p, q in zip(a, b))"))
    assert found == close(0.20940819, rel=1e-7)


def test_dice_in_turn_are_forgotten_once_they_are_read():
    sides = (8, 10, 12, 20, 20, 12)
    chances = dict.fromkeys(range(1, 9), 1 / 8)
    for n in sides[1:]:
        chances = {
            f: sum(chances.get(f + by, 0) for by in range(-2, 3)) / n for f in range(1, n + 1)
        }
    rules = f"v = [die(n) for n in {sides}]\nx = all(abs(v[i] - v[i - 1]) < 3 for i in range(1, 6))"
    assert mean(solve(rules)) == close(sum(chances.values()))


HIT = "v = pool(16, 10)\n{0}hit = sum(f for f in v if v.count(f) > 4)\n"


@pytest.mark.parametrize(
    "rules",
    [
        f"def blow():\n {HIT.format(' ')} return hit\nx = 1\nwhile not blow():\n x += 1",
        f"x = hit = 0\nwhile not hit:\n x += 1\n {HIT.format(' ')}",
    ],
)
def test_a_fold_serves_within_an_endless_game(rules):
    hits = d(10).pool(16).largest_count().probability(">", 4)
    assert mean(solve(rules)) == close(1 / float(hits))


def test_a_prize_within_a_fold_is_followed():
    rules = f"n = 0\nwhile die(2) > 1:\n n += 1\nrich = n >= 100\n{HIT.format('')}"
    found = mean(solve(rules + "x = 1 + (hit >= 0) * rich * 10**30"))
    assert found == close(1 + 1e30 / 2**100, rel=1e-9)


@pytest.mark.parametrize(
    "ending",
    [
        "p, q = Pawn(), Pawn()\nx = (p if sum(v) > 4 else q) == p",
        "w = [Pawn() for _ in v]\nx = w[0] == w[1]",
        "w = []\nu = [w]\nw.append(v[0])\nx = len(u[0])",
        "x = 0\nfor f in v:\n v.remove(f)\n x += f",
        "x = 0\nfor f in (g for g in v if g > x):\n x += f",
        "t = {}\nfor f in [v[1], 1, 2]:\n t[f] = 0\nx = list(t)[0]",
    ],
)
def test_what_a_formula_would_get_wrong_is_not_folded(ending):
    assert not folds_rightly("class Pawn:\n pass\nv = pool(2, 3)\n" + ending)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (
            "from itertools import combinations\n"
            "x = sum(a + b == 15 for a, b in combinations(pool(9, 12), 2))",
            36 * 10 / 144,
        ),
        (
            "v = pool(8 + die(2), 12)\nx = sum(f for f in v if v.count(f) == 1)",
            6.5 * (9 * (11 / 12) ** 8 + 10 * (11 / 12) ** 9) / 2,
        ),
    ],
)
@pytest.mark.slow
def test_what_no_fold_can_follow_is_compiled(rules, expected):
    model, cells = build(rules)
    solution = CompilingSolver(model, Limits()).solve(cells.inputs(0), patient=False)
    assert mean(solution) == close(expected, rel=1e-10)


FORMS = {
    "DEAL": [
        *("pool(2, 3)", "pool(3, 2)", "pool(2, [0, 2, 2])", "[die(3) for _ in range(2)]"),
        *("bag.draw(2)", "[die(2), die(3)]", "sorted(roll(2, 2) for _ in range(2))"),
        *("pool(1, 2) + pool(2, 2)", "sorted(pool(2, 3), reverse=True)"),
    ],
    "VAR": ["a", "b"],
    "KEY": ["1", "2", "3", "f"],
    "LIST": [
        *("a", "b", "[1, 3, 1]", "LIST + LIST", "sorted(LIST)", "sorted(LIST, reverse=True)"),
        *("[NUM for f in SOME]", "[f for f in SOME if TEST]", "list(SOME)", "(LIST)[::-1]"),
        *("(LIST)[1:]", "(LIST)[:2]", "[NUM, NUM]", "list(reversed(LIST))"),
        "[f * g for f in SOME for g in SOME]",
    ],
    "SET": ["set(a)", "s", "{1, 2}", "set(LIST)", "(SET & SET)", "(SET - SET)", "(SET | SET)"],
    "SOME": [
        *(
            "a",
            "b",
            "range(1, 4)",
            "LIST",
            "SET",
            "t",
            "t.values()",
            "bag",
            "Counter(LIST).values()",
        ),
        "[p - q for p, q in zip(LIST, LIST)]",
        "[p * q for p, q in enumerate(LIST)]",
    ],
    "NUM": [
        *("f", "x", "2", "a.count(KEY)", "sum(SOME)", "len(LIST)", "(LIST).count(NUM)", "len(SET)"),
        *("max(SOME, default=0)", "min(SOME, key=lambda f: NUM, default=5)", "max(LIST)", "VAR[0]"),
        *(
            "(LIST)[-1]",
            "(NUM + NUM)",
            "(NUM if TEST else NUM)",
            "t.get(KEY, 7)",
            "t[KEY]",
            "die(2)",
        ),
        *("first(LIST, NUM)", "(6 // NUM)", "(NUM or NUM)", "sum(NUM for f in SOME if TEST)"),
        *(
            "Counter(LIST)[KEY]",
            "sum(p * q for p, q in t.items())",
            "bump(VAR)",
            "max(SET, key=a.count, default=0)",
            "int(sum(f / 2 for f in SOME))",
        ),
    ],
    "TEST": [
        *("f > 1", "KEY in a", "x % 2", "NUM > NUM", "NUM in SOME", "SET <= SET", "SET == SET"),
        *("not (LIST)", "any(TEST for f in SOME)", "all(SOME)", "(TEST and TEST)", "LIST == LIST"),
    ],
    "LINE": [
        *("x += NUM", "x = x * 3 + f", "x = NUM", "VAR.append(NUM)", "VAR = LIST", "s.add(KEY)"),
        *("if TEST:\n LINE", "if TEST:\n LINE\nelse:\n LINE", "for f in SOME:\n LINE\n LINE"),
        *("for f in SOME:\n if TEST:\n  break\n LINE\nelse:\n LINE", "VAR.sort(reverse=True)"),
        *(
            "for f in SOME:\n if TEST:\n  continue\n LINE",
            "if f in a:\n a.remove(f)",
            "s.discard(f)",
        ),
        *("t[KEY] = t.get(KEY, 0) + 1", "VAR += LIST", "VAR[0] += 1", "f, x = VAR", "a.remove(2)"),
        *("if TEST:\n y = NUM\nx += y", "for f in a:\n t[f] = t.get(f, 0) + 1"),
    ],
}
GAME = """from collections import Counter
def first(v, n):
 for f in v:
  if f > n:
   return f
 return -1
def bump(v):
 global x
 x += 1
 v.append(1)
 return len(v)
bag, s, t, x, f = Bag([1, 1, 2, 3]), set(), {}, 0, 1
a = DEAL
b = DEAL
"""


def program(seed):
    chooser = random.Random(seed)

    def filled(text, depth):
        def form(match):
            text = chooser.choice(FORMS[match[2]][: None if depth > 0 else 3])
            return textwrap.indent(filled(text, depth - 1), match[1] or "")

        return re.sub(r"(?m)(^ +)?\b([A-Z]{3,})\b", form, text)

    lines = filled("LINE\nLINE\nx = x * 7 + NUM\n", 3)
    if seed % 4 == 0:  # so that only parts are folded
        lines = "n = 2\nwhile n:\n n -= 1\n" + textwrap.indent(filled("a = DEAL\n", 1) + lines, " ")
    return filled(GAME, 1) + lines


def folds_rightly(rules, constants=None):
    """False if it isn't folded. A fold must decline any game that can fail."""
    try:
        model, cells = build(rules, constants=constants)
        with patch.object(ExactSolver, "_by_lines", side_effect=Declined("")):
            solution = ExactSolver(model, Limits(states=20_000)).solve(cells.inputs(0))
        (expected,) = brute_force(model, cells, most=1000)
    except (ConfigError, Declined, TooManyPaths):
        return False
    assert shares(solution) == close(expected), rules
    return True


@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 120), marks=pytest.mark.slow)])
def test_generated_programs_fold_to_what_brute_force_gives(seeds):
    assert sum(folds_rightly(program(seed)) for seed in seeds) > len(seeds) // 5
