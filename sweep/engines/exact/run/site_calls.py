"""The calls by which rewritten rules tell the engine what it may leave out."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

from sweep.chance.caps import MAX_ITEMS
from sweep.engines.exact.budget import ITEM
from sweep.engines.exact.reduce.sites import ChanceSite
from sweep.engines.exact.run.site_chance import SiteChoices
from sweep.engines.exact.run.unordered import settle
from sweep.engines.exact.state.frozen import is_plain
from sweep.rules.runtime.interpreter import Runtime

# These are given their faces to keep. The others are given them to choose from.
_KEEPERS = ("_Bag", "_shuffled", "_hidden", "_list")


class SiteCalls:
    def __init__(
        self,
        sites: Sequence[ChanceSite],
        choices: SiteChoices,
        runtime: Runtime,
        builtins: Mapping[str, Callable[..., Any]],
    ) -> None:
        self.sites, self.choices, self.runtime, self.builtins = sites, choices, runtime, builtins

    def table(self) -> dict[str, Callable[..., Any]]:
        own: dict[str, Callable[..., Any]] = {"_at": self.at, "_passes": self.passes}
        return own | {"_settle": self.settle, "_settled": self.settle}

    def at(self, number: int, in_sight: bool, name: str, /, *args: Any, **named: Any) -> Any:
        """Call a built-in as this site."""
        choices, site = self.choices, self.sites[number]
        if name in _KEEPERS:
            return self.builtins[name](*[self._lumped(site, name, x) for x in args], **named)
        choices.site, choices.in_sight = site, in_sight
        try:
            return self.builtins[name](*args, **named)
        finally:
            choices.site = None

    def settle(self, items: Any, number: int, *_: None) -> Any:
        return settle(items, self.sites[number])

    def passes(self, items: Any) -> int:
        """How many passes a loop over these would make. Each counts as a step."""
        return sum(self.runtime.step() for _ in items)

    def _lumped(self, site: ChanceSite, name: str, faces: Any) -> Any:
        if name != "_Bag" or not isinstance(faces, dict):
            faces = list(islice(faces, MAX_ITEMS + 1))
        self.choices.budget.spend(len(faces) * ITEM)
        if not all(map(is_plain, faces)):
            return faces if name == "_Bag" else self.choices.likeness.lumped_cards(site, faces)
        stand_ins = self.choices.likeness.stand_ins(site, self.choices.lumped(None, set(faces)))
        if not isinstance(faces, dict):
            return [stand_ins[face] for face in faces]
        if not all(type(n) is int and n >= 0 for n in faces.values()):
            return faces
        counts = Counter[Any]()
        for face, n in faces.items():
            counts[stand_ins[face]] += n
        return dict(counts)
