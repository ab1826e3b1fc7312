"""Replaces a list or a text that only grows by the little that is read of it.

`rolls[-2:]`, `len(rolls)` and `"HTH" in flips` each become a variable, which is brought up to date
as items are added. A loop then meets the same few states again, and its length is a mere total.

    rolls.append(x); sum(rolls) > 9  ->  total = total + x; total > 9
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from sweep.engines.exact.reduce.tallies import capped
from sweep.engines.exact.usage.atoms import INT, TEXT, Scalar, Value
from sweep.graphs import reachable
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import (
    callee,
    cloned,
    expression,
    is_global,
    load,
    parents_in,
    template,
    variables,
)

# How each summary starts, and takes in the item NEW. ARG is a constant that the rules give.
_OF_LISTS = {
    "last": ("[]", "KEPT = (KEPT + [NEW])[-_max(ARG, 0):]"),
    "_len": ("0", "KEPT += 1"),
    "up to": ("0", "KEPT = _min(KEPT, ARG) + 1"),
    "_sum": ("0", "KEPT = KEPT + NEW"),
    "_count": ("0", "KEPT = KEPT + (NEW == ARG)"),
    "_set": ("_set()", "_add(KEPT, NEW)"),
    # The minus fails for an item that isn't a number, and so might change later.
    "_max": ("[]", "-NEW\nKEPT = [_max(KEPT + [NEW])]"),
    "_min": ("[]", "-NEW\nKEPT = [_min(KEPT + [NEW])]"),
    "holds": ("''", "KEPT = ARG if ARG in KEPT + NEW else (KEPT + NEW)[-_len(ARG):]"),
}
_OF_TEXTS = {
    "last": ("''", "KEPT = (KEPT + NEW)[-_max(ARG, 0):]"),
    "_len": ("0", "KEPT = KEPT + _len('' + NEW)"),
    "up to": ("0", "KEPT = _min(KEPT + _len('' + NEW), ARG + 1)"),
    "holds": _OF_LISTS["holds"],
}


class _Read(NamedTuple):
    """The variable of this summary, with this argument, stands in for `node`."""

    node: ast.AST
    summary: str
    arg: str = "None"


class _Write(NamedTuple):
    """A statement that adds these items, after starting afresh if it `resets`."""

    node: ast.stmt
    items: list[ast.expr] | ast.GeneratorExp
    resets: bool = False
    text: bool = False


def summarise(analysis: Analysis, fixed: Mapping[str, Value], results: Collection[str]) -> bool:
    """Rewrite the core in place, and say if it changed. It may then fail where the rules don't."""
    found: dict[tuple[str, str], list[ast.Name]] = defaultdict(list)
    for statement in analysis.core.body:
        for name in variables(statement):
            found[getattr(statement, "name", "") * (name.id[0] == "."), name.id].append(name)
    histories = _Histories(analysis, fixed)
    for (owner, variable), mentions in found.items():
        given = analysis.functions[owner].params if owner else results
        if (owner or is_global(variable)) and variable not in given:
            histories.plan(variable, mentions)
            histories.cap(variable, mentions)
    histories.visit(analysis.core)
    return bool(histories.swaps)


class _Histories(ast.NodeTransformer):
    def __init__(self, analysis: Analysis, fixed: Mapping[str, Value]) -> None:
        self.analysis, self.fixed = analysis, fixed
        self.parents = parents_in(analysis.core)
        self.swaps: dict[ast.AST, Any] = {}

    def visit(self, node: ast.AST) -> Any:
        if (new := self.swaps.get(node)) is None:
            return self.generic_visit(node)
        return list(map(self.visit, new)) if isinstance(new, list) else new

    def plan(self, name: str, mentions: list[ast.Name]) -> None:
        resets = {x: write for x in mentions if (write := _reset(x, self.parents[x]))}
        if len({write.text for write in resets.values()}) != 1:
            return
        text = any(write.text for write in resets.values())
        writes = {x: write for x in mentions if (write := self._growth(x, text))} | resets
        table = _OF_TEXTS if text else _OF_LISTS
        found = (self._read(x, text) for x in mentions if x not in writes)
        reads = [read for read in found if read and read.summary in table]
        if len(reads) + len(writes) < len(mentions) or not self._pays(reads, writes.values()):
            return
        for node, items, afresh, _ in writes.values():
            # Items that are added together must not see each other.
            alone = not afresh and isinstance(items, list) and len(items) == 1
            looks = any(x.id == name and x not in writes for x in variables(node))
            if name in self.analysis.effects(node).uses or (looks and not alone):
                return
        keys = dict.fromkeys((read.summary, read.arg) for read in reads)
        local = "." * (name[0] == ".")
        kept = {key: local + "'" * (n + 2) + name.lstrip(".") for n, key in enumerate(keys)}
        for read in reads:
            self.swaps[read.node] = load(kept[read[1:]], read.node)
        for write in writes.values():
            self.swaps[write.node] = _updates(write, table, kept)

    def _pays(self, reads: list[_Read], writes: Collection[_Write]) -> bool:
        """A list that has a bound, and whose order nothing reads, is better rolled at once."""
        endless = self._in_while(write.node for write in writes)
        return any(endless or read.summary in ("last", "holds") for read in reads)

    def _in_while(self, lines: Iterable[ast.AST]) -> bool:
        around = reachable(lines, lambda node: [self.parents.get(node, node)])
        return any(isinstance(node, ast.While) for node in around)

    def cap(self, name: str, mentions: list[ast.Name]) -> None:
        lines = capped(mentions, self.parents, partial(self._constant, kind=INT))
        if self._in_while(lines) and not any(name in self.analysis.effects(x).sets for x in lines):
            self.swaps.update(lines.items())

    def _growth(self, name: ast.Name, text: bool) -> _Write | None:
        node = self.parents[name]
        match self.parents[node] if isinstance(node, ast.expr) else node:
            case ast.Expr(ast.Call(ast.Name("_append"), [to, item])) as line if to is name:
                return None if text else _Write(line, [item])
            case ast.AugAssign(to, ast.Add(), more) as line if to is name:
                pass
            case ast.Assign([ast.Name(new) as to], ast.BinOp(old, ast.Add(), more)) as line if (
                name in (to, old) and getattr(old, "id", "") == new
            ):
                pass
            case _:
                return None
        if text or isinstance(more, ast.List):
            return _Write(line, [more] if text else getattr(more, "elts", []))
        return None

    def _constant(self, node: ast.expr, kind: Scalar) -> bool:
        if isinstance(node, ast.Name):
            return node.id.isidentifier() and self.fixed.get(node.id) == frozenset([kind])
        return isinstance(node, ast.Constant) and type(node.value) is (int if kind is INT else str)

    def _read(self, node: ast.expr, text: bool) -> _Read | None:
        match parent := self.parents[node]:
            case ast.Subscript(_, ast.Slice(back, None, None) | back, ast.Load()):
                match back if parent.value is node else None:
                    case ast.UnaryOp(ast.USub(), count) if self._constant(count, INT):
                        return _Read(node, "last", ast.unparse(count))
                    case ast.Constant(int(at)) if at < 0:
                        return _Read(node, "last", str(-at))
            case ast.Compare(part, [ast.In() | ast.NotIn()], [among]) if among is node:
                if not text:
                    return _Read(node, "_set")
                if self._constant(part, TEXT):
                    return _Read(node, "holds", ast.unparse(part))
            case ast.Call(ast.Name("_len"), [_]):
                match self.parents[parent]:
                    case ast.Compare(_, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                        pass
                    case ast.Compare(_, [_], [bound]) if self._constant(bound, INT):
                        return _Read(parent, "up to", ast.unparse(bound))
                return _Read(parent, "_len")
            case ast.Call(ast.Name("_sum" | "_set" | "_max" | "_min" as name), [_], []):
                return _Read(parent if name == "_sum" else node, name)
            case ast.Call(ast.Name("_count"), [_, ast.Constant() as item]):
                return _Read(parent, "_count", ast.unparse(item))
            case ast.Call(ast.Name("_join"), [ast.Constant(""), _]) if not text:
                read = self._read(parent, text=True)
                return read if read and read.summary == "holds" else None
            case ast.Call(ast.Lambda(body=ast.Call(ast.Lambda(body=body), [_, end])), [_]):
                # This is how `endswith` is lowered.
                ends = end.elts if isinstance(end, ast.Tuple) else [end]
                called = set(map(callee, ast.walk(body))) - {"", "_any", "_isa"}
                if text and called == {"_endswith"} and all(self._constant(x, TEXT) for x in ends):
                    sizes = "".join(f"_len({ast.unparse(x)}), " for x in ends)
                    return _Read(node, "last", f"_max({sizes}1, 1)")
        return _Read(node, "up to", "0") if self._is_test(node) else None

    def _is_test(self, node: ast.AST) -> bool:
        """Whether only the truth of this matters."""
        match parent := self.parents[node]:
            case ast.BoolOp():
                return self._is_test(parent)
            case ast.UnaryOp(ast.Not()):
                return True
        return isinstance(parent, (ast.If, ast.While, ast.IfExp)) and parent.test is node


def _reset(name: ast.Name, line: ast.AST) -> _Write | None:
    if not isinstance(line, ast.Assign) or line.targets[0] is not name:
        return None
    match line.value:
        case ast.List(items):
            return _Write(line, items, True)
        case ast.Constant(str()):
            return _Write(line, [line.value], True, True)
        case ast.Call(args=[*first, ast.GeneratorExp(_, [ast.comprehension(ifs=[])]) as each]):
            how = callee(line.value), *map(ast.unparse, first)
            if how in (("_list",), ("_join", "''")):
                return _Write(line, each, True, bool(first))
    return None


def _updates(
    write: _Write, table: Mapping[str, tuple[str, str]], kept: Mapping[tuple[str, str], str]
) -> list[ast.stmt]:
    at, starts = write.node, list[ast.stmt]()

    def adding(item: ast.expr) -> list[ast.stmt]:
        lines = template("NEW = ITEM", at, NEW="#added", ITEM=item)
        for (summary, arg), name in kept.items():
            update = template(
                table[summary][1], at, KEPT=name, NEW="#added", ARG=expression(arg, at)
            )
            lines += map(cloned, update)
        return lines

    for (summary, _), name in kept.items() if write.resets else ():
        starts += template(f"KEPT = {table[summary][0]}", at, KEPT=name)
    if isinstance(write.items, list):
        return starts + [line for item in write.items for line in adding(item)]
    (loop,) = write.items.generators
    lines = adding(write.items.elt)
    return [*starts, ast.copy_location(ast.For(loop.target, loop.iter, lines, []), at)]
