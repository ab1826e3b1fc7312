"""Imports a Python model from its sources, with no file and no trace left in `sys.modules`."""

import importlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import PurePosixPath
from types import ModuleType

from sweep.model.models import Script

# The module name of a model whose file name is no identifier (`my-game.py`) or is taken.
_FALLBACK_NAME = "sweep_model"
_TAKEN_NAMES = {*sys.stdlib_module_names, "numpy", "sweep"}


class Modules(MetaPathFinder, Loader):
    """One model's own modules. `uses_packages` says whether they may reach NumPy."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self._files = {_module_name(file): file for file in sorted(script.sources)}
        self._main = _module_name(script.file)
        if not self._main.isidentifier() or self._main in _TAKEN_NAMES:
            self._files[_FALLBACK_NAME] = self._files.pop(self._main)
            self._main = _FALLBACK_NAME
        # Every package on the way to a file, with an `__init__.py` or without.
        self._packages = {name for name, file in self._files.items() if "/__init__." in file}
        for name in self._files:
            self._packages |= {name[: dot.start()] for dot in re.finditer(r"\.", name)}
        self._names = sorted({*self._files, *self._packages})
        self._modules: dict[str, ModuleType] = {}
        numpy_free = {*sys.stdlib_module_names, *self._names} - {"importlib"}
        self.uses_packages = not script.packages() <= numpy_free

    @contextmanager
    def installed(self) -> Iterator[None]:
        """While this lasts, the model's modules come before any others of their names."""
        hidden = self._swap(self._modules)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._modules = self._swap(hidden)

    def load(self) -> ModuleType:
        """Import the model's file. Call it while installed."""
        main = importlib.import_module(self._main)
        # A helper that is imported inside a function would otherwise start up within some trial.
        for name in self._names:
            with suppress(Exception, SystemExit):  # it fails again if the model does import it
                importlib.import_module(name)
        return main

    def loaded(self) -> list[ModuleType]:
        return [sys.modules[name] for name in self._names if name in sys.modules]

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        if fullname not in self._names:
            return None
        return ModuleSpec(fullname, self, is_package=fullname in self._packages)

    def exec_module(self, module: ModuleType) -> None:
        if file := self._files.get(module.__name__):
            module.__file__ = os.path.join(self.script.folder or "", file)
            source = self.script.sources[file].removeprefix("\ufeff")
            exec(compile(source, file, "exec", dont_inherit=True, optimize=0), vars(module))

    def _swap(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        removed = {name: sys.modules.pop(name) for name in self._names if name in sys.modules}
        sys.modules.update(modules)
        return removed


def _module_name(file: str) -> str:
    return ".".join(PurePosixPath(file).with_suffix("").parts).removesuffix(".__init__")
