"""One cell's real games, a choice at a time or in batches, for one thread."""

import weakref
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from sweep.engines.interface import Trapped
from sweep.engines.kernels.compiled import run
from sweep.engines.paused.game import AT_RANDOM, OFFER, REAL, TRAPPED, Game
from sweep.engines.paused.setting import Setting
from sweep.engines.play import trials
from sweep.engines.play.best import MIXED, drive
from sweep.engines.play.graph import Mixed
from sweep.engines.play.paused_cells import PausedCell
from sweep.engines.play.secrets.solving import Mixing
from sweep.engines.play.situations import option_values
from sweep.engines.play.thinking import replays
from sweep.engines.play.thinking.replays import is_logged
from sweep.engines.play.thinking.tree_search import imagine, watch
from sweep.engines.play.trials import UNSOLVED, GameTable
from sweep.errors import RuleError, Runaway


class Decision(NamedTuple):
    """The position of the option taken, and if known each option's aim, as the seat sees it.

    With secrets, `shares` has how often the seat takes each option.
    """

    option: int
    values: Sequence[float] = ()
    shares: Sequence[float] = ()


class Unsolved(Exception):
    """The cell has now been solved, on another setting than this sitting's. Take that one."""


class Sitting:
    """Its methods raise RuleError, and if it is native, Trapped."""

    def __init__(self, cell: PausedCell, setting: Setting, person: int = -1) -> None:
        self.cell, self.game = cell, setting.game()
        self.table = GameTable(self.game, partial(Sitting._redo, weakref.proxy(self)))
        self.table.story.person = self.person = person
        self.game.attach(watch, self.table.search)
        self._spare: Game | None = None
        self._spare_at: object = None

    def solve(self) -> None:
        graph = self.cell.solved()
        if graph.game.setting is not self.game.setting:
            raise Unsolved(graph.game.setting)
        self.table.hold("policy", graph.policy)

    def decisions(
        self, state: int, made: list[Decision], valued: bool = False, hint: bool = False
    ) -> None:
        """Add to the logged decisions of a trial, up to its end or the person's next choice.

        With `hint`, add what the computer would take there too.
        """
        game, stop = self.game, self._replayed(self.begin(state), [x.option for x in made])
        while stop == OFFER and game.seat != self.person:
            made.append(self.advice(valued))
            stop = self._replayed(self.take(made[-1].option), [])
        if stop == OFFER and hint:
            if not game.games and game.hunch >= 0 and not game.face_up:
                game.games = 1  # too few to overrule the hunch, which then comes from a fair world
            made.append(self.advice(valued) if game.games else Decision(game.hunch))

    def _replayed(self, stop: int, made: list[int]) -> int:
        """Take these options, and go on to the next choice that is logged."""
        while stop == OFFER and (not (logged := is_logged(self.game, self.person)) or made):
            stop = self.take(made.pop(0) if logged else AT_RANDOM)
        return stop

    def begin(self, state: int) -> int:
        return self._going(trials.begin, state - (state >> 63 << 64))

    def take(self, option: int) -> int:
        return self._going(trials.take, option)

    def advice(self, valued: bool = True) -> Decision:
        """What the computer would take at this OFFER."""
        game, table = self.game, self.table
        if (option := self.call(trials.pick)) == UNSOLVED:
            self.solve()
            made = list(table.story.made[: table.story.count])  # again, to learn the situation
            stop = self._replayed(self.begin(table.story.state % (1 << 64)), made)
            assert stop == OFFER
            option = self.call(trials.pick)
        if not (valued and game.games and game.options > 1):
            return Decision(option)
        if game.games > 0:
            return Decision(option, table.search.sums[: game.options].tolist())
        if isinstance(solved := self.cell.solved(), Mixing):
            return Decision(option, *solved.advice(game))
        return Decision(option, option_values(solved, game, table.situation))

    def _going(self, kernel: object, word: int) -> int:
        if (stop := self.call(kernel, word)) == TRAPPED:
            raise Trapped
        return stop

    def call(self, kernel: object, *args: int) -> int:
        assert callable(kernel)
        game, search = self.game, self.table.search
        try:
            if kernel is trials.play_batch or (kernel is trials.pick and game.games > 0):
                return drive(game, kernel, self.table, *args)
            return run(kernel, self.table, *args)
        except Mixed:
            raise RuleError(MIXED, game.setting.stops[game.place].line) from None
        except RuleError as error:
            if error.line is None and search.highest:  # it is about the seats
                raise RuleError(error.message, self._line_of_choice()) from None
            if not search.imagining or error.line is None or isinstance(error, Runaway):
                raise
            message = f"in a game that a player thought through: {error.message}"
            raise RuleError(message, error.line) from None

    def _line_of_choice(self) -> int | None:
        lines = {stop.line for stop in self.game.setting.stops if stop.role == "offer"}
        return lines.pop() if len(lines) == 1 else None

    def _redo(self, option: int, seed: int) -> int:
        """Bring a Python game to where the imagined game starts, and imagine it there."""
        search, story = self.table.search, self.table.story
        if self._spare is None:
            self._spare = self.cell.setting(False).game()
            self._spare.attach(watch, search)
            self._spare.recording = 1
        spare, at = self._spare, (story.state, story.count, 0 if self.game.face_up else seed)
        if at != self._spare_at:
            if spare.face_up:
                spare.start(story.state)
                spare.mode = spare.beyond = 0
                made = list(story.made[: story.count])
                spare.go(0)
                while not (logged := is_logged(spare, self.person)) or made:
                    spare.go(made.pop(0) if logged else AT_RANDOM)
            else:
                replays.prepare(search.worlds)
                replays.fits(search.worlds, spare)
            spare.save(REAL)
            self._spare_at = at
        spare.restore(REAL)
        return imagine(search, spare, option, seed)
