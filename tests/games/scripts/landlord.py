"""Roll and move round a board of streets, buying them and paying rent."""

from __future__ import annotations

import random
from collections import Counter, deque
from dataclasses import dataclass, field
from enum import Enum, auto


class Kind(Enum):
    GO = auto()
    STREET = auto()
    CHANCE = auto()
    TAX = auto()
    JAIL = auto()


@dataclass
class Square:
    name: str
    kind: Kind
    price: int = 0
    colour: str | None = None
    owner: Player | None = None
    houses: int = 0

    @property
    def rent(self) -> int:
        return self.price // 4 * (1 + 3 * self.houses)


@dataclass(eq=False)
class Player:
    name: str
    cash: int = 400
    position: int = 0
    jailed: int = 0
    owned: list[Square] = field(default_factory=list)

    @property
    def worth(self):
        return self.cash + sum(s.price + 50 * s.houses for s in self.owned)


class Game:
    COLOURS = ("brown", "blue", "red", "green")

    def __init__(self, n_players):
        self.board = [Square("Go", Kind.GO)]
        extras = [Kind.CHANCE, Kind.JAIL, Kind.TAX, Kind.CHANCE]
        for i, (colour, extra) in enumerate(zip(self.COLOURS, extras), 1):
            for j in range(1, 3):
                self.board.append(Square(f"{colour.title()} {j}", Kind.STREET, 60 * i, colour))
            self.board.append(Square(extra.name.lower(), extra))
        self.players = [Player("P%d" % (i + 1)) for i in range(n_players)]
        events = [lambda p: self.pay(p, 50), lambda p: self.pay(p, -100), self.to_jail]
        self.chance = deque(random.sample(events, k=len(events)))
        self.visits = Counter()

    @staticmethod
    def throw():
        a, b = random.randint(1, 6), random.randint(1, 6)
        return a + b, a == b

    def to_jail(self, player):
        player.position = next(i for i, s in enumerate(self.board) if s.kind is Kind.JAIL)
        player.jailed = 2

    def pay(self, player, amount, to=None):
        player.cash -= amount
        if to is not None:
            to.cash += amount

    def turn(self, player):
        steps, double = self.throw()
        if player.jailed and not double:
            player.jailed -= 1
            return
        player.jailed = 0
        laps, player.position = divmod(player.position + steps, len(self.board))
        player.cash += salary * laps
        square = self.board[player.position]
        self.visits[square.name] += 1
        if square.kind == Kind.CHANCE:
            self.chance[0](player)
            self.chance.rotate(-1)
        elif square.kind == Kind.TAX:
            self.pay(player, int(player.worth * 0.1))
        elif square.kind == Kind.STREET:
            if square.owner is None:
                if player.cash > square.price:
                    self.pay(player, square.price)
                    square.owner = player
                    player.owned.append(square)
            elif square.owner is not player:
                self.pay(player, square.rent, to=square.owner)
            elif all(s.owner is player for s in self.board if s.colour == square.colour):
                if player.cash > 150 and square.houses < 4:
                    player.cash -= 50
                    square.houses += 1

    def play(self, limit=30):
        for round_no in range(1, limit + 1):
            for player in self.players[:]:
                self.turn(player)
                if player.cash < 0:
                    for square in player.owned:
                        square.owner, square.houses = None, 0
                    self.players.remove(player)
                if len(self.players) == 1:
                    return round_no
        return limit


game = Game(3)
rounds = game.play()
survivors = len(game.players)
first_wins = max(game.players, key=lambda p: p.worth).name == "P1"
busiest, most_visits = game.visits.most_common(1)[0]
