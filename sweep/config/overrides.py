"""Applies the command line's flags to a config's nodes, and to its text."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import yaml

from sweep.chance.tokens import kind_of
from sweep.config.config import Overrides
from sweep.config.items import Item, find_item, node_of, with_item
from sweep.config.space.dials import is_each, option_names
from sweep.config.tables.table import Table
from sweep.config.yaml.compose import compose
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Source, Span, Text
from sweep.config.yaml.scalars import literal, quoted, spell
from sweep.config.yaml.values import (
    Values,
    listed,
    name_of,
    named,
    range_ends,
    split_commas,
    whole_range,
)
from sweep.errors import ConfigError, did_you_mean
from sweep.model.cells import Scalar

_FLAGS = ("trials", "seed", "method", "search")


class Overridden:
    """A config's nodes and tables with the flags in place. A flag's nodes point at the flag."""

    def __init__(
        self, root: Pairs, tables: Mapping[str, Table], overrides: Overrides, problems: Problems
    ) -> None:
        self.root, self.problems, self.warnings = root, problems, Problems()
        self.tables = dict(tables)
        self.items_set: set[tuple[Any, ...]] = set()
        self.swaps: list[tuple[Text, Node | None, Node]] = []  # a key, its old value, its new
        for name in _FLAGS:
            if (value := getattr(overrides, name)) is not None:
                node = _flag(f"--{name}", str(value).strip())
                self.root = self.swapped(self.root, replace(node, text=name), node)
        # A dial's values may be picked from a constant, and an item is set in a whole value.
        dials = self.section("dials")
        for text in sorted(overrides.sets, key=lambda t: (_head(t) in dials, _names_an_item(t))):
            with problems.caught():
                self.set(text)

    def section(self, heading: str) -> dict[str, tuple[Text, Node]]:
        return named(self.root.get(heading), Problems())

    def constant(self, name: str) -> Any:
        """A table's or a constant's value so far. None if it has faults, which come out later."""
        if name in self.tables:
            return self.tables[name].value
        faults, entry = Problems(), self.section("constants").get(name)
        value = entry and Values((), faults).constant(entry[1])
        return None if faults else value

    def swapped(self, pairs: Pairs, key: Text, new: Node) -> Pairs:
        key, old = next((pair for pair in pairs.pairs if pair[0].text == key.text), (key, None))
        old = next((first for swapped, first, _ in self.swaps if swapped is key), old)
        self.swaps = [swap for swap in self.swaps if swap[0] is not key] + [(key, old, new)]
        return _with(pairs, key, new)

    def set(self, text: str) -> None:
        flag = _flag("--set", text)
        if "=" not in text or "\n" in text:
            raise flag.error("`--set` takes NAME=VALUES", "write it as `--set players=3,4,5`")
        if _names_an_item(text) or _head(text) in self.section("tables"):
            return self.set_item(flag)
        name = name_of(flag.part(0, text.index("=")))
        known = []
        for heading, section in self.root.pairs:
            if heading.text in ("dials", "constants") and isinstance(section, Pairs):
                for key, old in section.pairs:
                    known.append(name_of(key))
                    if known[-1] == name:
                        if old.span.source.file == "--set":
                            raise flag.error(f"{key} is set twice", "give all its values in one")
                        new = self.replacement(key, old, flag, heading.text == "dials")
                        self.root = _with(self.root, heading, self.swapped(section, key, new))
                        return self.pin_baseline(name, old)
        fix = did_you_mean(name, known) or f"these can be set: {', '.join(known) or 'none'}"
        if name in _FLAGS:
            fix = f"use `--{name}`"
        raise flag.error(f"no dial or constant is called `{name}`", fix)

    def pin_baseline(self, name: str, dial: Node) -> None:
        """Make the baseline say all that it needs of a dial whose values may no longer have it."""
        key, value = self.section("baseline").get(name, (None, None))
        if key is None or not isinstance(value, Text) or value.empty:
            return
        entries: list[tuple[Text, Node]] = [(Text(value.span, "value"), value)]
        options = dial.get("options") if isinstance(dial, Pairs) else None
        if isinstance(options, Pairs) and (option := options.get(value.text)):
            entries.append((Text(value.span, "option"), option))
        heading, section = next(pair for pair in self.root.pairs if pair[0].text == "baseline")
        assert isinstance(section, Pairs)
        pinned = Pairs(value.span, tuple(entries))
        self.root = _with(self.root, heading, self.swapped(section, key, pinned))

    def replacement(self, key: Text, old: Node, flag: Text, is_dial: bool) -> Node:
        if is_dial and (words := self.each_words(old)):
            return self.picked(key, words, flag)
        in_file = dict.fromkeys(map(_sample_value, _choices(old)))
        fit = _for_dial if is_dial else _for_constant
        return self.typed_like(key, in_file, fit(key, old, self.values(flag)))

    def each_words(self, dial: Node) -> list[str]:
        """The values of a dial that has `each`, if they are text."""
        choices = _choices(dial)
        values: list[Any] = []
        for node in choices if any(map(is_each, choices)) else ():
            source = node.get("each") if isinstance(node, Pairs) else None
            found = self.constant(name_of(source)) if source else None
            values += found if isinstance(found, dict | list) else [_sample_value(node)]
        words = [value for value in values if isinstance(value, str)]
        return words if len(words) == len(values) else []

    def picked(self, key: Text, words: list[str], flag: Text) -> Node:
        """Those of the words that a flag names. They need no quotes, whatever they hold."""
        whole = flag.part(flag.text.index("=") + 1, len(flag.text))
        new = whole if whole.text in words else self.values(flag)
        if isinstance(new, Pairs):
            return new
        items = []
        for item in [whole] if new is whole else listed(new):
            if not isinstance(item, Text) or item.text not in words:
                near = did_you_mean(item.text, words) if isinstance(item, Text) else ""
                raise item.error(f"{key} has no value {item}", near or "`sweep check` lists them")
            items.append(node_of(item.text, item.span))
        return Items(new.span, tuple(items))

    def set_item(self, flag: Text) -> None:
        name, constants = _head(flag.text), self.section("constants")
        known = [*self.section("tables"), *constants]
        if name not in known:
            fix = did_you_mean(name, known) or "only their items can be set with a `.`"
            raise flag.error(f"no table or constant is called `{name}`", fix)
        if not _names_an_item(flag.text):
            fix = f"set one cell, as in `{name}.ROW.COLUMN=3`"
            raise flag.error(f"`{name}` is a table, which comes from its file", fix)
        if (value := self.constant(name)) is None and not (
            name in constants and constants[name][1].null
        ):
            return
        item = find_item(flag, value)
        if (name, *item.path) in self.items_set:
            raise flag.error(f"{flag.part(0, item.equals)} is set twice", "give it one value")
        self.items_set.add((name, *item.path))
        if table := self.tables.get(name):
            self.tables[name] = self.edited(table, flag, item)
            return
        value = with_item(value, item.path, self.item_value(flag, item))
        heading, section = next(p for p in self.root.pairs if p[0].text == "constants")
        assert isinstance(section, Pairs)
        new = node_of(value, flag.span)
        self.root = _with(self.root, heading, self.swapped(section, constants[name][0], new))
        # The constant's ranges are now written out, and a result must be able to read that back.
        text = _emitted(self.root)
        try:
            compose(text, Source("", tuple(text.split("\n"))), Problems())
        except ConfigError:
            fix = "change it in the config, or assign the item in the rules"
            raise flag.error(f"`{name}` is too long to have one item set", fix) from None

    def edited(self, table: Table, flag: Text, item: Item) -> Table:
        if len(item.path) == 1:
            fix = f"set one of its cells: `{flag.text[: item.equals].strip()}.COLUMN=3`"
            raise flag.error("a whole row can't be set", fix)
        if item.path[1] == table.key:
            raise flag.error(f"`{table.key}` names the row", f"rename it in {table.file}")
        cells = [row.get(item.path[1]) for row in table.rows] if len(item.path) == 2 else []
        all_text = bool(cells) and all(isinstance(cell, str) for cell in cells)
        value = with_item(table.value, item.path, self.item_value(flag, item, all_text))
        rows = list(value.values()) if isinstance(value, dict) else value
        return replace(table, rows=rows, written=table.written or table.rows)

    def item_value(self, flag: Text, item: Item, as_text: bool = False) -> Any:
        typed, key = flag.part(item.equals + 1, len(flag.text)), flag.part(0, item.equals)
        if as_text and not typed.null and typed.text[0] not in "'\"":
            return typed.text
        node = self.values(flag, item.equals)
        value = Values((), self.problems).constant(node)
        if isinstance(value, list) and isinstance(item.value, Scalar):
            fix = "give one value; to sweep it, make a dial, and assign that in the rules"
            raise node.error(f"{key} holds one value, not a list", fix)
        if isinstance(item.value, list) and isinstance(value, Scalar):
            raise node.error(f"{key} holds a list", "put the value in `[ ]`")
        # A number may stand for an empty cell in a column of text, so only its column tells.
        if None not in (value, item.value) and kind_of(value) != kind_of(item.value) and item.value:
            message = f"{node} is {kind_of(value)}, but {key} was {kind_of(item.value)}"
            self.warnings.add(node, message, "check that the model expects it")
        return value

    def typed_like(self, key: Text, in_file: Collection[Scalar | None], new: Node) -> Node:
        """A flag's values, as text where the file has them as text: a shell strips quotes."""
        if isinstance(new, Items):
            return replace(new, items=tuple(self.typed_like(key, in_file, i) for i in new.items))
        if not isinstance(new, Text) or (value := _sample_value(new)) is None:
            return new
        if new.text in in_file:
            return new if spell(new.text) == new.text else replace(new, style='"')
        if None in in_file or not in_file:
            return new
        if all(isinstance(one, bool) for one in in_file) and not isinstance(value, bool):
            raise new.error(f"{key} is true or false, not {new}", "write `true` or `false`")
        if kind_of(value) not in map(kind_of, in_file):
            kind = kind_of(next(iter(in_file)))
            message = f"{new} is {kind_of(value)}, but the file gives {key} {kind}"
            self.warnings.add(new, message, "check that the model expects it")
        elif (
            isinstance(value, str)
            and not any(value in line for line in key.span.source.lines)
            and (near := did_you_mean(value, (w for w in in_file if isinstance(w, str))))
        ):
            self.warnings.add(new, f"the config never mentions {new}", near)
        return new

    def values(self, flag: Text, equals: int | None = None) -> Node:
        equals = flag.text.index("=") if equals is None else equals
        name, text = flag.text[:equals], flag.text[equals + 1 :]
        bare = re.sub(r"""\([^()]*\)|"(\\.|[^"\\])*"|'[^']*'""", "", text).strip()
        # The name becomes spaces, so that an error's column points into the flag as typed.
        is_list = "," in bare and not bare.startswith(("[", "{"))
        padded = " " * len(name) + (f"[{text}]" if is_list else f" {text}")
        node = compose(padded, flag.span.source, self.problems)
        if node.empty:
            raise flag.error(f"`{name}` is given no values", "put one after the `=`")
        return node

    def text(self, written: str) -> str:
        """YAML that reads as these nodes.

        It is the written text with the new values spliced in, so that comments stay and the rules
        keep their line numbers, which a failed cell's `error` quotes. Where anchors or layout
        make splicing unsafe, new YAML is emitted from the nodes.
        """
        if not self.swaps:
            return written
        text = written.removesuffix("\n") + "\n" if written.strip() else written
        for key, old, new in sorted(self.swaps, key=lambda s: -s[0].span.start):
            if old is not None:
                start = key.span.end
                end = start + len(written[start : old.span.end].rstrip())
                breaks = "\n" * written.count("\n", start, end)
                text = f"{text[:start]}: {_flow(new)}{breaks}{text[end:]}"
        indent = " " * (self.root.span.column - 1)
        text += "".join(
            f"{indent}{k.text}: {_flow(new)}\n" for k, old, new in self.swaps if not old
        )
        with suppress(ConfigError):
            problems = Problems()
            spliced = compose(text, Source("", tuple(text.split("\n"))), problems)
            if not problems and _content(spliced) == _content(self.root):
                return text
        return _emitted(self.root)


def _flag(flag: str, text: str) -> Text:
    return Text(Span(Source(flag, (text,)), 1, 1, 0, len(text), 1), text)


def _names_an_item(text: str) -> bool:
    return "." in text.partition("=")[0]


def _head(text: str) -> str:
    """The name that a `--set` starts with."""
    return unicodedata.normalize("NFKC", re.split("[.=]", text)[0].strip())


def _with(pairs: Pairs, key: Text, value: Node) -> Pairs:
    return replace(pairs, pairs=tuple({**dict(pairs.pairs), key: value}.items()))


def _for_dial(key: Text, old: Node, new: Node) -> Node:
    """For a dial with options, names pick among them."""
    if not option_names(old) or isinstance(new, Pairs):
        return new
    assert isinstance(old, Pairs)
    heading, options = next(pair for pair in old.pairs if pair[0].text == "options")
    assert isinstance(options, Pairs)
    by_name = {name.text: (name, value) for name, value in options.pairs}
    picked: dict[Text, Node] = {}
    for item in listed(new):
        name = item.text if isinstance(item, Text) else ""
        numbers = None if name in by_name else whole_range(item)
        for word in map(str, numbers or [name]):
            if word not in by_name:
                fix = did_you_mean(word, by_name) or f"its options are {', '.join(by_name)}"
                raise item.error(f"{key} has no option `{word}`", fix)
            option, value = by_name[word]
            if option in picked:
                raise item.error(f"the option `{word}` appears twice", "remove one")
            picked[option] = value
    return Pairs(new.span, _with(old, heading, Pairs(new.span, tuple(picked.items()))).pairs)


def _for_constant(key: Text, old: Node, new: Node) -> Node:
    if _is_single(old) and (isinstance(new, Items) or range_ends(new)):
        fix = "give one value; to sweep it, move it to `dials`"
        raise new.error(f"{key} is a constant that holds one value, not a list", fix)
    if isinstance(old, Items) and _is_single(new):
        raise new.error(f"{key} is a constant that holds a list", "put the value in `[ ]`")
    return new


def _choices(node: Node) -> list[Node]:
    """The items of a list, or of all the entries of a `by`."""
    table = node.get("values") if isinstance(node, Pairs) and node.get("by") else None
    if isinstance(table, Pairs):
        return [item for _, entry in table.pairs for item in _choices(entry)]
    return listed(node)


def _sample_value(node: Node) -> Scalar | None:
    """A scalar's value, or a number for a range. None for anything else."""
    if range_ends(node):
        return 0
    with suppress(ConfigError):  # it is reported where the value is read
        return literal(node) if isinstance(node, Text) else None
    return None


def _is_single(node: Node) -> bool:
    if not isinstance(node, Text) or node.null:
        return False
    return not range_ends(node) and len(split_commas(node)) == 1


def _flow(node: Node) -> str:
    if isinstance(node, Pairs):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(value)}" for key, value in node.pairs) + "}"
    if isinstance(node, Items):
        return "[" + ", ".join(map(_flow, node.items)) + "]"
    assert isinstance(node, Text)
    return node.text if node.plain else quoted(node.text)


def _content(node: Node) -> Any:
    if isinstance(node, Pairs):
        return [(_content(key), _content(value)) for key, value in node.pairs]
    if isinstance(node, Items):
        return tuple(map(_content, node.items))
    assert isinstance(node, Text)
    return node.plain, node.text, bool(node.joins)


def _emitted(root: Node) -> str:
    def events(node: Node) -> list[yaml.Event]:
        if isinstance(node, Text):
            style = "" if node.plain else "|" if "\n" in node.text else '"'
            return [yaml.ScalarEvent(None, None, (node.plain, True), node.text, style=style)]
        if isinstance(node, Items):
            inner = [event for item in node.items for event in events(item)]
            return [yaml.SequenceStartEvent(None, None, True), *inner, yaml.SequenceEndEvent()]
        assert isinstance(node, Pairs)
        inner = [event for pair in node.pairs for part in pair for event in events(part)]
        return [yaml.MappingStartEvent(None, None, True), *inner, yaml.MappingEndEvent()]

    stream = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(), *events(root)]
    stream += [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    return str(yaml.emit(stream, allow_unicode=True, width=2**30))
