"""How the answer differs between two tables. It can when no figure does, as targets are edited."""

from contextlib import suppress

from sweep.errors import UsageError
from sweep.stats.groups import Indexes
from sweep.views.digits import assignments
from sweep.views.rank.answer import Answer
from sweep.views.rank.ranking import rank_results
from sweep.views.results import Results


def answer_of(results: Results) -> Answer | None:
    with suppress(UsageError):  # it has no targets, or has lost a wanted column
        return Answer(rank_results(results))
    return None


def in_brief(answer: Answer | None) -> str:
    """The headline, and the leader's dials."""
    if answer is None or not answer.has_leader:
        return answer.headline if answer else "There are no targets."
    adjusted = answer.ranking.targets.adjust
    dials = {one.heading: " / ".join(one.texts) for one in answer.set_up[0]}
    setting = assignments(answer.setting | {name: dials[name] for name in adjusted})
    return f"{answer.headline} {setting}".strip()


def answer_changes(old: Results, new: Results, rows: Indexes) -> list[str]:
    """`rows` has the old row of each new one, or -1."""
    was, now, lines = answer_of(old), answer_of(new), []
    if in_brief(was) != in_brief(now):
        lines += [f"The answer was: {in_brief(was)}", f"It is now: {in_brief(now)}"]
    if was and now:
        differs = (was.ranking.row_verdicts[rows] != now.ranking.row_verdicts) & (rows >= 0)
        if count := int(differs.sum()):
            lines.append(f"The verdict changed in {count:,} of {len(new):,} cells.")
    return lines
