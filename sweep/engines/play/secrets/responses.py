"""Kernels on subgames in sequence form: what play is worth, best responses, and learning."""

from sweep.engines.kernels.shared_memory import Floats, KernelRecord, Longs, record

# So that a player has beliefs where the others never go, each of their moves gets this share more.
TREMBLE = 1e-14
NEVER = 1e-10  # a move that a player's own play comes to less often is one that it never makes
TIE = 1e-12  # of the aim's size
DUST = 1e-5  # a learnt share below this is left over from the first rounds

# What a player does in `weigh`: as its shares say; its best; or it changes its shares to the best,
# everywhere or only where its own play never comes.
AS_IT_PLAYS, AT_BEST, CHANGING, MENDING = range(4)


@record
class Forest(KernelRecord):
    """Subgame r has the views and the leaves from its entry in these two, up to the next.

    A row of `pays` or `values` has `width` entries: one for each player, and then the aim's own.
    """

    first_views: Longs
    first_leaves: Longs
    players: int
    width: int
    size: float  # of the aim

    # By view. Each comes after the one that its `parents` move is in.
    owners: Longs
    parents: Longs
    firsts: Longs  # of its moves

    # By leaf.
    moves: Longs  # each player's last
    chances: Floats
    targets: Longs  # a root. The last row of `values` is for the ends, and holds zeros
    pays: Floats

    values: Floats  # by root

    # By move. Move 0 stands for none yet.
    shares: Floats
    plans: Floats  # the product of its player's shares, up to and with this one
    worths: Floats
    masses: Floats  # how often chance and the others come to it. `worths` are times that
    regrets: Floats
    sums: Floats


def plan(f: Forest, root: int, trembling: int) -> None:
    f.plans[0] = 1.0
    for view in range(f.first_views[root], f.first_views[root + 1]):
        for move in range(f.firsts[view], f.firsts[view + 1]):
            f.plans[move] = f.plans[f.parents[view]] * (f.shares[move] + trembling * TREMBLE)


def weigh(f: Forest, root: int, entry: int, how: int) -> float:
    """The subgame's value in this entry, as the others' `plans` have it."""
    low, high = f.first_views[root], f.first_views[root + 1]
    f.worths[0] = 0.0
    for move in range(f.firsts[low], f.firsts[high]):
        f.worths[move], f.masses[move] = 0.0, 0.0
    for leaf in range(f.first_leaves[root], f.first_leaves[root + 1]):
        mass, own = f.chances[leaf], 0
        for player in range(f.players):
            move = f.moves[leaf * f.players + player]
            own = move if player == entry else own
            mass *= 1.0 if player == entry else f.plans[move]
        later = f.values[f.targets[leaf] * f.width + entry]
        f.worths[own] += mass * (f.pays[leaf * f.width + entry] + later)
        f.masses[own] += mass
    for view in range(high - 1, low - 1, -1):
        if f.owners[view] == entry:
            f.worths[f.parents[view]] += worth_of(f, view, how)
            f.masses[f.parents[view]] += f.masses[f.firsts[view]]
    return f.worths[0]


def worth_of(f: Forest, view: int, how: int) -> float:
    first, last = f.firsts[view], f.firsts[view + 1]
    best, worth, ties = f.worths[first], 0.0, 0
    for move in range(first, last):
        best = max(best, f.worths[move])
    if how == CHANGING or (how == MENDING and f.plans[f.parents[view]] < NEVER):
        least = best - TIE * f.size * f.masses[first]
        for move in range(first, last):
            ties += 1 if f.worths[move] >= least else 0
        for move in range(first, last):
            f.shares[move] = 1.0 / ties if f.worths[move] >= least else 0.0
    for move in range(first, last):
        worth += f.shares[move] * f.worths[move]
    return best if how == AT_BEST else worth


def respond(f: Forest, root: int, player: int, how: int) -> None:
    plan(f, root, 1)
    weigh(f, root, player, how)


def evaluate(f: Forest, root: int, how: int) -> None:
    plan(f, root, 0)
    for entry in range(f.width):
        f.values[root * f.width + entry] = weigh(f, root, entry, how)


def learn(f: Forest, root: int, done: int, rounds: int) -> None:
    """CFR+ (Tammelin, 2014), with later rounds counting by their square. It leaves the average."""
    low, high = f.first_views[root], f.first_views[root + 1]
    for move in range(f.firsts[low], f.firsts[high] if not done else 0):
        f.regrets[move], f.sums[move] = 0.0, 0.0
    share_out(f, root, 0)
    for number in range(done + 1, done + rounds + 1):
        for player in range(f.players):
            plan(f, root, 0)
            weigh(f, root, player, AS_IT_PLAYS)
            for view in range(low, high):
                if f.owners[view] == player:
                    regret(f, view, float(number) * number)
            share_out(f, root, 0)
    share_out(f, root, 1)


def regret(f: Forest, view: int, weight: float) -> None:
    worth = worth_of(f, view, AS_IT_PLAYS)
    for move in range(f.firsts[view], f.firsts[view + 1]):
        if abs(f.worths[move] - worth) > TIE * f.size * f.masses[move]:
            f.regrets[move] = max(f.regrets[move] + f.worths[move] - worth, 0.0)
        f.sums[move] += weight * f.plans[move]


def share_out(f: Forest, root: int, average: int) -> None:
    """In proportion to the regrets, or to the sums; and evenly where there are none."""
    for view in range(f.first_views[root], f.first_views[root + 1]):
        first, last, least, total = f.firsts[view], f.firsts[view + 1], 0.0, 0.0
        for move in range(first, last if average else first):
            least += DUST * f.sums[move]
        for move in range(first, last):
            own = f.sums[move] if average else f.regrets[move]
            f.shares[move] = own if own > least else 0.0
            total += f.shares[move]
        for move in range(first, last):
            f.shares[move] = f.shares[move] / total if total > 0.0 else 1.0 / (last - first)
