"""Applies the command line's flags to a config's nodes, and to its text."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import yaml

from sweep.chance.tokens import kind_of
from sweep.config.config import Overrides
from sweep.config.space.dials import option_names
from sweep.config.yaml.compose import compose
from sweep.config.yaml.nodes import Items, Node, Pairs, Problems, Source, Span, Text
from sweep.config.yaml.scalars import literal, quoted, spell
from sweep.config.yaml.values import listed, name_of, range_ends, split_commas, whole_range
from sweep.errors import ConfigError, did_you_mean
from sweep.model.cells import Scalar


class Overridden:
    """A config's nodes with the flags in place. A flag's nodes point at the flag."""

    def __init__(self, root: Pairs, overrides: Overrides, problems: Problems) -> None:
        self.root, self.problems, self.warnings = root, problems, Problems()
        self.swaps: list[tuple[Text, Node | None, Node]] = []  # a key, its old value, its new
        for name in ("trials", "seed", "method"):
            if (value := getattr(overrides, name)) is not None:
                node = _flag(f"--{name}", str(value).strip())
                self.root = self.swapped(self.root, replace(node, text=name), node)
        for text in overrides.sets:
            with problems.caught():
                self.set(text)

    def swapped(self, pairs: Pairs, key: Text, new: Node) -> Pairs:
        key, old = next((pair for pair in pairs.pairs if pair[0].text == key.text), (key, None))
        self.swaps.append((key, old, new))
        return _with(pairs, key, new)

    def set(self, text: str) -> None:
        flag = _flag("--set", text)
        if "=" not in text or "\n" in text:
            raise flag.error("`--set` takes NAME=VALUES", "write it as `--set players=3,4,5`")
        name = name_of(flag.part(0, text.index("=")))
        known = []
        for heading, section in self.root.pairs:
            if heading.text in ("dials", "constants") and isinstance(section, Pairs):
                for key, old in section.pairs:
                    known.append(name_of(key))
                    if known[-1] == name:
                        if old.span.source.file == "--set":
                            raise flag.error(f"{key} is set twice", "give all its values in one")
                        fit = _for_dial if heading.text == "dials" else _for_constant
                        in_file = dict.fromkeys(map(_sample_value, _choices(old)))
                        new = self.typed_like(key, in_file, fit(key, old, self.values(flag)))
                        self.root = _with(self.root, heading, self.swapped(section, key, new))
                        return
        fix = did_you_mean(name, known) or f"these can be set: {', '.join(known) or 'none'}"
        if name in ("trials", "seed", "method"):
            fix = f"use `--{name}`"
        raise flag.error(f"no dial or constant is called `{name}`", fix)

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

    def values(self, flag: Text) -> Node:
        name, _, text = flag.text.partition("=")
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
