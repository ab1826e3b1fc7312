"""Runs guarded code on CPython."""

import gc
import sys
import traceback
from collections.abc import Callable
from math import inf
from types import CodeType, MethodType
from typing import Any

from sweep.chance.caps import DEALING_WORK, MAX_DEPTH, STUCK_STEPS
from sweep.chance.dice import Chance
from sweep.chance.objects import Class, new
from sweep.errors import RuleError, Runaway
from sweep.rules.builtins import BUILTINS, NEW
from sweep.rules.runtime.guard import FILENAME
from sweep.rules.runtime.loop_caps import Mark, out_of_steps, out_of_work
from sweep.rules.runtime.messages import exception_name, message_of
from sweep.rules.values.operations import Operations

# What the rules themselves can cause. Anything else is an engine's own signal, and passes through.
FAULTS = (
    *(RuleError, ArithmeticError, LookupError, NameError, TypeError, ValueError),
    *(AttributeError, RuntimeError, MemoryError),
)

# A call through comprehensions and `key=` takes many of Python's frames. Its usual 1,000 would run
# out before MAX_DEPTH, at a point that depends on who runs the rules.
FRAMES_PER_CALL = 30
sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * FRAMES_PER_CALL))

COLLECT_AFTER_ITEMS = 2_000_000
TOO_DEEP = f"calls may nest at most {MAX_DEPTH} deep; use a loop"


class Runtime:
    """All that guarded code can reach, and its count of steps. One thread may use it at a time."""

    def __init__(self, steps: int, chance: Chance | None = None, most_work: float = inf) -> None:
        self.limit = self.steps_left = steps
        self.depth = 0
        self.in_game = chance is not None  # an expression's cap is fixed
        self.operations = Operations()
        self.most_work = most_work
        self.long_loop: int | None = None  # the line of the last to take over half of the steps
        self.collected = 0
        table = self.operations.table()
        table |= {"mark": self.mark, "watch": self.watch, "stuck": self.stuck}
        table |= {"step": self.step, "enter": self.enter, "leave": self.leave, "caught": caught}
        for name, entry in BUILTINS.items():
            if entry.capped:
                table[name] = MethodType(entry.capped, self.operations)
            elif entry.chance and chance:
                roll = getattr(chance, name)
                table[name] = self._making(roll) if entry.gives is NEW else roll
            elif entry.run:
                table[name] = entry.run
        self.builtins = {f"_{name}": function for name, function in table.items()}

    def run(self, code: CodeType, variables: dict[str, Any]) -> Any:
        """Run guarded code over these global variables, with the caps afresh.

        Gives an expression's value. Raises RuleError, with its line, for any fault of the rules.
        """
        self.steps_left, self.depth, self.long_loop = self.limit, 0, None
        self.operations.begin()
        # Python looks for cycles by the number of objects, however large they are.
        if self.operations.built > self.collected + COLLECT_AFTER_ITEMS:
            self.collected = self.operations.built
            gc.collect(1)
        variables["__builtins__"] = self.builtins
        try:
            return eval(code, variables)
        except FAULTS as fault:
            raise explain(fault) from None

    def step(self) -> bool:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise self.out_of_steps(self.long_loop)
        return True

    def mark(self) -> Mark:
        return Mark(self.steps_left, self.operations.work)

    def watch(self, mark: Mark, line: int) -> None:
        """On each pass of a loop that may not end. Unless `line` is 0, it can take the blame."""
        if line and mark.steps_left - self.steps_left > self.limit // 2:
            self.long_loop = line
        if self.operations.work - mark.work > self.most_work:
            raise out_of_work()

    def stuck(self, mark: Mark, reason: str, *tested: Any) -> None:
        scalars = all(isinstance(value, int | float | str | None) for value in tested)
        if scalars and mark.steps_left - self.steps_left > STUCK_STEPS:
            limit = f"{self.limit:,} steps or any number"
            raise Runaway(f"no end after {limit}, as {reason}; add the line that ends it")

    def out_of_steps(self, line: int | None) -> Runaway:
        return out_of_steps(self.limit, line, self.in_game)

    def enter(self) -> None:
        self.step()
        if self.depth == MAX_DEPTH:
            raise RuleError(TOO_DEEP)
        self.depth += 1

    def leave(self) -> None:
        self.depth -= 1

    def _making(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def make(*args: Any, **named: Any) -> Any:
            value = function(*args, **named)
            if type(value) is list:
                self.operations.toil(len(self.operations.made(value)) * DEALING_WORK)
            return value

        return make


def line_of(fault: BaseException) -> int | None:
    """The innermost line of the rules that it passed through."""
    line, frames = None, fault.__traceback__
    while frames is not None:
        if frames.tb_frame.f_code.co_filename == FILENAME:
            line = frames.tb_lineno
        frames = frames.tb_next
    return line


def line_now() -> int:
    """The line of the rules that has called this, however indirectly."""
    frames = (frame for frame, _ in traceback.walk_stack(None))
    return next(frame.f_lineno for frame in frames if frame.f_code.co_filename == FILENAME)


def explain(fault: BaseException) -> RuleError:
    """A fault of guarded code in the designer's terms, with the innermost line of the rules."""
    line = line_of(fault)
    if isinstance(fault, Runaway):
        return Runaway(fault.message, fault.line or line)
    again = isinstance(fault, RuleError) and fault.thrown is not None and fault.line
    return RuleError(message_of(fault), again or line)


def caught(classes: tuple[tuple[Any, ...], ...]) -> Any:
    """The fault being handled, as an instance of the rules' own or of one of these classes.

    It passes on unless CPython would surely have raised the same, so no cap can be caught.
    """
    fault = sys.exception()
    assert fault is not None
    error, name = getattr(fault, "thrown", None), exception_name(fault)
    if error is None:
        if not (cls := next((cls for cls in classes if Class(*cls).name == name), None)):
            raise fault
        lookup = fault.__cause__ or fault
        error = new(cls, args=lookup.args if isinstance(lookup, KeyError) else (str(fault),))
    explained = explain(fault)
    error["#message"], error["#line"] = explained.message, explained.line
    return error


def fresh(value: Any) -> Any:
    """A trial's own copy of an input. Nothing in it is shared, not even with itself."""
    if isinstance(value, list):
        return [fresh(item) for item in value]
    if isinstance(value, dict):
        return {key: fresh(item) for key, item in value.items()}
    return value
