"""Tells the story of one trial: the very one that the table counted."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from sweep.chance.stream import trial_state
from sweep.config.config import Config
from sweep.engines.recording import is_counted, keyed_entries
from sweep.engines.registry import build
from sweep.errors import RuleError, printable
from sweep.rules.values.describing import display
from sweep.runner.notes.failures import cell_name
from sweep.runner.one_cell import require_one_cell
from sweep.trace.rules_narrator import narrate_rules
from sweep.trace.script_narrator import in_model_process, narrate_script
from sweep.trace.transcript import Detail, Say
from sweep.trace.where import TrialSearch

_NARRATORS: dict[str, Any] = {"python": narrate_rules, "script": narrate_script}


def trace(
    config: Config, trial: int, where: str | None, say: Say, detail: Detail = "usual"
) -> bool:
    """Narrate that trial of the config's only cell, or the first from there on that fits `where`.

    Gives whether the trial ended without failing.
    """
    require_one_cell(config, "a trace follows")
    search = None if where is None else TrialSearch(config, where)
    tell = partial(_tell, config, trial, search, detail)
    return tell(say) if config.model.hermetic else in_model_process(tell, say)


def _tell(config: Config, trial: int, search: TrialSearch | None, detail: Detail, say: Say) -> bool:
    engine = config.model.reference
    sampler = build(engine, config.model, config.cells, config.seed, config.limits)
    if search is not None:
        with sampler.running():
            trial = search.first(range(trial, config.trials), sampler, sampler.player())
    for line in _heading(config, trial, search):
        say(printable(line))
    say("")
    state = trial_state(int(sampler.keys[0]), trial)
    try:
        variables = _NARRATORS[engine](sampler, config.cells.inputs(0), state, say, detail)
        sampler.recorder.read(variables)
    except RuleError as error:
        say(printable(f"\nThe trial failed: {config.model.located(error)}"))
        return False
    say(recorded(config, variables))
    return True


def _heading(config: Config, trial: int, search: TrialSearch | None) -> Iterator[str]:
    yield f"Trial {trial} of {cell_name(config.cells, 0)} (seed {config.seed})"
    if config.model.rules_file:
        yield f"The lines are those of {config.model.rules_file}."
    if search is not None:
        yield f"It is the first found with {search.where}."
    if config.method == "exact":
        yield "This config is solved exactly, so its table counts no trials."
    elif trial >= config.trials:
        yield f"A run of {config.trials:,} trials stops before this one."
    elif config.method == "auto":
        yield "The table counts it only if this cell's `method` is sample."
    elif config.precision:
        yield "With `precision`, the table counts it only if the cell's `trials` got this far."


def recorded(config: Config, variables: Mapping[str, Any]) -> str:
    return printable("\n  ".join(["\nRecorded:", *_recorded(config, variables)]))


def _recorded(config: Config, variables: Mapping[str, Any]) -> Iterator[str]:
    for record in config.model.records:
        if not is_counted(record, variables):
            yield f"{record.name} is not counted, as {record.when} is false"
            continue
        line = f"{record.name} = {display(variables[record.variable])}"
        if record.condition and record.per:
            line += f", of which these count: {display(dict(keyed_entries(record, variables)))}"
        elif record.size and isinstance(
            condition := variables.get(record.condition or ""), (list, tuple)
        ):
            line += f", counted where {record.when} is true: {display(condition)}"
        yield line
