"""Whole rules as one LLVM module: a cell's set-up, a trial, and the loop that drives them."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sweep.cache import cached, is_cached
from sweep.engines.interface import Declined
from sweep.engines.native.compiler import statement_forms
from sweep.engines.native.compiler.codegen import Codegen, Variable
from sweep.engines.native.compiler.passes import (
    Given,
    declare_functions,
    generated,
    within_limit,
    write_functions,
)
from sweep.engines.native.compiler.rehearsal import rehearse
from sweep.engines.native.compiler.trial_end import record
from sweep.engines.native.compiler.types import Value
from sweep.engines.native.image import CONTAINER_KINDS, blanked, filled
from sweep.engines.native.ir import LlvmFunction, module_text
from sweep.engines.native.library import numbers, trial_loop
from sweep.engines.native.translate import Library, Operand
from sweep.engines.native.words import UNSET
from sweep.model.cells import Cells
from sweep.model.records import Record, recorded_names, series_of
from sweep.rules.parse import Rules

ENTRY = "run"
REHEARSED_CELLS = 8
TALLY_SLOTS = 1 << 16  # in all; each series gets its share, up to SERIES_SLOTS
SERIES_SLOTS = 1 << 10
LEAST_BOUND = 1 << 8  # so that a search seldom meets a value that needs new code


@dataclass(frozen=True)
class CompiledRules:
    """`text` defines `i64 run(ptr context)`, which gives 1 if a trial trapped.

    Each cell's row is its key, then a word for each of `inputs`. `literals` go in the context.
    The code is right only where each input in `bounds` is within its range.
    """

    text: str
    inputs: Mapping[str, Sequence[Any]]
    bounds: Mapping[str, range]
    numbers: Mapping[str, int]
    literals: Mapping[int, Any]
    context_size: int
    series: int
    slots: int


def compile_rules(rules: Rules, records: Sequence[Record], cells: Cells) -> CompiledRules:
    """Raises Declined."""
    values = _values(rules, records, cells)
    given = _given(rules, values, cells)
    program = cached(_key(rules, records, given), lambda: _best(rules, records, given, cells))
    inputs = {}
    for name, layouts in program.inputs.items():
        by_shape = dict(zip(given.shapes[name], layouts, strict=True))
        inputs[name] = [filled(by_shape[repr(blanked(x))], x) for x in values[name]]
    return replace(program, inputs=inputs)


def is_compiled(rules: Rules, records: Sequence[Record], cells: Cells) -> bool:
    """Whether an earlier run has done the work."""
    return is_cached(_key(rules, records, _given(rules, _values(rules, records, cells), cells)))


def _key(rules: Rules, records: Sequence[Record], given: Given) -> object:
    return "native", rules.key, repr(records), given


def _values(rules: Rules, records: Sequence[Record], cells: Cells) -> dict[str, Sequence[Any]]:
    values = {name: (value,) for name, value in cells.constants.items()}
    values |= {name: column.values for name, column in cells.varying().items()}
    used = values.keys() & {*rules.analysis.mentions, *recorded_names(records)}
    return {name: values[name] for name in sorted(used)}


def _given(rules: Rules, values: Mapping[str, Sequence[Any]], cells: Cells) -> Given:
    given = Given({}, {}, {})
    for name, column in values.items():
        given.shapes[name] = dict(sorted({repr(x): x for x in map(blanked, column)}.items()))
        if name in rules.assigned:
            continue
        from_sheet = name in cells.derived and type(column[0]) in (int, float)  # it may be
        if len(column) == 1 and type(column[0]) not in CONTAINER_KINDS and not from_sheet:
            given.fixed[name] = column[0]
        elif all(type(value) is int and value >= 0 for value in column):
            stop = max(LEAST_BOUND, 1 << max(column).bit_length())
            given.bounds[name] = range(min(1, *column), stop)
    return given


def _best(rules: Rules, records: Sequence[Record], given: Given, cells: Cells) -> CompiledRules:
    try:
        return _compile(rules, records, given)
    except Declined:
        some = range(0, len(cells), -(-len(cells) // REHEARSED_CELLS))
        if rehearsal := rehearse(rules, list(map(cells.inputs, some))):
            return _compile(rules, records, replace(given, rehearsal=rehearsal))
        raise


def _compile(rules: Rules, records: Sequence[Record], given: Given) -> CompiledRules:
    """Its `inputs` are the layouts of the shapes."""
    series = len(series_of(records))
    slots = min(SERIES_SLOTS, 1 << max(0, (TALLY_SLOTS // series).bit_length() - 1))

    def write(gen: Codegen, writing: bool) -> None:
        _Pass(gen, records, given, writing).run(slots)

    gen, inputs = generated(rules.analysis, recorded_names(records), given, write)
    text = within_limit(_module(gen.library, 1 + len(inputs), slots))
    return CompiledRules(
        text, inputs, gen.facts.bounds, gen.numbers, gen.literals, gen.context_size, series, slots
    )


def _module(library: Library, width: int, slots: int) -> str:
    drive, flush = LlvmFunction("drive"), LlvmFunction("flush")
    drive.finish(library.call(drive, trial_loop.drive, [Operand(width), Operand(slots)]))
    flush.finish(library.call(flush, trial_loop.flush, [Operand(slots)]))
    return f"""
define i64 @{ENTRY}(ptr %ctx) nounwind {{
%result = call {{i64, i1}} @drive(ptr %ctx) noinline
call {{i64, i1}} @flush(ptr %ctx)
%trapped = extractvalue {{i64, i1}} %result, 1
%status = zext i1 %trapped to i64
ret i64 %status
}}
{module_text([drive, flush])}"""


class _Pass:
    def __init__(
        self, gen: Codegen, records: Sequence[Record], given: Given, writing: bool
    ) -> None:
        self.gen, self.records, self.inputs, self.writing = gen, records, given.inputs, writing
        fixed = given.fixed
        self.constants = {name: gen.literal(value, name) for name, value in fixed.items()}
        analysis = gen.analysis
        body, functions = analysis.core.body, analysis.functions
        run = [(n, node) for n, node in enumerate(body) if not isinstance(node, ast.FunctionDef)]
        cut = next((n for n, node in run if analysis.effects(node).chance), len(body))
        self.set_up, self.trial = body[:cut], body[cut:]
        self.early = analysis.callees(*(node for n, node in run if n < cut))
        self.late = analysis.callees(*(node for n, node in run if n >= cut))
        self.names = sorted({name for name in gen.mentions if "." not in name} - fixed.keys())
        shared = {name for function in functions.values() for name in function.effects.uses}
        self.shared = {n: gen.variable(n, shared=True) for n in self.names if n in shared}
        self.saved = {name: gen.variable(name, shared=True) for name in self.names}
        declare_functions(gen, writing)

    def run(self, slots: int) -> None:
        gen = self.gen
        variables = self.begin("set_up")
        for variable in self.shared.values():
            gen.write(variable, Value(UNSET, gen.facts.type(variable.key)))
        gen.assigned = set()
        for position, name in enumerate(self.inputs, start=1):
            word = gen.call(trial_loop.input_at, position, gives=gen.facts.type((name, "input")))
            gen.write(variables[name], gen.own(word))
        statement_forms.block(gen, self.set_up)
        known = [name for name, variable in variables.items() if variable in gen.assigned]
        for name, variable in variables.items():
            gen.write(self.saved[name], gen.peek(variable))
        gen.out.finish()

        variables = self.begin("play")
        for name, variable in variables.items():
            gen.write(variable, gen.peek(self.saved[name]))
            if bounds := gen.facts.bounds.get(name):
                gen.call(numbers.within_bounds, gen.peek(variable), bounds.start, bounds.stop)
        gen.assigned = {variables[name] for name in known}
        statement_forms.block(gen, self.trial)
        gen.line = None
        record(gen, self.records, slots)
        gen.out.finish()
        write_functions(gen, {**self.constants, **self.shared}, self.early, self.late)

    def begin(self, hook: str) -> dict[str, Variable]:
        gen = self.gen
        gen.out = gen.library.hooks[hook] = LlvmFunction(
            hook, 0, "noinline" if hook == "set_up" else ""
        )
        gen.out.live = self.writing
        gen.may_set_up, gen.may_play = hook == "set_up", hook == "play"
        variables = {name: self.shared.get(name) or gen.variable(name) for name in self.names}
        gen.scope = {**self.constants, **variables}
        return variables
