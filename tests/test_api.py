import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sweep
from tests.runs import TABLE, game, python, scripted

pytestmark = pytest.mark.usefixtures("workdir")


def test_run_gives_the_table_that_it_writes_and_prints_nothing(capsys):
    table = sweep.run(game(), trials=np.int64(50), seed=3, jobs=1)
    pd.testing.assert_frame_equal(table, sweep.load(TABLE))
    assert table["trials"].tolist() == [50] * 3
    assert "seed: 3" in table.attrs["sweep"]["config_resolved"]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "sets",
    ["n=4,5", ["n=4..5"], {"n": [4, 5]}, {"n": "4..5"}, {"n": range(4, 6)}, {"n": np.arange(4, 6)}],
    ids=str,
)
def test_set_takes_the_flags_text_or_values(sets):
    assert sweep.run(game(), set=sets)["n"].tolist() == [4, 5]


def test_a_failed_cell_is_a_row_and_a_warning(capsys):
    table = sweep.run(game("x = die(6) // (n - 2)"), quiet=True)
    assert table["error"].notna().tolist() == [False, True, False]
    assert "1 cell failed" in capsys.readouterr().err


def test_rank_puts_the_setting_that_meets_the_targets_first():
    table = sweep.run(game(targets={"want": {"x_mean": {"min": 6, "max": 8}}}))
    assert sweep.rank(table).iloc[0][["rank", "n", "verdict"]].tolist() == [1, 2, "meets"]


@pytest.mark.parametrize(
    "options",
    [
        {"trails": 5},
        {"trials": 0},
        {"trials": 1.5},
        {"trials": True},
        {"seed": "x"},
        {"jobs": 0},
        {"jobs": "2"},
        {"method": "guess"},
        {"engine": None},
        {"cluster": 8786},
        {"out": 3},
        {"out": "a\0b"},
        {"out": "x" * 300},
        {"set": 3},
        {"set": {"n": object()}},
        {"set": {"m": 1}},
        {"config": None},
        {"config": "missing.yaml"},
    ],
    ids=lambda options: str(options)[:16],
)
def test_bad_input_to_run_is_a_sweep_error(options):
    with pytest.raises(sweep.SweepError):
        sweep.run(**{"config": game()} | options)
    assert not TABLE.exists()


@pytest.mark.parametrize("call", [sweep.load, sweep.rank])
@pytest.mark.parametrize("given", [None, "missing.parquet", pd.DataFrame({"a": [1]})], ids=type)
def test_bad_input_to_load_or_rank_is_a_sweep_error(call, given):
    with pytest.raises(sweep.SweepError):
        call(given)


def test_an_unguarded_script_runs_once_and_its_model_has_pinned_string_hashing():
    scripted("def play(rng):\n    return {'x': hash('seat') % 10**9}", dials={})
    Path("mine.py").write_text("import sweep\nprint(int(sweep.run('game.yaml', jobs=1).x_min[0]))")
    done = python("mine.py", env=os.environ | {"PYTHONHASHSEED": "5"})
    pinned = python("-c", "print(hash('seat') % 10**9)", env=os.environ | {"PYTHONHASHSEED": "0"})
    assert (done.stdout, done.stderr) == (pinned.stdout, "")
