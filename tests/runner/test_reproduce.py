import json
import math
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sweep.errors import UsageError
from sweep.runner.progress import Progress
from sweep.runner.reproduce import reproduce
from tests.runs import TABLE, cli, game, rows, run, scripted

pytestmark = pytest.mark.usefixtures("workdir")


def verdict(trust=False):
    same, lines = reproduce(TABLE, trust, Progress())
    return same, "\n".join(lines)


def rewrite(change=lambda rows: None, **facts):
    """Edit the table's rows, or its metadata."""
    edited, metadata = rows(), pq.read_metadata(TABLE).metadata
    change(edited)
    attrs = json.loads(metadata[b"PANDAS_ATTRS"])
    attrs["sweep"] |= facts
    schema = pq.read_schema(TABLE).with_metadata({b"PANDAS_ATTRS": json.dumps(attrs)})
    pq.write_table(pa.Table.from_pylist(edited, schema), TABLE)


def nudge(rows):
    rows[1]["x_mean"] = math.nextafter(rows[1]["x_mean"], 100)


def test_the_file_alone_is_enough_and_nothing_is_left_behind():
    run(game(), "n=2..5", seed=7, trials=50)
    TABLE.rename("alone.parquet")
    shutil.rmtree("results")
    Path("game.yaml").unlink()
    done = cli("reproduce", "alone.parquet")
    assert (done.returncode, done.stderr) == (0, "")
    assert "every row matches" in done.stdout
    assert [path.name for path in Path().iterdir()] == ["alone.parquet"]


def test_a_change_in_the_last_bit_is_named_by_row_and_column():
    run(game())
    rewrite(nudge)
    done = cli("reproduce", TABLE)
    assert done.returncode == 1
    assert "1 of 3. Columns: x_mean\n  row 1 (n=2): x_mean was" in done.stdout
    assert "edited" in done.stdout


@pytest.mark.parametrize(
    "change, found",
    [
        (lambda rows: rows[2]["x_probs"].__setitem__(-1, 0.5), "row 2 (n=3): x_probs"),
        (lambda rows: rows[0]["x_values"].pop(), "row 0 (n=1): x_values"),
        (lambda rows: rows[0].update(x_values=None), "row 0 (n=1): x_values"),
        (lambda rows: rows[0].update(x_sd=math.nan), "x_sd was nan"),
        (lambda rows: rows[0].update(method="exact"), "method was 'exact'"),
        (lambda rows: rows[0].update(error="no"), "error was 'no', and is now None"),
        (lambda rows: rows.reverse(), "2 of 3. Columns: n, "),
        (lambda rows: rows.pop(), "It has 2 rows, but its config gives 3"),
    ],
)
def test_every_kind_of_difference_shows(change, found):
    run(game())
    rewrite(change)
    same, text = verdict()
    assert not same and found in text


@pytest.mark.parametrize(
    "facts, cause",
    [
        ({"stream_version": 0}, "stream's version was 0"),
        ({"versions": {"dial-sweep": "0.0.1"}}, "sweep's version was 0.0.1"),
        ({"platform": "Plan 9"}, "platform was Plan 9"),
    ],
)
def test_the_likely_cause_comes_from_the_metadata(facts, cause):
    run(game())
    rewrite(nudge, **facts)
    assert cause in verdict()[1]


def test_the_wording_of_an_error_is_no_difference():
    run(game("x = die(6) // (n - 2)"))
    rewrite(lambda rows: rows[1].update(error="as an older Python put it"))
    assert verdict()[0]


def test_stored_python_runs_only_with_trust():
    run(scripted("def play(rng, n):\n    open('ran', 'w').close()\n    return {'x': rng.die(n)}"))
    Path("ran").unlink()
    Path("game.py").unlink()
    with pytest.raises(UsageError, match="--trust"):
        verdict()
    assert not Path("ran").exists()
    assert verdict(trust=True)[0]
    assert Path("ran").exists()
