"""Mixed play, as a game in progress looks it up.

Where no secret is left, a game comes to the *root* of a subgame. What the seats have seen then
starts afresh, so that all the ways to that root share its play.
"""

from sweep.engines.kernels.lookup import Lookup, entry, value_of
from sweep.engines.kernels.shared_memory import Floats, KernelRecord, Longs, blend, record
from sweep.engines.paused.game import PUBLIC, Game, view
from sweep.engines.play.numbering import Numbering


@record
class Mixes(KernelRecord):
    """A *move* is one option in one view of a seat. Moves count from 1."""

    states: Numbering  # of LEAN keys
    count: int  # of the seats that choose; 0 unless play is mixed
    seats: Longs
    roots: Lookup  # by the `mark` with state 0
    firsts: Lookup  # the first move of a view. Its others follow, in the order of their labels
    labels: Longs
    shares: Floats

    def __init__(self) -> None:
        super().__init__(states=Numbering(), roots=Lookup(), firsts=Lookup())


@record
class LookupPairs(KernelRecord):
    keys: Longs
    values: Longs


def fill(table: Lookup, pairs: LookupPairs, count: int) -> None:
    for n in range(count):
        at = entry(table, pairs.keys[n])
        table.values[at] = pairs.values[n]


def mark(m: Mixes, game: Game, state: int) -> int:
    """A hash of a state and of all that has been seen."""
    found = blend(state, game.seen[PUBLIC])
    for n in range(m.count):
        found = blend(found, game.seen[m.seats[n]])
    return found


def settle(m: Mixes, game: Game) -> None:
    """At each CHANCE and TURN. What all the seats have seen is enough to tell a root."""
    root = value_of(m.roots, mark(m, game, 0))
    if root:
        game.seen[PUBLIC] = root
        for n in range(m.count):
            game.seen[m.seats[n]] = 0


def add_seen(m: Mixes, game: Game, length: int) -> int:
    """Lengthen the game's key by what has been seen. Gives its new length."""
    for n in range(m.count):
        game.key[length + n] = game.seen[m.seats[n]]
    game.key[length + m.count] = game.seen[PUBLIC]
    return length + m.count + 1


def take_seen(m: Mixes, game: Game, states: Numbering, state: int) -> None:
    """The reverse, for the key that has this number."""
    end = states.places[state + 1] - 1 if state + 1 < states.count else states.used
    for n in range(m.count):
        game.seen[m.seats[n]] = states.words[end - 1 - m.count + n]
    game.seen[PUBLIC] = states.words[end - 1]


def first_move(m: Mixes, game: Game) -> int:
    """At an OFFER. It is 0 where there is one option, or the view was too rare to solve."""
    return value_of(m.firsts, view(game, game.seat))


def option_of(m: Mixes, game: Game, move: int) -> int:
    option = 0
    while option < game.options - 1 and game.labels[option] != m.labels[move]:
        option += 1
    return option


def drawn(m: Mixes, game: Game, luck: float) -> int:
    """The option that a fraction picks, or -1."""
    first, move = first_move(m, game), 0
    for n in range(game.options if first else 0):
        if m.shares[first + n] > 0.0 and luck >= 0.0:
            move, luck = first + n, luck - m.shares[first + n]
    return option_of(m, game, move) if first or game.options == 1 else -1
