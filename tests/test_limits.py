"""Runaway code gets a clear refusal everywhere that code can be written."""

import json

import pytest

from sweep.chance import caps
from sweep.rules.values import operations
from tests import runaways
from tests.rules.support import failure, played
from tests.runs import python

# What an engine may not hand to another by declining.
CORE = ("x = 9**9**9", "x = len([0] * 10**10)", "x = sum(range(10**11))", "while True: pass")


def told(part, folder):
    done = python(runaways.__file__, part, cwd=folder)
    assert done.returncode == 0, done.stdout[-500:] + done.stderr[-2000:]
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.slow
@pytest.mark.parametrize("engine", runaways.ENGINES)
def test_every_engine_refuses_runaway_rules(engine, tmp_path):
    answers = told(engine, tmp_path)
    for text, words in runaways.RULES.items():
        declined = answers[text].startswith("declined: ") and engine != "python"
        assert words in answers[text] or (declined and text not in CORE), text


@pytest.mark.slow
@pytest.mark.parametrize("place", runaways.PLACES)
def test_every_expression_refuses_runaway_code(place, tmp_path):
    answers = told(place, tmp_path)
    for text, words in runaways.EXPRESSIONS.items():
        assert words in answers[text], text


@pytest.mark.parametrize(
    ("text", "cap"),
    [
        ("x = [0] * n", caps.MAX_ITEMS),
        ("x = [0] * (n - 1)\nx.append(0)", caps.MAX_ITEMS),
        ("x = Bag({'a': n - 1})\nx.add('b')", caps.MAX_ITEMS),
        ("x = range(n)", caps.MAX_RANGE),
        ("x = roll(n, 6)", caps.MAX_DICE),
        ("x = 2 ** (n - 1)", caps.MAX_INT_BITS),
        ("x = 1 << (n - 1)", caps.MAX_INT_BITS),
        ("t = 0\nfor _ in range(n): t = (t,)\nx = {t: 1}, {t}", caps.MAX_NESTING),
        ("t = u = 0\nfor _ in range(n): t, u = [t], [u]\nx = t == u, t < u", caps.MAX_NESTING),
    ],
)
def test_each_cap_lies_where_the_docs_say(text, cap):
    played(text, n=cap)
    assert f"{cap}" in failure(text, n=cap + 1).message.replace(",", "")


@pytest.mark.parametrize(
    "making",
    [
        *("big[:]", "big + big", "big * 1", "big.copy()", "sorted(big)", "tuple(big)", "set(big)"),
        *("dict(enumerate(big))", "Bag(big)", "shuffled(big)", "pool(100, 6)", "[0 for _ in big]"),
        *("[].extend(big)", "Bag().extend(big)", "[][:] = big", "'a' * 100"),
    ],
)
def test_every_way_to_build_a_large_container_counts_towards_the_total(making, monkeypatch):
    monkeypatch.setattr(operations, "MAX_BULK_ITEMS", 5_000)
    text = f"for _ in range(n): {making}"
    played(text, n=2, big=list(range(100)))
    assert "items in all" in failure(text, n=60, big=list(range(100))).message
