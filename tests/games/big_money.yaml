description: A deck-builder with ordered piles. How many smithies help?
model:
  rules: |
    def draw(n):
        global deck, discard
        for _ in range(n):
            if not deck:
                deck, discard = shuffled(discard), []
            if deck:
                hand.append(deck.pop())

    COINS = {"copper": 1, "silver": 2, "gold": 3}
    deck, discard = [], ["copper"] * 7 + ["estate"] * 3
    owned = {"province": 0, "smithy": 0, "gold": 0, "silver": 0}
    turns = 0
    while owned["province"] < 4:
        turns += 1
        hand = []
        draw(5)
        if "smithy" in hand:
            draw(3)
        money = sum([COINS.get(card, 0) for card in hand])
        for card, cost in [("province", 8), ("gold", 6), ("smithy", 4), ("silver", 3)]:
            if money >= cost and (card != "smithy" or owned[card] < smithies):
                owned[card] += 1
                discard.append(card)
                break
        discard += hand
  record: {turns: number}
dials:
  smithies: 0..2
