"""Plays rules as a plain script on CPython, with the dice that sweep's own trial would have."""

import builtins

import numpy as np

from sweep.engines.python import PythonSampler
from sweep.errors import RuleError
from sweep.model.models import Limits
from tests.chance import reference


def as_script(code, inputs, state):
    """Its variables at the end. `random` and the dice are those of docs/stream.md."""
    dice = reference.Reference(state)

    def load(name, *args):
        return dice if name == "random" else __import__(name, *args)

    added = {"__import__": load, "die": dice.die, "roll": dice.roll, "pool": dice.pool}
    variables = {"__name__": "__main__", "__builtins__": vars(builtins) | added, **inputs}
    exec(code, variables)
    return variables


def check_as_on_cpython(model, cells, trials):
    """Each trial records what the script does, or both fail. Gives the number that finish."""
    code = compile(model.rules.snippet.text, "script", "exec", dont_inherit=True)
    play, finished = PythonSampler(model, cells, 0, Limits()).player(), 0
    names = [record.name for record in model.records]
    for cell, trial in np.ndindex(len(cells), trials):
        inputs, state = cells.inputs(cell), reference.start(int(cells.keys(0)[cell]), trial)
        try:
            found = play(inputs, state)
            found = [found[name] for name in names]
        except RuleError as error:
            found = error
        try:
            expected = as_script(code, inputs, state)
        except (
            ArithmeticError,
            AssertionError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            assert isinstance(found, RuleError), (inputs, trial, error)
        else:
            assert found == [expected[name] for name in names], (inputs, trial)
            finished += 1
    return finished
