"""What a config measures, and the series of numbers that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from sweep.model.kinds import Counted, Figure, Kind, estimate
from sweep.rules.parse import Expression

ROW_COLUMNS = ("trials", "method", "error")
GAP = "aim_gap"  # the last column of a face-down table


@dataclass(frozen=True)
class Record:
    """One entry of `model.record`. `when` is a variable's name, or else the text of `test`.

    `value` is the text of `formula`, which it measures in place of the variable of its name.
    """

    name: str
    kind: Kind
    when: str | None = None
    size: int | None = None
    per: str | None = None
    test: Expression | None = field(default=None, compare=False, repr=False)
    compared: bool = False  # the config has a `baseline`
    value: str | None = None
    formula: Expression | None = field(default=None, compare=False, repr=False)

    @cached_property
    def variable(self) -> str:
        """The variable that holds what it measures, once a trial is over."""
        return f"#value {self.name}" if self.value else self.name

    @cached_property
    def condition(self) -> str | None:
        """The variable that holds the value of `when`, once a trial is over."""
        return f"#when {self.name}" if self.test else self.when

    @property
    def has_counted(self) -> bool:
        """Whether a series tallies its `when`. With `per`, each key has its own share instead."""
        return self.when is not None and self.per is None


@dataclass(frozen=True)
class Series:
    """One number that a trial may give, or with `per`, one for each key.

    It is the unit that engines count and tables summarise.
    """

    name: str
    kind: Kind
    record: Record
    shown: bool = True  # it has columns of its own

    @property
    def compared(self) -> bool:
        """Whether its means or rates have a change from the baseline."""
        return self.record.compared and self.shown and not isinstance(self.kind, Counted)

    @property
    def optional(self) -> bool:
        """Whether a trial may give it no value."""
        return any((self.record.when, self.record.size, self.per))

    @property
    def per(self) -> str | None:
        return self.record.per

    @cached_property
    def figures(self) -> list[Figure]:
        """Its columns in the table."""
        own = self._own_figures()
        if not self.per:
            return own
        ends = ("lowest", "highest") if self.kind.ranked else ()
        extremes = (replace(own[0], name=f"{self.name}_{end}") for end in ends)
        return [Figure(self.name, "list", per=self.per), *chain(*map(estimate, extremes))]

    @cached_property
    def fields(self) -> dict[str, Figure]:
        """With `per`: each key's figures, by their endings, as columns of a row for each key."""
        [counted] = Counted().figures(self.name)
        figures = [replace(counted, summary=True), *self._own_figures()]
        return {f.name.removeprefix(f"{self.name}_"): f for f in figures if not f.distribution}

    def _own_figures(self) -> list[Figure]:
        figures = self.kind.figures(self.name)
        lasts = {f.interval[1]: f.name for f in figures if f.interval and self.compared}
        placed = []
        for figure in figures:
            placed.append(figure)
            if name := lasts.get(figure.name):
                placed += (replace(f, change_of=name) for f in estimate(Figure(f"{name}_change")))
        return placed


def series_of(records: Iterable[Record]) -> list[Series]:
    """Every series, in the order of the table's columns. Engines number them in this order."""
    found = []
    for record in records:
        if record.size is None:
            found.append(Series(record.name, record.kind, record))
        for position in range(record.size or 0):
            found.append(Series(f"{record.name}_{position}", record.kind, record))
        if record.has_counted:
            found.append(Series(record.name, Counted(), record))
    return found


def recorded_names(records: Iterable[Record]) -> set[str]:
    """The variables that these records read."""
    return {name for record in records for name in (record.variable, record.condition) if name}
