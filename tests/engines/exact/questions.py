"""Questions from players' forums, each written in several natural ways that leave it in `x`.

The mean beside each comes from a closed form, or is worked out here by icepool.
"""

from math import comb, perm

from icepool import Deck, Die, d, d10, d20

CARDS = "[(rank, suit) for rank in range(13) for suit in 'SHDC']"
OPEN_D10 = """
def open_d10():
    total = 0
    while True:
        face = die(10)
        total += face
        if face < 10:
            return total
"""


def _mean(die):
    return float(die.mean())


def _turns_to_tron():
    """By inclusion and exclusion over the lands that are still missing."""
    missing = [(3, 4), (-3, 8), (1, 12)]
    return 1 + sum(
        k * comb(60 - n, seen) / comb(60, seen) for seen in range(7, 60) for k, n in missing
    )


QUESTIONS = {
    "two of 23 share a birthday": (
        lambda: 1 - perm(365, 23) / 365**23,
        "days = [die(365) for _ in range(23)]\nx = len(set(days)) < 23",
        """
        seen, x = set(), False
        for person in range(23):
            day = randint(1, 365)
            if day in seen:
                x = True
                break
            seen.add(day)
        """,
        """
        days = []
        while len(days) < 23:
            days.append(die(365))
        x = len(set(days)) != len(days)
        """,
        "days = pool(23, 365)\nx = any(days.count(day) > 1 for day in days)",
        """
        import random
        from collections import Counter
        x = max(Counter(random.choices(range(365), k=23)).values()) > 1
        """,
        """
        def clash(people):
            taken = [False] * 365
            for _ in range(people):
                day = die(365) - 1
                if taken[day]:
                    return True
                taken[day] = True
            return False
        x = clash(23)
        """,
    ),
    "cards up to the first ace": (
        lambda: 53 / 5,
        "deck = shuffled(['ace'] * 4 + ['other'] * 48)\nx = 1\nwhile deck.pop() != 'ace':\n x += 1",
        "x = shuffled([1] * 4 + [0] * 48).index(1) + 1",
        f"for x, (rank, suit) in enumerate(shuffled({CARDS}), 1):\n if rank == 0:\n  break",
        "deck, i = shuffled(range(52)), 0\nwhile deck[i] % 13:\n i += 1\nx = i + 1",
        """
        import random
        from dataclasses import dataclass
        @dataclass(frozen=True)
        class Card:
            rank: str
            suit: str
        deck = [Card(rank, suit) for rank in 'A23456789TJQK' for suit in 'SHDC']
        random.shuffle(deck)
        x = next(n for n, card in enumerate(deck, 1) if card.rank == 'A')
        """,
    ),
    "a key card in one of seven hands": (
        lambda: 1 - (comb(56, 7) / comb(60, 7)) ** 7,
        """
        x = False
        for mulligans in range(7):
            deck = shuffled(['key'] * 4 + ['other'] * 56)
            if 'key' in deck[:7]:
                x = True
                break
        """,
        """
        def hand():
            deck = shuffled(range(60))
            return [deck.pop() for _ in range(7)]
        x = any(sum(card < 4 for card in hand()) > 0 for _ in range(7))
        """,
        """
        deck, tries, x = ['key'] * 4 + ['other'] * 56, 0, 0
        while tries < 7 and not x:
            deck = shuffled(deck)
            hand, rest = deck[:7], deck[7:]
            x = hand.count('key') > 0
            deck = rest + hand
            tries += 1
        """,
    ),
    "the turn on which three lands are all drawn": (
        _turns_to_tron,
        """
        deck = Bag({'mine': 4, 'tower': 4, 'plant': 4, 'other': 48})
        hand, x = deck.draw(7), 1
        while not ('mine' in hand and 'tower' in hand and 'plant' in hand):
            hand.append(deck.draw())
            x += 1
        """,
        """
        lands = ['mine', 'tower', 'plant']
        deck = shuffled(lands * 4 + ['other'] * 48)
        hand, deck, x = deck[:7], deck[7:], 1
        while not all(land in hand for land in lands):
            hand += [deck.pop(0)]
            x += 1
        """,
        """
        class Player:
            def __init__(self):
                self.deck = shuffled(['mine', 'tower', 'plant'] * 4 + ['other'] * 48)
                self.hand = []
            def draw(self):
                self.hand.append(self.deck.pop())
        me, x = Player(), 1
        for _ in range(7):
            me.draw()
        while len(set(me.hand) - {'other'}) < 3:
            me.draw()
            x += 1
        """,
    ),
    "no two alike among mixed dice": (
        lambda: 0.21,
        "dice = [die(s) for s in [12, 12, 12, 10, 10, 8]]\nx = len(set(dice)) == len(dice)",
        "x = len({die(s) for s in (12, 12, 12, 10, 10, 8)}) == 6",
        "dice = pool(3, 12) + pool(2, 10) + [die(8)]\nx = all(dice.count(f) == 1 for f in dice)",
    ),
    "ten of 17d20 show 15 or more": (
        lambda: sum(comb(17, k) * 0.3**k * 0.7 ** (17 - k) for k in range(10, 18)),
        "rolls = [die(20) for _ in range(17)]\nx = len([r for r in rolls if r >= 15]) >= 10",
        """
        rolls, high, target = [], 0, 15
        for i in range(17):
            rolls.append(die(20))
        for r in rolls:
            if r >= target:
                high += 1
        x = high > 9
        """,
        """
        def good(face):
            return face + 1 > 15
        rolls = pool(17, 20)
        x = sum(map(good, rolls)) >= 10
        """,
    ),
    "hits on 8d10 where tens roll again": (
        lambda: 32 / 9,
        """
        x, dice = 0, 8
        while dice:
            faces = pool(dice, 10)
            x += sum(f >= 7 for f in faces)
            dice = faces.count(10)
        """,
        """
        def volley(n):
            if n == 0:
                return 0
            faces = [die(10) for _ in range(n)]
            return len([f for f in faces if f > 6]) + volley(faces.count(10))
        x = volley(8)
        """,
        """
        rolled, x = pool(8, 10), 0
        while rolled:
            x += sum(1 for f in rolled if f in (7, 8, 9, 10))
            rolled = [die(10) for f in rolled if f == 10]
        """,
    ),
    "rounds until a relabelled die has one face": (
        lambda: 9.655991,
        """
        faces, x = list(range(1, 7)), 0
        while len(set(faces)) > 1:
            faces = [die(faces) for _ in range(6)]
            x += 1
        """,
        """
        faces, x = [1, 2, 3, 4, 5, 6], 0
        while min(faces) != max(faces):
            faces = pool(6, faces)
            x = x + 1
        """,
        """
        import random
        sides, x = list('abcdef'), 0
        while True:
            new = []
            for side in range(6):
                new.append(random.choice(sides))
            sides, x = new, x + 1
            if all(a == b for a in sides for b in sides):
                break
        """,
    ),
    "the best three of six open-ended d10": (
        lambda: _mean(d10.explode(depth=14).highest(6, 3)),
        OPEN_D10 + "dice = sorted([open_d10() for _ in range(6)], reverse=True)\nx = sum(dice[:3])",
        OPEN_D10 + "dice = [open_d10() for _ in range(6)]\ndice.sort()\nx = sum(dice[-3:])",
        OPEN_D10 + "x = sum(sorted(open_d10() for _ in range(6))[3:])",
    ),
    "the best five of 20d20": (
        lambda: _mean(d20.highest(20, 5)),
        "x = sum(pool(20, 20)[-5:])",
        "rolls = [die(20) for _ in range(20)]\nrolls.sort(reverse=True)\nx = sum(rolls[:5])",
        "best = sorted(randint(1, 20) for _ in range(20))[15:]\nx = sum(best)",
    ),
    "the total of 60d6, and one more": (
        lambda: 61 * 3.5,
        "rolls = [die(6) for _ in range(60)]\nrolls.append(die(6))\nx = sum(rolls)",
        "rolls = []\nfor _ in range(61):\n rolls.append(die(6))\nx = sum(rolls)",
        "rolls = pool(60, 6)\nx = sum(rolls) + die(6) * len(rolls) // 60",
    ),
    "most of a kind in 10d10": (
        lambda: _mean(d10.pool(10).largest_count()),
        "dice = pool(10, 10)\nx = max(dice.count(face) for face in range(1, 11))",
        "counts = [0] * 11\nfor face in pool(10, 10):\n counts[face] += 1\nx = max(counts)",
        """
        def throw(n):
            return [die(10) for _ in range(n)]
        counts = {}
        for face in throw(10):
            counts[face] = counts.get(face, 0) + 1
        x = sorted(counts.values())[-1]
        """,
        """
        from collections import Counter
        x = Counter(die(10) for _ in range(10)).most_common(1)[0][1]
        """,
        """
        dice, x = sorted(die(10) for _ in range(10)), 0
        for face in set(dice):
            if dice.count(face) > x:
                x = dice.count(face)
        """,
        """
        counts = {}
        for _ in range(10):
            face = die(10)
            counts[face] = counts.get(face, 0) + 1
        x = max(counts.values())
        """,
    ),
    "most of a kind in 13 cards of 52": (
        lambda: _mean(Deck(range(13), times=4).deal(13).largest_count()),
        "hand = Bag(list(range(13)) * 4).draw(13)\nx = max(hand.count(rank) for rank in hand)",
        f"""
        deck = shuffled({CARDS})
        ranks = [rank for rank, suit in deck[:13]]
        x = max(ranks.count(rank) for rank in range(13))
        """,
        """
        deck, counts = shuffled(range(52)), [0] * 13
        hand = [deck.pop() for _ in range(13)]
        for card in hand:
            counts[card % 13] += 1
        x = max(counts)
        """,
        """
        import random
        ranks = ['A', '2', '3', '4', '5', '6', '7', '8', '9', '10', 'J', 'Q', 'K']
        hand = random.sample(ranks * 4, 13)
        x = max(hand.count(rank) for rank in ranks)
        """,
    ),
    "the longest straight in 10d10": (
        lambda: _mean(d(10).pool(10).largest_straight()),
        """
        dice, x, run = pool(10, 10), 0, 0
        for face in range(1, 11):
            run = run + 1 if face in dice else 0
            x = max(x, run)
        """,
        """
        faces = {die(10) for _ in range(10)}
        x = max(n for n in range(1, 11) for low in faces if set(range(low, low + n)) <= faces)
        """,
    ),
    "high-card points in a bridge hand, squared": (
        lambda: _mean(
            Die(Deck([0] * 9 + [1, 2, 3, 4], times=4).deal(13).sum()).map(lambda n: n * n)
        ),
        f"hand = shuffled({CARDS})[:13]\nx = sum(POINTS.get(card[0], 0) for card in hand) ** 2",
        "deck = Bag(([0] * 9 + [1, 2, 3, 4]) * 4)\nx = sum(deck.draw(13)) ** 2",
        "deck = shuffled(ROWS * 4)\nx = sum(card.points for card in deck[:13]) ** 2",
    ),
    "no void in a bridge hand": (
        lambda: (
            sum((-1) ** k * comb(4, k) * comb(52 - 13 * k, 13) for k in range(4)) / comb(52, 13)
        ),
        f"x = len({{suit for rank, suit in Bag({CARDS}).draw(13)}}) == 4",
        "v = shuffled(range(52))[:13]\nx = all(any(c // 13 == s for c in v) for s in range(4))",
    ),
}
CONSTANTS = {
    "POINTS": {9: 1, 10: 2, 11: 3, 12: 4},
    "ROWS": [{"name": f"rank {n}", "points": max(0, n - 8)} for n in range(13)],
}
