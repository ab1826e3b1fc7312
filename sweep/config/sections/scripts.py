"""Reads a Python model, and the modules beside it that it imports, without running any."""

import ast
import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path

from sweep.config.code import statements
from sweep.config.yaml.files import is_importable, path_beside, read_bytes
from sweep.config.yaml.nodes import Node, Problems, Source, Text
from sweep.errors import ConfigError, Place, Problem, did_you_mean
from sweep.model.imports import imported
from sweep.model.models import Script
from sweep.rules.script.names import ScriptNames, owner, scoped
from sweep.rules.script.top_constants import is_main_block, overwritten, with_settings
from sweep.rules.syntax.scopes import assigned_in, own_nodes
from sweep.rules.syntax.trees import read_tree

MAX_MODULES = 200
_ANY_NAME = {"globals", "vars", "eval", "exec", "__dict__"}  # these can read every global


def _named(node: Node) -> tuple[str, ...]:
    """The file and the function, or "", in `FILE.py` or `FILE.py:FUNCTION`."""
    text = node.text.strip() if isinstance(node, Text) else ""
    if not (found := re.fullmatch(r"(?i)(.+\.py)(?:\s*:\s*(\w+))?", text)):
        fix = "write `game.py` to run a script, or `game.py:play` to call its function"
        raise node.error("`python` must name a file", fix)
    return found.groups("")


def at_home(script: Script, node: Node) -> Script:
    """A stored script, whose `folder` is as yet its config's, if it has one."""
    if script.folder is None:
        return script
    file = path_beside(Path(script.folder), _named(node)[0])
    return replace(script, folder=str(file.parents[script.file.count("/")]))


def read_script(node: Node, folder: Path, trial: str) -> Script:
    """The model that the node names, relative to `folder`."""
    file, function = _named(node)
    path = path_beside(folder, file)
    try:
        read_bytes(path)
    except ConfigError as error:
        raise node.error(error.problems[0].message, error.problems[0].fix) from None
    # A file in a package imports from the folder that holds the package.
    tree = parsed(_source(path), str(path))
    homes = [home for home in path.parents if home.is_relative_to(folder)]
    home = next((x for x in homes if _needs(tree, path.relative_to(x).as_posix(), x)), path.parent)
    sources: dict[str, str] = {}
    file = path.relative_to(home).as_posix()
    waiting = [file, *_needs(ast.parse(trial), file, home)]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            if len(sources) == MAX_MODULES:
                message = f"a model may import at most {MAX_MODULES} modules from its own folder"
                raise node.error(message, "install the larger libraries as packages")
            sources[name] = _source(home / name)
            waiting += _needs(parsed(sources[name], str(home / name)), name, home)
    return Script(file, function, dict(sorted(sources.items())), str(home.absolute()))


def read_trial(node: Node | None) -> str:
    if node is None:
        return ""
    snippet = statements(node, "trial", "the statements that play one trial")
    read_tree(snippet, "exec")
    return snippet.plain()


def source_of(script: Script, file: str) -> Source:
    lines = script.sources.get(file, "").split("\n")
    return Source(str(Path(script.folder or "", file)), tuple(lines))


def parameters(script: Script, node: Node, inputs: Collection[str], problems: Problems) -> set[str]:
    """The inputs that the model takes: all of them, where only running could tell."""
    if not script.function:
        used = set[str]().union(*map(_globals_read, _trees(script).values()))
        return set(inputs) if used & _ANY_NAME else used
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


def overwritten_in(script: Script, inputs: Collection[str]) -> dict[str, Place]:
    """The inputs that its main file assigns, unread, and that no other file reads."""
    trees = {} if script.function else _trees(script)
    tree = with_settings(trees.pop(script.file, ast.Module([], [])), inputs)
    names = set(inputs).difference(*(_globals_read(x) for file, x in trees.items() if file))
    tree.body = [node for node in tree.body if not (script.trial and is_main_block(node))]
    source = source_of(script, script.file)
    return {x: source.place(node.lineno, 1) for x, node in overwritten(tree, names).items()}


def _trees(script: Script) -> dict[str, ast.Module]:
    texts = {**script.sources, "": script.trial}
    return {file: parsed(text, source_of(script, file).file) for file, text in texts.items()}


def _globals_read(tree: ast.Module) -> set[str]:
    """Those of any module. An attribute of a class or an instance is none."""
    names, found = ScriptNames(tree), set[str]()
    for node, around in scoped(tree):
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                found.update([name] * (not owner(name, around)))
            case ast.Call(ast.Name("getattr"), [module, *_]) if names.path(module):
                found |= _ANY_NAME
        found.update(names.path(node).split(".")[1:])
    return found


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


def _needs(tree: ast.Module, file: str, home: Path) -> list[str]:
    """Every file under `home` that this one's imports could load."""
    modules = imported(tree, file)
    stems = {"/".join(parts[: n + 1]) for parts in modules for n in range(len(parts))}
    files = (stem + ending for stem in sorted(stems) for ending in (".py", "/__init__.py"))
    return [file for file in files if is_importable(home, file)]
