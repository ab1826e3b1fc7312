"""Lays columns of text out to fit a terminal's width."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from rich.cells import cell_len, chop_cells

GAP = "  "
MAX_TEXT = 32
MIN_HEADING = 8
# What a reader sees as one: a flag, or a character with its accents, skin tone and joined emoji.
_CHARACTER = re.compile(
    r"[\U0001f1e6-\U0001f1ff]{2}"
    r"|.(?:[\u0300-\u036f\u20e3\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d.)*",
    re.DOTALL,
)


@dataclass(frozen=True)
class Field:
    """One column. Its heading wraps at underscores and spaces, if it has to."""

    heading: str
    texts: Sequence[str]
    right: bool = True

    @cached_property
    def entries(self) -> list[str]:
        cut = _distinct(set(self.texts))
        return [cut[text] for text in self.texts]

    @cached_property
    def widest(self) -> int:
        return max(map(cell_len, self.entries), default=0)

    def heading_lines(self, wrap: bool) -> list[str]:
        room = max(self.widest, MIN_HEADING) if wrap else MAX_TEXT
        lines = [""]
        for word in re.findall(r"[^_ ]+[_ ]*|[_ ]+", self.heading):
            if lines[-1] and cell_len(lines[-1] + word) > room:
                lines.append("")
            lines[-1:] = chop_cells(lines[-1] + word, MAX_TEXT)
        return [line.rstrip() for line in lines]

    def width(self, wrap: bool = True) -> int:
        return max(self.widest, *map(cell_len, self.heading_lines(wrap)))


def lay_out(keys: list[Field], fields: list[Field], width: int, rule: str = "-") -> list[str]:
    """The lines of a table. One too wide is cut into panes, each of which says what row is which.

    It does so with the `keys`, or with the row's number where they would leave too little room.
    """
    if _width(keys + fields) <= width:
        return _pane(keys + fields, width, rule)
    if not fields or _width(keys) + len(GAP) + max(field.width() for field in fields) > width:
        fields = keys + fields
        keys = [Field("#", [str(row + 1) for row in range(len(fields[0].texts))])]
    panes: list[list[Field]] = [[]]
    for field in fields:
        if panes[-1] and _width([*keys, *panes[-1], field]) > width:
            panes.append([])
        panes[-1].append(field)
    return [line for pane in panes for line in ["", *_pane(keys + pane, width, rule)]][1:]


def _width(fields: list[Field], wrap: bool = True) -> int:
    return sum(field.width(wrap) + len(GAP) for field in fields) - len(GAP)


def _pane(fields: list[Field], width: int, rule: str) -> list[str]:
    wrap = _width(fields, wrap=False) > width
    height = max((len(field.heading_lines(wrap)) for field in fields), default=0)
    columns = []
    for field in fields:
        heading, room = field.heading_lines(wrap), field.width(wrap)
        texts = [*[""] * (height - len(heading)), *heading, rule * room, *field.entries]
        padded = [(" " * (room - cell_len(text)), text) for text in texts]
        columns.append([pad + text if field.right else text + pad for pad, text in padded])
    return [GAP.join(line).rstrip() for line in zip(*columns, strict=True)]


def _distinct(texts: Collection[str]) -> dict[str, str]:
    """Each text, shortened. Those that would look alike lose the words that they start with."""
    alike = defaultdict(list)
    for text in texts:
        alike[_shortened(text)].append(text)
    found = {}
    for cut, group in alike.items():
        if len(group) == 1:
            found[group[0]] = cut
            continue
        same = sum(1 for _ in takewhile(lambda at: len(set(at)) == 1, zip(*group, strict=False)))
        start = max(map(group[0][:same].rfind, " _-,")) + 1
        found |= {text: _shortened(f"...{text[start:]}") for text in group}
    uses = Counter(found.values())
    return {text: cut if uses[cut] == 1 else text for text, cut in found.items()}


def _shortened(text: str) -> str:
    """Long names often differ only at the end, so the middle goes."""
    if cell_len(text) <= MAX_TEXT:
        return text
    characters = _CHARACTER.findall(text)
    return "".join([*_half(characters), "...", *reversed(_half(reversed(characters)))])


def _half(characters: Iterable[str]) -> list[str]:
    """As many as fit beside the dots."""
    kept, room = [], (MAX_TEXT - 3) // 2
    for character in characters:
        if (room := room - cell_len(character)) < 0:
            break
        kept.append(character)
    return kept
