"""Notes on what a script does as it is imported."""

import textwrap

import pytest

from tests.config.support import load_files

ROLLS = "import random\ndef play(players):\n    return {'x': random.randint(1, 6)}\n"
READS = "\ndef play(players):\n    return {'x': total}\n"


def notes(folder, source, **helpers):
    """Each warning's line as typed, and its message."""
    files = {f"{name}.py": text for name, text in {"game": source, **helpers}.items()}
    return [(note.place.text.strip(), note.message) for note in load_files(folder, files).warnings]


@pytest.mark.parametrize(
    "rest",
    [
        "print(sum(play(2)['x'] for _ in range(10**9)))  # here",
        "N = 100_000\nfor _ in range(N):  # here\n    play(2)",
        "for a in range(50):  # here\n    games = [play(a) for _ in range(50)]",
        "def main(n=10):\n    for _ in range(n):\n        play(2)\nmain(int(1e6))  # here",
        "import sys\nfor _ in range(len(sys.argv) * 9999):  # here\n    play(2)",
        "n = 0\nwhile n < 10**6:  # here\n    n += play(2)['x']",
        "class Sim:\n    def run(self, n):\n        [play(2) for _ in range(n)]\n"
        "Sim().run(n=10**5)  # here",
        "mean = sum(random.random() for _ in range(10**7))  # here",
        "for i in range(10**9):  # here\n    pass",
        "while True:  # here\n    print(1)",
        "if __name__ != '__main__':\n    [play(2) for _ in range(10**6)]  # here",
    ],
)
def test_a_simulation_at_import_is_noted(tmp_path, rest):
    ((line, message),) = notes(tmp_path, ROLLS + rest)
    assert line.endswith("# here")
    assert "no trial can start" in message


def test_a_helpers_simulation_is_noted_in_the_helper(tmp_path):
    (tmp_path / "dice.py").write_text(f"{ROLLS}for _ in range(10**6): play(2)")
    (note,) = load_files(tmp_path, {"game.py": "from dice import play"}).warnings
    assert (note.place.file, note.place.line) == (str(tmp_path / "dice.py"), 4)


@pytest.mark.parametrize(
    "start",
    [
        "import random\ntotal = random.randint(1, 6) + random.randint(1, 6)  # here",
        "from random import randint as die\nroll = die(1, 6)  # here\ntotal = roll * 2",
        "from random import *\ntotal = 0\nfor _ in range(3):  # here\n    total += choice([1, 2])",
        "import numpy as np\ng = np.random.default_rng()\ntotal = g.integers(6)  # here",
        "import random\ndeck = [1, 2]\nrandom.shuffle(deck)  # here\ntotal = deck[0]",
        "import random\ndef d6():\n    return random.randint(1, 6)\ntotal = d6()  # here",
        "import random\ndef go():\n    global total\n    total = random.random()\ngo()  # here",
    ],
)
def test_a_game_played_once_at_import_is_noted(tmp_path, start):
    ((line, message),) = notes(tmp_path, start + READS)
    assert line.endswith("# here")
    assert "every trial is alike" in message


@pytest.mark.parametrize(
    "source",
    [
        ROLLS + "if __name__ == '__main__':\n    print([play(2) for _ in range(10**9)])",
        ROLLS + "def main():\n    while True: play(2)\nif '__main__' == __name__: main()",
        ROLLS + "print(play(2))\nfor n in (2, 3, 4):\n    assert play(n)",
        ROLLS + "SQUARES = [i * i for i in range(10**6)]",
        ROLLS + "BOARD = [random.random() for _ in range(10_000)]",
        ROLLS + "games = (play(2) for _ in range(10**9))",
        ROLLS + "def ids():\n    while True: yield 1\nIDS = ids()",
        ROLLS + "n = 0\nwhile True:\n    n += 1\n    if n > 5: break",
        ROLLS + "def fact(n):\n    return n and n * fact(n - 1) or 1\nF = fact(10**400)",
        ROLLS + "class Card:\n    def play(self): pass\nfor line in open('a'): Card().play()",
        ROLLS + "N = N\nfor _ in range(N): pass\nfor _ in range(0, 9**9**9, 0): pass",
        "import random\nrandom.seed(1)\ntotal = 3" + READS,
        "import random\nunused = random.random()\ntotal = 3" + READS,
        """
        import random
        DECK = list(range(52))
        random.shuffle(DECK)
        def play(rng, players): return {'x': rng.die(DECK)}""",
        """
        import random
        BASE = random.random()
        d6 = lambda: random.randint(1, 6)
        def play(players): return {'x': BASE + d6()}""",
        """
        import random
        class Deck:
            def __init__(self): self.cards = random.sample(range(9), 9)
            def top(self): return random.choice(self.cards)
        DECK = Deck()
        def play(players): return {'x': DECK.top()}""",
        """
        import random
        BASE, DICE = random.random(), [lambda: random.randint(1, 6)]
        def play(players): return {'x': BASE + DICE[0]()}""",
        """
        import numpy as np
        BASE = np.random.rand()
        def play(players): return {'x': BASE + np.random.default_rng().geometric(0.5)}""",
    ],
)
def test_ordinary_set_up_gets_no_note(tmp_path, source):
    assert notes(tmp_path, textwrap.dedent(source)) == []


def test_chance_in_a_helper_counts_as_the_models_own(tmp_path):
    source = "import random, dice\nN = random.random()\ndef play(players): return N + dice.d6()"
    assert notes(tmp_path, source, dice="from random import randint\ndef d6(): randint(1, 6)") == []
