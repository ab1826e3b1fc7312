"""A changed byte gives an error, a warning with sound rows, or no change at all."""

import warnings
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sweep
from sweep.config import load
from sweep.table import checksums
from sweep.table.read import DamageWarning, open_table
from tests.table.test_files import config, written

TEXT = "model: {rules: x = 1, record: {x: number}}\ndials: {a: [1, 2]}\n"
REFERENCE = sorted((Path(__file__).parents[1] / "reference").glob("*.parquet"))
# Nothing in a table without checksums can vouch for these, and no row depends on them.
UNVOUCHED = {
    *("config_file", "config_written", "config_resolved", "created", "platform", "versions"),
    *("git_commit", "format_version", "stream_version", "caps_version"),
}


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


@pytest.fixture(autouse=True)
def parse_each_config_once(monkeypatch):
    parse, known = load.parse_config, {}

    def parsed(*args, **named):
        if (key := repr((args, named))) not in known:
            known[key] = parse(*args, **named)
        return known[key]

    monkeypatch.setattr(load, "parse_config", parsed)


def outcomes(path, positions, masks, unvouched=()):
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
                with open_table(path, warn=False) as file:
                    assert file.whole().equals(rows), (position, mask)
            except sweep.SweepError:
                counts["error"] += 1
                continue
            differing = {key for key in metadata if file.metadata.get(key) != metadata[key]}
            assert file.doubtful or differing <= set(unvouched), (position, mask)
            counts["warning" if file.doubtful else "silent"] += 1
    return counts


def test_no_change_in_a_footer_goes_unnoticed(new):
    assert set(outcomes(new, footer_of(new), [0x01])) == {"error", "warning"}


def test_no_change_before_the_footer_alters_a_row(new):
    assert outcomes(new, range(footer_of(new).start), [0x02])["error"] > 0


@pytest.mark.parametrize("mask", [0x01, 0x18])
@pytest.mark.slow
def test_no_change_in_a_footer_of_release_1_alters_a_row_or_a_name(old, mask):
    assert set(outcomes(old, footer_of(old), [mask], UNVOUCHED)) == {"error", "warning", "silent"}


@pytest.mark.parametrize("which", ["old", "new"])
@pytest.mark.parametrize(
    ("sound", "spoilt"),
    [
        (b"index_columns", b"indux_columns"),
        (b"Int64", b"Int32"),
        (b'"description"', b'"descriptiom"'),
        (b"x = 1", b"x = 2"),
        (b'"name": "game"', b'"name": "gamf"'),
    ],
)
def test_damaged_metadata_gets_a_warning_and_the_rows(request, which, sound, spoilt):
    table = request.getfixturevalue(which)
    expected = pd.read_parquet(table)
    spoil(table, sound, spoilt)
    with pytest.warns(DamageWarning, match="its rows are sound"):
        pd.testing.assert_frame_equal(sweep.load(table), expected)
    before = table.read_bytes()
    assert written(table, config(TEXT)).moved_to.read_bytes() == before


@pytest.mark.parametrize("which", ["old", "new"])
def test_a_garbled_column_name_is_refused(request, which):
    table = request.getfixturevalue(which)
    spoil(table, b"x_p25", b"2_p25")
    with pytest.raises(sweep.SweepError, match="damaged"):
        sweep.load(table)


@pytest.mark.parametrize("path", REFERENCE, ids=lambda path: path.stem)
def test_the_tables_of_release_1_get_no_warning(path):
    with warnings.catch_warnings(action="error"):
        pd.testing.assert_frame_equal(sweep.load(path), pd.read_parquet(path))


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
