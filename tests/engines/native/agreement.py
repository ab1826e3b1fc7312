"""Compares the native engine with the python engine, trial by trial."""

from dataclasses import dataclass

import numpy as np

from sweep.engines.python import PythonSampler
from sweep.engines.registry import build
from sweep.model.models import Limits
from tests.models import counted

LIMITS = Limits()


@dataclass
class Agreement:
    finished: int = 0
    replayed: int = 0
    failed: int = 0


def compare(model, cells, trials=10, limits=LIMITS):
    """Asserts that they agree, and says how the trials ended."""
    native = build("native", model, cells, 0, limits)
    python = PythonSampler(model, cells, 0, limits)
    seen = Agreement()
    for trial in range(trials):
        one = range(trial, trial + 1)
        counts, failures = counted(python, cells, one)
        assert counted(native, cells, one) == (counts, failures), f"trial {trial}"
        seen.failed += len(failures)
        for piece in native.sample(np.arange(len(cells)), one):
            seen.finished += piece.trials
            seen.replayed += piece.replayed
    # Together, trials share one set-up, which each must get back as it was.
    assert counted(native, cells, range(trials)) == counted(python, cells, range(trials))
    return seen
