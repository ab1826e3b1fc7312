"""Finds the faces that the rules can't tell apart.

- Faces are *lumped* if every term that is used gives the same for each: one then stands for all.
- Faces are *symmetric* if they are also tested for equality with each other. Renaming them changes
  nothing, so of the results of chance that differ only by a renaming, one stands for all.
"""

import ast
from collections.abc import Iterable, Mapping
from typing import TypeVar

from sweep.engines.exact.reduce.sites import ChanceSite, Holder, Lens, Symmetry
from sweep.engines.exact.usage.atoms import (
    ANY,
    FACE,
    NOTHING,
    Box,
    FaceSource,
    KnownFace,
    Term,
    Value,
    boxes,
    faces,
    origins,
    within,
)
from sweep.engines.exact.usage.demand import equated_with, is_table
from sweep.engines.exact.usage.evaluator import Frame
from sweep.engines.exact.usage.interpret import Flows
from sweep.rules.analysis.liveness import reads
from sweep.rules.core import builtin, call, callee, is_global

Thing = TypeVar("Thing")
Keys = dict[FaceSource, Term]  # the sources of one symmetry, and the key of each one's faces


def lump(source: FaceSource, site: ChanceSite, kept: Value) -> bool:
    """Say how the site may lump its faces, if it may. `kept` are those of a list that it makes."""
    partners = source.equated.get(FACE, set())
    if FACE in source.used or not all(
        x.source and x.source.fixed and x.term == FACE for x in partners
    ):
        return False
    used = source.used | source.equated.keys() - {FACE}
    site.lumps = Lens(FACE, _in_order(used), _in_order(source.computed - used))
    site.read_only = not boxes(kept)
    site.apart = _in_order(term for x in partners if x.source for term in x.source.origins)
    return True


class Symmetries:
    def __init__(self, flows: Flows, parents: Mapping[ast.AST, ast.AST]) -> None:
        self.flows, self.parents = flows, parents
        self.found: dict[frozenset[KnownFace], Symmetry] = {}
        self.sources: set[FaceSource] = set()  # those that some site relies on

    def apply(
        self, node: ast.AST, drawn: Value, site: ChanceSite, own: ast.AST | None = None
    ) -> bool:
        """Say how the site may use a symmetry of the faces that it gives, if it may.

        `own` is the bag or the deck that it draws from.
        """
        scene, tags = self.flows.scenes.get(node), faces(drawn)
        if not (scene and tags) or scene.nested or len(tags) < len(origins(drawn)):
            return False
        first = tags[0].source
        assert first
        if len(first.equated) != 1:
            return False
        members = frozenset(equated_with(first, *first.equated))
        keys = {source: key for source, key in members if source}
        lenses = [self._lens(keys, tag) for tag in tags]
        if len(keys) < len(members) or any(key in source.used for source, key in keys.items()):
            return False
        if None in lenses or len({lens.key for lens in lenses if lens}) > 1:
            return False
        once = self._runs_once(node)
        if any(x.open_at >= scene.first and not (once and x.node is own) for x in keys):
            return False
        if any(self._holds(keys, box.values) for box in scene.walked):
            return False  # a loop's cursor is out of the site's sight
        name = own.id if isinstance(own, ast.Name) and is_global(own.id) else ""
        if not all(self._is_closed(keys, x) or self._is_first(keys, x, name) for x in scene.frames):
            return False
        holders = (self._holder(keys, *variable) for variable in sorted(scene.variables.items()))
        site.holders, site.lenses = list(filter(None, holders)), _in_order(filter(None, lenses))
        if members not in self.found:
            self.found[members] = self._symmetry(keys)
        site.symmetry = self.found[members]
        self.sources.update(keys)
        return True

    def _holds(self, keys: Keys, *values: Value) -> bool:
        value = NOTHING.union(*values)
        return bool(self._lenses(keys, value) or self._tables(keys, value))

    def _is_closed(self, keys: Keys, frame: Frame) -> bool:
        """Whether none of these faces goes into a call or comes out of it."""
        analysis = self.flows.analysis
        function = analysis.functions[frame.name]
        shared = {*function.params, *reads(analysis, call(frame.name, function.node))}
        passed = (x.get(name, NOTHING) for x in (frame.entry, frame.exit) for name in shared)
        return not self._holds(keys, frame.result, *passed)

    def _is_first(self, keys: Keys, frame: Frame, but: str) -> bool:
        """Whether its callers hold none of these faces, in a variable or halfway through a line."""
        analysis = self.flows.analysis
        for one in frame.context:
            if callee(one) in analysis.functions[callee(one)].calls:
                return False
            line, repeated = one, False
            while not isinstance(self.parents[line], ast.stmt):
                line = self.parents[line]
                repeated |= isinstance(line, (ast.GeneratorExp, ast.keyword))
            parts = [x for x in ast.iter_child_nodes(self.parents[line]) if isinstance(x, ast.expr)]
            calls = (x for part in parts for x in ast.walk(part) if x is not one)
            if repeated or any(self._has_effects(x) for x in calls):
                return False
        return not self._holds(keys, *(x for name, x in frame.callers.items() if name != but))

    def _has_effects(self, node: ast.AST) -> bool:
        if function := self.flows.analysis.functions.get(callee(node)):
            return function.effects.chance or bool(function.effects.sets)
        return bool((entry := builtin(node)) and (entry.chance or entry.changes))

    def _runs_once(self, node: ast.AST) -> bool:
        body, scene = self.flows.analysis.core.body, self.flows.scenes[node]
        return not scene.frames and isinstance(body[scene.first], (ast.Assign, ast.Expr))

    def _symmetry(self, keys: Keys) -> Symmetry:
        lenses = [self._lens(keys, KnownFace(source, key)) for source, key in keys.items()]
        for box in self.flows.heap.boxes.values():
            if is_table(box) and any(index.source in keys for index in box.indexes):
                (length,) = box.lengths
                lenses.append(Lens(FACE, (("place", FACE, length),), ()))
        listed = (
            (x, self._lens(keys, KnownFace(source, FACE)))
            for source in keys
            for x in source.origins
        )
        return Symmetry(_in_order(filter(None, lenses)), _in_order((x, y) for x, y in listed if y))

    def _lens(self, keys: Keys, held: KnownFace) -> Lens | None:
        """For a value that is this term of a face. None if no key can be had from it."""
        source, term = held
        if source not in keys or not (key := _over(keys[source], term)):
            return None
        assert source
        used, computed = ((_over(x, term) for x in some) for some in (source.used, source.computed))
        return Lens(key, _in_order(filter(None, used)), _in_order(filter(None, computed)))

    def _lenses(self, keys: Keys, value: Value) -> tuple[Lens, ...]:
        found = (self._lens(keys, held) for held in faces(frozenset(within(value))))
        return _in_order(filter(None, found))

    def _tables(self, keys: Keys, value: Value) -> list[Box]:
        return [x for x in boxes(within(value)) if any(at.source in keys for at in x.indexes)]

    def _holder(self, keys: Keys, name: str, value: Value) -> Holder | None:
        lenses, found = self._lenses(keys, value), boxes(value)
        inner = [value, *(x for box in boxes(within(value)) for x in (box.keys, box.values))]
        in_tuples = any(boxes(x, "tuple") and ANY in x for x in inner)
        if self._tables(keys, value):
            return Holder(name, "places", lenses, in_tuples)
        if not lenses:
            return None
        items = NOTHING.union(*(box.items for box in found))
        flat = found and not (faces(value) or in_tuples) and boxes(items) == boxes(items, "tuple")
        if flat and not any(box.ordered or box.slices or box.sort == "tuple" for box in found):
            values = NOTHING.union(*(box.values for box in boxes(found, "dict")))
            if not (boxes(values) or self._lenses(keys, values)):
                return Holder(name, "items", lenses, False)
        return Holder(name, "anywhere", lenses, in_tuples)


def _over(term: Term, part: Term) -> Term | None:
    """A term of a face, as a term of this part of it; or None if it doesn't go through that."""
    if term == part:
        return FACE
    if term[0] not in ("face", "literal", "input"):
        for at, operand in enumerate(term[1:], 1):
            if inner := _over(operand, part):
                return *term[:at], inner, *term[at + 1 :]
    return None


def _in_order(things: Iterable[Thing]) -> tuple[Thing, ...]:
    """Each once, in an order that is the same in every process."""
    return tuple(sorted(set(things), key=repr))
