"""How the answer differs between two tables. It can when no figure does, as targets are edited."""

from contextlib import suppress

from sweep.errors import UsageError
from sweep.stats.groups import Indexes
from sweep.views.diff.edits import ARROW
from sweep.views.rank.answer import Answer
from sweep.views.rank.ranking import rank_results
from sweep.views.results import Results


def answer_of(results: Results) -> Answer | None:
    with suppress(UsageError):  # it has no targets, or has lost a wanted column
        return Answer(rank_results(results))
    return None


def answer_changes(old: Results, new: Results, rows: Indexes) -> list[str]:
    """`rows` has the old row of each new one, or -1."""
    was, now, lines = answer_of(old), answer_of(new), []
    before, after = (one.headline if one else "There are no targets." for one in (was, now))
    if before != after:
        lines += [f"The answer was: {before}", f"It is now: {after}"]
    first, second = _leader(was), _leader(now)
    if turned := [name for name in second if first.get(name, second[name]) != second[name]]:
        turns = (f"{name} {first[name]} {ARROW} {second[name]}" for name in turned)
        lines.append(f"The leading setting changed: {'; '.join(turns)}.")
    if was and now:
        differs = (was.ranking.row_verdicts[rows] != now.ranking.row_verdicts) & (rows >= 0)
        if count := int(differs.sum()):
            lines.append(f"The verdict changed in {count:,} of {len(new):,} cells.")
    return lines


def _leader(answer: Answer | None) -> dict[str, str]:
    """Its fixed dials, and the values that its set-up table gives the others."""
    if answer is None or not answer.has_leader:
        return {}
    dials = {one.heading: ", ".join(one.texts) for one in answer.set_up[0]}
    return answer.setting | {name: dials[name] for name in answer.ranking.targets.adjust}
