description: Cross numbers off from left to right, in four colours.
model:
  rules: |
    rows = {colour: [] for colour in colours}
    misses = 0
    while misses < 4 and not any(row and row[-1] == 12 for row in rows.values()):
        white = die(6)
        options = []
        for colour in colours:
            number = white + die(6)
            last = rows[colour][-1] if rows[colour] else 1
            if 0 < number - last <= patience:
                options.append((number - last, colour, number))
        if options:
            options.sort()
            _, colour, number = options[0]
            rows[colour].append(number)
        else:
            misses += 1
    score = sum(len(r) * (len(r) + 1) // 2 for r in rows.values()) - 5 * misses
    best_row = max(rows, key=lambda c: len(rows[c]))
  record:
    score: number
    best_row: [red, yellow, green, blue]
constants:
  colours: [red, yellow, green, blue]
dials:
  patience: 2..4
