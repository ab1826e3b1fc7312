"""Gives each attribute, and each key of a dict that can be a struct, a fixed place.

Sites that one piece of code reaches share a layout, so that code needs no test of which it has.
"""

from collections.abc import Iterable
from typing import Any

from sweep.chance.objects import Class
from sweep.engines.native.compiler.facts import MOST_FIELDS, Facts
from sweep.engines.native.compiler.types import Site
from sweep.engines.native.library.classed import OBJECT_HEADER
from sweep.engines.native.library.structs import STRUCT_HEADER
from sweep.engines.native.words import (
    COPIED,
    FIXED,
    HASHABLE,
    INSTANCE,
    LOOSE,
    METHOD,
    MIXED,
    OBJECT,
    OWN_TRUTH,
    SINGLE,
    STR,
    UNCOPIED,
)
from sweep.graphs import reachable


def lay_out(facts: Facts) -> None:
    """Call it once all types are known."""
    near = {site: {site} for site in facts.sites.values() if site.kind == OBJECT}
    for first, *rest in filter(None, facts.met):
        near.setdefault(first, set()).update(rest)
        for site in rest:
            near.setdefault(site, set()).add(first)
    done: set[Site] = set()
    for start in near:
        if start not in done:
            done.update(group := reachable([start], near.__getitem__))
            _share(group)


def _share(group: list[Site]) -> None:
    if group[0].kind == OBJECT:
        names, first = {str(name) for site in group for name in site.fields}, OBJECT_HEADER
    else:
        names, first = {name for site in group for name in site.keys.texts}, STRUCT_HEADER
        if len(names) > MOST_FIELDS or any(site.keys.kinds != STR for site in group):
            return
    places = {name: place for place, name in enumerate(sorted(names), first)}
    for site in group:
        site.places = places


def class_table(facts: Facts) -> tuple[Any, ...]:
    """For `ctx.classes`: by number, a row of `words.CLASS_FIELDS` for each class of instances."""
    sites = (site for site in facts.sites.values() if site.kind == OBJECT)
    rows = {site.cls.number: _row(site, site.cls) for site in sites if site.cls}
    return tuple(map(rows.get, range(max(rows, default=0) + 1)))


def _row(site: Site, cls: Class) -> tuple[Any, ...]:
    places = site.places or {}

    def listed(names: Iterable[str] | None) -> tuple[int, ...] | None:
        return None if names is None else tuple(places[name] for name in names)

    flags = HASHABLE * cls.hashable | OWN_TRUTH * cls.own_truth | SINGLE * cls.single
    flags |= {"instance": INSTANCE, "method": METHOD}.get(cls.role, 0)
    flags |= {"copy": COPIED, "refuse": UNCOPIED}.get(cls.copying, 0)
    flags |= {"int": MIXED, "str": MIXED, "set": LOOSE}.get(cls.stands_for, 0)
    flags |= LOOSE * bool(cls.peers) | FIXED * (cls.frozen or cls.whole)
    return flags, OBJECT_HEADER + len(places), *map(listed, (cls.compared, cls.ordered, places))
