"""What a config says of one table."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sweep.config.code import read_expression
from sweep.config.tables.sheet import quote
from sweep.config.tables.table import Placed
from sweep.config.yaml.nodes import Node, Problems, Text
from sweep.errors import ConfigError, Problem, RuleError, did_you_mean

_LISTED_COLUMNS = 20


@dataclass(frozen=True)
class TableOptions:
    """`named` has the node that mentions each column, be it the key or one of `text`.

    `top` is the number of the row of headings, and `names` stand in for such a row.
    """

    name: str
    file: Text
    sheets: Sequence[Text] = ()
    key: str | None = None
    text: Collection[str] = ()
    blank: Any = None
    encoding: str | None = None
    only: Node | None = None
    top: int | None = None
    names: Sequence[str] = ()
    named: Mapping[str, Node] = field(default_factory=dict)

    def check_columns(self, columns: Collection[str], file: str) -> None:
        problems = Problems()
        for name, node in self.named.items():
            if name not in columns:
                listed = ", ".join(map(quote, list(columns)[:_LISTED_COLUMNS]))
                fix = did_you_mean(name, columns) or f"its columns are {listed}"
                problems.add(node, f"{file} has no column {node}", fix)
        problems.check()


class Only:
    """A table's `only`. It sees an empty cell as `blank`, unless it compares that with None."""

    def __init__(self, node: Node, columns: Collection[str], blank: Any) -> None:
        self.node, self.test = node, read_expression(node, columns, {})
        self.blanks = {name: blank for name in columns if name in self.test.reads}
        for one in ast.walk(self.test.tree):
            match one:
                case ast.Compare(ast.Name(name), _, [ast.Constant(None)]) if name in self.blanks:
                    self.blanks[name] = None

    def keeps(self, rows: Sequence[Placed]) -> list[bool]:
        """Raises ConfigError."""
        kept = list(map(self._keeps, rows))
        if rows and not any(kept):
            shown = ", ".join(f"{name} {rows[0].row.get(name)!r}" for name in self.blanks)
            raise self.node.error("this keeps no row", f"correct it; the first row has {shown}")
        return kept

    def _keeps(self, placed: Placed) -> bool:
        row = placed.row
        values = {n: blank if row.get(n) is None else row[n] for n, blank in self.blanks.items()}
        try:
            return bool(self.test.evaluate(values))
        except RuleError as error:
            name = next((name for name in values if values[name] is None), None)
            fix = f"begin it with `{name} is not None and`" if name else "correct it, or this row"
            message = f"`only` fails on this row: {error.message}"
            raise ConfigError(Problem(message, placed.cell(name or ""), fix)) from None
