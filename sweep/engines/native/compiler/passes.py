"""Passes over the rules until every type is known, and then once more to write the code."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from sweep.engines.interface import Declined
from sweep.engines.native.compiler import statement_forms
from sweep.engines.native.compiler.codegen import Codegen
from sweep.engines.native.compiler.facts import Facts
from sweep.engines.native.compiler.layouts import class_table, lay_out
from sweep.engines.native.compiler.rehearsal import Rehearsal
from sweep.engines.native.ir import OFFSETS, LlvmFunction
from sweep.engines.native.translate import Library
from sweep.rules.analysis.loops import watches
from sweep.rules.analysis.summaries import Analysis

MOST_PASSES = 60
MOST_INSTRUCTIONS = 300_000  # beyond this, LLVM takes minutes


@dataclass(frozen=True)
class Given:
    """All that the compiler may know of the inputs, which is no number within a list or a table.

    `fixed` are the scalars that never vary. They are written into the code, where LLVM folds them.
    `shapes` has each input's values as `blanked` gives them, by their `repr`.
    """

    fixed: dict[str, Any]
    shapes: dict[str, dict[str, Any]]
    bounds: dict[str, range]
    rehearsal: Rehearsal | None = None

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.shapes if name not in self.fixed]


def generated(
    analysis: Analysis,
    recorded: Collection[str],
    given: Given,
    write: Callable[[Codegen, bool], None],
) -> tuple[Codegen, dict[str, list[Any]]]:
    """The last pass, and the layout of each input's shapes. `write` is told if it is the last."""

    def one_pass(facts: Facts, writing: bool) -> Codegen:
        facts.learnt, facts.met = False, set()
        gen = Codegen(facts, Library(), analysis, recorded)
        classes = (site.cls for site in facts.sites.values() if site.cls)
        gen.library.flags["any_unlike"] = int(any(cls.stands_for or cls.peers for cls in classes))
        try:
            write(gen, writing)
        except Declined as declined:
            raise Declined(declined.message, declined.line or gen.line) from None
        except RecursionError:
            raise Declined("this is nested too deeply to compile", gen.line) from None
        return gen

    read: set[Hashable] = set()
    while not _infer(facts := _first_facts(analysis, given, read), one_pass):
        pass
    lay_out(facts)
    gen = one_pass(facts, True)
    assert not facts.learnt
    gen.literals[OFFSETS["classes"]] = class_table(facts)
    return gen, {
        name: [facts.laid_out(value, (name, "input")) for value in given.shapes[name].values()]
        for name in given.inputs
    }


def _first_facts(analysis: Analysis, given: Given, read: set[Hashable]) -> Facts:
    facts = Facts(watches(analysis), read)
    for name, shapes in given.shapes.items():
        facts.widen((name, "input"), facts.type_of_any(shapes.values(), (name, "input")))
    facts.bounds, facts.rehearsal = given.bounds, given.rehearsal
    return facts


def _infer(facts: Facts, one_pass: Callable[[Facts, bool], Codegen]) -> bool:
    """Learn every type. False if it must start again, as some unread text is read after all."""
    known = len(facts.read)
    for _ in range(MOST_PASSES):
        declines = one_pass(facts, False).declines
        if len(facts.read) > known:
            return False
        if not facts.learnt:
            if declines:
                raise declines[0]
            return True
    raise Declined("a value here keeps taking new forms, such as ever longer text", facts.line)


def declare_functions(gen: Codegen, writing: bool) -> None:
    for name, function in gen.analysis.functions.items():
        shown = re.sub(r"[^\w $/]", lambda x: f"<{ord(x[0])}>", name, flags=re.ASCII)
        made = LlvmFunction(f"def {shown}", len(function.params), "noinline" * gen.compact)
        gen.functions[name], made.live = made, writing


def write_functions(
    gen: Codegen, scope: Mapping[str, Any], early: Collection[str], late: Collection[str]
) -> None:
    """Those that the set-up may call, and those that a game may."""
    for name, function in gen.analysis.functions.items():
        gen.scope = dict(scope)
        gen.may_set_up, gen.may_play = name in early, name in late
        if gen.may_set_up or gen.may_play:
            statement_forms.function(gen, function.node)


def within_limit(text: str) -> str:
    if text.count("\n") > MOST_INSTRUCTIONS:
        raise Declined("the rules are too long to compile; move tables into `constants`")
    return text
