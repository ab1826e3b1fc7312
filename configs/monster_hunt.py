"""One fight. Each round the heroes strike, and then the monster plays a card."""

# Modules beside this file can be imported, and are stored in the table with it.
from monster_hunt_pieces import Hero, Monster


def play(rng, heroes, hero_health, monster_health, monster_cards):
    """`rng` has the dice and bags; the other parameters are dials and constants, by name."""
    party = [Hero(f"hero {seat + 1}", hero_health) for seat in range(heroes)]
    monster = Monster(rng, monster_health, monster_cards)
    rounds = 0
    while party:
        rounds += 1
        for hero in party:
            monster.health -= hero.strike(rng)
        if monster.health <= 0:
            break
        monster.act(party)
        party = [hero for hero in party if hero.health > 0]
        # Prints are heard only under `sweep trace`.
        print(f"round {rounds}: monster {monster.health}, heroes {[h.health for h in party]}")
    return {"won": bool(party), "rounds": rounds, "survivors": len(party)}
