"""Orders and faces that the rules never read are left out, and those that they do read are kept."""

from unittest.mock import patch

import pytest

from sweep.engines.exact.reduce import lazy_lists
from sweep.engines.exact.run import site_chance
from sweep.engines.exact.solver import ExactSolver
from sweep.engines.interface import Declined
from sweep.errors import ConfigError, RuleError
from sweep.model.models import Limits
from tests.engines.exact import card_programs, dice_questions, questions, run_programs
from tests.engines.exact.support import TooManyPaths, assert_agrees, close, mean, solve
from tests.models import build

QUESTIONS = questions.QUESTIONS | dice_questions.QUESTIONS
# These take a second or more.
SLOW = {
    "two of 23 share a birthday": {4},
    "throws until every total of 2d6 has come": {1},
    "three pairs in 10d10": {1},
    "a failed save weakens the next": {0},
    "the turn on which three lands are all drawn": {2},
    "no two alike among mixed dice": {1, 2},
    "hits on 8d10 where tens roll again": {1},
    "rounds until a relabelled die has one face": {2},
    "the best three of six open-ended d10": {1, 2},
}


@pytest.fixture(autouse=True)
def reduce_even_a_few_dice():
    with patch.object(site_chance, "FEW_HANDS", 0), patch.object(lazy_lists, "FEW_ROLLS", 0):
        yield


@pytest.mark.parametrize(
    ("question", "way"),
    [
        pytest.param(question, way, marks=[pytest.mark.slow] * (way in SLOW.get(question, ())))
        for question, (_, *ways) in QUESTIONS.items()
        for way in range(len(ways))
    ],
)
def test_a_question_is_solved_however_it_is_written(question, way):
    expected, *ways = QUESTIONS[question]
    published = "relabelled" in question
    found = mean(solve(ways[way], constants=questions.CONSTANTS))
    assert found == close(expected(), rel=1e-6 if published else 1e-11)


@pytest.mark.parametrize("first", [0, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize("games", [card_programs, run_programs], ids=["cards", "runs"])
def test_generated_games_agree_with_brute_force(games, first):
    checked = 0
    for seed in range(first, 3 * first + 60):
        try:
            model, cells = build(games.program(seed), constants=games.CONSTANTS)
            checked += assert_agrees(model, cells, most=200)
        except (TooManyPaths, ConfigError):
            pass
    assert checked > 30


KEPT = {
    "a card read twice": "d = shuffled([1, 2, 3])\nx = d[0] + 10 * d[1] + 100 * d[0]",
    "a hand and a longer one": "d = shuffled([1, 2, 3, 4])\nx = sum(d[:2]) + 10 * sum(d[:3])",
    "a hand, and then its order": "d = shuffled([1, 2, 3, 4])\nx = sum(d[:2]) * 10 + d[0]",
    "a hand's total, and then the rest": "d = shuffled(range(5))\nx = sum(d[:2]) * 10 + d.pop()",
    "a copy of a deck": "d = shuffled([1, 2, 3])\ne = d.copy()\nx = d.pop() * 10 + e.pop()",
    "a deck twice over": "d = shuffled([1, 2, 3])\nd += d\nx = d.pop(0) * 10 + d.pop(2)",
    "a deck with two names": "d = e = shuffled([1, 2, 3])\nx = d.pop() * 10 + e[-1]",
    "two decks in one": "d = shuffled([1, 2]) + shuffled([3, 4])\nx = sum(d[1:3]) * 10 + d.pop()",
    "a deck that changes as it is walked": """
        d, x = shuffled([1, 2, 3, 4]), 0
        for card in d:
            x = 10 * x + card + d.pop()
    """,
    "a search, and what came before": "d = shuffled([1, 2, 3, 3])\nx = d.index(3) * 10 + d[0]",
    "two searches": "d = shuffled([1, 2, 3, 3])\nd.remove(3)\nx = d.index(1) * 10 + d.index(3)",
    "a search for an equal": "x = shuffled([1, 2, 3]).index(2.0) + shuffled([1, 1.0, 2]).index(1)",
    "cards that change": """
        cards = [{"hp": 1}, {"hp": 1}, {"hp": 2}]
        d = shuffled(cards)
        d.pop()["hp"] += 1
        x = sum(card["hp"] > 1 for card in d[:1]) + 10 * cards[0]["hp"]
    """,
    "decks": "d = shuffled([shuffled([1, 2]), [3]])\nd[0].append(4)\nx = d[0][0] + len(d[1])",
    "a list that an alias sorts": "a = [die(3), die(3)]\nb = a\nb.sort()\nb.append(1)\nx = a[0]",
    "floats, added in order": "v = [die([0.1, 0.2, 0.3]) for _ in range(3)]\nx = sum(v) == 0.6",
    "a float from an input": "v = [die(3) for _ in range(3)]\nx = sum(f * tenth for f in v) == 0.6",
    "the first of equals": "v = [die([1, True]) for _ in range(2)]\nx = len(f'{max(v)}')",
    "ranks after a change": "v = pool(3, 3)\nv.append(die(3))\nx = sorted(v)[1]",
    "ranks among others": "v = pool(3, 3) + [2]\nx = sorted(v)[1]",
    "the last face of a loop": "for x in [die(3) for _ in range(2)]:\n pass",
    "the last pass of a loop": "v = []\nfor x in range(2):\n v.append(die(3))\ny = len(set(v))",
    "a bag after its one draw": "b = Bag(range(5))\nc = b\nx = sum(b.draw(2)) + 10 * max(c)",
    "two draws": "b, x = Bag(range(5)), 0\nfor _ in range(2):\n x = 9 * x + sum(b.draw(2))",
    "a face singled out late": "v = pool(3, 3)\nx = len(set(v))\nx += 10 * (2 in v)",
    "faces held in a cursor": "x = 0\nfor a in [die(3), die(3)]:\n x = 2 * x + (a == die(3))",
    "a face on the stack": "v = [die(3)]\nx = v.pop() == die(3)",
    "a face that a caller holds": "def f():\n return die(3)\na = f()\nb = f()\nx = a == b",
    "two calls in a line": "def f():\n return die(3)\nx = f() == f()",
    "a face in a tuple": "t = (die(3), 0)\nx = t[0] == die(3)",
    "a face as a key": "t = {die(3): die(2)}\nx = t.get(die(3), 0)",
    "uneven dice, later": "a = die(3)\nx = a == die([1, 1, 2])",
    "an uneven bag, later": "a = die(3)\nb = Bag([1] * 2 + [2])\nx = a == b.draw()",
    "a die whose size varies": "a = die(3)\nx = a == die(die(3))",
    "a table from its end": "t = [0] * 3\nt[die(3) - 2] += 1\nt[die(3) - 2] += 2\nx = max(t)",
    "a table that starts uneven": "t = [0, 0, 1]\nt[die(3) - 1] += 1\nx = max(t)",
    "a rank that is held, and named": """
        b = Bag([(1, "a"), (2, "a"), (3, "a")])
        rank = b.draw()[0]
        other = die(3)
        x = (rank == other) + 10 * (rank == 1)
    """,
    "ranks and suits both compared": """
        hand = Bag([(r, s) for r in range(3) for s in "ab"]).draw(2)
        x = len({r for r, s in hand}) + 10 * len({s for r, s in hand})
    """,
    "a draw in a generator that stops": """
        b = Bag([0, 1, 1])
        v = [die(2), die(2)]
        x = any(f == card for card in (b.draw() for _ in range(2)) for f in v) + 10 * len(b)
    """,
    "a fault that no order meets": "x = any(1 // (f - 1) + 1 for f in pool(2, 2) + [3] if f != 1)",
    "a fault past the end": "v = sorted([2] + pool(1, 2))\nx = any(1 / (f - 3) for f in v + [3])",
}
FAULTS = {
    "in one order": "v = [die([1, 3]), die([1, 3])]\nx = 1 in v and any(1 / (f - 3) for f in v)",
    "in a value that is never used": "v = pool(2, 3)\nx = len([1 / (f - 3) for f in v])",
    "in a loop that stops early": """
        v, x = shuffled([1, 3]), 0
        for f in v:
            if 1 / (f - 3):
                x = 1
                break
    """,
    "from too few cards": "d = shuffled([1, 2])\nx = sum([d.pop() for _ in range(die(3))])",
    "beyond a table": "t = [0] * 3\nt[die(3)] += 1\nx = max(t)",
}


@pytest.mark.parametrize("rules", KEPT.values(), ids=KEPT)
def test_what_is_read_is_kept(rules):
    assert assert_agrees(*build(rules, constants={"tenth": 0.1}))


@pytest.mark.parametrize("rules", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_not_reduced_away(rules):
    assert not assert_agrees(*build(rules))


def test_a_fault_in_a_large_deck_is_reported():
    with pytest.raises(RuleError, match="line 2: "):
        solve("d = shuffled([1] * 4 + [0] * 48)\nx = 1 / d.pop()")


def test_a_fault_that_may_be_the_engines_own_is_no_more_than_a_decline():
    with pytest.raises(Declined, match="line 2: some games may fail: division by zero"):
        solve("d = shuffled([1] * 20 + [0] * 32)\nx = any(1 / card for card in d[:7])")


def test_each_cell_has_its_own_like_faces():
    rules = "v = pool(3, sides)\nx = sum(f >= target for f in v) + 10 * len(set(pool(2, sides)))"
    model, cells = build(rules, sides=[3, 4], target=[2, 3, 2.5])
    solver = ExactSolver(model, Limits())
    for cell in range(len(cells)):
        sides, target = cells.inputs(cell)["sides"], cells.inputs(cell)["target"]
        hits = 3 * sum(face >= target for face in range(1, sides + 1)) / sides
        assert mean(solver.solve(cells.inputs(cell))) == close(hits + 10 * (2 - 1 / sides))
