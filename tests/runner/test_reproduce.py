import json
import math
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sweep.errors import UsageError
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from tests.runs import TABLE, afresh, cli, game, rows, run, scripted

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
        ({"versions": {"dial-sweep": "0.0.1"}}, "sweep 0.0.1 made it"),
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


def edit(row, **columns):
    """A change that gives columns new values, or applies functions to them."""

    def change(rows):
        for name, new in columns.items():
            rows[row][name] = new(rows[row][name]) if callable(new) else new

    return change


def times(factor):
    return lambda old: [x * factor for x in old] if isinstance(old, list) else old * factor


# x is one of -2.5, -1.5, ... 2.5, so its mean is 0, and just half of its values are up to -0.5.
CENTRED = "x = die(6) - 3.5\nrare = roll(10, 10) == 100"
SIXTHS = [1 / 6] * 6
TILTED = [1 / 6 - 1e-10, *[1 / 6] * 4, 1 / 6 + 1e-10]
HALVES = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]
EXACT_EDITS = {
    "sd, a little": (True, edit(0, x_sd=times(1 + 9e-10))),
    "sd, more": (False, edit(0, x_sd=times(1 + 2e-9))),
    "a mean of 0, a little": (True, edit(0, x_mean=1e-9, x_mean_lo=1e-9)),
    "a mean of 0, more": (False, edit(0, x_mean=1e-8)),
    "a tiny chance, a little": (True, edit(0, rare_rate=1e-10 + 9e-15)),
    "a tiny chance, more": (False, edit(0, rare_rate=1e-10 + 2e-14)),
    "probabilities, a little": (True, edit(0, x_probs=times(1 + 9e-10))),
    "probabilities, more": (False, edit(0, x_probs=times(1 + 2e-9))),
    "values, a little": (True, edit(0, x_values=times(1 + 9e-10))),
    "values, more": (False, edit(0, x_values=times(1 + 2e-9))),
    "a faint value": (True, edit(0, x_values=[*HALVES, 9], x_probs=[*SIXTHS, 9e-15])),
    "a value": (False, edit(0, x_values=[*HALVES, 9], x_probs=[*SIXTHS, 2e-14])),
    "a missing value": (False, edit(0, x_values=HALVES[1:], x_probs=SIXTHS[1:])),
    "uneven lists": (False, edit(0, x_values=HALVES[1:])),
    "a null in a list": (False, edit(0, x_probs=[None, *SIXTHS[1:]])),
    "an unproven extreme": (True, edit(0, x_max=None)),
    "another extreme": (False, edit(0, x_max=3.5)),
    "a null mean": (False, edit(0, x_mean=None)),
    "not a number": (False, edit(0, x_mean=math.nan)),
    "a tie that tipped": (True, edit(0, x_median=0.5, x_probs=TILTED)),
    "a tie that didn't": (False, edit(0, x_median=0.5)),
    "an error beside figures": (False, edit(0, error="no")),
    "trials": (False, edit(0, trials=200)),
}


@pytest.mark.parametrize("name", EXACT_EDITS)
def test_an_exact_row_matches_within_rounding_and_no_further(name):
    run(game(CENTRED, {"x": "number", "rare": "flag"}, dials={"n": [1, 2]}, method="exact"))
    assert "every row matches, bit for bit" in verdict()[1]
    matches, change = EXACT_EDITS[name]
    rewrite(change)
    same, text = verdict()
    assert same == matches
    assert ("1 bit for bit, and 1 exact row within rounding" if same else "1 of 2") in text


def test_an_extreme_may_not_become_unproven():
    run(game("x = 1\nwhile die(2) == n:\n    x += 1", dials={"n": [1]}, method="exact"))
    rewrite(edit(0, x_max=lambda _: rows()[0]["x_values"][-1]))
    assert "x_max was" in verdict()[1]


WIDE = "x = 0\nfor _ in range(n):\n    x = x * 6 + die(6)"


@pytest.mark.parametrize("method", ["exact", "auto"])
def test_a_cell_that_exact_declined_may_now_be_solved_but_not_the_reverse(method):
    keys = {"dials": {"n": [1, 4]}, "method": method}
    solved = afresh(game(WIDE, **keys))
    declined = afresh(game(WIDE, **keys, limits={"states": 100}))
    assert declined[0] == solved[0] and declined[1] != solved[1]
    run()
    assert "every row matches, bit for bit" in verdict()[1]
    rewrite(edit(1, **solved[1]))
    assert not verdict()[0]
    run(game(WIDE, **keys))
    rewrite(edit(1, **declined[1]))
    same, text = verdict()
    assert same and ("1 exact row" in text) == (method == "exact")


def test_a_row_is_played_with_its_own_trials():
    fewer = afresh(game(), trials=30)
    run()
    rewrite(edit(1, **fewer[1]))
    assert verdict()[0]


@pytest.mark.parametrize("keys", [{}, {"trials": 10**15, "precision": {"x_mean": 1}}], ids=str)
def test_edited_trials_or_methods_show_and_take_no_longer(keys):
    run(game(dials={"n": "1..7"}, **keys))
    edits = [{"trials": n} for n in (10**14, -1, None, 7)] + [{"method": m} for m in (None, "?")]
    rewrite(lambda rows: [row.update(new) for row, new in zip(rows, edits, strict=False)])
    assert "Rows that differ: 6 of 7" in verdict()[1]


@pytest.mark.parametrize("name, kind", [("trials", pa.string()), ("n", pa.float64())])
def test_a_column_of_another_type_shows(name, kind):
    run(game(method="auto"))
    table = pq.read_table(TABLE).replace_schema_metadata(pq.read_metadata(TABLE).metadata)
    at = table.column_names.index(name)
    pq.write_table(table.set_column(at, name, table[name].cast(kind)), TABLE)
    assert f"of another type: {name}" in verdict()[1]
