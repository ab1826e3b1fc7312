"""Iterators that outlast their expression, and functions that `yield`.

An engine can compile an iterator only where it is used at once. So one that is *kept* becomes a
closure, its *step*. Each call of that gives False at the end, or else True, with the next item in
the closure's own attribute `value`. `dispatch/walking.py` then goes through it.

    evens = (x for x in xs if ok(x))  ->  def f(items):
                                              for x in items:
                                                  if ok(x): yield x
                                          evens = f(xs)
"""

import ast
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from sweep.rules import library
from sweep.rules.blocks.builder import UNLINKED, Ends, GraphBuilder, Loop, Marker, jumps, verify
from sweep.rules.core import cloned, free_of_steps, is_free, load, template
from sweep.rules.lower.definitions import SELF, STEP
from sweep.rules.signature import unpacks
from sweep.rules.syntax.scopes import own_nodes

Block = list[ast.stmt]

_STORING = ("append", "appendleft", "insert", "setdefault", "get", "pop")  # or giving back
_PASSING = (
    *(library.reference("itertools", "chain"), library.reference("functools", "reduce")),
    *("_looped", "_returns"),  # the second is a hook of `sweep trace`
)
_END, _BROKEN = -1, -2
_GOES_ON = "an iterator is used again after it raised an error; loop over its items instead"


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


@dataclass(eq=False)
class _Piece:
    """Statements, or a test. Where it `yields`, its way out is where to resume."""

    code: Block | ast.expr
    nexts: list[int] = field(default_factory=lambda: [UNLINKED])
    yields: bool = False


class Step(GraphBuilder[_Piece]):
    """Cuts a body at each `yield`. `names` are the variables that it adds.

    An error ends a generator, but Python's `map` and the like go on. If it is one of those that
    `breaks`, a trial that asks it for more then fails.

    yield x; y = 1    ->    at, resume = resume, END
                            while at >= 0:
                                if at == 0: self.value = x; resume = 1; return True
                                if at == 1: y = 1; at = END
    """

    def __init__(self, function: ast.FunctionDef, breaks: bool) -> None:
        super().__init__([])
        self.at, self.names, self.breaks = function, {"#resume"}, breaks
        self.add(_Piece([]))
        self.write(function.body)
        self.open += self.returns
        self.add(_Piece(self.lines(f"RESUME = {_END}\n" * breaks + "return False"), []))

    def function(self) -> ast.FunctionDef:
        text = "def f():\n    AT, RESUME = RESUME, MEANWHILE\n    while AT >= 0: pass\n"
        text += f"    if AT == {_BROKEN}: FAIL({_GOES_ON!r})\n    RESUME = AT\n" * self.breaks
        meanwhile = ast.Constant(_BROKEN if self.breaks else _END)
        made = self.lines(f"{text}    return False", MEANWHILE=meanwhile, FAIL="!fail")[0]
        assert isinstance(made, ast.FunctionDef) and isinstance(made.body[1], ast.While)
        reached, cases, running = verify(self.blocks), list[ast.stmt](), Block()
        entries = Counter(to for at in reached for to in self.blocks[at].nexts)
        for at in reached:
            piece = self.blocks[at]
            if not running:
                cases += self.lines(f"if AT == {at}: pass")
                running = cases[-1].body  # type: ignore[attr-defined]
            if isinstance(piece.code, ast.expr):
                running += self.lines(
                    "AT = {} if X else {}".format(*piece.nexts), piece.code, X=piece.code
                )
            else:
                running += piece.code
                if piece.nexts == [at + 1] and entries[at + 1] == 1 and not piece.yields:
                    continue
                for to in piece.nexts:
                    running += self.lines(
                        f"RESUME = {to}\nreturn True" if piece.yields else f"AT = {to}"
                    )
            running = []
        made.name, made.body[1].body = STEP, cases
        free_of_steps(made.body[1])
        return ast.fix_missing_locations(free_of_steps(made))

    def lines(self, text: str, at: ast.AST | None = None, **parts: ast.AST | str) -> Block:
        return template(text, at or self.at, AT="#at", RESUME="#resume", **parts)

    def is_split(self, node: ast.If | Loop) -> bool:
        return yields([node]) or jumps(node)

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(ast.Yield(value)):
                item = keep(value or ast.Constant(None))
                parts: dict[str, ast.AST | str] = {"STORE": "!store", "ME": f"!={SELF}", "X": item}
                self.add(_Piece(self.lines("STORE(ME, 'value', X)", node, **parts), yields=True))
            case ast.Expr(ast.YieldFrom(items)):
                self.names.add("#item")
                self.write(self.lines("for X in ITEMS: yield X", node, X="#item", ITEMS=items))
            case ast.Return(value):
                self.add(_Piece(self.lines("X", node, X=value or ast.Constant(None))))
            case _:
                self.add(_Piece([node]))

    def fork(self, test: ast.expr) -> Ends:
        return [(self.add(_Piece(test, [UNLINKED] * 2)), 1)]

    def mark(self, marker: Marker, loop: Loop) -> None:
        if marker == "pass":  # which still takes its step
            self.names.add("#pass")
            text = "" if is_free(loop) else "for X in RANGE(1): pass"
            self.add(_Piece(self.lines(text, loop, X="#pass", RANGE="!range")))

    def cursor(self, loop: ast.For) -> Callable[[], Ends]:
        names = {word: f"#{word} {len(self.blocks)}" for word in ("SOURCE", "KNOWN", "POSITION")}
        self.names.update(names.values())
        parts: dict[str, ast.AST | str] = {"TARGET": loop.target, "ITEMS": keep(loop.iter)}
        *start, more, item, onward = map(
            cloned, self.lines(_WALK, loop, **parts, **names, **_WALKING)
        )
        self.add(_Piece(start))

        def advance() -> Ends:
            assert isinstance(more, ast.Expr)
            done = self.fork(more.value)
            self.add(_Piece([item, onward]))
            return done

        return advance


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
