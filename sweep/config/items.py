"""`--set cards.Duelist.cost=3`: finds one item inside a table or a constant, and replaces it."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from sweep.chance.tokens import kind_of
from sweep.config.tables.sheet import quote
from sweep.config.yaml.nodes import Items, Node, Pairs, Span, Text
from sweep.config.yaml.scalars import spell
from sweep.errors import did_you_mean

_LISTED_KEYS = 8


class Item(NamedTuple):
    """The keys that lead to an item, its value, and the index of the flag's `=`."""

    path: tuple[Any, ...]
    value: Any
    equals: int


def find_item(flag: Text, value: Any) -> Item:
    """Keys are matched as they are spelt, so one may hold a space, a dot or an `=`."""
    text, at = flag.text, flag.text.index(".")
    path: list[Any] = []
    while text[at] == ".":
        owner, rest = quote(text[:at]), text[at + 1 :].lstrip()
        start = len(text) - len(rest)
        step = flag.part(start, start + len(rest.partition("=")[0].partition(".")[0]))
        if not isinstance(value, dict | list):
            fix = f"write `{text[:at]}=VALUE`"
            raise step.error(f"{owner} is {kind_of(value)}, with nothing inside it", fix)
        keys = value if isinstance(value, dict) else range(len(value))
        found = [
            (len(typed), key)
            for key in keys
            for typed in _spellings(key)
            if rest.startswith(typed) and _ends_a_key(rest[len(typed) :])
        ]
        if not found:
            raise step.error(f"{owner} has no {step}", _known(step.text, keys))
        length, key = max(found, key=lambda match: match[0])
        path.append(key)
        value, at = value[key], len(text) - len(rest[length:].lstrip())
    return Item(tuple(path), value, at)


def with_item(value: Any, path: tuple[Any, ...], new: Any) -> Any:
    """A copy of `value`, with `new` at the end of that path."""
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = with_item(value[path[0]], path[1:], new)
    return copy


def node_of(value: Any, span: Span) -> Node:
    """Nodes that read as this value."""
    if isinstance(value, dict):
        pairs = ((_scalar(key, span), node_of(item, span)) for key, item in value.items())
        return Pairs(span, tuple(pairs))
    if isinstance(value, list):
        return Items(span, tuple(node_of(item, span) for item in value))
    return _scalar(value, span)


def _scalar(value: Any, span: Span) -> Text:
    if isinstance(value, str):
        text = Text(span, value)
        return text if spell(value) == value else replace(text, style='"')
    if isinstance(value, float) and math.isinf(value):
        return Text(span, str(value).replace("inf", ".inf"))
    return Text(span, "null" if value is None else spell(value))


def _spellings(key: Any) -> tuple[str, ...]:
    if isinstance(key, str):
        return key, f'"{key}"', f"'{key}'"
    return (str(key).lower(),)


def _ends_a_key(rest: str) -> bool:
    return rest.lstrip()[:1] in (".", "=") and "=" in rest


def _known(typed: str, keys: Iterable[Any]) -> str:
    if isinstance(keys, range):
        return f"it is a list, so give a position, from 0 to {len(keys) - 1}"
    names = list(map(str, keys))
    listed = ", ".join(names[:_LISTED_KEYS]) + ", ..." * (len(names) > _LISTED_KEYS)
    return did_you_mean(typed, names) or f"it has {listed or 'no keys'}"
