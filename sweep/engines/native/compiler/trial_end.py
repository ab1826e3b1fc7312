"""The end of a trial: check each recorded variable, and only then count them all."""

import ast
from collections.abc import Sequence
from typing import Any

from sweep.engines.native.compiler.codegen import NONE_VALUE, Codegen
from sweep.engines.native.compiler.types import Value
from sweep.engines.native.library import per_key, trial_loop
from sweep.engines.native.words import DICT, INT, INT_LIMIT, NUMBER
from sweep.model.records import Record


def record(gen: Codegen, records: Sequence[Record], slots: int) -> None:
    first, given, with_keys = 0, [], []
    for one in records:
        size = one.size or 1
        if one.per:
            _give_entries(gen, one, first)
            with_keys.append(first)
        elif one.condition is None:
            given.append((first, size, _measure(gen, one, first), int(one.size is not None)))
        else:
            given += [(first, size, _give_counted(gen, one, one.condition, first), 1)]
            given += [(first + size, 1, INT, 0)]
        first += size + one.has_counted
    for series in given:
        gen.call(trial_loop.tally_given, *series, slots)
    for first in with_keys:
        gen.call(per_key.tally_entries, first)


def _give_counted(gen: Codegen, one: Record, when: str, first: int) -> int:
    """As `_measure`, for what `when` lets count."""
    condition, size, out = gen.value(ast.Name(when)), one.size or 1, gen.out
    truths, end = condition.type.members, out.label()
    gen.call(trial_loop.give_none, first, size)
    if one.size:
        with out.when(gen.call(trial_loop.picks_entries, condition, int(truths.only_bools)).ref):
            counted = gen.call(per_key.is_counted, condition)
            gen.call(trial_loop.give, first + size, counted)
            with out.when(counted.ref):
                how = condition, _codes(gen, one), one.kind.outcomes or 0
                gen.call(
                    trial_loop.give_picked, first, size, gen.value(ast.Name(one.variable)), *how
                )
            out.jump(end)
    counted = gen.call(per_key.is_one_test, condition, int(truths.bools))
    gen.call(trial_loop.give, first + size, counted)
    with out.when(counted.ref):
        kinds = _measure(gen, one, first)
    out.place(end)
    return kinds


def _give_entries(gen: Codegen, one: Record, series: int) -> None:
    condition = gen.value(ast.Name(one.condition)) if one.condition else gen.literal(True, one)
    gen.call(per_key.clear_entries, series)
    gen.call(trial_loop.picks_entries, condition, int(condition.type.members.only_bools))
    with gen.out.when(gen.call(per_key.is_counted, condition).ref):
        items = gen.value(ast.Name(one.variable))
        how = _codes(gen, one), one.kind.outcomes or 0, int(items.type.only(DICT).members.bools)
        gen.call(per_key.give_entries, series, items, condition, *how)


def _measure(gen: Codegen, one: Record, first: int) -> int:
    """Give the record's series, and say which kinds of number they may be."""
    value = gen.value(ast.Name(one.variable))
    how = value, _codes(gen, one), one.kind.outcomes or 0
    if one.size is None:
        gen.call(trial_loop.give, first, gen.call(trial_loop.measure, *how))
    else:
        gen.call(trial_loop.give_each, first, one.size, *how)
    measured = value.type if one.size is None else value.type.members
    return measured.kinds & NUMBER if one.kind.outcomes is None else INT


def _codes(gen: Codegen, one: Record) -> Value:
    if one.kind.codes is None:
        return NONE_VALUE
    return gen.literal({key: n for key, n in one.kind.codes.items() if _fits(key)}, one)


def _fits(label: Any) -> bool:
    return -INT_LIMIT <= label < INT_LIMIT if isinstance(label, int) else label == label
