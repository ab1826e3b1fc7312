description: Push your luck with six dice. When should a player bank?
model:
  rules: |
    def score(dice):
        if dice == [1, 2, 3, 4, 5, 6]:
            return 1500, 6
        counts = {}
        for face in dice:
            counts[face] = counts.get(face, 0) + 1
        points = used = 0
        for face, n in counts.items():
            if n >= 3:
                points += (1000 if face == 1 else face * 100) * 2 ** (n - 3)
                used += n
            elif face in (1, 5):
                points += n * {1: 100, 5: 50}[face]
                used += n
        return points, used

    banked = turns = farkles = 0
    while banked < 2000:
        turns += 1
        left, pot = 6, 0
        while pot < bank_at:
            points, used = score(pool(left, 6))
            if not points:
                farkles += 1
                break
            pot += points
            left = left - used or 6
        else:
            banked += pot
    farkle_share = farkles / turns
  record: {turns: number, farkle_share: number}
dials:
  bank_at: [300, 500]
