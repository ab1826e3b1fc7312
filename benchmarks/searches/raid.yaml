description: One hero against a lair. Four narrow bands, with labels, fractions and idle dials.
model:
  rules: |
    hp = health
    gold = 0
    rooms = 0
    flasks = potions
    while hp > 0 and rooms < depth:
        rooms += 1
        foe = toughness + rooms // 3
        while foe > 0 and hp > 0:
            if chance(accuracy):
                foe -= roll(weapon[0], weapon[1]) * (2 if chance(crit) else 1)
            if foe > 0:
                hp -= max(0, die(bite) - (2 if style == "guard" else 0))
                foe -= style == "rage"
        if hp > 0:
            gold += die(loot) + (style == "sneak") * 2 + chance(luck / 100)
            if hp < 8 and flasks:
                flasks -= 1
                hp += 6
    won = hp > 0
    unhurt = hp > health / 2
  record: {won: flag, unhurt: flag, rooms: number, gold: number}
dials:
  health: 10..60
  depth: 3..12
  toughness: 3..14
  bite: 3..10
  potions: 0..4
  loot: 2..12
  accuracy: {from: 0.3, to: 0.95, step: 0.05}
  crit: {from: 0, to: 0.3, step: 0.01}
  luck: 0..9
  weapon: {options: {dagger: [1, 4], axe: [1, 12], sword: [2, 4], maul: [2, 6], bow: [1, 8]}}
  style: [guard, rage, sneak, plain]
  banner: [red, green, blue]
trials: 20000
search: {cells: 5000}
# The bands lie round health 34, depth 7, toughness 6, bite 6, potions 1, loot 9, accuracy 0.7,
# crit 0.12, luck 3, axe, sneak.
targets:
  want:
    won_rate: 68%..74%
    unhurt_rate: 13%..18%
    rooms_mean: 6.55..6.75
    gold_mean: 43.5..46
