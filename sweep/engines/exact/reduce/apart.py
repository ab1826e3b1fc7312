"""Separates what the rules write as one, where each part has far fewer states than the whole."""

import ast
from collections import defaultdict
from collections.abc import Collection, Mapping

from sweep.engines.exact.reduce.short_lists import split_lists
from sweep.engines.exact.usage.atoms import boxes
from sweep.engines.exact.usage.interpret import Flows
from sweep.rules.analysis.summaries import Analysis
from sweep.rules.core import builtin, callee, cloned, load

MAX_COPIES = 8


def one_at_a_time(core: ast.Module) -> ast.Module:
    """A copy, in which `a, b = [], 0` is two lines, so that each variable is seen to start."""
    return _Unpaired().visit(cloned(core))  # type: ignore[no-any-return]


class _Unpaired(ast.NodeTransformer):
    def visit_Assign(self, node: ast.Assign) -> ast.stmt | list[ast.stmt]:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                names = {x.id for x in targets if isinstance(x, ast.Name)}
                parts = [part for value in values[1:] for part in ast.walk(value)]
                # A later value must not see an earlier target, even through a call.
                blind = all(builtin(x) for x in parts if isinstance(x, ast.Call))
                blind &= names.isdisjoint(x.id for x in parts if isinstance(x, ast.Name))
                starred = any(isinstance(x, ast.Starred) for x in values)
                if blind and len(names) == len(targets) and not starred:
                    pairs = zip(targets, values, strict=True)
                    return [ast.copy_location(ast.Assign([to], x), node) for to, x in pairs]
        return node


def separated(flows: Flows, sizes: Mapping[str, int], results: Collection[str]) -> Analysis | None:
    """The core with those parts apart, if it has any. The old one is spoilt."""
    core, tracks = flows.analysis.core, _tracks(flows)
    copied = _copy_functions(flows)
    if tracks:
        return split_lists(core, sizes, results, tracks)
    return Analysis(core) if copied else None


def _copy_functions(flows: Flows) -> bool:
    """Give each call of a `def` that gives a list of dice its own copy, and so its own faces."""
    analysis, copied = flows.analysis, False
    calls: dict[str, list[ast.Call]] = defaultdict(list)
    for node in ast.walk(analysis.core):
        if isinstance(node, ast.Call) and boxes(flows.values.get(node, ()), "list"):
            calls[callee(node)].append(node)
    for name, function in analysis.functions.items():
        if function.effects.chance and not function.calls and len(calls[name]) <= MAX_COPIES:
            for number, use in enumerate(calls[name][1:]):
                twin, copied = cloned(function.node), True
                twin.name = f"{name} copy {number}"
                use.func = load(twin.name, use)
                analysis.core.body.insert(0, twin)
    return copied


def _tracks(flows: Flows) -> set[str]:
    """The lists whose items a `while` loop sets, at places that chance doesn't pick."""
    found = set()
    for loop in (node for node in ast.walk(flows.analysis.core) if isinstance(node, ast.While)):
        for node in flows.analysis.code(loop):
            match node:
                case ast.Subscript(ast.Name(name) as items, _, ast.Store()):
                    lists = boxes(flows.values.get(items, ()), "list")
                    places = (index.source for box in lists for index in box.indexes)
                    if lists and all(source and source.fixed for source in places):
                        found.add(name)
    return found
