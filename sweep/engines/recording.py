"""Reads the recorded variables at the end of a trial, as numbers for each series."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.tokens import show
from sweep.errors import RuleError
from sweep.model.keys import Key, key_of
from sweep.model.records import Record, series_of
from sweep.rules.values.sets import Set

# A series' number, and with `per` a key too. A trial gives each channel one value at most.
Channel = int | tuple[int, Key]
Reading = tuple[Channel, float]

_SETS = (Set, Bag, set, frozenset)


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
            if record.has_counted:
                readings.append((first + (record.size or 1), float(counted)))
            if counted and record.per:
                readings += _keyed_readings(record, first, variables)
            elif counted:
                for position, item in _entries(record, variables):
                    readings.append((first + position, record.kind.measure(record.name, item)))
        return readings


def is_counted(record: Record, variables: Mapping[str, Any]) -> bool:
    """Whether the record's `when` lets any of it count. If not, its variable need not be set."""
    if record.condition is None:
        return True
    condition = _variable(variables, record.condition)
    if record.per and isinstance(condition, (list, tuple, dict)):
        return any(condition.values() if isinstance(condition, dict) else condition)
    return any(condition) if record.picks_entries(condition) else bool(condition)


def keyed_entries(record: Record, variables: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """With `per`: the keys and values that count, given that the record `is_counted`."""
    value = _variable(variables, record.name)
    if not isinstance(value, (dict, list, tuple)):
        example = f"{{{record.per}: True for {record.per} in ...}}"
        raise RuleError(
            f"`{record.name}` has a `per`, so it must be a dict or a list, not {show(value)}; "
            f"write one such as `{example}`"
        )
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    condition = variables[record.condition] if record.condition else True
    return [(key, x) for key, x in pairs if x is not None and _picks(record, condition, key)]


def _picks(record: Record, condition: Any, key: Any) -> bool:
    if condition is True:
        return True
    if isinstance(condition, dict):
        return bool(condition.get(key))
    if not isinstance(condition, (list, tuple)):
        return not isinstance(condition, _SETS) or key in condition
    if not isinstance(key, int):
        raise RuleError(
            f"`{record.when}` is a list, which picks by position, but `{record.name}` has the key "
            f"{show(key)}; to pick by name, write `when: set({record.when})`"
        )
    return 0 <= key < len(condition) and bool(condition[key])


def _keyed_readings(record: Record, series: int, variables: Mapping[str, Any]) -> list[Reading]:
    readings: dict[Channel, float] = {}
    for key, item in keyed_entries(record, variables):
        if (channel := (series, key_of(record.name, key))) in readings:
            raise RuleError(f"`{record.name}` has two keys that read as {key}; use one form")
        try:
            readings[channel] = record.kind.measure(record.name, item)
        except RuleError:
            record.kind.measure(f"{record.name}[{show(key)}]", item)  # the same, naming the entry
            raise
    return list(readings.items())


def _entries(record: Record, variables: Mapping[str, Any]) -> Iterable[tuple[int, Any]]:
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
