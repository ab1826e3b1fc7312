"""The pieces of the monster hunt."""

from dataclasses import dataclass


@dataclass
class Hero:
    name: str
    health: int

    def strike(self, rng):
        """Three dice, and a wound for each 4 or more."""
        return sum(face >= 4 for face in rng.pool(3, 6))


class Monster:
    def __init__(self, rng, health, cards):
        self.rng, self.health, self.cards = rng, health, cards
        self.deck = rng.Bag(cards)

    def act(self, party):
        """A bite wounds one hero badly, and a lash wounds them all."""
        if not self.deck:
            self.deck = self.rng.Bag(self.cards)
        card = self.deck.draw()
        if card == "bite":
            self.rng.die(party).health -= self.rng.die(6)
        elif card == "lash":
            for hero in party:
                hero.health -= 1
