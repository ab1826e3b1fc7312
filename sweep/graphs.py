"""Walks over graphs."""

from collections.abc import Callable, Hashable, Iterable, Sequence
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


def components(starts: Sequence[int], targets: Sequence[int]) -> list[int]:
    """Each vertex's strongly connected component, by Tarjan's method with a stack of its own.

    The edges of vertex v lead to `targets[starts[v] : starts[v + 1]]`. No edge leads to a component
    with a higher number, so taking them in order solves each after all that it depends on.
    """
    size = len(starts) - 1
    found, low = [-1] * size, [0] * size  # `low` is 0 until visited, and `done` once placed
    done, count, unplaced = size + 1, 0, list[int]()
    for root in range(size):
        if low[root]:
            continue
        unplaced.append(root)
        low[root] = 1
        path = [(root, 1, iter(targets[starts[root] : starts[root + 1]]))]
        while path:
            vertex, height, edges = path[-1]
            for to in edges:
                if not low[to]:
                    unplaced.append(to)
                    low[to] = len(unplaced)
                    path.append((to, low[to], iter(targets[starts[to] : starts[to + 1]])))
                    break
                if low[to] < low[vertex]:
                    low[vertex] = low[to]
            else:
                path.pop()
                if low[vertex] == height:
                    for member in unplaced[height - 1 :]:
                        found[member], low[member] = count, done
                    del unplaced[height - 1 :]
                    count += 1
                elif low[vertex] < low[path[-1][0]]:
                    low[path[-1][0]] = low[vertex]
    return found
