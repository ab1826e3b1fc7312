"""Mixed play as columns for a reader, by what each seat knows."""

from collections import defaultdict
from functools import cached_property, lru_cache
from math import inf
from typing import Any

import numpy as np

from sweep.engines.kernels.compiled import run
from sweep.engines.kernels.shared_memory import room
from sweep.engines.paused.game import LEAN, TURN
from sweep.engines.paused.python_game import PythonGame
from sweep.engines.play.best import shown_as
from sweep.engines.play.numbering import take_up
from sweep.engines.play.outcomes import Odometer, begin
from sweep.engines.play.paused_cells import PausedCell
from sweep.engines.play.secrets.parts import UNSURE, parts_of
from sweep.engines.play.secrets.solving import Mixing
from sweep.engines.play.secrets.subgames import View
from sweep.engines.play.situations import Choice, CodedColumn, plain
from sweep.rules.values.describing import display

PLAY, SIGHTS = "the play so far", "what it was shown"
AS_GOOD = 1e-9  # of the aim's size

Known = dict[str, Any]


def mixed_choices(solved: Mixing, cell: PausedCell) -> list[Choice]:
    """One for each `choose` and seat. The game must have been solved for `telling`."""
    teller, places = _Teller(solved, cell), defaultdict(list)
    for view in solved.views:
        stop = solved.game.setting.stops[view.place]
        places[stop.line, stop.column, view.seat].append(view)
    return [teller.choice(views) for _, views in sorted(places.items())]


class _Teller:
    def __init__(self, solved: Mixing, cell: PausedCell) -> None:
        self.solved, self.game, self.cell = solved, solved.game, cell
        self.variables = lru_cache(1 << 14)(self._variables)
        self.visits = solved.visits()

    def choice(self, views: list[View]) -> Choice:
        solved, stop = self.solved, self.game.setting.stops[views[0].place]
        rows, options = list(map(self.known, views)), list(map(self.options, views))
        stories = None
        for name in (PLAY, SIGHTS):  # for what it remembers, but no variable holds
            if len({repr(sorted(row.items())) for row in rows}) < len(rows):
                stories = stories or list(map(self.story, views))
                rows = [{name: x[name]} | row for row, x in zip(rows, stories, strict=True)]
        sizes = np.array(list(map(len, options)))
        starts, situations = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(views)), sizes)
        moves = [move for own in options for move in own]
        worths, shares = solved.worths[moves], solved.shares[moves]
        least = np.maximum.reduceat(worths, starts) - AS_GOOD * solved.forest.size
        return Choice(
            stop.line,
            sorted({shown_as(name) for name, own in stop.added.items() if own} - {""}),
            {
                name: CodedColumn.of(
                    np.arange(len(rows)), [row.get(name, "unknown") for row in rows]
                )
                for name in dict.fromkeys(name for row in rows for name in row)
            },
            np.full(len(views), views[0].seat),
            self.visits[[view.first for view in views]],
            starts,
            CodedColumn.of(np.arange(len(moves)), [x for own in options for x in own.values()]),
            situations,
            worths,
            (shares > 0) | (worths >= least[situations]),
            shares,
        )

    def _variables(self, state: int) -> Known:
        run(take_up, self.solved.states, self.game, state, LEAN)
        names = filter(shown_as, self.game.setting.stops[self.game.place].keys[LEAN])
        return self.game.variables(names)

    def known(self, view: View) -> Known:
        states, found, met = list(map(self.variables, view.states)), Known(), set[Any]()
        for name in states[0]:
            for path, value in parts_of(shown_as(name), [x.get(name) for x in states], met, inf):
                while value is not UNSURE and found.setdefault(path, plain(value)) != plain(value):
                    path += "'"  # another function's variable of the same name
        return found

    def options(self, view: View) -> dict[int, Any]:
        """By their moves, in the order in which they are offered."""
        run(take_up, self.solved.states, self.game, min(view.states), LEAN)
        self.game.go(0)
        moves = view.first + np.argsort(np.argsort(self.game.labels[: self.game.options]))
        return dict(zip(moves.tolist(), map(plain, self.game.offered()), strict=True))

    @cached_property
    def spare(self) -> PythonGame:
        game = self.cell.setting(False).game()
        assert isinstance(game, PythonGame)
        return game

    def story(self, view: View) -> Known:
        """What the seat has seen since all was last known, as one of its histories is replayed."""
        game, outcomes, steps, trail = self.spare, Odometer(), [], view.trail
        while trail:
            trail, step = trail
            steps.append(step)
        told: dict[str, list[str]] = {PLAY: [], SIGHTS: []}

        def reveal(value: Any, to: Any) -> bool:
            if to is None or view.seat in ([to] if isinstance(to, int) else to):
                told[SIGHTS].append(display(value))
            return False

        game.runtime.builtins["_reveal"] = reveal
        outcomes.listing(game)
        game.start(0)
        for step in reversed(steps):
            if step is None:
                told = {name: [] for name in told}
                continue
            if isinstance(step, tuple):
                begin(outcomes)
                room(outcomes.ways, len(step))
                for outcomes.forks, way in enumerate(step, 1):
                    outcomes.ways[outcomes.forks - 1] = way
            elif game.seat == view.seat or not game.secret:
                told[PLAY].append(str(plain(game.offered()[step])))
            if game.go(step if isinstance(step, int) else 0) == TURN:
                game.go(0)
        return {name: " then ".join(own) or "nothing" for name, own in told.items()}
