"""Rules give what plain CPython gives, but for the few differences that the docs list."""

import math
import textwrap

import pytest

from tests.rules.support import failure, played

NOTE = "seen = []\ndef note(x):\n    seen.append(x)\n    return x\n"

PROGRAMS = {
    "arithmetic": "x = [7 // -2, -7 % 3, 7 / 2, 2 ** -1, 2 ** 70, -2 ** 2, 7.5 % 2, True + True]",
    "bits": "x = [6 & 3, 6 | 3, 6 ^ 3, ~6, 1 << 70, -9 >> 1, True & False]",
    "rounding": "x = [round(2.5), round(3.5), round(2.675, 2), round(25, ndigits=-1), int(-2.7)]",
    "maths": "x = [floor(-2.5), ceil(2.1), sqrt(2), log(8, 2), exp(1), abs(-3), float('1.5')]",
    "truth": "x = [0 or 'a', 1 and [], not (), None is None, bool('0'), all([]), any([0, 2])]",
    "text": "a = 'ab'\nx = [a * 2 + 'c', a[::-1], 'b' in a, a.count('a'), f'{a!r:>6}{1 / 3:.2f}']",
    "slices": "a = list(range(9))\nx = [a[2:], a[:-2], a[::-3], a[20:], range(9)[2:5], (1, 2)[:1]]",
    "slice targets": """
        a = list(range(9))
        a[1:3] = 'xyz'
        a[::5] = (-1, -2)
        a[:2] += [7]
        a[:1], b = a, 3
    """,
    "unpacking": "a, (b, [c, d]) = 1, ('b', 'cd')\na, b = b, a\ne = f = [a]\nf.append(1)",
    "targets go left to right": "a = [1, 0, 2]\ni = 0\ni, a[i] = 2, 9\na[0], a[a[0]] = 0, 5",
    "the value comes before its target": NOTE + "a = [0, 0]\nnote(a)[note(1)] = note(5)",
    "an updated item is found once": NOTE + "a = [[1, 2]]\na[note(0)][note(1)] *= note(5)",
    "an update reads first": """
        def bump():
            global n
            n += 10
            a[0] += 10
            return 1
        n, a = 1, [1]
        n += bump()
        a[0] -= bump()
    """,
    "operands and arguments": NOTE
    + "x = note(1) - note(2) * note(3)\ny = {note(4): note(5), note(6): note(7)}\n"
    + "z = note(8) in note([8]), note(9) if note(0) else note(10), max(note(1), note(2))",
    "chains stop early": NOTE + "x = note(1) < note(2) <= note(0) < note(9), note(0) and note(7)",
    "updates in place": """
        a = [1]; b = a; a += (2,); a *= 2
        t = (1,); u = t; t += (2,)
        d = {1: 2}; e = d; d |= {3: 4}
        s = {1, 2}; r = s; s |= {3}; s -= {1}; s ^= {2, 5}; s &= {3, 5}
        rows = [a]; rows[0] += [9]
        a += a
    """,
    "aliases": "rows = [[0] * 2] * 2\nrows[0][0] = 1\ntwin = rows.copy()\ntwin[1].append(2)",
    "locals and globals": """
        a = b = 1
        def f(c, d=-2):
            global b, late
            a = 5
            b = late = a + c + d
        f(1)
        x = f(d=3, c=a)
    """,
    "comprehension scopes": """
        i, n = 7, [1, 2]
        x = [i for i in range(i) if i % 2 if i > 1]
        y = [[i * j for j in n] for i in n]
        z = {i: j for i in n for j in range(i)}
        def f(k):
            return [n + k for n in range(k)]
        w = f(2), {i % 2 for i in x}
    """,
    "a dict comprehension takes keys first": NOTE + "x = {note(i): note(-i) for i in (1, 2)}",
    "generators are lazy": NOTE
    + "k = 1\ng = (note(i) * k for i in range(5))\nk = 2\nx = any(g), list(g), list(g)\ng = None",
    "keys": NOTE
    + """
words = ['bb', 'a', 'cc', 'd']
x = sorted(words, key=len), sorted(words, key=lambda w: -len(w), reverse=True)
y = max(words, key=len), min(3, 1, 2, key=note), max([], default=None), max(1, 1.0)
z = max((note(i) for i in (1, 2)), key=lambda i: note(-i))
words.sort(key=lambda w: (len(w), w), reverse=True)
""",
    "loops": """
        x = []
        for i in range(6, 0, -2):
            while i:
                i -= 1
                if i == 4:
                    break
                elif i % 2:
                    continue
                x.append(i)
            else:
                x.append('else')
        for item in x:
            x.remove(item)
    """,
    "iterators": "x = list(enumerate(zip('ab', reversed([1, 2, 3]), enumerate('xy')), start=1))",
    "list methods": """
        a = [3, 1, 3]
        a.extend(range(2)); a.insert(-1, 9); a.remove(3); a.reverse()
        x = a.pop(), a.pop(0), a.index(3), a.index(3, 1, 9), a.count(1), sum([a, a], [])
    """,
    "dict methods": """
        d = dict([('b', 1), ((1, 2), 2)], a=3, key=4)
        k = (1, 2)
        d[k] += 1
        x = d.get('z'), d.get(k, 0), d.pop('b'), d.pop('b', 0), k in d, (k, 3) in d.items()
        y = list(d), list(d.values()), list(d.items()), k not in d.keys(), {1: 'a', 1.0: 'b'}
    """,
    "sets": "a, b = {1, 2}, {2, 3}\nx = a | b, a & b, a - b, a ^ b, a < a, a <= a, a == {2, 1}",
    "recursion": "def f(n):\n    return n if n < 2 else f(n - 1) + f(n - 2)\nx = f(10)",
    "a def may take a built-in's name": "def max(a, key):\n    return a - key\nx = max(3, key=1)",
    "containers that hold each other": """
        a, b = {'n': 1}, {'n': 2}
        a['foe'], b['foe'] = b, a
        x = a == b, a != b, a == a, b in [a, b], [a, b].index(b), (1, a) < (2, b)
    """,
    "long chains that differ early": """
        def chain(n):
            t = ()
            for i in range(n):
                t = (i, t)
            return t
        def compared(a, b):
            return a < b, a >= b, a == b, a <= a, max(a, b)[0], (0, a) in {0: a}.items(), a == 0
        x = compared(chain(300), chain(301))
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_rules_give_what_python_gives(name):
    text = textwrap.dedent(PROGRAMS[name])
    theirs = {name: getattr(math, name) for name in ("floor", "ceil", "sqrt", "log", "exp")}
    exec(text, theirs)
    theirs = {name: x for name, x in theirs.items() if name[0] != "_" and not callable(x)}
    assert repr(played(text)) == repr(theirs)


@pytest.mark.parametrize("kind", ["set", "Bag"])
def test_sets_and_bags_iterate_in_token_order(kind):
    tokens = [-1, 2.5, 10, "B", "a", (1, 2), (1, "a"), ("a",), None]
    assert played(f"x = list({kind}(reversed(tokens)))", tokens=tokens)["x"] == tokens


def test_a_set_pops_its_first_token():
    assert played("x = {'b', 9, 'a'}.pop()")["x"] == 9


@pytest.mark.parametrize("kind", ["set", "Bag"])
def test_a_loop_may_change_the_set_or_bag_that_it_walks(kind):
    text = f"s = {kind}([1, 2])\nfor t in s:\n    s.remove(t)\n    s.add(t + 10)\nx = list(s)"
    assert played(text)["x"] == [11, 12]


def test_bag_methods():
    found = played("""
        bag = Bag({'a': 2, 'b': 0})
        bag.add('c', 2); bag.extend('a'); bag.extend({'d': 1}); bag.remove('c')
        twin = bag.copy()
        x = list(bag), len(bag), bag.count('a'), 'b' in bag, bag == Bag('dcaaa')
        bag.clear()
        y = bool(bag), twin.draw(0), twin.draw(5), len(twin)
    """)
    assert found["x"] == (list("aaacd"), 5, 3, False, True)
    assert found["y"] == (False, [], list("aaacd"), 0)


def test_sum_adds_left_to_right():
    assert played("x = sum([0.1] * 10), sum([1e16, 1, -1e16])")["x"] == (0.9999999999999999, 0.0)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("for i in range(5): pass", 5),
        ("n = 3\nwhile n: n -= 1", 3),
        ("x = [i for i in range(4) if i > 9]", 4),
        ("x = {i: j for i in range(2) for j in range(3)}", 8),
        ("x = any(i == 2 for i in range(9))", 3),
        ("def f(n): return n and f(n - 1)\nx = f(3)", 4),
        ("def f(n): return n\nx = sorted(range(3), key=f)", 3),
        ("for i in [1]: x = sum(range(50)), roll(9, 6), max(range(9), key=lambda v: v)", 1),
        ("def f(): return 1\nfor i in [1]: print([f() for _ in range(9)], 1 / 0)", 1),
    ],
)
def test_a_step_is_a_loop_pass_or_a_call_of_a_def(text, steps):
    played(text, steps=steps)
    assert f"no end after {steps - 1} steps" in failure(text, steps=steps - 1).message


def test_a_print_is_silent_and_uses_up_nothing(capsys):
    assert played("g = zip('ab')\nprint(list(g))\nx = len(list(g))")["x"] == 2
    assert capsys.readouterr().out == ""


def test_calls_nest_to_the_cap_even_through_comprehensions_and_keys():
    text = "def f(n):\n    return n and 1 + max([f(m) for m in [n - 1]], key=abs)\nx = f(%d)"
    assert played(text % 99)["x"] == 99
    assert "at most 100 deep" in failure(text % 100).message
    inner = "sum([max([[f(m - 1) for _ in 'a'][0] for _ in 'a']) for _ in 'a'])"
    text = f"def f(n):\n    return n and sorted([n], key=lambda m: {inner})[0]\nx = f(99)"
    assert played(text)["x"] == 99


def test_values_that_share_their_parts_compare_at_once():
    found = played("""
        a, b, c = [0], [0], [1]
        for _ in range(45):
            a, b, c = [a, a, {0: a}], [b, b, {0: b}], [b, c, {0: c}]
        x = a == b, a != c, a < c, c <= b, a in [c, b], [c, b, a].count(a), [c, b].index(a)
        y = sorted([c, a])[0] == b, max(a, c) == c, min([c, a], key=lambda v: (0, v)) == a
    """)
    assert found["x"] == (True, True, True, False, True, 2, 1)
    assert found["y"] == (True, True, True)
