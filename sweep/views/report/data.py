"""The data from which the page's scripts draw."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np

from sweep.model.cells import Column
from sweep.stats.groups import Indexes
from sweep.targets.bands import MISSES, VERDICTS
from sweep.views.digits import label
from sweep.views.rank.ranking import Ranking
from sweep.views.report.effects import effects
from sweep.views.report.excerpt import Excerpt, levels, plain, short_labels
from sweep.views.results import Results

MAX_ERROR = 600


def page_data(
    results: Results,
    ranking: Ranking | None,
    part: Excerpt,
    featured: list[int],
    errors: Mapping[int, str],
) -> dict[str, Any]:
    """Plain JSON values. A cell is a position in `part.rows`, and users' names are never keys."""
    rows, cells = part.rows, results.cells.take(part.rows)
    position = {row: cell for cell, row in enumerate(rows.tolist())}
    bands = _bands(ranking, rows) if ranking else {}
    moved, main = effects(results, part.measures), {*results.headlines}
    main.update(ranking.targets.columns if ranking else ())
    measures = []
    for name in part.measures:
        value, low, high = results.estimates(name)
        series = {"values": value}
        if results.interval(name):
            series |= {"low": low, "high": high}
        measures.append(
            {"name": label(name), "main": name in main, "effects": list(map(asdict, moved[name]))}
            | {"change": bool(results.figures[name].change_of), "bands": bands.get(name, [])}
            | {"residues": results.residues(name)[rows].nonzero()[0].tolist()}
            | {key: plain(values[rows]) for key, values in series.items()}
        )
    return {
        "count": len(rows),
        "seen": results.config.share_played,
        "dials": [_axis(name, dial) for name, dial in cells.dials.items()],
        "derived": [_axis(name, column) for name, column in cells.derived.items()],
        "measures": measures,
        "records": _numbers(results, part.distributed, position) + _labels(results, part.measures),
        "trials": plain(results.numbers("trials")[rows]),
        "gaps": [] if results.gaps is None else plain(results.gaps[rows]),
        "baselines": cells.are_baselines().tolist() if cells.baseline else None,
        "errors": [errors[row][:MAX_ERROR] if row in errors else None for row in position],
        "verdicts": ranking and [VERDICTS[v] for v in ranking.row_verdicts[rows].tolist()],
        "levels": _levels_met(ranking, rows) if ranking and ranking.targets.levels else None,
        "featured": [position[row] for row in dict.fromkeys(featured) if row in position],
        "axes": [*ranking.targets.adjust, *ranking.targets.across] if ranking else [],
    }


def _bands(ranking: Ranking, rows: Indexes) -> dict[str, list[dict[str, Any]]]:
    """Each wanted column's bands: one for each level, or one with no name that all share."""
    found: dict[str, list[dict[str, Any]]] = {}
    targets = ranking.targets
    by_level = {want.column for wants in targets.levels.values() for want in wants}
    for level, bands in zip(targets.levels or [""], ranking.level_bands, strict=True):
        for band in (band for band in bands if not band.want.sense):
            own = found.setdefault(band.want.column, [])
            name = label(level) if band.want.column in by_level else ""
            if name or not own:
                edges = {"floor": plain(band.floor[rows]), "ceiling": plain(band.ceiling[rows])}
                own.append({"level": name, **edges})
    return found


def _levels_met(ranking: Ranking, rows: Indexes) -> list[str | None]:
    """The levels that each cell's verdict is for, unless it misses them all."""
    names = list(map(label, ranking.targets.levels))
    verdicts = ranking.scores.verdict[:, rows]
    suited = (verdicts == verdicts.min(axis=0)) & (verdicts != MISSES)
    return [", ".join(compress(names, own)) or None for own in suited.T.tolist()]


def _axis(name: str, column: Column) -> dict[str, Any]:
    order = levels(column)
    shown = [column.shown[code] for code in order.tolist()]
    return {
        "name": name,
        "labels": short_labels(shown),
        "numbers": None if isinstance(shown[0], str | bool) else shown,
        "codes": np.argsort(order)[column.codes].tolist(),
    }


def _numbers(results: Results, rows: Indexes, position: dict[int, int]) -> list[dict[str, Any]]:
    records, cells = [], [position[row] for row in rows.tolist()]
    columns = [name for number in results.distributions for name in (number.values, number.probs)]
    table = results.source.read(columns, rows) if columns else {}
    for number in results.distributions:
        lists = table[number.values], table[number.probs]
        outcomes = zip(*(column.to_pylist() for column in lists), strict=True)
        records.append({"name": number.name, "outcomes": dict(zip(cells, outcomes, strict=True))})
    return records


def _labels(results: Results, measures: list[str]) -> list[dict[str, Any]]:
    """A record with labels has a distribution too: its rates, given by their places."""
    places = {name: place for place, name in enumerate(measures)}
    records = []
    for series in results.config.model.series:
        labelled = [figure for figure in series.figures if figure.label]
        rates = [places.get(figure.name) for figure in labelled]
        if rates and None not in rates:
            texts = [label(figure.label) for figure in labelled]
            records.append({"name": series.name, "labels": texts, "measures": rates})
    return records
