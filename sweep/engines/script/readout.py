"""Reads what a trial of a Python model gave: its script's variables, or its function's result."""

import ast
import builtins
import inspect
import numbers
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from types import CodeType
from typing import Any

from sweep.engines.recording import is_counted
from sweep.engines.script.rng import from_numpy
from sweep.errors import RuleError, did_you_mean
from sweep.model.models import ScriptModel
from sweep.rules.parse import Expression
from sweep.rules.runtime.interpreter import fresh


class Readout:
    """`words` are the names that it may read. Expressions get `maths` as well as Python's own."""

    def __init__(
        self, model: ScriptModel, inputs: list[str], rng: object, maths: Mapping[str, Any]
    ) -> None:
        self._records, self._name = model.records, model.script.function
        self._inputs, self._rng, self._builtins = inputs, rng, {**vars(builtins), **maths}
        codes = [code for one in model.records for code in (one.test, one.formula) if code]
        self._codes: dict[Expression, CodeType | None] = dict.fromkeys(codes)
        self.words = {word for code in codes for word in re.findall(r"\w+", ast.unparse(code.tree))}
        self.words |= {name for one in model.records for name in (one.name, one.when) if name}
        self._left: Mapping[str, str] = {}
        self._called: tuple[Any, Any] = None, None

    def of_script(
        self,
        space: dict[str, Any],
        inputs: Mapping[str, Any],
        position: Callable[[], object],
        left: Mapping[str, str],
    ) -> dict[str, Any]:
        self._left = left
        before = self._codes and position()
        results = self._read(space, inputs)
        if self._codes and position() != before:
            fix = "set a variable to it in the script, or under `trial`"
            raise RuleError("a record's `value` or `when` uses chance", fix=fix)
        return results

    def of_call(self, space: dict[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
        if not callable(function := space.get(self._name)):
            hint = did_you_mean(self._name, [name for name, x in space.items() if callable(x)])
            raise RuleError(f"there is no function `{self._name}`", fix=hint or "define it")
        if self._called[0] is not function:
            self._called = function, _caller(function, self._rng, self._inputs)
        if not isinstance(returned := self._called[1](inputs), Mapping):
            kind = "None" if returned is None else f"a value of type {type(returned).__name__}"
            example = f'{{"{self._records[0].name}": ...}}'
            raise RuleError(f"{self._name}() must return a dict such as {example}, not {kind}")
        space = {name: inputs[name] for name in self.words if name in inputs}
        space |= {name: _plain(x) if name in self.words else x for name, x in returned.items()}
        space["__builtins__"] = self._builtins
        return self._read(space, inputs)

    def _read(self, space: dict[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
        def lacking(name: str) -> RuleError:
            gave = f"{self._name}() returned" if self._name else "the script set"
            fix = "add it" if self._name else "set it outside any function, or under `trial`"
            hint = did_you_mean(name, map(str, space)) or fix
            return RuleError(f"{gave} no `{name}`", fix=hint)

        def value(name: str, code: Any, key: str) -> Any:
            if code is None:
                if name not in space and name not in inputs:
                    raise lacking(name)
                return _plain(space[name] if name in space else inputs[name])
            try:
                return _plain(eval(self._codes[code] or self._compiled(code), space))
            except Exception as error:
                if isinstance(error, NameError) and error.name in code.reads:
                    raise lacking(str(error.name)) from None
                text = code.snippet.text.strip()
                raise RuleError(f"`{key}: {text}` fails: {error}") from None

        results: dict[str, Any] = {}
        for record in self._records:
            if record.condition:
                results[record.condition] = value(record.condition, record.test, "when")
            if is_counted(record, results):
                results[record.variable] = value(record.name, record.formula, "value")
        return results

    def _compiled(self, code: Expression) -> CodeType:
        """With each `main.wins` as the place where that function left its variable."""
        left = self._left

        class Locals(ast.NodeTransformer):
            def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
                place = left.get(ast.unparse(node))
                return ast.parse(place, mode="eval").body if place else self.generic_visit(node)

        tree = Locals().visit(ast.parse(ast.unparse(code.tree), mode="eval"))
        self._codes[code] = compiled = compile(tree, "<record>", "eval")
        return compiled


def _caller(
    function: Callable[..., Any], rng: object, names: list[str]
) -> Callable[[Mapping[str, Any]], Any]:
    """Calls the function with `rng`, and with copies of the inputs that its signature names."""
    parameters = list(inspect.signature(function).parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    first = [p.name for p in named[:1] if p.name not in names and p.default is p.empty]
    given = dict.fromkeys(["rng"] if any(p.name == "rng" for p in named) else first, rng)
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)
    wanted = [n for n in names if n not in given and (takes_all or n in {p.name for p in named})]
    by_position = [p for p in named if p.kind is p.POSITIONAL_ONLY]

    def call(inputs: Mapping[str, Any]) -> Any:
        arguments = {name: fresh(inputs[name]) for name in wanted} | given
        return function(*[arguments.pop(p.name, p.default) for p in by_position], **arguments)

    return call


def _plain_key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_plain_key, key))
    return key.name if isinstance(key, Enum) else from_numpy(key)


def _plain(value: Any) -> Any:
    """A copy of a result, in the rules' own types."""
    if type(value) in (int, float, bool, str):
        return value
    value = from_numpy(value)
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {_plain_key(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (set, frozenset)):
        return set(map(_plain_key, value))
    if isinstance(value, (numbers.Real, Decimal)) and not isinstance(value, int):
        return float(value)
    return value
