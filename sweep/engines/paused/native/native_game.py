"""A native game's memory, and its verbs as calls of machine code."""

import ctypes
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from sweep.cache import cached
from sweep.engines.interface import Declined, Trapped
from sweep.engines.kernels.compiled import checked
from sweep.engines.kernels.shared_memory import RAISED, Call
from sweep.engines.native import words
from sweep.engines.native.compiler.passes import Given
from sweep.engines.native.compiler.rehearsal import rehearse
from sweep.engines.native.image import Image, address_of, blanked, filled
from sweep.engines.native.ir import OFFSETS, LlvmFunction, entry_text, module_text
from sweep.engines.native.jit import MachineCode, machine_code
from sweep.engines.native.sampler import ENDLESS, Context
from sweep.engines.native.translate import Library, Operand, sorts_of
from sweep.engines.paused.game import KEY_WORDS, LEAN, TRAPPED, WORLD, Game
from sweep.engines.paused.native import verbs
from sweep.engines.paused.native.compiler import CompiledGame, compile_game
from sweep.engines.paused.native.decoding import Decoder
from sweep.engines.paused.native.state_keys import MOST_HELD
from sweep.engines.paused.program import PausedRules
from sweep.engines.paused.setting import Setting, Stop
from sweep.engines.paused.sights import text_hash
from sweep.rules.parse import Rules

ARENA_WORDS = words.ARENA_WORDS // 2
KEY_SLACK = 64  # bytes that may be written between two tests of a key's length


@cache
def _verbs() -> MachineCode:
    def text() -> str:
        library, functions = Library(), {}
        for verb in verbs.VERBS:
            out = functions[verb.__name__] = LlvmFunction(
                f"verb {verb.__name__}", len(sorts_of(verb))
            )
            out.finish(library.call(out, verb, list(map(Operand, out.params))))
        entries = (entry_text(name, function, RAISED) for name, function in functions.items())
        return "".join(entries) + module_text(functions.values())

    return machine_code(cached("paused verbs", text), "start")


def _compiled(rules: PausedRules, whole: Rules, inputs: Mapping[str, Any]) -> CompiledGame:
    given = Given({}, {name: {"": blanked(value)} for name, value in inputs.items()}, {})

    def best() -> CompiledGame:
        try:
            return compile_game(rules, given)
        except Declined:
            if rehearsal := rehearse(whole, [inputs]):
                return compile_game(rules, replace(given, rehearsal=rehearsal))
            raise

    if (shape := repr(given)) not in rules.compiled:
        try:
            key = "paused", rules.identity, given
            rules.compiled[shape] = cached(key, best)
        except Declined as declined:
            rules.compiled[shape] = Declined(declined.cause, declined.line, declined.fix)
    if isinstance(found := rules.compiled[shape], Declined):
        raise Declined(found.cause, found.line, found.fix)
    assert isinstance(found, CompiledGame)
    return found


class NativeSetting(Setting):
    """Raises Declined."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        rules = self.rules
        self.compiled = compiled = _compiled(rules, self.model.played, self.inputs)
        self._check_records()
        self.code, self.texts = machine_code(compiled.text, "go"), list(compiled.numbers)
        slots = compiled.slots
        unchanging = {name for name in rules.steady if not slots[name].changes}
        self.find_stops(unchanging, {x for x, slot in slots.items() if slot.kinds & ~words.NUMBER})
        self.find_rounds({x for x, slot in slots.items() if not slot.kinds & words.ADDRESSED})
        self.image = image = Image(compiled.numbers)
        self.fields = {offset: image.word(value) for offset, value in compiled.literals.items()}
        self.row = np.array(
            [0, *(image.word(filled(x, self.inputs[n])) for n, x in compiled.inputs.items())]
        )
        self.hashes = np.array(list(map(text_hash, self.texts)) if rules.watched else [0], np.int64)
        self.fields[OFFSETS["stops"]] = image.word(list(map(self._row_of, self.stops)))
        self.fields[OFFSETS["traits"]] = image.word(compiled.traits)
        self.carried, self.unchanging = (
            image.word([slots[name].offset for name in sorted(names)])
            for names in (rules.live[0], unchanging)
        )

    def _check_records(self) -> None:
        for record in self.model.records:
            keys = record.per and self.compiled.slots[record.variable].mixed[0]
            if keys or (record.condition and self.compiled.slots[record.condition].mixed[1]):
                raise Declined(f"`{record.name}` may go by True or by 1, which one word can't tell")

    def _row_of(self, stop: Stop) -> list[Any]:
        slots = self.compiled.slots
        extra = [OFFSETS["cast"], OFFSETS["met"]] * (self.rules.watched and stop.role != "end")
        added = [
            [slots[name].offset, 0 if slots[name].kinds & words.INT else 0.0, *sum(own.items(), ())]
            for name, own in stop.added.items()
        ]
        inner = [name for name in stop.keys[LEAN] if name not in stop.round.riders]
        keys = *stop.keys, inner, self.stops[stop.round.entry].keys[LEAN] if stop.round.part else []
        offsets = ([slots[name].offset for name in names] + extra for names in keys)
        return [*offsets, added, stop.round.entry]

    def game(self) -> "NativeGame":
        return NativeGame(self)


class NativeGame(Game):
    setting: NativeSetting

    def __init__(self, setting: NativeSetting) -> None:
        rules, limits, compiled = setting.rules, setting.limits, setting.compiled
        super().__init__(setting, 1)
        self.slots = np.zeros(compiled.context_size + 16, np.int64)
        self.slots[list(setting.fields)] = list(setting.fields.values())
        self.context = context = Context.from_buffer(self.slots.data)
        self.arrays = {
            "base": np.empty(ARENA_WORDS + words.OVERREAD, np.int64),
            "marks": np.zeros(ARENA_WORDS // 2 + 1, np.int64),
            "copies": np.empty((WORLD + 1) * verbs.COPY_WORDS, np.int64),
            "held": np.empty(MOST_HELD, np.int64),
            "ranked": np.empty(MOST_HELD, np.int64),
            "row": setting.row[1:],
            "text_hashes": setting.hashes,
        }
        for name, array in self.arrays.items():
            setattr(context, name, address_of(array))
        context.top, context.end = context.base, context.base + 8 * ARENA_WORDS
        context.game, context.context_size = ctypes.addressof(self), compiled.context_size
        context.key_end = self.cell_of("key")[0] + 8 * KEY_WORDS - KEY_SLACK
        context.kept_stamp, context.sees_identity = -2 * MOST_HELD, rules.sees_identity
        context.ordered = rules.ordered and any(
            x.role == "instance" for x, _ in compiled.classes.values()
        )
        context.step_limit, context.half_steps = min(limits.steps, ENDLESS), ENDLESS
        context.most_scans = int(min(limits.work, ENDLESS))
        for verb in verbs.VERBS:
            self._bind(verb.__name__, _verbs())
        self._bind("go", setting.code)
        if self._bind("set_up", setting.code)() == TRAPPED:
            raise Trapped
        self.steps = context.steps
        vars(self)["prepare"](setting.carried, setting.unchanging, rules.watched)

    def _bind(self, name: str, code: MachineCode) -> Any:
        address, owner = code.engine.get_function_address(name), address_of(self.slots)
        function = Call(address)
        if name in self.offsets:
            self.cell_of(name)[:2] = address, owner
        vars(self)[name] = lambda a=0, b=0, c=0: checked(function(owner, a, b, c))
        return vars(self)[name]

    def variable(self, name: str) -> Any:
        setting = self.setting
        slot = setting.compiled.slots[name]
        if (word := int(self.slots[slot.offset])) == words.UNSET:
            raise KeyError(name)
        return Decoder(setting.compiled, setting.texts).value(word, slot.truths)
