"""The checker: refuses all that lies outside the subset, and mistakes that show before a run."""

import ast
import re

from sweep.chance.caps import MAX_INT_BITS
from sweep.rules.builtins import METHODS
from sweep.rules.syntax import scopes, subset, unset
from sweep.rules.syntax.check_calls import CallChecker
from sweep.rules.syntax.namespace import is_exception, is_type
from sweep.rules.values.with_classes import SMALL_INTS

# Python reads `50% + bonus` as 50 % (+bonus).
_PERCENT_THEN_SIGN = re.compile(rb"(?<![^\W\d])\d%\s*[-+]")


class Checker(CallChecker):
    """Walks a tree once, and gathers its problems and the global variables that it reads.

    The front end's later stages refuse what only they can see, such as a class's shape.
    """

    def visit_Module(self, node: ast.Module) -> None:
        self.generic_visit(node)
        for problem in unset.unset_updates(node, self.inputs):
            self.refuse(*problem)

    # Statements

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit_all([*node.targets, None if is_type(node.value, self.names) else node.value])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        typed = node.value and is_type(node.value, self.names)
        self.visit_all([node.target, None if typed else node.value])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.generic_visit(node)
        if isinstance(node.target, ast.Name) and not self.is_local(node.target.id):
            self.reads.add(node.target.id)

    def visit_Delete(self, node: ast.Delete) -> None:
        self.generic_visit(node)
        names = (x.id for x in node.targets if isinstance(x, ast.Name))
        self.reads.update(name for name in names if not self.is_local(name))

    def visit_Raise(self, node: ast.Raise) -> None:
        match node.exc:
            case _ if self.names.catches:
                self.generic_visit(node)
            case ast.Call(ast.Name(name), args, []) if self.is_exception(name):
                self.visit_all(args)
            case ast.Name(name) if self.is_exception(name):
                pass
            case _:
                self.refuse(node, "`raise` takes an exception", 'write `raise ValueError("why")`')

    def visit_Try(self, node: ast.Try) -> None:
        self.generic_visit(node)
        guarded = [*node.body, *([*node.handlers, *node.orelse] if node.finalbody else ())]
        for part in scopes.own_nodes(guarded):
            if isinstance(part, (ast.Yield, ast.YieldFrom)):
                self.outside(part, "a `yield` within `try`", "move the `yield` after the `try`")

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        self.generic_visit(node)
        if node.name:
            self.visit(ast.copy_location(ast.Name(node.name, ast.Store()), node))

    def is_exception(self, name: str) -> bool:
        return is_exception(name, self.names)

    def visit_Expr(self, node: ast.Expr) -> None:
        match node.value:
            case ast.Constant():
                pass  # a docstring, or `...`
            case ast.Compare(ops=[ast.Eq(), *_]):
                self.refuse(
                    node, "this line compares, and drops the answer", "to assign, write `=`"
                )
                self.generic_visit(node)
            case ast.Attribute(attr=name) if name in METHODS:
                self.refuse(node, f"`.{name}` must be called", f"write `.{name}(...)`")
            case ast.Yield(value) | ast.YieldFrom(value):
                self.visit_all([value])
            case _:
                self.generic_visit(node)

    def visit_MatchClass(self, node: ast.MatchClass) -> None:
        self.generic_visit(node)
        for name in node.kwd_attrs:
            self.check_name(node, name)

    def visit_MatchMapping(self, node: ast.MatchMapping) -> None:
        self.generic_visit(node)
        if node.rest:
            self.outside(node, "`**` in a pattern", "name the whole dict with `as`")

    def visit_MatchOr(self, node: ast.MatchOr) -> None:
        self.generic_visit(node)
        if scopes.bound_in([node]):
            self.outside(node, "a name within `|` in a pattern", "write a `case` for each")

    def check_definition(self, node: ast.FunctionDef | ast.ClassDef) -> None:
        names, what = self.names, "function" if isinstance(node, ast.FunctionDef) else "class"
        if node not in self.top:
            return
        last = names.classes.get(node.name) or names.functions.get(node.name, node)
        if last is not node:
            self.refuse(node, f"`{node.name}` is defined twice", "rename or remove one")
        if node.name in self.inputs or node.name == "print":
            self.refuse(node, f"the name `{node.name}` is taken", f"rename the {what}")

    def visit_FunctionDef(self, node: ast.FunctionDef, method: bool = False) -> None:
        self.check_definition(node)
        if method and node.name == "__hash__":
            return  # it is never run
        if not (method and node.name in subset.SPECIAL_METHODS):
            self.check_name(node, node.name)
        if node.name == "print":
            self.refuse(node, "the name `print` is taken", "rename the function")
        self.visit_all(node.decorator_list)
        self.check_parameters(node)
        self.visit_all(node.body, node)

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.check_parameters(node)
        self.visit_all([node.body], node)

    def check_parameters(self, node: ast.FunctionDef | ast.Lambda) -> None:
        for arg in scopes.parameters(node.args):
            self.check_name(arg, arg.arg)
        self.visit_all([*node.args.defaults, *node.args.kw_defaults])

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        if node not in self.top:
            self.outside(node, "a class that is not at the top level", "move it there")
            self.names.variables.add(node.name)
            return
        self.check_definition(node)
        self.check_name(node, node.name)
        if self.is_exception(node.name) and not self.names.catches:
            return  # it is only ever raised, which ends the trial
        self.in_class = True
        self.visit_all(base for base in node.bases if not is_type(base, self.names))
        self.visit_all(node.decorator_list)
        self.class_scope = scopes.bound_in(node.body)
        for statement in node.body:
            if isinstance(statement, ast.FunctionDef):
                self.visit_FunctionDef(statement, method=True)
            else:
                self.visit(statement)
        self.class_scope, self.in_class = set(), False

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> None:
        if not (node.value is None or isinstance(node.value, (int, float, str))):
            self.outside(node, f"`{ast.unparse(node)}`")
        elif isinstance(node.value, int) and node.value.bit_length() > MAX_INT_BITS:
            self.refuse(node, f"a whole number may have at most {MAX_INT_BITS} bits")

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        if self.expression:
            self.outside(node, "`:=` in an expression")
            self.names.variables.add(node.target.id)
        self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> None:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod):
            line = self.report.plain_line(node.left.end_lineno or node.lineno).encode()
            if _PERCENT_THEN_SIGN.match(line, (node.left.end_col_offset or 1) - 1):
                fix = "write 50% as 0.5; for a remainder, put a space before the `%`"
                self.refuse(node, "`%` gives a remainder here, not a percentage", fix)

    def visit_Compare(self, node: ast.Compare) -> None:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        for left, op, right in zip(sides, node.ops, node.comparators, strict=False):
            if isinstance(op, (ast.Is, ast.IsNot)):
                if _is_remade(left) or _is_remade(right):
                    message = "`is` doesn't work on a float or a large number"
                    self.refuse(node, message, "compare with `==` or `!=`")
                if len(node.ops) > 1 and getattr(right, "value", 0) is not None:
                    self.refuse(node, "`is` can't be chained", "join the tests with `and`")
            elif isinstance(op, (ast.Eq, ast.NotEq)):
                self.check_option(left, [right])
                self.check_option(right, [left])
            elif isinstance(op, (ast.In, ast.NotIn)):
                if len(node.ops) > 1:
                    self.refuse(node, "`in` can't be chained", "join the tests with `and`")
                self.check_option(left, getattr(right, "elts", []))

    def check_option(self, dial: ast.expr, others: list[ast.expr]) -> None:
        if not isinstance(dial, ast.Name) or dial.id not in self.options:
            return
        if self.is_local(dial.id) or dial.id in self.names.assigned:
            return
        for other in others:
            if isinstance(other, ast.Constant) and other.value in self.options[dial.id]:
                message = f"`{dial.id}` holds the option's value, not its name {other.value!r}"
                self.refuse(dial, message, f"compare `{dial.id}_name`")
                return

    def visit_comprehension_of(self, node: ast.AST) -> None:
        assert isinstance(node, scopes.COMPREHENSIONS)
        first, *rest = node.generators
        if any(loop.is_async for loop in node.generators):
            self.outside(node, "`async`")
        self.visit(first.iter)
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        parts += [loop.iter for loop in rest]
        parts += [part for loop in node.generators for part in (loop.target, *loop.ifs)]
        self.visit_all(parts, node)

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_comprehension_of


def _is_remade(node: ast.expr) -> bool:
    value = getattr(node, "value", None)
    return type(value) is float or (type(value) is int and value not in SMALL_INTS)
