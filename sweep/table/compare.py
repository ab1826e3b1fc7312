"""Whether two tables hold the same rows: sampled ones bit for bit, exact ones within rounding."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.model.kinds import Distribution, Figure
from sweep.model.records import GAP, Series
from sweep.stats.bins import Mask
from sweep.stats.histograms import TOLERANCE

# An exact figure may move by this share of itself, and a probability also by this much.
RELATIVE = 1e-9
PROBABILITY = 1e-14
SOLVED = 1e-6  # how near a game with secrets comes to its value

Row = Mapping[str, Any]


def compare(series: Sequence[Series], old: pa.Table, new: pa.Table) -> tuple[dict[str, Mask], Mask]:
    """The rows that differ in each column, and the exact rows that match, but not bit for bit.

    A column is left out unless both tables have it, once, with one type.
    """
    shared = (f.name for f in new.schema if old.column_names.count(f.name) == 1)
    names = [name for name in shared if old[name].type == new[name].type]
    unequal = {
        name: _unequal(name, old[name].combine_chunks(), new[name].combine_chunks())
        for name in names
    }
    close = np.zeros(len(new), np.bool_)
    if len(names) == new.num_columns:
        changed = np.logical_or.reduce(list(unequal.values()))
        for row in np.flatnonzero(changed).tolist():
            if new["method"][row].as_py() == "exact":
                [was], [now] = (table.slice(row, 1).to_pylist() for table in (old, new))
                for name in _agreeing(series, was, now):
                    unequal[name][row] = False
                close[row] = not any(mask[row] for mask in unequal.values())
    return unequal, close


def is_as_good(aims: Sequence[Series], old: Row, new: Row) -> bool:
    """Whether two solved rows agree on these series, within their gaps and their trials' noise."""
    if old[GAP] is None or new[GAP] is None:
        return False
    for figure in (f for one in aims if not (one.optional or one.per) for f in one.figures):
        if figure.interval and figure.summary:
            (low, high), was, now = figure.interval, old[figure.name], new[figure.name]
            noise = sum((row[high] or 0) - (row[low] or 0) for row in (old, new))
            if was is None or abs(was - now) > old[GAP] + new[GAP] + noise + SOLVED:
                return False
    return True


def _unequal(name: str, a: pa.Array, b: pa.Array) -> Mask:
    """The rows where two columns of one type differ in any bit."""
    differs = _mask(pc.xor(a.is_null(), b.is_null()))
    if name == "error":  # its wording holds paths, and changes with Python's version
        return differs
    if not pa.types.is_list(a.type):
        return differs | _mask(pc.not_equal(_bits(a), _bits(b)))
    differs |= _mask(pc.not_equal(a.value_lengths(), b.value_lengths()))
    rows = np.flatnonzero(~differs)
    a, b = a.take(rows), b.take(rows)
    was, now = a.flatten(), b.flatten()
    if pa.types.is_struct(was.type):
        fields = zip(was.flatten(), now.flatten(), strict=True)
        items = np.logical_or.reduce([_unequal("", *pair) for pair in fields])
    else:
        items = _mask(pc.not_equal(_bits(was), _bits(now)), null=True)
    differs[rows[a.value_parent_indices().to_numpy()[items]]] = True
    return differs


def _bits(array: pa.Array) -> pa.Array:
    return array.view(pa.uint64()) if array.type == pa.float64() else array


def _mask(flags: pa.Array, null: bool = False) -> Mask:
    return np.array(flags.fill_null(null).to_numpy(zero_copy_only=False), np.bool_)


def _agreeing(series: Sequence[Series], old: Row, new: Row) -> Iterator[str]:
    """The columns in which an exact row has changed no more than a better algorithm may."""
    names = [figure.name for one in series for figure in one.figures]
    if old["error"] is not None and all(old[name] is None for name in names):
        yield from ["error", *names]  # a cell that was declined may now be solved
        return
    for one in series:
        if not one.per:
            yield from _agreeing_figures(one.figures, old, new, _scale(one.figures, new))
        elif old[one.name] is not None and new[one.name] is not None:
            was, now = _by_key(one, old), _by_key(one, new)
            if all(_same_key(one, was.get(key), now.get(key)) for key in was | now):
                yield one.name
            scale = max((_scale(one.fields.values(), row) for row in now.values()), default=0)
            yield from _agreeing_figures(one.figures[1:], old, new, scale)


def _scale(figures: Iterable[Figure], row: Row) -> float:
    """The outcomes' root mean square."""
    return math.hypot(*(row[f.name] or 0 for f in figures if f.moment and f.form != "bound"))


def _by_key(series: Series, row: Row) -> dict[str, Row]:
    fields = series.fields.items()
    return {one["key"]: {f.name: one[end] for end, f in fields} for one in row[series.name] if one}


def _same_key(series: Series, old: Row | None, new: Row | None) -> bool:
    """A missing key counts as one that no game has."""
    figures = list(series.fields.values())
    if old is None or new is None:
        return bool(((old or new or {})[series.fields["counted"].name] or 0) <= PROBABILITY)
    agreeing = set(_agreeing_figures(figures, old, new, _scale(figures, new)))
    return all(f.name in agreeing or old[f.name] == new[f.name] for f in figures)


def _agreeing_figures(figures: Sequence[Figure], old: Row, new: Row, scale: float) -> Iterator[str]:
    lists = next((f.distribution for f in figures if f.distribution), None)
    alike = lists is not None and _same_distribution(lists, old, new)
    for figure in figures:
        was, now = old[figure.name], new[figure.name]
        if was is None or now is None:
            agrees = bool(figure.extreme or figure.change_of) and was is None
        elif figure.distribution:
            agrees = alike
        else:
            slack = RELATIVE * scale if figure.moment else PROBABILITY * figure.share
            if figure.change_of:  # it has the slack of both its terms
                slack = 2 * (
                    RELATIVE * (scale + abs(new[figure.change_of]) + abs(now)) + PROBABILITY
                )
            agrees = math.isclose(was, now, rel_tol=RELATIVE, abs_tol=slack)
            if lists and alike and figure.percent:
                # At a tie, a tiny change in the probabilities moves a quantile a whole value.
                agrees |= was == _quantile(lists, old, figure.percent)
        if agrees:
            yield figure.name


def _same_distribution(lists: Distribution, old: Row, new: Row) -> bool:
    """Value by value, a missing one counting as 0."""
    pairs = [(row[lists.values], row[lists.probs]) for row in (old, new)]
    if not all(values and probs and len(values) == len(probs) for values, probs in pairs):
        return False
    (a, p), (b, q) = (np.array(pair, np.float64) for pair in pairs)
    if not (np.isfinite(a).all() and (a[1:] > a[:-1]).all()):
        return False
    # A value that the new list lacks may be one of its values, rounded differently.
    above = np.minimum(b.searchsorted(a), len(b) - 1)
    for near in (b[above], b[np.maximum(above - 1, 0)]):
        a = np.where(np.isclose(a, near, RELATIVE, 0) & ~np.isin(a, b), near, a)
    values = np.union1d(a, b)
    was, now = (np.bincount(values.searchsorted(v), w, len(values)) for v, w in ((a, p), (b, q)))
    return bool((abs(was - now) <= np.maximum(RELATIVE * now, PROBABILITY)).all())


def _quantile(lists: Distribution, row: Row, percent: int) -> float:
    reached = np.cumsum(row[lists.probs]) >= percent / 100 - TOLERANCE
    return float(row[lists.values][reached.argmax()])
