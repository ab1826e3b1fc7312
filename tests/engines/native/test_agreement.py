"""The native engine gives what the python engine gives, trial by trial.

For a longer search, set SWEEP_FUZZ to a number of programs; they are then new ones each time.
"""

import os
import random
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st

from sweep.config.load import load_config
from sweep.engines.interface import Declined
from sweep.model.kinds import Number
from sweep.model.models import Limits
from sweep.model.records import Record
from tests.engines.native.agreement import compare
from tests.engines.native.programs import CONSTANTS, program
from tests.models import build

TESTS = Path(__file__).parents[2]
GAMES = sorted([*TESTS.glob("cases/*.yaml"), *TESTS.glob("games/*.yaml")])
LONGER = int(os.environ.get("SWEEP_FUZZ", "0"))
BRANCHES = 12


def compare_generated(source):
    records = [Record("out", Number(), size=140)]
    dials = {"case": range(BRANCHES), "level": [1, 3], "word": ["ab", "b"]}
    return compare(*build(source, records, CONSTANTS, **dials), 3, Limits(steps=400))


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)
def test_a_game_runs_wholly_natively_with_the_same_outcomes(path):
    config = load_config(path)
    seen = compare(config.model, config.cells, max(2, 120 // len(config.cells)))
    assert seen.finished > 0
    assert (seen.replayed, seen.failed) == (0, 0)


@pytest.mark.slow
@settings(
    max_examples=LONGER or 6,
    derandomize=not LONGER,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink] if LONGER else [Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.randoms(use_true_random=not LONGER).map(lambda r: program(r, BRANCHES)))
def test_generated_programs_agree(source):
    try:
        compare_generated(source)
    except Declined:
        reject()


@pytest.mark.slow
def test_generated_programs_mostly_finish_natively_and_sometimes_fail():
    # If every trial trapped, the comparison would be of the python engine with itself.
    seen = [compare_generated(program(random.Random(seed), BRANCHES)) for seed in (2, 3, 4)]
    finished = sum(s.finished for s in seen)
    assert sum(s.replayed for s in seen) < finished / 3
    assert 0 < sum(s.failed for s in seen) < finished
