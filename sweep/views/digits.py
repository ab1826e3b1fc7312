"""Figures as text, with as many digits as they deserve."""

import math
from collections.abc import Mapping

from sweep.errors import printable

DIGITS = 4
NO_FIGURE, RESIDUE = "-", "about 0"
# An exact figure's interval may hold the unfollowed rest of a game, which is no noise.
NEGLIGIBLE = 1e-14
_SMALL, _LARGE = 1e-4, 1e12


def figure(value: float | None, digits: int = DIGITS) -> str:
    """A number to some significant digits. A near miss of 0 or 1 is never rounded onto it."""
    if value is None or math.isnan(value):
        return NO_FIGURE
    if not _SMALL <= abs(value) < _LARGE:
        return f"{value + 0:.{min(digits, 3) if abs(value) < 1 else digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    if NEGLIGIBLE < 1 - value < 10**-places:
        places = -math.floor(math.log10(1 - value))
    text = f"{value:.{max(places, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def estimate(value: float | None, low: float | None, high: float | None) -> str:
    """A figure and the wider side of its interval, to the digits that the interval supports."""
    if value is None or math.isnan(value):
        return NO_FIGURE
    if low is None or high is None or not math.isfinite(high - low):
        return f"{figure(value)} ±?"
    margin = max(value - low, high - value)
    if margin <= NEGLIGIBLE * max(1, abs(value)):
        return figure(value)
    if value == low:
        return f"{figure(value)} (<{figure(high, 2)})"
    places = max(0, 1 - math.floor(math.log10(margin)))
    if value == high:
        return f"{figure(value)} (>{low:.{places}f})"
    if not _SMALL <= max(abs(value), margin) < _LARGE:
        return f"{figure(value, 3)} ±{figure(margin, 2)}"
    return f"{value:.{places}f} ±{margin:.{places}f}"


def label(value: object) -> str:
    """A dial's value, or any other of the user's words, on one line."""
    if value is None:
        return NO_FIGURE
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return printable(str(value)).replace("\n", r"\n").replace("\t", r"\t")


def assignments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in values.items())
