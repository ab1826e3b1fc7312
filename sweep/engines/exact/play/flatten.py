"""Flattens the rules, so that at each decision the whole state of the game is in variables.

A `def` that decides is inlined, an expression that decides is split into statements, and a `for`
around a decision keeps its place in a cursor. All else stays as it is, and chance is used in the
same order, so the steps spend a trial's stream just as the rules do.
"""

import ast
import itertools
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from sweep.engines.exact.compile.splitting import cursor_of, is_unrolled
from sweep.engines.interface import Declined
from sweep.rules.analysis.mutation import rekeys
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import call, callee, cloned, expression, load, template, variables
from sweep.rules.syntax.scopes import assigned_in

# At a decision: its options; and the seat and their number, until the position taken replaces them.
OPTIONS, OPTION = "#options", "#option"

Kind = Literal["run", "test", "start", "pass", "again", "decide"]


@dataclass(eq=False)
class Step:
    """A statement to run, a test, a marker of a loop (as for `Node`), or a decision.

    A test leaves by `nexts[0]` if it is true. A decision's `code` takes the option, and `place` is
    its `choose`. It comes just after the statement that lists the options.
    """

    kind: Kind
    code: Any
    nexts: list[int] = field(default_factory=lambda: [-1])
    place: tuple[int, int] = (0, 0)


Ends = list[tuple[Step, int]]


@dataclass
class _Call:
    """A call that is being inlined. A recursive one jumps back to its start, and uses `stack`."""

    name: str
    prefix: str
    result: str
    first: int  # its first step
    returns: Ends = field(default_factory=list)
    repeats: Ends = field(default_factory=list)
    resumes: list[tuple[Step, Step]] = field(default_factory=list)  # each push, and its pop

    @property
    def stack(self) -> str:
        return f"#stack {self.result}"


def flatten(analysis: Analysis, deciders: Collection[str]) -> list[Step]:
    """`deciders` are the built-ins that count as decisions. The game ends after the last step."""
    flattener = _Flattener(analysis, deciders)
    flattener.block(analysis.core.body)
    flattener.link(flattener.open, len(flattener.steps))
    return flattener.steps


class _Flattener:
    def __init__(self, analysis: Analysis, deciders: Collection[str]) -> None:
        self.analysis, self.deciders, self.numbers = analysis, set(deciders), itertools.count()
        self.steps: list[Step] = []
        self.open: Ends = []
        self.loops: list[tuple[Ends, Ends]] = []  # each loop's breaks and continues
        self.calls: list[_Call] = []

    def decides(self, node: ast.AST) -> bool:
        return any(callee(part) in self.deciders for part in self.analysis.code(node))

    def spare(self) -> str:
        return f"#kept {next(self.numbers)}"

    def link(self, ends: Ends, to: int) -> None:
        for step, way in ends:
            step.nexts[way] = to

    def add(self, kind: Kind, code: Any) -> Step:
        self.link(self.open, len(self.steps))
        self.steps.append(step := Step(kind, ast.fix_missing_locations(code)))
        self.open = [(step, 0)]
        return step

    def write(self, text: str, at: ast.AST, **parts: ast.AST | str) -> Step:
        return self.add("run", template(text, at, **parts)[0])

    def leave(self, ends: Ends) -> None:
        ends += self.open
        self.open = []

    def block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if isinstance(node, ast.FunctionDef) or (self.steps and not self.open):
                continue
            if self.decides(node) or _jumps(node):
                self.statement(node)
            else:
                self.add("run", node)

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.If(test, body, orelse):
                self.branch(test, lambda: self.block(body), lambda: self.block(orelse))
            case ast.While() | ast.For():
                self.loop(node)
            case ast.Break() | ast.Continue():
                self.leave(self.loops[-1][isinstance(node, ast.Continue)])
            case ast.Return(ast.Call() as value) if callee(value) == self.calls[-1].name:
                self.bind(self.calls[-1], self.operands(value.args), node)
                self.leave(self.calls[-1].repeats)
            case ast.Return(ast.expr() as value):
                self.write(
                    "NAME = VALUE", node, NAME=self.calls[-1].result, VALUE=self.value(value)
                )
                self.leave(self.calls[-1].returns)
            case ast.Expr(value):
                self.write("VALUE", node, VALUE=self.value(value))
            case ast.Assign([target], value):
                value, target = self.operands([value, target])
                self.add("run", ast.copy_location(ast.Assign([target], value), node))
            case ast.AugAssign():
                self.update(node)
            case _:
                raise _unfollowed(node)

    def update(self, node: ast.AugAssign) -> None:
        """`target += value`. Python reads the target first, and the value may change it."""
        target, effects = cloned(node.target), self.analysis.effects(node.value)
        if isinstance(target, ast.Name) and target.id not in effects.sets:
            value = self.value(node.value)
            self.add("run", ast.copy_location(ast.AugAssign(target, node.op, value), node))
            return
        if isinstance(target, ast.Subscript):
            target.value, target.slice, _ = self.operands([target.value, target.slice], node.value)
            target.value, target.slice = (
                self.kept(part, node) for part in (target.value, target.slice)
            )
        old, reading = self.spare(), cloned(target)
        reading.ctx = ast.Load()
        self.write("OLD = VALUE", node, OLD=old, VALUE=reading)
        adding = ast.AugAssign(ast.Name(old, ast.Store()), node.op, self.value(node.value))
        self.add("run", ast.copy_location(adding, node))
        self.add("run", ast.copy_location(ast.Assign([target], load(old, node)), node))

    def test(self, test: ast.expr) -> Ends:
        """Its true edges are left open, and its false edges returned."""
        if isinstance(test, ast.Constant) and test.value:
            return []
        if isinstance(test, ast.BoolOp) and self.decides(test):
            settled: Ends = []
            for part in test.values:
                false = self.test(part)
                if isinstance(test.op, ast.Or):
                    self.open, false = false, self.open
                settled += false
            if isinstance(test.op, ast.Or):
                self.open, settled = settled, self.open
            return settled
        step = self.add("test", self.value(test))
        step.nexts.append(-1)
        return [(step, 1)]

    def branch(self, test: ast.expr, yes: Callable[[], Any], no: Callable[[], Any]) -> None:
        false = self.test(test)
        yes()
        done, self.open = self.open, false
        if false:
            no()
        self.open = done + self.open

    def loop(self, loop: ast.While | ast.For) -> None:
        cursor, item = self.spare(), self.spare()
        if isinstance(loop, ast.For):
            items = self.value(loop.iter)
            items = call("_snapshot", items, items) if is_unrolled(items) else cursor_of(items)
            self.write("CURSOR = ITEMS", loop, CURSOR=cursor, ITEMS=items)
        self.add("start", loop)
        head = len(self.steps)
        self.loops.append(([], []))
        if isinstance(loop, ast.For):
            text = f"_advance(CURSOR, {rekeys(self.analysis, loop)})"
            done = self.test(expression(text, loop, CURSOR=cursor))
            item = loop.target.id if isinstance(loop.target, ast.Name) else item
            self.write(f"CURSOR, ITEM = {text}", loop, CURSOR=cursor, ITEM=item)
            if not isinstance(loop.target, ast.Name):
                self.block([ast.copy_location(ast.Assign([loop.target], load(item, loop)), loop)])
        else:
            done = self.test(loop.test)
        self.add("pass", loop)
        self.block(loop.body)
        breaks, continues = self.loops.pop()
        self.open += continues
        self.add("again", loop).nexts = [head]
        self.open = done
        self.block(loop.orelse)
        self.open += breaks

    def kept(self, node: ast.expr, *later: ast.AST) -> ast.expr:
        """Something that gives the value that this has now, even after those have run."""
        if isinstance(node, (ast.Constant, ast.Lambda)):
            return node
        sets = (name for one in later for name in self.analysis.effects(one).sets)
        if isinstance(node, ast.Name) and node.id not in sets:
            return node
        if isinstance(node, ast.Starred):
            return ast.Starred(self.kept(call("_tuple", node, node.value)), ast.Load())
        if isinstance(node, ast.Slice):
            return ast.Slice(
                *(x and self.kept(x, *later) for x in (node.lower, node.upper, node.step))
            )
        if isinstance(node, ast.FormattedValue):
            node = ast.copy_location(ast.JoinedStr([node]), node)
        self.write("NAME = VALUE", node, NAME=(name := self.spare()), VALUE=node)
        return load(name, node)

    def operands(self, parts: list[ast.expr], *later: ast.expr) -> list[ast.expr]:
        """Parts that run in order, free of decisions. Those that come `later` are left alone."""
        found, every = [], [*parts, *later]
        for at, part in enumerate(parts):
            found.append(self.value(part))
            if any(map(self.decides, every[at + 1 :])):
                found[-1] = self.kept(found[-1], *every[at + 1 :])
        return [*found, *later]

    def value(self, node: ast.expr) -> ast.expr:
        """Add the steps that make this expression's decisions, and give what is left of it."""
        if not self.decides(node):
            return node
        name = self.spare()

        def give(part: ast.expr) -> None:
            self.write("NAME = VALUE", node, NAME=name, VALUE=self.value(part))

        match node:
            case ast.IfExp(test, body, orelse):
                self.branch(test, lambda: give(body), lambda: give(orelse))
            case ast.BoolOp(op, [first, *rest]):
                give(first)
                more = rest[0] if len(rest) == 1 else ast.copy_location(ast.BoolOp(op, rest), node)
                text = "NAME" if isinstance(op, ast.And) else "not NAME"
                self.branch(expression(text, node, NAME=name), lambda: give(more), lambda: None)
            case ast.Compare(left, [op, *ops], [middle, *rest]) if ops:
                left, middle = self.operands([left, middle], *rest)[:2]
                left, middle = self.kept(left, middle), self.kept(middle, *rest)
                pair = ast.Compare(left, [op], [middle]), ast.Compare(middle, ops, rest)
                both = ast.copy_location(ast.BoolOp(ast.And(), [*pair]), node)
                give(ast.fix_missing_locations(both))
            case ast.Call(ast.Lambda(params, body), args) if self.decides(body):
                names, args = [arg.arg for arg in params.args], self.operands(args)
                if callee(body) in self.deciders:  # `choose` itself, which passes them straight on
                    return self.decision(call(callee(body), node, *args), name)
                for param, arg in zip(names, args, strict=True):
                    self.write("NAME = VALUE", node, NAME=param, VALUE=arg)
                return self.value(body)
            case ast.Call(args=[ast.GeneratorExp() as items, *rest]) if self.decides(items):
                return self.gathered(node, items, rest, name)
            case ast.Call(args=args) if callee(node) in self.deciders:
                return self.decision(call(callee(node), node, *self.operands(args)), name)
            case ast.Call(args=args) if (one := self.analysis.functions.get(callee(node))) and (
                self.decides(one.node)
            ):
                self.inline(one.node, self.operands(args), name, node)
            case ast.GeneratorExp() | ast.Lambda():
                raise _unfollowed(node)
            case _:
                return self.rebuilt(node)
        return load(name, node)

    def rebuilt(self, node: ast.expr) -> ast.expr:
        """An expression that runs each of its parts once, in order."""
        node = cloned(node)
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        if isinstance(node, ast.Call):
            parts = [*node.args, *(keyword.value for keyword in node.keywords)]
        elif isinstance(node, ast.Dict):
            parts = [x for pair in zip(node.keys, node.values, strict=True) for x in pair if x]
        swaps = dict[ast.AST, ast.AST](zip(parts, self.operands(parts), strict=True))

        class Swap(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                return swaps.get(node) or self.generic_visit(node)

        Swap().visit(node)
        return node

    def decision(self, node: ast.Call, name: str) -> ast.expr:
        offer = call("_offer", node, *node.args)
        self.write("OPTIONS, OPTION = OFFER", node, OPTIONS=OPTIONS, OPTION=OPTION, OFFER=offer)
        taking = template("NAME = A[B]", node, NAME=name, A=OPTIONS, B=OPTION)[0]
        self.add("decide", taking).place = node.lineno, node.col_offset
        return load(name, node)

    def gathered(
        self, node: ast.Call, items: ast.GeneratorExp, rest: list[ast.expr], name: str
    ) -> ast.expr:
        """A call on a generator that decides, as a loop."""
        use, stops = callee(node), {"_any": "SO_FAR", "_all": "not SO_FAR"}
        first, each = "[]", "_append(SO_FAR, ITEM)"
        if folds := not (rest or node.keywords) and use in (*stops, "_sum"):
            first, each = "0", "SO_FAR = SO_FAR + ITEM"
            if use in stops:
                first, each = f"{use == '_all'}", "SO_FAR = not not ITEM"
        elif use not in ("_list", "_tuple", "_set", "_sorted", "_max", "_min", "_sum", "_dict"):
            raise _unfollowed(node)
        item = self.spare()
        body = template(f"ITEM = VALUE\n{each}", node, SO_FAR=name, ITEM=item, VALUE=items.elt)
        for loop in reversed(items.generators):
            for test in reversed(loop.ifs):
                body = [ast.copy_location(ast.If(test, body, []), test)]
            body += template(f"if {stops[use]}: break", node, SO_FAR=name) if use in stops else []
            body = [ast.copy_location(ast.For(loop.target, loop.iter, body, []), loop.iter)]
        self.block([*template(f"SO_FAR = {first}", node, SO_FAR=name), *body])
        whole = call(use, node, load(name, node), *rest, keywords=node.keywords)
        return load(name, node) if folds or use == "_list" else self.value(whole)

    def bind(self, to: _Call, args: list[ast.expr], at: ast.AST) -> None:
        """Set a call's parameters. The arguments may read them."""
        names = [to.prefix + name for name in self.analysis.functions[to.name].params]
        if any(name.id in names for arg in args for name in variables(arg)):
            args = [self.kept(expression("(ARG,)[0]", at, ARG=arg)) for arg in args]
        for name, arg in zip(names, args, strict=True):
            self.write("NAME = VALUE", at, NAME=name, VALUE=arg)

    def inline(self, node: ast.FunctionDef, args: list[ast.expr], name: str, at: ast.AST) -> None:
        if outer := next((one for one in self.calls if one.name == node.name), None):
            self.recur(outer, args, name, at)
            return
        own = "$" if "$" in node.name else ""
        this = _Call(node.name, f"{own}call{next(self.numbers)}", self.spare(), len(self.steps))
        body = cloned(node).body
        for mention in (x for statement in body for x in variables(statement)):
            mention.id = this.prefix + mention.id if mention.id[0] == "." else mention.id
        clearing = self.add("run", ast.copy_location(ast.Pass(), at))
        self.bind(this, args, at)
        if recursive := node.name in self.analysis.functions[node.name].calls:
            self.write("STACK = ()", at, STACK=this.stack)
            self.add("start", at)
            self.add("pass", at)
        head = len(self.steps) - 1
        self.calls.append(this)
        self.block(body)
        self.calls.pop()
        if recursive:
            self.open = this.repeats
            self.add("again", at).nexts = [head]
        self.open = this.returns
        if this.resumes:
            self.unwind(this, clearing, self.steps[head:], at)
        self.write("NAME = VALUE", at, NAME=name, VALUE=this.result)

    def recur(self, outer: _Call, args: list[ast.expr], name: str, at: ast.AST) -> None:
        """What is pushed and popped is filled in by `unwind`, once all its variables are known."""
        args = [self.kept(arg) for arg in args]
        push = self.write("pass", at)
        self.bind(outer, args, at)
        self.leave(outer.repeats)
        outer.resumes.append((push, self.write("pass", at)))
        self.write("NAME = VALUE", at, NAME=name, VALUE=outer.result)

    def unwind(self, this: _Call, clearing: Step, inside: list[Step], at: ast.AST) -> None:
        """On a return, go back to the recursive call that is on top of the stack, if any is."""
        runs = [step.code for step in inside if step.kind in ("run", "decide")]
        params = {this.prefix + name for name in self.analysis.functions[this.name].params}
        own = {name for name in assigned_in(runs) if name[0] == "#" or "." in name} | params
        saved = sorted(own - {this.result, this.stack, OPTIONS, OPTION})
        names = {f"V{n}": name for n, name in enumerate(saved)}
        frame, names["STACK"] = "".join(f"{word}, " for word in names), this.stack
        clearing.code = template(f"({frame}) = (None,) * {len(saved)}", at, **names)[0]
        empty = self.test(load(this.stack, at))
        for number, (push, pop) in enumerate(this.resumes):
            push.code = template(f"STACK = STACK + (({frame}{number},),)", at, **names)[0]
            text = f"STACK, ({frame}SITE,) = STACK[:-1], STACK[-1]"
            pop.code = template(text, at, SITE=self.spare(), **names)[0]
            last = number == len(this.resumes) - 1
            text = "True" if last else f"STACK[-1][-1] == {number}"
            others = self.test(expression(text, at, **names))
            self.link(self.open, self.steps.index(pop))
            self.open = others
        self.open = empty


def _jumps(node: ast.AST, looped: bool = False) -> bool:
    """Whether this holds a `return`, or a `break` or `continue` of a loop around it."""
    if isinstance(node, (ast.If, ast.While, ast.For)):
        inner = looped or not isinstance(node, ast.If)
        return any(_jumps(x, inner) for x in node.body) or any(
            _jumps(x, looped) for x in node.orelse
        )
    return isinstance(node, ast.Return) or (
        isinstance(node, (ast.Break, ast.Continue)) and not looped
    )


def _unfollowed(node: ast.stmt | ast.expr) -> Declined:
    message = "best play can't follow a choice inside this expression; choose in a `for` loop"
    return Declined(message, node.lineno)
