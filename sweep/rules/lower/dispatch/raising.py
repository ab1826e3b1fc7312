"""Raising and catching, in rules that have a `try`.

raise Bust  ->  _raise("", Bust())
"""

import ast

from sweep.rules.core import call, constant
from sweep.rules.lower.classes import class_name
from sweep.rules.lower.definitions import UserClass
from sweep.rules.lower.dispatch.calls import construct
from sweep.rules.lower.dispatch.class_flow import ALL_NAMES, ONLY_PLAIN, ClassFlow
from sweep.rules.lower.sugar.exceptions import RAISED

_THROWN = "thrown"


def caught(flow: ClassFlow, use: ast.Call) -> ast.expr:
    """The runtime makes an instance for each error of an operation's, so it is told the classes."""
    owners = (flow.program.user_classes.get(class_name(name)) for name in RAISED)
    classes = [owner.cls for owner in owners if owner and owner.is_exception]
    for cls in classes:
        flow.widen((cls.number, "args"), ONLY_PLAIN)
        flow.widen((cls.number, ALL_NAMES), ONLY_PLAIN)
    made = call("_caught", use, constant(tuple(map(tuple, classes))))
    return flow.typed(made, flow.fact(_THROWN) | {cls.number for cls in classes})


def thrown(flow: ClassFlow, use: ast.Call) -> ast.expr:
    def key(number: int) -> UserClass | bool:
        target = flow.program.targets.get(number)
        if isinstance(target, UserClass) and target.is_exception:
            return target
        return number in flow.program.owners and flow.program.owners[number].is_exception

    def write(how: UserClass | bool, x: ast.expr) -> ast.expr:
        if not how:
            return flow.failure("`raise` takes an exception, not {}", use, x)
        error = flow.visit(x) if how is True else construct(flow, how, call("", use), True)
        flow.widen(_THROWN, flow.of(error))
        return flow.typed(call("_raise", use, ast.Constant(""), error), ())

    return flow.switch(flow.visit(use.args[0]), key, write)
