"""How values lie in memory. Every value is one 64-bit word, which also tells its kind.

| top 16 bits | kind |
|---|---|
| 0000, FFFF | an int, as itself, within ±2**47; a bool is 0 or 1 |
| 7FF2 to 7FFB | a string's number, None, or the address of a container or an instance |
| any other | a float's bits plus 2**48; nan traps, which frees the patterns above |

Strings are numbered in sorted order, so ints, strings and None compare in token order as words.
Text that the rules make but never look into is *unread*: its word holds only a bound on its length.
"""

from typing import NamedTuple

from sweep.chance.caps import SURELY_REPLAYED

KINDS = tuple(1 << bit for bit in range(12))
INT, FLOAT, STR, TUPLE, NONE, LIST, RANGE, DICT, SET, BAG, OBJECT, UNREAD = KINDS
ANY = sum(KINDS)
NUMBER = INT | FLOAT
PLAIN = INT | STR | NONE  # equal only as equal words
SEQUENCE = LIST | TUPLE | RANGE
CONTAINER = SEQUENCE | DICT | SET | BAG
ADDRESSED = CONTAINER | OBJECT

# Only the pages that a trial touches are ever resident. The arena fills before Python's cap on
# items, so native never finishes a trial that Python fails.
ARENA_WORDS = SURELY_REPLAYED
OVERREAD = 8  # words past an array's end that may be read, and ignored
INT_LIMIT = 1 << 47
FLOAT_OFFSET = 1 << 48
ADDRESS = (1 << 48) - 1
# An address's low bits are free. A container with CLASSED has its class's number just before it,
# and before that its extra word. A Counter and a deque also have an equality of their own.
CLASSED, OWN_EQUALITY = 1, 2
POINTER = ADDRESS & ~7


def tag(kind: int) -> int:
    """The top bits of a word of this kind, for any but a number."""
    return (0x7FEF + kind.bit_length()) << 48


NONE_WORD = tag(NONE)
UNSET = 0x7FFF << 48

# Every container starts as a list does. A set lists its tokens in order, and so does a bag, whose
# `ends` lists their running counts. Those of a small bag are also `packed` in one word, at a byte
# each, unless that word is -1. A dict lists its keys, and has a hash table of slots. One
# that is laid out with small ints for keys also has a `direct` array of values, `span` long,
# and after that a copy in which each missing key stands for itself.
LIST_FIELDS = ("size", "data", "room")
BAG_FIELDS = (*LIST_FIELDS, "ends", "total", "packed")
# A dict with a few known strings for keys is a *struct*. Its values follow STRUCT_FIELDS, and its
# `layout` gives its words in all, and then for each string's number the word of its value, or 0.
STRUCT_FIELDS = (*LIST_FIELDS, "version", "layout")
DICT_FIELDS = (*STRUCT_FIELDS, "slots", "mask", "crowded", "direct", "span")
# An instance's attributes follow these. `ctx.classes` has a row of CLASS_FIELDS for each `cls`.
OBJECT_FIELDS = ("cls", "hash")
CLASS_FIELDS = ("flags", "words", "compared", "ordered", "places")  # the last three list words
HASHABLE, OWN_TRUTH, INSTANCE, METHOD, SINGLE = (1 << bit for bit in range(5))
COPIED, UNCOPIED, FIXED = (1 << bit for bit in range(5, 8))  # no attribute of the last can change
MIXED, LOOSE = 1 << 8, 1 << 9  # it equals its plain value; it may equal one of another class
SLOT_FIELDS = ("key", "value")

# One thread's state, shared with the sampler. The compiled rules' own slots follow these.
CONTEXT_FIELDS = (
    *("state", "dice", "steps", "step_limit", "depth"),  # the trial; a limit of -1 halts it
    *("scanned", "most_scans", "half_steps", "long_loop"),  # loop caps
    *("out_of_steps", "out_of_scans"),  # the line at which a trial that trapped passed that cap
    *("changed", "changing", "pristine", "first_top", "first_steps", "first_long_loop"),  # set-up
    *("classes", "thrown"),
    *("base", "top", "end", "dirty"),  # the arena
    *("rows", "row", "cell", "cells", "trial", "first_trial", "last_trial", "budget", "finished"),
    *("apart", "cell_stride"),  # 1 and a cell's trials, to count each trial apart; else 0 and 1
    "overdue",  # another thread sets it, to make this trial the last
    *("given", "tallies", "touched", "touches", "out", "emitted"),
    # The rest are a paused game's: its tables; its keys; what its seats see; and its own state.
    *("game", "option", "offered", "stops", "traits", "copies", "context_size"),
    *("ordered", "sees_identity", "marks", "stamp", "kept_stamp", "held", "holding", "ranked"),
    *("reading", "key_end", "text_hashes", "looker", "how", "parts", "opened", "first_opened"),
    *("cast", "met"),
)


class KindMasks(NamedTuple):
    """What is known of a word before the run, as masks of kinds.

    `kinds` is for the word, `inner` for what a loop over it gives, `deep` for all within it.
    """

    kinds: int = ANY
    inner: int = ANY
    deep: int = ANY


def signed(word: int) -> int:
    return (word + (1 << 63)) % (1 << 64) - (1 << 63)
