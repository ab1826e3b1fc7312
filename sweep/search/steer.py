"""A whole search towards a config's targets."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from sweep.chance.draws import Draws
from sweep.config.sparse.sampling import CellSampler
from sweep.search.climbers import Climbers
from sweep.search.played import Played
from sweep.search.racing import race

# The race for first place may play this share of the trials so far, or fill this many cells.
RACE_SHARE, RACE_CELLS = 0.25, 40


class Standing(NamedTuple):
    """The least worst miss so far, and how many settings surely meet the targets."""

    worst: float = inf
    found: int = 0
    racing: bool = False


def steer(played: Played) -> Iterator[Standing]:
    """Yields after each round of play. A grid that fits the budget is played whole."""
    config, standing, most_trials = played.config, Standing(), inf
    assert config.search
    if config.search.grid <= played.budget:
        sampler = CellSampler(played.source.lattice, Draws(config.seed, "cells"))
        played.ask(sampler.distinct(played.budget))
        played.flush()
    else:
        climbers = Climbers(played)
        for _ in climbers.rounds():
            yield (standing := Standing(climbers.leaders.worst, len(climbers.found)))
        most_trials = max(RACE_SHARE * int(played.trials.sum()), RACE_CELLS * config.trials)
    for _ in race(played, most_trials):
        yield standing._replace(racing=True)
