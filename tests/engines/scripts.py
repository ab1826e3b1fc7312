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

    class Bag(list):
        """It keeps every token, where sweep's keeps one of each kind."""

        add = list.append

        def draw(self):
            self.sort(key=lambda token: token.rank)
            return self.pop(dice.below(len(self)))

    dice.seed = lambda *_: None
    added = {name: getattr(dice, name) for name in ("die", "roll", "pool", "chance", "shuffled")}
    added |= {"__import__": load, "Bag": Bag}
    variables = {"__name__": "__main__", "__builtins__": vars(builtins) | added, **inputs}
    exec(code, variables)
    return variables


def check_as_on_cpython(model, cells, trials, refusals=()):
    """Each trial records what the script does, or both fail, or it has one of these refusals.

    Gives the number that finish.
    """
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
            if any(words in error.message for words in refusals):
                continue
        try:
            expected = as_script(code, inputs, state)
        except Exception as error:
            assert isinstance(found, RuleError), (inputs, trial, error)
        else:
            assert found == [expected[name] for name in names], (inputs, trial)
            finished += 1
    return finished
