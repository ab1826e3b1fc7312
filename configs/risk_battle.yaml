# yaml-language-server: $schema=schema.json
# johannesbader.ch gives 76.9% for 5 attackers against 3.
description: A Risk battle fought to the end. Attackers counts only the armies that may attack.

model:
  rules: |
    a, d = attackers, defenders
    while a > 0 and d > 0:
        # pool() is sorted, so this pairs the highest dice, then the next. Ties go to the defender.
        for hit, block in zip(reversed(pool(min(a, 3), 6)), reversed(pool(min(d, 2), 6))):
            if hit > block:
                d -= 1
            else:
                a -= 1
    conquered = d == 0
  record:
    conquered: flag

dials:
  attackers: 1..10
  defenders: 1..10

method: auto
trials: 100000  # with --method sample
