"""Random programs that read rolls and cards in order, small enough for brute force."""

import random
import re
import textwrap

FORMS = {
    "FACE": [
        *("die(2)", "die(2)", "die([1, 1, 2])", "chance(0.5)", "die(2) + a", "die(3) % 2"),
        *("die({1: 1, 2: 1})", "die([1, 1.0])", "throw(1)[0]", "bump()", "die(low)"),
    ],
    "LIST": [
        *("v = [FACE for _ in range(3)]", "v = []\nfor _ in range(3):\n v.append(FACE)"),
        *("v = shuffled([1, 2, 2, 3])", "v = [FACE for i in range(low + 1)]", "v = throw(3)"),
        "v = [2]\nfor _ in range(2):\n v.append(FACE)",
        "v = []\nwhile len(v) < 3:\n v.append(FACE)",
        "v = [1, 2]\nwhile len(v) <= 3 and TEST:\n v += [FACE]",
        "v = [FACE]\nwhile b < 2:\n b += 1\n v = v + [NUM + FACE, 1]",
        "v = []\nwhile not v or (b < 2 and TEST):\n b += 1\n v.append(FACE)",
        "v = [0, 0, 0]\nwhile b < 3:\n v[b % low] += FACE\n b += 1",
        "v = [0] * low\nwhile b < 3 and TEST:\n v[b % 2] = NUM + FACE\n b += 1",
    ],
    "FEW": [
        *("min(v) < 1", "max(v) < low", "3 in v", "v[1] == 2", "all(n <= 2 for n in v)", "TEST"),
        *("any(n > 3 or n % 2 for n in v)", "v[1] > v[2]"),
    ],
    "TEST": [
        *("v[-1] == 1", "v[-2:] != [1, 2]", "sum(v) < 5", "2 in v", "len(v) % 2", "max(v) > 1"),
        *("all(f < 2 for f in v)", "v.count(1) < 2", "v[0] == 1", "len(v) > low", "FEW"),
    ],
    "NUM": [
        *("v[-1]", "v[-low]", "sum(v[-2:])", "len(v)", "sum(v)", "len(set(v))", "min(v)", "(TEST)"),
        *("sum(p < q for p, q in zip(v, v[1:]))", "any(v[i] == v[i + 1] for i in range(2))"),
        *("sum(v[i:i + 2] == [1, 2] for i in range(2))", "v.index(1) if 1 in v else 7"),
        *("sum(i * f for i, f in enumerate(v[-2:]))", "sum(v[:2]) + v[0]", "len(f'{v[-1]}')"),
        *("sum(i * f for i, f in enumerate(reversed(v[1:])))", "v[0] + 3 * v[1]", "v[0] == FACE"),
    ],
    "LINE": [
        *(
            "a = 3 * a + (NUM)",
            "a = 3 * a + (NUM)",
            "for f in v:\n a = 2 * a + f",
            "v.append(FACE)",
        ),
        *("for f, g in zip(v, v[1:]):\n a = 2 * a + (f == g)", "w = v\nw.append(1)", "v.pop()"),
        *("for f in v[1:]:\n a = 2 * a + f\n v[-1] = 0", "v = [f if f > 1 else FACE for f in v]"),
        *("for i in range(1, len(v)):\n a = 2 * a + (v[i] > v[i - 1])", "v[0] = NUM", "v.sort()"),
        *("w = v[1:]\na += w[0] + 2 * v[1]", "a += sum(f > 1 for f in throw(1))", "v = [NUM]"),
        *("if TEST:\n LINE", "for f in v[1:]:\n a = 2 * a + f\n v[:] = shuffled(v[:2])"),
    ],
    "WHOLE": [
        *["v = [0, 0, 1]\nwhile b < 5:\n v[die(2)] += 1\n b += 1\n a = 2 * a + (FEW)"] * 2,
        "s = ''\nwhile len(s) < 4 and SEEN:\n s += die(['H', 'T'])\na += SEEN",
        "s = 'T'\nwhile b < 3:\n b += 1\n s = s + die(['H', 'TH', ''])\n a = 2 * a + SEEN",
        "s = ''.join(die(['H', 'T']) for _ in range(4))\na += SEEN + 2 * SEEN",
        "v = [die(['H', 'T']) for _ in range(4)]\na += ('HT' in ''.join(v)) + 2 * len(v)",
    ],
    "SEEN": [
        *("('HT' not in s)", "(not s.endswith('HH'))", "s.endswith(('T', 'THH'))", "len(s)"),
        *("(s[-2:] != 'TH')", "(word in s)", "s.endswith(word)", "(not s)", "s.count('H')"),
    ],
}
DEFS = {
    "throw": "def throw(n):\n return [die(2) for _ in range(n)]",
    "bump": "def bump():\n global a\n a += 1\n return die(2)",
}
CONSTANTS = {"low": 2, "word": "TH"}


def program(seed):
    rng = random.Random(seed)

    def filled(text):
        def one(match):
            return textwrap.indent(filled(rng.choice(FORMS[match[2]])), match[1] or "")

        return re.sub(rf"(?m)(^ +)?\b({'|'.join(FORMS)})\b", one, text)

    body = filled("LIST" + "\nLINE" * rng.randint(0, 2) + "\na += NUM" if seed % 5 else "WHOLE")
    defs = "\n".join(text for name, text in DEFS.items() if name in body)
    return f"{defs}\na = b = 0\n{body}\nx = a + 1000 * b"
