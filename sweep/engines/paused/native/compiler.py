"""Paused rules as one LLVM module. Each variable that outlasts a stop is in the context."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sweep.chance.caps import MAX_DEPTH
from sweep.chance.objects import Class
from sweep.engines.native.compiler import statement_forms
from sweep.engines.native.compiler.branches import branch
from sweep.engines.native.compiler.codegen import Codegen, Variable
from sweep.engines.native.compiler.passes import (
    Given,
    declare_functions,
    generated,
    within_limit,
    write_functions,
)
from sweep.engines.native.compiler.types import Site, Type
from sweep.engines.native.ir import LlvmFunction, entry_text, module_text
from sweep.engines.native.library import memory, trial_loop, work_caps
from sweep.engines.native.library.machine import Static, Word, ctx, trap
from sweep.engines.native.library.memory import new, push
from sweep.engines.native.words import DICT, LIST, OBJECT, UNSET
from sweep.engines.paused.game import OFFER, STOP_CODES, TRAPPED
from sweep.engines.paused.native import hooked_rolls, native_sights
from sweep.engines.paused.native.forms import FORMS
from sweep.engines.paused.native.game_fields import BY_VALUE, STILL, TOKEN, VIEW, game
from sweep.engines.paused.program import PausedRules
from sweep.engines.paused.sights import VIEWS, is_token
from sweep.rules.blocks.frames import STACK
from sweep.rules.blocks.stops import Block
from sweep.rules.core import variables
from sweep.rules.runtime.aims import AIM


class Slot(NamedTuple):
    """A variable's place, and what is known of it. A word doesn't tell True from 1, so `truths`
    says where ints are surely truths: as its value, as a key of it, and as an item of it.
    """

    offset: int
    kinds: int
    changes: bool
    truths: tuple[bool, bool, bool]
    mixed: tuple[bool, bool]  # whether its keys, and its items, may be either


@dataclass(frozen=True)
class CompiledGame:
    """`text` defines `set_up` and `go`. `inputs` has their layouts, in the order of `ctx.row`."""

    text: str
    inputs: Mapping[str, Any]
    numbers: Mapping[str, int]
    literals: Mapping[int, Any]
    context_size: int
    slots: Mapping[str, Slot]
    classes: Mapping[int, tuple[Class, Mapping[str, int]]]  # by number, with its attributes' places
    traits: tuple[int, ...]


def compile_game(rules: PausedRules, given: Given) -> CompiledGame:
    """Raises Declined."""
    passes: list[_GamePass] = []

    def write(gen: Codegen, writing: bool) -> None:
        passes[:] = [_GamePass(gen, rules, given.inputs, writing)]

    gen, inputs = generated(rules.analysis, rules.live[0], given, write)
    functions = gen.library.hooks
    entries = (entry_text(name, function, TRAPPED) for name, function in functions.items())
    text = within_limit("".join(entries) + module_text(functions.values()))
    slots = {name: _slot(one, gen.facts.type(one.key)) for name, one in passes[0].shared.items()}
    sites = {site.cls.number: site for site in gen.facts.sites.values() if site.cls}
    classes = {n: (site.cls, site.places or {}) for n, site in sites.items() if site.cls}
    traits = tuple(_traits(sites.get(n), rules) for n in range(max(sites, default=0) + 1))
    layouts = {name: layout for name, (layout,) in inputs.items()}
    return CompiledGame(
        text, layouts, gen.numbers, gen.literals, gen.context_size, slots, classes, traits
    )


def _changes(kind: Type) -> bool:
    return any(site.changes_in_trials for site in kind.reach())


def _slot(variable: Variable, kind: Type) -> Slot:
    keys, items = kind.only(DICT).members, kind.values
    truths = kind.only_bools, keys.only_bools, items.only_bools
    mixed = keys.bools and not keys.only_bools, items.bools and not items.only_bools
    return Slot(int(variable.home), kind.kinds, _changes(kind), truths, mixed)


def _traits(site: Site | None, rules: PausedRules) -> int:
    if not (site and site.cls and site.kind == OBJECT):
        return 0
    cls = site.cls
    alike = is_token(cls) and cls.whole and not (site.changes or rules.sees_identity)
    return (
        BY_VALUE * (alike or cls.single)
        | TOKEN * is_token(cls)
        | STILL * (not _changes(site.type))
        | VIEW * (cls.name in VIEWS)
    )


class _GamePass:
    def __init__(self, gen: Codegen, rules: PausedRules, inputs: list[str], writing: bool) -> None:
        self.gen, self.rules, self.writing = gen, rules, writing
        gen.forms, gen.instead = FORMS, hooked_rolls.INSTEAD
        gen.library.flags |= {"watched": int(rules.watched), "face_down": int(not rules.face_up)}
        used = (function.effects.uses for function in gen.analysis.functions.values())
        kept = {STACK, *inputs}.union(*used, *(rules.live[stop] for stop in rules.stops))
        self.shared = {name: gen.variable(name, shared=True) for name in sorted(kept)}
        gen.known_at = {name: set() for name in gen.analysis.functions}
        declare_functions(gen, writing)
        self.write_set_up(inputs)
        self.write_go()
        early = gen.analysis.callees(*rules.set_up)
        write_functions(
            gen, self.shared, early, gen.analysis.callees(*(x.code for x in rules.blocks))
        )

    def begin(self, name: str, arity: int, codes: list[Any]) -> dict[str, Variable]:
        gen = self.gen
        gen.out = gen.library.hooks[name] = LlvmFunction(f"rules {name}", arity)
        gen.out.live, gen.may_set_up, gen.may_play = self.writing, not arity, bool(arity)
        names = {x.id for code in codes for x in variables(code)}
        names.update(*(block.names for block in self.rules.blocks))
        return {
            name: gen.variable(name) for name in sorted(names - self.shared.keys())
        } | self.shared

    def write_set_up(self, inputs: list[str]) -> None:
        gen = self.gen
        gen.scope = dict(self.begin("set_up", 0, self.rules.set_up))
        for variable in self.shared.values():
            self.unset(variable)
        for position, name in enumerate(inputs):
            word = gen.call(trial_loop.input_at, position, gives=gen.facts.type((name, "input")))
            gen.write(self.shared[name], gen.own(word))
        statement_forms.block(gen, self.rules.set_up)
        self.known = {self.shared[name] for name in self.rules.steady} & gen.assigned
        gen.out.finish()

    def unset(self, variable: Variable) -> None:
        self.gen.out.store(*self.spot(variable, UNSET))

    def spot(self, variable: Variable, word: Any) -> tuple[str, Any, str]:
        address, memory_class = self.gen.address(variable)
        return address, word, memory_class

    def write_go(self) -> None:
        gen, blocks = self.gen, self.rules.blocks
        self.scope = self.begin("go", 1, [block.code for block in blocks])
        self.labels = [gen.out.label() for _ in blocks]
        self.reached = [blocks[0].nexts[0]]
        # It can resume after any stop, but for those that the types show it never comes to.
        self.resumes = {n: gen.out.label() for n in self.rules.stops if blocks[n].nexts}
        place = gen.call(resumed, gen.out.params[0]).ref
        for number, stop in enumerate(self.rules.stops):
            if stop in self.resumes:
                gen.out.jump_if(gen.out.compare("eq", place, number), self.resumes[stop])
        gen.trap()
        gen.out.place(self.resumes.pop(0))
        gen.out.jump(self.labels[self.reached[0]])
        for number in self.reached:
            gen.scope, gen.assigned, gen.line = (
                dict(self.scope),
                set(self.known),
                blocks[number].code.lineno,
            )
            if self.writing:
                gen.out.expect(self.labels[number])
            gen.out.place(self.labels[number])
            self.write_block(number, blocks[number])
        for label in self.resumes.values():
            gen.out.place(label)
            gen.trap()
        gen.out.finish()

    def write_block(self, number: int, block: Block) -> None:
        gen, own = self.gen, [self.scope[name] for name in block.names]
        if block.role == "test":
            for arm, to in zip(branch(gen, block.code), block.nexts, strict=True):
                gen.out.place(arm.label)
                self.lead(to) if arm.possible else gen.trap()
            return
        if block.role == "run":
            statement_forms.block(gen, [block.code])
        elif block.role == "step":
            gen.call(work_caps.step, block.code.lineno)
        elif block.role == "clear":
            for variable in own:
                self.unset(variable)
        elif block.role in STOP_CODES:
            self.write_stop(number, block)
        elif own:
            self.write_frame(block.role == "call", own)
        for to in block.nexts:
            self.lead(to)

    def lead(self, to: int) -> None:
        self.gen.out.jump(self.labels[to])
        self.reached += [to] * (to not in self.reached)

    def write_stop(self, number: int, block: Block) -> None:
        gen, code = self.gen, STOP_CODES[block.role]
        if not block.nexts:
            gen.call(native_sights.end, gen.value(ast.Name(AIM)))
        with gen.out.when(gen.call(is_stopping, code).ref):
            gen.call(stop_at, self.rules.stops.index(number))
            gen.out.give(code)
        if block.nexts:
            gen.out.place(self.resumes.pop(number))

    def write_frame(self, pushing: bool, own: list[Variable]) -> None:
        """The stack has the words as they are, set or not, so it adds to no type."""
        gen = self.gen
        gen.change(stack := gen.peek(self.shared[STACK]))
        frame = (
            gen.call(push_frame, stack.ref, len(own)) if pushing else gen.call(pop_frame, stack.ref)
        )
        for position, variable in enumerate(own):
            if pushing:
                gen.call(memory.set_last, frame, position, gen.peek(variable).ref)
            else:
                gen.out.store(*self.spot(variable, gen.call(memory.item_at, frame, position).ref))


def resumed(option: Word) -> Word:
    ctx.option, ctx.steps = option, game.steps
    return game.place


def is_stopping(code: Static) -> Word:
    if code == OFFER:
        return not game.beyond
    return game.pausing & code if code else 1


def stop_at(place: Static) -> Word:
    game.place, game.steps = place, ctx.steps


def push_frame(stack: Word, size: Static) -> Word:
    if stack.size > MAX_DEPTH // 2:
        trap()
    frame = new(LIST, size)
    push(stack, frame)
    return frame


def pop_frame(stack: Word) -> Word:
    stack.size -= 1
    return stack.data[stack.size]
