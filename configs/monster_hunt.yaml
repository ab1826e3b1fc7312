# yaml-language-server: $schema=schema.json
description: >
  A Python model with classes and a helper module. Heroes fight one monster together.
  How much health should it have for each size of party?

model:
  # FILE:FUNCTION, beside this config. The function gets the dials and constants that it names.
  python: monster_hunt.py:play
  record:
    won: flag
    rounds: number
    survivors: {kind: number, when: won}  # counted only in the games that the heroes won

constants:
  hero_health: 8
  monster_cards: {bite: 4, lash: 2, rest: 2}

dials:
  heroes: 2..4
  monster_health: {from: 15, to: 65, step: 5}

trials: 2000
seed: 1

targets:
  want:
    won_rate: {min: 0.55, max: 0.8}
  across: [heroes]
  adjust: [monster_health]

# Watch a narrow win:
#   sweep trace configs/monster_hunt.yaml --set heroes=3 --set monster_health=35 --where "survivors == 1"
