# yaml-language-server: $schema=schema.json
description: A solo deck-builder that always buys the dearest card it can. What should the knight cost?

model:
  rules: |
    # When the deck runs out, the discards are shuffled into a new one.
    def draw(n):
        hand = []
        for _ in range(n):
            if len(deck) == 0:
                deck.extend(discards)
                discards.clear()
            if len(deck) > 0:
                hand.append(deck.draw())
        return hand

    cards["knight"]["cost"] = knight_cost  # each trial has its own copy of the constants
    deck = Bag({"copper": 7, "militia": 3})
    discards = []
    boss = 50
    turns = 0
    while boss > 0:
        turns += 1
        hand = draw(5)
        hand += draw(sum(cards[c]["draw"] for c in hand))
        boss -= sum(cards[c]["attack"] for c in hand)
        coins = sum(cards[c]["coins"] for c in hand)
        offers = [c for c in market if cards[c]["cost"] <= coins]
        if offers:
            discards.append(max(offers, key=lambda c: cards[c]["cost"]))
        discards.extend(hand)
        print(f"turn {turns}: {coins} coins, boss at {boss}")  # shown by `sweep trace`
    knights = deck.count("knight") + discards.count("knight")
  record:
    turns: number
    knights: number

constants:
  market: [knight, silver, scout]
  cards:  # the deck holds names, and the rules look them up here
    copper: {cost: 0, coins: 1, attack: 0, draw: 0}
    militia: {cost: 0, coins: 0, attack: 1, draw: 0}
    silver: {cost: 3, coins: 2, attack: 0, draw: 0}
    scout: {cost: 2, coins: 0, attack: 1, draw: 1}
    knight: {cost: 5, coins: 0, attack: 4, draw: 0}

dials:
  knight_cost: 4..6

trials: 10000  # there are too many possible decks to solve this exactly
