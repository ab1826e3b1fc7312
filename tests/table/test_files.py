import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sweep import api, disk
from sweep.config.config import Overrides
from sweep.config.load import load_config, parse_config
from sweep.errors import SweepError, UsageError
from sweep.model.records import series_of
from sweep.table import read as reading
from sweep.table import write
from sweep.table.figures import sampled_figures
from sweep.table.provenance import provenance, stored_config
from sweep.table.read import read_frame, read_metadata, read_table
from sweep.table.tally import Tallies
from sweep.table.write import TableWriter
from tests.table.samples import outcomes

TEXT = """\
model: {rules: x = 1, record: {x: number}}
constants: {board: {1: 38}}
dials:
  whole: [1, 2]
  mixed: [1, 2.5]
  word: [né, b]
  switch: [true]
  map: {options: {long: [1, 2]}}
derived: {twice: whole * 2}
"""


def config(text=TEXT, **overrides):
    return parse_config(text, "game.yaml", Overrides(**overrides))


def figures(config):
    cells = len(config.cells)
    tallies = Tallies(series_of(config.model.records), cells)
    tallies.add(outcomes(range(cells), cell=np.arange(cells)))
    return sampled_figures(tallies, np.ones(cells, np.int64), {})


def written(path, config):
    with TableWriter(path, config) as writer:
        writer.write(0, figures(config))
    return writer


def python_config(folder, helper="N = 1"):
    (folder / "game.py").write_text("from helper import N\ndef play(rng): return {'x': N}")
    (folder / "helper.py").write_text(helper)
    (folder / "game.yaml").write_text("model: {python: 'game.py:play', record: {x: number}}")
    return load_config(folder / "game.yaml")


@pytest.fixture
def table(tmp_path):
    return written(tmp_path / "results" / "game.parquet", config()).path


def test_plain_pandas_opens_it_with_natural_types(table):
    df = pd.read_parquet(table)
    types = {"whole": "int64", "mixed": "float64", "switch": "bool", "twice": "int64"}
    assert df.dtypes[[*types, "trials"]].astype(str).to_dict() == types | {"trials": "Int64"}
    assert df.iloc[2, :6].tolist() == [1, 2.5, "né", True, "long", 2]
    assert df.attrs["sweep"]["format_version"] == 1
    assert df.attrs["sweep"]["config_written"] == TEXT
    pd.testing.assert_frame_equal(read_frame(table), df)
    assert read_frame(table).attrs == df.attrs == {"sweep": read_metadata(table)}


def test_rows_stream_to_disk_in_any_pieces(table, monkeypatch):
    monkeypatch.setattr(write, "GROUP_ROWS", 2)
    with TableWriter(table.with_name("pieces.parquet"), config()) as writer:
        for first in range(0, 8, 3):
            writer.write(first, figures(config()).slice(first, 3))
    assert pq.read_metadata(writer.path).num_row_groups == 3
    assert read_table(writer.path).equals(read_table(table))


def test_the_stored_config_keeps_overrides_and_integer_keys(table):
    written(table, config(seed=7, sets=("whole=5",)))
    stored = stored_config(read_metadata(table))
    assert (stored.seed, stored.cells.inputs(0)["whole"]) == (7, 5)
    assert stored.cells.constants == {"board": {1: 38}}


def test_a_python_model_is_stored_without_its_folder(table, tmp_path):
    written(table, python_config(tmp_path))
    (tmp_path / "helper.py").unlink()
    script = stored_config(read_metadata(table)).model.script
    assert script.sources["helper.py"] == "N = 1"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_commit_is_dirty_unless_it_holds_the_config(tmp_path):
    def git(*words):
        settings = ["-c", "user.name=a", "-c", "user.email=a@b", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *settings, *words], cwd=tmp_path, text=True).strip()

    def state():
        metadata = provenance(load_config(file))
        return metadata["git_commit"], metadata["git_dirty"]

    (file := tmp_path / "game.yaml").write_text(TEXT, "utf-8")
    git("init", "-q")
    assert state() == (None, None)
    git("commit", "-qm", "Start", "--allow-empty")
    assert state() == (git("rev-parse", "HEAD"), True)
    git("add", ".")
    git("commit", "-qm", "Add")
    (tmp_path / "untracked.parquet").touch()
    assert state() == (git("rev-parse", "HEAD"), False)
    file.write_text(TEXT + "seed: 2", "utf-8")
    assert state()[1] is True


def test_the_same_config_replaces_its_table(table):
    assert written(table, config()).moved_to is None
    assert os.listdir(table.parent) == [table.name]


def test_a_model_that_reads_an_edited_file_loses_no_table(tmp_path):
    (tmp_path / "duel.py").write_text(
        "from pathlib import Path\n"
        "def play(rng):\n"
        "    return {'r': int(Path(__file__).with_name('cards.csv').read_text())}\n"
    )
    (game := tmp_path / "duel.yaml").write_text(
        "model: {python: 'duel.py:play', record: {r: number}}\ntrials: 5"
    )
    for card in "112":
        (tmp_path / "cards.csv").write_text(card)
        latest = api.run(game, out=tmp_path / "duel.parquet", jobs=1, quiet=True)
    kept = [pd.read_parquet(path).r_mean[0] for path in (tmp_path / "history").iterdir()]
    assert (kept, latest.r_mean[0]) == ([1], 2)


def written_in_pieces(path, rows, size):
    with TableWriter(path, config()) as writer:
        for first in range(0, len(rows), size):
            writer.write(first, rows.slice(first, size))
    return writer


@pytest.mark.parametrize("row", [0, 4, 7])
@pytest.mark.parametrize(
    "change", [{}, {"x_sd": 9.0}, {"x_probs": [0.5]}, {"error": "no"}], ids=str
)
def test_any_other_row_keeps_the_table_however_both_are_cut(table, monkeypatch, row, change):
    monkeypatch.setattr(write, "GROUP_ROWS", 1)
    monkeypatch.setattr(reading, "BATCH_VALUES", 50)
    monkeypatch.setattr(reading.TableFile, "whole", lambda _: pytest.fail("it may not fit"))
    same = figures(config())
    before = written_in_pieces(table, same, 3).path.read_bytes()
    rows = same.to_pylist()
    rows[row] |= change
    kept = written_in_pieces(table, pa.Table.from_pylist(rows, same.schema), 5).moved_to
    assert kept.read_bytes() == before if change else kept is None


@pytest.mark.parametrize("edit", [lambda df: df.assign(notes="mine"), lambda df: df[:3]])
def test_a_table_that_the_user_edited_is_kept(table, edit):
    edit(pd.read_parquet(table)).to_parquet(table)
    before = table.read_bytes()
    assert written(table, config()).moved_to.read_bytes() == before


def test_other_rows_with_nowhere_to_go_leave_the_earlier_table(table):
    (table.parent / "history").touch()
    before = written(table, config()).path.read_bytes()
    with pytest.raises(SweepError, match="history is no writable folder"):
        written_in_pieces(table, figures(config()).take(list(range(8))[::-1]), 8)
    assert table.read_bytes() == before


def test_every_table_of_another_config_is_kept(table):
    for seed in (1, 2, 3):
        before = table.read_bytes()
        assert written(table, config(seed=seed)).moved_to.read_bytes() == before
    kept = (table.parent / "history").iterdir()
    assert sorted(stored_config(read_metadata(path)).seed for path in kept) == [0, 1, 2]


def test_an_edited_helper_module_makes_another_config(table, tmp_path):
    written(table, python_config(tmp_path))
    assert written(table, python_config(tmp_path)).moved_to is None
    assert written(table, python_config(tmp_path, "N = 2")).moved_to is not None


def test_a_foreign_file_is_kept_even_without_hard_links(table, monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.EPERM))
    table.write_text("my notes")
    assert written(table, config()).moved_to.read_text() == "my notes"


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def refusing(monkeypatch, times):
    """Refuse the next renames, as Windows does while a virus scanner has the file open."""
    refusals, allowed = [failing(errno.EACCES)] * times, os.replace
    monkeypatch.setattr(os, "replace", lambda *a: (refusals.pop() if refusals else allowed)(*a))
    return refusals


def test_a_rename_that_is_refused_for_a_moment_is_tried_again(table, monkeypatch):
    refusals = refusing(monkeypatch, 3)
    written(table, config(seed=1))
    assert (refusals, stored_config(read_metadata(table)).seed) == ([], 1)


def test_a_rename_that_can_never_work_is_not_tried_again(tmp_path, monkeypatch):
    monkeypatch.setattr(disk.time, "sleep", lambda _: pytest.fail("it waited"))
    with pytest.raises(FileNotFoundError):
        disk.replace(tmp_path / "absent", tmp_path / "new")


@pytest.mark.parametrize(
    ("step", "number", "advice"),
    [("fsync", errno.ENOSPC, "free some space"), ("replace", errno.EACCES, "close any program")],
)
def test_a_failed_write_leaves_the_earlier_table_alone(table, monkeypatch, step, number, advice):
    before = table.read_bytes()
    monkeypatch.setattr(os, step, failing(number))
    monkeypatch.setattr(disk, "PAUSES", [0, 0])
    with pytest.raises(SweepError, match=f"can't write .*game.parquet.*{advice}"):
        written(table, config(seed=1))
    assert [path for path in table.parent.rglob("*") if path.is_file()] == [table]
    assert table.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("room", [0, 600, 4_000])
def test_a_disk_that_fills_up_gives_one_clear_error(table, room):
    script = f"""if True:
        import resource, sys
        from tests.table.test_files import SweepError, config, written
        resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
        try:
            written(sys.argv[1], config(seed=1))
        except SweepError as error:
            sys.exit(str(error))
    """
    before, root = table.read_bytes(), Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, table], capture_output=True, text=True, cwd=root
    )
    assert done.stderr.startswith("can't write") and done.stderr.count("\n") == 1
    assert (os.listdir(table.parent), table.read_bytes()) == ([table.name], before)


def test_an_interruption_leaves_nothing_behind(table):
    before = table.read_bytes()
    with pytest.raises(KeyboardInterrupt), TableWriter(table, config(seed=1)) as writer:
        writer.write(0, figures(config()))
        raise KeyboardInterrupt
    assert (os.listdir(table.parent), table.read_bytes()) == ([table.name], before)


def test_what_a_killed_run_left_is_cleared_away(table):
    stale, other = (table.with_name(f".{n}.parquet.0123abcd.partial") for n in ("game", "other"))
    stale.touch()
    other.touch()
    written(table, config())
    assert (stale.exists(), other.exists()) == (False, True)


def test_a_bad_place_is_refused_before_any_work(table):
    (table.parent / "history").touch()
    for path, message in [
        (table.parent, "is not a file"),
        (table / "a.parquet", "a file stands where a folder is needed"),
        (table, "history is no writable folder"),
    ]:
        with pytest.raises(SweepError, match=message):
            TableWriter(path, config(seed=1)).__enter__()


def test_a_read_only_folder_is_refused_before_any_work(table, monkeypatch):
    # Permissions wouldn't stop an administrator, nor anyone on Windows.
    monkeypatch.setattr(write, "open", failing(errno.EROFS), raising=False)
    with pytest.raises(SweepError, match=r"can't write .*choose another `--out`"):
        TableWriter(table, config()).__enter__()


def restamp(table, **changes):
    attrs = json.dumps({"sweep": read_metadata(table) | changes})
    pq.write_table(read_table(table).replace_schema_metadata({"PANDAS_ATTRS": attrs}), table)


@pytest.mark.parametrize("read", [read_table, read_metadata, read_frame])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.unlink(), "there is no table"),
        (lambda t: (t.unlink(), t.mkdir()), "is not a file"),
        (lambda t: t.write_text("a,b\n1,2"), "is not a sweep table"),
        (lambda t: pq.write_table(pa.table({"a": [1]}), t), "is not a sweep table"),
        (lambda t: pd.DataFrame({"a": [1]}).to_parquet(t), "is not a sweep table"),
        (lambda t: restamp(t, format_version="one"), "is not a sweep table"),
        (lambda t: t.write_bytes(b""), "cut short"),
        (lambda t: t.write_bytes(t.read_bytes()[:-100]), "cut short"),
        (lambda t: restamp(t, format_version=2), r"newer format \(version 2\).*upgrade"),
        (lambda t: restamp(t, config_resolved=None), "has lost"),
        (lambda t: restamp(t, python_model={"file": 1}), "has lost"),
        (lambda t: read_frame(t)[["whole"]].to_parquet(t), "has lost"),
    ],
)
def test_readers_say_what_is_wrong(table, read, spoil, message):
    spoil(table)
    with pytest.raises(UsageError, match=message):
        read(table)


def test_a_flipped_bit_in_the_rows_is_noticed(table):
    data = bytearray(table.read_bytes())
    data[pq.read_metadata(table).row_group(0).column(0).data_page_offset - 3] ^= 1
    table.write_bytes(data)
    with pytest.raises(UsageError, match="damaged"):
        read_table(table)
