"""The cells of a sweep, held by column so that a million of them stay cheap."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.chance.stream import dial_word, fold, seed_word
from sweep.stats.groups import Indexes

Scalar = bool | int | float | str


@dataclass(frozen=True)
class Column:
    """A dial's or a derived name's value in each cell: cell i has `values[codes[i]]`.

    Values are as typed (2 stays an int beside 2.5), so that a cell doesn't depend on the others.
    `names` is set for a dial with options, and runs parallel to `values`.
    """

    values: tuple[Any, ...]
    codes: NDArray[np.int32]
    names: tuple[str, ...] | None = None

    @property
    def shown(self) -> tuple[Scalar, ...]:
        """What the table holds for each code."""
        return self.values if self.names is None else self.names

    def take(self, which: Indexes | slice = slice(None)) -> "Column":
        """Those cells, with no value that none of them has."""
        codes, used = self.codes[which], np.zeros(len(self.values), np.bool_)
        used[codes] = True
        kept = np.flatnonzero(used).tolist()
        names = None if self.names is None else tuple(self.names[code] for code in kept)
        codes = (np.cumsum(used, dtype=np.int32) - 1)[codes]
        return Column(tuple(self.values[code] for code in kept), codes, names)

    def followed_by(self, more: "Column") -> "Column":
        codes = np.concatenate([self.codes, more.codes + np.int32(len(self.values))])
        names = self.names and (*self.names, *(more.names or ()))
        return Column((*self.values, *more.values), codes, names)


@dataclass(frozen=True)
class Cells:
    """Some cells, in order, with all that a model sees of them."""

    count: int
    dials: Mapping[str, Column]
    derived: Mapping[str, Column]
    constants: Mapping[str, Any]
    # A cell plays on the stream of the one that has these dials' values and is otherwise the same.
    baseline: Mapping[str, Scalar] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.count

    def take(self, which: Indexes) -> "Cells":
        """Those cells alone, small enough to send to another process."""
        return Cells(
            len(which),
            {name: column.take(which) for name, column in self.dials.items()},
            {name: column.take(which) for name, column in self.derived.items()},
            self.constants,
            self.baseline,
        )

    def followed_by(self, more: "Cells") -> "Cells":
        dials = {name: own.followed_by(more.dials[name]) for name, own in self.dials.items()}
        derived = {name: own.followed_by(more.derived[name]) for name, own in self.derived.items()}
        return replace(self, count=self.count + more.count, dials=dials, derived=derived)

    def varying(self) -> dict[str, Column]:
        """The model's inputs other than constants, `DIAL_name` included."""
        columns = {**self.dials, **self.derived}
        for name, column in self.dials.items():
            if column.names is not None:
                columns[f"{name}_name"] = Column(column.names, column.codes)
        return columns

    def inputs(self, cell: int) -> dict[str, Any]:
        """All that the model sees in one cell. The values are shared: copy before changing."""
        own = {name: column.values[column.codes[cell]] for name, column in self.varying().items()}
        return {**self.constants, **own}

    def setting(self, cell: int) -> dict[str, Scalar]:
        """One cell's dials, as the table shows them."""
        return {name: column.shown[column.codes[cell]] for name, column in self.dials.items()}

    def are_baselines(self) -> NDArray[np.bool_]:
        """Whether each is its own baseline."""
        own = np.ones(self.count, np.bool_)
        for name, value in self.baseline.items():
            dial = self.dials[name]
            own &= np.array([shown == value for shown in dial.shown])[dial.codes]
        return own

    def keys(self, seed: int) -> NDArray[np.uint64]:
        """The key of each cell's random stream."""
        keys = np.full(self.count, seed_word(seed), np.uint64)
        for name, column in sorted(self.dials.items()):
            values = (self.baseline.get(name, value) for value in column.shown)
            words = np.array([dial_word(name, value) for value in values], np.uint64)
            keys = fold(keys, words[column.codes])
        return keys
