"""A changed byte gives an error or sound rows, and never a traceback."""

import warnings
from collections import Counter

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sweep
from sweep.table import checksums
from sweep.table.read import open_table
from sweep.views.results import Results
from sweep.views.terminal.show import show
from tests.table.test_files import config, written

TEXT = "model: {rules: x = 1, record: {x: number}}\ndials: {a: [1, 2]}\n"


@pytest.fixture
def new(tmp_path):
    return written(tmp_path / "new.parquet", config(TEXT)).path


@pytest.fixture
def old(tmp_path, monkeypatch):
    """As release 1 wrote it."""
    with monkeypatch.context() as patch:
        patch.setattr(checksums, "add", lambda _: None)
        return written(tmp_path / "old.parquet", config(TEXT)).path


def footer_of(path):
    size = path.stat().st_size
    return range(size - 8 - pq.read_metadata(path).serialized_size, size)


def spoil(path, sound, spoilt):
    """Change the first such text in the footer."""
    data, start = path.read_bytes(), footer_of(path).start
    path.write_bytes(data[:start] + data[start:].replace(sound, spoilt, 1))


def outcomes(path, positions, masks):
    """Try each change, and count what comes of them."""
    data, counts = path.read_bytes(), Counter()
    rows, metadata = pq.read_table(path), pd.read_parquet(path).attrs["sweep"]
    for position in positions:
        for mask in masks:
            changed = bytearray(data)
            changed[position] ^= mask
            with path.open("r+b") as stream:
                stream.write(changed)
            try:
                with open_table(path) as file:
                    assert file.whole().equals(rows), (position, mask)
            except sweep.SweepError:
                counts["error"] += 1
                continue
            assert file.metadata == metadata, (position, mask)
            counts["silent"] += 1
    return counts


def test_no_change_in_a_footer_goes_unnoticed(new):
    assert set(outcomes(new, footer_of(new), [0x01])) == {"error"}


def test_no_change_before_the_footer_alters_a_row(new):
    assert outcomes(new, range(footer_of(new).start), [0x02])["error"] > 0


@pytest.mark.parametrize("mask", [0x01, 0x18])
@pytest.mark.slow
def test_damage_to_a_footer_without_a_checksum_never_gives_a_traceback(old, mask):
    data, errors = old.read_bytes(), 0
    for position in footer_of(old)[::3]:
        changed = bytearray(data)
        changed[position] ^= mask
        old.write_bytes(changed)
        try:
            sweep.load(old)
            with Results.open(old) as results:
                show(results, (), "", "")
        except sweep.SweepError:
            errors += 1
    assert errors


@pytest.mark.parametrize("sound", [b"Int64", b"x = 1", b"x_p25"])
def test_a_table_with_a_damaged_footer_is_refused_and_a_run_keeps_it(new, sound):
    spoil(new, sound, sound[:-1] + b"2")
    with pytest.raises(sweep.SweepError, match="damaged"):
        sweep.load(new)
    before = new.read_bytes()
    assert written(new, config(TEXT)).moved_to.read_bytes() == before


def by_pandas(path):
    frame = pd.read_parquet(path).rename(columns={"x_sd": "spread"})
    frame.assign(notes=["mine", None]).iloc[::-1].to_parquet(path)


def by_pyarrow(path):
    rows = pq.read_table(path).drop_columns("x_max").append_column("b", pa.array([1, 2], "int8"))
    pq.write_table(rows.slice(1), path, compression="zstd")


@pytest.mark.parametrize("rewrite", [by_pandas, by_pyarrow])
def test_a_table_that_the_user_rewrote_opens_as_they_left_it(new, rewrite):
    rewrite(new)
    with warnings.catch_warnings(action="error"):
        pd.testing.assert_frame_equal(sweep.load(new), pd.read_parquet(new))


def test_a_name_that_damage_has_doubled_in_a_rewritten_table_is_refused(new):
    pd.read_parquet(new).to_parquet(new)
    spoil(new, b"x_p25", b"x_p05")
    with pytest.raises(sweep.SweepError, match="damaged"), open_table(new) as file:
        file.read(["x_p05"])


def test_damage_to_what_pandas_wrote_is_an_error_of_sweeps(new):
    pd.read_parquet(new).to_parquet(new)
    data = new.read_bytes()
    new.write_bytes(data.replace(b"index_columns", b"indux_columns").replace(b"ARROW:", b"ARROX:"))
    with pytest.raises(sweep.SweepError, match="damaged"):
        sweep.load(new)
