"""The checker: refuses all that lies outside the subset, and mistakes that show before a run."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping

from sweep.chance.caps import MAX_INT_BITS
from sweep.errors import Problem, did_you_mean
from sweep.rules.builtins import BUILTINS, FUNCTIONS, METHODS, Signature
from sweep.rules.core import is_number
from sweep.rules.syntax import scopes, unset
from sweep.rules.syntax.snippet import Snippet

TO_PYTHON = "do without it, or write the game as a Python model (`model.python`)"

# Python reads `50% + bonus` as 50 % (+bonus).
_PERCENT_THEN_SIGN = re.compile(rb"(?<![^\W\d])\d%\s*[-+]")
_ALLOWED = (
    *(ast.Module, ast.Expression, ast.Assign, ast.AugAssign, ast.If, ast.While, ast.For),
    *(ast.Break, ast.Continue, ast.Pass, ast.Return, ast.BoolOp, ast.BinOp, ast.UnaryOp),
    *(ast.IfExp, ast.Dict, ast.Set, ast.List, ast.Tuple, ast.Subscript, ast.Slice, ast.Compare),
    *(ast.JoinedStr, ast.FormattedValue, ast.Expr),
    *(ast.expr_context, ast.boolop, ast.operator, ast.unaryop, ast.cmpop),
)
_CALLED = {
    "AnnAssign": "a type annotation",
    "ClassDef": "`class`",
    "Delete": "`del`",
    "FunctionDef": "a `def` that is not at the top level",
    "ImportFrom": "`import`",
    "Lambda": "a `lambda` anywhere but after `key=`",
    "NamedExpr": "`:=`",
    "Starred": "unpacking with `*`",
}
_INSTEAD = {
    "Delete": "use `.pop(...)`",
    "Import": "die(), roll(), sqrt() and the like need no import",
    "ImportFrom": "die(), roll(), sqrt() and the like need no import",
}


class Checker(ast.NodeVisitor):
    """Walks a tree once, and gathers its problems and the global names that it reads."""

    def __init__(
        self,
        tree: ast.Module | ast.Expression,
        snippet: Snippet,
        inputs: Collection[str],
        options: Mapping[str, Collection[str]],
    ) -> None:
        self.snippet, self.inputs, self.options = snippet, inputs, options
        self.expression = isinstance(tree, ast.Expression)
        self.top = tree.body if isinstance(tree, ast.Module) else []
        self.functions = scopes.definitions(tree)
        self.assigned = scopes.assigned_in(self.top)
        for function in self.functions.values():
            self.assigned |= scopes.declared_global(function) & scopes.assigned_in(function.body)
        # What a refused statement would have named, so that its uses aren't refused as well.
        self.excused = {
            getattr(node, "asname", None) or node.name
            for node in ast.walk(tree)
            if isinstance(node, (ast.alias, ast.ClassDef, ast.FunctionDef))
        } - {*self.functions, *FUNCTIONS}
        self.scopes: list[set[str]] = []
        self.reads: set[str] = set()
        self.problems: list[Problem] = []
        self.lines = snippet.plain().split("\n")

    def refuse(self, node: ast.AST, message: str, fix: str = "") -> None:
        line, offset = getattr(node, "lineno", self.snippet.line), getattr(node, "col_offset", 0)
        text = self.lines[min(line - self.snippet.line, len(self.lines) - 1)]
        offset = len(text.encode()[:offset].decode(errors="ignore"))  # the parser counts bytes
        self.problems.append(Problem(message, self.snippet.place(line, offset), fix))

    def outside(self, node: ast.AST, what: str, instead: str = "") -> None:
        self.refuse(node, f"{what} is not part of the rules language", self.otherwise(instead))

    def otherwise(self, fix: str) -> str:
        """A likely fix, and the way out if that isn't it."""
        if self.expression:
            return fix or "do without it"
        return (
            f"{fix}{' If not,' if fix.endswith('?') else '; else'} {TO_PYTHON}"
            if fix
            else TO_PYTHON
        )

    def is_variable(self, name: str) -> bool:
        return any(name in names for names in (*self.scopes, self.assigned, self.inputs))

    def visit_all(self, nodes: Iterable[ast.AST], scope: ast.AST | None = None) -> None:
        self.scopes.append(scopes.locals_of(scope) if scope else set())
        for node in nodes:
            self.visit(node)
        self.scopes.pop()

    def generic_visit(self, node: ast.AST) -> None:
        kind = type(node).__name__
        if not isinstance(node, _ALLOWED):
            self.outside(node, _CALLED.get(kind, f"`{kind.lower()}`"), _INSTEAD.get(kind, ""))
        elif isinstance(getattr(node, "op", None), ast.MatMult):
            self.outside(node, "`@`")
        elif isinstance(node, ast.Dict) and None in node.keys:
            self.outside(node, "unpacking with `**`")
        else:
            super().generic_visit(node)

    def visit_Module(self, node: ast.Module) -> None:
        self.generic_visit(node)
        for problem in unset.unset_updates(node, self.inputs):
            self.refuse(*problem)

    def visit_Constant(self, node: ast.Constant) -> None:
        if not (node.value is None or isinstance(node.value, (int, float, str))):
            self.outside(node, f"`{ast.unparse(node)}`")
        elif isinstance(node.value, int) and node.value.bit_length() > MAX_INT_BITS:
            self.refuse(node, f"a whole number may have at most {MAX_INT_BITS} bits")

    def check_name(self, node: ast.AST, name: str) -> bool:
        if name.startswith("_") and name != "_":
            self.refuse(node, f"a name may not start with `_`, as `{name}` does", "rename it")
            return False
        return True

    def visit_Name(self, node: ast.Name) -> None:
        name = node.id
        if not self.check_name(node, name):
            return
        local = any(name in scope for scope in self.scopes)
        if not local and name in self.functions and not isinstance(node.ctx, ast.Load):
            self.refuse(node, f"`{name}` names both a function and a variable", "rename one")
        elif not local and self.is_variable(name):
            if isinstance(node.ctx, ast.Load):
                self.reads.add(name)
        elif not local and (name in self.functions or name in FUNCTIONS):
            self.refuse(node, f"`{name}` is a function, not a value", f"call it: `{name}(...)`")
        elif not local and name not in self.excused:
            known = {*self.inputs, *self.assigned, "True", "False", "None"}.union(*self.scopes)
            fix = did_you_mean(name, known) or f'for a word, use quotes: "{name}"'
            self.refuse(node, f"nothing is called `{name}`", fix)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.generic_visit(node)
        target = node.target
        if isinstance(target, ast.Name) and not any(target.id in scope for scope in self.scopes):
            self.reads.add(target.id)

    def visit_Global(self, node: ast.Global) -> None:
        for name in node.names:
            self.check_name(node, name)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if node.attr in METHODS and isinstance(node.ctx, ast.Load):
            self.refuse(node, f"`.{node.attr}` must be called", f"write `.{node.attr}(...)`")
        else:
            self.outside(node, f"`.{node.attr}`", f'for a dict, write `["{node.attr}"]`')

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Compare) and isinstance(node.value.ops[0], ast.Eq):
            self.refuse(node, "this line compares, and drops the answer", "to assign, write `=`")
        if not scopes.is_print(node):
            self.generic_visit(node)
            return
        assert isinstance(node.value, ast.Call)
        self.check_function(node.value.func, printing=True)
        self.check_arguments(node.value, "print", FUNCTIONS["print"].signature)

    def visit_BinOp(self, node: ast.BinOp) -> None:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod):
            line = self.lines[(node.left.end_lineno or node.lineno) - self.snippet.line].encode()
            if _PERCENT_THEN_SIGN.match(line, (node.left.end_col_offset or 1) - 1):
                fix = "write 50% as 0.5; for a remainder, put a space before the `%`"
                self.refuse(node, "`%` gives a remainder here, not a percentage", fix)

    def visit_Compare(self, node: ast.Compare) -> None:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        for left, op, right in zip(sides, node.ops, node.comparators, strict=False):
            if isinstance(op, (ast.Is, ast.IsNot)):
                if not (isinstance(right, ast.Constant) and right.value is None):
                    self.refuse(node, "`is` works only with None", "compare with `==` or `!=`")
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
        if any(dial.id in names for names in (*self.scopes, self.assigned)):
            return
        for other in others:
            if isinstance(other, ast.Constant) and other.value in self.options[dial.id]:
                message = f"`{dial.id}` holds the option's value, not its name {other.value!r}"
                self.refuse(dial, message, f"compare `{dial.id}_name`")
                return

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node not in self.top:
            self.generic_visit(node)
            return
        if self.functions[node.name] is not node:
            self.refuse(node, f"`{node.name}` is defined twice", "rename or remove one")
        if node.name in self.inputs or node.name == "print":
            self.refuse(node, f"the name `{node.name}` is taken", "rename the function")
        if node.decorator_list or node.returns or getattr(node, "type_params", None):
            self.outside(node, "a decorator or a type annotation")
        self.check_name(node, node.name)
        self.check_parameters(node)
        self.visit_all(node.body, node)

    def check_parameters(self, node: ast.FunctionDef | ast.Lambda) -> None:
        args = node.args
        if args.posonlyargs or args.kwonlyargs or args.vararg or args.kwarg:
            self.outside(node, "`*` or `/` among parameters")
        for arg in args.args:
            self.check_name(arg, arg.arg)
            if arg.annotation:
                self.outside(arg, "a type annotation")
        for default in args.defaults:
            self.visit(default)
            plain = default.operand if isinstance(default, ast.UnaryOp) else default
            if not (is_number(plain) or isinstance(default, ast.Constant)):
                fix = "default to None, and set it in the function"
                self.refuse(default, "a default must be a plain number, text or None", fix)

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

    def visit_Call(self, node: ast.Call) -> None:
        if not isinstance(node.func, ast.Attribute):
            name = getattr(node.func, "id", "")
            self.check_arguments(node, name, self.check_function(node.func))
            return
        name = node.func.attr
        self.visit(node.func.value)
        if name not in METHODS:
            alone = f"write {name}(...) by itself" if name in FUNCTIONS else ""
            self.outside(node, f"`.{name}()`", alone or did_you_mean(name, METHODS))
        elif self.expression and METHODS[name].changes:
            self.refuse(node, f"an expression may not change anything, as `.{name}()` does")
        self.check_arguments(node, name, METHODS[name].signature if name in METHODS else None)

    def check_function(self, node: ast.expr, printing: bool = False) -> Signature | None:
        """The signature of what this names, if it may be called."""
        if not isinstance(node, ast.Name):
            self.refuse(node, "only a function's name can be called", "to multiply, write `*`")
        elif self.is_variable(node.id) and (node.id in FUNCTIONS or node.id in self.functions):
            message = f"`{node.id}` is a variable here, which hides the function {node.id}()"
            self.refuse(node, message, "give the variable another name")
        elif self.is_variable(node.id):
            self.refuse(
                node, f"`{node.id}` is not a function", "index with `[]`; multiply with `*`"
            )
        elif node.id in self.functions:
            return Signature.of(self.functions[node.id])
        elif node.id in self.excused:
            pass
        elif node.id not in FUNCTIONS:
            fix = self.otherwise(did_you_mean(node.id, {*FUNCTIONS, *self.functions}))
            self.refuse(node, f"there is no function `{node.id}`", fix)
        elif node.id == "print" and not printing:
            self.refuse(node, "print() gives no value", "put it on a line of its own in the rules")
        elif self.expression and FUNCTIONS[node.id].chance:
            self.refuse(node, f"{node.id}() uses chance, which only the rules may", "move it there")
        else:
            return FUNCTIONS[node.id].signature
        return None

    def check_arguments(self, call: ast.Call, name: str, signature: Signature | None) -> None:
        builtin = name not in self.functions or isinstance(call.func, ast.Attribute)
        entry = BUILTINS.get(name)
        self.visit_all(call.args)
        for keyword in call.keywords:
            if keyword.arg is None:
                self.outside(keyword, "unpacking with `**`")
                return
            if keyword.arg == "key" and builtin and entry and "key" in entry.signature.keywords:
                self.check_key(keyword.value)
            elif self.check_name(keyword, keyword.arg):
                self.visit(keyword.value)
        if signature is None or any(isinstance(arg, ast.Starred) for arg in call.args):
            return
        given = set(signature.params[: len(call.args)])
        if len(call.args) > len(signature.params) and not signature.more:
            usage = [*signature.params, *(f"{k}=..." for k in signature.keywords if k not in given)]
            self.refuse(call, f"too many arguments for {name}()", f"{name}({', '.join(usage)})")
        for keyword in [] if builtin and name == "dict" else call.keywords:
            word = keyword.arg or ""
            if word not in signature.keywords:
                fix = did_you_mean(word, signature.keywords) or "give it without a name"
                self.refuse(keyword, f"{name}() takes no `{word}=`", fix)
                return
            if word in given:
                self.refuse(keyword, f"{name}() is given `{word}` twice", "remove one")
            given.add(word)
        if missing := [p for p in signature.params[: signature.required] if p not in given]:
            fix = f"{name}({', '.join(signature.params)})"
            self.refuse(call, f"{name}() needs `{missing[0]}`", fix)

    def check_key(self, key: ast.expr) -> None:
        if isinstance(key, ast.Lambda):
            self.check_parameters(key)
            if len(key.args.args) != 1:
                self.refuse(key, "a `key=` function takes one argument")
            self.visit_all([key.body], key)
        elif isinstance(key, ast.Name):
            signature = self.check_function(key)
            if signature and not (signature.required <= 1 and (signature.params or signature.more)):
                self.refuse(key, "a `key=` function takes one argument")
        else:
            method = isinstance(key, ast.Attribute) and isinstance(key.value, ast.Name)
            fix = f"write `key=lambda x: {f'{ast.unparse(key)}(x)' if method else '...'}`"
            self.refuse(key, "`key=` takes a function's name or a lambda", fix)
