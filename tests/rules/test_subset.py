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
from tests.engines import everyday
from tests.rules.support import failure, problems
from tests.rules.test_meaning import PROGRAMS

OUTSIDE = [
    *("import os", "from os import path", "import random.os", "from . import random"),
    *(
        "try: pass\nexcept* KeyError: pass",
        "with board: pass",
        "async def f(): pass",
        "x = lambda: (yield)",
    ),
    *("x = b'a'", "x = 1j", "x = ...", "x = 1 @ 2", "x = ().__class__", "print(board.__dict__)"),
    *(
        "x = Bag().take(0)",
        "x = __builtins__",
        "x = _＿builtins_＿",
        "for __builtins__ in []: pass",
    ),
    *(
        "import random\nx = random._os",
        "from random import _below",
        "import typing\nx = typing.sys",
    ),
    *("def f(): pass\nx = f.__globals__", "class A:\n    def __getattr__(s, n): pass"),
    *("match 1:\n    case int(__class__=c): pass", "x = board.format(1)", "x = isinstance"),
    *(f"x = {name}('a')" for name in ("open", "eval", "exec", "type", "__import__")),
    *(f"x = sorted('a', key={name})" for name in ("eval", "globals")),
]


@pytest.mark.parametrize("text", OUTSIDE)
def test_what_lies_outside_is_refused_with_a_pointer_to_python_models(text):
    assert "`model.python`" in problems(text)[0].fix


@pytest.mark.parametrize("field", ["0.real", "0[0]", "0.__class__", "0:{0.real}"])
def test_a_format_reaches_into_no_value(field):
    assert "can't fill" in problems(f"x = '{{{field}}}'.format(1)")[0].message
    assert "fills in only" in failure(f"form = '{{{field}}}'\nx = form.format(1)").message


@pytest.mark.parametrize(
    "text",
    [
        *("x = (1).real", "x = f'{(1).real}'", "x = (i for i in 'a').gi_frame", "x = Bag().counts"),
        *("x = {}.keys().mapping", "x = len.name", "class A: pass\nx = [A()][0].attributes"),
        *("class A: pass\nx = [A()][0].cls", "class A: pass\nx = A.mro", "x = [].__init__()"),
        *("Bag().size = 5", "del Bag().size", "f = [].append\nf(1)\nx = f.self.real"),
        "match 1:\n    case int(real=r): pass",
        *("class A: pass\nx = type(1).mro", "class A: pass\nx = ().__class__.count.real"),
        *("x = (1).__name__", "def f(): yield\nx = f().gi_frame", "g = iter([])\nx = g.cls"),
        "from operator import *\nx = attrgetter('__class__.__bases__')(())",
        "from functools import *\nx = partial(abs).func",
        "from collections import *\nx = deque().extra",
        "from collections import *\nP = namedtuple('P', 'a')\nx = P(1).cls",
    ],
)
def test_no_attribute_of_pythons_own_objects_can_be_reached(text):
    assert "has no " in failure(text).message


def test_the_runtimes_own_names_are_out_of_reach():
    text = "_step = _made = 1\ndef _enter(_leave): return _leave\nwhile _enter(_step): x = [_made]"
    assert "no end after" in failure(text + "; _made += 1; _step += 1").message
    assert "nothing is called `_new`" in problems("x = _new")[0].message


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
SEEDS += [
    re.sub(r"(?m)^ {8}", "", text).strip() for text in (PROGRAMS | everyday.PROGRAMS).values()
]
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
    defined = re.findall(r"(?:def|class|import|as) (\w+)", text)
    return set(re.findall(r"[a-z]\w*", text)) - {*FUNCTIONS, *defined}


@pytest.mark.slow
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
