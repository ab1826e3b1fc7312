"""Random programs in everyday Python: classes, closures, unpacking, `match` and the modules."""

import re

from tests.engines.native.programs import Grammar, choices

START = """\
import copy, math, random
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import chain, combinations, permutations, product
log = []
def see(value):
    log.append(value)
    return value
class Suit(Enum):
    RED = 1
    BLUE = 2
    GREY = 4
Point = namedtuple("Point", "x y", defaults=[0])
@dataclass(frozen=True, order=True)
class Card:
    cost: int
    name: str = "a"
    luck: int = field(default=0, compare=False)
    def __add__(self, other):
        return Card(self.cost + other.cost, other.name)
@dataclass
class Pile:
    cards: list = field(default_factory=list)
    def __len__(self): return len(self.cards)
    def __iter__(self): return iter(self.cards)
    def __getitem__(self, at): return self.cards[at]
    def __setitem__(self, at, card): self.cards[at] = card
    def pop(self): return self.cards.pop() if self else Card(0)
class Unit:
    made, armour = 0, 1
    def __init__(self, life, friend=None):
        Unit.made += 1
        self.life, self.friend, self.plan = life, friend, abs
    @property
    def power(self): return see(self.life) + self.armour
    @power.setter
    def power(self, value): self.life = value % 9
    def hit(self, n=1, *more, by=0):
        self.life -= n + sum(more) + by
        return self.life
    @classmethod
    def fresh(cls, life): return cls(life)
    def __lt__(self, other): return self.life < other.life
class Knight(Unit):
    armour = 2
    def hit(self, n=2, *more, **named): return super().hit(n // 2, *more, **named)
    def __call__(self, n): return n + self.life
def counter(total):
    def bump(n):
        nonlocal total
        total += n
        return total
    return bump
def running(items):
    for n in items:
        if n < 0: continue
        yield see(n) + j
        if n > 3: return
def handed(items): return items
def keep(n, into=[]):
    into.append(n)
    return sum(into)
def swap(n):
    global i, u, v, xs
    i, u, v, xs = i + 1, v, u, xs[::-1]
    return n
def kind(value):
    match value:
        case 0 | "a" | None: return 1
        case Suit.RED: return 2
        case Card(cost=cost) if cost > 1: return cost
        case [a, *rest]: return 10 + len(rest)
        case Unit(): return 4
    return 0
i, j, s, xs, suit = 3, level, "a", [4, -1, 4], Suit.RED
u, v, card, p = Unit(5), Knight(7), Card(2), Point(1)
units, pile, f, fs = [u, v, u], Pile([card, Card(1, "b")]), counter(0), [abs]
c, dd, q, d = Counter("abb"), defaultdict(list), deque([1, 2], 4), {"a": 1, "b": 1}
seen, thing, it = {card}, None, iter(xs)
"""

END = """\
out = [i, j, len(s), suit.value, card.cost, card.luck, *p, f(1), keep(0), Unit.made, kind(thing)]
out += [n for w in [u, v, *units[:4]] for n in (w.life, w.armour, w is u, w.friend is v)]
out += [k.cost + k.luck for k in [*pile, *sorted(seen)][:9]] + [g(1) for g in fs[:4]]
out += [len(k) + n * 9 for k, n in [*c.items(), *d.items()]] + [*xs[:6], *q, *log[:20]]
out += [k + sum(ns) for k, ns in dd.items()] + [die(2)]
out = [n + 0 for n in out[:120]]
"""

# For each sort of value, the forms that need no more nesting, then those that do.
FORMS = {
    "int": (
        "i | j | level | 0 | 1 | 2 | -3 | u.life | v.power | card.cost | p.x | die(3) | Unit.made",
        """<int> + <int> | <int> - <int> | <int> * <int> % 7 | see(<int>) | swap(<int>)
        | keep(<int>)
        | <unit>.life | <unit>.power | <unit>.armour | <unit>.hit() | <unit>.hit(<int>, by=<int>)
        | <unit>.hit(by=<int>, n=<int>) | <unit>.hit(*<list>) | <unit>.hit(**{"by": <int>})
        | Unit.hit(<unit>, <int>) | <unit>.plan(<int>) | <function>(<int>) | <card>.cost
        | <card>.luck | len(<pile>) | <point>.y | <point>[0] | <counter>[<str>] | <counter>.total()
        | <suit>.value | kind(<thing>) | (j := <int>) | <int> if <bool> else <int>
        | next((k for k in <ints> if k > <int>), <int>) | sum(<ints>) | len(dd[<int>])
        | max(<ints>, key=<function>, default=0) | divmod(<int>, 3)[1] | pow(<int>, 2, 5)
        | next(it, <int>)
        | (q.popleft() if q else 0) | d.setdefault(<str>, <int>) | math.gcd(<int>, <int>)
        | (lambda a, b=<int>: a - b + i)(<int>) | max(*<list>, <int>, 0) | <list>.count(<int>)
        | <units>.count(<unit>) | <cards>.count(<card>) | {<card>: 1, <card>: 2}.get(<card>, 0)
        | {<unit>: 1, <unit>: 2}.get(<unit>, 0) | len({<point>, <point>, (1, 0)})
        | len(list(combinations(<list>[:4], 2))) | (<pile> or [1]) and 2 | <bool> + 0
        | random.randint(1, 3) | random.randrange(0, 5, 2) | random.choice([<int>, <int>])
        | random.choices([1, 2, 3], [1, 0, 3])[0] | die({1: 3, 2: 1}) | roll(1, 2, explode=2)
        | int(random.gauss(0, 3)) | int(random.uniform(-2, 5)) | int(3 * math.hypot(*<point>))""",
    ),
    "bool": (
        "i > j | u is v | thing is None | not pile | random.random() < 0.5",
        """<int> < <int> | <unit> is <unit> | <unit> == <unit> | <card> == <card> | <card> < <card>
        | <card> >= <card> | <card> in <cards> | <card> in <pile> | <card> in seen
        | <pile> == <pile>
        | <unit> in <units> | isinstance(<thing>, Unit) | isinstance(<unit>, Knight) | not <thing>
        | isinstance(<thing>, (tuple, Card)) | <thing> == <thing> | <suit> is <suit> | not <bool>
        | <thing> is <suit> | <thing> is <unit> | <counter> == <counter> | <counter> <= <counter>
        | <unit> > <unit> | <int> in it
        | <point> < <point> | <bool> and <bool> | <bool> or <bool> | bool(<pile>) | <list> is xs
        | <bool> is True | any(map(<function>, <ints>)) | <str>.startswith(("a", "K"))""",
    ),
    "str": (
        's | "a" | "b" | card.name',
        """<card>.name | max(d, key=d.get) | (<counter>.most_common(1) or ["a"])[0][0]
        | <suit>.name.lower()[0] | type(<unit>).__name__[0] | ("%s%d" % (<str>, level))[-1]""",
    ),
    "suit": (
        "suit | Suit.RED | Suit.BLUE",
        "list(Suit)[<int> % 3] | Suit(1 + <int> % 2) | copy.deepcopy(<suit>) | Suit[<suit>.name]",
    ),
    "unit": (
        "u | v | units[0] | units[-1]",
        """Unit(<int>) | Knight(<int>, <unit>) | <unit>.fresh(<int>) | <unit>.friend or <unit>
        | [Unit, Knight][<int> % 2](friend=<unit>, life=<int>) | copy.copy(<unit>)
        | copy.deepcopy([u, u])[1] | max(<units>, key=lambda w: w.power) | (u := <unit>)
        | <unit> if <bool> else <unit> | random.choice(<units>) | {"k": <unit>}["k"]""",
    ),
    "units": (
        "units | [u, v]",
        "[<unit>, *<units>] | sorted(<units>, key=lambda w: -w.life) | sorted(<units>)",
    ),
    "card": (
        "card | Card(1) | Card(2, luck=1) | Card(1, 'b')",
        """Card(<int>, <str>, <int>) | Card(luck=<int>, cost=<int>) | replace(<card>, cost=<int>)
        | <card> + <card> | <pile>.pop() | max(<cards>) | min(<card>, <card>) | <pile>[0]
        | sum(<cards>, <card>) | [<cards>[:], <pile>][<int> % 2].pop() | Card(**{"cost": <int>})""",
    ),
    "cards": (
        "[card] | [Card(2), Card(1), card]",
        "[*<pile>, <card>] | sorted(<cards>, reverse=True) | <cards> * 2 | sorted(seen) + [card]",
    ),
    "pile": ("pile | pile | Pile()", "Pile(<cards>) | copy.copy(<pile>) | copy.deepcopy(<pile>)"),
    "point": (
        "p | Point(1, 0)",
        """Point(<int>) | Point(y=<int>, x=<int>) | <point>._replace(y=<int>)
        | max(<point>, <point>)""",
    ),
    "counter": (
        "c | c | Counter('ba') | Counter(a=0)",
        """<counter> + <counter> | <counter> - <counter> | (<counter>|<counter>) | +<counter>
        | <counter> & <counter> | Counter([<str>, <str>]) | Counter({<str>: <int>}) | c.copy()""",
    ),
    "function": (
        "f | abs | see | swap | keep | fs[-1] | (lambda k: k + i)",
        """counter(<int>) | <unit>.hit | Knight(<int>) | <list>.count | <unit>.plan
        | [lambda k: k + m for m in (<int>, <int>)][0] | (lambda k, m=<int>: k - m)""",
    ),
    "list": (
        "xs | xs | [1, 2] | [i]",
        """list(<ints>) | [<int>, *<ints>] | sorted(<ints>, key=<function>) | dd[<int>]
        | [w.life for w in <units>] | [n for _, n in <counter>.most_common()] | <list>[:3]
        | [j := k + <int> for k in <list>[:3]] | random.sample([1, 2, 3], 2) | pool(2, 3, explode=3)
        | [a - b for a, b in product(<list>[:2], <point>)] | [a for a, *_ in permutations(p)]""",
    ),
    "ints": (
        "xs[:] | p | range(3) | list(q)",
        """<list>[:] | <point> | map(<function>, <list>[:]) | filter(<function>, <list>[:])
        | chain(<list>[:], <point>) | (k.cost for k in <cards>) | list(<counter>.values())
        | running(<ints>) | handed(<ints>) | handed(<counter>.copy().values())""",
    ),
    "thing": (
        "thing | None | i - 3 | s",
        "<unit> | <card> | <pile> | <point> | <suit> | <list> | <int> | [<thing>, <thing>][j % 2]",
    ),
}

SIMPLE = r"""i = <int> | j = <int> | i += <int> | s = <str> | u = <unit> | u, v = <unit>, <unit>
| card = <card> | card += <card> | p = <point> | pile = <pile> | f = <function> | xs = <list>
| suit = <suit> | thing = <thing> | <unit>.life = <int> | <unit>.life += <int>
| <unit>.power = <int>
| <unit>.power -= <int> | <unit>.armour += <int> | Unit.armour = <int> | Knight.armour += <int>
| <unit>.friend = <unit> | <unit>.plan = <function> | <unit>.life, <unit>.power = <int>, <int>
| u.life = v.power = <int> | units.append(<unit>) | units[<int> % 2] = <unit> | <unit>.hit(<int>)
| pile.cards.append(<card>) | <pile>[0] = <card> | pile[-1] += <card> | seen.add(<card>)
| fs.append(<function>) | i, *xs = <int>, *<ints> | *xs, (i, j) = 1, <point> | del xs[:<int>]
| c[<str>] += <int> | c = <counter> | c += <counter> | c -= <counter>
| c.update(k for k in [<str>, <str>] if c[k] < 2)
| c.subtract(<counter>.copy()) | del c[<str>] | dd[<int>].append(<int>) | dd[<int>] += <list>
| q.append(<int>) | q.appendleft(<int>) | q.rotate(<int>) | q.extend(<ints>)
| d = {**d, <str>: <int>}
| d.update({<str>: <int>}, b=<int>) | xs[<int> % 1] += <int> | random.shuffle(units)
| xs.sort(key=<function>) | it = iter(<ints>)
| assert <bool> or i | total: int = <int> | def late(k): return k * j\nfs.append(late)
| match <thing>:\n    case Point(x=i): pass\n    case [j, *xs] if j: pass\n    case _: i = <int>"""

BLOCKS = """if <bool>: | if <thing>: | if (j := <int>) > 1: | for j in <ints>:
| for u in <units>[:3]:
| for card in <cards>: | for suit in Suit: | for v.life in <list>[:2]: | for i, *xs in [<point>]:"""


def without(pattern, text):
    return " | ".join(form for form in choices(text) if not re.search(pattern, form))


def lacking(pattern):
    """The grammar, less the forms that hold this."""
    forms = {sort: [without(pattern, text) for text in pair] for sort, pair in FORMS.items()}
    start = START.replace("field(default=0, compare=False)", "0")  # or exact declines its sets
    return Grammar(start, forms, without(pattern, SIMPLE), BLOCKS, END, ())


EVERYDAY = Grammar(START, FORMS, SIMPLE, BLOCKS, END, ())
COUNTABLE = lacking("gauss|uniform|explode")  # brute force can list each of its trials
