"""A party fights through three rooms. Blows may poison or stun."""

import random
from abc import ABC, abstractmethod

VERBOSE = False
log = []


def say(message):
    log.append(message)
    if VERBOSE:
        print(log[-1])


def d(sides, n=1):
    return sum(random.randint(1, sides) for _ in range(n))


class Effect(ABC):
    def __init__(self, turns):
        self.turns = turns

    @abstractmethod
    def tick(self, target):
        """Act at the start of the target's turn."""


class Poison(Effect):
    def tick(self, target):
        target.hurt(d(4), source="poison")


class Stun(Effect):
    def tick(self, target):
        say("{} is stunned".format(target))


class Creature:
    count = 0

    def __init__(self, name, hp, ac=12, damage=(1, 6), **traits):
        Creature.count += 1
        self.name = name
        self.hp = self.max_hp = hp
        self.ac = ac
        self.damage = damage
        self.traits = traits
        self.effects = []

    def __str__(self):
        return f"{self.name} ({self.hp}/{self.max_hp})"

    @property
    def alive(self):
        return self.hp > 0

    @classmethod
    def from_dict(cls, stats):
        return cls(**stats)

    def hurt(self, amount, source=None):
        self.hp = max(0, self.hp - amount)
        say(f"{self} takes {amount:>2} from {source or 'a blow'}, {self.hp / self.max_hp:.0%} left")

    def upkeep(self):
        stunned = any(isinstance(e, Stun) for e in self.effects)
        for effect in self.effects:
            effect.tick(self)
            effect.turns -= 1
        self.effects[:] = [e for e in self.effects if e.turns > 0]
        return self.alive and not stunned

    def act(self, friends, foes):
        target = min(foes, key=lambda c: (c.hp, c.name))
        if (natural := d(20)) == 1 or natural + self.traits.get("bonus", 3) < target.ac:
            say("%s misses %s" % (self.name, target.name))
            return
        n, sides = self.damage
        target.hurt(d(sides, n * (2 if natural == 20 else 1)), self.name)
        if "inflicts" in self.traits and random.random() < 0.3:
            target.effects.append(self.traits["inflicts"](turns=2))


class Cleric(Creature):
    def __init__(self, *args, spells=2, **kwargs):
        super().__init__(*args, **kwargs)
        self.spells = spells

    def act(self, friends, foes):
        wounded = next((f for f in friends if f.hp < f.max_hp / 2), None)
        if wounded and self.spells:
            self.spells -= 1
            wounded.hp = min(wounded.max_hp, wounded.hp + d(8) + 2)
            wounded.effects.clear()
        else:
            super().act(friends, foes)


BESTIARY = {
    "rat": {"name": "Rat", "hp": 4, "ac": 10, "damage": (1, 4)},
    "spider": dict(name="Spider", hp=9, inflicts=Poison),
    "ogre": dict(name="Ogre", hp=22, ac=11, damage=(2, 6), bonus=5, inflicts=Stun),
}


def fight(party, monsters):
    order = sorted(party + monsters, key=lambda c: d(20), reverse=True)
    rounds = 0
    while any(c.alive for c in party) and any(c.alive for c in monsters):
        rounds += 1
        say("-" * 10 + " round " + str(rounds))
        for creature in filter(lambda c: c.alive, order):
            friends, foes = (party, monsters) if creature in party else (monsters, party)
            foes = [c for c in foes if c.alive]
            if foes and creature.upkeep():
                creature.act([c for c in friends if c.alive], foes)
    say("Standing: " + ", ".join(map(str, (c for c in order if c.alive))))
    return rounds


party = [Creature("Fighter", 24, 16, (1, 10), bonus=5), Cleric("Cleric", 18, ac=14, spells=spells)]
total_rounds = 0
for room in (["rat"] * 3, ["spider", "rat"], ["ogre", "spider"]):
    total_rounds += fight(party, [Creature.from_dict(BESTIARY[kind]) for kind in room])
    if not any(hero.alive for hero in party):
        cleared = False
        break
else:
    cleared = True
lines = len(log)
met = Creature.count
