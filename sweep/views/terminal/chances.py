"""A distribution in the terminal: a line for each value, with a bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from rich.cells import cell_len

from sweep.views.digits import figure, label
from sweep.views.terminal.layout import GAP, Field, lay_out

MAX_BAR, MIN_BAR = 40, 8
EIGHTHS = " ▏▎▍▌▋▊▉█"


@dataclass(frozen=True)
class Screen:
    """The room that there is, and whether it takes more than ASCII."""

    width: int
    plain: bool = False

    def table(self, fields: list[Field], sizes: Sequence[float], full: float) -> list[str]:
        """The fields, and after each row a bar, which is longest for a size of `full`."""
        lines = lay_out([], fields, 1 << 30, "-" if self.plain else "─")
        used = max(map(cell_len, lines))
        room = min(max(self.width - used - len(GAP) - 1, MIN_BAR), MAX_BAR)
        bars = [""] * (len(lines) - len(sizes)) + [self._bar(room * x / full) for x in sizes]
        padded = (line + " " * (used - cell_len(line)) for line in lines)
        return [(line + GAP + bar).rstrip() for line, bar in zip(padded, bars, strict=True)]

    def _bar(self, length: float) -> str:
        whole, eighths = divmod(round(8 * length), 8)
        return "#" * round(length) if self.plain else EIGHTHS[-1] * whole + EIGHTHS[eighths]


def percent(share: float) -> str:
    """With the digits of `figure`, so that a near miss of 100% is never rounded onto it."""
    return f"{Decimal(figure(share)).scaleb(2):f}%" if share >= 1e-4 else f"{figure(100 * share)}%"


def numbers_table(
    name: str,
    values: Sequence[float],
    probs: Sequence[float],
    screen: Screen,
    spell: Callable[[float], str] = figure,
    shown: slice = slice(None),
) -> list[str]:
    """Each value's chance, exactly and at least."""
    at_least = np.cumsum(probs[::-1])[::-1].clip(max=1).tolist()  # keeps a tiny tail's digits
    texts = [figure(value, 6) for value in values]
    if len(set(texts)) < len(texts):
        texts = list(map(label, values))
    fields = [Field(label(name), texts[shown])]
    fields += [
        Field(heading, _aligned(list(map(spell, column[shown]))))
        for heading, column in (("exactly", probs), ("at least", at_least))
    ]
    return screen.table(fields, probs[shown], max(probs))


def _aligned(texts: list[str]) -> list[str]:
    """Padded on the right, so that their decimal points line up."""
    tails = [len(text.lstrip("0123456789")) for text in texts]
    most = max(tails)
    return [text + " " * (most - tail) for text, tail in zip(texts, tails, strict=True)]
