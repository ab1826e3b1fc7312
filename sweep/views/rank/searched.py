"""What can truly be said of a ranking when most of the grid was never played."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sweep.config.config import LEVEL
from sweep.config.space.offers import ends
from sweep.model.cells import Column
from sweep.runner.notes.summary import counted, coverage
from sweep.stats.groups import Indexes
from sweep.targets.agreement import NO_CELL
from sweep.targets.bands import MEETS, z_among
from sweep.targets.settings import sharing
from sweep.views.digits import assignments, figure, label
from sweep.views.rank.ranking import Ranking
from sweep.views.terminal.layout import Field

MISS_DIGITS = 2
# What holds the search back is judged from this many of the best settings.
NEAREST = 10
LISTED_LABELS = 6
MAX_RANGES = 60


@dataclass(frozen=True)
class DialSpan:
    """The values that one dial takes. For numbers, `marks` places them among all those played.

    They are the lowest, the highest and the leader's, as percentages.
    """

    dial: str
    case: str
    found: str
    played: str
    marks: tuple[float, float, float] | None


@dataclass(frozen=True)
class Ranges:
    title: str
    spans: list[DialSpan]

    @property
    def fields(self) -> tuple[list[Field], list[Field]]:
        spans = self.spans
        keys = [Field("dial", [span.dial for span in spans], right=False)]
        if any(span.case for span in spans):
            keys.append(Field("for", [span.case for span in spans], right=False))
        return keys, [
            Field("takes", [span.found for span in spans], right=False),
            Field("tried", [span.played for span in spans], right=False),
        ]


def headline(ranking: Ranking, everywhere: str) -> str:
    worst = ranking.worst[0]
    if not np.isfinite(ranking.misses[0]).any():
        return "No setting can be ranked: every cell played failed, or lacks a wanted figure."
    if np.isinf(worst):
        return f"No setting that was played has figures{everywhere}. This one comes nearest."
    if worst > 0:
        verb = "meets" if ranking.least.min() > 0 else "seems to meet"
        nearest = f"The nearest misses by {figure(worst, MISS_DIGITS)}."
        return f"No setting that was played {verb} the targets{everywhere}. {nearest}"
    places, sure = _working(ranking)
    verb = "meet" + "s" * (len(places) == 1) if sure else f"seem{'s' * (len(places) == 1)} to meet"
    found = f"The search found {counted(len(places), 'setting')} that {verb} the targets"
    if places[0]:
        return f"{found}{everywhere}. Another ranks first, and seems to meet them."
    return f"{found}{everywhere}." + " This one ranks first." * (len(places) > 1)


def notes(ranking: Ranking) -> Iterator[str]:
    results, config = ranking.results, ranking.results.config
    assert config.search
    whole = config.search.counted and len(config.cells) == config.search.grid
    if 0 < ranking.worst[0] < np.inf:
        yield from _obstacles(ranking)
    seen = f"The search played {coverage(config)}"
    if whole:
        yield f"{seen}."
    elif ranking.worst[0] > 0:
        yield f"{seen}, so a setting that works may lie among the rest. --search N plays more."
    else:
        yield f"{seen}, so there may be better settings."
    if (ranking.rows[0] == NO_CELL).any() and ranking.targets is not config.targets:
        yield "A search plays every case of a setting only if it is run with these targets."
    if results.sampled.any() and len(config.cells) > 1:
        z = figure(z_among(len(config.cells)), 2)
        yield (
            "The best of many cells is partly the luckiest, so a verdict here needs "
            f"{z} standard errors, and not the 2 of a 95% interval."
        )
    rows = ranking.rows[0][ranking.rows[0] != NO_CELL]
    if "trials" in results.source.types and not config.precision:
        trials = results.numbers("trials")[rows]
        if (few := trials[(trials > 0) & (trials < config.trials)]).size:
            yield (
                f"This setting has cells with only {counted(int(few.min()), 'trial')}, as the "
                "search had other leaders. To give it all its trials, run with these targets."
            )


def ranges(ranking: Ranking) -> Ranges | None:
    """The dials among the settings that work, if there are several."""
    places, sure = _working(ranking)
    if len(places) < 2:
        return None
    dials, spans = ranking.results.cells.dials, []
    for name in [*ranking.fixed, *ranking.targets.adjust]:
        for case, words in _followed(ranking, name) if len(dials[name].values) > 1 else ():
            spans.append(_span(name, words, dials[name], ranking.rows[places, case]))
    title = f"Among the {len(places):,} settings that {'work' if sure else 'seem to work'}"
    return Ranges(title, spans[:MAX_RANGES])


def _working(ranking: Ranking) -> tuple[Indexes, bool]:
    """The places of the settings that surely meet the targets or, if none does, that seem to."""
    sure = np.flatnonzero(ranking.verdicts.max(axis=1) == MEETS)
    return (sure, True) if len(sure) else (np.flatnonzero(ranking.worst == 0), False)


def _followed(ranking: Ranking, dial: str) -> Iterator[tuple[int, str]]:
    """A case for each value of what the dial follows, and that value in words."""
    targets, cells = ranking.targets, ranking.results.cells
    across = {name: cells.dials[name].codes[ranking.cases] for name in targets.across}
    groups = sharing(targets, dial, ranking.levels, across)
    names = targets.follows.get(dial, (LEVEL, *across)) if dial in targets.adjust else ()
    for case in np.unique(groups, return_index=True)[1].tolist():
        yield case, _case_name(ranking, case, names)


def _case_name(ranking: Ranking, case: int, names: tuple[str, ...]) -> str:
    values = ranking.results.cells.setting(ranking.cases[case])
    level = [label(name) for name in ranking.level_names[case : case + 1] if LEVEL in names]
    across = assignments({name: values[name] for name in ranking.targets.across if name in names})
    return ", ".join(filter(None, [*level, across]))


def _span(name: str, case: str, column: Column, rows: Indexes) -> DialSpan:
    taken = [column.shown[code] for code in np.unique(column.codes[rows]).tolist()]
    if isinstance(taken[0], str | bool):
        listed = ", ".join(map(label, taken[:LISTED_LABELS])) + ", ..." * (
            len(taken) > LISTED_LABELS
        )
        return DialSpan(name, case, listed, counted(len(column.shown), "value"), None)
    first, last = min(column.values), max(column.values)
    marks = min(taken), max(taken), column.shown[column.codes[rows[0]]]
    low, high, leader = (round(100 * (end - first) / (last - first or 1), 1) for end in marks)
    return DialSpan(name, case, _range(*marks[:2]), _range(first, last), (low, high, leader))


def _range(low: object, high: object) -> str:
    return label(low) if low == high else f"{label(low)}..{label(high)}"


def _obstacles(ranking: Ranking) -> Iterator[str]:
    """The target that the nearest settings miss by most, and the dials that they exhaust."""
    rows = ranking.rows[:NEAREST][np.isfinite(ranking.worst[:NEAREST])]
    totals: defaultdict[tuple[str, int, bool], float] = defaultdict(float)
    for case, level in enumerate(ranking.levels.tolist()):
        for band in ranking.level_bands[level]:
            taken = rows[:, case]
            misses, over = band.miss(band.value)[taken], band.value[taken] > band.ceiling[taken]
            for side in (False, True):
                totals[band.want.column, case, side] += misses[over == side].sum()
    columns = ranking.targets.columns
    column = max(columns, key=lambda name: sum(v for k, v in totals.items() if k[0] == name))
    _, case, above = max((key for key in totals if key[0] == column), key=totals.__getitem__)
    where = _case_name(ranking, case, (LEVEL, *ranking.targets.across))
    yield (
        f"The hardest target was {label(column)}: the nearest settings leave it too "
        f"{'high' if above else 'low'}{where and f', above all for {where}'}."
    )
    if limits := list(_at_ends(ranking)):
        yield f"At the end of its range, so a wider one may help: {'; '.join(limits)}."


def _at_ends(ranking: Ranking) -> Iterator[str]:
    """The leader's dials that have their least or their greatest value."""
    results = ranking.results
    assert results.config.search
    dials = {dial.name: dial for dial in results.config.search.space.dials}
    for name in [*ranking.fixed, *ranking.targets.adjust]:
        found = []
        for case, words in _followed(ranking, name):
            inputs = results.cells.inputs(ranking.rows[0, case])
            low, high = ends(dials[name], inputs) or (None, None)
            if low != high and inputs[name] in (low, high):
                end = "lowest" if inputs[name] == low else "highest"
                found.append(f"{name} = {label(inputs[name])}{words and f' for {words}'} ({end})")
        yield from found[:LISTED_LABELS]
