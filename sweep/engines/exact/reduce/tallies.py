"""Stops a table's counts where they pass every number that the rules compare them with.

`while min(counts) < 2: counts[die(6) - 1] += 1` then has a few states, and not ever more.

    counts[at] += 1  ->  counts[at] = min(counts[at] + 1, 3)
"""

import ast
from collections.abc import Callable, Mapping

from sweep.rules.analysis.escape import is_new
from sweep.rules.core import expression, template, variables

_ZERO = ast.Constant(0)


def capped(
    mentions: list[ast.Name],
    parents: Mapping[ast.AST, ast.AST],
    is_constant: Callable[[ast.expr], bool],
) -> dict[ast.stmt, list[ast.stmt]]:
    """What replaces each line that adds to this table; nothing, if more of it may be read."""

    def compared(count: ast.AST) -> list[ast.expr | None]:
        match parents[count]:
            case ast.Compare(left, [op], [bound]) if left is count and is_constant(bound):
                return [None if isinstance(op, (ast.Is, ast.IsNot)) else bound]
        return [None]

    def read(items: ast.AST) -> list[ast.expr | None]:
        """The numbers that this use compares counts with. None stands for any other reading."""
        match parent := parents[items]:
            case ast.Subscript(table, at, ast.Load()) if table is items:
                return [None] if isinstance(at, ast.Slice) else compared(parent)
            case ast.Call(ast.Name("_values"), [_]):
                return read(parent)
            case ast.Call(ast.Name("_min" | "_max"), [_], []):
                return compared(parent)
            case ast.Call(ast.Name("_all" | "_any" | "_len"), [_]):
                return [_ZERO]
            case ast.Call(ast.Name("_count"), [_, bound]) | ast.Compare(
                bound, [ast.In() | ast.NotIn()]
            ) if is_constant(bound):
                return [bound]
            case ast.comprehension(ast.Name(name) as target, walked) if walked is items:
                uses = (x for x in variables(parents[parent]) if x.id == name and x is not target)
                return [bound for use in uses for bound in compared(use)]
        return [None]

    adding, bounds = list[ast.AugAssign](), list[ast.expr | None]()
    for name in mentions:
        match parents[name], parents.get(parents[name]):
            case ast.Assign([target], value), _ if target is name and is_new(value):
                pass
            case ast.Subscript(table, at, ast.Store()), ast.AugAssign(
                _, ast.Add(), ast.Constant(1)
            ) as line if table is name and not isinstance(at, ast.Slice):
                adding.append(line)
            case _:
                bounds += read(name)
    if None in bounds:
        return {}
    highest = "".join(f"{ast.unparse(bound)}, " for bound in bounds if bound)
    text = "AT = PLACE\nTABLE[AT] = _min(TABLE[AT] + ONE, CAP)"
    return {
        line: template(
            text,
            line,
            AT="#place",
            PLACE=getattr(line.target, "slice", line),
            TABLE=mentions[0].id,
            ONE=line.value,
            CAP=expression(f"_max({highest}0, 0) + 1", line),
        )
        for line in adding
    }
