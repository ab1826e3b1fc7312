"""Lists, sets, dicts, bags and iterators whose contents hang on chance."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from itertools import islice, repeat
from operator import add, eq, gt, itemgetter, lt
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.objects import DictInstance, new
from sweep.engines.exact.fold.formulas import Formula, Unfoldable, both, of, pick, row
from sweep.engines.exact.fold.unrolled import Entry, Hand
from sweep.engines.exact.run.unordered import in_token_order
from sweep.engines.exact.state.frozen import is_plain
from sweep.rules.values.sets import Set

MAX_ENTRIES = 400
ITERATOR = type(iter(()))
SORTS = {list: list, Set: Set, Bag: Bag, dict: dict, DictInstance: dict}


class Contents:
    """A container of this `sort`. A dict's entries are its keys, which are never formulas.

    It was made under `guard`. Once it is `copied` into a formula, it must not change.
    """

    def __init__(
        self, sort: type, entries: Iterable[Entry] | Hand = (), flip: bool = False
    ) -> None:
        self.sort, self.flip = sort, flip
        self.source = entries if isinstance(entries, Hand) else [x for x in entries if x.times]
        self.values: dict[Any, Any] = {}
        self.shell: Any = {} if sort is dict else iter(()) if sort is ITERATOR else sort()
        self.guard: Any = None
        self.copied = False
        self.total: int | None = None  # of a bag

    @staticmethod
    def of(value: Any) -> "Contents":
        """What a loop over this would get."""
        if isinstance(value, Contents):
            return value
        if isinstance(value, Bag):
            items = Contents(Bag, (Entry(token, n, n) for token, n in value.items_in_order()))
            items.total = value.size
            return items
        if (
            isinstance(value, Formula)
            or len(found := list(islice(value, MAX_ENTRIES + 1))) > MAX_ENTRIES
        ):
            raise Unfoldable
        items = Contents(SORTS.get(type(value), ITERATOR), map(Entry, found))
        if isinstance(value, dict):
            items.values, items.shell = dict(value), _emptied(value)
        return items

    @property
    def entries(self) -> list[Entry]:
        found = self.source.entries() if isinstance(self.source, Hand) else self.source
        return found[::-1] if self.flip else found

    def become(self, other: "Contents | Iterable[Entry]") -> None:
        other = other if isinstance(other, Contents) else Contents(self.sort, other)
        self.source, self.flip = other.source, other.flip
        if len(other.source if isinstance(other.source, list) else ()) > MAX_ENTRIES:
            raise Unfoldable

    def seen_as(self, sort: type, flip: bool = False) -> "Contents":
        return Contents(sort, self.source, self.flip != flip)

    def singly(self) -> Iterator[tuple[Any, Any]]:
        """Each item that there may be, and whether there is."""
        for item, times, most in self.entries:
            yield from (
                (item, of(gt, times, k) if most > 1 else of(bool, times)) for k in range(most)
            )

    def whole(self) -> Any:
        """The container itself, for code that knows nothing of formulas."""
        self.copied = True
        if any(isinstance(value, Contents) for value in self.values.values()):
            raise Unfoldable
        parts = (x for item, times, _ in self.entries for x in (item, times))
        return of(self._built, *self.values.values(), *parts)

    def _built(self, *parts: Any) -> Any:
        values, parts = dict(zip(self.values, parts, strict=False)), parts[len(self.values) :]
        items = [x for run in map(repeat, parts[::2], parts[1::2]) for x in run]
        if self.sort is not dict:
            return items if self.sort is ITERATOR else self.sort(items)
        built = _emptied(self.shell)
        built.update((key, values[key]) for key in items)
        return built

    def folded(self, step: Callable[[Any, Any, Any], Any], start: Any) -> Any:
        for item, times, _ in self.entries:
            start = of(step, start, item, times)
        return start

    def size(self) -> Any:
        if isinstance(self.source, Hand):
            return self.source.n
        return _total(times for _, times, _ in self.entries)

    def count(self, wanted: Any) -> Any:
        return _total(both(times, of(eq, item, wanted)) for item, times, _ in self.entries)

    def sum(self) -> Any:
        return self.folded(lambda total, item, times: reduce(add, repeat(item, times), total), 0)

    def extreme(self, highest: bool, ranks: list[Any] | None) -> Any:
        """The first item with the best rank, after that rank; or () if there is no item."""
        best: Any = ()
        for (item, times, _), rank in zip(
            self.entries, ranks or [x.item for x in self.entries], strict=True
        ):
            best = of(partial(_better, gt if highest else lt), best, rank, item, times)
        return best

    def kinds(self) -> list[Entry] | None:
        """Each distinct item once, in order; or None unless all are known, and plain."""
        entries = self.entries
        if (order := in_token_order([item for item, _, _ in entries])) is None:
            return None
        found: dict[Any, Entry | None] = dict.fromkeys(order)
        for new_entry in entries:
            item, times, most = new_entry
            old = found[item]
            found[item] = (
                Entry(item, of(add, old.times, times), old.most + most) if old else new_entry
            )
        return list(filter(None, found.values()))

    def grouped(self, reverse: bool = False) -> "Contents | None":
        """A sorted list, if the items are known to be whole numbers or to be texts."""
        source = self.source
        known = source.kinds if isinstance(source, Hand) else source
        if {type(entry[0]) for entry in known} not in ({int}, {str}):
            return None
        return Contents(list, source if isinstance(source, Hand) else self.kinds() or (), reverse)

    def sorted(self, reverse: bool, checks: list[Any]) -> "Contents | None":
        if (grouped := self.grouped(reverse)) or isinstance(size := self.size(), Formula):
            return grouped
        checks.append(ordered := of(partial(sorted, reverse=reverse), self.seen_as(list).whole()))
        return Contents(list, (Entry(of(itemgetter(at), ordered)) for at in range(size)))

    def distinct(self) -> "Contents | None":
        kinds = self.kinds()
        return (
            None if kinds is None else Contents(Set, (Entry(x, of(bool, n)) for x, n, _ in kinds))
        )

    def places(self) -> list[Entry]:
        """An entry for each place. One that the items don't reach holds some item all the same."""
        if isinstance(self.source, Hand):
            self.source.place(self.flip)
        entries, size = self.entries, self.size()
        if all(times is True for _, times, _ in entries):
            return entries
        most = sum(x.most for x in entries) if isinstance(size, Formula) else size
        if most > MAX_ENTRIES // 4:
            raise Unfoldable
        found = (self.folded(_counting_down, at) for at in range(most))
        items = (
            of(lambda x, spare: x[0] if type(x) is tuple else spare, x, entries[0].item)
            for x in found
        )
        return [Entry(item, of(gt, size, at)) for at, item in enumerate(items)]

    def without(self, wanted: Any, guard: Any) -> Any:
        """Take out the first that is equal, if `guard` holds. Gives whether that was in vain."""
        entries = []
        for item, times, most in self.entries:
            here = both(guard, of(bool, both(times, of(eq, item, wanted))))
            entries.append(Entry(item, pick(here, of(add, times, -1), times), most))
            guard = both(guard, of(eq, here, False))
        self.become(entries)
        return guard

    def store(self, key: Any, value: Any, guard: Any) -> None:
        entries = list(self.entries)
        if self.sort is list and type(key) is int and all(x.times is True for x in entries):
            entries[key] = Entry(pick(guard, value, entries[key].item))
        elif self.sort is not dict or not is_plain(key):
            raise Unfoldable
        elif key not in self.values:
            entries.append(Entry(key, guard))
            self.values[key] = value
        else:
            self.values[key] = pick(guard, value, self.values[key])
            if (there := entries[list(self.values).index(key)].times) is not True:
                if key != entries[-1].item:
                    raise Unfoldable  # the order of the keys would hang on chance
                entries[-1] = Entry(key, pick(guard, True, there))
        self.become(entries)

    def view(self, name: str) -> "Contents":
        entries = []
        for key, times, _ in self.entries:
            parts = {"keys": key, "values": self.values[key]}
            entries.append(Entry(parts[name] if name in parts else of(row, *parts.values()), times))
        return Contents(ITERATOR, entries)


def held(value: Any) -> Any:
    """A value as it is kept in a container, or given to CPython."""
    if isinstance(value, Contents) and value.sort is ITERATOR:
        raise Unfoldable
    return value.whole() if isinstance(value, Contents) else value


def _total(terms: Iterable[Any]) -> Any:
    return reduce(partial(of, add), filter(None, terms), 0)


def _emptied(table: Any) -> Any:
    return new(table.cls, table.extra) if type(table) is DictInstance else {}


def _better(beats: Callable[[Any, Any], Any], best: Any, rank: Any, item: Any, times: Any) -> Any:
    return (rank, item) if times and (not best or beats(rank, best[0])) else best


def _counting_down(left: Any, item: Any, times: int) -> Any:
    return left if type(left) is tuple else (item,) if left < times else left - times
