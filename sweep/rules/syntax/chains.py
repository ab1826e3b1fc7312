"""Cuts a long chain of `elif`s into runs, as each is a level deeper than the last.

if a: A          ->  rest = False
elif b: B            if a: A
                     else: rest = True
                     if rest:
                         if b: B
"""

import ast

from sweep.rules.core import template

RUN = 25
FLAG = "#elif"


def flatten(tree: ast.AST) -> None:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                block[:] = [part for statement in block for part in _in_runs(statement)]
        waiting += ast.iter_child_nodes(node)


def is_added(node: ast.AST) -> bool:
    """Whether this statement only sets or tests the flag."""
    part = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "test", None)
    return isinstance(part, ast.Name) and part.id.startswith(FLAG)


def _in_runs(node: ast.stmt) -> list[ast.stmt]:
    links = [node] if isinstance(node, ast.If) else []
    while links and len(links[-1].orelse) == 1 and isinstance(links[-1].orelse[0], ast.If):
        links.append(links[-1].orelse[0])
    if len(links) <= 2 * RUN:
        return [node]
    flag, found = f"{FLAG} {node.lineno}", list[ast.stmt]()
    for first in range(0, len(links), RUN):
        run: list[ast.stmt] = [links[first]]
        if first + RUN < len(links):
            run[:0] = template("REST = False", run[0], REST=flag)
            links[first + RUN - 1].orelse = template("REST = True", run[0], REST=flag)
        if first:
            (guard,) = template("if REST: pass", run[0], REST=flag)
            guard.body, run = run, [guard]
        found += run
    return found
