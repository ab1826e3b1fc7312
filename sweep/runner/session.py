"""One config's engines and workers, which any number of evaluations may use in turn."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from joblib import cpu_count

from sweep.config.config import Config, Overrides
from sweep.engines.interface import Declined, Failure, Halted
from sweep.errors import LineError, UsageError, printable
from sweep.model.models import Engine
from sweep.runner.notes.failures import sampling_error
from sweep.runner.pools.local import TICK_SECONDS, LocalPool, Pool
from sweep.runner.quick import NOTICED_SECONDS, is_quicker_uncompiled
from sweep.runner.schedule.batch import Pace
from sweep.runner.schedule.tasks import Engines, Job, Part

ENGINES = ("auto", "native", "python")
MAX_JOBS = 1024
FIRST_NATIVE_TRIALS = 4096


@dataclass(frozen=True)
class Options:
    """How to run a config. None of these can change a figure.

    `overrides` are those already applied to it, which a failed cell's replay command repeats.
    """

    out: Path | None = None
    jobs: int | None = None
    fresh: bool = False
    engine: str = "auto"
    cluster: str | None = None
    overrides: Overrides = Overrides()  # noqa: RUF009 - it is frozen
    needs_figures: bool = False  # if every cell fails, the run does too, and writes no table

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise UsageError(f"the engine must be auto, native or python, not {self.engine!r}")
        if self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS:
            raise UsageError(f"jobs must be from 1 to {MAX_JOBS}; leave it out to use every core")

    @property
    def cores(self) -> int:
        return self.jobs or int(cpu_count())


class Session:
    """A context, whose workers end on its exit.

    Nothing is compiled until a cell needs it, unless the native engine was demanded.
    Once `sampler` has been read, `fallback` says why the native engine declined, if it did.
    A `job` takes the place of the config's own, and begins with the same cells.
    If it is to play the config's cells just `once`, it compiles only where that saves time.
    `busy` is told of a long wait, in place of `note`.
    """

    def __init__(
        self,
        config: Config,
        options: Options,
        note: Callable[[str], None] = lambda _: None,
        job: Job | None = None,
        once: bool = False,
        busy: Callable[[str], None] | None = None,
    ) -> None:
        self.once, self._busy = once, busy or note
        self.config, self._options, self._note = config, options, note
        self._engines = Engines(job or Job.of(config))
        self.fallback: Declined | None = None
        self.solving = Pace()
        self.part: Part | None = None
        if options.engine == "native" and self.sampler != "native":
            model = config.model
            why = model.located(self.fallback) if self.fallback else model.refusals["native"]
            raise UsageError(
                printable(f"the native engine can't run this model: {why}; leave out `--engine`")
            )

    def __enter__(self) -> Self:
        self.pool = _pool(self._engines, self._options)
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()

    def turn_to(self, config: Config) -> None:
        """Evaluate this config's cells from now on. Its model, constants and seed are the same."""
        if config.method != "exact" and self.sampler == "native":
            del self.sampler  # it may decline a value of these cells
        job, number = Job.of(config), self.part.number + 1 if self.part else 0
        self.config = config
        self.part = Part(number, replace(job.cells, constants={}), job.partners)

    def cancel(self) -> None:
        """From any thread: make the running evaluation, and every later one, raise Halted."""
        self._engines.halt()

    def raise_if_cancelled(self) -> None:
        if self._engines.halted:
            raise Halted

    @cached_property
    def sampler(self) -> Engine:
        if self._options.engine == "python" or "native" in self.config.model.refusals:
            return self.config.model.reference
        if self.once and self._options.engine == "auto" and is_quicker_uncompiled(self.config):
            return "python"
        self.fallback = self._declines("native")
        if self.fallback and self._options.engine == "auto":
            why = self.located(self.fallback)
            self._note(f"these rules run on the slower python engine: {why}")
        return "python" if self.fallback else "native"

    @cached_property
    def sampling(self) -> Pace:
        return Pace(FIRST_NATIVE_TRIALS if self.sampler == "native" else 1)

    @cached_property
    def exact_declines(self) -> Declined | None:
        """Why the exact engine can take no cell at all, if that is so."""
        return self._declines("exact")

    def located(self, error: LineError) -> str:
        return self.config.model.located(error)

    def error(self, cell: int, failure: Failure) -> str:
        return sampling_error(self.config, self._options.overrides, cell, failure)

    def _declines(self, engine: Engine) -> Declined | None:
        # Long rules take LLVM seconds, during which the thread that called it takes no signal.
        builder = ThreadPoolExecutor(1)
        building = builder.submit(self._engines.on(self.part).get, engine)
        builder.shutdown(wait=False)
        noticed = time.monotonic() + NOTICED_SECONDS if engine == "native" else math.inf
        while not wait([building], TICK_SECONDS).done:
            self.raise_if_cancelled()
            if time.monotonic() > noticed:
                self._busy("compiling the rules...")
                noticed = math.inf
        try:
            building.result()
        except Declined as declined:
            return declined
        return None


def _pool(engines: Engines, options: Options) -> Pool:
    if options.cluster is None:
        return LocalPool(engines, options.cores)
    from sweep.runner.pools.cluster import ClusterPool

    return ClusterPool(options.cluster, engines.job)
