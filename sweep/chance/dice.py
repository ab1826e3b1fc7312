"""The chance functions. How each spends the stream is part of the stream's version."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sweep.chance.bag import Bag
from sweep.chance.caps import MAX_DICE, MAX_ITEMS, check_size
from sweep.chance.nesting import guard_size
from sweep.chance.stream import Stream
from sweep.chance.tokens import show, token_order, whole
from sweep.errors import RuleError

# Dice are rolled by the handful: one number below sides ** k, whose digits are k dice.
HANDFUL_SPAN = 1 << 32
MAX_SIDES = 1 << 62

ONE: Any = object()


class Question(NamedTuple):
    """What a seat is asked. `games` is None if it is to be solved, and a `hunch` is a position."""

    options: list[Any]
    seat: int
    games: int | None
    hunch: int | None
    secret: bool


class Undecided(Exception):
    """A game has come to a choice, which only a paused game can make."""


class Chance:
    """Dice, bags and shuffles over a stream.

    The public methods check their arguments; those that start with `_` make the choice, and are
    all that an engine must replace to enumerate outcomes instead.
    """

    def __init__(self, stream: Stream | None = None) -> None:
        self.stream = stream or Stream()
        self.chooser: Callable[[Question], int] | None = None

    def die(self, sides: Any) -> Any:
        """One roll of 1 to `sides`, or one of those faces, or a key of a dict by its weight."""
        if isinstance(sides, dict):
            return self._weighted(sides)
        return self._face(faces_of(sides))

    def roll(
        self, n: int, sides: Any, *, highest: int | None = None, lowest: int | None = None
    ) -> Any:
        """The sum of n dice, or of the highest or lowest few (all, if there are fewer)."""
        n, faces = _dice(n), list(sides) if isinstance(sides, dict) else faces_of(sides)
        if highest is not None and lowest is not None:
            raise RuleError("roll() keeps the highest dice or the lowest, not both")
        if not isinstance(faces, range):
            for face in faces:
                if not isinstance(face, (int, float)):
                    raise RuleError(f"roll() adds faces, and {show(face)} is no number; use pool()")
        kept = range(n)
        if highest is not None:
            kept = range(max(0, n - whole(highest, "`highest`", 0)), n)
        if lowest is not None:
            kept = range(min(n, whole(lowest, "`lowest`", 0)))
        if isinstance(sides, dict):
            return _added(Chance.pool(self, n, sides), kept)
        return self._total(n, faces, kept)

    def pool(self, n: int, sides: Any) -> list[Any]:
        """The faces of n dice, sorted."""
        if isinstance(sides, dict):
            return self._weighted_pool(_dice(n), sides)
        return self._pool(_dice(n), faces_of(sides))

    def randint(self, a: int, b: int) -> int:
        """One of a to b, both included."""
        a, b = whole(a, "randint()'s first bound"), whole(b, "randint()'s second bound")
        if not 0 <= b - a < MAX_SIDES:
            reason = "is empty: put the lower bound first" if b < a else "spans too many numbers"
            raise RuleError(f"randint({show(a)}, {show(b)}) {reason}").like("ValueError" * (b < a))
        return self._face(range(a, b + 1))  # type: ignore[no-any-return]

    def chance(self, p: float) -> bool:
        """True with probability p."""
        if not isinstance(p, (int, float)) or not 0 <= p <= 1:
            raise RuleError(f"chance() takes a probability from 0 to 1, not {show(p)}")
        return self._happens(p)

    def uniform(self) -> float:
        """A number from 0 up to 1, as `random.random()` gives."""
        return self._fraction()

    def shuffled(self, items: Iterable[Any]) -> list[Any]:
        """A new list of the items, in random order."""
        items = list(islice(items, MAX_ITEMS + 1))
        check_size(len(items))
        return self._shuffle(items)

    def draw(self, bag: Bag, n: int = ONE) -> Any:
        """Remove and give one token, or a sorted list of n."""
        if not isinstance(bag, Bag):
            raise RuleError(f"only a Bag has draw(), not {show(bag)}; make one with Bag(...)")
        wanted = 1 if n is ONE else whole(n, "the number of tokens to draw", 0)
        if wanted > bag.size:
            raise RuleError(f"can't draw {show(wanted)} from a bag that holds {bag.size}").like(
                "IndexError"
            )
        drawn = self._draw(bag, wanted)
        return drawn[0] if n is ONE else drawn

    def decide(self, options: Any, seat: Any, secret: Any) -> Any:
        """The option that is best for the seat."""
        items = options_of(options)
        return items[
            self._chosen(Question(items, whole(seat, "a seat", 0), None, None, bool(secret)))
        ]

    def think(self, options: Any, seat: Any, games: Any, hunch: Any, secret: Any) -> Any:
        """The option that a seat takes, once it has played so many games on from each."""
        items = options_of(options)
        seat, games = whole(seat, "a seat", 0), whole(games, "`think`", 0)
        return items[
            self._chosen(Question(items, seat, games, position_of(items, hunch), bool(secret)))
        ]

    def reveal(self, value: Any, to: Any) -> bool:
        """Face up, every seat has seen it already."""
        return False

    def _chosen(self, question: Question) -> int:
        if self.chooser is None:
            raise Undecided
        return self.chooser(question)

    def _face(self, faces: Sequence[Any]) -> Any:
        return faces[self.stream.below(len(faces))]

    def _happens(self, p: float) -> bool:
        return self._fraction() < p

    def _fraction(self) -> float:
        return (self.stream.word() >> 11) * 2.0**-53

    def _weighted(self, weights: dict[Any, Any]) -> Any:
        """From the last face back, each takes its share of the weight up to and including it."""
        total, faces = 0.0, []
        for face, weight in weights.items():
            if not isinstance(weight, (int, float)) or not 0 <= weight <= MAX_SIDES:
                raise RuleError(f"the weight of {show(face)} must be 0 or more, not {show(weight)}")
            if weight:
                total += weight
                faces.append((face, weight / total))
        if not faces:
            raise RuleError("a die needs at least one face with a weight above 0").like(
                "ValueError"
            )
        return next(face for face, share in reversed(faces) if self._happens(share))

    def _weighted_pool(self, n: int, weights: dict[Any, Any]) -> list[Any]:
        return sorted([self._weighted(weights) for _ in range(n)], key=token_order)

    def _total(self, n: int, faces: Sequence[Any], kept: range) -> Any:
        """The sum, from the lowest up, of the dice whose sorted positions are `kept`."""
        return _added(self._pool(n, faces), kept)

    def _pool(self, n: int, faces: Sequence[Any]) -> list[Any]:
        sides = len(faces)
        rolled: list[Any] = []
        while len(rolled) < n:
            span, dice = sides, 1
            while len(rolled) + dice < n and span * sides <= HANDFUL_SPAN:
                span, dice = span * sides, dice + 1
            digits = self.stream.below(span)
            for _ in range(dice):
                span //= sides
                digit, digits = divmod(digits, span)
                rolled.append(faces[digit])
        return sorted(rolled, key=None if isinstance(faces, range) else token_order)

    def _shuffle(self, items: list[Any]) -> list[Any]:
        for last in range(len(items) - 1, 0, -1):
            other = self.stream.below(last + 1)
            items[last], items[other] = items[other], items[last]
        return items

    def _draw(self, bag: Bag, n: int) -> list[Any]:
        drawn = [bag.take(self.stream.below(bag.size)) for _ in range(n)]
        return sorted(drawn, key=token_order) if n > 1 else drawn


def faces_of(sides: Any) -> Sequence[Any]:
    """A die's faces, from a number of sides or a list of faces."""
    if isinstance(sides, (list, tuple, range)):
        if not sides:
            raise RuleError("a die needs at least one face").like("IndexError")
        return sides
    if not isinstance(sides, (int, float)):
        raise RuleError(f"a die takes a number of sides or a list of faces, not {show(sides)}")
    if whole(sides, "a die's sides", 1) > MAX_SIDES:
        raise RuleError("a die may have at most 2**62 sides")
    return range(1, int(sides) + 1)


def options_of(options: Any) -> list[Any]:
    if not isinstance(options, Iterable):
        raise RuleError(f"choose() takes a list of options, not {show(options)}")
    items = list(islice(options, MAX_ITEMS + 1))
    check_size(len(items))
    if not items:
        raise RuleError("choose() has no options here; test for that first, or add a pass")
    return items


def position_of(options: list[Any], hunch: Any) -> int | None:
    found = next((n for n, item in enumerate(options) if item == guard_size(hunch)), None)
    if found is None and hunch is not None:
        raise RuleError(f"the hunch {show(hunch)} is not among the options")
    return found


def _added(faces: list[Any], kept: range) -> Any:
    total = 0
    for face in faces[kept.start : kept.stop]:
        total += face
    return total


def _dice(n: Any) -> int:
    if whole(n, "the number of dice", 0) > MAX_DICE:
        raise RuleError(f"one roll may have at most {MAX_DICE:,} dice")
    return int(n)
