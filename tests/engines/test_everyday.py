"""Everyday Python means on every engine what it means in CPython."""

import textwrap

import pytest

from tests.engines.conformance import check_fails, check_gives
from tests.engines.everyday import FAILURES, PROGRAMS
from tests.rules.support import played


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_engine_gives_what_cpython_does(name):
    lines = textwrap.dedent(PROGRAMS[name]).strip().split("\n")
    lines.insert("__future__" in lines[0], "n = die(3)")
    check_gives("\n".join(lines))


@pytest.mark.parametrize("text", FAILURES)
def test_every_engine_fails_where_cpython_does(text):
    assert FAILURES[text] in check_fails(f"n = die(3)\n{text}")


@pytest.mark.parametrize(
    "text",
    [
        "math.hypot(3, 4.5, 1), math.dist((0, 1), (3, 5.5))",
        "str([1, 'a', (None, 2.5), {1: [True]}]), repr({1}), '-'.join(map(str, range(3)))",
        "str(Card('Gold', 6)), f'{Card(None, [1])!r}', str([Card('a', 1)])",
    ],
)
def test_what_the_native_engine_declines_still_means_what_it_does_in_cpython(text):
    card = "@dataclass\nclass Card:\n    name: str\n    cost: int"
    program = f"import math\nfrom dataclasses import *\n{card}\nx = {text}"
    variables = {"__name__": "__main__"}
    exec(program, variables)
    assert played(program)["x"] == variables["x"]


def test_a_key_is_an_attribute_of_any_dict_unless_it_is_called_as_a_method():
    text = """
        card.cost += 1
        card.ready = card.items + len(card.items())
        del card.name
        pick = {"get": 1}.get, card.get("cost"), max(["cost", "ready"], key=card.get)
    """
    found = played(text, card={"name": "a", "cost": 2, "items": 5})
    assert found["card"] == {"cost": 3, "items": 5, "ready": 8}
    assert found["pick"] == (1, 3, "ready")
