"""Runs tasks on a Dask cluster, through joblib."""

import importlib.metadata
import logging
import pickle
import threading
import time
import uuid
import zlib
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

from joblib import Parallel, ParallelBackendBase, delayed

from sweep.errors import SweepError, UsageError, printable
from sweep.runner.pools import cluster_worker
from sweep.runner.pools.local import HALT_SECONDS, Pool
from sweep.runner.schedule.tasks import Job, Result, Task

DISTRIBUTION = "dial-sweep"
CONNECT_SECONDS = 3
# How long a cluster may be without workers: at the start, and once it has had some.
FIRST_WORKER_SECONDS = 10
NEXT_WORKER_SECONDS = 120
RECOUNT_SECONDS = 2
# Tasks are sent in groups, at most this often, since each group takes a thread.
SEND_SECONDS = 0.02

_RESUME = "finished work is kept, so the same command carries on"


class _DaskBackend(ParallelBackendBase):  # type: ignore[misc]
    """By joblib's custom back end API.

    Its own Dask back end waits for ever for a task that Dask has given up on, and runs the tasks on
    the client if the cluster has just one thread.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._executor = client.get_executor(pure=False)

    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2  # at 1, joblib would run the tasks itself; Dask decides how many run at once

    def submit(self, func: Any, callback: Any = None) -> Any:
        future = self._executor.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()


class ClusterPool(Pool):
    """Dask itself gives a dead worker's tasks to the others."""

    task_seconds = 1.0

    def __init__(self, address: str, job: Job) -> None:
        super().__init__()
        self._address = printable(address)
        self._client = _connect(address)
        self._token = uuid.uuid4().hex
        self._job = zlib.compress(pickle.dumps(job), 1)
        self._unsent: list[Task] = []
        self._sent_at = 0.0
        try:
            self._await_workers()
            self._check_installed()
        except BaseException:
            self.close()
            raise

    def submit(self, task: Task) -> None:
        self._unsent.append(task)

    def wait(self, seconds: float) -> tuple[Task, Result] | None:
        if time.monotonic() > self._counted_at + RECOUNT_SECONDS:
            self._count_threads()
            if self._counted_at > self._had_workers_at + NEXT_WORKER_SECONDS:
                raise SweepError(f"the cluster at {self._address} has lost its workers; {_RESUME}")
        if self._unsent and time.monotonic() > self._sent_at + SEND_SECONDS:
            self._send(self._unsent, None)
            self._unsent, self._sent_at = [], time.monotonic()
        return super().wait(SEND_SECONDS if self._unsent else seconds)

    def close(self) -> None:
        # On a thread, since a cluster in trouble must not hold up a Ctrl-C.
        leaving = threading.Thread(target=self._leave, daemon=True)
        leaving.start()
        leaving.join(HALT_SECONDS)

    def _leave(self) -> None:
        with suppress(Exception), closing(self._client):
            self._client.run(cluster_worker.release, self._token, on_error="ignore")

    def _send(self, tasks: list[Task], job: bytes | None) -> None:
        threading.Thread(target=self._fan_out, args=(tasks, job), daemon=True).start()

    def _fan_out(self, tasks: list[Task], job: bytes | None) -> None:
        perform, stamp = delayed(cluster_worker.perform), cluster_worker.stamp()
        calls = (perform(stamp, self._token, job, n, pickle.dumps(t)) for n, t in enumerate(tasks))
        try:
            options = {"return_as": "generator_unordered", "pre_dispatch": "all", "batch_size": 1}
            for number, result in Parallel(backend=_DaskBackend(self._client), **options)(calls):
                if result is None:  # the job is large, so it goes only to a worker that lacks it
                    self._send([tasks[number]], self._job)
                else:
                    self._results.put((tasks[number], result))
        except BaseException as error:
            self._results.put(error if isinstance(error, SweepError) else self._lost(error))

    def _lost(self, error: BaseException) -> SweepError:
        reason = printable(str(error).partition("\n")[0]) or type(error).__name__
        return SweepError(f"the cluster at {self._address} failed ({reason}); {_RESUME}")

    def _count_threads(self) -> None:
        """Count the workers' threads, as workers may come and go."""
        try:
            threads = sum(self._client.nthreads(callback_timeout=NEXT_WORKER_SECONDS).values())
        except Exception as error:  # what Dask raises depends on how far it has shut down
            raise self._lost(error) from None
        self.width, self._counted_at = max(threads, 1), time.monotonic()
        if threads:
            self._had_workers_at = self._counted_at

    def _await_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except (OSError, TimeoutError):
            raise SweepError(
                f"the cluster at {self._address} has no workers; "
                f"start some with `dask worker {self._address}`"
            ) from None
        self._had_workers_at = time.monotonic()
        self._count_threads()

    def _check_installed(self) -> None:
        """Ask with the standard library alone, since a machine without sweep can't read a task."""
        question = (importlib.metadata.version, DISTRIBUTION)
        answers = self._client.run(*question, on_error="return")
        try:
            self._client.run_on_scheduler(*question)
        except ImportError as error:
            answers["the scheduler"] = error
        if lacking := [name for name, reply in answers.items() if isinstance(reply, ImportError)]:
            raise SweepError(
                f"sweep is not installed on {printable(', '.join(lacking))}; "
                "install the same version there as here, with its `cluster` extra"
            )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            '--cluster needs Dask; in sweep\'s folder, run: pip install ".[cluster]"'
        ) from None
    example = "`dask scheduler` prints its address, such as tcp://HOST:8786"
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError(f"--cluster needs an address; {example}")
    # Dask logs a traceback for each fault that is reported here in a line, and each task cut short.
    for name in ("distributed.client", "distributed.batched", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        connect: Any = Client
        return connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise UsageError(
            printable(f"{address} won't do as an address ({error}); {example}")
        ) from None
    except OSError:
        raise SweepError(printable(f"no Dask scheduler answers at {address}; {example}")) from None
