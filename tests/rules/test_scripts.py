"""A script as it is: settings, `trial`, own modules, and what is unreached or only reports."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import sweep
from sweep.config.examples import draft_for
from sweep.config.load import load_config
from sweep.engines.python import PythonSampler
from sweep.errors import ConfigError, RuleError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.table.read import read_metadata
from sweep.trace.trial import trace
from sweep.views.finding import staleness
from tests.runs import TABLE, rows, run

pytestmark = pytest.mark.usefixtures("workdir")


def script(text, model=(), **keys):
    """Files, each after a line `--- NAME`. The first is sim.py."""
    for part in f"sim.py\n{textwrap.dedent(text)}".split("\n--- "):
        name, _, code = part.partition("\n")
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text(code.lstrip("\n") + "\n")
    model = {"rules": "sim.py", "record": {"x": "number"}, **dict(model)}
    Path("game.yaml").write_text(json.dumps({"model": model, "trials": 2, **keys}, indent=1))
    return "game.yaml"


def x_of(text, model=(), **keys):
    config = load_config(script(text, model, **keys))
    sampler = PythonSampler(config.model, config.cells, 0, config.limits)
    return sampler.player()(config.cells.inputs(0), 0)[config.model.records[0].variable]


def refusals(text, model=(), **keys):
    with pytest.raises(ConfigError) as caught:
        load_config(script(text, model, **keys))
    return caught.value.problems


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("N = 1\nx = N", 7),
        ("N: int = 1\nN = N + 1\nx = N", 8),
        ("N = 1\nN = 2\nx = N", 2),
        ("N = N * 2\nx = N", 14),
        ("def f(): return N\nN = 1\nx = f()", 7),
        ("def f(): return N\ny = f()\nN = 1\nx = 10 * y + N", 71),
        ("if True:\n    N = 1\nx = N", 1),
        ("M, N = 2, 1\nx = 10 * M + N", 27),
        ("M, N = [2, 1]\nx = 10 * M + N", 27),
        ("M = N = 2\nx = 10 * M + N", 27),
        ("import a\nN = 1\nN += 1\nx = 10 * N + a.f()\n--- a.py\nN = 2\ndef f(): return N", 87),
        ("from a import *\nx = M + N\n--- a.py\nN = 2\nM = 10 * N", 77),
        ("import a\nx = a.N * 10 + N\n--- a.py\nN = 2\nN += 1", 87),
        ("import a\ndef f(N): return a.N + N\nx = f(10)\n--- a.py\nN = 2", 17),
    ],
)
def test_a_setting_takes_the_place_of_the_first_assignment(text, x):
    assert x_of(text, constants={"N": 7}) == x


@pytest.mark.parametrize("key", ["rules", "python"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def f(): return N\nif __name__ == '__main__':\n    N = 3\n    x = f()", "on line 3"),
        ("try:\n    N = int('a')\nexcept ValueError:\n    N = 3\nx = N", "on line 1"),
        ("class Rules:\n    N = 3\nx = Rules.N", "nothing uses"),
        ("def f(N=3): return N\nx = f() + {'N': 1}['N']", "nothing uses"),
        ("import a\nx = a.N\n--- a.py\nN = 3", ""),
        ("N = 3\nif x := 0:\n    N = 4\nx = N", ""),
    ],
)
def test_a_setting_that_cannot_reach_the_script_gets_a_warning(key, text, words):
    path = Path(script(text, constants={"N": 7}))
    path.write_text(path.read_text().replace('"rules"', f'"{key}"'))
    assert [words in one.message for one in load_config(path).warnings] == [True] * bool(words)


MODULES = {
    "the command line": """
        import sys
        from sys import argv
        from typing import NewType
        Seat = NewType("Seat", int)
        if len(sys.argv) > 2:
            sys.exit("usage")
        x = [Seat(1), argv[1:], sys.argv.pop(), len(argv)]
    """,
    "names that serve twice": """
        from os import system, name
        from time import time
        def deck(name, time): return [name, time]
        system("cls" if name == "nt" and not time() else "")
        x = deck = deck(1, 2)
    """,
    "what a report reads": """
        import logging, os
        from collections import defaultdict
        class Deck:
            dealt = 0
            @property
            def top(self):
                self.dealt += 1
        def save(rows):
            if not os.path.exists("out"):
                return
            logging.info(rows)
        deck, wins, left, rows = Deck(), defaultdict(int), iter([1, 2]), [0, 0]
        for i in range(2):
            rows[i] = i
        for i, part in enumerate(os.path.split("a/b")):
            if not part:
                continue
            logging.info("%d %s", i, part)
        save(rows)
        logging.debug("%s %s %s", deck.top, wins["ann"], list(left))
        x = [deck.dealt, len(wins), sum(left), rows]
    """,
    "namesakes": """
        import a, b as c
        from a import Card as Other
        n = 1
        class Card: pass
        def f(): return n
        x = [f(), a.f(), c.f(), Other.__name__, isinstance(Card(), a.Card), a.n]
        --- a.py
        n = 2
        class Card: pass
        def f(): return n
        --- b.py
        from math import floor as f0
        n = 3.5
        def f(): return f0(n)
    """,
    "an imported variable is a copy": """
        import a
        from a import n, bump, items
        bump()
        a.m = 5
        x = [n, a.n, items, a.total()]
        --- a.py
        n, m, items = 0, 0, []
        def bump():
            global n
            n += 1
            items.append(n)
        def total(): return n + m
    """,
    "built-ins and locals hide nothing": """
        import dice
        sum = 3
        def play():
            roll = dice.roll()
            return roll
        class Rules:
            size = dice.size
            twice = size * 2
        x = [play(), sum, Rules.twice, [size + dice.size for size in (1, 2)]]
        --- dice.py
        size = 4
        def roll(): return sum([1, 2, size])
    """,
    "packages": """
        import game.deep.board
        from game import cards, VERSION
        from game.cards import *
        x = [game.deep.board.f(), cards.order, VERSION, shown]
        --- game/__init__.py
        from .cards import order
        VERSION = 2
        order.append("init")
        --- game/cards.py
        __all__ = ["shown"]
        order, shown, VERSION = ["cards"], 1, 9
        --- game/deep/board.py
        from .. import cards
        from ..cards import shown as s
        cards.order.append("board")
        def f(): return s + 1
    """,
    "circles": """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            import absent
        try:
            from a import A
        except ImportError:
            A = None
        x = [A().child().depth(), __name__, A().name()]
        --- a.py
        class A:
            def child(self):
                from b import B
                return B()
            def name(self): return __name__
        if __name__ == "__main__":
            raise ValueError
        --- b.py
        from a import A
        class B(A):
            def depth(self): return 2
    """,
    "what nothing reaches": """
        import os, json
        from functools import singledispatch
        __version__ = "1"
        class Hero:
            def save(self):
                with open("hero.json") as file:
                    return json.load(file)
            def hit(self): return 1
        def window():
            import gui
            return eval(os.name)
        MENU = {"w": window}
        ENLISTED = []
        def enlist(f):
            ENLISTED.append(f)
        @enlist
        def unnamed(): return 2
        x = [Hero().hit(), ENLISTED[0]()]
        --- gui.py
        import tkinter
        root = tkinter.Tk()
    """,
    "what only reports": """
        import logging, sys, time, random
        from datetime import datetime
        __version__ = "1"
        random.seed(time.time())
        log = logging.getLogger(__name__)
        deck, times = [1, 2, 3, 4, 5, 6], []
        class Game:
            def __init__(self, logger=log):
                self.log, self.began = logger, time.time()
            def info(self): return deck.pop()
            def turn(self):
                self.log.info("drew %s", self.info())
        def since(start):
            deck.pop()
            return time.time() - start
        def timed(): return len(deck), time.time()
        cards, seconds = timed()
        game = Game()
        for start in range(2):
            t = time.perf_counter()
            game.turn()
            time.sleep(0)
            times.append(since(t))
            if times[-1] > 5:
                log.warning("slow")
        with open("out.txt", "w") as out:
            out.write(f"{deck.pop()} {datetime.now():%H}")
            print(f"{__version__} {sum(times) / len(times):.2f}", file=out)
        print("done", file=sys.stderr)
        x = [deck, cards, start, [t for t in (1, 2)]]
    """,
}


@pytest.mark.parametrize("name", MODULES)
def test_a_script_means_what_it_means_in_python(name):
    x = x_of(MODULES[name])
    assert not Path("out.txt").exists()
    Path("sim.py").write_text(Path("sim.py").read_text() + "print(x)\n")
    done = subprocess.run([sys.executable, "sim.py"], capture_output=True, text=True, check=True)
    assert repr(x) == done.stdout.splitlines()[-1]


def test_a_script_may_end_with_an_exit():
    text = "import sys\ndef main():\n    global x\n    x = 3\n    %s\nsys.exit(main())"
    assert x_of(text % "return 0") == 3
    for line, words in [("return 1", "an error code"), ("exit()", "only in their last line")]:
        with pytest.raises(RuleError, match=words):
            x_of(text % line)


def test_plots_and_bars_are_skipped():
    text = """
        import matplotlib.pyplot as plt
        import numpy as np
        from tqdm import tqdm, trange
        hits = [n for n in tqdm([1, 2], desc="games")]
        with tqdm(range(3)) as bar:
            for n in bar:
                bar.set_description(f"{hits.pop(0) if hits else 0}")
        total = tqdm(total=5)
        for n in trange(4):
            total.update(1)
            hits.append(n)
        fig, axes = plt.subplots(2)
        plt.rcParams["font.size"] = 9
        for ax in axes:
            ax.hist(np.array(hits) / 2, bins=[b for b in np.arange(4)])
        plt.savefig("hits.png")
        x = hits
    """
    assert x_of(text) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "x = time.time()",
        "t = [time.time()]\nx = len(t)",
        "def now(): return time.time()\ndef f(a): return a\nx = f(now())",
        "x = 0\nif time.time() > 5:\n    x = 1",
        "x = 0\nwhile True:\n    x += 1\n    if time.time() > 5:\n        break",
        "deck = [1]\nsame = deck\nsame.append(time.time())\nx = len(deck)",
        "deck = [1]\ndef add(to): to.append(time.time())\nadd(deck)\nx = len(deck)",
        "deck = [1]\nstate = {'deck': deck, 't': time.time()}\nstate['deck'].pop()\nx = len(deck)",
        "deck = [1]\ntime.time() > 5 or deck.pop()\nx = len(deck)",
        "deck = [1]\nif time.time() > 5:\n    deck.pop()\nx = len(deck)",
        "deck = [1]\ndef f():\n    deck.pop()\n    return time.time()\ng = f\ng()\nx = len(deck)",
        "deck = [1]\ntime.strftime(deck.pop() for _ in 'a')\nx = len(deck)",
        "deck = [1]\ndef f(): deck.pop()\ntime.sleep(f)\nx = len(deck)",
        "deck = [1]\ndef f():\n    if time.time(): return\n    deck.pop()\nf()\nx = len(deck)",
        "for i in time.localtime():\n    pass\nx = i",
        "left = iter([1])\ntime.strftime(left)\nx = sum(left)",
        "def f(): return 1, time.time()\ny, x = f()",
        "class A:\n    t = 0\na = A()\na.t = time.time()\nx = a.t",
    ],
)
def test_a_skipped_result_that_can_reach_a_record_is_refused(text):
    (problem,) = refusals(f"import time\n{text}")
    assert "`time`" in problem.message and "`python:` in place of `rules:`" in problem.fix


@pytest.mark.parametrize(
    "text",
    [
        "import random\nfrom numpy import *\nace.hp = random.randint(1, 7)",
        "from pylab import shuffle as mix\nmix(cards)",
        "import time\nnp.random.default_rng(int(time.time())).shuffle(cards)",
        "np.array(cards)[0].hit()",
        "for card in np.array(cards):\n    card.hp = 0",
        "np.vectorize(ace.hit)([1])",
    ],
)
def test_an_array_library_that_may_change_the_game_is_refused(text):
    start = "import numpy as np\nclass Card:\n    hp = 1\n    def hit(self, *_): self.hp -= 1\n"
    found = refusals(f"{start}cards = [ace := Card(), Card()]\n{text}\nx = cards[0].hp")
    assert all("`python:` in place of `rules:`" in problem.fix for problem in found)


def test_a_missing_module_gets_one_error_and_the_way_round():
    text = "import numpy as np\nrng = np.random.default_rng()\nx = rng.integers(6, size=2).sum()"
    (problem,) = refusals(text)
    assert "numpy" in problem.message and "`python:` in place of `rules:`" in problem.fix
    assert "python" not in refusals(text, method="exact")[0].fix


TWO_FILES = """
    import cup
    def play(n):
        return cup.shake(n)
    if __name__ == "__main__":
        input(play(1))
    --- cup.py
    SIDES = 6
    def shake(n):
        return die(SIDES) // n
"""
TRIAL = {"trial": "x = play(n)"}


def test_errors_and_a_trace_name_the_file():
    run(script(TWO_FILES, TRIAL, dials={"n": [1, 0]}), jobs=1)
    assert rows()[1]["error"].startswith("cup.py, line 3")
    lines = []
    trace(load_config(script(TWO_FILES, TRIAL, dials={"n": [1]})), 0, None, lines.append)
    assert any("cup.py:3 |" in line and "die(SIDES)" in line for line in lines)
    (problem,) = refusals(TWO_FILES.replace("// n", "// m"), TRIAL, dials={"n": [1]})
    assert problem.position == ("cup.py", 3, 26)
    (problem,) = refusals(TWO_FILES, {"trial": "x = plya(1)"})
    assert problem.position[0] == "game.yaml" and "plya" in problem.place.text


def test_a_value_reads_a_module_as_the_script_does():
    record = {"x": {"kind": "number", "value": "cup.SIDES * 10 + SIDES"}}
    assert x_of(TWO_FILES, {"trial": "SIDES = 1", "record": record}) == 61


def test_a_value_reads_what_a_function_last_held():
    text = """
        def main(games):
            wins = 0
            for game in range(games):
                if game:
                    wins += game
            print(wins)
        main(2)
        def main(games):
            wins, _ = 7, 0
            for game in range(games):
                wins += 1
        main(3)
    """
    record = {"x": {"kind": "number", "value": "[main.wins, main.games, main.game]"}}
    record["x"]["size"] = 3
    assert x_of(text, {"record": record}) == [10, 3, 2]


DRAFTED = {
    "top": (
        "G = 400\nSIDES = 1\nx = 0\nfor _ in range(G):\n    x += die(SIDES)\nprint(x / G)",
        400,
    ),
    "function": (
        """
        def fight(hits, bonus=2):
            x = hits + bonus
            return x > 0, x
        def main():
            print(sum(fight(int(input()))[0] for _ in range(9999)))
        if __name__ == "__main__":
            main()
        """,
        3,
    ),
    "printed": ("def main():\n    x = 4\n    x += die(1)\n    print(x)\nmain()", 5),
    "a deck that carries over": (
        """
        deck = [1, 2, 3, 4] * 100
        def attack(power):
            card = deck.pop()
            return power * card
        def main():
            x = [attack(2) for _ in range(400)]
            print(x)
        if __name__ == "__main__":
            main()
        """,
        5,
    ),
    "a class and a command line": (
        """
        import argparse
        class Game:
            def __init__(self, players): self.players = players
            def play(self):
                x = self.players * die(1)
                return "over", x
        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("--seats", default=3)
            args = parser.parse_args()
            for _ in range(9999):
                game = Game(args.seats)
                print(game.play())
        """,
        3,
    ),
    "a namesake in a module": ("import a\nN = 1\nx = N + a.N\nprint(x)\n--- a.py\nN = 5", 6),
}


@pytest.mark.parametrize("name", DRAFTED)
def test_a_drafted_config_runs(name):
    text, x = DRAFTED[name]
    script(text)
    path, _ = draft_for(Path("sim.py"), "mine", Path("configs"))
    assert load_config(path).trials == (2500 if "400" in text else 10_000)
    assert sweep.run(path, trials=2, jobs=1, engine="python")["x_mean"][0] == x
    with pytest.raises(sweep.SweepError, match="exists"):
        draft_for(Path("sim.py"), "mine", Path("configs"))


def test_a_draft_cuts_a_very_long_loop_short():
    script("N = 10**7\nwins = 0\nfor _ in range(N):\n    wins += die(2) - 1\nprint(wins / N)")
    config = load_config(draft_for(Path("sim.py"), "mine", Path("configs"))[0])
    assert (config.cells.constants["N"], config.trials) == (10_000, 100)


def test_a_draft_falls_back_on_python_and_runs_nothing():
    script("import heapq\nopen('ran', 'w')\nN = 3\nx = 0\nx += len(heapq.nlargest(N, [1]))")
    path, _ = draft_for(Path("sim.py"), "mine", Path("configs"))
    assert 'python: "../sim.py"' in path.read_text() and "N: 3" in path.read_text()
    assert not Path("ran").exists()


def test_an_edit_of_a_module_is_seen_and_its_table_outlasts_it():
    config = script(TWO_FILES, TRIAL, dials={"n": [1]}, method="exact")
    assert Path("cup.py").absolute() in load_config(config).files
    run(config)
    Path("cup.py").write_text(Path("cup.py").read_text().replace("6", "8"))
    run(config)
    assert rows()[0]["x_mean"] == 4.5
    Path("cup.py").unlink()
    Path("sim.py").unlink()
    assert reproduce(TABLE, False, Progress(quiet=True))[0]
    assert list(sweep.load(TABLE).attrs["sweep"]["rules_modules"]) == ["cup.py"]


def test_a_table_is_stale_only_once_a_module_is_edited():
    Path("cards.csv").write_text("power,fee\n1,2\n")
    text = "from cup import x\n--- cup.py\nx = cards[0].power"
    run(script(text, tables={"cards": "cards.csv"}), jobs=1, engine="python")
    assert not staleness(TABLE, TABLE, read_metadata(TABLE))
    Path("cup.py").write_text("x = 2")
    assert staleness(TABLE, TABLE, read_metadata(TABLE)).startswith("cup.py has changed")


def test_an_import_stays_within_the_folder(workdir, monkeypatch):
    Path("private.py").write_text("x = 1")
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    assert "outside the folder" in refusals("from ..private import x")[0].message
