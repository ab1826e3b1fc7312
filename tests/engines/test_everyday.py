"""Everyday Python means on every engine what it means in CPython."""

import ast
import math
import random
import textwrap

import pytest

from sweep.engines import registry
from sweep.engines.interface import Declined
from sweep.model.models import Limits
from tests.engines.conformance import check_fails, check_gives, engine
from tests.engines.everyday import FAILURES, PROGRAMS
from tests.engines.exact.support import shares
from tests.marks import slow_if
from tests.models import build, counted
from tests.rules.support import checked, failure, played

SLOW = (
    *("kept iterators", "endless iterators", "a log of containers and instances", "kept views"),
    *("Counter", "yield", "percent formats", "itertools", "deque", "copy", "a class's own order"),
    *("IntEnum", "an enum of texts", "frozenset", "attributes by name", "statistics"),
    *("dict and set methods", "pairs that are iterators", "math", "operators and iteration"),
    *("functools and operator", "defaultdict", "named tuples", "text that is built from constants"),
    "max asks __gt__, and a child on the right is asked first",
)


@pytest.mark.parametrize("name", slow_if(lambda name: name in SLOW, PROGRAMS))
def test_every_engine_gives_what_cpython_does(name):
    lines = textwrap.dedent(PROGRAMS[name]).strip().split("\n")
    lines.insert("__future__" in lines[0], "n = die(3)")
    check_gives("\n".join(lines))


@pytest.mark.parametrize("text", FAILURES)
def test_every_engine_fails_where_cpython_does(text):
    assert FAILURES[text] in check_fails(f"n = die(3)\n{text}")


@pytest.mark.parametrize(
    "text",
    [
        "str([1, 'a', (None, 2.5), {1: [True]}]), repr({1}), '-'.join(map(str, range(3)))",
        "f'{Counter(\"abb\")} {deque([(1,)], 2)} {set()} {({1: 2}).values()} {[{}]}'",
        "(a := Card('a', []), a.cost.append(a), str(a))[2]",
        "str(Card('Gold', 6)), f'{Card(None, [1])!r}', str([Card('a', 1)])",
    ],
)
def test_what_the_native_engine_declines_still_means_what_it_does_in_cpython(text):
    card = "@dataclass\nclass Card:\n    name: str\n    cost: int"
    program = f"from collections import *\nfrom dataclasses import *\n{card}\nx = {text}"
    variables = {"__name__": "__main__"}
    exec(program, variables)
    assert played(program)["x"] == variables["x"]


def test_an_instance_that_can_be_a_key_keeps_what_is_compared():
    text = """
        class A:
            def __init__(self): self.a = self.b = 1
            def __eq__(self, other): return self.a == other.a
            def __hash__(self): return self.a
        A().b = 2
        A().a = 2
    """
    found = failure(text)
    assert (found.line, "its `a` can't be changed" in found.message) == (6, True)


@pytest.mark.parametrize("test", ["type(s) is type(o)", "s.__class__ == o.__class__"])
def test_an_eq_may_test_the_classes(test):
    start = "class A:\n    def __init__(s, a): s.a = a\n    def __eq__(s, o): return"
    rules = f"{start} {test} and s.a == o.a\nx = A(1) == A(1), A(1) == A(2), A(1) == 1"
    assert played(rules)["x"] == (True, False, False)


def test_a_random_of_ones_own_is_the_trials_stream():
    text = """
        import random
        def play(rng):
            deck = [1, 2, 3, 4]
            rng.shuffle(deck)
            return deck, rng.random() < 0.5, rng.randint(1, 6), rng.choices("ab", [1, 2], k=3)
        x = play(%s)
    """
    direct = played(text.replace("(rng)", "(_)").replace("rng.", "random.") % "0")["x"]
    assert played(text % "random.Random(7)")["x"] == played(text % "random")["x"] == direct
    rules = "import random\nrng = None or random.Random()\noutcome = rng.random() < 0.25"
    assert shares(engine("exact", rules)[0].solve({})) == {0: 0.75, 1: 0.25}


def test_a_distance_is_rounded_as_cpythons_is():
    draw = random.Random(0)
    points = [[draw.uniform(-9, 9) * 10.0**e for _ in "xyz"] for e in (-200, 0, 200) * 300]
    found = played("import math\nx = [math.hypot(*point) for point in points]", points=points)
    assert found["x"] == [math.hypot(*point) for point in points]


@pytest.mark.parametrize("form", ["xs[0] + ({})", "xs[1][{}]", "xs[2].count({})", "xs[3]({})"])
def test_deep_nesting_among_many_classes_is_lowered_in_linear_size(form):
    text = "0"
    for _ in range(12):
        text = form.format(text)
    start = "from collections import *\nclass A:\n    def count(self, n): return n\n"
    rules = checked(f"{start}xs = [0, Counter(), A(), abs, round, deque()]\nx = {text}")
    assert sum(1 for _ in ast.walk(rules.core)) < 5000


def test_an_attribute_that_only_another_class_has_may_stand_behind_a_test():
    text = "class A: pass\nclass B: b = 1\na = A()\nx = a.b if isinstance(a, B) else 0"
    assert played(text)["x"] == 0


def test_a_key_is_an_attribute_of_any_dict_unless_it_is_called_as_a_method():
    text = """
        card.cost += 1
        card.ready = card.items + len(card.items())
        del card.name
        pick = {"get": 1}.get, card.get("cost"), max(["cost", "ready"], key=card.get)
    """
    found = played(text, card={"name": "a", "cost": 2, "items": 5})
    assert found["card"] == {"cost": 3, "items": 5, "ready": 8}
    assert found["pick"] == (1, 3, "ready")


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("g = (i for i in range(50) if i % 2)\nx = sum(g)", 50),
        ("g = (i + j for i in range(5) for j in range(3))\nx = 0\nfor n in g: x += n", 35),
        ("z = zip(range(50), range(60))\nx = len(list(z))", 0),
        ("z = enumerate(zip(range(50), range(50), reversed(range(50))))\nfor x, _ in z: pass", 50),
        ("d = {1: 2, 3: 4}\nv = iter(d.values())\nx = next(v) + max(v)", 0),
        ("def f():\n for i in range(9):\n  yield i\n  yield i\nx = sum(f())", 10),
    ],
)
def test_a_kept_iterator_takes_only_the_steps_that_are_written(text, steps):
    model, cells = build(f"{text}\nfor _ in range(die(1)): pass")
    for name in ("python", "native"):
        for limit, fails in ((steps + 1, False), (steps, True)):
            sampler = registry.build(name, model, cells, 0, Limits(steps=limit))
            assert bool(counted(sampler, cells, range(1))[1]) is fails


def test_a_chain_of_kept_iterators_is_no_nest_of_calls():
    assert (
        played("g = iter([1, 2])\nfor _ in range(150): g = (n + 1 for n in g)\nx = sum(g)")["x"]
        == 303
    )


def test_exact_declines_where_it_may_count_more_steps_than_a_trial():
    model, _ = build("g = (die(2) for _ in range(3))\nx = sum(g)")
    with pytest.raises(Declined, match="some games may fail"):
        registry.build("exact", model, None, 0, Limits(steps=3)).solve({})
