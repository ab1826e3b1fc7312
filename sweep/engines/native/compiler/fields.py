"""Items that are picked by a string: an instance's attributes, and the values of a dict.

Where the string is written out and the places are known, each is one word at a fixed offset.
Places are known only on the last pass, and never change a type.
"""

from collections.abc import Callable, Hashable

from sweep.engines.native.compiler.codegen import Codegen
from sweep.engines.native.compiler.types import NEVER, TRUTH, Site, Type, Value
from sweep.engines.native.image import StructLayout
from sweep.engines.native.ir import TRAP, Ref
from sweep.engines.native.library import containers, dicts, memory, structs
from sweep.engines.native.words import DICT, OBJECT, STR, UNSET


def _places(holder: Type, kind: int) -> dict[str, int] | None:
    """Those that all of its sites of this kind share."""
    found = [site.places for site in holder.sites if site.kind == kind]
    return found[0] if found else None  # type: ignore[return-value]


def _by_kind(
    at: Codegen,
    holder: Value,
    key: Value,
    placed: Callable[[int, int], Ref],
    other: Callable[[], Ref],
) -> Ref:
    """`placed` gets the kind, and the key's place or 0. `other` is for all that has no places."""
    if key.type.kinds == STR:
        at.facts.meet(holder.type)
    known = {kind: _places(holder.type, kind) for kind in (OBJECT, DICT) if key.text is not None}
    result, end, left = at.out.slot(0), at.out.label(), holder.type.kinds
    for kind, places in known.items():
        if places is not None:
            with at.out.when(at.out.isa(holder.ref, kind, left)):
                at.out.store(result, placed(kind, places.get(key.text or "", 0)))
                at.out.jump(end)
            left &= ~kind
    at.out.store(result, other())
    at.out.place(end)
    return at.out.load(result)


def _word(at: Codegen, holder: Value, place: int) -> Ref:
    return at.call(memory.word_at, holder, place).ref if place else UNSET


def read(at: Codegen, holder: Value, key: Value) -> Value:
    def placed(kind: int, place: int) -> Ref:
        word = _word(at, holder, place)
        at.out.jump_if(at.out.compare("eq", word, UNSET), TRAP)
        return word

    word = _by_kind(at, holder, key, placed, lambda: at.call(containers.subscript, holder, key).ref)
    return Value(word, holder.type.at(key))


def get(at: Codegen, table: Value, key: Value, default: Value) -> Ref:
    """As a dict's method."""

    def placed(kind: int, place: int) -> Ref:
        if kind == OBJECT:
            return at.trap().ref
        word = _word(at, table, place)
        return at.out.pick(at.out.compare("eq", word, UNSET), default.ref, word)

    return _by_kind(at, table, key, placed, lambda: at.call(dicts.get, table, key, default).ref)


def has(at: Codegen, holder: Value, key: Value) -> Value:
    def other() -> Ref:
        def listed() -> Value:
            return at.call(containers.contains, holder.only(DICT), key)

        test = at.out.isa(holder.ref, DICT, holder.type.kinds)
        return at.choose(test, listed, lambda: Value(0, TRUTH)).ref

    def placed(kind: int, place: int) -> Ref:
        return at.out.compare("ne", _word(at, holder, place), UNSET)

    return Value(_by_kind(at, holder, key, placed, other), TRUTH)


def write(at: Codegen, holder: Value, key: Value, value: Value) -> None:
    """Set an item of any kind of value. The caller notes any change."""
    for site in holder.type.sites:
        if site.kind == DICT:
            at.facts.put(site, key.type, value.type)
        elif site.kind == OBJECT and key.text is not None:
            at.facts.hold(site, value.type, key.text)

    def placed(kind: int, place: int) -> Ref:
        if kind == OBJECT:
            return at.call(memory.set_word, holder, place, value).ref
        return at.call(structs.set_field, holder, place, key, value).ref

    _by_kind(at, holder, key, placed, lambda: at.call(containers.assign, holder, key, value).ref)


def drop(at: Codegen, holder: Value, key: Value) -> None:
    def popped() -> Ref:
        return at.call(
            dicts.pop_key,
            at.call(dicts.only_dict, holder, gives=holder.type.only(DICT)),
            key,
            UNSET,
        ).ref

    def placed(kind: int, place: int) -> Ref:
        if kind == DICT:
            return popped()
        at.out.jump_if(at.out.compare("eq", _word(at, holder, place), UNSET), TRAP)
        return at.call(memory.set_word, holder, place, UNSET).ref

    at.change(holder)
    _by_kind(at, holder, key, placed, popped)


def new_dict(at: Codegen, site: Site) -> Value:
    """An empty one. It is the next thing in the arena."""
    if site.places is None:
        return at.made(at.call(dicts.new_dict, gives=site.type))
    size, layout = (
        structs.STRUCT_HEADER + len(site.places),
        at.fixed(StructLayout(site.places), NEVER),
    )
    made = at.call(structs.new_struct, layout, size, gives=site.type)
    for place in site.places.values():
        at.call(memory.set_word, made, place, UNSET)
    return at.made(made)


def copy_dict(at: Codegen, key: Hashable, table: Value) -> Value:
    """The value must be a dict."""
    site = at.facts.site(key, DICT)
    for source in table.type.sites:
        at.facts.copy(source, site)
    at.facts.meet(table.type, site.type)
    if site.places is None:
        return at.made(at.call(dicts.copy_dict, table, gives=site.type))
    size = structs.STRUCT_HEADER + len(site.places)
    twin = at.call(structs.twin_of, table, size, gives=site.type)
    values = [at.call(memory.word_at, table, place) for place in site.places.values()]
    for place, value in zip(site.places.values(), values, strict=True):
        at.call(memory.set_word, twin, place, value)
    return at.made(twin)
