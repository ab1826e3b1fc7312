"""Samples a Python model: a function that plays one trial and returns what to record."""

import inspect
import io
import numbers
import os
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from enum import Enum
from math import inf
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np

from sweep.chance.bag import Bag
from sweep.chance.dice import ONE, Chance
from sweep.chance.stream import seed_word
from sweep.engines.interface import Outcomes
from sweep.engines.python import Play, TrialSampler
from sweep.engines.recording import is_counted
from sweep.engines.script.data import reading_from
from sweep.engines.script.modules import Modules
from sweep.engines.script.snapshot import Snapshot
from sweep.errors import RuleError, did_you_mean
from sweep.model.cells import Cells
from sweep.model.models import Limits, ScriptModel
from sweep.model.records import recorded_names
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.runtime.interpreter import fresh
from sweep.stats.groups import Indexes

MAX_MESSAGE = 500

# A model uses what a whole process shares: `sys.modules`, `sys.stdout` and the global generators.
_ONE_AT_A_TIME = threading.RLock()


class ScriptSampler(TrialSampler):
    """Repeatable only in a process that was started with PYTHONHASHSEED=0.

    `halt` takes effect between trials: to end a trial that is under way, end the process.
    """

    def __init__(self, model: ScriptModel, cells: Cells, seed: int, limits: Limits) -> None:
        super().__init__(model, cells, seed, limits)
        self.script, self.records = model.script, model.records
        self.modules = Modules(model.script)
        self._recorded = recorded_names(model.records).union(
            *(record.test.reads for record in model.records if record.test)
        )
        # One entry at most, in a list so that samplers of other cells share it.
        self._loaded: list[tuple[Callable[..., Any], Snapshot]] = []

    def sample(
        self, which: Indexes, trials: range, seconds: float = inf, apart: bool = False
    ) -> Iterator[Outcomes]:
        pieces = super().sample(which, trials, seconds, apart)
        while True:
            with self.running():
                piece = next(pieces, None)
            if piece is None:
                return
            yield piece

    @contextmanager
    def running(self, prints: TextIO | None = None) -> Iterator[None]:
        """The context in which to make and use a player. What the model prints goes to `prints`."""
        with (
            _ONE_AT_A_TIME,
            open(os.devnull, "w", encoding="utf-8", errors="replace") as nowhere,
            self.modules.installed(),
            reading_from(self.script.folder),
        ):
            saved = sys.argv, sys.stdin, sys.stdout, sys.stderr
            sys.argv = [self.script.file]  # sweep's own flags are not the script's
            sys.stdin, sys.stdout, sys.stderr = io.StringIO(), prints or nowhere, prints or nowhere
            try:
                yield
            finally:
                sys.argv, sys.stdin, sys.stdout, sys.stderr = saved

    def player(self, chance: Chance | None = None) -> Play:
        chance = chance or Chance()
        try:
            function, snapshot = self._load()
            call = _caller(function, _rng(chance), [*self.cells.constants, *self.cells.varying()])
        except KeyboardInterrupt:
            raise
        except BaseException as fault:
            return _failing(self._explain(fault).message)

        def play(inputs: Mapping[str, Any], state: int) -> Mapping[str, Any]:
            chance.stream.state = state
            try:
                snapshot.restore()
                self._seed_globals(state)
                return self._results(call(inputs), inputs)
            except KeyboardInterrupt:
                raise
            except BaseException as fault:  # `sys.exit()` too
                raise self._explain(fault) from None

        return play

    def _load(self) -> tuple[Callable[..., Any], Snapshot]:
        if not self._loaded:
            self._seed_globals(seed_word(self.seed))
            main, name = self.modules.load(), self.script.function
            if not callable(function := getattr(main, name, None)):
                hint = did_you_mean(name, [n for n, v in vars(main).items() if callable(v)])
                raise RuleError(f"there is no function `{name}`; {hint or 'define it'}")
            self._loaded.append((function, Snapshot(self.modules.loaded())))
        return self._loaded[0]

    def _seed_globals(self, state: int) -> None:
        random.seed(state)
        if self.modules.uses_packages:
            # The extra 1 keeps NumPy from giving the same numbers as `random` for this seed.
            np.random.seed((state >> 32, state & 0xFFFFFFFF, 1))

    def _results(self, returned: Any, inputs: Mapping[str, Any]) -> dict[str, Any]:
        function = self.script.function
        if not isinstance(returned, Mapping):
            kind = "None" if returned is None else f"a value of type {type(returned).__name__}"
            example = f'{{"{self.records[0].name}": ...}}'
            raise RuleError(f"{function}() must return a dict such as {example}, not {kind}")
        results = {name: _plain(returned[name]) for name in self._recorded if name in returned}

        def require(names: Iterable[str]) -> None:
            for name in sorted(set(names) - results.keys()):
                hint = did_you_mean(name, map(str, returned)) or "add it, or don't record it"
                raise RuleError(f"{function}() returned no `{name}`; {hint}")

        for record in self.records:
            if (name := record.condition) and record.test:
                try:
                    results[name] = record.test.evaluate({**inputs, **results})
                except RuleError as error:
                    require(record.test.reads - inputs.keys())
                    raise RuleError(f"`when: {record.when}` fails: {error.message}") from None
            elif name and name not in results:
                require({name} - inputs.keys())
                results[name] = inputs[name]
            if record.name not in results and is_counted(record, results):
                require([record.name])
        return results

    def _explain(self, fault: BaseException) -> RuleError:
        """The fault, with the innermost line of the model's own files."""
        place, text, frames = self.script.file, str(fault), fault.__traceback__
        while frames is not None:
            if (file := frames.tb_frame.f_code.co_filename) in self.script.sources:
                place = f"{file}, line {frames.tb_lineno}"
            frames = frames.tb_next
        if isinstance(fault, SyntaxError) and fault.filename in self.script.sources:
            place, text = f"{fault.filename}, line {fault.lineno}", fault.msg
        if not isinstance(fault, RuleError):
            text = f"{type(fault).__name__}: {text}".removesuffix(": ")
        return RuleError(f"{place}: {text[:MAX_MESSAGE]}")


def _failing(message: str) -> Play:
    def play(inputs: Mapping[str, Any], state: int) -> Mapping[str, Any]:
        raise RuleError(message)

    return play


def _caller(
    function: Callable[..., Any], rng: object, names: list[str]
) -> Callable[[Mapping[str, Any]], Any]:
    """Calls the function with `rng`, and with copies of the inputs that its signature names."""
    parameters = list(inspect.signature(function).parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    first = [p.name for p in named[:1] if p.name not in names]
    given = dict.fromkeys(["rng"] if any(p.name == "rng" for p in named) else first, rng)
    for p in named:
        if p.default is p.empty and p.name not in (*given, *names):
            hint = did_you_mean(p.name, names) or "add it to the config, or give it a default"
            raise RuleError(
                f"the function takes `{p.name}`, which is no dial, constant or derived name; {hint}"
            )
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)
    wanted = [n for n in names if n not in given and (takes_all or n in {p.name for p in named})]
    by_position = [p for p in named if p.kind is p.POSITIONAL_ONLY]

    def call(inputs: Mapping[str, Any]) -> Any:
        arguments = {name: fresh(inputs[name]) for name in wanted} | given
        return function(*[arguments.pop(p.name, p.default) for p in by_position], **arguments)

    return call


class _Rng(SimpleNamespace):
    """The rules' chance functions, and a `Bag` that draws from the same stream."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"rng has no `{name}`; it offers {', '.join(sorted(vars(self)))}")

    def __deepcopy__(self, _: object) -> "_Rng":
        return self  # a copied game goes on rolling the trial's dice


def _rng(chance: Chance) -> _Rng:
    draw = _taking_numpy(chance.draw)

    class DrawnBag(Bag):
        __slots__ = ()

        def draw(self, n: int = ONE) -> Any:
            return draw(self) if n is ONE else draw(self, n)

        def add(self, token: Any, n: int = 1) -> None:
            super().add(_from_numpy(token), _from_numpy(n))

        def extend(self, tokens: Any) -> None:
            super().extend(_from_numpy(tokens))

    functions = (name for name, signature in FUNCTIONS.items() if signature.chance)
    return _Rng(Bag=DrawnBag, **{name: _taking_numpy(getattr(chance, name)) for name in functions})


def _taking_numpy(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **named: Any) -> Any:
        try:
            return function(*args, **named)
        except RuleError:  # a refused call has drawn nothing, so it is safe to try again
            return function(*map(_from_numpy, args), **{k: _from_numpy(named[k]) for k in named})

    return call


def _from_numpy(value: Any) -> Any:
    return value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value


def _plain_key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_plain_key, key))
    return key.name if isinstance(key, Enum) else _from_numpy(key)


def _plain(value: Any) -> Any:
    """A result in the rules' own types."""
    if type(value) in (int, float, bool, str):
        return value
    value = _from_numpy(value)
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {_plain_key(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (set, frozenset)):
        return set(map(_plain_key, value))
    if isinstance(value, (numbers.Real, Decimal)) and not isinstance(value, int):
        return float(value)
    return value
