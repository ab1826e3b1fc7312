# yaml-language-server: $schema=schema.json
# The reform is that of peoples_republic.yaml, from Stephen DeBaun's card game. The vote is ours.
description: >
  A reform of People's Republic is put to a vote. Each player sees only their own share of it, and
  wants to gain on the table. Does a secret ballot change what passes, or what a seat is worth?

model:
  rules: |
    drawn = Bag(list(range(players)) * 2).draw(3)
    shares = [reveal(drawn.count(seat), to=seat) for seat in range(players)]
    votes = [choose([1, 0, -1], seat, secret=ballot == "secret") for seat in range(players)]
    passed = sum(votes) > 0
    edge = [passed * (shares[p] - 3 / players) - cost * abs(votes[p]) for p in range(players)]
    turnout = sum(abs(vote) for vote in votes) / players
    first_edge = edge[0]
  face_up: false  # a seat knows only the open choices, and what is revealed to it
  aim: edge       # each seat wants its own entry high
  record:
    passed: flag
    turnout: number
    first_edge: number

dials:
  players: [3, 4]
  cost: [0, 0.1, 0.3]  # of voting for (1) or against (-1), as against abstaining (0)
  ballot: [secret, open]

method: exact
