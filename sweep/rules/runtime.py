"""Runs guarded rules on CPython. This is the definition of the language."""

import re
from collections.abc import Callable
from types import CodeType
from typing import Any

from sweep.chance.caps import MAX_DEPTH
from sweep.chance.dice import Chance
from sweep.chance.tokens import show
from sweep.errors import RuleError
from sweep.rules.guard import FILENAME
from sweep.rules.library import FUNCTIONS
from sweep.rules.operations import Operations

# What the rules themselves can cause. Anything else is an engine's own signal, and passes through.
FAULTS = (
    *(RuleError, ArithmeticError, LookupError, NameError, TypeError, ValueError),
    *(AttributeError, RuntimeError, MemoryError),
)


class Runtime:
    """All that guarded code can reach, and its count of steps. One thread may use it at a time."""

    def __init__(self, steps: int, chance: Chance | None = None) -> None:
        self.limit = self.steps_left = steps
        self.depth = 0
        self.operations = Operations()
        table = self.operations.table()
        table |= {"step": self.step, "enter": self.enter, "leave": self.leave}
        if chance is not None:
            table |= {name: getattr(chance, name) for name, f in FUNCTIONS.items() if f.chance}
            table["draw"] = chance.draw
            table |= {name: self._making(table[name]) for name in ("pool", "shuffled", "draw")}
        self.builtins = {f"_{name}": function for name, function in table.items()}

    def run(self, code: CodeType, variables: dict[str, Any]) -> Any:
        """Run guarded code over these global variables, with the caps afresh.

        Gives an expression's value. Raises RuleError, with its line, for any fault of the rules.
        """
        self.steps_left, self.depth, self.operations.bulk = self.limit, 0, 0
        variables["__builtins__"] = self.builtins
        try:
            return eval(code, variables)
        except FAULTS as fault:
            raise explain(fault) from None

    def step(self) -> bool:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise RuleError(
                f"no end after {self.limit:,} steps (loop passes and calls); "
                "check that the game can end, or raise `limits.steps`"
            )
        return True

    def enter(self) -> None:
        self.step()
        if self.depth == MAX_DEPTH:
            raise RuleError(f"calls may nest at most {MAX_DEPTH} deep; use a loop")
        self.depth += 1

    def leave(self) -> None:
        self.depth -= 1

    def _making(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def make(*args: Any, **named: Any) -> Any:
            value = function(*args, **named)
            return self.operations.made(value) if type(value) is list else value

        return make


def explain(fault: BaseException) -> RuleError:
    """A fault of guarded code in the designer's terms, with the innermost line of the rules."""
    line = getattr(fault, "line", None)
    frames = fault.__traceback__
    while frames is not None:
        if frames.tb_frame.f_code.co_filename == FILENAME:
            line = frames.tb_lineno
        frames = frames.tb_next
    return RuleError(_wording(fault), line)


def _wording(fault: BaseException) -> str:
    # The common faults are worded here, as CPython's words change between its versions.
    text = str(fault) if not isinstance(fault, KeyError) else ""
    if isinstance(fault, RuleError):
        return fault.message
    if isinstance(fault, ZeroDivisionError):
        return "division by zero"
    if isinstance(fault, KeyError):
        return f"the dict has no key {show(fault.args[0])}; `.get(key, default)` allows for that"
    if isinstance(fault, NameError):
        name = re.findall(r"'(.*?)'", text)[0]
        local = isinstance(fault, UnboundLocalError)
        hint = f"; to change the outer one, start the function with `global {name}`" * local
        return f"`{name}` is used before it is set{hint}"
    if isinstance(fault, OverflowError):
        return "a number is too large"
    if isinstance(fault, (RecursionError, MemoryError)):
        return "a value is too large, or nested too deeply"
    if isinstance(fault, AttributeError):
        return f"{show(fault.obj)} has no method {fault.name}()"
    if empty := re.match(r"(m..)\(\) .*empty", text):
        return f"{empty[1]}() of nothing; `default=` allows for that"
    if re.search(r"not in (list|tuple)$", text):
        return "the item is not in the list; test with `in` first"
    if text == "math domain error" or re.match(r"expected a (positive|nonnegative) input", text):
        return "sqrt() or log() of a number that has none"
    return text[:300]


def fresh(value: Any) -> Any:
    """A trial's own copy of an input. Nothing in it is shared, not even with itself."""
    if isinstance(value, list):
        return [fresh(item) for item in value]
    if isinstance(value, dict):
        return {key: fresh(item) for key, item in value.items()}
    return value
