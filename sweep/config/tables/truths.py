"""The words in which a column may say true and false."""

from collections.abc import Iterable
from functools import cache

from sweep.config.tables.sheet import Cell, tidy_cell
from sweep.config.yaml.files import misreadings

# What Excel saves in each of its languages, always in capitals.
_SAVED = """TRUE FALSE, WAHR FALSCH, VRAI FAUX, VERDADERO FALSO, VERDADEIRO FALSO, VERO FALSO,
    WAAR ONWAAR, SANT FALSKT, SAND FALSK, SANN USANN, TOSI EPÄTOSI, PRAWDA FAŁSZ, PRAVDA NEPRAVDA,
    IGAZ HAMIS, DOĞRU YANLIŞ, ИСТИНА ЛОЖЬ, ІСТИНА ХИБНІСТЬ, ΑΛΗΘΕΣ ΨΕΥΔΕΣ, ADEVĂRAT FALS,
    CERT FALS"""
_TYPED = "YES NO, Y N, JA NEIN, JA NEE, JA NEJ, JA NEI, OUI NON, SÍ NO, SÌ NO, SI NO, SIM NÃO, "
_TYPED += "TAK NIE, ANO NE, ДА НЕТ, T F, YES -, Y -"
_TYPED += "".join(f", {tick} {cross}" for tick in "✓✔✅☑☒" for cross in "✗✘✖❌☐-")
_PAIRS = [pair.split() for pair in f"{_SAVED}, {_TYPED}".split(",")]
_CAPITALS = set(_SAVED.replace(",", " ").split())
_UNTICKED = {false for true, false in _PAIRS if true in _CAPITALS}


def truths(cells: Iterable[Cell]) -> dict[Cell, bool]:
    """What each cell of a column stands for, if they are all true or false."""
    words = {cell: str(cell).upper().removesuffix("\ufe0f") for cell in cells}  # an emoji's mark
    if {"YES", "NO"} & {*words.values()}:
        words = {cell: {"Y": "YES", "N": "NO"}.get(word, word) for cell, word in words.items()}
    if len(words) <= 2 and not all(map(str.isascii, words.values())):
        words = {cell: _misread().get(cell, word) for cell, word in words.items()}
    own = set(words.values()) - {"TRUE", "FALSE"}
    # Alone, `N` or `Sand` is more likely a rarity or a terrain.
    sure = len(own) != 1 or own <= {"YES", "NO"} or own <= _CAPITALS & words.keys()
    for true, false in _PAIRS if sure else ():
        if own <= {true, false}:
            return {cell: word in (true, "TRUE") for cell, word in words.items()}
    return {}


@cache
def _misread() -> dict[Cell, str]:
    """These words are often all that a sheet has to show its encoding, which is too little."""
    return {tidy_cell(wrong): word for word in _CAPITALS for wrong, _ in misreadings(word)}


def is_unticked(cell: Cell) -> bool:
    return cell is False or cell in _UNTICKED
