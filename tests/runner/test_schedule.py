"""However the work is split, and in whatever order it comes back, the rows are the same."""

import random
import shlex
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sweep.config.load import load_config
from sweep.errors import UsageError
from sweep.runner import session
from sweep.runner.evaluate import evaluate
from sweep.runner.pools import local
from sweep.runner.schedule import batch as batches
from sweep.runner.schedule import row_order as ordering
from sweep.runner.schedule import scheduler
from sweep.runner.schedule.batch import Pace
from sweep.runner.schedule.plan import Plan, Store
from sweep.runner.schedule.tasks import Engines
from tests.runs import afresh, cli, game, rows, run

pytestmark = pytest.mark.usefixtures("workdir")

RECORD = {"x": "number", "y": "number", "big": "flag"}
RULES = "x = roll(n, sides)\ny = x / die(7)\nbig = x > 4"
DIALS = {"n": [1, 2, 3], "sides": [4, 6]}
# A power this large is beyond a machine word.
OUTGROWS = "x = 1\nfor _ in range(70):\n    x *= 2\nx = x % 7 + die(n)"
FAILS = "x = die(6)\nif n == 2 and die(50) == 1:\n    x = x // 0"


class Unruly(local.Pool):
    """Does tasks in a random order, and gives back part of each where it may."""

    width = 3

    def __init__(self, engines, seed):
        self.engines, self.random, self.tasks, self.most = engines, random.Random(seed), [], 0

    def submit(self, task):
        self.tasks.append(task)
        self.most = max(self.most, len(self.tasks))

    def wait(self, seconds):
        task = self.tasks.pop(self.random.randrange(len(self.tasks)))
        return task, self.engines.perform(replace(task, seconds=self.random.choice([0, 100])))

    def close(self):
        pass


@pytest.fixture(params=range(3))
def unruly(request, monkeypatch):
    """Calling this makes later runs split their work at random. It gives their pools."""

    def begin(most=700):
        sizes, pools = random.Random(request.param), []

        def new_pool(engines, _):
            pools.append(Unruly(engines, request.param))
            return pools[-1]

        monkeypatch.setattr(Pace, "within", lambda *_: sizes.randint(1, most))
        monkeypatch.setattr(session, "_pool", new_pool)
        monkeypatch.setattr(ordering, "HELD_BYTES", 1000)
        return pools

    return begin


def test_one_and_two_jobs_and_both_engines_give_the_same_rows():
    config = game(RULES, RECORD, dials=DIALS, trials=3000)
    found = [afresh(config, jobs=j, engine=e) for j in (1, 2) for e in ("native", "python")]
    assert all(other == found[0] for other in found)


@pytest.mark.parametrize("method", ["sample", "exact"])
def test_worker_processes_give_the_rows_that_this_one_does(monkeypatch, method):
    config = game(RULES, RECORD, dials=DIALS, method=method)
    here = afresh(config, jobs=1, engine="python")
    monkeypatch.setattr(local.LocalPool, "_perform", lambda _, task, worker: worker.perform(task))
    assert afresh(config, jobs=2, engine="python") == here


def test_the_order_of_the_dials_changes_no_row():
    forwards = afresh(game(RULES, RECORD, dials=DIALS))
    backwards = afresh(game(RULES, RECORD, dials=dict(reversed(DIALS.items()))))
    assert backwards != forwards
    assert sorted(backwards, key=lambda row: (row["n"], row["sides"])) == forwards


def test_a_cell_alone_gives_its_row_of_a_wider_grid():
    config = game(RULES, RECORD, dials=DIALS)
    assert afresh(config, "n=2", "sides=6") == [afresh(config)[3]]


@pytest.mark.parametrize(
    "keys",
    [
        {"trials": 500},
        {"trials": 3, "dials": {"n": "1..150", "sides": [4, 6]}},
        {"trials": 4000, "precision": {"big_rate": 0.02}},
        {"method": "auto", "limits": {"states": 60}},
    ],
    ids=["plain", "many cells", "precision", "auto"],
)
def test_no_split_shows_in_the_rows(unruly, keys):
    config = game(RULES, RECORD, **{"dials": DIALS} | keys)
    expected = afresh(config)
    pools = unruly()
    assert afresh(config) == expected
    assert pools[0].most <= scheduler.DEPTH * Unruly.width


def test_few_later_cells_are_started_while_the_first_holds_up_the_table(monkeypatch):
    started_meanwhile = []

    class Stalling(Unruly):
        def wait(self, seconds):
            task = self.tasks.pop()  # the first task comes back only when no other is out
            if task.which[0] == 0:
                started_meanwhile.append(self.latest)
            return task, self.engines.perform(task)

        def submit(self, task):
            self.latest = task.which[-1]
            self.tasks.append(task)

    monkeypatch.setattr(Pace, "within", lambda *_: 1)
    monkeypatch.setattr(session, "_pool", lambda engines, _: Stalling(engines, 0))
    monkeypatch.setattr(ordering, "HELD_BYTES", 1000)  # each row takes over 100
    run(game("x = die(n)", dials={"n": "1..60"}, trials=1))
    assert started_meanwhile[0] <= 10 + scheduler.DEPTH * Stalling.width
    assert [row["n"] for row in rows()] == [*range(1, 61)]


@pytest.mark.parametrize(
    ("engine", "rules", "costly"),
    [
        ("native", "x = 0\nfor _ in range(n):\n    x += die(6) == 6", 100_000),
        ("native", "x = roll(n, 6)", 100_000),  # as many steps as in a quick cell
        ("python", "x = roll(n, 6)", 2000),
    ],
    ids=["more steps", "slower steps", "python"],
)
def test_work_is_saved_soon_though_cells_turn_out_far_slower(monkeypatch, engine, rules, costly):
    """The slow cells would take days, and a task that was sized on the quick ones, hours."""

    class Saved(Exception):
        pass

    class Watching(Store):
        def save_unfinished(self, batch):
            if batch.which[0] > 0:
                raise Saved

    monkeypatch.setattr(local.Pool, "task_seconds", 0.02)
    monkeypatch.setattr(batches, "SAVE_SECONDS", 0)
    monkeypatch.setattr(Pace, "within", lambda *_: 10**9)
    config = load_config(game(rules, dials={"n": [1, *range(costly - 999, costly + 1)]}))
    plan, deadline = Plan("sample", 10**6 if engine == "native" else 5000), time.monotonic() + 60

    def watch(_):
        assert time.monotonic() < deadline, "nothing was saved"

    with session.Session(config, session.Options(jobs=1, engine=engine)) as s, pytest.raises(Saved):
        list(evaluate(s, np.arange(1001), plan, Watching(), watch=watch))


def test_a_failure_is_the_earliest_whatever_the_split(unruly):
    config = game(FAILS, trials=2000)
    expected = afresh(config, jobs=1, engine="python")
    unruly(most=40)
    assert afresh(config) == expected


def test_a_failed_cell_names_its_line_and_first_bad_trial_and_the_others_finish():
    summary = run(game(FAILS, trials=2000))
    first, failed, last = rows()
    assert (first["trials"], first["error"], last["trials"]) == (2000, None, 2000)
    assert (summary.failed.count, failed["x_mean"]) == (1, None)
    assert failed["error"].startswith("line 5, trial ")
    trial = int(failed["error"].split()[3].rstrip(":"))
    assert afresh("game.yaml", "n=2", trials=trial)[0]["error"] is None
    assert afresh("game.yaml", "n=2", trials=trial + 1)[0]["error"] == failed["error"]


def test_the_first_failure_is_told_once_while_the_other_cells_go_on(monkeypatch, capsys):
    said_by_then, perform = [], Engines.perform

    def listening(engines, task):
        said_by_then.append(capsys.readouterr().err)
        return perform(engines, task)

    monkeypatch.setattr("sweep.runner.run.BRIEF_SECONDS", 0)
    monkeypatch.setattr(Pace, "within", lambda *_: 1)
    monkeypatch.setattr(Engines, "perform", listening)
    run(game("x = 1 // (n > 9)", dials={"n": "1..9"}, trials=1), jobs=1, engine="python")
    [said] = filter(None, said_by_then[:5])
    assert said.startswith("warning: a cell failed") and "n=1: line 3, trial 0: " in said
    assert not any(said_by_then[5:])


def test_the_command_in_an_error_replays_it_with_the_overrides():
    dials = {"n": [1], "style": ["it's bold"], "board": {"options": {"a": [1]}}}
    rules = "x = board[0]\nif die(odds) == 1 and style:\n    x = x // (n - 7)"
    Path(game(rules, constants={"odds": 10**9}, dials=dials)).rename("my game.yaml")
    run("my game.yaml", "n=6,7", "odds=50", "board={options: {b: [2], c: [3]}}", seed=9)
    words = shlex.split(rows("results/my game.parquet")[-1]["error"].partition("replay: ")[2])
    done = cli(*words[1:])
    assert (words[:2], done.returncode) == (["sweep", "trace"], 1)
    assert "zero" in done.stdout + done.stderr


def test_precision_stops_each_cell_at_its_own_checkpoint_and_names_those_at_the_cap():
    keys = {"dials": {"p": [0.001, 0.1, 0.5]}, "trials": 8000, "precision": {"x_rate": 0.01}}
    summary = run(game("x = chance(p)", {"x": "flag"}, **keys))
    # A half-width is 1.96 * sqrt(p * (1 - p) / n), so these need 38, 3,457 and 9,604 trials.
    assert [row["trials"] for row in rows()] == [1000, 5000, 8000]
    assert any("1 cell (p=0.5) reached the cap" in note for note in summary.notes())


def test_a_flag_with_no_hit_gets_a_pointer_to_exact():
    config = game("x = roll(n, 6) == 12", {"x": "flag"}, dials={"n": [1, 2]}, trials=1000)
    [note] = run(config).notes()
    assert "`x` never came up in 1 cell (n=1)" in note and "--method exact" in note
    assert not list(run(config, method="exact").notes())


def test_auto_samples_just_the_cells_that_exact_fails():
    rules = "x = 0\nfor _ in range(n):\n    x = x * 6 + die(6)"
    config = game(rules, dials={"n": [1, 8, 2]}, limits={"states": 1000})
    exact, sampled = afresh(config, method="exact"), afresh(config, method="sample")
    assert [row["x_mean"] for row in exact] == [pytest.approx(3.5), None, pytest.approx(24.5)]
    summary = run(config, method="auto")
    assert rows() == [exact[0], sampled[1], exact[2]]
    assert [row["method"] for row in rows()] == ["exact", "sample", "exact"]
    assert any("n=8" in note and "sampled" in note for note in summary.notes())


def test_rules_that_can_fail_are_not_sampled_instead_under_auto():
    run(game("x = 6 // (die(10_000) - 1)", method="auto", trials=1, dials={}))
    [row] = rows()
    assert row["method"] == "exact" and row["error"].startswith("line 3")


def test_falling_back_is_said_once_with_the_line_and_native_refuses(capsys):
    config = game("x = die(n)\nboth = [x, n]\nboth[::2] = [1]")
    run(config, jobs=2)
    [note] = capsys.readouterr().err.splitlines()
    assert "python engine: line 5: " in note
    with pytest.raises(UsageError, match="native engine can't run this model: line "):
        run(config, engine="native")


def test_many_replayed_trials_get_a_note():
    [note] = run(game(OUTGROWS), engine="native").notes()
    assert note.startswith("100% of the trials")


def test_a_small_job_starts_no_process(monkeypatch):
    monkeypatch.setattr(local, "SMALL_JOB_SECONDS", 1000)
    monkeypatch.setattr("sweep.runner.pools.worker.Process", None)
    run(game(), method="exact", jobs=2)
    assert [row["x_mean"] for row in rows()] == pytest.approx([3.5, 7, 10.5])
