"""Checks and runs rules that start on line 1."""

import textwrap

import pytest

from sweep.chance.dice import Chance
from sweep.errors import ConfigError, RuleError
from sweep.rules.parse import parse_rules
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import Runtime
from sweep.rules.syntax.snippet import Snippet

OPTIONS = {"board": ["classic", "short"]}
INPUTS = ["players", "board", "board_name"]


def checked(text, inputs=INPUTS):
    return parse_rules(Snippet(textwrap.dedent(text).lstrip("\n")), inputs, OPTIONS)


def played(text, steps=100_000, **inputs):
    """The variables at the end of one trial."""
    Runtime(steps, Chance()).run(compile_guarded(checked(text, inputs).analysis.core), inputs)
    return {
        name: x
        for name, x in inputs.items()
        if name[0] != "#" and name != "__builtins__" and not callable(x)
    }


def failure(text, **options):
    with pytest.raises(RuleError) as caught:
        played(text, **options)
    return caught.value


def problems(text):
    with pytest.raises(ConfigError) as caught:
        checked(text)
    return caught.value.problems
