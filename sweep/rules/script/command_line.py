"""A trial has an empty command line, and its script may end with an exit.

len(sys.argv)     →    argv@0 = ["sim.py"]; len(argv@0)
sys.exit(main())  →    if main(): raise SystemExit(...)      as the last statement
sys.exit(1)       →    raise SystemExit(...)                 anywhere else
"""

import ast
from typing import Any

from sweep.rules.core import template
from sweep.rules.script.names import ScriptNames

_ARGV = "argv@0"
_FAILED = "the script ended with an error code"
_EARLY = "rules may exit only in their last line; `python:` in place of `rules:` may anywhere"


class WithoutCommandLine(ast.NodeTransformer):
    """`file` is the script's name."""

    def __init__(self, tree: ast.Module, file: str) -> None:
        self.names, self.file, self.last = ScriptNames(tree), file, tree.body[-1:]
        self.start: list[ast.stmt] = []

    def visit_Module(self, node: ast.Module) -> ast.Module:
        self.generic_visit(node)
        return ast.Module(self.start + node.body, [])

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> ast.AST:
        if self.names.path(node) != "sys.argv" or getattr(node, "id", "") in self.names.own:
            return self.generic_visit(node)
        self.start = self.start or template(f"ARGV = [{self.file!r}]", node, ARGV=_ARGV)
        return ast.copy_location(ast.Name(_ARGV, node.ctx), node)

    visit_Name = visit_Attribute

    def visit_Expr(self, node: ast.Expr | ast.Raise) -> Any:
        self.generic_visit(node)
        match node.value if isinstance(node, ast.Expr) else node.exc:
            case ast.Call(function, [] | [_] as given, []) if self.exits(function, node):
                code = given[0] if given else ast.copy_location(ast.Constant(None), node)
                last = f"if CODE not in (None, 0): raise SystemExit({_FAILED!r})"
                early = f"if [CODE]: raise SystemExit({_EARLY!r})"
                return template(last if node in self.last else early, node, CODE=code)
        return node

    visit_Raise = visit_Expr

    def exits(self, function: ast.expr, statement: ast.stmt) -> bool:
        name = getattr(function, "id", "")
        if isinstance(statement, ast.Raise):
            return name == "SystemExit" and statement in self.last
        found = self.names.path(function) or name
        return found in ("sys.exit", "exit", "quit") and name not in self.names.own
