"""Corners of Python's meaning, and of the engine's own tricks, one program for each."""

import pytest

from sweep.model.kinds import Flag, Label, Labels
from sweep.model.models import Limits
from sweep.model.records import Record
from tests.engines.native.agreement import compare
from tests.marks import slow_if
from tests.models import build

INTS = [0, 1, -1, 2, -3, 7, -7, 2**31, 2**47 - 1, -(2**47)]
FLOATS = [0.0, -0.0, 0.5, -2.5, 2.0, 0.1, 2.675, 1e-320, 1e308, float("inf")]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "<", "<=", "=="]
FUNCTIONS = [
    "int",
    "round",
    "floor",
    "ceil",
    "abs",
    "sqrt",
    "log",
    "exp",
    "float",
    "bool",
    "-",
    "~",
]

NATIVE = {
    "a list made in the set-up is fresh each trial": """
        seen = [[0], [1]]
        alias = seen[0]
        alias.extend(range(die(20)))
        x = len(seen[0])
    """,
    "a list made by a function in the set-up is fresh too": """
        def make():
            return {"hand": []}
        player = make()
        player["hand"].append(die(6))
        x = sum(player["hand"])
    """,
    "a global changed by a trial is fresh": """
        def gain():
            global x
            x += die(6)
        x = 0
        gain()
    """,
    "a literal is new each time that it is met": """
        x = 0
        for _ in range(die(4)):
            row = [1, [2]]
            row[1].append(3)
            x += len(row[1])
    """,
    "a loop sees items added to its list": """
        queue = [die(5)]
        for n in queue:
            if n:
                queue.append(n - 1)
        x = len(queue)
    """,
    "a loop over a set or a bag sees a snapshot": """
        marks, bag, x = {1, 5, die(9)}, Bag([2, 2, die(3)]), 0
        for n in marks:
            marks.add(n + 1)
            x = 10 * x + n
        for n in bag:
            bag.remove(n)
            x += n
    """,
    "zip starts its loops after all its arguments": """
        def grow():
            marks.add(0)
            return [1, 10, 100]
        marks = {die(5), 7}
        x = sum(a * b for a, b in zip(marks, grow()))
    """,
    "a generator is lazy": """
        x = 0
        for n in (x + k for k in range(4) if die(3) > 1):
            x += n
        x += any(die(2) == 1 for _ in range(50)) + die(100)
    """,
    "an item is fetched before its new value is": """
        def spoil():
            row[0] = 50
            return die(6)
        row = [1]
        row[0] += spoil()
        x = row[0]
    """,
    "2.0 takes the place of a 2 that has gone": """
        bag = Bag([2])
        bag.draw()
        bag.add(2.0)
        table = {2: 5, 2.5: 6, (1, 2.0): 7}
        x = bag.draw() / 3 + table[2.0] + table[2.5] + table[(1.0, 2)]
    """,
    "tokens sort as numbers, text, tuples, None": """
        tokens = Bag([None, (1, "b"), "z", -0.5, 3, (1, 2), "", -7]).draw(6)
        x = tokens.index(tokens[die(6) - 1]) + 10 * (tokens[0] == -7) + 100 * (tokens[-1] is None)
    """,
    "a crowded dict grows and shrinks in order": """
        table = {64 * n: n for n in shuffled(range(40))}
        for key in list(table)[::3]:
            table.pop(key)
        table[0] = 99
        x = sum(n * value for n, value in enumerate(table.values()))
    """,
    "sorting is stable, forwards and back": """
        cards = [(die(3), n) for n in range(50)]
        order = sorted(cards, key=lambda c: c[0]) + sorted(cards, key=lambda c: c[0], reverse=True)
        x = sum(n * card[1] for n, card in enumerate(order))
    """,
    "draws from bags on either side of what fits a word": """
        x = 0
        for kinds, each in [(8, 15), (1, 127), (8, 16), (9, 2), (0, 0)]:
            bag = Bag({kind: each for kind in range(kinds)})
            for n in [die(len(bag) + 1) - 1, 0]:
                x += sum(i * token for i, token in enumerate(bag.draw(n) + list(bag)))
    """,
    "a dict within a changing one is still looked up": """
        game = {"board": {1: 5, 2: 7}, "log": []}
        game["log"].append(die(3))
        x = game["board"].get(game["log"][0], 0) + {1: 10, 3: 30}.get(die(9) - 3, 100)
    """,
    "dice span several handfuls": """
        x = roll(30, 6) + sum(pool(25, 10)[::2]) + roll(3, 2**20) + roll(40, 1) + roll(0, 6)
    """,
    "a roll from a table is the same roll": """
        x = roll(4, 6, highest=3) + 100 * roll(2, 20, lowest=1) + 10000 * roll(2, 3, highest=5)
    """,
    "a function may call itself through another": """
        def even(n):
            return True if n == 0 else odd(n - 1)
        def odd(n):
            return False if n == 0 else even(n - 1)
        x = even(die(20))
    """,
    "labels are built from numbers": """
        score = {f"p{seat}": 0 for seat in range(1, 5)}
        deck = Bag(f"{rank}{suit}" for rank in range(2, 15) for suit in "SH")
        for name in score:
            score[name] += sum(int(card[:-1]) for card in deck.draw(3))
        x = int(max(score, key=lambda name: score[name])[1:]) + len(f"{die([None, 'a'])}" + f"")
    """,
    "text is cut, searched and repeated by numbers": """
        word = die(["stone", "woodwork"])
        x = len(word[die(3):]) + 10 * "abcabc".index("c", die(4)) + 100 * len("#" * die(90))
    """,
    "tokens that may be labels are added as numbers": """
        x = 0
        for face in pool(5, [1, 2, "skull"]):
            if face != "skull":
                x = max(x, face) + face
    """,
    "a function that only prints use is never compiled": """
        def shown(n):
            return f"{n / 3:.1f}"
        x = die(6)
        print(shown(x))
    """,
    "dicts merge, anew or in place": """
        base = {"hp": 10, "name": "orc"}
        base |= {"hp": die(6), "rate": 0.5}
        unit = alias = base | die([{"hp": 1.5}, {"armour": 1}])
        unit |= {"name": 7}
        x = alias["hp"] + alias["name"] + 10 * len(alias.keys()) + ("armour" in alias.keys())
    """,
    "a dict is walked backwards": """
        table = {n: die(9) for n in shuffled(range(3))}
        walked = list(reversed(table)) + [k * v for k, v in reversed(table.items())]
        x = sum(n * 10**i for i, n in enumerate(walked))
    """,
    "index() searches between its bounds": """
        row = pool(8, 3) + [1, 2, 3]
        x = row.index(2, die(5)) + 20 * row.index(3, -4, 99) + 400 * row.index(1, -99, -2)
    """,
    "bags are equal whatever they once held": """
        a, b = Bag([1, 2, 3]), Bag([2.0, 1, 4])
        a.remove(3)
        b.remove(4)
        x = (a == b) + 2 * (a.draw() == b.draw()) + 4 * (a == b) + 8 * (Bag() == a)
    """,
    "a range is searched by arithmetic": """
        x = sum(n * (n in range(die(5), 15, 3)) + (n in range(9, 0, -2)) for n in range(-3, 20))
    """,
    "an iterator waits in a variable for its one use": """
        x = 0
        for _ in range(die(3)):
            row = [1, 2]
            rolls = (n * die(6) + x for n in row)
            pairs = enumerate(rolls)
            row.append(die(6))
            x += 1
            for n, face in pairs:
                x += n * face
    """,
    "a sort's direction is read before its keys": """
        flag = [1]
        x = sorted([1, 2], key=lambda n: flag.clear() or n, reverse=flag)[0]
    """,
}

REPLAYED = {
    "a big int": "x = (2**40 * 2**40 + die(6)) % 1000",
    "nan": "x = (float('inf') - float('inf') != 0) + die(2)",
    "deep calls": "def f(n):\n    return n and 1 + f(n - 1)\ndef g():\n    return f(70)\nx = g()",
    "a full arena": "x = 0\nfor _ in range(20):\n    x += len([0] * 500000)",
    "a large number in text": "x = len(f'{500 + die(6)}')",
    "text that might have been a number": "x = len([1, 'a'][die(1)] + [1, 'b'][die(1)])",
}

FAILING = {
    "an unset variable": "if die(1) == 2:\n    y = 1\nx = y",
    "a variable of the last trial": "if die(1) == 2:\n    x = 1",
    "an unset local": "def f():\n    if die(1) == 2:\n        x = 1\n    return x\nx = f()",
    "a dict that grows in its loop": "d = {1: 1}\nfor k in d:\n    d[k + 1] = 0\nx = 0",
    "a float as an index": "x = [1, 2][2 / 2]",
    "text beside a number": "x = sorted([1, 'a'])[0]",
    "a list as a token": "x = [1] in set()",
    "a list as a key": "x = {}.get([1], 0)",
    "a tuple's item": "t = (1, 2)\nt[0] = 5\nx = 0",
    "a short unpacking": "x, y = [1]",
    "an empty bag": "x = Bag([]).draw()",
    "too large a range": "for x in range(10**8):\n    break",
    "too large a list": "x = len([0] * 2000000)",
    "too large a bag": "x = len(Bag({1: 2000000}))",
    "endless recursion": "def f():\n    return f()\nx = f()",
    "a list within itself": "a, b = [], []\na.append(a)\nb.append(b)\nx = a == b",
    "a vast key": "t = ()\nfor _ in range(8):\n    t = (t,) * 10\nx = t in {1}",
    "too many pairs": "x = len(dict(zip(range(2000000), range(2000000))))",
    "too much bulk": "a, b = [], [0] * 10**5\nfor x in range(600):\n    a.clear()\n    a += b",
    "an infinite outcome": "x = 1e308 * 10",
    "a default that is never used": "def f(a=~1.5):\n    return a\nx = 0",
    "a float as a place in text": "x = len('abc'[: [1, 2.0][die(1)]])",
    "a float as a count of text": "x = len('abc' * [1, 2.0][die(1)])",
    "a range's index() with a start": "x = range(5).index(2, 1)",
    "an item before index()'s start": "x = [1, 2].index(1, 1)",
    "a dict that shrinks backwards": "d = {1: 1, 2: 2}\nfor x in reversed(d):\n    d.pop(x)",
    "a set backwards": "x = len(list(reversed({1, 2})))",
    "too much long text": "for x in range(60000):\n    line = 'abcdefghij' * 100",
    "text as an outcome": "x = 'a'",
}


@pytest.mark.parametrize("name", NATIVE)
def test_agrees_natively(name):
    seen = compare(*build(NATIVE[name]))
    assert (seen.finished, seen.replayed, seen.failed) == (10, 0, 0)


@pytest.mark.parametrize("name", REPLAYED)
def test_the_unusual_is_replayed(name):
    seen = compare(*build(REPLAYED[name]), trials=1)
    assert (seen.replayed, seen.failed) == (1, 0)


@pytest.mark.parametrize("name", slow_if(lambda name: name == "too much bulk", FAILING))
def test_fails_alike(name):
    assert compare(*build(FAILING[name]), trials=1).failed == 1


def branches(forms):
    return "\n".join(f"if case == {n}:\n    x = {form}" for n, form in enumerate(forms))


@pytest.mark.parametrize("values", [INTS, INTS[:7] + FLOATS], ids=["ints", "mixed"])
def test_every_operator_on_awkward_numbers(values):
    rules = branches(f"a {operator} b" for operator in OPERATORS)
    seen = compare(*build(rules, case=range(len(OPERATORS)), a=values, b=values), trials=1)
    assert seen.replayed < seen.finished / 5


def test_every_function_on_awkward_numbers():
    forms = [f"{name}(a)" for name in FUNCTIONS] + [f"round(a, {n})" for n in range(-2, 4)]
    values = INTS + FLOATS + [15, 25, -25, 0.125, 0.285, 1.005, -0.375, 1.5, 2.5, 0.045]
    seen = compare(*build(branches(forms), case=range(len(forms)), a=values), trials=1)
    assert seen.replayed < seen.finished / 5


def test_every_slice():
    ends = [None, 0, 2, 9, -1, -9]
    rules = "x = sum(n * 10**i for i, n in enumerate([1, 2, 3, 4, 5][a:b:c]))"
    rules = "a, b, c = [ends[k] for k in (i, j, k)]\n" + rules
    positions = range(len(ends))
    seen = compare(
        *build(rules, constants={"ends": ends}, i=positions, j=positions, k=positions), 1
    )
    assert (seen.replayed, seen.failed) == (0, 36)


@pytest.mark.parametrize(("steps", "failed"), [(11, 1), (12, 0)])
def test_steps_are_counted_alike(steps, failed):
    rules = """
        def f():
            return [0 for _ in range(2) for _ in range(1)]
        f()
        x = die(1)
        while x < 3:
            x += 1
        for _ in range(5):
            continue
    """
    assert compare(*build(rules), 1, Limits(steps=steps)).failed == failed


def test_every_kind_of_record():
    labels = (Label("1", 1), Label("a", "a"), Label("0.5", 0.5), Label("null", None))
    records = [
        Record("face", Labels(labels), when="won"),
        Record("faces", Labels(labels), size=3),
        Record("marks", Flag(), when="won", size=2),
    ]
    rules = """
        won = die(3) - 1
        if won:
            face = die([1, 1.0, "1", "a", 0.5, None, True])
        faces = pool(die(4) - 1, [1, "a"])
        marks = (chance(0.5),) * die(2)
    """
    seen = compare(*build(rules, records), trials=60)
    assert (seen.replayed, seen.failed) == (0, 0)
