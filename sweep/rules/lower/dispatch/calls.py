"""Calls of `def`s, of classes and of values: each argument goes to its parameter, by position.

    hit(n=2)  ->  hit(1, 2)        for `def hit(by=1, n=0)`
    Orc(5)    ->  (lambda x: (lambda _: x)(Orc___init__(x, 5)))(_new(ORC))

A `use` is a call that is not yet written, and its own function is ignored.
"""

import ast
from collections.abc import Iterable
from itertools import islice, takewhile
from typing import Any

from sweep.rules import library
from sweep.rules.core import arguments, call, callee, cloned, expression, placed
from sweep.rules.lower.definitions import Def, Method, UserClass, fail, make
from sweep.rules.lower.dispatch.class_flow import ClassFlow
from sweep.rules.lower.sugar.desugar import merged, spread
from sweep.rules.signature import unpacks
from sweep.rules.syntax.scopes import parameters

MOST_COPIED = 6  # nodes of an operand that each branch of a switch may repeat
_FILLING = ("update", "subtract", "extend", "extendleft", "__iadd__")
_MAPPING = library.reference("builtins", "map"), library.reference("builtins", "filter")


def construct(flow: ClassFlow, owner: UserClass, use: ast.Call, sure: bool) -> ast.expr:
    new, init = owner.method("__new__"), owner.method("__init__")
    if owner.abstract:
        message = f"{owner.cls.name} is abstract, as it lacks {min(owner.abstract)}()"
        return flow.failure(message, use)
    if new and (owner.module or owner.cls.enum):
        return call_def(flow, flow.program.defs[new.function], use, sure=sure)
    if new:
        values = call_def(flow, flow.program.defs[new.function], use, sure=sure)
        picks = range(len(owner.cls.fields or ()))
        return flow.let(
            [values],
            lambda x: flow.visit(
                make(owner.cls, use, *(expression(f"X[{n}]", use, X=x) for n in picks))
            ),
        )
    if owner.is_exception:  # it keeps its arguments, whatever `__init__` does

        def keeping(args: ast.expr) -> ast.expr:
            again = call("", use, ast.Starred(args, ast.Load()), keywords=use.keywords)
            return _started(flow, make(owner.cls, use, args=args), init, again, sure)

        return flow.let([flow.visit(spread(ast.Tuple, use.args, use, "_"))], keeping)
    if not init:
        if use.args or use.keywords:
            return flow.misfit(
                use, f"{owner.cls.name}() takes no arguments", "add `__init__`", sure
            )
        return flow.visit(make(owner.cls, use))
    return _started(flow, make(owner.cls, use), init, use, sure)


def _started(
    flow: ClassFlow, new: ast.expr, init: Method | None, use: ast.Call, sure: bool
) -> ast.expr:
    def started(name: ast.expr) -> ast.expr:
        assert init is not None
        run = call_def(flow, flow.program.defs[init.function], use, name, sure=sure)
        return flow.applied({flow.temporary(): run}, flow.visit(name))

    return flow.let([flow.visit(new)], started)


def call_def(
    flow: ClassFlow,
    target: Def,
    use: ast.Call,
    *first: ast.expr,
    held: ast.expr | None = None,
    sure: bool = True,
) -> ast.expr:
    """`first` go in front of the arguments. `held` names the value, if it is a closure."""
    if mistake := target.signature.mistake(target.shown, use, len(first)):
        return flow.misfit(*mistake, sure)
    use = ast.copy_location(ast.Call(use.func, [*first, *use.args], use.keywords), use)
    if unpacks(use):
        return call_unpacking(flow, target, use, held)
    fills = target.module and target.shown in _FILLING and len(use.args) == 2 and not use.keywords
    if fills and _is_lazy(flow, use.args[1]):
        return _filled_in_turn(flow, target, use)
    written, places = target.written, _places(target, use)
    drained = {p.arg for p in parameters(written) if target.module and p.annotation}
    values = [
        flow.visit(call("_all_items", x, _drained(x)) if place in drained else x)
        for place, x in zip(places, arguments(use), strict=True)
    ]
    order = [p.arg for p in parameters(written)]
    ranks = [order.index(place) for place in places]
    if ranks == sorted(ranks):
        return enter(flow, target, arranged(flow, target, use, values, held), use)
    # Arguments are evaluated in the order that they are written.
    return flow.let(
        values,
        lambda *names: enter(
            flow, target, arranged(flow, target, use, list(map(flow.visit, names)), held), use
        ),
    )


def _is_lazy(flow: ClassFlow, items: ast.expr) -> bool:
    if isinstance(items, ast.GeneratorExp) or callee(items) in _MAPPING:
        return True
    if isinstance(items, ast.Call) and callee(items) in ("_zip", "_enumerate"):
        return any(_is_lazy(flow, part) for part in items.args)
    classes = [flow.program.classes.get(number) for number in flow.of(flow.visit(items))]
    return bool(classes) and all(cls and cls.role == "iterator" for cls in classes)


def _filled_in_turn(flow: ClassFlow, target: Def, use: ast.Call) -> ast.expr:
    """An iterator may read what it fills, or fail half way, so each item goes in by itself."""
    whole, items = use.args
    if not isinstance(items, ast.GeneratorExp):
        items = expression("(X for X in ITEMS)", use, X=flow.temporary(), ITEMS=items)
    assert isinstance(items, ast.GeneratorExp)
    one = call(target.name, use, whole, ast.copy_location(ast.List([items.elt], ast.Load()), use))
    each = ast.GeneratorExp(expression("ONE is False", use, ONE=one), items.generators)
    filled = flow.visit(call("_any", use, ast.copy_location(each, use)))
    result = whole if target.shown == "__iadd__" else expression("None", use)
    return flow.applied({flow.temporary(): filled}, flow.visit(result))


def arranged(
    flow: ClassFlow, target: Def, use: ast.Call, values: list[ast.expr], held: ast.expr | None
) -> list[ast.expr]:
    """A written value for each parameter."""
    written, found = target.written, [flow.visit(held)] if held else []
    words = [*[""] * len(use.args), *(keyword.arg for keyword in use.keywords)]
    placed = list(zip(_places(target, use), words, values, strict=True))
    for param in parameters(written):
        mine = [(word, value) for place, word, value in placed if place == param.arg]
        items = [value for _, value in mine]
        if param is written.vararg:
            found.append(ast.Tuple(list(map(flow.held, items)), ast.Load()))
        elif param is written.kwarg:
            found.append(ast.Dict([ast.Constant(w) for w, _ in mine], list(map(flow.held, items))))
        else:
            found.append(
                items[0] if items else flow.visit(default_of(flow, target, param.arg, held, use))
            )
    return [x if hasattr(x, "lineno") else ast.copy_location(x, use) for x in found]


def default_of(
    flow: ClassFlow, target: Def, param: str, held: ast.expr | None, at: ast.AST
) -> ast.expr:
    if param not in target.defaults:
        return fail(f"{target.shown}() needs `{param}`", at)
    value = target.defaults[param]
    if value is None:
        assert held is not None
        return ast.copy_location(ast.Attribute(held, f"default {param}", ast.Load()), at)
    return placed(cloned(value), at)


def call_unpacking(flow: ClassFlow, target: Def, use: ast.Call, held: ast.expr | None) -> ast.expr:
    """The arguments are gathered in a tuple and a dict, and shared out as the trial runs."""
    written, signature, pairs = target.written, target.signature, named_pairs(use)
    plain = takewhile(lambda arg: not isinstance(arg, ast.Starred), use.args)
    leading = list(islice(plain, len(signature.params)))  # their places are known now
    later, words = signature.params[len(leading) :], signature.keywords if pairs else ()
    args = spread(ast.Tuple, use.args[len(leading) :], use, "_")
    named = merged(pairs, use, "_") if pairs else ast.Constant(None)

    def body(*names: ast.expr) -> ast.expr:
        def part(text: str, **parts: ast.AST | str) -> ast.expr:
            return expression(text, use, A=names[-2], K=names[-1], **parts)

        values, fits = [*[held] * bool(held), *names[:-2]], ["True"]
        fits += [f"{name!r} not in K" for name in signature.params[: len(leading)] if name in words]
        for param in parameters(written)[len(leading) :]:
            name, value = param.arg, default_of(flow, target, param.arg, held, use)
            if param is written.vararg:
                value = part(f"A[{len(later)}:]")
            elif param is written.kwarg:
                rest = f"_dict((k, K[k]) for k in K if k not in {words!r})" if pairs else "{}"
                value = part(rest, k=flow.temporary())
            elif name in words:
                value = part(f"K[{name!r}] if {name!r} in K else X", X=value)
            if name in later:
                n = later.index(name)
                value = part(f"A[{n}] if _len(A) > {n} else X", X=value)
                fits += [f"not (_len(A) > {n} and {name!r} in K)"] * (name in words)
            values.append(value)
        fits += [f"_len(A) <= {len(later)}"] * (not signature.more)
        if pairs and not signature.more_named:
            fits.append("_len(K) == 0" + "".join(f" + ({word!r} in K)" for word in words))
        run = enter(flow, target, [flow.visit(value) for value in values if value], use)
        misfit = flow.failure(f"these arguments don't fit {target.shown}()", use)
        return flow.either(flow.visit(part(" and ".join(fits))), run, misfit)

    return flow.let([flow.visit(value) for value in (*leading, args, named)], body)


def enter(flow: ClassFlow, target: Def, values: list[ast.expr], at: ast.AST) -> ast.expr:
    """The call itself, given a written value for each parameter."""
    if target.module:
        target = copy_of(flow, target, at)
        if _is_inline(target):
            return inline(flow, target, values)
    flow.wanted.setdefault(target.name, target)
    for param, value in zip(target.node.args.args, values, strict=True):
        flow.widen(("variable", target.name, param.arg), flow.of(value))
    return flow.typed(call(target.name, at, *values), flow.fact(("result", target.name)))


def copy_of(flow: ClassFlow, original: Def, at: Any) -> Def:
    """Each use has a copy of its own, so that no engine need mix their types up."""
    for outer in flow.within:
        if outer.written is original.written and not _is_inline(outer):
            return outer
    key: tuple[Any, ...] = original.name, flow.within, flow.function
    key += at.lineno, at.col_offset, at.end_col_offset
    key += (getattr(at, "origin", None),)
    if original.module == "texts":
        key = (original.name,)
    if key not in flow.copies:
        number, node = len(flow.copies), placed(cloned(original.node), at)
        node.name = f"{original.name} {number}"
        if _is_inline(original):
            for part in ast.walk(node):
                for field in ("id", "arg") if isinstance(part, (ast.Name, ast.arg)) else ():
                    if "." in getattr(part, field, ""):
                        setattr(part, field, f"{number}/{getattr(part, field)}")
        made = Def(node, original.shown, original.written, {}, module=original.module)
        flow.copies[key], made.within = made, (*flow.within, made)
    return flow.copies[key]


def inline(flow: ClassFlow, target: Def, values: list[ast.expr]) -> ast.expr:
    bound = dict(zip((arg.arg for arg in target.node.args.args), values, strict=True))
    with flow.inside(target), flow.assuming({name: flow.of(x) for name, x in bound.items()}):
        return flow.applied(bound, flow.visit(target.node.body[-1].value))  # type: ignore[attr-defined]


def call_library(flow: ClassFlow, module: str, name: str, at: ast.AST, *args: ast.expr) -> ast.expr:
    return flow.visit(call(library.reference(module, name), at, *args))


def call_special(flow: ClassFlow, method: Method, at: ast.AST, *args: ast.expr) -> ast.expr:
    use = call("", at, *args)
    use.origin = getattr(at, "origin", None)  # type: ignore[attr-defined]
    return call_def(flow, flow.program.defs[method.function], use)


def named_pairs(use: ast.Call) -> list[tuple[ast.expr | None, ast.expr]]:
    """A call's named arguments, as the pairs of a dict."""
    return [(ast.Constant(k.arg) if k.arg else None, k.value) for k in use.keywords]


def _is_inline(target: Def) -> bool:
    if target.module == "texts":
        return False
    statements = [node for node in target.node.body if not isinstance(node, ast.Pass)]
    return len(statements) == 1 and isinstance(statements[0], ast.Return)


def _places(target: Def, use: ast.Call) -> list[str]:
    """The parameter that each argument of a fitting call goes to."""
    written, signature = target.written, target.signature
    rest, named = (arg.arg if arg else "" for arg in (written.vararg, written.kwarg))
    places = [*signature.params, *[rest] * len(use.args)][: len(use.args)]
    return places + [k.arg if k.arg in signature.keywords else named for k in use.keywords]


def _drained(node: ast.expr) -> ast.expr:
    lazy = isinstance(node, (ast.GeneratorExp, ast.Call, ast.Lambda))
    return call("_drained", node, node) if lazy else node


def is_long(parts: Iterable[ast.expr]) -> bool:
    """Whether to write these only once. Copies within copies would multiply with each level."""
    return sum(isinstance(n, ast.expr) for part in parts for n in ast.walk(part)) > MOST_COPIED
