"""The table of built-in functions and methods: all that the rules can call."""

import ast
from dataclasses import dataclass


@dataclass(frozen=True)
class Signature:
    """How a function is called.

    `params` are taken by position, the first `required` of them always; `keywords` are the names
    that may be written out. `more` allows any number of further positional arguments.
    """

    params: tuple[str, ...]
    required: int
    keywords: tuple[str, ...] = ()
    more: bool = False
    chance: bool = False
    changes: bool = False

    def bind(self, call: ast.Call) -> dict[str, ast.expr]:
        """The arguments of a checked call by name, in the order that they are evaluated."""
        bound = dict(zip(self.params, call.args, strict=False))
        return bound | {keyword.arg or "": keyword.value for keyword in call.keywords}


def _takes(
    params: str = "", keywords: str = "", *, chance: bool = False, changes: bool = False
) -> Signature:
    """A signature from text: `?` marks an optional parameter, and `...` any number more."""
    names = [name for name in params.split() if name != "..."]
    required = sum(not name.endswith("?") for name in names)
    plain = tuple(name.rstrip("?") for name in names)
    return Signature(plain, required, tuple(keywords.split()), "..." in params, chance, changes)


FUNCTIONS = {
    "abs": _takes("x"),
    "all": _takes("items"),
    "any": _takes("items"),
    "bool": _takes("x?"),
    "ceil": _takes("x"),
    "dict": _takes("items?"),  # and any keyword
    "enumerate": _takes("items start?", "start"),
    "exp": _takes("x"),
    "float": _takes("x?"),
    "floor": _takes("x"),
    "int": _takes("x?"),
    "len": _takes("items"),
    "list": _takes("items?"),
    "log": _takes("x base?"),
    "max": _takes("items ...", "key default"),
    "min": _takes("items ...", "key default"),
    "print": _takes("...", "sep end"),
    "range": _takes("start stop? step?"),
    "reversed": _takes("items"),
    "round": _takes("x ndigits?", "ndigits"),
    "set": _takes("items?"),
    "sorted": _takes("items", "key reverse"),
    "sqrt": _takes("x"),
    "sum": _takes("items start?", "start"),
    "tuple": _takes("items?"),
    "zip": _takes("..."),
    "Bag": _takes("tokens?", "tokens"),
    "chance": _takes("p", "p", chance=True),
    "die": _takes("sides", "sides", chance=True),
    "pool": _takes("n sides", "n sides", chance=True),
    "randint": _takes("a b", "a b", chance=True),
    "roll": _takes("n sides", "n sides highest lowest", chance=True),
    "shuffled": _takes("items", "items", chance=True),
}

METHODS = {
    "add": _takes("token n?", "n", changes=True),
    "append": _takes("item", changes=True),
    "clear": _takes(changes=True),
    "copy": _takes(),
    "count": _takes("item"),
    "discard": _takes("item", changes=True),
    "draw": _takes("n?", "n", chance=True, changes=True),
    "extend": _takes("items", changes=True),
    "get": _takes("key default?"),
    "index": _takes("item start? stop?"),
    "insert": _takes("position item", changes=True),
    "items": _takes(),
    "keys": _takes(),
    "pop": _takes("position? default?", changes=True),
    "remove": _takes("item", changes=True),
    "reverse": _takes(changes=True),
    "sort": _takes("", "key reverse", changes=True),
    "values": _takes(),
}


def signature_of(function: ast.FunctionDef) -> Signature:
    """The signature of a checked `def`."""
    names = tuple(arg.arg for arg in function.args.args)
    return Signature(names, len(names) - len(function.args.defaults), names)


def takes_key(call: ast.Call) -> bool:
    """Whether `key=` in this call of a built-in names a function."""
    if isinstance(call.func, ast.Attribute):
        return call.func.attr == "sort"
    return isinstance(call.func, ast.Name) and call.func.id in ("max", "min", "sorted")
