"""Warnings: what a config may say, but can hardly mean."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sweep.cache import cached
from sweep.config.sections.scripts import overwritten_in
from sweep.config.yaml.nodes import Node, Problems, Text
from sweep.errors import Place, Problem, did_you_mean
from sweep.model.cells import Cells
from sweep.model.models import Model, RulesModel, ScriptModel
from sweep.rules import library
from sweep.rules.analysis.loops import watches
from sweep.rules.core import variables
from sweep.rules.parse import Code, Rules
from sweep.rules.script.top_constants import overwritten
from sweep.rules.syntax import scopes

Doubt = tuple[ast.expr | ast.stmt, str, str]  # a place, a message and its fix

_DICE = r"(?<![^\W\d])[dD][\dfF%{'\"]"
_ARITHMETIC = (
    *(ast.Compare, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
    *(ast.BinOp, ast.operator, ast.Name, ast.Load, ast.Constant),
)


def unheeded(
    keys: Mapping[str, Text], cells: Cells, reads: set[str], model: Model
) -> list[Problem]:
    """Dials and constants that can't have the effect that was meant. `reads` has all in use."""
    found, replaced = Problems(), dict[str, Place]()
    if isinstance(model, RulesModel):
        lines = overwritten(model.rules.tree, keys)
        replaced = {name: model.rules.at(node) for name, node in lines.items()}
    elif isinstance(model, ScriptModel):
        replaced = overwritten_in(model.script, keys)
    for name, key in keys.items():
        dial, fix = cells.dials.get(name), "use it in the model, or remove it"
        what = f"the {'dial' if dial else 'constant'} {key}"
        namesake = any(re.search(rf"\b{name}\b\W{{,2}}[=:]", x) for x in model.sources.values())
        if namesake:
            fix = f"it replaces only the first unindented `{name} = ...`; else use it in `trial`"
        if name not in reads and not (dial and dial.names and f"{name}_name" in reads):
            if dial or namesake:
                found.add(key, f"nothing uses {what}, so it changes no outcome", fix)
        elif place := replaced.get(name):
            file = f" of {place.file}" * (place.file != key.span.source.file)
            message = f"the rules replace {what} on line {place.line}{file}, unread"
            found.add(key, message, fix if namesake else "remove that line, or rename its variable")
    return found.found


def named_values(dials: Mapping[str, tuple[Text, Node]], cells: Cells) -> list[Problem]:
    found, inputs = Problems(), cells.inputs(0)
    for key, node in dials.values():
        if isinstance(node, Text) and node.plain and node.text in inputs:
            message = f"the dial {key} is the word {node}, not the value of that name"
            found.add(node, message, "for the value, use `derived`; for the word, use quotes")
    return found.found


def misspelt_words(code: Code[Any], words: Mapping[str, Collection[str]]) -> list[Problem]:
    """Tests of a dial against a word that it never has, but that is near one never tested for."""
    tests = [(name, word, node) for name, word, node in _tests(code.tree) if isinstance(word, str)]
    tested = {word for _, word, _ in tests}
    found = []
    for name, word, node in tests:
        known = () if name in code.assigned else words.get(name, ())
        if word not in known and (fix := did_you_mean(word, set(known) - tested)):
            found.append(_at(code, node, f"`{name}` is never {word!r}", fix))
    return found


def mistyped_tests(code: Code[Any], cells: Cells) -> Iterator[Problem]:
    """Tests of a dial that never hold, as with 4 against an option called "4"."""
    for name, value, node in _tests(code.tree):
        dial = cells.dials.get(name) or cells.dials.get(name.removesuffix("_name"))
        column = cells.varying().get(name)
        if not dial or not column or value in column.values or name in code.assigned:
            continue
        spelt = str(value).lower()
        for shown in dial.shown:
            if isinstance(shown, str) != isinstance(value, str) and str(shown).lower() == spelt:
                better = f"{name}_name" if column.names else name
                fix = f"compare `{better}` with {shown!r}"
                yield _at(code, node, f"`{name}` is never {value!r}", fix)


def slips(code: Code[Any]) -> list[Problem]:
    """What the code alone shows to be a likely mistake."""

    def find() -> list[Doubt]:
        return [*_misread(code), *(_endless_loops(code) if isinstance(code, Rules) else ())]

    return [_at(code, *doubt) for doubt in cached(("slips", code.key), find)]


def _misread(code: Code[Any]) -> Iterator[Doubt]:
    """Lines that Python reads one way, and that were very likely meant another."""
    for node in ast.walk(code.tree):
        match node:
            case ast.BinOp(_, ast.BitXor(), ast.Constant(2 | 3)):
                yield node, "`^` works on bits", "for a power, write `**`"
            case ast.Expr(ast.BinOp()):
                yield node, "this line drops its result", "assign it, as with `+=`"
            case ast.Expr(ast.Call(ast.Name("shuffled" | "sorted" | "reversed" as name))) if (
                name not in scopes.definitions(code.tree)
            ):
                fix = f"keep the result: `items = {name}(items)`"
                yield node, f"{name}() leaves its list as it was", fix
            case ast.BoolOp(ast.Or(), [ast.Compare(_, [ast.Eq()]), *_, ast.Constant(value)]) if (
                value
            ):
                yield node, f"`or {value!r}` is always true", "write `x in (a, b)`"
            case ast.FunctionDef(name, _, body):
                read = {n.id for n in variables(node) if isinstance(n.ctx, ast.Load)}
                read |= scopes.declared(node, ast.Nonlocal)
                own = scopes.assigned_in(body) - scopes.declared_global(node) - read - {"_"}
                for variable in sorted(own & code.assigned - _loop_targets(node)):
                    message = f"{name}() sets its own `{variable}`, and never reads it"
                    yield node, message, f"to set the game's, add `global {variable}`"


def rolled_numbers(rules: Rules, cells: Cells, config: str) -> Iterator[Problem]:
    """Each `roll(n)` that is never given dice text, even by the `config` before its flags."""
    code = "\n".join(x.text for x in (rules.snippet, *rules.snippet.others))
    if not re.search(r"\broll\b", code):
        return
    values = {name: (value,) for name, value in cells.constants.items()}
    values |= {name: column.values for name, column in cells.varying().items()}
    no_dice = not re.search(_DICE, re.sub("#.*", "", f"{code}\n{config}") + repr(values))
    functions = (x for x in ast.walk(rules.tree) if isinstance(x, (ast.FunctionDef, ast.Lambda)))
    loops = (x for x in ast.walk(rules.tree) if isinstance(x, scopes.COMPREHENSIONS))
    own = set(rules.assigned).union(*map(scopes.locals_of, (*functions, *loops)))
    own |= scopes.definitions(rules.tree).keys()
    for node in () if "roll" in own else ast.walk(rules.tree):
        match node:
            case ast.Call(ast.Name("roll"), [given], []) if library.rolls_text(node):
                name = ast.unparse(given)
                whole = name not in own and all(type(x) is int for x in values.get(name, [""]))
                flagged = whole and re.search(rf"\b{name}:[^#\n]*{_DICE}", config)
                if (no_dice or whole) and not (flagged or isinstance(given, ast.Constant)):
                    fix = f"write `roll({name}, 6)` or `die({name})`, or just `{name}`"
                    yield _at(
                        rules, node, f"`{name}` is never dice text, so this rolls no dice", fix
                    )


def _endless_loops(rules: Rules) -> Iterator[Doubt]:
    """Loops that can't end once they have begun."""
    for node, watch in watches(rules.analysis).items():
        if isinstance(node, ast.While) and watch.stuck:
            # What is only put in order, or worked with, is all but surely a number.
            numbers = all(isinstance(part, _ARITHMETIC) for part in ast.walk(node.test))
            compares = numbers and isinstance(node.test, ast.Compare)
            if compares or not watch.stuck.scalars:
                message = f"{watch.stuck.reason}, so once it begins it never ends"
                yield node, message, "add the line that ends it"


def _at(code: Code[Any], node: ast.expr | ast.stmt, message: str, fix: str) -> Problem:
    return Problem(message, code.at(node), fix)


def _loop_targets(tree: ast.AST) -> set[str]:
    return scopes.assigned_in(node.target for node in ast.walk(tree) if isinstance(node, ast.For))


def _tests(tree: ast.AST) -> Iterator[tuple[str, object, ast.expr]]:
    for node in ast.walk(tree):
        match node:
            case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq()], others) | ast.Compare(
                ast.Name(name), [ast.In() | ast.NotIn()], [ast.Tuple(others) | ast.List(others)]
            ):
                for other in others:
                    if isinstance(other, ast.Constant):
                        yield name, other.value, other
