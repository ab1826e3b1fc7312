"""A table's rows, and the text in which a result stores them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from sweep.config.tables.sheet import CellPlace
from sweep.errors import Place

Row = dict[str, Any]


class Placed(NamedTuple):
    """A row, where its key is, and in a sheet the number of each of its columns."""

    row: Row
    place: Place
    columns: Mapping[str, int] = {}

    def cell(self, name: str) -> Place:
        if isinstance(self.place, CellPlace) and name in self.columns:
            return replace(self.place, column=self.columns[name], heading=name)
        return self.place


@dataclass(frozen=True)
class Table:
    """`file` is as the config names it. `written` holds the file's rows, if `--set` edited them.

    Where the file itself was read, `placed` has its rows' places, and `truths` has the words,
    such as `no`, that each column has for true and false.
    """

    file: str
    key: str | None
    rows: list[Row]
    written: list[Row] | None = None
    placed: Sequence[Placed] = field(default=(), compare=False, repr=False)
    truths: Mapping[str, set[str]] = field(default_factory=dict, compare=False, repr=False)
    guessed: bool = field(default=False, compare=False, repr=False)  # its file's code page

    @classmethod
    def of(cls, file: str, key: str | None, placed: Sequence[Placed]) -> "Table":
        return cls(file, key, [one.row for one in placed], placed=placed)

    @cached_property
    def value(self) -> list[Row] | dict[Any, Row]:
        """What the model sees."""
        return self.rows if self.key is None else {row[self.key]: row for row in self.rows}

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row))


def rows_to_text(rows: list[Row]) -> str:
    """JSON. A dict in a cell becomes `{"pairs": [[key, value], ...]}`, as its keys may be numbers.

    As text, the rows compare exactly (1 is not true), and pandas doesn't copy them at each step.
    """
    packed = [{name: _packed(value) for name, value in row.items()} for row in rows]
    return json.dumps(packed, ensure_ascii=False, separators=(",", ":"))


def rows_from_text(text: str) -> list[Row]:
    """Raises ValueError for text that `rows_to_text` didn't write."""
    try:
        return [{name: _unpacked(v) for name, v in row.items()} for row in json.loads(text)]
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(error) from None


def _packed(value: Any) -> Any:
    if isinstance(value, dict):
        return {"pairs": [[key, _packed(item)] for key, item in value.items()]}
    return list(map(_packed, value)) if isinstance(value, list) else value


def _unpacked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unpacked(item) for key, item in value["pairs"]}
    return list(map(_unpacked, value)) if isinstance(value, list) else value
