"""Corners of the language, each against brute force on the python engine."""

import pytest

from sweep.engines import registry
from sweep.engines.interface import Declined
from sweep.errors import RuleError
from sweep.model.kinds import Label, Labels, Number
from sweep.model.models import Limits, Script, ScriptModel
from sweep.model.records import Record
from tests.engines.exact.support import assert_agrees, brute_force, close, mean, shares, solve
from tests.models import build

CONSTANTS = {"cards": {"a": {"cost": 1}, "b": {"cost": 2}}, "track": [1, 2, 3]}

PROGRAMS = {
    "equal numbers of other types": "v = die([1, 1.0, True])\nx = len(f'{v}')",
    "equal numbers inside containers": "v = [(die([1, 1.0, True]),)]\nx = len(f'{v[0][0]}')",
    "negative zero": "v = die([0.0, -0.0])\nx = len(f'{v}')",
    "equal faces in a pool": "v = pool(2, [1, 1.0, 2])\nx = len(f'{v[0]}') * 10 + len(f'{v[1]}')",
    "equal faces in a roll": "x = len(f'{roll(2, [1, 1.0], highest=1)}')",
    "float faces": "x = roll(4, [0.1, 0.2, 0.7]) + roll(3, [0.1, 1, 0.3], lowest=2)",
    "faces far apart": "x = roll(3, [1, 1000000, -5])",
    "no dice": "x = roll(0, 6) + len(pool(0, 6)) + len(Bag().draw(0)) + roll(2, 6, highest=0)",
    "certain chances": "x = chance(1) + 2 * chance(0) + 4 * chance(0.25)",
    "mixed tokens": "v = Bag([1, 'a', (1, 2), 'a']).draw(2)\nx = v.index('a') if 'a' in v else 5",
    "a shuffle with twins": "v = shuffled([1, 1, 2, 3])\nx = v[0] + 10 * v[3]",
    "a die of lists": "a, b = [], []\ndie([a, b]).append(1)\nx = len(a)",
    "the order of a dict": """
        d = {}
        for k in shuffled([1, 2, 3]):
            d[k] = die(1)
        x = list(d)[0]
    """,
    "an alias": "a = [0]\nb = a if chance(0.5) else [0]\nb[0] += die(2)\nx = a[0]",
    "a row twice": "g = [[0]] * 2\ng[die(2) - 1][0] += die(2)\nx = g[0][0] + g[1][0]",
    "a list in itself": "a = [1]\na.append(a)\na[1][0] += die(2)\nx = a[0]",
    "part of an input": "card = cards[die(['a', 'b'])]\ncard['cost'] += 5\nx = cards['a']['cost']",
    "an input by a loop": """
        for card in cards.values():
            card['cost'] += die(2)
        x = cards['a']['cost'] * cards['b']['cost']
    """,
    "an input through max": "max(track, [0]).append(die(2))\nx = sum(track)",
    "a bag given to a function": """
        def deal(deck, hand):
            hand.append(deck.draw())
        deck, hands = Bag([1, 2, 2, 3]), [[], []]
        for turn in range(3):
            deal(deck, hands[turn % 2])
        x = sum(hands[0]) * 10 + sum(deck)
    """,
    "one list given twice": """
        def both(a, b):
            a.append(die(2))
            return sum(b)
        v = []
        x = both(v, v) + 10 * both(v, [])
    """,
    "a list that a call detaches": """
        def swap():
            global v
            v.append(die(2))
            v = [9]
            return 1
        v = old = [0]
        v.append(swap())
        x = sum(old) + 100 * sum(v)
    """,
    "a global that a call sets mid-line": """
        def bump():
            global n
            n += die(2)
            return n
        n = 1
        x = n * 100 + bump() * 10 + die(n % 3 + 1) + n
        n += bump()
        x += 1000 * n
    """,
    "a draw that changes the next die": "b = Bag([1, 2, 3])\nx = b.draw() * 10 + die(len(b))",
    "a local with a global's name": """
        def outer():
            return n
        def inner(n):
            n += die(2)
            return outer() * 10 + n
        n = die(2)
        x = inner(5) + sum(n for n in range(n)) + sum([die(n) for n in (n, 2)])
    """,
    "defaults and keywords": """
        def hit(sides=2, bonus=-1):
            return die(sides) + bonus
        x = hit() + 10 * hit(bonus=3) + 100 * hit(3)
    """,
    "a built-in's name": "def sum(v):\n return die(2)\nx = sum([die(3) for _ in 'ab'])",
    "a lazy any": "b = Bag([0, 0, 1])\nx = any(b.draw() for _ in range(3)) + 10 * len(b)",
    "an eager any": "b = Bag([0, 0, 1])\nx = any([b.draw() for _ in range(2)]) + 10 * len(b)",
    "generators in step": "x = sum(a * b for a, b in zip((die(2) for _ in track), (1, 10)))",
    "nested folds": "x = sum(max(die(2) + i for _ in range(i)) for i in (1, 2) if die(2) > 1)",
    "a pool in its order": "x = 0\nfor f in pool(sides=[3, 1, 3], n=die(4) - 1):\n x = 10 * x + f",
    "a pool of words": "x = 0\nfor f in pool(3, ['b', None, 2, 'a']):\n x = 9 * x + len(f'{f}')",
    "a pool of floats, summed in order": "x = sum(f * 0.1 for f in pool(4, [7, 1, 2.0]))",
    "a pool that is left early": "b = Bag([1, 2, 3])\nx = any(f > b.draw() for f in pool(3, 3))",
    "a pool whose faces change": "v, x = [1, 2], 0\nfor f in pool(2, v):\n v[0] = 7\n x += f",
    "opposed pools": "x = pool(2, 3)[-1] * 10 - max(pool(2, 2)) + pool(2, 2).count(die(2))",
    "the first of equal maxima": "x = len(f'{max(die([1, 1.0]), die([True, 0]), die(2))}')",
    "a maximum that a later part changes": """
        a, b = [1], [2]
        x = max(die([a, b]), die([a, b]), a.insert(0, 3) or [0])[0]
    """,
    "a face that nests deeply": """
        def nested():
            t = ()
            for _ in range(5000):
                t = (t,)
            return t
        x = len(die([nested(), ()]))
    """,
    "a key that rolls": "x = sorted(track, key=lambda v: v * die(2))[0]",
    "a list that grows as it is walked": """
        v, x = [1], 0
        for item in v:
            x += item
            if len(v) < 4 and chance(0.5):
                v.append(item + 1)
    """,
    "a list that shrinks as it is walked backwards": """
        v, x = [1, 2, 3, 4], 0
        for i, item in enumerate(reversed(v), start=1):
            x += i * item
            if chance(0.5):
                v.pop(0)
    """,
    "a dict's values as they change": """
        d, x = {1: 1, 2: 2}, 0
        for v in reversed(d.values()):
            d[1] += die(2)
            x = 10 * x + v
    """,
    "a bag as it was": "b, x = Bag([1, 2]), 0\nfor t in b:\n x = 10 * x + t + b.draw()",
    "a loop's variable after no pass": "x = 5\nfor x in range(die(2) - 1):\n die(2)",
    "else of a loop": """
        x = 0
        while x < 3:
            x += 1
            if chance(0.5):
                break
        else:
            x = 10
    """,
    "two targets within a loop": "for i in range(2):\n x = v = die(2) + i\nx += v",
    "recursion": "def f(n):\n return n and f(n - 1) + f(n - 1) + die(2)\nx = f(2)",
    "deep recursion": "def f(n):\n return f(n - 1) + 1 if n else die(2)\nx = f(99)",
}

FAULTS = {
    "an index": "x = track[die(4) - 1]",
    "a dead variable": "x = 1\nunused = 1 / (die(6) - 1)",
    "an empty bag": "b = Bag([1])\nfor _ in range(die(2)):\n x = b.draw()",
    "an unset record": "if chance(0.5):\n x = 1",
    "an unset local": "def f():\n if chance(0.5):\n  v = 1\n return v\nx = f()",
    "a record that is text": "x = die([1, 'a'])",
    "a pool of lists": "x = len(pool(2, [1, [2]]))",
    "a loop over a pool of no sides": "x = sum(f for f in pool(2, die(2) - 1))",
    "a loop over a pool of too few dice": "for x in pool(die(2) - 3, 6):\n pass",
    "a dict that grows": "d = {1: 1}\nfor k in d:\n d[die(2)] = 0\nx = 1",
    "a loop over a number": "for x in die(2):\n die(2)",
    "max of nothing": "x = max(die(2) for _ in range(2) if chance(0.5))",
    "a huge number": "x = 2\nfor _ in range(9 + die(1)):\n x = x * x * die(1)",
    "deep recursion": "def f(n):\n return f(n - 1) + 1 if n else die(2)\nx = f(100)",
}


@pytest.mark.parametrize("rules", PROGRAMS.values(), ids=PROGRAMS)
def test_the_distribution_is_that_of_the_python_engine(rules):
    assert assert_agrees(*build(rules, constants=CONSTANTS))


@pytest.mark.parametrize("rules", FAULTS.values(), ids=FAULTS)
def test_a_fault_on_any_path_fails_the_cell_in_the_python_engines_words(rules):
    with pytest.raises(RuleError) as expected:
        brute_force(*build(rules, constants=CONSTANTS))
    with pytest.raises(RuleError) as found:
        solve(rules, constants=CONSTANTS)
    assert str(found.value) == str(expected.value)


def test_a_fault_counts_however_rare():
    with pytest.raises(RuleError, match="line 2: division by zero"):
        solve("x = roll(500, 6)\nx = 1 / (x - 500)")


@pytest.mark.parametrize("steps", range(6, 12))
def test_the_longest_game_must_fit_the_cap_on_steps(steps):
    rules = """
        def hits():
            return sum(die(2) for _ in range(die(2)))
        x = 0
        for _ in range(die(2)):
            x += hits()
    """
    assert assert_agrees(*build(rules), Limits(steps=steps)) == (steps >= 8)


def test_when_and_size_give_each_series_its_own_share():
    labels = Label("low", "low"), Label("high", "high")
    records = [Record("v", Number(), when="won", size=3), Record("side", Labels(labels))]
    rules = "v = pool(die(2), 3)\nwon = v[0] > 1\nside = 'low' if sum(v) < 3 else 'high'"
    assert assert_agrees(*build(rules, records))


def test_a_sum_over_a_comprehension_does_not_multiply_its_dice():
    assert mean(solve("x = sum(die(6) >= 5 for _ in range(60))")) == close(20)


def test_a_long_sum_does_not_multiply_its_dice():
    assert mean(solve("x = " + " + ".join(["die(6)"] * 15))) == close(52.5)


def test_dead_variables_do_not_multiply_states():
    rules = "".join(f"v{i} = die(20)\nx += v{i} == 20\n" for i in range(10))
    assert shares(solve("x = 0\n" + rules, states=250))[10] == close(20.0**-10)


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ("v = ((n := i) for i in [1])\nx = len(list(v))", r"line 1: .*wrap it in list"),
        ("x = 0\nfor v in (i for i in [x]):\n x += die(2)", r"line 2: .*wrap it in list"),
        ("d = {1: 1}\nfor x in d:\n d[x] = d.pop(x) + die(2)", "line 2: .*its dict's keys"),
        ("d = e = {1: 1}\nfor x in d:\n e[x] = d.pop(x) + die(2)", "line 2: .*its dict's keys"),
        ("d = {1: 1}\nfor x in d:\n d.clear()\n d |= {1: die(2)}", "line 2: .*its dict's keys"),
        ("v = float('nan')\nx = v in [v]", "line 1: .*nan"),
        ("t = ()\nfor _ in range(40):\n t = (t, t)\nx = len(t)", "line 2: .*too large"),
    ],
)
def test_what_cannot_be_followed_is_declined(rules, said):
    with pytest.raises(Declined, match=said):
        solve(rules)


def test_a_python_model_is_declined():
    with pytest.raises(Declined, match="only be sampled"):
        registry.build("exact", ScriptModel((), Script("game.py", "play", {})), None, 0, Limits())


def test_inputs_are_left_as_they_were():
    constants = {"v": [1]}
    assert shares(solve("v.append(die(2))\nx = len(v)", constants=constants)) == {2: 1}
    assert constants == {"v": [1]}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("x = sum(face >= 8 for face in pool(20, 10))", 6),
        ("x = sum(face == 1 for face in pool(70, 2))", 35),
        ("x = 0\nfor face in pool(20, 10):\n x += face == 1", 2),
        ("x = len([f for f in pool(10, 6) if f > 4]) - sum(f > 3 for f in pool(8, 6))", -2 / 3),
        ("x = pool(10, 6).count(6) - pool(8, 6).count(6)", 1 / 3),
        ("x = max(" + "die(20), " * 6 + ")", 20 - sum((n / 20) ** 6 for n in range(20))),
    ],
)
def test_pools_that_are_only_counted_do_not_multiply_their_dice(rules, expected):
    assert mean(solve(rules, states=20_000)) == close(expected)
