"""The core's built-ins for values that have a class, and what a test of a class settles."""

import ast
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sweep.chance.objects import Class
from sweep.engines.native.compiler import fields
from sweep.engines.native.compiler.codegen import NONE_VALUE, Codegen, Cursor, Result
from sweep.engines.native.compiler.iteration import collected
from sweep.engines.native.compiler.string_tables import spelt_out
from sweep.engines.native.compiler.types import NEVER, TRUTH, WHOLE, Site, Type, Value, union
from sweep.engines.native.ir import TRAP, Ref
from sweep.engines.native.library import classed, comparing, copies, lists, memory
from sweep.engines.native.words import (
    ADDRESSED,
    BAG,
    CLASSED,
    DICT,
    FLOAT,
    INT,
    LIST,
    NONE,
    OBJECT,
    OWN_EQUALITY,
    RANGE,
    SEQUENCE,
    SET,
    STR,
    TUPLE,
    UNREAD,
    UNSET,
)
from sweep.rules.values.with_classes import SMALL_INTS

Wanted = tuple[int | str, ...]

_KINDS = {"int": INT, "float": FLOAT, "str": STR | UNREAD, "list": LIST, "tuple": TUPLE}
_KINDS |= {"range": RANGE, "dict": DICT, "set": SET, "Bag": BAG, "None": NONE}


class Split(NamedTuple):
    """What a value may be where a test of it holds, and where it doesn't."""

    yes: Type
    no: Type


def split(given: Type, wanted: Wanted) -> Split:
    kinds = sum({_KINDS.get(str(name), 0) for name in wanted})
    rest = given.only(~kinds)
    sites = {site for site in rest.sites if site.cls and site.cls.number in wanted}
    others = rest.sites - sites
    yes = union([given.only(kinds), *(site.type for site in sites)])
    no = union([rest.only(~ADDRESSED), *(site.type for site in others)])
    if "bool" in wanted and rest.bools:
        return Split(yes | TRUTH, no.only(~INT) if rest.only_bools else no)
    return Split(yes, no)


def is_a(gen: Codegen, value: Value, wanted: Wanted) -> Ref:
    out, given = gen.out, value.type
    yes, no = split(given, wanted)
    if not (yes.kinds and no.kinds):
        return int(bool(yes.kinds))
    if yes.kinds & no.kinds & INT:  # a word doesn't tell True from 1
        out.jump_if(out.compare("ult", value.ref, 2), TRAP)
    found = out.isa(value.ref, yes.kinds & ~no.kinds, given.kinds)
    if shared := yes.kinds & no.kinds & ADDRESSED:
        number = gen.call_blindly(classed.class_number, value).ref
        for low, high in _runs(yes.only(shared), no):
            within = out.compare("ule", out.binary("sub", number, low), high - low)
            found = out.binary("or", found, within)
    return found


def _runs(yes: Type, no: Type) -> list[list[int]]:
    """Spans of class numbers that hold those of `yes`, and none of `no`."""
    wanted, unwanted = ({site.cls.number for site in x.sites if site.cls} for x in (yes, no))
    runs: list[list[int]] = []
    last = 0
    for number in sorted(wanted | unwanted):
        if number in wanted and last in wanted:
            runs[-1][1] = number
        elif number in wanted:
            runs.append([number, number])
        last = number
    return runs


def new(gen: Codegen, node: ast.Call) -> Value:
    cls = Class(*ast.literal_eval(node.args[0]))
    items = [gen.value(arg) for arg in node.args[1:]]
    if cls.base != "object":
        return _new_container(gen, node, cls, items)
    return instance(gen, cls, {str(word.arg): gen.value(word.value) for word in node.keywords})


def instance(gen: Codegen, cls: Class, named: dict[str, Value]) -> Value:
    site = gen.facts.site(cls.number, OBJECT)
    site.cls = cls
    for name in (*(cls.compared or ()), *(cls.ordered or ())):
        gen.facts.hold(site, NEVER, name)
    for name, value in named.items():
        gen.facts.hold(site, value.type, name)
    places = site.places or {}
    size = classed.OBJECT_HEADER + len(places)
    made = gen.call(classed.new_instance, cls.number, size, gives=site.type)
    for name, place in places.items():
        gen.call(memory.set_word, made, place, named.get(name, UNSET))
    return gen.made(made)


def _new_container(gen: Codegen, node: ast.AST, cls: Class, items: list[Value]) -> Value:
    kind = {"dict": DICT, "list": LIST, "tuple": TUPLE}[cls.base]
    site, extra = gen.facts.site(node, kind), NONE_VALUE if kind == TUPLE else items.pop()
    site.cls = cls
    gen.facts.widen_extra(site, extra.type)
    gen.call(classed.begin_classed, cls.number, extra)
    made = fields.new_dict(gen, site) if kind == DICT else gen.sequence(node, kind, items)
    own_equality = kind == LIST or cls.compared is not None
    return Value(gen.out.binary("or", made.ref, CLASSED | OWN_EQUALITY * own_equality), site.type)


def _extra(gen: Codegen, node: ast.AST, x: Result) -> Value:
    value = gen.settled(x)
    return gen.call(classed.extra_of, value, gives=union(site.extra for site in value.type.sites))


def _store(gen: Codegen, node: ast.AST, instance: Result, name: Result, value: Result) -> Value:
    holder, item = gen.settled(instance), gen.settled(value)
    gen.change(holder)

    def written(key: Value) -> Value:
        fields.write(gen, holder, key, item)
        return item

    return _by_name(gen, node, name, written)


def _by_name(gen: Codegen, node: ast.AST, name: Result, use: Callable[[Value], Value]) -> Value:
    """An attribute has a place only where its name is known, so try each that this may be."""
    key = gen.settled(name)
    if key.text is not None:
        return use(key)
    gen.facts.look_into(key.type.sites)
    arms = []
    for text in sorted(key.type.texts):
        known, label = gen.literal(text, (node, text)), gen.out.label()
        gen.out.jump_if(gen.out.compare("eq", key.ref, known.ref), label)
        arms.append((label, partial(use, known)))
    gen.trap()
    return gen.merge(*arms)


def _has(gen: Codegen, holder: Value, key: Value) -> Value:
    if key.text == "args" and gen.facts.wordless:
        gen.out.jump_if(is_a(gen, holder, tuple(gen.facts.wordless)), TRAP)
    return fields.has(gen, holder, key)


def _named(use: Callable[[Codegen, Value, Value], Value]) -> Callable[..., Value]:
    return lambda gen, node, x, name: _by_name(gen, node, name, partial(use, gen, gen.settled(x)))


def _drop(gen: Codegen, node: ast.AST, x: Result, name: Result) -> Value:
    fields.drop(gen, gen.settled(x), gen.settled(name))
    return NONE_VALUE


def _same(gen: Codegen, node: ast.AST, one: Result, other: Result) -> Value:
    out, a, b = gen.out, gen.settled(one), gen.settled(other)
    # A container that never changes is laid out once, so two of them could be one.
    gen.facts.change((a.type | b.type).only(LIST | DICT | SET), in_trials=False)
    kinds = a.type.kinds & b.type.kinds
    if kinds & INT and not (a.type.only_bools and b.type.only_bools):
        if (a.type.only_bools and not b.type.bools) or (b.type.only_bools and not a.type.bools):
            distinct = out.binary("xor", out.isa(a.ref, INT, a.type.kinds), 1)
            return Value(out.binary("and", distinct, _identical(gen, a, b, kinds & ~INT)), TRUTH)
        return Value(_identical(gen, a, b, kinds), TRUTH)
    return Value(_identical(gen, a, b, kinds & ~INT), TRUTH)


def _identical(gen: Codegen, a: Value, b: Value, kinds: int) -> Ref:
    """Of two values of these `kinds`, only containers and instances can be told to be one."""
    out = gen.out
    unsure = kinds & (INT | FLOAT | STR | TUPLE | RANGE)
    if UNREAD & (a.type.kinds | b.type.kinds):
        gen.call(comparing.equal, a, b, 0)
    both = (out.isa(x.ref, unsure, x.type.kinds) for x in (a, b))
    doubt = out.binary("and", *both)
    if not (a.type.bools or b.type.bools):
        small = out.compare("ult", out.binary("sub", a.ref, SMALL_INTS.start), len(SMALL_INTS))
        doubt = out.binary("and", doubt, out.binary("xor", small, 1))
    with out.when(doubt):
        named = gen.call(classed.class_number, a.only(unsure)).ref
        with out.when(out.compare("eq", named, 0)):
            out.jump_if(gen.call(comparing.equal, a.only(unsure), b.only(unsure), 0).ref, TRAP)
    return gen.call_blindly(classed.is_same, a, b).ref


def _drained(gen: Codegen, node: ast.AST, items: Result) -> Value:
    return collected(gen, node, items) if isinstance(items, Cursor) else gen.settled(items)


def _sequence(gen: Codegen, node: ast.AST, items: Result) -> Value:
    value = spelt_out(gen, node, gen.settled(items))
    return gen.call(lists.only_sequence, value, gives=value.type.only(SEQUENCE))


def _undirected(value: Value) -> list[Site]:
    """The sites of a value that is copied. A copy has no `direct` array."""
    sites = value.type.reach()
    for site in sites:
        site.direct = False
    return sites


def _shallow(gen: Codegen, node: ast.AST, x: Result) -> Value:
    value = gen.settled(x)
    _undirected(value)
    return gen.made(gen.call_blindly(copies.shallow, value, gives=value.type))


def _deepcopy(gen: Codegen, node: ast.AST, x: Result) -> Value:
    value, site = gen.settled(x), gen.facts.site(node, DICT)
    gen.facts.put(site, WHOLE, WHOLE)
    sites, top = _undirected(value), fields.new_dict(gen, site)
    return gen.made(gen.call_blindly(copies.deep, value, top, 0, gives=value.type), sites)


CLASS_BUILTINS: dict[str, Callable[..., Result]] = {
    "attribute": _named(fields.read),
    "deepcopy": _deepcopy,
    "drained": _drained,
    "drop": _drop,
    "extra": _extra,
    "has": _named(_has),
    "printing": lambda gen, node: Value(0, TRUTH),
    "same": _same,
    "sequence": _sequence,
    "shallow": _shallow,
    "store": _store,
}
