# yaml-language-server: $schema=schema.json
description: Draw chips until the white ones reach your nerve. More than 7 in white explodes the pot.

model:
  rules: |
    bag = Bag(chips)  # white chips are negative
    white = 0
    spaces = 0
    while white < nerve and len(bag) > 0:
        chip = bag.draw()
        spaces += abs(chip)
        if chip < 0:
            white -= chip
    exploded = white > 7
  record:
    spaces: number
    exploded: flag

dials:
  chips:
    options:  # named bags, as chip: count
      starter: {-1: 4, -2: 2, -3: 1, 1: 2}
      upgraded: {-1: 4, -2: 2, -3: 1, 1: 5, 2: 2, 4: 1}
  nerve: 5..8  # the player stops at this much white

method: auto
trials: 100000  # with --method sample
