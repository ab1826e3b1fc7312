"""What a Python module imports, read from its source."""

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath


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
