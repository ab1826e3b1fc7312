"""Leaves out of a result the columns that nothing can read: they may be fees, or private notes."""

import re
from collections.abc import Collection, Iterable, Mapping

from sweep.config.tables.flow import Use, row_uses
from sweep.config.tables.table import Row, Table, rows_to_text
from sweep.config.written import Written


def readable_columns(tables: Mapping[str, Table], written: Written) -> dict[str, set[str]]:
    """For each table, the columns without which its rules might play otherwise."""
    kept = {name: named_columns(table, written) for name, table in tables.items()}
    every = {name: set(table.columns) for name, table in tables.items()}
    if kept == every or not written.whole:
        return every
    try:
        uses = row_uses(written.code, {name: bool(table.key) for name, table in tables.items()})
    except RecursionError:
        return every
    for name, table in tables.items():
        if uses[name] & (Use.LISTED | Use.LOST):
            kept[name] = every[name]
        elif Use.INDEXED in uses[name]:
            cells = (repr(row) for t in tables.values() for one in t.rows for row in one.values())
            kept[name] |= _spellable(table.columns, [*written.strings, *cells])
        if Use.COMPARED in uses[name]:
            _keep_apart(table, kept[name])
    return kept


def named_columns(table: Table, written: Written) -> set[str]:
    return {name for name in table.columns if name == table.key or written.names(name)}


def narrowed(rows: Iterable[Row], columns: Collection[str]) -> str:
    """The text that a result stores of these columns."""
    return rows_to_text([{n: v for n, v in row.items() if n in columns} for row in rows])


def _spellable(columns: Iterable[str], texts: Iterable[str]) -> set[str]:
    """Those whose names the rules could put together, as in `card[f"{colour}_cost"]`."""
    words = set(re.findall(r"[^\W\d_]+", " ".join(texts).lower()))

    def spellable(part: str) -> bool:
        halves = ((part[:at], part[at:]) for at in range(1, len(part)))
        return len(part) == 1 or part in words or any(map(words.issuperset, halves))

    return {name for name in columns if all(map(spellable, re.findall(r"[^\W\d_]+", name)))}


def _keep_apart(table: Table, kept: set[str]) -> None:
    """Rows that differ must still differ, where the rules look for one among others."""

    def distinct(columns: Collection[str]) -> int:
        return len({repr([row.get(name) for name in columns]) for row in table.rows})

    for name in table.columns:
        if distinct([*kept, name]) > distinct(kept):
            kept.add(name)
