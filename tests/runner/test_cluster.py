"""A real Dask cluster on loopback. Its machines share no folder with the client."""

import json
import os
import pickle
import socket
import subprocess
import zlib
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest

import sweep
from sweep.config.load import load_config
from sweep.engines.interface import Halted
from sweep.errors import SweepError, UsageError
from sweep.runner.pools import cluster as clusters
from sweep.runner.pools import cluster_worker
from sweep.runner.schedule.tasks import Job, Task
from tests.runs import (
    TABLE,
    TIMEOUT,
    afresh,
    descendants,
    game,
    gone,
    posix_only,
    rows,
    run,
    scripted,
    started,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("workdir")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Each trial signs in, and waits while `hold` is there.
HELD = """
    import os, random, time

    def play(rng, n, folder):
        open(f"{folder}/{os.getpid()}.pid", "w").close()
        while os.path.exists(f"{folder}/hold"):
            time.sleep(0.01)
        return {"x": rng.roll(n, 6) + random.random() + hash("seat") % 1000}
"""


@contextmanager
def dask(folder, *words, **settings):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = os.environ | {"PYTHONHASHSEED": "77", "DASK_TEMPORARY_DIRECTORY": str(folder)}
    environment |= settings
    with started(*words, *LOOPBACK, module="dask", cwd=folder, env=environment, **quiet) as process:
        yield process


@contextmanager
def scheduler(folder, **settings):
    file = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", 0, "--scheduler-file", file, **settings) as process:
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"), process)
        yield json.loads(file.read_text())["address"], process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a scheduler whose one worker has a nanny, as by default."""
    folder = tmp_path_factory.mktemp("cluster")
    with scheduler(folder) as (address, _), dask(folder, "worker", address, "--nthreads", 2):
        await_workers(address, 1)
        yield address


def await_workers(address, count):
    from distributed import Client

    with Client(address) as client:
        client.wait_for_workers(count, timeout=TIMEOUT)


def signed_in():
    return [int(path.stem) for path in Path().glob("*.pid")]


@pytest.mark.parametrize(
    "options", [{"engine": "native"}, {"engine": "python"}, {"method": "exact"}], ids=str
)
def test_a_cluster_gives_the_local_table(cluster, options):
    config = game("x = roll(n, 6) / (n - 2)", dials={"n": "1..12"}, trials=2000)
    assert afresh(config, cluster=cluster, **options) == afresh(config, **options)


def test_a_cluster_gives_the_local_changes_and_trials(cluster):
    config = game(baseline={"n": 1})
    assert afresh(config, "n=2,3", cluster=cluster) == afresh(config)[1:]
    assert sweep.trials(config, cluster=cluster).equals(sweep.trials(config))


@pytest.mark.slow
def test_a_python_model_gives_the_local_table_though_a_worker_is_killed(cluster, workdir):
    config = scripted(HELD, constants={"folder": str(workdir)}, dials={"n": "1..8"}, trials=20)
    Path("hold").mkdir()  # a file would be the model's data, which may not change during a run
    Path("far").mkdir()
    with (
        dask(workdir / "far", "worker", cluster, "--nthreads", 1, "--no-nanny") as doomed,
        ExitStack() as stack,
    ):
        await_workers(cluster, 2)
        process = stack.enter_context(started("run", config, "--cluster", cluster))
        wait_until(lambda: {child.pid for child in descendants(doomed)} & {*signed_in()}, process)
        children = descendants(doomed)
        doomed.kill()
        wait_until(lambda: all(map(gone, children)))
        Path("hold").rmdir()
        _, notes = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 0, notes
    assert rows() == afresh(config)


@posix_only
def test_an_interrupt_stops_the_work_on_the_cluster(cluster, workdir):
    Path("hold").touch()
    config = scripted(HELD, constants={"folder": str(workdir)})
    with started("run", config, "--cluster", cluster) as process:
        player = psutil.Process(wait_until(signed_in, process)[0])
        process.terminate()
        _, notes = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 130 and "Traceback" not in notes
    wait_until(lambda: gone(player))


def test_a_task_that_dask_starts_after_its_run_has_ended_does_nothing():
    # Such a task would otherwise hold a worker's thread for as long as its trial lasts.
    config = load_config(game())
    job = zlib.compress(pickle.dumps(Job(config.model, config.cells, 0, config.limits)))
    call = (cluster_worker.stamp(), "a token", job, 7, pickle.dumps(Task("native", np.arange(3))))
    number, result = cluster_worker.perform(*call)
    assert (number, result.played) == (7, 3)
    cluster_worker.release("a token")
    with pytest.raises(Halted):
        cluster_worker.perform(*call)


@pytest.mark.slow
def test_a_task_that_dask_gives_up_on_is_an_error(workdir):
    Path("hold").touch()
    config = scripted(HELD, constants={"folder": str(workdir)})
    with (
        scheduler(workdir, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0") as (address, _),
        dask(workdir, "worker", address, "--nthreads", 1, "--no-nanny") as doomed,
        started("run", config, "--cluster", address) as process,
    ):
        assert wait_until(signed_in, process)[0] in {child.pid for child in descendants(doomed)}
        doomed.kill()
        _, notes = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 1
    assert "failed (" in notes and "Traceback" not in notes


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(cluster_worker, "code_version", lambda: "older")
    with pytest.raises(SweepError, match="this machine has sweep older"):
        run(game(), cluster=cluster)


def test_machines_that_lack_the_package_are_named(cluster, monkeypatch):
    monkeypatch.setattr(clusters, "DISTRIBUTION", "not installed anywhere")
    with pytest.raises(SweepError, match=r"not installed on tcp://127.*, the scheduler"):
        run(game(), cluster=cluster)


@pytest.mark.slow
def test_a_scheduler_with_no_workers_and_one_that_dies_are_clear_errors(workdir, monkeypatch):
    run(game())
    before = TABLE.read_bytes()
    monkeypatch.setattr(clusters, "FIRST_WORKER_SECONDS", 0.2)
    with scheduler(workdir) as (address, doomed):
        with pytest.raises(SweepError, match="has no workers; start some"):
            run(seed=1, cluster=address)
        Path("hold").touch()
        config = scripted(HELD, constants={"folder": str(workdir)})
        with (
            dask(workdir, "worker", address, "--nthreads", 1, "--no-nanny"),
            started("run", config, "--cluster", address) as process,
        ):
            wait_until(signed_in, process)
            doomed.kill()
            _, notes = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 1
    assert "the same command carries on" in notes and "Traceback" not in notes
    assert TABLE.read_bytes() == before


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.3)
    run(game())
    before = TABLE.read_bytes()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(SweepError, match="no Dask scheduler answers at 127"):
            run(seed=1, cluster=f"127.0.0.1:{closed.getsockname()[1]}")
    assert TABLE.read_bytes() == before


@pytest.mark.parametrize("address", ["", "127.0.0.1:port", "carrier-pigeon://127.0.0.1:1"])
def test_what_is_no_address_is_a_usage_error(address):
    with pytest.raises(UsageError, match="address"):
        run(game(), cluster=address)
