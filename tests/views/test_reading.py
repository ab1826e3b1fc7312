"""A view reads what it shows, a batch at a time, and batches don't show in it."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from sweep.cli.app import build
from sweep.table import read, write
from sweep.table.read import open_table
from sweep.views.report import excerpt
from sweep.views.results import Results
from tests.table.test_files import config, figures, written_in_pieces
from tests.views.tables import COIN, config_file, dictated

CELLS, VALUES = 200, 50
DIALS = f"dials: {{a: 1..{CELLS}}}\n"
CONFIG = DIALS + "targets: {want: {won_rate: {min: 0.5}}}"
LISTS = {"turns_values", "turns_probs"}


@pytest.fixture
def table(workdir):
    return dictated(
        workdir,
        CONFIG,
        won_rate=np.arange(CELLS)[::-1] / CELLS,
        turns_values=[np.arange(VALUES) + cell for cell in range(CELLS)],
        turns_probs=[[1 / VALUES] * VALUES] * CELLS,
    ).name


@pytest.fixture
def decoded(monkeypatch):
    """Each batch that pyarrow decodes. Batches are made small."""
    batches, usual = [], pq.ParquetFile.iter_batches

    def watched(*args, **options):
        for batch in usual(*args, **options):
            batches.append(batch)
            yield batch

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", watched)
    monkeypatch.setattr(pq.ParquetFile, "read", lambda *_, **__: pytest.fail("it read everything"))
    monkeypatch.setattr(read, "BATCH_VALUES", 10 * VALUES)
    return batches


def invoke(*words):
    done = CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def names(batches):
    return {name for batch in batches for name in batch.schema.names}


@pytest.mark.parametrize("command", ["rank", "show --columns won_rate --sort -won_rate"])
def test_only_the_columns_in_use_are_read(table, decoded, command):
    invoke(*command.split(), table)
    wanted = {"a", "won_rate", "won_rate_lo", "won_rate_hi"}
    assert wanted <= names(decoded) <= wanted | {"trials", "method", "error"}


def test_a_csv_reads_no_distribution(table, decoded):
    invoke("export", table, "out.csv")
    assert "turns_sd" in names(decoded)
    assert not names(decoded) & LISTS


@pytest.mark.parametrize("command", [["show"], ["export", "out.xlsx"], ["report"]], ids=str)
def test_distributions_are_never_all_in_memory(table, decoded, command):
    invoke(command[0], table, *command[1:])
    assert 0 < max(len(batch) for batch in decoded if names([batch]) & LISTS) <= 10


def test_a_filter_reads_no_distribution_after_its_last_row(table, decoded):
    assert "turns 2..51" in invoke("show", table, "--where", "a == 3")
    assert {len(batch) for batch in decoded if names([batch]) & LISTS} == {3}


def test_a_run_reads_only_its_preview(workdir, decoded):
    game = config_file(workdir, COIN.replace("won: flag", "won: flag, a: number") + DIALS)
    invoke("run", game, "--trials", 2, "--jobs", 1, "--engine", "python")
    assert "a_mean" in names(decoded)
    assert not names(decoded) & {"a_sd", "turns_mean", *LISTS}
    assert {len(batch) for batch in decoded if "a_values" in names([batch])} == {5}


def test_a_report_stops_reading_distributions_when_it_is_full(table, decoded, monkeypatch):
    monkeypatch.setattr(excerpt, "MAX_OUTCOMES", 3 * VALUES)
    with Results.open(table) as results:
        assert excerpt.excerpt(results, [], [0]).distributed.tolist() == [0, 1, 2]
    assert sum(len(batch) for batch in decoded if names([batch]) & LISTS) < CELLS / 4


def test_histograms_follow_their_rows_across_batches(table, decoded):
    said = invoke("show", table, "--where", "a in (1, 91)", "--sort", "-a", "--columns", "turns")
    assert said.splitlines()[2:4] == [f"91  {' ' * 9}█████", " 1  █████"]


@pytest.mark.parametrize("rows", [None, [], [7], [6, 0, 3, 3, 2], list(range(8))], ids=str)
def test_any_rows_can_be_read_across_row_groups(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(write, "GROUP_ROWS", 1)
    monkeypatch.setattr(read, "BATCH_VALUES", 8)
    path = written_in_pieces(tmp_path / "game.parquet", figures(config()), 3).path
    columns = ["x_values", "word", "x_mean"]
    every = pq.read_table(path, columns=columns).to_pylist()
    with open_table(path) as file:
        found = file.read(columns, None if rows is None else np.array(rows, np.intp))
    assert found.to_pylist() == (every if rows is None else [every[row] for row in rows])
