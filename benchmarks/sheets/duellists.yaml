description: Two heroes trade blows. More power is stronger, and so is more health.
tables:
  heroes: {file: duellists.csv, key: name}
model:
  rules: |
    pair = shuffled(list(heroes))[:2]
    health = [heroes[name].health for name in pair]
    turn = 0
    while min(health) > 0:
        if chance(0.6):
            health[1 - turn] -= die(heroes[pair[turn]].power)
        turn = 1 - turn
    won = {name: health[seat] > 0 for seat, name in enumerate(pair)}
  record:
    won: {kind: flag, per: hero}
trials: 100000
targets:
  want:
    won_lowest: {min: 0.42}
    won_highest: {max: 0.58}
