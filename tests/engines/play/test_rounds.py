"""Exploring each round once gives the same best play, and only where it can."""

import random
import textwrap

import pytest

import sweep
from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.engines.interface import Declined
from sweep.engines.paused.setting import Setting
from sweep.engines.play import following, situations
from sweep.engines.play.paused_cells import PausedModel
from sweep.errors import RuleError
from sweep.trace.trial import trace
from sweep.views.strategy.file import strategy_table
from sweep.views.strategy.text import explanation, solved
from tests.engines.play.support import GAMES, mean, written
from tests.engines.play.test_brute_force import agree

ROUND = """
boxes, bank, score = [1, 2], 0, 0
while boxes:
    {before}
    face = die(2)
    {inside}
    box = choose(boxes, {seat})
    boxes.remove(box)
    score += box * face - bank
    bank = (bank + face) % 2
    {after}
x = score + len(boxes)
"""
REROLL = "if choose([0, 1], {seat}):\n    face = die(3) - 1"

# What stands before and inside a round, and whether it is still one.
VARIANTS = {
    "a reroll": ("", REROLL, True),
    "only a roll": ("", "", True),
    "tied options": ("", "face += choose([0, 0, 1]) * (die(2) - 1) * (face - 1)", True),
    "a price": ("", "if choose([0, 1]):\n    score -= 0.25\n    face = die(3)", True),
    "a number that it reads": ("", "if choose([0, 1]):\n    face = die(2 + bank)", True),
    "two exits": ("", "if face == 1 and choose([0, 1]):\n    face = die(3)", True),
    "a list that it reads": ("", "face += die(2) * boxes[0]\n" + REROLL, False),
    "a number that it sets": ("", "bank += die(2) - 1\n" + REROLL, False),
    "another name for a list": ("same = boxes", "same[0] += die(2)\n" + REROLL, False),
    "an early end": ("", "if die(2) == 1 and len(boxes) == 1:\n    break\n" + REROLL, False),
}


def rules_of(before, inside, seats=(0, 0), after=""):
    inside = textwrap.indent(inside.format(seat=seats[0]), "    ").lstrip()
    return ROUND.format(before=before, inside=inside, after=after, seat=seats[1])


def folded(path):
    config = load_config(path)
    cell = PausedModel(config.model, config.limits).cell(config.cells.inputs(0))
    return cell.solved().policy.folded


@pytest.mark.parametrize("name", VARIANTS)
def test_a_game_agrees_with_a_search_of_its_tree(name, tmp_path):
    *parts, is_round = VARIANTS[name]
    path = written(tmp_path, rules_of(*parts), aim="score")
    assert bool(folded(path)) == is_round
    agree(path)


@pytest.mark.slow
@pytest.mark.parametrize("aim", ["score", "[score, -score * score, bank]"])
def test_other_seats_may_choose_within_a_round_and_at_its_exit(aim, tmp_path):
    for seats in (0, 1), (1, 0):
        path = written(tmp_path, rules_of("", REROLL, seats), aim=aim)
        assert folded(path)
        agree(path)


@pytest.mark.slow
def test_generated_rounds(tmp_path):
    for seed in range(6):
        rng = random.Random(seed)
        picked = rng.sample([parts for parts in VARIANTS.values() if parts[1]], 2)
        before, inside = "; ".join(x[0] for x in picked if x[0]), "\n".join(x[1] for x in picked)
        rules = rules_of(before, inside, (rng.randrange(2), rng.randrange(2)))
        agree(written(tmp_path, rules, aim=rng.choice(["score", "[x, bank - x]", "x > 2"])), 5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inside", "after", "value"),
    [
        # Each round is worth 1.5, and each box is 1. The game goes on one time in four.
        ("", "boxes += [1] * (die(4) == 1)", 1.5 / (1 - 1 / 4)),
        ("while die(2) == 2:\n    face += 1", "", 2.5),
        ("while die(2) == 2:\n    face = die(3)", "", (1.5 + 2) / 2),
        ("", "while die(2) == 2:\n    bank += 1\n    score += bank > 0", 2.5),
    ],
)
def test_a_game_that_may_go_on_for_ever_does_without_rounds(inside, after, value, tmp_path):
    rules = rules_of("", inside, after=after.replace("\n", "\n    ")).replace("[1, 2]", "[1]")
    rules = rules.replace("face - bank", "face").replace("x = score + len(boxes)", "x = score")
    path = written(tmp_path, rules, aim="score")
    assert not folded(path)
    assert mean(path) == pytest.approx(value)


def test_a_fault_in_a_round_is_found(tmp_path):
    path = written(tmp_path, rules_of("", "face = 6 // (die(3) - face)"), aim="score")
    with pytest.raises(RuleError, match="by zero"):
        folded(path)


def test_a_strategy_and_a_trace_are_as_without_rounds(tmp_path, monkeypatch):
    def told():
        config, lines = load_config(path), []
        trace(config, 3, None, lines.append)
        rows = strategy_table(solved(config)[1]).to_pylist()
        return lines, sorted(
            rows, key=lambda row: repr({**row, "reached": round(row["reached"], 9)})
        )

    path = written(tmp_path, rules_of("", VARIANTS["a price"][1]), aim="score")
    assert folded(path)
    lines, rows = told()
    monkeypatch.setattr(Setting, "find_rounds", lambda *_: None)
    assert not folded(path)
    assert sum("is worth" in line for line in lines) > 4
    assert told() == (lines, [pytest.approx(row) for row in rows])


def test_of_too_many_situations_the_opening_is_listed(monkeypatch):
    monkeypatch.setattr(situations, "MOST_LISTED", 1000)
    monkeypatch.setattr(situations, "OPENING", 1000)
    config = load_config(GAMES / "yahtzee.yaml", Overrides(sets=("last=2",)))
    aims, choices = solved(config)
    text = "\n".join(explanation(config, aims, choices))
    # One first turn and twelve second ones, each with three choices for each of 252 rolls.
    assert f"All {13 * 756:,} situations are solved" in text
    assert "only of 756 from the game's opening" in text
    assert aims == pytest.approx([7.1224285164], abs=1e-9)  # by benchmarks/yahtzee.c
    assert [choice.reached.sum() for choice in choices] == pytest.approx([2, 1])


@pytest.mark.slow
def test_records_of_too_many_situations_are_sampled(monkeypatch, workdir):
    monkeypatch.setattr(following, "MOST_FOLLOWED", 1000)
    config = load_config(GAMES / "yahtzee.yaml", Overrides(sets=("last=2",)))
    with pytest.raises(Declined, match="would have to follow"):
        PausedModel(config.model, config.limits).cell(config.cells.inputs(0)).solution()
    how = {"set": {"last": 2}, "method": "sample", "trials": 20_000, "jobs": 1, "quiet": True}
    assert sweep.run(GAMES / "yahtzee.yaml", **how).score_mean[0] == pytest.approx(7.1224, abs=0.1)
