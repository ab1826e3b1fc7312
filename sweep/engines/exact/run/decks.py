"""Shuffled lists whose cards are chosen only when they are looked at.

Such a list holds a `Pile` in place of each unseen card: the cards that those places share, in no
order. Looking at a place draws from its pile, which gives each order its true probability.

A card that has been read, or moved to another list, leaves a `Spent` mark, so that states which
differ only in what went before are one. If a mark is ever read, the cell starts again, and the
site that left it keeps its cards in place.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from sweep.chance.caps import MAX_ITEMS, check_size
from sweep.engines.exact.run.site_chance import SiteChoices
from sweep.engines.exact.run.trail import identity, orders_of
from sweep.engines.exact.run.unordered import in_token_order
from sweep.engines.exact.state.frozen import Pile, Spent
from sweep.rules.runtime.interpreter import Runtime

_MARKS = frozenset((Pile, Spent))


class Forgotten(Exception):
    """A card that was let go is wanted after all. The argument is the site that let it go."""


class Dealing:
    """Goes through a list, and looks at each card as it comes to it."""

    def __init__(self, decks: "Decks", items: list[Any], site: int, first: int) -> None:
        self.decks, self.items, self.site, self.first = decks, items, site, first

    def __iter__(self) -> Iterator[Any]:
        return self._from(self.first, 1)

    def __reversed__(self) -> Iterator[Any]:
        return self._from(len(self.items) - 1, -1)

    def _from(self, at: int, step: int) -> Iterator[Any]:
        while 0 <= at < len(self.items):
            yield self.decks.peek(self.items, at, self.site)
            at += step


class Decks:
    """Its methods are what rewritten rules call. `keeping` are the sites that leave no marks."""

    def __init__(self, choices: SiteChoices, runtime: Runtime) -> None:
        self.choices, self.runtime, self.made = choices, runtime, runtime.operations.made
        self.keeping: frozenset[int] = frozenset()
        # What this cell's shuffles would cost at least, if each order were followed.
        self.shuffles: dict[tuple[int, ...], int] = {}

    def builtins(self) -> dict[str, Callable[..., Any]]:
        names = "contents dealing dealt found gathered hidden moved opened part peek popped"
        return {f"_{name}": getattr(self, name) for name in names.split()}

    def hidden(self, items: Iterable[Any]) -> Any:
        """As `shuffled`."""
        cards = list(islice(items, MAX_ITEMS + 1))
        check_size(len(cards))
        pile = _pile(cards)
        if (counts := tuple(pile.counts)) not in self.shuffles:
            self.shuffles[counts] = orders_of(counts, self.choices.budget.most)[1]
        return self.made([pile] * len(cards))

    def peek(self, items: Any, at: Any, site: int | None) -> Any:
        """As `items[at]`."""
        card, keeps = items[at], site is None or site in self.keeping
        if type(card) in _MARKS:
            items[at] = card = self._turned(card)
        elif keeps or not _has_marks(items):
            return card
        if site is not None and not keeps:
            items[at] = Spent(site)
        return card

    def dealt(self, items: Any, *args: Any) -> Any:
        """As `items.pop(...)`."""
        card = self.runtime.builtins["_pop"](items, *args)
        return self._turned(card) if type(card) in _MARKS else card

    def popped(self, items: Any, n: int, *first: int) -> Any:
        """That many pops from the end, or from the front, in no order."""
        if not _has_marks(items) or n > len(items):
            return self.made([self.dealt(items, *first) for _ in range(n)])
        where = slice(n) if first else slice(len(items) - n, None)
        cards = self._seen(items, range(len(items))[where], None)
        del items[where]
        return self.made(cards)

    def dealing(self, items: Any, site: int, *first: Any) -> Any:
        """As `items`, or as `items[first:]`."""
        if not isinstance(items, list):
            return items[first[0] :] if first else items
        return Dealing(self, items, site, range(len(items))[first[0] :].start if first else 0)

    def opened(self, items: Any) -> Any:
        """The list, with every card seen."""
        if _has_marks(items):
            self._open(items, range(len(items)))
        return items

    def contents(self, items: Any) -> Any:
        """The list's cards in no order. Which is where stays unseen."""
        return self._seen(items, range(len(items)), None) if _has_marks(items) else items

    def gathered(self, items: Any) -> Any:
        """The list, about to be sorted."""
        if _has_marks(items):
            items[:] = self.contents(items)
        return items

    def moved(self, items: Any, site: int) -> Any:
        """The list's cards, for another list to take, seen or not."""
        if type(items) is not list or not _has_marks(items):
            return self.opened(items)
        return self.part(items, None, None, None, "moved", site)

    def part(self, items: Any, start: Any, stop: Any, step: Any, way: str, site: int) -> Any:
        """As `items[start:stop:step]`, for `moved`, `contents` or `opened`."""
        where, keeps = slice(start, stop, step), site in self.keeping
        cards = items[where]
        if _has_marks(cards):
            places = range(len(items))[where]
            if way == "contents":
                cards = self._seen(items, places, None if keeps else Spent(site))
            elif way == "moved" and not keeps:
                spent = Spent(site)
                items[where] = [spent if type(card) is Pile else card for card in cards]
            else:
                self._open(items, places)
                cards = items[where]
                if not keeps:  # a window that slides along the list has done with its first card
                    items[places[0]] = Spent(site)
        return self.made(cards)

    def found(self, items: Any, item: Any, method: str) -> Any:
        """As `index` or `remove`. Of the cards before the item, it sees only which they are."""
        passed: dict[Pile, list[int]] = {}
        for at, card in enumerate(items) if _has_marks(items) else ():
            if type(card) is Pile and card.is_plain():
                _check(card)
                places, wanted = passed.setdefault(card, []), [x for x in card.cards if x == item]
                if wanted and self.choices.chance(card.count(*wanted) / (card.size - len(places))):
                    items[at] = card.take(*wanted)
                    break
                places.append(at)
            elif self.runtime.operations.contains(item, [self.peek(items, at, None)]):
                break
        for pile, places in passed.items():
            others = [(card, n) for card, n in pile.kinds() if card != item]
            if places and len(others) < len(pile.cards):
                rest = _pile([pile.take(card) for card in self.choices.hand(others, len(places))])
                for at in places:
                    items[at] = rest
        return self.runtime.builtins[method](items, item)

    def _turned(self, mark: Any) -> Any:
        _check(mark)
        return mark.take_at(self.choices.card(mark))

    def _open(self, items: list[Any], places: Sequence[int]) -> None:
        for pile, n in Counter(items[at] for at in places if type(items[at]) is Pile).items():
            if n == pile.size and not pile.endless:
                self.choices.foresee_orders(pile.counts)
        for at in places:
            self.peek(items, at, None)

    def _seen(self, items: list[Any], places: Sequence[int], mark: Spent | None) -> list[Any]:
        """The cards at these places, in no order. They leave this mark, or else a pile."""
        cards: list[Any] = []
        shares: dict[Any, list[int]] = {}
        for at in places:
            if type(items[at]) in _MARKS:
                shares.setdefault(items[at], []).append(at)
            else:
                cards.append(items[at])
        for pile, some in shares.items():
            _check(pile)
            if pile.endless:
                dealt = self.choices.hand_of_dice(pile.counts, len(some))
                cards += (hand := [pile.cards[at] for at in dealt])
                left = mark or _pile(hand)
            elif len(some) == pile.size:
                cards += pile
                left = mark or pile
            else:
                # A hand that stands for others can do so only alone, and leaves the wrong cards.
                loose = mark and len(some) == len(places) and self.choices.is_loose()
                hand = self._hand(pile, len(some), bool(loose))
                pile.spent = mark if loose else None
                cards += hand
                left = mark or _pile(hand)
            for at in some:
                items[at] = left
        return in_token_order(cards) or cards

    def _hand(self, pile: Pile, n: int, loose: bool) -> list[Any]:
        if pile.is_plain():
            return [pile.take(card) for card in self.choices.hand(pile.kinds(), n, loose)]
        numbered = list(enumerate(pile.counts))
        places = self.choices.hand(numbered, n, named=False)
        return [pile.take_at(at) for at in reversed(places)][::-1]


def _has_marks(items: Any) -> bool:
    return isinstance(items, list) and not _MARKS.isdisjoint(map(type, items))


def _check(mark: Any) -> None:
    if spent := mark if type(mark) is Spent else mark.spent:
        raise Forgotten(spent.site)


def _pile(cards: list[Any]) -> Pile:
    cards = in_token_order(cards) or cards
    firsts = {identity(card): card for card in cards}
    return Pile(list(firsts.values()), list(Counter(map(identity, cards)).values()))
