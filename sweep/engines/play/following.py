"""The records of a game as it is played: the chance of each of its ends, by a Markov chain."""

import ast
import math
from collections import defaultdict
from contextlib import suppress

import numpy as np

from sweep.engines.exact.solve.accuracy import RELATIVE, moment_errors, rate_error, vouched
from sweep.engines.exact.solve.prizes import prize_of
from sweep.engines.exact.solve.readings import in_order
from sweep.engines.interface import Declined, Solution
from sweep.engines.kernels.compiled import run
from sweep.engines.paused.game import WHOLE, Game
from sweep.engines.play.best import drive
from sweep.engines.play.components import visit, walk
from sweep.engines.play.graph import (
    DONE,
    ENDED,
    NEW,
    Graph,
    TooLarge,
    add_start,
    expand_up_to,
)
from sweep.engines.play.numbering import Numbering, take_up
from sweep.engines.play.policy import Policy
from sweep.engines.recording import Channel, Recorder
from sweep.graphs import reachable
from sweep.model.keys import check_keys
from sweep.model.records import recorded_names
from sweep.rules.core import is_number
from sweep.stats.bins import Floats

FIRST_VERTICES = 2000
SHORT_GAME = 60  # stops
MAX_REMAINDER = 1e-15
MOST_FOLLOWED = 50_000_000  # which would take several gigabytes


def records_of(solved: Graph) -> Solution:
    """It uses the graph up. Raises Declined if they can only be sampled."""
    if solved.keeping:
        solved.empty("values")  # which makes room for the visits
        return _read(solved, visits(solved))
    if (size := solved.states.count + solved.policy.folded) > MOST_FOLLOWED:
        raise Declined(f"its records would have to follow {size:,} situations")
    return followed(solved.game, solved.policy, 2 * size)


def followed(game: Game, policy: Policy, size: int = 0) -> Solution:
    """Explore whole states under the policy, further and further if they have no end."""
    setting, model = game.setting, game.setting.model
    prizes = {
        x.name: prize_of(model.played.analysis, setting.inputs, x.variable) for x in model.records
    }
    graph, solution, done = Graph(game, WHOLE, setting.limits, policy), None, 0
    size += FIRST_VERTICES
    run(add_start, graph)
    with suppress(TooLarge):
        while done < graph.states.count:
            drive(game, expand_up_to, graph, done, size)
            done, size = min(size, graph.states.count), 2 * size
            solution = _read(graph, visits(graph))
            errors = (x for n in (1, 2) for x in moment_errors(model.series, solution, n, prizes))
            if solution.remainder < MAX_REMAINDER and (
                max([rate_error(model.series, solution), *errors]) < RELATIVE
            ):
                break
    if solution is None or solution.remainder > MAX_REMAINDER:
        cause = (
            f"its records take more states than `limits.states` allows ({setting.limits.states:,})"
        )
        raise Declined(cause, fix="record less, or raise that limit")
    return vouched(model.series, solution, prizes)


def every_way(game: Game, work: int, vertices: int) -> Solution:
    """For a game that has no choice, and always ends. Raises Declined."""
    graph = Graph(game, WHOLE, game.setting.limits, Policy(states=Numbering(), which=WHOLE))
    graph.work = graph.next_poll = work
    graph.vertices = vertices
    try:
        run(add_start, graph)
        drive(game, expand_up_to, graph, 0, vertices + 2)
    except TooLarge:
        raise Declined("the game has too many ways to go") from None
    return vouched(game.setting.model.series, _read(graph, visits(graph)), {})


def visits(graph: Graph) -> Floats:
    """The average number of times that a game comes to each vertex. Raises Declined."""
    count = graph.states.count
    if graph.policy.mixes.count and (found := _visits_if_short(graph)) is not None:
        return found
    if graph.following:
        ended = np.frombuffer(graph.seats, np.int32, count) == ENDED
        np.frombuffer(graph.marks, np.int32, count)[:] = np.where(ended, DONE, NEW)
        graph.keeping = 1
        drive(graph.game, walk, graph, 0)
    if not drive(graph.game, visit, graph):
        cause = "as it is played, this game ends too slowly to follow"
        raise Declined(cause, fix="cap the turns, or raise `limits.states`")
    return np.frombuffer(graph.reach, count=count).copy()


def _visits_if_short(graph: Graph) -> Floats | None:
    """A game with secrets is seldom long, and this saves it seconds of compiling on a first run."""
    count = graph.states.count
    sources = np.repeat(np.arange(count), np.subtract(graph.lasts[:count], graph.firsts[:count]))
    targets, probs = np.array(graph.targets[: graph.edges]), np.array(graph.probs[: graph.edges])
    coming, found = np.eye(1, count)[0], np.zeros(count)
    for _ in range(SHORT_GAME):
        found += coming
        if not (coming := np.bincount(targets, coming[sources] * probs, count)).any():
            return found
    return None


def _read(graph: Graph, reach: Floats) -> Solution:
    game, model = graph.game, graph.game.setting.model
    seats, firsts, lasts = (
        np.frombuffer(x, np.int32, len(reach)) for x in (graph.seats, graph.firsts, graph.lasts)
    )
    ends, cuts = (
        np.flatnonzero(where & (reach > 0)).tolist()
        for where in (seats == ENDED, (seats != ENDED) & (firsts == lasts))
    )
    total, remainder = math.fsum(reach[ends + cuts]), math.fsum(reach[cuts])
    recorder, names = Recorder(model.records), recorded_names(model.records)
    shares: dict[Channel, dict[float, float]] = defaultdict(lambda: defaultdict(float))
    for end in ends:
        run(take_up, graph.states, game, end, WHOLE)
        for channel, value in recorder.read(game.variables(names)):
            shares[channel][value] += float(reach[end]) / total
    keys = [channel for channel in shares if not isinstance(channel, int)]
    for number, series in enumerate(model.series):
        check_keys(series.record.name, [key for owner, key in keys if owner == number])
    found = [in_order(shares[channel]) for channel in (*range(len(model.series)), *keys)]
    proven = [(True, True)] * len(found)
    if cuts:
        proven = [
            (_is_least(graph, cuts, x.record.variable, one[0]), False)
            for x, one in zip(model.series, found, strict=False)
        ]
        proven += [(False, False)] * len(keys)
    values, probs = (tuple(one[side] for one in found) for side in (0, 1))
    return Solution(values, probs, tuple(proven), remainder, tuple(keys))


def _is_least(graph: Graph, cuts: list[int], name: str, seen: Floats) -> bool:
    """Whether this is a count that only goes up, and has passed its least in every game cut off."""
    rules, game, places = graph.game.setting.rules, graph.game, set()
    for vertex in cuts:
        run(take_up, graph.states, game, vertex, WHOLE)
        places.add(rules.stops[game.place])
        live = name in rules.live[rules.stops[game.place]]
        count = game.variables([name] * live).get(name)
        if not (isinstance(count, (int, float)) and len(seen) and count >= seen[0]):
            return False
    later = reachable(places, lambda at: rules.blocks[at].nexts)
    nodes = [node for at in later for node in rules.analysis.code(rules.blocks[at].code)]
    adding = (x for x in nodes if isinstance(x, ast.AugAssign) and isinstance(x.op, ast.Add))
    rising = {x.target for x in adding if is_number(x.value)}
    named = (x for x in nodes if isinstance(x, ast.Name) and x.id == name)
    return all(x in rising for x in named if isinstance(x.ctx, ast.Store))
