"""Which engine samples a model, and why."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property

from sweep.engines.interface import Declined
from sweep.errors import UsageError, printable
from sweep.model.models import Engine
from sweep.runner.pools.local import TICK_SECONDS
from sweep.runner.schedule.tasks import Engines

ENGINES = ("auto", "native", "python")


class EngineSelection:
    """Nothing is compiled until a cell needs it, unless the native engine was demanded.

    Once `sampler` has been read, `fallback` says why the native engine declined, if it did.
    """

    def __init__(self, engines: Engines, asked: str, note: Callable[[str], None]) -> None:
        self.engines, self._asked, self._note = engines, asked, note
        self.fallback: Declined | None = None
        if asked == "native" and self.sampler != "native":
            why = self.fallback or engines.job.model.refusals["native"]
            raise UsageError(
                printable(f"the native engine can't run this model: {why}; leave out `--engine`")
            )

    @cached_property
    def sampler(self) -> Engine:
        model = self.engines.job.model
        if self._asked == "python" or "native" in model.refusals:
            return model.reference
        self.fallback = self._declines("native")
        if self.fallback and self._asked == "auto":
            self._note(f"these rules run on the slower python engine: {self.fallback}")
        return "python" if self.fallback else "native"

    def exact_declines(self) -> Declined | None:
        """Why the exact engine can take no cell at all, if that is so."""
        return self._declines("exact")

    def _declines(self, engine: Engine) -> Declined | None:
        # Long rules take LLVM seconds, during which the thread that called it takes no signal.
        builder = ThreadPoolExecutor(1)
        building = builder.submit(self.engines.get, engine)
        builder.shutdown(wait=False)
        while not wait([building], TICK_SECONDS).done:
            pass
        try:
            building.result()
        except Declined as declined:
            return declined
        return None
