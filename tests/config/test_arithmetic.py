import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.config.space.arithmetic import arithmetic
from sweep.config.space.grid import Grid
from sweep.model.cells import Column
from sweep.rules.parse import parse_expression
from sweep.rules.syntax.snippet import Snippet
from tests.config.support import column, load, refusal

VALUES = {
    "a": (-7, -1, 0, 2, 3, 2**31, 2**52 + 1),
    "b": (-(2**40), -3, 0, 1, 5),
    "p": (-2.5, 0.0, 0.1, 0.5, 1e15, 1e-300),
    "t": (False, True),
}
ROWS = list(itertools.product(*VALUES.values()))
GRID = Grid(
    len(ROWS),
    {
        name: Column(values, np.array([values.index(row[at]) for row in ROWS], np.int32))
        for at, (name, values) in enumerate(VALUES.items())
    },
    {"k": 3},
)
FORMS = [
    *(f"({{}} {op} {{}})" for op in ["+", "-", "*", "/", "//", "%", "and", "or"]),
    *(f"({{}} {op} {{}})" for op in ["<", "<=", "==", "!=", ">", ">="]),
    *(
        "(-{})",
        "(not {})",
        "({} < {} <= {})",
        "({} if {} else {})",
        "min({}, {})",
        "max({}, {}, {})",
    ),
    *(f"{name}({{}})" for name in ("abs", "floor", "ceil", "round", "int")),
]
EXPRESSIONS = st.recursive(
    st.sampled_from([*VALUES, "k", "2", "0.5", "True"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    max_leaves=9,
)


def parsed(text):
    return parse_expression(Snippet(text), [*VALUES, "k"])


def rows_that_agree(text):
    expression = parsed(text)
    if (found := arithmetic(expression, GRID)) is None:
        return 0
    values, codes, unsure = found
    sure = np.setdiff1d(np.arange(len(ROWS)), unsure).tolist()
    for row in sure:
        expected = expression.evaluate(dict(zip(VALUES, ROWS[row], strict=True), k=3))
        assert (type(values[codes[row]]), values[codes[row]]) == (type(expected), expected)
    return len(sure)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_worked_out_in_bulk_as_python_does_it(form):
    operands = itertools.product(VALUES, repeat=2)
    assert sum(rows_that_agree(form.format(x, y, x)) for x, y in operands) >= len(ROWS)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(EXPRESSIONS)
def test_any_expression_gets_pythons_answer_or_none(text):
    rows_that_agree(text)


def test_unsure_rows_go_to_python():
    dials = "dials: {a: 0..49, b: 0..49}\n"
    config = load(dials + "derived:\n  c: a * 2000000000000001 * 1000 % (b + 7)")
    pairs = itertools.product(range(50), repeat=2)
    assert column(config, "c") == [a * 2000000000000001000 % (b + 7) for a, b in pairs]
    guarded = load(dials + "require: b == 0 or a / b > 48")
    assert len(guarded.cells) == 51
    assert (
        refusal(dials + "derived: {c: a / (b - 9)}").message == "where a=0, b=9: division by zero"
    )
