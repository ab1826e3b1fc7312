"""Which scope each name of a script belongs to, and which of its calls may do something."""

import ast
from collections.abc import Collection, Iterator

from sweep.rules import library
from sweep.rules.builtins import FUNCTIONS, METHODS
from sweep.rules.syntax import scopes

# The scopes around a node, outermost first, each with its local names.
Scopes = tuple[tuple[ast.AST, Collection[str]], ...]

_ACTING = {"choose", "reveal", "next", "setattr", "delattr", "exit", "quit"}
_ACTING |= {name for name, entry in FUNCTIONS.items() if entry.chance}
_CHANGING = {name for name, entry in METHODS.items() if entry.changes} | {
    *("update", "setdefault", "popitem", "popleft", "appendleft", "extendleft", "rotate"),
    *("subtract", "difference_update", "intersection_update"),
    *library.exports("random"),  # of a `Random`
}


def scoped(node: ast.AST, around: Scopes = ()) -> Iterator[tuple[ast.AST, Scopes]]:
    """This node and all within it, each with the scopes that it sees."""
    yield node, around
    inner: list[ast.AST] = []
    if isinstance(node, (ast.FunctionDef, ast.Lambda)):
        inner = list(node.body) if isinstance(node.body, list) else [node.body]
    elif isinstance(node, scopes.COMPREHENSIONS):
        inner = list(ast.iter_child_nodes(node))
    elif isinstance(node, ast.ClassDef):
        bound: set[str] = set()
        for statement in node.body:  # `size = size` reads the global
            for part, seen in scoped(statement, (*around, (node, frozenset(bound)))):
                sets = seen[-1][0] is node and not isinstance(getattr(part, "ctx", 0), ast.Load)
                yield part, (*around, (node, {bound_name(part)})) if sets else seen
            bound |= _bound([statement])
    within = tuple(x for x in around if not isinstance(x[0], ast.ClassDef))
    if inner:
        hidden = scopes.declared_global(node) if isinstance(node, ast.FunctionDef) else set()
        shared = scopes.declared(node, ast.Nonlocal) if isinstance(node, ast.FunctionDef) else set()
        own = scopes.locals_of(node) | _bound(inner) - hidden - shared
        within = (*((scope, {*names} - hidden) for scope, names in within), (node, own))
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.comprehension) and child is getattr(node, "generators", [])[0]:
            yield from scoped(child.iter, around)
            for part in (child.target, *child.ifs):
                yield from scoped(part, within)
        elif not (isinstance(node, ast.ClassDef) and child in node.body):
            yield from scoped(child, within if child in inner else around)


def owner(name: str, around: Scopes) -> ast.AST | None:
    """The scope that has this name, or None for a global."""
    return next((scope for scope, names in reversed(around) if name in names), None)


def bound_name(node: ast.AST) -> str:
    """The name that this node gives a value, other than by an import."""
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            return name
        case ast.MatchStar(str(name)):
            return name
    return ""


def _bound(nodes: list[ast.AST]) -> set[str]:
    """Those that `scopes` leaves out are among them: classes, and caught exceptions."""
    found = (node for node in scopes.own_nodes(nodes) if not isinstance(node, ast.NamedExpr))
    return set(map(bound_name, found)) if nodes and isinstance(nodes[0], ast.stmt) else set()


def _iterators(tree: ast.Module) -> set[str]:
    """The variables that are plainly given one."""
    makers = {
        "iter",
        "map",
        "filter",
        "zip",
        "enumerate",
        "reversed",
        *library.exports("itertools"),
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.Yield in map(
            type, scopes.own_nodes(node.body)
        ):
            makers.add(node.name)
    return {
        last_name(target)
        for target, value in assignments(tree)
        if isinstance(value, ast.GeneratorExp) or last_name(getattr(value, "func", tree)) in makers
    } - {""}


def last_name(node: ast.AST) -> str:
    """That of a variable or an attribute, or else ""."""
    return getattr(node, "attr", getattr(node, "id", ""))


def assignments(root: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target within it, and its value. `a, b = 1, 2` gives two."""
    for node in ast.walk(root):
        match node:
            case ast.Assign([ast.Tuple(left)], ast.Tuple(right)) if len(left) == len(right):
                yield from zip(left, right, strict=True)
            case ast.Assign(targets, value):
                yield from ((target, value) for target in targets)
            case ast.AnnAssign(target, _, ast.expr() as value):
                yield target, value


def alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


class ScriptNames:
    """What a script's names may stand for, going by their spelling alone."""

    def __init__(self, tree: ast.Module) -> None:
        self.imports: dict[str, str] = {}
        self.own, self.methods = set[str](), set[str]()
        for node in ast.walk(tree):
            if name := node.arg if isinstance(node, ast.arg) else bound_name(node):
                self.own.add(name)
            if isinstance(node, ast.ClassDef):
                self.methods.update(filter(None, map(bound_name, node.body)))
            elif isinstance(node, ast.Import):  # `import os.path` names `os`
                self.imports |= {
                    alias_name(x): x.name if x.asname else alias_name(x) for x in node.names
                }
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    names = (
                        library.exports("random")
                        if (node.module, alias.name) == ("random", "*")
                        else ()
                    )
                    self.imports |= {name: f"{node.module}.{name}" for name in names}
                    self.imports[alias_name(alias)] = f"{node.module}.{alias.name}"
        for name in scopes.definitions(tree):  # which may hide one that came with a `*`
            self.imports.pop(name, None)
        self.iterators = _iterators(tree)
        words = set(map(last_name, ast.walk(tree)))
        self.adds_keys = "defaultdict" in words or "__getitem__" in self.methods

    def path(self, node: ast.AST) -> str:
        """The imported thing that this names, such as "os.path.join", or else ""."""
        if isinstance(node, ast.Attribute):
            return (base := self.path(node.value)) and f"{base}.{node.attr}"
        return self.imports.get(node.id, "") if isinstance(node, ast.Name) else ""

    def may_stir(self, node: ast.AST) -> bool:
        """Whether merely reading this one node may change something."""
        if isinstance(node, ast.Subscript):
            return self.adds_keys
        return getattr(node, "attr", "") in self.methods or last_name(node) in self.iterators

    def may_act(self, node: ast.AST) -> bool:
        """Whether this one node may use chance, or change something."""
        if not isinstance(node, ast.Call):
            return isinstance(node, (ast.NamedExpr, ast.Yield, ast.YieldFrom))
        if path := self.path(node.func):
            return "random" in path.split(".")
        if isinstance(node.func, ast.Name):
            return node.func.id in self.own or node.func.id in _ACTING
        name = getattr(node.func, "attr", "")
        return not name or name in self.methods or name in _CHANGING
