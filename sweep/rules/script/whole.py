"""The stages of this package, in order."""

import ast
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from sweep.rules.script.bars import WithoutBars
from sweep.rules.script.command_line import WithoutCommandLine
from sweep.rules.script.kept_locals import keep_locals
from sweep.rules.script.linking import Linker
from sweep.rules.script.modules import Finder, Modules
from sweep.rules.script.reach import reached
from sweep.rules.script.reports import may_report, without_reports
from sweep.rules.syntax.scopes import assigned_in
from sweep.rules.syntax.snippet import Snippet


@dataclass(frozen=True)
class WholeScript:
    """`snippet` has every file, and `modules` the text of those that were imported, by path.

    `lacks` holds what the language lacks: where, what it is, and what to write instead.
    """

    snippet: Snippet
    tree: ast.Module
    modules: Mapping[str, str]
    aliases: Mapping[str, str]
    lacks: list[tuple[ast.AST, str, str]]


def whole_script(
    rules: Snippet,
    path: str,
    trial: Snippet,
    find: Finder,
    inputs: Collection[str],
    wanted: Collection[str],
) -> WholeScript:
    """The config gives the names in `inputs`, and reads those in `wanted`. Raises ConfigError."""
    modules = Modules(rules, path, trial, find, inputs)
    linker = Linker(modules, inputs)
    tree = ast.Module(linker.body, [])
    aliases = linker.aliases | keep_locals(tree, wanted)
    wanted = {*wanted, *(new for old, new in aliases.items() if {*old.split(".")} <= {*wanted})}
    tree = reached(tree, wanted, linker.homes, linker.loads)
    nodes = ast.walk(tree) if linker.faults else ()
    lacks = [(node, linker.faults[node], "") for node in nodes if node in linker.faults]
    if may_report(tree):
        tree = WithoutCommandLine(tree, path).visit(tree)
        tree, needed = without_reports(WithoutBars(tree).visit(tree), wanted)
        tree = reached(tree, wanted, {}, {})
        for node, source in needed:
            fix = "keep it to prints, logs and plots"
            if source == "input":
                fix = "give the config a constant with the name that it sets"
            lacks.append((node, f"`{source}`, where more than a report rests on it,", fix))
    tree = _with_redefinitions(tree, assigned_in(tree.body) if path else ())
    snippet = replace(rules, others=(trial, *modules.files.values()))
    texts = {file: one.text for file, one in modules.files.items()}
    return WholeScript(snippet, tree, texts, aliases, lacks)


def _with_redefinitions(tree: ast.Module, variables: Collection[str]) -> ast.Module:
    """A `def` at the very top is fixed for the whole trial, but one under an `if` is a variable."""
    counts = Counter(node.name for node in tree.body if isinstance(node, ast.FunctionDef))
    for number, node in enumerate(tree.body):
        if isinstance(node, ast.FunctionDef) and (counts[node.name] > 1 or node.name in variables):
            always = ast.copy_location(ast.Constant(True), node)
            tree.body[number] = ast.copy_location(ast.If(always, [node], []), node)
    return tree
