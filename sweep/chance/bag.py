"""A bag of tokens. It has no order: only its contents matter."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from itertools import chain, islice, repeat
from typing import Any, Self

from sweep.chance.caps import MAX_ITEMS, check_size
from sweep.chance.objects import are_alike
from sweep.chance.tokens import show, token_order, whole
from sweep.errors import RuleError

FEW_KINDS = 16  # up to here, inserting each new token beats sorting them all

_SURE_TOKENS = frozenset((int, str))


class Bag:
    """Tokens and their counts. `Chance.draw` takes from it at random."""

    __slots__ = ("counts", "kinds", "size")

    def __init__(self, tokens: Iterable[Any] = ()) -> None:
        self.counts: dict[Any, int] = {}
        self.kinds: list[Any] = []  # the distinct tokens, in token order
        self.size = 0
        self.extend(tokens)

    def add(self, token: Any, n: int = 1) -> None:
        token_order(token)
        self._check([token])
        self._put({token: whole(n, "the number of tokens", 0)})

    def extend(self, tokens: Iterable[Any]) -> None:
        """Add each token, or each `token: count` of a dict."""
        if isinstance(tokens, dict):
            self._check(tokens)
            self._put({t: whole(n, f"the count of {show(t)}", 0) for t, n in tokens.items()})
            return
        items = list(islice(tokens, MAX_ITEMS + 1))
        if not _SURE_TOKENS.issuperset(map(type, items)):
            for item in items:
                token_order(item)  # before it is hashed
        self._check(items)
        self._put(Counter(items))

    def _check(self, tokens: Collection[Any]) -> None:
        """It keeps one of each kind and a count, so equal tokens must be alike in all else."""
        if _SURE_TOKENS.issuperset(map(type, tokens)):
            return
        firsts: dict[Any, Any] = {}
        for token in tokens:
            first = firsts.setdefault(token, token)
            if token in self.counts:
                first = self.kinds[bisect_left(self.kinds, token_order(token), key=token_order)]
            if not are_alike(first, token):
                cause = "a Bag can't keep apart two tokens that differ but are `==`"
                fix = "let `==` compare all their attributes, or deal from `shuffled(cards)`"
                raise RuleError(cause, fix=fix)

    def _put(self, counts: dict[Any, int]) -> None:
        size = self.size + sum(counts.values())
        check_size(size)
        new = sorted((token for token in counts if token not in self.counts), key=token_order)
        new = [token for token in new if counts[token]]
        if len(new) > FEW_KINDS or not self.kinds:
            self.kinds = sorted(self.kinds + new, key=token_order) if self.kinds else new
        else:
            for token in new:
                insort(self.kinds, token, key=token_order)
        for token, n in counts.items():
            if n:
                self.counts[token] = self.count(token) + n
        self.size = size

    def remove(self, token: Any) -> None:
        if token not in self.counts:
            raise RuleError(f"the bag holds no {show(token)} to remove")
        self.size -= 1
        self.counts[token] -= 1
        if not self.counts[token]:
            del self.counts[token]
            self.kinds.remove(token)

    def take(self, position: int) -> Any:
        """Remove and give the token at this position in token order."""
        if self.size == len(self.kinds):  # no two alike, as in a deck of cards
            self.size -= 1
            del self.counts[self.kinds[position]]
            return self.kinds.pop(position)
        for token in self.kinds:
            position -= self.counts[token]
            if position < 0:
                self.remove(token)
                return token
        raise IndexError(position)

    def count(self, token: Any) -> int:
        return self.counts.get(token, 0)

    def copy(self) -> Self:
        twin = copy(self)
        twin.counts, twin.kinds = self.counts.copy(), self.kinds.copy()
        return twin

    def clear(self) -> None:
        self.counts, self.kinds, self.size = {}, [], 0

    def items_in_order(self) -> list[tuple[Any, int]]:
        return [(token, self.counts[token]) for token in self.kinds]

    def __len__(self) -> int:
        return self.size

    def __contains__(self, token: Any) -> bool:
        return token in self.counts

    def __iter__(self) -> Iterator[Any]:
        # Over a snapshot, so that a loop may change the bag.
        return chain.from_iterable([repeat(token, n) for token, n in self.items_in_order()])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bag) and self.counts == other.counts

    def __repr__(self) -> str:
        return f"Bag({dict(self.items_in_order())!r})"
