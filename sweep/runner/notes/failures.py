"""Words cells, and a failed cell's error with the command that replays it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sweep.config.config import Config, Overrides
from sweep.config.mappings import DICT
from sweep.config.yaml.scalars import spell
from sweep.engines.interface import NO_TRIAL, Failure
from sweep.model.cells import Cells, Column, Scalar
from sweep.shell import command

SHOWN_VALUES = 8


def cell_name(cells: Cells, cell: int) -> str:
    dials = (f"{name}={spell(value)}" for name, value in cells.setting(cell).items())
    return ", ".join(dials) or "the only cell"


def dial_values(dial: Column) -> str:
    words = [spell(dial.shown[code]) for code in np.unique(dial.codes)[:SHOWN_VALUES].tolist()]
    count = len(np.unique(dial.codes))
    return ", ".join(words) + (f", ... ({count:,} values)" if count > SHOWN_VALUES else "")


def sampling_error(config: Config, overrides: Overrides, cell: int, failure: Failure) -> str:
    if failure.trial == NO_TRIAL:
        return failure.message
    line = "" if failure.line is None else f"{config.model.line_name(failure.line)}, "
    error = f"{line}trial {failure.trial}: {failure.message}"
    if config.file == DICT:  # there is no file to trace
        return error
    sets = {name.strip(): text for name, _, text in (s.partition("=") for s in overrides.sets)}
    for name, dial in config.cells.dials.items():
        code = dial.codes[cell]
        if dial.names and sets.get(name, "").lstrip().startswith("{"):
            # The option came from the command line, so the file doesn't know its name.
            sets[name] = spell_value({"options": {dial.names[code]: dial.values[code]}})
        else:
            sets[name] = spell(dial.shown[code])
    flags = [word for name, text in sets.items() for word in ("--set", f"{name}={text}")]
    flags += [] if overrides.seed is None else ["--seed", str(config.seed)]
    replay = command("trace", Path(config.file), *flags, "--trial", failure.trial)
    return f"{error}\n  replay: {replay}"


def spell_value(value: Any) -> str:
    """Any value of a config, as `--set` reads it back. Raises TypeError for other things."""
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's and pandas' own types
    if isinstance(value, Mapping):
        pairs = (f"{spell_value(key)}: {spell_value(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(spell_value, value))}]"
    if isinstance(value, Scalar | None):
        return "null" if value is None else spell(value)
    raise TypeError(value)
