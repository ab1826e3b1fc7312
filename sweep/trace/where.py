"""Finds the first trial of a cell whose recorded variables satisfy an expression."""

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

import numpy as np

from sweep.chance.stream import trial_state
from sweep.config.advice import misspelt_words
from sweep.config.config import Config
from sweep.engines.interface import Declined, Sampler
from sweep.engines.python import Play, TrialSampler
from sweep.engines.registry import build
from sweep.errors import ConfigError, RuleError, SweepError, UsageError, printable
from sweep.model.kinds import Flag
from sweep.model.records import Record, recorded_names
from sweep.rules.core import cloned, is_global, load, template, variables
from sweep.rules.parse import parse_expression
from sweep.rules.syntax.snippet import Snippet

# The first trials are played singly, as a common outcome turns up before a compiler could finish.
SINGLE_TRIALS = 200


class TrialSearch:
    """A search in the config's only cell. Raises ConfigError for a bad expression."""

    def __init__(self, config: Config, where: str) -> None:
        self.config, self.where = config, where.strip()
        self._inputs, records = config.cells.inputs(0), config.model.records
        self._recorded = recorded_names(records)
        options = {name: c.names for name, c in config.cells.dials.items() if c.names is not None}
        self._formulas = {r.name: r.variable for r in records if r.value}
        names = {*filter(is_global, self._recorded), *self._formulas, *self._inputs}
        self._test = parse_expression(Snippet(self.where, "--where"), names, options)
        labels = {
            r.name: [k for k in r.kind.codes or () if isinstance(k, str)]
            for r in records
            if not r.when
        }
        if slips := misspelt_words(self._test, labels):
            raise ConfigError(*slips)
        # As in the table, a variable recorded with `when` counts only in those trials, unless the
        # expression speaks of that condition itself.
        named = self._test.reads
        asked = (r for r in records if r.name in named and not (r.test and r.test.reads & named))
        self._conditions = sorted({r.condition for r in asked if r.condition} - named)

    def first(self, trials: range, sampler: TrialSampler, play: Play) -> int:
        """The first of these trials that matches. Raises SweepError if there is none."""
        key = int(sampler.keys[0])
        for trial in self._candidates(trials):
            try:
                variables = play(self._inputs, trial_state(key, trial))
                sampler.recorder.read(variables)
            except RuleError as error:
                message = (
                    f"trial {trial} fails before any matches: {self.config.model.located(error)}"
                )
                advice = f"\nTo see why, give `--trial {trial}` in place of `--where`."
                raise SweepError(printable(message + advice)) from None
            if self._matches(variables, trial):
                return trial
        raise SweepError(
            printable(
                f"no trial from {trials.start:,} to the cell's last, {self.config.trials - 1:,}, "
                f"has {self.where}; to search further, raise `--trials`"
            )
        )

    def _matches(self, variables: Mapping[str, Any], trial: int) -> bool:
        values = self._inputs | {name: variables.get(name) for name in self._recorded}
        values |= {name: values[variable] for name, variable in self._formulas.items()}
        try:
            return all(values[c] for c in self._conditions) and bool(self._test.evaluate(values))
        except RuleError as error:
            message = f"`--where {self.where}` fails on trial {trial}: {error.message}"
            raise UsageError(printable(message)) from None

    def _candidates(self, trials: range) -> Iterator[int]:
        """In order, some trials that include every one that matches or fails."""
        yield from trials[:SINGLE_TRIALS]
        trials = trials[SINGLE_TRIALS:]
        sampler = self._native() if trials else None
        if sampler is None:
            yield from trials
            return
        while (trial := _earliest(lambda part: _flagged(sampler, part), trials)) is not None:
            yield trial
            trials = range(trial + 1, trials.stop)

    def _native(self) -> Sampler | None:
        """A compiled sampler of the rules whose first series flags a match, if one can be had."""
        config, flag = self.config, "#matches"
        body = cloned(self._test.tree.body)
        builtins = {node.id for node in ast.walk(body) if isinstance(node, ast.Name)}
        if config.model.redefines(builtins - self._test.reads):
            return None
        for node in variables(body):
            node.id = self._formulas.get(node.id, node.id)
        test = ast.BoolOp(
            ast.And(), [*(load(c, body) for c in self._conditions), body, ast.Constant(True)]
        )
        ending = template("FLAG = True if TEST else False", body, FLAG=flag, TEST=test)
        model = config.model.followed_by(
            ending, self._test.reads - self._formulas.keys(), Record(flag, Flag())
        )
        try:
            return cast(Sampler, build("native", model, config.cells, config.seed, config.limits))
        except Declined:
            return None


def _flagged(sampler: Sampler, trials: range) -> bool:
    pieces = sampler.sample(np.zeros(1, np.intp), trials)
    return any(piece.failures or piece.value[piece.series == 0].any() for piece in pieces)


def _earliest(holds_one: Callable[[range], bool], trials: range) -> int | None:
    """The first wanted trial: through stretches that double, then by halving the one with it."""
    size = 1
    while not holds_one(trials[:size]):
        trials, size = trials[size:], size * 2
        if not trials:
            return None
    trials = trials[:size]
    while half := len(trials) // 2:
        trials = trials[:half] if holds_one(trials[:half]) else trials[half:]
    return trials[0]
