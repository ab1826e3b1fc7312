"""What a Python module imports and names, found without running it."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from types import CodeType


def imported(tree: ast.Module, file: str) -> Iterator[tuple[str, ...]]:
    """Each dotted name that may be a module, in parts. `from a import b` gives `a.b`.

    `file` is the module's path from the model's folder, which relative imports start from.
    """
    package = PurePosixPath(file).parent.parts
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package):
            base = package[: len(package) - node.level + 1] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
            yield from ((*base, alias.name) for alias in node.names)
        elif isinstance(node, ast.Name) and node.id in ("__import__", "exec", "eval"):
            yield ("importlib",)  # like it, these can import anything


def codes_in(codes: Iterable[CodeType]) -> Iterator[CodeType]:
    """Each, and then those of the functions and classes within it."""
    for code in codes:
        yield code
        yield from codes_in(x for x in code.co_consts if isinstance(x, CodeType))


def words_in(codes: Iterable[CodeType]) -> set[str]:
    """Each global name, attribute and text that they hold."""
    items = (item for code in codes_in(codes) for item in (*code.co_names, *code.co_consts))
    flat = (x for item in items for x in (item if isinstance(item, tuple) else [item]))
    return {word for word in flat if isinstance(word, str)}
