"""Counts of what the trials gave, for a batch of cells."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from itertools import pairwise
from typing import Any

import numpy as np

from sweep.engines.interface import NO_TRIAL, Failure, Outcomes
from sweep.errors import RuleError
from sweep.model.keys import MAX_KEYS, Key, check_keys
from sweep.model.records import Series
from sweep.stats.bins import NO_BINS, Bins, Ints, Mask, places_in_runs, run_starts
from sweep.stats.groups import Indexes
from sweep.stats.sketch import MAX_VALUES, Sketch
from sweep.table.keyed import KeyedBins

# New bins wait until they outnumber this and the settled ones, so that sorting stays amortised.
MIN_WAITING = 1 << 16

# A group's number ends in the code of its key, which is below this.
CODES = 1 << 30

_STORED_TYPES = ("<i8", "<f8", "<i8")


class Tallies:
    """A histogram for each series in each cell, or a sketch where that has too many values.

    What it holds depends only on which trials went in: not on their split, nor on their order.
    The histogram of series s in cell c is group `(s * cells + c) * CODES`, plus with `per` its
    key's code. No array is ever changed in place.
    """

    def __init__(self, series: Sequence[Series], cells: int) -> None:
        self.series = tuple(series)
        self.cells = cells
        self.failures: dict[int, Failure] = {}
        self.gaps: dict[int, float] = {}  # the `aim_gap` of each cell that has one
        self._bins = NO_BINS
        self._sketches: dict[int, Sketch] = {}
        self._waiting: list[Bins] = []
        self._waiting_bins = 0
        self._codes: dict[Key, int] = {}  # in the order of the codes, from 0
        self._texts: set[str] = set()

    def __len__(self) -> int:
        return self.cells

    def add(self, outcomes: Outcomes) -> None:
        """Count some more trials."""
        self._fail(outcomes.failures)
        group = (outcomes.series * self.cells + outcomes.cell) * CODES
        if outcomes.keys:
            group += np.append(self._coded(outcomes.keys), 0)[outcomes.key]
        self._put(Bins(group, outcomes.value.copy(), outcomes.count.copy()))
        self._check_keys()

    def merge(self, other: "Tallies") -> None:
        """Take in other trials of the same cells. `other` keeps what it has."""
        assert other.cells == self.cells
        other._settle()
        self._fail(other.failures)
        self.gaps |= other.gaps
        bins, sketches = self._adopted(other, 0)
        for group, sketch in sketches.items():
            self._put_sketch(group, sketch)
        self._put(bins)
        self._check_keys()

    def take(self, positions: Indexes) -> "Tallies":
        """Those cells alone, in that order."""
        self._settle()
        positions = np.asarray(positions, np.int64)
        taken = Tallies(self.series, len(positions))
        taken._codes, taken._texts = dict(self._codes), set(self._texts)
        groups = (np.arange(len(self.series))[:, None] * self.cells + positions).ravel() * CODES
        moves = np.arange(len(groups)) * CODES - groups
        starts = np.searchsorted(self._bins.group, groups)
        lengths = np.searchsorted(self._bins.group, groups + CODES) - starts
        bins = self._bins.pick(np.repeat(starts, lengths) + places_in_runs(lengths))
        taken._bins = bins._replace(group=bins.group + np.repeat(moves, lengths))
        sketched = np.array(sorted(self._sketches), np.int64)
        starts, ends = sketched.searchsorted(groups), sketched.searchsorted(groups + CODES)
        for at in np.flatnonzero(starts < ends).tolist():
            for group in sketched[starts[at] : ends[at]].tolist():
                taken._sketches[group + int(moves[at])] = self._sketches[group]
        for cell in np.flatnonzero(np.isin(positions, list(self.failures))).tolist():
            taken.failures[cell] = self.failures[int(positions[cell])]
        for cell in np.flatnonzero(np.isin(positions, list(self.gaps))).tolist():
            taken.gaps[cell] = self.gaps[int(positions[cell])]
        return taken

    @staticmethod
    def concat(parts: Sequence["Tallies"]) -> "Tallies":
        """The cells of one or more batches, end to end."""
        whole = Tallies(parts[0].series, sum(part.cells for part in parts))
        bins, first = [], 0
        for part in filter(len, parts):
            part._settle()
            own, sketches = whole._adopted(part, first)
            bins.append(own)
            whole._sketches |= sketches
            whole.failures |= {first + cell: why for cell, why in part.failures.items()}
            whole.gaps |= {first + cell: gap for cell, gap in part.gaps.items()}
            first += part.cells
        whole._bins = Bins.joined(bins).by_group()
        return whole

    def histograms(self, series: int) -> tuple[Bins, dict[int, Sketch]]:
        """One series' bins, grouped by cell, and its sketches, whose buckets are among the bins."""
        bins, sketches = self._of_series(series)
        by_cell = {group // CODES: sketch for group, sketch in sketches.items()}
        return bins._replace(group=bins.group // CODES), by_cell

    def keyed(self, series: int, cells: Mask | None = None) -> KeyedBins:
        """The same for a series with `per`, grouped by cell and key: in all cells, or in these."""
        bins, sketches = self._of_series(series)
        if cells is not None and not cells.all():
            bins = bins.pick(cells[bins.group // CODES])
            sketches = {group: s for group, s in sketches.items() if cells[group // CODES]}
        return KeyedBins.of(bins, sketches, CODES, list(self._codes))

    def groups(self, series: int, cells: Mask | None = None) -> KeyedBins:
        """As `keyed`, for any series. One with no `per` has the one key None."""
        if self.series[series].per:
            return self.keyed(series, cells)
        bins, sketches = self.histograms(series)
        if cells is not None and not cells.all():
            bins = bins.pick(cells[bins.group])
            sketches = {cell: sketch for cell, sketch in sketches.items() if cells[cell]}
        return KeyedBins.unkeyed(bins, sketches)

    def _of_series(self, series: int) -> tuple[Bins, dict[int, Sketch]]:
        self._settle()
        first = series * self.cells * CODES
        own = range(first, first + self.cells * CODES)
        bins = self._bins.pick(slice(*np.searchsorted(self._bins.group, [own.start, own.stop])))
        sketches = {group: sketch for group, sketch in self._sketches.items() if group in own}
        if sketches:
            bins = Bins.joined([bins, *_buckets(sketches)]).by_group()
        sketches = {group - first: sketch for group, sketch in sketches.items()}
        return bins._replace(group=bins.group - first), sketches

    def to_bytes(self) -> bytes:
        """The tallies as plain data, with a checksum."""
        self._settle()
        sketches = dict(sorted(self._sketches.items()))
        bins = Bins.joined([self._bins, *_buckets(sketches)])
        head = {
            "series": len(self.series),
            "cells": self.cells,
            "failures": [[cell, *astuple(why)] for cell, why in sorted(self.failures.items())],
            "gaps": sorted(self.gaps.items()),
            "keys": list(self._codes),
            "sketches": [
                [len(s.values), s.shift, s.least, s.greatest, hex(s.total), hex(s.squares)]
                for s in sketches.values()
            ],
        }
        arrays = (a.astype(kind).tobytes() for a, kind in zip(bins, _STORED_TYPES, strict=True))
        return zlib.compress(b"".join([json.dumps(head).encode(), b"\n", *arrays]), 1)

    @staticmethod
    def from_bytes(series: Sequence[Series], data: bytes) -> "Tallies":
        """The reverse of `to_bytes`. Raises ValueError for data that is damaged."""
        try:
            line, _, body = zlib.decompress(data).partition(b"\n")
            head, rows = json.loads(line), np.frombuffer(body, "<i8").reshape(3, -1)
            if head["series"] != len(series):
                raise ValueError("these tallies are of other records")
            bins = Bins(*(row.view(kind) for row, kind in zip(rows, _STORED_TYPES, strict=True)))
            tallies = Tallies(series, head["cells"])
            tallies.failures = {cell: Failure(*why) for cell, *why in head["failures"]}
            tallies.gaps = dict(head["gaps"])
            tallies._coded(map(_key_from_json, head["keys"]))
            for buckets, shift, least, greatest, total, squares in reversed(head["sketches"]):
                own, bins = bins.pick(slice(-buckets, None)), bins.pick(slice(-buckets))
                tallies._sketches[int(own.group[0])] = Sketch(
                    own.value, own.weight, shift, least, greatest, int(total, 16), int(squares, 16)
                )
        except (zlib.error, LookupError, TypeError) as error:
            raise ValueError(f"these tallies are damaged: {error}") from None
        tallies._bins = bins
        return tallies

    def __getstate__(self) -> object:
        self._settle()  # smaller to send, and the sorting is done by the worker
        return self.__dict__

    def _coded(self, keys: Iterable[Key]) -> Ints:
        codes = []
        for key in keys:
            if key not in self._codes:
                self._codes[key] = len(self._codes)
                self._texts.add(str(key))
            codes.append(self._codes[key])
        return np.array(codes, np.int64)

    def _adopted(self, other: "Tallies", first: int) -> tuple[Bins, dict[int, Sketch]]:
        """The bins and sketches of settled tallies, numbered as these cells from `first` on."""
        codes = self._coded(other._codes)
        with_keys = np.array([one.per is not None for one in self.series])

        def moved(groups: Ints) -> Ints:
            if other.cells == self.cells and not len(codes):
                return groups
            series, cell = np.divmod(groups // CODES, other.cells)
            code = np.where(with_keys[series], codes[groups % CODES], 0) if len(codes) else 0
            renumbered: Ints = (series * self.cells + first + cell) * CODES + code
            return renumbered

        sketched = moved(np.array(list(other._sketches), np.int64)).tolist()
        sketches = dict(zip(sketched, other._sketches.values(), strict=True))
        return other._bins._replace(group=moved(other._bins.group)), sketches

    def _check_keys(self) -> None:
        """Fail each cell whose keys a table can't list. More trials could never mend that."""
        if len(self._texts) == len(self._codes) <= MAX_KEYS:
            return
        keys, alike = list(self._codes), len(self._texts) < len(self._codes)
        for number, series in enumerate(self.series):
            if not series.per:
                continue
            groups = self._of_series(number)[0].group
            cell, code = np.divmod(groups[run_starts(groups)], CODES)
            for start, end in pairwise([*run_starts(cell).tolist(), len(cell)]):
                try:
                    if alike or end - start > MAX_KEYS:
                        check_keys(series.name, [keys[at] for at in code[start:end].tolist()])
                except RuleError as error:
                    self._fail({int(cell[start]): Failure(NO_TRIAL, error.message)})

    def _fail(self, failures: Mapping[int, Failure]) -> None:
        for cell, failure in failures.items():
            if cell not in self.failures or failure.trial < self.failures[cell].trial:
                self.failures[cell] = failure

    def _put(self, bins: Bins) -> None:
        self._waiting.append(bins)
        self._waiting_bins += len(bins.group) + 16  # a small piece has its overhead too
        if self._waiting_bins > max(MIN_WAITING, len(self._bins.group)):
            self._settle()

    def _put_sketch(self, group: int, sketch: Sketch) -> None:
        earlier = self._sketches.get(group)
        self._sketches[group] = sketch if earlier is None else earlier + sketch

    def _settle(self) -> None:
        if not self._waiting:
            return
        bins = Bins.joined([self._bins, *self._waiting])
        self._waiting, self._waiting_bins = [], 0
        bins = (self._sketch_singles(bins) if self._sketches else bins).summed()
        starts = run_starts(bins.group)
        lengths = np.diff(starts, append=len(bins.group))
        wide = (lengths > MAX_VALUES) | np.isin(bins.group[starts], list(self._sketches))
        for start, length in zip(starts[wide].tolist(), lengths[wide].tolist(), strict=True):
            own = bins.pick(slice(start, start + length))
            self._put_sketch(int(own.group[0]), Sketch.of(own.value, own.weight))
        self._bins = bins.pick(np.repeat(~wide, lengths)) if wide.any() else bins

    def _sketch_singles(self, bins: Bins) -> Bins:
        """Sketch the lone trials of groups that have a sketch, and give the other bins.

        Nearly every trial of a continuous outcome is one, and with no counts to carry along
        they sort several times faster.
        """
        single = np.isin(bins.group, list(self._sketches)) & (bins.weight == 1)
        group, value, weight = bins.pick(single).by_group()
        for start, end in pairwise([*run_starts(group).tolist(), len(group)]):
            sketch = Sketch.of(np.sort(value[start:end]), weight[start:end])
            self._put_sketch(int(group[start]), sketch)
        return bins.pick(~single)


def _key_from_json(key: Any) -> Any:
    return tuple(map(_key_from_json, key)) if isinstance(key, list) else key


def _buckets(sketches: Mapping[int, Sketch]) -> list[Bins]:
    return [
        Bins(np.full(len(s.values), group), s.values, s.counts) for group, s in sketches.items()
    ]
