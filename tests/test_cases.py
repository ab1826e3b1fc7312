"""The cases run as they stand, and land near values that were worked out without the rules."""

import math

import pandas as pd
import pytest

import sweep
from tests.runs import CASES

pytestmark = pytest.mark.usefixtures("workdir")

STANDARD_ERRORS = 5


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.yaml")))
def test_a_case_runs_unchanged_and_lands_near_its_true_values(name):
    table = sweep.run(CASES / f"{name}.yaml", quiet=True)
    assert table["error"].isna().all()
    assert table["trials"].min() >= 10_000
    if not (file := CASES / "expected" / f"{name}.csv").exists():
        return
    expected = pd.read_csv(file)
    figures = [column for column in expected if column.endswith(("_rate", "_mean"))]
    settings = list(expected.columns[: expected.columns.get_loc(figures[0])])
    assert table[settings].to_numpy().tolist() == expected[settings].to_numpy().tolist()
    for column in figures:
        for true, row in zip(expected[column], table.to_dict("records"), strict=True):
            rate = column.endswith("_rate")
            sd = math.sqrt(true * (1 - true)) if rate else row[column.replace("_mean", "_sd")]
            error = sd / math.sqrt(row["trials"])
            assert abs(row[column] - true) <= STANDARD_ERRORS * error + 1e-12, (column, row)


def test_there_are_eleven_cases_and_eight_have_true_values():
    assert (len([*CASES.glob("*.yaml")]), len([*CASES.glob("expected/*.csv")])) == (11, 8)


def test_peoples_republic_has_197_rows_that_plain_pandas_opens():
    sweep.run(CASES / "peoples_republic.yaml", trials=10, quiet=True)
    assert len(pd.read_parquet("results/peoples_republic.parquet")) == 197


def test_ten_million_games_of_chutes_give_the_published_lengths():
    sets = {"spinner": 6, "finish": "exact"}
    table = sweep.run(CASES / "chutes_and_ladders.yaml", set=sets, trials=10**7, engine="native")
    [row] = table.to_dict("records")
    assert (row["trials"], row["spins_min"], row["spins_p95"]) == (10**7, 7, 89)
    assert row["spins_median"] in (32, 33)  # 0.49996 of games end within 32 spins
