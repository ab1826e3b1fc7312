# yaml-language-server: $schema=schema.json
description: A push-your-luck race against an alarm. Are the seats fair, and how long is a game that somebody wins?

model:
  rules: |
    # How each style of player decides whether to roll once more.
    def again(style, loot, behind):
        if style == "chaser":
            return loot < (20 if behind else 10)
        return loot < (20 if style == "bold" else 8)

    def turn(seat):
        global alarm  # needed to set a variable that is outside the function
        style = first if seat == 0 else rest
        loot = 0
        while scores[seat] + loot < 40 and again(style, loot, scores[seat] < max(scores)):
            face = die(6)
            if face == 1:
                alarm += 1
                return 0
            loot += face
        return loot

    scores = [0] * players
    alarm = 0
    turns = 0
    while max(scores) < 40 and alarm < 3 * players:
        scores[turns % players] += turn(turns % players)
        turns += 1
    won = max(scores) >= 40
    winner = scores.index(max(scores)) + 1
  record:
    won: flag
    winner: {kind: 1..4, when: won}   # counted only in the games that somebody won
    turns: {kind: number, when: won}
    scores: {kind: number, size: 4}   # a list: columns for each seat

dials:
  players: 2..4
  first: [timid, bold, chaser]  # the style of the player who starts
  rest: bold

trials: 10000

targets:
  want:  # the first seat should win about its fair share
    winner_1_rate: {min: 1 / players - 0.05, max: 1 / players + 0.05}
  across: [players]
