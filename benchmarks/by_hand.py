"""The founding games as a designer would script them, and as an expert would vectorise them.

Each function plays one cell, and gives one figure to check.
"""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

RNG = np.random.default_rng(1)
CHUNK = 1 << 15  # trials at a time, so that the arrays stay in the cache


def peoples_republic_script(trials: int, players: int, each: int, draws: int) -> float:
    seen = Counter()
    for _ in range(trials):
        bag = list(range(players)) * each
        drawn = random.sample(bag, draws)
        defects = sum(drawn.count(p) * players > draws for p in range(players))
        coops = players - defects
        seen["defect" if defects > coops else "coop" if coops > defects else "split"] += 1
    return seen["coop"] / trials


def chutes_and_ladders_script(
    trials: int, spinner: int, overshoot: int, lands: Sequence[int]
) -> float:
    seen = Counter()
    for _ in range(trials):
        square = spins = 0
        while square != 100:
            spins += 1
            target = square + random.randint(1, spinner)
            if target <= 100:
                square = lands[target]
            elif overshoot:
                square = 100
        seen[spins] += 1
    return sum(spins * n for spins, n in seen.items()) / trials


def ability_scores_script(trials: int, style: int) -> float:
    seen = Counter()
    for _ in range(trials):
        eighteens = total = 0
        for _ in range(6):
            if style == 0:
                score = sum(sorted(random.randint(1, 6) for _ in range(4))[1:])
            elif style == 1:
                score = sum(random.randint(1, 6) for _ in range(3))
            else:
                score = random.randint(3, 18)
            eighteens += score == 18
            total += score
        seen[total, eighteens >= 5, eighteens == 6] += 1
    return sum(key[0] * n for key, n in seen.items()) / trials


def _chunks(trials: int) -> list[int]:
    return [min(CHUNK, trials - start) for start in range(0, trials, CHUNK)]


def peoples_republic_numpy(trials: int, players: int, each: int, draws: int) -> float:
    seen = np.zeros(3, int)
    for n in _chunks(trials):
        ends = np.repeat(np.arange(1, players + 1, dtype=np.int8)[:, None] * each, n, axis=1)
        for drawn in range(draws):
            ends -= ends > RNG.integers(0, players * each - drawn, n, np.int8)
        gains = each - np.diff(ends, axis=0, prepend=np.int8(0))
        defects = (gains * players > draws).sum(axis=0)
        seen += np.bincount(np.sign(2 * defects - players) + 1, minlength=3)
    return seen[0] / trials


def chutes_and_ladders_numpy(
    trials: int, spinner: int, overshoot: int, lands: Sequence[int]
) -> float:
    beyond = [[100 if overshoot else square] * spinner for square in range(101)]
    moves = np.array([[*lands[s + 1 :], *beyond[s]][:spinner] for s in range(101)]).ravel()
    seen = Counter()
    for n in _chunks(trials):
        squares, spins = np.zeros(n, int), 0
        while playing := len(squares):
            spins += 1
            squares = moves[squares * spinner + RNG.integers(0, spinner, playing, np.uint8)]
            squares = squares[squares != 100]
            seen[spins] += playing - len(squares)
    return sum(spins * n for spins, n in seen.items()) / trials


def ability_scores_numpy(trials: int, style: int) -> float:
    totals, eighteens = np.zeros(109, int), np.zeros(7, int)
    for n in _chunks(trials):
        if style == 2:
            scores = RNG.integers(3, 19, (6, n), np.uint8)
        else:
            dice = RNG.integers(1, 7, (4 - style, 6, n), np.uint8)
            scores = dice.sum(axis=0, dtype=np.uint8) - (0 if style else dice.min(axis=0))
        totals += np.bincount(scores.sum(axis=0, dtype=np.uint8), minlength=109)
        eighteens += np.bincount((scores == 18).sum(axis=0, dtype=np.uint8), minlength=7)
    return totals @ np.arange(109) / trials
