"""Resolves each name, and lifts each function and method to the top level.

A variable that an inner function shares, or that `:=` sets, becomes an attribute of a *frame*: an
instance that is made on each entry to its scope. An inner function's value holds the frames that
it needs, so it sees their variables as they are when it is called.

    n = 0          ->  frame = _new(FRAME); frame["n"] = 0
    f = lambda: n  ->  f = _new(LAMBDA, frame=frame)
                       def lambda_1(self): return self["frame"]["n"]
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from sweep.rules import library
from sweep.rules.core import (
    arguments,
    call,
    cloned,
    expression,
    free_of_steps,
    function,
    load,
    placed,
    template,
)
from sweep.rules.lower import generators
from sweep.rules.lower.classes import class_name, mangled
from sweep.rules.lower.definitions import SELF, STEP, Def, Program, UserClass, fail, make
from sweep.rules.lower.sugar.desugar import Desugar
from sweep.rules.lower.sugar.exceptions import OF_MODULES
from sweep.rules.signature import unpacks
from sweep.rules.syntax import scopes
from sweep.rules.syntax.namespace import Namespace

_TAKE_KEYS = ("_max", "_min", "_sorted")
_OF_TYPES = {
    ("_dict", "fromkeys"): library.reference("builtins", "_fromkeys"),
    (library.reference("itertools", "chain"), "from_iterable"): (
        library.reference("itertools", "_from_iterable")
    ),
}


@dataclass(eq=False)
class _Scope:
    """A function's, or else that of a generator or of a lambda that is run in place."""

    number: int
    names: set[str]
    outer: "_Scope | None"
    function: bool
    globals: set[str] = field(default_factory=set)
    needs: dict[int, None] = field(default_factory=dict)  # the outer frames, by number
    first: str = ""  # a method's first parameter

    def local(self, name: str) -> str:
        return f".{name}" if self.function else f"{self.number}.{name}"


def resolve(
    body: list[ast.stmt], names: Namespace, program: Program, module: str
) -> list[ast.stmt]:
    """The statements of the top level. A first try shows which variables must be in frames."""
    first = next(program.numbers)
    resolver = _Resolver(names, program, module, first, set())
    found = resolver.block(list(map(cloned, body)))
    if resolver.shared:
        resolver = _Resolver(names, program, module, first, resolver.shared)
        found = resolver.block(body)
    while next(program.numbers) < resolver.number:
        pass
    return found


def _frame(number: int) -> str:
    return f"{number}.#frame"


class _Resolver(ast.NodeTransformer):
    """`shared` holds the scope's number and the name of each variable that is in a frame.

    With the number -1, it is a global that `del` may unset.
    """

    def __init__(
        self,
        names: Namespace,
        program: Program,
        module: str,
        number: int,
        shared: set[tuple[int, str]],
    ) -> None:
        self.names, self.program, self.module = names, program, module
        self.number, self.shared = number, shared
        self.home_module = module  # `module` differs within a `def` that is read in
        self.scope: _Scope | None = None
        self.owner: UserClass | None = None  # the class whose text this is
        self.set_so_far: set[str] = set()  # of its variables

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.visit(ast.Module(statements, [])).body  # type: ignore[no-any-return]

    def visit(self, node: ast.AST) -> Any:
        self.keep(generators.kept_parts(node))
        return super().visit(node)

    def keep(self, parts: list[ast.expr]) -> None:
        for part in parts if self.program.keeps_iterators and not self.home_module else ():
            generators.keep(part)

    @property
    def copying(self) -> str:
        """A `partial` is a closure here, but Python copies it with all that it holds."""
        return "copy" if self.module == "functools" else "share"

    def fresh(self) -> int:
        self.number += 1
        return self.number

    def mangled(self, name: str) -> str:
        return mangled(name, self.owner.cls.name if self.owner else "")

    # Names

    def home(self, name: str, framed: bool = False) -> _Scope | None:
        """The scope that a variable belongs to, or None for a global."""
        crossed, scope = [], self.scope
        while scope and name not in scope.names and name not in scope.globals:
            crossed += [scope] if scope.function else []
            scope = scope.outer
        if scope is None or name in scope.globals:
            return None
        if crossed or framed:
            self.shared.add((scope.number, name))
        for inner in crossed:
            inner.needs[scope.number] = None
        return scope

    def visit_Name(self, node: ast.Name) -> ast.expr:
        name = node.id
        if name.startswith("!"):  # a built-in, or after `=` a name that is resolved already
            node.id = name[2:] if name.startswith("!=") else f"_{name[1:]}"
        elif scope := self.home(name, framed=isinstance(node.ctx, ast.Del)):
            if (scope.number, name) in self.shared:
                frame = load(_frame(scope.number), node)
                return ast.copy_location(
                    ast.Attribute(frame, f"{scope.number}.{name}", node.ctx), node
                )
            node.id = scope.local(name)
        elif self.owner and not self.scope and self.is_class_variable(node):
            node.id = self.owner.variable(self.mangled(name))
        elif self.owner and not self.scope and name in self.owner.methods:
            node.id = self.owner.methods[name].function
        elif not name.startswith("$"):
            return self.in_library(name, node) if self.module else self.in_rules(name, node)
        return node

    def is_class_variable(self, node: ast.Name) -> bool:
        if isinstance(node.ctx, ast.Store):
            self.set_so_far.add(node.id)
        return node.id in self.set_so_far

    def in_rules(self, name: str, node: ast.Name) -> ast.expr:
        names = self.names
        if name == "__name__":
            return ast.copy_location(ast.Constant("__main__"), node)
        if name in names.classes:
            return load(class_name(name), node)
        if name in names.imports and name not in names.variables:
            return self.imported(names.imports[name], node)
        own = name in names.variables or name in names.functions or "#" in name
        if not own and name in library.functions():
            return load(library.function(name), node)
        if not own and name == "NotImplemented":
            return fail("this method can't take the other value", node)
        if not own and name in ("property", "staticmethod", "classmethod", "super", "object"):
            self.program.refuse(node, f"`{name}` can't be used like this", _USAGE[name == "super"])
        node.id = _spelt(name)
        if isinstance(node.ctx, ast.Del):
            self.shared.add((-1, name))
        elif (-1, name) in self.shared and isinstance(node.ctx, ast.Load):
            gone = fail(f"`{name}` is used after `del`", node)
            return expression("GONE if _unset(X) else X", node, GONE=gone, X=node.id)
        return node

    def in_library(self, name: str, node: ast.AST, module: str = "") -> ast.expr:
        module = module or self.module
        match library.definitions(module).get(name):
            case None:
                return load(name if name.startswith("_") else library.function(name), node)
            case ast.Assign(value=ast.Name(other)):
                return load(other, node)
            case ast.Assign(value=ast.Constant(value)):
                return ast.copy_location(ast.Constant(value), node)
            case ast.FunctionDef() as found if _makes_closure(found):
                return self.read_in(module, name, node)
        return load(library.reference(module, name), node)

    def read_in(self, module: str, name: str, at: ast.AST) -> ast.expr:
        """One of the library's functions, as a value of this place's own."""
        nothing = Namespace(ast.Module([], []), ())
        node = placed(cloned(library.definitions(module)[name]), at)
        Desugar(self.program, nothing, count()).visit(node)
        for part in ast.walk(node) if module == "iterators" else ():
            if isinstance(part, (ast.FunctionDef, ast.For, ast.While, ast.comprehension)):
                free_of_steps(part)
        assert isinstance(node, ast.FunctionDef)
        outer = self.names, self.module, self.scope, self.owner
        self.names, self.module, self.scope, self.owner = nothing, module, None, None
        made = self.as_value(node, name.removeprefix("kept_"), scopes.locals_of(node))
        self.names, self.module, self.scope, self.owner = outer
        return made

    def imported(self, path: str, node: ast.AST) -> ast.expr:
        module, _, name = path.partition(".")
        if path == "random":
            return call(library.reference("random", "Random"), node)
        if name in OF_MODULES and name in self.names.classes:
            return load(class_name(name), node)
        if name in library.definitions(module):
            return self.in_library(name, node, module)
        if module != "typing":
            self.program.refuse(node, f"`{name}` can't be used here", _DECLARED.get(name, ""))
        return ast.copy_location(ast.Constant(None), node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        root = node.value
        if (
            isinstance(root, ast.Name)
            and (path := self.names.path(node))
            and not self.home(root.id)
        ):
            return self.imported(path, node)
        node.attr = self.mangled(node.attr)
        if self.is_super(root):
            return self.inherited(node, None)
        if not isinstance(node.ctx, ast.Load):
            self.program.stored.add(node.attr)
        node.value = self.visit(root)
        name = getattr(node.value, "id", "")
        if (name, node.attr) in _OF_TYPES:
            return load(_OF_TYPES[name, node.attr], node)
        if name in ("_str", "_list", "_dict", "_set") and node.attr in library.methods():
            return load(library.method(node.attr), node)
        return node

    def is_super(self, node: ast.expr) -> bool:
        name = getattr(getattr(node, "func", None), "id", "")
        own = name in self.names.variables or name in self.names.functions
        return name == "super" and bool(self.owner) and not own and not self.home(name)

    def inherited(self, node: ast.Attribute, use: ast.Call | None) -> ast.expr:
        """`super().name`, or with a `use` a call of that."""
        scope = self.scope
        while scope and not scope.first:
            scope = scope.outer
        parent = self.owner and self.owner.parent
        method = parent.method(node.attr) if parent else None
        if scope and use and node.attr == "__init__" and not (method or use.args or use.keywords):
            return ast.copy_location(ast.Constant(None), node)
        if scope and method and (method.kind == "property") == (use is None):
            me = [self.visit(load(scope.first, node))] * (method.kind != "staticmethod")
            if method.kind == "classmethod":
                me = [call("_class_of", node, *me)]
            args, keywords = (use.args, use.keywords) if use else ([], [])
            return call(method.function, use or node, *me, *args, keywords=keywords)
        message = f"no parent of this class has a method `{node.attr}` to call here"
        self.program.refuse(node, message, "write `super().name(...)` inside a method")
        return ast.copy_location(ast.Constant(None), node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        value, name, inner = self.visit(node.value), node.target.id, self.scope
        if scope := self.home(name, framed=True):
            where = load(_frame(scope.number), node), ast.Constant(f"{scope.number}.{name}")
            return call("_store", node, *where, value)
        assert self.scope is inner
        setter = f"$set {name} {self.fresh()}"
        text = "def f(value):\n    NAME = VALUE\n    return VALUE"
        (made,) = template(text, node, NAME=_spelt(name), VALUE=".#value")
        written = cloned(made.args)
        made.name, made.args.args[0].arg = setter, ".#value"
        self.program.defs[setter] = Def(made, name, written, {})
        return call(setter, node, value)

    def visit_Global(self, node: ast.stmt) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    visit_Nonlocal = visit_Global

    def visit_Delete(self, node: ast.Delete) -> Any:
        (target,) = node.targets
        self.generic_visit(node)
        if not isinstance(node.targets[0], ast.Name):
            return node
        read = self.visit(load(target.id.lstrip("'"), node))  # type: ignore[attr-defined]
        text = "READ\nNAME = _absent()"
        return template(text, node, READ=read, NAME=node.targets[0].id)

    # Scopes

    def enter(self, node: ast.AST, is_function: bool) -> _Scope:
        self.scope = _Scope(self.fresh(), scopes.locals_of(node), self.scope, is_function)
        return self.scope

    def frame(self, scope: _Scope, params: list[str], at: ast.AST) -> ast.expr | None:
        """A call that makes the scope's frame, if it has one."""
        if not any((scope.number, name) in self.shared for name in scope.names):
            return None
        cls = self.program.add_class(
            ("frame", scope.number), "frame", role="frame", copying=self.copying
        )
        kept = (name for name in params if (scope.number, name) in self.shared)
        return make(cls, at, **{f"{scope.number}.{n}": load(scope.local(n), at) for n in kept})

    def framed(self, scope: _Scope, params: list[str], body: ast.expr) -> ast.expr:
        self.scope = scope.outer
        if not (frame := self.frame(scope, params, body)):
            return body
        return ast.copy_location(
            ast.Call(function([_frame(scope.number)], body), [frame], []), body
        )

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        first = node.generators[0]
        if generators.is_kept(node) and not scopes.bound_in([node]):
            made = generators.as_function(node)
            value = self.as_value(made, "generator", scopes.locals_of(made))
            items = self.visit(generators.keep(first.iter))
            return ast.copy_location(ast.Call(value, [items], []), node)
        items, first.iter = self.visit(first.iter), ast.Constant(None)  # it is in the outer scope
        scope = self.enter(node, False)
        self.generic_visit(node)
        first.iter = items
        return self.framed(scope, [], node)

    def in_place(self, node: Any) -> ast.Lambda:
        """A lambda that is called where it stands."""
        scope, params = self.enter(node, False), [arg.arg for arg in node.args.args]
        return function(map(scope.local, params), self.framed(scope, params, self.visit(node.body)))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        callee, sorts = node.func, False
        if isinstance(callee, ast.Attribute) and self.is_super(callee.value):
            node.func, callee.attr = ast.Constant(None), self.mangled(callee.attr)
            return self.inherited(callee, self.generic_visit(node))  # type: ignore[arg-type]
        if _takes(callee, len(node.args)) and not node.keywords and not unpacks(node):
            node.func = self.in_place(callee)
        else:
            node.func = self.visit(callee)
            sorts = getattr(node.func, "attr", "") == "sort" and "sort" not in self.program.members
        match node.func, callee:
            case ast.Name("_roll" | "_pool" as name), ast.Name():
                if not (self.module and callee.id.startswith("_")):
                    node.func = load(library.function(name[1:], node), callee)
            case ast.Name(name), _ if name == library.function("choose"):
                node.func = load(library.function("choose", node), callee)
        name = getattr(node.func, "id", "")
        strict = name == "_zip" and node.keywords  # which the core's own doesn't take
        if (generators.is_kept(node) or strict) and (form := generators.kept_form(name, node)):
            node.func = self.read_in(*form, node)
        if generators.keeps_arguments(node.func, self.program.members):
            self.keep(arguments(node))
        node.args = list(map(self.visit, node.args))
        for keyword in node.keywords:
            keyed = keyword.arg == "key" and (sorts or getattr(node.func, "id", "") in _TAKE_KEYS)
            inline = keyed and _takes(keyword.value, 1)
            keyword.value = self.in_place(keyword.value) if inline else self.visit(keyword.value)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        (made,) = template("def f(): return BODY", node, BODY=node.body)
        made.args = node.args
        return self.as_value(made, "lambda", scopes.locals_of(node))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.stmt]:
        if self.owner and not self.scope:
            name = f"{self.owner.name} {node.name}"
            shown = self.owner.cls.name if node.name in ("__init__", "__new__") else node.name
            inherited = node.name in self.owner.inherited
            lines = self.as_static(node, name, shown)
            if inherited:  # as with the library's code, an error in it shows at the caller's line
                self.program.defs[name].module = "builtins"
            return lines
        if self.module:
            return self.as_static(node, library.reference(self.module, node.name), node.name)
        if self.names.functions.get(node.name) is not None and self.is_top(node):
            first = self.as_static(node, _spelt(node.name), node.name)
            return [*first, self.program.defs[node.name].node]
        target = ast.copy_location(ast.Name(node.name, ast.Store()), node)
        decorators = list(map(self.visit, node.decorator_list))
        value = self.as_value(node, node.name, scopes.locals_of(node))
        for decorator in reversed(decorators):
            value = ast.copy_location(ast.Call(decorator, [value], []), decorator)
        return [ast.copy_location(ast.Assign([self.visit(target)], value), node)]

    def is_top(self, node: ast.FunctionDef) -> bool:
        top = self.names.functions[node.name]
        return not self.scope and (top.lineno, top.col_offset) == (node.lineno, node.col_offset)

    def visit_ClassDef(self, node: ast.ClassDef) -> list[ast.stmt]:
        self.owner = self.program.user_classes[class_name(node.name, self.module)]
        self.set_so_far = set()
        body: list[ast.stmt] = []
        for statement in node.body:
            if isinstance(statement, ast.Assign):  # so that `x = x` reads the global
                statement.value = self.visit(statement.value)
                statement.targets = list(map(self.visit, statement.targets))
                body.append(statement)
            else:
                body += self.block([statement])
        self.owner = None
        return body

    def defaults(self, args: ast.arguments) -> dict[str, ast.expr]:
        params = [*args.posonlyargs, *args.args]
        pairs = [*zip(params[len(params) - len(args.defaults) :], args.defaults, strict=True)]
        pairs += [(a, d) for a, d in zip(args.kwonlyargs, args.kw_defaults, strict=True) if d]
        return {arg.arg: self.visit(cloned(default)) for arg, default in pairs}

    def as_static(self, node: ast.FunctionDef, name: str, shown: str) -> list[ast.stmt]:
        """Add a function that has a name of its own. Gives the lines that keep its defaults."""
        defaults, lines = self.defaults(node.args), []
        for param, value in defaults.items():
            if not (isinstance(value, ast.Constant) or self.module or _is_absent(value)):
                kept = f"$default {name} {param}"
                lines += template("NAME = VALUE", value, NAME=kept, VALUE=value)
                defaults[param] = load(kept, value)
        self.lift(node, name, shown, scopes.locals_of(node), dict(defaults))
        return lines

    def as_value(self, node: ast.FunctionDef, shown: str, names: set[str]) -> ast.expr:
        given = self.defaults(node.args)
        held = {f"default {p}": x for p, x in given.items() if not isinstance(x, ast.Constant)}
        known = {p: x if isinstance(x, ast.Constant) else None for p, x in given.items()}
        made, needs = self.lift(node, f"${shown} {self.fresh()}", shown, names, known, closure=True)
        held |= {_frame(number): load(_frame(number), node) for number in needs}
        if self.copying == "copy":
            self.program.add_class(made.name, shown, role="function", copying=self.copying)
        return make(self.program.value_class(made), node, **held)

    def lift(
        self,
        node: ast.FunctionDef,
        name: str,
        shown: str,
        names: set[str],
        defaults: Mapping[str, ast.expr | None],
        closure: bool = False,
    ) -> tuple[Def, list[int]]:
        """Add a function to the program. Also gives the outer frames that it needs."""
        method, written = bool(self.owner and not self.scope and not closure), node.args
        params = [arg.arg for arg in scopes.parameters(written)]
        scope = self.scope = _Scope(self.fresh(), names, self.scope, True)
        scope.globals = scopes.declared_global(node)
        scope.first = params[0] if method and params else ""
        body = self.generator(node, scope) if generators.yields(node.body) else None
        body, self.scope = body or self.block(node.body), scope.outer
        first: list[ast.stmt] = []
        for number in scope.needs:
            held = ast.Attribute(load(SELF, node), _frame(number), ast.Load())
            first += template("NAME = VALUE", node, NAME=_frame(number), VALUE=held)
        if frame := self.frame(scope, params, node):
            first += template("NAME = VALUE", node, NAME=_frame(scope.number), VALUE=frame)
        node.name, node.body, node.decorator_list = name, first + body, []
        node.args = function([*[SELF] * closure, *map(scope.local, params)], ast.Constant(0)).args
        ast.fix_missing_locations(node)
        made = Def(node, shown, written, defaults, closure, self.home_module)
        self.program.defs[name] = made
        return made, list(scope.needs)

    def generator(self, node: ast.FunctionDef, scope: _Scope) -> list[ast.stmt]:
        """The body of a function that yields. Its variables are shared with its step."""
        step = generators.Step(node, self.program.catches and bool(self.module))
        scope.names = scope.names | step.names
        start = self.block(template("RESUME = 0", node, RESUME="#resume"))
        value = self.as_value(step.function(), STEP, {"#at"})
        return [*start, *template("return X", node, X=value)]


_USAGE = ("write it as a decorator, above a method", "write `super().name(...)` inside a method")
_DECLARED = {
    "namedtuple": 'write `Card = namedtuple("Card", "name cost")`',
    "auto": "write `HEARTS = auto()` in an enum",
    "abstractmethod": "write `@abstractmethod` above a method",
    **{name: f"write `class Name({name}):`" for name in ("ABC", "Enum", "IntEnum", "StrEnum")},
    "total_ordering": "write `@total_ordering` above a class",
    "attrgetter": 'write `attrgetter("name")`',
    "dataclass": "write `@dataclass` above a class",
    "field": "write `name: type = field(...)` in a dataclass",
}


def _spelt(name: str) -> str:
    """A global's name in the core, where those that start with `_` are built-ins."""
    return f"'{name}" if name.startswith("_") and name != "_" else name


def _makes_closure(node: ast.FunctionDef) -> bool:
    """A lambda that is a `key=` doesn't count, as it is run in place."""
    last = node.body[-1]
    return generators.yields(node.body) or isinstance(getattr(last, "value", None), ast.Lambda)


def _is_absent(node: ast.expr) -> bool:
    return getattr(getattr(node, "func", None), "id", "") == "_absent"


def _takes(node: ast.expr, count: int) -> bool:
    """Whether this is a lambda that takes just so many plain parameters."""
    if not isinstance(node, ast.Lambda) or len(scopes.parameters(node.args)) != count:
        return False
    constant = all(isinstance(default, ast.Constant) for default in node.args.defaults)
    return len(node.args.args) == count and constant
