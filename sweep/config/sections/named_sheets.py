"""Warns of a constant that names a spreadsheet, as if that would read it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sweep.config.yaml.files import path_beside
from sweep.config.yaml.nodes import Items, Node, Pairs, Text
from sweep.errors import Problem

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
SHEET_FIX = "to read its rows, name it under `tables:`, not `constants:`"


def named_sheets(values: Iterable[Node], folder: Path) -> Iterator[Problem]:
    for node in values:
        if isinstance(node, Items):
            yield from named_sheets(node.items, folder)
        elif isinstance(node, Pairs):
            yield from named_sheets((value for _, value in node.pairs), folder)
        elif isinstance(node, Text) and _is_sheet(node.text.strip(), folder):
            yield Problem(f"{node} is only text here: the file is not read", node.place, SHEET_FIX)


def _is_sheet(name: str, folder: Path) -> bool:
    return name.lower().endswith(SUFFIXES) and os.path.isfile(path_beside(folder, name))
