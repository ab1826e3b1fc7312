"""More questions from players' forums, in the form of `questions.py`.

A mean that is written out is icepool's, for the question as first asked; the rest are closed forms.
"""

from functools import cache
from math import comb, factorial

from icepool import d10


@cache
def _no_run(left, run, length, same):
    """The chance that a run never reaches this length, where each roll extends it with `same`."""
    if run == length or not left:
        return run < length
    longer, ended = (_no_run(left - 1, n, length, same) for n in (run + 1, int(same < 0.5)))
    return same * longer + (1 - same) * ended


@cache
def _until_twice(unseen, once):
    if unseen < 0 or once < 0 or unseen + once == 0:
        return 0
    after = unseen * _until_twice(unseen - 1, once + 1) + once * _until_twice(unseen, once - 1)
    return (6 + after) / (unseen + once)


def _best_of_exploding(n, kept):
    """There are n dice below ten, and a negative binomial number of tens."""
    rest = [float(d10.reroll([10], depth="inf").highest(n, k).mean()) for k in range(1, kept + 1)]
    means = [10 * k + rest[kept - k - 1] for k in range(kept)] + [10 * kept] * 40
    return sum(comb(n + k - 1, k) * 0.1**k * 0.9**n * mean for k, mean in enumerate(means))


QUESTIONS = {
    "six infantry and three tanks beat eight infantry": (
        lambda: 0.6974531235939614,
        """
        army, foes = [1] * 6 + [3] * 3, 8
        while army and foes > 0:
            hits = len([unit for unit in army if die(6) <= unit])
            losses = sum(chance(1 / 3) for _ in range(foes))
            army, foes = army[losses:], foes - hits
        x = len(army) > 0
        """,
        """
        def hits(n, strength):
            return sum(face <= strength for face in pool(n, 6))
        ours, theirs = 9, 8
        while min(ours, theirs) > 0:
            tanks = min(3, ours)
            dealt = hits(tanks, 3) + hits(ours - tanks, 1)
            ours, theirs = ours - hits(theirs, 2), theirs - dealt
        x = ours > 0
        """,
    ),
    "the best two of a mixed pool, with ones worthless": (
        lambda: 14.682595486111111,
        """
        faces = [die(12), die(10)] + pool(2, 8) + [die(6)]
        x = sum(sorted([0 if f == 1 else f for f in faces], reverse=True)[:2])
        """,
        """
        best = []
        for sides in (12, 10, 8, 8, 6):
            if (face := die(sides)) > 1:
                best = sorted(best + [face])[-2:]
        x = sum(best)
        """,
    ),
    "throws until every total of 2d6 has come": (
        lambda: 61.2173847639572,
        """
        missing, x = list(range(2, 13)), 0
        while missing:
            total, x = die(6) + die(6), x + 1
            if total in missing:
                missing.remove(total)
        """,
        "v = []\nwhile len(set(v)) < 11:\n v.append(roll('2d6'))\nx = len(v)",
    ),
    "six dice score nothing in Farkle": (
        lambda: 5 / 216,
        """
        from collections import Counter
        counts = Counter(pool(6, 6))
        x = not (counts[1] or counts[5] or max(counts.values()) > 2 or len(counts) == 3)
        """,
        """
        dice = [die(6) for _ in range(6)]
        scores = any(f in (1, 5) or dice.count(f) >= 3 for f in dice)
        x = not scores and len(set(dice)) != 3
        """,
    ),
    "the better of two attack modifiers": (
        lambda: 3.768421052631579,
        """
        deck = shuffled([3] * 6 + [4] * 5 + [2] * 5 + [5, 1, 0, 6])
        x = max(deck.pop(), deck.pop())
        """,
        """
        import random
        deck = [(1, n) for n in [0] * 6 + [1, -1] * 5 + [2, -2]] + [(0, 0), (2, 0)]
        x = max(3 * times + plus for times, plus in random.sample(deck, 2))
        """,
    ),
    "the best of 9d20": (
        lambda: 20 - sum((face / 20) ** 9 for face in range(20)),
        "x = roll('9d20kh1')",
        "dice = [die(20) for _ in range(9)]\nx = sorted(dice)[-1]",
    ),
    "a key land, by mulligans and four cards that redraw a hand": (
        lambda: 0.9416812919335787,
        """
        deck, size = ['key'] * 4 + ['powder'] * 4 + ['other'] * 52, 7
        while size:
            deck = shuffled(deck)
            hand = deck[:size]
            if 'key' in hand:
                break
            if 'powder' in hand:
                deck = deck[size:]
            else:
                size -= 1
        x = size > 0
        """,
        """
        def finds(size, powders, others):
            if size == 0:
                return False
            hand = Bag({'key': 4, 'powder': powders, 'other': others}).draw(size)
            if 'key' in hand:
                return True
            if 'powder' in hand:
                return finds(size, powders - hand.count('powder'), others - hand.count('other'))
            return finds(size - 1, powders, others)
        x = finds(7, 4, 52)
        """,
    ),
    "three pairs in 10d10": (
        lambda: 0.49045248,
        """
        from collections import Counter
        x = sum(n // 2 for n in Counter(die(10) for _ in range(10)).values()) == 3
        """,
        """
        odd, pairs = set(), 0
        for _ in range(10):
            face = die(10)
            pairs += face in odd
            odd ^= {face}
        x = pairs == 3
        """,
    ),
    "the best three of 2d6 d10s": (
        lambda: 23.03601499122264,
        "n = die(6) + die(6)\nx = sum(pool(n, 10)[-3:])",
        "dice = [die(10) for _ in range(roll('2d6'))]\ndice.sort(reverse=True)\nx = sum(dice[:3])",
    ),
    "2d6 that share three extra dice": (
        lambda: 8.385416666666666,
        """
        rolls, left = [], 2
        while left:
            rolls.append(die(6))
            if rolls[-1] != 6 or rolls.count(6) > 3:
                left -= 1
        x = sum(rolls)
        """,
        """
        def throw(n, stock):
            faces = pool(n, 6)
            more = min(stock, faces.count(6))
            return sum(faces) + (throw(more, stock - more) if more else 0)
        x = throw(2, 3)
        """,
    ),
    "a failed save weakens the next": (
        lambda: 16.2296875,
        """
        def blast(penalty):
            return roll('2d6') // (2 if roll('1d20+1') - penalty >= 15 else 1)
        failed = die(20) < 14
        x = (roll(2, 6) + blast(die(4)) if failed else blast(0)) + blast(0)
        """,
        """
        saves = [die(20) + 1 for _ in range(3)]
        x = 0
        if saves[0] < 15:
            x = sum(pool(2, 6))
            saves[1] -= die(4)
        for save in saves[1:]:
            x += roll(2, 6) if save < 15 else roll(2, 6) // 2
        """,
    ),
    "successes after three points of focus": (
        lambda: 5.352270565282646,
        """
        costs = sorted(max(0, 5 - die(6)) for _ in range(10))
        x = max(n for n in range(11) if sum(costs[:n]) <= 3)
        """,
        """
        dice, focus = [die(6) for _ in range(10)], 3
        x = len([f for f in dice if f >= 5])
        for cost in (1, 2, 3):
            raised = min(dice.count(5 - cost), focus // cost)
            x, focus = x + raised, focus - cost * raised
        """,
    ),
    "three stress dice knock out three of five": (
        lambda: 0.653474365569273,
        "x = all(a <= s for a, s in zip(pool(5, 6), pool(3, 6)))",
        """
        action, stress = sorted(die(6) for _ in range(5)), sorted(die(6) for _ in range(3))
        for s in stress:
            if action[0] <= s:
                action.pop(0)
        x = len(action) == 2
        """,
    ),
    "points in a game of tennis": (
        lambda: 6.484184615384615,
        """
        points = [0, 0]
        while max(points) < 4 or max(points) - min(points) < 2:
            points[0 if chance(0.6) else 1] += 1
        x = sum(points)
        """,
        """
        rallies = []
        while True:
            rallies.append(die({'won': 3, 'lost': 2}))
            won, lost = rallies.count('won'), rallies.count('lost')
            if max(won, lost) >= 4 and abs(won - lost) >= 2:
                break
        x = len(rallies)
        """,
    ),
    "a messy critical": (
        lambda: 0.05878,
        "dice = [die(10) == 10 for _ in range(5)]\nx = sum(dice) >= 2 and any(dice[3:])",
        "hunger = roll('2d10cs=10')\nx = hunger > 0 and hunger + roll('3d10cs=10') > 1",
    ),
    "six heads running in 100 flips": (
        lambda: 1 - _no_run(100, 0, 6, 0.5),
        "flips = [die(['H', 'T']) for _ in range(100)]\nx = 'HHHHHH' in ''.join(flips)",
        "v = [die(2) for _ in range(100)]\nx = any(v[i:i + 6] == [1] * 6 for i in range(95))",
        """
        flips, run, x = [], 0, False
        for _ in range(100):
            flips.append(chance(0.5))
        for heads in flips:
            run = run + 1 if heads else 0
            x = x or run == 6
        """,
    ),
    "three alike running in 20d6": (
        lambda: 1 - _no_run(19, 1, 3, 1 / 6),
        "v = [die(6) for _ in range(20)]\nx = any(v[i] == v[i + 1] == v[i + 2] for i in range(18))",
    ),
    "two aces side by side": (
        lambda: 1 - comb(49, 4) / comb(52, 4),
        "d = shuffled([1] * 4 + [0] * 48)\nx = any(d[i] and d[i + 1] for i in range(51))",
        "d = shuffled([1] * 4 + [0] * 48)\nx = any(a and b for a, b in zip(d, d[1:]))",
    ),
    "flips until heads, tails, heads": (
        lambda: 10,
        "s = ''\nwhile not s.endswith('HTH'):\n s += die(['H', 'T'])\nx = len(s)",
        "s = ''\nwhile 'HTH' not in s:\n s = s + die(['H', 'T'])\nx = len(s)",
        "v = []\nwhile v[-3:] != [1, 2, 1]:\n v.append(die(2))\nx = len(v)",
    ),
    "rolls of a d20 that keep rising": (
        lambda: 1.05**20,
        "v = []\nwhile len(v) < 2 or v[-1] > v[-2]:\n v += [die(20)]\nx = len(v)",
    ),
    "rolls until each face has come twice": (
        lambda: _until_twice(6, 0),
        "n, x = [0] * 6, 0\nwhile min(n) < 2:\n n[die(6) - 1] += 1\n x += 1",
        """
        seen, x = {face: 0 for face in range(1, 7)}, 0
        while not all(n >= 2 for n in seen.values()):
            seen[die(6)] += 1
            x += 1
        """,
    ),
    "five alike in three throws": (
        lambda: 2783176 / 6**10,
        """
        dice = pool(5, 6)
        for _ in range(2):
            best = max(dice, key=dice.count)
            dice = [f if f == best else die(6) for f in dice]
        x = len(set(dice)) == 1
        """,
    ),
    "wounds from 12 attacks that reroll ones": (
        lambda: 12 * (4 / 6 * 7 / 6) / 2 * 4 / 6,
        """
        def d6(n):
            return [die(6) for _ in range(n)]
        hits = [die(6) if f == 1 else f for f in d6(12)]
        wounds = [f for f in d6(len([f for f in hits if f >= 3])) if f >= 4]
        x = len([f for f in d6(len(wounds)) if f < 5])
        """,
    ),
    "the best three of five exploding d10": (
        lambda: _best_of_exploding(5, 3),
        "x = roll('5d10!kh3')",
        "x = roll(5, 10, explode=10, highest=3)",
    ),
    "each of four hands gets an ace": (
        lambda: 13**4 * factorial(4) * factorial(48) / factorial(52),
        """
        hands = [[], [], [], []]
        for i, card in enumerate(shuffled([1] * 4 + [0] * 48)):
            hands[i % 4].append(card)
        x = all(1 in hand for hand in hands)
        """,
    ),
}
