"""Puts dials, or derived names, after those that they use."""

from collections.abc import Callable, Collection, Mapping

from sweep.config.yaml.nodes import Node, Problems


def in_order_of_use(
    uses: Mapping[str, Collection[str]], node_of: Callable[[str], Node], problems: Problems
) -> list[str]:
    """The names as written, except that each is moved up ahead of the first that uses it."""
    position = {name: at for at, name in enumerate(uses)}
    ordered: dict[str, None] = {}
    for first in uses:
        path = [first]
        while path:
            waiting = (name for name in uses[path[-1]] if name in uses and name not in ordered)
            needed = min(waiting, key=position.__getitem__, default=None)
            if needed is not None and needed not in path:
                path.append(needed)
                continue
            if needed is not None:
                circle = ", which uses ".join(f"`{name}`" for name in path[path.index(needed) :])
                message = f"`{path[-1]}` depends on itself: it uses {circle}"
                problems.add(node_of(path[-1]), message, f"work it out without `{needed}`")
            ordered[path.pop()] = None
    return list(ordered)
