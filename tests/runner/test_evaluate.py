"""The function from cells to rows, as a caller other than `run` uses it."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

from sweep.config.load import load_config
from sweep.engines.interface import Halted
from sweep.runner.evaluate import evaluate
from sweep.runner.schedule import tasks
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.session import Options, Session
from tests.runs import TIMEOUT, afresh, game, gone, scripted, wait_until

pytestmark = pytest.mark.usefixtures("workdir")


def figures(session, cells, plan, **more):
    pieces = list(evaluate(session, np.array(cells, np.int64), plan, **more))
    assert [cell for which, _ in pieces for cell in which] == cells
    return [row for _, table in pieces for row in table.to_pylist()]


def test_calls_share_one_engine_give_the_rows_of_a_run_and_leave_no_trace(monkeypatch, capfd):
    config = game("x = roll(n, 6) // (n - 4)", dials={"n": "1..9"})
    calls = [([1, 3, 8], "sample", 50), ([0, 1], "exact", 1), ([], "auto", 1), ([3], "sample", 9)]
    expected = [afresh(config, method=method, trials=trials) for _, method, trials in calls]
    built, build, status = [], tasks.build, Status()
    monkeypatch.setattr(tasks, "build", lambda *args: built.append(args[0]) or build(*args))
    capfd.readouterr()
    files = sorted(Path().rglob("*"))
    with Session(load_config(config), Options(jobs=2)) as session:
        for (cells, method, trials), rows in zip(calls * 2, expected * 2, strict=True):
            found = figures(session, cells, Plan(method, trials), status=status)
            assert [{"n": c + 1} | row for c, row in zip(cells, found, strict=True)] == [
                rows[cell] for cell in cells
            ]
    assert built == ["native", "exact"]
    assert (status.finished, status.failed.count) == (12, 4)
    assert sorted(Path().rglob("*")) == files and capfd.readouterr() == ("", "")


def test_a_call_that_is_left_midway_does_not_disturb_the_next():
    config = game(dials={"n": "1..40"}, trials=5000)
    expected = [row["x_mean"] for row in afresh(config)]
    with Session(load_config(config), Options(jobs=2)) as session:
        next(evaluate(session, np.arange(40), Plan("sample", 4000)))
        found = figures(session, [*range(40)], Plan("sample", 5000))
    assert [row["x_mean"] for row in found] == expected


@pytest.mark.parametrize("engine, method", [("native",) * 2, ("python",) * 2, ("auto", "exact")])
def test_another_thread_can_cancel_a_trial_that_would_never_end(engine, method):
    rules = f"x = n\nwhile x >= 0:\n    x = (x + die(6)){'' if method == 'exact' else ' % 100'}"
    config, ticks = load_config(game(rules, limits={"steps": 10**15, "states": 10**9})), []
    plan = Plan("exact" if method == "exact" else "sample", 1)
    with ThreadPoolExecutor(1) as thread, Session(config, Options(engine=engine)) as session:
        call = thread.submit(figures, session, [0, 1], plan, watch=ticks.append)
        wait_until(lambda: len(ticks) > 2)
        session.cancel()
        assert isinstance(call.exception(TIMEOUT), Halted)
        with pytest.raises(Halted):
            figures(session, [2], plan)


def test_a_cancelled_python_model_leaves_no_process():
    stuck = "import os\ndef play(rng):\n    open(f'{os.getpid()}.pid', 'w')\n    while 1: pass"
    config = load_config(scripted(stuck))
    with ThreadPoolExecutor(1) as thread, Session(config, Options(jobs=1)) as session:
        call = thread.submit(figures, session, [0], Plan("sample", 1))
        player = psutil.Process(int(wait_until(lambda: [*Path().glob("*.pid")])[0].stem))
        session.cancel()
        assert isinstance(call.exception(TIMEOUT), Halted)
    assert player.pid != os.getpid() and gone(player)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_task_that_raises_ends_the_call(monkeypatch, jobs):
    monkeypatch.setattr(tasks.Engines, "perform", lambda *_: 1 / 0)
    with (
        Session(load_config(game()), Options(jobs=jobs)) as session,
        pytest.raises(ArithmeticError),
    ):
        figures(session, [0, 1, 2], Plan("sample", 10))
