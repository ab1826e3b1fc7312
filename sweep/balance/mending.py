"""Looks for edits: the worst rows first, each by its own values, and then the whole game.

A row's figure answers mostly to that row's values, so in a long sheet one run tries a value for
each of several rows. Only what is still wrong once the worst are mended gets an edit.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from sweep.balance.gaps import Edge, Gauge, Row, TargetEdges
from sweep.balance.knobs import Knob
from sweep.balance.playing import Edits, Player
from sweep.balance.secants import Line, Move
from sweep.runner.notes.summary import counted
from sweep.runner.schedule.plan import Plan
from sweep.stats.bins import Floats, Mask
from sweep.targets.bands import EDGE
from sweep.views.results import Results

ROWS_TO_ONE_MOVED = 8  # with more of them moving at once, each would blur the others' figures
MOST_VISITS = 3
# For a figure of the whole game, each value is tried once, on the trials of this many runs in all.
SCREENING_RUNS, FEWEST_TRIALS = 24, 500
SHORTLIST, MOST_BARREN = 3, 3
# The chance of the verdict `meets` that is enough, and the least that is worth an edit.
SAFE, LIKELY = 0.95, 0.5
FEW_MORE = 3


class Mender:
    """`edits` is the answer so far. `deaf` has the rows whose figures answer to none of them.

    None there stands for the figures of the whole game.
    """

    def __init__(
        self, knobs: Sequence[Knob], edges: TargetEdges, trials: Floats, most: int
    ) -> None:
        self.knobs, self.edges, self.trials, self.most = knobs, edges, trials, most
        self.rows: dict[Row, list[Knob]] = {}
        for knob in knobs:
            self.rows.setdefault(knob.spot[:2], []).append(knob)
        self.owned: dict[Row | None, Mask] = {
            row: np.array([owner == row for owner in edges.owners], np.bool_)
            for row in (*self.rows, None)
        }
        self.at_once = max(1, len(set(edges.owners)) // ROWS_TO_ONE_MOVED)
        self.edits: dict[Knob, float] = {}
        self.deaf: set[Row | None] = set()
        self.for_all: set[Knob] = set()  # edited for the whole game's sake
        self.reasons: dict[Knob, Edge] = {}  # the figure that each of those helped most
        self.chosen: set[Row | None] = set()  # to be brought well inside their bands
        self.game_answers = False
        self.slopes: dict[Knob, Floats] = {}

    def start(self, player: Player, plan: Plan, now: Results | None) -> bool:
        """Go on with these trials. `now` has their figures for the edits so far, if it is known."""
        self.player, self.plan, self.visits = player, plan, Counter[object]()
        now = now or player.play([self.edits], plan)[0]
        if now is None or now.failures:
            return False
        self.gauge = Gauge(self.edges, now, self.trials)
        gaps = self.gauge.gaps(now)
        assert gaps is not None
        self.gaps = gaps
        self.known: dict[object, Floats | None] = {frozenset(self.edits.items()): gaps}
        return True

    def mend(self) -> None:
        barren = 0
        while barren < MOST_BARREN:
            if rows := self.worst_rows():
                self.mend_rows(rows)
            elif self.excess(None) > 0 and (knobs := self.shortlist()):
                barren += not self.mend_game(knobs)
            else:
                break

    def secure(self) -> None:
        """Mend a few figures that are inside their bands, but so near an edge as to be `unsure`.

        If it would take many edits, it is the trials that are too few, and the game is left alone.
        """
        before, left = (self.edits, self.gaps), max(FEW_MORE, len(self.edits) // 2)
        while left:
            each = self.gauge.odds(self.gaps)
            odds = {row: each[own].prod() for row, own in self.owned.items()}
            rows = sorted(odds.keys() - self.deaf - self.chosen, key=lambda r: (odds[r], str(r)))
            hope = math.prod(odds[row] for row in odds if row not in rows[:left])
            if not rows or each.prod() >= SAFE or hope < LIKELY:
                break
            count = min(left, self.at_once)
            self.chosen.update(row for row in rows[:count] if row == rows[0] or odds[row] < SAFE)
            left -= sum(row in self.chosen for row in rows[:count])
            self.mend()
        if self.gauge.odds(self.gaps).prod() < LIKELY:
            self.edits, self.gaps = before

    def trim(self) -> None:
        """An edit may be too large, or needless, now that others have been made."""
        alone = [[knob] for knob in self.edits if knob in self.for_all]
        rest = sorted(self.edits.keys() - self.for_all, key=self.knobs.index)
        columns = (
            [knob for knob in rest if knob.spot[::2] == column]
            for column in dict.fromkeys(knob.spot[::2] for knob in rest)
        )
        step = self.at_once
        groups = [own[at : at + step] for own in columns for at in range(0, len(own), step)]
        for knobs in [*alone, *groups]:
            lines = [self.line(knob, knob in self.for_all) for knob in knobs]
            self.follow(lines, together=True)
            self.apply({line.knob: line.settled().value for line in lines})

    def excess(self, row: Row | None) -> float:
        """By how much a row's figures, or with None the game's, are further out than is borne."""
        own, knobs = self.owned[row], self.rows[row] if row else self.for_all
        chosen = row in self.chosen or any(knob in self.edits for knob in knobs)
        borne = self.gauge.noise if chosen else self.gauge.fault
        return float((self.gaps[own] - borne[own]).max(initial=0)) - EDGE

    def worst_rows(self) -> list[Row]:
        rows = [row for row in self.rows if row not in self.deaf and self.visits[row] < MOST_VISITS]
        excess = {row: self.excess(row) for row in rows if any(map(self.is_free, self.rows[row]))}
        least = max(0, max(excess.values(), default=0) / 2)
        rows = sorted((row for row in excess if excess[row] > least), key=lambda row: -excess[row])
        return rows[: min(self.at_once, max(1, self.most - len(self.edits)))]

    def is_free(self, knob: Knob) -> bool:
        return knob in self.edits or len(self.edits) < self.most

    def mend_rows(self, rows: list[Row]) -> None:
        """Each row takes the best move in one of its columns."""
        lines = [[self.line(k) for k in self.rows[row] if self.is_free(k)] for row in rows]
        for column in zip_longest(*lines):
            self.follow(list(filter(None, column)), together=True)
        moves = {}
        for row, own in zip(rows, lines, strict=True):
            line, move = _best(own)
            self.visits[row] += 1 if move.value != line.start else MOST_VISITS
            if len(own) == len(self.rows[row]) and not any(one.answers() for one in own):
                self.deaf.add(row)
            moves[line.knob] = move.value
        self.apply(moves)

    def shortlist(self) -> list[Knob]:
        """The values whose slopes promise the most."""
        promises = {}
        for knob, slope in (self.slopes or self.screen()).items():
            if self.is_free(knob) and self.visits[knob] < MOST_VISITS:
                watched = self.owned[None] | self.owned[knob.spot[:2]]
                value = self.edits.get(knob, knob.old)
                line = Line(knob, value, self.gaps, self.gauge, watched, self.owned[None])
                line.note(value + 1, self.gaps + slope)
                move = line.best(list(knob.values))
                promises[knob] = self.visits[knob], move.gain, move.distance
        return sorted(promises, key=promises.__getitem__)[:SHORTLIST]

    def screen(self) -> dict[Knob, Floats]:
        trials = max(FEWEST_TRIALS, int(self.trials.max()) * SCREENING_RUNS // len(self.knobs))
        starts = {knob: self.edits.get(knob, knob.old) for knob in self.knobs}
        probes = {}
        for knob, start in starts.items():  # a third of the range away, on its longer side
            at, count = knob.values.index(start), len(knob.values)
            if count > 1:
                probes[knob] = knob.values[
                    at + max(1, count // 3) * (1 if 2 * at < count - 1 else -1)
                ]
        sheets = [self.edits, *(self.with_moves({knob: value}) for knob, value in probes.items())]
        self.player.progress.remark = "trying each value once"
        played = self.player.play(sheets, Plan(self.plan.method, min(trials, self.plan.trials)))
        base, *others = map(self.gauge.gaps, played)
        for (knob, value), gaps in zip(probes.items(), others, strict=True):
            if base is not None and gaps is not None:
                self.slopes[knob] = (gaps - base) / (value - starts[knob])
        return self.slopes

    def mend_game(self, knobs: list[Knob]) -> bool:
        """Make the best move of one of these values. False if none helps."""
        lines = [self.line(knob, for_all=True) for knob in knobs]
        self.follow(lines, together=False)
        line, move = _best(lines)
        self.visits.update(one.knob for one in lines if one is line or one.settled().gain >= 0)
        self.game_answers |= any(one.answers() for one in lines)
        self.deaf = self.deaf - {None} if self.game_answers else self.deaf | {None}
        if move.value == line.start:
            return False
        self.for_all.add(line.knob)
        before = np.maximum(self.gaps, 0)
        self.apply({line.knob: move.value})
        gains = np.where(self.owned[None], before - np.maximum(self.gaps, 0), -np.inf)
        self.reasons.setdefault(line.knob, self.edges.edges[gains.argmax()])
        return True

    def line(self, knob: Knob, for_all: bool = False) -> Line:
        own = watched = self.owned[None if for_all else knob.spot[:2]]
        if for_all or self.at_once == 1:
            deaf = [self.owned[row] for row in self.deaf if row]
            watched = own | ~np.any([own, *deaf], axis=0)
        return Line(knob, self.edits.get(knob, knob.old), self.gaps, self.gauge, watched, own)

    def follow(self, lines: list[Line], together: bool) -> None:
        """Try values until each line has settled: all in one sheet, or each in its own."""
        while tries := {line: value for line in lines if (value := line.next()) is not None}:
            moves = {line.knob: value for line, value in tries.items()}
            [shared] = self.play([moves]) if together else [None]
            found = [shared] * len(tries)
            if shared is None:  # one of them may have made the game fail
                found = self.play([{knob: value} for knob, value in moves.items()])
            for (line, value), gaps in zip(tries.items(), found, strict=True):
                line.note(value, gaps)

    def apply(self, moves: Edits) -> None:
        [gaps] = self.play([moves])
        if gaps is not None:
            self.edits, self.gaps = self.with_moves(moves), gaps
            self.for_all &= self.edits.keys()

    def with_moves(self, moves: Edits) -> dict[Knob, float]:
        return {knob: value for knob, value in {**self.edits, **moves}.items() if value != knob.old}

    def play(self, moves: list[Edits]) -> list[Floats | None]:
        wrong = sum(self.excess(row) > 0 for row in self.rows)
        remark = f"{counted(len(self.edits), 'edit')} so far"
        self.player.progress.remark = remark + f", and {counted(wrong, 'row')} to mend" * bool(
            wrong
        )
        sheets = [frozenset(self.with_moves(one).items()) for one in moves]
        new = [sheet for sheet in dict.fromkeys(sheets) if sheet not in self.known]
        played = self.player.play(list(map(dict, new)), self.plan)
        self.known.update(zip(new, map(self.gauge.gaps, played), strict=True))
        return [self.known[sheet] for sheet in sheets]


def _best(lines: list[Line]) -> tuple[Line, Move]:
    """Of the moves that gain as much as noise can tell, the smallest."""
    moves = [(line, line.settled()) for line in lines]
    real = [(line, move) for line, move in moves if move.value != line.start] or moves
    most = min(move.gain for _, move in real)
    good = (pair for pair in real if pair[1].gain <= most + pair[0].price / 4)
    return min(good, key=lambda pair: pair[1].distance)
