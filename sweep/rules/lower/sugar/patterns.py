"""Rewrites `match` as tests and assignments.

match x: case [a, 0]:  ->  t = x; if !isa(t, LISTS) and !len(t) == 2 and t[1] == 0: a = t[0]
"""

import ast
from collections.abc import Callable

from sweep.rules.core import call, cloned, constant, expression, load, template

_SEQUENCES = constant(("list", "tuple", "range"))


def as_tests(node: ast.Match, temporary: Callable[[], str]) -> list[ast.stmt]:
    subject, rest = temporary(), list[ast.stmt]()
    for case in reversed(node.cases):
        at, binds = case.pattern, list[ast.stmt]()
        test = _test(at, load(subject, at), binds)
        if case.guard and binds:
            # The names are set before the guard is read, and stay set if it fails.
            flag = temporary()
            inner = [*binds, *template("FLAG = not not GUARD", at, FLAG=flag, GUARD=case.guard)]
            first = [*template("FLAG = False", at, FLAG=flag), _if(test, inner, [], at)]
            rest = [*first, _if(load(flag, at), case.body, rest, at)]
        elif case.guard:
            rest = [_if(_all([test, case.guard], at), case.body, rest, at)]
        elif isinstance(test, ast.Constant):
            rest = [*binds, *case.body]
        else:
            rest = [_if(test, [*binds, *case.body], rest, at)]
    return [*template("NAME = VALUE", node, NAME=subject, VALUE=node.subject), *rest]


def _if(test: ast.expr, then: list[ast.stmt], other: list[ast.stmt], at: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.If(test, then, other), at)


def _all(tests: list[ast.expr], at: ast.AST) -> ast.expr:
    tests = [x for x in tests if not (isinstance(x, ast.Constant) and x.value is True)]
    whole = ast.BoolOp(ast.And(), tests) if len(tests) > 1 else tests[0] if tests else None
    return ast.copy_location(whole or ast.Constant(True), at)


def _test(pattern: ast.pattern, value: ast.expr, binds: list[ast.stmt]) -> ast.expr:
    """Whether the value matches. The assignments that a match makes are added to `binds`."""

    def part(text: str, **parts: ast.AST) -> ast.expr:
        return expression(text, pattern, X=cloned(value), **parts)

    tests: list[ast.expr] = []
    match pattern:
        case ast.MatchValue(wanted):
            return part("X == WANTED", WANTED=wanted)
        case ast.MatchSingleton(wanted):
            return part(f"X is {wanted}")
        case ast.MatchOr(options):
            either = ast.BoolOp(ast.Or(), [_test(one, value, binds) for one in options])
            return ast.copy_location(either, pattern)
        case ast.MatchAs(inner, name):
            tests += [_test(inner, value, binds)] if inner else []
            binds += template("NAME = X", pattern, NAME=name, X=part("X")) if name else []
        case ast.MatchStar(str(name)):
            binds += template("NAME = X", pattern, NAME=name, X=call("!list", pattern, part("X")))
        case ast.MatchMapping(keys, inners):
            tests.append(call("!isa", pattern, part("X"), constant(("dict",))))
            for key, inner in zip(keys, inners, strict=True):
                tests.append(part("KEY in X", KEY=cloned(key)))
                tests.append(_test(inner, part("X[KEY]", KEY=key), binds))
        case ast.MatchClass(cls, places, names, inners):
            tests.append(call("!isinstance", pattern, part("X"), cls))
            for n, inner in enumerate(places):
                field = call("!field", pattern, part("X"), cloned(cls), ast.Constant(n))
                tests.append(_test(inner, field, binds))
            for name, inner in zip(names, inners, strict=True):
                tests.append(_test(inner, part(f"X.{name}"), binds))
        case ast.MatchSequence(items):
            size, count = call("!len", pattern, part("X")), len(items)
            star = next((n for n, x in enumerate(items) if isinstance(x, ast.MatchStar)), count)
            tests.append(call("!isa", pattern, part("X"), _SEQUENCES))
            tests.append(part(f"N == {count}" if star == count else f"N >= {count - 1}", N=size))
            for n, item in enumerate(items):
                pick = n if n < star else n - count if n > star else f"{n}:{n + 1 - count or ''}"
                tests.append(_test(item, part(f"X[{pick}]"), binds))
    return _all(tests, pattern)
