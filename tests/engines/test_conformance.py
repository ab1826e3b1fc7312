"""Every built-in, on every engine, against plain CPython.

A case is a program that sets `x` after `n = die(3)`.
"""

import ast
import re
from pathlib import Path

import pytest

from sweep.rules import library
from sweep.rules.builtins import TEXT_METHODS
from tests.engines import everyday
from tests.engines.conformance import check_fails, check_gives

# Each built-in's programs: one that works, and then any that fail.
CASES = {
    "abs": ["x = abs(n - 2), abs(-n / 2)", "x = abs('a')"],
    "all": ["x = all([]), all([n, n - 1]), all(i < n for i in range(2))", "x = all(n)"],
    "any": ["x = any([]), any([0, n - 1]), any(die(2) == n for _ in range(2))", "x = any(n)"],
    "bool": ["x = bool(), bool(n - 1), bool([0] * (n - 1)), bool(''), bool(None)"],
    "ceil": ["x = ceil(n / 2), ceil(-n / 2), ceil(n)", "x = ceil(None)"],
    "chr": ["x = chr(64 + n)", "x = chr(-n)"],
    "dict": ["x = dict(), dict([(n, 1), (2, 5)]), dict({'a': 1}, b=n)", "x = dict([n])"],
    "divmod": [
        "q, r = divmod(-7, n)\nx = q, r, divmod(die(4), -n), divmod(7.5, n), divmod(n, -0.75)",
        *("x = divmod(n, 0)", "x = divmod(n, 0.0)", "x = divmod('a', n)"),
    ],
    "enumerate": [
        "x = list(enumerate('ab', start=n))\nfor i, c in enumerate([7, 8]): x.append(i + die(2))",
        "x = list(enumerate('a', n / 2))",
    ],
    "exp": ["x = exp(n), exp(-n / 4)", "x = exp(1000 * n)"],
    "float": ["x = float(), float(n), float('2.5')", "x = float([n])"],
    "floor": ["x = floor(n / 2), floor(-n / 2), floor(n)", "x = floor('a')"],
    "int": ["x = int(), int(-n / 2), int('12'), int(n > 1)", "x = int('a')"],
    "isinstance": ["x = isinstance(n, int), isinstance([n, 'a', 1.5][n - 1], (str, float))"],
    "iter": ["x = list(iter([n, 2]))", "x = list(iter(n))"],
    "len": ["x = len([0] * n), len('abc'), len({n: 1, 2: 1}), len(range(n))", "x = len(n)"],
    "list": ["x = list(), list(range(n)), list({n: 1}), list('ab')", "x = list(n)"],
    "log": ["x = log(n), log(8 * n, 2)", "x = log(1 - n)"],
    "max": [
        "x = max(n, 2), max([n, 2.5]), max([], default=n), max([1, -n], key=abs)",
        "x = max([n][1:])",
    ],
    "min": ["x = min(n, 2), min('ba'), min([1, 2, 3], key=lambda i: -i % n)", "x = min(n, 'a')"],
    "next": ["x = next(i for i in range(9) if i > n), next(iter([]), n)", "x = next(iter([]))"],
    "ord": ["x = ord('abc'[n - 1])", "x = ord('ab')"],
    "pow": ["x = pow(n, 2), pow(n, 0.5), pow(n, 9, 7)", "x = pow(0, -n)"],
    "map": ["x = list(map(abs, [-n]))", "x = list(map(n, [1]))"],
    "filter": ["x = list(filter(None, [n - 1, 2]))", "x = list(filter(None, n))"],
    "repr": ["x = repr(n), repr('a')"],
    "str": ["x = str(), str(n), str('a'), str(None)"],
    "print": ["x = n\nprint(x, n, sep='', end='')"],
    "range": ["x = list(range(n)), list(range(5, n, -2)), n in range(2)", "x = range(1, n, 0)"],
    "reversed": [
        "x = list(reversed(range(n)))\nfor i in reversed([n, 5]): x.append(i + die(2))",
        "x = list(reversed(n))",
    ],
    "round": ["x = round(n / 2), round(n / 7, 2), round(50 * n, ndigits=-2)", "x = round('a')"],
    "set": ["x = set(), set([n, 2, 2]), set('aa')", "x = set([[n]])"],
    "sorted": [
        "x = sorted([2, n, 1]), sorted([1, -n, 2], key=abs, reverse=True)",
        "x = sorted([n, 'a'])",
    ],
    "sqrt": ["x = sqrt(n), sqrt(n / 3)", "x = sqrt(-n)"],
    "sum": ["x = sum([]), sum([n, 0.5]), sum([[n], [2]], start=[])", "x = sum(['a'])"],
    "tuple": ["x = tuple(), tuple([n, 2]), tuple('ab')", "x = tuple(n)"],
    "zip": [
        "x = list(zip(range(n), 'ab'))\nfor a, b in zip([1, 2], [n]): x.append(a + die(b))",
        "x = list(zip(n))",
    ],
    "Bag": ["x = list(Bag()), list(Bag([3, n])), len(Bag({'a': n, 'b': 1}))", "x = Bag(n)"],
    "chance": ["x = chance(n / 4), chance(0), chance(p=1)", "x = chance(2 * n)"],
    "die": ["x = die(n), die(sides=['a', 'a', None])", "x = die([])"],
    "pool": ["x = pool(n, 2), pool(0, 6), pool(n=2, sides=['b', 'a'])", "x = pool(n, 0)"],
    "randint": ["x = randint(-1, n), randint(a=n, b=n)", "x = randint(n, 0)"],
    "roll": [
        "x = roll(n, 2), roll(2, 3, highest=1), roll(2, [0, 1.5], lowest=n)",
        "x = roll(n, ['a'])",
    ],
    "shuffled": ["x = shuffled([1, n, 3]), shuffled(items=[])", "x = shuffled(n)"],
    "add": ["s, b = {2}, Bag()\ns.add(n)\nb.add('a', n)\nx = s, list(b)", "x = [].add(n)"],
    "append": ["x = [1]\nx.append([n])", "x = n.append(1)"],
    "clear": [
        "x = [n], {n: 1}, {n}\nfor items in x: items.clear()\nx = x, n",
        "x = (n,).clear()",
    ],
    "copy": [
        "a = [[n]]\nb = a.copy()\nb.append(0)\nb[0].append(1)\nx = a, b, {n: 1}.copy(), {n}.copy()",
        "x = n.copy()",
    ],
    "count": [
        "x = [1, n, 1.0].count(1), 'aba'.count('a'), Bag([n, 2]).count(2)",
        "x = {n: 1}.count(1)",
    ],
    "discard": ["x = {1, 2}\nx.discard(n)", "x = [n].discard(n)"],
    "draw": ["b = Bag([1, n, 3, 3])\nx = b.draw(), b.draw(n=2), list(b)", "x = Bag([n]).draw(2)"],
    "extend": [
        "a, b = [1], Bag()\na.extend(range(n))\nb.extend(a)\nx = a, list(b)",
        "[].extend(n)",
    ],
    "get": ["x = {1: 'a'}.get(n), {2: [5]}.get(n, 0)", "x = {}.get([n])"],
    "index": ["x = [3, 2, 1].index(n), [n, 0, n].index(n, 1, 3)", "x = [0].index(n)"],
    "insert": ["x = [1, 2]\nx.insert(n - 2, 0)\nx.insert(9, n)", "[].insert(n / 2, 0)"],
    "items": [
        "d = {3: 'a', n: 'b'}\nx = list(d.items())\nfor k, v in d.items(): x.append(die(k))",
        "x = list([n].items())",
    ],
    "join": ["x = n + len(['-'.join(['a', 'b'])])", "x = ''.join([n])"],
    "keys": ["d = {3: 0, n: 1}\nx = list(d.keys())\nfor k in d.keys(): x.append(die(k))"],
    "pop": [
        "a, d = [1, 2, 3, 4], {1: 'a'}\nx = a.pop(), a.pop(-n), d.pop(n, 0), {n}.pop(), a, d",
        *("x = [].pop()", "x = {}.pop(n)"),
    ],
    "remove": [
        "a, s, b = [1, 2, 3, n], {1, 2, 3}, Bag([n, n])\n"
        "a.remove(n)\ns.remove(n)\nb.remove(n)\nx = a, s, list(b)",
        "[0].remove(n)",
    ],
    "reverse": ["x = [1, 2, n]\nx.reverse()", "(n, 1).reverse()"],
    "sort": ["x = [2, -n, 1]\nx.sort()\nx.sort(key=abs, reverse=n > 1)", "[n, None].sort()"],
    "values": ["d = {1: n, 0: 2}\nx = list(d.values())\nfor v in d.values(): x.append(die(v))"],
}

# Each method of text is tried on these, with the arguments that it needs.
TEXTS = "['Fire imp', ' 12\\n', 'A']"
ARGUMENTS = {"text": "'i'", "width": "n + 3", "old": "'i'", "new": "'!'", "sep": "' '"}
NEEDED = {entry.name: entry.signature.params[: entry.signature.required] for entry in TEXT_METHODS}
TEXT_CALLS = [f"text.{name}({', '.join(map(ARGUMENTS.get, NEEDED[name]))})" for name in NEEDED]
TEXT_CALLS = [call.replace("text.rindex", "(text + 'i').rindex") for call in TEXT_CALLS]


def test_every_method_of_text_gives_what_cpython_does():
    check_gives(f"n = die(3)\ntext = {TEXTS}[n - 1]\nx = {', '.join(TEXT_CALLS)}")


def test_every_built_in_has_a_case():
    """Here, or among the programs of everyday Python, or the tests of `random` and `choose`."""
    tried = "".join(
        [
            *everyday.PROGRAMS.values(),
            *TEXT_CALLS,
            *(
                (Path(__file__).parent / name).read_text("utf-8")
                for name in (
                    "test_random.py",
                    "test_everyday.py",
                    "test_catching.py",
                    "../rules/test_refusals.py",
                    "../test_think.py",
                    "../test_players.py",
                )
            ),
        ]
    )
    modules = [module for module in library.MODULES if module != "typing"]
    known = library.functions().union(library.methods(), *map(library.exports, modules))
    assert CASES.keys() <= known
    # A program's own function says nothing of a built-in of that name.
    own = set(re.findall(r"def (\w+)", tried)) & library.functions()
    assert own <= CASES.keys() | {"choose", "reveal"}
    assert {name for name in known - CASES.keys() if not re.search(rf"\b{name}\b", tried)} == set()
    for name, programs in CASES.items():
        for program in programs:
            calls = (n.func for n in ast.walk(ast.parse(program)) if isinstance(n, ast.Call))
            assert name in {getattr(f, "id", None) or f.attr for f in calls}


@pytest.mark.parametrize("name", CASES)
def test_every_engine_gives_what_cpython_does(name):
    program = f"n = die(3)\n{CASES[name][0]}"
    check_gives(program)


@pytest.mark.parametrize("text", [text for texts in CASES.values() for text in texts[1:]])
def test_every_engine_fails_where_cpython_does(text):
    program = f"n = die(3)\n{text}"
    check_fails(program)
