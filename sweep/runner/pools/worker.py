"""Does tasks in a child process, whose death costs at most one cell."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numpy as np

from sweep.engines.interface import Failure, Halted
from sweep.errors import RuleError, SweepError
from sweep.model.models import Engine
from sweep.runner.pools.process import Died, Process
from sweep.runner.schedule.tasks import Engines, Job, Result, Sampled, Solved, Task
from sweep.table.tally import Tallies

START_ATTEMPTS = 3


class Worker:
    """Serves one thread. It starts its process on first use, and again after a death."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._process: Process | None = None
        self._built: set[Engine] = set()
        self._closed = False
        self._lock = threading.Lock()

    def perform(self, task: Task) -> Result:
        with suppress(Died):
            return cast(Result, self._call(_perform, task))
        # The cause may lie outside the model, so every cell gets a second chance, alone.
        if task.apart:
            return self._list_again(task)
        parts: list[Any] = [self._alone(part) for part in task.cell_by_cell()]
        seconds = sum(part.seconds for part in parts)
        if task.engine == "exact":
            return Solved([p.answers[0] for p in parts], [p.baselines[0] for p in parts], seconds)
        tallies = Tallies.concat([part.tallies for part in parts])
        stops = np.concatenate([part.stops for part in parts])
        read = [version for part in parts for version in part.read]
        return Sampled(tallies, stops, seconds, sum(part.played for part in parts), read=read)

    def close(self) -> None:
        """From any thread: end the process now. A task under way raises Halted."""
        with self._lock:
            self._closed = True
            if process := self._process:
                process.kill()

    def _list_again(self, task: Task) -> Result:
        try:
            return cast(Result, self._call(_perform, task))
        except Died as death:
            fix = "`sweep run` names the cell and the trial"
            raise SweepError(f"the worker process died ({death}); {fix}") from None

    def _alone(self, task: Task) -> Result:
        try:
            return cast(Result, self._call(_perform, task))
        except Died as death:
            message = f"the worker process died ({death})"
        if task.engine == "exact":
            return Solved([RuleError(message)], [None])
        tallies = Tallies(self._job.model.tallied, 1)
        tallies.failures[0] = Failure(self._fatal_trial(task), message)
        return Sampled(tallies, np.array([task.trials.stop]))

    def _fatal_trial(self, task: Task) -> int:
        latest = deque([task.trials.start], maxlen=1)
        try:
            if len(task.trials) > 1:
                self._call(_play_singly, task, latest.append)
        except Died:
            return latest[0]
        return task.trials.start

    def _call(self, function: Any, task: Task, listen: Callable[[int], None] | None = None) -> Any:
        """Raises Died only for a death in the call itself: one before it is no cell's fault."""
        for _ in range(START_ATTEMPTS):
            with self._lock:
                if self._closed:
                    raise Halted
                process = self._process = self._process or Process()
            try:
                if task.engine not in self._built:
                    process.call(_build, task.engine, None if self._built else self._job)
                    self._built.add(task.engine)
                return process.call(function, task, listen=listen)
            except Died as death:
                cause, began = str(death), task.engine in self._built
                self._process, self._built = None, set()
                if began and not self._closed:
                    raise
        raise SweepError(f"the worker process died ({cause}) before its first trial, each time")


# The rest runs in the child.
_engines: Engines


def _build(engine: Engine, job: Job | None) -> None:
    global _engines
    if job is not None:
        _engines = Engines(job)
    _engines.get(engine)


def _perform(task: Task) -> Result:
    return _engines.perform(task)


def _play_singly(task: Task, announce: Callable[[int], object]) -> None:
    sampler = _engines.on(task.part).get(task.engine)
    for trial in task.trials:
        announce(trial)
        list(sampler.sample(task.which, range(trial, trial + 1)))
