"""The one table of the core's built-in functions and methods. `library/` adds the rest."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from operator import attrgetter, getitem
from typing import Any

from sweep.chance import notation
from sweep.chance.bag import Bag
from sweep.rules.signature import Signature
from sweep.rules.values import operations as op
from sweep.rules.values import text_methods, with_classes
from sweep.rules.values.operations import Operations


class Gives(Enum):
    SCALAR = "a number, text, True, False or None"
    NEW = "a value that nothing else holds, though it may hold the arguments' items"
    ITERATOR = "an iterator over the arguments, or a view of one"
    ITEM = "an item of the first argument, or any argument"


SCALAR, NEW, ITERATOR, ITEM = Gives


@dataclass(frozen=True)
class Builtin:
    """`usage` is its name, with a dot for a method, and then its parameters.

    A name that starts with `_` is for the front end and the library alone.

    There `?` marks an optional one, `=` one that can be named, `...` any number more, and `*` the
    start of those that must be named. A `key` takes a function.

    It is defined by one of: `run`, a function that can't run away; `capped`, one that takes the
    `Operations` first; with `chance`, the method of `Chance` of its name; or with none of these,
    the value's own method.
    """

    usage: str
    gives: Gives
    run: Callable[..., Any] | None = None
    capped: Callable[..., Any] | None = None
    chance: bool = False
    decides: bool = False  # it is a `choose`, which counts as chance so that nothing moves it
    shows: bool = False  # it is a `reveal`, which counts as chance likewise, and gives False
    changes: bool = False  # the value whose method it is
    drops_keys: bool = False  # of a dict
    compares: bool = False  # or hashes, its first parameter
    scans: bool = False  # it counts the items that it goes through, in `Operations.work`
    tokens: bool = False  # what it gives holds only tokens, which can't be changed
    looks_up: bool = False  # one item, as `[]` does
    copies: bool = False  # what it gives has the class of its first argument
    sees_identity: bool = False  # it can tell one container from an equal one
    may_give: str = ""  # this parameter's own value, in spite of `gives`

    @property
    def name(self) -> str:
        return self.usage.split()[0].lstrip("._")

    @property
    def method(self) -> bool:
        return self.usage.startswith(".")

    @cached_property
    def signature(self) -> Signature:
        positional, _, named = (part.split() for part in self.usage.partition("*"))
        params = [word for word in positional[1:] if word != "..."]
        keywords = [word.rstrip("?=") for word in params if "=" in word] + named
        required = sum("?" not in word for word in params)
        names = tuple(word.rstrip("?=") for word in params)
        more_named = "..." in named
        keywords = [word for word in keywords if word != "..."]
        return Signature(names, required, tuple(keywords), "..." in positional, more_named)

    @property
    def whole_signature(self) -> Signature:
        """As it is called in the core, where a method's value is its first argument."""
        return self.signature.with_receiver if self.method else self.signature


def _of_text(usage: str, gives: Gives = SCALAR) -> Builtin:
    run = text_methods.method(usage.split()[0])
    return Builtin(f".{usage}", gives, capped=lambda caps, *a, **k: caps.made(run(*a, **k)))


_TEXT_USAGES = (
    *("capitalize", "casefold", "lower", "swapcase", "title", "upper"),
    *("isalnum", "isalpha", "isdecimal", "isdigit", "isnumeric"),
    *("islower", "isspace", "istitle", "isupper"),
    *("strip chars?", "lstrip chars?", "rstrip chars?", "removeprefix text", "removesuffix text"),
    *("startswith text", "endswith text", "find text start? stop?", "rfind text start? stop?"),
    *("center width fill?", "ljust width fill?", "rjust width fill?", "zfill width"),
    *("replace old new count?", "rindex text start? stop?"),
)
_SPLITS = ("split sep?= maxsplit?=", "rsplit sep?= maxsplit?=", "splitlines")
TEXT_METHODS = (
    *map(_of_text, _TEXT_USAGES),
    *(_of_text(usage, NEW) for usage in (*_SPLITS, "partition sep", "rpartition sep")),
)
# Those of `math` that the C library computes, and their numbers of arguments.
C_MATHS = dict.fromkeys(("acos", "asin", "atan", "cos", "log10", "log2", "sin", "tan", "tanh"), 1)
C_MATHS["atan2"] = 2


_TABLE = (
    Builtin("abs x", SCALAR, abs),
    Builtin("all items", SCALAR, capped=op.scanning(all), scans=True),
    Builtin("any items", SCALAR, capped=op.scanning(any), scans=True),
    Builtin("bool x?", SCALAR, bool),
    Builtin("ceil x", SCALAR, math.ceil),
    Builtin("chr code", SCALAR, chr),
    Builtin("dict items? * ...", NEW, capped=Operations.paired),
    Builtin("enumerate items start?=", ITERATOR, op.enumerated),
    Builtin("exp x", SCALAR, math.exp),
    Builtin("float x?", SCALAR, float),
    Builtin("floor x", SCALAR, math.floor),
    Builtin("int x?", SCALAR, capped=lambda caps, x=0: caps.made(int(x))),
    Builtin("isinstance value classes", SCALAR),  # the front end turns it into `_isa`
    Builtin("iter items", ITERATOR, iter),
    Builtin("len items", SCALAR, len),
    Builtin("list items?", NEW, capped=Operations.listed),
    Builtin("log x base?", SCALAR, math.log),
    Builtin("max items ... * key default", ITEM, capped=op.extreme(max), scans=True),
    Builtin("min items ... * key default", ITEM, capped=op.extreme(min), scans=True),
    Builtin("next items default?", ITEM, op.first),
    Builtin("ord letter", SCALAR, ord),
    Builtin("print ... * sep end flush", SCALAR),  # only `sweep trace` gives it a meaning
    Builtin("range start stop? step?", NEW, op.numbers, tokens=True),
    Builtin("repr x", SCALAR, capped=lambda caps, x: caps.text(x, quoted=True)),
    Builtin("reversed items", ITERATOR, reversed),
    Builtin("round x ndigits?=", SCALAR, op.rounded),
    Builtin("set items?", NEW, capped=Operations.distinct, tokens=True),
    Builtin("sorted items * key reverse", NEW, capped=Operations.sorted),
    Builtin("sqrt x", SCALAR, math.sqrt),
    Builtin("str x?", SCALAR, capped=Operations.text),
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
    Builtin(
        ".join items",
        SCALAR,
        capped=lambda c, x, items: c.made(text_methods.joined(x, c.listed(items))),
    ),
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
    Builtin(".reverse", SCALAR, capped=Operations.reverse, changes=True, scans=True),
    Builtin(".sort * key reverse", SCALAR, capped=Operations.sort, changes=True),
    Builtin(".values", ITERATOR),
    *TEXT_METHODS,
    *(Builtin(f"_{name}{' x' * n}", SCALAR, getattr(math, name)) for name, n in C_MATHS.items()),
    Builtin("_decide options seat secret", ITEM, chance=True, decides=True),
    Builtin("_think options seat games hunch secret", ITEM, chance=True, decides=True),
    Builtin("_reveal value to", SCALAR, chance=True, shows=True),
    Builtin("_attribute x name", ITEM, getitem),
    Builtin("_caught classes", NEW),  # `Runtime` defines it
    Builtin("_deepcopy x", NEW, capped=Operations.deepcopy, copies=True, sees_identity=True),
    Builtin("_drained items", ITEM, capped=Operations.drained, copies=True),
    Builtin("_drop x name", SCALAR, with_classes.drop, changes=True, drops_keys=True),
    Builtin("_extra x", ITEM, attrgetter("extra")),
    Builtin("_fail message ... * kind", SCALAR, with_classes.fail),
    Builtin("_has x name", SCALAR, with_classes.has),
    Builtin("_isa x kinds", SCALAR, with_classes.isa),
    Builtin("_new class ... * ...", NEW, capped=Operations.new),
    Builtin("_printing", SCALAR, capped=lambda caps: caps.describe is not None),
    Builtin("_raise name ...", SCALAR, with_classes.raised),
    Builtin("_same a b", SCALAR, with_classes.same, sees_identity=True),
    Builtin("_sequence items", ITEM, with_classes.sequence, copies=True),
    Builtin(
        "_shallow x", NEW, capped=lambda caps, x: caps.made(with_classes.shallow(x)), copies=True
    ),
    Builtin("_store instance name value", ITEM, with_classes.store, changes=True),
    Builtin("_terms text", NEW, notation.terms, tokens=True),
    Builtin("_uniform", SCALAR, chance=True),
)

# Calls that an engine writes into its own copy of the core, and defines itself. They are here so
# that the analyses know their effects.
ENGINE_BUILTINS: dict[str, Builtin] = {}

BUILTINS = {entry.name: entry for entry in _TABLE}
FUNCTIONS = {name: entry for name, entry in BUILTINS.items() if entry.usage[0] not in "._"}
METHODS = {name: entry for name, entry in BUILTINS.items() if entry.method}
