"""One cell's best play, face up: what each seat takes in each situation."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np

from sweep.engines.exact.solve.prizes import prize_of
from sweep.engines.interface import Declined, Trapped
from sweep.engines.kernels.compiled import Kernel, run, run_long
from sweep.engines.kernels.shared_memory import KernelRecord
from sweep.engines.paused.game import CHANCE, LEAN, REAL, TURN, WHOLE, Game
from sweep.engines.paused.setting import Setting
from sweep.engines.play import components, cycles
from sweep.engines.play.graph import DOOMED, Graph, Mixed, Restart, TooLarge, add_start
from sweep.engines.play.numbering import take_up
from sweep.engines.play.outcomes import Odometer, begin, move_on
from sweep.engines.play.rounds import Rounds, Unsuited, solve_from
from sweep.errors import RuleError
from sweep.rules.core import as_written
from sweep.rules.runtime.aims import AIM
from sweep.rules.values.describing import in_full

FIRST_HORIZON = 24.0
TOLERANCE = 1e-18  # beside the largest number that the rules can pay
SAMPLED = 300  # situations, to say what makes a game large
MIXED = "one cell can't mix `think` with solved choices; give every `choose` a `think=`, or none"
MIXED_FORMS = "`aim` is a list in some games, and a number or a longer list in others"

_CAP = "give it a way to end, such as a cap on the turns"
_FAILURES = {
    cycles.UNBOUNDED: "`aim` has no bound: a seat gains without end by keeping the game going; "
    + _CAP,
    cycles.UNSETTLED: "with an aim for each seat, a game in which several seats choose and that "
    "can return to a situation may have no settled best play; cap the turns, give two opposed "
    "seats one `aim`, or let the seats `think`",
    cycles.STALLED: "best play never ends this game: a seat would rather go on for ever than "
    f"lose; {_CAP}",
    cycles.TOO_SLOW: "this game ends too slowly to solve within `limits.states`; cap the turns, "
    "raise that limit, or let the seat `think`",
}


def drive(game: Game, kernel: Kernel, *args: KernelRecord | int) -> int:
    """Run a kernel that may take long."""
    return run_long(game.setting.halted.set, kernel, *args)


def best_play(setting: Setting, for_records: bool = True) -> Graph:
    """The solved graph. Raises Trapped, or RuleError if the cell has no best play.

    Where the records need no more than the seats do, the graph's own ends hold them.
    """
    if for_records and setting.is_lean:
        try:
            return _Solver(setting, WHOLE).solved()
        except _RulesFailed:
            pass  # a record may fail only after options that are never taken
    return _Solver(setting, LEAN).solved()


class _RulesFailed(RuleError):
    """As against the game's having no best play."""


class _Solver:
    """It starts again on learning the aim's form or its range, or that it must look further."""

    def __init__(self, setting: Setting, which: int) -> None:
        self.setting, self.which, self.game = setting, which, setting.game()
        prize = prize_of(setting.model.played.analysis, setting.inputs, AIM)
        self.known = {"least": cycles.HUGE, "most": -cycles.HUGE, "opposed": 1, "aims": 1}
        self.known |= {"horizon": FIRST_HORIZON, "tolerance": TOLERANCE / max(1.0, prize.size)}
        self.by_rounds = which == LEAN and any(stop.round.part for stop in setting.stops)

    def solved(self) -> Graph:
        graph = self.walked()
        if graph.status == cycles.STALLED or graph.judged > 1:
            # Halfway between the best and worst ends is known only once all of them are.
            whole = self.walked(judged=-1) if graph.status else graph
            self.known |= {name: getattr(whole, name) for name in ("least", "most", "total")}
            graph = whole = self.walked()
        if graph.status:
            raise RuleError(_FAILURES[graph.status], self.line(graph, graph.blamed))
        if graph.marks[0] == DOOMED:
            cause = "however the seats choose, some games go on forever"
            raise RuleError(cause, self.line(graph, 0), _CAP)
        if graph.cuts and self.is_blind(graph):
            cause = "`aim` is so large in its rarest games that it may have no mean"
            raise RuleError(cause, fix="cap it with min(...)")
        for name in ("path", "cursors", "lows", "heights", "rarities", "gains"):
            graph.empty(name)
        return graph

    def is_blind(self, graph: Graph) -> bool:
        rows = np.frombuffer(graph.values, count=graph.states.count * (2 * graph.aims + 1))
        rows = rows.reshape(graph.states.count, -1)
        return bool(rows[0, -1] * rows[:, 1:-1:2].max() > 1e-12 * rows[0, 1:-1:2].max() > 0)

    def walked(self, **more: int) -> Graph:
        while True:
            graph = Graph(self.game, self.which, self.setting.limits)
            for name, value in (self.known | more | {"keeping": 1}).items():
                setattr(graph, name, value)
            graph.keeping = self.which == WHOLE
            try:
                with self.explained(graph):
                    run(add_start, graph)
                    if self.by_rounds:
                        self.solve_rounds(graph)
                    else:
                        drive(self.game, components.walk, graph, 0)
            except Unsuited:
                self.by_rounds = False
                continue
            except Restart:
                if graph.entries:
                    raise RuleError(MIXED_FORMS, fix="use one form") from None
                self.known |= {"entries": self.game.entries, "aims": max(self.game.entries, 1)}
                continue
            if graph.status != components.BLIND:
                return graph
            self.known["horizon"] *= 2

    def solve_rounds(self, graph: Graph) -> None:
        try:
            drive(self.game, solve_from, Rounds(graph), 0, 0, 0)
        except (Trapped, RuleError):
            raise Unsuited from None  # only the walk can tell the way to a fault
        graph.horizon = cycles.HUGE  # all chance has an end, so `unfold` need cut none off
        graph.situations += graph.policy.folded

    @contextmanager
    def explained(self, graph: Graph) -> Iterator[None]:
        try:
            yield
        except Mixed:
            raise RuleError(MIXED, self.setting.stops[self.game.place].line) from None
        except Trapped:
            raise Trapped(_ways_taken(graph)) from None
        except TooLarge as error:
            raise self.too_large(graph, error.args[0]) from None
        except Declined as declined:
            line = declined.line or self.setting.stops[self.game.place].line
            fix = (
                f"{declined.fix}, or let the seat `think`"
                if declined.fix
                else "let the seat `think`"
            )
            raise RuleError(declined.cause, line, fix) from None
        except RuleError as error:
            blamed = error.line or (self.line(graph, -1) if graph.highest else None)
            raise _RulesFailed(error.message, blamed) from None

    def turns(self, graph: Graph) -> list[int]:
        return np.flatnonzero(
            np.frombuffer(graph.seats, np.int32, graph.states.count) >= 0
        ).tolist()

    def line(self, graph: Graph, vertex: int) -> int | None:
        """That of the turn at this vertex; for -1, of the highest seat's; or else of the first."""
        turns = self.turns(graph)
        if vertex < 0:
            turns = [v for v in turns if graph.seats[v] == graph.highest]
        if not turns:
            return None
        run(take_up, graph.states, self.game, vertex if vertex in turns else turns[0], self.which)
        return self.setting.stops[self.game.place].line

    def too_large(self, graph: Graph, what: str) -> RuleError:
        game, limits = self.game, self.setting.limits
        turns = self.turns(graph) if not self.by_rounds else list(range(1, graph.states.count))
        found: dict[str, set[str]] = {}
        for vertex in turns[:: len(turns) // SAMPLED + 1]:
            run(take_up, graph.states, game, vertex, self.which)
            names = filter(shown_as, self.setting.stops[game.place].keys[LEAN])
            for name, value in game.variables(names).items():
                found.setdefault(shown_as(name), set()).add(in_full(value))
        widest = sorted(found, key=lambda name: -len(found[name]))[:3]
        why = f"; its situations differ most in {', '.join(f'`{x}`' for x in widest)}" * bool(
            widest
        )
        return RuleError(
            f"this game is too large to solve: it has more {what} than `limits.states` allows "
            f"({limits.states:,}){why}",
            self.line(graph, turns[-1]) if turns else None,
            "let the seat think instead, as in `choose(options, think=200)`, or shrink the game, "
            "or raise `limits.states`",
        )


def _ways_taken(graph: Graph) -> list[int]:
    """The number of each edge from the start to the vertex that is being explored."""
    return [graph.cursors[n] - 1 - graph.firsts[graph.path[n]] for n in range(graph.depth - 1)]


def retrace(game: Game, ways: list[int]) -> None:
    """Try every way on from where a native game trapped. A fault there raises its RuleError."""
    outcomes, stop = Odometer(), CHANCE
    outcomes.listing(game)
    game.start(0)
    for wanted in (*ways, -1):
        turn, game.steps = stop == TURN and game.go(0), 0
        options = game.options
        game.save(REAL)
        begin(outcomes)
        for way in count():
            game.restore(REAL)
            stop = game.go(way)
            if way == wanted or not (way + 1 < options if turn else move_on(outcomes)):
                break


def shown_as(name: str) -> str:
    """A variable as the user wrote it, or "" if it is the front end's or the library's."""
    return "" if "/" in name else as_written(name)
