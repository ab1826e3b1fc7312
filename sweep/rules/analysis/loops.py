"""Which loops may never end, and so what an engine must watch on each of their passes."""

import ast
from dataclasses import dataclass

from sweep.rules.analysis.escape import is_new
from sweep.rules.analysis.liveness import reads
from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.core import as_written, builtin, callee, variables
from sweep.rules.syntax.scopes import assigned_in

_STEPS = ast.While, ast.For, ast.GeneratorExp, ast.FunctionDef


@dataclass(frozen=True)
class Stuck:
    """A loop that can't end once it has begun, provided that each of `scalars` is no container."""

    scalars: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Watch:
    """`nests`: it is a `while` with other steps inside. `scans`: it goes through items."""

    nests: bool
    scans: bool
    stuck: Stuck | None


def watch_of(analysis: Analysis, loop: ast.While | ast.For) -> Watch | None:
    """None for a loop that is sure to end."""
    if isinstance(loop, ast.For) and (is_new(loop.iter) or not analysis.effects(loop).changes):
        return None
    code = [node for node in analysis.code(loop) if node is not loop]
    scans = any(map(_scans, code))
    if isinstance(loop, ast.For):
        return Watch(False, scans, None)  # it may add to the list that it walks
    return Watch(any(isinstance(node, _STEPS) for node in code), scans, _stuck(analysis, loop))


def watches(analysis: Analysis) -> dict[ast.While | ast.For, Watch]:
    """Every loop that may not end."""
    loops = (node for node in ast.walk(analysis.core) if isinstance(node, (ast.While, ast.For)))
    return {loop: watch for loop in loops if (watch := watch_of(analysis, loop))}


def _scans(node: ast.AST) -> bool:
    return isinstance(node, (ast.In, ast.NotIn)) or bool((entry := builtin(node)) and entry.scans)


def _stuck(analysis: Analysis, loop: ast.While) -> Stuck | None:
    tested, effects = reads(analysis, loop.test), analysis.effects(loop)
    if analysis.tries:  # an error may end it
        return None
    if exits_of(loop.body) or tested & (assigned_in(loop.body) | effects.sets):
        return None
    # A kept iterator changes, and runs code, wherever it is read.
    if not analysis.effects(loop.test).pure or analysis.keeps_iterators:
        return None
    listed = " or ".join(f"`{as_written(name)}`" for name in sorted(tested))
    reason = f"nothing in this loop changes {listed}" if tested else "this loop has no `break`"
    if not effects.changes:
        return Stuck((), reason)
    # The loop changes some container, which any of those that it tests might be.
    changed = filter(None, map(changed_by, analysis.code(loop)))
    if tested & {name.id for part in changed for name in variables(part)}:
        return None
    sure = not any(_may_skip(analysis, node) for node in ast.walk(loop.test))
    return Stuck(tuple(sorted(tested)), reason) if sure else None


def exits_of(body: list[ast.stmt], inner: bool = False) -> list[ast.stmt]:
    """Each `return` among these statements, and each `break` of the loop around them."""
    found: list[ast.stmt] = []
    for node in body:
        if isinstance(node, ast.Return) or (isinstance(node, ast.Break) and not inner):
            found.append(node)
        elif isinstance(node, (ast.If, ast.For, ast.While)):
            found += exits_of(node.body, inner or not isinstance(node, ast.If))
            found += exits_of(node.orelse, inner)
    return found


def _may_skip(analysis: Analysis, node: ast.AST) -> bool:
    """Whether a condition that has this part can be true with some of its variables unread."""
    match node:
        case ast.Or() | ast.IfExp() | ast.GeneratorExp() | ast.Lambda():
            return True
        case ast.UnaryOp(ast.Not(), ast.BoolOp() | ast.Compare(_, [_, _, *_])):
            return True
    return callee(node) in analysis.functions
