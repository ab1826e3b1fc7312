description: Cards as short strings, as they are written on a score pad.
model:
  rules: |
    def worth(hand):
        total = 0
        for card in hand:
            rank = card[:-1]
            total += 11 if rank == "A" else 10 if rank in "JQK" else int(rank)
        aces = len([card for card in hand if card[0] == "A"])
        while total > 21 and aces:
            total -= 10
            aces -= 1
        return total

    def play(stand):
        hand = shoe.draw(2)
        while worth(hand) < stand:
            hand.append(shoe.draw())
        return worth(hand)

    ranks = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
    shoe = Bag([f"{rank}{suit}" for rank in ranks for suit in "♠♥♦♣"] * decks)
    mine, dealer = play(stand_on), play(17)
    payout = -1 if mine > 21 or mine < dealer <= 21 else 0 if mine == dealer else 1
    if mine == 21 and payout > 0:
        payout *= 1.5
  record: {payout: number}
constants: {decks: 2}
dials:
  stand_on: [15, 17]
