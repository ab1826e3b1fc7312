"""The stream as docs/stream.md gives it. It shares no code with the package."""

import hashlib
import math
from itertools import accumulate

WORD = 2**64
GAMMA = 0x9E3779B97F4A7C15


def mix(z):
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) % WORD
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) % WORD
    return z ^ (z >> 31)


def digest(text):
    return int(hashlib.sha256(text.encode()).hexdigest()[:16], 16)


def key(seed, **tagged):
    found = digest(f"seed:{seed}")
    for name in sorted(tagged):
        found = mix(((found + GAMMA) % WORD) ^ digest(f"{name}={tagged[name]}"))
    return found


def start(key, trial):
    return mix((key + (trial + 1) * GAMMA) % WORD)


def in_order(tokens):
    def rank(token):
        if isinstance(token, tuple):
            return [2, [rank(item) for item in token]]
        return [3] if token is None else [isinstance(token, str), token]

    return sorted(tokens, key=rank)


def faces_of(sides):
    return range(1, sides + 1) if isinstance(sides, int) else sides


class Reference:
    def __init__(self, state):
        self.state, self.words = state, 0

    def word(self):
        self.state, self.words = (self.state + GAMMA) % WORD, self.words + 1
        return mix(self.state)

    def below(self, n):
        while True:
            high, low = divmod(self.word() * n, WORD)
            if low >= WORD % n:
                return high

    def die(self, sides):
        if isinstance(sides, dict):
            faces = [face for face in sides if sides[face]]
            totals = list(accumulate(float(sides[face]) for face in faces))
            pairs = reversed(list(zip(faces, totals, strict=True)))
            return next(face for face, total in pairs if self.chance(sides[face] / total))
        return faces_of(sides)[self.below(len(faces_of(sides)))]

    def randint(self, a, b):
        return a + self.below(b - a + 1)

    def chance(self, p):
        return self.random() < p

    def random(self):
        return (self.word() >> 11) / 2**53

    def one_by_one(self, n, sides, explode):
        rolled = []
        while n:
            rolled.append(self.die(sides))
            n -= rolled[-1] != explode
        return rolled

    def pool(self, n, sides, explode=None):
        if explode is not None or isinstance(sides, dict):
            return in_order(self.one_by_one(n, sides, explode))
        faces, rolled = faces_of(sides), []
        base = len(faces)
        while left := n - len(rolled):
            k = max(k for k in range(1, left + 1) if k == 1 or base**k <= 2**32)
            number = self.below(base**k)
            rolled += [faces[number // base**place % base] for place in reversed(range(k))]
        return in_order(rolled)

    def roll(self, n, sides, highest=None, lowest=None, explode=None):
        faces, total = self.pool(n, sides, explode), 0
        if highest is not None:
            faces = faces[::-1][:highest][::-1]
        for face in faces[:lowest]:
            total += face
        return total

    def draw(self, tokens, n):
        """`tokens` is a list, which loses those drawn."""
        tokens[:] = in_order(tokens)
        return in_order([tokens.pop(self.below(len(tokens))) for _ in range(n)])

    def shuffled(self, items):
        items = list(items)
        for last in reversed(range(1, len(items))):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]
        return items

    # The rest of the module `random`

    def randrange(self, *bounds):
        return self.die(range(*bounds))

    def choice(self, items):
        if not items:
            raise IndexError(items)
        return self.die(list(items))

    def choices(self, items, weights=None, k=1):
        positions = dict(enumerate(weights)) if weights else range(len(items))
        return [items[self.die(positions)] for _ in range(k)]

    def sample(self, items, k):
        if not 0 <= k <= len(items):
            raise ValueError(k)
        return self.shuffled(items)[:k]

    def shuffle(self, items):
        for position, item in enumerate(self.shuffled(items)):
            items[position] = item

    def uniform(self, a, b):
        return a + (b - a) * self.random()

    def gauss(self, mu, sigma):
        while True:
            x, y = 2 * self.random() - 1, 2 * self.random() - 1
            if 0 < (s := x * x + y * y) < 1:
                return mu + sigma * (x * math.sqrt(-2 * math.log(s) / s))
