"""Whatever goes wrong, the earlier table stays whole and no worker stays behind."""

import errno
import os
import signal
from pathlib import Path

import psutil
import pytest

from sweep.errors import SweepError, UsageError
from tests.runs import (
    CHECKPOINTS,
    TABLE,
    TIMEOUT,
    afresh,
    cli,
    descendants,
    game,
    gone,
    posix_only,
    python,
    rows,
    run,
    scripted,
    started,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("workdir")

ENDLESS = "x = 0\nwhile x >= 0:\n    x = (x + die(6)) % 100"
STUCK = """
    import os

    def play(rng):
        open(f"{os.getpid()}.pid", "w").close()
        while True:
            pass
"""


@pytest.fixture
def earlier(workdir):
    """A table from before the fault, which must outlast the test untouched."""
    run(game())
    before = TABLE.read_bytes()
    yield
    assert TABLE.read_bytes() == before


def workers():
    return [psutil.Process(int(path.stem)) for path in Path().glob("*.pid")]


def busy(process):
    """Wait until it has spent a while on its work."""
    wait_until(lambda: [*TABLE.parent.glob("*.partial")])
    cpu = psutil.Process(process.pid).cpu_times
    begun = cpu().user
    wait_until(lambda: cpu().user > begun + 0.6)


@posix_only
@pytest.mark.parametrize(
    "name, flags",
    [
        ("SIGINT", ["--engine", "native"]),
        pytest.param("SIGTERM", ["--engine", "native"], marks=pytest.mark.slow),
        ("SIGINT", ["--engine", "python"]),
        ("SIGTERM", ["--method", "exact"]),
    ],
)
def test_a_signal_stops_even_a_trial_that_would_never_end(earlier, name, flags):
    rules = ENDLESS.replace(" % 100", "") if "exact" in flags else ENDLESS
    config = game(rules, limits={"steps": 10**15, "states": 10**9})
    with started("run", config, "--jobs", 2, *flags) as process:
        busy(process)
        children = descendants(process)
        os.killpg(process.pid, getattr(signal, name))  # as a terminal does
        _, notes = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 130
    assert "carry on" in notes and "Traceback" not in notes
    assert not [*TABLE.parent.glob("*.partial")]
    wait_until(lambda: all(map(gone, children)))


@posix_only
@pytest.mark.parametrize(
    "name, status",
    [("SIGINT", 130), pytest.param("SIGTERM", 130, marks=pytest.mark.slow), ("SIGKILL", -9)],
)
def test_no_worker_outlives_its_parent(earlier, name, status):
    with started("run", scripted(STUCK), "--jobs", 2) as process:
        wait_until(lambda: len(workers()) == 2)
        children = descendants(process)
        process.send_signal(getattr(signal, name))
        assert process.wait(TIMEOUT) == status
        wait_until(lambda: all(map(gone, children)))


@pytest.mark.slow
def test_a_second_run_on_the_same_output_is_refused(earlier):
    with started("run", scripted(STUCK), "--jobs", 1) as first:
        wait_until(workers)
        second = cli("run", game())
        assert (second.returncode, first.poll()) == (1, None)
        assert "another run is writing" in second.stderr
        assert run(out=Path("results/other.parquet")).failed.count == 0


def test_a_worker_that_dies_costs_its_own_cell_and_names_the_trial():
    source = """
        import os

        def play(rng, n):
            if rng.die(40) == 1 and n == 17:
                {}
            return dict(x=rng.die(6))
    """
    keys = {"dials": {"n": "1..30"}, "trials": 300}
    raising = afresh(scripted(source.format("raise ValueError"), **keys), jobs=1)
    dying = afresh(scripted(source.format("os._exit(7)"), **keys), jobs=2)
    died, raised = dying.pop(16)["error"], raising.pop(16)["error"]
    assert dying == raising
    assert "worker process died (exit status 7)" in died
    assert died.partition(":")[0] == raised.partition(":")[0] != "trial 0"


def test_a_worker_that_dies_just_once_costs_nothing():
    source = """
        import os

        def play(rng, n):
            if n == 2 and os.path.exists("doom"):
                os.remove("doom")
                os._exit(1)
            return dict(x=rng.die(6))
    """
    Path("doom").touch()
    assert run(scripted(source), jobs=1).failed.count == 0
    assert not Path("doom").exists()
    assert rows() == afresh(jobs=1)


@posix_only
def test_a_disk_that_fills_midway_is_a_clear_error(earlier):
    config = game(dials={"n": "1..300"})
    limited = (
        "import resource, sweep.cli; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)); sweep.cli.main()"
    )
    done = python("-B", "-c", limited, "run", config)
    assert done.returncode == 1
    assert done.stderr.startswith("error: can't write") and "Traceback" not in done.stderr
    assert not [*TABLE.parent.glob("*.partial")]


@pytest.mark.parametrize(
    "code, fix", [(errno.EROFS, "another `--out`"), (errno.ENOSPC, "free some space")]
)
def test_a_folder_that_takes_no_file_is_an_error_before_any_trial(earlier, monkeypatch, code, fix):
    # Permissions don't bind an administrator, so the system's refusal is imitated.
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("sweep.table.write.open", refuse, raising=False)
    monkeypatch.setattr("sweep.runner.run.evaluate", None)
    with pytest.raises(SweepError, match=f"can't write .*{os.strerror(code)}.*{fix}"):
        run(seed=1)


def test_an_output_that_cannot_be_a_file_is_an_error():
    with pytest.raises(SweepError, match="a file stands where a folder is needed"):
        run(game(), out=Path("game.yaml/table.parquet"))
    with pytest.raises(UsageError, match="is not a file"):
        run(out=Path())
    assert not CHECKPOINTS.exists()


def test_a_table_of_another_config_goes_to_history():
    run(game())
    before = rows()
    assert run().moved_to is None
    assert rows(run(seed=1).moved_to) == before != rows()
