description: Spend exactly 30 points on a fighter, for three foes. 1 spread in 450 adds up.
model:
  rules: |
    hp = 10 + 3 * vigour
    life, hit, harm, plate = foe
    rounds = 0
    while hp > 0 and life > 0 and rounds < 40:
        rounds += 1
        for _ in range(1 + chance(speed / 20)):
            if die(20) + aim >= 13:
                life -= max(0, die(6) + might - max(0, plate - pierce))
        if life > 0 and die(20) + hit >= 10 + dodge:
            hp -= max(1, die(harm) - armour)
        hp += chance(charm / 200)
    won = life <= 0
  record: {won: flag, rounds: number}
dials:
  foe: {options: {swarm: [70, 9, 4, 0], knight: [32, 4, 10, 5], giant: [60, -1, 20, 1]}}
  vigour: 0..15
  might: 0..15
  aim: 0..15
  speed: 0..15
  dodge: 0..15
  armour: 0..15
  pierce: 0..15
  charm: 0..15
require:
  - vigour + might + aim + speed + dodge + armour + pierce + charm == 30
trials: 20000
search: {cells: 5000}
constants:
  chances: {swarm: 0.93, knight: 0.55, giant: 0.32}
  lengths: {swarm: 13, knight: 8.6, giant: 7.8}
# The bands lie round vigour 6, might 4, aim 5, speed 3, dodge 2, armour 1, pierce 2, charm 7.
targets:
  want:
    won_rate: {min: "chances[foe_name] - 0.04", max: "chances[foe_name] + 0.04"}
    rounds_mean: {min: "lengths[foe_name] - 0.5", max: "lengths[foe_name] + 0.5"}
  across: [foe]
