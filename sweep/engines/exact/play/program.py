"""The flattened rules as a program that the exact engine can run."""

import ast
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sweep.chance.dice import options_of
from sweep.chance.tokens import whole
from sweep.engines.exact.compile.routines import Builder, Ends, ExactProgram, Node
from sweep.engines.exact.play.flatten import OPTION, Step, flatten
from sweep.engines.exact.play.rewards import Rewards, sliced
from sweep.engines.exact.reduce.reductions import Level
from sweep.engines.exact.reduce.rewrite import Reduced
from sweep.engines.exact.reduce.short_lists import split_lists
from sweep.model.models import RulesModel
from sweep.model.records import Record, recorded_names
from sweep.rules.analysis.accumulators import accumulators
from sweep.rules.analysis.liveness import reads
from sweep.rules.core import as_written, template
from sweep.rules.runtime.thinking import AIM
from sweep.rules.syntax.scopes import assigned_in


def offer(options: Any, seat: Any, secret: Any) -> tuple[tuple[Any, ...], tuple[int, int]]:
    items = tuple(options_of(options))
    return items, (whole(seat, "a seat", 0), len(items))


class Flat:
    """One cell's rules as `steps`, and as the `needed` steps, which leave out mere records."""

    def __init__(
        self,
        model: RulesModel,
        fixed: Mapping[str, Any],
        rules: Reduced | None = None,
        deciders: Collection[str] = ("_decide",),
    ) -> None:
        self.model, self.fixed, self.sites = model, fixed, rules.sites if rules else []
        core = rules.analysis.core if rules else model.played.core
        self.analysis = split_lists(core, fixed, recorded_names(model.records))
        self.steps = flatten(self.analysis, deciders)
        self.needed = sliced(self.analysis, self.steps)
        self.decisions = [at for at, step in enumerate(self.steps) if step.kind == "decide"]

    def rewards(self, barred: set[str]) -> Rewards:
        return Rewards(self.analysis, self.needed, self.fixed, barred)

    def context(self, at: int) -> set[str]:
        """Variables that help to describe a decision: its loops', and those behind its options."""
        steps, names = self.steps, reads(self.analysis, self.steps[at - 1].code)
        for step in reversed(steps[: at - 1]):
            if step.kind not in ("run", "test"):
                break
            match step.code:
                case ast.Assign([ast.Name(name)], value) if name in names:
                    sources = reads(self.analysis, value) - self.fixed.keys()
                    if sources and not self.analysis.effects(value).chance:
                        names = names - {name} | sources
        for step in steps[at:]:
            if step.kind == "again" and step.nexts[0] < at and isinstance(step.code, ast.For):
                names |= assigned_in([step.code.target])
        return {name for name in names if as_written(name) not in ("", "_")} - self.fixed.keys()


@dataclass
class Stepped(ExactProgram):
    """A program whose top level is these steps. `entries[i]` is the node at which step i begins.

    A decision also reads the variables in `seen`. If it `picks`, it calls `_pick` for its option.
    """

    flat: Flat
    steps: Sequence[Step]
    kept: Sequence[Record]
    seen: Mapping[int, set[str]]
    picks: bool = False
    entries: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        rules = Reduced(self.flat.analysis, self.flat.sites, Level.NONE)
        super().__init__(self.flat.model.played, self.kept, rules)

    def write_main(self, builder: Builder) -> set[str]:
        waiting: dict[int, Ends] = defaultdict(list)
        for at, step in enumerate(self.steps):
            self.entries.append(len(builder.nodes))
            builder.open = waiting.pop(at, [])
            false = self._write(builder, at, step)
            for to, ends in zip(step.nexts, (builder.open, false), strict=False):
                if to > at:
                    waiting[to] += ends
                else:
                    for node, way in ends:
                        node.nexts[way] = self.entries[to]
        builder.open = waiting[len(self.steps)]
        return set() if self.picks else {AIM}

    def _write(self, builder: Builder, at: int, step: Step) -> Ends:
        code = step.code
        if step.kind == "test":
            return builder.test(code)
        if step.kind == "run":
            builder.block([code])
        elif step.kind == "decide":
            if self.picks:
                text = f"OPTION = _pick({at})"
                builder.line(template(text, code, OPTION=OPTION)[0]).reads |= self.seen[at]
            builder.line(code).reads |= set() if self.picks else self.seen.get(at, set())
        else:
            endless = step.kind != "pass" and not isinstance(code, ast.For)
            node = builder.add(Node(step.kind, code.lineno, endless=endless))
            if step.kind == "start":
                builder.loops.append(([], []))
            elif step.kind == "again":
                builder.loops.pop()
                node.accumulators = self._added(step.nexts[0], at) if endless else set()
        return []

    def _added(self, head: int, again: int) -> set[str]:
        inside = [s.code for s in self.steps[head:again] if s.kind in ("run", "test", "decide")]
        seen = (names for at, names in self.seen.items() if head <= at < again)
        return accumulators(self.analysis, ast.Module(inside, [])).difference(*seen)

    def live(self, at: int) -> set[str]:
        return self.main.nodes[self.entries[at]].live - self.flat.fixed.keys()
