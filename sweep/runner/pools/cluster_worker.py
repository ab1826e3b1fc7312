"""What runs on a cluster's workers."""

import multiprocessing
import pickle
import platform
import sys
import threading
import time
import zlib

from sweep.engines.interface import Halted
from sweep.errors import SweepError
from sweep.runner.pools.worker import Worker
from sweep.runner.schedule.tasks import Engines, Job, Result, Task
from sweep.runner.store.fingerprint import code_version

# A job that has sent no task for this long is let go: its client may have been killed.
IDLE_SECONDS = 60

_hosted: dict[str, "_HostedJob"] = {}
_released: set[str] = set()
_lock = threading.Lock()


def stamp() -> str:
    """What a worker must share with its client, for their rows to agree."""
    return f"sweep {code_version()} on Python {sys.version_info[0]}.{sys.version_info[1]}"


def perform(
    expected: str, token: str, job: bytes | None, number: int, task: bytes
) -> tuple[int, Result | None]:
    """The task's number and its result, which is None if this token's job has yet to be sent."""
    if stamp() != expected:
        raise SweepError(
            f"the worker on {platform.node()} has {stamp()}, but this machine has {expected}; "
            "install the same there, and restart the worker"
        )
    with _lock:
        if token in _released:  # Dask may still start the tasks that it had queued here
            raise Halted
        if token not in _hosted:
            if job is None:
                return number, None
            _hosted[token] = _HostedJob(token, pickle.loads(zlib.decompress(job)))
        hosted = _hosted[token]
        hosted.busy += 1
    try:
        return number, hosted.perform(pickle.loads(task))
    finally:
        with _lock:
            hosted.busy, hosted.used_at = hosted.busy - 1, time.monotonic()


def release(token: str) -> None:
    """Stop this job's work here, for good."""
    with _lock:
        _released.add(token)
        hosted = _hosted.pop(token, None)
    if hosted:
        hosted.close()


class _HostedJob:
    """One job on one Dask worker.

    Native code runs on Dask's threads. All else runs in processes of our own, as it does locally:
    those have their string hashing pinned, and share neither the GIL nor the global `random`.
    """

    def __init__(self, token: str, job: Job) -> None:
        self.busy, self.used_at = 0, time.monotonic()
        self._engines = Engines(job)
        self._workers: dict[int, Worker] = {}  # by thread
        threading.Thread(target=self._expire, args=(token,), daemon=True).start()

    def perform(self, task: Task) -> Result:
        if task.engine == "native":
            return self._engines.perform(task)
        with _lock:
            if self._engines.halted:
                raise Halted
            worker = self._workers.setdefault(threading.get_ident(), Worker(self._engines.job))
        # Dask's worker is a daemon, which Python allows no children, as they might outlive it.
        multiprocessing.current_process().daemon = False
        return worker.perform(task)

    def close(self) -> None:
        with _lock:
            self._engines.halt()
        for worker in self._workers.values():
            worker.close()

    def _expire(self, token: str) -> None:
        while not self._engines.halted:
            time.sleep(IDLE_SECONDS)
            with _lock:
                if not self.busy and time.monotonic() > self.used_at + IDLE_SECONDS:
                    _hosted.pop(token, None)
                    break
        self.close()
