"""Builds an engine by its name."""

import importlib
from typing import Any

from sweep.engines.interface import Declined
from sweep.model.cells import Cells
from sweep.model.models import Engine, Limits, Model, RulesModel

# Each is imported on demand, so that a run pays only for the engines that it uses.
_CLASSES: dict[Engine, str] = {
    "python": "python.PythonSampler",
    "native": "native.sampler.NativeSampler",
    "script": "script.script_sampler.ScriptSampler",
    "exact": "play.every_way.CompilingSolver",
}
_CHOOSING: dict[Engine, str] = {
    "native": "play.engines.ChoiceSampler",
    "exact": "play.engines.ChoiceSolver",
}


def build(engine: Engine, model: Model, cells: Cells, seed: int, limits: Limits) -> Any:
    """A `Sampler`, or the `ExactSolver`. Raises Declined if that engine can't take the model."""
    if reason := model.refusals.get(engine):
        raise Declined(reason)
    classes = _CLASSES | _CHOOSING if isinstance(model, RulesModel) and model.chooses else _CLASSES
    module, _, name = classes[engine].rpartition(".")
    make = getattr(importlib.import_module(f"sweep.engines.{module}"), name)
    return make(model, limits) if engine == "exact" else make(model, cells, seed, limits)
