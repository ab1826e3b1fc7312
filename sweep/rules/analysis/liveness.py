"""Which variables a piece of the core reads and sets, and which are still to be read."""

import ast
from collections.abc import Sequence
from typing import Protocol

from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import variables
from sweep.rules.syntax import scopes


class LiveBlock(Protocol):
    """A node of a control-flow graph. `nexts` and `kills` have an entry for each way out."""

    reads: set[str]
    kills: list[set[str]]
    nexts: list[int]
    live: set[str]


def mark_live(blocks: Sequence[LiveBlock]) -> None:
    """Set each block's `live`: the variables whose values on entry may yet be read."""
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            ways = zip(block.nexts, block.kills, strict=True)
            live = block.reads.union(*(blocks[to].live - kills for to, kills in ways))
            changed |= live != block.live
            block.live = live


def reads(analysis: Analysis, *nodes: ast.AST) -> set[str]:
    """The variables whose values on entry may matter to these, run in order."""
    found: set[str] = set()
    for node in reversed(nodes):
        found -= overwrites(node)
        if isinstance(node, ast.For):
            found |= reads(analysis, *node.body) - scopes.assigned_in([node.target])
            found |= reads(analysis, node.iter, node.target, *node.orelse)
        elif isinstance(node, (ast.If, ast.While)):
            found |= reads(analysis, node.test, *node.body) | reads(analysis, *node.orelse)
        else:
            loaded = {name.id for name in variables(node) if isinstance(name.ctx, ast.Load)}
            found |= loaded - bound_within(node) | analysis.effects(node).uses
            found |= overwrites(node) if isinstance(node, ast.AugAssign) else set()
    return found


def overwrites(node: ast.AST) -> set[str]:
    """The variables that this is sure to set."""
    return scopes.assigned_in([node]) if isinstance(node, (ast.Assign, ast.AugAssign)) else set()


def bound_within(node: ast.AST) -> set[str]:
    """The variables of the generators and lambdas in this."""
    inner = (part for part in ast.walk(node) if isinstance(part, (ast.Lambda, ast.GeneratorExp)))
    return {name for scope in inner for name in scopes.locals_of(scope)}


def is_read_outside_loops(name: str, statements: Sequence[ast.AST]) -> bool:
    """Whether these read the variable at a place that runs at most once."""
    waiting = list[ast.AST](statements)
    while waiting:
        match node := waiting.pop():
            case ast.Name(found, ast.Load()) if found == name:
                return True
            case ast.For(iter=items) | ast.GeneratorExp(_, [ast.comprehension(iter=items), *_]):
                waiting.append(items)
            case ast.Call(ast.Lambda(body=body), args):
                waiting += [body, *args]
            case _ if not isinstance(node, (ast.While, ast.Lambda, ast.FunctionDef)):
                waiting += ast.iter_child_nodes(node)
    return False
