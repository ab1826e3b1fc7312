"""Rewrites shuffles so that, while a game is solved, a card is drawn only when it is looked at.

Such a list holds a *place* for each card: `[UNSEEN, pile, number]`, and once it has been turned,
`[UNSEEN, None, card]`. Copies of the list share its places, so they agree. A real game shuffles as
ever, but each `def` here starts with a stop in both, as `mixes.settle` needs.
"""

import ast
import itertools
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from sweep.chance.objects import Class
from sweep.engines.exact.reduce.lazy_lists import LazyLists
from sweep.engines.exact.usage.atoms import NOTHING, Value, shape_of
from sweep.engines.exact.usage.evaluator import Variables
from sweep.engines.exact.usage.heap import Unfollowed
from sweep.engines.exact.usage.interpret import Flows
from sweep.engines.paused.program import set_up_of
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import builtin, call, callee, cloned, expression, free_of_steps, template

UNSEEN = "#unseen"
PREFIX = "$dealing/"

# A pile is a bag; the cards, if the bag has only their numbers; and room for `contents` to count.
_DEFS = """
def hidden(items):
    cards = _list(items)
    if not _listing():
        return _shuffled(cards)
    pile = [_Bag(cards), None, []] if TOKENS else [_Bag(_range(_len(cards))), cards, []]
    return _list([UNSEEN, pile, n] for n in _range(_len(cards)))

def is_place(x):
    return _isa(x, ('list',)) and _len(x) == 3 and _isa(x[0], ('str',)) and x[0] == UNSEEN

def waits(x):
    return is_place(x) and x[1] is not None

def card_of(pile, token):
    return token if pile[1] is None else pile[1][token]

def turned(x):
    if waits(x):
        x[2] = card_of(x[1], _draw(x[1][0]))
        x[1] = None
    else:
        _listing()
    return x[2] if is_place(x) else x

def opened(items):
    if _listing() and _isa(items, ('list',)):
        for n in _range(_len(items)):
            if is_place(items[n]):
                items[n] = turned(items[n])
    return items

def contents(items):
    if not (_listing() and _isa(items, ('list',))):
        return items
    cards, whole = [], True
    for x in items:
        if waits(x):
            _append(x[1][2], x[2])
        else:
            _append(cards, x[2] if is_place(x) else x)
    for x in items:
        if waits(x) and x[1][2]:
            whole = whole and _len(_set(x[1][2])) == _len(x[1][2]) == _len(x[1][0])
            _clear(x[1][2])
            for token in x[1][0]:
                _append(cards, card_of(x[1], token))
    return cards if whole else opened(items)
"""


def dealt(
    analysis: Analysis, inputs: Mapping[str, Any], results: Collection[str], tokens: bool
) -> Analysis:
    """With `tokens`, equal cards are one kind, and a card that no `Bag` can hold is an error."""
    with suppress(Unfollowed, RecursionError):
        own = Analysis(cloned(analysis.core))
        shapes = {name: shape_of(value) for name, value in inputs.items()}
        if (decks := LazyLists(_Flows(own, {}, shapes, results), True)).lazy:
            first = next(x for x in ast.walk(own.core) if x in decks.lazy)
            defs = _defs(first, tokens and not _has_equals_that_change(own.core))
            core = _Dealer(decks).visit(own.core)
            core.body[:0] = defs
            found = Analysis(ast.fix_missing_locations(core))
            # Seats know the instances that the set-up makes, so it must stay whole.
            if len(set_up_of(found)) == len(set_up_of(analysis)):
                return found
    return analysis


def card_at(x: Any, unseen: object) -> Any:
    """The card at a place, or `unseen`. Anything else is itself."""
    if type(x) is list and len(x) == 3 and x[0] == UNSEEN:
        return x[2] if x[1] is None else unseen
    return x


def _has_equals_that_change(core: ast.Module) -> bool:
    """A bag would keep only one of two such instances."""
    made = (x.args[0] for x in ast.walk(core) if isinstance(x, ast.Call) and callee(x) == "_new")
    classes = (Class(*ast.literal_eval(x)) for x in made)
    return any(x.compared and x.hashable and not x.frozen for x in classes)


def _defs(at: ast.AST, tokens: bool) -> list[ast.stmt]:
    defs = template(_DEFS, at, UNSEEN=ast.Constant(UNSEEN), TOKENS=ast.Constant(tokens))
    names = {node.name for node in defs}
    for node in ast.walk(ast.Module(defs, [])):
        if isinstance(node, ast.FunctionDef):
            free_of_steps(node).name = PREFIX + node.name
        elif isinstance(node, (ast.For, ast.comprehension)):
            free_of_steps(node)
        elif isinstance(node, ast.arg):
            node.arg = f".#{node.arg}"
        elif isinstance(node, ast.Name) and node.id[0] != "_":
            node.id = (PREFIX if node.id in names else ".#") + node.id
    return defs


class _Flows(Flows):
    """It follows a `try`, whose handler may find any value that the body has set."""

    trying: tuple[Variables, ...] = ()

    def _set(self, name: str, value: Value) -> None:
        super()._set(name, value)
        for held in self.trying:
            held[name] = held.get(name, NOTHING) | value

    def block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if not isinstance(node, ast.Try):
                super().block([node])
            elif self.alive:
                self.trying += (held := dict(self.variables),)
                self.block(node.body)
                self.trying, ends = self.trying[:-1], self._leave()
                self._resume([held])
                self.block(node.handlers[0].body)
                self._resume(ends + self._leave())


class _Dealer(ast.NodeTransformer):
    def __init__(self, decks: LazyLists) -> None:
        self.decks, self.taker, self.numbers = decks, ast.AST(), itertools.count()

    def visit(self, node: ast.AST) -> Any:
        taker, self.taker = self.taker, node
        way = None if isinstance(node, ast.Slice) else self.decks.way(node)
        new, self.taker = super().visit(node), taker
        if way in (None, "moved"):
            return new
        changes = getattr(builtin(taker), "changes", False)
        if (way == "contents" and not changes) or taker in self.decks.lazy:
            return call(f"{PREFIX}contents", node, new)
        walks = isinstance(taker, (ast.For, ast.comprehension))
        if way == "dealing" and (walks or callee(taker) in ("_enumerate", "_zip")):
            names = {"X": f"0.#place {next(self.numbers)}", "TURNED": f"{PREFIX}turned"}
            each = expression("(TURNED(X) for X in ITEMS)", node, ITEMS=new, **names)
            free_of_steps(each.generators[0])  # type: ignore[attr-defined]
            return each
        return call(f"{PREFIX}opened", node, new)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        unseen = isinstance(node.ctx, ast.Load) and self.decks.holds_unseen(node.value)
        self.generic_visit(node)
        if not isinstance(node.slice, ast.Slice):
            return call(f"{PREFIX}turned", node, node) if unseen else node
        looked_at = self.decks.way(node.slice) not in (None, "moved")
        return call(f"{PREFIX}opened", node, node) if looked_at else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        pops = callee(node) == "_pop" and self.decks.holds_unseen(node.args[0])
        self.generic_visit(node)
        if node in self.decks.lazy and node.args:
            return call(f"{PREFIX}hidden", node, *node.args)
        return call(f"{PREFIX}turned", node, node) if pops else node
