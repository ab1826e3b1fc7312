description: Each player is dealt five of 200 cards, and spends 60 gold on each.
tables:
  cards: {file: draft.csv, key: name}
model:
  rules: |
    names = list(cards)
    hands = [[die(names) for _ in range(5)] for seat in range(2)]
    points = [sum(60 * cards[c].points / cards[c].cost for c in hand) + roll(2, 60) for hand in hands]
    won = {c: points[seat] > points[1 - seat] for seat in range(2) for c in hands[seat]}
  record:
    won: {kind: flag, per: card}
trials: 100000
targets:
  want:
    won_lowest: {min: 0.41}
    won_highest: {max: 0.59}
