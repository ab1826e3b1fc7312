"""The one table of built-in functions and methods: all that the rules can call."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from sweep.chance.bag import Bag
from sweep.rules.runtime import operations as op
from sweep.rules.runtime.operations import Operations


class Gives(Enum):
    SCALAR = "a number, text, True, False or None"
    NEW = "a value that nothing else holds, though it may hold the arguments' items"
    ITERATOR = "an iterator over the arguments, or a view of one"
    ITEM = "an item of the first argument, or any argument"


SCALAR, NEW, ITERATOR, ITEM = Gives


@dataclass(frozen=True)
class Signature:
    """`params` go by position, the first `required` of them always, and `more` allows for others.

    `keywords` are the names that may be written out.
    """

    params: tuple[str, ...]
    required: int
    keywords: tuple[str, ...] = ()
    more: bool = False

    @classmethod
    def of(cls, function: ast.FunctionDef) -> "Signature":
        names = tuple(arg.arg for arg in function.args.args)
        return cls(names, len(names) - len(function.args.defaults), names)

    def bind(self, call: ast.Call) -> dict[str, ast.expr]:
        """The arguments of a checked call by name, in the order that they are evaluated."""
        bound = dict(zip(self.params, call.args, strict=False))
        return bound | {keyword.arg or "": keyword.value for keyword in call.keywords}


@dataclass(frozen=True)
class Builtin:
    """`usage` is its name, with a dot for a method, and then its parameters.

    There `?` marks an optional one, `=` one that can be named, `...` any number more, and `*` the
    start of those that must be named. A `key` takes a function.

    It is defined by one of: `means`, a lambda in the rules language, which serves every engine;
    `run`, a function that can't run away; `capped`, one that takes the `Operations` first; with
    `chance`, the method of `Chance` of its name; or with none of these, the value's own method.
    """

    usage: str
    gives: Gives
    run: Callable[..., Any] | None = None
    capped: Callable[..., Any] | None = None
    means: str = ""
    chance: bool = False
    changes: bool = False  # the value whose method it is
    drops_keys: bool = False  # of a dict
    compares: bool = False  # or hashes, its first parameter
    scans: bool = False  # it counts the items that it goes through, in `Operations.scanned`
    tokens: bool = False  # what it gives holds only tokens, which can't be changed
    looks_up: bool = False  # one item, as `[]` does
    may_give: str = ""  # this parameter's own value, in spite of `gives`

    @property
    def name(self) -> str:
        return self.usage.split()[0].lstrip(".")

    @property
    def method(self) -> bool:
        return self.usage.startswith(".")

    @property
    def signature(self) -> Signature:
        positional, _, named = (part.split() for part in self.usage.partition("*"))
        params = [word for word in positional[1:] if word != "..."]
        keywords = [word.rstrip("?=") for word in params if "=" in word] + named
        required = sum("?" not in word for word in params)
        names = tuple(word.rstrip("?=") for word in params)
        return Signature(names, required, tuple(keywords), "..." in positional)


_TABLE = (
    Builtin("abs x", SCALAR, abs),
    Builtin("all items", SCALAR, capped=op.scanning(all), scans=True),
    Builtin("any items", SCALAR, capped=op.scanning(any), scans=True),
    Builtin("bool x?", SCALAR, bool),
    Builtin("ceil x", SCALAR, math.ceil),
    Builtin("dict items?", NEW, capped=Operations.paired),  # and any keyword
    Builtin("divmod a b", NEW, means="lambda a, b: (a // b, a % b)"),
    Builtin("enumerate items start?=", ITERATOR, op.enumerated),
    Builtin("exp x", SCALAR, math.exp),
    Builtin("float x?", SCALAR, float),
    Builtin("floor x", SCALAR, math.floor),
    Builtin("int x?", SCALAR, capped=lambda caps, x=0: caps.made(int(x))),
    Builtin("len items", SCALAR, len),
    Builtin("list items?", NEW, capped=Operations.listed),
    Builtin("log x base?", SCALAR, math.log),
    Builtin("max items ... * key default", ITEM, capped=op.extreme(max), scans=True),
    Builtin("min items ... * key default", ITEM, capped=op.extreme(min), scans=True),
    Builtin("print ... * sep end", SCALAR),  # only `sweep trace` gives it a meaning
    Builtin("range start stop? step?", NEW, op.numbers, tokens=True),
    Builtin("reversed items", ITERATOR, reversed),
    Builtin("round x ndigits?=", SCALAR, op.rounded),
    Builtin("set items?", NEW, capped=Operations.distinct, tokens=True),
    Builtin("sorted items * key reverse", NEW, capped=Operations.sorted),
    Builtin("sqrt x", SCALAR, math.sqrt),
    Builtin("sum items start?=", NEW, capped=Operations.sum, scans=True, may_give="start"),
    Builtin("tuple items?", NEW, capped=lambda caps, items=(): tuple(caps.listed(items))),
    Builtin("zip ...", ITERATOR, op.zipped),
    Builtin("Bag tokens?=", NEW, capped=lambda c, tokens=(): c.made(Bag(tokens)), tokens=True),
    Builtin("chance p=", SCALAR, chance=True),
    Builtin("die sides=", ITEM, chance=True),
    Builtin("pool n= sides=", NEW, chance=True, tokens=True),
    Builtin("randint a= b=", SCALAR, chance=True),
    Builtin("roll n= sides= * highest lowest", SCALAR, chance=True),
    Builtin("shuffled items=", NEW, chance=True),
    Builtin(".add token n?=", SCALAR, changes=True),
    Builtin(".append item", SCALAR, op.append, changes=True),
    Builtin(".clear", SCALAR, changes=True, drops_keys=True),
    Builtin(".copy", NEW, capped=lambda caps, items: caps.made(items.copy())),
    Builtin(".count item", SCALAR, capped=Operations.count, scans=True),
    Builtin(".discard item", SCALAR, changes=True, compares=True),
    Builtin(".draw n?=", NEW, chance=True, changes=True, tokens=True),
    Builtin(".extend items", SCALAR, capped=Operations.extend, changes=True),
    Builtin(".get key default?", ITEM, compares=True, looks_up=True),
    Builtin(".index item start? stop?", SCALAR, capped=Operations.index, scans=True),
    Builtin(".insert position item", SCALAR, capped=Operations.insert, changes=True, scans=True),
    Builtin(".items", ITERATOR),
    Builtin(".keys", ITERATOR, tokens=True),
    Builtin(
        ".pop position? default?",
        ITEM,
        capped=Operations.pop,
        changes=True,
        drops_keys=True,
        scans=True,
    ),
    Builtin(".remove item", SCALAR, capped=Operations.remove, changes=True, scans=True),
    Builtin(".reverse", SCALAR, changes=True),
    Builtin(".sort * key reverse", SCALAR, op.sort, changes=True),
    Builtin(".values", ITERATOR),
)

# Calls that an engine writes into its own copy of the core, and defines itself. They are here so
# that the analyses know their effects.
ENGINE_BUILTINS: dict[str, Builtin] = {}

BUILTINS = {entry.name: entry for entry in _TABLE}
FUNCTIONS = {name: entry for name, entry in BUILTINS.items() if not entry.method}
METHODS = {name: entry for name, entry in BUILTINS.items() if entry.method}
