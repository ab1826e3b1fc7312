"""`sweep check` says when a Python model would run as rules, and following it works."""

from pathlib import Path

import pytest

import sweep
from sweep.config.load import load_config
from sweep.runner.check.as_rules import advice

CONFIG = """\
model:
  python: duel.py:play
  record: {result: flag, rounds: {kind: number, when: left > 0}}
dials:
  health: [6, 12]
trials: 300
"""
GAME = """\
class Ogre:
    def __init__(self, rng):
        self.rng, self.life = rng, 12

    def blow(self):
        return self.rng.die(4)

def play(rng, health):
    ogre, rounds = Ogre(rng), 0
    while health > 0 and ogre.life > 0:
        rounds += 1
        ogre.life -= rng.roll(1, 6)
        health -= ogre.blow()
    return {"result": ogre.life <= 0, "rounds": rounds, "left": health}
"""
MAIN = 'if __name__ == "__main__":\n    import sys\n    print(sys.argv)\n'


def advised(game):
    Path("duel.yaml").write_text(CONFIG, encoding="utf-8")
    Path("duel.py").write_text(game, encoding="utf-8")
    return advice(load_config(Path("duel.yaml")))


def test_following_the_advice_gives_the_same_figures(workdir):
    lines = advised(GAME + MAIN)
    for words in ("`rules: duel.py`", "`die(...)` for `self.rng.die(...)`", "line 15"):
        assert words in "\n".join(lines)
    before = sweep.run("duel.yaml", jobs=1, quiet=True)
    ending = "\n".join(line.strip() for line in lines if line.startswith("    "))
    rules = GAME.replace("self.rng.die", "die").replace("rng.roll", "roll") + ending
    Path("duel.py").write_text(rules, encoding="utf-8")
    Path("duel.yaml").write_text(CONFIG.replace("python: duel.py:play", "rules: duel.py"), "utf-8")
    after = sweep.run("duel.yaml", jobs=1, quiet=True, method="sample")
    figures = ["result_rate", "rounds_mean"]
    assert after[figures].equals(before[figures])


@pytest.mark.parametrize(
    "game",
    [
        "import numpy\n" + GAME,
        "health = 3\n" + GAME,
        GAME.replace("rounds += 1", "rounds += (1).real"),
        GAME.replace("rounds += 1", "rounds += 1; kept = [1, 2]; kept[::2] = [3]"),
    ],
    ids=["refused", "replaces a dial", "fails", "not compiled"],
)
def test_a_model_that_would_not_run_as_rules_gets_no_advice(workdir, game):
    assert advised(game) == []
