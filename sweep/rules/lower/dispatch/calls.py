"""Calls of `def`s, of classes and of values: each argument goes to its parameter, by position."""

import ast
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import Any

from sweep.rules import library
from sweep.rules.builtins import ITERATOR
from sweep.rules.core import builtin, call, cloned, expression, placed
from sweep.rules.lower.dispatch.flow import NO_CLASSES, ONLY_PLAIN, PLAIN, Flow
from sweep.rules.lower.program import (
    STEP,
    Bound,
    Def,
    Method,
    Program,
    Target,
    UserClass,
    fail,
    make,
)
from sweep.rules.lower.sources import Sources
from sweep.rules.lower.sugar.desugar import merged, spread
from sweep.rules.signature import unpacks
from sweep.rules.syntax.scopes import parameters

MOST_COPIED = 6  # nodes of an operand that each branch of a switch may repeat


class Calls(Flow):
    """Here a `use` is a call that is not yet written, and its own function is ignored."""

    def __init__(self, program: Program, sources: Sources, inputs: Collection[str]) -> None:
        self.copies: dict[Hashable, Def] = {}  # of the library's functions, one for each use
        super().__init__(program, sources, inputs)

    def begin(self) -> None:
        super().begin()
        self.wanted: dict[str, Def] = {}
        self.within: tuple[Def, ...] = ()  # the copies that lead here from the rules' own text

    def call_builtin(self, name: str, use: ast.Call) -> ast.expr:
        raise NotImplementedError

    def call_method(self, value: ast.expr, name: str, use: ast.Call, sure: bool = True) -> ast.expr:
        raise NotImplementedError

    def looped(self, value: ast.expr) -> ast.expr:
        raise NotImplementedError

    def failure(self, message: str, at: ast.AST, *values: ast.expr) -> ast.expr:
        return self.typed(fail(message, at, *map(self.visit, values)), ())

    def call_target(self, target: Target, use: ast.Call, sure: bool = True) -> ast.expr:
        """It is `sure` if the call can reach nothing else, so that a misfit is a mistake."""
        if isinstance(target, UserClass):
            return self.construct(target, use, sure)
        if isinstance(target, Def):
            return self.call_def(target, use, sure=sure)
        assert isinstance(target, str)
        return self.call_builtin(target, use)

    def call_value(self, value: ast.expr, use: ast.Call) -> ast.expr:
        """Call a written value."""
        targets, owners = self.program.targets, self.program.owners

        def key(number: int) -> Method | Target | None:
            own = owners[number].method("__call__") if number in owners else None
            target = targets.get(number)
            return own or (None if getattr(target, "shown", "") == STEP else target)

        def write(target: Method | Target | None, name: ast.expr) -> ast.expr:
            if target is None:
                return self.failure("{} is not a function", use, name)
            if isinstance(target, Bound):
                self.widen(("called", target), ONLY_PLAIN)
                owner = self.item(self.visit(name), "self")
                return self.call_method(owner, target.name, use, sure)
            if isinstance(target, Method):
                return self.call_def(self.program.defs[target.function], use, name, sure=sure)
            if isinstance(target, Def) and target.closure:
                return self.call_def(target, use, held=name, sure=sure)
            return self.call_target(target, use, sure)

        sure = len(groups := self.grouped(value, key)) == 1
        if shared := self.shareable(use, len(groups)):
            return self.shared(value, shared, use, self.call_value)
        return self.switch(value, key, write)

    def shareable(self, use: ast.Call, branches: int) -> list[ast.expr]:
        """The arguments, if they are worth naming once for many branches. An iterator can't be."""
        args = [*use.args, *(keyword.value for keyword in use.keywords)]
        if branches < 2 or unpacks(use) or any(map(_makes_iterator, args)):
            return []
        simple = all(isinstance(x, (ast.Name, ast.Constant)) for x in args)
        return args if is_long(args) or (branches > 2 and not simple) else []

    def shared(self, value: ast.expr, args: list[ast.expr], use: ast.Call, write: Any) -> ast.expr:
        def body(name: ast.expr, *names: ast.expr) -> ast.expr:
            return write(self.visit(name), _with_arguments(use, names))  # type: ignore[no-any-return]

        return self.let([value, *map(self.visit, args)], body)

    def item(self, value: ast.expr, name: str) -> ast.expr:
        """An attribute of a written value, as an item of it."""
        found = ast.copy_location(ast.Subscript(value, ast.Constant(name), ast.Load()), value)
        classes = self.program.classes
        objects = {n for n in self.of(value) if n != PLAIN and classes[n].base == "object"}
        found.dotted = not objects or objects != self.of(value)  # type: ignore[attr-defined]
        held = [self.fact((number, name)) for number in objects]
        return self.typed(
            found, (self.items if self.of(value) - objects else NO_CLASSES).union(*held)
        )

    def store(self, owner: ast.expr, name: str, value: ast.expr) -> None:
        """Note that an attribute of a written value is set."""
        for number in self.of(owner):
            if number != PLAIN and self.program.classes[number].base == "object":
                self.widen((number, name), self.of(value))
            else:
                self.held(value)

    def construct(self, owner: UserClass, use: ast.Call, sure: bool) -> ast.expr:
        new, init = owner.method("__new__"), owner.method("__init__")
        if owner.abstract:
            message = f"{owner.cls.name} is abstract, as it lacks {min(owner.abstract)}()"
            return self.failure(message, use)
        if new and (owner.module or owner.cls.enum):
            return self.call_def(self.program.defs[new.function], use, sure=sure)
        if new:
            values = self.call_def(self.program.defs[new.function], use, sure=sure)
            picks = range(len(owner.cls.fields or ()))
            return self.let(
                [values],
                lambda x: self.visit(
                    make(owner.cls, use, *(expression(f"X[{n}]", use, X=x) for n in picks))
                ),
            )
        made = self.visit(make(owner.cls, use))
        if not init:
            if use.args or use.keywords:
                return self.misfit(
                    use, f"{owner.cls.name}() takes no arguments", "add `__init__`", sure
                )
            return made

        def started(name: ast.expr) -> ast.expr:
            run = self.call_def(self.program.defs[init.function], use, name, sure=sure)
            return self.applied({self.temporary(): run}, self.visit(name))

        return self.let([made], started)

    def misfit(self, at: ast.AST, message: str, fix: str, sure: bool) -> ast.expr:
        if sure:
            self.refuse(at, message, fix)
        return self.failure(message, at)

    def call_def(
        self,
        target: Def,
        use: ast.Call,
        *first: ast.expr,
        held: ast.expr | None = None,
        sure: bool = True,
    ) -> ast.expr:
        """`first` go in front of the arguments. `held` names the value, if it is a closure."""
        if mistake := target.signature.mistake(target.shown, use, len(first)):
            return self.misfit(*mistake, sure)
        use = ast.copy_location(ast.Call(use.func, [*first, *use.args], use.keywords), use)
        if unpacks(use):
            return self.call_unpacking(target, use, held)
        written, places = target.written, _places(target, use)
        given = [*use.args, *(keyword.value for keyword in use.keywords)]
        drained = {p.arg for p in parameters(written) if target.module and p.annotation}
        values = [
            self.looped(self.visit(_drained(x))) if place in drained else self.visit(x)
            for place, x in zip(places, given, strict=True)
        ]
        order = [p.arg for p in parameters(written)]
        ranks = [order.index(place) for place in places]
        if ranks == sorted(ranks):
            return self.enter(target, self.arranged(target, use, values, held), use)
        # Arguments are evaluated in the order that they are written.
        return self.let(
            values,
            lambda *names: self.enter(
                target, self.arranged(target, use, list(map(self.visit, names)), held), use
            ),
        )

    def arranged(
        self, target: Def, use: ast.Call, values: list[ast.expr], held: ast.expr | None
    ) -> list[ast.expr]:
        """A written value for each parameter."""
        written, found = target.written, [self.visit(held)] if held else []
        words = [*[""] * len(use.args), *(keyword.arg for keyword in use.keywords)]
        placed = list(zip(_places(target, use), words, values, strict=True))
        for param in parameters(written):
            mine = [(word, value) for place, word, value in placed if place == param.arg]
            items = [value for _, value in mine]
            if param is written.vararg:
                found.append(ast.Tuple(list(map(self.held, items)), ast.Load()))
            elif param is written.kwarg:
                found.append(
                    ast.Dict([ast.Constant(w) for w, _ in mine], list(map(self.held, items)))
                )
            else:
                found.append(
                    items[0] if items else self.visit(self.default(target, param.arg, held, use))
                )
        return [x if hasattr(x, "lineno") else ast.copy_location(x, use) for x in found]

    def default(self, target: Def, param: str, held: ast.expr | None, at: ast.AST) -> ast.expr:
        if param not in target.defaults:
            return fail(f"{target.shown}() needs `{param}`", at)
        value = target.defaults[param]
        if value is None:
            assert held is not None
            return ast.copy_location(ast.Attribute(held, f"default {param}", ast.Load()), at)
        return placed(cloned(value), at)

    def call_unpacking(self, target: Def, use: ast.Call, held: ast.expr | None) -> ast.expr:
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
            fits += [
                f"{name!r} not in K" for name in signature.params[: len(leading)] if name in words
            ]
            for param in parameters(written)[len(leading) :]:
                name, value = param.arg, self.default(target, param.arg, held, use)
                if param is written.vararg:
                    value = part(f"A[{len(later)}:]")
                elif param is written.kwarg:
                    rest = f"_dict((k, K[k]) for k in K if k not in {words!r})" if pairs else "{}"
                    value = part(rest, k=self.temporary())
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
            run = self.enter(target, [self.visit(value) for value in values if value], use)
            misfit = self.failure(f"these arguments don't fit {target.shown}()", use)
            whole = ast.IfExp(self.visit(part(" and ".join(fits))), run, misfit)
            return self.typed(ast.copy_location(whole, use), self.of(run))

        return self.let([self.visit(value) for value in (*leading, args, named)], body)

    def enter(self, target: Def, values: list[ast.expr], at: ast.AST) -> ast.expr:
        """The call itself, given a written value for each parameter."""
        if target.module:
            target = self.copy_of(target, at)
            if _is_inline(target):
                return self.inline(target, values)
        self.wanted.setdefault(target.name, target)
        for param, value in zip(target.node.args.args, values, strict=True):
            self.widen(("variable", target.name, param.arg), self.of(value))
        return self.typed(call(target.name, at, *values), self.fact(("result", target.name)))

    def copy_of(self, original: Def, at: Any) -> Def:
        """Each use has a copy of its own, so that no engine need mix their types up."""
        for outer in self.within:
            if outer.written is original.written and not _is_inline(outer):
                return outer
        key: tuple[Any, ...] = original.name, self.within, self.function
        key += at.lineno, at.col_offset, at.end_col_offset
        key += (getattr(at, "origin", None),)
        if original.module == "texts":
            key = (original.name,)
        if key not in self.copies:
            number, node = len(self.copies), placed(cloned(original.node), at)
            node.name = f"{original.name} {number}"
            if _is_inline(original):
                for part in ast.walk(node):
                    for field in ("id", "arg") if isinstance(part, (ast.Name, ast.arg)) else ():
                        if "." in getattr(part, field, ""):
                            setattr(part, field, f"{number}/{getattr(part, field)}")
            made = Def(node, original.shown, original.written, {}, module=original.module)
            self.copies[key], made.within = made, (*self.within, made)
        return self.copies[key]

    @contextmanager
    def inside(self, target: Def) -> Iterator[None]:
        outer = self.within, self.module
        self.within, self.module = target.within, target.module
        yield
        self.within, self.module = outer

    def inline(self, target: Def, values: list[ast.expr]) -> ast.expr:
        bound = dict(zip((arg.arg for arg in target.node.args.args), values, strict=True))
        with self.inside(target), self.assuming({name: self.of(x) for name, x in bound.items()}):
            return self.applied(bound, self.visit(target.node.body[-1].value))  # type: ignore[attr-defined]

    def call_library(self, module: str, name: str, at: ast.AST, *args: ast.expr) -> ast.expr:
        return self.visit(call(library.reference(module, name), at, *args))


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


def _with_arguments(use: ast.Call, names: tuple[ast.expr, ...]) -> ast.Call:
    count = len(use.args)
    keywords = [ast.keyword(k.arg, x) for k, x in zip(use.keywords, names[count:], strict=True)]
    return ast.copy_location(ast.Call(use.func, list(names[:count]), keywords), use)


def _drained(node: ast.expr) -> ast.expr:
    lazy = isinstance(node, (ast.GeneratorExp, ast.Call, ast.Lambda))
    return call("_drained", node, node) if lazy else node


def _makes_iterator(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return name in ("items", "keys", "values", "elements")
        case ast.Call(ast.Name(name)):
            entry = builtin(node)
            return entry.gives is ITERATOR if entry else "/" in name
    return isinstance(node, (ast.GeneratorExp, ast.Lambda))


def is_long(parts: Iterable[ast.expr]) -> bool:
    """Whether to write these only once. Copies within copies would multiply with each level."""
    return sum(isinstance(n, ast.expr) for part in parts for n in ast.walk(part)) > MOST_COPIED
