"""Reads the recorded variables at the end of a trial, as numbers for each series."""

from collections.abc import Iterable, Mapping
from typing import Any

from sweep.chance.tokens import show
from sweep.errors import RuleError
from sweep.model.records import Record, series_of


class Recorder:
    def __init__(self, records: Iterable[Record]) -> None:
        self.series = series_of(records)
        self._firsts: dict[Record, int] = {}
        for number, series in enumerate(self.series):
            self._firsts.setdefault(series.record, number)

    def read(self, variables: Mapping[str, Any]) -> list[tuple[int, float]]:
        """The (series, value) pairs that a trial gave. Raises RuleError for one that won't do."""
        pairs = []
        for record, first in self._firsts.items():
            if record.when is not None:
                counted = bool(_variable(variables, record.when))
                pairs.append((first + (record.size or 1), float(counted)))
                if not counted:
                    continue
            value = _variable(variables, record.name)
            for position, item in enumerate(_entries(record, value)):
                pairs.append((first + position, record.kind.measure(record.name, item)))
        return pairs


def _variable(variables: Mapping[str, Any], name: str) -> Any:
    if name not in variables:
        raise RuleError(
            f"`{name}` is recorded, but this trial never set it; "
            "give it a starting value, or record it with `when`"
        )
    return variables[name]


def _entries(record: Record, value: Any) -> Iterable[Any]:
    if record.size is None:
        return (value,)
    if not isinstance(value, (list, tuple)):
        raise RuleError(f"`{record.name}` has a `size`, so it must be a list, not {show(value)}")
    if len(value) > record.size:
        raise RuleError(
            f"`{record.name}` has {len(value)} entries; raise its `size` from {record.size}"
        )
    return value
