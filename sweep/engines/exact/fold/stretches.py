"""Picks the stretches of the rules to fold, and puts a call in the place of each.

hand = pool(5, 6); best = max(hand) + bonus  ->  (best,) = _folded(0, lambda: [bonus])
"""

import ast
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import NamedTuple

from sweep.engines.exact.fold.known import set_by
from sweep.engines.exact.fold.tracer import RESULT
from sweep.rules.analysis.liveness import overwrites, reads
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.builtins import ENGINE_BUILTINS, NEW, Builtin
from sweep.rules.core import builtin, callee, cloned, expression, template, variables
from sweep.rules.syntax.scopes import assigned_in

ENGINE_BUILTINS["folded"] = Builtin("folded number reads", NEW, chance=True, tokens=True)


class Stretch(NamedTuple):
    """Statements that end by giving their results, and the variables that they take."""

    body: list[ast.stmt]
    takes: list[str]
    last: bool = False  # only the records follow it


class Stretches:
    """`core` has a call of `_folded` for each of those `found`. They run with the `old` defs."""

    def __init__(self, old: Analysis, results: Collection[str]) -> None:
        self.old, self.results, self.found = old, results, list[Stretch]()
        core = cloned(old.core)
        functions = [node for node in core.body if isinstance(node, ast.FunctionDef)]
        main = [node for node in core.body if not isinstance(node, ast.FunctionDef)]
        if old.sees_identity or old.keeps_iterators:
            pass
        elif all(map(self._fits, main)):
            core.body = self._replaced(main, sorted(set_by(old, *main) & {*results}))
            self.found = [self.found[0]._replace(last=True)]
        else:
            for function in functions:
                self._within(function)
            core.body = [*functions, *self._block(main)]
        self.core = ast.fix_missing_locations(core)

    def _fits(self, node: ast.stmt) -> bool:
        return not any(isinstance(part, ast.While) for part in self.old.code(node))

    def _within(self, function: ast.FunctionDef) -> None:
        effects = self.old.functions[function.name].effects
        if self._fits(function) and not effects.sets and _deals(function):
            function.body = template("return CALL", function, CALL=self._call(function.body, ()))
        elif effects.chance:
            function.body = list(self._block(function.body))

    def _block(self, body: list[ast.stmt]) -> Iterator[ast.stmt]:
        """A stretch goes from a line that deals a hand to the last use of what comes of it."""
        while body:
            first, size = body[0], 1
            whole = self._fits(first) and not _leaves(first)
            rolled = isinstance(first, ast.For) and _deals(first.iter) and whole
            if isinstance(first, (ast.While, ast.If, ast.For)) and not rolled:
                first.body, first.orelse = (
                    list(self._block(x)) for x in (first.body, first.orelse)
                )
            elif whole and _deals(first):
                for at, node in enumerate(
                    takewhile(lambda x: self._fits(x) and not _leaves(x), body)
                ):
                    kept = [x for x in body[:size] if not isinstance(x, ast.AugAssign)]
                    if _deals(node) or reads(self.old, node) & assigned_in(kept):
                        size = at + 1
                (first,) = self._replaced(body[:size], self._lasting(body[:size]))
            yield first
            body = body[size:]

    def _lasting(self, body: list[ast.stmt]) -> list[str]:
        """The variables that these set, and that something may read later."""
        own = Counter(name.id for node in body for name in variables(node))
        wanted = {*self.results, *reads(self.old, *body)}
        return sorted(
            x for x in set_by(self.old, *body) if x in wanted or self.old.mentions[x] > own[x]
        )

    def _replaced(self, body: list[ast.stmt], gives: list[str]) -> list[ast.stmt]:
        names = {f"V{number}": name for number, name in enumerate(gives)}
        every, at = f"({''.join(f'{x}, ' for x in names)})", body[0]
        end = template(f"RESULT = {every}", at, RESULT=RESULT, **names)
        unsure = set(gives).difference(*map(overwrites, body))
        return template(f"{every} = CALL", at, CALL=self._call([*body, *end], unsure), **names)

    def _call(self, body: list[ast.stmt], unsure: Collection[str]) -> ast.expr:
        takes = sorted(reads(self.old, *body).union(unsure))
        self.found.append(Stretch(body, takes))
        # The lambda is never called. It only shows the engine what the line reads.
        names = {f"V{number}": name for number, name in enumerate(takes)}
        text = f"_folded({len(self.found) - 1}, lambda: [{', '.join(names)}])"
        return expression(text, body[0], **names)


def _leaves(node: ast.AST) -> bool:
    """Whether this may jump to somewhere outside it."""
    jumps = (
        ast.Return
        if isinstance(node, ast.For) and not node.orelse
        else (ast.Return, ast.Break, ast.Continue)
    )
    return any(isinstance(part, jumps) for part in ast.walk(node))


def _deals(node: ast.AST) -> bool:
    """Whether this has a call of chance that gives several dice or tokens."""
    calls = (x for x in ast.walk(node) if isinstance(x, ast.Call) and builtin(x))
    return any(callee(x) in ("_pool", "_several", "_draw") and len(x.args) > 1 for x in calls)
