"""Tables that earlier versions wrote. Every later version must open and reproduce them."""

from pathlib import Path

import pandas as pd
import pytest

import sweep
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce

TABLES = sorted((Path(__file__).parent / "reference").glob("*.parquet"))


def test_there_are_reference_tables():
    assert TABLES


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.stem)
def test_a_reference_table_opens_and_reproduces(table, workdir):
    pd.testing.assert_frame_equal(sweep.load(table), pd.read_parquet(table))
    same, lines = reproduce(table, True, Progress(quiet=True))
    assert same, "\n".join(lines)
