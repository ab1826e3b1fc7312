description: A co-operative game on a grid. Fire spreads; the crew puts it out.
model:
  rules: |
    def neighbours(cell):
        x, y = cell
        steps = [(1, 0), (-1, 0), (0, 1), (0, -1)]
        return [(x + dx, y + dy) for dx, dy in steps if 0 <= x + dx < side and 0 <= y + dy < side]

    def distance(a, b):
        return sum(abs(p - q) for p, q in zip(a, b))

    trees = [[2] * side for _ in range(side)]
    burning = {(randint(0, side - 1), randint(0, side - 1)) for _ in range(3)}
    crew = (0, 0)
    while burning:
        crew = min(burning, key=lambda cell: distance(cell, crew))
        burning -= {crew}
        caught = set()
        for x, y in burning:
            trees[y][x] -= 1
            caught |= {n for n in neighbours((x, y)) if chance(spread)}
        burning = {(x, y) for x, y in burning | caught if trees[y][x] > 0}
    saved = sum(t > 0 for row in trees for t in row) / side**2
    won = saved >= 0.75
  record: {saved: number, won: flag}
constants: {side: 5}
dials:
  spread: [0.1, 0.3]
