"""Plays a few trials on CPython, to list the texts that the rules build where types can't.

Text that is built from constants is the same in each trial. Code compiled for that list traps at
any other text, so the list decides only how fast a trial is.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sweep.chance.dice import Chance
from sweep.errors import RuleError
from sweep.rules.parse import Rules
from sweep.rules.runtime.interpreter import Runtime, fresh

ROUNDS, STEPS = 3, 20_000


@dataclass
class Rehearsal:
    """`joins` gives each result of `join`, by the text between and then by the parts."""

    texts: set[str] = field(default_factory=set)
    joins: dict[str, dict[tuple[str, ...], str]] = field(default_factory=dict)


def rehearse(rules: Rules, cells: Sequence[Mapping[str, Any]]) -> Rehearsal | None:
    """None if the rules build no text, or if chance keeps giving them more."""
    found, chance = Rehearsal(), Chance()
    chance.chooser = lambda question: chance.stream.below(len(question.options))
    runtime = Runtime(STEPS, chance)
    join = runtime.builtins["_join"]

    def joining(between: Any, items: Iterable[Any]) -> Any:
        text = join(between, parts := runtime.operations.listed(items))
        if all(type(part) is str for part in parts):
            found.joins.setdefault(between, {})[tuple(parts)] = text
        return text

    def noting(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **named: Any) -> Any:
            if type(result := function(*args, **named)) is str:
                found.texts.add(result)
            return result

        return call

    runtime.builtins = {
        name: noting(f) for name, f in (runtime.builtins | {"_join": joining}).items()
    }
    sizes = []
    for _ in range(2 * ROUNDS):
        for inputs in cells:
            with suppress(RuleError):
                runtime.run(rules.guarded, fresh(dict(inputs)))
        sizes.append(len(found.texts))
    return found if found.texts and sizes[ROUNDS - 1] == sizes[-1] else None
