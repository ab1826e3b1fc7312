"""The rules' functions of chance, for a Python model."""

import ast
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from sweep.chance.bag import Bag
from sweep.chance.dice import ONE, Chance
from sweep.chance.notation import terms
from sweep.errors import RuleError
from sweep.rules import library
from sweep.rules.builtins import FUNCTIONS


class Rng(SimpleNamespace):
    """The rules' chance functions, and a `Bag` that draws from the same stream."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"rng has no `{name}`; it offers {', '.join(sorted(vars(self)))}")

    def __deepcopy__(self, _: object) -> "Rng":
        return self  # a copied game goes on rolling the trial's dice


def rng_of(chance: Chance) -> Rng:
    draw = _taking_numpy(chance.draw)

    class DrawnBag(Bag):
        __slots__ = ()

        def draw(self, n: int = ONE) -> Any:
            return draw(self) if n is ONE else draw(self, n)

        def add(self, token: Any, n: int = 1) -> None:
            super().add(from_numpy(token), from_numpy(n))

        def extend(self, tokens: Any) -> None:
            super().extend(from_numpy(tokens))

    names = (name for name, signature in FUNCTIONS.items() if signature.chance and name[0] != "_")
    core = {name: _taking_numpy(getattr(chance, name)) for name in names}
    # Dice text and `explode` are written in the rules language, which is Python too.
    dice = {"_roll": core["roll"], "_pool": core["pool"], "_terms": terms, "_fail": fail}
    dice |= {"die": core["die"], "Bag": DrawnBag}
    exec(compile(ast.Module([*library.definitions("dice").values()], []), "<dice>", "exec"), dice)

    def widened(name: str) -> Callable[..., Any]:
        def other(*args: Any, **named: Any) -> Any:
            if "explode" in named:
                return dice[f"exploding_{name}"](*args, **named)
            is_text = name == "roll" and len(args) == 1 and not named
            return (dice if is_text else core)[name](*args, **named)

        return _taking_numpy(getattr(chance, name), other)

    return Rng(Bag=DrawnBag, **core | {name: widened(name) for name in ("roll", "pool")})


def fail(message: str) -> NoReturn:
    raise RuleError(message)


def _taking_numpy(function: Callable[..., Any], other: Any = None) -> Callable[..., Any]:
    def call(*args: Any, **named: Any) -> Any:
        try:
            return function(*args, **named)
        except (RuleError, TypeError):  # a refused call has drawn nothing, so try another way
            named = {key: from_numpy(value) for key, value in named.items()}
            return (other or function)(*map(from_numpy, args), **named)

    return call


def from_numpy(value: Any) -> Any:
    return value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value
