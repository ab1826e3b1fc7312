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
def _constant(node: ast.Constant, gen: Codegen) -> Result:
    return gen.literal(node.value, node)


@emit.register
def _name(node: ast.Name, gen: Codegen) -> Result:
    found = gen.scope[node.id]
    if isinstance(found, Named):
        return Value(gen.out.load(found.slot), found.type)
    return gen.read(found) if isinstance(found, Variable) else found


@emit.register
def _display(node: ast.List | ast.Tuple | ast.Dict, gen: Codegen) -> Result:
    if (value := _written(node)) is not _UNKNOWN and value:
        return gen.literal(value, node)
    if isinstance(node, ast.Dict):
        entries = zip(node.keys, node.values, strict=True)
        pairs = [(gen.value(key), gen.value(value)) for key, value in entries if key]
        made = make_dict(gen, node)
        for key, item in pairs:
            put(gen, made, key, item)
        return made
    items = [gen.kept(emit(item, gen)) for item in node.elts]
    if isinstance(node, ast.List):
        return gen.sequence(node, LIST, [gen.settled(item) for item in items])
    return Parts(node, items)


@emit.register
def _binary(node: ast.BinOp, gen: Codegen) -> Result:
    a, b = gen.value(node.left), gen.value(node.right)
    catching.check(gen, node, a, b)
    return binary(gen, node, node.op, a, b)


@emit.register
def _unary(node: ast.UnaryOp, gen: Codegen) -> Result:
    value = gen.value(node.operand)
    if isinstance(node.op, ast.Not):
        return Value(gen.out.compare("eq", gen.truth(value), 0), TRUTH)
    return gen.call(_UNARY[type(node.op)], value, gives=value.type.as_number)


@emit.register
def _either(node: ast.BoolOp, gen: Codegen) -> Result:
    def from_part(position: int) -> Value:
        value = gen.value(node.values[position])
        if position == len(node.values) - 1:
            return value
        branches = [lambda: value, lambda: from_part(position + 1)]
        return gen.choose(gen.truth(value), *branches[:: 1 if isinstance(node.op, ast.Or) else -1])

    return from_part(0)


@emit.register
def _comparison(node: ast.Compare, gen: Codegen) -> Result:
    def from_link(left: Value, link: int) -> Value:
        right = emit(node.comparators[link], gen)
        if link == len(node.ops) - 1:
            return Value(compare(gen, (node, link), node.ops[link], left, right), TRUTH)
        middle = gen.settled(right)
        holds = compare(gen, (node, link), node.ops[link], left, middle)
        return gen.choose(holds, lambda: from_link(middle, link + 1), lambda: Value(0, TRUTH))

    return from_link(gen.value(node.left), 0)


@emit.register
def _subscript(node: ast.Subscript, gen: Codegen) -> Result:
    items = gen.value(node.value)
    if not isinstance(node.slice, ast.Slice):
        catching.check(gen, node, items, index := gen.value(node.slice))
        return item_of(gen, node, items, index)
    ends = (node.slice.lower, node.slice.upper, node.slice.step)
    bounds = [gen.value(end) if end else NONE_VALUE for end in ends]
    gives = NEVER
    for kind in (LIST, TUPLE, RANGE):
        if items.type.kinds & kind:
            gives |= gen.holding(node, kind, items.type.only(kind).values)

    def sliced() -> Value:
        return gen.made(gen.call(lists.sliced, items, *bounds, gives=gives))

    return text_or(gen, node, lambda text, *where: text[slice(*where)], [items], sliced, bounds)


def item_of(gen: Codegen, node: ast.AST, items: Value, index: Value) -> Value:
    if items.type.kinds & STR and (position := index.constant) is not None:
        rest = items.only(~STR)
        return text_or(
            gen, node, lambda t: t[position], [items], lambda: item_of(gen, node, rest, index)
        )
    items = spelt_out(gen, node, items)
    return fields.read(gen, items, index)


@emit.register
def _call(node: ast.Call, gen: Codegen) -> Result:
    if isinstance(node.func, ast.Lambda):
        return _applied(gen, node.func, *(_argument(gen, arg) for arg in node.args))
    match node:
        case ast.Call(ast.Name("_isa"), [tested, wanted]):
            return Value(class_forms.is_a(gen, gen.value(tested), ast.literal_eval(wanted)), TRUTH)
        case ast.Call(ast.Name("_new")):
            return class_forms.new(gen, node)
        case ast.Call(ast.Name(name)) if name in FAILURES:
            return catching.failure(gen, node)
    if function := gen.analysis.functions.get(callee(node)):
        values = [gen.value(arg) for arg in node.args]
        for param, value in zip(function.params, values, strict=True):
            gen.facts.widen((function.node, param), value.type)
        result = gen.out.call(gen.functions[callee(node)], [value.ref for value in values])
        return Value(result, gen.facts.type(function.node))
    if (tokens := _written(node)) is not _UNKNOWN and tokens:
        return gen.literal(tokens, node)
    entry = builtin(node)
    assert entry is not None
    if not (form := gen.forms.get(entry.name) or _FORMS.get(entry.name)):
        raise Declined(f"{entry.name}() has no native form", gen.line)
    args: list[Result] = list(map(gen.value, node.args[: entry.method]))
    args += [emit(arg, gen) for arg in node.args[entry.method :]]
    named = {
        str(word.arg): _key(gen, word.value)
        if isinstance(word.value, ast.Lambda)
        else emit(word.value, gen)
        for word in node.keywords
    }
    catching.check(gen, node, *args)
    return form(gen, node, *args, **named)


def _argument(gen: Codegen, node: ast.expr) -> Result:
    result = emit(node, gen)
    return gen.settled(result) if isinstance(result, Parts) else result


def _applied(gen: Codegen, function: ast.Lambda, *args: Result) -> Result:
    """An iterator can be an argument if it is used once."""
    for param, arg in zip(function.args.args, args, strict=True):
        if isinstance(arg, Cursor) and not arg.span and _is_used_once(function, param.arg):
            gen.scope[param.arg] = arg
            continue
        value = gen.settled(arg)
        known = isinstance(value.ref, int)
        gen.scope[param.arg] = value if known else Named(gen.out.slot(value.ref), value.type)
    return emit(function.body, gen)


def _is_used_once(function: ast.Lambda, name: str) -> bool:
    mentions = sum(variable.id == name for variable in variables(function.body))
    return mentions == 1 and is_read_outside_loops(name, [function.body])


def _key(gen: Codegen, function: ast.Lambda) -> Key:
    def call(item: Value) -> Value | Parts:
        gen.call(work_caps.poll)
        return gen.kept(_applied(gen, function, item))

    return call
