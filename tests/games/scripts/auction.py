"""Place workers to gather goods, then bid for contracts."""

import copy
import math
import random
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Callable, Dict, NamedTuple

GOODS = ("wood", "clay", "grain")


class Contract(NamedTuple):
    needs: Dict[str, int]
    points: int = 3


@dataclass(order=True, frozen=True)
class Bid:
    amount: int
    priority: int
    seat: int = field(compare=False)


@dataclass
class Farm:
    seat: int
    style: Callable
    coins: int = 5
    points: int = 0
    stock: Counter = field(default_factory=Counter)
    contracts: list = field(default_factory=list)

    def missing(self):
        return sum((Counter(c.needs) for c in self.contracts), Counter()) - self.stock

    def deliver(self):
        for contract in list(self.contracts):
            if all(self.stock[good] >= n for good, n in contract.needs.items()):
                self.stock.subtract(contract.needs)
                self.points += contract.points
                self.contracts.remove(contract)


def shading(share):
    def bid(farm, contract):
        guess = contract.points * random.gauss(share, 0.1)
        return max(0, min(farm.coins, math.floor(guess)))

    return bid


def value(farm, space, piles):
    """Try the move on a copy, and score what comes of it."""
    trial = copy.deepcopy(farm)
    gather(trial, space, dict(piles))
    trial.deliver()
    return trial.points + 0.4 * trial.coins - 0.5 * sum(trial.missing().values())


def gather(farm, space, piles):
    match space:
        case "market":
            farm.coins += 2
        case "wood" | "clay" | "grain":
            farm.stock[space] += piles[space]
            piles[space] = 0
        case _:
            raise ValueError(f"unknown space {space}")


def play(n_players, rounds=5):
    deck = [Contract({a: 2, b: 1}, 5) for a, b in combinations(GOODS, 2)]
    deck += [Contract(needs={good: 2}) for good in GOODS]
    random.shuffle(deck)
    farms = [Farm(i, shading(boldness if i == 0 else 0.5)) for i in range(n_players)]
    piles = dict.fromkeys(GOODS, 0)
    prices = []
    for turn in range(rounds):
        for good in random.choices(GOODS, weights=[3, 2, 1], k=4):
            piles[good] += 1
        order = farms[turn % n_players :] + farms[: turn % n_players]
        lot, *deck = deck
        bids = [Bid(f.style(f, lot), -i, f.seat) for i, f in enumerate(order)]
        first, second, *_ = sorted(bids, reverse=True)
        first = replace(first, amount=second.amount)
        farms[first.seat].coins -= first.amount
        farms[first.seat].contracts.append(lot)
        prices.append(first.amount)
        free = [*GOODS, "market"]
        for farm in order:
            space = max(free, key=lambda s: value(farm, s, piles))
            free.remove(space)
            gather(farm, space, piles)
            farm.deliver()
    scores = {f.seat: f.points + f.coins // 3 for f in farms}
    return {"winner": max(scores, key=scores.get), "scores": scores, "prices": prices}


result = play(3)
bold_wins = result["winner"] == 0
mean_price = sum(result["prices"]) / len(result["prices"])
spread = max(result["scores"].values()) - min(result["scores"].values())
