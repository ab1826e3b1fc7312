"""Stands in for library functions while a model runs, and tells the model's calls from others."""

import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, wraps
from pathlib import Path
from types import FrameType
from typing import Any

# An owner, the name of one of its attributes, and what takes that attribute's place.
Hook = tuple[Any, str, Any]

_HOMES = Path(sysconfig.get_path("stdlib")), Path(__file__).parents[2]


@cache
def is_library(file: str) -> bool:
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & {*path.parts}
    return bool(installed) or file.startswith("<") or any(map(path.is_relative_to, _HOMES))


def own_line() -> str | None:
    """The model's line that is running, unless the call is for a library's own ends."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not _is_aside(file := frame.f_code.co_filename):
        if not is_library(file):
            return f"{file}, line {frame.f_lineno}"
        frame = frame.f_back
    return None


def _is_aside(file: str) -> bool:
    """These set themselves up in a process's first trial, and never again."""
    return file.startswith("<frozen importlib") or file.endswith("tempfile.py")


def hook(owner: Any, name: str, instead: Callable[..., Any], *given: Any) -> Hook:
    """`instead` gets the real function or class, then `given`, then the call's arguments."""
    real = getattr(owner, name)

    @wraps(real, updated=())
    def call(*args: Any, **named: Any) -> Any:
        return instead(real, *given, *args, **named)

    if not isinstance(real, type):
        return owner, name, call

    class StandIn(type(real)):  # type: ignore[misc]
        """Still a class, to `isinstance` and to those derived from it."""

        def __call__(cls, *args: Any, **named: Any) -> Any:
            return (call if cls is made else super().__call__)(*args, **named)

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real) if cls is made else super().__instancecheck__(value)

    return owner, name, (made := StandIn(name, (real,), {"__module__": real.__module__}))


@contextmanager
def hooked(hooks: Iterable[Hook]) -> Iterator[None]:
    with ExitStack() as undo:
        for owner, name, value in hooks:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield
