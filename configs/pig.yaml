# yaml-language-server: $schema=schema.json
description: Pig. Roll again or bank the pot? A 1 loses it. What is best play worth against each rival?

model:
  rules: |
    scores = [0, 0]
    seat = 0
    pot = 0
    while scores[seat] + pot < goal:
        if pot == 0:
            move = "roll"
        elif seat == 1 and rival == "cautious":
            move = "hold" if pot >= 10 else "roll"
        else:
            move = choose(["roll", "hold"], seat)
        face = die(6) if move == "roll" else 0
        if face > 1:
            pot += face
        else:
            scores[seat] += pot if move == "hold" else 0
            pot = 0
            seat = 1 - seat
    first_wins = seat == 0
  face_up: true
  aim: {versus: first_wins}  # seat 0 wants this high, and seat 1 wants it low
  record:
    first_wins: flag

dials:
  goal: [20, 40]
  rival: [best, cautious]

method: exact
