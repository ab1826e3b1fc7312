"""Runs tasks on a Dask cluster, through joblib's back end for it."""

import importlib.metadata
import logging
import pickle
import threading
import time
import uuid
import zlib
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any

from joblib import delayed, parallel_config
from joblib.parallel import BatchedCalls, get_active_backend

from sweep.errors import SweepError, UsageError, printable
from sweep.runner.pools import cluster_worker
from sweep.runner.pools.local import HALT_SECONDS, Pool
from sweep.runner.schedule.tasks import Job, Result, Task

DISTRIBUTION = "dial-sweep"
CONNECT_SECONDS = 3
# How long a cluster may be without workers: at the start, and once it has had some.
FIRST_WORKER_SECONDS = 10
NEXT_WORKER_SECONDS = 120
CENSUS_SECONDS = 2

_RESUME = "finished work is kept, so the same command carries on"


class ClusterPool(Pool):
    """Dask itself gives a dead worker's tasks to the others."""

    task_seconds = 1.0

    def __init__(self, address: str, job: Job) -> None:
        super().__init__()
        self._address = printable(address)
        self._client = _connect(address)
        self._token = uuid.uuid4().hex
        self._job = zlib.compress(pickle.dumps(job), 1)
        self._backend: Any = None
        self._closed = False
        try:
            self._await_workers()
            self._check_installed()
            with parallel_config(backend="dask", client=self._client):
                self._backend, _ = get_active_backend()
            self._backend.start_call()
        except BaseException:
            self.close()
            raise

    def submit(self, task: Task, job: bytes | None = None) -> None:
        # A task travels light, and goes again with the job if its worker turns out to lack that.
        call = delayed(cluster_worker.perform)(
            cluster_worker.stamp(), self._token, job, pickle.dumps(task)
        )
        future = self._backend.submit(BatchedCalls([call], self._backend), lambda _: None)
        future.add_done_callback(partial(self._arrived, task))

    def wait(self, seconds: float) -> tuple[Task, Result] | None:
        if time.monotonic() > self._counted_at + CENSUS_SECONDS:
            self._census()
            if self._counted_at > self._staffed_at + NEXT_WORKER_SECONDS:
                raise SweepError(f"the cluster at {self._address} has lost its workers; {_RESUME}")
        return super().wait(seconds)

    def close(self) -> None:
        self._closed = True
        # On a thread, since a cluster in trouble must not hold up a Ctrl-C.
        leaving = threading.Thread(target=self._leave, daemon=True)
        leaving.start()
        leaving.join(HALT_SECONDS)

    def _leave(self) -> None:
        if self._backend is not None:
            self._backend.abort_everything()
            self._backend.stop_call()
            with suppress(Exception):
                self._client.run(cluster_worker.release, self._token, on_error="ignore")
        with suppress(Exception):
            self._client.close()

    def _arrived(self, task: Task, future: Future[Any]) -> None:
        if self._closed:
            return
        try:
            [result] = self._backend.retrieve_result_callback(future.result())
        except (SweepError, RuntimeError) as error:
            result = error
        except (Exception, CancelledError) as error:
            result = self._lost(error)
        if result is None:
            self.submit(task, self._job)
        else:
            self._results.put((task, result))

    def _lost(self, error: BaseException) -> SweepError:
        reason = printable(str(error).partition("\n")[0]) or type(error).__name__
        return SweepError(f"the cluster at {self._address} failed ({reason}); {_RESUME}")

    def _census(self) -> None:
        """Count the workers' threads, as workers may come and go."""
        try:
            threads = sum(self._client.nthreads(callback_timeout=NEXT_WORKER_SECONDS).values())
        except Exception as error:  # what Dask raises depends on how far it has shut down
            raise self._lost(error) from None
        self.width, self._counted_at = max(threads, 1), time.monotonic()
        if threads:
            self._staffed_at = self._counted_at

    def _await_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except (OSError, TimeoutError):
            raise SweepError(
                f"the cluster at {self._address} has no workers; "
                f"start some with `dask worker {self._address}`"
            ) from None
        self._staffed_at = time.monotonic()
        self._census()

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
    # Dask logs a traceback for each fault that is reported here in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        connect: Any = Client
        return connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise UsageError(
            printable(f"{address} won't do as an address ({error}); {example}")
        ) from None
    except OSError:
        raise SweepError(printable(f"no Dask scheduler answers at {address}; {example}")) from None
