"""Estimates the work that a statement does, through its loops and the model's own functions."""

import ast
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from sweep.rules.syntax.scopes import own_nodes

# What draws at random in `random`, NumPy and SciPy.
DRAWS = frozenset(
    {"random", "randint", "randrange", "choice", "choices", "sample", "shuffle", "uniform"}
    | {"gauss", "normalvariate", "triangular", "expovariate", "betavariate", "getrandbits"}
    | {"rand", "randn", "integers", "permutation", "normal", "binomial", "poisson", "rvs"}
)
_RANDOM_MODULES = ("random", "secrets", "numpy.random")
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

Known = Mapping[str, ast.expr]


@dataclass(frozen=True)
class Work:
    """Least counts. `open_ended` says that games are played in a loop of unknown length."""

    games: float = 0
    draws: float = 0
    passes: float = 0
    open_ended: bool = False

    def repeated(self, times: float | None) -> "Work":
        if times is None:
            return Work(self.games, self.draws, self.passes, self.games > 0)
        games, draws, passes = (n and times and n * times for n in self.counts)
        return Work(games, draws, passes + times, self.open_ended)

    @property
    def counts(self) -> tuple[float, float, float]:
        return self.games, self.draws, self.passes


def total(parts: Iterable[Work]) -> Work:
    parts = list(parts)
    games, draws, passes = (sum(part.counts[at] for part in parts) for at in range(3))
    return Work(games, draws, passes, any(part.open_ended for part in parts))


def run_on_import(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """These statements, with a test of `__name__` replaced by the branch that an import takes."""
    for statement in body:
        if isinstance(statement, ast.If) and (is_main := _tests_main(statement.test)) is not None:
            yield from run_on_import(statement.orelse if is_main else statement.body)
        else:
            yield statement


def _tests_main(test: ast.expr) -> bool | None:
    """True if this holds only in a program's main module, and False if it holds anywhere else."""
    match test:
        case ast.BoolOp(ast.And(), parts) if any(map(_tests_main, parts)):
            return True
        case ast.Compare(_, [op]) if all(w in ast.unparse(test) for w in ("__name__", "__main__")):
            return isinstance(op, (ast.Eq, ast.In, ast.Is))
    return None


class Program:
    """A model's modules. Names are matched across all of them, which is near enough for advice."""

    def __init__(self, trees: Mapping[str, ast.Module], function: str) -> None:
        self.function = function
        self.modules = {PurePosixPath(file).stem for file in trees}
        self.definitions: dict[str, list[ast.FunctionDef | ast.ClassDef]] = defaultdict(list)
        self.methods: dict[str, list[ast.FunctionDef]] = defaultdict(list)
        self.random_names: set[str] = set()  # from `from random import ...`
        self.originals: dict[str, str] = {}  # from `import ... as ...`
        values, stores = {}, Counter[str]()
        for tree in trees.values():
            for node in own_nodes(tree.body):
                match node:
                    case ast.FunctionDef(name) | ast.ClassDef(name):
                        self.definitions[name].append(node)
                    case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                        ast.Name(name), _, ast.expr() as value
                    ):
                        values[name] = value
                    case ast.Name(name, ast.Store()):
                        stores[name] += 1
            for node in ast.walk(tree):
                self._add(node)
        self.constants = {name: value for name, value in values.items() if stores[name] == 1}
        self._calls: dict[tuple[ast.AST, str], Work] = {}

    def _add(self, node: ast.AST) -> None:
        match node:
            case ast.ClassDef(body=body):
                for method in (part for part in body if isinstance(part, ast.FunctionDef)):
                    self.methods[method.name].append(method)
            case ast.ImportFrom(module, names) if module in _RANDOM_MODULES:
                for alias in names:
                    self.random_names |= (
                        DRAWS if alias.name == "*" else {alias.asname or alias.name}
                    )
            case ast.alias(name, str(asname)):
                self.originals[asname] = name

    def work(self, node: ast.AST, known: Known) -> Work:
        """`known` holds the values of names, where they are plain."""
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                return Work()
            case ast.Assign(value=ast.GeneratorExp()):
                return Work()
            case ast.If(test, body, orelse):
                if _tests_main(test) is not None:
                    return self._all(run_on_import([node]), known)
                return self._all([test, *body, *orelse], known)
            case ast.For(_, items, body):
                times = None if _may_stop(body) else _length(items, known)
                return total([self.work(items, known), self._all(body, known).repeated(times)])
            case ast.While(test, body):
                endless = isinstance(test, ast.Constant) and test.value and not _may_stop(body)
                return self._all([test, *body], known).repeated(math.inf if endless else None)
            case ast.Call():
                return total(
                    [self._call(node, known), self._all(ast.iter_child_nodes(node), known)]
                )
        if isinstance(node, _COMPREHENSIONS):
            parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
            work = self._all(parts, known)
            for loop in reversed(node.generators):
                work = total([work, self._all(loop.ifs, known)]).repeated(_length(loop.iter, known))
                work = total([work, self.work(loop.iter, known)])
            return work
        return self._all(ast.iter_child_nodes(node), known)

    def _all(self, nodes: Iterable[ast.AST], known: Known) -> Work:
        return total(self.work(node, known) for node in nodes)

    def _call(self, call: ast.Call, known: Known) -> Work:
        match call.func:
            case ast.Name(name) if name in self.random_names and name not in self.definitions:
                return Work(draws=self.originals.get(name, name) in DRAWS)
            case ast.Name(name):
                name = self.originals.get(name, name)
            case ast.Attribute(ast.Name(owner), name) if (
                self.originals.get(owner, owner) in self.modules
            ):
                pass
            case ast.Attribute(owner, name):
                if name in DRAWS and (name not in self.methods or "random" in ast.unparse(owner)):
                    return Work(draws=1)
                only = self.methods.get(name, [])
                return self._body(only[0], call, known, 1) if len(only) == 1 else Work()
            case _:
                return Work()
        parts = [Work(games=name == self.function)]
        for found in self.definitions.get(name, [])[-1:]:
            if isinstance(found, ast.FunctionDef):
                parts.append(self._body(found, call, known, 0))
            else:
                starts = (m for m in self.methods.get("__init__", []) if m in found.body)
                parts += (self._body(method, call, known, 1) for method in starts)
        return total(parts)

    def _body(self, function: ast.FunctionDef, call: ast.Call, known: Known, skip: int) -> Work:
        """The work of one call. `skip` is 1 for a method, whose `self` is not in the call."""
        nodes = list(own_nodes(function.body))
        if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in nodes):
            return Work()
        names = [arg.arg for arg in (*function.args.posonlyargs, *function.args.args)]
        given = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
        given |= zip(names[skip:], call.args, strict=False)
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        numbers = {name: _number(value, known) for name, value in given.items()}
        key = function, repr(numbers)
        if key not in self._calls:
            # What a function does when it calls itself is not counted.
            if (function, "running") in self._calls:
                return Work()
            self._calls[function, "running"] = Work()
            stored = {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
            inside = {n: value for n, value in self.constants.items() if n not in names}
            inside |= {n: ast.Constant(value) for n, value in numbers.items() if value is not None}
            inside = {name: value for name, value in inside.items() if name not in stored}
            self._calls[key] = self._all(function.body, inside)
            del self._calls[function, "running"]
        return self._calls[key]


def _may_stop(body: list[ast.stmt]) -> bool:
    stops = (ast.Break, ast.Return, ast.Raise, ast.Try)
    return any(isinstance(node, stops) for node in own_nodes(body))


def _length(items: ast.expr, known: Known) -> float | None:
    match items:
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            return len(parts)
        case ast.Name(name) if name in known:
            return _length(known[name], _without(known, name))
        case ast.Call(ast.Name("range"), args, []) if 1 <= len(args) <= 3:
            numbers = [n for arg in args if (n := _number(arg, known)) is not None]
            if len(numbers) == len(args):
                start, stop, step = [*([0] if len(args) == 1 else []), *numbers, 1][:3]
                return max(0, (stop - start) / step) if step else None
    return None


def _number(node: ast.expr, known: Known) -> float | None:
    with suppress(ArithmeticError, ValueError):
        match node:
            case ast.Constant(int(value) | float(value)):
                return float(value)
            case ast.Name(name) if name in known:
                return _number(known[name], _without(known, name))
            case ast.Call(ast.Name("int"), [inner]):
                return _number(inner, known)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                sides = [_number(left, known), _number(right, known)]
                return None if None in sides else float(_OPERATORS[type(op)](*sides))
    return None


def _without(known: Known, name: str) -> Known:
    return {other: value for other, value in known.items() if other != name}
