"""Reads the entries of `tables`, from their files or from the rows that a result has stored."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sweep.chance.tokens import kind_of
from sweep.config.shapes import TableShape, read_shape
from sweep.config.tables.files import read_file
from sweep.config.tables.headings import heading_name
from sweep.config.tables.options import Options, Placed
from sweep.config.tables.sheet import quote
from sweep.config.tables.table import Table, rows_from_text
from sweep.config.yaml.files import path_beside
from sweep.config.yaml.nodes import Node, Pairs, Problems, Text
from sweep.config.yaml.values import Values, listed
from sweep.errors import ConfigError, Place, Problem


def read_tables(
    entries: Mapping[str, tuple[Text, Node]],
    source: Path | Mapping[str, str],
    problems: Problems,
    warnings: Problems,
) -> dict[str, Table]:
    """The tables that can be read. `source` is the config's folder, or each table's stored rows."""
    tables = {}
    for name, (_, node) in entries.items():
        with problems.caught():
            options = _options(name, node, problems)
            if isinstance(source, Path):
                tables[name] = _from_file(options, source, warnings)
            else:
                tables[name] = _from_text(options, source.get(name, ""))
    return tables


def _options(name: str, node: Node, problems: Problems) -> Options:
    if not isinstance(node, Pairs):
        fix = "write `cards.csv`, or `{file: cards.csv, key: name}`; rows go under `constants`"
        return Options(name, _text(node, "a file's name", fix))
    shape = read_shape(TableShape, node, problems)
    text = _columns([] if not shape.text or shape.text.null else listed(shape.text))
    key = _columns([] if not shape.key or shape.key.null else [shape.key])
    sheet = None if not shape.sheet or shape.sheet.null else shape.sheet
    blank = None
    if shape.blank and not shape.blank.null:
        if not isinstance(shape.blank, Text):
            raise shape.blank.error("`blank` takes one value", 'write one such as `0` or `""`')
        blank = Values((), problems).read(shape.blank)
    return Options(
        name=name,
        file=_text(shape.file, "a file's name", "write one such as `cards.csv`"),
        sheet=_text(sheet, "a sheet's name", "write it as on its tab") if sheet else None,
        key=next(iter(key), None),
        text=frozenset(text),
        blank=blank,
        named=key | text,
    )


def _columns(nodes: list[Node]) -> dict[str, Node]:
    headings = (_text(node, "a heading", "write one such as `name`") for node in nodes)
    return {heading_name(heading.text): heading for heading in headings}


def _text(node: Node, what: str, fix: str) -> Text:
    if not isinstance(node, Text) or not node.text.strip():
        raise node.error(f"{what} is needed here", fix)
    return replace(node, text=node.text.strip())


def _from_file(options: Options, folder: Path, warnings: Problems) -> Table:
    if "://" in options.file.text:
        raise options.file.error("a table is a file, not an address", "download it as .xlsx or CSV")
    path = path_beside(folder, options.file.text)
    try:
        rows = read_file(path, options, warnings)
        if not rows:
            raise ConfigError(Problem(f"{path} has no rows", fix="add some, below the headings"))
    except ConfigError as error:
        raise error.placed(options.file.place) from None
    if options.key:
        _check_keys(rows, options.key)
    return Table(options.file.text, options.key, [row for row, _ in rows])


def _check_keys(rows: list[Placed], key: str) -> None:
    problems = Problems()
    seen: dict[Any, Place] = {}
    for row, place in rows:
        value = row.get(key)
        if value is None:
            fault = f"this row has no {quote(key)}", "give it one, or remove the row"
        elif not isinstance(value, int | str):
            fault = f"a key can't be {kind_of(value)}", "write text or a whole number"
        elif (first := seen.setdefault(value, place)) is not place:
            fault = f"the key {quote(value)} is also at {first}", "rename one, or remove `key`"
        else:
            continue
        problems.found.append(Problem(fault[0], place, fault[1]))
    problems.check()


def _from_text(options: Options, text: str) -> Table:
    try:
        table = Table(options.file.text, options.key, rows_from_text(text))
        if len(table.value) == len(table.rows):
            return table
    except (ValueError, KeyError, TypeError):
        pass
    raise options.file.error("this table's rows are not at hand", "run the config's file")
