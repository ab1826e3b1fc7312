"""Carries what is read of each box back to the boxes that feed it.

How a box is fed says what of its feeder shows in it:

- `whole`: all its items, in their order, and no others; `part`: the same, among others;
- `sorted`: all its items, sorted;
- `each`: one item for each of its items; `some`: any number for each;
- `order`: only the order of its items;
- `unseen`: a slice of its items, which its own `slices` or `reads` account for.
"""

from collections.abc import Iterator

from sweep.engines.exact.usage.atoms import (
    FACE,
    Box,
    FaceSource,
    KnownFace,
    Ranks,
    Read,
    Term,
    spelt,
)
from sweep.engines.exact.usage.heap import Heap

ORDER, PLACES, COUNTS, SET, SUM, MIN, MAX, LENGTH = Read


def settle(heap: Heap) -> None:
    """Complete every box's `reads`, and every source's `used` and `equated`."""
    before = None
    while before != (before := _progress(heap)):
        for box in reversed(list(heap.boxes.values())):
            if box.sort != "iterator":
                box.reads.add(LENGTH)
            box.reads.update(list(_sliced(box)))
            if box.changed and any(isinstance(read, Ranks) for read in box.reads):
                box.reads.add(COUNTS)  # what is added or taken moves the ranks
            if box.by_value and (box.ordered or box.slices):
                heap.read(box.items)
            if box.indexes and not is_table(box):
                heap.use(frozenset(box.indexes))
            elif box.indexes:
                heap.equal(*[frozenset(box.indexes)] * 2)
            for feeder, how in box.feeds:
                feeder.reads.update([x for read in box.reads for x in _passed(box, read, how)])
        for source in heap.sources.values():
            for box in source.decides if source.used or source.computed or source.equated else ():
                box.reads.add(ORDER)
    for source in heap.sources.values():
        if len(source.equated) > 1:  # one face can't be renamed in two ways at once
            source.used.update(source.equated)


def is_table(box: Box) -> bool:
    """Whether its places differ only in which face each belongs to."""
    plain = ORDER not in box.reads and not (box.resized or box.stored)
    return plain and len(box.lengths) == 1 and None not in box.lengths


def equated_with(source: FaceSource, term: Term = FACE) -> set[KnownFace]:
    """All the terms that this one is tested against, however indirectly, and itself."""
    found, waiting = {KnownFace(source, term)}, [KnownFace(source, term)]
    for one in waiting:
        assert one.source
        new = one.source.equated.get(one.term, set()) - found
        found |= new
        waiting += new
    return found


def _progress(heap: Heap) -> int:
    reads = sum(len(box.reads) + box.exposed for box in heap.boxes.values())
    return reads + sum(len(source.used) + len(source.equated) for source in heap.sources.values())


def _sliced(box: Box) -> Iterator[Read | Ranks]:
    for start, stop, part in box.slices:
        if box.reverse is None or box.changed:
            yield ORDER
        else:
            for read in part.reads:
                plain = read if read in (SET, SUM, MIN, MAX, LENGTH) else COUNTS
                assert isinstance(plain, Read)
                yield Ranks(box.reverse, start, stop, plain)


def _passed(box: Box, read: Read | Ranks, how: str) -> list[Read | Ranks]:
    if how == "unseen":
        return []
    if read in (ORDER, PLACES):
        return [COUNTS if how == "sorted" else ORDER]
    if how == "order":
        return []
    if how in ("each", "some"):
        alike = (SET, MIN, MAX, LENGTH) if how == "each" else (SET, MIN, MAX)
        return (
            [SET, LENGTH]
            if read is LENGTH and how == "each"
            else [SET if read in alike else COUNTS]
        )
    if isinstance(read, Ranks) and (how == "part" or box.changed):
        return [COUNTS]
    return [read]


def around(index: Term) -> tuple[Term, Term] | None:
    """The bounds of the slice that holds just this place."""
    if index[0] != "literal" or type(at := index[1]) is not int:
        return None
    return index, spelt(at + 1 or None)
