"""Every command, as a user types it. CI also runs this on Windows and on the lowest versions."""

import contextlib
import csv
import json
import os
import re
import subprocess
import sys
import time
import urllib.request
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from sweep.cli.app import COMMANDS
from tests.marks import slow_if

GAME = """\
model:
  rules: |
    total = roll(dice, 6)
    high = total >= 6
  record: {total: number, high: flag}
dials:
  dice: 1..3
  town: [Łódź]
trials: 2000
targets:
  want:
    total_mean: {min: 6, max: 8}
"""
TABLE = "results/game.parquet"


def python(folder, *words, typed=None, **environment):
    """Its output is in the system's own encoding, which on Windows can't hold every letter."""
    command = [sys.executable, *map(str, words)]
    options = {"capture_output": True, "text": True, "timeout": 120, "input": typed}
    return subprocess.run(command, cwd=folder, env=os.environ | environment, **options)


def sweep(folder, *words, status=0, **environment):
    """What the command prints, on stdout if it succeeds and on stderr if it fails."""
    done = python(folder, "-m", "sweep", *words, **environment)
    assert done.returncode == status, done.stderr
    assert not re.search("Traceback|Warning", done.stderr), done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds game.yaml and its table, from the native engine."""
    folder = tmp_path_factory.mktemp("Łódź games")
    (folder / "game.yaml").write_text(GAME, encoding="utf-8")
    sweep(folder, "run", "game.yaml", "--engine", "native")
    return folder


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_every_command_has_a_case_here(name):
    assert any(test.startswith(f"test_{name}_") for test in globals())


def test_run_gives_the_same_rows_on_python_workers(folder):
    sweep(folder, "run", "game.yaml", "--engine", "python", "--jobs", 2, "--out", "python.parquet")
    native, slow = (pd.read_parquet(folder / name) for name in (TABLE, "python.parquet"))
    pd.testing.assert_frame_equal(native, slow, check_exact=True)
    assert native.total_mean.tolist() == pytest.approx([3.5, 7, 10.5], abs=0.3)


def test_run_solves_exactly(folder):
    sweep(folder, "run", "game.yaml", "--method", "exact", "--out", "exact.parquet")
    rates = pd.read_parquet(folder / "exact.parquet").high_rate
    assert rates.tolist() == pytest.approx([1 / 6, 26 / 36, 206 / 216])


def test_check_counts_the_cells(folder):
    assert "3 cells" in sweep(folder, "check", "game.yaml")


def test_reproduce_finds_the_same_rows(folder):
    assert "every row matches" in sweep(folder, "reproduce", TABLE)


def test_strategy_finds_when_to_roll_again(tmp_path):
    rules = "face = die(6)\nif choose(['keep', 'again']) == 'again':\n    face = die(6)"
    model = {"rules": rules, "face_up": True, "aim": "face", "record": {"face": "number"}}
    (tmp_path / "game.yaml").write_text(json.dumps({"model": model}))
    sweep(tmp_path, "strategy", "game.yaml", "--out", "plan.csv")
    best = pd.read_csv(tmp_path / "plan.csv").query("best and option == 'again'")
    assert sorted(best.face) == [1, 2, 3]


def test_play_seats_a_person_in_a_game_with_secrets(tmp_path):
    rules = "mine = choose(['left', 'right'], 0, secret=True)\nwon = choose(['left'], 1) != mine"
    model = {"rules": rules, "face_up": False, "aim": {"versus": "won"}, "record": {"won": "flag"}}
    (tmp_path / "game.yaml").write_text(json.dumps({"model": model}))
    assert "won = True" in sweep(tmp_path, "play", "game.yaml", typed="up\nright\n")


def test_balance_finds_the_cost_to_change(tmp_path):
    rules = "name = die(list(cards))\nafforded = {name: die(10) > cards[name].cost}"
    model = {"rules": rules, "record": {"afforded": {"kind": "flag", "per": "card"}}}
    band = {"afforded_lowest": {"min": 0.35}}
    config = {"tables": {"cards": {"file": "cards.csv", "key": "name"}}, "model": model}
    (tmp_path / "game.yaml").write_text(json.dumps(config | {"targets": {"want": band}}))
    (tmp_path / "cards.csv").write_text("name,cost\nYeti,9\nImp,5\n")
    sweep(tmp_path, "balance", "game.yaml", "--vary", "cards.cost=1..9", "--out", "edits.csv")
    assert pd.read_csv(tmp_path / "edits.csv").new.tolist() == [6, 5]


def test_trials_writes_a_row_for_each(folder):
    sweep(folder, "trials", "game.yaml", "--trials", 10, "--out", "trials.csv")
    assert pd.read_csv(folder / "trials.csv").trial.tolist() == [*range(10)] * 3


def test_diff_names_the_card_that_was_edited_in_a_sheet(tmp_path):
    rules = "from random import choice\ncost = choice(list(cards.values())).cost"
    model = {"rules": rules, "record": {"cost": "number"}}
    config = {"tables": {"cards": {"file": "cards.csv", "key": "name"}}, "model": model}
    (tmp_path / "game.yaml").write_text(json.dumps(config))
    for cost in (4, 3):
        (tmp_path / "cards.csv").write_text(f"name,cost\nYeti,{cost}\nImp,1\n")
        sweep(tmp_path, "run", "game.yaml", "--engine", "native")
    told = sweep(tmp_path, "diff", TABLE)
    assert "Yeti: cost 4" in told and "cost_mean" in told


def test_trace_finds_a_trial(folder):
    told = sweep(folder, "trace", "game.yaml", "--set", "dice=2", "--where", "total == 12")
    assert "[6, 6]" in told


def test_show_filters_and_sorts(folder):
    where = "dice > 1 and town == 'Łódź'"
    shown = sweep(folder, "show", TABLE, "--where", where, "--sort", "-total_mean")
    assert re.findall(r"^ *(\d) .*±", shown, re.M) == ["3", "2"]


def test_rank_finds_the_setting(folder):
    assert "dice = 2" in sweep(folder, "rank", TABLE)


def test_export_writes_both_kinds_of_spreadsheet(folder):
    sweep(folder, "export", TABLE, "game.csv")
    with (folder / "game.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["town"] for row in csv.DictReader(file)] == ["Łódź"] * 3
    sweep(folder, "export", TABLE, "game.xlsx")
    with zipfile.ZipFile(folder / "game.xlsx") as book:
        assert any("Łódź".encode() in book.read(name) for name in book.namelist())


def test_report_writes_a_page(folder):
    sweep(folder, "report", TABLE)
    assert "total_mean" in (folder / "results" / "game.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_new_gives_a_python_model_that_runs_and_is_traced(tmp_path):
    sweep(tmp_path, "new", "mine", "--from", "monster_hunt")
    cell = ["configs/mine.yaml", "--set", "heroes=2", "--set", "monster_health=40"]
    sweep(tmp_path, "run", *cell, "--trials", 50, "--jobs", 2)
    assert pd.read_parquet(tmp_path / "results" / "mine.parquet").trials.tolist() == [50]
    assert "Recorded:" in sweep(tmp_path, "trace", *cell)


def test_odds_answers_dice_text(tmp_path):
    assert "43.75%" in sweep(tmp_path, "odds", "2d4kh1")


def test_watch_serves_the_page_and_follows_a_save(tmp_path):
    def wait_for(cells):
        for _ in range(600):
            with contextlib.suppress(OSError):
                if len(pd.read_parquet(tmp_path / TABLE)) == cells:
                    return
            time.sleep(0.1)
        pytest.fail(f"no table of {cells} cells was written")

    (tmp_path / "game.yaml").write_text(GAME, encoding="utf-8")
    command = [sys.executable, "-m", "sweep", "watch", "game.yaml", "--no-open", "--jobs", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as watch:
        try:
            found = (
                re.search(r"http://127\.0\.0\.1:\d+/\?token=\w+", line) for line in watch.stdout
            )
            address = next(filter(None, found))[0]
            wait_for(3)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<html" in direct.open(address, timeout=30).read()
            (tmp_path / "game.yaml").write_text(GAME.replace("1..3", "1..4"), encoding="utf-8")
            wait_for(4)
        finally:
            watch.kill()


def test_schema_prints_json(folder):
    assert json.loads(sweep(folder, "schema"))["required"] == ["model"]


def test_help_and_version(folder):
    assert "--trials" in sweep(folder, "run", "--help")
    assert re.fullmatch(r"sweep \d\S+\n", sweep(folder, "--version"))


@pytest.mark.parametrize("words", [[], ["run"], ["export", TABLE], ["run", "--nope"]], ids=str)
def test_bad_usage_is_explained(folder, words):
    assert "Usage: sweep" in sweep(folder, *words, status=2)


@pytest.mark.parametrize(
    "name", slow_if(lambda name: "*" not in name, ["g*.yaml", "~", "a%%b", "%GAME%", "$GAME"])
)
def test_an_argument_is_taken_as_it_is(folder, name):
    assert name in sweep(folder, "check", name, status=2, GAME="game.yaml")


@pytest.mark.skipif(os.name != "nt", reason="elsewhere the shell expands it")
def test_a_path_may_start_at_the_home_folder(folder):
    assert "3 cells" in sweep(Path.cwd(), "check", "~/game.yaml", USERPROFILE=str(folder))


def test_without_llvmlite_the_python_engine_gives_the_same_rows(folder):
    hide = "import sys; sys.modules['llvmlite'] = None; from sweep.cli import main; main()"
    done = python(folder, "-c", hide, "run", "game.yaml", "--out", "without.parquet")
    assert done.returncode == 0
    assert re.search("slower python engine: llvmlite.* is not installed", done.stderr)
    tables = (pd.read_parquet(folder / name) for name in (TABLE, "without.parquet"))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
