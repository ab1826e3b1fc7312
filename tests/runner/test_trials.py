"""`sweep.trials` gives the very trials that a run plays."""

import csv
import json
import tracemalloc
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

import sweep
from sweep.config.load import load_config
from sweep.errors import SweepError, UsageError
from sweep.runner import trial_listing as listing
from sweep.runner.notes.progress import Progress
from sweep.runner.schedule.plan import Status
from sweep.runner.session import Options
from tests.cli.test_running import invoke
from tests.runner.test_baseline import KEYS, RECORD, RULES
from tests.runner.test_schedule import unruly  # noqa: F401
from tests.runs import TABLE, game, run, scripted

pytestmark = pytest.mark.usefixtures("workdir")

QUICK = {"engine": "python", "jobs": 1}


def test_the_trials_add_up_to_the_tables_rows():
    config = game(RULES, RECORD, **KEYS)
    table, trials = sweep.run(config, **QUICK), sweep.trials(config, **QUICK)
    assert list(trials) == ["bonus", "n", "trial", *sorted(RECORD)]
    for row, (setting, own) in zip(table.itertuples(), trials.groupby(["bonus", "n"]), strict=True):
        assert setting == (row.bonus, row.n) and list(own.trial) == [*range(200)]
        seconds = [both[1] for both in own.both if len(both) > 1]
        found = own.x.mean(), own.x.std(), own.big.mean(), own.part.mean(), own.part.count() / 200
        assert found == pytest.approx(
            (row.x_mean, row.x_sd, row.big_rate, row.part_mean, row.part_counted)
        )
        assert (own.who == "tie").mean() == row.who_tie_rate
        assert sum(seconds) / len(seconds) == pytest.approx(row.both_1_mean)
        for key in row.seen:
            hits = [seen[int(key["key"])] for seen in own.seen if int(key["key"]) in seen]
            assert (len(hits) / 200, sum(hits) / len(hits)) == (key["counted"], key["rate"])


def test_no_engine_or_split_shows_in_the_rows(unruly):  # noqa: F811
    config = game(RULES + "    x += 2**60 * big % 2", RECORD, **KEYS)  # some outgrow native
    expected = sweep.trials(config, **QUICK)
    unruly()
    pd.testing.assert_frame_equal(sweep.trials(config, engine="native"), expected)


def test_a_row_is_the_trial_that_trace_tells():
    x = sweep.trials(game("x = roll(n, 1000)"), seed=4, **QUICK).query("n == 2 and trial == 17").x
    told = invoke("trace", "game.yaml", "--set", "n=2", "--seed", 4, "--trial", 17).stdout
    assert told.rstrip().endswith(f"x = {x.item()}")


def test_a_python_model_gives_the_trials_of_the_same_rules():
    expected = sweep.trials(game(), **QUICK)
    config = scripted("def play(rng, n):\n    return {'x': rng.roll(n, 6)}")
    pd.testing.assert_frame_equal(sweep.trials(config, jobs=1), expected)


def test_with_precision_each_cell_has_the_trials_of_its_row():
    keys = {"dials": {"p": [0.001, 0.1]}, "trials": 8000, "precision": {"x_rate": 0.01}}
    trials = sweep.trials(game("x = chance(p)", {"x": "flag"}, **keys), **QUICK)
    assert list(trials.groupby("p").size()) == [1000, 5000]


def test_a_failed_cell_stops_at_its_failure_and_the_others_go_on():
    config = game("x = die(6)\nif n == 2 and die(50) == 1:\n    x = x // 0")
    error = sweep.run(config, **QUICK).error[1]
    with pytest.raises(SweepError, match="1 cell failed") as caught:
        invoke("trials", config, "--out", "t.parquet", "--engine", "python")
    assert error.partition("\n")[0] in str(caught.value)
    failed = int(error.split()[3].rstrip(":"))
    assert list(pd.read_parquet("t.parquet").groupby("n").size()) == [200, failed, 200]


def test_the_configs_own_names_win():
    config = game("n += 1\nx = n", {"n": "number"}, dials={"trial": [7], "n": [1]}, trials=1)
    [row] = sweep.trials(config, quiet=True, **QUICK).to_dict("records")
    assert row == {"trial": 7, "n": 1, "the trial": 0, "n at the end": 2}


def test_a_spreadsheet_keeps_text_as_text():
    rules = "x = [die(6), 2.5][:n]\nseen = {name: n}"
    record = {"x": {"kind": "number", "size": 2}, "seen": {"kind": "number", "per": "card"}}
    config = game(rules, record, dials={"name": ["=1+1", 'Łódź, "a"'], "n": [1, 2]}, trials=1)
    frame = sweep.trials(config, out="t.csv", **QUICK)
    assert Path("t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with open("t.csv", encoding="utf-8-sig", newline="") as file:
        found = list(csv.DictReader(file))
    assert [row["name"] for row in found] == ["'=1+1"] * 2 + ['Łódź, "a"'] * 2
    assert [json.loads(row["seen"]) for row in found] == list(frame.seen)
    assert [(int(row["x_0"]), row["x_1"]) for row in found[:2]] == [
        (frame.x[0][0], ""),
        (frame.x[1][0], "2.5"),
    ]
    sweep.trials(config, out="t.xlsx", **QUICK)
    cell = openpyxl.load_workbook("t.xlsx")["trials"]["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_runs_table_or_the_configs_sheet_is_never_overwritten():
    Path("cards.csv").write_text("name,cost\nImp,1\n")
    run(game(tables={"cards": "cards.csv"}), **QUICK)
    for out, said in [(TABLE, "a run's table"), ("cards.csv", "config reads"), ("t.txt", ".csv")]:
        with pytest.raises(UsageError, match=said):
            sweep.trials("game.yaml", out=out, **QUICK)
    for trials in (5, 7):  # its own earlier file may go
        sweep.trials("game.yaml", out="t.parquet", trials=trials, **QUICK)
    assert pq.read_metadata("t.parquet").num_rows == 21


def test_memory_does_not_grow_with_the_trials(monkeypatch):
    monkeypatch.setattr(listing, "BLOCK_VALUES", 5000)
    config = load_config(game(dials={"n": [1]}, trials=2_000_000))
    batches = listing.trial_rows(config, Options(jobs=1), Progress(), Status())
    count = len(next(batches))  # the engine is built by now
    tracemalloc.start()
    count += sum(map(len, batches))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2_000_000 and peak < count  # under a byte a trial
