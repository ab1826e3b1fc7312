"""Work is reused when it is the same work, and at no other time."""

import os
import re
from pathlib import Path

import pytest

from sweep.runner.store import checkpoints, fingerprint
from sweep.runner.store.journal import Journal
from tests.runs import (
    CHECKPOINTS,
    TABLE,
    afresh,
    descendants,
    game,
    gone,
    rows,
    run,
    scripted,
    started,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("workdir")

BASE = {
    "rules": "x = roll(n, 6) + bonus + board[0] + extra\ny = x > 9",
    "record": {"x": "number", "y": "flag"},
    "constants": {"bonus": 1},
    "dials": {"n": [1, 2, 3], "board": {"options": {"a": [1]}}},
    "derived": {"extra": "n * 2"},
}
EDITS = {
    "rules": {"rules": BASE["rules"].replace("6", "8")},
    "record": {"record": {"x": "number", "y": "number"}},
    "constant": {"constants": {"bonus": 2}},
    "constant's type": {"constants": {"bonus": 1.0}},
    "option's value": {"dials": {"n": [1, 2, 3], "board": {"options": {"a": [2]}}}},
    "option's name": {"dials": {"n": [1, 2, 3], "board": {"options": {"b": [1]}}}},
    "derived": {"derived": {"extra": "n * 3"}},
    "seed": {"seed": 1},
    "trials": {"trials": 201},
    "precision": {"precision": {"y_rate": 0.1}},
    "method": {"method": "auto"},
    "limits": {"limits": {"steps": 5000}},
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_stops_reuse(edit):
    run(game(**BASE))
    assert run(game(**BASE | EDITS[edit])).reused == 0
    assert rows() == afresh()


@pytest.mark.parametrize("name, new", [("STREAM_VERSION", 2), ("code_version", lambda: "fixed")])
def test_another_version_reuses_nothing(monkeypatch, name, new):
    run(game())
    monkeypatch.setattr(fingerprint, name, new)
    assert run().reused == 0


def test_a_dial_that_becomes_a_derived_name_is_another_cell():
    run(game(dials={"n": [2]}))
    assert run(game(dials={}, derived={"n": "2"})).reused == 0


@pytest.mark.parametrize("method", ["sample", "exact"])
def test_the_same_config_runs_nothing_whatever_its_words_and_targets(method):
    run(game(**BASE, method=method))
    before = rows()
    again = run(
        game(**BASE, method=method, description="?", targets={"want": {"x_mean": {"max": 9}}})
    )
    assert (again.reused, again.trials, rows()) == (3, 0, before)


def test_a_widened_grid_runs_only_its_new_cells_and_equals_a_fresh_one():
    run(game("x = roll(n, s)", dials={"n": [2, 4], "s": [6, 8]}))
    wider = run(game("x = roll(n, s)", dials={"s": [8, 7, 6], "n": "1..5"}))
    assert (wider.reused, wider.trials) == (4, 11 * 200)
    assert rows() == afresh()


def test_a_narrow_run_or_an_undone_edit_loses_no_work():
    run(game())
    run("game.yaml", "n=2")
    run(seed=5)
    assert run().reused == 3


def test_fresh_reuses_nothing():
    run(game())
    again = run(fresh=True)
    assert (again.reused, again.trials) == (0, 600)


def test_a_failed_cell_is_never_reused():
    run(game("x = die(6) // (n - 2)"))
    again = run()
    assert (again.reused, again.failed.count) == (2, 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-9],
        lambda data: data[:-200] + bytes([data[-200] ^ 1]) + data[-199:],
        lambda data: bytes(len(data)),
        lambda data: b"\xff" * 8 + data[8:],
    ],
    ids=["cut short", "one bit", "zeros", "length"],
)
def test_a_damaged_checkpoint_is_dropped_with_one_note(capsys, damage):
    run(game())
    before, [journal] = rows(), CHECKPOINTS.glob("*.rows")
    journal.write_bytes(damage(journal.read_bytes()))
    assert run().reused < 3
    assert rows() == before
    assert run().reused == 3
    assert capsys.readouterr().err.count("damaged checkpoint") == 1


def test_a_rename_that_is_refused_for_a_moment_is_tried_again(monkeypatch):
    refusals, rename = [PermissionError(), PermissionError()], os.replace

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        rename(source, target)

    monkeypatch.setattr(os, "replace", replace)
    journal = Journal(Path("a.part"), "label")
    journal.rewrite([b"one"])
    assert (refusals, list(journal.entries())) == ([], [(0, b"one")])


def test_checkpoints_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(checkpoints, "SPARE_FILES", 2)
    for seed in range(6):
        run(game(), seed=seed)
    assert len([*CHECKPOINTS.glob("*.rows")]) == 3
    monkeypatch.setattr(checkpoints, "SPARE_BYTES", 0)
    assert run(seed=5).reused == 3
    assert len([*CHECKPOINTS.glob("*.rows")]) == 1


def test_old_checkpoints_go_once_their_table_has():
    for name in ("gone", "kept", "recent"):
        run(game(), out=Path(f"results/{name}"))
    for path in [*CHECKPOINTS.parent.rglob("*")]:
        if "recent" not in path.parts:
            os.utime(path, (0, 0))
    Path("results/gone").unlink()
    Path("results/recent").unlink()
    run()
    left = {path.name for path in CHECKPOINTS.parent.iterdir() if path.is_dir()}
    assert left == {"kept", "recent", TABLE.name}


def saved():
    """The names and sizes of the checkpoints that hold something."""
    try:
        paths = [*CHECKPOINTS.glob("*.rows"), *CHECKPOINTS.glob("*.part")]
        return {(path.name, size) for path in paths if (size := path.stat().st_size)}
    except FileNotFoundError:
        return saved()


@pytest.mark.parametrize(
    "keys",
    [
        {"dials": {"n": [3]}, "trials": 5_000_000},
        pytest.param(
            {"dials": {"n": [3]}, "trials": 10**8, "precision": {"x_mean": 0.003}},
            marks=pytest.mark.slow,
        ),
        {"dials": {"n": [3], "unused": "1..2000"}, "trials": 2500},
    ],
    ids=["one huge cell", "precision", "many cells"],
)
def test_a_run_that_is_killed_again_and_again_carries_on_to_the_same_rows(keys):
    config = game(**keys)
    for _ in range(2):
        before = saved()
        # The python engine is slow enough to be caught midway.
        with started("run", config, "--engine", "python", "--jobs", 1):
            wait_until(lambda before=before: saved() - before)
    assert not TABLE.exists()
    last = run(config)
    kept = last.resumed_trials + last.reused * keys["trials"]
    assert kept > 0
    assert kept + last.trials == sum(row["trials"] for row in rows())
    assert rows() == afresh(config)
    assert not [*CHECKPOINTS.glob("*.part"), *TABLE.parent.glob("*.partial")]


LOGGED = """
    import os, time

    def play(rng, n):
        with open("played", "a") as log:
            print(n, file=log)
        while os.path.exists(f"hold{n}"):
            time.sleep(0.01)
        return {"x": rng.roll(n, 6)}
"""


def test_a_python_model_resumes_after_a_kill():
    config = scripted(LOGGED, trials=1)
    Path("hold3").touch()
    with started("run", config, "--jobs", 1) as process:
        wait_until(lambda: saved() and "3" in Path("played").read_text())
        children = descendants(process)
    wait_until(lambda: all(map(gone, children)))
    Path("hold3").unlink()
    Path("played").unlink()
    reused = run(config, jobs=1).reused
    assert reused > 0
    assert {*re.findall(r"\d", Path("played").read_text())} == {*"123"[reused:]}
    assert rows() == afresh(config)
