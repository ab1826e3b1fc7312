"""Reads each record's distribution off the states in which games ended."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from sweep.engines.exact.push.walk import Flow
from sweep.engines.exact.solve.bounds import Bounds, Spans, span_of
from sweep.engines.exact.state.frozen import thaw
from sweep.engines.exact.state.states import States
from sweep.engines.interface import Solution
from sweep.model.keys import Key, check_keys
from sweep.model.records import series_of
from sweep.stats.bins import Floats

Distribution = tuple[Floats, Floats]  # the values in order, and their probabilities

_NOTHING = np.zeros(0), np.zeros(0)
_EXACT_AS_FLOAT = 1 << 53


def solution_of(flow: Flow, ended: States | None) -> Solution:
    found, proven = list[Distribution](), []
    keyed: dict[tuple[int, Key], Distribution] = {}
    for number, record in enumerate(flow.program.records):
        read = _read(flow, ended, number) if ended else {}
        low, high = _unfollowed(flow, number)
        if record.per:
            check_keys(record.name, [key for _, key in read])
            keyed |= {(len(found), key): one for (_, key), one in read.items()}
        for position, series in enumerate(series_of([record])):
            found.append(read.get(position, _NOTHING))
            if low > high:
                proven.append((True, True))
            elif len(seen := found[-1][0]) and series.kind.outcomes is None:
                proven.append((low >= float(seen[0]), high <= float(seen[-1])))
            else:
                proven.append((False, False))
    found += keyed.values()
    proven += [proven[number] for number, _ in keyed]
    # A remainder that underflows must still say that some games were cut off.
    remainder = max(flow.remainder, math.ulp(0.0)) if flow.cuts else 0.0
    values, probs = (tuple(one[side] for one in found) for side in (0, 1))
    return Solution(values, probs, tuple(proven), remainder, tuple(keyed))


def _read(flow: Flow, ended: States, number: int) -> dict[Any, Distribution]:
    """The distribution of each of a record's series that some game gives."""
    program = flow.program
    (group,) = flow.layouts[program.main].groups([program.results[number]])
    column, book = ended.columns[group], flow.books[program.main][group].values
    codes = np.flatnonzero(np.bincount(column))
    held, weights = [book[code] for code in codes.tolist()], np.bincount(column, ended.probs)[codes]
    if program.results[number] != program.records[number].name:
        readings = [sealed for _, sealed in held]
    elif set(map(type, held)) == {int} and max(max(held), -min(held)) < _EXACT_AS_FLOAT:
        values = np.array(held, np.float64)
        order = np.argsort(values, kind="stable")
        return {0: (values[order], weights[order].astype(np.float64))}
    else:
        readings = [flow.replayer.read(number, group, frozen) for frozen in held]
    shares: dict[Any, dict[float, float]] = defaultdict(dict)
    for reading, weight in zip(readings, weights.tolist(), strict=True):
        for series, value in reading:
            shares[series][value] = shares[series].get(value, 0.0) + weight
    return {series: in_order(share) for series, share in shares.items()}


def in_order(shares: dict[float, float]) -> Distribution:
    seen = sorted(shares)
    return np.array(seen, np.float64), np.array([shares[value] for value in seen], np.float64)


def _unfollowed(flow: Flow, number: int) -> tuple[float, float]:
    """Bounds on any new value that the remainder could give a record; low > high if none."""
    main, record, starts = flow.program.main, flow.program.records[number], {}
    for index, (codes, records) in flow.cuts.items():
        if number in records:
            spans: Spans = {}
            for group, found in codes.items():
                values = flow.books[main][group].values
                if span := span_of(thaw(values[code], []) for code in sorted(found)):
                    spans[group[0]] = span
            starts[index] = spans
    if not starts:
        return math.inf, -math.inf
    if record.per:
        return -math.inf, math.inf
    spans = Bounds(flow.program, flow.replayer.fixed).at(main, starts, len(main.nodes) - 1)
    return spans.get(record.variable, (-math.inf, math.inf))
