"""The module `random`, exploding dice and dice text spend the stream as docs/stream.md says."""

import re
from pathlib import Path

import pytest

from tests.chance.reference import Reference
from tests.rules.support import played

PAGE = (Path(__file__).parents[2] / "docs" / "stream.md").read_text(encoding="utf-8")
VECTORS = re.findall(
    r"(?m)^\| state 0 \| `((?:random\.|roll\('|.*explode|die\(\{).*)` \| `(.*)` \|$", PAGE
)

# A call of the rules, and what it is by the page, if that is written otherwise.
CALLS = {
    **dict.fromkeys(("random.random()", "random.uniform(2, 5)", "random.gauss(1, 2)")),
    **dict.fromkeys(("random.randrange(7)", "random.randrange(9, 0, -2)", "random.choice('abc')")),
    **dict.fromkeys(("random.choices('abc', k=2)", "random.choices('abc', [1, 0, 2.5], k=2)")),
    **dict.fromkeys(("random.sample(range(9), 3)", "pool(3, 3, explode=3)")),
    **dict.fromkeys(("roll(3, 3, explode=3)", "roll(3, 3, explode=1, highest=2)")),
    "random.choices('abc', cum_weights=[1, 1, 4])": "random.choices('abc', [1, 0, 3])",
    "random.random() > 1 / die(3)": "1 / die(3) <= random.random()",
    "roll('2d6! - 4dFkl2 + 1')": "roll(2, 6, explode=6) - roll(4, [-1, 0, 1], lowest=2) + 1",
    "roll('3d6cs>4')": "sum(die(6) > 4 for _ in range(3))",
    "roll('3d6dl1cs>4')": "sum(face > 4 for face in pool(3, 6)[1:])",
    "roll('3d3!kh2')": "roll(3, 3, explode=3, highest=2)",
}


def by_the_page(text):
    dice = Reference(0)
    return eval(text, {"random": dice, "die": dice.die, "roll": dice.roll, "pool": dice.pool})


@pytest.mark.parametrize("call", CALLS)
def test_a_call_follows_the_docs(call):
    found = played(f"import random\nx = [{call} for _ in range(30)]")["x"]
    assert found == by_the_page(f"[{CALLS[call] or call} for _ in range(30)]")


def test_the_pages_vectors_are_pinned():
    assert len(VECTORS) == 8
    for call, value in VECTORS:
        assert repr(played(f"import random\nx = {call}")["x"]) == value


def test_instances_come_last_in_token_order():
    text = """
        from dataclasses import dataclass
        from enum import Enum
        class Pawn:
            def __init__(self, name): self.name = name
        @dataclass(frozen=True)
        class Card:
            name: str
        class Suit(Enum):
            Z = 2
            A = 1
        bag = Bag([Suit.A, Card("d"), Suit.Z, Pawn("b"), Card("c"), Pawn("a"), None])
        x = [token and token.name for token in bag]
    """
    assert played(text)["x"] == [None, "b", "a", "c", "d", "Z", "A"]
