"""The paused game on CPython, which defines what each verb means."""

import ast
import pickle
from collections.abc import Hashable, Iterable
from types import CodeType
from typing import Any

from sweep.chance.caps import MAX_DEPTH
from sweep.chance.dice import options_of, position_of
from sweep.chance.objects import Instance
from sweep.chance.stream import MASK
from sweep.chance.tokens import show, whole
from sweep.engines.exact.reduce.sites import ChanceSite
from sweep.engines.exact.run.unordered import settle
from sweep.engines.exact.state import identities
from sweep.engines.exact.state.frozen import Freezer
from sweep.engines.interface import Declined
from sweep.engines.kernels.shared_memory import blend
from sweep.engines.paused import game as verbs
from sweep.engines.paused.game import LEAN, PUBLIC, SEATS, SHOWN, START, WHOLE, Game
from sweep.engines.paused.hooked import Astray, HookedChance, ask, put
from sweep.engines.paused.program import PausedRules
from sweep.engines.paused.setting import Setting
from sweep.engines.paused.sights import (
    AS_DEALT,
    AS_OPTION,
    CHOICE,
    IN_FULL,
    REPEAT,
    Looking,
    is_token,
)
from sweep.errors import RuleError
from sweep.rules.blocks.frames import STACK
from sweep.rules.runtime.aims import AIM, AimForm, worth
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import FAULTS, TOO_DEEP, Runtime, explain, fresh, line_now

CAST, MET = "#cast", "#met"
SLOWNESS = 40
CALL_FACTOR, CALL_MASK = 1_000_003, (1 << 40) - 1  # for the address of the calls under way


class NotAdditive(Exception):
    """An accumulator holds no number. The argument is its name."""


def _compiled(rules: PausedRules) -> tuple[CodeType, list[CodeType | None]]:
    def code(role: str, node: Any) -> CodeType | None:
        tree = ast.Expression(node) if role == "test" else ast.Module([node], [])
        return compile_guarded(tree, rules.analysis) if role in ("run", "test") else None

    set_up = compile_guarded(ast.Module([*rules.functions, *rules.set_up], []), rules.analysis)
    return set_up, [code(block.role, block.code) for block in rules.blocks]


class PythonSetting(Setting):
    """A key is the number under which a state is kept here."""

    def __init__(self, *args: Any, barred: Iterable[str] = ()) -> None:
        super().__init__(*args)
        played = self.model.played
        given = {name: x for name, x in self.inputs.items() if name not in played.assigned}
        self.fixed = {
            name: x for name, x in given.items() if not played.analysis.may_change(name, x)
        }
        self.find_stops(set(self.fixed), {*barred, *self.fixed})
        self.numbers: dict[Hashable, int] = {}
        self.states: dict[int, bytes] = {}

    def game(self) -> "PythonGame":
        return PythonGame(self)


class PythonGame(Game):
    setting: PythonSetting

    def __init__(self, setting: PythonSetting) -> None:
        rules, limits = setting.rules, setting.limits
        super().__init__(setting, SLOWNESS)
        self.rules = rules
        self.chance = HookedChance(self, lambda x: self._looking(PUBLIC, AS_DEALT).at(x))
        self.runtime = runtime = Runtime(limits.steps, self.chance, limits.work)
        own = ("offer_decide", "offer_think", "taken", "reveal", "enter_call", "leave_call")
        runtime.builtins |= {f"_{name}": getattr(self, f"_{name}") for name in own}
        runtime.builtins |= {"_recording": lambda: self.recording}
        runtime.builtins |= {"_listing": lambda: self.mode == verbs.LISTED}
        runtime.builtins |= dict.fromkeys(
            ("_settle", "_settled"), lambda x, *_: settle(x, ChanceSite())
        )
        if rules.solved:  # equal values share a key
            runtime.builtins["_same"] = identities.BUILTINS["_same"]
        set_up, self.codes = rules.compiled.get(None) or rules.compiled.setdefault(
            None, _compiled(rules)
        )
        self.places = {at: place for place, at in enumerate(rules.stops)}
        self.state = {x: fresh(value) for x, value in setting.inputs.items()} | setting.fixed
        runtime.run(set_up, self.state)
        kept = {"__builtins__", *setting.fixed, *(node.name for node in rules.functions)}
        self.unchanging = {name: self.state[name] for name in kept}
        self.extra = [CAST, MET] * rules.watched
        if rules.watched:
            (freezer := Freezer()).freeze(tuple(map(self.state.get, sorted(rules.live[0]))))
            cast = [x for x in _in_order(freezer.held) if not is_token(x.cls)]
            self.state |= {CAST: cast, MET: []}
        self.steps, self.option = runtime.limit - runtime.steps_left, 0
        self.copies: dict[int, Any] = {}
        self.save(START)

    def start(self, state: int) -> int:
        self.restore(START)
        return self.reseed(state)

    def reseed(self, state: int) -> int:
        self.chance.stream.state = state & MASK
        return 0

    def go(self, option: int) -> int:
        self.poll()
        blocks, runtime, state = self.rules.blocks, self.runtime, self.state
        at, self.option = blocks[self.rules.stops[self.place]].nexts[0], option
        runtime.steps_left = runtime.limit - self.steps
        try:
            while True:
                block, way = blocks[at], 0
                if code := self.codes[at]:
                    way = not eval(code, state) and block.role == "test"
                elif (stop := verbs.STOP_CODES.get(block.role)) is None:
                    self._frame(block.role, block.names)
                elif stop == verbs.END:
                    self._end()
                    break
                elif stop & self.pausing or (stop == verbs.OFFER and not self.beyond):
                    break
                at = block.nexts[way]
        except Astray:
            return verbs.TRAPPED
        except Declined as declined:
            raise Declined(declined.cause, block.code.lineno, declined.fix) from None
        except FAULTS as fault:
            error = explain(fault)
            line = error.line or (None if block.role == "end" else block.code.lineno)
            raise type(error)(error.message, line) from None
        self.place, self.steps = self.places[at], runtime.limit - runtime.steps_left
        return stop

    def _frame(self, role: str, names: list[str]) -> None:
        state = self.state
        if role == "step":
            self.runtime.step()
            self.poll()
        elif role == "call" and names:
            if len(state[STACK]) >= MAX_DEPTH - 1:
                raise RuleError(TOO_DEEP)
            state[STACK].append({name: state[name] for name in names if name in state})
        elif role != "call":
            for name in names:
                state.pop(name, None)
            state |= state[STACK].pop() if role == "return" and names else {}

    def _end(self) -> None:
        aim = self.state[AIM]
        listed = isinstance(aim, (list, tuple))
        self.entries = len(aim) if listed else -1
        put(
            self.aims, [worth(aim, n, AimForm(self.form)) for n in range(len(aim) if listed else 1)]
        )

    # States

    def _held(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.state[name] for name in names if name in self.state}

    def _names(self, which: int) -> list[str]:
        stop = self.setting.stops[self.place]
        return stop.keys[which] + self.extra * (stop.role != "end")

    def _numbered(self, values: dict[str, Any], *tags: int) -> int:
        freezer, numbers = Freezer(), self.setting.numbers
        frozen = freezer.freeze((*values, *values.values()))
        places = {id(box): at for at, box in enumerate(freezer.held)}
        order = [places[id(x)] for x in _in_order(freezer.held)] if self.rules.ordered else []
        self.key[0] = numbers.setdefault((*tags, frozen, *order), len(numbers))
        return int(self.key[0])

    def write_key(self, which: int) -> int:
        values = self._held(self._names(which))
        if (number := self._numbered(values, self.place)) not in self.setting.states:
            self.setting.states[number] = pickle.dumps((self.place, values))
        if which == LEAN:
            put(self.gains, [0.0] * self.width)
            for name, weights in self.setting.stops[self.place].added.items():
                amount = self.state.get(name)
                if not isinstance(amount, (int, float)) or not abs(amount) < 1 << 53:
                    raise NotAdditive(name)
                for entry, weight in weights.items():
                    self.gains[entry] += weight * amount
        return 1

    def write_part(self, number: int) -> int:
        if number < 0:
            self._numbered({"": self.offered()[-1 - number]})
        else:
            self._numbered(self._held([self.setting.stops[self.place].keys[LEAN][number]]))
        return 1

    def load(self, which: int) -> int:
        self.place, values = pickle.loads(self.setting.states[self.key[0]])
        zeros = dict.fromkeys(self.setting.stops[self.place].added if which == LEAN else (), 0)
        self._take_up(zeros | values)
        self.steps = 0
        put(self.seen, [0] * (SEATS + 1))
        return 0

    def _take_up(self, values: dict[str, Any]) -> None:
        self.state.clear()
        self.state |= values | self.unchanging
        self.runtime.depth = 0
        self.runtime.operations.begin()

    def save(self, slot: int) -> int:
        held = pickle.dumps(self._held(self._names(WHOLE)))
        fields = [getattr(self, name) for name in verbs.COPIED]
        arrays = self.seen.tobytes(), self.labels[: self.options * (not self.face_up)].tobytes()
        self.copies[slot] = held, fields, arrays, self.chance.stream.state
        return 0

    def restore(self, slot: int) -> int:
        held, fields, arrays, self.chance.stream.state = self.copies[slot]
        self._take_up(pickle.loads(held))
        for name, value in zip(verbs.COPIED, fields, strict=True):
            setattr(self, name, value)
        for into, saved in zip((self.seen, self.labels), arrays, strict=True):
            memoryview(into).cast("B")[: len(saved)] = saved
        return 0

    def variable(self, name: str) -> Any:
        return self.state[name]

    # The built-ins of paused rules

    def _enter_call(self, number: int) -> int:
        outer, self.calls = self.calls, (self.calls * CALL_FACTOR + number) & CALL_MASK
        return outer

    def _leave_call(self, outer: int, value: Any) -> Any:
        self.calls = outer
        return value

    def _offer_decide(self, options: Any, seat: Any, secret: Any) -> list[Any]:
        return self._offer(options_of(options), seat, -1, -1, secret)

    def _offer_think(
        self, options: Any, seat: Any, games: Any, hunch: Any, secret: Any
    ) -> list[Any]:
        items, games = options_of(options), whole(games, "`think`", 0)
        guess = position_of(items, hunch)
        return self._offer(items, seat, games, -1 if guess is None else guess, secret)

    def _offer(self, items: list[Any], seat: Any, games: int, hunch: int, secret: Any) -> list[Any]:
        self.seat, self.options, self.hunch = self._seat(seat), len(items), hunch
        self.games, self.secret = min(games, 1 << 46), bool(secret)
        if not (self.face_up or self.beyond):
            looking, labels = self._looking(self.seat, AS_OPTION), dict[int, None]()
            for item in items:
                label = looking.at(item)
                while label in labels:
                    label = blend(label, REPEAT)
                labels[label] = None
            put(self.labels, list(labels))
            self._show(self.seat, sum(blend(0, x) for x in labels) & MASK >> 1, sorted(labels))
        return items

    def _seat(self, seat: Any) -> int:
        if whole(seat, "a seat", 0) >= SEATS and not self.face_up:
            raise RuleError(f"there is no seat {show(seat)}: face down, there are at most {SEATS}")
        return min(int(seat), 1 << 30)

    def _taken(self, items: list[Any]) -> Any:
        if (option := self.option) < 0 or self.beyond:
            option = self.hunch if self.hunch >= 0 else self.chance.stream.below(len(items))
        self.taken = option
        if self.beyond:
            return items[option]
        if self.face_up:
            self.seen[PUBLIC] = blend(self.seen[PUBLIC], option)
            return items[option]
        self._fold(self.seat, self.labels[option])
        if not self.secret:
            looking = self._looking(PUBLIC, AS_OPTION)
            looking.parts.append(who := blend(CHOICE, self.seat))
            self._show(PUBLIC, blend(who, looking.at(items[option])), looking.parts)
        return items[option]

    def _reveal(self, value: Any, to: Any) -> bool:
        if not isinstance(to, (int, list, tuple, range, type(None))):
            raise RuleError(
                f"reveal() shows a value `to` a seat or a list of seats, not {show(to)}"
            )
        seats = sorted(set(map(self._seat, [to] if isinstance(to, int) else to or ())))
        for seat in () if self.face_up else seats:
            self.shown |= 1 << seat
            if seat > self.shown_to:
                self.shown_to, self.shown_at = seat, line_now()
        if not (self.face_up or self.beyond):
            for seat in [PUBLIC] if to is None else seats:
                looking = self._looking(seat, IN_FULL)
                self._show(seat, looking.at(value), looking.parts)
        return False

    def _looking(self, seat: int, how: int) -> Looking:
        def tell(seat: int, label: int) -> None:
            self._fold(seat, label)
            looking.parts += [label] * (seat == self.viewer)

        looking = Looking(self.state[CAST], self.state[MET], seat, how, tell)
        return looking

    def _fold(self, seat: int, sight: int) -> None:
        seen = self.seen
        seen[seat] = blend(seen[seat], sight if seat == PUBLIC else blend(seen[PUBLIC], sight))

    def _show(self, seat: int, sight: int, parts: list[int]) -> None:
        self._fold(seat, sight)
        if self.viewer >= 0 and seat in (self.viewer, PUBLIC):
            put(self.values, parts)
            ask(self, SHOWN, len(parts))


def _in_order(boxes: list[Any]) -> list[Instance]:
    """The instances among these, by class, as they were made."""
    own = (x for x in boxes if type(x) is Instance and x.cls.role == "instance")
    return sorted(own, key=lambda x: (x.cls.number, x.serial))
