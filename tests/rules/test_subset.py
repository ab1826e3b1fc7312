"""Rules reach nothing outside the subset, whatever is typed."""

import ast
import contextlib
import dis
import re
from pathlib import Path
from types import CodeType

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.chance.dice import Chance
from sweep.errors import ConfigError, RuleError
from sweep.rules.builtins import FUNCTIONS, METHODS
from sweep.rules.parse import parse_expression, parse_rules
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.snippet import Snippet
from tests.rules.support import problems
from tests.rules.test_meaning import PROGRAMS

OUTSIDE = [
    *("import os", "from os import path", "class A: pass", "raise 1", "assert 1", "x: int = 1"),
    *("try: pass\nfinally: pass", "with board: pass", "match 1:\n    case 1: pass"),
    *("async def f(): pass", "def f(): yield", "def f():\n    def g(): pass", "def f(*a): pass"),
    *("@len\ndef f(): pass", "def f(a: open): pass", "if 1:\n    def f(): pass", "del players"),
    *("x = lambda: 1", "x = (y := 1)", "x = [*board]", "x = {**board}", "x = dict(**board)"),
    *("x = b'a'", "x = 1j", "x = ...", "x = 1 @ 2", "board.x = 1", "x = ().__class__"),
    *("x = '{0.real}'.format(1)", "x = f'{players.real}'", "x = (i for i in 'a').gi_frame"),
    *("x = Bag().counts", "x = Bag().take(0)", "x = {}.keys().mapping", "print(board.__dict__)"),
    "x = max('a', key=lambda s: s.upper())",
    *(f"x = {name}('a')" for name in ("open", "eval", "exec", "getattr", "type", "__import__")),
    *(f"x = sorted('a', key={name})" for name in ("eval", "globals", "_step")),
]


@pytest.mark.parametrize("text", OUTSIDE)
def test_what_lies_outside_is_refused_with_a_pointer_to_python_models(text):
    assert "`model.python`" in problems(text)[0].fix


@pytest.mark.parametrize(
    "text",
    [
        *("x = __builtins__", "_step = 1", "x = _＿builtins_＿", "def _step(): pass"),
        *("def f(_step): pass", "def f():\n    global _step", "x = [1 for _step in 'a']"),
        *("x = max('a', key=lambda _tame: 1)", "for __builtins__ in [{}]: pass"),
    ],
)
def test_the_runtimes_own_names_cant_be_written(text):
    assert "may not start with `_`" in problems(text)[0].message


@pytest.mark.parametrize(
    "text", ["x = [len]", "x = [].append", "x = dict(key=len)", "def f(): return f", "x = open"]
)
def test_no_function_can_be_held_as_a_value(text):
    assert len(problems(text)) == 1


def test_pythons_own_built_ins_are_absent_even_if_the_checker_were_passed():
    with pytest.raises(RuleError, match="`open` is used before it is set"):
        Runtime(10).run(compile_guarded(ast.parse("x = open")), {})


def attributes_in(code):
    """Every attribute that compiled code touches. It must import nothing."""
    for op in dis.get_instructions(code):
        assert "IMPORT" not in op.opname
        if op.opname.endswith(("_ATTR", "_METHOD")):
            yield op.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from attributes_in(inner)


CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.yaml"))
SEEDS = [yaml.safe_load(path.read_text("utf-8"))["model"]["rules"] for path in CASES]
SEEDS += [re.sub(r"(?m)^ {8}", "", text).strip() for text in PROGRAMS.values()]
WORDS = [*FUNCTIONS, *METHODS, *OUTSIDE, *"()[]{}.,:=*-'\"#\\\n\t\r\f\0≤“’é\ud800", "    "]
WORDS += ["if", "for", "in", "not", "def", "global", "return", "break", "lambda", "None", "1e999"]


@st.composite
def mutated(draw):
    pieces = re.findall(r"\w+|\s+|.", draw(st.sampled_from(SEEDS)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(pieces)))
        word = draw(st.sampled_from(WORDS) | st.sampled_from(pieces) | st.text(max_size=2))
        pieces[at : at + draw(st.integers(0, 2))] = [word]
    return "".join(pieces)


def unset_names(text):
    """Names for the inputs, so that a mutant isn't refused just for lacking its config."""
    defined = re.findall(r"def (\w+)", text)
    return set(re.findall(r"[a-z]\w*", text)) - {*FUNCTIONS, *defined}


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(mutated())
def test_mutated_rules_are_refused_or_run_within_the_subset(text):
    inputs = dict.fromkeys(unset_names(text), 3)
    try:
        rules = parse_rules(Snippet(text), inputs)
    except ConfigError as error:
        assert all(problem.place.line >= 1 for problem in error.problems)
        assert str(error).encode()
        return
    code = compile_guarded(rules.analysis.core)
    assert set(attributes_in(code)) <= METHODS.keys()
    with contextlib.suppress(RuleError):
        Runtime(500, Chance()).run(code, inputs)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(mutated(), st.integers(0, 20))
def test_mutated_expressions_are_refused_or_give_a_value(text, line):
    lines = text.split("\n")
    text = lines[line % len(lines)].split(" = ")[-1]
    names = dict.fromkeys(unset_names(text), 3)
    with contextlib.suppress(ConfigError, RuleError):
        expression = parse_expression(Snippet(text), names)
        assert expression.reads <= names.keys()
        expression.evaluate(names)
