"""Plays real games, in which each seat takes its best option or thinks."""

from collections.abc import Callable

from sweep.engines.kernels.lookup import clear
from sweep.engines.kernels.luck import below, fraction
from sweep.engines.kernels.shared_memory import (
    BITS,
    Ints,
    KernelRecord,
    Longs,
    blend,
    outside,
    record,
    room,
)
from sweep.engines.paused.game import (
    AT_RANDOM,
    CHANCE,
    END,
    OFFER,
    STREAM,
    TURN,
    WHOLE,
    Game,
    check_seats,
    check_shown,
)
from sweep.engines.play.numbering import Numbering, number
from sweep.engines.play.policy import Policy, situation_of, tie, tie_count
from sweep.engines.play.secrets.mixes import drawn, settle
from sweep.engines.play.thinking.replays import Story, is_logged
from sweep.engines.play.thinking.tree_search import Search, decide
from sweep.errors import RuleError

UNSOLVED = -2  # as a stop: a choice is to be solved, and there is no policy yet
OWN_LUCK = int.from_bytes(b"thought", "big")


@record
class GameTable(KernelRecord):
    """Where one game at a time is played."""

    game: Game
    search: Search
    story: Story
    policy: Policy
    situation: int  # in the policy, of this turn; or with mixes, the option drawn
    # A batch of trials: where each one's stream starts, and the number of its end.
    states: Longs
    found: Ints
    done: int
    ends: Numbering

    def __init__(self, game: Game, redo: Callable[[int, int], int]) -> None:
        story, policy = Story(person=-1), Policy(states=Numbering())
        super().__init__(game=game, story=story, search=Search(story, redo), policy=policy)
        self.hold("ends", Numbering())

    @outside
    def refuse(self) -> int:
        raise RuleError("a game came to a situation too rare for best play to have solved it")


def begin(t: GameTable, state: int) -> int:
    """These three give the stop that the game has come to: an OFFER, its END, or a failure."""
    game, worlds = t.game, t.search.worlds
    game.start(state)
    game.mode, game.pausing, game.recording, game.beyond, game.viewer = STREAM, TURN, 1, 0, -1
    t.story.state, t.story.count, t.search.highest, t.search.imagining = state, 0, 0, 0
    game.pausing |= CHANCE if t.policy.mixes.count else 0
    game.shown, game.shown_to = 0, 0
    clear(worlds.addresses)
    worlds.count, worlds.present_count, worlds.hopeless, worlds.stumped = 0, 0, 0, 0
    return arrived(t, game.go(0))


def take(t: GameTable, option: int) -> int:
    story = t.story
    if is_logged(t.game, story.person):
        room(story.made, story.count + 1)
        story.made[story.count] = option
        story.count += 1
    return arrived(t, t.game.go(option))


def arrived(t: GameTable, stop: int) -> int:
    game, policy = t.game, t.policy
    while stop == CHANCE or (stop == TURN and policy.mixes.count):
        settle(policy.mixes, game)
        stop = game.go(0)
    if stop == TURN:
        if policy.states.count:
            t.situation = situation_of(policy, game)
        stop = game.go(0)
    if stop == OFFER:
        t.search.highest = max(t.search.highest, game.seat)
    elif stop == END:
        check_seats(game, t.search.highest)
        check_shown(game, t.search.highest)
    return stop


def pick(t: GameTable) -> int:
    """What the computer takes at this OFFER, or UNSOLVED."""
    game, luck = t.game, t.search.luck
    if not game.games:
        return AT_RANDOM
    if game.games < 0 and not t.policy.states.count:
        return UNSOLVED
    luck.key, luck.count = blend(blend(OWN_LUCK, t.story.state & BITS), t.story.count), 0
    if game.games > 0:
        game.pausing = 0
        option = decide(t.search, game) if game.options > 1 else 0
        game.pausing = TURN
        return option
    if t.policy.mixes.count:
        t.situation = drawn(t.policy.mixes, game, fraction(luck))
    if t.situation < 0:
        t.refuse()
    if t.policy.mixes.count:
        return t.situation
    return tie(t.policy, t.situation, below(luck, tie_count(t.policy, t.situation)))


def play_batch(t: GameTable, count: int) -> int:
    """From trial number `done` on. Gives END, or else why that trial stopped."""
    room(t.found, count)
    while t.done < count:
        stop = begin(t, t.states[t.done])
        while stop == OFFER:
            option = pick(t)
            stop = UNSOLVED if option == UNSOLVED else take(t, option)
        if stop != END:
            return stop
        t.found[t.done] = number(t.ends, t.game, t.game.write_key(WHOLE))
        t.done += 1
    return END
