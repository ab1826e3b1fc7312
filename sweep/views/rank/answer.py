"""A ranking in words: which setting to use, and how far to trust it."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sweep.config.config import LEVEL, Want
from sweep.runner.notes.summary import counted
from sweep.stats.significance import Doubt
from sweep.targets.agreement import NO_CELL
from sweep.targets.bands import EDGE, MEETS, MISSES, UNSURE, VERDICTS
from sweep.targets.settings import sharing
from sweep.views.digits import assignments, estimate, figure, label
from sweep.views.keyed_rows import extreme_key, uncounted_notes
from sweep.views.rank import searched
from sweep.views.rank.ranking import Ranking
from sweep.views.terminal.layout import Field, lay_out

WIDTH = 80
RUNNERS_UP = 5
MAX_CASES = 24
MORE_TRIALS = 10
MISS_DIGITS = 2
OTHER_PLAY = "The verdicts are for one best play. Another may be as good, and give other figures."


@dataclass(frozen=True)
class Answer:
    """The parts of the answer, for the terminal and the report alike."""

    ranking: Ranking

    @property
    def has_leader(self) -> bool:
        """A setting with no figure at all leads nothing."""
        return bool(np.isfinite(self.ranking.misses[0]).any())

    @property
    def verdict(self) -> str:
        return VERDICTS[self.ranking.verdicts[0].max()]

    @property
    def headline(self) -> str:
        worst, targets = self.ranking.worst, self.ranking.targets
        parts = ["level"] * bool(targets.levels)
        parts += [f"value of {' and '.join(targets.across)}"] * bool(targets.across)
        everywhere = f" for every {' and '.join(parts)}" if parts else ""
        if self.ranking.results.config.search:
            return searched.headline(self.ranking, everywhere)
        if not self.has_leader:
            return "No setting can be ranked: every cell failed, or lacks a wanted figure."
        if np.isinf(worst[0]):
            return f"No setting has figures{everywhere}. This one comes nearest."
        if worst[0] > 0:
            verb = "meets" if self.ranking.least.min() > 0 else "seems to meet"
            miss = figure(worst[0], MISS_DIGITS)
            return f"No setting {verb} the targets{everywhere}. The nearest misses by {miss}."
        meeting = int((worst == 0).sum())
        sure = self.ranking.verdicts[:meeting].max() == MEETS
        if meeting > 1:
            subject = f"{meeting:,} of {len(worst):,} settings {'meet' if sure else 'seem to meet'}"
            return f"{subject} the targets{everywhere}. This one ranks first."
        subject = f"One of {len(worst):,} settings" if len(worst) > 1 else "This setting"
        return f"{subject} {'meets' if sure else 'seems to meet'} the targets{everywhere}."

    @property
    def wants(self) -> list[str]:
        """Each target, as in "win_rate from 0.4 to 0.6"."""
        targets = self.ranking.targets
        levels = (
            f"for {label(name)}, {' and '.join(map(wanted, wants))}"
            for name, wants in targets.levels.items()
        )
        return [*map(wanted, targets.want), *levels]

    @property
    def setting(self) -> dict[str, str]:
        """The leader's fixed dials."""
        dials = self.ranking.results.cells.setting(self.ranking.examples[0])
        return {name: label(dials[name]) for name in self.ranking.fixed}

    @property
    def shown_cases(self) -> list[int]:
        """The cases in the set-up table: if there are too many, the leader's worst."""
        worst_first = np.argsort(-self.ranking.verdicts[0], kind="stable")
        return sorted(worst_first[:MAX_CASES].tolist())

    @property
    def set_up(self) -> tuple[list[Field], list[Field]]:
        """The leader's set-up table: its dials, then its figures and verdict."""
        ranking, cases = self.ranking, self.shown_cases
        rows = ranking.rows[0, cases].tolist()
        names = [label(name) for name in ranking.level_names]
        dials = [Field(LEVEL, [names[case] for case in cases], right=False)] if names else []
        examples = ranking.cases[cases].tolist()
        dials += [self._dial(name, examples) for name in ranking.targets.across]
        dials += [self._dial(name, rows) for name in ranking.targets.adjust]
        figures = [
            Field(label(band.want.column), list(map(estimate, band.value, band.low, band.high)))
            for band in ranking.leading_bands(cases)
        ]
        verdicts = [self._standing(0, [case]) for case in cases]
        return dials, [*figures, Field("verdict", verdicts, right=False)]

    @property
    def runners_up(self) -> tuple[list[Field], list[Field]]:
        """The next settings: their ranks and fixed dials, then their set-up and verdict."""
        ranking = self.ranking
        places = range(1, min(len(ranking.rows), RUNNERS_UP + 1))
        keys = [Field("rank", [str(place + 1) for place in places])]
        keys += [self._dial(name, ranking.examples[places].tolist()) for name in ranking.fixed]
        fields = []
        for name in ranking.targets.adjust:
            taken = (self._dial(name, self._adjusted(name, place)) for place in places)
            fields.append(Field(name, [", ".join(each.texts) for each in taken]))
        verdicts = [self._standing(place, slice(None)) for place in places]
        return keys, [*fields, Field("verdict", verdicts, right=False)]

    @property
    def ranges(self) -> searched.Ranges | None:
        """After a search, the values that the dials take in the settings that work."""
        return searched.ranges(self.ranking) if self.ranking.results.config.search else None

    @property
    def noise(self) -> str:
        """A warning, if more trials could change the answer."""
        least, most = self.ranking.least, self.ranking.most
        if np.isinf(self.ranking.worst[0]):
            return ""
        config = self.ranking.results.config
        if config.search and self.ranking.verdicts[0].max() != UNSURE:
            return ""
        blurred = most > least + EDGE
        rivals = (least <= most[0]) & (blurred | blurred[0]) & np.isfinite(self.ranking.worst)
        if (count := int(rivals[1:].sum())) and not config.search:
            doubt = (
                "Sampling noise can't separate the leaders: "
                f"{counted(count, 'other setting')} may be as good as the first."
            )
        elif least[0] == 0 < most[0]:
            doubt = "Sampling noise leaves it open whether this setting meets the targets."
            if config.search and (sure := self.ranking.verdicts.max(axis=1) == MEETS).any():
                doubt += f" The one ranked {int(sure.argmax()) + 1:,} surely does."
        else:
            return ""
        more = f"more trials (--trials {config.trials * MORE_TRIALS})"
        more += " and a finer `precision`" * bool(config.precision)
        exact = "--method exact, or " * config.could_try_exact
        return f"{doubt}\nTo settle it, run again with {exact}{more}."

    @property
    def notes(self) -> list[str]:
        """What else bears on the ranking."""
        ranking, results, notes = self.ranking, self.ranking.results, list(self._extreme_keys())
        if len(ranking.cases) > MAX_CASES:
            notes.append(f"The set-up table shows {MAX_CASES} of its {len(ranking.cases):,} rows.")
        if results.config.search:
            notes += searched.notes(ranking)
        elif count := int((ranking.rows == NO_CELL).any(axis=1).sum()):
            across = " and ".join(ranking.targets.across) or LEVEL
            settings = counted(count, "setting")
            notes.append(f"Ranked last, with no cell for some value of {across}: {settings}.")
        if count := int(np.isinf(ranking.scores.miss).any(axis=0).sum()):
            why = "failed" if count == len(results.failures) else "failed or lacked a wanted figure"
            notes.append(f"{counted(count, 'cell')} {why}, which counts as missing the targets.")
        notes += [*self._doubts(), *uncounted_notes(results)]
        return notes

    def text(self, width: int = WIDTH, runners_up: bool = True) -> str:
        wrapper = textwrap.TextWrapper(width, break_on_hyphens=False, break_long_words=False)

        def paragraph(text: str) -> list[str]:
            return [line for part in text.split("\n") for line in wrapper.wrap(part)]

        def indented(keys: list[Field], fields: list[Field]) -> list[str]:
            return [f"  {line}".rstrip() for line in lay_out(keys, fields, width - 2)]

        blocks = [paragraph(self.headline) + paragraph(f"Wanted: {'; '.join(self.wants)}.")]
        if self.has_leader:
            if setting := self.setting:
                blocks.append(["Keep fixed:", *(f"  {k} = {v}" for k, v in setting.items())])
            targets = self.ranking.targets
            blocks.append(["Set up:" if targets.adjust else "It gives:", *indented(*self.set_up)])
            if runners_up and (ranges := self.ranges):
                blocks.append([f"{ranges.title}:", *indented(*ranges.fields)])
            if runners_up and len(self.ranking.rows) > 1:
                blocks.append(["Next best:", *indented(*self.runners_up)])
        if (gaps := self.ranking.results.gaps) is not None and np.isfinite(gaps).any():
            blocks.append(paragraph(OTHER_PLAY))
        blocks += [paragraph(note) for note in [self.noise, *self.notes] if note]
        return "\n\n".join("\n".join(block) for block in blocks)

    def _doubts(self) -> Iterator[str]:
        """Why the leader is unsure of a figure, where its interval doesn't show it."""
        rows = self.ranking.rows[0][self.ranking.rows[0] != NO_CELL]
        said = {}
        for band in (band for bands in self.ranking.level_bands for band in bands):
            column, unsure = band.want.column, band.verdict()[rows] == UNSURE
            doubts = np.broadcast_to(band.doubts, band.value.shape)[rows][unsure]
            if (doubts & Doubt.NEVER_VARIED).any():
                said[column] = "rests on a number that never varied, though a rare roll may move it"
            elif doubts.any() and column.endswith(("_min", "_max")):
                said[column] = "is only the furthest that the trials came to"
        exact = " --method exact may settle it." * self.ranking.results.config.could_try_exact
        return (label(f"{column} {why}.{exact}") for column, why in said.items())

    def _extreme_keys(self) -> Iterator[str]:
        """Whose figure each wanted `X_lowest` or `X_highest` is, in the leader's worst case."""
        ranking = self.ranking
        cases = np.flatnonzero(ranking.rows[0] != NO_CELL).tolist()
        for band in ranking.leading_bands(cases):
            row = int(ranking.rows[0, cases[np.nan_to_num(band.miss(band.value)).argmax()]])
            if found := extreme_key(ranking.results, band.want.column, row):
                dials, (key, share) = ranking.results.cells.setting(row), found
                case = assignments({name: dials[name] for name in ranking.targets.across})
                games = f"which counts in {figure(100 * share, MISS_DIGITS)}% of games"
                yield label(
                    f"{band.want.column} is that of {key}{case and f' at {case}'}, {games}."
                )

    def _dial(self, name: str, rows: list[int]) -> Field:
        dial = self.ranking.results.cells.dials[name]
        values = (None if row == NO_CELL else dial.shown[dial.codes[row]] for row in rows)
        return Field(name, [label(value) for value in values])

    def _adjusted(self, dial: str, place: int) -> list[int]:
        """A setting's row for each value of what this dial follows."""
        ranking, cases = self.ranking, self.shown_cases
        dials = ranking.results.cells.dials
        across = {name: dials[name].codes[ranking.cases[cases]] for name in ranking.targets.across}
        groups = sharing(ranking.targets, dial, ranking.levels[cases], across).tolist()
        rows: dict[int, int] = {}
        for group, row in zip(groups, ranking.rows[place, cases].tolist(), strict=True):
            rows[group] = max(row, rows.get(group, NO_CELL))
        return list(rows.values())

    def _standing(self, place: int, cases: list[int] | slice) -> str:
        """The verdict on some of a setting's cases, with the size of the miss or its reason."""
        ranking = self.ranking
        if (ranking.rows[place, cases] == NO_CELL).any():
            return "not played" if ranking.results.config.search else "no cell"
        miss, verdict = ranking.misses[place, cases].max(), ranking.verdicts[place, cases].max()
        if np.isinf(miss):
            return "no figure"
        size = f"{' by' if verdict == MISSES else ', off by'} {figure(miss, MISS_DIGITS)}"
        return str(VERDICTS[verdict] + (size if miss else ""))


def wanted(want: Want) -> str:
    if want.sense:
        return label(f"{want.column} as {'high' if want.sense > 0 else 'low'} as can be")
    low, high = (edge and edge.snippet.text.strip() for edge in (want.low, want.high))
    one_sided = f"at least {low}" if low else f"at most {high}"
    band = f"from {low} to {high}" if low and high else one_sided
    weight = f" (weight {figure(want.weight)})" * (want.weight != 1)
    return label(f"{want.column} {band}{weight}")
