"""The passes over the whole program, and the function that writes each kind of node."""

import ast
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import load, template
from sweep.rules.lower.definitions import Program
from sweep.rules.lower.dispatch import (
    builtin_calls,
    expressions,
    invoking,
    members,
    statements,
    text_forms,
)
from sweep.rules.lower.dispatch.calls import call_special
from sweep.rules.lower.dispatch.class_flow import ClassFlow
from sweep.rules.lower.dispatch.statements import Block, block, define
from sweep.rules.lower.sources import Sources

_REWRITES: dict[type, Callable[..., Any]] = {
    ast.FunctionDef: statements.visit_function_def,
    ast.Return: statements.visit_return,
    **dict.fromkeys((ast.If, ast.While), statements.visit_if),
    ast.Try: statements.visit_try,
    ast.For: statements.visit_for,
    ast.Expr: statements.visit_expr,
    ast.Assign: statements.visit_assign,
    ast.AugAssign: statements.visit_aug_assign,
    ast.Delete: statements.visit_delete,
    ast.BoolOp: expressions.visit_bool_op,
    ast.IfExp: expressions.visit_if_exp,
    ast.UnaryOp: expressions.visit_unary_op,
    ast.BinOp: expressions.visit_bin_op,
    ast.Compare: expressions.visit_compare,
    ast.Subscript: expressions.visit_subscript,
    **dict.fromkeys((ast.List, ast.Tuple, ast.Dict), expressions.visit_display),
    ast.GeneratorExp: expressions.visit_generator_exp,
    ast.Call: invoking.visit_call,
    ast.Attribute: members.visit_attribute,
    ast.Name: builtin_calls.visit_name,
    ast.Lambda: builtin_calls.visit_lambda,
    ast.FormattedValue: text_forms.visit_formatted_value,
}


def settle(program: Program, sources: Sources, inputs: Collection[str], body: Block) -> Block:
    """The core of the top level, with every function that it may call."""
    flow = ClassFlow(program, sources, inputs, _REWRITES)
    core = one_pass(flow, body)
    if flow.program.classes:
        flow.tracking, flow.known, flow.learnt = True, {}, True
        while flow.learnt:
            core = one_pass(flow, body)
        core = _defined_in_time(core)
    for problem in flow.problems:
        flow.program.refuse(*problem)
    return core


def one_pass(flow: ClassFlow, body: Block) -> Block:
    flow.begin()
    if flow.program.prints:  # a print of a list calls these
        for number, owner in list(flow.program.owners.items()):
            if text := owner.method("__repr__"):
                at = flow.program.defs[text.function].node
                with flow.assuming({".#": frozenset([number])}):
                    call_special(flow, text, at, load(".#", at))
    unset = [
        key[1] for key in list(flow.known) if isinstance(key, tuple) and key[0] == "may be unset"
    ]
    first = [line for name in unset for line in template("NAME = _absent()", body[0], NAME=name)]
    top = block(flow, [*first, *body])
    done, helpers = {node.name for node in top if isinstance(node, ast.FunctionDef)}, Block()
    while waiting := [target for name, target in flow.wanted.items() if name not in done]:
        done.update(target.name for target in waiting)
        helpers += map(partial(define, flow), waiting)
    return [*helpers, *top]


def _defined_in_time(core: Block) -> Block:
    """Move a `def` up if a line above it may call it, as a switch can't always rule that out."""
    analysis, placed, found = Analysis(ast.Module(core, [])), set(), Block()
    for statement in core:
        named = isinstance(statement, ast.FunctionDef)
        for name in [statement.name] if named else analysis.callees(statement):  # type: ignore[attr-defined]
            if name not in placed:
                placed.add(name)
                found.append(analysis.functions[name].node)
        found += [] if named else [statement]
    return found
