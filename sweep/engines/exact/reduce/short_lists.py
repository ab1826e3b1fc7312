"""Scalar replacement: a short list that nothing else holds becomes a variable for each item.

`scores[seat] += pot` is then run for each score and pot, and not for each pair of scores too.
An item's variable has the name that a designer would give it: `scores[0]`.

    scores[seat] += pot  ->  if [0, 1][seat] == 0: scores[0] += pot
                             else: scores[1] += pot
"""

import ast
from collections.abc import Collection, Mapping
from typing import Any

from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import callee, cloned, is_global, load, parents_in, template, variables
from sweep.rules.runtime.aims import AIM

MAX_ITEMS = 6
# These neither keep nor change a list that they are given.
_READERS = {"_sum", "_max", "_min", "_len", "_sorted", "_index", "_count", "_any", "_all", "_tuple"}


def split_lists(
    core: ast.Module,
    fixed: Mapping[str, Any],
    recorded: Collection[str],
    only: Collection[str] | None = None,
) -> Analysis:
    """A copy of the core, with those lists split. The recorded ones are rebuilt at the end."""
    core, seen = cloned(core), set[str]()
    analysis, parents, sizes = Analysis(core), parents_in(core), {}
    for statement in core.body:
        match statement:
            case ast.Assign([ast.Name(name) as first], value) if is_global(name):
                items, others = _items(value, fixed), (n for n in variables(core) if n is not first)
                early = name in seen or name in analysis.names_in(value)
                uses = (_is_local(analysis, n, parents) for n in others if n.id == name)
                if items and not early and (only is None or name in only) and all(uses):
                    sizes[name], statement.value = len(items), ast.List(items, ast.Load())
        if not isinstance(statement, ast.FunctionDef):
            seen |= analysis.names_in(statement)
    core = _Splitter(sizes).visit(core)
    for name in sorted(sizes.keys() & recorded):
        whole = _whole(name, sizes[name], core.body[-1])
        core.body += template("NAME = ITEMS", whole, NAME=name, ITEMS=whole)
    return Analysis(ast.fix_missing_locations(core))


def sizing(core: ast.Module) -> list[str]:
    """The variables that may give such a list its length, as in `[0] * players`."""
    values = (node.value for node in core.body if isinstance(node, ast.Assign))
    repeats = (x for x in values if isinstance(x, ast.BinOp) and isinstance(x.left, ast.List))
    return [node.right.id for node in repeats if isinstance(node.right, ast.Name)]


def _items(value: ast.expr, fixed: Mapping[str, Any]) -> list[ast.expr]:
    """The items of a short list that is written out, or none."""
    match value:
        case ast.List(items) if len(items) <= MAX_ITEMS:
            return [] if any(isinstance(item, ast.Starred) for item in items) else items
        case ast.BinOp(ast.List([ast.Constant() | ast.Name() as item]), ast.Mult(), times):
            count = getattr(times, "value", fixed.get(getattr(times, "id", "")))
            if type(count) is int and count <= MAX_ITEMS:
                return [cloned(item) for _ in range(count)]
    return []


def _is_local(analysis: Analysis, name: ast.Name, parents: Mapping[ast.AST, ast.AST]) -> bool:
    """Whether this mention of a list only reads it at once, or sets one item."""
    match parent := parents[name]:
        case ast.Subscript(_, index, ast.Store()) if index is not name:
            statement = parents[parent]
            if not isinstance(statement, (ast.Assign, ast.AugAssign)):
                return False
            # The index is read first, which only matters if the value can change it.
            effects, used = analysis.effects(statement.value), analysis.names_in(index)
            plain = not any(isinstance(x, (ast.Subscript, ast.Call)) for x in ast.walk(index))
            settled = not effects.sets & used and (plain or not effects.changes)
            return not isinstance(index, ast.Slice) and analysis.effects(index).pure and settled
        case ast.Subscript(items, index):
            return items is name and not analysis.effects(index).changes
        case ast.Assign([ast.Name(target)], value):
            return target == AIM and value is name
        case ast.Call(args=[first, *_]) if callee(parent) in _READERS and first is name:
            alone = len(parent.args) == 1 or callee(parent) in ("_index", "_count")
            return alone and analysis.effects(parent).pure
        case ast.Compare(_, [ast.In() | ast.NotIn()], [among]):
            return among is name
        case ast.comprehension(iter=items) if items is name:
            taker = parents[parents[parent]]
            return callee(taker) in _READERS and analysis.effects(taker).pure
    return False


def _whole(name: str, size: int, at: ast.AST) -> ast.expr:
    items: list[ast.expr] = [load(f"{name}[{n}]", at) for n in range(size)]
    return ast.copy_location(ast.List(items, ast.Load()), at)


class _Splitter(ast.NodeTransformer):
    def __init__(self, sizes: Mapping[str, int]) -> None:
        self.sizes = sizes

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return _whole(node.id, self.sizes[node.id], node) if node.id in self.sizes else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        match node:
            case ast.Subscript(ast.Name(name), ast.Constant(int(at))) if name in self.sizes:
                if 0 <= at < self.sizes[name]:
                    return ast.copy_location(ast.Name(f"{name}[{+at}]", node.ctx), node)
        return self.generic_visit(node)

    def visit_setting(self, node: ast.Assign | ast.AugAssign) -> Any:
        match node.targets[0] if isinstance(node, ast.Assign) else node.target:
            case ast.Name(name) if name in self.sizes:
                assert isinstance(node.value, ast.List)
                items = enumerate(node.value.elts)
                return [self._set(node, f"{name}[{at}]", self.visit(item)) for at, item in items]
            case ast.Subscript(ast.Name(name), index) if name in self.sizes:
                size, value = self.sizes[name], self.visit(node.value)
                ways = [self._set(node, f"{name}[{at}]", cloned(value)) for at in range(size)]
                if isinstance(at := getattr(index, "value", None), int) and 0 <= at < size:
                    return ways[at]
                index, chain = self.visit(index), ways.pop()
                for at in reversed(range(max(1, size - 1))):
                    # Indexing a list of positions checks the index as the list itself would.
                    text = f"if {list(range(size))}[INDEX] == {at}: pass"
                    (test,) = template(text, node, INDEX=cloned(index))
                    test.body, test.orelse = ([ways[at]], [chain]) if ways else ([chain], [])
                    chain = test
                return chain
        return self.generic_visit(node)

    visit_Assign = visit_AugAssign = visit_setting

    def _set(self, like: ast.Assign | ast.AugAssign, name: str, value: ast.expr) -> ast.stmt:
        target = ast.Name(name, ast.Store())
        if isinstance(like, ast.AugAssign):
            return ast.copy_location(ast.AugAssign(target, like.op, value), like)
        return ast.copy_location(ast.Assign([target], value), like)
