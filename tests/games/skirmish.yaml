description: Two warbands fight to the end.
model:
  rules: |
    def muster(names, side):
        band = []
        for name in names:
            unit = dict(profiles[name])
            unit["name"] = name
            unit["side"] = side
            band.append(unit)
        return band

    def attack(unit, target, bonus=0):
        faces = pool(unit["dice"], ["miss", "miss", 1, 1, 2, "crit"])
        hits = sum(f for f in faces if f not in ("miss", "crit")) + 3 * faces.count("crit")
        if "shield" in target["traits"] and chance(1 / 3):
            hits -= 1
        target["hp"] -= max(0, hits + bonus)

    units = muster(["knight", "archer"], "heroes") + muster(["goblin"] * goblins, "horde")
    rounds = 0
    winner = None
    while winner is None:
        rounds += 1
        for unit in sorted(units, key=lambda u: u["speed"] + die(4), reverse=True):
            if unit["hp"] <= 0:
                continue
            foes = [u for u in units if u["side"] != unit["side"]]
            target = min(foes, key=lambda u: u["hp"])
            attack(unit, target, bonus=rounds == 1 and unit["name"] == "archer")
            if target["hp"] <= 0:
                units.remove(target)
            if len({u["side"] for u in units}) == 1:
                winner = unit["side"]
                break
    heroes_won = winner == "heroes"
    survivors = len(units)
  record:
    winner: [heroes, horde]
    survivors: {kind: 1..2, when: heroes_won}
constants:
  profiles:
    knight: {hp: 12, dice: 3, speed: 1, traits: [shield]}
    archer: {hp: 6, dice: 2, speed: 3, traits: []}
    goblin: {hp: 3, dice: 1, speed: 2.5, traits: [sneaky]}
dials:
  goblins: [4, 6]
