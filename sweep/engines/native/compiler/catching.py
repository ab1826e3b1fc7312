"""`try`. The rules' own exceptions and the commonest of Python's are caught in compiled code.

Any other error traps, as ever, and the replay catches it. So does reading the `args` of one of
Python's, which only the replay can word.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from sweep.chance.objects import Class
from sweep.engines.native.compiler.class_forms import instance
from sweep.engines.native.compiler.codegen import Codegen, Result
from sweep.engines.native.compiler.iteration import bind
from sweep.engines.native.compiler.string_tables import text_or
from sweep.engines.native.compiler.types import TRUTH, Value
from sweep.engines.native.ir import Ref
from sweep.engines.native.library import throwing
from sweep.engines.native.words import ANY, DICT, LIST
from sweep.rules.builtins import ITERATOR
from sweep.rules.core import builtin, callee, is_dotted

_THROWN = "thrown"
_Test = tuple[Callable[..., Any], str]
_MIXING: _Test = throwing.mixes_kinds, "TypeError"
_DIVIDING: _Test = throwing.divides_by_zero, "ZeroDivisionError"
_EMPTY: _Test = throwing.is_empty, "IndexError"
_ABSENT: _Test = throwing.lacks_item, "ValueError"
_PICKING: list[_Test] = [(throwing.lacks_position, "IndexError"), (throwing.lacks_key, "KeyError")]
# By the operator, or by a built-in's name and number of arguments.
_TESTS: dict[object, list[_Test]] = {
    ast.Add: [_MIXING],
    ast.Sub: [_MIXING],
    ast.Div: [_MIXING, _DIVIDING],
    ast.FloorDiv: [_MIXING, _DIVIDING],
    ast.Mod: [_DIVIDING],
    ast.Subscript: _PICKING,
    ("_pop", 2): _PICKING,
    ("_pop", 1): [_EMPTY],
    ("_die", 1): [_EMPTY],
    ("_remove", 2): [_ABSENT],
    ("_index", 2): [_ABSENT],
}


def guarded(gen: Codegen, node: ast.Try, body: Callable[[], None]) -> None:
    out, before, depth = gen.out, set(gen.assigned), gen.call(throwing.begin)
    landing, end, outer = out.label(), out.label(), out.landing
    out.landing = landing
    body()
    out.jump(end)
    out.landing, gen.assigned = outer, before
    out.place(landing)
    error = gen.call(throwing.catch, depth, gives=gen.facts.type(_THROWN))
    if error.type.kinds and not any(map(_fails_midway, gen.analysis.code(node))):
        bind(gen, _catcher(node).targets[0], error)
    else:
        gen.trap()
    out.place(end)


def _catcher(node: ast.Try) -> Any:
    return node.handlers[0].body[0]


def _fails_midway(node: ast.AST) -> bool:
    """Whether an error in this may leave a list half changed, in a way that is Python's own."""
    match node:
        case ast.Call(ast.Name("_extend"), [_, items]) | ast.AugAssign(op=ast.Add(), value=items):
            parts = ast.walk(items) if not builtin(items) or _is_lazy(items) else ()
            return any(map(_is_lazy, parts))
    return isinstance(node, ast.Call) and callee(node) == "_sort" and bool(node.keywords)


def _is_lazy(node: ast.AST) -> bool:
    return isinstance(node, ast.GeneratorExp) or getattr(builtin(node), "gives", 0) is ITERATOR


def failure(gen: Codegen, node: ast.Call) -> Value:
    """A call of `_raise` or `_fail`."""
    match node if node in gen.analysis.protected else None:
        case ast.Call(ast.Name("_raise"), [ast.Constant(""), error]):
            _throw(gen, gen.value(error))
        case ast.Call(args=[_, *values], keywords=[ast.keyword("kind", ast.Constant(str(kind)))]):
            for value in values:
                gen.value(value)
            _throw_if(gen, 1, kind)
    return gen.trap()  # the replay words it


def check(gen: Codegen, node: ast.expr, *args: Result) -> None:
    """Before an operation on these: throw what it would, if a `try` may catch that."""
    if node not in gen.analysis.protected:
        return
    match node, args:
        case ast.Call(ast.Name("_next"), [ast.Call(ast.Name("_iter"), [ast.Tuple([])])]), _:
            _throw_if(gen, 1, "StopIteration")
        case ast.Call(ast.Name("_int" | "_float" as name)), [Value() as text]:
            refuses = _refuses(int if name == "_int" else float)
            bad = text_or(gen, (node, "bad"), refuses, [text], lambda: Value(0, TRUTH))
            _throw_if(gen, bad.ref, "ValueError")
    values = [arg for arg in args if isinstance(arg, Value)]
    kinds = LIST | DICT if callee(node) == "_pop" else ANY  # to pop a tuple is another error
    for test, kind in _tests(node) if len(values) == len(args) else ():
        with gen.out.when(gen.out.isa(values[0].ref, kinds, values[0].type.kinds)):
            _throw_if(gen, gen.call(test, *values).ref, kind)


def _tests(node: ast.AST) -> Iterator[_Test]:
    match node:
        case ast.Call(args=args, keywords=[]):
            yield from _TESTS.get((callee(node), len(args)), ())
        case ast.BinOp(op=op):
            yield from _TESTS.get(type(op), ())
        case ast.Subscript() if not is_dotted(node):
            yield from _TESTS[ast.Subscript]


def _refuses(convert: Callable[[str], object]) -> Callable[[str], bool]:
    def refuses(text: str) -> bool:
        with suppress(ValueError):
            convert(text)
            return False
        return True

    return refuses


def _throw_if(gen: Codegen, condition: Ref, kind: str) -> None:
    classes = (Class(*x) for x in ast.literal_eval(_catcher(gen.analysis.tries[0]).value.args[0]))
    if cls := next((cls for cls in classes if cls.name == kind), None):
        with gen.out.when(condition):
            _throw(gen, instance(gen, cls, {}))
        gen.facts.wordless.add(cls.number)


def _throw(gen: Codegen, error: Value) -> None:
    gen.facts.widen(_THROWN, error.type)
    gen.call(throwing.throw, error)
