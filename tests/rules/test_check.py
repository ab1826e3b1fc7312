import pytest

from sweep.chance.dice import Chance
from sweep.errors import ConfigError
from sweep.rules.parse import parse_expression, parse_rules
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.snippet import Snippet
from sweep.rules.values.describing import display
from tests.rules.support import INPUTS, OPTIONS, checked, played, problems

EQUAL = "class A:\n    def __eq__(s, o): return s.a == o.a\n"
DATACLASS = "from dataclasses import dataclass\n@dataclass\nclass A:\n"


def expression(text):
    return parse_expression(Snippet(text), INPUTS, OPTIONS)


@pytest.mark.parametrize(
    ("text", "line", "column", "message", "fix"),
    [
        ("x = playres", 1, 5, "nothing is called `playres`", "did you mean `players`?"),
        ("x = Players", 1, 5, "nothing is called `Players`", "did you mean `players`?"),
        ("x = chance(50% + players / 9)", 1, 12, "not a percentage", "0.5"),
        ("x = 2 * 12.5%-players", 1, 5, "not a percentage", "a space before"),
        ("x = 50% * players", 1, 9, "invalid syntax", "percentage as a fraction"),
        ("x = true", 1, 5, "nothing is called `true`", "did you mean `True`?"),
        ("x = skull", 1, 5, "nothing is called `skull`", 'use quotes: "skull"'),
        ("score = 0\nscroe += 1", 2, 1, "never given a starting value", "did you mean `score`?"),
        ("turns += 1", 1, 1, "never given a starting value", "start with `turns = 0`"),
        ("n = 0\ndef f():\n    n += 1", 3, 5, "f() changes `n`", "`global n`"),
        ("x = rol(2, 6)", 1, 5, "no function `rol`", "did you mean `roll`?"),
        ("x = []\nx.apend(1)", 2, 1, "`.apend()`", "did you mean `append`?"),
        ("x = roll(4, 6, higest=3)", 1, 16, "takes no `higest=`", "did you mean `highest`?"),
        ("x = roll(6)", 1, 5, "roll() needs `sides`", "roll(n, sides)"),
        ("x = chance(0,5)", 1, 5, "too many arguments", "chance(p)"),
        ("x = die(6, sides=6)", 1, 12, "given `sides` twice", "remove one"),
        ("def f(a): pass\nf()", 2, 1, "f() needs `a`", "f(a)"),
        ("x = players(2)", 1, 5, "not a function", "multiply with `*`"),
        ("x = 2(players)", 1, 5, "only a function's name", "to multiply, write `*`"),
        ("roll = die(6)\nx = roll(2, 6)", 2, 5, "hides the function roll()", "another name"),
        ("x = f()\ndef f(): pass", 1, 1, "f() is used before its `def`", "move the `def`"),
        ("def f(): g()\nf()\ndef g(): pass", 2, 1, "g() is used before", "move the `def`"),
        ("def f(): pass\ndef f(): pass", 1, 1, "defined twice", "rename"),
        ("def f(): pass\nf = 1", 2, 1, "both a function and a variable", "rename"),
        ("x = board == 'short'", 1, 5, "not its name 'short'", "`board_name`"),
        ("x = 'short' != board", 1, 16, "not its name 'short'", "`board_name`"),
        ("x = board in ['a', 'short']", 1, 5, "not its name 'short'", "`board_name`"),
        ("if players = 3:\n    pass", 1, 4, "invalid syntax", "write `==`"),
        ("players == 3", 1, 1, "drops the answer", "to assign, write `=`"),
        ("x = players => 3", 1, 14, "invalid syntax", "`>=`"),
        ("x = 1 && 2", 1, 8, "invalid syntax", "`and`"),
        ("x = 3d6", 1, 5, "invalid", "roll(3, 6)"),
        ("if players:\nx = 1", 2, 1, "indented block", "indent"),
        ("x = players is 0.5", 1, 5, "on a float", "`==`"),
        ("x = 1 in [1] == True", 1, 5, "can't be chained", "`and`"),
        ("x = 1\nbreak", 2, 1, "outside loop", "move or remove"),
        ("x = 1\nreturn x", 2, 1, "outside function", "move or remove"),
        ("x = max([], key=lambda a, b: a)", 1, 17, "takes one argument", ""),
        ("x = [1]\nx.sort(key=x.count)", 2, 12, "`x` looks empty to its own key", "sorted(x"),
        ("x = [1]\nx.pop", 2, 1, "must be called", ".pop(...)"),
        ("x = random.random()", 1, 5, "nothing is called `random`", "add `import random`"),
        ("x = Counter()", 1, 5, "no function", "from collections import Counter"),
        ("import random\nx = random.randnt(1, 6)", 2, 5, "`random.randnt`", "`randint`?"),
        ("import random\nx = random.choice()", 2, 5, "needs `seq`", "choice(seq)"),
        ("import math\nx = math", 2, 5, "is a module", "name a part"),
        ("import math\nmath.pi = 3", 2, 1, "can't be changed", "variable of your own"),
        ("from math import e\ne = 3", 2, 1, "both an import and a variable", "rename"),
        ("from math import e as players", 1, 18, "is taken", "`as`"),
        ("x = roll('2d')", 1, 10, "is not dice text", "2d6+3"),
        ("x = roll('5d10!>7')", 1, 10, "different things in different tools", "!cs>7"),
        ("class A:\n    def __eq__(s, o): return s.a == o", 2, 5, "only compare", "other.rank"),
        ("class A:\n    def __eq__(s, o): return s.a == o.b", 2, 5, "only compare", "other.rank"),
        ("class A:\n    def __ne__(s, o): return True", 2, 5, "the opposite", "remove"),
        ("class A:\n    __hash__ = None", 2, 5, "can't be assigned", "`def`"),
        (f"{EQUAL}    def __hash__(s): return s.b", 3, 5, "may read only", "hash(("),
        (f"{EQUAL}class B(A): pass", 3, 1, "no children", "dataclass"),
        ("def f(): x = yield", 1, 14, "gives a value", "start of a line"),
        ("class A(list): pass", 1, 9, "parent must be a class of the rules", "attribute"),
        ("class A: pass\nclass B: pass\nclass C(A, B): pass", 3, 1, "only one parent", ""),
        ("class A:\n    if 1: pass", 2, 5, "only methods and assignments", "`__init__`"),
        ("class A:\n    def f(): pass\nA().f()", 3, 1, "too many arguments", "`self`"),
        ("class A: pass\nx = A(1)", 2, 5, "takes no arguments", "`__init__`"),
        ("class A:\n    life = 1\nx = A().lfe", 3, 5, "no attribute `lfe`", "`life`?"),
        ("class A:\n    f = lambda s: 1\nx = A().f()", 3, 5, "assigned in a class", "`def`"),
        ("class A:\n    def f(s): super().f()", 2, 15, "no parent of this class", "super()"),
        (f"{DATACLASS}    a: list = []", 4, 5, "would share", "default_factory"),
        (f"{DATACLASS}    a: int = 1\n    b: int", 3, 1, "`b` has no default", "move it up"),
        (f"{DATACLASS}    a: int\nx = A(b=1)", 5, 7, "A() takes no `b=`", ""),
        ("def f():\n    n = 0\n    def g():\n        n += 1", 4, 9, "changes `n`", "nonlocal n"),
        ("raise 1", 1, 1, "takes an exception", "ValueError"),
        ("x = 'é' + oops", 1, 11, "nothing is called", ""),
        ("x = 1 ≤ 2 ≠ 3 ≥ oops", 1, 17, "nothing is called", ""),
        ("x = 1 ≤ 2\ny = oops ≤ 3", 2, 5, "nothing is called", ""),
        ("x = " + "-" * 120 + "1", 1, 1, "nested too deeply", "split it"),
        ("x = 0x" + "f" * 300, 1, 5, "at most 1000 bits", ""),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_fix(text, line, column, message, fix):
    (problem,) = problems(text)
    assert (problem.place.line, problem.place.column) == (line, column)
    assert message in problem.message
    assert fix in problem.fix


def test_every_problem_is_reported_at_once_in_order():
    found = problems("n += 1\nx = playres\nbreak\ny = rol(2, 6) + oops")
    places = [(problem.place.line, problem.place.column) for problem in found]
    assert places == [(1, 1), (2, 5), (3, 1), (4, 5), (4, 17)]


def test_a_refused_import_doesnt_make_its_names_unknown_too():
    (problem,) = problems("import numpy as np\nx = np.random.randint(1, 6) + np.pi")
    assert "the module `numpy`" in problem.message


def test_each_kind_of_thing_that_the_language_lacks_is_told_of_once():
    first, second = problems("with board:\n    pass\n" * 3 + "x = 1\nx = x @ x\nx = x @ x")
    assert first.message == "`with` is not part of the rules language (also on lines 3, 5)"
    assert second.message == "`@` is not part of the rules language (also on line 9)"


@pytest.mark.parametrize(("text", "column"), [("x = oops", 9), ("x = (", 9), ("continue", 5)])
def test_a_problem_quotes_the_config_files_line(text, column):
    lines = ("model:", "  rules: |", "    pass", f"    {text}")
    with pytest.raises(ConfigError) as caught:
        parse_rules(Snippet(f"pass\n{text}\n", "game.yaml", 3, 5, lines), [])
    assert str(caught.value).startswith(f"game.yaml:4:{column}: ")
    assert f" 4 |     {text}\n" in str(caught.value)


def test_a_line_within_pythons_own_message_is_the_files_too():
    with pytest.raises(ConfigError, match="statement on line 10"):
        parse_rules(Snippet("if 1:\npass", line=10), [])


@pytest.mark.parametrize(
    "speech",
    [
        "print(die(6))",
        "print(f'{hand.pop()}')",
        "print(sorted(hand, key=die))",
        "def f(): return Bag('a').draw()\nprint(f())",
        "def f():\n    global n\n    n = 1\nprint(f())",
        "def f(cards): cards.sort()\nprint(f(hand))",
        "def f():\n    mine = hand\n    mine += [1]\nprint(f())",
        "def f():\n    mine = max([hand])\n    mine.clear()\nprint(f())",
        "def f():\n    mine = sum([], hand)\n    mine.clear()\nprint(f())",
        "def f():\n    mine = [hand]\n    mine[0].clear()\nprint(f())",
        "def f():\n    both = [mine] = [hand]\n    mine.clear()\nprint(f())",
        "class A:\n    def f(s): return hand.pop()\nprint(A().f())",
        "class A:\n    @property\n    def f(s):\n        s.n = 1\na = A()\nprint(a.f)",
        "import random\nprint([random.choice][0](hand))",
        "from collections import deque\nq = deque(hand)\nprint(q.popleft())",
        "print(top := hand[0])",
        "def g(): hand[0] = 1\ndef f(): g()\nprint(f())",
    ],
)
def test_a_run_does_what_a_prints_arguments_do(speech):
    def ending(line):
        dice, variables = Chance(), {}
        core = checked(f"hand = [2, 1]\n{line}").core
        Runtime(1000, dice).run(compile_guarded(core), variables)
        seen = {name: variables.get(name) for name in ("hand", "n", "top", "q", "a")}
        return {name: display(value) for name, value in seen.items()}, dice.stream.state

    assert ending(speech) == ending(speech.replace("print(", "x = ("))


def test_a_text_that_could_change_the_game_is_refused_in_a_print():
    (problem,) = problems("class A:\n    def __str__(s): return str(die(6))\nprint(A())")
    assert "can't use chance or change anything" in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "round = 1\nwhile round < 3:\n    round += 1",
        "x = sum(1 for die in pool(3, 6) if die > 4) + die(6)",
        "def turn():\n    roll = die(6)\n    return roll\nx = turn() + roll(2, 6)",
        "def roll():\n    return die(6)\nx = roll()",
        "def a(n): return n and b(n - 1)\ndef b(n): return a(n)\nx = a(3)",
        "def setup():\n    global n\n    n = 0\nsetup()\nn += 1",
        "def f():\n    global players\n    players -= 1\nplayers += 1",
        'def f(n):\n    """Doubles."""\n    n *= 2\n    return n',
        "for _ in range(2): größe = die(6); pass",
        "x = board_name == 'short' or board == 'other'",
        "def f(board): return board == 'short'",
        "x = dict(key=1, items=2)['key'] is not None",
        "print()\nprint('a', players, f'{players:>{2}} {[1]}', sep='', end='')",
        "def score(hand):\n    best = sorted(hand)\n    best.pop()\n    total = sum(best)\n"
        "    total += len(hand)\n    return total\nprint(score([1, 2]))",
        "from collections import *\nd = defaultdict(list)\nprint(d[1], Counter('ab').total())",
        "class A:\n    def __init__(s): s.a = []\n    def __repr__(s): return f'{s.a}'"
        "\nprint([A()])",
        "def next(map): return map\nstr = filter = next(1)\nchoose = random = pow = str",
        "from random import *\nchoice = 1\ndef shuffle(): pass\nx = randint(choice, 2)",
        "x = 0\nif players == 0: x = 0\n" + "elif players == 1: x += 1\n" * 90,
        "x = " + "[" * 45 + "players" + " for _ in 'a']" * 45,
    ],
)
def test_natural_code_is_accepted(text):
    assert played(text, players=3, board={}, board_name="short")["players"] >= 3


def test_the_names_read_and_assigned_are_the_global_ones():
    rules = checked("def f(a):\n    global g\n    g = b = a\n    return board\nplayers += f(1)")
    assert (rules.reads, rules.assigned) == ({"board", "players"}, {"g", "players"})


def test_pasted_typography_reads_as_plain_characters():
    found = played("x = [2\u00a0×\u00a03 – 1, 1 ≤ 1, 1 ≥ 2, 1 ≠ 2, “a”, ‘b’, −6 ÷ 4]  # it’s")
    assert found["x"] == [5, True, False, True, "a", "b", -1.5]
    assert expression("players ≥ 3").evaluate({"players": 3}) is True


def test_typography_inside_a_string_is_kept():
    assert played("x = ['a – “b” ≤', “2 × 3”, \"it’s\"]")["x"] == ["a – “b” ≤", "2 × 3", "it’s"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("players = 3", "to compare, write `==`"),
        ("playres > 3", "did you mean `players`?"),
        ("die(6) > 3", "uses chance"),
        ("max([1], key=die)", "uses chance"),
        ("Bag('a').draw()", "may not change anything"),
        ("board.pop()", "may not change anything"),
        ("board == 'classic'", "`board_name`"),
        ("players > 50%", "as a fraction"),
        ("print(1)", "gives no value"),
        ("(x := 1)", "not part of the rules language"),
    ],
)
def test_a_mistake_in_an_expression_is_refused(text, words):
    with pytest.raises(ConfigError) as caught:
        expression(text)
    assert words in str(caught.value)


def test_an_expression_sees_its_names_inside_comprehensions():
    found = expression(" sum(n * players for n in board) ")
    assert found.reads == {"players", "board"}
    assert found.evaluate({"players": 2, "board": [1, 2]}) == 6


@pytest.mark.parametrize(
    ("test", "own"),
    [
        ("card_type(s) == card_type(o)", "def card_type(card): return card.a"),
        ("type(s) == type(o)", "def type(card): return card.a"),
        ("type(s.a) == type(o.a)", ""),
    ],
)
def test_an_eq_that_only_looks_like_a_test_of_classes_is_refused(test, own):
    (problem,) = problems(f"{own}\nclass A:\n    def __eq__(s, o): return {test}")
    assert "may only compare attributes" in problem.message
