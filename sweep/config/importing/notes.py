"""Warns of a script that plays its game as it is imported, and not only in its function."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from sweep.config.importing.work import DRAWS, Program, Work, run_on_import
from sweep.config.sections.scripts import parsed, source_of
from sweep.errors import Place, Problem
from sweep.model.models import Script
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.syntax.scopes import own_nodes

# Below these, an import is taken for set-up or a quick self-test.
MANY_GAMES = 1_000
MANY_DRAWS = 1_000_000
MANY_PASSES = 100_000_000

_DICE = DRAWS | {"Bag", *(name for name, known in FUNCTIONS.items() if known.chance)}

_Step = tuple[ast.stmt, Place, Work]


def import_notes(script: Script) -> list[Problem]:
    sources = {file: source_of(script, file) for file in script.sources}
    trees = {file: parsed(source.text, source.file) for file, source in sources.items()}
    with suppress(RecursionError):  # code nested that deep goes without advice
        program = Program(trees, script.function)
        steps = [
            (s, sources[file].place(s.lineno, s.col_offset + 1), program.work(s, program.constants))
            for file in sorted(trees, key=lambda file: file == script.file)
            for s in run_on_import(trees[file].body)
        ]
        return [*_busy(steps, script.function), *_rolled_once(steps, program)]
    return []


def _busy(steps: Iterable[_Step], function: str) -> Iterator[Problem]:
    for _, place, work in steps:
        if work.open_ended or work.games >= MANY_GAMES:
            what = f"calls {function}() over and over"
        elif work.draws >= MANY_DRAWS or work.passes >= MANY_PASSES:
            what = "runs a long loop"
        else:
            continue
        message = f"this {what} when the file is imported, and no trial can start until it ends"
        yield Problem(message, place, 'put it under `if __name__ == "__main__":`')


def _rolled_once(steps: Iterable[_Step], program: Program) -> Iterator[Problem]:
    """A model that only reads what was rolled at import. If it rolls too, that was set-up."""
    rolled: dict[str, Place] = {}
    meanings: dict[str, list[ast.AST]] = defaultdict(list)
    for name in (*program.definitions, *program.methods):
        meanings[name] = [*program.definitions.get(name, []), *program.methods.get(name, [])]
    for statement, place, work in steps:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            continue
        read = _names(own_nodes([statement]))
        origin = place if work.draws else next((rolled[n] for n in rolled if n in read), None)
        for name in _changed(statement, program):
            if origin:
                rolled.setdefault(name, origin)
            # It may be a die too: `d6 = lambda: ...`.
            lambdas = [node for node in ast.walk(statement) if isinstance(node, ast.Lambda)]
            meanings[name] += lambdas if origin else [statement]
    used = list(_reachable(program.function, meanings, program.originals))
    names = _names(used)
    rolls = any(isinstance(node, ast.Attribute) and node.attr in _DICE for node in used)
    if rolls or names & program.random_names:
        return
    if found := next((place for name, place in rolled.items() if name in names), None):
        message = "this uses chance only once, when the file is imported, so every trial is alike"
        yield Problem(message, found, f"move it inside {program.function}()")


def _changed(statement: ast.stmt, program: Program) -> Iterator[str]:
    """The module's variables that a statement may set, or change in place."""
    for node in own_nodes([statement]):
        match node:
            case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name), _, ast.Store()):
                yield name
            case ast.Expr(ast.Call(ast.Attribute(_, "shuffle") | ast.Name("shuffle"), [items])):
                yield from _names(ast.walk(items))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
                yield name
            case ast.Call(ast.Name(name)):
                for definition in program.definitions.get(name, []):
                    for inner in ast.walk(definition):
                        yield from inner.names if isinstance(inner, ast.Global) else ()


def _reachable(
    name: str, meanings: Mapping[str, list[ast.AST]], originals: Mapping[str, str]
) -> Iterator[ast.AST]:
    """Every node of what this name stands for, and of all that that mentions in turn."""
    waiting, seen = {name}, set[str]()
    while waiting:
        seen.add(name := waiting.pop())
        for meaning in meanings.get(originals.get(name, name), []):
            yield from (nodes := list(ast.walk(meaning)))
            waiting |= _names(nodes) - seen


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    named = (node for node in nodes if isinstance(node, (ast.Name, ast.Attribute)))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in named}
