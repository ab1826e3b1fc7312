"""Reads `--vary`: which values of the sheets may change, and to what."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sweep.config.config import Config
from sweep.config.space.dials import DialReader, Listed, Range, size_of, written_out
from sweep.config.tables.headings import heading_name
from sweep.config.yaml.compose import compose
from sweep.config.yaml.nodes import Problems, Source, Span, Text
from sweep.config.yaml.values import Values, whole_range
from sweep.errors import did_you_mean
from sweep.runner.sheets import Spot

MOST_VALUES = 2_000


@dataclass(frozen=True, eq=False)
class Knob:
    """A value that may change. `key` names its row, and `values`, in order, include the `old`."""

    spot: Spot
    key: int | str
    old: float
    values: tuple[float, ...]

    def distance(self, value: float) -> float:
        """The size of an edit, as a share of the range."""
        return abs(value - self.old) / ((self.values[-1] - self.values[0]) or 1)


def read_knobs(config: Config, flags: Sequence[str]) -> list[Knob]:
    """In the sheets' order. Raises ConfigError."""
    knobs: dict[Spot, Knob] = {}
    for text in flags:
        flag = Text(Span(Source("--vary", (text,)), 1, 1, 0, len(text), 1), text)
        for knob in _knobs(config, flag):
            if knobs.setdefault(knob.spot, knob) is not knob:
                raise flag.error("this column is varied twice", "give all its values in one")

    def place(spot: Spot) -> tuple[int, int, int]:
        columns = list(config.tables[spot.table].rows[spot.row])
        return list(config.tables).index(spot.table), spot.row, columns.index(spot.column)

    return [knobs[spot] for spot in sorted(knobs, key=place)]


def _knobs(config: Config, flag: Text) -> Iterator[Knob]:
    head, equals, _ = flag.text.partition("=")
    name, dot, heading = (part.strip() for part in head.partition("."))
    if not (equals and dot) or "\n" in flag.text:
        raise flag.error("`--vary` takes TABLE.COLUMN=VALUES", "write it as `cards.cost=1..9`")
    if (table := config.tables.get(name)) is None:
        fix = did_you_mean(name, config.tables) or "name a sheet that is under `tables`"
        raise flag.error(f"no table is called `{name}`", fix)
    column, place = heading_name(heading), flag.part(head.index(".") + 1, len(head))
    if column not in table.columns:
        fix = did_you_mean(column, table.columns) or f"it has {', '.join(table.columns)}"
        raise place.error(f"{table.file} has no column {place}", fix)
    numbers = [at for at, row in enumerate(table.rows) if type(row.get(column)) in (int, float)]
    if column == table.key or not numbers:
        what = "names the rows" if column == table.key else "holds no numbers"
        raise place.error(f"the column {place} {what}", "vary a column such as a cost")
    values = _values(config, flag, len(head) + 1)
    for at in numbers:
        key, old = table.rows[at][table.key] if table.key else at, table.rows[at][column]
        yield Knob(Spot(name, at, column), key, old, tuple(sorted({old, *values})))


def _values(config: Config, flag: Text, start: int) -> list[float]:
    """They are written as a dial's are."""
    problems, text = Problems(), flag.text[start:]
    bare = "," in text and not text.lstrip().startswith(("[", "{"))
    padded = " " * (start - 1) + (f"[{text}]" if bare else f" {text}")
    node = compose(padded, flag.span.source, problems)
    if node.empty:
        raise flag.error("the range is empty", "put values after the `=`, such as `1..9`")
    if isinstance(node, Text) and node.text.replace("..", "").isdigit():
        whole_range(node)  # which has the plainest words for one that runs backwards
    constants = config.cells.constants
    form = DialReader(constants, {}, Values(constants, problems), problems).form(node)
    problems.check()
    parts = form.parts if isinstance(form, Listed) else ()
    pieces = [part.evaluate(constants) if isinstance(part, Range) else part for part in parts]
    if size_of(pieces) > MOST_VALUES:
        fix = "narrow the range, or give a step: `{from: 0, to: 5000, step: 50}`"
        raise node.error(f"a value can't be given more than {MOST_VALUES:,} to try", fix)
    values = written_out(pieces, node)
    numbers = [v for v in values if isinstance(v, int | float) and not isinstance(v, bool)]
    if not numbers or len(numbers) < len(values):
        raise node.error("only numbers can be tried", "write them as `1..9`, or `0.5, 1, 2`")
    return numbers
