"""The checker: refuses all that lies outside the subset, and mistakes that show before a run."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping

from sweep.chance import notation
from sweep.chance.caps import MAX_INT_BITS
from sweep.errors import RuleError, did_you_mean
from sweep.rules import library
from sweep.rules.builtins import FUNCTIONS, METHODS
from sweep.rules.signature import Signature
from sweep.rules.syntax import scopes, subset, unset
from sweep.rules.syntax.namespace import Namespace
from sweep.rules.syntax.report import Report

# Python reads `50% + bonus` as 50 % (+bonus).
_PERCENT_THEN_SIGN = re.compile(rb"(?<![^\W\d])\d%\s*[-+]")
_NEVER_CALLED = ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.Dict
_IN_CLASSES = ("property", "staticmethod", "classmethod", "super", "object")


class Checker(ast.NodeVisitor):
    """Walks a tree once, and gathers its problems and the global variables that it reads.

    The front end's later stages refuse what only they can see, such as a class's shape.
    """

    def __init__(
        self,
        tree: ast.Module | ast.Expression,
        report: Report,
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

    def visit_Module(self, node: ast.Module) -> None:
        self.generic_visit(node)
        for problem in unset.unset_updates(node, self.inputs):
            self.refuse(*problem)

    # Names

    def visit_Constant(self, node: ast.Constant) -> None:
        if not (node.value is None or isinstance(node.value, (int, float, str))):
            self.outside(node, f"`{ast.unparse(node)}`")
        elif isinstance(node.value, int) and node.value.bit_length() > MAX_INT_BITS:
            self.refuse(node, f"a whole number may have at most {MAX_INT_BITS} bits")

    def check_name(self, node: ast.AST, name: str) -> bool:
        if subset.is_special(name):
            self.outside(node, f"`{name}`", subset.NAMES.get(name, ""))
        return not subset.is_special(name)

    def visit_Name(self, node: ast.Name, called: bool = False) -> None:
        name, names, reading = node.id, self.names, isinstance(node.ctx, ast.Load)
        if (name == "__name__" and reading) or (name == "__slots__" and self.is_local(name)):
            return
        if not self.check_name(node, name) or self.is_local(name):
            return
        if name in names.functions or name in names.classes or name in names.imports:
            what = "an import" if name in names.imports else "a class"
            what = "a function" if name in names.functions else what
            if not reading:
                self.refuse(node, f"`{name}` names both {what} and a variable", "rename one")
            elif names.imports.get(name) in library.MODULES:
                self.refuse(node, f"`{name}` is a module", f"name a part of it: `{name}.something`")
        elif name in names.variables:
            self.reads.update([name] * reading)
        elif name in ("print", "isinstance") and not called:
            self.outside(node, f"`{name}` as a value", "write a `def` that calls it")
        elif name in library.functions():
            if self.expression and name in FUNCTIONS and FUNCTIONS[name].chance:
                self.refuse(
                    node, f"{name}() uses chance, which only the rules may", "move it there"
                )
        elif not (self.in_class and name in _IN_CLASSES):
            self.refuse_unknown(node, called)

    def refuse_unknown(self, node: ast.Name, called: bool) -> None:
        name, names = node.id, self.names
        module = next((m for m in library.MODULES if name in (m, *library.exports(m))), "")
        if name in subset.NAMES:
            self.outside(node, f"`{name}`", subset.NAMES[name])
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
        if not (called and node.attr in subset.SPECIAL_METHODS):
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
            case ast.Call(ast.Name(name), args, []) if self.is_exception(name):
                self.visit_all(args)
            case ast.Name(name) if self.is_exception(name):
                pass
            case _:
                self.refuse(node, "`raise` takes an exception", 'write `raise ValueError("why")`')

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
            case ast.Call() as call:
                self.visit_Call(call, alone=True)
            case _:
                self.generic_visit(node)

    def visit_MatchClass(self, node: ast.MatchClass) -> None:
        self.generic_visit(node)
        for name in node.kwd_attrs:
            self.check_name(node, name)
        if node.patterns:
            self.outside(node, "a class pattern by position", "name each part: `Card(cost=0)`")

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
        if self.is_exception(node.name):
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

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        if self.expression:
            self.outside(node, "`:=` in an expression")
            self.names.variables.add(node.target.id)
        self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> None:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod):
            number = (node.left.end_lineno or node.lineno) - self.report.snippet.line
            line = self.report.lines[number].encode()
            if _PERCENT_THEN_SIGN.match(line, (node.left.end_col_offset or 1) - 1):
                fix = "write 50% as 0.5; for a remainder, put a space before the `%`"
                self.refuse(node, "`%` gives a remainder here, not a percentage", fix)

    def visit_Compare(self, node: ast.Compare) -> None:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        for left, op, right in zip(sides, node.ops, node.comparators, strict=False):
            if isinstance(op, (ast.Is, ast.IsNot)):
                if any(type(getattr(x, "value", None)) in (int, float, str) for x in (left, right)):
                    message = "`is` doesn't work on numbers or text"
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

    # Calls

    def visit_Call(self, node: ast.Call, alone: bool = False) -> None:
        function, path = node.func, self.path(node.func)
        if path == "random.seed":
            return  # its argument is never evaluated
        self.visit_all(node.args[path == "typing.cast" :])
        for keyword in node.keywords:
            if self.check_name(keyword, keyword.arg or ""):
                self.visit(keyword.value)
        if isinstance(function, ast.Name):
            self.visit_Name(function, called=True)
        elif isinstance(function, ast.Attribute):
            self.visit_Attribute(function, called=True)
        elif isinstance(function, _NEVER_CALLED):
            self.refuse(function, "only a function's name can be called", "to multiply, write `*`")
        else:
            self.visit(function)
        if path:
            module, _, name = path.partition(".")
            if module in library.MODULES:
                self.check_arguments(node, name, library.signature(library.reference(module, name)))
        elif isinstance(function, ast.Name):
            self.check_function(node, function.id, alone)
        elif isinstance(function, ast.Attribute):
            self.check_method(node, function)

    def check_function(self, call: ast.Call, name: str, alone: bool) -> None:
        names = self.names
        if self.is_variable(name):
            if not (self.is_local(name) or name in names.assigned or name in library.functions()):
                fix = "index with `[]`; multiply with `*`"
                self.refuse(call.func, f"`{name}` is not a function", fix)
        elif name in names.functions:
            self.check_arguments(call, name, Signature.of(names.functions[name].args))
        elif self.is_builtin(call.func, name) and name in library.functions():
            if name == "print" and not alone:
                fix = "put it on a line of its own in the rules"
                self.refuse(call.func, "print() gives no value", fix)
            if name == "roll" and library.rolls_text(call):
                self.check_dice_text(call.args[0])
            if not (name == "map" and len(call.args) > 2):
                self.check_arguments(call, name, library.signature(library.function(name, call)))

    def check_dice_text(self, text: ast.expr) -> None:
        try:
            if isinstance(text, ast.Constant):
                notation.terms(text.value)
        except RuleError as error:
            message, _, fix = error.message.partition("; ")
            self.refuse(text, message, fix)

    def check_method(self, call: ast.Call, method: ast.Attribute) -> None:
        name, root = method.attr, method.value
        while isinstance(root, ast.Attribute):
            root = root.value
        # A module that is refused, or never imported, has had its error.
        modules = {*self.names.imports, *library.MODULES}
        in_module = (
            isinstance(root, ast.Name) and root.id in modules and not self.is_variable(root.id)
        )
        if subset.is_special(name) or in_module or name in self.members:
            return
        if name == "format" and isinstance(method.value, ast.Constant):
            return
        if name not in library.methods() | _CLASS_METHODS | self.keys - {"format"}:
            alone = f"write {name}(...) by itself" if name in library.functions() else ""
            near = did_you_mean(name, library.methods() | self.members)
            self.outside(call, f"`.{name}()`", subset.NAMES.get(name) or alone or near)
        elif name in METHODS and not any(self.is_builtin(method.value, x) for x in FUNCTIONS):
            if self.expression and METHODS[name].changes:
                self.refuse(call, f"an expression may not change anything, as `.{name}()` does")
            self.check_arguments(call, name, METHODS[name].signature)

    def check_arguments(self, call: ast.Call, name: str, signature: Signature | None) -> None:
        if signature and (mistake := signature.mistake(name, call)):
            self.refuse(*mistake)
        for keyword in call.keywords:
            if keyword.arg == "key" and name in ("max", "min", "sorted", "sort"):
                self.check_key(keyword.value)

    def check_key(self, key: ast.expr) -> None:
        signature = Signature.of(key.args) if isinstance(key, ast.Lambda) else None
        if isinstance(key, ast.Name) and not self.is_variable(key.id):
            own = self.names.functions.get(key.id)
            signature = Signature.of(own.args) if own else None
            if self.is_builtin(key, key.id):
                signature = library.signature(library.function(key.id))
        if signature and signature.mistake("", ast.Call(key, [key], [])):
            self.refuse(key, "a `key=` function takes one argument")


# Those of the library's classes, and of named tuples.
_CLASS_METHODS = {
    *("most_common", "elements", "total", "subtract", "fromkeys", "from_iterable"),
    *("appendleft", "extendleft", "popleft", "rotate", "_replace", "_asdict", "_make"),
}


def members(tree: ast.AST) -> tuple[set[str], set[str]]:
    """The names that the rules may give to a method or an attribute, and to a dict's key."""
    found: set[str] = set()
    words: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef(body=body):
                found |= scopes.bound_in(body)
            case ast.Attribute(attr=name, ctx=ast.Store()):
                found.add(name)
                words.add(name)
            case ast.Constant(str(text)):
                words.update(re.findall(r"\w+", text))
            case ast.keyword(str(name)):
                words.add(name)
    return found, words


def is_exception(name: str, names: Namespace) -> bool:
    """Whether this names one of Python's exceptions, or a class that comes from one."""
    for _ in names.classes:
        if name in names.classes and (bases := names.classes[name].bases):
            name = getattr(bases[0], "id", "")
    return name not in names.classes and subset.is_exception(name)


def is_type(node: ast.expr, names: Namespace) -> bool:
    """Whether this is for annotations alone, as `list[int]` and `TypeVar("T")` are."""
    match node:
        case ast.Subscript(ast.Name("list" | "dict" | "set" | "tuple" as name)):
            return name not in names.variables and name not in names.functions
        case ast.Subscript(inner) | ast.Call(inner) if not isinstance(inner, ast.Call):
            path = names.path(inner)
            return path.startswith("typing.") and path not in ("typing.cast", "typing.NamedTuple")
    return False
