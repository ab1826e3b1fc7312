description: Buy, collect rent, go to jail. Who is left?
model:
  rules: |
    def pay(seat, amount, to=None):
        cash[seat] -= amount
        if to is not None:
            cash[to] += amount
        if cash[seat] < 0:
            playing.discard(seat)
            for square in [s for s, who in owner.items() if who == seat]:
                owner.pop(square)

    price = [60 + 10 * square for square in range(24)]
    cash, position, jailed = [start_cash] * players, [0] * players, [False] * players
    owner = {}
    playing = set(range(players))
    events = shuffled([("pay", 50), ("get", 100), ("go", 0), ("go", 19)])
    for lap in range(1, 41):
        for seat in playing:
            a, b = die(6), die(6)
            if jailed[seat] and a != b:
                jailed[seat] = False
                continue
            if position[seat] + a + b >= 24:
                cash[seat] += 50
            here = position[seat] = (position[seat] + a + b) % 24
            if here == 18:
                position[seat], jailed[seat] = 6, True
            elif here % 6 == 3:
                kind, value = events[0]
                events = events[1:] + events[:1]
                if kind == "go":
                    position[seat] = value
                else:
                    pay(seat, value if kind == "pay" else -value)
            elif here in owner:
                pay(seat, round(price[here] * rent), owner[here])
            elif cash[seat] > price[here]:
                pay(seat, price[here])
                owner[here] = seat
        if len(playing) <= 1:
            break
    decided = len(playing) == 1
  record:
    decided: flag
    lap: {kind: number, when: decided}
constants: {start_cash: 600}
dials:
  players: [2, 4]
  rent: [0.25, 0.6]
