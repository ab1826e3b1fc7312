"""What runs on a cluster's workers."""

import multiprocessing
import pickle
import platform
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from sweep.engines.interface import Halted
from sweep.errors import SweepError
from sweep.runner.pools.worker import Worker
from sweep.runner.schedule.tasks import Engines, Job, Result, Task
from sweep.runner.store.fingerprint import code_version

# A job that has sent no task for this long is let go: its client may have been killed.
IDLE_SECONDS = 60

_hosted: dict[str, "_HostedJob"] = {}
_lock = threading.Lock()


def stamp() -> str:
    """What a worker must share with its client, for their rows to agree."""
    return f"sweep {code_version()} on Python {sys.version_info[0]}.{sys.version_info[1]}"


def perform(expected: str, token: str, job: bytes | None, task: bytes) -> Result | None:
    """Do a task of the job with this token. Gives None if that job has yet to be sent here."""
    if stamp() != expected:
        raise SweepError(
            f"the worker on {platform.node()} has {stamp()}, but this machine has {expected}; "
            "install the same there, and restart the worker"
        )
    with _lock:
        if token not in _hosted:
            if job is None:
                return None
            _hosted[token] = _HostedJob(token, pickle.loads(zlib.decompress(job)))
        hosted = _hosted[token]
        hosted.busy += 1
    try:
        return hosted.perform(pickle.loads(task))
    finally:
        with _lock:
            hosted.busy, hosted.used_at = hosted.busy - 1, time.monotonic()


def release(token: str) -> None:
    """Stop this job's work here."""
    if hosted := _hosted.get(token):
        hosted.close()


class _HostedJob:
    """One job on one Dask worker.

    Native code runs on Dask's threads. All else runs in processes of our own, as it does locally:
    those have their string hashing pinned, and share neither the GIL nor the global `random`.
    """

    def __init__(self, token: str, job: Job) -> None:
        self.busy, self.used_at = 0, time.monotonic()
        self._engines = Engines(job)
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._closed = threading.Event()
        threading.Thread(target=self._expire, args=(token,), daemon=True).start()

    def perform(self, task: Task) -> Result:
        if task.engine == "native":
            return self._engines.perform(task)
        with self._worker() as worker:
            return worker.perform(task)

    def close(self) -> None:
        with _lock:
            self._closed.set()
        self._engines.halt()
        for worker in self._workers:
            worker.close()

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        with _lock:
            if self._closed.is_set():
                raise Halted
            if not self._idle:
                # A daemon may have no children, lest they outlive it. Ours never do.
                multiprocessing.current_process().daemon = False
                self._workers.append(Worker(self._engines.job))
                self._idle.append(self._workers[-1])
            worker = self._idle.pop()
        try:
            yield worker
        finally:
            self._idle.append(worker)

    def _expire(self, token: str) -> None:
        while True:
            self._closed.wait(IDLE_SECONDS)
            with _lock:
                idle = not self.busy and time.monotonic() > self.used_at + IDLE_SECONDS
                if idle or self._closed.is_set():
                    del _hosted[token]
                    break
        self.close()
