description: A party meets five of the monsters. Only the whole game has targets.
tables:
  monsters: {file: crypt.csv, key: name}
model:
  rules: |
    health, rounds = 46, 0
    for name in shuffled(list(monsters))[:5]:
        left = monsters[name].health
        while left > 0 and health > 0:
            left -= roll(2, 6)
            health -= die(monsters[name].bite)
            rounds += 1
    won = health > 0
  record: {won: flag, rounds: number}
trials: 20000
targets:
  want:
    won_rate: 0.8..0.9
    rounds_mean: {max: 14}
