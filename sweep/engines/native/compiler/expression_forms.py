"""The native form of each kind of expression."""

import ast
from typing import Any

from sweep.chance.caps import BULK
from sweep.engines.interface import Declined
from sweep.engines.native.compiler import catching, class_forms, fields
from sweep.engines.native.compiler.branches import FAILURES
from sweep.engines.native.compiler.builtin_forms import BUILTINS, Key, make_dict, put
from sweep.engines.native.compiler.class_forms import CLASS_BUILTINS
from sweep.engines.native.compiler.codegen import (
    NONE_VALUE,
    Codegen,
    Cursor,
    Named,
    Parts,
    Result,
    Variable,
    emit,
)
from sweep.engines.native.compiler.formatting import TEXT_BUILTINS
from sweep.engines.native.compiler.methods import METHODS
from sweep.engines.native.compiler.operator_forms import binary, compare
from sweep.engines.native.compiler.string_tables import spelt_out, text_or
from sweep.engines.native.compiler.types import NEVER, TRUTH, Value
from sweep.engines.native.library import lists, numbers, work_caps
from sweep.engines.native.words import LIST, RANGE, STR, TUPLE
from sweep.errors import RuleError
from sweep.rules.analysis.liveness import is_read_outside_loops
from sweep.rules.core import builtin, callee, variables
from sweep.rules.values.sets import Set

_FORMS = BUILTINS | METHODS | CLASS_BUILTINS | TEXT_BUILTINS
_UNKNOWN: Any = object()
_UNARY = {ast.USub: numbers.negate, ast.UAdd: numbers.positive, ast.Invert: numbers.invert}


def _written(node: ast.expr) -> Any:
    """The value of a constant, or of a display of constants; else _UNKNOWN."""
    try:
        match node:
            case ast.Call(ast.Name("_set"), [ast.Tuple(items) as tokens]) if len(items) <= BULK:
                return Set(ast.literal_eval(tokens))
        return ast.literal_eval(node)
    except (ValueError, TypeError, RuleError):
        return _UNKNOWN


@emit.register
def _constant(node: ast.Constant, at: Codegen) -> Result:
    return at.literal(node.value, node)


@emit.register
def _name(node: ast.Name, at: Codegen) -> Result:
    found = at.scope[node.id]
    if isinstance(found, Named):
        return Value(at.out.load(found.slot), found.type)
    return at.read(found) if isinstance(found, Variable) else found


@emit.register
def _display(node: ast.List | ast.Tuple | ast.Dict, at: Codegen) -> Result:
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
    return Parts(node, items)


@emit.register
def _binary(node: ast.BinOp, at: Codegen) -> Result:
    a, b = at.value(node.left), at.value(node.right)
    catching.check(at, node, a, b)
    return binary(at, node, node.op, a, b)


@emit.register
def _unary(node: ast.UnaryOp, at: Codegen) -> Result:
    value = at.value(node.operand)
    if isinstance(node.op, ast.Not):
        return Value(at.out.compare("eq", at.truth(value), 0), TRUTH)
    return at.call(_UNARY[type(node.op)], value, gives=value.type.as_number)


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
def _comparison(node: ast.Compare, at: Codegen) -> Result:
    def from_link(left: Value, link: int) -> Value:
        right = emit(node.comparators[link], at)
        if link == len(node.ops) - 1:
            return Value(compare(at, (node, link), node.ops[link], left, right), TRUTH)
        middle = at.settled(right)
        holds = compare(at, (node, link), node.ops[link], left, middle)
        return at.choose(holds, lambda: from_link(middle, link + 1), lambda: Value(0, TRUTH))

    return from_link(at.value(node.left), 0)


@emit.register
def _subscript(node: ast.Subscript, at: Codegen) -> Result:
    items = at.value(node.value)
    if not isinstance(node.slice, ast.Slice):
        catching.check(at, node, items, index := at.value(node.slice))
        return item_of(at, node, items, index)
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
    return fields.read(at, items, index)


@emit.register
def _call(node: ast.Call, at: Codegen) -> Result:
    if isinstance(node.func, ast.Lambda):
        return _applied(at, node.func, *(_argument(at, arg) for arg in node.args))
    match node:
        case ast.Call(ast.Name("_isa"), [tested, wanted]):
            return Value(class_forms.is_a(at, at.value(tested), ast.literal_eval(wanted)), TRUTH)
        case ast.Call(ast.Name("_new")):
            return class_forms.new(at, node)
        case ast.Call(ast.Name(name)) if name in FAILURES:
            return catching.failure(at, node)
    if function := at.analysis.functions.get(callee(node)):
        values = [at.value(arg) for arg in node.args]
        for param, value in zip(function.params, values, strict=True):
            at.facts.widen((function.node, param), value.type)
        result = at.out.call(at.functions[callee(node)], [value.ref for value in values])
        return Value(result, at.facts.type(function.node))
    if (tokens := _written(node)) is not _UNKNOWN and tokens:
        return at.literal(tokens, node)
    entry = builtin(node)
    assert entry is not None
    if not (form := at.forms.get(entry.name) or _FORMS.get(entry.name)):
        raise Declined(f"{entry.name}() has no native form", at.line)
    args: list[Result] = list(map(at.value, node.args[: entry.method]))
    args += [emit(arg, at) for arg in node.args[entry.method :]]
    named = {
        str(word.arg): _key(at, word.value)
        if isinstance(word.value, ast.Lambda)
        else emit(word.value, at)
        for word in node.keywords
    }
    catching.check(at, node, *args)
    return form(at, node, *args, **named)


def _argument(at: Codegen, node: ast.expr) -> Result:
    result = emit(node, at)
    return at.settled(result) if isinstance(result, Parts) else result


def _applied(at: Codegen, function: ast.Lambda, *args: Result) -> Result:
    """An iterator can be an argument if it is used once."""
    for param, arg in zip(function.args.args, args, strict=True):
        if isinstance(arg, Cursor) and not arg.span and _is_used_once(function, param.arg):
            at.scope[param.arg] = arg
            continue
        value = at.settled(arg)
        known = isinstance(value.ref, int)
        at.scope[param.arg] = value if known else Named(at.out.slot(value.ref), value.type)
    return emit(function.body, at)


def _is_used_once(function: ast.Lambda, name: str) -> bool:
    mentions = sum(variable.id == name for variable in variables(function.body))
    return mentions == 1 and is_read_outside_loops(name, [function.body])


def _key(at: Codegen, function: ast.Lambda) -> Key:
    def call(item: Value) -> Value | Parts:
        at.call(work_caps.poll)
        return at.kept(_applied(at, function, item))

    return call
