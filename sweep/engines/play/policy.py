"""What each seat takes in each situation, once a game is solved."""

from sweep.engines.kernels.shared_memory import Ints, KernelRecord, Longs, record
from sweep.engines.paused.game import INNER, LEAN, OUTER, Game
from sweep.engines.play.numbering import Numbering, known
from sweep.engines.play.secrets.mixes import Mixes

ENTRY_BITS = 32


@record
class Policy(KernelRecord):
    """A *choice* is the one best option, or else -1 less where `ties` lists them.

    A list has their number, and then each. With secrets, it has `mixes` instead.
    """

    states: Numbering
    which: int  # the kind of key
    best: Ints  # the choice at each of those
    ties: Ints
    tie_words: int
    mixes: Mixes

    # In a round, the choice is `in_rounds[bases[its entry] + ranks[its number in inner]]`.
    inner: Numbering
    parts: Ints  # each stop's
    bases: Longs
    ranks: Ints
    in_rounds: Ints
    folded: int  # how many those are

    def __init__(self, states: Numbering, which: int = LEAN, mixes: Mixes | None = None) -> None:
        super().__init__(states=states, which=which, mixes=mixes or Mixes(), inner=Numbering())


def situation_of(policy: Policy, game: Game) -> int:
    """At a TURN, its number in `states`, or -1. In a round, its entry's, below its own plus 1."""
    if not (policy.inner.count and policy.parts[game.place]):
        return known(policy.states, game, game.write_key(policy.which))
    entry = known(policy.states, game, game.write_key(OUTER))
    return entry + (known(policy.inner, game, game.write_key(INNER)) + 1 << ENTRY_BITS)


def choice_in(policy: Policy, situation: int) -> int:
    v, u = situation & (1 << ENTRY_BITS) - 1, (situation >> ENTRY_BITS) - 1
    return policy.best[v] if u < 0 else policy.in_rounds[policy.bases[v] + policy.ranks[u]]


def tie_count(policy: Policy, situation: int) -> int:
    choice = choice_in(policy, situation)
    return 1 if choice >= 0 else policy.ties[-1 - choice]


def tie(policy: Policy, situation: int, n: int) -> int:
    choice = choice_in(policy, situation)
    return choice if choice >= 0 else policy.ties[n - choice]
