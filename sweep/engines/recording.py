"""Reads the recorded variables at the end of a trial, as numbers for each series."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from sweep.chance.tokens import show
from sweep.config.records import Record, series_of
from sweep.errors import RuleError


def label_positions(record: Record) -> dict[Any, int]:
    """Each value that matches a label, and that label's position. The first match stands."""
    positions: dict[Any, int] = {}
    for position, label in enumerate(record.labels):
        positions.setdefault(label.text, position)
        positions.setdefault(label.value, position)
    return positions


def recorded_names(records: Iterable[Record]) -> set[str]:
    """The variables that these records read."""
    return {name for record in records for name in (record.name, record.when) if name}


class Recorder:
    def __init__(self, records: Iterable[Record]) -> None:
        self.series = series_of(records)
        self._firsts: dict[Record, int] = {}
        for number, series in enumerate(self.series):
            self._firsts.setdefault(series.record, number)
        self._plan = [(r, first, label_positions(r)) for r, first in self._firsts.items()]

    def read(self, variables: Mapping[str, Any]) -> list[tuple[int, float]]:
        """The (series, value) pairs that a trial gave. Raises RuleError for one that won't do."""
        pairs = []
        for record, first, labels in self._plan:
            if record.when is not None:
                counted = bool(_variable(variables, record.when))
                pairs.append((first + (record.size or 1), float(counted)))
                if not counted:
                    continue
            value = _variable(variables, record.name)
            for position, item in enumerate(_entries(record, value)):
                pairs.append((first + position, _number(record, labels, item)))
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


def _number(record: Record, labels: Mapping[Any, int], value: Any) -> float:
    name, numeric = record.name, isinstance(value, (int, float))
    if record.kind == "labels":
        if (numeric or value is None or isinstance(value, str)) and value in labels:
            return float(labels[value])
        raise RuleError(f"`{name}` is {show(value)}, which is not among its labels; add it to them")
    if record.kind == "flag":
        if numeric and value in (0, 1):
            return float(value == 1)
        raise RuleError(f"`{name}` is a flag, so it must be True or False, not {show(value)}")
    if not numeric:
        hint = "; for a list, give the record a `size`" if isinstance(value, (list, tuple)) else ""
        raise RuleError(f"`{name}` is recorded as a number, but is {show(value)}{hint}")
    if not abs(value) <= sys.float_info.max:
        raise RuleError(f"`{name}` is {show(value)}, and only finite numbers can be recorded")
    return float(value) + 0.0  # -0.0 is 0.0
