"""Plays the cells of two configs beside each other, trial for trial."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.model.models import Model
from sweep.runner.evaluate import evaluate
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.schedule.row_order import in_cell_order
from sweep.runner.schedule.tasks import Job
from sweep.runner.session import Options, Session
from sweep.stats.bins import Ints
from sweep.stats.groups import Indexes
from sweep.table.arrays import FLOAT_LIST


def compared(model: Model) -> Model:
    """The model, with a `_change` for each mean and rate."""
    return replace(model, records=tuple(replace(r, compared=True) for r in model.records))


def replay_in_pairs(
    old: Config,
    new: Config,
    partners: Indexes,
    trials: Ints,
    options: Options,
    watch: Callable[[Status], None],
) -> pa.Table:
    """The figures of `compared(new.model)`, less distributions, with old cells for baselines.

    New cell c plays `trials[c]` trials beside old cell `partners[c]`. With 0, it has no row.
    """
    config = replace(new, model=compared(new.model), baselines=None)
    job = replace(Job.of(config), partners=partners, other=Job.of(replace(old, baselines=None)))
    status, pieces = Status(), []
    with Session(config, options, job=job) as session:
        for count in np.unique(trials[trials > 0]).tolist():
            cells, plan = np.flatnonzero(trials == count), Plan("sample", count)
            for which, figures in evaluate(session, cells, plan, None, status, watch):
                lists = [field.name for field in figures.schema if field.type == FLOAT_LIST]
                pieces.append((which, figures.drop_columns(lists)))
    return in_cell_order(pieces)
