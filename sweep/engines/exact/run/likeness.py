"""Sorts one cell's faces into those that are alike, by what `reduce/alike.py` found."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any

from sweep.chance.bag import Bag
from sweep.engines.exact.reduce.sites import ChanceSite, Holder, Lens, Symmetry
from sweep.engines.exact.run.hands import Weights
from sweep.engines.exact.run.terms import FAILED, Unknown, evaluate, spelling
from sweep.engines.exact.state.frozen import Pile, Spent, is_plain
from sweep.engines.exact.state.identities import is_value
from sweep.engines.exact.usage.atoms import Term
from sweep.rules.values.sets import Set

MAX_FACES = 10_000

Mentions = dict[Any, list[Hashable]]  # for each key, where and how it is held


class Likeness:
    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self.inputs = inputs
        self._look, self._origins = cache(self._looked), cache(self._listed)
        self._apart = cache(self._named)

    def stand_ins(self, site: ChanceSite, faces: Iterable[Any]) -> dict[Any, Any]:
        """For each of these plain faces, in token order, the first that it may be lumped with."""
        assert site.lumps
        firsts: dict[Hashable, Any] = {}
        try:
            apart = self._apart(site.apart)
        except Unknown:
            return {face: face for face in faces}
        return {
            face: face
            if face in apart
            else firsts.setdefault(self._look(site.lumps, face)[1], face)
            for face in faces
        }

    def lumped_cards(self, site: ChanceSite, cards: list[Any]) -> list[Any]:
        """Cards that aren't plain, each replaced by the first like it, if they never change."""
        assert site.lumps
        if site.apart or not (site.read_only or all(map(_is_record, cards))):
            return cards
        firsts: dict[Hashable, Any] = {}
        looks = (self._looked(site.lumps, card)[1] for card in cards)
        return [
            card if look[:1] == (Unknown,) else firsts.setdefault(look, card)
            for card, look in zip(cards, looks, strict=True)
        ]

    def blocks(
        self, site: ChanceSite, kinds: Weights, variables: Mapping[str, Any]
    ) -> list[Weights]:
        """These plain faces, in groups within which a renaming leaves the variables as they are."""
        assert site.symmetry
        try:
            listed, held = self._origins(site.symmetry), self._mentions(site.holders, variables)
        except Unknown:
            return [[kind] for kind in kinds]
        looks = [[self._look(lens, face) for lens in site.lenses] for face, _ in kinds]
        keys = Counter(look[0][0] for look in looks)
        found: dict[Hashable, list[tuple[Any, float]]] = defaultdict(list)
        for kind, look in zip(kinds, looks, strict=True):
            key = look[0][0]
            if key is FAILED or keys[key] > 1:
                found[kind[0], None].append(kind)
            else:
                seen = [self._look(lens, key)[1] for lens in site.symmetry.lenses]
                own = kind[1], *(views for _, views in look), *seen
                found[own, listed.get(key), tuple(held.get(key, ()))].append(kind)
        return list(found.values())

    def _looked(self, lens: Lens, face: Any) -> tuple[Any, tuple[Any, ...]]:
        """A face's key, and all else that is seen of it."""
        try:
            key = evaluate(lens.key, face, self.inputs)
            used = [spelling(evaluate(term, face, self.inputs)) for term in lens.used]
            failing = [evaluate(term, face, self.inputs) is FAILED for term in lens.computed]
        except Unknown:
            return FAILED, (Unknown, face)
        return key if is_plain(key) else FAILED, (*used, *failing)

    def _faces(self, origin: Term) -> Iterator[tuple[Any, Hashable]]:
        """The faces of a die or a collection, each with its weight or its entry."""
        value = evaluate(origin, None, self.inputs)
        if isinstance(value, int):
            value = range(1, value + 1)
        if isinstance(value, (range, tuple, list, str, dict)):
            if value[MAX_FACES:] if isinstance(value, range) else len(value) > MAX_FACES:
                raise Unknown
            for face in value:
                if not is_plain(face):
                    raise Unknown
                yield face, repr(value[face]) if isinstance(value, dict) else None

    def _named(self, origins: tuple[Term, ...]) -> set[Any]:
        return {face for origin in origins for face, _ in self._faces(origin)}

    def _key(self, lens: Lens, face: Any) -> Any:
        """Raises Unknown if the face may have a key that isn't known."""
        key, _ = self._look(lens, face)
        if key is FAILED and evaluate(lens.key, face, self.inputs) is not FAILED:
            raise Unknown
        return key

    def _listed(self, symmetry: Symmetry) -> dict[Any, Hashable]:
        found: dict[Any, Counter[Hashable]] = defaultdict(Counter)
        for number, (origin, lens) in enumerate(symmetry.origins):
            for face, entry in self._faces(origin):
                found[self._key(lens, face)][number, entry, self._look(lens, face)[1]] += 1
        return {key: frozenset(entries.items()) for key, entries in found.items()}

    def _mentions(self, holders: list[Holder], variables: Mapping[str, Any]) -> Mentions:
        found: Mentions = defaultdict(list)
        places = count()
        for holder in (holder for holder in holders if holder.name in variables):
            value = variables[holder.name]
            if holder.how == "places":
                if type(value) is not list or holder.lenses:
                    raise Unknown
                for key, entry in enumerate(value):
                    found[key].append((holder.name, spelling(entry)))
                continue
            for face, how in _held(value, holder, holder.how == "items", places, set()):
                if not is_plain(face):
                    raise Unknown
                for number, lens in enumerate(holder.lenses):
                    found[self._key(lens, face)].append((how, number, self._look(lens, face)[1]))
        return found


def _is_record(card: Any) -> bool:
    """Whether this is a named tuple or a frozen dataclass, of scalars alone."""
    parts = (
        (card if isinstance(card, tuple) else card.attributes.values()) if is_value(card) else [[]]
    )
    return all(is_plain(part) or type(part) in (bool, float) for part in parts)


def _held(
    value: Any, holder: Holder, unordered: bool, places: Iterator[int], seen: set[int]
) -> Iterator[tuple[Any, Hashable]]:
    """Each token in a value, with a mark that two share only if swapping them changes nothing."""
    place = next(places)
    entries: Iterable[tuple[Any, Hashable]] | None = None
    if isinstance(value, (range, Spent)) or id(value) in seen:
        return
    if isinstance(value, (int, float, str, tuple, type(None))):
        with suppress(ValueError, OverflowError):
            if isinstance(value, (bool, float)):
                value = int(value)  # the whole number that it may equal
        if not (holder.in_tuples and isinstance(value, tuple)) or is_plain(value):
            yield value, place
        inner = value if holder.in_tuples and isinstance(value, tuple) else ()
    else:
        seen.add(id(value))
        if isinstance(value, Pile) and value.endless:
            raise Unknown
        if isinstance(value, (Bag, Set, Pile)) and not holder.in_tuples:
            entries = Counter(value).items()
        elif unordered and isinstance(value, dict):
            entries = {key: spelling(entry) for key, entry in value.items()}.items()
        elif unordered and isinstance(value, list) and all(map(is_plain, value)):
            entries = Counter(value).items()
        yield from ((token, (place, entry)) for token, entry in entries or ())
        inner = () if entries is not None else _parts(value)
    for part in inner:
        yield from _held(part, holder, False, places, seen)


def _parts(value: Any) -> Any:
    value = getattr(value, "attributes", value)
    if not isinstance(value, (list, dict, Bag, Set, Pile)):
        raise Unknown
    return [*value, *value.values()] if isinstance(value, dict) else value
