"""Reads a Python model, and the modules beside it that it imports, without running any."""

import ast
import os
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Iterator
from importlib.util import decode_source
from pathlib import Path

from sweep.config.yaml.files import path_beside, read_bytes
from sweep.config.yaml.nodes import Node, Problems, Source, Text
from sweep.errors import ConfigError, Place, Problem, did_you_mean
from sweep.model.imports import imported
from sweep.model.models import Script
from sweep.rules.syntax.scopes import assigned_in, own_nodes

MAX_MODULES = 200


def read_script(node: Node, folder: Path) -> Script:
    """The model that `FILE.py:FUNCTION` names, relative to `folder`."""
    text = node.text.strip() if isinstance(node, Text) else ""
    file, _, function = (part.strip() for part in text.rpartition(":"))
    if not file.endswith(".py") or not function.isidentifier():
        example = text if text.endswith(".py") else "game.py"
        raise node.error("`python` must name a file and a function", f"write `{example}:play`")
    path = path_beside(folder, file)
    try:
        read_bytes(path)
    except ConfigError as error:
        raise node.error(error.problems[0].message, error.problems[0].fix) from None
    sources: dict[str, str] = {}
    waiting = [path.name]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            if len(sources) == MAX_MODULES:
                message = f"a model may import at most {MAX_MODULES} modules from its own folder"
                raise node.error(message, "install the larger libraries as packages")
            sources[name] = _source(path.parent / name)
            tree = parsed(sources[name], str(path.parent / name))
            waiting += (f for f in _files(imported(tree, name)) if _exists(path.parent, f))
    return Script(path.name, function, dict(sorted(sources.items())), str(path.parent.absolute()))


def source_of(script: Script, file: str) -> Source:
    lines = script.sources.get(file, "").split("\n")
    return Source(str(Path(script.folder or "", file)), tuple(lines))


def parameters(script: Script, node: Node, inputs: Collection[str], problems: Problems) -> set[str]:
    """The inputs that the model's function takes: all of them, where only running could tell."""
    source = source_of(script, script.file)
    tree = parsed(source.text, source.file)
    nodes = list(own_nodes(tree.body))
    functions = [n for n in nodes if isinstance(n, (ast.FunctionDef, ast.ClassDef))]
    found = [function for function in functions if function.name == script.function]
    bound = assigned_in(tree.body) | {n.asname or n.name for n in nodes if isinstance(n, ast.alias)}
    if not found and not bound & {script.function, "*"}:
        fix = did_you_mean(script.function, [function.name for function in functions])
        message = f"{script.file} has no function `{script.function}`"
        raise node.error(message, fix or f"add `def {script.function}(rng):` to it")
    if len(found) != 1 or isinstance(found[0], ast.ClassDef) or found[0].decorator_list:
        return set(inputs)
    args = found[0].args
    positional = [*args.posonlyargs, *args.args]
    needed = positional[: len(positional) - len(args.defaults)]
    needed += [
        arg for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if not default
    ]
    names = [arg.arg for arg in (*positional, *args.kwonlyargs)]
    dice = ["rng"] if "rng" in names else names[:1]
    for arg in needed:
        if arg.arg not in (*dice, *inputs):
            message = (
                f"{script.function}() takes `{arg.arg}`, which is no dial, constant or derived name"
            )
            fix = (
                did_you_mean(arg.arg, [*inputs, "rng"])
                or "add it to the config, or give it a default"
            )
            problems.found.append(
                Problem(message, source.place(arg.lineno, arg.col_offset + 1), fix)
            )
    return set(inputs) if args.kwarg else set(names)


def _source(path: Path) -> str:
    try:
        return decode_source(read_bytes(path))
    except (SyntaxError, UnicodeError, LookupError):
        problem = Problem("this is not UTF-8 text", Place(str(path)), "save the file as UTF-8")
        raise ConfigError(problem) from None


def parsed(text: str, file: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, column = (getattr(error, part, None) or 1 for part in ("lineno", "offset"))
        place = Source(file, tuple(text.split("\n"))).place(line, column)
        message = getattr(error, "msg", "Python can't read this file")
        raise ConfigError(Problem(message, place, "correct the Python")) from None


def _files(modules: Iterable[tuple[str, ...]]) -> Iterator[str]:
    """Every file under the model's folder that importing these could load."""
    for parts in modules:
        for length in range(1, len(parts) + 1):
            stem = "/".join(parts[:length])
            yield from (f"{stem}.py", f"{stem}/__init__.py")


def _exists(folder: Path, file: str) -> bool:
    """As Python's import has it: the case must match, even on a disk that ignores case."""
    try:
        if not (folder / file).is_file():
            return False
        for part in file.split("/"):
            if part not in (unicodedata.normalize("NFC", name) for name in os.listdir(folder)):
                return False
            folder /= part
    except OSError:
        return False
    return True
