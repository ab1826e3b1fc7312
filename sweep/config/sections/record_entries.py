"""Reads `model.record` and `precision`, and checks the table's columns against each other."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from itertools import chain

from sweep.config.shapes import RecordShape, read_shape
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Text
from sweep.config.yaml.scalars import literal, real
from sweep.config.yaml.values import listed, name_of, named, whole_range
from sweep.errors import did_you_mean
from sweep.model.kinds import KINDS, Figure, Kind, Label, Labels
from sweep.model.records import GAP, ROW_COLUMNS, Record, series_of
from sweep.rules.parse import Expression

MAX_LABELS = 1_000
MAX_COLUMNS = 20_000
RESERVED = (*ROW_COLUMNS, "rank", "miss", "worst_miss", "verdict")

_WORDS = ", ".join(f"`{word}`" for word in KINDS)
_KINDS = f"write {_WORDS}, or labels such as `[win, loss]` or `1..6`"


def read_records(
    node: Node,
    variables: Collection[str] | None,
    condition: Callable[[Node], Expression] | None,
    problems: Problems,
) -> dict[Record, Text]:
    """Each sound record, and its key. `variables` holds those that the model has, if known.

    Without `condition` to check it, a `when` or a `value` stays text.
    """

    def variable(node: Node) -> str:
        name = name_of(node)
        if isinstance(node, Text) and not name.isidentifier():
            fix = "name it, and give it a `value`: `share: {kind: number, value: a / b}`"
            problems.add(node, f"{node} is not a variable's name", fix)
        elif variables is not None and name not in variables:
            fix = did_you_mean(name, variables) or f"set it in the rules: `{name} = ...`"
            problems.add(node, f"{node} is recorded, but the rules never set it", fix)
        return name

    def code(node: Node) -> tuple[str, Expression | None]:
        expression = condition(node) if condition else None
        return getattr(expression.snippet if expression else node, "text", "").strip(), expression

    records = {}
    if node.empty or (isinstance(node, Pairs) and not node.pairs):
        problems.add(node, "`record` is empty", "name a variable to measure: `turns: number`")
    for key, value in named(node, problems).values():
        with problems.caught():
            shape = read_shape(RecordShape, value, problems) if isinstance(value, Pairs) else None
            name = (
                name_of(key) if shape and shape.value and key.text.isidentifier() else variable(key)
            )
            record = Record(name, _kind(shape.kind if shape else value))
            if shape:
                per = _per(shape.per, shape.size) if shape.per else None
                record = replace(record, size=shape.size, per=per)
                if shape.value:
                    text, formula = code(shape.value)
                    record = replace(record, value=text, formula=formula)
                if shape.when and _is_name(shape.when, variables):
                    record = replace(record, when=variable(shape.when))
                elif shape.when:
                    text, test = code(shape.when)
                    record = replace(record, when=text, test=test)
            records[record] = key
    return records


def _per(node: Node, size: int | None) -> str:
    if not isinstance(node, Text) or not name_of(node).isidentifier():
        raise node.error("`per` takes one word, for what the keys are", "write one such as `card`")
    if size is not None:
        fix = "remove `size`; with `per`, a list may have any length"
        raise node.error("a record can't have both `per` and `size`", fix)
    return name_of(node)


def _is_name(node: Node, variables: Collection[str] | None) -> bool:
    """A Python model's result may have any key, even `None`."""
    if not isinstance(node, Text) or not node.text.isidentifier():
        return False
    return variables is None or node.text not in ("True", "False", "None")


def _kind(node: Node) -> Kind:
    if isinstance(node, Text) and node.text in KINDS:
        return KINDS[node.text]
    items = listed(node)
    if not items:
        raise node.error("this record doesn't say what to measure", _KINDS)
    if len(items) == 1 and not isinstance(node, Items) and whole_range(node) is None:
        near = did_you_mean(node.text, KINDS) if isinstance(node, Text) else ""
        raise node.error(f"{node} is not a kind of record", near or _KINDS)
    labels: list[Label] = []
    seen: set[object] = set()
    for item in items:
        for label in _labels(item):
            if seen & {label.text, label.value}:
                raise item.error(f"the label `{label.text}` repeats an earlier one", "remove one")
            if len(labels) == MAX_LABELS:
                fix = "record it as a `number`, which gives its whole distribution"
                raise item.error(f"a record may have at most {MAX_LABELS:,} labels", fix)
            seen |= {label.text, label.value}
            labels.append(label)
    return Labels(tuple(labels))


def _labels(node: Node) -> Iterable[Label]:
    if not isinstance(node, Text) or not node.text:
        raise node.error("a label must be a word or a number", "put it in quotes")
    if (numbers := whole_range(node)) is not None:
        return (Label(str(number), number) for number in numbers)
    return [Label(node.text, None if node.plain and node.text == "None" else literal(node))]


def figure_columns(
    records: Mapping[Record, Text], inputs: Mapping[str, Text], problems: Problems, face_down: bool
) -> dict[str, Figure]:
    """The records' columns. Notes any that clashes with another, or with a dial's or derived's."""
    reserved = (*RESERVED, GAP) if face_down else RESERVED
    for name in inputs.keys() & reserved:
        message = f"`{name}` is the name of a column that sweep makes itself"
        fix = f"rename it, say to `{name}_value`"
        if name in ("trials", "method"):
            fix += "; the setting of that name goes at the top level, with no indentation"
        problems.add(inputs[name], message, fix)
    owners, figures = dict(inputs), dict[str, Figure]()
    for record, key in records.items():
        with problems.caught():
            if record.per and record.name in reserved:
                message = f"{key} is the name of a column that sweep makes itself"
                raise key.error(message, "rename the variable")
            series = series_of([record])
            own = (figure for one in series for figure in one.figures)  # there may be millions
            # A row for each key has these, beside the dials and the other records' figures.
            for figure in chain(own, series[0].fields.values() if record.per else ()):
                if (column := figure.name) in owners:
                    other = f"{owners[column]} on line {owners[column].span.line}"
                    message = f"{key} makes a column `{column}`, and so does {other}"
                    raise key.error(message, "rename one")
                if len(owners) >= MAX_COLUMNS:
                    message = f"a table may have at most {MAX_COLUMNS:,} columns"
                    raise key.error(message, "use fewer labels, or a smaller `size`")
                owners[column] = key
            figures |= {figure.name: figure for one in series for figure in one.figures}
    return figures


def column_named(key: Text, columns: Mapping[str, Figure], purpose: str) -> str:
    """The one of `columns` that this key names."""
    name = name_of(key)
    if key.text in columns:
        return key.text
    for column in columns:
        if unicodedata.normalize("NFKC", column) == name:
            return column
    main = [column for column, figure in columns.items() if figure.interval]
    longer = [column for column in main if column.startswith(f"{name}_")]
    stem = name.rpartition("_")[0]
    if f"{stem}_highest" in main and name.endswith(("_rate", "_mean")):
        fix = f"use `{stem}_lowest` or `{stem}_highest`"
        raise key.error(f"{key} has a value for each key, so it is not {purpose}", fix)
    fix = f"did you mean `{longer[0]}`?" if longer else did_you_mean(name, columns)
    raise key.error(f"{key} is not {purpose}", fix or f"use one such as {', '.join(main[:5])}")


def read_precision(
    node: Node | None, columns: Mapping[str, Figure], problems: Problems
) -> dict[str, float]:
    known = {column: figure for column, figure in columns.items() if figure.interval}
    precision = {}
    for key, value in named(node, problems).values():
        with problems.caught():
            column = column_named(key, known, "a `_mean` or `_rate` column of this table")
            width = float(real(value))
            if width <= 0:
                raise value.error("a half-width must be above 0", "write one such as 0.01")
            if known[column].share and width >= 1:
                message = f"a rate lies between 0 and 1, so {value} asks for no precision at all"
                raise value.error(message, f"for percentage points, write `{width:g}%`")
            precision[column] = width
    return precision
