"""Where tasks run: the interface, and this machine's threads and processes."""

import queue
import threading
import time

from joblib import Parallel, delayed

from sweep.runner.pools.worker import Worker
from sweep.runner.schedule.tasks import Engines, Result, Task

# Work that one core ends within this time is not worth starting processes for.
SMALL_JOB_SECONDS = 1.5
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
    seconds_left = 0.0

    def __init__(self) -> None:
        self._results: queue.SimpleQueue[tuple[Task, Result] | BaseException] = queue.SimpleQueue()

    def submit(self, task: Task) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Stop all work now, and leave no worker behind."""
        raise NotImplementedError

    def wait(self, seconds: float) -> tuple[Task, Result] | None:
        """A finished task and its result, if one comes in time. Raises what a task raised."""
        try:
            finished = self._results.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(finished, BaseException):
            raise finished
        return finished


class LocalPool(Pool):
    """Native code runs on threads, as it frees the GIL, and the other engines in processes.

    `Parallel` runs a loop for each core, and the loops share a queue of tasks. It can't be given
    the tasks themselves: it reads its input ahead, and a task depends on the results before it.
    No engine runs on the caller's thread, which stays free to take signals.
    """

    def __init__(self, engines: Engines, jobs: int) -> None:
        super().__init__()
        self.width, self._engines = jobs, engines
        self._tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._workers = [Worker(engines.job) for _ in range(jobs)]
        self._first_asked: float | None = None
        self._in_processes = False
        self._interpreter = threading.Lock()  # only the native engine is thread-safe
        self._thread = threading.Thread(target=self._fan_out, daemon=True)
        self._thread.start()

    def submit(self, task: Task) -> None:
        if task.engine != "native" and self._first_asked is None:
            self._first_asked = time.monotonic()
        self._tasks.put(task)

    def wait(self, seconds: float) -> tuple[Task, Result] | None:
        if self._first_asked is not None and self.width > 1:
            spent = time.monotonic() - self._first_asked
            if spent > WARM_UP_SECONDS and max(spent, self.seconds_left) > SMALL_JOB_SECONDS:
                self._in_processes = True
        return super().wait(seconds)

    def close(self) -> None:
        self._engines.halt()
        for worker in self._workers:
            worker.close()
            self._tasks.put(None)
        # Compiled code must not be running when the interpreter frees it.
        self._thread.join(HALT_SECONDS)

    def _fan_out(self) -> None:
        try:
            loops = (delayed(self._serve)(worker) for worker in self._workers)
            Parallel(self.width, backend="threading", batch_size=1)(loops)
        except BaseException as error:
            self._results.put(error)

    def _serve(self, worker: Worker) -> None:
        while (task := self._tasks.get()) is not None:
            try:
                self._results.put((task, self._perform(task, worker)))
            except BaseException as error:
                self._results.put(error)

    def _perform(self, task: Task, worker: Worker) -> Result:
        if task.engine == "native":
            return self._engines.perform(task)
        while task.engine != "script" and not self._in_processes:
            if self._interpreter.acquire(timeout=TICK_SECONDS):
                try:
                    return self._engines.perform(task)
                finally:
                    self._interpreter.release()
        return worker.perform(task)
