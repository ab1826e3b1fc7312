"""Splits statements and expressions until each call that stops the game is a block of its own.

x = a + choose(xs)    ->    #kept 0 = a;  #options = _offer(xs, ...);  offer;
                            #kept 1 = _taken(#options);  x = #kept 0 + #kept 1

All else stays as it is, and runs in the same order, so a trial's stream is spent as ever.
"""

import ast
import itertools
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from sweep.errors import LineError
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.blocks.builder import UNLINKED, Ends, GraphBuilder, Loop, Marker, jumps
from sweep.rules.builtins import ITERATOR
from sweep.rules.core import (
    arguments,
    as_written,
    builtin,
    call,
    callee,
    cloned,
    decides,
    expression,
    free_of_steps,
    is_free,
    load,
    rolls,
    swapped,
    template,
    variables,
)
from sweep.rules.syntax.scopes import assigned_in

OPTIONS = "#options"

# A game stops at a `chance` just before it comes, at a `turn` before the options are listed, at an
# `offer` of them, and at its `end`. `call`, `clear` and `return` are explained in `frames.py`.
Role = Literal["run", "test", "step", "chance", "turn", "offer", "end", "call", "clear", "return"]
STOPS = "chance", "turn", "offer", "end"


@dataclass(eq=False)
class Block:
    """`code` is a statement to run or a condition to test, and otherwise only gives the line."""

    role: Role
    code: Any
    nexts: list[int] = field(default_factory=lambda: [UNLINKED])
    names: list[str] = field(default_factory=list)


class Unsplittable(LineError):
    """A choice stands where the game can't stop."""


def is_lazy(node: ast.AST) -> bool:
    """Whether this may give an iterator, which no variable can hold."""
    match node:
        case ast.Call(ast.Lambda(params, body), args):
            lazy = {p.arg for p, arg in zip(params.args, args, strict=True) if is_lazy(arg)}
            return any(is_lazy(x) or getattr(x, "id", "") in lazy for x in _arms(body))
        case ast.IfExp():
            return any(map(is_lazy, _arms(node)))
    entry = builtin(node)
    return entry.gives is ITERATOR if entry else isinstance(node, ast.GeneratorExp)


def _arms(node: ast.expr) -> list[ast.expr]:
    return [*_arms(node.body), *_arms(node.orelse)] if isinstance(node, ast.IfExp) else [node]


class Splitter(GraphBuilder[Block]):
    """The game stops at each choice and, if `at_chance`, before each call of chance."""

    def __init__(self, analysis: Analysis, at_chance: bool) -> None:
        super().__init__([])
        self.analysis, self.at_chance, self.numbers = analysis, at_chance, itertools.count()
        self.counters: list[set[str]] = []  # the variables of each `for` that is under way
        self.result = ""  # the variable that a `return` sets
        self._within = cache(self._found_within)
        own = {
            name: frozenset().union(*map(self._stop, ast.walk(function.node)))
            for name, function in analysis.functions.items()
        }
        self._calling = {
            name: own[name].union(*(own[other] for other in function.calls))
            for name, function in analysis.functions.items()
        }

    @abstractmethod
    def invoke(self, node: ast.Call, args: list[ast.expr], name: str) -> None:
        """Call a `def` that may stop, and put its value in this variable."""

    def _stop(self, node: ast.AST) -> frozenset[str]:
        """Why the game stops at this one built-in: for "choice", "chance" or nothing."""
        if rolls(node):
            return frozenset(["chance"] * self.at_chance)
        return frozenset(["choice"] * decides(node))

    def _own(self, node: ast.AST) -> frozenset[str]:
        return self._calling.get(callee(node)) or self._stop(node)

    def _found_within(self, node: ast.AST) -> frozenset[str]:
        return self._own(node).union(*map(self._within, ast.iter_child_nodes(node)))

    def stops(self, node: ast.AST) -> bool:
        return bool(self._within(node))

    def spare(self) -> str:
        return f"#kept {next(self.numbers)}"

    def put(self, role: Role, code: Any) -> Block:
        own = code if role in ("run", "test") else ast.copy_location(ast.Pass(), code)
        return self.add(Block(role, ast.fix_missing_locations(own)))

    def run(self, text: str, at: ast.AST, **parts: ast.AST | str) -> None:
        for statement in template(text, at, **parts):
            self.put("run", statement)

    def is_split(self, node: ast.If | Loop) -> bool:
        return self.stops(node) or jumps(node)

    def mark(self, marker: Marker, loop: Loop) -> None:
        if marker == "pass":
            own = assigned_in([loop.target]) if isinstance(loop, ast.For) else set()
            self.counters.append(own - assigned_in(loop.body))
            if not is_free(loop):
                self.put("step", loop)
        elif marker == "again":
            self.counters.pop()

    def fork(self, test: ast.expr) -> Ends:
        block = self.put("test", self.whole(test) if self.is_simple(test) else self.value(test))
        block.nexts.append(UNLINKED)
        return [(block, 1)]

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef():
                pass
            case ast.Return(ast.expr() as value):
                self.statement(template("NAME = VALUE", node, NAME=self.result, VALUE=value)[0])
            case _ if not self.stops(node) and not jumps(node):
                self.put("run", node)
            case _ if self.is_simple(node):
                self.put("run", self.whole(node))
            case ast.Expr(value):
                self.run("VALUE", node, VALUE=self.listed(self.value(value)))
            case ast.Assign([target], value):
                value, target = self.operands([value, target])
                self.put("run", ast.copy_location(ast.Assign([target], self.listed(value)), node))
            case ast.AugAssign():
                self.update(node)
            case _:
                self.put("run", self.whole(node))

    def is_simple(self, node: ast.AST) -> bool:
        """Whether its only stop is one call of chance, which is sure to come just once."""
        inside = [part for part in ast.iter_child_nodes(node) if self.stops(part)]
        if not inside:
            return self._stop(node) == {"chance"}
        if isinstance(node, (ast.IfExp, ast.BoolOp, ast.GeneratorExp, ast.Lambda)):
            return False
        return len(inside) == 1 and not self._own(node) and self.is_simple(inside[0])

    def whole(self, node: Any) -> Any:
        """Leave this as it is. All of its chance then comes between two stops."""
        if "choice" in self._within(node) or jumps(node):
            cause = "the game can't stop for a choice inside this"
            raise Unsplittable(
                cause, node.lineno, "choose on a line of its own, or in a `for` loop"
            )
        self.put("chance", node)
        return node

    def update(self, node: ast.AugAssign) -> None:
        """`target += value`. Python reads the target first, and the value may change it."""
        target = cloned(node.target)
        if isinstance(target, ast.Name) and target.id not in self.analysis.effects(node.value).sets:
            value = self.added(load(target.id, node), self.value(node.value))
            self.put("run", ast.copy_location(ast.AugAssign(target, node.op, value), node))
            return
        if isinstance(target, ast.Subscript):
            parts = self.operands([target.value, target.slice], node.value)[:2]
            target.value, target.slice = (self.kept(part, node) for part in parts)
        old, reading = self.spare(), cloned(target)
        reading.ctx = ast.Load()
        self.run("OLD = VALUE", node, OLD=old, VALUE=reading)
        value = self.added(load(old, node), self.value(node.value))
        self.put(
            "run",
            ast.copy_location(ast.AugAssign(ast.Name(old, ast.Store()), node.op, value), node),
        )
        self.put("run", ast.copy_location(ast.Assign([target], load(old, node)), node))

    def kept(self, node: ast.expr, *later: ast.AST) -> ast.expr:
        """Work out now what is needed only after those have run."""
        sets = set[str]().union(*(self.analysis.effects(one).sets for one in later))
        match node:
            case ast.Constant() | ast.Lambda():
                return node
            case ast.Name(name) if name not in sets:
                return node
            case ast.Starred(items):
                return ast.Starred(self.kept(call("_tuple", node, items)), ast.Load())
            case ast.Slice(lower, upper, step):
                return ast.Slice(*(x and self.kept(x, *later) for x in (lower, upper, step)))
            case ast.FormattedValue():
                node = ast.copy_location(ast.JoinedStr([node]), node)
            case _ if is_lazy(node) or callee(node) == "_range":
                return self.anchored(node)
        self.run("NAME = VALUE", node, NAME=(name := self.spare()), VALUE=node)
        return load(name, node)

    def held(self, node: ast.expr) -> ast.expr:
        """Its value now, whatever is assigned later."""
        node = self.value(node)
        if isinstance(node, ast.Name) and not node.id.startswith("#kept"):
            self.run("NAME = VALUE", node, NAME=(name := self.spare()), VALUE=node)
            return load(name, node)
        return self.kept(node)

    def anchored(self, node: ast.expr) -> ast.expr:
        """An iterator that may be made later, as all that Python works out at once is kept."""
        node = cloned(node)
        match node:
            case ast.GeneratorExp(_, [first, *_]):
                first.iter = self.held(first.iter)
            case ast.Call(ast.Lambda()):
                return self.held(self.applied(node))
            case ast.Call():
                node.args = list(map(self.held, node.args))
                for keyword in node.keywords:
                    keyword.value = self.held(keyword.value)
            case ast.IfExp(test, then, other):
                test, ends = self.kept(self.value(expression("not not X", node, X=test))), []
                self.branch(test, *(lambda x=x: ends.append(self.held(x)) for x in (then, other)))
                node.test, (node.body, node.orelse) = test, ends
        return node

    def applied(self, node: ast.Call) -> ast.expr:
        """The body of a lambda that is called at once, with its arguments in variables."""
        assert isinstance(node.func, ast.Lambda)
        body, swaps = cloned(node.func.body), dict[ast.AST, ast.AST]()
        for param, arg in zip(node.func.args.args, node.args, strict=True):
            if is_lazy(arg):
                items = self.held(arg)
                swaps |= {x: cloned(items) for x in variables(body) if x.id == param.arg}
            else:
                self.statement(template("NAME = VALUE", node, NAME=param.arg, VALUE=arg)[0])
        return swapped(body, swaps)

    def operands(self, parts: list[ast.expr], *later: ast.expr) -> list[ast.expr]:
        """Parts that run in order, with their stops made. Those that come `later` are left."""
        found, every = [], [*parts, *later]
        for at, part in enumerate(parts):
            found.append(self.value(part))
            if any(map(self.stops, every[at + 1 :])):
                found[-1] = self.kept(found[-1], *every[at + 1 :])
        return [*found, *later]

    def value(self, node: ast.expr) -> ast.expr:
        """Add the blocks up to this one's last stop, and give the rest. Iterators keep theirs."""
        if not self.stops(node):
            return node
        if is_lazy(node):
            return self.anchored(node)
        name = self.spare()

        def giving(part: ast.expr) -> Callable[[], None]:
            return lambda: self.statement(template("NAME = X", node, NAME=name, X=part)[0])

        match node:
            case ast.IfExp(test, then, other):
                self.branch(test, giving(then), giving(other))
            case ast.BoolOp(op, [first, *rest]):
                giving(first)()
                more = rest[0] if len(rest) == 1 else ast.copy_location(ast.BoolOp(op, rest), node)
                text = "NAME" if isinstance(op, ast.And) else "not NAME"
                self.branch(expression(text, node, NAME=name), giving(more), lambda: None)
            case ast.Compare(left, [op, *ops], [middle, *rest]) if ops:
                left, middle = self.operands([left, middle], *rest)[:2]
                left, middle = self.kept(left, middle), self.kept(middle, *rest)
                pair = ast.Compare(left, [op], [middle]), ast.Compare(middle, ops, rest)
                both = ast.copy_location(ast.BoolOp(ast.And(), [*pair]), node)
                giving(ast.fix_missing_locations(both))()
            case ast.Call(ast.Lambda(_, body), args) if self.stops(body) or any(map(is_lazy, args)):
                return self.value(self.applied(node))
            case ast.Call(keywords=words) if any(_is_key(x) and self.stops(x) for x in words):
                chooses = "choice" in self._within(node)
                ready = self.keyed(cloned(node)) if chooses else self.whole(node)
                self.run("NAME = VALUE", node, NAME=name, VALUE=ready)
            case _:
                return self.operation(node, name)
        return load(name, node)

    def keyed(self, node: ast.Call) -> ast.Call:
        """max(xs, key=f)  ->  for x in xs: ...keep x and f(x);  max(those, key=each in turn)"""
        (key,) = (word.value for word in node.keywords if isinstance(word.value, ast.Lambda))
        parts = [part for part in arguments(node) if part is not key]
        kept = [self.kept(x, key) for x in self.operands(parts, key)[:-1]]
        swapped(node, dict(zip(parts, kept, strict=True)))
        alone = len(node.args) == 1 and not isinstance(node.args[0], ast.Starred)
        given = node.args[0] if alone else ast.Tuple(node.args, ast.Load())
        names = {"ITEMS": self.spare(), "KEYS": self.spare(), "X": self.spare()}
        self.run("ITEMS = []\nKEYS = []", node, **names)
        text = "for X in GIVEN:\n    _append(ITEMS, X)\n    _append(KEYS, KEY(X))"
        (loop,) = template(text, node, GIVEN=cloned(given), KEY=cloned(key), **names)
        self.loop(free_of_steps(ast.fix_missing_locations(loop)))
        key.body = expression("_pop(KEYS, 0)", node, **names)
        node.args = node.args if callee(node) == "_sort" else [load(names["ITEMS"], node)]
        return node

    def operation(self, node: ast.expr, name: str) -> ast.expr:
        """An expression that runs each of its parts once, in order."""
        node = cloned(node)
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        if isinstance(node, ast.Call):
            parts = arguments(node)
        elif isinstance(node, ast.Dict):
            parts = [x for pair in zip(node.keys, node.values, strict=True) for x in pair if x]
        values = self.operands(parts)
        if any(map(self.stops, values)):  # an iterator, which stops as it is gone through
            values = [self.kept(value, *values) for value in values]
            if callee(node) in ("_any", "_all", "_sum", "_next"):
                return self.folded(callee(node), values, name, node)
            if isinstance(node, ast.Compare):
                test = swapped(node, dict(zip(parts, values, strict=True)))
                return self.kept(self.whole(test))
            if callee(node) == "_extend":
                values[1] = self.added(values[0], values[1])
            values = list(map(self.listed, values))
        node = swapped(node, dict(zip(parts, values, strict=True)))
        if not self.stops(node):
            return node
        assert isinstance(node, ast.Call)
        if not (entry := builtin(node)):
            self.invoke(node, node.args, name)
        elif entry.decides:
            options = f"{OPTIONS} {len(self.blocks)}"  # each has its own, and so its own type
            if self.at_chance and any(x.shows for x in map(builtin, self.analysis.code(node)) if x):
                node.args = [self.kept(x, node) for x in node.args]  # so the turn comes after it
            self.run(
                "NAME = OFFER",
                node,
                NAME=options,
                OFFER=call(f"_offer_{entry.name}", node, *node.args),
            )
            counters = set[str]().union(*self.counters) if self.at_chance else ()
            self.put("offer", node).names = sorted(x for x in counters if as_written(x).strip("_"))
            self.run("NAME = _taken(OPTIONS)", node, NAME=name, OPTIONS=options)
        else:
            self.run("NAME = VALUE", node, NAME=name, VALUE=self.whole(node))
        return load(name, node)

    def listed(self, node: ast.expr) -> ast.expr:
        """The value, or if it is an iterator that stops, a list of its items."""
        return self.folded("_list", [node], self.spare(), node) if self.stops(node) else node

    def added(self, to: ast.expr, node: ast.expr) -> ast.expr:
        """As `listed`, but a list gains each item at once, since the next may read it."""
        if not self.stops(node):
            return node
        text = "for X in ITEMS: _append(TO if _isa(TO, ('list',)) else REST, X)"
        self.run("REST = []", node, REST=(rest := self.spare()))
        self.loop(
            free_of_steps(template(text, node, X=self.spare(), ITEMS=node, TO=to, REST=rest)[0])
        )
        return load(rest, node)

    def folded(self, use: str, args: list[ast.expr], name: str, at: ast.AST) -> ast.expr:
        first, each, spent = _FOLDS[use]
        given = args[1] if len(args) > 1 else expression(first, at)
        text = f"for ITEM in ITEMS:\n    {each}\nelse:\n    {spent if len(args) == 1 else 'pass'}"
        self.run("SO_FAR = FIRST", at, SO_FAR=name, FIRST=given)
        (loop,) = template(text, at, SO_FAR=name, ITEM=self.spare(), ITEMS=args[0])
        self.loop(free_of_steps(loop))
        return load(name, at)


# For what goes through an iterator: its first value, what it does with an item, and at the end.
_FOLDS = {
    "_list": ("[]", "_append(SO_FAR, ITEM)", "pass"),
    "_sum": ("0", "SO_FAR = SO_FAR + ITEM", "pass"),
    "_any": ("False", "if ITEM: SO_FAR = True; break", "pass"),
    "_all": ("True", "if not ITEM: SO_FAR = False; break", "pass"),
    "_next": ("None", "SO_FAR = ITEM; break", "_next(_iter(()))"),
}


def _is_key(keyword: ast.keyword) -> bool:
    return isinstance(keyword.value, ast.Lambda)
