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


def block(gen: Codegen, statements: list[ast.stmt]) -> None:
    for position, node in enumerate(statements):
        gen.line = node.lineno
        knew = gen.facts.learnt
        outer = gen.in_small_loop
        gen.in_small_loop = outer or (gen.compact and _is_small_loop(node))
        _statement(gen, node, statements[position + 1 :])
        gen.in_small_loop = outer
        if gen.facts.learnt and not knew:
            gen.facts.line = gen.line


def _is_small_loop(node: ast.stmt) -> bool:
    if isinstance(node, (ast.If, ast.FunctionDef)) or size_of(node) > SMALL_LOOP:
        return False
    return any(isinstance(x, (ast.While, ast.For, ast.GeneratorExp)) for x in ast.walk(node))


def _statement(gen: Codegen, node: ast.stmt, later: list[ast.stmt]) -> None:
    match node:
        case ast.Expr(value):
            emit(value, gen)
        case ast.Assign([target], value):
            result = emit(value, gen)
            name = target.id if isinstance(target, ast.Name) else ""
            if isinstance(result, Cursor) and _used_once(gen, name, later):
                gen.scope[name] = result  # an iterator is no word, but it can wait in its slots
            else:
                bind(gen, target, result, fresh=callee(value) in ("_shuffled", "_list", "_sorted"))
        case ast.AugAssign(ast.Name() as target, op, value):
            bind(gen, target, in_place(gen, node, op, gen.value(target), emit(value, gen)))
        case ast.AugAssign(ast.Subscript(container, position) as target, op, value):
            if isinstance(position, ast.Slice):
                raise Declined("updating a slice has no native form", gen.line)
            items, index = gen.value(container), gen.value(position)
            catching.check(gen, target, items, index)
            old = item_of(gen, target, items, index)
            assign_item(gen, items, index, in_place(gen, node, op, old, emit(value, gen)))
        case ast.If():
            _branch(gen, node)
        case ast.Try(body):
            catching.guarded(gen, node, lambda: block(gen, body))
        case ast.While() | ast.For():
            _loop(gen, node)
        case ast.Continue() | ast.Break():
            gen.out.jump(gen.loops[-1][isinstance(node, ast.Break)])
        case ast.Return(ast.expr() as value):
            gen.returning(gen.value(value))
        case ast.FunctionDef(name):
            # The checker allows no call before the `def`.
            gen.known_at[name] = set(gen.assigned)


def _used_once(gen: Codegen, name: str, later: list[ast.stmt]) -> bool:
    """Whether all that becomes of this variable is one reading, in these statements."""
    variable = gen.scope.get(name)
    local = isinstance(variable, Variable) and isinstance(variable.home, str)
    return local and gen.mentions[name] == 2 and is_read_outside_loops(name, later)


def _branch(gen: Codegen, node: ast.If) -> None:
    arms, end = branch(gen, node.test), gen.out.label()
    before, after = gen.assigned, []
    for arm, body in zip(arms, (node.body, node.orelse), strict=True):
        gen.assigned = set(before)
        gen.out.place(arm.label)
        if arm.possible:
            block(gen, body)
        else:
            gen.trap()
        gen.out.jump(end)
        after.append(gen.assigned)
    gen.assigned = after[0] & after[1]
    gen.out.place(end)


def _loop(gen: Codegen, node: ast.While | ast.For) -> None:
    out, before = gen.out, set(gen.assigned)
    top, done, end = out.label(), out.label(), out.label()
    steps, scanned = gen.call(work_caps.steps_taken), gen.call(work_caps.items_scanned)
    if isinstance(node, ast.For):
        source = cursor(gen, node, emit(node.iter, gen))
        out.place(top)
        bind(gen, node.target, source.advance(done))
    else:
        inside = out.label()
        out.place(top)
        gen.test(node.test, inside, done)
        out.place(inside)
    if not is_free(node):
        gen.call(work_caps.step, node.lineno)
    _watch(gen, node, steps, scanned)
    gen.loops.append((top, end))
    block(gen, node.body)
    gen.loops.pop()
    out.jump(top)
    gen.assigned = set(before)
    out.place(done)
    block(gen, node.orelse)
    gen.assigned = before
    out.place(end)


def _watch(gen: Codegen, node: ast.While | ast.For, steps: Value, scanned: Value) -> None:
    """The checks on each pass of a loop that may not end, given the counts at its start."""
    if not (watch := gen.facts.watches.get(node)):
        return
    if watch.nests:
        gen.call(work_caps.watch_steps, steps, node.lineno)
    if watch.scans:
        gen.call(work_caps.watch_scans, scanned, node.lineno)
    if watch.stuck:
        scalars: Ref = 1
        for name in watch.stuck.scalars:
            scalar = gen.call_blindly(work_caps.is_scalar, gen.value(ast.Name(name)))
            scalars = gen.out.binary("and", scalars, scalar.ref)
        gen.call(work_caps.stuck, steps, scalars)


def function(gen: Codegen, node: ast.FunctionDef) -> None:
    """Write a `def`'s body. One body serves all calls, with the types of all their arguments."""
    out = gen.out = gen.functions[node.name]
    functions = gen.analysis.functions
    nests = node.name in functions[node.name].calls or len(functions) > MAX_DEPTH // 2
    gen.assigned = gen.known_at[node.name]
    result, end = gen.variable(node, "return"), out.label()

    def returning(value: Value) -> None:
        gen.facts.widen(node, value.type)
        gen.write(result, value)
        out.jump(end)

    gen.returning = returning
    gen.declare(node)
    for arg, word in zip(node.args.args, out.params, strict=True):
        bind(gen, ast.Name(arg.arg), Value(word, gen.facts.type((node, arg.arg))))
    if not is_free(node):
        gen.call(work_caps.step, node.lineno)
    if nests:
        gen.call(work_caps.nest, 1)
    block(gen, node.body)
    out.place(end)
    if nests:
        gen.call(work_caps.nest, -1)
    out.finish(gen.peek(result).ref)
