"""Random programs over the whole native subset. Most trials succeed, and some go wrong."""

import re
from dataclasses import dataclass

CONSTANTS = {
    "board": {1: 5, 2: 0, 9: 3, -4: 7},
    "lanes": {0: 2, 1: -1, 3: 9},
    "cards": {
        "a": {"cost": 1, "rate": 0.5, "tags": ["a", "b"]},
        "b": {"cost": 3, "rate": 2, "tags": []},
        "ab": {"cost": 0, "rate": -1.5, "tags": ["ab"]},
    },
    "faces": [0, 2, "a", -1, 0.5, "b"],
    "stock": [3, 1, 2],
}

START = """\
def bump(n, by=1):
    global i
    i += by
    xs.append(n)
    return n * 2
def deep(n):
    return 0 if n <= 0 else die(3) + deep(n - 1)
def halves(items):
    for item in items:
        if item % 2:
            return item / 2, item
    return 0, -1
def maybe(n):
    if n % 3:
        return n
i, j, f, s, m, t = 3, level, 0, "a", None, (1, "b")
xs, ys, fs, ms, ps = [4, -1, 4], stock, [0.5, 2], [1, "a"], [(2, "a"), (1, "b")]
grid = [[1, 2], [3], xs]
d, e = {"a": 1, "b": 2}, {0: 1, (1, "b"): 2}
z, w, bag = {1, 5}, set(), Bag([1, 1, 2, 7])
mix = Bag({"a": 2, 3: 1, 0.5: 1})
"""

END = """\
vd, ve = list(d.values()), list(e.values())
code = {"a": 101, "b": 102, "ab": 103, "": 104, None: 105}
out = [i, j, f, len(s), code.get(m, m), t[0], code.get(t[1], 0), randint(0, 2**40)]
for part in (xs, ys, stock, fs, ms, z, bag, mix, vd, ve, grid[0], grid[-1]):
    out += [code.get(x, x) for x in list(part)[:6]]
out += [p[0] + code.get(p[1], 0) for p in ps[:6] + list(w)[:6]] + [code.get(k, 0) for k in d]
out += [cards["a"]["cost"], len(cards["b"]["tags"]), len(xs), len(e), len(bag), len(grid)]
"""

# For each sort of value, the forms that need no more nesting, then those that do.
FORMS = {
    "int": (
        "i | j | level | 0 | 1 | 2 | 3 | -1 | -7 | 10 | True | die(6) | randint(-5, 5) | t[0]",
        """<int> + <int> | <int> - <int> | <int> * <int> | <int> // <nonzero> | <int> % <nonzero>
        | -<int> | ~<int> | +<int> | abs(<int>) | <int> ** 2 | <int> & <int> | <int> ^ <int>
        | (<int>|<int>) | <int> << <small> | <int> >> <small> | <int> * 2**44 | <int> * 10**20 % 7
        | <bool> | len(<sized>) | sum(<ints>) | sum(<ints>, <int>) | max(<ints>, default=<int>)
        | min(<int>, <int>, <int>) | max(<int>, <int>, key=abs) | <list>[<index>]
        | <list>.count(<num>)
        | min(<ints>, key=lambda k: k % 3 - j, default=0) | (<list> + [4]).index(4) | int(<num>)
        | floor(<num>) | ceil(<num>) | round(<num>) | round(<int> * 5, -1) | d.get(<str>, <int>)
        | e.get(<token>, <int>) | board.get(<num>, <int>) | cards[<name>]["cost"] | bump(<int>)
        | bump(by=<int>, n=<int>) | deep(<small>) | halves(<list>)[1] | (maybe(<int>) or 0)
        | roll(<small>, 6) | roll(3, 4) | roll(4, 6, highest=3) | roll(2, 20, lowest=1)
        | roll(15, 6)
        | roll(<small>, <small> + 1, highest=<small>) | roll(3, [0, 1, 5], lowest=<small>)
        | die(<list> + [9]) | die(range(2, 9, 3)) | die(2**40) | bag.count(<num>)
        | mix.count(<token>)
        | (bag.draw() if bag else 0) | (xs.pop() if xs else 0) | (z.pop() if z else 0)
        | d.pop(<str>, 0) | e.pop(<token>, 0) | <int> if <bool> else <int> | <int> and <int>
        | <int> or <int> | <pair>[0] | len(<str>) | int("12") | "abab".count(<str>)
        | lanes.get(<int>, <int>) | (<list> * 7).count(<int>) | <int> * 2**30 + 2**31
        | range(<int>, 30)[<index>] | grid[<index>][0] | dict(a=<int>, b=2)["a"] | len(dict(d))
        | len(d.items()) | (<list> + [4] * 9).index(4, <int> % 9 - 4) | (d|{"a": <int>})["a"]
        | (<list> + [4]).index(4, 0, <nonzero> * 9) | len("ab" * <small>)
        | <scalar> + <scalar> == 2""",
    ),
    "small": ("0 | 1 | 2 | 3 | level | die(4)", "abs(<int>) % 4"),
    "nonzero": ("2 | -3 | 7 | -1 | die(4) | j", "<int> or 5"),
    "index": ("0 | -1 | 0 | -1 | 1 | -2", "<int> % 2"),
    "end": (" | | 0 | 1 | -1 | -2 | 5 | None", "<int>"),
    "num": (
        "f | f | i | 0.5 | -2.5 | 2.0 | 0.1 | -0.0 | 1e15 | die(4) | fs[0]",
        """<int> | <int> / <nonzero> | <num> + <num> | <num> - <num> | <num> * <num> | -<num>
        | <num> // (<num> or 0.3) | <num> % (<num> or -0.3) | <num> / <num> | abs(<num>) ** 0.5
        | <num> ** <small> | 2 ** (<int> % 5 - 2) | sqrt(abs(<num>)) | log(abs(<num>) + 1)
        | log(abs(<num>) + 1, 10) | exp(<num> % 3) | float(<num>) | round(<num>, <small>)
        | round(<int> / 8, 2) | round(<int> * 0.005, 2) | max(<num>, <num>) | sum(fs)
        | min(fs + [1])
        | min(<num>, float("inf")) | <num> * 1e308 | cards[<name>]["rate"] | halves(<list>)[0]
        | roll(3, [0.1, 0.2, 1]) | <num> if <bool> else <num> | <num> or <num>""",
    ),
    "bool": (
        "True | False | chance(0.5) | i > j | m is None | s",
        """<num> < <num> | <num> <= <num> | <int> > <int> | <int> >= <num> | <token> == <token>
        | <token> != <token> | <int> < <int> <= <int> | <str> < <str> | <list> == <list>
        | <list> < <list> | <pair> >= <pair> | <num> in <list> | <token> not in <tokens>
        | <int> in <set> | <int> in range(<int>, 9, 2) | <str> in d | <token> in e | <token> in mix
        | <pair> in w | <pair> in ps | <str> in <str> | <int> in d.values() | <set> <= <set>
        | <set> == <set> | <set> > <set> | <list> in grid | d == {"b": 2, "a": <int>}
        | cards[<name>] == cards["a"] | not <anything> | bool(<anything>) | <bool> and <bool>
        | <bool> or <bool> | any(k > <int> for k in <ints>) | all(<ints>) | chance(<small> / 4)
        | <list> == tuple(<list>) | maybe(<int>) is not None | <str> in cards[<name>]["tags"]
        | <token> in e.keys() | bag == Bag(<ints>) | Bag(<tokens>) != mix | f"{die(12)}{word}" < "5"
        | <int> in range(<int> % 9, -3, <nonzero>)""",
    ),
    "name": ('"a" | "b" | die(["a", "b", "ab"]) | word', "max(cards, key=lambda c: <int>)"),
    "str": (
        's | s | "a" | "b" | "ab" | "" | word | t[1]',
        """<name> | <name> + <name> | <name>[0] | <name>[<index>] | <name>[1:] | f"{word}b{word}"
        | max(<str>, <str>) | <str> if <bool> else <str> | <str> or <str> | <pair>[1]
        | word[<small>:]""",
    ),
    "scalar": ("m | None | die(faces) | ms[0]", "<num> | <str> | mix.draw() if mix else None"),
    "token": ("m | t | 1 | 1.0", "<scalar> | <scalar> | <pair> | <int>"),
    "pair": (
        "t | ps[0] | (1, 'b')",
        """(<int>, <str>) | max(ps + [t]) | min(ps + [t], key=lambda p: (p[1], -p[0]))
        | die(ps + [t]) | (<int>,) + (<str>,) | tuple([<int>, <str>])
        | pool(2, [t, (0, "a")])[0]""",
    ),
    "list": (
        "xs | xs | ys | [1, 2] | grid[0] | stock | pool(3, 6) | [i, j]",
        """[<int>, <int>] | list(<ints>) | sorted(<ints>) | sorted(<ints>, reverse=<int> > 1)
        | sorted(<ints>, key=lambda k: k % 3, reverse=True) | sorted(<ints>, key=bump)
        | shuffled(<ints>)
        | <list> + <list> | <list> * <small> | <small> * <list> | <list>[<end>:<end>]
        | <list>.copy()
        | <list>[<end>:<end>:<nonzero>] | [k * <int> for k in <ints> if k != <int>] | []
        | [a + b for a in <ints> if a for b in range(a % 3)] | pool(<small>, <small> + 1)
        | pool(14, 6) | pool(<small>, [3, 1, 1]) | bag.draw(min(<small>, len(bag)))
        | <list> or <list>
        | sum(grid, []) | sorted(die(50) for _ in range(40)) | max(grid) | sorted(grid)[0]
        | [a * b for a, b in zip(<ints>, <ints>)] | [n + k for n, k in enumerate(<ints>, <int>)]""",
    ),
    "set": (
        "z | {1, 2} | set()",
        """set(<ints>) | {<int>, <int>} | {k % 4 for k in <ints>} | (<set>|<set>) | <set> & <set>
        | <set> - <set> | <set> ^ <set> | <set>.copy()""",
    ),
    "ints": (
        "xs | z | bag | range(3) | board | (5, 2)",
        """<list> | <list> | <set> | range(<int> % 9, <int> % 9, <nonzero>) | reversed(<list>)
        | reversed(range(<small>, 7, 2)) | (k + <int> for k in <ints>) | d.values() | Bag(<ints>)
        | tuple(<ints>) | {k: 1 for k in <ints>}.keys() | (v for k, v in d.items() if k != <str>)
        | bag.copy() | Bag({<int>: <small>, 2: 1}) | dict(zip(<ints>, <ints>)).values()
        | reversed(board) | reversed(d.values())""",
    ),
    "tokens": ("ms | faces | ps | fs | ('a', 1)", "[<token>, <token>] | {<token>, <token>}"),
    "sized": ("d | e | bag | mix | w | grid", "<list> | <set> | <tokens> | range(<int>)"),
    "anything": ("m | f | s", "<token> | <sized> | <list> | <num>"),
}

SIMPLE = """i = <int> | j = <int> % 50 | i += <int> | i //= <nonzero> | f = <num> | f *= <num>
| f -= <num> | s = <name> | m = <scalar> | t = <pair> | xs = <list> | ys = <list> | xs = ys = <list>
| i, j = <int>, <int> | i, s = <pair> | (i, s), j = <pair>, <int> | i, j = (<list> + [1, 2])[:2]
| xs.append(<int>) | ys.extend(<ints>) | xs += <ints> | ys *= <small> | ys.insert(<int>, <int>)
| xs[<index>] = <int> | ys[<index>] += <int> | xs[0], xs[-1] = xs[-1], xs[0]
| xs[<end>:<end>] = <list>
| xs.sort() | ys.sort(key=lambda k: -k % 4) | fs.sort(reverse=True) | ys.reverse() | xs.clear()
| xs.remove(4) | ys.pop(<index>) | xs.extend(k for k in [1, 1, 2] if k not in xs) | fs.append(<num>)
| ms.append(<scalar>) | ms = pool(3, faces) | ms = mix.draw(min(2, len(mix))) | ps.append(<pair>)
| ps.sort() | ps = sorted(d.items(), key=lambda p: p[1]) and ps | grid.append(<list>)
| grid[<index>] = <list> | grid[0] += <list> | grid = [<list>] * 2 | grid[<index>].append(<int>)
| d[<str>] = <int> | d["a"] += <int> | d = d.copy() | d.clear()
| d = {k: v + 1 for k, v in d.items()}
| e[<token>] = <int> | e = {k * 16: k for k in range(12)} | cards[<name>]["cost"] += <int>
| cards[<name>]["tags"].append(<str>) | z.add(<int>) | z.discard(<num>) | z = <set> | z.remove(1)
| z -= <set> | z ^= <set> | w.add(<pair>) | bag.add(<int>, <small>) | bag.extend(<ints>)
| bag.remove(1) | bag = Bag(<ints>) | bag.clear() | mix.add(<scalar>) | mix = Bag(ms) | print(i)
| d |= {<str>: <int>} | e = lanes|e"""

BLOCKS = """if <bool>: | if <bool>: | for j in <ints>: | for j, s in ps[:3]:
| for s, j in d.items():
| for _ in range(<small>): | while chance(0.6): | while <bool>: | for m in mix:
| for s in "ab": | for j, (i, s) in enumerate(ps[:2]):"""

WRONG_SORT = 0.01


def choices(text):
    return [form.strip() for form in re.split(r"\s\|(?=\s)", text)]


def indented(lines):
    return [f"    {line}" for line in lines]


@dataclass
class Grammar:
    """`wrong` lists the sorts that now and then take the place of the one that is wanted."""

    start: str
    forms: dict
    simple: str
    blocks: str
    end: str
    wrong: tuple

    def filled(self, random, form, depth):
        return re.sub(r"<([a-z]+)>", lambda hole: self.expression(random, hole[1], depth), form)

    def one_of(self, random, forms, depth):
        return self.filled(random, random.choice(choices(forms)), depth)

    def expression(self, random, sort, depth):
        if random.random() > 1 - WRONG_SORT and self.wrong:
            sort = random.choice(self.wrong)
        nested = depth > 0 and random.random() > 0.3
        text = self.one_of(random, self.forms[sort][nested], depth - 1)
        return f"({text})" if text else ""

    def statements(self, random, count, depth=2, in_loop=False):
        lines = []
        for _ in range(count):
            if depth and random.random() > 0.75:
                head = self.one_of(random, self.blocks, 1)
                loops = in_loop or not head.startswith("if")
                body = self.statements(random, random.randint(1, 2), depth - 1, loops)
                lines += [head, *indented(body)]
                if random.random() > 0.7:
                    lines += ["else:", *indented(self.statements(random, 1, depth - 1, in_loop))]
            elif in_loop and random.random() > 0.85:
                test = self.filled(random, "if <bool>:", 1)
                lines += [test, "    " + random.choice(["break", "continue"])]
            else:
                lines += self.one_of(random, self.simple, 2).split("\\n")
        return lines

    def program(self, random, branches):
        """With a branch for each value of the dial `case`, so that one compilation tests many."""
        lines = self.statements(random, random.randint(0, 1), depth=0)
        for case in range(branches):
            body = self.statements(random, random.randint(1, 4))
            lines += [f"if case == {case}:", *indented(body)]
        return self.start + "\n".join(lines) + "\n" + self.end


program = Grammar(
    START, FORMS, SIMPLE, BLOCKS, END, ("scalar", "num", "list", "pair", "set")
).program
