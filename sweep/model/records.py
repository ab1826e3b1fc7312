"""What a config measures, and the series of numbers that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sweep.model.kinds import Counted, Figure, Kind

ROW_COLUMNS = ("trials", "method", "error")


@dataclass(frozen=True)
class Record:
    """One entry of `model.record`."""

    name: str
    kind: Kind
    when: str | None = None
    size: int | None = None


@dataclass(frozen=True)
class Series:
    """One number that a trial may give: the unit that engines count and tables summarise."""

    name: str
    kind: Kind
    record: Record

    @cached_property
    def figures(self) -> list[Figure]:
        return self.kind.figures(self.name)


def series_of(records: Iterable[Record]) -> list[Series]:
    """Every series, in the order of the table's columns. Engines number them in this order."""
    found = []
    for record in records:
        if record.size is None:
            found.append(Series(record.name, record.kind, record))
        for position in range(record.size or 0):
            found.append(Series(f"{record.name}_{position}", record.kind, record))
        if record.when is not None:
            found.append(Series(record.name, Counted(), record))
    return found


def recorded_names(records: Iterable[Record]) -> set[str]:
    """The variables that these records read."""
    return {name for record in records for name in (record.name, record.when) if name}
