"""What operators and built-ins do to containers that hang on chance.

Any that has no case here is given the containers whole, which is right but lists every hand.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from math import gcd, lcm
from operator import and_, eq, gt, le, lt, not_, or_, sub, xor
from typing import Any

from sweep.chance.bag import Bag
from sweep.engines.exact.fold.contents import ITERATOR, Contents, held
from sweep.engines.exact.fold.formulas import Formula, Unfoldable, both, distribution, of, pick, row
from sweep.engines.exact.fold.known import Known
from sweep.engines.exact.fold.stretches import Stretch
from sweep.engines.exact.fold.tracer import RESULT, Tracer
from sweep.engines.exact.fold.unrolled import Entry, Hand
from sweep.engines.exact.run.distributions import Options
from sweep.engines.exact.run.hands import MAX_DICE
from sweep.engines.exact.run.unordered import in_token_order
from sweep.engines.exact.state import identities
from sweep.engines.exact.state.frozen import is_plain
from sweep.engines.interface import Declined
from sweep.rules.builtins import NEW
from sweep.rules.core import builtin, callee
from sweep.rules.runtime.interpreter import FAULTS
from sweep.rules.values.sets import Set

_ON_SETS: dict[type, Callable[[Any, Any], Any]] = {ast.BitOr: or_, ast.BitAnd: and_}
_ON_SETS |= {ast.BitXor: xor, ast.Sub: gt}
# These go through an iterator once, as they would through a list.
_DRAINING = {"_list", "_tuple", "_set", "_sorted", "_dict", "_sum", "_max", "_min", "_join", "_Bag"}


def folded(known: Known, stretch: Stretch, variables: Mapping[str, Any]) -> Options:
    """The stretch's results, each with a bound on its steps. Raises Declined, and no fault."""
    known.begin()
    try:
        folder = _Folder(known, {x: variables[x] for x in stretch.takes if x in variables})
        folder.run(stretch.body)
        found = distribution(held(folder.variables[RESULT]), folder.checks, known.budget)
        # A container would lose its aliases, which only matters if the game goes on.
        if stretch.last or all(_is_token(value) for value, _ in found):
            return [((value, known.steps), share) for value, share in found]
    except (Unfoldable, *FAULTS):
        pass
    raise Declined("these lines can't be folded over their faces")


def _is_token(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_token, value))
    return is_plain(value) or type(value) in (bool, float)


class _Folder(Tracer):
    def operated(self, node: ast.expr) -> Any:
        shape, operands = self.known.shaped(node)
        if isinstance(node, (ast.Dict, ast.Compare)) and len(operands) > 2:  # not in Python's order
            args = self.later(node, lambda: map(self.value, operands))
        else:
            args = list(map(self.value, operands))
        if (found := self._special(node, args)) is not NotImplemented:
            return found
        effects, entry = self.known.facts(shape).effects, builtin(node)
        rolls = entry and entry.chance and entry.gives is not NEW
        if effects.changes or effects.sets or (effects.chance and not rolls):
            raise Unfoldable
        given = args if callee(node) in _DRAINING else map(held, args)
        return self.known.formula(shape, self.variables | {f"#{n}": x for n, x in enumerate(given)})

    def _special(self, node: ast.expr, args: list[Any]) -> Any:
        match node, args:
            case ast.Call(ast.Name(name)), _:
                named = {word.arg: word.value for word in node.keywords}
                if len(given := [x for x in named if not isinstance(named[x], ast.Lambda)]):
                    named |= dict(zip(given, args[-len(given) :], strict=True))
                    args = args[: -len(given)]
                return self._called(node, name[1:], args, named)
            case ast.Subscript(slice=ast.Slice() as where), [Contents(sort=sort) as items, *ends]:
                written, rest = (where.lower, where.upper, where.step), iter(ends)
                bounds: list[Any] = [x and next(rest) for x in written]
                if bounds == [None, None, -1] and sort is list:
                    return items.seen_as(list, flip=True)
                if sort is list and not any(isinstance(x, Formula) for x in (items.size(), *ends)):
                    return Contents(list, items.places()[slice(*bounds)])
            case ast.Subscript(), [Contents() as items, key]:
                return self.item(items, key)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op]), [item, Contents() as items]:
                there = of(bool, self._count(items, item))
                return there if isinstance(op, ast.In) else of(not_, there)
            case ast.Compare(_, [ast.Is() | ast.IsNot() as op], [ast.Constant()]), [Contents(), _]:
                return isinstance(op, ast.IsNot)
            case ast.BinOp(op=op) | ast.Compare(ops=[op]), [a, b] if Contents in (type(a), type(b)):
                sorts = {
                    getattr(x, "sort", None) if isinstance(x, Contents) else type(x) for x in args
                }
                if sorts == {list} and isinstance(op, ast.Add):
                    return Contents(list, Contents.of(a).entries + Contents.of(b).entries)
                if sorts == {Set}:
                    return _of_sets(type(op), Contents.of(a), Contents.of(b))
        return NotImplemented

    def _called(self, node: ast.Call, name: str, args: list[Any], named: dict[Any, Any]) -> Any:
        match name, args, sorted(named):
            case "pool", [int(n), sides], [] if not isinstance(sides := held(sides), Formula):
                return self._dice(n, lambda: self.known.outcomes(self._one_die, sides))
            case "several", [int(n), _], []:
                return self._several(n, node.args[2])
            case "new", [spelt], ["self"] if isinstance(
                named["self"], Contents
            ):  # `key=dice.count`
                method = Contents(dict, [Entry("self")])
                method.shell, method.values = identities.new(spelt), named
                return method
            case "settle", [items, *_], []:
                return items
            case "settled", [Contents() as items, _], []:
                return (items.sort is list and items.grouped()) or items
            case _, [Contents() as items, *more], _:
                return self._on(items, name, more, named)
            case "zip", [_, Contents(), *_], []:
                return self._on(Contents.of(args[0]), name, args[1:], named)
        return NotImplemented

    def _on(self, items: Contents, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        sort, reverse = items.sort, named.get("reverse", False)
        match name, args, sorted(named):
            case "list", [], []:
                return items.seen_as(list)
            case "copy", [], [] if sort in (list, Set):
                return items.seen_as(sort)
            case "drained" | "sequence", [], [] if sort is list or name == "drained":
                return items.seen_as(list) if sort is ITERATOR else items
            case "reversed", [], [] if sort is list:
                return items.seen_as(ITERATOR, flip=True)
            case "isa" | "extra", _, [] if sort is not ITERATOR:
                return self.known.builtins[f"_{name}"](items.shell, *args)
            case "has", _, [] if sort in (list, Set):
                return False
            case "len", [], [] if sort is not ITERATOR:
                return items.size()
            case "set", [], []:
                return items.distinct() or NotImplemented
            case "sorted" | "sort", [], [] | ["reverse"] if type(reverse) is bool:
                if (ordered := items.sorted(reverse, self.checks)) and name == "sorted":
                    return ordered
                if ordered and sort is list and self.changing(items) is True:
                    return items.become(ordered)
            case "sum", [], []:
                return items.sum()
            case "any", [], []:
                return items.folded(lambda found, x, times: found or bool(times and x), False)
            case "all", [], []:
                return items.folded(lambda found, x, times: found and bool(x or not times), True)
            case "max" | "min", [], _:
                return self._extreme(items, name == "max", named)
            case "count", [item], [] if sort in (list, Bag):
                return self._count(items, item)
            case "zip", _, []:
                rows = zip(*(Contents.of(x).places() for x in (items, *args)), strict=False)
                return Contents(ITERATOR, map(_zipped, rows))
            case "enumerate", [] | [int()], []:
                pairs = enumerate(items.places(), *args)
                return Contents(ITERATOR, (Entry(of(row, n, x.item), x.times) for n, x in pairs))
            case "keys" | "values" | "items", [], [] if sort is dict:
                return items.view(name)
            case "get", [key] | [key, _], [] if sort is dict and is_plain(key):
                there = of(bool, items.count(key))
                return pick(there, items.values.get(key), held([*args, None][1]))
            case "append" | "add", [item], [] if sort is (list if name == "append" else Set):
                return self._extend(items, [Entry(held(item))])
            case "extend", [more], []:
                return self.update(items, ast.Add(), more)
            case "remove" | "discard", [item], [] if sort is Set or (sort, name) == (
                list,
                "remove",
            ):
                self._count(items, item)
                in_vain = items.without(item, self.changing(items))
                return self.require(name == "discard" or of(not_, in_vain))
            case "draw", [int(n)], [] if sort is Bag and self.changing(items) is True:
                return self._draw(items, n)
        return NotImplemented

    def _count(self, items: Contents, item: Any) -> Any:
        self.checks.append(of(hash, item := held(item)))  # a set would fail for a list
        return items.count(item)

    def item(self, items: Contents, key: Any) -> Any:
        if items.sort is dict and is_plain(key):
            self.require(items.count(key))
            return items.values[key]
        if items.sort is not list or type(key) is not int:
            return NotImplemented
        if key < 0:
            items, key = items.seen_as(list, flip=True), ~key
        self.require(of(lt, key, items.size()))
        return items.places()[key].item

    def update(self, items: Contents, op: ast.operator, more: Any) -> None:
        sort, more = items.sort, Contents.of(more)
        if sort is list and isinstance(op, ast.Add) and more.sort is not ITERATOR:
            self._extend(items, more)
        elif not (sort is more.sort is dict and isinstance(op, ast.BitOr) and not more.entries):
            raise Unfoldable

    def _extend(self, items: Contents, more: Contents | list[Entry]) -> None:
        guard = self.changing(items)
        if guard is not True or items.entries or not isinstance(more, Contents):
            added = more.entries if isinstance(more, Contents) else more
            more = Contents(
                list, items.entries + [Entry(x, both(n, guard), m) for x, n, m in added]
            )
        if (whole := more.distinct() if items.sort is Set else more) is None:
            raise Unfoldable
        items.become(whole)

    def _extreme(self, items: Contents, highest: bool, named: dict[str, Any]) -> Any:
        def ranks() -> Iterator[Any]:
            guard = self.guard
            for item, times, _ in items.entries:
                self.guard = both(guard, of(bool, times))
                self.variables[key.args.args[0].arg] = item
                yield held(self.value(key.body))

        key: Any = named.get("key")
        if key and (not isinstance(key, ast.Lambda) or self.known.facts(key).effects.chance):
            return NotImplemented
        best = items.extreme(highest, self.later(key, ranks) if key else None)
        self.require("default" in named or best)
        return of(
            lambda best, other: best[1] if best else other, best, held(named.get("default", 0))
        )

    def _one_die(self, sides: Any) -> Any:
        (face,) = self.known.builtins["_pool"](1, sides)
        return face

    def _several(self, n: int, item: Any) -> Any:
        """So many tries of an expression that has no side effects, in any order."""

        def outcomes() -> Options:
            one, steps = _Folder(self.known, self.variables), self.known.steps
            found = distribution(held(one.value(item.body)), one.checks, self.known.budget)
            self.known.steps += n * (self.known.steps - steps)
            return found

        read = [held(self.variables.get(name)) for name in self.known.facts(item).reads]
        if any(isinstance(value, Formula) for value in read):
            return Contents(list, [Entry(held(self.value(item.body))) for _ in range(n)])
        return self._dice(n, outcomes)

    def _dice(self, n: int, outcomes: Callable[[], Options]) -> Any:
        shares: dict[Any, Fraction] = defaultdict(Fraction)
        for face, share in outcomes():
            if not is_plain(face):
                raise Unfoldable
            shares[face] += Fraction(share)
        if not 0 < n <= MAX_DICE or n is True:
            return NotImplemented
        scale = lcm(*(share.denominator for share in shares.values()))
        kinds = [(face, int(shares[face] * scale)) for face in in_token_order(shares) or ()]
        common = gcd(*(weight for _, weight in kinds))
        kinds = [(face, weight // common) for face, weight in kinds]
        return Contents(list, Hand(self.known.budget, kinds, sum(x for _, x in kinds), n, True))

    def _draw(self, bag: Contents, n: int) -> Contents:
        before, total = bag.entries, bag.total or 0
        if not (0 < n <= min(total, MAX_DICE) and all(is_plain(x.item) for x in before)):
            raise Unfoldable
        hand = Hand(self.known.budget, [(x.item, x.times) for x in before], total, n, False)
        pairs = zip(before, hand.entries(), strict=True)
        bag.become(Entry(old.item, of(sub, old.times, out.times), old.most) for old, out in pairs)
        bag.total = total - n
        return Contents(list, hand)


def _zipped(entries: Sequence[Entry]) -> Entry:
    return Entry(of(row, *(x.item for x in entries)), reduce(both, (x.times for x in entries)))


def _of_sets(op: type, a: Contents, b: Contents) -> Any:
    ours, theirs = ({item: there for item, there, _ in x.entries} for x in (a, b))
    if (every := in_token_order(ours | theirs)) is None or not all(map(is_plain, [*ours, *theirs])):
        return NotImplemented
    pairs = [(ours.get(item, False), theirs.get(item, False)) for item in every]
    if op in _ON_SETS:
        return Contents(Set, map(Entry, every, (of(_ON_SETS[op], *pair) for pair in pairs)))
    if op not in (ast.LtE, ast.GtE, ast.Eq):
        return NotImplemented
    pairs = [(b, a) for a, b in pairs] if op is ast.GtE else pairs
    tests = (
        of(eq, a, b) if op is ast.Eq else b if a is True else a is False or of(le, a, b)
        for a, b in pairs
    )
    return of(bool, reduce(both, tests, True))
