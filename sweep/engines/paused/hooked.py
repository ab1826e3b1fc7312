"""Chance that a Python game's hook is told of, or decides. A native game asks it the same."""

from collections.abc import Callable, Sequence
from typing import Any

from sweep.chance.bag import Bag
from sweep.chance.dice import Chance
from sweep.chance.tokens import token_order
from sweep.engines.interface import Declined
from sweep.engines.kernels.shared_memory import BITS
from sweep.engines.paused.game import (
    CAME,
    DEALT,
    FACES,
    HAND,
    LISTED,
    MOST_KINDS,
    NOTED,
    NUMBERS,
    ORDER,
    STREAM,
    Game,
)
from sweep.rules.values.sets import Set

FRACTIONS = 1 << 53


class Astray(Exception):
    """The hook has refused this game."""


def ask(game: Game, what: int, count: int) -> list[int]:
    if not game.attached(game, what, count):
        raise Astray
    return list(game.picks[:count])


def put(into: Any, items: Sequence[Any]) -> None:
    if len(items) > MOST_KINDS:
        raise Declined(f"a game with choices may deal or offer at most {MOST_KINDS:,} at once")
    for at, item in enumerate(items):
        into[at] = item


class HookedChance(Chance):
    """`hashed` gives the value by which the hook knows a result."""

    def __init__(self, game: Game, hashed: Callable[[Any], int]) -> None:
        super().__init__()
        self.game, self.hashed, self.plain = game, hashed, Chance(self.stream)

    def _noted(self, results: list[Any], values: list[int] | None = None) -> Any:
        if self.game.mode == NOTED:
            put(self.game.values, values or list(map(self.hashed, results)))
            ask(self.game, CAME, len(results))
        return results

    def _dealt(
        self, what: int, n: int, items: Sequence[Any], weights: Sequence[float], value: Any = None
    ) -> list[Any]:
        game = self.game
        put(game.picks, range(n))
        put(game.weights, list(map(float, weights)))
        if game.mode == DEALT:
            put(game.values, [value(n) if value else self.hashed(x) for n, x in enumerate(items)])
        game.kinds = len(items)
        return [items[at] for at in ask(game, what, n)]

    def _numbers(self, n: int, faces: range) -> list[int]:
        self.game.kinds, self.game.values[0] = len(faces), faces.start & BITS
        return [faces[at] for at in ask(self.game, NUMBERS, n)]

    def _face(self, faces: Sequence[Any]) -> Any:
        def value(at: int) -> int:
            """Two equal lists are two faces."""
            return at if isinstance(faces[at], (list, dict, Set, Bag)) else self.hashed(faces[at])

        if self.game.mode in (STREAM, NOTED):
            at = self.stream.below(len(faces))
            return self._noted([faces[at]], [value(at)] if self.game.mode else None)[0]
        if isinstance(faces, range) and faces.step == 1:
            return self._numbers(1, faces)[0]
        return self._dealt(FACES, 1, faces, [1] * len(faces), value)[0]

    def _happens(self, p: float) -> bool:
        if self.game.mode in (STREAM, NOTED):
            return bool(self._noted([self.plain._happens(p)])[0])
        return bool(self._dealt(FACES, 1, (0, 1), (1 - p, p))[0])

    def _fraction(self) -> float:
        if self.game.mode == LISTED:
            cause = "best play can't follow a random fraction, which has endless values"
            raise Declined(cause, fix="roll a die, or use chance(p)")
        if self.game.mode == DEALT:
            return self._numbers(1, range(FRACTIONS))[0] / FRACTIONS
        number = self.stream.word() >> 11
        return int(self._noted([number], [number])[0]) / FRACTIONS

    def _weighted(self, weights: dict[Any, Any]) -> Any:
        return self._weighted_pool(1, weights)[0]

    def _weighted_pool(self, n: int, weights: dict[Any, Any]) -> list[Any]:
        rolled = [self.plain._weighted(weights) for _ in range(n)]  # which checks them
        if self.game.mode in (STREAM, NOTED):
            return self._noted(_sorted(rolled))  # type: ignore[no-any-return]
        return _sorted(self._dealt(FACES, n, list(weights), list(weights.values())) if n else [])

    def _pool(self, n: int, faces: Sequence[Any]) -> list[Any]:
        if self.game.mode in (STREAM, NOTED):
            return self._noted(self.plain._pool(n, faces))  # type: ignore[no-any-return]
        if isinstance(faces, range) and faces.step == 1:
            return sorted(self._numbers(n, faces))
        return sorted(self._dealt(FACES, n, faces, [1] * len(faces)), key=token_order)

    def _shuffle(self, items: list[Any]) -> list[Any]:
        if self.game.mode in (STREAM, NOTED):
            return self._noted(self.plain._shuffle(items))  # type: ignore[no-any-return]
        weights, firsts = [0] * len(items), dict[Any, int]()
        for at, item in enumerate(items):
            same = (type(item), item) if type(item) in (int, str) else id(item)
            weights[firsts.setdefault(same, at) if self.game.mode == LISTED else at] += 1
        return self._dealt(ORDER, len(items), items, weights)

    def _draw(self, bag: Bag, n: int) -> list[Any]:
        if self.game.mode in (STREAM, NOTED):
            return self._noted(self.plain._draw(bag, n))  # type: ignore[no-any-return]
        drawn = _sorted(self._dealt(HAND, n, bag.kinds, list(map(bag.count, bag.kinds))))
        for token in drawn:
            bag.remove(token)
        return drawn


def _sorted(tokens: list[Any]) -> list[Any]:
    return sorted(tokens, key=token_order) if len(tokens) > 1 else tokens
