description: Rooms open onto more rooms, dice explode, and gold gains interest.
model:
  rules: |
    def explode(sides):
        face = die(sides)
        return face + explode(sides) if face == sides else face

    def explore(depth):
        global gold, deepest
        deepest = max(deepest, depth)
        hero["hp"] -= max(0, ceil(sqrt(depth) * roll(2, 4, lowest=1)) - explode(armour))
        if hero["hp"] <= 0:
            return False
        gold = gold * 1.05 + log(1 + depth) * roll(depth, 6)
        if chance(exp(-depth / 2)):
            hero["pack"].append(die(["rope", "potion", "torch"]))
        if hero["hp"] < 5 and "potion" in hero["pack"]:
            hero["pack"].remove("potion")
            hero["hp"] += roll(2, 4)
        return depth == 5 or all(explore(depth + 1) for _ in range(die([0, 1, 1, 2, 2])))

    gold = deepest = 0
    survived = explore(1)
    haul = round(gold, 1)
  record:
    survived: flag
    deepest: 1..5
    haul: {kind: number, when: survived}
constants:
  hero: {hp: 10, pack: []}
dials:
  armour: [4, 8]
