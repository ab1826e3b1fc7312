"""Takes a progress bar off what it counts.

for game in tqdm(games): ...    →    for game in games: ...
"""

import ast
from typing import Any

from sweep.rules.core import call
from sweep.rules.script.names import ScriptNames

_SPEAKING = {"set_description", "set_description_str", "set_postfix", "set_postfix_str"}
_SPEAKING |= {"refresh", "close", "write"}


class WithoutBars(ast.NodeTransformer):
    """A bar with no items is left to be skipped, as a log is."""

    def __init__(self, tree: ast.Module) -> None:
        self.names = ScriptNames(tree)

    def items(self, node: ast.expr) -> ast.expr | None:
        if isinstance(node, ast.Call):
            given = [*node.args, *(x.value for x in node.keywords if x.arg == "iterable")]
            match self.names.path(node.func).split("."):
                case ["tqdm", *_, "trange"]:
                    return call("range", node, *node.args)
                case ["tqdm", *_, "tqdm"] if given:
                    return given[0]
        return None

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return self.items(node) or node

    def visit_With(self, node: ast.With) -> Any:
        match node.items:
            case [ast.withitem(bar, ast.Name() as name)] if self.items(bar):
                start = ast.copy_location(ast.Assign([name], bar), node)
                return self.visit(ast.Module([start, *node.body], [])).body
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(name), method), args, words) as made if (
                name in self.bars and method in _SPEAKING
            ):
                node.value = call("print", made, *args, *(word.value for word in words))
        return self.generic_visit(node)

    bars: frozenset[str] = frozenset()

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if self.items(node.value):
            self.bars |= {target.id for target in node.targets if isinstance(target, ast.Name)}
        return self.generic_visit(node)
