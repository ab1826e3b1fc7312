"""A game can stop for a choice inside a `key=`."""

import pytest

import sweep
from tests.engines.play.support import Expectimax, distribution, written

pytestmark = pytest.mark.usefixtures("workdir")

PRELUDE = """
hand, seen = [3, 1, 2], []
def worth(card):
    seen.append(card)
    return choose([card, -card], len(seen) % 2 HOW)
"""
USES = [
    "x = max(hand, key=worth) + min(4, 5, key=worth)",
    "x = max((card + 1 for card in hand), key=worth, default=9) + min([], key=worth, default=7)",
    "x = 10 * sorted(hand, key=worth, reverse=True)[0] + seen[1]",
    "same = hand\nhand.sort(key=lambda card: (worth(card) > 0, card))\nx = 10 * same[0] + same[1]",
]


@pytest.mark.parametrize("use", USES)
def test_best_play_agrees_with_a_search_of_the_whole_tree(workdir, use):
    path = written(workdir, PRELUDE.replace(" HOW", "") + use)
    assert distribution(path) == pytest.approx(Expectimax(path).distribution)


@pytest.mark.parametrize("engine", ["python", "native"])
def test_hunches_give_what_python_gives(workdir, engine):
    rules = PRELUDE.replace(" HOW", ", think=0, hunch=-card") + "y = reveal(0)\n"
    rules += "".join(f"{use}\ny = 100 * y + x\n" for use in USES)
    exec(rules, names := {"choose": lambda *_, think, hunch: hunch, "reveal": lambda x: x})
    path = written(workdir, rules, record={"y": "number"}, model={"face_up": False})
    table = sweep.run(path, trials=2, engine=engine, jobs=1, quiet=True)
    assert table["y_mean"].tolist() == [names["y"]]
