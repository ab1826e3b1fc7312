"""Finds and parses a script's own modules. Nothing in them is run."""

import ast
import posixpath
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from sweep.errors import ConfigError, Problem
from sweep.rules.script.top_constants import is_main_block, with_settings
from sweep.rules.syntax.snippet import FILE_LINES, Snippet
from sweep.rules.syntax.trees import read_tree

MAX_MODULES = 200

# Gives the source file at a path from the config's folder, if there is one that may be imported.
Finder = Callable[[str], Snippet | None]


@dataclass(eq=False)
class Module:
    """`path` has no ending: "game/cards" is game/cards.py, or that folder."""

    path: str
    folder: str  # from which its relative imports start
    tree: ast.Module = field(default_factory=lambda: ast.Module([], []))


class Modules:
    """`main` holds the rules and then the `trial`. `files` gathers the other files, in order."""

    def __init__(
        self, rules: Snippet, path: str, trial: Snippet, find: Finder, inputs: Collection[str]
    ) -> None:
        """`path` is that of the rules' file, or "" if the config holds them."""
        self.find, self.inputs, self.path = find, inputs, path
        self.files: dict[str, Snippet] = {}
        folder, stem = posixpath.dirname(path), posixpath.splitext(path)[0]
        self.roots = list(dict.fromkeys([folder, ""]))
        name = (posixpath.basename(stem) or "rules") if trial.text else "__main__"
        self.main = Module(stem, folder, self._parsed(rules, 0, name))
        self.main.tree.body += _placed(read_tree(trial, "exec"), 1).body
        # Python runs a script again for a module that imports it.
        self.known: dict[str, Module | None] = {stem: self.main} if trial.text and path else {}

    def any_imported(self) -> bool:
        """Whether the main file imports any module of its own."""
        for node in ast.walk(self.main.tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                base, level = getattr(node, "module", None), getattr(node, "level", 0)
                names = [base or "", *(f"{base}.{x.name}" if base else x.name for x in node.names)]
                if any(self.named(name, level, self.main) for name in names if name or level):
                    return True
        return False

    def named(self, name: str, level: int, within: Module) -> list[Module]:
        """Each package on the way to an own module, and then that; or [] if it is no own one."""
        parts = name.split(".") if name else []
        if level:
            start = posixpath.normpath(posixpath.join(within.folder, *[".."] * (level - 1)))
            roots = ["" if start == "." else start]
        else:
            roots = [] if parts[0] in (*sys.builtin_module_names, "math") else self.roots
        for root in roots:
            paths = [posixpath.join(root, *parts[:n]) for n in range(not level, len(parts) + 1)]
            if (level or paths[-1] != within.path) and (self.at(paths[-1]) or not parts):
                return [self.package(path) for path in paths]
        return []

    def package(self, path: str) -> Module:
        """A folder needs no `__init__.py`."""
        if not (found := self.at(path)):
            found = self.known[path] = Module(path, path)
        return found

    def at(self, path: str) -> Module | None:
        if path not in self.known:
            self.known[path] = None
            for file in (posixpath.join(path, "__init__.py"), *[f"{path}.py"] * bool(path)):
                if snippet := self.find(file):
                    if len(self.files) == MAX_MODULES:
                        message = f"rules may import at most {MAX_MODULES} modules of their own"
                        raise ConfigError(Problem(message, snippet.place(1), "use `python:`"))
                    self.files[file] = snippet
                    tree = self._parsed(snippet, 1 + len(self.files), path.replace("/", "."))
                    self.known[path] = Module(path, posixpath.dirname(file), tree)
                    break
        return self.known[path]

    def _parsed(self, snippet: Snippet, number: int, name: str) -> ast.Module:
        tree = with_settings(_placed(read_tree(snippet, "exec"), number), self.inputs)
        settled: ast.Module = _Settled(name, ast.get_docstring(tree, clean=False)).visit(tree)
        return settled


def _placed(tree: ast.Module, number: int) -> ast.Module:
    return ast.increment_lineno(tree, number * FILE_LINES)


class _Settled(ast.NodeTransformer):
    """Takes the branches that Python is sure to take when it loads a file of this name.

    if __name__ == "__main__": main()                  →  pass
    try: import yaml / except ImportError: yaml = None  →  import yaml
    """

    def __init__(self, name: str, doc: str | None) -> None:
        self.name, self.given = name, {"__name__": name, "__doc__": doc}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        known = node.id in self.given and isinstance(node.ctx, ast.Load)
        return ast.copy_location(ast.Constant(self.given[node.id]), node) if known else node

    def visit_If(self, node: ast.If) -> Any:
        test, as_main = ast.unparse(node.test), is_main_block(node)
        self.generic_visit(node)
        if as_main and self.name == "__main__":
            return node.body
        if as_main or test in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
            return node.orelse or ast.copy_location(ast.Pass(), node)
        return node

    def visit_Try(self, node: ast.Try) -> Any:
        self.generic_visit(node)
        caught = {ast.unparse(x.type) for x in node.handlers if x.type}
        if caught and caught <= {"ImportError", "ModuleNotFoundError"}:
            return [*node.body, *node.orelse, *node.finalbody]
        return node
