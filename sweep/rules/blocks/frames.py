"""Calls that the game can stop in. Each such `def` is laid out once, and its locals are variables.

y = f(a)    ->    call;  f .x = a;  f #site = 2;  clear;  (f's blocks)  ...
                  test f #site == 2;  return;  y = #result f

A `call` that can come back to its caller pushes the caller's `names` on a stack, and its `return`
pops them. `clear` unsets `names`: f's other locals, and whatever only f's other callers need.
"""

import ast
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from sweep.rules.analysis.liveness import mark_live, overwrites, reads
from sweep.rules.analysis.summaries import Analysis, Function
from sweep.rules.blocks.builder import Ends, verify
from sweep.rules.blocks.cursors import assigning, cursor
from sweep.rules.blocks.stops import Block, Splitter
from sweep.rules.core import callee, cloned, expression, is_free, is_global, load, variables
from sweep.rules.syntax.scopes import assigned_in

STACK = "#stack"


@dataclass
class Uses:
    """What a block reads, and is sure to set on each way out. See `mark_live`."""

    reads: set[str]
    kills: list[set[str]]
    nexts: list[int]
    live: set[str] = field(default_factory=set)


def uses_of(analysis: Analysis, block: Block) -> Uses:
    read, kills = set[str](), set[str]()
    if block.role in ("run", "test"):
        read, kills = reads(analysis, block.code), overwrites(block.code)
    elif block.role == "clear":
        kills = set(block.names)
    elif block.role == "return":
        read, kills = {STACK} if block.names else read, set(block.names)
    else:
        read = {*block.names, *[STACK] * (block.role == "call" and bool(block.names))}
    return Uses(read, [kills] * len(block.nexts), block.nexts)


@dataclass(eq=False)
class _Frame:
    """`names` are its variables, its temporaries too."""

    function: Function | None
    prefix: str = ""
    entry: int = 0
    names: set[str] = field(default_factory=set)
    returns: Ends = field(default_factory=list)

    @property
    def given(self) -> list[str]:
        params = self.function.params if self.function else []
        return [self.prefix + name for name in (*params, "#site")]


@dataclass
class _Site:
    """One call: the numbers of its blocks. One that is its caller's last act has no `back`."""

    caller: _Frame
    callee: _Frame
    call: int
    clear: int
    back: int | None
    recurs: bool


def lay_out(
    analysis: Analysis, body: Sequence[ast.stmt], results: Collection[str], at_chance: bool
) -> list[Block]:
    """These statements as blocks, from block 0 to an `end` that reads the `results`."""
    return _Framer(analysis, at_chance).laid_out(body, results)


class _Framer(Splitter):
    def __init__(self, analysis: Analysis, at_chance: bool) -> None:
        super().__init__(analysis, at_chance)
        self.frame = _Frame(None)
        self.frames: dict[str, _Frame] = {}
        self.sites: list[_Site] = []

    def cursor(self, loop: ast.For) -> Callable[[], Ends]:
        items = cursor(self, loop.iter)
        return lambda: assigning(self, loop.target, items)

    def statement(self, node: ast.stmt) -> None:
        own = self.frame.function
        # Where states are to be merged, a `def` that ends by calling itself is a loop.
        match node:
            case ast.Return(ast.Call(args=args) as value) if (
                self.at_chance and own and (callee(value) == own.node.name)
            ):
                self.invoke(value, self.operands(args), "")
            case _:
                super().statement(node)

    def invoke(self, node: ast.Call, args: list[ast.expr], name: str) -> None:
        function, caller = self.analysis.functions[callee(node)], self.frame
        prefix = f"{'$' * ('/' in callee(node))}f{len(self.frames)} "
        frame = self.frames.setdefault(callee(node), _Frame(function, prefix))
        recurs = bool(caller.function and caller.function.node.name in function.calls)
        args = [self.held(arg) if recurs else arg for arg in args]
        first = len(self.blocks)
        self.put("call", node)
        number = [ast.Constant(len(self.sites))] * bool(name)
        for param, arg in zip(frame.given, [*args, *number], strict=False):
            self.run("NAME = VALUE", node, NAME=param, VALUE=arg)
        self.put("clear", node)
        clear, self.open = len(self.blocks) - 1, []
        self.sites.append(_Site(caller, frame, first, clear, clear + 1 if name else None, recurs))
        if name:
            self.put("return", node)
            self.run("NAME = RESULT", node, NAME=name, RESULT=f"#result {frame.prefix}")

    def laid_out(self, body: Sequence[ast.stmt], results: Collection[str]) -> list[Block]:
        place = body[-1] if body else self.analysis.core.body[-1]
        self.put("clear", place)
        self.write(body)
        end = self.put("end", place)
        end.nexts, end.names = [], sorted(results)
        while frame := next((one for one in self.frames.values() if not one.entry), None):
            self.define(frame)
        exits = [self.dispatch(frame) for frame in self.frames.values()]
        self.settle({at for some in exits for at in some})
        reached = {old: new for new, old in enumerate(verify(self.blocks))}
        for at in reached:
            self.blocks[at].nexts = [reached[to] for to in self.blocks[at].nexts]
        return [self.blocks[at] for at in reached]

    def define(self, frame: _Frame) -> None:
        assert frame.function
        node = cloned(frame.function.node)
        for part in (*variables(node), *(x for x in ast.walk(node) if isinstance(x, ast.arg))):
            field = "id" if isinstance(part, ast.Name) else "arg"
            if not is_global(name := getattr(part, field)):
                setattr(part, field, frame.prefix + name)
        self.frame, self.open, self.returns = frame, [], frame.returns
        self.result, frame.entry = f"#result {frame.prefix}", len(self.blocks)
        self.put("clear" if is_free(node) else "step", node)
        self.write(node.body)
        self.leave(self.returns)
        codes = [block.code for block in self.blocks[frame.entry :] if block.role == "run"]
        own = {name for name in assigned_in(codes) if name.startswith((frame.prefix, "#kept"))}
        frame.names = own | set(frame.given)

    def dispatch(self, frame: _Frame) -> range:
        """Lead each call to the `def`, and its returns to each call. Gives the added blocks."""
        sites = [(n, site) for n, site in enumerate(self.sites) if site.callee is frame]
        for _, site in sites:
            self.blocks[site.clear].nexts = [frame.entry]
        *others, (_, last) = [(n, site.back) for n, site in sites if site.back]
        first, at = len(self.blocks), self.blocks[frame.entry].code
        self.open = frame.returns
        self.put("clear", at)
        for number, back in others:
            rest = self.test(expression(f"SITE == {number}", at, SITE=load(frame.given[-1], at)))
            self.link(self.open, back)
            self.open = rest
        self.link(self.open, last)
        return range(first, len(self.blocks))

    def settle(self, exits: Collection[int]) -> None:
        """Fill in the `names` of each call, by the liveness that each call alone would see."""
        blocks, nowhere = self.blocks, len(self.blocks)
        for site in self.sites:
            blocks[site.clear].names = sorted(site.callee.names - set(site.callee.given))
        uses = [*(uses_of(self.analysis, block) for block in blocks), Uses(set(), [], [])]
        for use in uses:
            use.nexts = [nowhere if to < 0 else to for to in use.nexts]
        returning = [site for site in self.sites if site.back]
        inner = [Uses(use.reads, use.kills, use.nexts) for use in uses]
        for site in returning:
            assert site.back
            inner[site.call].nexts = [site.call + 1, site.back]
            inner[site.call].kills = [set(), {f"#result {site.callee.prefix}"}]
        for at in exits:
            inner[at].nexts = [to if to in exits else nowhere for to in inner[at].nexts]
        mark_live(inner)
        for site in returning:
            assert site.back
            result = {f"#result {site.callee.prefix}"}
            uses[site.call] = Uses(inner[site.call + 1].live, [result], [site.back + 1])
            uses[site.back].kills = [site.caller.names if site.recurs else set()]
        mark_live(uses)
        for site in returning:
            assert site.back
            others = uses[site.callee.entry].live - uses[site.call].live - set(site.callee.given)
            blocks[site.clear].names = sorted(others.union(blocks[site.clear].names))
            if site.recurs:
                saved = sorted(uses[site.back + 1].live & site.caller.names)
                blocks[site.call].names = blocks[site.back].names = saved
