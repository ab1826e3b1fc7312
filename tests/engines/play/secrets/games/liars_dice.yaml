description: Liar's dice, with one die each and wild sixes.
model:
  rules: |
    dice = [reveal(die(6), to=s) for s in range(2)]
    bid, seat = -1, 0
    while True:
        move = choose(list(range(bid + 1, 12)) + ["liar"] * (bid >= 0), seat)
        if move == "liar": break
        bid, seat = move, 1 - seat
    true = sum(d in (bid % 6 + 1, 6) for d in dice) > bid // 6
    x = 1 if true == (seat == 1) else -1
  face_up: false
  aim: {versus: x}
  record: {x: number}
method: exact
