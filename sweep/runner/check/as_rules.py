"""Tries a Python script as rules, for `sweep check`."""

import re
from dataclasses import replace

import numpy as np

from sweep.config.config import Config
from sweep.config.load import parse_config
from sweep.engines import registry
from sweep.engines.interface import Declined
from sweep.errors import SweepError
from sweep.model.models import ScriptModel
from sweep.table.provenance import recipe, stored_files

TRIED_TRIALS, TRIED_STEPS = 5, 100_000


def advice(config: Config) -> list[str]:
    """A line that says so, if it then passes the checker, plays a few trials and compiles."""
    if not isinstance(config.model, ScriptModel) or (script := config.model.script).function:
        return []
    text = re.sub(r"\bpython(?=[\"']?\s*:\s*\S+\.py)", "rules", config.resolved, count=1)
    stored = stored_files(recipe(config))
    stored = replace(stored, script=None, rules=script.sources[script.file], modules=script.sources)
    try:
        model = parse_config(text, config.file, stored=stored).model
        setting = model, config.cells, config.seed, replace(config.limits, steps=TRIED_STEPS)
        pieces = registry.build("python", *setting).sample(np.arange(1), range(TRIED_TRIALS))
        if any(piece.failures for piece in pieces):
            return []
        registry.build("native", *setting)
    except (SweepError, Declined):
        return []
    return [f"{script.file} would also compile to machine code: write `rules:` for `python:`"]
