"""Turns dice text or an expression into a config, and gets its figures."""

import json
import keyword
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from sweep.chance.notation import terms
from sweep.config.config import Config, Overrides, Stored
from sweep.config.load import parse_config
from sweep.engines.interface import Failure
from sweep.engines.registry import build
from sweep.errors import ConfigError, LineError, Place, Problem, RuleError, UsageError, printable
from sweep.rules.syntax.snippet import Snippet
from sweep.rules.syntax.trees import read_tree
from sweep.runner.evaluate import evaluate
from sweep.runner.notes.failures import cell_name
from sweep.runner.notes.progress import Progress
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.session import Options, Session

TRIALS = 100_000
RECORD = "the_outcome"
SOURCE = "odds"  # what errors call the text

# Quoted text, to skip; or one term of dice text, whose details `terms` checks.
_DICE = re.compile(
    r"""'[^']*'|"[^"]*"|(?<![\w.])(?P<dice>\d*d(?:\d+|f|%)(?:!(?!=)(?:\s*[<>]=?\s*\d+|\d+)?)?"""
    r"(?:(?:kh|kl|dh|dl|k)\d*)?(?:cs(?:[<>]=?|=)-?\d+)?)(?![\w(])",
    re.IGNORECASE,
)

# Anything but a number is counted as the key of a record with `per`.
Form = Literal["flag", "number", "list", "other"]
KEYS: dict[Form, str] = {"list": f"tuple({RECORD})", "other": RECORD}


@dataclass(frozen=True)
class Odds:
    """A row of figures for each cell."""

    form: Form
    config: Config
    figures: pa.Table


def answer(text: str, overrides: Overrides, progress: Progress) -> Odds:
    """Raises UsageError for a text that can't be read, or that fails."""
    names = list(dict.fromkeys(one.partition("=")[0].strip() for one in overrides.sets))
    code = _as_code(" ".join(text.splitlines()).strip(), names)
    config = _config(code, names, overrides, "number")
    form = _form(config)
    if form not in KEYS:
        odds, status = _evaluated(form, config, progress)
    if form in KEYS or status.failed.count:  # only some of its outcomes may be numbers
        form = form if form in KEYS else "other"
        odds, status = _evaluated(form, _config(code, names, overrides, form), progress)
    if status.failed.count:
        raise _failure(odds.config, *status.failed.first[0])
    return odds


def _failure(config: Config, cell: int, error: str) -> UsageError:
    at = f"at {cell_name(config.cells, cell)}: " * bool(config.cells.dials)
    return UsageError(printable(at + error))


def _as_code(text: str, names: Collection[str]) -> str:
    """The text as an expression of the rules language, in which dice text is a call of `roll`."""

    def rolled(match: re.Match[str]) -> str:
        if not match["dice"] or match["dice"] in names:
            return match[0]
        try:
            terms(match["dice"])
        except RuleError as error:
            place = Place(SOURCE, 1, match.start() + 1, text)
            raise ConfigError(Problem(error.cause, place, error.fix)) from None
        return f'roll("{match["dice"]}")'

    if not text:
        raise UsageError("give dice text or an expression, as in: sweep odds 4d6kh3")
    if not names:
        with suppress(RuleError):  # dice text alone may hold spaces
            terms(text)
            return f"roll({text!r})"
    code = _DICE.sub(rolled, text)
    try:
        read_tree(Snippet(code, SOURCE), "eval")  # so that its brackets can't pair with ours
    except ConfigError as error:
        forms = 'dice text looks like 4d6kh3+2, and an expression like "max(d20, d20) >= 15"'
        raise ConfigError(*(replace(p, fix=f"{p.fix}; {forms}") for p in error.problems)) from None
    return code


def _config(code: str, names: Collection[str], overrides: Overrides, form: Form) -> Config:
    modules = (name for name in ("math", "random") if f"{name}." in code and name not in names)
    imports = "".join(f"import {name}; " for name in modules)
    rules, kind = f"{imports}{RECORD} = (\n{code}\n)", "number"
    if form in KEYS:
        kind = "{kind: flag, per: value}"
        rules += f"\n{RECORD} = {{{KEYS[form]}: True}}"
    text = f"""\
model: {{rules: {SOURCE}.py, record: {{{RECORD}: {kind}}}}}
dials: {json.dumps(dict.fromkeys(names, 0), ensure_ascii=False)}
method: auto
trials: {TRIALS}
"""
    try:
        return parse_config(text, SOURCE, overrides, Stored(rules=rules))
    except ConfigError as error:
        raise ConfigError(*(_in_the_text(one, names) for one in error.problems)) from None


def _in_the_text(problem: Problem, names: Collection[str]) -> Problem:
    """Without the lines of the config and the rules that the user never wrote."""
    place = problem.place
    if place is None or place.file != f"{SOURCE}.py":
        return replace(problem, place=None) if place and place.file == SOURCE else problem
    name = re.match(r"[^\W\d]\w*\b(?!\s*[(.])", place.text[place.column - 1 :])
    if name and name[0] not in names and not keyword.iskeyword(name[0]):
        fix = f"give it values, as with `--set {name[0]}=1..5`"
        count, _, sides = name[0].rpartition("d")
        if count in names and sides.isdigit():
            fix = f"dice text takes only numbers, so write `roll({count}, {sides})`"
        problem = replace(problem, fix=fix)
    return replace(problem, place=replace(place, file=SOURCE, line=1))


def _form(config: Config) -> Form:
    """By one trial of the first cell."""
    sampler = build("python", config.model, config.cells, config.seed, config.limits)
    try:
        value = sampler.player()(config.cells.inputs(0), 0)[RECORD]
    except RuleError as error:
        raise _failure(config, 0, error.message) from None
    forms: dict[type, Form] = {bool: "flag", int: "number", float: "number", list: "list"}
    return forms.get(type(value), "other")


def _evaluated(form: Form, config: Config, progress: Progress) -> tuple[Odds, Status]:
    cells, status = np.arange(len(config.cells)), Status()
    with progress, _Session(config, Options(), once=True) as session:
        plan = Plan(config.method, config.trials)
        parts = evaluate(
            session, cells, plan, None, status, lambda s: progress.update(len(cells), s)
        )
        figures = pa.concat_tables(part for _, part in parts)
    return Odds(form, config, figures), status


class _Session(Session):
    """There is no line to name, and no file to trace."""

    def located(self, error: LineError) -> str:
        return error.message

    def error(self, cell: int, failure: Failure) -> str:
        return failure.message
