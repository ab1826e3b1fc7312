"""Where tasks run: the interface, and this machine's threads and processes."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from joblib.parallel import ThreadingBackend

from sweep.engines.interface import Halted
from sweep.model.models import Engine
from sweep.runner.schedule.tasks import Engines, Result, Task

if TYPE_CHECKING:
    from sweep.runner.pools.worker import Worker

# Work that one core ends within this time is not worth starting processes for.
PATIENCE_SECONDS = 1.5
# The speed of the first moments is no guide to how long the work will take.
WARM_UP_SECONDS = 0.2
HALT_SECONDS = 1.0
# On Windows, a wait can't be interrupted, so none is long.
TICK_SECONDS = 0.1


class Pool:
    """Takes tasks, and gives their results in any order. `width` of them run at once."""

    width: int
    # Long enough to hide the cost of handing a task out, short enough to lose little to a kill.
    task_seconds = 0.25
    # The caller's estimate of the work that it has yet to submit, in seconds of one core.
    outlook = 0.0

    def __init__(self) -> None:
        self._results: queue.SimpleQueue[tuple[Task, Result | BaseException]] = queue.SimpleQueue()

    def submit(self, task: Task) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Stop all work now, and leave no worker behind."""
        raise NotImplementedError

    def wait(self, seconds: float) -> tuple[Task, Result] | None:
        """A finished task and its result, if one comes in time. Raises what the task raised."""
        try:
            task, result = self._results.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(result, BaseException):
            raise result
        return task, result


class LocalPool(Pool):
    """Native code runs on threads, as it frees the GIL, and the other engines in processes.

    Until a process is ready, a thread stands in for it, so a small job never waits for one.
    No engine runs on the caller's thread, which stays free to take signals.
    """

    def __init__(self, engines: Engines, jobs: int) -> None:
        super().__init__()
        self.width, self._engines = jobs, engines
        self._threads = ThreadingBackend()
        self._threads.configure(max(jobs, 2))  # joblib would run a pool of one on this thread
        self._slots = threading.Semaphore(jobs)
        self._backlog: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._workers: list[Worker] = []
        self._first_asked: float | None = None
        self._waiting_for: Engine = "python"
        self._relieved = threading.Event()
        self._closed = False
        self._busy = 0
        self._change = threading.Condition()

    def submit(self, task: Task) -> None:
        if task.engine == "native":
            self._threads.submit(partial(self._do_here, task))
            return
        if self._first_asked is None:
            self._first_asked = time.monotonic()
            if task.engine != "script":
                _start(self._stand_in)
        self._backlog.put(task)
        self._waiting_for = task.engine

    def wait(self, seconds: float) -> tuple[Task, Result] | None:
        self._hire()
        return super().wait(seconds)

    def close(self) -> None:
        self._closed = True
        self._engines.halt()
        for _ in range(len(self._workers) + 1):
            self._backlog.put(None)
        for worker in self._workers:
            worker.close()
        with self._change:
            # Compiled code must not be running when the interpreter frees it.
            self._change.wait_for(lambda: not self._busy, HALT_SECONDS)
        self._threads.terminate()

    def _hire(self) -> None:
        """Start a process for each task that is waiting, where that is worth while."""
        if self._first_asked is None:
            return
        waited = time.monotonic() - self._first_asked
        lengthy = waited > WARM_UP_SECONDS and max(waited, self.outlook) > PATIENCE_SECONDS
        if self._waiting_for != "script" and not (lengthy and self.width > 1):
            return
        for _ in range(min(self._backlog.qsize(), self.width - len(self._workers))):
            from sweep.runner.pools.worker import Worker

            self._workers.append(Worker(self._engines.job))
            _start(partial(self._serve, self._workers[-1], self._waiting_for))

    def _stand_in(self) -> None:
        while (task := self._backlog.get()) is not None:
            if self._relieved.is_set():
                self._backlog.put(task)
                return
            self._do_here(task)

    def _serve(self, worker: "Worker", engine: Engine) -> None:
        if engine != "script":
            # A failure here comes up again with the first task, which reports it.
            with contextlib.suppress(Exception):
                worker.prepare(engine)
        self._relieved.set()
        while (task := self._backlog.get()) is not None:
            self._do(worker.perform, task)

    def _do_here(self, task: Task) -> None:
        with self._change:
            self._busy += 1
        self._do(self._engines.perform, task)
        with self._change:
            self._busy -= 1
            self._change.notify_all()

    def _do(self, perform: Callable[[Task], Result], task: Task) -> None:
        try:
            with self._slots:
                if self._closed:
                    raise Halted
                self._results.put((task, perform(task)))
        except BaseException as error:
            self._results.put((task, error))


def _start(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
