"""Random programs, solved exactly, by brute force and by sampling."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from sweep.engines.exact.solver import ExactSolver
from sweep.engines.python import PythonSampler
from sweep.errors import RuleError
from sweep.model.kinds import Number
from sweep.model.models import Limits
from sweep.model.records import Record
from tests.engines.exact.support import QUIET, TooManyPaths, assert_agrees, fill, shares
from tests.models import build, counted

FORMS = {
    "VAR": ["a", "b", "c", "a"],
    "BOX": ["xs", "ys", "grid[0]", "grid[1]", "grid[NUM % 2]", "pick()", "(xs if TEST else ys)"],
    "NUM": [
        *("VAR", "die(2)", "VAR", "2", "die(3)", "(NUM + NUM)", "(NUM - NUM)", "(NUM * NUM)"),
        *("(NUM % 3)", "(VAR % 2)", "max(NUM, NUM)", "(NUM if TEST else NUM)", "(TEST)"),
        *("roll(2, 2)", "roll(3, 2, highest=2)", "roll(VAR % 3, 2, lowest=1)", "randint(0, 1)"),
        *("die([0, 0, 1])", "die([1, True])", "die(BOX + [1])", "die(1 + abs(VAR) % 2)"),
        *("len(LIST)", "sum(LIST)", "BOX[0]", "BOX[-1]", "BOX[VAR % 2]", "table.get(NUM, 0)"),
        *("len(bag)", "bag.count(1)", "(bag.draw() if bag else 0)", "len(seen)", "list(d)[0]"),
        *("bump(NUM)", "grow(BOX)", "twice(NUM)", "down(2)", "steady(NUM)", "take(bag)"),
        *("sum(NUM + i for i in SHORT)", "max(NUM - i for i in SHORT)", "d.get(NUM, 1)"),
        *("sum([NUM for i in SHORT if TEST])", "len([i for i in SHORT if TEST])"),
        *("min(SHORT, key=lambda i: NUM - i)", "max(SHORT, key=twice)", "len(f'{VAR}')"),
    ],
    "SHORT": ["range(2)", "(1, 2)", "[2, 1]", "range(1, 3)", "pool(2, 2)", "shuffled([0, 1])"],
    "LIST": [
        *("BOX", "[1, 2]", "BOX", "pool(2, 2)", "[NUM, NUM]", "sorted(LIST)", "list(bag)"),
        *("[NUM + i for i in SHORT]", "sorted(NUM for i in SHORT)", "LIST[:2]", "(LIST + [NUM])"),
        *("bag.draw(min(2, len(bag)))", "shuffled(LIST[:2])", "list(d.values())", "list(seen)"),
        "Bag([1, 1, 2]).draw(2)",
    ],
    "TEST": [
        *("VAR > 1", "chance(0.5)", "VAR == VAR", "chance(0.25)", "NUM < NUM", "NUM in LIST"),
        *("(TEST and TEST)", "(TEST or TEST)", "(not TEST)", "NUM < NUM <= NUM"),
        *("any(NUM > i for i in SHORT)", "all([NUM > i for i in SHORT])"),
    ],
    "LINE": [
        *("VAR = NUM", "VAR += NUM", "BOX.append(NUM)", "VAR -= NUM", "VAR, VAR = NUM, NUM"),
        *("xs = LIST", "ys = LIST", "grid[VAR % 2] = LIST", "BOX[0] = NUM", "BOX[-1] += NUM"),
        *("BOX[VAR % 2] = NUM", "xs[b] = NUM", "xs[b] += NUM", "VAR = xs[b]", "ys[0] = ys[b]"),
        *("xs += LIST", "BOX.reverse()", "BOX.sort()", "d[NUM] = NUM", "seen.add(NUM)"),
        *("bag.add(NUM)", "NUM", "xs, ys = ys, xs", "VAR = VAR = NUM", "print(a, xs)"),
        *("if TEST:\n BLOCK", "if TEST:\n BLOCK\nelse:\n BLOCK", "for VAR in SHORT:\n PASS"),
        *("for VAR in SHORT:\n PASS\nelse:\n BLOCK", "for VAR in bag:\n PASS"),
        "for VAR, VAR in zip(SHORT, reversed(BOX)):\n PASS",
        "for VAR, VAR in zip(range(2), BOX):\n PASS",
        "for VAR, (VAR, VAR) in enumerate(zip(BOX, SHORT), 1):\n PASS",
        *("for xs in grid:\n PASS", "for VAR, VAR in d.items():\n d[0] += NUM"),
        "while fuel and TEST:\n fuel -= 1\n BLOCK",
    ],
    "BLOCK": ["LINE", "LINE", "LINE", "LINE", "LINE\nLINE"],
    "PASS": [*["BLOCK"] * 4, "if TEST:\n break\nLINE", "if TEST:\n continue\nLINE"],
}
START = """
def bump(k):
    global a
    a += die(2)
    return k + a
def grow(items):
    items.append(die(2))
    return len(items)
def twice(k):
    for i in range(2):
        if chance(0.5):
            return k + i
    return b + i
def down(k):
    return 0 if k == 0 or chance(0.5) else 1 + down(k - 1)
def steady(k):
    global c
    c += 1
    ys[0] += 1
    return k
def take(source):
    return source.draw() if len(source) > 1 else 0
def pick():
    return grid[die(2) - 1]
a, b, c, fuel = 0, 1, 2, 3
xs, ys = [1, 2], [3, 0]
d, seen, bag = {0: 1, 2: 0}, {1}, Bag([1, 1, 2])
"""
END = """
x = a + 10 * b + 100 * c
lists = sum(k * item for k, item in enumerate(xs + [7] + ys + [7] + grid[0] + [7] + grid[1], 1))
rest = sum(k * item for k, item in enumerate(list(d) + list(d.values()) + list(seen) + list(bag)))
odd = a % 2 == 1
pair = xs[:2]
"""
CONSTANTS = {"grid": [[1, 0], [2, 2]], "table": {1: 5, 2: 7}}
RECORDS = ["x", "lists", "rest", Record("pair", Number(), when="odd", size=2)]


@st.composite
def programs(draw, body="LINE\nLINE\nLINE"):
    # With fewer records, more variables are dead.
    records = draw(st.lists(st.sampled_from(RECORDS), min_size=1, unique=True))
    return START + fill(draw, FORMS, body, 4) + END, records


@pytest.mark.parametrize("count", [25, pytest.param(80, marks=pytest.mark.slow)])
def test_exact_agrees_with_brute_force(count):
    @settings(max_examples=count, **QUIET)
    @given(programs(), st.sampled_from([200, 200, 200, 24]))
    def check(program, steps):
        try:
            assert_agrees(*build(*program, CONSTANTS), Limits(steps=steps), most=600)
        except TooManyPaths:
            assume(False)

    check()


ENDLESS = """LINE
while chance(0.2):
    VAR = NUM % 3
    if TEST:
        a, b, c, xs, ys = a % 3, b % 3, c % 3, [1, 2], [3, 0]
        break
    a, b, c, xs, ys = a % 3, b % 3, c % 3, [1, 2], [3, 0]
    grid = [[1, 0], [2, 2]]
"""


@pytest.mark.slow
@settings(max_examples=20, **QUIET)
@given(programs(ENDLESS))
def test_exact_agrees_with_sampling_on_games_with_no_last_turn(program):
    model, cells = build(*program, CONSTANTS)
    trials = 500
    counts, failures = counted(PythonSampler(model, cells, 0, Limits()), cells, range(trials))
    try:
        solution = ExactSolver(model, Limits()).solve(cells.inputs(0))
    except RuleError:
        assume(False)
    assert not failures
    assert solution.remainder < 1e-15
    for (_, series, value), count in counts.items():
        p = min(shares(solution, series)[value], 1.0)
        assert binomtest(count, trials, p).pvalue > 1e-7
