"""A bag of tokens. It has no order: only its contents matter."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import chain, islice, repeat
from typing import Any, Self

from sweep.chance.caps import MAX_ITEMS, check_size
from sweep.chance.tokens import show, token_order, whole
from sweep.errors import RuleError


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
        self._put({token: whole(n, "the number of tokens", 0)})

    def extend(self, tokens: Iterable[Any]) -> None:
        """Add each token, or each `token: count` of a dict."""
        if isinstance(tokens, dict):
            self._put({t: whole(n, f"the count of {show(t)}", 0) for t, n in tokens.items()})
            return
        items = list(islice(tokens, MAX_ITEMS + 1))
        try:
            counts = Counter(items)
        except TypeError:
            sorted(items, key=token_order)  # words the error
            raise
        self._put(counts)

    def _put(self, counts: dict[Any, int]) -> None:
        for token, n in counts.items():
            check_size(self.size + n)
            if token in self.counts:
                self.counts[token] += n
            else:
                token_order(token)
                if n:
                    insort(self.kinds, token, key=token_order)
                    self.counts[token] = n
            self.size += n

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
