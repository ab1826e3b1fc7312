"""Which values are *unknown*: those of a call that is skipped, and all that they flow into."""

import ast
from collections.abc import Collection, Hashable

from sweep.rules.script.names import ScriptNames, owner, scoped
from sweep.rules.syntax import scopes
from sweep.rules.syntax.subset import SEEDING, is_special

# Short of a `shuffle`, none of these changes a value of the script's own.
SKIPPED = (
    *("logging", "warnings", "pprint", "tabulate", "colorama", "termcolor", "tqdm", "uuid"),
    *("traceback", "sys.exc_info"),
    *("time", "datetime", "timeit.default_timer", "matplotlib", "seaborn", "pylab", "plotly"),
    *("numpy", "scipy.stats", "pandas", "json.dump", "json.dumps", "csv.writer", "csv.DictWriter"),
    *("pathlib", "os.path", "os.makedirs", "os.mkdir", "os.getcwd", "os.system", "os.name"),
    *("sys.stdout", "sys.stderr", "sys.path", "sys.setrecursionlimit"),
)
ARRAYS = "numpy", "pandas"  # which may hold the game's own instances

Refusal = tuple[ast.AST, str]  # where a result is needed, and what gave it


class Unknowns:
    """Which expressions are unknown. A key is a global's name, `.attribute`, or a local's place.

    The keys in `shared` may hold a container that the game holds too.
    """

    def __init__(
        self,
        tree: ast.Module,
        unknown: dict[Hashable, Refusal],
        shared: set[Hashable],
        wanted: Collection[str],
    ) -> None:
        self.names, self.around = ScriptNames(tree), dict(scoped(tree))
        self.unknown, self.shared = unknown, shared
        self.refusals: list[Refusal] = []
        self.loops: dict[ast.AST, ast.For] = {}
        self.loops = self.private_to_loops(wanted)
        self.functions: dict[Hashable, list[ast.FunctionDef]] = {}
        for node, around in self.around.items():
            if isinstance(node, ast.FunctionDef):
                key = self.key(node)
                if node.name == "__init__" and around:
                    self.functions.setdefault(self.key(around[-1][0]), []).append(node)
                self.functions.setdefault(key, []).append(node)

    def private_to_loops(self, wanted: Collection[str]) -> dict[ast.AST, ast.For]:
        """The loop of each name that is used only in loops that set it, such as `i`."""
        loops: dict[ast.AST, ast.For] = {}
        for loop in (node for node in self.around if isinstance(node, ast.For)):
            own = {self.key(x) for x in ast.walk(loop.target) if isinstance(x, ast.Name)}
            for node in scopes.own_nodes([loop.target, *loop.body]):
                if isinstance(node, ast.Name) and self.key(node) in own:
                    loops.setdefault(node, loop)
        others = (x for x in self.around if isinstance(x, ast.Name) and x not in loops)
        public = {*wanted, *map(self.key, others)}
        return {node: loop for node, loop in loops.items() if self.key(node) not in public}

    def key(self, node: ast.AST) -> Hashable:
        if isinstance(node, ast.Attribute):
            return f".{node.attr}"
        name = getattr(node, "id", None) or getattr(node, "name", "")
        scope = self.loops.get(node) or owner(name, self.around.get(node, ()))
        return f".{name}" if isinstance(scope, ast.ClassDef) else local_key(scope, name)

    def source(self, node: ast.AST) -> str:
        """What makes this expression unknown, or ""."""
        if path := self.names.path(node):
            skipped = any(f"{path}.".startswith(f"{start}.") for start in SKIPPED)
            if not owner(_root(node), self.around.get(node, ())):
                return path.partition(".")[0] if skipped and ".random" not in path else ""
        match node:
            case ast.Name(name) if self.key(node) == name and is_special(name):
                return name
            case ast.Name() | ast.Attribute() if self.key(node) in self.unknown:
                return self.unknown[self.key(node)][1]
            case ast.Call(ast.Name("open" | "input" as name)) if name not in self.names.own:
                modes = [*node.args[1:2], *(x.value for x in node.keywords if x.arg == "mode")]
                writes = any(str(getattr(x, "value", ""))[:1] in ("w", "a", "x") for x in modes)
                return name if writes or name == "input" else ""
            case ast.Call(function) if (
                scopes.is_print(node) or self.seeds(node) or self.callees(node)
            ):
                return self.source(function)
        return next(filter(None, map(self.source, ast.iter_child_nodes(node))), "")

    def seeds(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and self.names.path(node.func) in SEEDING

    def callees(self, node: ast.AST) -> list[ast.FunctionDef]:
        """The script's functions that this may call, with arguments that can be told apart."""
        if not isinstance(node, ast.Call) or not isinstance(node.func, (ast.Name, ast.Attribute)):
            return []
        holder = getattr(node.func, "value", None)
        if holder and (self.names.path(holder) or self.source(holder)):
            return []
        unpacks = any(isinstance(x, ast.Starred) for x in node.args)
        return [] if unpacks else self.functions.get(self.key(node.func), [])

    def give(self, target: ast.AST | Hashable, value: ast.AST | None, source: str) -> None:
        """Note that a target, or a key, gets this value or a part of it."""
        match target:
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self.give(part, value, source)
            case ast.Starred(inner):
                self.give(inner, value, source)
            case ast.Subscript(items, index):
                if source := source or self.source(index) or self.source(items):
                    self.change(items, source)
            case ast.Attribute(holder) if held := self.source(holder):
                self.change(holder, held)
                if held in ARRAYS:
                    self.unknown.setdefault(self.key(target), (target, held))
            case _:
                key = self.key(target) if isinstance(target, ast.AST) else target
                if value and self.is_shared(value):
                    self.shared.add(key)
                if source and value:
                    self.unknown.setdefault(key, (value, source))

    def change(self, items: ast.expr, source: str) -> None:
        """Note that a change of this container is skipped, so nothing else may hold it."""
        while isinstance(items, ast.Subscript):
            items = items.value
        if self.is_shared(items, by_key=True):
            self.refusals.append((items, source))
        elif not self.source(items):
            self.unknown[self.key(items)] = items, source

    def is_shared(self, node: ast.AST, by_key: bool = False) -> bool:
        """Whether this may give, or hold, a container of the game's."""
        match node:
            case ast.Name() | ast.Attribute() if self.key(node) in self.unknown or (
                by_key and not self.source(node)
            ):
                return self.key(node) in self.shared
            case ast.Name():
                return not self.source(node) and node.id in self.names.own
            case ast.Attribute(inner) | ast.Subscript(inner):
                return self.is_shared(inner)
            case ast.Call(function) if self.callees(node):
                return True
            case ast.Call(function) if self.source(function):
                return self.is_shared(function)
            case ast.BinOp(left, ast.Mult() | ast.Sub() | ast.Div()):
                return self.is_shared(left)
            case ast.ListComp(item) | ast.DictComp(_, item):
                return self.is_shared(item)
            case ast.JoinedStr():
                return False
        return any(map(self.is_shared, ast.iter_child_nodes(node)))


def _root(node: ast.AST) -> str:
    return _root(node.value) if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def local_key(scope: ast.AST | None, name: str) -> Hashable:
    """It is the same in each copy of the tree."""
    return (
        (scope.lineno, scope.col_offset, name) if isinstance(scope, (ast.stmt, ast.expr)) else name
    )
