"""The checker's first layer: scopes, names, attributes and imports."""

import ast
from collections.abc import Collection, Iterable, Mapping

from sweep.errors import did_you_mean
from sweep.rules import library
from sweep.rules.builtins import FUNCTIONS
from sweep.rules.syntax import scopes, subset
from sweep.rules.syntax.findings import Findings
from sweep.rules.syntax.namespace import Namespace, members

_IN_CLASSES = ("property", "staticmethod", "classmethod", "super", "object", "NotImplemented")
_IN_CLASS_BODIES = {"__slots__", *subset.SPECIAL_METHODS}


class NameChecker(ast.NodeVisitor):
    def __init__(
        self,
        tree: ast.Module | ast.Expression,
        report: Findings,
        inputs: Collection[str],
        options: Mapping[str, Collection[str]],
        after: ast.Module | None = None,
    ) -> None:
        """An expression that is read `after` some rules sees their names."""
        self.report, self.inputs, self.options = report, inputs, options
        self.refuse, self.outside = report.refuse, report.outside
        self.expression = isinstance(tree, ast.Expression)
        self.top = tree.body if isinstance(tree, ast.Module) else []
        self.names = Namespace(after or tree, inputs)
        self.members, self.keys = members(after or tree)
        self.scopes: list[set[str]] = []
        self.class_scope: set[str] = set()  # which the scopes within a class don't see
        self.in_class = False
        self.imports_unknown = False  # a refused module's `*` may have brought any name
        self.reads: set[str] = set()

    def is_local(self, name: str) -> bool:
        return name in self.class_scope or any(name in scope for scope in self.scopes)

    def is_variable(self, name: str) -> bool:
        return self.is_local(name) or name in self.names.variables

    def is_builtin(self, node: ast.AST, name: str) -> bool:
        own = name in self.names.functions or name in self.names.classes
        hidden = own or self.is_variable(name) or name in self.names.imports
        return isinstance(node, ast.Name) and node.id == name and not hidden

    def path(self, node: ast.AST) -> str:
        root = node.value if isinstance(node, ast.Attribute) else node
        return "" if self.is_local(getattr(root, "id", "")) else self.names.path(node)

    def visit_all(self, nodes: Iterable[ast.AST | None], scope: ast.AST | None = None) -> None:
        outer = self.class_scope
        if scope:
            self.class_scope = set()
        self.scopes.append(scopes.locals_of(scope) if scope else set())
        for node in filter(None, nodes):
            self.visit(node)
        self.scopes.pop()
        self.class_scope = outer

    def generic_visit(self, node: ast.AST) -> None:
        if type(node) in subset.SYNTAX:
            self.outside(node, *subset.SYNTAX[type(node)])
        elif isinstance(getattr(node, "op", None), ast.MatMult):
            self.outside(node, "`@`")
        else:
            super().generic_visit(node)

    def check_name(self, node: ast.AST, name: str) -> bool:
        if subset.is_special(name):
            self.outside(node, f"`{name}`", subset.NAMES.get(name, ""))
        return not subset.is_special(name)

    def visit_Name(self, node: ast.Name, called: bool = False) -> None:
        name, names, reading = node.id, self.names, isinstance(node.ctx, ast.Load)
        if (name == "__name__" and reading) or (name in self.class_scope & _IN_CLASS_BODIES):
            return
        if not self.check_name(node, name) or self.is_local(name):
            return
        if name in names.functions or name in names.classes or name in names.imports:
            what = "an import" if name in names.imports else "a class"
            what = "a function" if name in names.functions else what
            if not reading:
                self.refuse(node, f"`{name}` names both {what} and a variable", "rename one")
            elif names.imports.get(name) in {*library.MODULES} - {"random"}:
                self.refuse(node, f"`{name}` is a module", f"name a part of it: `{name}.something`")
        elif name in names.variables:
            self.reads.update([name] * reading)
        elif not called and (name == "isinstance" or (name == "print" and self.expression)):
            self.outside(node, f"`{name}` as a value", "write a `def` that calls it")
        elif name == "type" and not (names.classes or names.catches):
            self.outside(node, "`type`, with no class of your own,", subset.NAMES[name])
        elif name in library.functions():
            if self.expression and name in FUNCTIONS and FUNCTIONS[name].chance:
                self.refuse(
                    node, f"{name}() uses chance, which only the rules may", "move it there"
                )
        elif not (
            (self.in_class and name in _IN_CLASSES) or (names.catches and subset.is_exception(name))
        ):
            self.refuse_unknown(node, called)

    def refuse_unknown(self, node: ast.Name, called: bool) -> None:
        name, names = node.id, self.names
        module = next((m for m in library.MODULES if name in (m, *library.exports(m))), "")
        if name in subset.NAMES and not (called and self.expression):
            self.outside(node, f"`{name}`", subset.NAMES[name])
        elif self.imports_unknown:
            pass
        elif called:
            near = did_you_mean(name, {*library.functions(), *names.functions, *names.classes})
            near = f"add `from {module} import {name}`" if module and not self.expression else near
            self.refuse(node, f"there is no function `{name}`", self.report.otherwise(near))
        else:
            known = {*names.variables, *names.classes, "True", "False", "None"}.union(*self.scopes)
            fix = did_you_mean(name, known) or f'for a word, use quotes: "{name}"'
            fix = f"add `import {name}`" if module == name and not self.expression else fix
            self.refuse(node, f"nothing is called `{name}`", fix)

    def visit_Attribute(self, node: ast.Attribute, called: bool = False) -> None:
        module, _, name = self.path(node).partition(".")
        if module:
            self.check_export(node, module, name)
            if not isinstance(node.ctx, ast.Load):
                self.refuse(node, "a module can't be changed", "use a variable of your own")
            return
        self.visit(node.value)
        # The lowering gives these their meaning, and reads no attribute of Python's.
        known = {"__name__", *["__class__"] * bool(self.names.classes or self.names.catches)}
        known |= subset.SPECIAL_METHODS if called else set()
        if not (node.attr in known and isinstance(node.ctx, ast.Load)):
            self.check_name(node, node.attr)

    def check_export(self, node: ast.AST, module: str, name: str) -> None:
        if name not in (known := library.exports(module)):
            near = subset.NAMES.get(f"{module}.{name}") or did_you_mean(name, known)
            self.outside(node, f"`{module}.{name}`", near)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            module = alias.name if isinstance(node, ast.Import) else node.module or ""
            module = "." * getattr(node, "level", 0) + module
            if module not in library.MODULES and module not in library.DECLARATIONS:
                fix = subset.MODULES.get(module.partition(".")[0])
                fix = fix or f"they can import only {', '.join(library.MODULES)}"
                self.outside(node, f"the module `{module}`", fix)
                self.imports_unknown |= alias.name == "*"
            elif isinstance(node, ast.ImportFrom) and alias.name != "*":
                self.check_export(alias, module, alias.name)
            name = alias.asname or alias.name
            if name in self.inputs or name in self.names.functions or name in self.names.classes:
                self.refuse(alias, f"the name `{name}` is taken", "import it `as` another name")

    visit_ImportFrom = visit_Import

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> None:
        for name in node.names:
            self.check_name(node, name)

    visit_Nonlocal = visit_Global
