description: Six guilds race for gold. Each must win about its share, with any number of players.
tables:
  guilds: {file: guilds.csv, key: name}
model:
  rules: |
    seats = shuffled(list(guilds))[:players]
    gold = [guilds[g].purse + sum(die(guilds[g].trade) for _ in range(8)) + die(40) for g in seats]
    best = die([seat for seat in range(players) if gold[seat] == max(gold)])
    won = {g: seat == best for seat, g in enumerate(seats)}
  record:
    won: {kind: flag, per: guild}
dials:
  players: 2..4
trials: 20000
targets:
  across: [players]
  want:
    won_lowest: {min: 1 / players - 0.06}
    won_highest: {max: 1 / players + 0.06}
