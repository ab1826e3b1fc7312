"""Random programs about hands and decks, small enough for brute force.

Most lines read no order and treat faces alike, so that the reductions apply. A program may then
have one line that does read an order, or single out a face.
"""

import random
import re
import textwrap

FORMS = {
    "BOX": ["xs", "xs", "ys", "xs", "ys", "seat['hand']", "both(xs)", "(xs if a else ys)"],
    "VAR": ["a", "b"],
    "CARDS": [
        *("[1, 1, 2, 3]", "range(1, 4)", "FACES", "[1, 2] * 2", "list(range(1, 3)) * 2"),
        *("[1, 2, 3, 4]", "[1, 1, 1, 2]", "[f for f in range(1, 4)]", "[1, 2, 3] + BOX[:0]"),
    ],
    "FACE": [
        *("die(3)", "die(3)", "deck.pop()", "bag.draw()", "die(2)", "die(FACES)", "randint(1, 3)"),
        *("deck.pop(0)", "die([1, 1, 2])", "die(4)", "die(BOX + [1])", "top()", "die(3) - 1", "1"),
    ],
    "HAND": [
        *("pool(2, 3)", "[FACE for _ in range(2)]", "deck[:2]", "bag.draw(2)", "pool(3, 3)"),
        *("[FACE, FACE]", "deck[-2:]", "shuffled(CARDS)[:2]", "Bag(CARDS).draw(2)", "list(BOX)"),
        *("sorted(BOX)", "BOX + [FACE]", "[v for v in BOX if KEPT]", "BOX.copy()", "BOX", "deck"),
        *("[die(s) for s in (2, 3)]", "sorted(FACE for _ in range(2))", "deck[1:]", "xs + ys"),
        *("[v % 2 for v in BOX]", "[v if KEPT else die(2) for v in BOX]", "list(set(BOX))"),
        *("[roll(2, 2) for _ in range(2)]", "list(reversed(BOX))", "shuffled(BOX)", "deal(2)"),
        *("list({FACE for _ in range(2)})", "[BOX.count(v) for v in range(1, 4)]", "BOX * 2"),
        *("[r for r, s in shuffled(PAIRS)[:2]]", "[c[0] for c in Bag(PAIRS).draw(2)]"),
        *("[c[0] for c in pile.draw(2) if c[1] == 'a']", "[pile.draw()[0] for _ in range(2)]"),
        *("[c.cost for c in shuffled(ROWS)[:2]]", "random.sample(CARDS, 2)", "throw(2)"),
        *("random.choices(CARDS, k=2)", "pool(2, [1, 1.0, 2])", "[c % 3 for c in pool(2, 5)]"),
        *("[c.rank for c in shuffled([Card(r, s) for r, s in PAIRS])[:2]]", "list(Counter(BOX))"),
    ],
    "KEPT": ["v > 1", "v == 1", "v in ys", "xs.count(v) > 1", "v != 3", "v in [1, 3]", "v >= low"],
    "NUM": [
        *("len(set(BOX))", "sum(BOX)", "BOX.count(1)", "max([0] + [BOX.count(v) for v in xs])"),
        *("max(xs.count(v) for v in range(1, 4))", "max(BOX, default=0)", "min(BOX + [3])"),
        *("sum(KEPT for v in BOX)", "len([v for v in BOX if KEPT])", "any(KEPT for v in BOX)"),
        *("all(KEPT for v in BOX)", "(FACE in BOX)", "(2 in BOX)", "len(BOX)", "(FACE == FACE)"),
        *("sum(sorted(BOX)[-2:])", "sum(sorted(BOX, reverse=True)[:1])", "sorted(BOX + [0])[0]"),
        *("len(set(xs) & set(ys))", "has(BOX)", "sum(WORTH.get(v, 0) for v in BOX)", "len(seen)"),
        *("sum(BOX.count(v) // 2 for v in FACES)", "(FACE in seen)", "max(tally(BOX).values())"),
        *(
            "sum(HAND)",
            "len(set(HAND))",
            "(1 in deck)",
            "bag.count(2)",
            "len(set(bag))",
            "max(table)",
        ),
        *("len({v % 2 for v in BOX})", "sorted(tally(BOX).items(), key=lambda p: p[1])[-1][1]"),
        *("sum(v == w for v in xs for w in ys)", "(sorted(xs) == sorted(ys))", "(held == FACE)"),
        *("sum({v: xs.count(v) for v in xs}.values())", "any(6 // (v - 3) > 9 for v in BOX)"),
        *("sum(sorted(BOX)[1:2])", "max(Counter(BOX).values(), default=0)", "any(map(odd, BOX))"),
        *("sum(n for v, n in Counter(BOX).most_common(1))", "len(set(BOX) - seen)"),
    ],
    "LINE": [
        *("VAR += NUM", "xs = HAND", "BOX.append(FACE)", "VAR = NUM", "ys = HAND", "xs += HAND"),
        *("BOX.extend(HAND)", "seen.add(FACE)", "held = FACE", "table[FACE] += 1", "xs.sort()"),
        *("if NUM > 1:\n LINE", "if NUM:\n LINE\nelse:\n LINE", "for v in BOX:\n PASS"),
        *("for _ in range(2):\n BOX.append(FACE)", "for _ in range(2):\n LINE", "deck = deck[1:]"),
        *("if 1 in xs:\n xs.remove(1)", "deck = shuffled(deck + xs[:0])", "deck.insert(0, 2)"),
        *("mix(deck)", "seat['hand'] = HAND", "for v in HAND:\n PASS", "bag.extend(BOX)"),
        *("while len(deck) > 1 and deck.pop() != 1:\n VAR += 1", "BOX.insert(1, FACE)"),
        *("for v in range(1, 4):\n PASS", "held = FACE\nif held in xs:\n xs.remove(held)"),
        *("random.shuffle(xs)", "xs, ys = ys, HAND", "del deck[:1]", "deck.append(deck.pop(0))"),
    ],
    "PASS": [
        *("a += KEPT", "b = max(b, xs.count(v))", "table[v] += 1", "seen.add(v)", "a += v"),
        *("if KEPT:\n b = 1\n break", "if KEPT:\n zs.append(v)", "if v > b:\n b = v"),
        *("t = v * 2\na += t", "if KEPT:\n continue\nPASS", "PASS\nPASS", "a += die(2) == v"),
        *("if v in d:\n d[v] += 1\nelse:\n d[v] = 1", "d[v] = d.get(v, 0) + 1"),
        *("if v not in d:\n d[v] = 0\nd[v] += 1", "for w in ys:\n a += v == w", "b = 1"),
    ],
    # Each of these reads an order, or more of a face than the others do.
    "SHARP": [
        *("a += (BOX + [0])[0]", "a += BOX.pop() if xs and ys else 0", "a += (BOX + [1]).index(1)"),
        *("for v in BOX:\n a = a * 2 + v", "for v in BOX:\n b = v", "a += sum(BOX[:1])"),
        *(
            "for v in BOX:\n a += 1\n if KEPT:\n  break",
            "a += sum(i * v for i, v in enumerate(BOX))",
        ),
        *("a += sum(v < w for v, w in zip(xs, ys))", "a += xs == ys", "a += first(BOX)"),
        *("a += max(BOX + [0], key=lambda v: v % 2)", "a += sum(v * 0.1 for v in BOX) == 0.6"),
        *(
            "a += list(tally(BOX))[0]",
            "a += deck[0] + deck[-1]",
            "a += deck[0] == deck[0]",
            "a += held",
        ),
        *("a += sorted(tally(BOX).items(), key=lambda p: p[1])[-1][0]", "a += table[1]"),
        *("zs = xs\nzs.append(FACE)\na += xs[-1]", "zs = xs\nxs.sort()\nzs.append(1)\na += xs[0]"),
        *(
            "for v in BOX:\n if v not in zs:\n  zs.append(v)\na += sum(zs[:1])",
            "a += sum(list(d)[:1])",
        ),
        *(
            "for v in BOX:\n if a < 3:\n  a += v",
            "a += len(f'{max(BOX + [True])}')",
            "a += sum(zs[1:])",
        ),
        "for v in BOX:\n if v == 1:\n  a = 5\n  break\n if v == 2:\n  b = 5\n  break",
        *("for v in BOX:\n b = 7\n if v == 1:\n  b = 8", "xs.reverse()\na += sum(xs[:1])"),
        *(
            "for v in deck:\n a += 1\n if v == 1:\n  break",
            "a += deck.index(1) if 1 in deck else 0",
        ),
        *(
            "if 2 in deck:\n deck.remove(2)\na += sum(deck[:1])",
            "v, w = (BOX + [0, 0])[:2]\na += v",
        ),
        *(
            "i = 0\nwhile i < len(deck) and deck[i] != 1:\n i += 1\na += i",
            "a += sum(list(seen)[:1])",
        ),
        *(
            "for v in BOX:\n if KEPT:\n  break\nelse:\n v = 0\na += v",
            "a += sum(deck[1:3]) * deck[1]",
        ),
        *(
            "zs.extend(v for v in BOX if v + 1 not in zs)\na += len(zs)",
            "a += die(BOX + [1]) * die(2)",
        ),
        *("for v, w in zip(reversed(deck), range(2)):\n a = 3 * a + v", "a += pool(2, 3)[0] in xs"),
        *("for _ in deck:\n zs.append(deck.pop())", "a += sum([deck.pop() for _ in deck])"),
        *("a += next((v for v in BOX if KEPT), 0)", "a += len(f'{sorted(BOX + [2])[0]}')"),
    ],
}
# Lines that tell no face from another, so that a program of these is symmetric.
BLIND = {
    "FACE": ["die(3)", "deck.pop()", "bag.draw()", "die(FACES)", "randint(1, 3)", "die(4) - 1"],
    "KEPT": ["v in ys", "xs.count(v) > 1", "v == held", "v not in seen"],
    "NUM": [
        *("len(set(BOX))", "max([0] + [BOX.count(v) for v in xs])", "(FACE in BOX)", "has(BOX)"),
        *("max(xs.count(v) for v in range(1, 4))", "any(KEPT for v in BOX)", "(FACE == FACE)"),
        *("len(set(xs) & set(ys))", "(FACE in seen)", "max(table)", "(held == FACE)"),
        *("sum(BOX.count(v) // 2 for v in range(1, 3))", "len(set(bag))", "(held in deck)"),
    ],
    "PASS": ["a += KEPT", "table[v] += 1", "seen.add(v)", "d[v] = d.get(v, 0) + 1", "PASS\nPASS"],
}
DEFS = {
    "sample": "import random",
    "choices": "import random",
    "shuffle": "import random",
    "Counter": "from collections import Counter",
    "Card": "from collections import namedtuple\nCard = namedtuple('Card', 'rank suit')",
    "odd": "def odd(v):\n return v % 2",
    "throw": "def throw(n):\n return [die(3) for _ in range(n)]",
    "both": "def both(items):\n return items",
    "top": "def top():\n return deck.pop()",
    "deal": "def deal(n):\n return [deck.pop() for _ in range(n)]",
    "mix": "def mix(items):\n items[:] = shuffled(items)",
    "has": "def has(items):\n for v in items:\n  if items.count(v) > 1:\n   return 1\n return 0",
    "first": "def first(items):\n for v in items:\n  if v > 1:\n   return v\n return 0",
    "tally": (
        "def tally(items):\n n = {0: 0}\n for v in items:\n  n[v] = n.get(v, 0) + 1\n return n"
    ),
}
START = {
    "deck": "deck = shuffled(CARDS)",
    "bag": "bag = Bag(CARDS)",
    "pile": "pile = Bag(PAIRS)",
    "seen": "seen = set()",
    "held": "held = 0",
    "table": "table = [0] * 7",
    "seat": "seat = {'hand': [], 'gold': 0.5}",
    "zs": "zs = []",
    "d": "d = {}",
    "low": "low = 2",
}
ENDS = {"zs": "len(set(zs))", "d": "max(d.values(), default=0)", "table": "max(table)"}
CONSTANTS = {"FACES": [1, 2, 3], "WORTH": {1: 5, 2: 5, 3: 1}}
CONSTANTS["ROWS"] = [
    {"name": name, "cost": cost} for name, cost in zip("abc", (1, 1, 2), strict=True)
]
PAIRS = "[(r, s) for r in range(1, 3) for s in 'ab']"


def program(seed):
    """Rules that set `x`. With few forms to pick from, each program has a style of its own."""
    rng = random.Random(seed)
    table = FORMS | BLIND if seed % 3 == 0 else FORMS
    style = {word: rng.sample(forms, min(len(forms), 4)) for word, forms in table.items()}

    def filled(text, depth):
        def one(match):
            forms = style[match[2]] if depth > 0 else FORMS[match[2]][:3]
            return textwrap.indent(filled(rng.choice(forms), depth - 1), match[1] or "")

        return re.sub(rf"(?m)(^ +)?\b({'|'.join(FORMS)})\b", one, text)

    lines = ["xs = HAND", *["LINE"] * rng.randint(0, 3), "b += NUM"]
    if rng.random() < 0.5:
        lines.insert(rng.randint(1, len(lines)), "SHARP")
    body = filled("\n".join(lines), 3)
    defs = "\n".join(text for name, text in DEFS.items() if re.search(rf"\b{name}\b", body))
    used = set(re.findall(r"\w+", defs + " " + body))
    start = filled("\n".join(text for name, text in START.items() if name in used), 1)
    end = " + ".join(["a + 100 * b", *(f"10000 * {x}" for name, x in ENDS.items() if name in used)])
    return f"{defs}\na = b = 0\nxs, ys = [], []\n{start}\n{body}\nx = {end}".replace("PAIRS", PAIRS)
