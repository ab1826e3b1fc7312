"""One cell of paused rules: its inputs, and the variables that make up a state at each stop."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sweep.engines.paused.game import LEAN, Game
from sweep.engines.paused.program import PausedRules
from sweep.engines.paused.rewards import Rewards
from sweep.engines.paused.round_finding import NO_ROUND, InRound, rounds_of
from sweep.model.models import Limits, RulesModel
from sweep.rules.blocks.stops import Role


@dataclass(frozen=True)
class Stop:
    """`keys` has the variables of its LEAN key and of its WHOLE one.

    `added` has the accumulators, each with what a unit of it adds to each entry of the aim.
    """

    role: Role
    line: int
    column: int
    keys: tuple[list[str], list[str]]
    added: dict[str, dict[int, float]]
    round: InRound = NO_ROUND


class Setting(ABC):
    """Its games may be played in different threads, and their keys agree."""

    stops: list[Stop]
    may_deal = False  # whether a long shuffle could yet be dealt a card at a time

    def __init__(
        self,
        model: RulesModel,
        rules: PausedRules,
        inputs: Mapping[str, Any],
        limits: Limits,
        halted: threading.Event,
    ) -> None:
        self.model, self.rules, self.limits, self.halted = model, rules, limits, halted
        self.inputs = {
            x: inputs[x]
            for x in sorted(inputs)
            if x in rules.live[0] or x in rules.analysis.mentions
        }

    @abstractmethod
    def game(self) -> Game:
        """A new one, which has been set up. Raises Trapped, or the set-up's RuleError."""

    def find_stops(self, unchanging: set[str], barred: Collection[str]) -> None:
        """No key holds the `unchanging` variables, and the `barred` are no accumulators."""
        rules, self.stops = self.rules, []
        given = self.model.played.assigned
        numbers = {name: value for name, value in self.inputs.items() if name not in given}
        rewards = Rewards(rules.analysis, rules.lean, numbers, barred) if rules.solved else None
        for at in rules.stops:
            block, whole = rules.blocks[at], rules.live[at] - unchanging
            lean = rewards.read[at] - unchanging if rewards else whole
            added: dict[str, dict[int, float]] = {
                name: {n: x for (own, n), x in rewards.weights[at].items() if own == name}
                for name in (sorted(rewards.live[at] - rewards.read[at]) if rewards else ())
                if rewards
            }
            place = block.code.lineno, block.code.col_offset
            self.stops.append(Stop(block.role, *place, (sorted(lean), sorted(whole)), added))

    def find_rounds(self, plain: Collection[str]) -> None:
        """They only make solving quicker. The `plain` variables never hold a container."""
        if self.rules.solved and not self.rules.watched:
            found = rounds_of(self.rules, [stop.keys[LEAN] for stop in self.stops], plain)
            self.stops = [replace(x, round=own) for x, own in zip(self.stops, found, strict=True)]

    @property
    def width(self) -> int:
        """How many entries of the aim the accumulators add to."""
        entries = (n for stop in self.stops for own in stop.added.values() for n in own)
        return max(entries, default=-1) + 1

    @property
    def is_lean(self) -> bool:
        """Whether, until a game ends, the records need no more of it than the seats do."""
        return all(x.keys[0] == x.keys[1] for x in self.stops if x.role not in ("end", "clear"))
