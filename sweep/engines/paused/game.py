"""The paused game's verbs. `python_game.py` defines them, and `native/` only makes them quick."""

import ctypes
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sweep.engines.interface import Halted
from sweep.engines.kernels.compiled import Kernel, entry_of
from sweep.engines.kernels.shared_memory import Floats, KernelRecord, Longs, blend, outside, record
from sweep.errors import RuleError
from sweep.rules.blocks.stops import OPTIONS
from sweep.rules.runtime.aims import AimForm, worth

if TYPE_CHECKING:
    from sweep.engines.paused.setting import Setting

# Why `go` came back. A native game is TRAPPED by anything wrong or rare, where a Python game
# would raise the error or go on. Either is, if its hook refuses it.
END, CHANCE, TURN, OFFER, TRAPPED = 0, 1, 2, 4, -1
STOP_CODES = {"end": END, "chance": CHANCE, "turn": TURN, "offer": OFFER}

# Where chance comes from: the stream; the stream, with the hook told of it; or the hook, which
# knows the candidates by their positions if they are LISTED, and by their `values` if DEALT.
STREAM, NOTED, LISTED, DEALT = range(4)

# What the hook is called for. The first four ask for `picks` among so many `kinds`.
NUMBERS = 0  # alike, from `values[0]` up, and each may come again
FACES = 1  # by their `weights`, and each may come again
HAND = 2  # each as often as its weight at most
ORDER = 3  # the same, and their order matters
CAME = 4  # the stream gave these `values`
SHOWN = 5  # the `viewer` is shown these `values`: a hash for each part of something

LEAN, WHOLE = 0, 1  # keys: of what can change the best option, and of what records need too
# In a round, the LEAN key comes in two more: one without what only rides through, which is loaded
# on top of the other; and the LEAN key that the round began with.
INNER, OUTER = 2, 3
AT_RANDOM = -1  # as an option: the hunch, or else one from the stream
START, REAL, WORLD = range(3)  # the slots for copies

# The fields that a copy keeps. They come together in a `Game`.
COPIED = "place", "steps", "calls", "taken", "seat", "options", "games", "hunch", "secret"

SEATS = 60  # face down
PUBLIC = SEATS
MOST_KINDS = 1 << 17  # of the picks, options or parts in one call of the hook
KEY_WORDS = 1 << 21


@record
class Game(KernelRecord):
    """One cell's game, for one thread."""

    # The algorithm sets these.
    pausing: int  # CHANCE and TURN, if it is to stop there. It always stops at an OFFER
    mode: int
    recording: int  # whether to run what only the records need
    beyond: int  # whether to play to the end AT_RANDOM, with nobody watching
    viewer: int  # the seat whose sights the hook is told, or -1

    # The game sets these.
    form: int  # of the aim
    face_up: int
    cost: int  # about how many times as slow as a native game it is
    place: int  # the number of its stop
    steps: int
    calls: int  # a hash of the calls that are under way, if it is face down and has thinkers
    taken: int  # the option at the last OFFER
    seat: int  # these six are of an OFFER
    options: int
    games: int  # to imagine for each option, or -1 if the choice is to be solved
    hunch: int  # a position, or -1
    secret: int
    labels: Longs  # face down, a hash of each option as the seat sees it. No two are equal
    entries: int  # at the END, how many `aims` there are, or -1 for a single number
    aims: Floats
    shown: int  # a bit for each seat that any `reveal` has named; the highest, and its line
    shown_to: int
    shown_at: int
    seen: Longs  # a hash of what each seat alone has seen, and of what is PUBLIC. See `view`
    key: Longs
    gains: Floats  # after a LEAN key, what it leaves out of each entry of the aim
    width: int  # of `gains`

    # For the hook.
    kinds: int
    weights: Floats
    values: Longs
    picks: Longs

    def __init__(self, setting: "Setting", cost: int) -> None:
        longs = {name: np.empty(MOST_KINDS, np.int64) for name in ("labels", "values", "picks")}
        floats = {name: np.empty(MOST_KINDS) for name in ("aims", "gains", "weights")}
        key, seen = np.empty(KEY_WORDS, np.int64), np.zeros(SEATS + 1, np.int64)
        super().__init__(key=key, seen=seen, **longs, **floats)
        self.setting, self.cost, self.width, self.viewer = setting, cost, setting.width, -1
        self.form, self.face_up = setting.model.aim_form, setting.rules.face_up

    @outside
    def start(self, state: int) -> int:
        """Go back to just after the set-up, with the stream at this state."""
        raise NotImplementedError

    @outside
    def go(self, option: int) -> int:
        """Play on to the next stop, and say which it is. Only an OFFER reads the option."""
        raise NotImplementedError

    @outside
    def write_key(self, which: int) -> int:
        """Put words in `key` that only states which play alike share. Gives how many."""
        raise NotImplementedError

    @outside
    def load(self, which: int) -> int:
        """Take up the state whose words are in `key`, with nothing seen and no step taken."""
        raise NotImplementedError

    @outside
    def write_part(self, number: int) -> int:
        """As `write_key`, for one of the stop's lean variables, or for the option `-1 - number`."""
        raise NotImplementedError

    @outside
    def save(self, slot: int) -> int:
        """Keep a copy, with the stream, the OFFER and what has been seen."""
        raise NotImplementedError

    @outside
    def restore(self, slot: int) -> int:
        raise NotImplementedError

    @outside
    def tidy(self) -> int:
        """Drop what a long game has left behind, so that copies are small. It spoils `key`."""
        return 0

    @outside
    def reseed(self, state: int) -> int:
        raise NotImplementedError

    @outside
    def hook(self, game: int, what: int, count: int) -> int:
        """See `attach`."""
        raise NotImplementedError

    @outside
    def poll(self) -> int:
        if self.setting.halted.is_set():
            raise Halted
        return 0

    @outside
    def refuse_seat(self, seat: int) -> int:
        """Say why the game that has just ended has no such seat."""
        aim = self.aims[0] if self.entries < 0 else list(self.aims[: self.entries])
        worth(aim, seat, AimForm(self.form))
        cause = f"reveal() shows this to seat {self.shown_to}, but there is no such seat"
        raise RuleError(cause, self.shown_at, "count the seats from 0")

    def attach(self, kernel: Kernel, owner: KernelRecord) -> None:
        """Make the hook `kernel(owner, game, what, count)`. It gives 0 to refuse the game."""
        if entry := entry_of(kernel):
            self.cell_of("hook")[:2] = (
                ctypes.cast(entry, ctypes.c_void_p).value,
                ctypes.addressof(owner),
            )
        self.attached = partial(kernel, owner)

    def variable(self, name: str) -> Any:
        """One of this stop's, by its name in the core. Raises KeyError if it is unset."""
        raise NotImplementedError

    def variables(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of them that are set. Don't change them."""
        found = {}
        for name in names:
            with suppress(KeyError):
                found[name] = self.variable(name)
        return found

    def offered(self) -> list[Any]:
        """The options at an OFFER."""
        names = self.setting.stops[self.place].keys[WHOLE]
        return list(self.variable(next(name for name in names if name.startswith(OPTIONS))))


def view(game: Game, seat: int) -> int:
    """A hash of all that the seat has seen, in order."""
    return blend(game.seen[PUBLIC], seat if game.face_up else game.seen[seat] ^ seat)


PLAIN, VERSUS, TEAM = int(AimForm.PLAIN), int(AimForm.VERSUS), int(AimForm.TEAM)


def has_seat(game: Game, seat: int) -> int:
    """At the END."""
    if game.entries >= 0:
        return 1 if seat < game.entries and game.form != VERSUS and game.form != TEAM else 0
    return 1 if seat == 0 or game.form == TEAM or (seat == 1 and game.form != PLAIN) else 0


def check_seats(game: Game, highest: int) -> None:
    """At the END, given the highest seat that has chosen."""
    if not has_seat(game, highest):
        game.refuse_seat(highest)


def check_shown(game: Game, highest: int) -> None:
    """After the last END. Where the aim doesn't count the seats, bots may fill them from 0 up."""
    exists = has_seat(game, game.shown_to)
    if game.entries < 0 and game.form != VERSUS:
        exists = 1 if game.shown_to <= highest or not game.shown & game.shown + 1 else 0
    if not exists:
        game.refuse_seat(highest)


def worth_to(game: Game, seat: int) -> float:
    """At the END, what the seat wants high."""
    if game.entries >= 0:
        return game.aims[seat]
    return -game.aims[0] if seat == 1 and game.form != TEAM else game.aims[0]
