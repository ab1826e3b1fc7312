"""Lets the config read a function's own variable, as in `value: main.wins`.

def main():             def main():
    wins = play()   →       global wins@0
    print(wins)             wins = play()
                            wins@0 = wins
"""

import ast
from collections.abc import Collection

from sweep.rules.core import template
from sweep.rules.syntax import scopes


def keep_locals(tree: ast.Module, wanted: Collection[str]) -> dict[str, str]:
    """Copy each wanted variable of each wanted function to a global. Gives those globals."""
    kept: dict[str, str] = {}
    for function in scopes.own_nodes(tree.body):
        if isinstance(function, ast.FunctionDef) and function.name in wanted:
            inner = (node for node in ast.walk(function) if isinstance(node, ast.Nonlocal))
            names = scopes.locals_of(function).difference(*(node.names for node in inner))
            for name in sorted(names.intersection(wanted)):
                copy = kept.setdefault(f"{function.name}.{name}", f"{name}@0{len(kept)}")
                given = name in (arg.arg for arg in scopes.parameters(function.args))
                start = [ast.copy_location(ast.Global([copy]), function)]
                first = template("A = B", function, A=copy, B=name) * given
                function.body = [*start, *first, *_copying(function.body, name, copy)]
    return kept


def _copying(body: list[ast.stmt], name: str, copy: str) -> list[ast.stmt]:
    found: list[ast.stmt] = []
    for node in body:
        found.append(node)
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            continue
        heads = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        sets = name in scopes.bound_in(heads) and getattr(node, "value", node) is not None
        for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for field in ("body", "orelse", "finalbody"):
                if hasattr(holder, field):
                    setattr(holder, field, _copying(getattr(holder, field), name, copy))
        if sets and not isinstance(node, ast.Delete):
            after = template("A = B", node, A=copy, B=name)
            if isinstance(node, (ast.For, ast.While)):
                node.body[:0] = after
            else:
                found += after
    return found
