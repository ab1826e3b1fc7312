"""A trial of a Python model is a fresh run from its top, however sweep gets there."""

import os
import random
import runpy
import sys
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from sweep.chance.stream import trial_state
from sweep.config.load import load_config
from sweep.engines.script import roads
from sweep.engines.script.script_sampler import ScriptSampler
from tests.models import counted

pytestmark = pytest.mark.usefixtures("workdir")

# Each build of the table leaves a mark.
TABLE = """
def build():
    with open("builds.txt", "a") as log:
        log.write(".")
    return {n: [n, 0] for n in range(1000)}
TABLE = build()
"""


def sampler(source, model="game.py", keys="", top="", record="number", **files):
    for name, text in {"game": "import random\n" + textwrap.dedent(source), **files}.items():
        Path(f"{name}.py").write_text(text)
    keys = f"python: {model}, record: {{x: {record}}}, {keys}"
    Path("game.yaml").write_text(f"model: {{{keys}}}\n{top}")
    config = load_config("game.yaml")
    return ScriptSampler(config.model, config.cells, config.seed, config.limits)


def values(made, trials=range(40), cell=0):
    counts, failures = counted(made, made.cells, trials)
    assert not failures
    return Counter({x: n for (at, _, x), n in counts.items() if at == cell})


def failure(source, **how):
    made = sampler(source, **how)
    return counted(made, made.cells, range(40))[1][0].message


def on_cpython(made, trials=range(40)):
    found = Counter()
    for trial in trials:
        random.seed(trial_state(int(made.keys[0]), trial))
        found[float(runpy.run_path("game.py", run_name="__main__")["x"])] += 1
        sys.modules.pop("helper", None)
    return found


@pytest.fixture
def unchecked(monkeypatch):
    """With no trial played twice, so that only the head start's own care is tested."""
    monkeypatch.setattr(roads, "CHECK_SECONDS", -1e9)


# What a script sets up, and what a trial then does to it.
STATE = {
    "list": ("A = [1, 2, 3]", "x = A[0]; random.shuffle(A)"),
    "True for 1": ("A = [1]", "x = len(repr(A)); A[0] = True"),
    "dict's order": ("A = {0: 0, 1: 1}", "x = next(iter(A)); A[x] = A.pop(x)"),
    "OrderedDict": ("A = OrderedDict(a=1, b=2)", "x = [*A.values()][0]; A.move_to_end('a')"),
    "deque": ("A = deque([1, 2, 3])", "x = A[0]; A.rotate()"),
    "defaultdict": ("A = defaultdict(list)", "x = len(A); A[random.random()]"),
    "empty set": ("A = set()", "A.add(random.random()); x = len(A)"),
    "set's history": ("A = {1, 2, 3}", "x = A.pop(); A.add(x)"),
    "array": ("A = np.zeros(9)[2:]", "np.add.at(A, 0, 1); x = A.sum()"),
    "array of objects": ("A = np.array([[], [1]], object)", "A[0].append(1); x = len(A[0])"),
    "bytearray": ("A = bytearray(3)", "A[0] += 1; x = A[0]"),
    "frame": ("import pandas; A = pandas.DataFrame({'a': [1]})", "A.loc[0] += 1; x = A.a[0]"),
    "slots": (
        "class B: __slots__ = 'n', 'm'\nA = B(); A.n = 0",
        "A.n += 1; x = A.n + hasattr(A, 'm'); A.m = 1",
    ),
    "class": ("class A: n = 0", "A.n += 1; x = A.n + hasattr(A, 'm'); A.m = 1"),
    "subclasses": ("class A: pass", "B = type('B', (A,), {}); x = len(A.__subclasses__()) > 0"),
    "enum": ("class A(enum.Enum): B = 1", "x = hasattr(A.B, 'n'); A.B.n = 1"),
    "closure": (
        "def make(n):\n def f():\n  nonlocal n; n += 1; return n\n return f\nA = make(0)",
        "x = A()",
    ),
    "default": ("def A(log=[]): log.append(1); return len(log)", "x = A()"),
    "function's own": ("def A(): pass", "x = hasattr(A, 'n'); A.n = 1"),
    "bound method": ("A = [1, 2, 3].pop", "x = A()"),
    "cache": ("A = functools.cache(lambda: random.random())", "x = A()"),
    "bounded cache": (
        "A = functools.lru_cache(2)(lambda n: [n]); A(1)",
        "x = A(1).pop() + A(2).pop()",
    ),
    "counter": ("A = itertools.count()", "x = next(A)"),
    "generator": ("A = (n for n in range(99))", "x = next(A)"),
    "large": ("A = [0] * 9999", "x = A[7]; A[7] = int(random.random() < 0.2)"),
    "large array": ("A = np.zeros((999, 99))", "x = A[7, 0]; A[7][0] = random.random() < 0.2"),
    "a table's row": ("A = TABLE", "x = A[9][1]; A[9].insert(1, int(random.random() < 0.2))"),
    "by a rare way": (
        "A = [0] * 9999",
        "x = len(A)\nif random.random() < 0.2: operator.iadd(A, [1])",
    ),
}
IMPORTS = """import enum, functools, itertools, operator
from collections import OrderedDict, defaultdict, deque
import numpy as np
"""


@pytest.mark.parametrize("kind", STATE)
@pytest.mark.usefixtures("unchecked")
def test_no_state_outlasts_a_trial_and_the_table_is_not_built_for_each(kind):
    set_up, trial = STATE[kind]
    parts = (set_up, TABLE) if "TABLE" not in set_up else (TABLE, set_up)
    played = f"if random.random() < 2:\n{textwrap.indent(trial, ' ')}"
    made = sampler(
        IMPORTS + "\n".join([*parts, played, "x += TABLE[random.randrange(2)][0] * 100"])
    )
    found = values(made)
    assert len(Path("builds.txt").read_text()) <= 5
    assert found == on_cpython(made)


ORDERS = {
    "a shuffle above": f"N = 9\ndeck = [*range(N)]\nrandom.shuffle(deck){TABLE}x = deck[0]",
    "an alias": f"{TABLE}a = [1, 2, 3]\nb = a\nrandom.shuffle(a)\nc = b[0]\nx = c",
    "a function's global": f"{TABLE}def f(): return a\na = random.random()\nx = f()",
    "a built-in, hidden later": f"{TABLE}x = max(random.random(), 0.5)\nmax = 3",
    "a name that is set again": f"{TABLE}n = 2\nx = random.randrange(n)\nn = 99",
    "an exit": f"{TABLE}x = 0\nif random.random() < 0.9: raise SystemExit\nx = 1",
    "a file left closed": "import csv\nwith open('game.yaml') as f:\n reader = csv.reader(f)\n"
    f" ROWS = [*reader]\n{TABLE.replace('1000', 'len(ROWS)')}x = random.random()",
    "a timer": f"import time\nt = time.time(){TABLE}x = random.random() + (time.time() - t > 60)",
}


@pytest.mark.parametrize("source", ORDERS.values(), ids=ORDERS)
@pytest.mark.usefixtures("unchecked")
def test_statements_keep_their_meaning_though_some_are_run_once(source, monkeypatch):
    made = sampler(source.replace("raise SystemExit", "exit()"))
    found = values(made)
    assert len(Path("builds.txt").read_text()) == 2
    if "SystemExit" in source:
        assert found.keys() == {0, 1} and found[0] > 25
    else:
        assert found == on_cpython(made)


def test_a_table_is_built_again_only_for_a_dial_that_it_reads():
    source = f"SIZE = 1\nBONUS = 0{TABLE.replace('1000', 'SIZE')}x = len(TABLE) + BONUS * die(1)"
    made = sampler(source, top="dials: {SIZE: [10, 20], BONUS: [1, 2, 3]}")
    made.roads._spent = 1e9
    counts, _ = counted(made, made.cells, range(5))
    assert sorted(x for *_, x in counts) == [11, 12, 13, 21, 22, 23]
    assert len(Path("builds.txt").read_text()) == 4


@pytest.mark.usefixtures("unchecked")
def test_a_module_that_a_trial_imports_is_run_ahead_unless_it_uses_chance():
    source = "def play():\n import odds, deck\n return {'x': len(odds.TABLE) + deck.TOP}"
    made = sampler(source, "game.py:play", odds=TABLE, deck="import random\nTOP = random.random()")
    assert len(values(made)) == 40
    assert len(Path("builds.txt").read_text()) == 2


def test_settings_reach_each_file_and_trial_follows_the_file():
    source = """
        import helper
        BASE: int = 1
        BASE += 1000
        def play(): return BASE + helper.twice() + helper.SIDES + roll("2d1") + len(HAND)
        if __name__ == "__main__": raise ValueError"""
    helper = "SIDES = 6\ndef twice(): return 2 * SIDES"
    top = "constants: {BASE: 100, HAND: [1]}\ndials: {SIDES: [10, 20]}"
    keys, record = "trial: 'HAND.append(1); y = play()'", "{kind: number, value: y / 2}"
    made = sampler(source, keys=keys, top=top, record=record, helper=helper)
    assert [values(made, cell=cell) for cell in (0, 1)] == [{567: 40}, {582: 40}]


def test_a_value_may_read_a_functions_own_variable():
    source = "from helper import far\ndef main():\n wins = die(1)\n far()\nmain()"
    record = "{kind: number, value: main.wins + far.wins}"
    assert values(sampler(source, record=record, helper="def far(): wins = 10")) == {11: 40}


def test_a_module_that_is_found_by_the_path_is_run_afresh_too(workdir):
    (workdir / "lib").mkdir()
    (workdir / "lib/far.py").write_text("seen = []")
    source = "import sys\nsys.path.append('lib')\nimport far\nfar.seen.append(die(6))\n"
    path = [*sys.path]
    made = sampler(source + "x = len(far.seen)")
    assert values(made) == {1: 40}
    assert str(workdir / "lib/far.py") in dict(made.reader.versions())
    assert sys.path == path and "far" not in sys.modules


def test_a_set_of_instances_has_one_order():
    source = """
        class Card: pass
        class Pair(Card, tuple): pass
        junk = [Card() for _ in range(die(50))]
        cards = [Card() for _ in range(30)]
        x = cards.index(next(iter({*cards}))) + len({Pair([1]), Pair([1])})"""
    assert values(sampler(source)) == {1: 40}


GENERATORS = [
    "g = random.Random(); draw = g.random",
    "g = random.Random(7); draw = g.random",
    "random.seed(7); draw = random.random",
    "random.seed(); draw = random.random",
    "random.seed(time.time()); draw = random.random",
    "random.seed(7); np.random.seed(7); draw = lambda: (random.random() + np.random.rand()) % 1",
    "np.random.seed(7); draw = random.random",
    "draw = np.random.default_rng().random",
    "draw = np.random.default_rng(seed=7).random",
    "draw = np.random.RandomState(7).rand",
    "g = np.random.RandomState(); g.seed(7); draw = g.rand",
    "draw = np.random.Generator(np.random.PCG64(7)).random",
    "draw = np.random.default_rng(np.random.SeedSequence(7).spawn(2)[1]).random",
    "g = np.random.default_rng(); draw = lambda: g.spawn(1)[0].random()",
    "g = random.Random(7); draw = lambda: copy.deepcopy(g).random() * 0 + g.random()",
    "draw = lambda: [random.Random(n).random() for n in range(3)][-1]",
    "draw = lambda: random.Random(die(10**9)).random()",
    "draw = random.SystemRandom().random",
    "draw = lambda: secrets.randbelow(10**9) / 10**9",
    "draw = lambda: uuid.uuid4().int % 10**9 / 10**9",
    "import pandas; draw = lambda: pandas.Series(range(10**5)).sample(random_state=1).item() / 1e5",
]


@pytest.mark.parametrize("generator", GENERATORS, ids=range(len(GENERATORS)))
def test_each_generator_is_on_the_trials_stream(generator):
    source = f"import copy, secrets, time, uuid\nimport numpy as np\n{generator}\nx = draw()"
    whole = values(made := sampler(source), range(30))
    assert len(whole) == 30 and 0.25 < np.mean([*whole]) < 0.75
    assert not made.roads._fresh_only
    assert values(sampler(source), range(9, 30)) + values(sampler(source), range(9)) == whole


@pytest.mark.parametrize(
    "draw",
    [
        "random.Random(seed).random()",
        "random.seed(seed) or random.random()",
        "np.random.seed(seed) or np.random.rand()",
        "np.random.default_rng(seed).random()",
    ],
)
def test_a_fixed_seed_that_is_used_again_gives_the_same_luck(draw):
    source = f"import numpy as np\ndraws = [{draw} for seed in (1, 2, 1, 3, 2)]\n"
    assert values(sampler(source + "x = [*map(draws.index, draws)] == [0, 1, 0, 3, 1]")) == {1: 40}
    assert len(values(sampler(source + "x = draws[1]"))) == 40


def test_a_script_may_seed_on_two_lines_and_wait_for_enter():
    source = "random.seed(1)\nx = random.random()\nrandom.seed(2)\nx += random.random()\ninput(x)"
    assert len(values(sampler(source))) == 40


def test_a_star_import_hides_no_setting():
    made = sampler("from math import *\ne = 5\nx = e * die(1)", top="dials: {e: [1, 2]}")
    assert [values(made, cell=cell) for cell in (0, 1)] == [{1: 40}, {2: 40}]


def test_a_drawn_seed_is_taken_as_written():
    source = "n = die(3)\nx = random.Random(n).random()"
    assert values(sampler(source)).keys() == {random.Random(n).random() for n in (1, 2, 3)}


@pytest.mark.parametrize(
    "source",
    [
        "x = random.Random(7).random() + die(6)",
        "x = die(6) + random.Random(3 + 4).random()",
        "x = random.random(); random.seed(7); x += random.random()",
        "random.seed(7); x = random.random(); random.seed(); x += random.random()",
        "r = random; a = r.getstate(); r.seed(7); r.random(); r.setstate(a); x = r.random()",
        "import numpy as np; x = np.random.default_rng(7).random() + random.random()",
        "x = random.Random(7).random()\nx += random.Random(8).random()",
    ],
)
def test_a_fixed_seed_beside_other_chance_is_refused(source):
    message = failure(source)
    assert message.startswith("game.py, line 2: this fixed seed is drawn on beside other chance")
    assert message.endswith("drop the seed, or write the board out")


def test_a_functions_model_may_set_a_fixed_seed_at_its_top_but_not_draw_on_it_there():
    source = "random.seed(7)\n%s\ndef play(): return {'x': random.random()}"
    assert len(values(sampler(source % "", "game.py:play"))) == 40
    assert "as the file is imported" in failure(
        source % "A = random.random()", model="game.py:play"
    )


@pytest.mark.parametrize(
    "source",
    [
        "import time\nx = int(time.time()) % 6",
        "import datetime\nx = datetime.datetime.now().microsecond % 6",
        "import os\nos.sweep_test = x = getattr(os, 'sweep_test', 0) + die(1)",
        "with open('log', 'a+') as f:\n f.write('.' * die(1)); f.seek(0); x = len(f.read())",
    ],
)
def test_chance_that_cant_be_controlled_fails_the_cell(source, monkeypatch):
    monkeypatch.setattr("os.sweep_test", 0, raising=False)
    monkeypatch.setattr(roads, "CHECK_SECONDS", 1e9)
    assert "gave another result when it was played again" in failure(source)


@pytest.mark.parametrize(
    ("source", "how", "message"),
    [
        ("def main(): x = 1", {}, "the script set no `x`; set it outside any function"),
        ("x = choose([1, 2])", {}, "game.py, line 2: only rules can `choose`"),
        ("import sys; sys.exit(2)", {}, "game.py, line 2: SystemExit: 2"),
        ("", {"keys": "trial: x = 1 / 0"}, "trial, line 1: ZeroDivisionError"),
        ("", {"record": "{kind: number, value: die(6)}"}, "`value` or `when` uses chance"),
        ("y = 0", {"record": "{kind: number, value: 1 / y}"}, "`value: 1 / y` fails"),
    ],
)
def test_a_fault_in_a_script_is_named(source, how, message):
    assert message in failure(source, **how)


def test_a_parameter_with_a_default_keeps_it():
    source = "def play(first=5, n=0, rng=None): return {'x': first + n + rng.die(1)}"
    assert values(sampler(source, "game.py:play", top="dials: {n: [10]}")) == {16: 40}
    source = "def play(first=5): return {'x': first}"
    assert values(sampler(source, "game.py:play")) == {5: 40}


@pytest.mark.slow
@pytest.mark.parametrize(
    "plot",
    [
        "plt.hist([x]); plt.savefig('a.png'); plt.show()",
        "matplotlib.use('TkAgg'); fig, ax = plt.subplots(); ax.plot([x]); fig.savefig('a.png')",
        "fig, ax = plt.subplots(); x *= len(fig.axes); fig.savefig('a.png'); plt.show()",
        "x, _, _ = plt.hist([1], bins=1); x = x[0]",
        "x += plt.hist([1, 1])[0].sum() - 2; from pylab import savefig; savefig('a.png')",
    ],
)
def test_a_plot_writes_no_file(plot, workdir):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    source = f"import matplotlib\nimport matplotlib.pyplot as plt\nx = die(1)\n{plot}"
    assert values(sampler(source), range(3)) == {1: 3}
    assert not [*workdir.glob("*.png"), *pyplot.get_fignums()]


LINES = [
    *("A = [1, 2, 3]", "A = B", "A = [B, [4]]", "A = [*B]", "A = [0] * 400", "A += [n]", "n = 5"),
    *("random.shuffle(A)", "A.append(n)", "A.append(random.randrange(3))", "n = len(A)"),
    *("n = random.randrange(9)", "n += 1", "A[0] = n", "f()", "g = f", "g()", "A = f()"),
    *("if random.random() < 0.3: A.reverse()", "if n % 2: A = [7]", "if n > 6: g()"),
    *("def f(): A.append(1); return B", "def f(a=A): a.insert(0, n); return a"),
    *("def f():\n global A, n; A = [n]; n += 1; return A", "f = lambda: A", "K.a = A", "A = K.a"),
    *("class K: a = A", "helper.a = A", "A = helper.a", "from helper import a as A", "helper.f()"),
]


@pytest.mark.usefixtures("unchecked")
def test_generated_scripts_give_what_cpython_gives(workdir, monkeypatch):
    monkeypatch.syspath_prepend(workdir)
    start = "import helper\na = [1]\nb = [2]\nc = [3]\nn = 0\ndef f(): return [0]\ng = f\n"
    end = "\nx = zlib.crc32(repr([a, b, c, n, K.a, helper.a]).encode())"
    for seed in range(int(os.environ.get("SWEEP_FUZZ", 1)) * 40):
        pick = random.Random(seed)
        lines = [
            line.replace("A", pick.choice("abc")).replace("B", pick.choice("abc"))
            for line in pick.choices(LINES, k=pick.randint(3, 10))
        ]
        source = f"import zlib\nclass K: a = [9]\n{start}" + "\n".join(lines) + end
        made = sampler(source, helper="a = [8]\ndef f(): a.append(2)")
        assert values(made, range(8)) == on_cpython(made, range(8)), source
        assert not made.roads._fresh_only, source
