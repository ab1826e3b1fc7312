"""Whole games, against values from closed forms, recurrences and publications."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.config.load import load_config
from sweep.model.kinds import Flag
from sweep.model.records import Record
from tests.engines.exact.support import close, mean, shares, solve
from tests.marks import slow_if

CASES = Path(__file__).parents[2] / "cases"
EXPECTED = sorted(CASES.glob("expected/*.csv"))
SLOW = "cherry_o", "exploding_dice"

ONE_PLAYER = load_config(CASES / "chutes_and_ladders.yaml")
# Althoen, King and Schilling's board has the chute from 95, not 96.
PORTALS = {95 if a == 96 else a: b for a, b in ONE_PLAYER.cells.constants["portals"].items()}

TWO_PLAYERS = {
    "two variables": """
        def move(square):
            target = square + die(6)
            return square if target > 100 else portals.get(target, target)
        a = b = 0
        while a != 100 and b != 100:
            a = move(a)
            if a != 100:
                b = move(b)
        x = a == 100
    """,
    "a list and a count of turns": """
        squares = [0, 0]
        turn = 0
        while 100 not in squares:
            target = squares[turn % 2] + die(6)
            if target <= 100:
                squares[turn % 2] = portals.get(target, target)
            turn += 1
        x = squares[0] == 100
    """,
}


def test_eight_cases_have_expected_values():
    assert len(EXPECTED) == 8


@pytest.mark.parametrize(
    "file", slow_if(lambda file: file.stem in SLOW, EXPECTED), ids=lambda file: file.stem
)
def test_a_case_matches_its_expected_values(file, tmp_path):
    config = CASES / f"{file.stem}.yaml"
    table = sweep.run(config, method="exact", jobs=1, out=tmp_path / "t.parquet", quiet=True)
    assert set(table["method"]) == {"exact"}
    for column, expected in pd.read_csv(file).items():
        wanted = close(expected.tolist(), rel=1e-9) if expected.dtype == float else list(expected)
        assert table[column].tolist() == wanted, column


def test_althoens_board():
    constants = {"portals": PORTALS, "spinner": 6, "finish": "exact"}
    solution = solve(ONE_PLAYER.model.rules.snippet.text, ["spins"], constants)
    assert mean(solution) == pytest.approx(39.225122, abs=5e-7)
    assert (min(shares(solution)), solution.proven) == (7, ((True, False),))


@pytest.mark.parametrize("rules", TWO_PLAYERS.values(), ids=TWO_PLAYERS)
@pytest.mark.slow
def test_two_players_on_althoens_board_fit_the_default_budget(rules):
    solution = solve(rules, [Record("x", Flag())], {"portals": PORTALS})
    assert shares(solution)[1] == pytest.approx(0.5079115939, abs=5e-11)


def test_auto_samples_only_the_cells_that_exact_fails(tmp_path):
    config = tmp_path / "game.yaml"
    config.write_text(
        "model: {rules: x = die(sides), record: {x: number}}\n"
        "dials: {sides: [6, 600]}\nlimits: {states: 100}\ntrials: 50\n"
    )
    options = {"out": tmp_path / "t.parquet", "quiet": True}
    assert sweep.run(config, method="auto", **options)["method"].tolist() == ["exact", "sample"]
    table = sweep.run(config, method="exact", **options)
    assert table["error"].isna().tolist() == [True, False]
    assert "`limits.states` (100)" in table["error"][1]


def test_string_hashing_does_not_show_in_a_row(tmp_path):
    rows = []
    for seed in "12":
        out = tmp_path / f"{seed}.parquet"
        flags = ["--method=exact", "--set=players=2", "--set=first=bold", f"--out={out}"]
        command = [sys.executable, "-m", "sweep", "run", CASES / "heist.yaml", *flags]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, cwd=tmp_path)
        rows.append(pd.read_parquet(out).map(lambda cell: np.asarray(cell).tolist()))
    assert rows[0]["method"].tolist() == ["exact"]
    pd.testing.assert_frame_equal(*rows, check_exact=True)
