"""Random programs in the corners where the rules imitate CPython by hand, with chance and `try`."""

from tests.engines.everyday_programs import without
from tests.engines.native.programs import Grammar, indented

START = """\
import copy, random, statistics
from collections import deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from functools import partial, total_ordering
class Rank(IntEnum):
    NIL = 0
    ACE = 1
    TWO = 2
class Seat(IntEnum):
    WEST = 1
class Kind(str, Enum):
    ARMY = "a"
    FLEET = "b"
class Bust(ValueError):
    def __init__(self, total): self.total = total
@dataclass(frozen=True)
class Card:
    rank: int
    suit: int = field(default=0, compare=False)
@total_ordering
class Pawn:
    side = 1
    def __init__(self, x): self.x = x
    def __eq__(self, other): return self.x == other.x and self.side == other.side
    def __lt__(self, other): return self.x // 2 < other.x // 2
class Trap:
    def __init__(self, x): self.x, self.side = x, 1
class Hero:
    legs = 2
    def __init__(self, life): self.life, self.poison = life, partial(hurt, self)
    @property
    def power(self): return self.life * 2
    @power.setter
    def power(self, value): self.life = value % 7
    def attack(self, n): return n + self.life
    def stunned(self, n): return -n
def hurt(hero, n):
    hero.life -= n
    return hero.life
def pair(n):
    Pair = namedtuple("Pair", "red blue", defaults=(3,) * 2)
    return Pair(n)
def bust(n):
    if n > 1: raise Bust(n)
    return n
def tried(f, n):
    for k in range(2):
        try:
            for m in (n, k):
                if m: return f(m - 1)
        except (LookupError, Bust): continue
        finally: log.append(k)
    return -1
log, i, xs, rank, kind, hero, f = [], level, [4, 0, 1], Rank.ACE, Kind.ARMY, Hero(5), bust
pawn, bag, frozen, plain = Pawn(1), Bag([Card(1), Card(2), Card(1)]), frozenset([1]), {2}
table, names = {"a": 1, 1: 2, Rank.TWO: 3}, {"a": 5, "b": 6}
"""

END = """\
out = [i, rank, hero.life, hero.legs, getattr(hero, "luck", 0), pawn.x, len(bag), kind == "a"]
out += [*xs[:6], *sorted(frozen), *sorted(plain), *table.values(), *names.values(), *log[:20]]
out = [n + 0 for n in [*out, die(2), level or f(0)]]
"""

FORMS = {
    "int": (
        "i | 0 | 1 | 2 | -1 | hero.life | die(3) | random.randint(0, 2)",
        """<int> + <rank> | <rank> * <int> | -<rank> | <int> // <int> | xs[<rank>] | xs[<int>]
        | xs.pop() | table[<key>] | table.get(<key>, 7) | names[<kind>] | names.get(<key>, 0)
        | <rank>.value | len(<rank>.name) | len(<kind> + "x") | len(str(<kind>)) | <bool> + 0
        | max(<pawn>, <pawn>, <pawn>).x | min([<pawn>, <pawn>]).x | sorted([<pawn>, <pawn>])[0].x
        | <function>(<int>) | tried(<function>, <int>) | getattr(<hero>, <name>) | bust(<int>)
        | getattr(<hero>, <name>, <int>) | len(<frozen>) | max(<frozen>) | sum(pair(<int>))
        | {<frozen>: 1, <frozen>: 2}.get(<frozen>, 0) | sum([<rank>, <int>]) | int(<kind>)
        | round(60 * statistics.mean(<list>)) | int(2 * statistics.median(<list>))
        | statistics.mode(<list>) | round(9 * statistics.variance(<list>)) | random.choice(<list>)
        | len(dict(reversed(p) for p in names.items())) | [<key>, <key>].count(<key>)
        | len(list(zip(*[iter(<list>)] * 2))) | next(iter(<list>)) | <list>.index(<rank>)
        | (bag.draw().suit if bag else 0) | shuffled([<int>, <int>])[0] | len({<key>, <key>})""",
    ),
    "bool": (
        "i > 1 | chance(0.5) | rank is Rank.ACE",
        """<key> == <key> | <rank> is <rank> | <rank> is Seat.WEST | <rank> < <int> | not <rank>
        | <key> in table | <key> in [<key>, <key>] | <key> in {<key>} | 0 < <rank> <= <int>
        | <pawn> == <spot> | <spot> != <pawn> | <pawn> in [<spot>, <spot>] | <pawn> >= <pawn>
        | isinstance(<key>, int) | isinstance([deque(xs), xs][<int> % 2], list) | <kind> < "b"
        | hasattr(<hero>, <name>) | <frozen> == plain | <frozen> <= <frozen> | <rank> in <frozen>
        | plain in [<frozen>] | <int> % 5 is <int> % 5 | [xs, log][<int> % 2] is xs""",
    ),
    "rank": ("rank | Rank.NIL | Rank.TWO", "Rank(<int>) | random.choice(list(Rank)) | max(Rank)"),
    "kind": ("kind | Kind.FLEET", 'Kind(<kind>) | Kind(die(["a", "b"])) | copy.deepcopy(<kind>)'),
    "key": ('"a" | 1 | 2 | rank | kind | Seat.WEST', "<rank> | <kind> | <int> | <kind>.value"),
    "name": ('"life" | "power" | "legs" | "luck"', "[<name>, <name>][<int> % 2]"),
    "pawn": ("pawn | Pawn(0)", "Pawn(<int>)"),
    "spot": ("Trap(1) | pawn", "Trap(<int>) | <pawn>"),
    "hero": ("hero", "Hero(<int>) | copy.copy(<hero>) | copy.deepcopy(<hero>)"),
    "function": (
        "f | bust | hero.attack | hero.poison | xs.pop",
        "<hero>.poison | getattr(<hero>, 'attack') | copy.deepcopy(partial(hurt, hero))",
    ),
    "list": ("xs | [1, 2] | []", "[<int>, *<list>] | sorted(<frozen>) | <list>[:<rank>]"),
    "frozen": (
        "frozen | frozenset() | frozenset([2])",
        """frozenset(<list>) | (<frozen>|<frozen>) | <frozen> - plain | <frozen> ^ <frozen>
        | <frozen>.intersection(<list>) | frozenset(plain & <frozen>)""",
    ),
}

SIMPLE = r"""i = <int> | i += <rank> | rank = <rank> | kind = <kind> | xs.append(<int>)
| f = <function> | hero = <hero> | pawn = <pawn> | frozen = <frozen> | plain |= <frozen>
| frozen -= plain | table[<key>] = <int> | table.pop(<key>) | names[<kind>] += <int>
| names.pop(<kind>) | setattr(<hero>, <name>, <int>) | hero.attack = hero.stunned
| f = hero.attack\nhero.attack = hero.stunned | pawn.side = <int> | plain.remove(<int>)
| bag.add(Card(<int>, <int> % 2)) | assert <bool> | raise Bust(<int>)
| log.append(<int>) | xs[<rank>] += 1 | random.seed()"""

BLOCKS = "if <bool>: | for rank in Rank: | for i in <list>[:3]: | for i in sorted(<frozen>):"
HANDLERS = (
    ["except Exception as e:", "    log.append(len(type(e).__name__))"],
    ["except Bust as e:", "    log.append(e.total + e.args[0])", "except:"],
    ["except (IndexError, ZeroDivisionError):"],
    ["except ValueError:", "    if i: raise"],
)
# What the rules may say where CPython goes on.
REFUSALS = ("differ but are `==`", "holds a bound method")


class Catching(Grammar):
    def statements(self, random, count, depth=2, in_loop=False):
        lines = super().statements(random, count, depth, in_loop)
        if random.random() < 0.4 or not lines:
            return lines

        def block():
            return indented(super(Catching, self).statements(random, 1, 0, in_loop))

        lines = ["try:", *indented(lines), *random.choice(HANDLERS), *block()]
        for word in ("else:", "finally:"):
            lines += [word, *block()] if random.random() < 0.3 else []
        return lines


CORNERS = Catching(START, FORMS, SIMPLE, BLOCKS, END, ())
_SOLVABLE = {sort: [without("tried|bag", text) for text in pair] for sort, pair in FORMS.items()}
_NO_TRY = START[: START.index("def tried")] + START[START.index("log, i") :]
SOLVABLE = Grammar(
    _NO_TRY.replace("Card(1), Card(2), Card(1)", "1"),
    _SOLVABLE,
    without("bag", SIMPLE),
    BLOCKS,
    END,
    (),
)
