"""Who wants what, given the value of `aim` when a game has ended."""

import math
from enum import IntEnum
from typing import Any

from sweep.chance.tokens import show
from sweep.errors import RuleError

AIM = "#aim"  # the variable that holds its value
WHO_WANTS = (
    "write `aim: {versus: X}` if seat 0 wants X high and seat 1 wants it low, `aim: {team: X}` if "
    "every seat wants it high, or a list if each seat has its own"
)


class AimForm(IntEnum):
    """How the config gave the aim. Where a list is allowed, each seat wants its own entry high."""

    PLAIN = 0  # a list, or a number for seat 0 alone
    VERSUS = 1  # a number, which seat 0 wants high and seat 1 low
    TEAM = 2  # a number, which every seat wants high
    LIST_OR_VERSUS = 3  # a plain aim in a table from before there were forms


def worth(aim: Any, seat: int, form: AimForm) -> float:
    """What a game's end is worth to a seat, who wants this high."""
    value, sign = aim, 1
    if isinstance(aim, (list, tuple)):
        if form in (AimForm.VERSUS, AimForm.TEAM):
            fix = "for an entry for each seat, write `aim: X` alone"
            raise RuleError(f"`{form.name.lower()}` takes one number, not {show(aim)}; {fix}")
        if seat >= len(aim):
            fix = "list an aim for each seat"
            raise RuleError(f"there is no seat {seat}: `aim` has {len(aim)} entries; {fix}")
        value = aim[seat]
    elif seat and form is AimForm.PLAIN:
        raise RuleError(f"seat {seat} chooses, but `aim` says only what seat 0 wants; {WHO_WANTS}")
    elif seat and form is not AimForm.TEAM:
        if seat > 1:
            fix = "list an aim for each seat"
            raise RuleError(f"there is no seat {seat}: `versus` is for seats 0 and 1; {fix}")
        sign = -1
    if not isinstance(value, (int, float)) or not math.isfinite(value):
        raise RuleError(f"`aim` must give a number, or one for each seat, not {show(value)}")
    return sign * float(value)
