"""A dial as written: its forms, and the values that it gives once those that it uses are set."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sweep.chance.tokens import kind_of, show
from sweep.config.code import read_expression
from sweep.config.shapes import (
    ByShape,
    EachShape,
    OptionsShape,
    RangeShape,
    Shape,
    keys_of,
    read_shape,
)
from sweep.config.space.order import in_order_of_use
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Text
from sweep.config.yaml.scalars import INT64, Position, spell
from sweep.config.yaml.values import Values, listed, name_of, range_ends
from sweep.errors import ConfigError, Problem, RuleError, did_you_mean
from sweep.model.cells import Scalar
from sweep.rules.parse import Expression

# A range takes a float for the simple fraction next to it, so that steps of 0.1 or 1/3 don't drift.
_MAX_DENOMINATOR, _TOLERANCE = 10**6, 1e-14
_RANGE_OR_LIST = re.compile(r"-?\w[^.]*(\.\d+ *)?\.\.[^.].*|-?[\d.]+%?(, +-?[\d.]+%?)+")
_TO_OPTIONS = "name each value under `options`: `{options: {first: ..., second: ...}}`"
_REPEAT_FIX = "remove one; a list that the model should get whole goes under `constants`"
# Stands for a table whose faults are already reported.
UNREAD = object()
MIXED_FIX = f"quote them all to make them text, or {_TO_OPTIONS}"


@dataclass(frozen=True)
class Progression:
    """Evenly spaced numbers, not yet written out: there may be far too many."""

    first: int | Fraction
    step: int | Fraction
    size: int
    whole: bool

    def __getitem__(self, at: int) -> Scalar:
        number = self.first + self.step * at
        return int(number) if self.whole else float(number)

    def __iter__(self) -> Iterator[Scalar]:
        scale = math.lcm(self.first.denominator, self.step.denominator)
        first, step = int(self.first * scale), int(self.step * scale)
        numbers = range(first, first + step * self.size, step)
        return iter(numbers) if self.whole else (number / scale for number in numbers)


@dataclass(frozen=True)
class Range:
    node: Node
    bounds: tuple[Expression, ...]  # from, to, and perhaps step

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(bound.reads for bound in self.bounds))

    def evaluate(self, inputs: Mapping[str, Any]) -> Progression:
        numbers = [_bound(bound, inputs) for bound in self.bounds]
        first, last, step = map(rational, [*numbers, 1][:3])
        start, end, gap = [*numbers, 1][:3]
        whole = first.denominator == last.denominator == 1
        if len(numbers) == 3:
            whole = isinstance(start, int) and isinstance(gap, int)
        elif not whole:
            size = min(0.1, 10.0 ** math.floor(math.log10(abs(end - start) or 1)))
            fix = f"write `{{from: {start}, to: {end}, step: {math.copysign(size, end - start)}}}`"
            fix += ", or divide with `//`" if self.reads else ""
            raise self.node.error(f"the range from {start} to {end} needs a step", fix)
        if not step:
            raise self.node.error("a step of zero never arrives", "give the gap between values")
        if (last - first) * step < 0:
            fix = f"swap the ends, or write `{{from: {start}, to: {end}, step: {-gap}}}`"
            message = f"a step of {gap} leads away from {end}, starting at {start}"
            raise self.node.error(message, fix)
        whole &= int(first) in INT64 and int(last) in INT64
        return Progression(first, step, (last - first) // step + 1, whole)


@dataclass(frozen=True)
class Listed:
    """Values and ranges, in order."""

    node: Node
    parts: tuple[Scalar | Range, ...]

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(part.reads for part in self.parts if isinstance(part, Range)))

    def pieces(self, inputs: Mapping[str, Any]) -> Sequence[Scalar | Progression]:
        return [part.evaluate(inputs) if isinstance(part, Range) else part for part in self.parts]


@dataclass(frozen=True)
class By:
    """Values for each value of the input called `key`."""

    node: Node
    key: str
    branches: Mapping[Any, "Listed | By"]

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({self.key}).union(*(branch.reads for branch in self.branches.values()))

    def pieces(self, inputs: Mapping[str, Any]) -> Sequence[Scalar | Progression]:
        value = inputs[self.key]
        if value not in self.branches:
            message = f"`values` has no entry for {spell(value)}"
            raise self.node.error(message, f"add `{spell(value)}: ...` to it")
        return self.branches[value].pieces(inputs)


@dataclass(frozen=True)
class Dial:
    """For a dial with options, `form` gives their names and `options` their values."""

    name: str
    key: Text
    form: Listed | By
    options: Mapping[str, Any] | None = None

    @property
    def words(self) -> list[str]:
        """The text among its values, where they are a plain list."""
        parts = self.form.parts if isinstance(self.form, Listed) else ()
        return [part for part in parts if isinstance(part, str)]


def size_of(pieces: Sequence[Scalar | Progression]) -> int:
    return sum(piece.size if isinstance(piece, Progression) else 1 for piece in pieces)


def written_out(pieces: Sequence[Scalar | Progression], node: Node) -> list[Scalar]:
    """Every value of these pieces. Raises ConfigError, at `node`, if one comes twice."""
    values = [value for p in pieces for value in (p if isinstance(p, Progression) else [p])]
    if len(set(values)) < len(values):
        seen = set()
        for value in values:
            if value in seen:
                raise node.error(f"the value {spell(value)} appears twice", _REPEAT_FIX)
            seen.add(value)
    return values


def column_kind(value: Any) -> str:
    """What a column of this value holds. Raises RuleError for a value that no column can."""
    if isinstance(value, bool):
        return "true or false"
    if not isinstance(value, (int, float, str)):
        raise RuleError(f"a column holds numbers, text, or true and false, not {kind_of(value)}")
    if isinstance(value, int) and value not in INT64:
        raise RuleError(f"{show(value)} is too large for a column of 64-bit whole numbers")
    if isinstance(value, float) and not math.isfinite(value):
        raise RuleError(f"a column holds finite numbers, not {value}")
    return kind_of(value)


def quoted_ranges(dials: Iterable[Dial]) -> Iterator[Problem]:
    """Warnings for `a: '1..min(b, 3)'`. A program adds such quotes when it writes inside `{ }`."""
    forms = [dial.form for dial in dials]
    for form in forms:
        node = form.node
        if isinstance(form, By):
            forms += {id(branch): branch for branch in form.branches.values()}.values()
        elif isinstance(node, Text) and not node.plain and _RANGE_OR_LIST.fullmatch(node.text):
            fix = "for several values, remove the quotes or write `{from: 1, to: 6}` or `[1, 2]`"
            yield Problem(f"in quotes, {node} is one text", node.place, fix)


def is_each(node: Node) -> bool:
    return isinstance(node, Pairs) and _shape_of(node) is EachShape


def option_names(node: Node) -> list[str] | None:
    """The names of a dial's options, if it has options."""
    options = node.get("options") if isinstance(node, Pairs) else None
    return [key.text for key, _ in options.pairs] if isinstance(options, Pairs) else None


class DialReader:
    """Reads a config's dials. Each may use the constants and the other dials."""

    def __init__(
        self,
        constants: Mapping[str, Any],
        entries: Mapping[str, tuple[Text, Node]],
        values: Values,
        problems: Problems,
    ) -> None:
        self.entries, self.values, self.problems = entries, values, problems
        self.constants = constants
        self.options = {
            name: option_names(node) or []
            for name, (_, node) in entries.items()
            if isinstance(node, Pairs) and _shape_of(node) is OptionsShape
        }
        # The dial behind each name that a dial gives.
        self.givers = {f"{name}_name": name for name in self.options} | {n: n for n in entries}
        self.names = [*constants, *self.givers]
        self.above = list(constants)

    def read_all(self) -> list[Dial]:
        """The valid dials, each after those that it uses."""
        dials = {}
        for name, (key, node) in self.entries.items():
            with self.problems.caught():
                dials[name] = self.read(name, key, node)
            self.above += [name, f"{name}_name"] if name in self.options else [name]
        uses = {
            name: [self.givers[used] for used in dial.form.reads if used in self.givers]
            for name, dial in dials.items()
        }
        order = in_order_of_use(uses, lambda name: dials[name].form.node, self.problems)
        return [dials[name] for name in order]

    def read(self, name: str, key: Text, node: Node) -> Dial:
        if node.empty:
            fix = "give it values, such as `[1, 2, 3]`; one that starts with `#` needs quotes"
            raise key.error(f"the dial {key} has no values", fix)
        if isinstance(node, Pairs) and name in self.options:
            options = self.read_options(node)
            return Dial(name, key, Listed(node, tuple(options)), options)
        return Dial(name, key, self.form(node))

    def read_options(self, node: Pairs) -> dict[str, Any]:
        options = read_shape(OptionsShape, node, self.problems).options
        if not isinstance(options, Pairs) or not options.pairs:
            raise options.error("`options` needs names, each with its value", _TO_OPTIONS)
        found = {}
        for key, value in options.pairs:
            if key.text in found:
                self.problems.add(key, f"the option {key} appears twice", "rename or remove one")
            found[key.text] = self.values.read(value)
        return found

    def form(self, node: Node) -> Listed | By:
        if isinstance(node, Pairs) and _shape_of(node) is ByShape:
            return self.by(read_shape(ByShape, node, self.problems))
        if not (items := listed(node)):
            raise node.error("this dial has no values", "give it some, such as `[1, 2, 3]`")
        parts: list[Scalar | Range] = []
        seen: set[Scalar | Range] = set()
        entry = isinstance(node, Items) or len(items) > 1
        position = Position(entry, beside=self.first_type(items) if entry else None)
        for item in items:
            with self.problems.caught():
                for part in self.each(item) if is_each(item) else [self.part(item, position)]:
                    if parts and _kind(part) != _kind(parts[0]):
                        kinds = f"this is {_kind(part)} and the first is {_kind(parts[0])}"
                        message = f"a dial's values must be of one type, but {kinds}"
                        raise item.error(message, MIXED_FIX)
                    if part in seen:
                        shown = f"`{part}`" if is_each(item) else item
                        raise item.error(f"the value {shown} appears twice", _REPEAT_FIX)
                    seen.add(part)
                    parts.append(part)
        return Listed(node, tuple(parts))

    def each(self, node: Node) -> Sequence[Scalar | Range]:
        """A mapping's keys, or a list's distinct items."""
        source = read_shape(EachShape, node, self.problems).each
        name = name_of(source)
        if name not in self.constants:
            fix = did_you_mean(name, self.constants) or "name one under `tables` or `constants`"
            raise source.error(f"no table or constant is called {source}", fix)
        value = self.constants[name]
        if value is UNREAD:
            return []
        if not isinstance(value, dict | list) or not value:
            what = "empty" if isinstance(value, dict | list) else kind_of(value)
            fix = "name a table that has a `key`, a mapping or a list"
            raise source.error(f"{source} is {what}, so it gives no values", fix)
        for item in value:
            try:
                if column_kind(item) != column_kind(next(iter(value))):
                    raise source.error(f"the values of {source} are not of one type", MIXED_FIX)
            except RuleError as error:
                fix = "give a table a `key`, or make a constant a mapping, so that each has a name"
                raise source.error(error.message, fix) from None
        return list(dict.fromkeys(value))

    def first_type(self, items: Sequence[Node]) -> type | None:
        """The type of the first of a dial's values that is valid, with float for any number."""
        for item in items:
            if is_each(item):
                continue
            if isinstance(item, Pairs) or range_ends(item):
                return float
            with suppress(ConfigError):
                if isinstance(item, Text) and not item.null:
                    found = type(self.values.scalar(item, Position()))
                    return float if found is int else found
        return None

    def part(self, node: Node, position: Position) -> Scalar | Range:
        if isinstance(node, Items) or (
            isinstance(node, Pairs) and _shape_of(node) is not RangeShape
        ):
            raise node.error(
                f"a column can't hold {node}", f"{_TO_OPTIONS}; a range is `{{from: 1, to: 6}}`"
            )
        if isinstance(node, Pairs):
            shape = read_shape(RangeShape, node, self.problems)
            return self.range(node, [shape.first, shape.to, *filter(None, [shape.step])])
        assert isinstance(node, Text)
        if ends := range_ends(node):
            if re.search(r"\.\.|\s(step|by)\b", ends[1].text):
                fix = "write `{from: 2, to: 10, step: 2}`"
                raise node.error(f"{node} is not a range: `..` takes no step", fix)
            return self.range(node, ends)
        value: Scalar = self.values.scalar(node, position)
        try:
            column_kind(value)
        except RuleError as error:
            raise node.error(error.message, position.fix(_TO_OPTIONS, None)) from None
        return value

    def range(self, node: Node, bounds: Sequence[Node]) -> Range:
        problems, read = Problems(), []
        for bound in bounds:
            with problems.caught():
                read.append(self.bound(bound))
        problems.check()
        found = Range(node, tuple(read))
        if not found.reads:
            found.evaluate({})
        return found

    def bound(self, node: Node) -> Expression:
        if isinstance(node, Text) and node.text in self.values.inputs:
            self.check_dial(node, self.names)
        # Names above come first, so that a dial called `max` below doesn't hide max() here.
        with suppress(ConfigError):
            return read_expression(node, self.above, self.options)
        return read_expression(node, self.names, self.options)

    def check_dial(self, node: Node, known: Collection[str]) -> str:
        name = name_of(node)
        if name in known:
            return name
        if name in self.values.inputs:
            raise node.error(f"{node} is not a dial", "use a dial here, or make it one")
        raise node.error(f"no dial is called {node}", did_you_mean(name, known) or "add that dial")

    def by(self, shape: ByShape) -> By:
        dial, table = self.check_dial(shape.by, self.entries), shape.values
        if not isinstance(table, Pairs):
            fix = "write `values: {3: [3, 4], 4: 4..6}`"
            raise table.error(f"`values` needs an entry for each value of `{dial}`", fix)
        if dial in self.options:
            dial, nodes = f"{dial}_name", {key.text: value for key, value in table.pairs}
        else:
            nodes = self.values.keyed(table)
        forms: dict[Node, Listed | By] = {}
        for node in dict.fromkeys(nodes.values()):
            with self.problems.caught():
                forms[node] = self.form(node)
        return By(table, dial, {key: forms[node] for key, node in nodes.items() if node in forms})


def _kind(part: Scalar | Range) -> str:
    return column_kind(0 if isinstance(part, Range) else part)


def _shape_of(node: Pairs) -> type[Shape] | None:
    """Which form of dial has one of these keys or, failing that, a key spelt nearly alike."""
    keys = [key.text for key, _ in node.pairs]
    shapes = (OptionsShape, ByShape, RangeShape, EachShape)
    spelt = (shape for shape in shapes if set(keys) & set(keys_of(shape)))
    near = (shape for shape in shapes if any(did_you_mean(k, keys_of(shape)) for k in keys[:3]))
    return next(spelt, None) or next(near, None)


def _bound(bound: Expression, inputs: Mapping[str, Any]) -> int | float:
    try:
        value = bound.evaluate(inputs)
        if column_kind(value) != column_kind(0):
            raise RuleError(f"a range's ends and step are numbers, not {show(value)}")
    except RuleError as error:
        raise ConfigError(error.at(bound.place, "correct this bound")) from None
    return value  # type: ignore[no-any-return]


def rational(number: int | float) -> int | Fraction:
    if isinstance(number, int):
        return number
    simple = Fraction(number).limit_denominator(_MAX_DENOMINATOR)
    return simple if math.isclose(simple, number, rel_tol=_TOLERANCE) else Fraction(repr(number))
