# yaml-language-server: $schema=schema.json
description: Hi Ho! Cherry-O. How much does going first help?

model:
  rules: |
    def spin(basket):
        face = die([1, 2, 3, 4, -2, -2, -10])  # cherries; dog, bird; spilled basket
        return max(0, basket + face)

    baskets = [0] * players  # one entry for each seat
    seat = 0
    while True:
        baskets[seat] = spin(baskets[seat])
        if baskets[seat] >= 10:
            break
        seat = (seat + 1) % players
    first_wins = seat == 0
  record:
    first_wins: flag  # in a fair game, 1 / players

dials:
  players: 2..4

trials: 100000  # or solve it, in a few seconds: --method exact
