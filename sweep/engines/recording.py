"""Reads the recorded variables at the end of a trial, as numbers for each series."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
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
    if not isinstance(condition, (list, tuple, dict)) or not condition:
        return bool(condition)
    items = condition.values() if isinstance(condition, dict) else condition
    if record.per and isinstance(condition, dict):
        return any(items)
    truths, said = all(isinstance(item, bool) for item in items), f"`when: {record.when}`"
    if isinstance(condition, dict) or not (record.size or record.per):
        if truths:
            raise RuleError(
                f"{said} holds True and False, but `{record.name}` has no entry for each",
                fix="test it with `any(...)`, `all(...)` or `len(...) > 0`",
            )
        return True
    if not truths:
        keys = ", or `set(...)` of it to pick keys" if record.per else ""
        raise RuleError(
            f"{said} must list True or False for each entry of `{record.name}`, "
            f"not {show(condition)}",
            fix=f"write `len(...) > 0` to test that it isn't empty{keys}",
        )
    return any(items)


def keyed_entries(record: Record, variables: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """With `per`: the keys and values that count, given that the record `is_counted`."""
    value = _variable(variables, record.variable)
    if not isinstance(value, (dict, list, tuple)):
        example = f"{{{record.per}: True for {record.per} in ...}}"
        raise RuleError(
            f"`{record.name}` has a `per`, so it must be a dict or a list, not {show(value)}; "
            f"write one such as `{example}`"
        )
    pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
    condition = variables[record.condition] if record.condition else True
    if isinstance(condition, (list, tuple)):
        keys, positions = [key for key, _ in pairs], range(len(pairs))
        if keys != [*positions] and all(key in positions for key in keys):
            raise RuleError(
                f"`when: {record.when}` is a list, which could pick from `{record.name}` by key "
                "or by order",
                fix="make it a set of the keys that count",
            )
        pairs = _picked(record, pairs, condition)
    elif isinstance(condition, dict):
        pairs = [pair for pair in pairs if condition.get(pair[0])]
    elif isinstance(condition, _SETS):
        pairs = [pair for pair in pairs if pair[0] in condition]
    return [pair for pair in pairs if pair[1] is not None]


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
    value = _variable(variables, record.variable)
    if record.size is None:
        return ((0, value),)
    if not isinstance(value, (list, tuple)):
        raise RuleError(f"`{record.name}` has a `size`, so it must be a list, not {show(value)}")
    if len(value) > record.size:
        raise RuleError(
            f"`{record.name}` has {len(value)} entries; raise its `size` from {record.size}"
        )
    condition = variables[record.condition] if record.condition else True
    pairs = list(enumerate(value))
    return _picked(record, pairs, condition) if isinstance(condition, (list, tuple)) else pairs


def _picked(
    record: Record, pairs: list[tuple[Any, Any]], truths: Sequence[bool]
) -> list[tuple[Any, Any]]:
    if len(truths) not in (len(pairs), record.size):
        raise RuleError(
            f"`when: {record.when}` has {len(truths)} entries, and `{record.name}` {len(pairs)}",
            fix="give it True or False for each",
        )
    return list(compress(pairs, truths))


def _variable(variables: Mapping[str, Any], name: str) -> Any:
    if name not in variables:
        raise RuleError(
            f"`{name}` is recorded, but this trial never set it; "
            "give it a starting value, or record it with `when`"
        )
    return variables[name]
