"""Plays trials of a solved cell. A decision spends nothing of the stream."""

import ast
import threading
from collections.abc import Mapping
from types import CodeType
from typing import Any

from sweep.engines.exact.play.best import BestPlay, budget_for
from sweep.engines.exact.play.flatten import OPTION, Step
from sweep.engines.exact.play.program import offer
from sweep.engines.exact.reduce.sites import Site
from sweep.engines.exact.run.cursors import CURSORS
from sweep.engines.exact.run.unordered import settle
from sweep.engines.interface import Declined
from sweep.errors import RuleError
from sweep.model.models import Limits, RulesModel
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import FAULTS, Runtime, explain
from sweep.rules.runtime.thinking import Decision

KEPT_CELLS, KEPT_VERTICES = 64, 500_000


def _sort(items: Any, *_: object) -> Any:
    return settle(items, Site())


class Player:
    def __init__(self, best: BestPlay) -> None:
        self.best, self.steps, analysis = best, best.flat.steps, best.flat.analysis
        functions: list[ast.stmt] = [function.node for function in analysis.functions.values()]
        self.definitions = compile_guarded(ast.Module(functions, []), analysis)
        self.codes = [self._compiled(step) for step in self.steps]

    def _compiled(self, step: Step) -> CodeType | None:
        if step.kind == "test":
            return compile_guarded(ast.Expression(step.code), self.best.flat.analysis)
        if step.kind in ("run", "decide"):
            return compile_guarded(ast.Module([step.code], []), self.best.flat.analysis)
        return None

    def play(self, runtime: Runtime, variables: dict[str, Any], made: list[Decision]) -> None:
        """As `Runtime.run`, for the whole game. Its decisions are added to `made`."""
        if "_offer" not in runtime.builtins:
            runtime.builtins |= CURSORS | {"_offer": offer, "_settle": _sort, "_settled": _sort}
        best, graph, steps, at = self.best, self.best.graph, self.steps, 0
        runtime.run(self.definitions, variables)
        while at < len(steps):
            step, code = steps[at], self.codes[at]
            try:
                if step.kind == "decide":
                    vertex = best.vertex(at, variables)
                    variables[OPTION] = option = best.option(vertex)
                    worths = graph.worths[graph.first.item(vertex) : graph.last.item(vertex)]
                    if best.decisions[at].added:
                        worths = worths + best.earned(at, vertex, variables)
                    made.append(Decision(option, worths if len(worths) > 1 else ()))
                elif step.kind == "pass":
                    runtime.step()
                holds = code and eval(code, variables)
            except Declined as declined:
                raise RuleError(declined.message, step.code.lineno) from None
            except FAULTS as fault:
                error = explain(fault)
                raise RuleError(error.message, error.line or step.code.lineno) from None
            at = step.nexts[step.kind == "test" and not holds]


class Players:
    """The players of the latest cells, which threads share, as a solved game can be large."""

    def __init__(self, model: RulesModel, limits: Limits) -> None:
        self.model, self.limits, self.budget = model, limits, budget_for(limits)
        self.lock = threading.Lock()
        self.kept: dict[str, Player] = {}  # the latest comes last

    def of(self, inputs: Mapping[str, Any]) -> Player:
        key = repr([inputs.get(name) for name in sorted(self.model.played.reads)])
        with self.lock:
            player = self.kept.pop(key, None)
            if player is None:
                self._make_room()
                player = Player(BestPlay(self.model, inputs, self.limits, self.budget))
            self.kept[key] = player
            return player

    def _make_room(self) -> None:
        """The latest always stays: a cell and its baseline take turns."""
        sizes = [player.best.explorer.size for player in self.kept.values()]
        while len(sizes) > 1 and (len(sizes) >= KEPT_CELLS or sum(sizes) > KEPT_VERTICES):
            del self.kept[next(iter(self.kept))], sizes[0]
