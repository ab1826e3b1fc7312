"""Iterators that outlast their expression, and functions that `yield`.

An engine can compile an iterator only where it is used at once. So one that is *kept* becomes a
closure, its *step*. Each call of that gives False at the end, or else True, with the next item in
the closure's own attribute `value`. `dispatch/walking.py` then goes through it.
"""

import ast
from collections.abc import Iterator

from sweep.rules import library
from sweep.rules.core import cloned, free_of_steps, is_free, load, template
from sweep.rules.lower.program import SELF, STEP
from sweep.rules.signature import unpacks
from sweep.rules.syntax.scopes import own_nodes

Block = list[ast.stmt]

_STORING = ("append", "appendleft", "insert", "setdefault", "get", "pop")  # or giving back
_PASSING = (
    *(library.reference("itertools", "chain"), library.reference("functools", "reduce")),
    *("_looped", "_returns"),  # the second is a hook of `sweep trace`
)
_END = -1


def keep(node: ast.expr) -> ast.expr:
    node.kept = True  # type: ignore[attr-defined]
    return node


def is_kept(node: ast.AST) -> bool:
    return getattr(node, "kept", False)


def kept_parts(node: ast.AST) -> list[ast.expr]:
    """The operands whose values this stores or hands on. For a call, see `keeps_arguments`."""
    match node:
        case ast.Assign([ast.Tuple() | ast.List() | ast.Subscript(slice=ast.Slice())]):
            return []
        case ast.Assign() | ast.Return() | ast.NamedExpr():
            return [node.value] if node.value else []
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts) | ast.BoolOp(_, parts):
            return parts
        case ast.IfExp(_, one, other):
            return [one, other]
        case ast.GeneratorExp(item) | ast.FormattedValue(item):
            return [item]
    return []


def keeps_arguments(function: ast.expr, own_methods: set[str]) -> bool:
    """Whether a call of this resolved function may do more with an iterator than go through it."""
    match function:
        case ast.Name(name):
            return name in _PASSING or not (name.startswith("_") or "/" in name)
        case ast.Attribute(_, name):
            return name in own_methods or name in _STORING or name not in library.methods()
    return True


def kept_form(name: str, call: ast.Call) -> tuple[str, str] | None:
    """The library's module and `def` for a kept call of this function, if it gives an iterator."""
    module, _, own = name.lstrip("$_").rpartition("/")
    if module in ("", "builtins") and name.startswith(("_", "$builtins/")):
        count = "any" if unpacks(call) else len(call.args)
        for form in (f"kept_{own}_{count}", f"kept_{own}"):
            if form in library.definitions("iterators"):
                return "iterators", form
    match library.definitions(module).get(own) if module else None:
        case ast.FunctionDef(body=[ast.Return(ast.GeneratorExp())]):
            return module, own
    return None


def yields(body: Block) -> bool:
    return any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in own_nodes(body))


def as_function(node: ast.GeneratorExp) -> ast.FunctionDef:
    """A function that takes the generator's first iterable, and yields its items."""
    body: Block = [ast.Expr(ast.Yield(node.elt))]
    for loop in reversed(node.generators):
        for test in reversed(loop.ifs):
            body = [ast.If(test, body, [])]
        items = load("#items", node) if loop is node.generators[0] else loop.iter
        body = [free_of_steps(ast.For(loop.target, items, body, []), is_free(loop))]
    made: ast.FunctionDef = template("def f(items): pass", node)[0]
    made.args.args[0].arg, made.body = "#items", body
    return ast.fix_missing_locations(free_of_steps(made))


class Step:
    """Cuts a body at each `yield` into numbered blocks. `names` are the variables that it adds."""

    def __init__(self, function: ast.FunctionDef) -> None:
        self.at, self.names = function, {"#resume"}
        self.blocks: list[Block] = []
        self.block: Block = []
        self.enter(self.label())
        self.write(function.body, {})
        self.jump(_END)

    def function(self) -> ast.FunctionDef:
        text = "def f():\n    AT, RESUME = RESUME, END\n    while AT != END: pass\n    return False"
        made = self.lines(text, END=ast.Constant(_END))[0]
        assert isinstance(made, ast.FunctionDef) and isinstance(made.body[1], ast.While)
        made.name, made.body[1].body = STEP, []
        for number, block in enumerate(self.blocks):
            test = ast.Compare(load("#at", made), [ast.Eq()], [ast.Constant(number)])
            made.body[1].body.append(ast.If(test, block, []))
        free_of_steps(made.body[1])
        return ast.fix_missing_locations(free_of_steps(made))

    def lines(self, text: str, at: ast.AST | None = None, **parts: ast.AST | str) -> Block:
        return template(text, at or self.at, AT="#at", RESUME="#resume", **parts)

    def label(self) -> int:
        self.blocks.append([])
        return len(self.blocks) - 1

    def enter(self, label: int) -> None:
        self.block = self.blocks[label]

    def jump(self, label: int) -> None:
        self.block += self.lines(f"AT = {label}")
        self.block = []  # nothing reaches the lines that follow

    def branch(self, test: ast.expr) -> tuple[int, int]:
        yes, no = self.label(), self.label()
        self.block += self.lines(f"AT = {yes} if TEST else {no}", test, TEST=test)
        return yes, no

    def write(self, body: Block, exits: dict[type[ast.stmt], int]) -> None:
        """`exits` says where `break` and `continue` go."""
        for node in body:
            match node:
                case ast.Expr(ast.Yield(value)):
                    later, item = self.label(), keep(value or ast.Constant(None))
                    text = f"STORE(ME, 'value', X)\nRESUME = {later}\nreturn True"
                    self.block += self.lines(text, node, STORE="!store", ME=f"!={SELF}", X=item)
                    self.enter(later)
                case ast.Expr(ast.YieldFrom(items)):
                    self.names.add("#item")
                    text = "for X in ITEMS: yield X"
                    self.write(self.lines(text, node, X="#item", ITEMS=items), exits)
                case ast.Break() | ast.Continue():
                    self.jump(exits[type(node)])
                case ast.If(test, then, other) if yields([node]) or any(_exits(node)):
                    end = self.label()
                    for label, part in zip(self.branch(test), (then, other), strict=True):
                        self.enter(label)
                        self.write(part, exits)
                        self.jump(end)
                    self.enter(end)
                case ast.For() | ast.While() if yields([node]) or any(_exits(node)):
                    self.loop(node, exits)
                case _:
                    self.block += _Ending().visit(ast.Module([node], [])).body

    def loop(self, node: ast.For | ast.While, exits: dict[type[ast.stmt], int]) -> None:
        top, end, first = self.label(), self.label(), Block()
        if isinstance(node, ast.While):
            test = node.test
        else:
            names = {word: f"#{word} {top}" for word in ("SOURCE", "KNOWN", "POSITION")}
            self.names.update(names.values())
            parts: dict[str, ast.AST | str] = {"TARGET": node.target, "ITEMS": keep(node.iter)}
            lines = self.lines(_WALK, node, **parts, **names, **_WALKING)
            *start, more, item, onward = map(cloned, lines)
            assert isinstance(more, ast.Expr)
            self.block += start
            test, first = more.value, [item, onward]
        self.jump(top)
        self.enter(top)
        inside, done = self.branch(test)
        self.enter(inside)
        if not is_free(node):  # the pass still takes its step
            self.block += self.lines("for X in RANGE(1): pass", node, X="#pass", RANGE="!range")
            self.names.add("#pass")
        self.write([*first, *node.body], {ast.Break: end, ast.Continue: top})
        self.jump(top)
        self.enter(done)
        self.write(node.orelse, exits)
        self.jump(end)
        self.enter(end)


_WALK = """
SOURCE = looped(ITEMS)
KNOWN = by_position(container(SOURCE, ()))
POSITION = 0
advanced(SOURCE, True, has_more(container(SOURCE, ()), KNOWN, POSITION))
TARGET = picked(SOURCE, KNOWN[POSITION])
POSITION += 1
"""
_WALKING = {name: f"!{name}" for name in ("looped", "container", "advanced", "picked")}
_WALKING |= {name: library.reference("iterators", name) for name in ("by_position", "has_more")}


class _Ending(ast.NodeTransformer):
    def visit_Return(self, node: ast.Return) -> Block:
        return template("X\nreturn False", node, X=node.value or ast.Constant(None))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node


def _exits(node: ast.stmt) -> Iterator[ast.stmt]:
    """Each `break` and `continue` in this that belongs to a loop around it."""
    if isinstance(node, (ast.Break, ast.Continue)):
        yield node
    for part in [*(node.body if isinstance(node, ast.If) else ()), *getattr(node, "orelse", ())]:
        yield from _exits(part)
