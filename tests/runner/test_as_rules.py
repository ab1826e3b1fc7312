"""`sweep check` says when a Python script would run as rules, and following it works."""

from pathlib import Path

import pytest

import sweep
from sweep.config.load import load_config
from sweep.runner.check.as_rules import advice

CONFIG = """\
model:
  python: duel.py
  record: {won: flag, rounds: {kind: number, when: HEALTH > 0}}
dials:
  HEALTH: [6, 12]
trials: 300
"""
GAME = """\
from ogre import LIFE
HEALTH = 10
life, rounds = LIFE, 0
while HEALTH > 0 and life > 0:
    rounds += 1
    life -= roll("1d6!")
    HEALTH -= die(4)
won = life <= 0
"""


def advised(game):
    Path("duel.yaml").write_text(CONFIG, encoding="utf-8")
    Path("duel.py").write_text(game, encoding="utf-8")
    Path("ogre.py").write_text("LIFE = 12", encoding="utf-8")
    return advice(load_config(Path("duel.yaml")))


def test_following_the_advice_gives_the_same_figures(workdir):
    assert "write `rules:` for `python:`" in advised(GAME)[0]
    before = sweep.run("duel.yaml", jobs=1, quiet=True)
    Path("duel.yaml").write_text(CONFIG.replace("python:", "rules:"), "utf-8")
    after = sweep.run("duel.yaml", jobs=1, quiet=True)
    figures = ["won_rate", "rounds_mean"]
    assert after[figures].equals(before[figures])


@pytest.mark.parametrize(
    "line",
    ["import numpy; rounds += numpy.ones(1)[0]", "rounds += 1 // 0", "a = [1, 2]; a[::2] = [3]"],
    ids=["refused", "fails", "not compiled"],
)
def test_a_script_that_would_not_run_as_rules_gets_no_advice(workdir, line):
    assert advised(f"{GAME}{line}\n") == []
