"""Builds models and cells straight from rules, for tests of the layers below the config."""

import itertools
import textwrap
from collections import Counter

import numpy as np

from sweep.model.cells import Cells, Column
from sweep.model.kinds import Number
from sweep.model.models import RulesModel
from sweep.model.records import Record
from sweep.rules.parse import parse_rules
from sweep.rules.syntax.snippet import Snippet


def build(rules, records=("x",), constants=None, **dials):
    """A model and the product of its dials. A bare name among `records` is a number."""
    rows = list(itertools.product(*(range(len(values)) for values in dials.values())))
    columns = {
        name: Column(tuple(values), np.array([row[i] for row in rows], np.int32))
        for i, (name, values) in enumerate(dials.items())
    }
    cells = Cells(len(rows), columns, {}, constants or {})
    code = parse_rules(Snippet(textwrap.dedent(rules)), [*dials, *cells.constants])
    records = tuple(Record(r, Number()) if isinstance(r, str) else r for r in records)
    return RulesModel(records, code), cells


def counted(sampler, cells, trials):
    """A sampler's counts by (cell, series, value), and its failures by cell."""
    counts, failures = Counter(), {}
    for piece in sampler.sample(np.arange(len(cells)), trials):
        series = piece.series.tolist()
        if piece.keys:
            pairs = zip(series, piece.key.tolist(), strict=True)
            series = [one if at < 0 else (one, piece.keys[at]) for one, at in pairs]
        keys = zip(piece.cell.tolist(), series, piece.value.tolist(), strict=True)
        for key, count in zip(keys, piece.count.tolist(), strict=True):
            counts[key] += count
        failures |= piece.failures
    return Counter({key: n for key, n in counts.items() if key[0] not in failures}), failures
