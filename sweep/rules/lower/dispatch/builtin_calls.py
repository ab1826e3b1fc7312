"""Calls of the core's built-ins, and the few that the front end gives another form."""

import ast
from collections.abc import Callable
from functools import cached_property
from typing import Any

from sweep.chance.objects import Class
from sweep.rules import library
from sweep.rules.builtins import BUILTINS, ITEM, ITERATOR, SCALAR, Builtin
from sweep.rules.core import call, constant, expression, function, is_number, load
from sweep.rules.lower.dispatch.calls import named_pairs
from sweep.rules.lower.dispatch.flow import ONLY_PLAIN, PLAIN, Classes
from sweep.rules.lower.dispatch.texts import Texts
from sweep.rules.lower.program import UserClass, make
from sweep.rules.lower.sugar.desugar import merged, spread
from sweep.rules.signature import unpacks
from sweep.rules.values.with_classes import TYPES

_NEVER_RETURN = ("_fail", "_raise")
_TAKE_WHOLE = ("drained", "len", "next", "reversed", "sequence")  # though they take `items`
_ORDERING = {
    **{"_min": "extreme(PAIRS, False)", "_max": "extreme(PAIRS, True)"},
    **{"_sorted": "in_order(PAIRS)", "_sort": "sort(ITEMS, PAIRS)"},
}
_MAP = library.reference("builtins", "map")


class BuiltinCalls(Texts):
    @property
    def items_have_truth(self) -> bool:
        return any(self.program.classes[number].own_truth for number in self.items - {PLAIN})

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if target := self.sources.static(node.id):
            return self.visit(make(self.program.value_class(target), node))
        return self.typed(load(node.id, node), self.read(node.id))

    @cached_property
    def forms(self) -> dict[str, Callable[[ast.Call], ast.expr]]:
        """The calls that only the front end writes, and that never reach the core."""
        return {
            "_absent": lambda use: self.visit(make(self.program.absent, use)),
            "_unset": lambda use: self.isa(use.args[0], (self.program.absent.number,)),
            "_looped": lambda use: self.iterable(self.visit(use.args[0])),
            "_container": lambda use: self.container(*use.args),
            "_advanced": lambda use: self.advanced(*use.args),
            "_picked": lambda use: self.picked(*use.args),
            "_described": self.described,
            "_class_of": self.class_of,
            "_field": self.field,
            _MAP: self.mapped,
        }

    def isa(self, value: ast.expr, kinds: tuple[int | str, ...]) -> ast.expr:
        return call("_isa", value, self.visit(value), constant(kinds))

    def class_of(self, use: ast.Call) -> ast.expr:
        """The class of the first argument, or else the last argument."""

        def write(owner: UserClass | None, name: ast.expr) -> ast.expr:
            other = use.args[1] if use.args[1:] else name
            return self.visit(load(owner.name, use) if owner else other)

        return self.switch(self.visit(use.args[0]), self.program.owners.get, write)

    def field(self, use: ast.Call) -> ast.expr:
        """The part of a value that a class pattern takes by position."""
        value, cls, position = use.args
        owner, n = self.sources.static(getattr(cls, "id", "")), ast.literal_eval(position)
        fields = owner.fields if isinstance(owner, UserClass) and not owner.cls.enum else None
        names = [name for name, x in (fields or {}).items() if x.init and not x.kw_only]
        if n < len(names):
            return self.visit(ast.copy_location(ast.Attribute(value, names[n], ast.Load()), use))
        if n or not isinstance(owner, str):
            self.refuse(use, "this class has no field at that position", "write `Card(cost=0)`")
        return self.visit(value)

    def name_of(self, value: ast.expr) -> ast.expr:
        """The `__name__` of a written function or class."""

        def key(number: int) -> str:
            name = self.program.classes[number].name if number in self.program.targets else ""
            return {"lambda": "<lambda>", "_NoneType": "NoneType"}.get(name, name)

        def write(name: str, x: ast.expr) -> ast.expr:
            if name:
                return ast.copy_location(ast.Constant(name), x)
            return self.failure("{} has no attribute `__name__`", x, x)

        return self.switch(value, key, write)

    def mapped(self, use: ast.Call) -> ast.expr:
        if len(use.args) > 2 and not unpacks(use):
            rows = call("_zip", use, *use.args[1:])
            return self.call_library("builtins", "_map_several", use, use.args[0], rows)
        return self.call_target(self.sources.static(_MAP) or "", use)

    def call_builtin(self, name: str, use: ast.Call) -> ast.expr:
        entry = BUILTINS.get(name[1:])
        if entry is None:  # one of the hooks of `sweep trace`, which gives its last argument
            args = list(map(self.visit, use.args))
            return self.typed(call(name, use, *args), self.of(args[-1]))
        signature = entry.whole_signature
        if mistake := signature.mistake(entry.name, use):
            return self.failure(mistake.message, use)
        if unpacks(use) and name != "_print":
            return self.unpacking(entry, use)
        if name == "_new":
            return self.new(use)
        if name == "_isinstance":
            return self.is_instance(*use.args)
        key = next(
            (k for k in use.keywords if k.arg == "key" and "key" in signature.keywords), None
        )
        if key and not isinstance(key.value, ast.Lambda):
            return self.with_key(name, use, key)
        if name in ("_any", "_all") and self.items_have_truth:
            text = "(True if X else False for X in ITEMS)"
            use = call(name, use, expression(text, use, X=self.temporary(), ITEMS=use.args[0]))
        orders = (
            name in _ORDERING and not self.module and (key or not any(map(is_number, use.args)))
        )
        if orders and self.defined("__lt__", "__gt__"):
            return self.by_own_order(name, use)
        outer, self.speaking = self.speaking, self.speaking or name in ("_print", "_raise")
        args = list(map(self.visit, use.args))
        self.speaking = outer
        for position in _looped_over(entry, len(args)):
            stops = entry.gives is ITERATOR or name in ("_any", "_all")
            gradual = stops or (key and name != "_sorted")
            args[position] = (self.lazily if gradual else self.looped)(args[position])
        keywords = list(map(self.copied, use.keywords))

        def plain(*first: ast.expr) -> ast.expr:
            return self.written(
                entry, call(name, use, *first, *args[len(first) :], keywords=keywords)
            )

        match name, args:
            case "_len", [value]:
                return self.by_special(value, ("__len__",), plain)
            case "_reversed", [value]:
                return self.by_special(value, ("__reversed__",), plain)
            case "_next", [value, *_] if any(map(self.kind, self.of(value))):
                return self.let(args, lambda *names: self.next_of(use, *names))
            case "_bool", [value]:
                return plain(self.truth(value))
            case "_str" | "_repr", [value]:
                return self.text(value, name == "_repr", use, plain)
            case "_print" | "_raise", _:
                args[:] = (self.own_text(x, lambda same: same) for x in args)
            case "_sum", _ if any(
                self.special(n, "__add__") for n in self.of(_last(args, keywords))
            ) or any(self.special(n, "__radd__") for n in self.items):
                target = self.sources.static(library.reference("builtins", "_sum_in_turn"))
                return self.call_target(target or "", use)
        return plain()

    def truth(self, value: ast.expr) -> ast.expr:
        """Something that is as true as the written value, which may have a say in that."""
        if isinstance(value, ast.BoolOp):
            value.values = list(map(self.truth, value.values))
            return self.typed(value, ONLY_PLAIN.union(*map(self.of, value.values)))
        return self.by_special(value, ("__bool__", "__len__"), lambda plain: plain)

    def defined(self, *names: str) -> bool:
        """Whether a class of the rules' own has one of these methods."""
        owners = (owner for owner in self.program.owners.values() if not owner.module)
        return any(name in owner.methods for owner in owners for name in names)

    def by_own_order(self, name: str, use: ast.Call) -> ast.expr:
        """A sort, `min` or `max`, in a program where a class has `__lt__`."""
        words = {str(keyword.arg): keyword.value for keyword in use.keywords}
        item, key = load(self.temporary(), use), words.pop("key", None)
        rating = ast.copy_location(ast.Call(key, [item], []), use) if key else item
        items = use.args[0] if len(use.args) == 1 else ast.Tuple(use.args, ast.Load())

        def body(x: ast.expr) -> ast.expr:
            text = _ORDERING[name].replace("PAIRS", "_list((K, X) for X in ITEMS)")
            text = text.replace("in ITEMS", "in taken(ITEMS)") if key and name == "_sort" else text
            helpers = {n: library.reference("ordering", n) for n in library.exports("ordering")}
            made = expression(text, use, K=rating, X=item.id, ITEMS=x, **helpers)
            assert isinstance(made, ast.Call)
            made.args += words.values()
            return self.visit(made)

        if name == "_sorted":  # it has all the items before it calls the key
            items = call("_list", use, items)
        items = ast.copy_location(items, use)
        return self.let([self.visit(items)], body) if name == "_sort" else body(items)

    def written(self, entry: Builtin, node: ast.Call) -> ast.expr:
        """Note what a written call of a built-in keeps, and gives."""
        args = [*node.args, *(keyword.value for keyword in node.keywords)]
        if f"_{entry.name}" in _NEVER_RETURN:
            return self.typed(node, ())
        if entry.name == "store":
            self.store(args[0], args[1].value, args[2])  # type: ignore[attr-defined]
            return self.typed(node, self.of(args[2]))
        if entry.name == "extra":
            return self.typed(
                node, Classes().union(*(self.fact((n, "#")) for n in self.of(args[0])))
            )
        if entry.copies:
            return self.typed(node, self.of(args[0]))
        if entry.gives is not SCALAR or entry.changes:
            # The first is a container, unless it is one of several alike, as in `max(a, b)`.
            opened = node.args and not (entry.signature.more and len(node.args) > 1)
            for arg in args[bool(opened) :]:
                self.held(arg)
        gives_item = entry.gives is ITEM or entry.may_give or entry.name == "draw"
        return self.typed(node, self.items) if gives_item else node

    def new(self, use: ast.Call) -> ast.expr:
        spelt, *items = use.args
        owner = self.sources.static(getattr(spelt, "id", ""))
        cls = owner.cls if isinstance(owner, UserClass) else Class(*spelt.value)  # type: ignore[attr-defined]
        named = {str(keyword.arg): self.visit(keyword.value) for keyword in use.keywords}
        made = make(cls, use, *map(self.visit, items), **named)
        for name, value in named.items():
            self.widen((cls.number, name), self.of(value))
        for item in made.args[1:]:
            self.widen("items" if cls.base == "tuple" else (cls.number, "#"), self.of(item))
        return self.typed(made, [cls.number])

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        """A `key=`, which gets an item."""
        params = [arg.arg for arg in node.args.args]
        with self.assuming(dict.fromkeys(params, self.items)):
            return function(params, self.visit(node.body))

    def with_key(self, name: str, use: ast.Call, key: ast.keyword) -> ast.expr:
        item = self.temporary()

        def keyed(text: str, given: ast.Call, value: ast.expr) -> ast.expr:
            body = expression(text, key, F=value, X=item)
            words = [
                ast.keyword("key", function([item], body)) if k.arg == "key" else k
                for k in given.keywords
            ]
            return self.call_builtin(
                name, ast.copy_location(ast.Call(use.func, given.args, words), use)
            )

        if self.sources.static(getattr(key.value, "id", "")):
            return keyed("F(X)", use, key.value)

        def body(*names: ast.expr) -> ast.expr:
            count = len(use.args)
            words = [
                ast.keyword(k.arg, x) for k, x in zip(use.keywords, names[count:], strict=True)
            ]
            given = ast.Call(use.func, list(names[:count]), words)
            return keyed("X if F is None else F(X)", given, words[use.keywords.index(key)].value)

        return self.let([*map(self.visit, (*use.args, *(k.value for k in use.keywords)))], body)

    def is_instance(self, value: ast.expr, classes: ast.expr) -> ast.expr:
        if (kinds := self.kinds_in(classes)) is not None:
            return self.isa(value, tuple(kinds))

        def body(x: ast.expr, given: ast.expr) -> ast.expr:
            def write(target: Any, name: ast.expr) -> ast.expr:
                known = self.kinds_in(load(getattr(target, "name", target) or "", name))
                if known is None:
                    return self.failure(
                        "isinstance() takes a class, or a tuple that is written out", name
                    )
                return self.isa(x, tuple(known))

            return self.switch(self.visit(given), self.program.targets.get, write)

        return self.let([self.visit(value), self.visit(classes)], body)

    def kinds_in(self, classes: ast.expr) -> list[int | str] | None:
        """What `_isa` takes for a class, or for several, that are written out."""
        match classes:
            case ast.Tuple(parts):
                found = list(map(self.kinds_in, parts))
            case ast.BinOp(left, ast.BitOr(), right):
                found = [self.kinds_in(left), self.kinds_in(right)]
            case ast.Name(name) if isinstance(wanted := self.sources.static(name), UserClass):
                return [n for n, owner in self.program.owners.items() if wanted in owner.lineage]
            case ast.Name(name) if name.startswith("_") and name[1:] in TYPES:
                return [name[1:]]
            case _:
                return None
        return None if None in found else [kind for part in found for kind in part or ()]

    def unpacking(self, entry: Builtin, use: ast.Call) -> ast.expr:
        """A call with `*` or `**`, as a choice among calls with so many arguments."""
        name, signature = f"_{entry.name}", entry.whole_signature
        if any(keyword.arg is None for keyword in use.keywords):
            if name != "_dict":
                return self.failure(f"{entry.name}() takes no `**`; name each argument", use)
            pairs = [(None, call(name, use, *use.args)), *named_pairs(use)]
            return self.visit(merged(pairs, use, "_"))

        def body(args: ast.expr) -> ast.expr:
            def taking(count: int) -> ast.Call:
                picks = (expression(f"A[{n}]", use, A=args) for n in range(count))
                return call(name, use, *picks, keywords=use.keywords)

            if name == "_zip":
                return self.call_library("builtins", "_zip_all", use, args)
            found: ast.expr = call(
                "_fail", use, ast.Constant(f"these arguments don't fit {entry.name}()")
            )
            counts = range(signature.required, len(signature.params) + 1)
            if name in ("_max", "_min"):
                found = call(name, use, args, keywords=use.keywords)
            elif signature.more:
                counts = range(1, 5)
            for count in counts:
                found = expression(
                    f"X if _len(A) == {count} else Y", use, X=taking(count), A=args, Y=found
                )
            return self.visit(found)

        return self.let([self.visit(spread(ast.Tuple, use.args, use, "_"))], body)


def _looped_over(entry: Builtin, count: int) -> list[int]:
    """Which of so many arguments a built-in loops over."""
    if entry.name == "zip":
        return list(range(count))
    signature = entry.whole_signature
    if entry.name in _TAKE_WHOLE or (signature.more and count > 1):
        return []
    return [n for n, param in enumerate(signature.params[:count]) if param in ("items", "tokens")]


def _last(args: list[ast.expr], keywords: list[ast.keyword]) -> ast.AST:
    """The start of a `sum`, or some plain value if it has none."""
    return keywords[-1].value if keywords else args[-1] if len(args) > 1 else ast.Constant(PLAIN)
