"""Walks over graphs."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(
    starts: Iterable[Vertex], nexts: Callable[[Vertex], Iterable[Vertex]]
) -> list[Vertex]:
    """The starts, and all that they lead to, each once and nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for vertex in found:
        new = [other for other in dict.fromkeys(nexts(vertex)) if other not in seen]
        seen.update(new)
        found += new
    return found
