"""Chance at a site, where one result stands for all those that the rules would read alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import comb
from typing import Any

from sweep.chance.bag import Bag
from sweep.engines.exact.budget import ITEM, RUN, TERM, Budget
from sweep.engines.exact.reduce.sites import ChanceSite
from sweep.engines.exact.run import distributions, hands
from sweep.engines.exact.run.distributions import Options
from sweep.engines.exact.run.likeness import MAX_FACES, Likeness
from sweep.engines.exact.run.terms import Unknown, evaluate
from sweep.engines.exact.run.trail import Choices
from sweep.engines.exact.run.unordered import in_token_order
from sweep.engines.exact.state.frozen import Pile, is_plain
from sweep.engines.exact.usage.atoms import Ranks, Read

FEW_HANDS = 100  # are quicker listed than merged


class SiteChoices(Choices):
    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.likeness = Likeness({})
        self.site: ChanceSite | None = None  # of the call that is being made
        self.in_sight = False  # whether `start` has all of that site's holders
        self.start: Callable[[], Mapping[str, Any]] = dict  # the variables as the line began

    def _kinds(self, faces: Sequence[Any]) -> distributions.Kinds | None:
        """A die's faces, lumped, with how many sides show each; or None unless they are plain."""
        if len(faces) > MAX_FACES or not all(map(is_plain, faces)):
            return None
        self.budget.spend(len(faces) * TERM)
        return list(Counter(self.lumped(self.site, faces)).items())

    def lumped(self, site: ChanceSite | None, faces: Iterable[Any]) -> list[Any]:
        """These plain faces in token order, each replaced by the first that is like it."""
        ordered = in_token_order(faces) or []
        if not (site and site.lumps):
            return ordered
        stand_ins = self.likeness.stand_ins(site, dict.fromkeys(ordered))
        return in_token_order([stand_ins[face] for face in ordered]) or []

    def _sides(self, faces: Sequence[Any]) -> Options:
        if not self.site or (kinds := self._kinds(faces)) is None:
            return self._positions(faces)
        return [(faces.index(face), share) for (face,), share in self._hands(kinds, 1, True)]

    def _blocks(self, kinds: hands.Weights) -> Sequence[hands.Weights]:
        """The faces in groups that are symmetric. An earlier choice might tell them apart."""
        site = self.site
        if not (site and site.symmetry and self.in_sight) or self.position:
            return [[kind] for kind in kinds]
        self.budget.spend(RUN + len(kinds) * 3 * TERM)
        return self.likeness.blocks(site, kinds, self.start())

    def _hands(self, kinds: hands.Weights, n: int, replace: bool, loose: bool = False) -> Options:
        """Hands of plain tokens. If `loose`, one may stand for all that the site reads alike."""
        self.budget.spend(len(kinds) * ITEM)
        blocks, site = self._blocks(kinds), self.site
        if n == 1:
            whole = sum(count for _, count in kinds)
            return [((block[0][0],), len(block) * block[0][1] / whole) for block in blocks]
        if site and len(blocks) < len(kinds):
            which = replace and site.reads <= {Read.SET, Read.LENGTH}
            return self._worked_out(hands.by_symmetry, blocks, n, replace, which)
        if site and loose and (merged := self._merged(site, kinds, n, replace)):
            return merged
        return self._worked_out(distributions.pools if replace else distributions.draws, kinds, n)

    def _merged(
        self, site: ChanceSite, kinds: hands.Weights, n: int, replace: bool
    ) -> Options | None:
        """One hand for all that the site reads alike, if it reads little enough."""
        if (asked := self._asked(site, kinds, n)) is None:
            return None
        if (
            replace
            and asked == ((Read.SUM, range(n)),)
            and kinds[-1][0] - kinds[0][0] < distributions.DENSE_SPAN
        ):
            return self._worked_out(hands.by_total, kinds, n)
        whole = int(sum(count for _, count in kinds))
        if n > hands.MAX_DICE or (not replace and comb(whole, n) > hands.MAX_WAYS):
            return None
        return self._worked_out(hands.face_by_face, kinds, n, replace, asked)

    def _asked(self, site: ChanceSite, kinds: hands.Weights, n: int) -> hands.Asked | None:
        """What is read of a sorted hand, if that is little enough to go by."""
        if not (site.weak and n) or comb(len(kinds) + n - 1, n) < FEW_HANDS:
            return None
        asked = set()
        for read in site.reads:
            places = range(n)
            if isinstance(read, Ranks):
                try:
                    ends = [
                        evaluate(x, None, self.likeness.inputs) for x in (read.start, read.stop)
                    ]
                    places = places[:: -1 if read.reverse else 1][slice(*ends)]
                except (Unknown, TypeError):
                    return None
                read = read.read
            if read is Read.SUM and any(type(face) is not int for face, _ in kinds):
                return None
            asked |= set() if read is Read.LENGTH else {(read, places)}
        return tuple(sorted(asked, key=repr))

    def is_loose(self) -> bool:
        return bool(self.site and self.site.weak)

    def hand(
        self, kinds: distributions.Kinds, n: int, loose: bool = False, named: bool = True
    ) -> Any:
        """Draw n of these plain tokens. Unless `named`, they are only the numbers of others."""
        if named:
            return self.choose(self._hands, kinds, n, False, loose)
        return self.choose(self._worked_out, distributions.draws, kinds, n)

    def hand_of_dice(self, shares: Sequence[float], n: int) -> Any:
        """Roll n dice whose faces, by number, have these probabilities."""
        return self.choose(self.several, ChanceSite(), list(enumerate(shares)), n)

    def card(self, pile: Pile) -> int:
        """Where in a pile its next card is."""
        return self.choose(self._cards, pile)  # type: ignore[no-any-return]

    def _cards(self, pile: Pile) -> Options:
        if self.site and pile.is_plain():
            return [(pile.cards.index(x), p) for (x,), p in self._hands(pile.kinds(), 1, False)]
        self.budget.spend(len(pile.cards) * ITEM)
        size = pile.size
        return [(at, count / size) for at, count in enumerate(pile.counts)]

    def several(self, site: ChanceSite, results: hands.Weights, n: int) -> Options:
        """The sorted results of n tries that are alike and independent, given those of one."""
        if merged := self._merged(site, results, n, True):
            return merged
        self.budget.hold(comb(len(results) + n - 1, n))
        return self._worked_out(hands.face_by_face, results, n, True, ((Read.COUNTS, range(n)),))

    def _pools(self, faces: Sequence[Any], n: int) -> Any:
        if self.site and n and (kinds := self._kinds(faces)):
            return self._hands(kinds, n, True, loose=True)
        return super()._pools(faces, n)

    def _draws(self, bag: Bag, n: int) -> Options:
        if self.site and all(map(is_plain, bag.kinds)):
            return self._hands(bag.items_in_order(), n, False, loose=True)
        return super()._draws(bag, n)
