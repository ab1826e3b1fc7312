"""Rewrites the core so that CPython runs it under the caps.

Steps are counted, and each operation that could run away becomes a call of its capped
form in `Runtime`. Those go by names that start with `_`, which the rules can't write.

    while x < 9:  ->  mark = _mark()
        x = x * z     while x < 9: _step(); _watch(mark, 0); x = _Mult(x, z)
"""

import ast
import warnings
from types import CodeType

from sweep.rules.analysis.loops import watch_of
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import (
    builtin,
    call,
    callee,
    cloned,
    function,
    is_dotted,
    is_free,
    is_global,
    is_number,
    is_scalar,
    load,
    template,
)
from sweep.rules.syntax.scopes import assigned_in
from sweep.rules.values.operations import Operations

FILENAME = "<sweep rules>"
CAPPED = frozenset(Operations().operators())


def compile_guarded(
    core: ast.Module | ast.Expression, analysis: Analysis | None = None
) -> CodeType:
    """Code for `Runtime.run`. The `analysis` is of the whole core, where this is only a part."""
    analysis = analysis or Analysis(core if isinstance(core, ast.Module) else ast.Module([], []))
    return to_code(ast.fix_missing_locations(_Guard(analysis).visit(cloned(core))))


def to_code(guarded: ast.Module | ast.Expression) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # CPython's remarks on odd code would name no config line
        return compile(guarded, FILENAME, "exec" if isinstance(guarded, ast.Module) else "eval")


def _statement(name: str, at: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(call(f"_{name}", at)), at)


def _is_safe(op: ast.operator, left: ast.expr, right: ast.expr) -> bool:
    """Adding a small written number can't run away, and most arithmetic in rules is that."""
    if type(op).__name__ not in CAPPED:
        return True
    small = any(is_number(side) and abs(ast.literal_eval(side)) < 2**32 for side in (left, right))
    return isinstance(op, (ast.Add, ast.Sub)) and small


def _is_flat(node: ast.expr) -> bool:
    """Whether this surely gives nothing that nests, as most indexes and comparisons do."""
    return is_scalar(node) or isinstance(node, ast.UnaryOp) or callee(node) == "_Mod"


def _size_guarded(node: ast.expr) -> ast.expr:
    """An operand that is about to be hashed or compared."""
    return node if _is_flat(node) else call("_guard_size", node, node)


class _Guard(ast.NodeTransformer):
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.printing = analysis, False

    def visit_loop(self, node: ast.While | ast.For) -> list[ast.stmt]:
        watch, mark = watch_of(self.analysis, node), f"#mark {node.lineno}:{node.col_offset}"
        self.generic_visit(node)
        checks = template("" if is_free(node) else "_step()", node)
        if watch:
            checks += template(f"_watch(MARK, {node.lineno * watch.nests})", node, MARK=mark)
        if watch and watch.stuck:
            tested = (load(name, node) for name in watch.stuck.scalars)
            reason = ast.Constant(watch.stuck.reason)
            checks.append(ast.Expr(call("_stuck", node, load(mark, node), reason, *tested)))
        node.body[:0] = checks
        return [*template("MARK = _mark()" if watch else "", node, MARK=mark), node]

    visit_While = visit_For = visit_loop

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        shared = sorted(filter(is_global, assigned_in(node.body)))
        self.generic_visit(node)
        if not is_free(node):
            body = ast.Try(node.body, [], [], [_statement("leave", node)])
            node.body = [_statement("enter", node), ast.copy_location(body, node)]
        node.body[:0] = [ast.Global(shared)] * bool(shared)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        if not is_free(node):
            node.ifs.insert(0, call("_step", node.iter))
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return call("_concat", node, *map(self.visit, node.values))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        spec = self.visit(node.format_spec) if node.format_spec else ast.Constant("")
        flags = ast.Constant(node.conversion), ast.Constant(self.printing)
        return call("_format", node, self.visit(node.value), spec, *flags)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if _is_safe(node.op, node.left, node.right):
            return node
        return call(f"_{type(node.op).__name__}", node, node.left, node.right)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if is_dotted(node):
            reading = ast.Constant(isinstance(node.ctx, ast.Load))
            node.value = call("_dotted", node, node.value, node.slice, reading)
        sliced = isinstance(node.slice, ast.Slice)
        if not sliced:
            node.slice = _size_guarded(node.slice)
        if isinstance(node.ctx, ast.Store):
            node.value = call("_spliced" if sliced else "_room", node, node.value)
        elif sliced:
            return call("_made", node, node)
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        node.keys = [key and _size_guarded(key) for key in node.keys]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        sides, op = [node.left, *node.comparators], node.ops[0]
        if isinstance(op, (ast.In, ast.NotIn)):
            found = call("_contains", node, *sides)  # the checker allows no chain with `in`
            return found if isinstance(op, ast.In) else ast.UnaryOp(ast.Not(), found)
        # A comparison walks no further than its left side goes.
        for at, right in enumerate(node.comparators):
            sides[at] = sides[at] if _is_flat(right) else _size_guarded(sides[at])
        node.left, *node.comparators = sides
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if _is_safe(node.op, node.target, node.value):
            return node
        name, target = f"_i{type(node.op).__name__}", node.target
        if isinstance(target, ast.Name):
            value = call(name, node, load(target.id, node), node.value)
            return ast.copy_location(ast.Assign([target], value), node)
        assert isinstance(target, ast.Subscript)
        index = target.slice
        if isinstance(index, ast.Slice):
            bounds = (index.lower, index.upper, index.step)
            index = call("_slice", node, *(bound or ast.Constant(None) for bound in bounds))
        item = call("_fetch", node, target.value, index)
        update = call("_update", node, item, node.value, load(name, node))
        return ast.copy_location(ast.Expr(update), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if callee(node) == "_print":  # `sweep trace` decides whether to evaluate its arguments
            self.printing, node.func = True, load("_say", node)
            self.generic_visit(node)
            self.printing = False
            return call("_print", node, function([], node))
        printing, self.printing = self.printing, self.printing or callee(node) == "_raise"
        self.generic_visit(node)
        self.printing, entry = printing, builtin(node)
        if entry and entry.method and not (entry.run or entry.capped or entry.chance):
            value, *args = node.args
            node.args = [*map(_size_guarded, args[:1]), *args[1:]] if entry.compares else args
            node.func = ast.copy_location(ast.Attribute(value, entry.name, ast.Load()), node.func)
        return node
