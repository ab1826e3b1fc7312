"""The one lowering of `if`, loops and jumps to a graph.

while a and b:        0: start   1: test a -> 2, 6   2: test b -> 3, 6
    x += 1        ->  3: pass    4: x += 1           5: again -> 1
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, Literal, Protocol, TypeVar

from sweep.graphs import reachable

Loop = ast.While | ast.For
# Before a loop, on entering its body, and on its way back.
Marker = Literal["start", "pass", "again"]
UNLINKED = -1


class Linked(Protocol):
    """A block. Each *way* out of it has an entry in `nexts`. A test leaves by way 0 if true."""

    nexts: list[int]


B = TypeVar("B", bound=Linked)
Ends = list[tuple[Linked, int]]  # blocks, each with a way out that leads nowhere yet


class GraphBuilder(ABC, Generic[B]):
    """A subclass says what a block is, and what may stay whole. `open` awaits the next block."""

    def __init__(self, blocks: list[B]) -> None:
        self.blocks = blocks
        self.open: Ends = []
        self.returns: Ends = []
        self.loops: list[tuple[Ends, Ends]] = []  # each loop's breaks and continues

    @abstractmethod
    def is_split(self, node: ast.If | Loop) -> bool: ...

    @abstractmethod
    def statement(self, node: ast.stmt) -> None:
        """Add one that isn't split. For a `return`, that is only its value."""

    @abstractmethod
    def fork(self, test: ast.expr) -> Ends:
        """As `test`, for a condition with no `and`, `or` or `not` on top."""

    @abstractmethod
    def cursor(self, loop: ast.For) -> Callable[[], Ends]:
        """Begin a `for`. The result sets its target to the next item, or leaves by those ends."""

    @abstractmethod
    def mark(self, marker: Marker, loop: Loop) -> None: ...

    def add(self, block: B) -> B:
        self.link(self.open, len(self.blocks))
        self.blocks.append(block)
        self.open = [(block, 0)]
        return block

    def link(self, ends: Ends, to: int) -> None:
        for block, way in ends:
            block.nexts[way] = to

    def leave(self, ends: Ends) -> None:
        ends += self.open
        self.open = []

    def write(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            match node:
                case ast.If(test, body, orelse) if self.is_split(node):
                    self.branch(test, lambda: self.write(body), lambda: self.write(orelse))
                case ast.While() | ast.For() if self.is_split(node):
                    self.loop(node)
                case ast.Break() | ast.Continue():
                    self.leave(self.loops[-1][isinstance(node, ast.Continue)])
                case ast.Return():
                    self.statement(node)
                    self.leave(self.returns)
                case _ if not isinstance(node, ast.Pass):
                    self.statement(node)

    def test(self, test: ast.expr) -> Ends:
        """Branch on a condition. Its true ends are left open, and its false ends returned."""
        if isinstance(test, ast.Constant) and test.value:
            return []
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            false = self.test(test.operand)
            self.open, false = false, self.open
            return false
        if not isinstance(test, ast.BoolOp):
            return self.fork(test)
        settled: Ends = []
        for part in test.values:
            false = self.test(part)
            if isinstance(test.op, ast.Or):
                self.open, false = false, self.open
            settled += false
        if isinstance(test.op, ast.Or):
            self.open, settled = settled, self.open
        return settled

    def branch(
        self, test: ast.expr, then: Callable[[], object], other: Callable[[], object]
    ) -> None:
        false = self.test(test)
        then()
        done, self.open = self.open, false
        other()
        self.open = done + self.open

    def loop(self, loop: Loop) -> None:
        advance = self.cursor(loop) if isinstance(loop, ast.For) else lambda: self.test(loop.test)
        self.mark("start", loop)
        head = len(self.blocks)
        self.loops.append(([], []))
        done = advance()
        self.mark("pass", loop)
        self.write(loop.body)
        breaks, continues = self.loops.pop()
        self.open += continues
        self.mark("again", loop)
        self.link(self.open, head)
        self.open = done
        self.write(loop.orelse)
        self.open += breaks


def jumps(node: ast.AST, looped: bool = False) -> bool:
    """Whether this holds a `return`, or a `break` or `continue` of a loop around it."""
    if isinstance(node, (ast.Break, ast.Continue)):
        return not looped
    if isinstance(node, (ast.expr, ast.FunctionDef)):
        return False
    inner = node.body if isinstance(node, (ast.While, ast.For)) else []
    parts = ast.iter_child_nodes(node)
    return isinstance(node, ast.Return) or any(jumps(x, looped or x in inner) for x in parts)


def verify(blocks: Sequence[Linked]) -> list[int]:
    """Check that every way from the first block leads somewhere. Gives the blocks so reached."""

    def onward(at: int) -> list[int]:
        assert all(0 <= to < len(blocks) for to in blocks[at].nexts), f"block {at} leads nowhere"
        return blocks[at].nexts

    return sorted(reachable([0], onward))
