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
    gen: Codegen,
    holder: Value,
    key: Value,
    placed: Callable[[int, int], Ref],
    other: Callable[[], Ref],
) -> Ref:
    """`placed` gets the kind, and the key's place or 0. `other` is for all that has no places."""
    if key.type.kinds == STR:
        gen.facts.meet(holder.type)
    known = {kind: _places(holder.type, kind) for kind in (OBJECT, DICT) if key.text is not None}
    result, end, left = gen.out.slot(0), gen.out.label(), holder.type.kinds
    for kind, places in known.items():
        if places is not None:
            with gen.out.when(gen.out.isa(holder.ref, kind, left)):
                gen.out.store(result, placed(kind, places.get(key.text or "", 0)))
                gen.out.jump(end)
            left &= ~kind
    gen.out.store(result, other())
    gen.out.place(end)
    return gen.out.load(result)


def _word(gen: Codegen, holder: Value, place: int) -> Ref:
    return gen.call(memory.word_at, holder, place).ref if place else UNSET


def read(gen: Codegen, holder: Value, key: Value) -> Value:
    def placed(kind: int, place: int) -> Ref:
        word = _word(gen, holder, place)
        gen.out.jump_if(gen.out.compare("eq", word, UNSET), TRAP)
        return word

    word = _by_kind(
        gen, holder, key, placed, lambda: gen.call(containers.subscript, holder, key).ref
    )
    return Value(word, holder.type.at(key))


def get(gen: Codegen, table: Value, key: Value, default: Value) -> Ref:
    """As a dict's method."""

    def placed(kind: int, place: int) -> Ref:
        if kind == OBJECT:
            return gen.trap().ref
        word = _word(gen, table, place)
        return gen.out.pick(gen.out.compare("eq", word, UNSET), default.ref, word)

    return _by_kind(gen, table, key, placed, lambda: gen.call(dicts.get, table, key, default).ref)


def has(gen: Codegen, holder: Value, key: Value) -> Value:
    def other() -> Ref:
        def listed() -> Value:
            return gen.call(containers.contains, holder.only(DICT), key)

        test = gen.out.isa(holder.ref, DICT, holder.type.kinds)
        return gen.choose(test, listed, lambda: Value(0, TRUTH)).ref

    def placed(kind: int, place: int) -> Ref:
        return gen.out.compare("ne", _word(gen, holder, place), UNSET)

    return Value(_by_kind(gen, holder, key, placed, other), TRUTH)


def write(gen: Codegen, holder: Value, key: Value, value: Value) -> None:
    """Set an item of any kind of value. The caller notes any change."""
    for site in holder.type.sites:
        if site.kind == DICT:
            gen.facts.put(site, key.type, value.type)
        elif site.kind == OBJECT and key.text is not None:
            gen.facts.hold(site, value.type, key.text)

    def placed(kind: int, place: int) -> Ref:
        if kind == OBJECT:
            return gen.call(memory.set_word, holder, place, value).ref
        return gen.call(structs.set_field, holder, place, key, value).ref

    _by_kind(gen, holder, key, placed, lambda: gen.call(containers.assign, holder, key, value).ref)


def drop(gen: Codegen, holder: Value, key: Value) -> None:
    def popped() -> Ref:
        return gen.call(
            dicts.pop_key,
            gen.call(dicts.only_dict, holder, gives=holder.type.only(DICT)),
            key,
            UNSET,
        ).ref

    def placed(kind: int, place: int) -> Ref:
        if kind == DICT:
            return popped()
        gen.out.jump_if(gen.out.compare("eq", _word(gen, holder, place), UNSET), TRAP)
        return gen.call(memory.set_word, holder, place, UNSET).ref

    gen.change(holder)
    _by_kind(gen, holder, key, placed, popped)


def new_dict(gen: Codegen, site: Site) -> Value:
    """An empty one. It is the next thing in the arena."""
    if site.places is None:
        return gen.made(gen.call(dicts.new_dict, gives=site.type))
    size, layout = (
        structs.STRUCT_HEADER + len(site.places),
        gen.fixed(StructLayout(site.places), NEVER),
    )
    made = gen.call(structs.new_struct, layout, size, gives=site.type)
    for place in site.places.values():
        gen.call(memory.set_word, made, place, UNSET)
    return gen.made(made)


def copy_dict(gen: Codegen, key: Hashable, table: Value) -> Value:
    """The value must be a dict."""
    site = gen.facts.site(key, DICT)
    for source in table.type.sites:
        gen.facts.copy(source, site)
    gen.facts.meet(table.type, site.type)
    if site.places is None:
        return gen.made(gen.call(dicts.copy_dict, table, gives=site.type))
    size = structs.STRUCT_HEADER + len(site.places)
    twin = gen.call(structs.twin_of, table, size, gives=site.type)
    values = [gen.call(memory.word_at, table, place) for place in site.places.values()]
    for place, value in zip(site.places.values(), values, strict=True):
        gen.call(memory.set_word, twin, place, value)
    return gen.made(twin)
