"""Gives each distinct key of a game a number, from 0 up."""

import numpy as np

from sweep.chance.stream import GAMMA
from sweep.engines.kernels.shared_memory import (
    BITS,
    KernelRecord,
    Longs,
    blend,
    outside,
    record,
    room,
)
from sweep.engines.paused.game import Game

FIRST_SLOTS = 1 << 10
# A slot holds part of a key's hash, and below that where the key is in `words`.
PLACE_BITS = 36
PLACE = (1 << PLACE_BITS) - 1
LENGTH_BITS = 24


@record
class Numbering(KernelRecord):
    """In `words`, each key follows a word with its number and its length."""

    count: int
    mask: int
    used: int  # of `words`
    slots: Longs
    words: Longs
    places: Longs  # by number

    @outside
    def clear_slots(self) -> int:
        """NumPy asks for large pages, which a table that is read at random needs."""
        self.hold("slots", np.zeros(self.mask + 1, np.int64))
        return 0


def mixed(found: int, word: int) -> int:
    return (found * GAMMA + (word ^ word >> 29)) & BITS


def hash_of(game: Game, length: int) -> int:
    found = 0
    for i in range(length):
        found = mixed(found, game.key[i])
    return blend(found, length)


def slot_of(table: Numbering, game: Game, length: int, found: int) -> int:
    """The slot that has the game's key, or else the empty one where it would go."""
    slot = found & table.mask
    while table.slots[slot]:
        if table.slots[slot] >> PLACE_BITS == found >> PLACE_BITS:
            at, same = table.slots[slot] & PLACE, 0
            if table.words[at - 1] & (1 << LENGTH_BITS) - 1 == length:
                while same < length and table.words[at + same] == game.key[same]:
                    same += 1
            if same == length:
                return slot
        slot = slot + 1 & table.mask
    return slot


def known(table: Numbering, game: Game, length: int) -> int:
    """The number of the game's key, which has this many words, or -1."""
    if not table.count:
        return -1
    held = table.slots[slot_of(table, game, length, hash_of(game, length))]
    return table.words[(held & PLACE) - 1] >> LENGTH_BITS if held else -1


def number(table: Numbering, game: Game, length: int) -> int:
    """As `known`, but a new key gets the next number."""
    if 3 * table.count >= 2 * table.mask:
        rehash(table)
    found = hash_of(game, length)
    slot = slot_of(table, game, length, found)
    if table.slots[slot]:
        return table.words[(table.slots[slot] & PLACE) - 1] >> LENGTH_BITS
    at = table.used + 1
    room(table.words, at + length)
    room(table.places, table.count + 1)
    table.words[at - 1] = table.count << LENGTH_BITS | length
    for i in range(length):
        table.words[at + i] = game.key[i]
    table.slots[slot] = found >> PLACE_BITS << PLACE_BITS | at
    table.places[table.count], table.used = at, at + length
    table.count += 1
    return table.count - 1


def rehash(table: Numbering) -> None:
    table.mask = max(2 * table.mask + 1, FIRST_SLOTS - 1)
    table.clear_slots()
    for n in range(table.count):
        at, found = table.places[n], 0
        length = table.words[at - 1] & (1 << LENGTH_BITS) - 1
        for i in range(at, at + length):
            found = mixed(found, table.words[i])
        found = blend(found, length)
        slot = found & table.mask
        while table.slots[slot]:
            slot = slot + 1 & table.mask
        table.slots[slot] = found >> PLACE_BITS << PLACE_BITS | at


def take_up(table: Numbering, game: Game, n: int, which: int) -> None:
    """Load the state that has this number."""
    at = table.places[n]
    for i in range(table.words[at - 1] & (1 << LENGTH_BITS) - 1):
        game.key[i] = table.words[at + i]
    game.load(which)
