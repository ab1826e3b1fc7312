"""Puts a list or a dict whose order nothing reads into a standard form, so that states merge."""

from typing import Any

from sweep.chance.tokens import token_order
from sweep.engines.exact.reduce.sites import ChanceSite
from sweep.engines.exact.state.frozen import is_plain
from sweep.engines.exact.usage.atoms import Read

# A longer one isn't sorted after each change, which would take too long.
MAX_SETTLED = 400


def in_token_order(items: Any) -> list[Any] | None:
    """The items sorted, unless some are no tokens, or may be equal and yet differ."""
    if set(map(type, items)) in ({int}, {str}, {bool}):
        return sorted(items)
    return sorted(items, key=token_order) if all(map(is_plain, items)) else None


def settle(items: Any, site: ChanceSite) -> Any:
    """Change a container to the one that stands for all that the rules would read alike."""
    if isinstance(items, (list, dict)) and 1 < len(items) <= MAX_SETTLED:
        if (ordered := in_token_order(items)) is None:
            return items
        if isinstance(items, list):
            items[:] = _standard(ordered, site) if site.weak else ordered
        else:
            entries = [(key, items[key]) for key in ordered]
            items.clear()
            items.update(entries)
    return items


def _standard(items: list[Any], site: ChanceSite) -> list[Any]:
    reads, size = site.reads, len(items)
    if not all(isinstance(read, Read) for read in reads) or {Read.SET, Read.SUM} <= reads:
        return items
    if Read.SET in reads:
        distinct = list(dict.fromkeys(items))
        return items[:1] * (size - len(distinct)) + distinct
    low, high = items[:1] * (Read.MIN in reads), items[-1:] * (Read.MAX in reads)
    if not (others := size - len(low + high)):
        return items
    if Read.SUM not in reads:
        return low + (low or high or [0]) * others + high
    if type(items[0]) is not int or type(items[-1]) is not int:
        return items
    each, spare = divmod(sum(items) - sum(low + high), others)
    return low + [each] * (others - spare) + [each + 1] * spare + high
