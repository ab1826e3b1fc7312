"""What a config says of one table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sweep.config.tables.sheet import quote
from sweep.config.tables.table import Row
from sweep.config.yaml.nodes import Node, Problems, Text
from sweep.errors import Place, did_you_mean

_LISTED_COLUMNS = 20


class Placed(NamedTuple):
    """A row, and where its key is."""

    row: Row
    place: Place


@dataclass(frozen=True)
class Options:
    """`named` has the node that mentions each column, be it the key or one of `text`."""

    name: str
    file: Text
    sheet: Text | None = None
    key: str | None = None
    text: Collection[str] = ()
    blank: Any = None
    named: Mapping[str, Node] = field(default_factory=dict)

    def check_columns(self, columns: Collection[str], file: str) -> None:
        problems = Problems()
        for name, node in self.named.items():
            if name not in columns:
                listed = ", ".join(map(quote, list(columns)[:_LISTED_COLUMNS]))
                fix = did_you_mean(name, columns) or f"its columns are {listed}"
                problems.add(node, f"{file} has no column {node}", fix)
        problems.check()
