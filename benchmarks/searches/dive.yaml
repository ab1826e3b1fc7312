description: Push your luck for treasure, at three levels and four player counts.
model:
  rules: |
    air = tank
    banked = 0
    turns = 0
    while air > 0 and banked < goal:
        turns += 1
        for _ in range(players):
            haul = 0
            while haul < nerve:
                if chance(risk):
                    haul = -1
                    break
                haul += die(sides) + (die(20) == 20) * pearl
            if haul < 0:
                air -= leak
            else:
                banked += haul
        air -= 1 if tide == "slack" else die(2) if tide == "ebb" else die(3)
    won = banked >= goal
  record: {won: flag, turns: number}
dials:
  players: 1..4
  goal: {from: 10, to: 300, step: 5}
  tank: 5..40
  nerve: 3..15
  sides: [4, 6, 8, 10, 12]
  risk: {from: 0.05, to: 0.45, step: 0.025}
  leak: 0..3
  pearl: 0..3
  tide: [slack, ebb, flood]
trials: 20000
search: {cells: 5000}
# The bands lie round a goal of 45 a player, tanks of 17, 14 and 11, nerve 7, sides 8, risk 0.2,
# leak 0, pearl 1, ebb.
targets:
  want:
    turns_mean: 6.8..8.6
  levels:
    easy: {won_rate: {min: 88%}}
    normal: {won_rate: 74%..90%}
    hard: {won_rate: 41%..52%}
  across: [players]
  adjust: {goal: players, tank: level}
