"""What `sweep balance` found, in words and as a table."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sweep.balance.balancing import Balanced, verdict
from sweep.balance.gaps import Row, TargetEdges, wanted_bands
from sweep.balance.knobs import Knob
from sweep.config.yaml.scalars import spell
from sweep.runner.notes.summary import counted
from sweep.shell import command
from sweep.targets.bands import MEETS, MISSES, VERDICTS
from sweep.views.digits import assignments, estimate, label
from sweep.views.keyed_rows import MOST_LISTED, uncounted_notes
from sweep.views.rank.answer import MORE_TRIALS, wanted
from sweep.views.terminal.layout import Field, lay_out


def every_value(found: Balanced) -> pa.Table:
    """A row for each value that could vary."""
    knobs = found.knobs
    keys: list[Any] = [knob.key for knob in knobs]
    return pa.table(
        {
            "table": [knob.spot.table for knob in knobs],
            "key": keys if len(set(map(type, keys))) == 1 else list(map(str, keys)),
            "column": [knob.spot.column for knob in knobs],
            "old": [knob.old for knob in knobs],
            "new": [found.edits.get(knob, knob.old) for knob in knobs],
        }
    )


class Account:
    def __init__(self, found: Balanced, most: int | None) -> None:
        self.found, self.most, self.config = found, most, found.before.config
        self.edges = TargetEdges(found.before, found.knobs)
        self.before, self.after = map(self.edges.measured, (found.before, found.after))
        self.verdict = verdict(found.after)

    def text(self, again: Sequence[object], width: int) -> str:
        """`again` are the words that follow `sweep run`, to play the config as it was given."""
        wants = "; ".join(wanted(band.want) for band in wanted_bands(self.found.after))
        blocks = [textwrap.wrap(self.headline(), width) + textwrap.wrap(f"Wanted: {wants}.", width)]
        for rows in filter(None, (list(map(self.edit, self.found.edits)), list(self.targets()))):
            fields = [
                Field(
                    name,
                    [row[name] for row in rows],
                    name in ("old", "new", "before", "after", "is"),
                )
                for name in rows[0]
                if any(row[name] for row in rows)
            ]
            blocks.append([f"  {line}".rstrip() for line in lay_out(fields[:1], fields[1:], width)])
        blocks += (textwrap.wrap(label(note), width) for note in self.notes())
        if sets := [word for knob in self.found.edits for word in ("--set", self.flag(knob))]:
            blocks.append(
                ["The sheet is unchanged. To try the edits:", command("run", *again, *sets)]
            )
        return "\n\n".join("\n".join(block) for block in blocks)

    def headline(self) -> str:
        edits = counted(count := len(self.found.edits), "edit")
        if self.verdict == MEETS:
            return (
                f"With {edits}, the sheet meets its targets."
                if count
                else ("The sheet already meets its targets, and needs no edit.")
            )
        if self.verdict != MISSES:
            text = f"With {edits}, it is" if count else "No edit is called for, but it is"
            return f"{text} unsure whether the sheet meets its targets."
        capped = f", within `--edits {self.most}`" * (count == self.most)
        nearest = f"The nearest takes {edits}." if count else "None brings it nearer."
        return f"Found no edits with which the sheet meets its targets{capped}. {nearest}"

    def flag(self, knob: Knob) -> str:
        return f"{knob.spot.table}.{knob.key}.{knob.spot.column}={spell(self.found.edits[knob])}"

    def edit(self, knob: Knob) -> dict[str, str]:
        """With its row's figure that was furthest out, or if it has none, the one that it helps."""
        at = self.worst(knob.spot[:2], self.before.gap)
        if at is None and (reason := self.found.reasons.get(knob)) in self.edges.edges:
            at = self.edges.edges.index(reason)
        row = {"row": self.name(knob), "column": label(knob.spot.column), "old": label(knob.old)}
        row |= {"new": label(self.found.edits[knob]), "figure": "", "before": "", "after": ""}
        if at is not None:
            edge = self.edges.edges[at]
            row["figure"] = label(
                edge.figure + f" of {edge.key}" * (not self.edges.owners[at] and bool(edge.key))
            )
            for title, side in (("before", self.before), ("after", self.after)):
                row[title] = estimate(side.value[at], side.low[at], side.high[at])
        return row | {"where": "" if at is None else self.where(self.edges.edges[at].cell)}

    def targets(self) -> Iterator[dict[str, str]]:
        """Each in the cell where it now stands worst."""
        sides = (wanted_bands(side) for side in (self.found.before, self.found.after))
        for was, now in zip(*sides, strict=True):
            gaps = [np.fmax(band.floor - band.low, band.high - band.ceiling) for band in (was, now)]
            cell = np.lexsort((gaps[1], now.verdict()))[-1]
            before, after = (estimate(b.value[cell], b.low[cell], b.high[cell]) for b in (was, now))
            sides_shown = {"before": before, "after": after} if self.found.edits else {"is": after}
            verdict = VERDICTS[now.verdict()[cell]]
            yield {
                "target": label(now.want.column),
                **sides_shown,
                "verdict": verdict,
                "where": self.where(cell),
            }

    def notes(self) -> Iterator[str]:
        found, config = self.found, self.config
        if found.after.sampled.any():
            trials = counted(int(np.nanmax(found.after.numbers("trials"))), "trial")
            fresh = " that had no part in the search" * (found.after is not found.before)
            yield f"The figures are from {trials} a cell{fresh}, on seed {config.seed}."
        if self.verdict != MEETS:
            yield from self.shortfalls()
        yield from uncounted_notes(found.after)

    def shortfalls(self) -> Iterator[str]:
        found = self.found
        columns = " or ".join(dict.fromkeys(knob.spot.column for knob in found.knobs))
        names = {knob.spot[:2]: self.name(knob) for knob in found.knobs}
        deaf, outside = [], []
        for row in [*names, None]:
            if (at := self.worst(row, self.after.gap)) is not None and self.after.gap[at] > 0:
                edge, value = self.edges.edges[at], self.after.value[at]
                whose = f" of {names[row] if row else edge.key}" * bool(row or edge.key)
                text = f"{edge.figure}{whose} ({estimate(value, value, value)})"
                if row in found.deaf:
                    deaf.append(text)
                elif self.after.gap[at] > self.edges.z[at] * self.after.error[at]:
                    outside.append(text)
        if deaf:
            yield f"Left alone, as the figure doesn't answer to {columns}: {_listed(deaf)}."
        if outside:
            yield f"Still outside the targets: {_listed(outside)}."
        ends = [k for k, value in found.edits.items() if value in (k.values[0], k.values[-1])]
        if ends and outside:
            yield f"At the end of the range: {_listed(list(map(self.name, ends)))}."
        if self.verdict != MISSES and found.after.sampled.any():
            yield f"More trials may settle it: --trials {self.config.trials * MORE_TRIALS}."

    def worst(self, row: Row | None, gaps: Any) -> int | None:
        own = [at for at, owner in enumerate(self.edges.owners) if owner == row]
        return max(own, key=np.nan_to_num(gaps, nan=-np.inf).__getitem__, default=None)

    def name(self, knob: Knob) -> str:
        several = len({one.spot.table for one in self.found.knobs}) > 1
        table = self.config.tables[knob.spot.table]
        words = (cell for cell in table.rows[knob.spot.row].values() if isinstance(cell, str))
        name = knob.key if table.key else f"{knob.key} {next(words, '')}".strip()
        return label(f"{knob.spot.table}." * several + str(name))

    def where(self, cell: int) -> str:
        return assignments(self.config.cells.setting(cell)) if len(self.config.cells) > 1 else ""


def _listed(items: list[str]) -> str:
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + f", and {more:,} more" * (more > 0)
