"""The rules as blocks, made ready to pause."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sweep.engines.interface import Declined
from sweep.engines.paused.slicing import RECORDING, sliced
from sweep.rules.analysis.liveness import mark_live
from sweep.rules.analysis.summaries import Analysis, changed_by
from sweep.rules.blocks.frames import STACK, lay_out, uses_of
from sweep.rules.blocks.stops import STOPS, Block, Unsplittable
from sweep.rules.builtins import ENGINE_BUILTINS, ITEM, SCALAR, Builtin
from sweep.rules.core import call, callee, cloned, rolls, template, variables
from sweep.rules.runtime.aims import AIM
from sweep.rules.syntax.scopes import assigned_in

_OWN = (
    Builtin("offer_decide options seat secret", ITEM, chance=True),
    Builtin("offer_think options seat games hunch secret", ITEM, chance=True),
    Builtin("taken options", ITEM, chance=True),
    Builtin(RECORDING[1:], SCALAR),
    Builtin("listing", SCALAR, chance=True),  # whether chance is LISTED
    Builtin("enter_call number", SCALAR),
    Builtin("leave_call outer value", ITEM),
)
ENGINE_BUILTINS.update({entry.name: entry for entry in _OWN})


@dataclass(frozen=True, eq=False)
class PausedRules:
    """`set_up` runs once for a cell. `lean` are the blocks without what only the records need.

    If `solved`, it also stops at chance and at turns. If `watched`, it keeps what seats see.
    Block 0 counts as the first stop.
    """

    functions: list[ast.FunctionDef]
    set_up: list[ast.stmt]
    blocks: list[Block]
    lean: list[Block]
    live: list[set[str]]  # at each block
    face_up: bool
    solved: bool
    watched: bool
    sees_identity: bool  # the rules may tell an instance from an equal one
    compiled: dict[object, Any] = field(default_factory=dict)  # each engine's work on them

    @cached_property
    def analysis(self) -> Analysis:
        return _analysed(self.functions, self.set_up, self.blocks)

    @cached_property
    def stops(self) -> list[int]:
        return [at for at, block in enumerate(self.blocks) if not at or block.role in STOPS]

    @cached_property
    def steady(self) -> set[str]:
        """The variables that only the set-up assigns."""
        codes = [block.code for block in self.blocks]
        sets = self.analysis.effects(ast.Module(codes, [])).sets
        cleared = (block.names for block in self.blocks if block.role in ("clear", "return"))
        return self.live[0].difference(assigned_in(codes), sets, *cleared)

    @cached_property
    def ordered(self) -> bool:
        """Whether a key must keep the order in which instances were made, as tokens go by it."""
        return self.watched or any(map(self.analysis.uses, ("_Bag", "_set", "_pool")))

    @property
    def identity(self) -> object:
        """For the cache."""
        blocks = [(one.role, one.code, one.nexts, one.names) for one in self.blocks]
        flags = self.face_up, self.solved, self.watched, self.sees_identity
        return self.functions, self.set_up, blocks, flags


def paused(
    analysis: Analysis, recorded: Collection[str], face_up: bool, solved: bool, played: bool = True
) -> PausedRules:
    """Unless it is to be `played` in trials, what nothing needs is dropped. Raises Declined."""
    thinks = analysis.uses("_think")
    core = cloned(analysis.core)
    if thinks and not face_up:
        core = ast.fix_missing_locations(_Addressing(analysis).visit(core))
    own = Analysis(core)
    body = [node for node in core.body if not isinstance(node, ast.FunctionDef)]
    cut = len(set_up_of(own))
    try:
        blocks = lay_out(own, body[cut:], {AIM, *recorded}, solved)
    except Unsplittable as error:
        raise Declined(error.cause, error.line, error.fix) from None
    except RecursionError:
        raise Declined("a line is nested too deeply to pause in", fix="split it up") from None
    set_up = [*template("STACK = []", body[0], STACK=STACK), *body[:cut]]
    called = own.callees(*set_up, *(block.code for block in blocks))
    functions = [own.functions[name].node for name in called]
    lean, guarded = blocks, blocks
    if solved:
        whole = _analysed(functions, set_up, blocks)
        _add_turns(whole, blocks)
        blocks = blocks if played else sliced(whole, blocks, {AIM, *recorded})[0]
        lean, guarded = sliced(whole, blocks, {AIM})
        lean = [replace(one, names=[AIM]) if one.role == "end" else one for one in lean]
    live, identity = _live(own, blocks), analysis.uses("_same")
    return PausedRules(
        functions, set_up, guarded, lean, live, face_up, solved, thinks or not face_up, identity
    )


def set_up_of(analysis: Analysis) -> list[ast.stmt]:
    """The statements before the first with chance."""
    body = (node for node in analysis.core.body if not isinstance(node, ast.FunctionDef))
    return list(itertools.takewhile(lambda node: not analysis.effects(node).chance, body))


def _analysed(
    functions: list[ast.FunctionDef], set_up: list[ast.stmt], blocks: list[Block]
) -> Analysis:
    codes = (ast.Expr(one.code) if one.role == "test" else one.code for one in blocks)
    return Analysis(ast.Module([*functions, *set_up, *codes], []))


def _live(analysis: Analysis, blocks: list[Block]) -> list[set[str]]:
    mark_live(uses := [uses_of(analysis, block) for block in blocks])
    return [use.live for use in uses]


def _add_turns(analysis: Analysis, blocks: list[Block]) -> None:
    """Stop before the lines that only list the options, so that they run once for a situation."""
    live, sources = _live(analysis, blocks), defaultdict(list)
    for at, block in enumerate(blocks):
        for to in block.nexts:
            sources[to].append(at)
    for at, offer in enumerate(list(blocks)):
        if offer.role != "offer":
            continue
        later = live[blocks[offer.nexts[0]].nexts[0]].union(offer.names)
        (first,) = sources[at]
        while len(sources[first]) == 1 and _serves(analysis, blocks[sources[first][0]], later):
            (first,) = sources[first]
        for source in sources[first]:
            blocks[source].nexts = [
                len(blocks) if to == first else to for to in blocks[source].nexts
            ]
        blocks.append(Block("turn", offer.code, [first], offer.names))


def _serves(analysis: Analysis, block: Block, later: set[str]) -> bool:
    """Whether all that this block sets or changes is spent by the time that an option is taken."""
    if block.role != "run" or analysis.effects(block.code).chance:
        return False
    changed = filter(None, map(changed_by, ast.walk(block.code)))
    touched = assigned_in([block.code]) | {x.id for part in changed for x in variables(part)}
    return bool(touched) and touched.isdisjoint(later)


class _Addressing(ast.NodeTransformer):
    """f(x)  ->  _leave_call(_enter_call(7), f(x))

    So each result of chance is known by the calls that led to it, in any world. See `worlds.py`.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.functions, self.numbers = analysis.functions, itertools.count(1)
        self.rolling = {
            name for name, one in self.functions.items() if any(map(rolls, analysis.code(one.node)))
        }

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if not (rolls(node) or callee(node) in self.rolling):
            return node
        entering = call("_enter_call", node, ast.Constant(next(self.numbers)))
        return call("_leave_call", node, entering, node)
