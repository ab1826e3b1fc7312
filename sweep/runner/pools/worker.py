"""A worker process: it never outlives its parent, and its death costs at most one cell.

Each has a pipe of its own, where an executor's workers share a queue. That is how a death is
pinned on one task while the other workers carry on.
"""

import contextlib
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from multiprocessing import Pipe, resource_tracker
from typing import Any, cast

import numpy as np
from joblib.externals.loky.backend.process import LokyProcess

from sweep.engines.interface import Declined, Failure, Halted, Outcomes
from sweep.errors import RuleError, SweepError
from sweep.model.models import Engine
from sweep.runner.schedule.tasks import Engines, Job, Result, Sampled, Solved, Task
from sweep.table.tally import Tallies

START_ATTEMPTS = 3
POLL_SECONDS = 0.2

# String hashing is pinned for Python models. The working folder stays off the path while Python
# starts, where a designer's `random.py` would hide the library's.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONSAFEPATH": "1"}
# The workers already fill the cores.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


class _Died(Exception):
    """The process ended without answering. The message says how."""


class Worker:
    """Does one thread's tasks in another process, which it starts again when need be."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._process: Any = None
        self._pipe: Any = None
        self._ready: set[Engine] = set()
        self._trial = 0
        self._closed = False
        self._lock = threading.Lock()

    def prepare(self, engine: Engine) -> None:
        """Wait until the process is running, with this engine built."""
        for attempts_left in reversed(range(START_ATTEMPTS)):
            if engine in self._ready:
                return
            try:
                if self._process is None:
                    self._start()
                    self._ask("job", self._job)
                self._ask("build", engine)
                self._ready.add(engine)
            except _Died as death:
                if not attempts_left:
                    raise SweepError(f"{death} before its first trial, each time") from None

    def perform(self, task: Task) -> Result:
        with contextlib.suppress(_Died):
            return self._attempt(task)
        # The cause may lie outside the model, so every cell gets a second chance, alone.
        parts = [self._alone(part) for part in task.cell_by_cell()]
        seconds = sum(part.seconds for part in parts)
        if task.engine == "exact":
            return Solved([cast(Solved, part).answers[0] for part in parts], seconds)
        sampled = cast(list[Sampled], parts)
        tallies = Tallies.concat([part.tallies for part in sampled])
        return Sampled(tallies, task.trials.stop, seconds, sum(part.played for part in sampled))

    def close(self) -> None:
        """From any thread: end the process now. A task under way raises Halted."""
        self._closed = True
        self._end()

    def _attempt(self, task: Task) -> Result:
        self.prepare(task.engine)
        return cast(Result, self._ask("perform", task))

    def _alone(self, task: Task) -> Result:
        try:
            return self._attempt(task)
        except _Died as death:
            message = str(death)
        if task.engine == "exact":
            return Solved([RuleError(message)])
        tallies, nothing = Tallies(self._job.model.series, 1), np.empty(0, np.int64)
        failures = {0: Failure(self._fatal_trial(task), message)}
        tallies.add(Outcomes(nothing, nothing, np.empty(0), nothing, 0, failures))
        return Sampled(tallies, task.trials.stop)

    def _fatal_trial(self, task: Task) -> int:
        self._trial = task.trials.start
        if len(task.trials) > 1:
            self.prepare(task.engine)
            try:
                self._ask("step", task)
            except _Died:
                return self._trial
        return task.trials.start

    def _ask(self, order: str, argument: object) -> object:
        process, pipe = self._process, self._pipe
        with contextlib.suppress(EOFError, OSError):
            pipe.send((order, argument))
            while process is not None:
                # A model's own children can hold the pipe open after the worker has died.
                if not pipe.poll(POLL_SECONDS):
                    if process.is_alive() or pipe.poll():
                        continue
                    break
                kind, value = pipe.recv()
                if kind == "done":
                    return value
                if kind == "raised":
                    raise value
                self._trial = value
        if process is not None:
            process.join(POLL_SECONDS)  # so that the status is its own, and not the kill's
        self._end()
        if self._closed:
            raise Halted
        raise _Died(f"the worker process died ({_cause(process.exitcode)})")

    def _start(self) -> None:
        with self._lock:
            if self._closed:
                raise Halted
            threads = {name: os.environ.get(name, "1") for name in _THREAD_COUNTS}
            try:
                self._pipe, theirs = Pipe()
                process = LokyProcess(
                    target=_serve, args=(theirs,), daemon=True, env=ENVIRONMENT | threads
                )
                with theirs, _interrupts_held():
                    process.start()
            except OSError as error:
                raise SweepError(f"can't start a worker: {error}; try a lower --jobs") from None
            self._process = process

    def _end(self) -> None:
        with self._lock:
            process, self._process, self._ready = self._process, None, set()
            if process is not None and process.is_alive():
                with contextlib.suppress(OSError):
                    os.kill(process.pid, _KILL)
                process.join()


def _cause(status: int | None) -> str:
    if status is None or status >= 0:
        return f"exit status {status}"
    return "killed, perhaps for lack of memory" if -status == _KILL else f"signal {-status}"


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits the mask, so that a Ctrl-C while it starts prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Any) -> None:
    """The worker process's whole life."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    orders: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, orders), daemon=True).start()
    engines = Engines(orders.get()[1])
    reply: tuple[str, object] = ("done", None)
    with contextlib.suppress(OSError):
        while True:
            pipe.send(reply)
            reply = _obey(engines, pipe, *orders.get())


def _obey(engines: Engines, pipe: Any, order: str, argument: Any) -> tuple[str, object]:
    try:
        if order == "perform":
            return "done", engines.perform(argument)
        if order == "step":
            engines.step_through(argument, lambda trial: pipe.send(("trial", trial)))
        else:
            engines.get(argument)
        return "done", None
    except (SweepError, Declined) as error:
        return "raised", error
    except MemoryError:
        os._exit(1)
    except Exception:
        return "raised", RuntimeError(f"in a worker process:\n{traceback.format_exc()}")


def _listen(pipe: Any, orders: "queue.SimpleQueue[tuple[str, Any]]") -> None:
    # However the parent ends, even by SIGKILL, the system closes its end of the pipe.
    try:
        while True:
            orders.put(pipe.recv())
    finally:
        os._exit(1)
