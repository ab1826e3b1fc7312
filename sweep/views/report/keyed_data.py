"""The page's data on records with `per`: each key's figures, and its row of a sheet."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sweep.config.config import Config
from sweep.config.tables.unread import named_columns
from sweep.config.written import Written
from sweep.model.kinds import Figure
from sweep.model.records import Series
from sweep.runner.notes.summary import counted
from sweep.stats.groups import Indexes
from sweep.views.digits import label
from sweep.views.keyed_rows import are_whole, entries, series_by_per
from sweep.views.report.excerpt import Excerpt, plain, short_labels
from sweep.views.results import Results

# For each word that follows `per`. The first cell always goes in, with its first measure.
MAX_FIGURES = 300_000
# Cells are read more and more at a time, by this factor, until the page is full.
_GROWTH = 8

Sheet = Mapping[str, Mapping[str, Any]]  # rows, by the text of their keys


def keyed_data(results: Results, part: Excerpt) -> tuple[list[dict[str, Any]], list[str]]:
    """An entry for each `per`, with as many of the page's cells as fit; and what is left out."""
    parts, left_out, nearest = [], [], part.nearest
    position = {row: cell for cell, row in enumerate(part.rows.tolist())}
    for per, series in series_by_per(results).items():
        every = [(one, f) for one in series for f in one.fields.values() if f.interval]
        [first] = results.source.batches([one.name for one in series], nearest[:1])
        room = MAX_FIGURES // (len(_parts(*every[0])) * max(1, len(entries(first, series).row)))
        measures = every[: max(1, room)]
        names = list(dict.fromkeys(name for one in measures for name in _parts(*one).values()))
        codes: dict[str, int] = {}
        cells, size, done = {}, 0, 0
        for row, keys, columns in _cells(results, series, names, nearest):
            size += (1 + len(keys)) * (1 + len(columns))
            if done and size > MAX_FIGURES:
                break
            own = [codes.setdefault(key, len(codes)) for key in keys]
            cells[position[row]], done = (
                {"keys": own, "columns": list(map(plain, columns))},
                done + 1,
            )
        if len(measures) < len(every):
            left_out.append(f"It holds {counted(len(measures), 'measure')} for each {per}.")
        if done < len(nearest):
            left_out.append(f"It holds the figures for each {per} in {counted(done, 'cell')} only.")
        numbers = _numbers(list(codes))
        parts.append(
            {
                "name": per,
                "labels": short_labels(numbers or list(codes)),
                "numbers": numbers,
                "measures": [_measure(*one, names) for one in measures],
                "cells": cells,
                "sheet": _sheet_columns(results, per, list(codes)),
            }
        )
    return parts, left_out


def _parts(series: Series, figure: Figure) -> dict[str, str]:
    """The column that holds each part of a measure."""
    low, high = figure.interval or ("", "")
    parts = {"values": figure.name, "low": low, "high": high}
    ends = ("counted", "p25", "p75") if figure is series.fields.get("mean") else ("counted",)
    return parts | {end: series.fields[end].name for end in ends}


def _measure(series: Series, figure: Figure, names: list[str]) -> dict[str, Any]:
    places = {part: names.index(name) for part, name in _parts(series, figure).items()}
    change = bool(figure.change_of)
    return {"name": label(figure.name), "change": change, "columns": places}


def _cells(
    results: Results, series: list[Series], names: list[str], rows: Indexes
) -> Iterator[tuple[int, list[str], list[Any]]]:
    """Each of these rows in turn, with its keys and its columns."""
    done = 0
    while done < len(rows):
        some = rows[done : max(1, done * _GROWTH)]
        done += len(some)
        table = results.source.read([one.name for one in series], some).combine_chunks()
        found = entries(table.to_batches()[0], series, names)
        starts = found.row.searchsorted(np.arange(len(some) + 1)).tolist()
        for at, row in enumerate(some.tolist()):
            own = slice(starts[at], starts[at + 1])
            keys = [found.keys[code] for code in found.code[own].tolist()]
            yield row, keys, [found.columns[name][own] for name in names]


def _numbers(keys: list[str]) -> list[float] | None:
    """The keys as numbers, if that is what they all are."""
    try:
        numbers = [int(key) if are_whole([key]) else float(key) for key in keys]
    except ValueError:
        return None
    return numbers if list(map(str, numbers)) == keys and np.isfinite(numbers).all() else None


def _sheet_columns(results: Results, per: str, keys: list[str]) -> list[dict[str, Any]]:
    """Each column of numbers in a table or a constant that has a row for most of these keys."""
    columns, numbered = {}, _numbers(keys) is not None
    for name, value in _named_constants(results.config).items():
        # Turns and ids are both numbers, so only the name can say that they are the same thing.
        if numbered and per.lower() not in name.lower():
            continue
        sheet = max(_sheets(name, value), key=lambda rows: len(rows.keys() & keys), default={})
        rows = [sheet.get(key, {}) for key in keys]
        for heading in dict.fromkeys(heading for row in rows for heading in row):
            values = np.array([_number(row.get(heading)) for row in rows])
            known = values[np.isfinite(values)]
            if 2 * len(known) >= len(keys) and known.min() < known.max():
                title = heading if heading not in columns else f"{name}.{heading}"
                columns[title] = {"name": label(title), "values": plain(values)}
    return list(columns.values())


def _named_constants(config: Config) -> dict[str, Any]:
    """With only the columns that the config or its code name, whatever else the table stores."""
    constants = dict(config.cells.constants)
    written = Written(config.resolved, config.model.sources)
    for name, table in config.tables.items():
        kept = named_columns(table, written)
        rows = [{n: v for n, v in row.items() if n in kept} for row in table.rows]
        constants[name] = replace(table, rows=rows).value
    return constants


def _sheets(name: str, value: Any) -> Iterator[Sheet]:
    """The ways to read a constant as rows with keys."""
    if isinstance(value, dict):
        yield {
            str(key): row if isinstance(row, dict) else {name: row} for key, row in value.items()
        }
    elif isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        for heading in value[0]:
            yield {str(row.get(heading)): row for row in value}


def _number(value: Any) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and abs(value) < 1e300 else np.nan
