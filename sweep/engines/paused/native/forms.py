"""The native forms of the built-ins that only paused rules have, or that mean more in them."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from sweep.engines.exact.run.unordered import MAX_SETTLED
from sweep.engines.native.compiler.codegen import Codegen, Result
from sweep.engines.native.compiler.iteration import spread
from sweep.engines.native.compiler.types import TRUTH, Value
from sweep.engines.native.library.comparing import precedes
from sweep.engines.native.library.machine import Boxed, Word, at, isa, member, noinline
from sweep.engines.native.library.memory import grow
from sweep.engines.native.words import DICT, LIST, PLAIN, TUPLE
from sweep.engines.paused.game import LISTED
from sweep.engines.paused.native import native_sights
from sweep.engines.paused.native.game_fields import game


def _seen(gen: Codegen, value: Value) -> Value:
    if gen.library.flags["face_down"]:
        gen.facts.look_into(value.type.reach())
    return value


def _offer(offer: Callable[..., Any], gen: Codegen, node: ast.AST, *args: Result) -> Value:
    options, *how = map(gen.settled, args)
    items = _seen(gen, spread(gen, node, options))
    gen.facts.look_into(items.type.members.compared() if len(how) > 2 else ())  # by the hunch
    gen.call(offer, items, *how)
    return items


def _taken(gen: Codegen, node: ast.AST, items: Value) -> Value:
    return gen.call_blindly(native_sights.taken, items, gives=items.type.members)


def _reveal(gen: Codegen, node: ast.Call, value: Result, to: Result) -> Value:
    gen.call_blindly(
        native_sights.reveal, _seen(gen, gen.settled(value)), gen.settled(to), node.lineno
    )
    return Value(0, TRUTH)


def _leave_call(gen: Codegen, node: ast.AST, outer: Value, value: Result) -> Value:
    given = gen.settled(value)
    gen.call(native_sights.leave_call, outer)
    return given


def _settle(gen: Codegen, node: ast.AST, items: Result, *_: Result) -> Value:
    value = gen.settled(items)
    shape = value.type.members.shape
    if not (shape.kinds | shape.deep) & ~(PLAIN | TUPLE):
        gen.change(value.only(LIST | DICT))
        gen.call(settle, value)
    return value


@noinline
def settle(items: Boxed) -> Word:
    if not isa(items, LIST | DICT) or items.size > MAX_SETTLED:
        return 0
    if isa(items, DICT):
        grow(items, items.size)  # a struct may share its array of keys
    for i in range(1, items.size):
        item, place = at(items, i), i
        while place and precedes(item, member(items, items.data[place - 1])):
            items.data[place] = items.data[place - 1]
            place -= 1
        items.data[place] = item


def recording() -> Word:
    return game.recording


def listing() -> Word:
    return 1 if game.mode == LISTED else 0


FORMS: dict[str, Callable[..., Result]] = {
    "enter_call": lambda gen, node, number: gen.call(native_sights.enter_call, number),
    "leave_call": _leave_call,
    "listing": lambda gen, node: gen.call(listing, gives=TRUTH),
    "offer_decide": partial(_offer, native_sights.offer_decide),
    "offer_think": partial(_offer, native_sights.offer_think),
    "recording": lambda gen, node: gen.call(recording, gives=TRUTH),
    "reveal": _reveal,
    "settle": _settle,
    "settled": _settle,
    "taken": _taken,
}
