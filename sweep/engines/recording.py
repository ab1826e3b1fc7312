"""Reads the recorded variables at the end of a trial, as numbers for each series."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sweep.chance.tokens import show
from sweep.errors import RuleError
from sweep.model.records import Record, series_of

Reading = tuple[int, float]  # a series' number, and its value


class Recorder:
    def __init__(self, records: Iterable[Record]) -> None:
        self.series = series_of(records)
        self._firsts: dict[Record, int] = {}
        for number, series in enumerate(self.series):
            self._firsts.setdefault(series.record, number)

    def read(self, variables: Mapping[str, Any]) -> list[Reading]:
        """What a trial gave. Raises RuleError for a value that won't do."""
        readings: list[Reading] = []
        for record, first in self._firsts.items():
            counted = is_counted(record, variables)
            if record.when is not None:
                readings.append((first + (record.size or 1), float(counted)))
            if counted:
                for position, item in entries(record, variables):
                    readings.append((first + position, record.kind.measure(record.name, item)))
        return readings


def is_counted(record: Record, variables: Mapping[str, Any]) -> bool:
    """Whether the record's `when` lets any of it count. If not, its variable need not be set."""
    if record.condition is None:
        return True
    condition = _variable(variables, record.condition)
    return any(condition) if record.picks_entries(condition) else bool(condition)


def entries(record: Record, variables: Mapping[str, Any]) -> Iterable[tuple[Any, Any]]:
    """The values that count, each with its position, given that the record `is_counted`."""
    value = _variable(variables, record.name)
    if record.size is None:
        return ((0, value),)
    if not isinstance(value, (list, tuple)):
        raise RuleError(f"`{record.name}` has a `size`, so it must be a list, not {show(value)}")
    if len(value) > record.size:
        raise RuleError(
            f"`{record.name}` has {len(value)} entries; raise its `size` from {record.size}"
        )
    condition = variables[record.condition] if record.condition else True
    return _picked(value, condition) if record.picks_entries(condition) else enumerate(value)


def _picked(items: Sequence[Any], truths: Any) -> Iterator[tuple[int, Any]]:
    return ((position, item) for position, item in enumerate(items) if truths[position])


def _variable(variables: Mapping[str, Any], name: str) -> Any:
    if name not in variables:
        raise RuleError(
            f"`{name}` is recorded, but this trial never set it; "
            "give it a starting value, or record it with `when`"
        )
    return variables[name]
