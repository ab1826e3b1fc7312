"""A solved cell's situations as columns, for a reader."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sweep.engines.exact.state.states import Codes
from sweep.engines.interface import Declined
from sweep.engines.kernels.compiled import run
from sweep.engines.kernels.shared_memory import Floats, Ints, KernelRecord, record, room
from sweep.engines.paused.game import CHANCE, LEAN, REAL, TURN, WORLD, Game
from sweep.engines.play.best import drive, shown_as
from sweep.engines.play.components import aim_of, sign_of
from sweep.engines.play.following import visits
from sweep.engines.play.graph import DOOMED, Graph, add_start, expand_up_to
from sweep.engines.play.numbering import Numbering, known, number, take_up
from sweep.engines.play.policy import tie, tie_count
from sweep.engines.play.rounds import follow_opening, unfold_all, vertex_in
from sweep.errors import RuleError
from sweep.rules.values.describing import in_full
from sweep.stats import bins

NO_END = float("inf")  # as the worth of an option after which the game can't be ended
# With more situations than the first in its rounds, a game is listed as far as the second goes.
MOST_LISTED, OPENING = 3_000_000, 500_000


@dataclass(frozen=True)
class CodedColumn:
    """Row i holds `values[codes[i]]`. A value is a number, a flag, None or text."""

    codes: Codes
    values: list[Any]

    @staticmethod
    def of(codes: Codes, values: Sequence[Any]) -> "CodedColumn":
        """With one code for each distinct value."""
        numbers: dict[tuple[bool, Any], int] = {}
        new = [numbers.setdefault((type(x) is bool, x), len(numbers)) for x in map(plain, values)]
        return CodedColumn(np.array(new, np.intp)[codes], [value for _, value in numbers])

    @staticmethod
    def joined(parts: Sequence["CodedColumn"]) -> "CodedColumn":
        offsets = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [part.codes + offset for part, offset in zip(parts, offsets, strict=False)]
        return CodedColumn.of(np.concatenate(codes), [x for part in parts for x in part.values])


@dataclass(frozen=True)
class Choice:
    """One `choose`. It has a row for each situation, and from `options` on, for each option there.

    `values` are to the seat that decides, and leave out what is already in the `earned` variables.
    An option after which the game can't be ended has the value nan.
    """

    line: int
    earned: list[str]
    variables: dict[str, CodedColumn]
    seats: Codes
    reached: bins.Floats
    taken: Codes  # the row of the first of the best options
    options: CodedColumn
    situations: Codes
    values: bins.Floats
    best: bins.Mask
    mix: bins.Floats | None = None  # with secrets, how often each option is taken
    among: int = 0  # the situations in all the game's rounds, if these are only its opening's

    @property
    def shares(self) -> bins.Floats:
        if self.mix is not None:
            return self.mix
        ties = np.bincount(self.situations, self.best).clip(1)
        return np.asarray(self.best / ties[self.situations])


@record
class Listing(KernelRecord):
    """The turns at one stop: a row of `width` codes for each, and then its options."""

    solved: Graph
    game: Game
    width: int
    parts: Numbering
    count: int
    vertices: Ints
    codes: Ints
    sizes: Ints
    rows: int
    options: Ints
    worths: Floats
    tied: Ints


def weigh(out: Listing, v: int) -> None:
    """Add a row for each option of a turn."""
    g, game = out.solved, out.game
    take_up(g.states, game, v, g.which)
    game.go(0)
    count, first, aim = game.options, out.rows, aim_of(g, game.seat)
    out.rows += count
    room(out.options, out.rows)
    room(out.worths, out.rows)
    room(out.tied, out.rows)
    for option in range(count):
        out.options[first + option] = number(out.parts, game, game.write_part(-1 - option))
    game.save(REAL)
    for option in range(count):
        game.restore(REAL)
        game.go(option)
        to = known(g.states, game, game.write_key(g.which))
        worth = g.values[to * (2 * g.aims + 1) + 2 * aim] + (
            game.gains[aim] if aim < game.width else 0.0
        )
        out.worths[first + option] = (
            NO_END if g.marks[to] == DOOMED else sign_of(g, g.seats[v]) * worth
        )
    for n in range(0 if g.marks[v] == DOOMED else tie_count(g.policy, v)):
        out.tied[first + tie(g.policy, v, n)] = 1


def list_turns(out: Listing, place: int) -> None:
    g, game = out.solved, out.game
    for v in range(g.states.count):
        if g.seats[v] >= 0:
            take_up(g.states, game, v, g.which)
        if g.seats[v] >= 0 and game.place == place:
            room(out.vertices, out.count + 1)
            room(out.sizes, out.count + 1)
            room(out.codes, (out.count + 1) * out.width)
            for n in range(out.width):
                out.codes[out.count * out.width + n] = number(out.parts, game, game.write_part(n))
            before = out.rows
            weigh(out, v)
            out.vertices[out.count], out.sizes[out.count] = v, out.rows - before
            out.count += 1
            if out.count % 4096 == 0:
                game.poll()


def count_reach(g: Graph, solved: Graph) -> None:
    """From the graph of the game as it is played, the average visits to each solved vertex."""
    room(solved.reach, solved.states.count)
    for v in range(solved.states.count):
        solved.reach[v] = 0.0
    for v in range(g.states.count):
        if g.seats[v] >= 0:
            take_up(g.states, g.game, v, g.which)
            own = known(solved.states, g.game, g.game.write_key(solved.which))
            if own >= 0:
                solved.reach[own] = g.reach[v]


def option_values(solved: Graph, game: Game, situation: int) -> list[float]:
    """The aim after each option at the game's OFFER, with what has been earned so far."""
    vertex = run(vertex_in, solved, situation) if solved.policy.folded else situation
    game.save(WORLD)
    game.write_key(LEAN)
    aim, sign = aim_of(solved, game.seat), sign_of(solved, game.seat)
    earned, pausing = sign * game.gains[aim] if aim < game.width else 0.0, game.pausing
    game.pausing, game.recording = CHANCE | TURN, solved.which != LEAN
    run(weigh, out := Listing(solved=solved, game=game, parts=Numbering()), vertex)
    game.restore(WORLD)
    game.pausing, game.recording = pausing, 1
    return [earned + x if x != NO_END else float("nan") for x in out.worths[: out.rows]]


def choices_of(solved: Graph) -> list[Choice]:
    """Each `choose` that some play meets. Raises RuleError."""
    game, setting = solved.game, solved.game.setting
    played = Graph(game, solved.which, setting.limits, solved.policy, solved.outcomes)
    run(add_start, played)
    among = solved.policy.folded * (solved.policy.folded > MOST_LISTED)
    if among:
        drive(game, follow_opening, played, solved, solved.states.count + OPENING)
    else:
        if solved.policy.folded:
            drive(game, unfold_all, solved)
        drive(game, expand_up_to, played, 0, solved.states.count)
    try:
        visits(played)
    except Declined as declined:
        raise RuleError(declined.cause, fix=declined.fix) from None
    drive(game, count_reach, played, solved)
    del played
    places: dict[tuple[int, int], list[Choice]] = defaultdict(list)
    for place, stop in enumerate(setting.stops):
        if stop.role == "turn" and (choice := _choice(solved, place)):
            places[stop.line, stop.column].append(replace(choice, among=among))
    return [one for _, some in sorted(places.items()) for one in some]


def _choice(solved: Graph, place: int) -> Choice | None:
    game, stop = solved.game, solved.game.setting.stops[place]
    names = stop.keys[LEAN]
    out = Listing(solved=solved, game=game, width=len(names), parts=Numbering())
    drive(game, list_turns, out, place)
    if not out.count:
        return None
    vertices, sizes = (np.array(x[: out.count], np.intp) for x in (out.vertices, out.sizes))
    codes = np.array(out.codes[: out.count * out.width], np.intp).reshape(out.count, out.width)
    situations, starts = np.repeat(np.arange(out.count), sizes), np.cumsum(sizes) - sizes

    def column(found: Codes, value: Any) -> CodedColumn:
        _, rows, own = np.unique(found, return_index=True, return_inverse=True)
        return CodedColumn.of(own, list(map(value, rows.tolist())))

    def variable(name: str, row: int) -> Any:
        run(take_up, solved.states, game, int(vertices[row]), solved.which)
        return game.variables([name]).get(name)

    def option(row: int) -> Any:
        run(take_up, solved.states, game, int(vertices[situations[row]]), solved.which)
        game.go(0)
        return game.offered()[row - starts[situations[row]]]

    variables: dict[str, CodedColumn] = {}
    for at, name in enumerate(names):
        if written := shown_as(name):
            own = column(codes[:, at], lambda row, name=name: variable(name, row))
            while written in variables and not _same(variables[written], own):
                written += "'"  # another function's variable of the same name
            variables[written] = own
    worths, best = np.array(out.worths[: out.rows]), np.array(out.tied[: out.rows], np.bool_)
    return Choice(
        stop.line,
        sorted({shown_as(name) for name, own in stop.added.items() if own} - {""}),
        dict(sorted(variables.items())),
        np.frombuffer(solved.seats, np.int32)[vertices].astype(np.intp),
        np.frombuffer(solved.reach)[vertices],
        np.minimum.reduceat(
            np.where(best, np.arange(out.rows), (starts + sizes - 1)[situations]), starts
        ),
        column(np.array(out.options[: out.rows], np.intp), option),
        situations,
        np.where(worths == NO_END, np.nan, worths),
        best,
    )


def _same(a: CodedColumn, b: CodedColumn) -> bool:
    both = CodedColumn.joined([a, b]).codes
    return bool((both[: len(a.codes)] == both[len(a.codes) :]).all())


def plain(value: Any) -> Any:
    return value if isinstance(value, (int, float, str, type(None))) else in_full(value)
