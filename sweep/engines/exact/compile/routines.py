"""The rules as control-flow graphs, with the variables that are live at each node."""

import ast
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Literal

from sweep.engines.exact.compile.splitting import (
    Outliner,
    cursor_of,
    hoisted,
    in_place,
    is_dealt,
    is_unrolled,
)
from sweep.engines.exact.reduce.rewrite import Reduced
from sweep.engines.exact.reduce.sites import ChanceSite, site_of
from sweep.model.kinds import Number
from sweep.model.records import Record, recorded_names
from sweep.rules.analysis.accumulators import accumulators
from sweep.rules.analysis.liveness import mark_live, overwrites, reads
from sweep.rules.analysis.mutation import alters, rekeys
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.blocks.builder import UNLINKED, Ends, GraphBuilder, Loop, Marker, jumps
from sweep.rules.core import builtin, call, callee, cloned, load, template
from sweep.rules.parse import Rules
from sweep.rules.runtime.guard import compile_guarded, to_code
from sweep.rules.syntax import scopes

# The engine's own variables: a call's frozen inputs, its value, and its frozen results.
GIVEN, VALUE, ANSWER = "#given", "#value", "#answer"
WAY = "_way"


@dataclass(eq=False)
class RoutineNode:
    """A node of a control-flow graph: a line to run, a marker in a loop, or the routine's end.

    A loop's markers are `start` before it, `pass` on entering its body, and `again` on its back
    edge. A *way* is an outgoing edge: a line leaves by way 0, or by way 1 if it sets `_way`.
    `nexts` and `kills` have an entry for each way.
    """

    role: Literal["line", "start", "pass", "again", "end"]
    line: int | None
    source: ast.stmt | None = None
    code: CodeType | None = None
    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)
    inputs: set[str] = field(default_factory=set)  # that its sites read
    scans: set[str] = field(default_factory=set)
    set_by_calls: set[str] = field(default_factory=set)
    kills: list[set[str]] = field(default_factory=lambda: [set()])
    nexts: list[int] = field(default_factory=list)
    live: set[str] = field(default_factory=set)
    chance: bool = False
    looped: bool = False
    endless: bool = False  # it starts or repeats a `while`
    accumulators: set[str] = field(default_factory=set)  # of the loop that it repeats


@dataclass(eq=False)
class Routine:
    """The top level, or a function that uses chance. Its nodes are in the order of the text.

    `outer` names the variables that it shares with its caller, and `sets` those that it may set.
    """

    name: str = ""
    params: Sequence[str] = ()
    outer: Sequence[str] = ()
    sets: Sequence[str] = ()
    changes: bool = False
    nodes: list[RoutineNode] = field(default_factory=list)

    @property
    def inputs(self) -> list[str]:
        return [*self.params, *self.outer]


def held_by(name: str) -> str:
    """The variable that lists the containers in this input, so their changes can be returned."""
    return f"#held {name}"


def recorded(number: int) -> str:
    return f"#record {number}"


class ExactProgram:
    def __init__(self, rules: Rules, records: Sequence[Record], reduced: Reduced) -> None:
        self.analysis = analysis = reduced.analysis
        self.reduced, self.sites = reduced, reduced.sites
        self.unassigned = set(rules.reads - rules.assigned)
        self.records, self.as_written = records, rules.analysis
        self._numbers = itertools.count()
        self.main = Routine()
        self.routines = [self.main]
        self.numbers: dict[str, int] = {}
        for name, function in analysis.functions.items():
            if function.effects.chance:
                node = function.node
                self.numbers[name] = self.define(call(name, node), function.params, node.body, name)
        builder = Builder(self, self.main)
        builder.write(analysis.core.body)
        # The variable that each record is read from. A plain number that a loop adds to may have a
        # million values, so it is read in bulk, and not by a line.
        self.results: list[str] = []
        added = set().union(*(node.accumulators for node in self.main.nodes if node.endless))
        for number, record in enumerate(records):
            bulk = record.name in added and record == Record(record.name, Number())
            self.results.append(result := record.name if bulk else recorded(number))
            if not bulk:
                text = f"RESULT = _record({number})"
                builder.own(text, recorded_names([record]), {result}, RESULT=result)
        builder.finish(set(self.results))

    def compiled(self, statement: ast.stmt, in_sight: bool = False) -> CodeType:
        """Code in which each site says which it is. `in_sight`: it has every live variable."""
        module = ast.Module([cloned(statement) if self.sites else statement], [])
        for node in ast.walk(module) if self.sites else ():
            if isinstance(node, ast.Call) and (site := site_of(node)) is not None:
                node.args[:0] = (
                    ast.Constant(site),
                    ast.Constant(in_sight),
                    ast.Constant(callee(node)),
                )
                node.func = load("_at", node)
        return compile_guarded(ast.fix_missing_locations(module), self.analysis)

    def sites_in(self, nodes: Iterable[ast.AST]) -> list[ChanceSite]:
        found = map(site_of, nodes) if self.sites else ()
        return [self.sites[number] for number in found if number is not None]

    def spare(self) -> str:
        return f"#spare {next(self._numbers)}"  # the front end has temporaries too

    def define(self, use: ast.expr, params: list[str], body: list[ast.stmt], name: str = "") -> int:
        """Add a routine that does what `use` does, and give its number. A `def` has a name."""
        number, effects = len(self.routines), self.analysis.effects(use)
        outer, sets = sorted(reads(self.analysis, use) - set(params)), sorted(effects.sets)
        routine = Routine(name, params, outer, sets, effects.changes)
        self.routines.append(routine)
        held = set(map(held_by, routine.inputs))
        builder = Builder(self, routine)
        builder.own(f"_unpack({number})", {GIVEN}, {*routine.inputs, *held})
        builder.write(body)
        builder.open += builder.returns
        builder.own(f"_pack({number})", {VALUE, *held, *sets}, {ANSWER})
        builder.finish({ANSWER})
        for node in routine.nodes:
            node.line = node.line or use.lineno
        return number


class Builder(GraphBuilder[RoutineNode]):
    """Builds one routine's graph."""

    def __init__(self, program: ExactProgram, routine: Routine) -> None:
        super().__init__(routine.nodes)
        self.program, self.analysis = program, program.analysis
        self.is_part = routine is not program.main and not routine.name  # of some line
        self.holders: dict[RoutineNode, set[str]] = {}

    def add(self, block: RoutineNode) -> RoutineNode:
        block.nexts, block.looped = [UNLINKED] * len(block.kills), bool(self.loops)
        return super().add(block)

    def own(self, text: str, reads: set[str], writes: set[str], **parts: str) -> None:
        """Add a line that the engine needs and the user didn't write."""
        code = to_code(ast.Module(template(text, ast.parse("pass").body[0], **parts), []))
        self.add(RoutineNode("line", None, None, code, reads, writes, kills=[writes]))

    def line(self, statement: ast.stmt) -> RoutineNode:
        analysis, program = self.analysis, self.program
        # A temporary would hold faces where a site that goes by symmetry doesn't look.
        if not any(site.symmetry for site in program.sites_in(ast.walk(statement))):
            *before, statement = hoisted(statement, analysis, program.unassigned, program.spare)
            self.write(before)
        node = RoutineNode("line", statement.lineno, kills=[overwrites(statement)])
        node.reads, node.alters = reads(analysis, statement), alters(analysis, statement)
        effects = analysis.effects(statement)
        node.scans, node.set_by_calls = _scanned(analysis, statement), set(effects.sets)
        node.writes = scopes.assigned_in([statement]) - {WAY} | node.set_by_calls
        node.chance = effects.chance
        if node.chance:
            rewriter = Outliner(statement, analysis, program.spare, program.define)
            statement = rewriter.visit(cloned(statement))
        node.source = ast.fix_missing_locations(statement)
        node.code = program.compiled(statement, in_sight=not self.is_part)
        for site in program.sites_in(analysis.code(statement)):
            node.inputs |= site.inputs()
        for site in () if self.is_part else program.sites_in(ast.walk(statement)):
            self.holders.setdefault(node, set()).update(holder.name for holder in site.holders)
        return self.add(node)

    def forked(self, node: RoutineNode, kills: Collection[str] = ()) -> Ends:
        node.kills, node.nexts = [set(kills), set()], [UNLINKED] * 2
        return [(node, 1)]

    def fork(self, test: ast.expr) -> Ends:
        return self.forked(self.line(template(f"{WAY} = not TEST", test, TEST=test)[0]))

    def is_split(self, node: ast.If | Loop) -> bool:
        """CPython can run a loop with no chance in it as one line."""
        if isinstance(node, ast.If) or node.orelse or jumps(node):
            return True
        return self.analysis.effects(node).chance

    def statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Return) and node.value:
            self.line(template("NAME = VALUE", node, NAME=VALUE, VALUE=node.value)[0])
        elif rebuilt := in_place(node, self.analysis, self.program.spare):
            self.write(rebuilt)
        elif not isinstance(node, ast.FunctionDef):
            self.line(node)

    def mark(self, marker: Marker, loop: Loop) -> None:
        endless = isinstance(loop, ast.While) and marker != "pass"
        node = self.add(RoutineNode(marker, loop.lineno, endless=endless))
        if marker == "again" and endless:
            node.accumulators = accumulators(self.analysis, loop)

    def cursor(self, loop: ast.For) -> Callable[[], Ends]:
        cursor = self.program.spare()
        self.line(template("CURSOR = ITEMS", loop, CURSOR=cursor, ITEMS=cursor_of(loop.iter))[0])
        return lambda: self.advance(loop, cursor)

    def advance(self, loop: ast.For, cursor: str) -> Ends:
        if is_dealt(loop.iter):
            turning = self.line(template("CURSOR = _turn(CURSOR)", loop, CURSOR=cursor)[0])
            turning.chance, turning.alters = True, {cursor}
        if is_unrolled(loop.iter):
            self.line(template("CURSOR = _deal(CURSOR)", loop, CURSOR=cursor)[0]).chance = True
        item = self.program.spare()
        simple = isinstance(loop.target, ast.Name)
        name = loop.target.id if isinstance(loop.target, ast.Name) else item
        step = f"_advance(CURSOR, {rekeys(self.analysis, loop)})"
        text = f"if {step}: CURSOR, NAME = {step}\nelse: {WAY} = 1"
        node = self.line(template(text, loop, CURSOR=cursor, NAME=name)[0])
        done = self.forked(node, (cursor, name))
        if not simple:
            self.line(ast.copy_location(ast.Assign([loop.target], load(item, loop)), loop))
        return done

    def finish(self, results: set[str]) -> None:
        """End the routine, and work out which variables are live on entry to each node."""
        self.add(RoutineNode("end", None, reads=results, kills=[]))
        mark_live(self.blocks)
        for node, holders in self.holders.items():
            node.reads |= holders & node.live


def _scanned(analysis: Analysis, node: ast.AST) -> set[str]:
    """The variables that this may iterate over, which costs more than indexing them."""
    parts = list(analysis.code(node))
    looked = {part.value for part in parts if isinstance(part, ast.Subscript)}
    calls = (part for part in parts if isinstance(part, ast.Call))
    looked |= {one.args[0] for one in calls if (entry := builtin(one)) and entry.looks_up}
    return {part.id for part in parts if isinstance(part, ast.Name) and part not in looked}
