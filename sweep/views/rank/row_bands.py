"""A table's rows against the targets' bands."""

import numpy as np

from sweep.config.config import Targets
from sweep.errors import ConfigError, Problem, did_you_mean
from sweep.model.cells import Cells
from sweep.targets.bands import Band, Estimates, edges, level_bands, z_among
from sweep.views.results import Results


def bands_of(results: Results, targets: Targets, cells: Cells) -> list[list[Band]]:
    """Each level's bands. `cells` gives the bounds their names.

    After a search, the intervals are wide enough to hold for all its cells at once.
    Raises ConfigError if the targets don't fit.
    """
    if misfits := _misfits(results, targets, cells):
        raise ConfigError(*misfits)
    estimates = {}
    for want in targets.wants:
        found = Estimates(*results.evidence(want.column))
        if results.config.search and results.interval(want.column):
            found = found.widened(z_among(len(results.config.cells)), want.share, results.sampled)
        estimates[want.column] = found
    return level_bands(targets, estimates, edges(targets, cells))


def outline(levels: list[list[Band]]) -> list[Band]:
    """For each wanted column, one band that spans those of all the levels."""
    found: dict[str, Band] = {}
    for band in (band for bands in levels for band in bands):
        first = found.get(band.want.column, band)
        span = np.minimum(first.floor, band.floor), np.maximum(first.ceiling, band.ceiling)
        found[band.want.column] = Band(first.want, band.value, band.low, band.high, *span)
    return list(found.values())


def _misfits(results: Results, targets: Targets, cells: Cells) -> list[Problem]:
    """Targets from an edited config may speak of things that this table doesn't have."""
    rerun = "run the config again, so that the table has it"
    numeric = [name for name in results.source.types if results.is_numeric(name)]
    problems = [
        Problem(f"the table has no {kind} `{name}`", fix=did_you_mean(name, known) or rerun)
        for kind, names, known in [
            ("column of numbers", targets.columns, numeric),
            ("dial", targets.across + targets.adjust, results.dials),
        ]
        for name in names
        if name not in known
    ]
    known = [*cells.constants, *cells.varying()]
    for edge in (edge for want in targets.wants for edge in (want.low, want.high) if edge):
        place = edge.snippet.place(edge.snippet.line)
        for name in sorted(edge.reads.difference(known)):
            fix = did_you_mean(name, known) or rerun
            problems.append(Problem(f"the table has nothing called `{name}`", place, fix))
    return problems
