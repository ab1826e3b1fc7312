"""Samples a Python model by the quickest road that is right, and checks that it repeats."""

import io
import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import inf
from typing import Any, TextIO

from sweep.chance.dice import Chance
from sweep.engines.interface import Outcomes
from sweep.engines.python import Play, TrialSampler
from sweep.engines.script.data_files import Reader
from sweep.engines.script.fresh_runs import FreshRuns
from sweep.engines.script.hooks import hook, hooked
from sweep.engines.script.own_modules import TRIAL
from sweep.engines.script.roads import Roads
from sweep.errors import RuleError
from sweep.model.cells import Cells
from sweep.model.models import Limits, ScriptModel
from sweep.stats.groups import Indexes

MAX_MESSAGE = 500
_FIXES = {
    "EOFError": "no one can answer `input`; give the value in the config, or write a `trial`",
    "daemonic processes": "call the game's function under `trial:`, and sweep will use every core",
    "SystemExit: 2": "the command line is empty; call the game's function under `trial:`",
}

# A model uses what a whole process shares: `sys.modules`, `sys.stdout` and the global generators.
_ONE_AT_A_TIME = threading.RLock()


class _Nowhere(io.TextIOBase):
    """An output that still serves after a script has reconfigured, wrapped or closed it."""

    encoding, buffer = "utf-8", property(lambda self: self)
    write = staticmethod(len)
    reconfigure = close = writable = lambda *_, **__: True  # type: ignore[assignment]


class ScriptSampler(TrialSampler):
    """Repeatable only in a process that was started with PYTHONHASHSEED=0.

    `halt` takes effect between trials: to end a trial that is under way, end the process.
    """

    def __init__(
        self,
        model: ScriptModel,
        cells: Cells,
        seed: int,
        limits: Limits,
        chance: Chance | None = None,
    ) -> None:
        super().__init__(model, cells, seed, limits)
        self.model, self.script = model, model.script
        self.runs = FreshRuns(model, cells, chance or Chance())
        self.reader, self.roads = Reader(model.script.folder), Roads(self.runs, self.recorder)
        self._hooks = [*self.runs.hooks, *self.reader.hooks()]
        self.runs.tools += [value for _, _, value in self._hooks]

    def sample(
        self, which: Indexes, trials: range, seconds: float = inf, apart: bool = False
    ) -> Iterator[Outcomes]:
        self.roads.aside_seconds = 0.0
        with self.running():
            pieces = list(super().sample(which, trials, seconds, apart))
            while self.roads.must_redo():
                pieces = list(super().sample(which, trials, seconds, apart))
        for file in self.runs.modules.outside.values():
            self.reader.note(file)
        yield from pieces

    @contextmanager
    def running(self, prints: TextIO | None = None) -> Iterator[None]:
        """The context in which to make and use a player. What the model prints goes to `prints`."""
        out = prints or _Nowhere()
        streams = [(sys, "stdin", io.StringIO()), (sys, "stdout", out), (sys, "stderr", out)]
        flags = sys, "argv", [self.script.file]  # sweep's own are not the script's
        logs = hook(logging.Logger, "addHandler", _replace_handler)
        hooks = [*streams, flags, logs, *self._hooks]
        with _ONE_AT_A_TIME, hooked(hooks), self.runs.modules.installed():
            yield

    def player(self) -> Play:
        return partial(self._explaining, self.roads.play)

    def retell(self, inputs: Mapping[str, Any], state: int, prints: TextIO) -> Mapping[str, Any]:
        """Play one trial from the top, with its prints heard."""
        with self.running(prints):
            return self._explaining(self.runs.play, inputs, state)

    def _explaining(self, play: Play, inputs: Mapping[str, Any], state: int) -> Mapping[str, Any]:
        try:
            return play(inputs, state)
        except KeyboardInterrupt:
            raise
        except BaseException as fault:  # `sys.exit()` too
            raise self._explained(fault) from None

    def _explained(self, fault: BaseException) -> RuleError:
        """The fault, with the innermost line of the model's own files."""
        place, text, frames = "", str(fault), fault.__traceback__
        files = {*self.script.sources, TRIAL}
        while frames is not None:
            if (file := frames.tb_frame.f_code.co_filename) in files:
                place = f"{file}, line {frames.tb_lineno}: "
            frames = frames.tb_next
        if isinstance(fault, SyntaxError) and fault.filename in files:
            place, text = f"{fault.filename}, line {fault.lineno}: ", fault.msg
        if not isinstance(fault, RuleError):
            text = f"{type(fault).__name__}: {text}".removesuffix(": ")
        fix = next((fix for words, fix in _FIXES.items() if words in text), "")
        return RuleError(place + text[:MAX_MESSAGE], fix=fix)


def _replace_handler(_: object, logger: logging.Logger, handler: logging.Handler) -> None:
    """Or each trial would add its own, until no more files could be opened."""
    logger.handlers = [*(old for old in logger.handlers if type(old) is not type(handler)), handler]
