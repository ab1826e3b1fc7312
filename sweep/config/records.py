"""What a config measures, and the columns that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "flag", "labels"]

QUANTILES = {"p05": 5, "p25": 25, "median": 50, "p75": 75, "p95": 95}
NUMBER_FIGURES = ("mean", "mean_lo", "mean_hi", "sd", "min", *QUANTILES, "max", "values", "probs")
RATE_FIGURES = ("rate", "rate_lo", "rate_hi")
ROW_COLUMNS = ("trials", "method", "error")


@dataclass(frozen=True)
class Label:
    """One declared outcome. A recorded value matches its text as typed, or what that reads as."""

    text: str
    value: bool | int | float | str | None


@dataclass(frozen=True)
class Record:
    """One entry of `model.record`."""

    name: str
    kind: Kind
    labels: tuple[Label, ...] = ()
    when: str | None = None
    size: int | None = None


@dataclass(frozen=True)
class Series:
    """One number that a trial may give: the unit that engines count and tables summarise.

    A number gives its value, a flag 0 or 1, and a label its position in `record.labels`.
    A `counted` series is 1 when the record's `when` variable is true, and else 0.
    """

    name: str
    kind: Kind | Literal["counted"]
    record: Record
    position: int | None = None

    @property
    def columns(self) -> list[str]:
        if self.kind == "counted":
            return [f"{self.name}_counted"]
        if self.kind == "labels":
            labels = self.record.labels
            return [f"{self.name}_{label.text}_{end}" for label in labels for end in RATE_FIGURES]
        figures = NUMBER_FIGURES if self.kind == "number" else RATE_FIGURES
        return [f"{self.name}_{figure}" for figure in figures]


def series_of(records: Iterable[Record]) -> list[Series]:
    """Every series, in the order of the table's columns. Engines number them in this order."""
    found = []
    for record in records:
        if record.size is None:
            found.append(Series(record.name, record.kind, record))
        for position in range(record.size or 0):
            found.append(Series(f"{record.name}_{position}", record.kind, record, position))
        if record.when is not None:
            found.append(Series(record.name, "counted", record))
    return found
