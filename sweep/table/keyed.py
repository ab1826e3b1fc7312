"""The columns of a record with `per`: each key's figures, and the extremes among them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sweep.chance.tokens import token_order
from sweep.model.keys import Key
from sweep.model.kinds import Statistics
from sweep.model.records import Series
from sweep.stats.bins import Bins, Floats, Ints, Mask, Runs, run_starts
from sweep.stats.groups import matched
from sweep.stats.sketch import Sketch
from sweep.table import arrays


class KeyedBins(NamedTuple):
    """Group g of `bins` is of the key `keys[code[g]]` in `cell[g]`. Groups are in token order."""

    bins: Bins
    sketches: Mapping[int, Sketch]
    cell: Ints
    code: Ints
    keys: Sequence[Key]

    @staticmethod
    def of(
        bins: Bins, sketches: Mapping[int, Sketch], span: int, keys: Sequence[Key]
    ) -> "KeyedBins":
        """From bins in order of their groups, each of which is `cell * span + code`."""
        starts = run_starts(bins.group)
        groups, lengths = bins.group[starts], np.diff(starts, append=len(bins.group))
        cell, code = np.divmod(groups, span)
        used, code = np.unique(code, return_inverse=True)
        keys = [keys[number] for number in used.tolist()]
        ranks = np.argsort(sorted(range(len(keys)), key=lambda n: token_order(keys[n])))
        order = np.lexsort((ranks[code], cell))
        place = np.argsort(order)
        bins = bins._replace(group=np.repeat(place, lengths)).by_group()
        sketches = {int(place[groups.searchsorted(old)]): s for old, s in sketches.items()}
        return KeyedBins(bins, sketches, cell[order], code[order], keys)

    @staticmethod
    def unkeyed(bins: Bins, sketches: Mapping[int, Sketch]) -> "KeyedBins":
        """From bins grouped by cell, as if each cell had the one key None."""
        starts = run_starts(bins.group)
        cell, lengths = bins.group[starts], np.diff(starts, append=len(bins.group))
        bins = bins._replace(group=np.repeat(np.arange(len(cell)), lengths))
        sketches = {int(cell.searchsorted(old)): sketch for old, sketch in sketches.items()}
        return KeyedBins(bins, sketches, cell, np.zeros(len(cell), np.int64), [None])

    def matches(self, other: "KeyedBins") -> Ints:
        """For each group, the other's group of the same cell and key, or -1."""
        codes: dict[Key, int] = {}
        sides = []
        for one in (self, other):
            shared = np.array([codes.setdefault(key, len(codes)) for key in one.keys], np.int64)
            sides.append([one.cell, shared[one.code]])
        return matched(*sides)


def keyed_type(series: Series) -> pa.DataType:
    fields = [("key", pa.string()), *((end, pa.float64()) for end in series.fields)]
    return pa.list_(pa.field("element", pa.struct(fields)))


def sampled_keys(
    series: Series, found: KeyedBins, statistics: Statistics, trials: Ints, sound: Mask
) -> list[pa.Array]:
    """The series' columns, from each group's figures, for cells with these counts of trials."""
    figures = _scalars(statistics)
    counted = Runs(found.bins.group).sum(found.bins.weight) / trials[found.cell]
    extremes = sampled_extremes(series, found, figures)
    return _columns(series, found, [counted, *figures], extremes, sound)


def exact_keys(
    series: Series, found: KeyedBins, statistics: Statistics, sound: Mask
) -> list[pa.Array]:
    """The same from probabilities."""
    figures = _scalars(statistics)
    counted = np.minimum(Runs(found.bins.group).sum(found.bins.weight), 1.0)
    extremes = _extremes(found.cell, figures[:3], figures[1:3]) if series.kind.ranked else None
    return _columns(series, found, [counted, *figures], extremes, sound)


def sampled_extremes(
    series: Series, found: KeyedBins, figures: Sequence[Floats] = ()
) -> Statistics | None:
    """`X_lowest` and `X_highest`, with their ends, if the kind has them."""
    if not series.kind.ranked:
        return None
    figures = figures or _scalars(series.kind.sampled(found.bins, found.sketches))
    rivals = np.bincount(found.cell)[found.cell]
    joint = series.kind.simultaneous(found.bins, found.sketches, rivals)
    own = np.where(rivals > 1, joint, figures[1:3])
    return _extremes(found.cell, figures[:3], list(own))


def _extremes(cell: Ints, estimate: Sequence[Floats], joint: Sequence[Floats]) -> Statistics:
    """The highest is no more than the best key's own upper end, so those ends bound it above.

    But among many keys some lower end is too high by luck, so those must hold for all at once.
    """
    (value, low, high), (joint_low, joint_high), starts = estimate, joint, run_starts(cell)
    lowest = (np.minimum.reduceat(part, starts) for part in (value, low, joint_high))
    highest = (np.maximum.reduceat(part, starts) for part in (value, joint_low, high))
    return cell[starts], [*lowest, *highest]


def _scalars(statistics: Statistics) -> list[Floats]:
    return [figures for figures in statistics[1] if isinstance(figures, np.ndarray)]


def _columns(
    series: Series, found: KeyedBins, fields: list[Floats], extremes: Statistics | None, sound: Mask
) -> list[pa.Array]:
    texts = arrays.texts([str(key) for key in found.keys], found.code)
    numbers = (arrays.numbers(values, ~np.isnan(values)) for values in fields)
    lengths = np.bincount(found.cell, minlength=len(sound))
    listed = arrays.struct_lists(keyed_type(series), [texts, *numbers], lengths, sound)
    return [listed, *(arrays.placed(extremes, len(sound)) if extremes else ())]
