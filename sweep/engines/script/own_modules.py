"""Runs a Python model's own modules from their sources, afresh, and apart from any other run."""

import ast
import builtins
import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import PurePosixPath
from types import CodeType, ModuleType
from typing import Any

from sweep.engines.script.hooks import is_library
from sweep.engines.script.rewriting import HELPERS, Touching, Trial, compiled
from sweep.model.models import Script
from sweep.rules.core import template
from sweep.rules.script.kept_locals import keep_locals
from sweep.rules.script.top_constants import with_settings
from sweep.rules.syntax.scopes import assigned_in

TRIAL = "trial"  # stands for a file, in messages

# The module name of a model whose file name is no identifier (`my-game.py`) or is taken.
_FALLBACK_NAME = "sweep_model"
_TAKEN_NAMES = {*sys.stdlib_module_names, "numpy", "sweep"}


class Run:
    """One set of the model's modules. Each sees `given` as it sees Python's built-ins."""

    def __init__(self, given: Mapping[str, Any], path: list[str], folder: str) -> None:
        self.builtins = {**vars(builtins), **HELPERS, **given}
        self.modules: dict[str, ModuleType] = {}
        self.path, self.folder = path, folder  # `sys.path`, and the working folder
        self.space: dict[str, Any] = {}  # the main module's variables
        self.touching = False


class OwnModules(MetaPathFinder, Loader):
    """`settings` take the place of the constants at the top of each file.

    A function whose name is `wanted` leaves its wanted variables where `left` says.
    """

    def __init__(self, script: Script, settings: list[str], wanted: set[str]) -> None:
        self.script, self.settings, self._wanted = script, settings, wanted
        self.left: dict[str, str] = {}
        self.files = {_module_name(file): file for file in sorted(script.sources)}
        self.main = _module_name(script.file)
        if not self.main.replace(".", "_").isidentifier() or self.main in _TAKEN_NAMES:
            self.files[_FALLBACK_NAME] = self.files.pop(self.main)
            self.main = _FALLBACK_NAME
        if not script.function and not script.trial:
            self.main = "__main__"
        # Every package on the way to a file, with an `__init__.py` or without.
        self._packages = {name for name, file in self.files.items() if "/__init__." in file}
        for name in self.files:
            self._packages |= {name[: dot.start()] for dot in re.finditer(r"\.", name)}
        self.names = {self.main, *self.files, *self._packages}
        self.outside: dict[str, str] = {}  # the user's other modules, found as they are imported
        self._asked: list[str] = []
        self._replaced: dict[str, set[str]] = {}  # the settings that each file would have set

    @cached_property
    def code(self) -> dict[str, list[CodeType]]:
        """Each file's statements. Raises SyntaxError."""
        return self._compiled(touching=False)

    @cached_property
    def touching_code(self) -> dict[str, list[CodeType]]:
        return self._compiled(touching=True)

    def statements(self, touching: bool = False) -> list[CodeType]:
        """Those of the main module, and then those of `trial`."""
        code = self.touching_code if touching else self.code
        return code[self.script.file] + code[TRIAL]

    def _compiled(self, touching: bool) -> dict[str, list[CodeType]]:
        texts = {**self.script.sources, TRIAL: self.script.trial}
        with warnings.catch_warnings(action="ignore"):
            trees = {f: ast.parse(text.removeprefix("\ufeff"), f) for f, text in texts.items()}
            trial, code = Trial([*trees.values()], self._wanted), {}
            for file, tree in trees.items():
                self._replaced[file] = assigned_in(tree.body) & {*self.settings}
                for local, copy in keep_locals(tree, self._wanted).items():
                    owner = local.partition(".")[0] + ".__globals__"
                    self.left[local] = (
                        f"{'globals()' if file == self.script.file else owner}[{copy!r}]"
                    )
                if file != TRIAL:
                    tree = _with_settings_after_stars(tree, self.settings)
                tree = trial.visit(tree)
                code[file] = compiled(Touching().visit(tree) if touching else tree, file)
        return code

    @contextmanager
    def installed(self) -> Iterator[None]:
        """While this lasts, the model's modules come before any others of their names."""
        hidden = {name: sys.modules[name] for name in self.names if name in sys.modules}
        self._outer = outer = Run({}, path := sys.path, os.getcwd())
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            outer.modules = hidden
            self.enter(outer)
            sys.path = path

    def begin(self, given: Mapping[str, Any]) -> Run:
        """A new run, whose main module is made but not yet run."""
        path = [*self._outer.path, *filter(None, [self.script.folder])]
        run = Run(given, path, self._outer.folder)
        main = run.modules[self.main] = ModuleType(self.main)
        self.enter(run)
        self._prepare(main, self.script.file)
        run.space = vars(main)
        main.__package__ = _module_name(self.script.file).rpartition(".")[0]
        return run

    def enter(self, run: Run) -> None:
        self._sort_asked()
        self._run, sys.path = run, run.path.copy()
        for name in (*self.names, *self.outside):
            sys.modules.pop(name, None)
        sys.modules.update(run.modules)
        if os.getcwd() != run.folder:
            os.chdir(run.folder)

    def keep(self, run: Run) -> None:
        """Let the run go on from here, each time that it is entered."""
        self._sort_asked()
        names = (*sorted(self.names), *self.outside)
        run.modules = {name: sys.modules[name] for name in names if name in sys.modules}
        run.path, run.folder = sys.path.copy(), os.getcwd()

    def give(self, run: Run, name: str, value: Any) -> None:
        """Change a setting that no statement has read."""
        run.builtins[name] = value
        for module, made in run.modules.items():
            if name in self._replaced.get(self.files.get(module, self.script.file), ()):
                vars(made)[name] = value

    def _sort_asked(self) -> None:
        """Find which of the modules that were just imported are the user's, and not a library's."""
        for name in self._asked:
            spec: Any = getattr(sys.modules.get(name), "__spec__", None)
            place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
            if place and (place.endswith(".py") or not spec.origin) and not is_library(place):
                self.outside[name] = place
        self._asked.clear()

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        if fullname not in self.names:
            self._asked.append(fullname)
            return None
        return ModuleSpec(fullname, self, is_package=fullname in self._packages)

    def exec_module(self, module: ModuleType) -> None:
        if file := self.files.get(module.__name__):
            self._prepare(module, file)
            for code in (self.touching_code if self._run.touching else self.code)[file]:
                exec(code, vars(module))

    def _prepare(self, module: ModuleType, file: str) -> None:
        given = self._run.builtins
        module.__file__ = os.path.join(self.script.folder or "", file)
        vars(module).update(
            {name: given[name] for name in self._replaced[file]}, __builtins__=given
        )


def _with_settings_after_stars(tree: ast.Module, settings: list[str]) -> ast.Module:
    """`from math import *` would hide a setting that has taken the place of a later `e = 5`."""
    body = []
    for at, node in enumerate(with_settings(tree, settings).body):
        body.append(node)
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            later = assigned_in(tree.body[at:]) - assigned_in(tree.body[:at])
            for name in sorted(later.intersection(settings)):
                body += template(f"{name} = __builtins__[{name!r}]", node)
    return ast.Module(body, [])


def _module_name(file: str) -> str:
    return ".".join(PurePosixPath(file).with_suffix("").parts).removesuffix(".__init__")
