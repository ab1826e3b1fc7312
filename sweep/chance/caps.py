"""Caps on what one trial may build. Each stands far above any game, and stops a runaway early."""

from sweep.errors import RuleError

MAX_ITEMS = 1_000_000
MAX_RANGE = 10_000_000
MAX_DICE = 100_000
MAX_INT_BITS = 1_000
MAX_DEPTH = 100
MAX_NESTING = 100  # of a value that is hashed or compared

# Containers longer than BULK count towards MAX_BULK_ITEMS, a trial's total, so that many
# containers, each within MAX_ITEMS, can't fill the memory between them.
BULK = 64
MAX_BULK_ITEMS = 50_000_000
KEYED_BULK = 5  # what an item of a set, dict or bag counts for, as it takes more memory

# The cap on one run of a loop that may not end: see `rules/runtime/loop_caps.py`.
MAX_WORK = 8_000_000_000  # an item that is scanned counts 1
BUILDING_WORK = 200  # for an item that is built or sorted
DEALING_WORK = 1_000  # more, for one that is shuffled, rolled or drawn
SURELY_REPLAYED = 1 << 23  # a trial that builds this many items has outgrown the native engine
QUICK_SCAN = 2  # a search for an item, or a move along a list, counts one item in this many
STUCK_STEPS = 100  # that a loop which can't end is given, to show any other fault in it


def check_size(items: int) -> None:
    if items > MAX_ITEMS:
        raise RuleError(f"a list, set, dict, bag or text may hold at most {MAX_ITEMS:,} items")
