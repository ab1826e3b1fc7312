"""Whether a run is so short that the python engine would finish it before it could be compiled."""

import threading
import time

import numpy as np

from sweep.config.config import Config
from sweep.engines.interface import Halted
from sweep.engines.native.compiler.driver import is_compiled
from sweep.engines.registry import build
from sweep.model.models import RulesModel

NOTICED_SECONDS = 1.0
PROBED_CELLS, PROBED_TRIALS = 4, 5


def is_quicker_uncompiled(config: Config) -> bool:
    """Judged by a few trials, which take at most a tenth of the time that they may save."""
    model, cells = config.model, len(config.cells)
    if not isinstance(model, RulesModel) or model.chooses:
        return False
    if is_compiled(model.played, model.records, config.cells):
        return False
    size = model.played.analysis.size
    wait = min(size / 700, 3 + size / 6000)  # on a laptop; long rules are compiled more simply
    if wait < NOTICED_SECONDS:
        return False
    which = np.sort(np.random.default_rng(0).choice(cells, min(cells, PROBED_CELLS), replace=False))
    trials = range(min(config.trials, PROBED_TRIALS))
    share = len(which) * len(trials) / (cells * config.trials)
    sampler = build("python", model, config.cells, config.seed, config.limits)
    model.played.guarded  # noqa: B018 - made now, so that it is not timed
    timer, started = threading.Timer(wait * min(share, 0.1), sampler.halt), time.monotonic()
    timer.start()
    try:
        failed = any(piece.failures for piece in sampler.sample(which, trials))
    except Halted:
        return False
    finally:
        timer.cancel()
    return not failed and time.monotonic() - started < wait * share
