"""Everyday Python means on every engine what it means in CPython."""

import textwrap

import pytest

from tests.engines.conformance import check_fails, check_gives
from tests.engines.everyday import FAILURES, PROGRAMS


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_engine_gives_what_cpython_does(name):
    lines = textwrap.dedent(PROGRAMS[name]).strip().split("\n")
    lines.insert("__future__" in lines[0], "n = die(3)")
    check_gives("\n".join(lines))


@pytest.mark.parametrize("text", FAILURES)
def test_every_engine_fails_where_cpython_does(text):
    assert FAILURES[text] in check_fails(f"n = die(3)\n{text}")
