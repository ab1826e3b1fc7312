"""Whole runs of Python models: their rows, and the data files that they read."""

from pathlib import Path

import pytest

from sweep.errors import SweepError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from tests.runs import CHECKPOINTS, TABLE, afresh, rows, run, scripted, started, wait_until

pytestmark = pytest.mark.usefixtures("workdir")

KINDS = """
import functools, json, random, time
import numpy as np
BOARD, ORDER, PILE, GENERATOR = np.zeros(3), {0: 0, 1: 1}, [1, 2, 3], np.random.default_rng()
random.shuffle(PILE)
once = functools.cache(random.random)
def play(n, advantage=False):
    time.sleep(0.002)
    BOARD[0] += n
    first = next(iter(ORDER))
    ORDER[first] = ORDER.pop(first)
    return dict(
        array=BOARD.sum(), order=first, pile=PILE.pop(), default=bool(advantage), cache=once(),
        kept=GENERATOR.random(), made=np.random.default_rng().random(),
        data=json.load(open("cards.json")),
    )
"""
RECORD = dict.fromkeys(
    ["array", "order", "pile", "default", "cache", "kept", "made", "data"], "number"
)
READS = "import json\nPOWER = json.load(open('cards.json'))\ndef play(n): return {'x': POWER}"


def column(name):
    return [row[name] for row in rows()]


def kill_part_way(config):
    with started("run", config, "--jobs", 1) as process:
        wait_until(lambda: [*CHECKPOINTS.glob("*.rows")], process)


@pytest.mark.slow
def test_each_kind_of_model_gives_the_same_rows_on_any_jobs_and_after_a_kill():
    config = scripted(KINDS, RECORD, trials=300)
    Path("cards.json").write_text("1")
    kill_part_way(config)
    assert 0 < run(config, jobs=1).reused < 3
    assert rows() == afresh(config, jobs=1) == afresh(config, jobs=2)
    assert column("array_mean") == [1, 2, 3]
    assert column("order_mean") == column("default_mean") == [0, 0, 0]
    for name, mean in {"pile": 2, "cache": 0.5, "kept": 0.5, "made": 0.5}.items():
        assert column(f"{name}_mean") == pytest.approx([mean] * 3, rel=0.15)
        assert min(column(f"{name}_sd")) > 0.25


@pytest.mark.slow
def test_a_resumed_run_never_mixes_two_versions_of_a_file():
    config = scripted(KINDS, RECORD, trials=300)
    Path("cards.json").write_text("1")
    kill_part_way(config)
    Path("cards.json").write_text("100")
    run(config, jobs=1)
    assert column("data_mean") == [100] * 3


def test_cells_are_reused_until_a_file_that_the_model_read_is_edited():
    config = scripted(READS, trials=5)
    Path("cards.json").write_text("1")
    assert [run(config, jobs=1).reused for _ in range(2)] == [0, 3]
    Path("cards.json").write_text("2")
    matches, lines = reproduce(TABLE, True, Progress(quiet=True))
    assert not matches and lines[-1] == "  cards.json, which the model read, has changed or gone"
    assert run(config, jobs=1).reused == 0
    assert column("x_mean") == [2] * 3


def test_a_model_that_may_read_unseen_is_not_reused():
    config = scripted("import os\ndef play(n): return {'x': len(os.environ)}", trials=1)
    assert [run(config, jobs=1).reused for _ in range(2)] == [0, 0]


@pytest.mark.slow
def test_an_edit_in_mid_run_stops_it():
    source = """
        import os, pathlib
        def play(n):
            if n == 2 and os.path.getsize("cards.json") == 1:
                os.system("echo 22 > cards.json")
            return {"x": len(pathlib.Path("cards.json").read_text())}"""
    Path("cards.json").write_text("1")
    with pytest.raises(SweepError, match=r"cards\.json changed while the model was reading it"):
        run(scripted(source, trials=2), jobs=1)
    assert not TABLE.exists()
