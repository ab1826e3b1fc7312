"""The core is small, and means what the user wrote."""

import ast

import pytest

from sweep.rules.blocks.builder import jumps
from sweep.rules.core import builtin, callee, parents_in
from tests.engines import everyday
from tests.rules import test_meaning as meaning
from tests.rules.support import checked, failure, played

SUGAR = ast.Attribute, ast.Global, ast.Set, ast.ListComp, ast.SetComp, ast.DictComp
SUGAR += ast.ClassDef, ast.Match, ast.NamedExpr, ast.Starred, ast.Delete, ast.Nonlocal, ast.Assert
PROGRAMS = meaning.PROGRAMS | {
    name: f"\n        n = 1{text}"
    for name, text in everyday.PROGRAMS.items()
    if "__future__" not in text
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_core_has_only_what_its_definition_lists(name):
    analysis = checked(PROGRAMS[name]).analysis
    parents = parents_in(analysis.core)
    for node, parent in parents.items():
        assert not isinstance(node, SUGAR)
        assert vars(node).keys() <= {*node._fields, *node._attributes, "dotted", "free"}
        match node:
            case ast.FunctionDef():
                assert parent is analysis.core
            case ast.Return():
                assert node.value
            case ast.Lambda():
                assert getattr(parent, "func", None) is node or parent.arg == "key"
            case ast.Try():
                assert not (node.orelse or node.finalbody or jumps(node))
                assert [callee(x.body[0].value) for x in node.handlers] == ["_caught"]
        assert len(getattr(node, "targets", [])) <= 1 and not getattr(node, "defaults", [])
        if function := analysis.functions.get(callee(node)):
            assert (len(node.args), node.keywords) == (len(function.params), [])
        elif callee(node):
            assert builtin(node) and builtin(node).name != "print"


@pytest.mark.parametrize(
    "text",
    [
        "seen = []\ndef see(v):\n    seen.append(v)\n    return v\n"
        "def f(a, b=-1, c=2): return a, b, c\nx = f(c=see(1), a=see(2)), f(see(3), c=see(4)), seen",
        "a = b = c = []\nb.append(1)\nx = a, c",
        "a = [0]\na = a[0] = b = [5]\nx = len(a), len(b), len(b[0])",
        "list = set = dict = 3\nx = [list for _ in 'a'], len({set, 1}), {dict: 1 for _ in 'a'}",
        "def divmod(a, b): return a\nx = divmod(7, 2)",
        "a, b = 2, 7\nx = divmod(b, a), [divmod(a, b) for a, b in [(9, 4)]]",
        "def cost(card, sign=-1): return sign * card\nx = sorted([1, 3, 2], key=cost)",
        "i = 5\ndef f(i): return [i for i in range(i)], i\nx = f(2), i",
    ],
)
def test_sugar_means_what_it_does_in_python(text):
    variables = {}
    exec(text, variables)
    assert played(text)["x"] == variables["x"]


def test_errors_keep_the_users_names_and_lines():
    error = failure("def f(a):\n    if a:\n        total = 1\n    return total\nx = f(0)")
    assert (error.line, error.message.partition(";")[0]) == (4, "`total` is used before it is set")
    assert failure("x = 1\ny = divmod(x,\n    0)").line == 2
    assert failure("x = ([]\n    .pop(\n    ))").line == 2
