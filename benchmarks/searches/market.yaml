description: A deck of coins and curses, with dependent ranges and a set-up for each player count.
model:
  rules: |
    points = 0
    turns = 0
    stock = supply
    bad = curses
    good = silvers
    busts = 0
    while stock > 0 and turns < 30:
        turns += 1
        cards = Bag({0: bad, 1: size - curses - silvers, 2: good}).draw(hand)
        coins = sum(cards) + chance(bonus)
        if coins >= price:
            points += worth
            stock -= 1
        elif coins >= 3:
            good += 1
        else:
            busts += 1
        for _ in range(players - 1):
            if chance(pace):
                stock -= 1
                bad += rivals == "cruel" or (rivals == "mixed" and chance(0.4))
    smooth = busts <= 1
  record: {points: number, turns: number, smooth: flag}
dials:
  players: 2..5
  size: 8..20
  curses: 0..size // 2
  silvers: 0..size - curses - 1
  hand: 3..7
  price: hand - 1..hand + 4
  worth: 1..8
  supply: 4..40
  bonus: {from: 0, to: 0.2, step: 0.02}
  pace: {from: 0.1, to: 0.8, step: 0.05}
  rivals: [kind, mixed, cruel]
trials: 20000
search: {cells: 5000}
# The bands lie round size 12, curses 3, silvers 2, hand 5, price 6, worth 5, a supply of 4 a
# player, bonus 0.1, pace 0.35, kind.
targets:
  want:
    points_mean: 24..29
    turns_mean: 9.3..11
    smooth_rate: {min: 99%}
  across: [players]
  adjust: [supply]
