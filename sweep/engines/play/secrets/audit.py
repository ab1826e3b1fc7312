"""What each seat is unsure of: the variables that differ among worlds which fit what it has seen.

It plays a few games at random, so it needs no solution, and works for a game of any size.
"""

import ast
import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from sweep.engines.interface import Declined, Trapped
from sweep.engines.kernels.luck import Luck, below, word
from sweep.engines.paused.game import AT_RANDOM, NOTED, OFFER, WHOLE
from sweep.engines.paused.program import paused
from sweep.engines.paused.python_game import PythonGame, PythonSetting
from sweep.engines.play.best import shown_as
from sweep.engines.play.paused_cells import PausedModel
from sweep.engines.play.secrets.parts import UNSURE, parts_of
from sweep.engines.play.thinking import replays, worlds
from sweep.engines.play.thinking.replays import Story, Worlds
from sweep.errors import RuleError
from sweep.rules.core import is_global
from sweep.rules.runtime.interpreter import line_now

GAMES = 30
# For rare secrets: games in which only a new mix of chance and `reveal`s gets a look.
MORE_GAMES, MORE_WORK = 1000, 10_000
WORK = 50_000  # in steps, results of chance and sights. Beyond it, only a new seat gets a look
LOOKS = 3  # at each `choose`, for each seat and stage of the game
REPLAY = 20  # the work of starting one
CHANGES = 20  # of each event, that a look tries
LOOK_WORK = 3000  # beyond which it tries only that many in all

State = dict[str, Any]


def unsure(model: PausedModel, inputs: Mapping[str, Any]) -> dict[int, list[str]]:
    """For each seat that chose. A game that fails counts as far as it got."""
    found: dict[int, set[str]] = defaultdict(set)
    with suppress(RuleError, Declined):
        rules = paused(model.model.played.analysis, model.recorded, face_up=False, solved=False)
        setting = PythonSetting(model.model, rules, inputs, model.limits, model.halted)
        auditor = _Auditor(setting)
        for number in range(GAMES + MORE_GAMES):
            auditor.work = min(auditor.work, MORE_WORK) if number == GAMES else auditor.work
            if auditor.work < 0:
                break
            with suppress(RuleError, Declined, Trapped):
                for seat, names in auditor.play(number >= GAMES):
                    found[seat] |= names
    return {seat: sorted(_outermost(found[seat])) for seat in sorted(found)}


def _outermost(names: set[str]) -> Iterator[str]:
    names = {re.sub(r"(?<=])\[\d+]$", "", name) for name in names}  # a hand, and not each card
    return (x for x in names if not any(x.startswith((f"{y}.", f"{y}[")) for y in names))


class _Auditor:
    def __init__(self, setting: PythonSetting) -> None:
        self.setting, self.luck, self.looks = setting, Luck(), Counter[object]()
        self.real, self.other = PythonGame(setting), PythonGame(setting)
        self.work, self.lines = WORK, Counter[int]()  # of this game's chance and `reveal`s
        self.real.attached = partial(self._noted, lambda *_: 1)
        builtins = self.real.runtime.builtins
        builtins["_reveal"] = partial(self._noted, builtins["_reveal"])

    def _noted(self, function: Callable[..., Any], *args: Any) -> Any:
        self.lines[line_now()] += 1
        return function(*args)

    def play(self, for_rare: bool) -> Iterator[tuple[int, set[str]]]:
        game, story, made = self.real, Story(state=word(self.luck), person=-1), list[int]()
        game.start(story.state)
        game.mode, self.lines = NOTED, Counter()
        stop = game.go(0)
        while stop == OFFER and self.work > -WORK:
            number = len(made)
            stage = game.seat, game.place, number if number < 8 else 8 + number.bit_length()
            due = self.looks[stage] < LOOKS if self.work > 0 else not self.looks[game.seat]
            mix = game.seat, frozenset(self.lines.items())
            if game.games and (due or (for_rare and self.work > 0 and not self.looks[mix])):
                self.looks.update([stage, game.seat, mix])
                story.count = number
                story.hold("made", np.array(made, np.int32))
                yield game.seat, self._doubts(list(self._worlds(story)))
            made += [below(self.luck, game.options)] * bool(game.games)
            stop = game.go(made[-1] if game.games else AT_RANDOM)
            self.work -= 1
        self.work -= game.steps

    def _worlds(self, story: Story) -> Iterator[State]:
        """The real one, and others. They needn't be fair, but only to fit."""
        w, game = Worlds(self.luck), self.other
        game.seat, game.options = self.real.seat, self.real.options
        game.attach(replays.hook, w)
        worlds.recall(w, game, story)
        yield dict(game.state)
        steps = game.steps
        work = REPLAY + steps + w.passed_count + w.sighted
        first, left = word(self.luck), max(CHANGES * work, LOOK_WORK)
        worlds.list_likely(w)
        for n in range(CHANGES * w.free_count):
            likely = n % 2 and w.likely_count
            lead = worlds.any_likely(w) if likely else w.free[(first + n // 2) % w.free_count]
            if worlds.step(w, game, lead):
                spent = REPLAY + w.passed_count + w.sighted + (steps * w.sighted // w.sight_count)
                self.work, left = self.work - spent, left - spent
                yield from [] if w.spoilt else [dict(game.state)]
                if left < 0:
                    return

    def _doubts(self, states: list[State]) -> set[str]:
        stop, found, met = self.setting.stops[self.real.place], set[str](), set[tuple[int, ...]]()
        # A variable that nothing reads again is only noise, unless it is such as the deck.
        names = [
            name
            for name, value in states[0].items()
            if name not in self.other.unchanging
            and (name in stop.keys[WHOLE] or (is_global(name) and shown_as(name) and _holds(value)))
        ]
        names.sort(key=lambda x: (not shown_as(x), not is_global(x), -_size(states[0][x])))
        for name in names:
            parts = parts_of(shown_as(name), [state.get(name) for state in states], met)
            own = {path for path, value in parts if value is UNSURE}
            found |= own if shown_as(name) else self._being_made(stop.line) if own else set()
        return found

    def _being_made(self, line: int) -> set[str]:
        """The name that the statement at this line is to give its value."""
        return {
            ast.unparse(node.targets[0])
            for node in ast.walk(self.setting.model.rules.tree)
            if isinstance(node, ast.Assign)
            and node.lineno <= line <= (node.end_lineno or 0)
            and any(isinstance(x, (ast.comprehension, ast.List, ast.Tuple)) for x in ast.walk(node))
        }


def _holds(value: Any) -> bool:
    return not isinstance(value, (int, float, str, type(None)))


def _size(value: Any) -> int:
    """So that `game.players[1]` comes before a `player` that is the same."""
    return len(pickle.dumps(value))
