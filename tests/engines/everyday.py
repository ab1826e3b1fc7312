"""Programs in everyday Python. Each sets `x` to plain data, given a number `n` from 1 to 3."""

PROGRAMS = {
    "annotations and typing": """
        from __future__ import annotations
        from typing import List, Optional, TypeVar, cast
        import typing
        Hand = List[int]
        Row = dict[str, list[int]]
        T = TypeVar("T")
        total: int
        def size(hand: Hand, extra: Optional[Unknown] = None, *, by: int = 1) -> int:
            ...
            count: int = len(hand) * by
            return count
        x: typing.Any = size([1] * n, by=cast(int, 2))
        if __name__ == "__main__":
            x += 1
    """,
    "del": """
        a, d, b = [1, 2, 3, 4, 5, 6, 7], {"k": 1, "j": 2, "i": 3}, list(range(9))
        del a[0], d["j"]
        del a[:n], (a[-1],)
        del b[::n + 1]
        def f():
            kept = gone = n
            del gone
            gone = kept + 1
            return gone
        spare = 1
        del spare
        spare = 5
        x = a, list(d.items()), b, f(), spare
    """,
    "walrus": """
        seen, left = [], list(range(n + 2))
        while (top := left.pop()) > 0:
            seen.append(top)
        def f(items):
            if (size := len(items)) > 2 and (half := size // 2):
                return half
            doubled = [last := item * 2 for item in items]
            return last, doubled, any((hit := i) > 1 for i in items), hit
        x = seen, top, f(seen), [y for i in range(4) if (y := i * n) > 2], y
    """,
    "unpacking": """
        first, *rest = range(n + 2)
        *most, last = "abc"
        a, (b, *c), *d, e = 1, [2, 3, n], 4, 5
        rows = [(1, 2, n), (4, 5)]
        tails = [tail for _, *tail in rows]
        for head, *tail in rows:
            tails.append([head, *tail, *tail])
        base = {"a": 1, "b": 2}
        x = first, rest, most, last, a, b, c, d, e, tails, (*rest, 0), sorted({*rest, 9})
        x += (list({**base, "a": n, **{"c": 3}}.items()), dict(base, **{"z": n}))
    """,
    "star calls": """
        def f(a, b=2, *more, c, d=4, **named):
            return a, b, more, c, d, list(named.items())
        def g(a, b, /, c=0):
            return a - b + c
        args, named = [1, 2, 3][:n], {"c": 5, "z": n}
        x = f(*args, **named), f(0, *args, c=1), f(b=1, a=n, c=0, y=2), g(*(5, n), **{"c": 1})
        x += (max(*args, 2), min(*[[4, n]]), list(range(*args)), list(zip(*[(1, 2), (3, n)])))
    """,
    "order of evaluation": """
        log = []
        def see(value):
            log.append(value)
            return value
        class Box:
            def put(self, a, b=0):
                return a - b
        def box():
            log.append(0)
            return shared
        shared = Box()
        box().put(b=see(1), a=see(n))
        box().size = see(4)
        box().size += see(5)
        [see, abs][see(0)](see(6))
        max(see([7]), default=see(8), key=[abs][see(0)])
        x = log, shared.size
    """,
    "match": """
        class Suit:
            HEARTS = "h"
            def __init__(self, rank): self.rank = rank
        def kind(value):
            match value:
                case None | True:
                    return 0
                case 2 | 3 as small if small > n:
                    return small
                case -1.5:
                    return 5
                case Suit.HEARTS:
                    return 6
                case []:
                    return 7
                case (a, [b, *_]):
                    return a + b
                case [first, *middle, 9]:
                    return len(middle)
                case Suit(rank=rank) if rank > 1:
                    return rank
                case str():
                    return 8
                case _:
                    return 99
        values = [None, 2, 3, -1.5, "h", "s", (), [10, (20, 1)], (1, 1, 1, 9), Suit(n)]
        x = [kind(value) for value in values]
        match n:
            case other:
                x.append(other)
    """,
    "closures": """
        def counter(start):
            def bump(by=1):
                nonlocal start
                def twice():
                    nonlocal start
                    start += by
                twice()
                twice()
                return start
            return bump
        a, b = counter(n), counter(10)
        late = [lambda: i for i in range(n + 1)]
        early = [lambda i=i: i for i in range(3)]
        def outer():
            def fact(k):
                return 1 if k < 2 else k * fact(k - 1)
            makers = []
            for k in range(3):
                makers.append(lambda: k + scale)
            scale = 100
            return fact(n + 2), [make() for make in makers]
        x = a(), a(2), b(), [f() for f in late], [f() for f in early], outer(), a == b, a is a
    """,
    "mutable defaults and decorators": """
        def add(item, into=[]):
            into.append(item)
            return len(into)
        limit = n
        def capped(value, cap=limit):
            return min(value, cap)
        limit = 0
        CARDS = {}
        def card(name):
            def register(function):
                CARDS[name] = function
                return function
            return register
        @card("double")
        def double(k): return 2 * k
        @card("less")
        def less(k): return k - 1
        def _private(_k): return _k + _offset
        _offset = 3
        x = add(1), add(2), add(3, []), capped(9), [f(n) for f in CARDS.values()], double(4)
        x += (_private(n),)
    """,
    "functions as values": """
        def low(hand): return min(hand)
        def high(hand): return max(hand)
        bots = {"low": low, "high": high, "len": len, "sum": sum, "first": lambda hand: hand[0]}
        hand, cubes = [2, n, 5], {"a": 2, "b": n, "c": 0}
        def apply(f, *args): return f(*args)
        push, key = hand.append, [None, abs, lambda v: -v][n - 1]
        push(-7)
        x = [bot(hand) for bot in bots.values()], max(cubes, key=cubes.get), apply(divmod, 7, n)
        x += (sorted(hand, key=key), low is low, low == high, {low: 1, high: 2}[bots["high"]])
        x += (sorted(["b", "C", "a"], key=str.lower), max(hand, key=hand.count))
    """,
    "classes": """
        class Unit:
            count = 0
            ARMOUR = 1
            SCALE = [ARMOUR * 2]
            def __init__(self, life, /, bonus=0):
                self.life, self.__bonus = life, bonus
                Unit.count += 1
            def hit(self, damage):
                self.life -= max(0, damage - self.ARMOUR)
                return self
            @property
            def bonus(self): return self.__bonus
            @bonus.setter
            def bonus(self, value): self.__bonus = max(0, value)
            @staticmethod
            def clamp(value): return min(value, 5)
            @classmethod
            def fresh(cls):
                cls.count += 10
                return cls(3)
        class Knight(Unit):
            ARMOUR = 2
            def __init__(self, life):
                super().__init__(life * 2, bonus=1)
            def hit(self, damage):
                return Unit.hit(self, self.clamp(damage))
            @property
            def power(self): return super().bonus + self.life
        units = [kind(5) for kind in (Unit, Knight)] + [Knight.fresh()]
        units[0].ARMOUR = 0
        for unit in units:
            unit.hit(n * 3).bonus -= n - 1
        hit = units[0].hit
        hit(1)
        x = [(u.life, u.bonus, u.count, isinstance(u, Knight), isinstance(u, Unit)) for u in units]
        x += [Unit.count, Knight.count, Knight.SCALE, units[1].power, hit == units[0].hit]
        x += [units[0] == units[1], units.index(units[2]), {units[1]: 1}.get(units[2])]
    """,
    "methods named like built-in ones": """
        class Deck:
            def __init__(self):
                self.items, self.count, self.on_draw = [1, 2, 3, 4], 0, None
            def pop(self):
                self.count += 1
                return self.items.pop(0)
            def sort(self, key): return key(self.count)
            def get(self): return 7
        deck, table = Deck(), {"items": 5, "count": n, "effect": lambda k: k + 1}
        deck.on_draw = lambda: 9
        piles = [deck, [5, 6]]
        x = [pile.pop() for pile in piles], deck.sort(key=lambda c: c + n), deck.on_draw()
        x += (deck.get(), table.get("count"), len(table.items()), table["effect"](n))
    """,
    "special methods": """
        class Pile:
            def __init__(self, size): self.cards = list(range(size))
            def __len__(self): return len(self.cards)
            def __contains__(self, card): return self.cards.count(card)
            def __getitem__(self, at): return self.cards[at] * 10
            def __setitem__(self, at, card): self.cards[at] = card + 1
            def __delitem__(self, at): self.cards.pop(at)
            def __call__(self, k): return k + len(self)
            def __str__(self): return f"{len(self)} cards"
        class Never(Pile):
            def __bool__(self): return False
        pile, count = Pile(n + 1), 0
        pile[0] = 3
        pile[1] += 1
        x = [len(pile), 4 in pile, 4 not in pile, pile[1], pile(2), str(pile), f"<{pile}>"]
        while pile:
            del pile[0]
            count += 1
        x += [count, not pile, bool(Never(2)), (pile or 5), len(Pile(1) and Pile(2))]
        x += [len([p for p in (pile, Pile(1), [], [0]) if p])]
        x += [any([pile, Never(1)]), all(p for p in (Pile(1), [0])), any([pile, Pile(n - 1)])]
    """,
    "dataclasses": """
        import dataclasses
        from dataclasses import dataclass, field, replace
        from typing import ClassVar
        @dataclass(frozen=True, order=True)
        class Card:
            rank: int
            suit: str = "s"
        @dataclasses.dataclass
        class Player:
            made: ClassVar[int] = 0
            name: str
            hand: list[Card] = field(default_factory=list)
            luck: int = field(default=1, compare=False)
            life: int = field(init=False)
            tags: dict = field(default_factory=lambda: {"n": n})
            def __post_init__(self):
                self.life = 10 * self.luck
        @dataclass(eq=False)
        class Boss(Player):
            rage: int = field(default=0, kw_only=True)
        a, b, c = Player("a"), Player("a", luck=n), Boss("a", rage=2)
        same = a == b
        a.hand.append(Card(n))
        cards = [Card(2, "h"), Card(n), Card(rank=2), Card(1, suit="s")]
        counts = {}
        for card in cards:
            counts[card] = counts.get(card, 0) + 1
        x = same, b.hand == [], b == c, c.life, c.rage, Card(n) in a.hand, b.tags, Card.suit
        x += ([(k.rank, k.suit) for k in sorted(cards)], list(counts.values()), len(set(cards)))
        x += (max(cards).suit, Card(2) <= Card(n), replace(cards[0], rank=n).rank, Card(1) == 1)
    """,
    "identity": """
        a, b = [n], [n]
        def made(): return [1]
        class Token: pass
        t, u = Token(), Token()
        flag, other = n > 1, [None, [], "a"][n - 1]
        x = a is b, a is a, a is not b, made() is made(), t is u, t is [t, u][0], flag is True
        x += (flag is not False, n is True, other is False, other is None, None is other)
    """,
    "isinstance": """
        values = [n + 1, 1.5, "a", [1], (1,), {}, {1}, None, range(2)]
        x = [
            [isinstance(v, (int, float)), isinstance(v, str), isinstance(v, list | tuple)]
            + [isinstance(v, dict), isinstance(v, set)]
            for v in values
        ]
        x += [isinstance(n > 1, bool), isinstance(n, bool), isinstance(n > 1, int)]
    """,
    "iterators": """
        log = []
        def see(value):
            log.append(value)
            return value
        x = next(see(i) for i in range(5) if i >= n), next((i for i in []), -1), next(iter({n: 1}))
        x += (list(map(abs, [-n, 2])), list(map(pow, [2, 3], [n, 2])), sum(map(int, "12")))
        x += (list(filter(None, [0, n - 1, 2])), list(filter(lambda v: v > n, map(see, [2, 3]))))
        x += (any(map(see, [0, 7, 8])), pow(7, n + 20, 13), pow(2, -n), log)
    """,
    "dict and set methods": """
        d, s = {"a": 1}, {1, 2}
        d.update({"b": n}, c=3)
        d.update((k, 0) for k in "ad")
        d.setdefault("e", []).append(n)
        d.setdefault("a", 9)
        last = d.popitem()
        s.update([n], range(5, 7))
        t = s.copy()
        t.difference_update([1], [5])
        t.intersection_update(range(6))
        t.symmetric_difference_update({2, 9})
        x = list(d.items()), last, dict.fromkeys("ab", n), dict.fromkeys(range(2)), sorted(t)
        x += tuple(map(sorted, (s.union([8], [9]), s.intersection([n, 9]), s.difference([1]))))
        x += (s.issubset(range(7)), s.issuperset([3]), s.isdisjoint([3]), (5 * n).bit_length())
        x += (sorted(s.symmetric_difference([n, 0])), sorted(set.union(*[{1}, {n}])))
        x += ((n / 2).is_integer(),)
    """,
    "text": """
        name = ["Fire Imp", " ice ", "12"][n - 1]
        x = name.lower(), name.strip().title(), name.split(), name.startswith(("F", "1"))
        x += (name.replace("i", "!"), name.isdigit(), name.find("e"), name.partition(" "))
        x += (name.zfill(n + 2), name.endswith(" "), str(n) + "p", chr(96 + n), ord(name[0]))
        x += ("{}:{n:>3}".format(name, n=n), str(n > 1))
        x += (name.split(sep="e", maxsplit=1), repr(name), f"{n:02d}", str(None))
    """,
    "a log that nothing reads": """
        log, line = [], ""
        for turn in range(200, 203):
            log.append(f"{turn * n / 7:.2f} {turn > n} " + ", ".join(log[-2:]) + str(turn))
            line += f"{turn}"
        x = len(log) + n
    """,
    "Counter": """
        from collections import Counter
        import collections
        c = Counter("abbccc"[n:])
        c["z"] += 2
        c.update("a", b=2)
        c.subtract({"c": 4})
        del c["none"]
        x = [c["q"], len(c), c.most_common(), c.most_common(1), list(c.elements()), c.total()]
        other = collections.Counter(b=n, y=1)
        for made in (c + other, c - other, c | other, c & other, +c, -c, c.copy()):
            x.append((list(made.items()), made["nothing"]))
        c += other
        c -= Counter(v for v in "bz")
        x += [list(c.items()), Counter(a=0) == Counter(), Counter(b=1) <= other, other > other]
        x += [other == {"b": 2, "y": 1}, isinstance(c, dict), isinstance({}, Counter)]
        x += [dict(sum([c, other], Counter()))]
    """,
    "defaultdict": """
        from collections import defaultdict
        made = []
        def start():
            made.append(n)
            return len(made)
        piles, nested = defaultdict(list), defaultdict(lambda: defaultdict(int))
        numbered = defaultdict(start, a=0)
        for k in range(4):
            piles[k % n].append(k)
            nested[k % 2][k // n] += 1
        piles["read"]
        twin = piles.copy()
        twin["new"].append(1)
        x = list(piles.items()), [dict(d) for d in nested.values()], len(twin), piles.get(9)
        x += (numbered["b"], numbered["a"], numbered["c"], numbered["b"], 9 in piles, made)
    """,
    "deque": """
        from collections import deque
        q, recent = deque(range(4)), deque([0], maxlen=n)
        q.rotate(n)
        q.appendleft(q.pop() + 10)
        q.extendleft([7, 8])
        first = q.popleft()
        for k in q:
            recent.append(k)
        recent += [5]
        recent.appendleft(6)
        x = list(q), first, list(recent), recent.maxlen, q[0], q == list(q), q == q.copy()
        x += (list(q + deque("a")), bool(deque()), deque([n]) == deque([2]))
    """,
    "named tuples": """
        from collections import namedtuple
        from typing import NamedTuple
        Point = namedtuple("Point", "x, y", defaults=[0])
        class Card(NamedTuple):
            name: str
            count: int = 1
            def worth(self): return self.count * 2
        p, card = Point(n), Card("a", count=n)
        a, b = p._replace(y=4)
        x = p.x, p[1], a, b, p == (n, 0), {p: 1}[n, 0], card.worth(), card.count, card._asdict()
        x += (Point._fields, tuple(Point._make([1, 2])), isinstance(p, tuple), card.index("a"))
        x += ([q.y for q in sorted([Point(2, 1), Point(n, 2)])], isinstance(card, Point))
    """,
    "itertools": """
        import itertools as it
        from itertools import chain, combinations, permutations, product
        x = list(combinations(range(4), n)), list(permutations("abc", n))
        x += (list(permutations([1, 2])),)
        x += (list(product([0, 1], "ab")), list(product(range(2), repeat=n)), list(product()))
        x += (list(chain([1], (n, 3), "a")), list(chain.from_iterable([k] * n for k in "ab")))
        x += (list(it.combinations_with_replacement("ab", n)), list(combinations([1], 2)))
        x += (list(product(*[[1, 2], [n]])), max(map(sum, combinations([3, n, 1], 2))))
    """,
    "copy": """
        import copy
        from collections import Counter
        class Side:
            def __init__(self, hand):
                self.hand, self.foe, self.seen = hand, None, Counter("a")
        hand = [[n]]
        a, b = Side(hand), Side(hand)
        a.foe, b.foe = b, a
        near, far = copy.copy(a), copy.deepcopy({"sides": (a, b), "tokens": {1}})["sides"]
        far[0].hand[0].append(1)
        far[1].seen["b"] += 1
        near.hand.append([])
        near.foe = None
        x = hand, far[1].hand, far[0].foe is far[1], a.foe is b, far[0] is a, dict(far[1].seen)
        x += (dict(b.seen), copy.copy(hand) is hand, copy.deepcopy(n))
    """,
    "math": """
        import math
        from math import *
        x = math.floor(n / 2), comb(5, n), math.perm(4, n), factorial(n + 2), gcd(12, -3 * n)
        x += (lcm(4, n), isqrt(8 * n), prod(range(1, n + 2)), math.pi * n, e)
        x += (-inf < n, trunc(-n / 2))
        x += (log2(n), log10(n), sin(n), cos(radians(60 * n)), atan2(n, 2), tanh(n), fabs(-n))
        x += (isclose(0.1 * 3, 0.1 * n), math.pow(2, n), isinf(n), isfinite(n), isnan(n))
        x += (tan(n), asin(1 / n), acos(1 / n), atan(n), degrees(n), tau)
        x += (hypot(3, 4.5, n), dist((0, n), (3, 5.5)), hypot(), hypot(n, -inf) > 0)
    """,
    "enums": """
        import copy, enum
        from enum import Enum, auto
        class Suit(Enum):
            "The four suits."
            HEARTS = auto()
            CLUBS = 5
            SPADES = auto()
            LOVE = 1
            @property
            def red(self): return self is Suit.HEARTS
            @classmethod
            def last(cls): return list(cls)[-1]
        class Step(enum.Enum):
            UP = (0, -1)
            DOWN = (0, 1)
            def __str__(self): return self.name.lower()
        suit, (up, down) = list(Suit)[n - 1], Step
        x = [suit.name, suit.value, suit.red, str(suit), f"{up}", repr(suit), len(Suit), suit == 1]
        x += [Suit(5) is suit, Suit["LOVE"] is not suit, Suit(suit) == suit, suit in Suit]
        x += [copy.deepcopy([suit])[0] is suit, [suit, 1][n // 3] is [Suit.CLUBS][0], down.value]
        x += [{s: s.value for s in Suit}[suit], Suit.last().name, isinstance(suit, Suit)]
        x += [len({suit, Suit.LOVE}), [s.name for s, _ in zip(Suit, Step)], Step((0, 1)).name]
        match suit:
            case Suit.CLUBS | Suit.SPADES:
                x.append(0)
    """,
    "abstract classes": """
        from abc import ABC, abstractmethod
        class Bot(ABC):
            @abstractmethod
            def move(self): "Pick one."
            @property
            @abstractmethod
            def mood(self): ...
            def label(self): return self.__class__.__name__
        class Shy(Bot):
            mood = 1
            def move(self): return n
        class Bold(Shy): pass
        x = [(bot.move(), bot.mood, bot.label(), type(bot).__name__) for bot in (Shy(), Bold())]
    """,
    "operators and iteration": """
        from collections import Counter
        from itertools import chain
        class Purse:
            def __init__(self, *coins): self.coins = list(coins)
            def __add__(self, other): return Purse(*self, *other)
            def __isub__(self, coin):
                self.coins.remove(coin)
                return self
            def __mul__(self, k): return Purse(*(coin * k for coin in self))
            def __truediv__(self, k): return sum(self) / k
            def __mod__(self, k): return [coin % k for coin in self]
            def __neg__(self): return self * -1
            def __iter__(self): return iter(self.coins)
        class Chest:
            def __iter__(self): return iter(Purse(7, n))
        a = b = c = Purse(1, n, 2)
        a += Purse(4)
        b -= 2
        p, q = c
        first, *rest = a
        x = list(a), list(c), p, q, first, rest, a / 2, a % 2, sorted(-a), 3 in a, max(a)
        x += (list(sum([a, b], Purse())), dict(Counter(a)), list(chain(a, Chest())), next(iter(a)))
        x += (list(enumerate(Chest())), list(zip(a, b)), list(map(abs, -b)), sorted(set(a)))
        for pile in (a, [9], Chest()):
            rest += pile
            rest.extend(pile)
            rest[:1] = pile
        for low, high in [Chest(), (1, 2), c]:
            rest += [low - high, *(i * j for i, j in [c, Chest()])]
    """,
    "a list is empty to its own key": """
        class Hand:
            def __init__(self): self.cards = [3, 1, n, 1]
            @property
            def size(self): return len(self.cards)
            def sort(self, key): self.cards.sort(key=key, reverse=self.size > n + 1)
        a, b, c, alias = [2, 1, n, 1], Hand(), Hand(), [5, 4, n]
        d = alias
        def often(k): return -a.count(k), k % 2
        a.sort(key=often)
        counted = b.cards.count
        b.sort(key=counted)
        c.cards.sort(key=lambda k: k * (c.size - 1))
        d.sort(key=lambda k: k if alias else -k)
        x = a, b.cards, c.cards, alias, sorted(a, key=a.count)
    """,
    "__eq__ reads a variable of its class": """
        class Shield:
            kind = "shield"
            def __init__(self, worn):
                if worn: self.kind = "worn"
            def __eq__(self, other): return isinstance(other, Shield) and self.kind == other.kind
        x = [Shield(k > 1) for k in range(n + 1)].count(Shield(False)), Shield(1) == Shield(0)
    """,
    "max asks __gt__, and a child on the right is asked first": """
        from functools import total_ordering
        @total_ordering
        class Card:
            def __init__(self, rank, seat): self.rank, self.seat = rank, seat
            def __lt__(self, other): return self.rank < other.rank
            def __add__(self, other): return 1
        class Trump(Card):
            def __radd__(self, other): return 2
        cards = [Card(2, 0), Card(n, 1), Trump(2, 2)]
        x = max(cards[:2]).seat, min(cards).seat, max([(c, 0) for c in cards[:2]])[0].seat
        x += tuple((a < b, a + b) for a in cards for b in cards)
    """,
    "a bound method is kept": """
        class Hero:
            def attack(self): return n
            def stunned(self): return 0
        hero = Hero()
        usual, hero.attack = hero.attack, hero.stunned
        x = usual(), hero.attack()
    """,
    "deepcopy of a partial": """
        import copy
        from functools import partial
        def hurt(unit, by): unit["life"] -= by
        hero = {"life": 5}
        hero["poison"], hero["own"] = partial(hurt, hero, by=n), lambda: hurt(hero, 1)
        twin = copy.deepcopy(hero)
        twin["poison"](), twin["own"](), copy.copy(hero["poison"])(by=10)
        x = hero["life"], twin["life"]
    """,
    "a deque is no list": """
        from collections import deque
        def shape(items):
            match items:
                case list(): return 1
                case [_]: return 2
        things = [deque([n]), [n], (n,)]
        x = [(isinstance(t, list), isinstance(t, (deque, tuple)), shape(t)) for t in things]
    """,
    "pairs that are iterators": """
        pips = {"ant": n, "bee": 5}
        kept = [reversed(p) for p in pips.items()]
        x = dict(reversed(p) for p in pips.items()), dict(kept), dict(pips)
        x += (list(zip(*[iter(range(n + 4))] * 2, "abc")),)
    """,
    "a partial of a built-in, and rows that change as they are zipped": """
        from functools import partial
        grid, x = [[1, 2], [3, 4]], [partial(max, 2)(n)]
        for column in zip(*grid):
            x.append(column)
            grid[0][1] = n
    """,
    "a print adds a defaultdict's key": """
        from collections import defaultdict
        wins = defaultdict(int, {1: 1})
        print(f"{wins[n]} wins")
        x = len(wins)
    """,
    "named tuples made anywhere": """
        from collections import namedtuple
        Row = namedtuple("Line", "a b c", defaults=(0,) * 2)
        class Wide(namedtuple("Wide", "a")):
            width: int = 2
        def toss():
            Pair = namedtuple("Pair", "red blue", defaults=[7])
            return Pair(n)
        x = tuple(toss()), toss().blue, tuple(Row(n)), type(Row(1)).__name__, len(Wide(1))
    """,
    "IntEnum": """
        from enum import IntEnum, auto, unique
        @unique
        class Rank(IntEnum):
            NONE = 0
            ACE = auto()
            TWO = auto()
            def twice(self): return self * 2
        class Seat(IntEnum):
            WEST = 1
        rank, counts, total = Rank(n - 1), [0, 0, 0], 10
        counts[rank] += 1
        total -= rank
        rank += 0
        x = counts, total, rank, 2 ** Rank(n - 1), -Rank.TWO, Rank.TWO.twice(), sum(Rank)
        x += Rank(n - 1) == 1, Rank(n - 1) == Seat.WEST, Rank(n - 1) is Seat.WEST, Rank(1).name
        x += 0 < Rank(n - 1) <= 1, bool(Rank(n - 1)), n in list(Rank), {1: "a"}.get(Rank(n - 1))
        x += {Rank.ACE: 1}.get(n), max(Rank).name, f"{Rank.TWO:02d} {Rank.ACE}"
        x += list(range(Rank.TWO)), isinstance(Rank.ACE, int)
        x += [r.value for r in sorted({Rank.TWO, Rank(n - 1)})], 0
    """,
    "an enum of texts": """
        from enum import Enum, StrEnum, auto
        class Kind(str, Enum):
            ARMY = "army"
            FLEET = "fleet"
        class Side(StrEnum):
            EAST = auto()
        kind, stats = Kind(["army", "fleet"][n > 1]), {"army": 3, "fleet": n}
        x = kind is Kind.ARMY, kind == "army", stats[kind], kind in ("army", "air"), str(kind)
        x += {Kind.ARMY: 1}.get("army"), kind.upper(), len(kind), kind + "!", f"{Side.EAST} {kind}"
        x += isinstance(kind, str), kind.value, kind < "b", Kind(kind).name, kind.startswith("a")
    """,
    "frozenset": """
        pair, every = frozenset([n, 2]), frozenset(range(3))
        scores, plain = {frozenset({1, 2}): 5, frozenset(): 0}, {3}
        plain |= pair
        grown = pair
        grown |= {9}
        x = scores.get(pair), pair == {2}, pair <= every, {1} < pair, sorted(plain), n in every
        x += len(pair), sorted(pair ^ every), sorted({0, 2} - pair), len({pair, frozenset([2, 1])})
        x += sorted(grown), isinstance(pair, set), isinstance(pair | {1}, frozenset)
        x += not pair - every, sorted(pair.union([5], every))
        x += pair.issubset(every), pair.isdisjoint([1]), max(pair)
    """,
    "attributes by name": """
        class Scout:
            legs = 2
            def __init__(self, **stats):
                for name, value in stats.items(): setattr(self, name, value)
            @property
            def power(self): return self.wit * 2
            @power.setter
            def power(self, value): self.wit = value // 2
            def do_rest(self): return -1
            def do_run(self): return self.legs
        scout, name = Scout(wit=2, grit=4), ["wit", "power", "legs"][n - 1]
        setattr(scout, name, getattr(scout, name) + 6)
        x = scout.wit, scout.legs, Scout.legs, getattr(scout, f"do_{['rest', 'run'][n > 1]}")()
        x += tuple(hasattr(t, "grit") for t in (scout, Scout(), None, 3, Scout))
        x += tuple(getattr(scout, word, None) for word in ("grit", "luck", "power"))
        x += getattr(Scout, "legs"), hasattr(scout, name), getattr(None, "wit", 0)
    """,
    "statistics": """
        import statistics as s
        rolls = [n, 4, 2, 4, 1]
        x = s.mean(rolls), s.mean(k / 10 for k in rolls), s.fmean(rolls), s.median(rolls[1:])
        x += s.median_low(rolls[1:]), s.median_high(rolls), s.mode(rolls), s.multimode(rolls)
        x += s.variance(rolls), s.pvariance(rolls), round(s.stdev(rolls), 12), s.quantiles(rolls)
        x += round(s.pstdev([0.5, n]), 12), s.quantiles(rolls, n=3, method="inclusive")
    """,
    "text that is built from constants": """
        text, plain = "".join("2 w 6".split()), ""
        for letter in "1 d 4":
            plain += letter.strip()
        def flipped(word): return "-".join(reversed(word))
        x = text.split("w")[n > 1], plain[n - 1], flipped("abc").split("-")[n - 1]
    """,
    "percent formats": """
        name, pair = ["a", "bc", "d"][n - 1], ("x", n)
        x = "P%d" % (n + 1), "%s: %-3s|%3s" % (n, name, name), "%s%d%%" % pair, "%r" % name
        x += ("%+d %03d %i" % (n, 7, 2.5), "%s" % (name,), "%.1s" % name, len(["%5.2f" % n]))
    """,
    "assert and raise": """
        class IllegalMove(ValueError):
            "The move breaks a rule."
        def check(move):
            assert move > 0, f"bad move {[move]}"
            if move > 5:
                raise IllegalMove(move)
            return move
        x = check(n)
    """,
    "structs": """
        base = {"cost": n, "name": "a"}
        a, b = dict(base), base.copy()
        a["ready"] = True
        del b["cost"]
        b["ready"], b["cost"] = 0, 5
        c = a.copy()
        c.clear()
        c["name"] = "z"
        x = list(a), list(b.items()), list(base), list(c), a == b, a.get("none"), "ready" in base
        x += ({**a} == a, [a[key] for key in ("cost", "ready")], a.pop("name"), len(a), 1 in a)
        x += (dict(b, cost=n, ready=0) == {"ready": 0, "cost": 2, "name": "a"}, list(a | b))
    """,
    "yield": """
        t = []
        def g(k):
            t.append("start")
            for i in range(k):
                if i == 1: continue
                for j in "ab":
                    if j == "b" and i == 2: break
                    t.append(j)
                    yield i, j
                else:
                    yield -1
            while True:
                k -= 1
                if k < 1: return
                yield from [k] * 2
            yield 99
        it = g(n + 2)
        t.append("made")
        a = next(it)
        for v in it:
            t.append(v)
            if v == -1: break
        def walk(tree):
            if isinstance(tree, list):
                for part in tree: yield from walk(part)
            else: yield tree
        def rolls():
            while True: yield die(2)
        t += [list(walk([1, [n, [3]], []])), 3 in walk([[3]]), max(zip(range(2), rolls()))]
        x = a, list(it), list(it), next(it, "end"), t
    """,
    "kept iterators": """
        from itertools import chain, combinations
        def total(items):
            return sum(item for item in items)
        def large(items): return (item * k for item in items if item > 1)
        k, a, d = 1, [1, 2], {1: n, 2: 5}
        g = large(a)
        k = n
        a.append(3)
        it, pairs = iter(a), combinations(a, 2)
        rows = enumerate(zip(g, it, strict=False), start=1)
        x = next(it), list(rows), list(g), next(it, None), max(pairs), total([n]), total(d)
        x += total(reversed(a)), total(chain(d.values(), map(abs, [-n])))
    """,
    "kept views": """
        d, seen = {"a": 1, "b": n}, []
        values, keys, items = d.values(), d.keys(), d.items()
        d["c"] = 7
        for _, value in items:
            d["c"] += 1
            seen.append(value)
        x = seen, list(reversed(values)), len(keys), bool(values), "c" in keys, dict(items)
        x += ("a", 1) in d.items(), sorted(d.keys() - ["a"]), keys == {"a", "b", "c"}
    """,
    "endless iterators": """
        from itertools import accumulate, count, cycle, islice, pairwise
        turns, ids = cycle("abc"), count(n)
        x = [(next(turns), next(ids)) for _ in range(4)], list(islice(turns, n, 5, 2)), next(turns)
        x += list(accumulate([1, n, 3])), list(pairwise([1, n, 3]))
    """,
    "functools and operator": """
        import math
        from collections import namedtuple
        from functools import partial, reduce
        from operator import add, attrgetter, itemgetter, mul
        class P(namedtuple("P", "a b")):
            def both(self): return reduce(add, self)
        def f(a, b, c=0): return a * 100 + b * 10 + c
        x = min([P(2, 1), P(n, 2)], key=attrgetter("a", "b")).both(), itemgetter(1, 0)("ab")
        x += partial(f, n, c=5)(2), reduce(mul, (i for i in (2, n)), 3)
        x += math.copysign(n, -0.0), n.bit_count()
    """,
    "a class's own order": """
        class Card:
            def __init__(self, rank, suit): self.rank, self.suit = rank, suit
            def __lt__(self, other):  # a partial order, so the steps of the sort show
                return self.suit == other.suit and self.rank < other.rank
            def __radd__(self, other): return other + self.rank
        hand = [Card(rank * n % 7, suit) for rank in (5, 3, 6, 1) for suit in "ab"]
        down = hand[:]
        down.sort(reverse=True)
        x = [hand.index(card) for card in (*sorted(hand), *down, max(hand), min(hand[2], hand[0]))]
        x += hand[0] > hand[2], max((card, i) for i, card in enumerate(hand[::2]))[1], sum(hand)
    """,
    "a class's own equality": """
        from functools import total_ordering
        @total_ordering
        class Card:
            def __init__(self, rank, suit): self.rank, self.suit = rank, suit
            def __eq__(self, other):
                if not isinstance(other, Card): return NotImplemented
                return self.rank == other.rank
            def __ne__(self, other): return not self == other
            def __hash__(self): return hash(self.rank)
            def __lt__(self, other): return "2JQ".index(self.rank) < "2JQ".index(other.rank)
        a, b = Card("J", 0), Card(" 2JQ"[n], 1)
        hand = [b, a]
        hand.remove(a)
        x = a < b, a <= b, a > b, a >= b, a == b, a != b, a == None, hand[0].suit, {a: 1}.get(b)
    """,
    "classes as values": """
        from dataclasses import dataclass
        from typing import TypedDict
        Number = int | float
        class Row(TypedDict):
            cost: Number
        @dataclass
        class A:
            cost: int
            def twice(self): return self.__class__(self.cost * 2)
            def once(self): return self
            same = once
            STEPS = {1: once, 2: twice}
        class B(A): pass
        def part(value):
            match value:
                case A(2): return "two"
                case A(cost): return cost
                case {"cost": int(cost)}: return -cost
        b = B(n).same()
        x = type(b.twice()) is B, type(n) == int, part(A.STEPS[2](b)), part(Row(cost=n)), part({})
        x += B.__name__, part.__name__, type(None).__name__, {"go": b.once}["go"]() is b
    """,
    "a log of containers and instances": """
        from collections import Counter, deque
        from dataclasses import dataclass
        @dataclass
        class Seat:
            name: str
            foe: object = None
        class Table:
            def __init__(self): self.log = deque(maxlen=9)
        LINES = {1: "{who} hits", 2: "{who} misses"}
        table, seat, text = Table(), Seat(f"P{-n}"), f"{n / 3:.2f}"
        seat.foe = Seat("b", [seat])
        table.log.extend([f"{seat} {Counter([n])} {({1: (0.5, True)})} {seat.name:>9}", "#" * -n])
        table.log += [text.upper().center(20), LINES.get(n, "").format(who=text)]
        event = {"kind": "hit"} | {"text": text}
        x = len(table.log), event["kind"] == "hit", "text" in event, table in [table], table is None
    """,
    "a print that acts": """
        deck, say = [1, 2, 3, 4, 5], print
        def draw(): return deck.pop()
        print(f"{draw():>{n}}", *(draw() for _ in range(n)), end=str(die(2)))
        say("left", deck, sep=": ")
        x = deck, n > 1 and print(deck)
    """,
}

# Each fails in CPython too, on its last line, and with these words here.
FAILURES = {
    "assert n < 0": "AssertionError: n < 0",
    "assert not n, f'hand {[1]}'": "AssertionError: hand [1]",
    "raise ValueError('no cards')": "ValueError: no cards",
    "class A:\n    def f(self): self.b = 1\nx = A().b": "this A has no attribute `b`",
    "class A: pass\nx = [A(), 1][0][0]": "this A has no attribute `0`",
    "class A: pass\nx = A()['a']": "an A has no items",
    "from enum import Enum\nclass A(Enum): B = 0\nx = A(n)": "no member of A has this value",
    "from enum import Enum\nclass A(Enum): B = 0\nx = A.B < A.B": "an A has no order",
    "from abc import *\nclass A(ABC):\n    @abstractmethod\n    def f(s): pass\nA()": "lacks f()",
    "from enum import Enum\nclass A(Enum): B = 0\nx = A['C']": "no key 'C'",
    "from dataclasses import *\n@dataclass\nclass A: b: int\nreplace(A(1), c=1)": "don't fit A()",
    "x = '%d %d' % n": "one value for each",
    "class A: pass\nx = len(A())": "has no len()",
    "class A: pass\nx = list(A())": "give its class `__iter__`",
    "class A: pass\nx = sorted([A(), A()])": "has no order",
    "class A: pass\nx = A()()": "is not a function",
    "class A: pass\n[A(), []][0].append(1)": "has no method append()",
    "class A:\n    @property\n    def b(self): return 1\nA().b = 2": "has no setter",
    "from dataclasses import *\n@dataclass\nclass A: b: int\nx = {A(1): 1}": "add `frozen=True`",
    "from dataclasses import *\n@dataclass(frozen=True)\nclass A: b: int\nA(1).b = 2": "is frozen",
    "from collections import namedtuple\nP = namedtuple('P', 'a')\nP(1).a = 2": "is frozen",
    "from collections import defaultdict\nx = defaultdict()[n]": "has no key",
    "from collections import deque\nx = deque().popleft()": "empty",
    "def f(a): return a\nx = f(*[1, 2])": "don't fit f()",
    "def f(a): return a\nx = f(1, **{'a': 2})": "don't fit f()",
    "def f(a): return a\nx = f(*[])": "f() needs `a`",
    "x = [abs, lambda: 1][1](n)": "too many arguments",
    "x = list(zip([1], [n, n], strict=True))": "second argument is longer",
    "from collections import deque\ndeque([n]).sort()": "use sorted",
    "form = '{} {}'\nx = form.format(n)": "a value for each field",
    "a, *b, c = [n]": "too few values",
    "a = n\ndel a\nx = a": "used after `del`",
    "x = next(i for i in range(n) if i < 0)": "found nothing",
    "x = next([n])": "takes an iterator",
    "x = ', '.join([n])": "join() takes text",
    "x = n.lower()": "has no method lower()",
    "x = f'{n:s}'": "format code",
    "x = [n].size": "a list has no attribute `size`",
    "x = {'a': 1}.b": "has no key 'b'",
    "import random\nx = random.sample([1], 2)": "more items than there are",
    "import random\nx = random.randrange(n, 1)": "randrange() has no number",
    "import random\nx = random.choice([])": "at least one face",
    "import random\nx = random.choice({1, 2})": "can't pick from a set",
    "import random\nx = random.choices([1, 2], [0, 0])": "weight above 0",
    "import math\nx = math.log2(-n)": "has none",
}
