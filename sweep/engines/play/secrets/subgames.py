"""Explores a game with secrets, and cuts it into subgames.

What all see is the clock. Histories are played on to their next public sight, and then fall into
groups that no seat can confuse with each other. A group roots a subgame if no secret is left in
it: its histories have one state, or they differ only by chance that nobody has seen.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from operator import add, itemgetter
from typing import Any

import numpy as np

from sweep.engines.interface import Trapped
from sweep.engines.kernels.compiled import run
from sweep.engines.kernels.shared_memory import KernelRecord, Longs, outside, record, room
from sweep.engines.paused import game as verbs
from sweep.engines.paused.game import (
    CHANCE,
    END,
    LEAN,
    NUMBERS,
    ORDER,
    PUBLIC,
    REAL,
    SHOWN,
    TURN,
    Game,
)
from sweep.engines.play.best import MIXED_FORMS
from sweep.engines.play.graph import Mixed, Restart, TooLarge
from sweep.engines.play.numbering import number, take_up
from sweep.engines.play.outcomes import Odometer, begin, deal, move_on
from sweep.engines.play.secrets.mixes import Mixes, mark
from sweep.errors import RuleError
from sweep.graphs import reachable

# Unseen chance that goes on for so many steps is cut off where it is this unlikely.
LONG_CHANCE, HORIZON = 20, 1e-20
MOST_RETURNS = 3  # to the same states, with secrets kept
ODDS_DIGITS = 13
MOST_ORDERS = 1000.0  # of a shuffle that is followed whole, which saves compiling it again
FORETASTE = 20_000  # ways, from which to judge the rest
STEPS_PER_WAY = 500  # of the rules, that cost as much as keeping one more history

Seen = tuple[int, ...]  # by each seat that chooses, and last by all
# How a history came about: the trail before, and an option, chance's ways, or None if all is known.
Trail = tuple[Any, int | tuple[int, ...] | None] | None


class Endless(Exception):
    """The game can loop with secrets kept."""


class LongShuffle(Exception):
    """Its cards are better dealt as they are looked at."""


@record
class Listener(KernelRecord):
    """The hook's. At each public sight, it adds what has been `Seen` to the `log`."""

    mixes: Mixes
    outcomes: Odometer
    length: int
    log: Longs
    mark: int
    most: float  # outcomes
    most_orders: float

    @outside
    def overflow(self, what: int) -> int:
        raise LongShuffle if what == ORDER and self.most_orders < self.most else TooLarge


def listen(ear: Listener, game: Game, what: int, count: int) -> int:
    if what != SHOWN:
        if fewest_outcomes(game, what, count) > (ear.most_orders if what == ORDER else ear.most):
            ear.overflow(what)
        return deal(ear.outcomes, game, what, count)
    m = ear.mixes
    room(ear.log, ear.length + m.count + 1)
    for n in range(m.count):
        ear.log[ear.length + n] = game.seen[m.seats[n]]
    ear.log[ear.length + m.count] = game.seen[PUBLIC]
    ear.length += m.count + 1
    return 1


def fewest_outcomes(game: Game, what: int, count: int) -> float:
    """All the orders of a shuffle; or else the outcomes whose picks all differ."""
    kinds, found = game.kinds, 1.0
    if what == ORDER:
        for kind in range(kinds):
            for n in range(int(game.weights[kind])):
                found, count = found * count / (n + 1), count - 1
        return found
    for kind in range(0 if what == NUMBERS else game.kinds):
        kinds -= 0 if game.weights[kind] > 0.0 else 1
    for n in range(min(count, kinds - count)):
        found *= (kinds - n) / (n + 1)
    return found


def state_of(ear: Listener, game: Game) -> int:
    state = number(ear.mixes.states, game, game.write_key(LEAN))
    ear.mark = mark(ear.mixes, game, 0)
    return state


@dataclass(slots=True)
class History:
    """All those that have come to one stop with the same state and sights."""

    state: int
    stop: int
    mark: int
    seen: Seen
    ahead: list[Seen]  # as at each of its public sights that the clock has yet to reach
    moves: tuple[int, ...]  # each seat's last in this subgame, or 0
    chance: float
    gains: tuple[float, ...]  # on average, of the accumulators
    trail: Trail


@dataclass(slots=True)
class View:
    """What a seat knows at a choice: an information set."""

    seat: int
    place: int  # of the turn
    first: int  # of its moves
    moves: tuple[int, ...]  # that led to it
    trail: Trail
    states: set[int] = field(default_factory=set)
    unsure: set[int] = field(default_factory=set)  # the seats whose last moves it doesn't know


@dataclass(slots=True)
class Leaf:
    """Where a subgame leads to a root, or with the root -1 to an end."""

    moves: tuple[int, ...]
    chance: float
    gains: tuple[float, ...]
    root: int
    aims: tuple[float, ...] = ()


class Subgames:
    """Subgame n has the views and the leaves from `bounds[n]` up to `bounds[n + 1]`."""

    def __init__(self, game: Game, seats: list[int], telling: bool) -> None:
        """Only if it is `telling` are trails kept."""
        self.game, self.seats, self.telling = game, seats, telling
        self.mixes = mixes = Mixes()
        mixes.count = len(seats)
        mixes.hold("seats", np.array(seats, np.int64))
        self.entries, self.ways = 0, float(game.setting.limits.states)
        orders = min(MOST_ORDERS, self.ways - 1) if game.setting.may_deal else self.ways
        self.ear = Listener(mixes=mixes, outcomes=Odometer(), most=self.ways, most_orders=orders)
        self.watched = [*seats, PUBLIC]
        self.views: dict[int, View] = {}
        self.labels, self.leaves, self.bounds = [0], list[Leaf](), [(0, 0)]
        self.roots: list[list[History]] = []
        self.numbers: dict[object, int] = {}  # of the roots
        self.rooted: dict[int, int] = {}  # the root that each mark leads to
        self.lines: dict[int, int] = {}  # of each seat's latest choice

    def explore(self) -> None:
        """Raises Restart, with the seat, if one chooses that isn't among `seats`."""
        game, zeros = self.game, (0.0,) * self.game.width
        self.ear.outcomes.listing(game)
        game.attach(listen, self.ear)
        game.start(0)
        game.viewer, game.recording = PUBLIC, 0
        before = History(0, CHANCE, 0, (), [], (0,) * len(self.seats), 1.0, zeros, None)
        self.roots.append(list(self._arrived(before, CHANCE, before.moves, 1.0, None)))
        for histories in self.roots:
            waiting = [(histories, tuple[int, ...]())]
            while waiting:
                group, past = waiting.pop()
                sighted, past = self._to_next_sight(group, past)
                waiting += ((x, past) for x in _groups(sighted) if not self._is_root(x))
            self.bounds.append((len(self.views), len(self.leaves)))
        game.viewer = -1

    def _to_next_sight(
        self, group: list[History], past: tuple[int, ...]
    ) -> tuple[list[History], tuple[int, ...]]:
        """`past` has a hash of the states in each round of choices since the root."""
        sighted, steps = list[History](), 0
        while group:
            sighted += (x for x in group if x.ahead)
            group = _merged(x for x in group if not x.ahead)
            if rolling := [x for x in group if x.stop == CHANCE]:
                steps, group = steps + 1, [x for x in group if x.stop == TURN]
                least = HORIZON * (steps > LONG_CHANCE)
                group += self._each([x for x in rolling if x.chance >= least], self._rolled)
            elif group:
                past += (hash(frozenset(x.state for x in group)),)
                if past.count(past[-1]) > MOST_RETURNS:
                    raise Endless
                steps, group = 0, self._each(group, self._chosen)
        return _merged(sighted), past

    def _each(
        self, histories: list[History], step: Callable[[History], Iterator[History]]
    ) -> list[History]:
        """It gives up as soon as the first of them show that there are far too many."""
        found, ways = list[History](), self.ways
        for done, history in enumerate(histories, 1):
            found += step(history)
            if FORETASTE < ways - self.ways > 3 * ways * done / len(histories):
                raise TooLarge
        return found

    def _is_root(self, group: list[History]) -> bool:
        first, total = group[0], sum(x.chance for x in group)
        if all(x.state == first.state for x in group):
            odds = [(first, 1.0)]
        elif all(x.seen == first.seen and not x.ahead for x in group):
            odds = [(x, x.chance / total) for x in group]
        else:
            return False
        key = frozenset((x.state, round(share, ODDS_DIGITS)) for x, share in odds)
        if (root := self.numbers.setdefault(key, len(self.roots))) == len(self.roots):
            moves, zeros = (0,) * len(self.seats), (0.0,) * self.game.width
            self.roots.append(
                [
                    History(x.state, x.stop, -1 - n, (*moves, root), [], moves, share, zeros, trail)
                    for n, (x, share) in enumerate(odds)
                    for trail in [x.trail if odds[1:] else (x.trail, None)]
                ]
            )
        for x in group:
            self.rooted[x.mark] = root
            self.leaves.append(Leaf(x.moves, x.chance, x.gains, root))
        return True

    def _take_up(self, history: History) -> None:
        run(take_up, self.mixes.states, self.game, history.state, LEAN)
        for seat, seen in zip(self.watched, history.seen, strict=True):
            self.game.seen[seat] = seen

    def _rolled(self, history: History) -> Iterator[History]:
        game, outcomes = self.game, self.ear.outcomes
        self._take_up(history)
        game.save(REAL)
        begin(outcomes)
        while True:
            stop = self._go(0)
            ways = tuple(outcomes.ways[: outcomes.forks]) if self.telling else None
            yield from self._arrived(history, stop, history.moves, outcomes.chance, ways)
            if not move_on(outcomes):
                return
            game.restore(REAL)

    def _chosen(self, history: History) -> Iterator[History]:
        game, moves = self.game, history.moves
        self._take_up(history)
        place = game.place
        self._go(0)
        labels, at, first = game.labels[: game.options].tolist(), self.seats.index(game.seat), 0
        if len(labels) > 1:
            if (view := self.views.get(key := verbs.view(game, game.seat))) is None:
                view = View(game.seat, place, len(self.labels), moves, history.trail)
                self.views[key] = view
                self.labels += sorted(labels)
            view.states.add(history.state)
            first = view.first
            if moves != view.moves:
                pairs = zip(self.seats, moves, view.moves, strict=True)
                view.unsure.update(seat for seat, a, b in pairs if a != b)
        game.save(REAL)
        for n, (option, _) in enumerate(sorted(enumerate(labels), key=itemgetter(1))):
            game.restore(REAL)
            own = (*moves[:at], first + n, *moves[at + 1 :]) if first else moves
            yield from self._arrived(history, self._go(option), own, 1.0, option)

    def _go(self, option: int) -> int:
        self.ear.length = 0
        return self.game.go(option)

    def _arrived(
        self, before: History, stop: int, moves: tuple[int, ...], chance: float, step: Any
    ) -> Iterator[History]:
        """The history that has come to this stop, unless it is an end."""
        game, ear, chance = self.game, self.ear, chance * before.chance
        if stop == verbs.TRAPPED:
            raise Trapped
        self.ways -= 1 + game.steps / STEPS_PER_WAY
        if self.ways < 0:
            raise TooLarge
        game.poll()
        if stop == END:
            self._end(moves, chance, before.gains)
            return
        state, seen = run(state_of, ear, game), tuple(map(game.seen.__getitem__, self.watched))
        gains = before.gains and tuple(map(add, before.gains, game.gains[: game.width]))
        if stop == TURN:  # on to its options, to see whose it is
            if game.go(0) == verbs.TRAPPED:
                raise Trapped
            if game.games >= 0:
                raise Mixed
            self.lines[game.seat] = game.setting.stops[game.place].line
            if game.seat not in self.seats:
                raise Restart(game.seat)
        log, size = ear.log, len(seen)
        ahead = [tuple(log[at : at + size]) for at in range(0, ear.length, size)]
        trail = (before.trail, step) if self.telling else None
        yield History(state, stop, ear.mark, seen, ahead, moves, chance, gains, trail)

    def _end(self, moves: tuple[int, ...], chance: float, gains: tuple[float, ...]) -> None:
        game = self.game
        if game.entries != self.entries:
            if self.entries:
                raise RuleError(MIXED_FORMS, fix="use one form")
            self.entries = game.entries
        self.leaves.append(Leaf(moves, chance, gains, -1, tuple(game.aims[: abs(game.entries)])))


def _merged(histories: Iterable[History]) -> list[History]:
    found: dict[tuple[int, int, int], History] = {}
    for x in histories:
        if (own := found.setdefault(key := (x.state, x.mark, len(x.ahead)), x)) is not x:
            chance = own.chance + x.chance
            pairs = zip(own.gains, x.gains, strict=True)
            gains = tuple(a + (b - a) * x.chance / chance for a, b in pairs)
            found[key] = replace(own, chance=chance, gains=gains)
    return list(found.values())


def _groups(histories: list[History]) -> Iterator[list[History]]:
    """Take each one's next public sight. Those that a seat then sees alike are in one group."""
    alike: dict[object, list[int]] = defaultdict(list)
    views = []
    for n, history in enumerate(histories):
        *private, public = history.ahead.pop(0)
        views.append([(seat, seen, public) for seat, seen in enumerate(private)])
        for view in views[-1]:
            alike[view].append(n)
    placed = set[int]()
    for first in range(len(histories)):
        if first not in placed:
            group = reachable([first], lambda n: (m for x in views[n] for m in alike.pop(x, ())))
            placed.update(group)
            yield [histories[n] for n in group]
