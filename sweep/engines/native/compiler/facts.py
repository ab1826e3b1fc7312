"""What the passes have learnt of the rules so far."""

import ast
from collections.abc import Hashable, Mapping
from typing import Any

from sweep.engines.interface import Declined
from sweep.engines.native.compiler.types import (
    NEVER,
    NOTHING,
    REAL,
    TRUTH,
    WHOLE,
    Site,
    Type,
    union,
)
from sweep.engines.native.image import CONTAINER_KINDS, is_direct
from sweep.engines.native.words import DICT, INT_LIMIT, STR
from sweep.rules.analysis.loops import Watch

MOST_FIELDS = 32  # a larger dict or tuple is a table, not a record, so its entries share a type


class Facts:
    """Types by key, sites and strings. `learnt` is set whenever any of them widens."""

    def __init__(self, watches: Mapping[ast.While | ast.For, Watch]) -> None:
        self.watches = watches
        self.types: dict[Hashable, Type] = {}
        self.sites: dict[Hashable, Site] = {}
        self.texts = {""}
        self.learnt = False
        self.line: int | None = None  # where the last pass first learnt something

    def type(self, key: Hashable) -> Type:
        return self.types.get(key, NEVER)

    def widen(self, key: Hashable, more: Type) -> Type:
        self.types[key] = self._wider(self.type(key), more)
        return self.types[key]

    def site(self, key: Hashable, kind: int) -> Site:
        return self.sites.setdefault((key, kind), Site(kind))

    def hold(self, site: Site, values: Type, field: str | int | None = None) -> None:
        """Note that the site's containers may hold these values, at this field or anywhere."""
        site.values = self._wider(site.values, values)
        if field is None:
            site.rest = self._wider(site.rest, values)
        else:
            site.fields[field] = self._wider(site.fields.get(field, NEVER), values)

    def put(self, site: Site, keys: Type, values: Type) -> None:
        """Note that the site's dicts may map these keys to these values."""
        site.keys = self._wider(site.keys, keys)
        if keys.kinds & ~STR or len(keys.texts) > MOST_FIELDS:
            self.hold(site, values)
        else:
            for text in keys.texts:
                self.hold(site, values, text)

    def copy(self, source: Site, site: Site) -> None:
        site.keys = self._wider(site.keys, source.keys)
        self.hold(site, source.rest)
        for field, values in list(source.fields.items()):
            self.hold(site, values, field)

    def change(self, containers: Type, in_trials: bool) -> None:
        for site in containers.sites:
            self.learnt |= not site.changes or in_trials > site.changes_in_trials
            site.changes = True
            site.changes_in_trials |= in_trials

    def type_of(self, value: Any, key: Hashable) -> Type:
        """The type of an input or a literal, whose containers get sites under `key`."""
        if isinstance(value, int) and -INT_LIMIT <= value < INT_LIMIT:
            return TRUTH if isinstance(value, bool) else WHOLE
        if isinstance(value, float) and value == value:
            return REAL
        if value is None:
            return NOTHING
        if isinstance(value, str):
            self.learnt |= value not in self.texts
            self.texts.add(value)
            return Type(STR, texts=frozenset([value]))
        if type(value) not in CONTAINER_KINDS:
            raise Declined(f"the value {str(value)[:20]} does not fit a machine word")
        site = self.site(key, CONTAINER_KINDS[type(value)])
        small = len(value) <= MOST_FIELDS
        if isinstance(value, dict):
            site.keys = self._wider(site.keys, self.type_of_any(value, (site, "keys")))
            site.direct = site.direct is not False and is_direct(value)
        if isinstance(value, dict) and small and all(isinstance(name, str) for name in value):
            for name, item in value.items():
                self.hold(site, self.type_of(item, (site, name, "field")), name)
        elif isinstance(value, tuple) and small:
            for position, item in enumerate(value):
                self.hold(site, self.type_of(item, (site, position)), position)
        else:
            self.hold(site, self.type_of_any(value.values() if site.kind == DICT else value, site))
        return site.type

    def type_of_any(self, values: Any, key: Hashable) -> Type:
        return union({self.type_of(value, key) for value in values})

    def _wider(self, known: Type, more: Type) -> Type:
        if known.covers(more):
            return known
        self.learnt = True
        return known | more
