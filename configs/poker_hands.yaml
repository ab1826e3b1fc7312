# yaml-language-server: $schema=schema.json
description: Five cards from a deck of 13 ranks. How does the number of suits change the odds of each hand?

model:
  rules: |
    # Straights and flushes are left out, so a card is only its rank. That keeps the hands few.
    ranks = Bag({rank: suits for rank in range(13)}).draw(5)
    groups = sorted(ranks.count(rank) for rank in set(ranks))  # a full house is [2, 3]
    if groups[-1] >= 4:
        hand = "quads"
    elif groups == [2, 3]:
        hand = "full_house"
    elif groups[-1] == 3:
        hand = "trips"
    else:
        hand = ["nothing", "pair", "two_pair"][groups.count(2)]
  record:
    hand: [nothing, pair, two_pair, trips, full_house, quads]

dials:
  suits: 3..6  # 4 is the usual deck of 52

method: auto
trials: 100000  # with --method sample
