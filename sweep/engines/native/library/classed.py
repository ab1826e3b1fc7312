"""Instances, and the classes of the containers that have one."""

from sweep.engines.native import words
from sweep.engines.native.library.machine import (
    Boxed,
    Static,
    Word,
    any_unlike,
    ctx,
    isa,
    tagged,
    trap,
)
from sweep.engines.native.library.memory import allocate, word_at
from sweep.engines.native.words import CLASSED, CONTAINER, LOOSE, MIXED, OBJECT, SINGLE, UNSET

OBJECT_HEADER = len(words.OBJECT_FIELDS)
FLAGS, WORDS, COMPARED, ORDERED, PLACES = range(len(words.CLASS_FIELDS))


def new_instance(number: Word, size: Word) -> Word:
    start = allocate(size)
    start.cls = number
    start.hash = 0
    return tagged(start, OBJECT)


def class_of(x: Word) -> Word:
    """The address of an instance's row of `words.CLASS_FIELDS`."""
    return ctx.classes.data[x.cls].data


def class_number(x: Boxed) -> Word:
    """0 for a value that has no class."""
    if isa(x, OBJECT):
        return x.cls
    return word_at(x, -1) if isa(x, CONTAINER) and x & CLASSED else 0


def begin_classed(number: Static, extra: Word) -> Word:
    """What goes before a container with a class. That must be the next thing to be made."""
    start = allocate(2)
    start[0] = extra
    start[1] = number


def extra_of(x: Boxed) -> Word:
    return word_at(x, -2) if isa(x, CONTAINER) and x & CLASSED else trap()


def required(x: Word, place: Word) -> Word:
    word = word_at(x, place)
    return word if word != UNSET else trap()


def attribute(x: Word, places: Word, position: Word) -> Word:
    return required(x, places.data[position])


def require_all(x: Word, places: Word) -> Word:
    for i in range(places.size):
        attribute(x, places, i)


def flags_of(x: Boxed) -> Word:
    return class_of(x)[FLAGS] if isa(x, OBJECT) else 0


def likeness(x: Boxed) -> Word:
    """Its flags MIXED and LOOSE. Most games have neither, and then compile no test of them."""
    return flags_of(x) & (MIXED | LOOSE) if any_unlike() else 0


def plain(x: Boxed) -> Word:
    """The value of an enum's member that stands for it, and else the same word."""
    return attribute(x, class_of(x)[COMPARED], 0) if likeness(x) & MIXED else x


def is_same(a: Boxed, b: Boxed) -> Word:
    if isa(a, OBJECT) and isa(b, OBJECT) and a.cls == b.cls and class_of(a)[FLAGS] & SINGLE:
        return 1
    return a == b
