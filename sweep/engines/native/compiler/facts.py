"""What the passes have learnt of the rules so far."""

import ast
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from sweep.engines.interface import Declined
from sweep.engines.native.compiler.rehearsal import Rehearsal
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
from sweep.engines.native.image import CONTAINER_KINDS, Struct, is_direct
from sweep.engines.native.words import DICT, INT_LIMIT, OBJECT, STR
from sweep.rules.analysis.loops import Watch

MOST_FIELDS = 32  # a larger dict or tuple is a table, not a record, so its entries share a type


class Facts:
    """Types by key, sites and strings. `learnt` is set whenever any of them widens."""

    def __init__(self, watches: Mapping[ast.While | ast.For, Watch], read: set[Hashable]) -> None:
        """`read` holds the key of each place whose text the rules are known to look into."""
        self.watches, self.read = watches, read
        self.bounds: dict[str, range] = {}  # of each input that is always a count
        self.unread: dict[Site, Hashable] = {}
        self.met: set[frozenset[Site]] = set()  # sites whose fields one piece of code reaches
        self.types: dict[Hashable, Type] = {}
        self.sites: dict[Hashable, Site] = {}
        self.texts = {""}
        self.wordless: set[int] = set()  # the classes of exceptions that are made without `args`
        self.rehearsal: Rehearsal | None = None  # which bounds the texts that may be built
        self.learnt = False
        self.line: int | None = None  # where the last pass first learnt something

    def type(self, key: Hashable) -> Type:
        return self.types.get(key, NEVER)

    def widen(self, key: Hashable, more: Type) -> Type:
        self.types[key] = self._wider(self.type(key), more)
        return self.types[key]

    def site(self, key: Hashable, kind: int) -> Site:
        if (key, kind) not in self.sites:
            self.sites[key, kind] = Site(kind)
        return self.sites[key, kind]

    def meet(self, *types: Type) -> None:
        """Note that these instances, and these dicts, had best share a layout."""
        for kind in (DICT, OBJECT):
            self.met.add(
                frozenset(site for one in types for site in one.sites if site.kind == kind)
            )

    def look_into(self, sites: Iterable[Site]) -> None:
        """Note that any unread text among these is read after all, as are its parts."""
        for site in sites:
            if site in self.unread:
                self.read.update(self.unread[part] for part in site.type.reach())

    def widen_extra(self, site: Site, more: Type) -> None:
        site.extra = self._wider(site.extra, more)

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
        if isinstance(value, dict):
            site.keys = self._wider(site.keys, self.type_of_any(value, (site, "keys")))
            site.direct = site.direct is not False and is_direct(value)
        if _has_fields(value):
            for field, item in value.items() if isinstance(value, dict) else enumerate(value):
                self.hold(site, self.type_of(item, (site, field, "field")), field)
        else:
            self.hold(site, self.type_of_any(value.values() if site.kind == DICT else value, site))
        return site.type

    def laid_out(self, value: Any, key: Hashable) -> Any:
        """A value whose type is known under this key, with a `Struct` for each dict that is one."""
        if not isinstance(value, (list, tuple, dict)):
            return value
        site, fields = self.site(key, CONTAINER_KINDS[type(value)]), _has_fields(value)
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        items = {n: self.laid_out(x, (site, n, "field") if fields else site) for n, x in pairs}
        if isinstance(value, dict):
            return items if site.places is None else Struct(items, site.places)
        return type(value)(items.values())

    def type_of_any(self, values: Any, key: Hashable) -> Type:
        return union({self.type_of(value, key) for value in values})

    def _wider(self, known: Type, more: Type) -> Type:
        if known.covers(more):
            return known
        self.learnt = True
        return known | more


def _has_fields(value: Any) -> bool:
    named = isinstance(value, dict) and all(isinstance(name, str) for name in value)
    return (named or isinstance(value, tuple)) and len(value) <= MOST_FIELDS
