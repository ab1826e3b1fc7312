"""What each global name of the rules stands for."""

import ast
import re
from collections.abc import Collection

from sweep.rules import library
from sweep.rules.core import arguments
from sweep.rules.syntax import scopes, subset

_OF_VALUES = "typing.cast", "typing.NamedTuple", "typing.NewType"


class Namespace:
    """The rules' own names come first: `variables`, `functions` and `classes`. Then `imports`,
    which gives a module's name or `module.name`. Any other name is a built-in, or unknown.

    An import counts for the whole of the rules, wherever it stands.
    """

    def __init__(self, tree: ast.Module | ast.Expression, inputs: Collection[str]) -> None:
        top = tree.body if isinstance(tree, ast.Module) else []
        self.functions = scopes.definitions(tree)
        self.classes = {node.name: node for node in top if isinstance(node, ast.ClassDef)}
        self.assigned = scopes.bound_in(
            node
            for node in top
            if not (isinstance(node, ast.FunctionDef) and not node.decorator_list)
        )
        self.imports: dict[str, str] = {}
        self.templates: dict[str, None] = {}  # the texts that `.format()` may fill in
        self.hides_print = "print" in inputs  # a variable has that name, somewhere
        self.catches = False  # they have a `try`, so exceptions are instances like any other
        self.tries_attributes = False  # they name `AttributeError`
        self.reflects = False  # they reach attributes by name
        starred: dict[str, str] = {}
        for node in ast.walk(tree):
            match node:
                case ast.FunctionDef(body=body):
                    self.assigned |= scopes.declared_global(node) & scopes.bound_in(body)
                case ast.Constant(str(text)) if "{" in text:
                    self.templates[text] = None
                case ast.Name("print", ast.Store()) | ast.arg("print"):
                    self.hides_print = True
                case ast.Try():
                    self.catches = True
                case ast.Name("AttributeError"):
                    self.tries_attributes = True
                case ast.Name("getattr" | "hasattr" | "setattr"):
                    self.reflects = True
                case ast.Import(names):
                    self.imports |= {x.asname or x.name.partition(".")[0]: x.name for x in names}
                case ast.ImportFrom(str(module), [ast.alias("*")]) if module in library.MODULES:
                    starred |= {name: f"{module}.{name}" for name in library.exports(module)}
                case ast.ImportFrom(module, names):
                    self.imports |= {x.asname or x.name: f"{module}.{x.name}" for x in names}
        self.variables = self.assigned | set(inputs)
        own = self.variables | self.functions.keys() | self.classes.keys()
        self.imports = {name: starred[name] for name in starred.keys() - own} | self.imports

    def path(self, node: ast.AST) -> str:
        """The imported thing that this names, such as "random.shuffle", or else ""."""
        match node:
            case ast.Name(name):
                return self.imports.get(name, "")
            case ast.Attribute(module, name) if self.path(module) in library.MODULES:
                return f"{self.path(module)}.{name}"
        return ""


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


def is_seeding(node: ast.Call, names: Namespace, methods: Collection[str]) -> bool:
    """Whether this makes or seeds a generator. `methods` are the rules' own."""
    if path := names.path(node.func):
        return path in subset.SEEDING
    imported = any(path.partition(".")[0] == "random" for path in names.imports.values())
    return imported and getattr(node.func, "attr", "") == "seed" and "seed" not in methods


def plain_seed(node: ast.Call) -> ast.expr | None:
    """The seed that this call gives, unless it takes other calls to find: those are never made."""
    seed = next(iter(arguments(node)), None)
    calls = (x for x in ast.walk(seed or node.func) if isinstance(x, (ast.Call, ast.Starred)))
    plain = all(getattr(getattr(x, "func", x), "id", "") in ("int", "len", "str") for x in calls)
    return seed if plain else None


def _is_class(node: ast.expr, names: Namespace) -> bool:
    name = getattr(node, "id", "")
    plain = name in ("int", "float", "str", "bool") and name not in names.variables
    return plain or name in names.classes


def is_type(node: ast.expr, names: Namespace) -> bool:
    """Whether this is for annotations alone, as `list[int]` and `TypeVar("T")` are."""
    match node:
        case ast.Subscript(ast.Name("list" | "dict" | "set" | "tuple" as name)):
            return name not in names.variables and name not in names.functions
        case ast.BinOp(left, ast.BitOr(), right):
            sure = (is_type(x, names) or getattr(x, "value", x) is None for x in (left, right))
            return any(sure) or (_is_class(left, names) and _is_class(right, names))
        case ast.Subscript(inner) if names.path(inner).startswith("collections."):
            return True
        case ast.Subscript(inner) | ast.Call(inner) if not isinstance(inner, ast.Call):
            path = names.path(inner)
            return path.startswith("typing.") and path not in _OF_VALUES
    return False
