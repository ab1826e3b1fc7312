"""The comparison of two tables, as rows and as words. It touches no file or terminal."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from sweep.runner.notes.summary import counted
from sweep.runner.session import Options
from sweep.stats.bins import places_in_runs
from sweep.stats.groups import Indexes
from sweep.table import arrays
from sweep.table.trial_rows import unused
from sweep.views.diff.answers import answer_changes
from sweep.views.diff.edits import edits, listed
from sweep.views.diff.movement import Comparison
from sweep.views.diff.pairing import PairedRows, Watch, shared_rows
from sweep.views.digits import estimate, label
from sweep.views.results import Results
from sweep.views.terminal.layout import Field, lay_out

SHOWN_MOVES = 20
SHOWN_COLUMNS = 6


class Diff:
    """Making one replays the cells that share trials. It needs neither table afterwards."""

    def __init__(
        self,
        old: Results,
        new: Results,
        options: Options | None = None,
        watch: Watch = lambda *_: None,
    ) -> None:
        rows = shared_rows(old, new)
        pairs = PairedRows(old, new, rows, options or Options(), watch)
        self._comparison = Comparison(old, new, rows, pairs)
        self._dials = {name: new.column(name) for name in new.dials}
        self.moves, self.edits = self._comparison.moves(), listed(edits(old, new))
        self.answers = answer_changes(old, new, rows)
        self.dials = len(self._dials)  # so many of `fields` come before the figure's name
        self.real = self.moves.real()
        self.notes = [*_cell_notes(old, new, rows), *self._figure_notes(pairs)]

    def table(self) -> pa.Table:
        """A row for each shared cell and figure. Only figures with `per` bring a `key` column."""
        moves = self.moves
        own = {"column": arrays.texts(self._comparison.columns, moves.column)}
        if any(self._comparison.pers):
            own["key"] = pa.array(moves.key, pa.string())
        numbers = {"old": moves.old, "new": moves.new, "change": moves.change}
        numbers |= {"change_lo": moves.low, "change_hi": moves.high}
        own |= {name: arrays.numbers(x, ~np.isnan(x)) for name, x in numbers.items()}
        own["real"] = arrays.numbers(self.real)
        dials = {name: dial.take(arrays.numbers(moves.row)) for name, dial in self._dials.items()}
        return pa.table(dials | {unused(name, dials): column for name, column in own.items()})

    def summary(self, width: int) -> list[str]:
        """What was edited, and what really moved."""
        lines = ["No edit: the two have the same rules, sheets and settings."]
        if self.edits:
            lines = ["What changed", *(f"  {line}" for line in self.edits)]
        lines += [*[""] * bool(self.answers), *self.answers, "", self.verdict()]
        if len(self._shown):
            lines += [f"  {line}" for line in lay_out(*self.fields(), width - 2)]
        if self.unshown:
            lines.append(f"  and {self.unshown:,} more; --out FILE has them all")
        return [*lines, *[""] * bool(self.notes), *self.notes]

    @property
    def unshown(self) -> int:
        """How many real moves `fields` leaves out."""
        return int(self.real.sum()) - len(self._shown)

    def gist(self) -> str:
        """The verdict in a few words."""
        if np.isnan(self.moves.change).all():
            return "Nothing to compare"
        if real := int(self.real.sum()):
            return f"{counted(real, 'figure')} really moved"
        subject = "No figure" if self.answers else "Nothing"
        return f"{subject} {'really ' * bool(self.moves.beyond_rounding.any())}moved"

    def verdict(self) -> str:
        count, real = int((~np.isnan(self.moves.change)).sum()), int(self.real.sum())
        figures = counted(count, "figure")
        if not count:
            return f"{self.gist()}: the two tables share no cell with a figure in both."
        if real:
            return f"What really moved, largest first: {real:,} of {figures}"
        some = self.moves.beyond_rounding.any()
        why = "chance explains every difference" if some else "no difference"
        return f"{self.gist()}: {figures} compared, and {why}."

    @cached_property
    def _shown(self) -> Indexes:
        """The largest real moves. Columns take turns, so that one with many keys hides no other."""
        real = np.flatnonzero(self.real)
        column, size = self.moves.column[real], self.moves.size[real]
        by_column = np.lexsort((-size, column))
        turn = places_in_runs(np.bincount(column))
        chosen = by_column[np.lexsort((-size[by_column], turn))[:SHOWN_MOVES]]
        shown: Indexes = real[chosen[np.argsort(-size[chosen], kind="stable")]]
        return shown

    def fields(self) -> tuple[list[Field], list[Field]]:
        """The largest real moves: which figure each is, then its old, its new and its change."""
        moves, at, pers = self.moves, self._shown, self._comparison.pers
        rows, columns = moves.row[at].tolist(), moves.column[at].tolist()
        keys = [
            Field(label(name), [label(dial[row].as_py()) for row in rows], right=False)
            for name, dial in self._dials.items()
        ]
        keys.append(Field("figure", [label(self._comparison.columns[c]) for c in columns], False))
        for per in dict.fromkeys(filter(None, (pers[c] for c in columns))):
            own = zip(columns, moves.key[at], strict=True)
            keys.append(Field(per, [label(key) if pers[c] == per else "" for c, key in own], False))
        margins = np.maximum(moves.change - moves.low, moves.high - moves.change)[at].tolist()
        # The interval of the change sets the digits of all three.
        old, new, changes = (
            [estimate(x, x - m, x + m) for x, m in zip(part[at].tolist(), margins, strict=True)]
            for part in (moves.old, moves.new, moves.change)
        )
        return keys, [
            Field("old", [text.split()[0] for text in old]),
            Field("new", [text.split()[0] for text in new]),
            Field("change", [text if text.startswith("-") else f"+{text}" for text in changes]),
        ]

    def _figure_notes(self, pairs: PairedRows) -> Iterator[str]:
        if names := list(map(label, self._comparison.unshared)):
            some = ", ".join(names[:SHOWN_COLUMNS]) + ", ..." * (len(names) > SHOWN_COLUMNS)
            yield f"Only one table has {some}."
        tested, paired = ~np.isnan(self.moves.score), self.moves.paired
        if pairs.replayed is not None and paired.any():
            yield "The two played the same dice, so their trials were compared in pairs."
        if (tested & ~paired).any():
            some = "Some trials" if paired.any() else "The trials"
            yield f"{some} can't be compared in pairs, so small changes are harder to see."
        if tested.any():
            yield "Where nothing has changed, chance makes something look real in 1 diff in 20."


def _cell_notes(old: Results, new: Results, rows: Indexes) -> Iterator[str]:
    shared = np.flatnonzero(rows >= 0)
    for name, table, own in (("old", old, rows[shared]), ("new", new, shared)):
        if alone := len(table) - len(np.unique(own)):
            yield f"Only the {name} table has {counted(alone, 'cell')} of its {len(table):,}."
        if failed := int(np.isin(own, list(table.failures)).sum()):
            yield f"{counted(failed, 'cell')} failed in the {name} table, and can't be compared."
