"""The native form of each kind of expression."""

import ast
from collections.abc import Callable
from typing import Any

from sweep.chance.caps import BULK
from sweep.engines.interface import Declined
from sweep.engines.native.compiler.builtins import BUILTINS, ZERO, Key, make_dict, make_set, put
from sweep.engines.native.compiler.codegen import (
    NONE_VALUE,
    Codegen,
    Parts,
    Result,
    Variable,
    emit,
)
from sweep.engines.native.compiler.loops import collected, generating
from sweep.engines.native.compiler.methods import METHODS
from sweep.engines.native.compiler.operators import binary, compare
from sweep.engines.native.compiler.texts import spelt_out, tabulated, text_or
from sweep.engines.native.compiler.types import NEVER, TRUTH, Value
from sweep.engines.native.library import containers, lists, numbers, trials
from sweep.engines.native.words import FLOAT, LIST, NUMBER, RANGE, STR, TUPLE
from sweep.errors import RuleError
from sweep.rules.builtins import takes_key
from sweep.rules.runtime.sets import Set
from sweep.rules.syntax import scopes

_UNKNOWN: Any = object()
_UNARY = {ast.USub: numbers.negate, ast.UAdd: numbers.positive, ast.Invert: numbers.invert}


def test(at: Codegen, node: ast.expr, yes: str, no: str) -> None:
    """Jump to one label or the other, evaluating no more than Python would."""
    out = at.out
    if isinstance(node, ast.BoolOp):
        for part in node.values[:-1]:
            more = out.label()
            test(at, part, *((more, no) if isinstance(node.op, ast.And) else (yes, more)))
            out.place(more)
        test(at, node.values[-1], yes, no)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        test(at, node.operand, no, yes)
    else:
        out.branch(at.truth(at.value(node)), yes, no)


def _written(node: ast.expr) -> Any:
    """The value of a constant, or of a display of constants; else _UNKNOWN."""
    try:
        if isinstance(node, ast.Set) and len(node.elts) <= BULK:
            return Set(ast.literal_eval(ast.Tuple(node.elts, ast.Load())))
        if any(isinstance(n, (ast.Set, ast.Call)) for n in ast.walk(node)):
            return _UNKNOWN
        return ast.literal_eval(node)
    except (ValueError, TypeError, RuleError):
        return _UNKNOWN


@emit.register
def _constant(node: ast.Constant, at: Codegen) -> Result:
    return at.literal(node.value, node)


@emit.register
def _name(node: ast.Name, at: Codegen) -> Result:
    found = at.scope[node.id]
    return at.read(found) if isinstance(found, Variable) else found


@emit.register
def _display(node: ast.List | ast.Tuple | ast.Set | ast.Dict, at: Codegen) -> Result:
    if (value := _written(node)) is not _UNKNOWN and value:
        return at.literal(value, node)
    if isinstance(node, ast.Dict):
        entries = zip(node.keys, node.values, strict=True)
        pairs = [(at.value(key), at.value(value)) for key, value in entries if key]
        made = make_dict(at, node)
        for key, item in pairs:
            put(at, made, key, item)
        return made
    items = [at.kept(emit(item, at)) for item in node.elts]
    if isinstance(node, ast.List):
        return at.sequence(node, LIST, [at.settled(item) for item in items])
    return (
        Parts(node, items)
        if isinstance(node, ast.Tuple)
        else make_set(at, node, Parts(node, items))
    )


@emit.register
def _comprehension(
    node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp, at: Codegen
) -> Result:
    def item() -> Result:
        if isinstance(node, ast.DictComp):
            return Parts(node, [at.value(node.key), at.value(node.value)])
        return emit(node.elt, at)

    items = generating(at, at.new_scope(node, scopes.locals_of(node)), node.generators, item)
    if isinstance(node, ast.GeneratorExp):
        return items
    if isinstance(node, ast.ListComp):
        return collected(at, node, items)
    return (make_set if isinstance(node, ast.SetComp) else make_dict)(at, node, items)


@emit.register
def _binary(node: ast.BinOp, at: Codegen) -> Result:
    return binary(at, node, node.op, at.value(node.left), at.value(node.right))


@emit.register
def _unary(node: ast.UnaryOp, at: Codegen) -> Result:
    if (number := _written(node)) is not _UNKNOWN:
        return at.literal(number, node)
    value = at.value(node.operand)
    if isinstance(node.op, ast.Not):
        return Value(at.out.compare("eq", at.truth(value), 0), TRUTH)
    return at.call(_UNARY[type(node.op)], value, gives=value.type.only(NUMBER))


@emit.register
def _either(node: ast.BoolOp, at: Codegen) -> Result:
    def from_part(position: int) -> Value:
        value = at.value(node.values[position])
        if position == len(node.values) - 1:
            return value
        branches = [lambda: value, lambda: from_part(position + 1)]
        return at.choose(at.truth(value), *branches[:: 1 if isinstance(node.op, ast.Or) else -1])

    return from_part(0)


@emit.register
def _conditional(node: ast.IfExp, at: Codegen) -> Result:
    yes, no = at.out.label(), at.out.label()
    test(at, node.test, yes, no)
    return at.merge((yes, lambda: at.value(node.body)), (no, lambda: at.value(node.orelse)))


@emit.register
def _comparison(node: ast.Compare, at: Codegen) -> Result:
    def from_link(left: Value, link: int) -> Value:
        right = emit(node.comparators[link], at)
        if link == len(node.ops) - 1:
            return Value(compare(at, (node, link), node.ops[link], left, right), TRUTH)
        middle = at.settled(right)
        holds = compare(at, (node, link), node.ops[link], left, middle)
        return at.choose(holds, lambda: from_link(middle, link + 1), lambda: ZERO)

    return from_link(at.value(node.left), 0)


@emit.register
def _subscript(node: ast.Subscript, at: Codegen) -> Result:
    items = at.value(node.value)
    if not isinstance(node.slice, ast.Slice):
        return item_of(at, node, items, at.value(node.slice))
    ends = (node.slice.lower, node.slice.upper, node.slice.step)
    bounds = [at.value(end) if end else NONE_VALUE for end in ends]
    gives = NEVER
    for kind in (LIST, TUPLE, RANGE):
        if items.type.kinds & kind:
            gives |= at.holding(node, kind, items.type.only(kind).values)

    def sliced() -> Value:
        return at.made(at.call(lists.sliced, items, *bounds, gives=gives))

    return text_or(at, node, lambda text, *where: text[slice(*where)], [items], sliced, bounds)


def item_of(at: Codegen, node: ast.AST, items: Value, index: Value) -> Value:
    if items.type.kinds & STR and (position := index.constant) is not None:
        rest = items.only(~STR)
        return text_or(
            at, node, lambda t: t[position], [items], lambda: item_of(at, node, rest, index)
        )
    items = spelt_out(at, node, items)
    return at.call(containers.subscript, items, index, gives=items.type.at(index))


@emit.register
def _f_string(node: ast.JoinedStr, at: Codegen) -> Result:
    parts = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue) and (part.format_spec or part.conversion != -1):
            raise Declined("a format in an f-string has no native form", at.line)
        parts.append(at.value(part.value if isinstance(part, ast.FormattedValue) else part))
    if any(part.type.kinds & FLOAT or part.type.bools for part in parts):
        return at.gap("an f-string of a float, True or False has no native form; use a tuple")
    parts = parts or [at.literal("", node)]
    return tabulated(at, node, lambda *args: "".join(map(str, args)), *parts)


@emit.register
def _call(node: ast.Call, at: Codegen) -> Result:
    function: Callable[..., Result]
    args: list[Result] = []
    if isinstance(node.func, ast.Attribute):
        function, args = METHODS[node.func.attr], [at.value(node.func.value)]
        keyed = takes_key(node)
    else:
        assert isinstance(node.func, ast.Name)
        function = _named(at, node.func.id)
        keyed = takes_key(node) and node.func.id not in at.definitions
    args += [emit(arg, at) for arg in node.args]
    named = {
        str(word.arg): _key(at, word.value) if keyed and word.arg == "key" else emit(word.value, at)
        for word in node.keywords
    }
    return function(at, node, *args, **named)


def _key(at: Codegen, node: ast.expr) -> Key:
    scope = at.scope

    def call(item: Value) -> Value:
        at.call(trials.poll)
        if isinstance(node, ast.Name):
            return at.settled(_named(at, node.id)(at, node, item))
        assert isinstance(node, ast.Lambda)
        with at.inside(scope.new_child({node.args.args[0].arg: item})):
            return at.value(node.body)

    return call


def _named(at: Codegen, name: str) -> Callable[..., Result]:
    """The rules' own function of this name, or else the built-in."""
    if name not in at.definitions:
        return BUILTINS[name]
    definition = at.definitions[name]

    def call(at: Codegen, node: ast.AST, /, *args: Result, **named: Result) -> Value:
        params, defaults = [arg.arg for arg in definition.args.args], definition.args.defaults
        given = dict(zip(params, args, strict=False)) | named
        for param, default in zip(reversed(params), reversed(defaults), strict=False):
            given.setdefault(param, emit(default, at))
        values = [at.settled(given[param]) for param in params]
        for param, value in zip(params, values, strict=True):
            at.facts.widen((definition, param), value.type)
        result = at.out.call(at.functions[name], [value.ref for value in values])
        return Value(result, at.facts.type(definition))

    return call
