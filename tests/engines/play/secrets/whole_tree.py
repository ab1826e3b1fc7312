"""Random small games with secrets, and a solver that shares nothing with sweep's.

It runs the rules on plain CPython along every path, merges nothing, and keeps what each seat has
seen as a list.
"""

import random
from collections import Counter, defaultdict
from fractions import Fraction

import highspy

NAMES = "abc"


def generated(seed, seats=2, shown=False):
    """With `shown`, all see every roll and every choice."""
    rng = random.Random(seed)

    def statement():
        name, other, seat = rng.choice(NAMES), rng.choice(NAMES), rng.randrange(seats)
        options = rng.choice(["[0, 1]", "[1, 0]", f"[2, {other} % 2]"])
        secret = not shown and rng.random() < 0.5
        roll = rng.choice(["die([0, 1])", "die([0, 1, 1])", f"(die([0, 1]) + {other}) % 3"])
        pays = [rng.randint(-3, 3) for _ in range(9)]
        return rng.choice(
            [f"{name} = reveal({roll})" if shown else f"{name} = {roll}"] * 2
            + [f"{name} = choose({options}, {seat}, secret={secret})".replace(", secret=False", "")]
            * 3
            + [f"x += {pays}[3 * {name} + {other}]"] * 2
            + [f"reveal({name}, to={seat})", f"reveal({name} > {other})", f"reveal({name})"]
            + [f"{name} = choose(reveal({options}), {seat})", f"{name} = {other} = 0"]
        )

    lines = ["a, b, c, x = 0, 1, 0, 0", "reveal(None)", f"b = {'reveal' * shown}(die([0, 1]))"]
    for _ in range(10):
        test = f"if {rng.choice(NAMES)} == {rng.randrange(2)}: " * (rng.random() < 0.3)
        lines.append(test + statement())
    lines += [f"c = choose([0, 1], {seats - 1})"]
    lines += [f"x += {[rng.randint(-3, 3) for _ in range(27)]}[9 * a + 3 * b + c]"]
    return "\n".join(lines)


class Fork(Exception):
    pass


def leaves(rules):
    """Each end's chance, `x`, and each seat's moves. A move is what it had seen, and its option."""
    code, waiting = compile(rules, "rules", "exec"), [()]
    while waiting:
        path = waiting.pop()
        try:
            yield played(code, list(reversed(path)))
        except Fork as fork:
            waiting += [(*path, n) for n in range(fork.args[0])]


def played(code, script):
    seen, moves, chance = ([], []), ([], []), Fraction(1)

    def pick(items):
        if not script:
            raise Fork(len(items))
        return items[script.pop()]

    def die(faces):
        nonlocal chance
        chance /= len(faces)
        return pick(faces)

    def reveal(value, to=None):
        for seat in range(2) if to is None else [to]:
            seen[seat].append((to, repr(int(value) if isinstance(value, bool) else value)))
        return value

    def choose(options, seat, secret=False):
        seen[seat].append(frozenset(options))
        moves[seat].append((tuple(seen[seat]), option := pick(options)))
        for other in [seat] if secret else range(2):
            seen[other].append(("took", seat, secret, option))
        return option

    exec(code, names := {"die": die, "reveal": reveal, "choose": choose})
    return chance, names["x"], moves


def value(rules):
    """The most of `x` that seat 0 can be sure of, against seat 1."""
    highs = highspy.Highs()
    highs.silent()
    plans = defaultdict(lambda: highs.addVariable(0, 1))
    worths = defaultdict(lambda: highs.addVariable(-1000, 1000))
    views, pays, gets = ({}, {}), Counter(), defaultdict(list)
    for chance, x, moves in leaves(rules):
        for seat, own in enumerate(moves):
            for before, move in zip([None, *own], own, strict=False):
                views[seat].setdefault(move[0], (before, set()))[1].add(move)
        mine, theirs = (own[-1] if own else None for own in moves)
        pays[mine, theirs] += chance * x
    for (mine, theirs), pay in pays.items():
        gets[theirs].append(float(pay) * plans[mine])
    highs.addConstr(plans[None] == 1)
    for before, moves in views[0].values():
        highs.addConstr(sum(plans[move] for move in moves) == plans[before])
    for view, (before, _) in views[1].items():
        gets[before].append(worths[view])
    for move, terms in gets.items():
        highs.addConstr(sum(terms) >= worths[move and move[0]])
    highs.maximize(worths[None])
    return highs.val(worths[None])
