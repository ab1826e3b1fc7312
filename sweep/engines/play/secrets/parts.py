"""Compares variables among worlds that a seat can't tell apart, in the user's own names."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sweep.chance.objects import Instance, unmangled
from sweep.engines.paused.sights import is_token
from sweep.engines.play.secrets.dealing import card_at
from sweep.rules.core import as_written
from sweep.rules.values.describing import in_full

UNSURE = object()
MOST_ITEMS = 6  # in the audit, a longer list of plain values is named as a whole


def parts_of(
    path: str, values: Sequence[Any], met: set[tuple[int, ...]], most: float = MOST_ITEMS
) -> Iterator[tuple[str, Any]]:
    """Each part's name, with its value if the worlds agree on it, and else UNSURE.

    What has been `met` under another name is left out.
    """
    if any(x is UNSURE for x in values):
        yield path, UNSURE
        return
    first, insides = values[0], list(map(_inside, values))
    if insides[0] and not isinstance(first, tuple):
        if (ids := tuple(map(id, values))) in met:
            return
        met.add(ids)
    if not insides[0] or any(x.keys() != insides[0].keys() for x in insides):
        same = all(x is first or in_full(x) == in_full(first) for x in values)
        yield path, first if same else UNSURE
        return
    found = [list(parts_of(path + key, [x[key] for x in insides], met, most)) for key in insides[0]]
    unsure = sum(any(value is UNSURE for _, value in own) for own in found)
    first = [*insides[0].values()] if type(first) is list else first
    listed, depth = type(first) is not Instance, 1 + isinstance(first, (list, tuple))
    if _is_shallow(first, depth) and (unsure == len(found) or (listed and len(found) > most)):
        yield path, UNSURE if unsure else first
    elif listed and not unsure and _is_shallow(first, depth):
        yield path, first
    else:
        yield from (part for own in found for part in own)


def _inside(value: Any) -> Mapping[str, Any]:
    """By what follows its name."""
    if type(value) is Instance:
        if is_token(value.cls) or value.cls.role != "instance" or value.cls.enum:
            return {}
        return {f".{unmangled(n)}": x for n, x in value.attributes.items() if as_written(n)}
    if isinstance(value, dict):
        return {f"[{in_full(key)}]": x for key, x in value.items()}
    items = value if isinstance(value, (list, tuple)) else ()
    return {f"[{n}]": card_at(x, UNSURE) for n, x in enumerate(items)}


def _is_shallow(value: Any, depth: int) -> bool:
    """Whether it is as plain as a card, or with a depth of 2 as a hand of cards."""
    return all(
        not _inside(x) or (depth > 1 and type(x) in (Instance, tuple) and _is_shallow(x, depth - 1))
        for x in _inside(value).values()
    )
