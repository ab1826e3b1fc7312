"""Whatever is typed, the loader gives a config or a SweepError."""

import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.config.config import Overrides
from sweep.config.load import parse_config
from sweep.errors import SweepError
from tests.config.support import ROOT, meaning

EXAMPLES = int(os.environ.get("SWEEP_FUZZ_EXAMPLES", "300"))
EVERY_KEY = """\
name: all
description: >
  Every key.
model:
  rules: |
    x = won = die(6) + a
  record:
    x: {kind: [1..9, none], when: won, size: 2}
    won: flag
constants:
  base: &base {1: 2, k: [1..3, null]}
  more: {<<: *base, j: 50%}
dials:
  a: 1, 2
  board: {options: {p: *base, q: 0}}
  b: {by: board, values: {p: 1..a, q: {from: 0, to: 1, step: 0.5}}}
derived:
  c: a / (b + 1)
require:
  - c < 2
trials: 1e3
seed: 1
method: auto
precision: {won_rate: 1%}
limits: {steps: 100, states: 100, cells: 500}
targets:
  want:
    won_rate: {min: 0.1, max: 1 / a, weight: 2}
  across: [a]
  adjust: b
"""
CASES = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("tests/cases/*.yaml"))]
PIECES = st.sampled_from(
    [
        *"[]{}:,-#&*!|>'\"%@`?~.\\/=\t\n \u00a0",
        *(
            "",
            "..",
            ": ",
            "- ",
            "\n  ",
            "---\n",
            "<<",
            "*base",
            "&base ",
            "[]",
            "{}",
            "''",
            "[[1]]",
        ),
        *(
            "null",
            "true",
            "no",
            "0",
            "-1",
            "1.5",
            "1e400",
            "1e308",
            ".inf",
            ".nan",
            "9" * 30,
            "1/0",
        ),
        *(
            "a",
            "b",
            "board",
            "by",
            "from",
            "options",
            "values",
            "python",
            "x.py:f",
            "{a: 1}",
            "1..0",
        ),
        *("10**300", "1e-320", "|\n", ">\n", "2**63", "'x'", "é", "²", "board_name", "1..3"),
    ]
) | st.text(max_size=3)


@st.composite
def mutated(draw):
    text = draw(st.just(EVERY_KEY) | st.sampled_from(CASES))
    for _ in range(draw(st.integers(0, 3))):
        # Cut into words, values, or lines.
        cut = draw(st.sampled_from([r"([\w.]+)", r"(?<=: )(.+)", r"(?<=: )([^,{}\n]+)", r"(\n)"]))
        parts = re.split(cut, text)
        at = draw(st.sampled_from(range(len(parts))))
        new = draw(PIECES | st.sampled_from(parts))
        parts[at] = draw(st.sampled_from([new, new, parts[at] + new]))
        text = "".join(parts)
    return text


SETS = st.tuples(st.sampled_from(["a=", "board=", "base=", "players=", ""]), PIECES, PIECES)


@pytest.mark.slow
@settings(max_examples=EXAMPLES, deadline=None, derandomize=True, database=None)
@given(mutated(), st.lists(SETS.map("".join), max_size=1), st.none() | st.integers(0, 9))
def test_a_mutated_config_loads_and_round_trips_or_is_refused(text, sets, seed):
    try:
        config = parse_config(text, "game.yaml", Overrides(seed=seed, sets=tuple(sets)))
    except SweepError as error:
        assert error.exit_status == 2
        assert re.match(r"(game\.yaml|--set|--seed):\d+:\d+: ", str(error))
    else:
        if len(config.cells) < 1000:
            assert meaning(parse_config(config.resolved, "game.yaml")) == meaning(config)


def test_the_config_that_is_mutated_is_sound():
    assert len(parse_config(EVERY_KEY, "game.yaml").cells) == 8
