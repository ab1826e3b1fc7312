"""Lays a trial out as text: each line of the model, and beside it what that line did."""

import inspect
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any, Literal

from sweep.chance.bag import Bag
from sweep.chance.dice import Chance, Question
from sweep.errors import printable
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.values.describing import display

Say = Callable[[str], object]
Detail = Literal["brief", "usual", "full"]

CODE_WIDTH = 44
MOST_OPTIONS = 12
MOST_ROWS, FIRST_ROWS, LAST_ROWS = 1000, 200, 100


class Transcript:
    """Rows of a place, its code and a note. More notes on the same line go on rows below."""

    def __init__(self, say: Say, place_width: int, code_width: int) -> None:
        self._say = say
        self._place_width, self._code_width = place_width, min(code_width, CODE_WIDTH)
        self._place: str | None = None

    def note(self, place: str, code: str, note: str = "") -> None:
        if place != self._place:
            self._place = place
            if len(code) <= self._code_width:
                self._row(place, code, note)
                return
            self._row(place, code, "")
        if note:
            self._row("", "", note)

    def end_line(self) -> None:
        """What comes next is another run of a line, even of the same one."""
        self._place = None

    def speak(self, text: str) -> None:
        """The model's own words."""
        self.end_line()
        for line in text.removesuffix("\n").split("\n"):
            self._say(printable(f"{'':{self._place_width}} > {line}").rstrip())

    def remark(self, text: str) -> None:
        self.end_line()
        self._say(printable(f"{'':{self._place_width}} ({text})"))

    def _row(self, place: str, code: str, note: str) -> None:
        row = f"{place:>{self._place_width}} | {code:{self._code_width}}  {note}"
        self._say(printable(row).rstrip())


class Prints(Transcript):
    """Only the model's own words."""

    def __init__(self, say: Say) -> None:
        super().__init__(say, 0, 0)

    def note(self, place: str, code: str, note: str = "") -> None:
        pass

    def speak(self, text: str) -> None:
        self._say(printable(text.removesuffix("\n")))


@contextmanager
def abridged(say: Say) -> Iterator[Say]:
    """Of more rows than anyone would read, only those at each end."""
    held, count = deque[str](maxlen=MOST_ROWS - FIRST_ROWS), 0

    def pass_on(row: str) -> None:
        nonlocal count
        count += 1
        (say if count <= FIRST_ROWS else held.append)(row)

    try:
        yield pass_on
    finally:
        if count > MOST_ROWS:
            say(f"({count - FIRST_ROWS - LAST_ROWS:,} rows are left out here; --full tells them)")
        for row in list(held)[-LAST_ROWS if count > MOST_ROWS else 0 :]:
            say(row)


def narrated_chance(tell: Callable[[str], None], wanted: Callable[[], bool]) -> Chance:
    """The chance functions, each of which tells what it was asked and gave, while `wanted`."""

    def narrated(name: str) -> Callable[..., Any]:
        function = getattr(Chance, name)

        def call(chance: Chance, *args: Any, **named: Any) -> Any:
            if not wanted():
                return function(chance, *args, **named)
            bag = args[0] if name == "draw" and isinstance(args[0], Bag) else None
            given = [*map(display, args[name == "draw" :])]
            given += [f"{key}={display(value)}" for key, value in named.items()]
            source = "" if bag is None else f" from {len(bag)}"
            dice.clear()
            result = function(chance, *args, **named)
            shown = f" from {display(dice)}" if name == "roll" and len(dice) > 1 else ""
            tell(f"{name}({', '.join(given)}){source} -> {display(result)}{shown}")
            return result

        return call

    def pool(chance: Chance, *args: Any) -> list[Any]:
        faces = Chance._pool(chance, *args)
        dice[:] = faces
        return faces

    def chosen(chance: Chance, question: Question) -> int:
        recall: Any = chance.chooser
        option = Chance._chosen(chance, question)
        if wanted():
            _, values, shares = recall.made[recall.met - 1] if question.games != 0 else (0, (), ())
            for note in _choice_notes(question, option, values, shares):
                tell(note)
        return option

    def reveal(chance: Chance, value: Any, to: Any) -> bool:
        if wanted():
            seats = to if isinstance(to, (list, tuple, range)) else [to]
            who = ", ".join(map(display, seats)) or "none"
            who = "all" if to is None else f"seat{'s' * (len(seats) != 1)} {who}"
            tell(f"shown to {who}: {display(value)}")
        return False

    dice: list[Any] = []  # behind the latest roll
    names = [
        "draw",
        "uniform",
        *(name for name, signature in FUNCTIONS.items() if signature.chance),
    ]
    methods = {name: narrated(name) for name in names}
    methods |= {"_pool": pool, "_chosen": chosen, "reveal": reveal}
    chance: Chance = type("NarratedChance", (Chance,), methods)()
    return chance


def _choice_notes(
    question: Question, taken: int, values: Sequence[float], shares: Sequence[float]
) -> Iterator[str]:
    """A decision, and if they are known the best options' values: the aim as the seat sees it."""
    options, seat = question.options, question.seat
    ranked = sorted(zip(values, range(len(options)), strict=False), key=lambda pair: -pair[0])
    for value, position in ranked[:MOST_OPTIONS]:
        yield f"{display(options[position])} is worth {value + 0.0:.4g} to seat {seat}"
    if len(ranked) > MOST_OPTIONS:
        yield f"{len(ranked) - MOST_OPTIONS:,} more are worth no more"
    if mix := mixed(list(map(display, options)) if shares else [], shares):
        yield f"seat {seat} takes {mix}"
    verb, among = "secretly " * question.secret + "chooses", f" from {display(options)}"
    yield f"seat {seat} {verb} {display(options[taken])}{'' if values else among}"


def mixed(options: Sequence[str], shares: Sequence[float]) -> str:
    """How often each option is taken, or "" if it is always the same one."""
    taken = sorted((x, share) for x, share in zip(options, shares, strict=False) if share >= 0.005)
    return ", ".join(f"{x} {share:.0%}" for x, share in taken) * (len(taken) > 1)


def innermost_frame(files: Collection[str]) -> FrameType | None:
    """The running frame of the model's own code that is nearest the caller."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename not in files:
        frame = frame.f_back
    return frame
