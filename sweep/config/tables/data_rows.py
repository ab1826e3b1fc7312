"""Reads a .json or .yaml list of rows. Its values are plain data: nothing in them is worked out."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

from sweep.config.tables.cell_values import MAX_DIGITS
from sweep.config.tables.headings import heading_name
from sweep.config.tables.options import Only, TableOptions
from sweep.config.tables.sheet import MAX_BYTES, MAX_CELLS, check_size, quote, too_large
from sweep.config.tables.table import Placed, Row, Table
from sweep.config.yaml.compose import MAX_NESTING, compose
from sweep.config.yaml.files import MAX_FILE_BYTES
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Source, Text
from sweep.config.yaml.scalars import literal
from sweep.errors import ConfigError, Place, Problem

# What a config reads as a number, though plain data doesn't: `1/2`, `35%`, `007`.
_ONLY_TEXT = re.compile(r".*[/%].*|[-+]?0[0-9].*")
_SHAPE_FIX = 'write a list of rows, such as `[{"name": "Imp", "cost": 1}]`'


@dataclass(frozen=True)
class _RowPlace(Place):
    """A place in a JSON list, whose parser keeps no lines."""

    def __str__(self) -> str:
        return f"{self.file}, row {self.line}"


class _Repeating(dict[str, Any]):
    """A JSON object that has this key twice."""

    repeated: str


def read_json(text: str, name: str, options: TableOptions) -> Table:
    source = Source(name, tuple(text.split("\n")))
    # Each value follows one of these, and parsing takes far more memory than the text does.
    if sum(map(source.text.count, ",[{")) > 4 * MAX_CELLS:
        raise too_large(name, f"{MAX_CELLS:,} values")
    try:
        rows = json.loads(source.text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        place = source.place(error.lineno, error.colno)
        problem = Problem(f"this is not valid JSON: {error.msg}", place, "correct it")
        raise ConfigError(problem) from None
    except (ValueError, RecursionError):
        message = f"{name} nests too deeply, or holds a number that is too long"
        raise ConfigError(Problem(message, fix=_SHAPE_FIX)) from None
    if not isinstance(rows, list):
        raise ConfigError(Problem("this is not a list of rows", source.place(1, 1), _SHAPE_FIX))
    return _rows([(row, _RowPlace(name, at)) for at, row in enumerate(rows, 1)], name, options)


def read_yaml(text: str, name: str, options: TableOptions) -> Table:
    problems = Problems()
    if len(text) > MAX_FILE_BYTES:
        raise too_large(name, f"{MAX_FILE_BYTES:,} characters of YAML")
    root = compose(text, Source(name, tuple(text.split("\n"))), problems)
    problems.check()
    if not isinstance(root, Items):
        raise root.error("this is not a list of rows", _SHAPE_FIX)
    return _rows([(_plain(item), item.place) for item in root.items], name, options)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) == len(pairs):
        return found
    repeating = _Repeating(found)
    repeating.repeated = next(key for key, _ in pairs if found.pop(key, ...) is ...)
    return repeating


def _plain(node: Node) -> Any:
    if isinstance(node, Items):
        return list(map(_plain, node.items))
    if isinstance(node, Pairs):
        return {_plain(key): _plain(value) for key, value in node.pairs}
    assert isinstance(node, Text)
    return node.text if _ONLY_TEXT.fullmatch(node.text) else literal(node)


def _rows(items: list[tuple[Any, Place]], file: str, options: TableOptions) -> Table:
    check_size(file, len(items), 1)
    rows, values, characters = [], 0, 0
    names: dict[Any, str] = {}
    for item, place in items:
        if not isinstance(item, dict):
            raise ConfigError(Problem("a row needs keys with their values", place, _SHAPE_FIX))
        for value in _values(item, place):
            values += 1
            characters += len(value) if isinstance(value, str) else 0
            if values > 2 * MAX_CELLS or characters > MAX_BYTES:  # a key counts too
                raise too_large(file, f"{MAX_CELLS:,} values")
        row: Row = {}
        for heading, value in item.items():
            name = names.get(heading) or names.setdefault(heading, heading_name(str(heading)))
            if name in row:
                raise ConfigError(Problem(f"{quote(name)} comes twice here", place, "rename one"))
            as_text = name in options.text and isinstance(value, int | float)
            row[name] = json.dumps(value) if as_text else value
        rows.append(Placed(row, place))
    columns = dict.fromkeys(names.values())
    if rows:
        options.check_columns(columns, file)
    if options.only:
        rows = list(compress(rows, Only(options.only, columns, options.blank).keeps(rows)))
    if options.blank is not None:
        check_size(file, len(rows), len(columns))
        for row, *_ in rows:
            missing = (n for n in columns if row.get(n) is None and n != options.key)
            row.update(dict.fromkeys(missing, options.blank))
    if (key := options.key) and not all(type(row.get(key)) is int for row, *_ in rows):
        for row, *_ in rows:
            if isinstance(row.get(key), int | float):
                row[key] = json.dumps(row[key])
    return Table.of(options.file.text, options.key, rows)


def _values(value: Any, place: Place, depth: int = 0) -> Iterator[Any]:
    """Every key and value in a row. Raises ConfigError for one that a model can't be given."""
    fault = ""
    if depth > MAX_NESTING:
        fault = f"values may nest at most {MAX_NESTING} deep"
    elif isinstance(value, _Repeating):
        fault = f"the key {quote(value.repeated)} comes twice"
    elif isinstance(value, float) and math.isnan(value):
        fault = "NaN is not a number that can be compared"
    elif isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        fault = f"a number has more than {MAX_DIGITS} digits"
    elif isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        fault = "an escape is half of a character"
    if fault:
        raise ConfigError(Problem(fault, place, "correct this row"))
    if depth:
        yield value
    if isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _values(item, place, depth + 1)
