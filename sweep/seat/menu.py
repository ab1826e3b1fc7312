"""The options at one choice, as a person reads and types them."""

import re
from collections.abc import Sequence

UNDO, HINT = "u", "?"


class Menu:
    """An option's own text wins. Where it could be taken for a number or a key, those need `#`."""

    def __init__(self, texts: Sequence[str], sort: bool) -> None:
        self.texts = texts
        self.order = sorted(range(len(texts)), key=lambda at: by_text(texts[at]) if sort else [])
        words = set(map(_loose, texts))
        self.mark = "#" * any(re.fullmatch(r"-?\d+(\.0)?", word) for word in words)
        self.undo, self.hint = ("#" * (key in words) + key for key in (UNDO, HINT))

    def lines(self) -> list[str]:
        width = len(f"{self.mark}{len(self.texts)}") + 2
        rows = enumerate(self.order, 1)
        return [f"{self.mark + str(n):>{width}}  {self.texts[at]}" for n, at in rows]

    def help(self) -> str:
        numbers = f"{self.mark}1 to {self.mark}{len(self.texts)}"
        keys = f"{self.undo} undoes, {self.hint} asks the computer, and Ctrl-C leaves"
        return f"Type an option, or {numbers}; {keys}."

    def read(self, typed: str) -> int | str | None:
        """An option's position among the texts, UNDO or HINT; or None if it isn't one of them."""
        word, marked = _loose(typed), typed.strip().removeprefix("#").lower()
        own = {str(n): at for n, at in enumerate(self.order, 1)} | {UNDO: UNDO, HINT: HINT}
        if typed.strip().startswith("#") and marked in own:
            return own[marked]
        alike = {text for text in self.texts if word and _loose(text) == word}
        if len(meant := alike & {typed.strip()} or alike) == 1:
            return next(at for at in self.order if self.texts[at] in meant)
        return None if alike or (self.mark and word.isdigit()) else own.get(word)


def by_text(text: str) -> list[str | float]:
    """A key that puts 9 before 10."""
    parts = re.split(r"(-?[0-9]+(?:\.[0-9]+)?)", text)
    return [*(float(x) if n % 2 else x for n, x in enumerate(parts)), -1.0, text]


def _loose(text: str) -> str:
    """Without case, quotes, brackets and commas, which nobody should have to type."""
    return " ".join(re.sub(r"""['"()\[\],\ufeff]""", " ", text).casefold().split())
