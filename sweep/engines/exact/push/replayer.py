"""Runs one line on CPython, from one state, in every way that chance allows.

A call of a function that uses chance is one more choice, among that function's results. If they
aren't known yet, the call is noted in `wanted`, and the line is run again once they are.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Mapping
from functools import cache, partial
from typing import Any

from sweep.chance.caps import MAX_DEPTH
from sweep.engines.exact.budget import ITEM, MEMO_WORK, RUN, STEP, Budget, OutOfPatience, OutOfWork
from sweep.engines.exact.compile.columns import LinePlan, WayOut
from sweep.engines.exact.compile.routines import (
    ANSWER,
    GIVEN,
    VALUE,
    WAY,
    ExactProgram,
    RoutineNode,
    held_by,
)
from sweep.engines.exact.compile.splitting import ranked
from sweep.engines.exact.fold.folder import folded
from sweep.engines.exact.fold.known import Known
from sweep.engines.exact.fold.stretches import Stretches
from sweep.engines.exact.run import iterators
from sweep.engines.exact.run.decks import Decks
from sweep.engines.exact.run.distributions import Options
from sweep.engines.exact.run.hands import MAX_DICE
from sweep.engines.exact.run.likeness import Likeness
from sweep.engines.exact.run.site_calls import SiteCalls
from sweep.engines.exact.run.site_chance import SiteChoices
from sweep.engines.exact.run.unordered import in_token_order
from sweep.engines.exact.state import identities
from sweep.engines.exact.state.frozen import (
    MISSING,
    PLAIN,
    Freezer,
    Frozen,
    Pile,
    Sealed,
    Shared,
    is_plain,
    refill,
    size_of,
    thaw,
)
from sweep.engines.exact.state.states import Group
from sweep.engines.recording import Recorder
from sweep.errors import RuleError
from sweep.model.models import Limits
from sweep.rules.runtime.interpreter import FAULTS, TOO_DEEP, Runtime, explain

# The edge taken by games that were cut off inside a call.
LOST = -1

# (way, the columns that it gives) → [probability, most steps]
Successors = dict[tuple[Any, ...], list[Any]]


class Overrun(RuleError):
    """Some game passes the cap on steps, or on the depth of calls."""


class Aliased(Exception):
    """Two columns of a routine share a container. The arguments are the routine and the two."""


class _Unknown(Exception):
    """A call whose results aren't known yet."""


class _Lost(Exception):
    """A call that wasn't followed to its end."""


class Replayer:
    def __init__(
        self, program: ExactProgram, limits: Limits, budget: Budget, folds: Stretches | None
    ) -> None:
        self.program, self.limits, self.budget = program, limits, budget
        self.choices, self.plan = SiteChoices(budget), cache(LinePlan)
        self.runtime = Runtime(limits.steps, self.choices)
        self.recorders = [Recorder([record]) for record in program.records]
        self.builtins = self.runtime.builtins | iterators.CURSORS | identities.BUILTINS
        self.builtins |= {"_ranked": ranked, "_ask": self._ask, "_record": self._record}
        self.builtins |= {"_unpack": self._unpack, "_pack": self._pack}
        self.builtins["_unrolled"] = partial(iterators.unrolled, self.runtime)
        self.builtins["_deal"] = partial(iterators.deal, self.choices)
        self.decks = Decks(self.choices, self.runtime)
        self.builtins |= self.decks.builtins() | {"_turn": partial(iterators.turn, self.decks)}
        self.builtins |= SiteCalls(program.sites, self.choices, self.runtime, self.builtins).table()
        self.builtins |= {"_ask_several": self._ask_several, "_ask_later": self._ask_later}
        self.stretches = folds.found if folds else []
        if folds:
            self.builtins["_folded"] = partial(self._folded, Known(folds.old, limits, budget))
        self.variables: dict[str, Any] = {"__builtins__": self.builtins}
        for name, function in program.analysis.functions.items():
            if name in program.numbers:
                self.builtins[name] = partial(self._ask, program.numbers[name])
            else:
                exec(program.compiled(function.node), self.variables)
                self.builtins[name] = self.variables.pop(name)
        # Shared by cells: a line's outcomes, their cost, the odds they used, and the items built.
        self.memo: dict[
            Hashable, dict[Frozen, tuple[Successors, int, dict[Hashable, int], int]]
        ] = {}
        self.begin({}, 0)

    def begin(self, fixed: Mapping[str, Any], deepest: int) -> None:
        """Start a cell afresh. Calls that nest more than `deepest` deep won't be followed."""
        self.fixed, self.deepest = fixed, deepest
        if self.choices.likeness.inputs is not fixed:
            self.choices.likeness = Likeness(fixed)
        self.spelt = {name: repr(value) for name, value in fixed.items()}
        routines = self.program.routines
        self.passed = [[name for name in r.outer if name not in fixed] for r in routines]
        self.answers: dict[tuple[int, int, Frozen], Options] = {}
        self.wanted: dict[tuple[int, int], dict[Frozen, None]] = {}
        self.too_deep: list[bool] = []  # for each call cut off, whether its inputs are a repeat
        self.asked: set[tuple[int, Frozen]] = set()
        self.bulk: dict[RoutineNode, int] = {}  # the most that one run of a line has built
        self.steps_in_calls = 0
        self.called = False
        self.last_work = 0  # of the runs in the last call of `outcomes`

    def forget(self) -> None:
        self.memo, self.choices.known = {}, {}

    def outcomes(self, plan: LinePlan, depth: int, keys: list[Frozen]) -> list[Successors | None]:
        """A line's outcomes for each of these inputs, or None where it needs an unsolved call.

        The work charged is the same whether or not an earlier cell has left the answer.
        """
        budget, choices = self.budget, self.choices
        names = sorted(plan.node.reads | plan.node.inputs)
        fixed = {name: self.fixed[name] for name in names if name in self.fixed}
        spelt = map(self.spelt.get, fixed)
        memo = self.memo.setdefault((plan, depth, self.decks.keeping, *spelt), {})
        fixed["__builtins__"] = self.builtins
        found: list[Successors | None] = []
        self.last_work = 0
        for key in keys:
            choices.begin()
            if key in memo:
                known, work, used, bulk = memo[key]
                budget.spend(work)
                for odds, price in used.items():
                    choices.pay(odds, price)
                found.append(known)
            else:
                before, self.called = budget.left, False
                try:
                    outcomes, bulk = self._explore(plan, depth, fixed, key)
                except (OutOfWork, OutOfPatience):
                    budget.floor += max(budget.left, 0) + 1  # how far it got depends on the cache
                    raise
                work = before - budget.left - choices.fees
                if outcomes is not None and not self.called and budget.whole - before < MEMO_WORK:
                    memo[key] = outcomes, work, choices.used, bulk
                found.append(outcomes)
            self.last_work += work
            if bulk:
                self.bulk[plan.node] = max(self.bulk.get(plan.node, 0), bulk)
        return found

    def _explore(
        self, plan: LinePlan, depth: int, fixed: dict[str, Any], key: Frozen
    ) -> tuple[Successors | None, int]:
        budget, choices, runtime, variables = (
            self.budget,
            self.choices,
            self.runtime,
            self.variables,
        )
        start, altered, price = fixed.copy(), [], RUN
        for group, frozen in zip(plan.takes, key, strict=True):
            if type(frozen) is not tuple:
                start[group[0]] = frozen
            elif group in plan.altered:
                altered.append((group, frozen))
                price += ITEM * size_of(frozen)
            else:
                budget.spend(ITEM * size_of(frozen))
                _restore(start, group, frozen)
        price += sum(len(start[name]) for name in plan.node.scans if type(start.get(name)) is list)
        choices.start = partial(_restored, plan.takes, key)
        outcomes: Successors = {}
        waiting, bulk, limit, code = False, 0, self.limits.steps, plan.node.code
        assert code is not None
        while True:
            variables.clear()
            variables.update(start)
            for group, frozen in altered:
                _restore(variables, group, frozen)
            room = int(budget.left - max(budget.floor, 0))
            allowed = runtime.steps_left = min(limit, room // STEP + 1)
            runtime.depth, runtime.long_loop = depth, None
            runtime.operations.bulk = self.steps_in_calls = 0
            try:
                exec(code, variables)
                way = variables.get(WAY, 0)
                outcome = self._outcome(plan, way, plan.ways[way])
            except _Lost:
                outcome = (LOST,)
            except _Unknown:
                outcome, waiting = (LOST,), True
            except FAULTS as fault:
                raise self._failure(fault, plan, allowed) from None
            steps, built = allowed - runtime.steps_left, runtime.operations.bulk
            budget.spend(price + steps * STEP + built * ITEM)
            steps += self.steps_in_calls
            bulk = max(bulk, built)
            entry = outcomes.get(outcome)
            if entry is None:
                outcomes[outcome] = [choices.weight, steps]
            else:
                entry[0] += choices.weight
                entry[1] = max(entry[1], steps)
            if not choices.again():
                return None if waiting else outcomes, bulk

    def _outcome(self, plan: LinePlan, number: int, way: WayOut) -> tuple[Any, ...]:
        get = self.variables.get
        outcome: list[Any] = [+number]  # False is way 0
        freezer, floors = None, []
        try:
            for group in way.gives:
                value = get(group[0], MISSING) if len(group) == 1 else self._members(group, way)
                if type(value) not in PLAIN:
                    freezer = freezer or Freezer()
                    freezer.floor = len(freezer.held)
                    floors.append((freezer.floor, group))
                    value = freezer.freeze(value)
                outcome.append(value)
            if freezer is not None and freezer.held:
                for group in way.beside:
                    if len(group) > 1 or type(get(group[0])) not in PLAIN:
                        freezer.floor = len(freezer.held)
                        floors.append((freezer.floor, group))
                        freezer.freeze(self._members(group, way))
        except Shared as shared:
            first = bisect_right(floors, shared.args[0], key=lambda floor: floor[0]) - 1
            raise Aliased(plan.routine, floors[first][1], group) from None
        if freezer is not None:
            self.budget.spend(freezer.items * ITEM)
        return tuple(outcome)

    def _members(self, group: Group, way: WayOut) -> tuple[Any, ...]:
        get = self.variables.get
        return tuple([get(name, MISSING) if name in way.live else MISSING for name in group])

    def _failure(self, fault: BaseException, plan: LinePlan, allowed: int) -> Exception:
        self.budget.spend(0)  # a halt ends a run as if its steps had run out
        if isinstance(fault, Overrun):
            return fault
        error = explain(fault)
        if self.runtime.steps_left < 0:
            if allowed == self.limits.steps:
                return Overrun(error.message, error.line)
            self.budget.foresee(allowed * STEP)
            return OutOfWork()
        return RuleError(error.message, error.line if plan.node.source else None)

    def _folded(self, known: Known, number: int, _: object) -> Any:
        """A stretch's results are one more choice."""
        value, steps = self.choices.choose(folded, known, self.stretches[number], self.variables)
        self.steps_in_calls += steps
        return value

    def _record(self, number: int) -> Sealed:
        return Sealed(self.recorders[number].read(self.variables))

    def read(self, number: int, group: Group, frozen: Frozen) -> Any:
        """What a record gives, where the column that holds its variable has this value."""
        return self.recorders[number].read(_restored([group], [frozen]))

    def _ask(self, number: int, *args: Any) -> Any:
        """Call a routine: choose one of its results, and apply that result's side effects."""
        routine, runtime, variables = self.program.routines[number], self.runtime, self.variables
        depth, (args, held) = runtime.depth, self._given(number, args)
        if routine.name:
            depth += 1
            if depth > self.deepest:
                self.too_deep.append((number, args) in self.asked)
                raise _Lost
            if depth > MAX_DEPTH:
                raise Overrun(TOO_DEEP, routine.nodes[0].line)
            runtime.step()
        answer, steps = self.choices.choose(self._answers, number, depth, args)
        if answer is None:
            raise _Lost
        self.steps_in_calls += steps
        contents, value, assigned = answer
        if contents:
            for position, frozen in enumerate(contents):
                refill(held[position], frozen, held)
        if type(value) is tuple:
            value = thaw(value, held)
        if assigned:
            for name, frozen in zip(routine.sets, assigned, strict=True):
                _assign(variables, name, thaw(frozen, held))
        return value

    def _given(self, number: int, args: tuple[Any, ...]) -> tuple[Frozen, list[Any]]:
        """A call's inputs, frozen, and the containers in them."""
        self.called = True
        if passed := self.passed[number]:
            args += tuple([self.variables.get(name, MISSING) for name in passed])
        if PLAIN.issuperset(map(type, args)):
            return args, []
        freezer = Freezer()
        args = tuple(map(freezer.freeze, args))
        self.budget.spend(RUN // 2 + freezer.items * ITEM)
        return args, freezer.held

    def _ask_several(self, n: int, site: int, number: int, *args: Any) -> Any:
        """The results, in no order, of n calls of a routine that has no side effects."""
        if not n:
            return []
        given, _ = self._given(number, args)
        found, steps = self.choices.choose(self._several, n, site, number, given)
        if found is None:
            raise _Lost
        self.steps_in_calls += steps
        return self.runtime.operations.made(
            list(found) or [self._ask(number, *args) for _ in range(n)]
        )

    def _ask_later(self, n: int, _: int, number: int, *args: Any) -> Any:
        """The same in order, where each call is made only when its result is looked at."""
        answers = (
            self._answers(number, self.runtime.depth, self._given(number, args)[0]) if n else ()
        )
        results: list[Any] = [thaw(answer[1], []) if answer else [] for (answer, _), _ in answers]
        if not (n and all(is_plain(x) or type(x) in (bool, float) for x in results)):
            return self.runtime.operations.made([self._ask(number, *args) for _ in range(n)])
        self.steps_in_calls += n * max(steps for (_, steps), _ in answers)
        return self.runtime.operations.made([Pile(results, (p for _, p in answers))] * n)

    def _several(self, n: int, site: int, number: int, given: Frozen) -> Options:
        shares: dict[Frozen, float] = {}
        lost, followed, most = [], 0.0, 0
        for (answer, steps), share in self._answers(number, self.runtime.depth, given):
            if answer is None:
                lost.append(share)
            else:
                shares[answer[1]] = shares.get(answer[1], 0.0) + share
                followed, most = followed + share, max(most, steps)
        values = [thaw(frozen, []) for frozen in shares]
        ordered = in_token_order(values)
        if not (ordered and followed) or n > MAX_DICE:
            return [(((), 0), 1.0)]  # one by one, then
        weights = dict(zip(values, shares.values(), strict=True))
        results = [(value, weights[value]) for value in ordered]
        hands = self.choices.several(self.program.sites[site], results, n)
        whole, tries = 1.0, 0.0  # the chance that all are followed, and how many are begun
        for _ in range(n):
            whole, tries = whole * (1 - sum(lost)), tries + whole
        options = [((hand, n * most), share * whole) for hand, share in hands]
        return options + [((None, 0), share * tries) for share in lost]

    def _answers(self, number: int, depth: int, given: Frozen) -> Options:
        if (number, depth, given) not in self.answers:
            self.wanted.setdefault((number, depth), {})[given] = None
            self.asked.add((number, given))
            raise _Unknown
        return self.answers[number, depth, given]

    def _unpack(self, number: int) -> None:
        routine, variables = self.program.routines[number], self.variables
        self.called = True
        held: list[Any] = []
        names = (*routine.params, *self.passed[number])
        for name, frozen in zip(names, variables[GIVEN], strict=True):
            before = len(held)
            _assign(variables, name, thaw(frozen, held))
            variables[held_by(name)] = tuple(held[before:]) or None

    def _pack(self, number: int) -> None:
        routine, get = self.program.routines[number], self.variables.get
        held = [box for name in routine.inputs for box in get(held_by(name)) or ()]
        freezer = Freezer(held)
        contents = tuple(map(freezer.contents, held)) if routine.changes else ()
        value, *assigned = [freezer.freeze(get(name, MISSING)) for name in (VALUE, *routine.sets)]
        self.budget.spend(freezer.items * ITEM)
        self.variables[ANSWER] = Sealed((contents, value, tuple(assigned)))


def _restored(groups: Iterable[Group], key: Iterable[Frozen]) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for group, frozen in zip(groups, key, strict=True):
        _restore(variables, group, frozen)
    return variables


def _restore(variables: dict[str, Any], group: Group, frozen: Frozen) -> None:
    value = thaw(frozen, [])
    if len(group) == 1:
        if value is not MISSING:
            variables[group[0]] = value
    else:
        variables.update((n, v) for n, v in zip(group, value, strict=True) if v is not MISSING)


def _assign(variables: dict[str, Any], name: str, value: Any) -> None:
    if value is not MISSING:
        variables[name] = value
