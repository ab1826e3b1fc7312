"""The native form of each kind of statement."""

import ast

from sweep.chance.caps import MAX_DEPTH
from sweep.engines.interface import Declined
from sweep.engines.native.compiler import catching
from sweep.engines.native.compiler.branches import branch
from sweep.engines.native.compiler.codegen import SMALL_LOOP, Codegen, Cursor, Variable, emit
from sweep.engines.native.compiler.expression_forms import item_of
from sweep.engines.native.compiler.iteration import assign_item, bind, cursor
from sweep.engines.native.compiler.operator_forms import in_place
from sweep.engines.native.compiler.types import Value
from sweep.engines.native.ir import Ref
from sweep.engines.native.library import work_caps
from sweep.rules.analysis.liveness import is_read_outside_loops
from sweep.rules.analysis.summaries import size_of
from sweep.rules.core import callee, is_free


def block(at: Codegen, statements: list[ast.stmt]) -> None:
    for position, node in enumerate(statements):
        at.line = node.lineno
        knew = at.facts.learnt
        outer = at.in_small_loop
        at.in_small_loop = outer or (at.compact and _is_small_loop(node))
        _statement(at, node, statements[position + 1 :])
        at.in_small_loop = outer
        if at.facts.learnt and not knew:
            at.facts.line = at.line


def _is_small_loop(node: ast.stmt) -> bool:
    if isinstance(node, (ast.If, ast.FunctionDef)) or size_of(node) > SMALL_LOOP:
        return False
    return any(isinstance(x, (ast.While, ast.For, ast.GeneratorExp)) for x in ast.walk(node))


def _statement(at: Codegen, node: ast.stmt, later: list[ast.stmt]) -> None:
    match node:
        case ast.Expr(value):
            emit(value, at)
        case ast.Assign([target], value):
            result = emit(value, at)
            name = target.id if isinstance(target, ast.Name) else ""
            if isinstance(result, Cursor) and _used_once(at, name, later):
                at.scope[name] = result  # an iterator is no word, but it can wait in its slots
            else:
                bind(at, target, result, fresh=callee(value) in ("_shuffled", "_list", "_sorted"))
        case ast.AugAssign(ast.Name() as target, op, value):
            bind(at, target, in_place(at, node, op, at.value(target), emit(value, at)))
        case ast.AugAssign(ast.Subscript(container, position) as target, op, value):
            if isinstance(position, ast.Slice):
                raise Declined("updating a slice has no native form", at.line)
            items, index = at.value(container), at.value(position)
            catching.check(at, target, items, index)
            old = item_of(at, target, items, index)
            assign_item(at, items, index, in_place(at, node, op, old, emit(value, at)))
        case ast.If():
            _branch(at, node)
        case ast.Try(body):
            catching.guarded(at, node, lambda: block(at, body))
        case ast.While() | ast.For():
            _loop(at, node)
        case ast.Continue() | ast.Break():
            at.out.jump(at.loops[-1][isinstance(node, ast.Break)])
        case ast.Return(ast.expr() as value):
            at.returning(at.value(value))
        case ast.FunctionDef(name):
            # The checker allows no call before the `def`.
            at.known_at[name] = set(at.assigned)


def _used_once(at: Codegen, name: str, later: list[ast.stmt]) -> bool:
    """Whether all that becomes of this variable is one reading, in these statements."""
    variable = at.scope.get(name)
    local = isinstance(variable, Variable) and isinstance(variable.home, str)
    return local and at.mentions[name] == 2 and is_read_outside_loops(name, later)


def _branch(at: Codegen, node: ast.If) -> None:
    arms, end = branch(at, node.test), at.out.label()
    before, after = at.assigned, []
    for arm, body in zip(arms, (node.body, node.orelse), strict=True):
        at.assigned = set(before)
        at.out.place(arm.label)
        if arm.possible:
            block(at, body)
        else:
            at.trap()
        at.out.jump(end)
        after.append(at.assigned)
    at.assigned = after[0] & after[1]
    at.out.place(end)


def _loop(at: Codegen, node: ast.While | ast.For) -> None:
    out, before = at.out, set(at.assigned)
    top, done, end = out.label(), out.label(), out.label()
    steps, scanned = at.call(work_caps.steps_taken), at.call(work_caps.items_scanned)
    if isinstance(node, ast.For):
        source = cursor(at, node, emit(node.iter, at))
        out.place(top)
        bind(at, node.target, source.advance(done))
    else:
        inside = out.label()
        out.place(top)
        at.test(node.test, inside, done)
        out.place(inside)
    if not is_free(node):
        at.call(work_caps.step, node.lineno)
    _watch(at, node, steps, scanned)
    at.loops.append((top, end))
    block(at, node.body)
    at.loops.pop()
    out.jump(top)
    at.assigned = set(before)
    out.place(done)
    block(at, node.orelse)
    at.assigned = before
    out.place(end)


def _watch(at: Codegen, node: ast.While | ast.For, steps: Value, scanned: Value) -> None:
    """The checks on each pass of a loop that may not end, given the counts at its start."""
    if not (watch := at.facts.watches.get(node)):
        return
    if watch.nests:
        at.call(work_caps.watch_steps, steps, node.lineno)
    if watch.scans:
        at.call(work_caps.watch_scans, scanned, node.lineno)
    if watch.stuck:
        scalars: Ref = 1
        for name in watch.stuck.scalars:
            scalar = at.call_blindly(work_caps.is_scalar, at.value(ast.Name(name)))
            scalars = at.out.binary("and", scalars, scalar.ref)
        at.call(work_caps.stuck, steps, scalars)


def function(at: Codegen, node: ast.FunctionDef) -> None:
    """Write a `def`'s body. One body serves all calls, with the types of all their arguments."""
    out = at.out = at.functions[node.name]
    functions = at.analysis.functions
    nests = node.name in functions[node.name].calls or len(functions) > MAX_DEPTH // 2
    at.assigned = at.known_at[node.name]
    result, end = at.variable(node, "return"), out.label()

    def returning(value: Value) -> None:
        at.facts.widen(node, value.type)
        at.write(result, value)
        out.jump(end)

    at.returning = returning
    at.declare(node)
    for arg, word in zip(node.args.args, out.params, strict=True):
        bind(at, ast.Name(arg.arg), Value(word, at.facts.type((node, arg.arg))))
    if not is_free(node):
        at.call(work_caps.step, node.lineno)
    if nests:
        at.call(work_caps.nest, 1)
    block(at, node.body)
    out.place(end)
    if nests:
        at.call(work_caps.nest, -1)
    out.finish(at.peek(result).ref)
