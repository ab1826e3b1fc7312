"""Reads the entries of `tables`, from their files or from the rows that a result has stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sweep.chance.tokens import kind_of
from sweep.config.shapes import TableShape, read_shape
from sweep.config.tables.headings import heading_name
from sweep.config.tables.opening import read_file
from sweep.config.tables.options import TableOptions
from sweep.config.tables.sheet import quote
from sweep.config.tables.table import Placed, Table, rows_from_text
from sweep.config.yaml.files import CODE_PAGES, path_beside
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Text
from sweep.config.yaml.scalars import literal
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


def _options(name: str, node: Node, problems: Problems) -> TableOptions:
    if not isinstance(node, Pairs):
        fix = "write `cards.csv`, or `{file: cards.csv, key: name}`; rows go under `constants`"
        return TableOptions(name, _text(node, "a file's name", fix))
    shape = read_shape(TableShape, node, problems)
    given: dict[str, Node] = {word: one for word, one in shape if one and not one.null}
    text = _columns(listed(given["text"]) if "text" in given else [])
    key = _columns([given["key"]] if "key" in given else [])
    sheet, blank = given.get("sheet"), given.get("blank")
    if blank and not isinstance(blank, Text):
        raise blank.error("`blank` takes one value", 'write one such as `0` or `""`')
    sheets = sheet.items if isinstance(sheet, Items) else [sheet] if sheet else []
    top, names = _headings(given["headings"]) if "headings" in given else (None, [])
    return TableOptions(
        name=name,
        file=_text(shape.file, "a file's name", "write one such as `cards.csv`"),
        sheets=[_text(one, "a sheet's name", "write it as on its tab") for one in sheets],
        key=next(iter(key), None),
        text=frozenset(text),
        blank=blank and Values((), problems).read(blank),
        encoding=_encoding(given["encoding"]) if "encoding" in given else None,
        only=given.get("only"),
        top=top,
        names=names,
        named=key | text,
    )


def _headings(node: Node) -> tuple[int | None, list[str]]:
    """The number of their row, or the names that stand in for one."""
    if isinstance(node, Text) and type(top := literal(node)) is int and top > 0:
        return top, []
    if not (isinstance(node, Items) and node.items):
        fix = "write the number of their row, or for a sheet that has none, `[name, cost]`"
        raise node.error(f"`headings` can't be {node}", fix)
    if len(names := list(_columns(list(node.items)))) < len(node.items):
        raise node.error("a heading comes twice here", "rename one")
    return None, names


def _encoding(node: Node) -> str:
    fix = f"write one such as `utf-8`, {', '.join(map(quote, CODE_PAGES[:3]))}"
    name = _text(node, "an encoding", fix).text
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise node.error(f"there is no encoding called {node}", fix) from None
    return name


def _columns(nodes: list[Node]) -> dict[str, Node]:
    headings = (_text(node, "a heading", "write one such as `name`") for node in nodes)
    return {heading_name(heading.text): heading for heading in headings}


def _text(node: Node, what: str, fix: str) -> Text:
    if not isinstance(node, Text) or not node.text.strip():
        raise node.error(f"{what} is needed here", fix)
    return replace(node, text=node.text.strip())


def _from_file(options: TableOptions, folder: Path, warnings: Problems) -> Table:
    if "://" in options.file.text:
        raise options.file.error("a table is a file, not an address", "download it as .xlsx or CSV")
    path = path_beside(folder, options.file.text)
    try:
        table = read_file(path, options, warnings)
        if not table.rows:
            raise ConfigError(Problem(f"{path} has no rows", fix="add some, below the headings"))
    except ConfigError as error:
        raise error.placed(options.file.place) from None
    if options.key:
        _check_keys(table.placed, options.key)
    return table


def _check_keys(rows: Sequence[Placed], key: str) -> None:
    problems = Problems()
    seen: dict[Any, Place] = {}
    for row, place, _ in rows:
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


def _from_text(options: TableOptions, text: str) -> Table:
    try:
        table = Table(options.file.text, options.key, rows_from_text(text))
        if len(table.value) == len(table.rows):
            return table
    except (ValueError, KeyError, TypeError):
        pass
    raise options.file.error("this table's rows are not at hand", "run the config's file")
