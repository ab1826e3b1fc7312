"""A four-handed trick-taking game with bids, like Oh Hell."""

import random
from collections import defaultdict, namedtuple
from itertools import product
from typing import List, Optional

SUITS = "SHDC"
RANKS = "2 3 4 5 6 7 8 9 10 J Q K A".split()
VALUE = {rank: value for value, rank in enumerate(RANKS, start=2)}

Card = namedtuple("Card", ["rank", "suit"])


def strength(card: Card, led: str, trump: str) -> tuple:
    return (card.suit == trump, card.suit == led, VALUE[card.rank])


class Player:
    def __init__(self, name: str):
        self.name = name
        self.hand: List[Card] = []
        self.bid = self.tricks = self.score = 0

    def __repr__(self):
        return f"{type(self).__name__}({self.name!r})"

    def legal(self, led: Optional[str]) -> List[Card]:
        return [card for card in self.hand if card.suit == led] or list(self.hand)

    def make_bid(self, trump):
        by_suit = defaultdict(list)
        for rank, suit in self.hand:
            by_suit[suit].append(VALUE[rank])
        aces = sum(v == 14 for values in by_suit.values() for v in values)
        return round(aces + 0.5 * len(by_suit[trump]))

    def choose(self, trick, trump):
        raise NotImplementedError


class Careless(Player):
    def choose(self, trick, trump):
        return random.choice(self.legal(trick[0][1].suit if trick else None))


class Careful(Player):
    def choose(self, trick, trump):
        wants = self.tricks < self.bid
        if not trick:
            pick = max if wants else min
            return pick(self.hand, key=lambda card: VALUE[card.rank])
        led = trick[0][1].suit
        best = max(strength(card, led, trump) for _, card in trick)
        options = sorted(self.legal(led), key=lambda card: strength(card, led, trump))
        winners = [card for card in options if strength(card, led, trump) > best]
        losers = [card for card in options if card not in winners]
        if wants:
            return winners[0] if winners else options[0]
        return losers[-1] if losers else options[-1]


def play_hand(players, size, dealer):
    deck = [Card(rank, suit) for suit, rank in product(SUITS, RANKS)]
    random.shuffle(deck)
    for player in players:
        player.hand = [deck.pop() for _ in range(size)]
        player.hand.sort(key=lambda card: (SUITS.index(card.suit), -VALUE[card.rank]))
        player.tricks = 0
    trump = deck[-1].suit
    for player in players:
        player.bid = player.make_bid(trump)
    leader = players[(dealer + 1) % len(players)]
    while leader.hand:
        start = players.index(leader)
        trick = []
        for player in players[start:] + players[:start]:
            card = player.choose(trick, trump)
            player.hand.remove(card)
            trick.append((player, card))
        led = trick[0][1].suit
        leader, _ = max(trick, key=lambda play: strength(play[1], led, trump))
        leader.tricks += 1
    assert sum(p.tricks for p in players) == size, "a trick went missing"
    for player in players:
        player.score += player.tricks + (10 if player.tricks == player.bid else 0)


table = [Careful("North"), Careless("East"), Careful("South"), Careless("West")]
for number, size in enumerate(range(cards, 0, -1)):
    play_hand(table, size, dealer=number % 4)

winner = max(table, key=lambda p: p.score)
careful_wins = isinstance(winner, Careful)
top_score = winner.score
winner_name = winner.name
