"""Lowers checked rules to the core. Each feature is written here once, for every engine.

1. `sugar/` rewrites syntax that needs to know nothing of names, and `classes` reads each class.
2. `closures` resolves names, and lifts every function and method to the top level. With
   `generators`, it turns each iterator that is kept for later into a closure.
3. `dispatch/`, from `settling` down to `class_flow`, works out which classes each value may have,
   and writes each attribute, call and operator as a switch on those.
"""

import ast
from collections.abc import Collection

from sweep.rules.core import cloned
from sweep.rules.lower.definitions import Program, Refuse
from sweep.rules.lower.dispatch.settling import settle
from sweep.rules.lower.sources import Sources

RESULT = "#result"


def lower(
    tree: ast.Module | ast.Expression,
    inputs: Collection[str],
    prints: bool = False,
    refuse: Refuse = lambda *_: None,
) -> ast.Module:
    """The core of a checked tree, whose last statement puts an expression's value in RESULT.

    Its prints are dropped, unless they are asked for.
    """
    program = Program(refuse, prints)
    if isinstance(tree, ast.Expression):
        program.keeps_iterators = False  # its value leaves the rules
        at = tree.body
        result = ast.copy_location(ast.Assign([ast.Name(RESULT, ast.Store())], at), at)
        tree = ast.Module([result], [])
    sources = Sources(program)
    body = sources.read_rules(cloned(tree), inputs)
    if program.refused:  # whatever else seemed wrong might only follow from that
        return ast.Module([], [])
    core = settle(program, sources, inputs, body)
    return ast.fix_missing_locations(ast.Module(core, []))
