"""Plays a game again from its start with other results of chance, to see if a seat could tell.

Each result, and each choice, is an *event* with a value. It is known by its *address*: the calls
that led to it, how much the seat had seen by then, and how many such came before. So a secret extra
draw doesn't shift the events after it. A *world* gives a value to each event that it meets.
"""

from sweep.engines.interface import Trapped
from sweep.engines.kernels.lookup import Lookup, clear, entry
from sweep.engines.kernels.luck import Luck, below, fraction
from sweep.engines.kernels.shared_memory import (
    BITS,
    Floats,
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
    CAME,
    DEALT,
    FACES,
    NOTED,
    NUMBERS,
    OFFER,
    ORDER,
    SHOWN,
    TRAPPED,
    WORLD,
    Game,
    view,
)
from sweep.errors import RuleError

NO_VALUE = -1
LOOSE, ALL = 1, 2
SEEN_OTHERWISE = 2  # as `refused`, which is 1 if the world can't be dealt
CHOICES = 1 << 41  # above any hash of calls


@record
class Worlds(KernelRecord):
    """The worlds of the seat that is thinking. What is learnt of each event lasts for the trial."""

    luck: Luck
    seat: int
    person: int  # as in `Story`
    view: int  # of all that it has seen
    sights: Longs  # each part of that
    starts: Ints  # the first part of each part's sight
    sight_count: int
    wrongs: Lookup  # what replays have shown it instead, in this decision
    variety: Ints  # how many of those there are, by the first part of the true sight

    # The events.
    addresses: Lookup  # of the first of each run of events
    count: int
    nexts: Ints  # in that run, or 0
    lasts: Ints  # the latest of that run in this replay
    whens: Ints  # how many parts the seat had seen by then
    values: Longs
    probs: Floats  # 0 unless the world has it
    hands: Ints  # the same for events whose order among themselves nothing can tell
    listed: Longs  # the latest `decision` in which it was among the `free`
    decision: int
    free: Ints  # the events that aren't choices which the seat saw
    free_count: int
    present: Ints  # the world's events
    present_count: int

    # A replay, and what it is to change.
    replay: int  # its number
    changed: Longs  # the latest replay for which an event had a `wanted` value, or NO_VALUE
    wanted: Longs
    lead: int  # the event after which the next two apply
    renaming: int  # whether to exchange `one` and `other` in all events that aren't pinned
    redrawing: int  # whether to draw afresh ALL events, or the LOOSE ones, which aren't pinned
    begun: int  # whether the lead has come
    one: int
    other: int
    met: Longs  # the latest replay that met an event, and what that gave it
    new_values: Longs
    new_probs: Floats
    passed: Ints  # those events, in order
    passed_count: int
    fresh: int  # how many of them the world lacked
    sighted: int
    refused: int
    ratio: (
        float  # of the new world's odds to the old one's, in the events that weren't drawn afresh
    )
    likelihood: float  # of the choices that the seat saw made at random

    # For `worlds.py`.
    spoilt: int  # whether the last change didn't fit
    moves: Ints  # in this decision
    fails: Ints  # since it last moved
    patience: Ints  # the fails after which it counts as pinned
    blames: Ints  # the furthest sight that a change of it has spoilt
    telling: Ints  # whether it has spoilt a sight other than by taking a card that was seen
    likely: Ints  # the events that may well be free
    likely_count: int
    named: Lookup  # the values that the seat has been shown
    stuck: Floats
    exact: int  # while fresh deals fit often enough, the number of the next world
    deals: int
    care: int
    hopeless: int  # a bit for each seat whose fresh deals have failed
    stumped: int  # the same, for deals that keep what it has seen

    def __init__(self, luck: Luck) -> None:
        super().__init__(luck=luck, addresses=Lookup(), named=Lookup(), wrongs=Lookup())

    @outside
    def give_up(self) -> int:
        raise Trapped

    @outside
    def refuse(self) -> int:
        cause = (
            f"seat {self.seat} can't think fairly here: no other deal was found that fits what it "
            "has seen, though it has seen only something worked out from many results of chance"
        )
        raise RuleError(cause, fix="if it knows those results, `reveal` them themselves")


def event_at(w: Worlds, calls: int) -> int:
    """The next event of the replay. There is no event 0."""
    at = entry(w.addresses, blend(blend(calls, w.sighted), w.seat))
    if not w.addresses.values[at]:
        w.addresses.values[at] = new_event(w)
    first = w.addresses.values[at]
    event = first
    if w.met[first] == w.replay:
        if not w.nexts[w.lasts[first]]:
            event = new_event(w)
            w.nexts[w.lasts[first]] = event
        event = w.nexts[w.lasts[first]]
    w.lasts[first], w.met[event] = event, w.replay
    room(w.passed, w.passed_count + 1)
    w.passed[w.passed_count] = event
    w.passed_count += 1
    return event


def new_event(w: Worlds) -> int:
    w.count += 1
    size = w.count + 1
    room(w.nexts, size)
    room(w.lasts, size)
    room(w.whens, size)
    room(w.values, size)
    room(w.probs, size)
    room(w.hands, size)
    room(w.listed, size)
    room(w.free, size)
    room(w.changed, size)
    room(w.wanted, size)
    room(w.met, size)
    room(w.new_values, size)
    room(w.new_probs, size)
    room(w.moves, size)
    room(w.fails, size)
    room(w.patience, size)
    room(w.blames, size)
    room(w.telling, size)
    room(w.likely, size)
    w.nexts[w.count], w.probs[w.count], w.fails[w.count], w.blames[w.count] = 0, 0.0, 0, 0
    w.whens[w.count], w.telling[w.count] = w.sighted, 0
    return w.count


def set_free(w: Worlds, event: int) -> None:
    if w.listed[event] != w.decision:
        w.listed[event], w.moves[event], w.patience[event] = w.decision, 0, 0
        w.free[w.free_count] = event
        w.free_count += 1


def is_pinned(w: Worlds, event: int) -> int:
    return 1 if w.patience[event] and w.fails[event] >= w.patience[event] else 0


def value_wanted(w: Worlds, event: int) -> int:
    """For a free event. NO_VALUE if it is to be drawn afresh."""
    w.begun |= 1 if event == w.lead else 0
    if w.probs[event] == 0.0:
        w.fresh += 1
        return NO_VALUE
    if w.changed[event] == w.replay:
        return w.wanted[event]
    value = w.values[event]
    if w.begun and w.redrawing > is_pinned(w, event):
        return NO_VALUE
    if w.begun and w.renaming and (value == w.one or value == w.other) and not is_pinned(w, event):
        return w.one ^ w.other ^ value
    return value


def came(w: Worlds, event: int, value: int, prob: float, kept: int) -> int:
    """Gives whether the replay is to go on."""
    w.new_values[event], w.new_probs[event] = value, prob
    if kept:
        w.ratio *= prob / w.probs[event]
    elif event == w.lead and w.renaming:
        w.one, w.other = w.values[event], value
    w.refused = 1 if prob == 0.0 else 0
    return 1 - w.refused


def hook(w: Worlds, game: Game, what: int, count: int) -> int:
    if what == SHOWN and game.mode == DEALT:
        for i in range(count):
            if w.sighted == w.sight_count or w.sights[w.sighted] != game.values[i]:
                known, start, w.refused = w.wrongs.count, w.sighted - i, SEEN_OTHERWISE
                if entry(w.wrongs, blend(start, game.values[count - 1])) == known:
                    w.variety[start] += 1
                return 0
            w.sighted += 1
    elif what == SHOWN:
        room(w.sights, w.sighted + count)
        room(w.starts, w.sighted + count)
        for i in range(count):
            w.sights[w.sighted + i], w.starts[w.sighted + i] = game.values[i], w.sighted
        w.sighted += count
    elif what == CAME:
        for i in range(count):
            event = event_at(w, game.calls)
            came(w, event, game.values[i], 1.0, 0)
    else:
        return deal(w, game, what, count)
    return 1


def deal(w: Worlds, game: Game, what: int, count: int) -> int:
    total, hand = 0.0, 0
    for kind in range(0 if what == NUMBERS else game.kinds):
        total += game.weights[kind]
    for n in range(count):
        event = event_at(w, game.calls)
        hand = hand if hand and what != ORDER else event
        w.hands[event] = hand
        set_free(w, event)
        wanted = value_wanted(w, event)
        if what == NUMBERS:
            pick = wanted - game.values[0] & BITS
            pick = below(w.luck, game.kinds) if wanted == NO_VALUE else pick
            value, prob = (
                game.values[0] + pick & BITS,
                1.0 / game.kinds if pick < game.kinds else 0.0,
            )
        else:
            value = game.values[weighted(w, game, total)] if wanted == NO_VALUE else wanted
            pick, prob = 0, 0.0
            for kind in range(game.kinds - 1, -1, -1):
                if game.values[kind] == value and game.weights[kind] > 0.0:
                    pick, prob = kind, prob + game.weights[kind] / total
            if what != FACES:
                game.weights[pick] -= 1.0
                total -= 1.0
        if not came(w, event, value, prob, 0 if wanted == NO_VALUE else 1):
            return 0
        game.picks[n] = pick
    return 1


def weighted(w: Worlds, game: Game, total: float) -> int:
    left, pick = fraction(w.luck) * total, 0
    for kind in range(game.kinds):
        if game.weights[kind] > 0.0 and left >= 0.0:
            pick, left = kind, left - game.weights[kind]
    return pick


def is_logged(game: Game, person: int) -> int:
    """Whether a will decides this OFFER, as against a hunch or the stream."""
    return 1 if game.games or game.seat == person else 0


def choice(w: Worlds, game: Game) -> int:
    """The option that this world takes, or -1 if it can't go on.

    A seat that thinks may have taken any option. One that doesn't plays as the rules say.
    """
    hidden = 1 if game.secret and game.seat != w.seat else 0
    logged = is_logged(game, w.person)
    if hidden and not logged and game.hunch >= 0:
        return game.hunch
    event = event_at(w, CHOICES + 2 * game.seat + hidden)
    wanted, option = w.values[event], -1
    if hidden:
        w.hands[event] = event
        set_free(w, event)
        wanted = value_wanted(w, event)
    elif w.probs[event] == 0.0:
        return -1
    for i in range(game.options):
        option = i if game.labels[i] == wanted else option
    option = below(w.luck, game.options) if wanted == NO_VALUE else option
    if option < 0 or (not logged and game.hunch >= 0 and option != game.hunch):
        return -1
    prob = 1.0 / game.options if hidden or (not logged and game.hunch < 0) else 1.0
    w.likelihood *= 1.0 if hidden else prob
    came(w, event, game.labels[option], prob, 0 if wanted == NO_VALUE else 1)
    return option


def prepare(w: Worlds) -> None:
    """For a replay that changes nothing yet."""
    w.replay += 1
    w.lead, w.renaming, w.redrawing, w.begun, w.one, w.other = 0, 0, 0, 0, 0, 0
    w.passed_count, w.fresh, w.sighted, w.refused, w.ratio, w.likelihood = 0, 0, 0, 0, 1.0, 1.0


def fits(w: Worlds, game: Game) -> int:
    """Replay. Gives whether the seat comes to its choice having seen just what it has."""
    game.start(0)
    game.mode, game.viewer, game.beyond = DEALT, w.seat, 0
    stop = game.go(0)
    while stop == OFFER:
        if game.seat == w.seat and w.sighted == w.sight_count:
            return 1 if view(game, w.seat) == w.view else 0
        option = choice(w, game)
        if option < 0:
            return 0
        stop = game.go(option)
    if stop == TRAPPED and not w.refused:
        w.give_up()
    return 0


def adopt(w: Worlds, game: Game) -> None:
    """Make the replay that has just fitted the world, and keep a copy of its game."""
    for n in range(w.passed_count):
        event = w.passed[n]
        if w.probs[event] > 0.0 and w.values[event] != w.new_values[event]:
            w.moves[event], w.fails[event] = w.moves[event] + 1, 0
    for n in range(w.present_count):
        w.probs[w.present[n]] = 0.0
    room(w.present, w.passed_count)
    for n in range(w.passed_count):
        event = w.passed[n]
        w.present[n], w.values[event], w.probs[event] = (
            event,
            w.new_values[event],
            w.new_probs[event],
        )
    w.present_count = w.passed_count
    game.save(WORLD)


@record
class Story(KernelRecord):
    """A real game so far: where its stream began, and the options taken that are logged."""

    state: int
    person: int  # the seat that one has taken, or -1
    made: Ints
    count: int


def retell(w: Worlds, game: Game, story: Story) -> None:
    """Make the real game the world, and list what the seat has seen of it."""
    for n in range(w.present_count):
        w.probs[w.present[n]] = 0.0
    w.present_count, w.free_count, w.decision, made = 0, 0, w.decision + 1, 0
    w.person = story.person
    prepare(w)
    game.start(story.state)
    game.mode, game.viewer, game.beyond = NOTED, w.seat, 0
    stop = game.go(0)
    while stop == OFFER and not (is_logged(game, w.person) and made == story.count):
        logged = is_logged(game, w.person)
        hidden = 1 if game.secret and game.seat != w.seat else 0
        option = story.made[made] if logged else game.hunch
        if option < 0:  # it is the stream's pick, which only a step ahead shows
            game.save(WORLD)
            game.mode, game.viewer = 0, -1
            game.go(AT_RANDOM)
            option = game.taken
            game.restore(WORLD)
            game.mode, game.viewer = NOTED, w.seat
        if logged or game.hunch < 0 or not hidden:
            came(w, event_at(w, CHOICES + 2 * game.seat + hidden), game.labels[option], 1.0, 0)
        made += logged
        stop = game.go(option if logged else AT_RANDOM)
    if stop != OFFER:
        w.give_up()
    w.sight_count, w.view = w.sighted, view(game, w.seat)
    clear(w.wrongs)
    room(w.variety, w.sight_count + 1)
    for n in range(w.sight_count + 1):
        w.variety[n] = 0
    adopt(w, game)
