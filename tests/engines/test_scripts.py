"""Scripts in everyday Python play as on CPython, trial by trial, and alike on every engine.

For a longer search, set SWEEP_FUZZ to a number of programs; they are then new ones each time.
"""

import contextlib
import os
import random
from pathlib import Path

import pytest

from sweep.config.load import load_config
from sweep.engines.exact.usage.heap import Unfollowed
from sweep.engines.exact.usage.interpret import Flows
from sweep.engines.interface import Declined
from sweep.errors import ConfigError
from sweep.model.kinds import Number
from sweep.model.records import Record
from tests.engines.corner_programs import CORNERS, REFUSALS, SOLVABLE
from tests.engines.everyday_programs import COUNTABLE, EVERYDAY
from tests.engines.exact.support import TooManyPaths, assert_agrees
from tests.engines.native.agreement import compare
from tests.engines.scripts import check_as_on_cpython
from tests.models import build

GAMES = sorted((Path(__file__).parents[1] / "games" / "scripts").glob("*.yaml"))
LONGER = int(os.environ.get("SWEEP_FUZZ", "0"))
# Parallel workers must all collect the same tests.
FIRST = random.Random(os.environ.get("PYTEST_XDIST_TESTRUNUID")).randrange(10**9)
RECORDS = [Record("out", Number(), size=120)]


def seeds(*usual):
    return pytest.mark.parametrize("seed", range(FIRST, FIRST + LONGER) or usual)


def generated(grammar, seed, branches):
    """Python itself refuses a `:=` in some places, and sweep a sort whose key names its list."""
    draw = random.Random(seed)
    while True:
        source = grammar.program(draw, branches)
        try:
            return build(source, RECORDS, case=range(branches), level=[2])
        except ConfigError as error:
            if "looks empty to its own key" not in str(error):
                with pytest.raises(SyntaxError):
                    compile(source, "script", "exec")


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)
def test_a_game_plays_as_on_cpython(path):
    config = load_config(path)
    assert check_as_on_cpython(config.model, config.cells, 2) == 2 * len(config.cells)


@pytest.mark.slow
@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)
def test_a_game_runs_wholly_natively(path):
    config = load_config(path)
    seen = compare(config.model, config.cells, 4)
    assert (seen.finished, seen.replayed) == (4 * len(config.cells), 0)


@pytest.mark.slow
@seeds(0, 1)
def test_generated_programs_play_as_on_cpython(seed):
    assert check_as_on_cpython(*generated(EVERYDAY, seed, 8), 2) or LONGER


@pytest.mark.slow
@seeds(0)
def test_generated_programs_agree_natively(seed):
    seen = compare(*generated(EVERYDAY, seed, 6), 2)
    assert seen.replayed < seen.finished / 3 or LONGER


@pytest.mark.slow
def test_the_flow_analysis_gives_up_on_a_tangle_of_instances():
    model, _ = generated(COUNTABLE, 1, 1)
    with pytest.raises(Unfollowed):
        Flows(model.played.analysis, {}, {}, [record.name for record in model.records])


@pytest.mark.slow
@seeds(1, 2)
def test_generated_programs_are_solved_as_by_brute_force(seed):
    try:
        assert assert_agrees(*generated(COUNTABLE, seed, 1), most=300) or LONGER
    except TooManyPaths:
        if not LONGER:
            raise


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@seeds(0)
def test_generated_programs_in_the_corners_play_as_on_cpython_and_natively(seed):
    model, cells = generated(CORNERS, seed, 8)
    assert check_as_on_cpython(model, cells, 3, REFUSALS) or LONGER
    compare(model, cells, 3)


@pytest.mark.slow
@seeds(0, 1)
def test_generated_programs_in_the_corners_are_solved_as_by_brute_force(seed):
    with contextlib.suppress(*[TooManyPaths, Declined] * bool(LONGER)):
        assert_agrees(*generated(SOLVABLE, seed, 1), most=300)
