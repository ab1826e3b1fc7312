# yaml-language-server: $schema=schema.json
description: Gloomhaven's attack modifiers, reshuffled after a miss or a double. What does one more card do to a scenario?

model:
  rules: |
    deck = Bag(cards)
    total = 0
    misses = 0
    for _ in range(attacks):
        card = deck.draw()
        if card == "miss":
            misses += 1
        else:
            total += 2 * strength if card == "double" else max(0, strength + card)
        if card in ("miss", "double"):
            deck = Bag(cards)  # reshuffle
    damage = total / attacks
  record:
    damage: number  # for each attack
    misses: number

constants:
  strength: 3

dials:
  cards:
    options:  # named decks, as card: count
      base: {miss: 1, double: 1, -2: 1, -1: 5, 0: 6, 1: 5, 2: 1}
      plus_two: {miss: 1, double: 1, -2: 1, -1: 5, 0: 6, 1: 5, 2: 2}
  attacks: [10, 30]

method: auto  # a cell with too many states is sampled, and its `method` column says so
trials: 100000
