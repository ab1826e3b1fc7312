"""Names, constants and option values: from nodes to what a model sees."""

import ast
import keyword
import re
import unicodedata
import warnings
from collections.abc import Collection
from typing import Any

from sweep.chance.caps import MAX_ITEMS
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Text
from sweep.config.yaml.scalars import Position, literal, number, scalar
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.core import callee

_RANGE = re.compile(r"(.*?[^.])\.\.([^.].*)")
# A comma that may be a thousands or a decimal one, or may lie within quotes or brackets.
_AMBIGUOUS_COMMAS = re.compile(
    r"\d,(0\d|\d{3}(?!\d))|^[^,]*\d,\d+\s*%?$|^(?=.*\d,\d).*,\s|,\s*[\"'\[{]"
)
_LONGEST_FORMULA = 200
_ALONE = Position()


def name_of(node: Node) -> str:
    """A name as the rules see it: Python makes every identifier NFKC."""
    if not isinstance(node, Text) or node.empty:
        raise node.error("a name is needed here", "write one word, such as `players`")
    return unicodedata.normalize("NFKC", node.text)


def named(node: Node | None, problems: Problems) -> dict[str, tuple[Text, Node]]:
    """A section's entries by name, each with its key."""
    entries: dict[str, tuple[Text, Node]] = {}
    if node is None or node.null:
        return entries
    if not isinstance(node, Pairs):
        fix = "write a `name: value` on each line, with a space after the colon and no `-`"
        problems.add(node, f"names with their values are needed here, not {node}", fix)
        return entries
    for key, value in node.pairs:
        if entries.setdefault(name_of(key), (key, value))[0] is not key:
            problems.add(key, f"the name {key} appears twice", "rename or remove one")
    return entries


def check_name(key: Text, problems: Problems) -> None:
    """Refuse a name that the rules could not use."""
    name = name_of(key)
    if keyword.iskeyword(name):
        problems.add(key, f"{key} is a word of the rules language", f"rename it: `{name.lower()}_`")
    elif not name.isidentifier() or name.startswith("_"):
        better = re.sub(r"\W+", "_", name).strip("_")
        usable = better.isidentifier() and not keyword.iskeyword(better)
        fix = f"write `{better}`" if usable else "rename it"
        message = f"{key} can't be a name: use letters, digits and `_`, and start with a letter"
        problems.add(key, message, fix)


def split_commas(node: Text) -> list[Text]:
    """`3, 4, 5` with no brackets, as its items. Text with an ambiguous comma stays whole."""
    text, depth, cuts = node.text, 0, []
    for at, character in enumerate(text if node.plain and not node.joins else ""):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and not depth:
            cuts.append(at)
    if not cuts or _AMBIGUOUS_COMMAS.search(text):
        return [node]
    pieces = zip([0, *(cut + 1 for cut in cuts)], [*cuts, len(text)], strict=True)
    return [node.part(start, end) for start, end in pieces if text[start:end].strip()]


def listed(node: Node) -> list[Node]:
    """The items of a list, in brackets or not. A single value is a list of one."""
    if isinstance(node, Items):
        return list(node.items)
    if isinstance(node, Text):
        return [] if node.empty else [*split_commas(node)]
    return [node]


def range_ends(node: Node) -> tuple[Text, Text] | None:
    """The two sides of an unquoted `A..B`."""
    if not (isinstance(node, Text) and node.plain and ".." in node.text) or "..." in node.text:
        return None
    match = _RANGE.fullmatch(node.text)
    return (node.part(*match.span(1)), node.part(*match.span(2))) if match else None


def whole_range(node: Node) -> range | None:
    """The numbers of `1..6`, where the ends must be written out."""
    ends = range_ends(node)
    if ends is None:
        return None
    first, last = map(literal, ends)
    if type(first) is not int or type(last) is not int:
        fix = "write it as `1..6`, or list the values; for text, put it in quotes"
        raise node.error(f"a range here takes two whole numbers, unlike {node}", fix)
    if first > last:
        raise node.error(f"the range {node} runs backwards", f"write `{last}..{first}`")
    return range(first, last + 1)


class Values:
    """Reads values for one config, and caps how many its ranges may add."""

    def __init__(self, inputs: Collection[str], problems: Problems) -> None:
        self.inputs, self.problems = inputs, problems
        self.items_left = MAX_ITEMS

    def constant(self, node: Node) -> Any:
        """As `read`, but what is nested in it may be a card's text, or be left empty."""
        return self.read(node, holds_data=True)

    def read(self, node: Node, position: Position = _ALONE, holds_data: bool = False) -> Any:
        """Any YAML value. Its faults are noted, and read as None."""
        with self.problems.caught():
            if isinstance(node, Pairs):
                inner = Position(in_data=holds_data)
                pairs = self.keyed(node, holds_data).items()
                return {key: self.read(value, inner, holds_data) for key, value in pairs}
            if node.empty and position.in_data and not _is_commented_out(node):
                return None
            if node.empty:
                fix = "give one, or write `null`; a value that starts with `#` needs quotes"
                raise node.error("a value is missing here", fix)
            if isinstance(node, Text):
                if node.plain and node.text == "None":
                    fix = "for no value, write `null`; for text, put it in quotes"
                    raise node.error("`None` would be text here, unlike in the rules", fix)
                items = split_commas(node)
                if len(items) == 1 or not all(_numeric(item.text) for item in items):
                    return self.expanded(node, position) or self.scalar(node, position)
            inner, found = Position(entry=True, in_data=holds_data), []
            for item in listed(node):
                found += self.expanded(item, inner) or [self.read(item, inner, holds_data)]
            return found
        return None

    def scalar(self, node: Text, position: Position) -> Any:
        value = scalar(node, position)
        if node.plain and isinstance(value, str) and self.is_formula(value):
            alone = not (position.entry or position.in_data)
            fix = "to compute it, move it to `derived`" if alone else "write its result"
            raise node.error(f"{node} would be text, not worked out", position.fix(fix, float))
        return value

    def is_formula(self, text: str) -> bool:
        if len(text) > _LONGEST_FORMULA or not re.search(r"[-+*/^(]", text):
            return False
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                nodes = list(ast.walk(ast.parse(text, mode="eval")))
        except (SyntaxError, ValueError, MemoryError, RecursionError):
            return False
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        called = set(map(callee, nodes)) & FUNCTIONS.keys()
        known = all(name in self.inputs or name in called for name in names)
        product = any(isinstance(node, (ast.Mult, ast.Pow)) for node in nodes)
        return product or (known and not re.match(r"\d{4}-\d\d-\d\d", text))

    def expanded(self, node: Node, position: Position) -> list[int]:
        """A range's numbers, or none if this is no range."""
        ends = range_ends(node) if position.in_data else None
        if ends and not any(re.search(r"^\W*\d", e.text) or e.text in self.inputs for e in ends):
            return []  # prose, such as `Wait.. what?`
        numbers = whole_range(node)
        if numbers is None:
            return []
        if numbers.stop - numbers.start > self.items_left:
            message = f"ranges in constants, options and keys may give {MAX_ITEMS:,} values in all"
            raise node.error(message, "shorten it, or use `range()` in the rules")
        self.items_left -= len(numbers)
        return list(numbers)

    def keyed(self, node: Pairs, in_data: bool = False) -> dict[Any, Node]:
        """A mapping's nodes by what its keys read as. A range gives a key for each number."""
        found: dict[Any, tuple[Text, Node]] = {}
        position = Position(entry=True, in_data=in_data)
        for key, value in node.pairs:
            with self.problems.caught():
                for read in self.expanded(key, position) or [_key(key, position)]:
                    first = found.setdefault(read, (key, value))[0]
                    if first is not key:
                        message = f"{key} repeats the key {first} of line {first.span.line}"
                        raise key.error(message, "keep one; 1, 1.0 and true are the same key")
        return {key: value for key, (_, value) in found.items()}


def _key(node: Text, position: Position) -> Any:
    """A key such as `no` or `on` is text, though as a value it is refused as ambiguous."""
    return literal(node) if node.text[:1].isalpha() else scalar(node, position)


def _is_commented_out(node: Node) -> bool:
    """Whether a value is empty only because it starts with `#`, as a colour does."""
    return isinstance(node, Text) and bool(re.match(r"\s+#\w", node.rest_of_line))


def _numeric(text: str) -> bool:
    try:
        return all(number(end.strip()) is not None for end in text.split(".."))
    except ValueError:
        return True
