"""Reads a class: its parent, methods and variables, and what `@dataclass` adds to those.

@dataclass class Card: cost: int = 0  ->  def __init__(self, cost=0): self.cost = cost
"""

import ast
from dataclasses import replace
from typing import Any

from sweep.rules.core import call, callee, load, template
from sweep.rules.lower import comparisons, enums, named_tuples
from sweep.rules.lower.definitions import DataField, Method, Program, UserClass
from sweep.rules.syntax import scopes, subset
from sweep.rules.syntax.namespace import Namespace, is_type

_OPTIONS = {"init": True, "repr": True, "eq": True, "order": False, "frozen": False}
_OPTIONS |= {"kw_only": False, "slots": False, "unsafe_hash": False}
_FLAGS = ("init", "repr", "compare", "kw_only")
_MARKERS = (
    "typing.Protocol",
    "abc.ABC",
    *enums.PARENTS,
)  # parents that bring no class of their own
_TOTAL_ORDERING = "functools.total_ordering"
_OF_LIBRARY: dict[str, dict[str, Any]] = {
    "Counter": {"compared": ()},
    "Random": {"copying": "refuse"},
    "frozenset": {"compared": ("members",), "frozen": True, "whole": True, "stands_for": "set"},
}
_KINDS = ("staticmethod", "classmethod", "property")


def class_name(name: str, module: str = "") -> str:
    """The name by which the front end refers to a class."""
    return f"${module}/{name}" if module else f"$class {name}"


class ClassReader:
    """Adds a class to the program, and leaves its body as plain assignments and `def`s."""

    def __init__(self, node: ast.ClassDef, names: Namespace, program: Program, module: str) -> None:
        self.node, self.names, self.program, self.refuse = node, names, program, program.refuse
        name = class_name(node.name, module)
        paths, self.shown = list(map(names.path, node.bases)), node.name
        enum = not enums.PARENTS.keys().isdisjoint(paths)
        parent, base = self.bases(module, enum)
        copying = "share" if enum else "copy"
        cls = program.add_class(name, self.shown, base=base, enum=enum, copying=copying)
        cls = cls._replace(**_OF_LIBRARY.get(node.name, {}) if module else {})
        if parent:
            cls = parent.cls._replace(number=cls.number, name=cls.name, frozen=False, whole=False)
        self.own = UserClass(name, cls, parent, module)
        if parent:
            self.own.fields, self.own.frozen = parent.fields, parent.frozen
            self.own.always = set() if self.defines("__init__") else parent.always
        if "abc.ABC" in paths or (parent and parent.abstract is not None):
            self.own.abstract = set((parent and parent.abstract) or ()) - scopes.bound_in(node.body)
        if parent and (parent.cls.enum or enum):
            self.refuse(
                node,
                "an enum's only parent is `Enum`, and it has no children",
                "remove this parent",
            )

    def bases(self, module: str, enum: bool) -> tuple[UserClass | None, str]:
        parents, base = [], "object"
        for node in self.node.bases:
            name = getattr(node, "id", "")
            if callee(node) == named_tuples.BASE:
                base, self.shown = "tuple", node.args[0].value  # type: ignore[attr-defined]
            elif self.names.path(node) == "typing.NamedTuple":
                base = "tuple"
            elif module:
                base = name
            elif class_name(name) in self.program.user_classes:
                parents.append(self.program.user_classes[class_name(name)])
            elif not (name in ("object", *("int", "str") * enum) or self.is_marker(node)):
                fix = "move that class up" if name in self.names.classes else ""
                fix = fix or "keep that value in an attribute"
                self.refuse(node, "a class's parent must be a class of the rules, above it", fix)
        if len(parents) > 1 or self.node.keywords:
            fix = "keep the other's instance in an attribute"
            self.refuse(self.node, "a class may have only one parent", fix)
        return (parents[0], parents[0].cls.base) if parents else (None, base)

    def is_marker(self, node: ast.expr) -> bool:
        return is_type(node, self.names) or self.names.path(node) in _MARKERS

    def defines(self, name: str) -> bool:
        return name in scopes.bound_in(self.node.body)

    def read(self) -> UserClass:
        own, node, options = self.own, self.node, self.options()
        if own.cls.enum:
            self.add_enum_members(bool(options))
        elif own.cls.base == "tuple" and not own.parent:
            self.read_fields(False)
            self.add_tuple_methods()
        elif options:
            self.read_fields(options["kw_only"])
            self.add_dataclass_methods(options)
        if own.fields is not None and own.cls.base == "object" and not own.cls.enum:
            kept = ", ".join(f"{n!r}: self.{n}" for n, f in own.fields.items() if f.init)
            text = f"def __replace__(self, /, **changes): return CLASS(**({{{kept}}} | changes))"
            node.body += self.generated(text)
            own.inherited.add("__replace__")
        comparisons.read(own, node, self.names, self.refuse)
        if _TOTAL_ORDERING in map(self.names.path, node.decorator_list):
            known = {name for one in own.lineage for name in one.methods}
            node.body += self.generated(
                comparisons.total_ordering(known | scopes.bound_in(node.body))
            )
        node.body = [part for statement in node.body for part in self.member(statement)]
        if own.cls.base == "tuple" and "__init__" in own.methods:
            self.refuse(node, "a named tuple can't have `__init__`", "use a dataclass")
        shown = own.method("__repr__")
        truth = bool(own.method("__len__") or own.method("__bool__"))
        if truth and own.cls.base == "tuple":
            self.refuse(node, "a named tuple can't have `__len__` or `__bool__`", "use a dataclass")
        own.cls = own.cls._replace(own_truth=truth, own_text=shown.function if shown else "")
        self.program.classes[own.cls.number] = own.cls
        self.program.user_classes[own.name] = self.program.owners[own.cls.number] = own
        return own

    def member(self, statement: ast.stmt) -> list[ast.stmt]:
        match statement:
            case ast.FunctionDef(name):
                kind = self.kind_of(statement)
                if name == "__iter__":
                    _return_items(statement, self.names)
                statement.name = name = f"{name}=" if kind == "setter" else self.mangled(name)
                self.own.methods[name] = Method(f"{self.own.name} {name}", kind)
                self.own.variables.discard(name)
            case ast.AnnAssign(value=None) | ast.Pass() | ast.Assign([ast.Name("__slots__")]):
                return []
            case ast.AnnAssign(target, _, ast.expr() as value):
                return self.member(ast.copy_location(ast.Assign([target], value), statement))
            case ast.Assign([ast.Name(name)], ast.Name(other)) if (
                other in self.own.methods and name not in comparisons.READ
            ):
                self.own.methods[self.mangled(name)] = self.own.methods[other]
                return []
            case ast.Assign() | ast.AugAssign():
                for name in filter(subset.is_special, scopes.bound_in([statement])):
                    self.refuse(statement, f"`{name}` can't be assigned", "write a `def`")
                self.own.variables |= set(map(self.mangled, scopes.bound_in([statement])))
            case _:
                fix = "move this line to `__init__`, or out of the class"
                self.refuse(statement, "a class holds only methods and assignments", fix)
                return []
        return [statement]

    def mangled(self, name: str) -> str:
        return mangled(name, self.node.name)

    def kind_of(self, method: ast.FunctionDef) -> str:
        marks = [x for x in method.decorator_list if self.names.path(x) == "abc.abstractmethod"]
        if marks and self.own.abstract is not None:
            self.own.abstract.add(method.name)
        match [x for x in method.decorator_list if x not in marks]:
            case []:
                return "staticmethod" if method.name == "__new__" else "plain"
            case [ast.Name(kind)] if kind in _KINDS:
                return kind
            case [ast.Attribute(ast.Name(method.name), "setter")]:
                return "setter"
        message = "a method's decorator is @property, @x.setter, @staticmethod or @classmethod"
        self.refuse(method.decorator_list[-1], message, "remove this one")
        return "plain"

    def options(self) -> dict[str, bool] | None:
        """Those of its `@dataclass`, if it has that."""
        found = None
        for node in self.node.decorator_list:
            function = node.func if isinstance(node, ast.Call) else node
            if self.names.path(function) == "dataclasses.dataclass":
                found = _OPTIONS | self.flags(getattr(node, "keywords", []), tuple(_OPTIONS))
            elif self.names.path(node) not in (_TOTAL_ORDERING, "enum.unique"):
                message = "a class's decorator is @dataclass or @total_ordering"
                self.refuse(node, message, "remove this one")
        return found

    def flags(self, keywords: list[ast.keyword], known: tuple[str, ...]) -> dict[str, bool]:
        found = {}
        for keyword in keywords:
            value = getattr(keyword.value, "value", None)
            if keyword.arg in known and isinstance(value, bool):
                found[str(keyword.arg)] = value
            else:
                fix = f"the options are {', '.join(known)}, each True or False"
                self.refuse(keyword, f"`{ast.unparse(keyword)}` is not allowed here", fix)
        return found

    def read_fields(self, kw_only: bool) -> None:
        """Leaves each default, or its factory, in a variable of the class."""
        fields = self.own.fields = dict(self.own.fields or {})
        for node in self.node.body:
            if not (isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)):
                continue
            if "ClassVar" in ast.unparse(node.annotation):
                continue
            name, field = node.target.id, DataField(kw_only=kw_only)
            if self.names.path(getattr(node.value, "func", node)) == "dataclasses.field":
                field = self.field(node, field)
            shared = node.value if self.own.cls.base == "object" and not field.factory else None
            if _is_mutable(shared):
                fix = "write `field(default_factory=list)`, or the like"
                self.refuse(node, f"every instance would share the default of `{name}`", fix)
            elif shared and not isinstance(shared, (ast.Constant, ast.Tuple)):
                node.value = call("!unshared", node, shared, ast.Constant(name))
            if node.value and not field.factory:
                known = isinstance(node.value, ast.Constant)
                default = node.value if known else load(f"!={self.own.variable(name)}", node)
                field = replace(field, default=default)
            elif not node.value and name in fields and not field.factory:
                field = replace(field, default=fields[name].default)
            fields[name] = field

    def field(self, node: Any, field: DataField) -> DataField:
        keywords = {keyword.arg: keyword for keyword in node.value.keywords}
        default, factory = keywords.pop("default", None), keywords.pop("default_factory", None)
        field = replace(field, **self.flags(list(keywords.values()), _FLAGS))  # type: ignore[arg-type]
        node.value = default and default.value
        if factory:
            node.target.id, node.value = f"$factory {node.target.id}", factory.value
            field = replace(field, factory=self.own.variable(node.target.id))
        return field

    def generated(self, text: str, **parts: ast.AST) -> list[ast.stmt]:
        return template(text, self.node, CLASS=f"!={self.own.name}", **parts)

    def parameters(self, first: str) -> ast.arguments:
        """Those of the function that takes the fields."""
        args = ast.arguments([ast.arg(first)], [], None, [], [], None, [])
        for name, field in (self.own.fields or {}).items():
            default = call("!absent", self.node) if field.factory else field.default
            if field.init and field.kw_only:
                args.kwonlyargs.append(ast.arg(name))
                args.kw_defaults.append(default)
            elif field.init:
                args.args.append(ast.arg(name))
                if args.defaults and not default:
                    message = f"`{name}` has no default, but comes after a field that has one"
                    self.refuse(self.node, message, "move it up, or give it a default")
                args.defaults += [default] if default else []
        return args

    def add_dataclass_methods(self, options: dict[str, bool]) -> None:
        own, node = self.own, self.node
        fields = own.fields or {}
        compared = tuple(name for name, field in fields.items() if field.compare)
        own.frozen, changes = options["frozen"], dict[str, Any](frozen=options["frozen"])
        if options["repr"]:
            changes["fields"] = tuple(name for name, field in fields.items() if field.repr)
            if not self.defines("__repr__"):
                own.variables.add("__repr__")  # which hides a parent's
        if options["eq"]:
            changes |= {"compared": compared, "hashable": own.frozen or options["unsafe_hash"]}
            own.hashed = options["unsafe_hash"] and not own.frozen
            changes["whole"] = len(compared) == len(fields)
        if options["order"]:
            changes["ordered"] = compared
        own.cls = own.cls._replace(**changes)
        if not options["init"] or self.defines("__init__"):
            return
        (init,) = self.generated("def __init__(): pass")
        assert isinstance(init, ast.FunctionDef)
        init.args, init.body, me = self.parameters("#self"), [], load("#self", node)
        for name, field in fields.items():
            value = load(name, node) if field.init else field.default
            if field.factory:
                made = call(f"!={field.factory}", node)
                unset = call("!unset", node, load(name, node))
                value = ast.IfExp(unset, made, load(name, node)) if field.init else made
            if value and own.frozen:
                init.body.append(ast.Expr(call("!store", node, me, ast.Constant(name), value)))
            elif value:
                init.body += template(f"ME.{name} = VALUE", node, ME="#self", VALUE=value)
            own.always = own.always | ({name} if value else set())
        if self.defines("__post_init__") or own.method("__post_init__"):
            init.body += template("ME.__post_init__()", node, ME="#self")
        init.body += template("return None", node)
        node.body.append(ast.fix_missing_locations(init))

    def add_enum_members(self, decorated: bool) -> None:
        own, node = self.own, self.node
        if decorated or self.defines("__init__"):
            fix = "give each member a tuple, and read its parts in properties"
            self.refuse(node, "an enum can't have `__init__` or fields", fix)
        kind = enums.stands_for(node, self.names)
        held = ("_value_",) * bool(kind) + enums.ATTRIBUTES
        own.cls = own.cls._replace(compared=held, frozen=True, whole=True, stands_for=kind)
        own.cls = own.cls._replace(ordered=held[:1] if kind else None)
        own.frozen, own.fields = True, dict.fromkeys(held, DataField())
        text = enums.as_text(node, self.names, self.refuse)
        methods = [line for line in node.body if not isinstance(line, (ast.Assign, ast.AnnAssign))]
        added = template(text, node, _class=f"!={own.name}", _new="!new", _fail="!fail")
        replaced = scopes.bound_in(methods) | {"__format__" * self.defines("__str__")} - {""}
        added = [x for x in added if getattr(x, "name", "") not in replaced]
        own.inherited |= {x.name for x in added if isinstance(x, ast.FunctionDef)} - {"__repr__"}
        node.body = added + methods

    def add_tuple_methods(self) -> None:
        own, node = self.own, self.node
        fields = tuple(own.fields or ())
        own.cls, own.frozen = own.cls._replace(fields=fields, frozen=True), True
        pairs = ", ".join(f"{name!r}: self[{n}]" for n, name in enumerate(fields))
        added = self.generated(
            "def __new__(): return VALUES\n"
            f"def _asdict(self): return {{{pairs}}}\n"
            f"def _replace(self, /, **changes): return self.__like__(**({{{pairs}}} | changes))\n"
            "@classmethod\ndef __like__(cls, /, **named): return cls(**named)\n"
            "@classmethod\ndef _make(cls, items): return cls(*items)\n"
            f"_fields = {fields!r}",
            VALUES=ast.Tuple([load(name, node) for name in fields], ast.Load()),
        )
        assert isinstance(added[0], ast.FunctionDef)
        added[0].args = self.parameters("#class")
        added[0].args.posonlyargs = []
        own.inherited |= {"_replace", "__like__", "_make"}
        node.body += map(ast.fix_missing_locations, added)


def mangled(name: str, owner: str) -> str:
    """Python's name for `__x` within a class."""
    private = name.startswith("__") and not name.rstrip("=").endswith("__") and owner
    return f"_{owner.lstrip('_')}{name}" if private else name


def _return_items(method: ast.FunctionDef, names: Namespace) -> None:
    """Let `__iter__` give the container itself, which is quicker to go through."""
    if "iter" in names.variables | names.functions.keys() | scopes.locals_of(method):
        return
    for node in scopes.own_nodes(method.body):
        match node:
            case ast.Return(ast.Call(ast.Name("iter"), [items], [])):
                node.value = call("!looped", node, items)


def _is_mutable(node: ast.expr | None) -> bool:
    made = isinstance(node, ast.Call) and getattr(node.func, "id", "").lstrip("!")
    return isinstance(node, (ast.List, ast.Dict)) or made in ("list", "dict", "set")
