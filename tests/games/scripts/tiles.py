"""Draft tiles onto a grid. The largest region of each terrain scores."""

import itertools
import math
import random
from collections import deque
from dataclasses import dataclass

SIZE = 4
TERRAIN = {"forest": 7, "lake": 6, "field": 6, "mine": 3}


@dataclass(frozen=True)
class Point:
    x: int
    y: int

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)


STEPS = [Point(dx, dy) for dx, dy in itertools.product((-1, 0, 1), repeat=2) if abs(dx + dy) == 1]


class Board:
    def __init__(self, size=SIZE):
        self.size = size
        self.grid = [[None] * size for _ in range(size)]

    def __getitem__(self, p):
        return self.grid[p.y][p.x]

    def __setitem__(self, p, tile):
        self.grid[p.y][p.x] = tile

    def __contains__(self, p):
        return 0 <= p.x < self.size and 0 <= p.y < self.size

    def __str__(self):
        return "\n".join("".join((t or ".")[0].upper() for t in row) for row in self.grid)

    def points(self):
        return [Point(x, y) for y, x in itertools.product(range(self.size), repeat=2)]

    def neighbours(self, p):
        return [p + step for step in STEPS if p + step in self]

    def region(self, start):
        seen, queue = {start}, deque([start])
        while queue:
            here = queue.popleft()
            for there in self.neighbours(here):
                if there not in seen and self[there] == self[start]:
                    seen.add(there)
                    queue.append(there)
        return seen

    def score(self):
        best, done = {}, set()
        for p in self.points():
            if self[p] is None or p in done:
                continue
            area = self.region(p)
            done |= area
            best[self[p]] = max(best.get(self[p], 0), len(area))
        return sum(n * (2 if terrain == "mine" else 1) for terrain, n in best.items())


def best_move(board, offer):
    best, best_value = None, -math.inf
    centre = (board.size - 1) / 2
    for index, tile in enumerate(offer):
        for p in board.points():
            if board[p]:
                continue
            touching = [board[q] for q in board.neighbours(p)].count(tile)
            value = touching + 0.1 * math.hypot(p.x - centre, p.y - centre)
            value += random.uniform(0, 0.01)
            if value > best_value:
                best, best_value = (index, p), value
    return best


def play_game():
    bag = list(itertools.chain.from_iterable([t] * n for t, n in TERRAIN.items()))
    random.shuffle(bag)
    board, offer = Board(), []
    rerolls = 0

    def refill():
        nonlocal rerolls
        while bag and len(offer) < choices:
            offer.append(bag.pop())
        if len(offer) > 1 and len(set(offer)) == 1 and bag:
            rerolls += 1
            offer[0], bag[0] = bag[0], offer[0]

    for _ in range(SIZE**2 - 2):
        refill()
        index, where = best_move(board, offer)
        board[where] = offer[index]
        del offer[index]
    full_rows = sum(all(row) for row in board.grid) + sum(all(col) for col in zip(*board.grid))
    return board.score(), full_rows, rerolls


if __name__ == "__main__":
    score, full_rows, rerolls = play_game()
