"""Drafts a config for a script, from a reading of it alone. The designer checks its guesses."""

import ast
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sweep.config.sections.records import RESERVED
from sweep.config.yaml.scalars import quoted
from sweep.model.models import Limits
from sweep.rules.syntax import scopes

# A draft's run plays about this many games, and allows each so many steps.
GAMES = {"rules": 1_000_000, "python": 100_000}
STEPS_A_GAME = 5_000
LEAST_LOOP, LEAST_TRIALS, MOST_TRIALS = 100, 10, 10_000

_NUMERIC_CALLS = {"sum", "len", "round", "int", "float", "abs", "mean", "median"}
_NUMERIC_CALLS |= {"randint", "randrange", "random"}


class Result(NamedTuple):
    name: str
    kind: str
    value: str = ""


class Draft:
    """`values` has all that is ever assigned or passed to each name, in any scope."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree, self.functions = tree, scopes.definitions(tree)
        self.values: dict[str, list[ast.expr]] = defaultdict(list)
        self.items: dict[str, list[ast.expr]] = defaultdict(list)
        for node in ast.walk(tree):
            self._note(node)
        self.constants = dict(self._constants())
        self.trial = ""
        self.results = list(self._results_of(tree.body))
        if not self.results:
            self.results = next(filter(None, map(self._played, self._repeated_calls())), [])
        for name, function in self.functions.items() if not self.results else ():
            self.results += self._results_of(function.body, f"{name}.")

    def text(self, key: str, file: str) -> str:
        """`key` is `rules` or `python`."""
        lines = ["model:", f"  {key}: {quoted(file)}"]
        lines += [f"  trial: {quoted(self.trial)}"] * bool(self.trial)
        lines.append("  record:  # likely results; keep those that you want")
        for name, kind, value in {one.name: one for one in self.results}.values():
            shape = f"{{kind: {kind}, value: {quoted(value)}}}" if value else kind
            lines.append(f"    {name}: {shape}")
        lines += ["    result: number  # name a variable of the script's"] * (not self.results)
        if self.constants:
            lines.append("constants:  # to sweep one, move it under `dials:` and list its values")
            lines += (f"  {name}: {value!r}" for name, value in self.constants.items())
        games = 1 if self.trial else self._longest_loop()
        lines.append(f"trials: {min(max(GAMES[key] // games, LEAST_TRIALS), MOST_TRIALS)}")
        if games > 1:
            lines[-1] += f"  # each runs the whole script, with its loop of {games:,}"
        if key == "rules" and games * STEPS_A_GAME > Limits.steps:
            lines.append(f"limits: {{steps: {games * STEPS_A_GAME}}}")
        return "\n".join(lines) + "\n"

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    pairs = zip(_parts(target), _parts(value), strict=False)
                    for left, right in pairs if len(_parts(target)) > 1 else [(target, value)]:
                        self.values[getattr(left, "id", "")].append(right)
            case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                self.values[name].append(value)
            case ast.Call(ast.Attribute(ast.Name(name), "append"), [item]):
                self.items[name].append(item)
            case ast.Call(ast.Name(name)) if name in self.functions:
                for param, value in self._arguments(node).items():
                    self.values[param].append(value)

    def _arguments(self, call: ast.Call) -> dict[str, ast.expr]:
        args = self.functions[getattr(call.func, "id", "")].args
        params = [arg.arg for arg in (*args.posonlyargs, *args.args)]
        found = dict(zip(params[::-1], args.defaults[::-1], strict=False))
        found |= zip(params, call.args, strict=False)
        return found | {word.arg: word.value for word in call.keywords if word.arg}

    def _constants(self) -> Iterator[tuple[str, float]]:
        """The numbers at its top that it reads, and never sets again. One that is typed in is 1."""
        names = [node for node in ast.walk(self.tree) if isinstance(node, ast.Name)]
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        tops = (node for node in scopes.own_nodes(self.tree.body) if isinstance(node, ast.Name))
        stores = Counter(node.id for node in tops if isinstance(node.ctx, ast.Store))
        read -= {n for x in ast.walk(self.tree) if isinstance(x, ast.Global) for n in x.names}
        for node in self.tree.body:
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                for left, right in zip(_parts(target), _parts(node.value), strict=False):
                    name, number = getattr(left, "id", "_"), _number(right)
                    if ast.unparse(right).startswith(("int(input(", "float(input(")):
                        number = 1
                    whole = len(_parts(target)) == len(_parts(node.value))
                    if whole and number is not None and name[0] != "_":
                        yield from [(name, number)] * (stores[name] == 1 and name in read)

    def _kind(self, node: ast.expr, seen: frozenset[str] = frozenset()) -> str:
        """Either "number" or "flag", or "" if it may be neither."""
        options: list[ast.expr] = []
        match node:
            case ast.Constant(bool()) | ast.Compare() | ast.UnaryOp(ast.Not()):
                return "flag"
            case ast.Constant(int() | float()) | ast.BinOp(op=ast.Div() | ast.FloorDiv()):
                return "number"
            case ast.Call(ast.Name(name)) if name in self.functions:
                options = [] if name in seen else _returns(self.functions[name])
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _NUMERIC_CALLS:
                return "number"
            case ast.BinOp(left, _, right):
                return "number" * all(self._kind(side, seen) for side in (left, right))
            case ast.Name(name):
                if name in seen:
                    return "number"  # as in `wins = wins + 1`
                options = self.values[name]
            case _:
                return ""
        kinds = {self._kind(option, seen | {name}) for option in options}
        return min(kinds) if len(kinds) == 1 or "" in kinds else "number" * bool(kinds)

    def _results_of(self, body: list[ast.stmt], prefix: str = "") -> Iterator[Result]:
        """The numbers that it sets outside its loops and then changes or prints, or lists."""
        nodes, outer = list(scopes.own_nodes(body)), _outside_loops(body)
        prints = [node for node in nodes if scopes.is_print(node)]
        if prefix and not prints:
            return
        names = sorted((x for x in nodes if isinstance(x, ast.Name)), key=lambda x: x.lineno)
        stores = Counter(x.id for x in names if isinstance(x.ctx, ast.Store))
        printed = {x.id for node in prints for x in ast.walk(node) if isinstance(x, ast.Name)}
        for name in stores:
            if name not in outer or name in self.constants or name[0] == "_":
                continue
            own, label = prefix + name, name + "_value" * (name in RESERVED)
            fixed = stores[name] == 1 and all(_number(x) is not None for x in self.values[name])
            if (kind := self._kind(ast.Name(name))) and not fixed:
                if stores[name] > 1 or name in printed or not prints:
                    yield Result(label, kind, own * (own != label))
            elif self.items[name] and all(map(self._kind, self.items[name])):
                yield Result(label, "number", f"sum({own}) / len({own})")
        for node in (x for one in prints for x in ast.walk(one) if isinstance(x, ast.Subscript)):
            name, place = getattr(node.value, "id", ""), _number(node.slice)
            if name in outer and place is not None:
                label = f"{name}_{'last' if place == -1 else abs(place)}"
                yield Result(label, "number", f"{prefix}{name}[{place}]")

    def _repeated_calls(self) -> Iterator[ast.Call]:
        """The calls of its own functions in a loop of many passes, outermost first."""
        for loop in ast.walk(self.tree):
            if isinstance(loop, (ast.For, *scopes.COMPREHENSIONS)):
                over = loop.iter if isinstance(loop, ast.For) else loop.generators[0].iter
                if "range(" in ast.unparse(over) and not 0 < self._passes(over) < LEAST_LOOP:
                    calls = (node for node in ast.walk(loop) if isinstance(node, ast.Call))
                    yield from (x for x in calls if getattr(x.func, "id", "") in self.functions)

    def _played(self, call: ast.Call) -> list[Result]:
        """What this call gives. If there is anything, it becomes the `trial`."""
        function = self.functions[getattr(call.func, "id", "")]
        last = next(reversed(_returns(function)), None)
        targets, results = "result", [Result("result", self._kind(call))]
        if isinstance(last, ast.Tuple):
            names = [getattr(x, "id", f"result_{n}") for n, x in enumerate(last.elts)]
            targets, results = ", ".join(names), [*map(Result, names, map(self._kind, last.elts))]
        elif isinstance(last, (ast.Dict, ast.Name)) and not results[0].kind:
            results = [Result(k, self._kind(x), f"result[{k!r}]") for k, x in _entries(function)]
        results = [one for one in results if one.kind and len(function.body) > 1]  # no mere die
        if results:
            passed = []
            for param, value in self._arguments(call).items():
                numbers = (_number(one) for one in (value, *self.values[ast.unparse(value)]))
                if isinstance(value, ast.Constant) and _number(value) is None:
                    passed.append(f"{param}={value.value!r}")
                elif (
                    ast.unparse(value)
                    in {*self.constants, *scopes.bound_in(self.tree.body)} - self._guarded()
                ):
                    passed.append(f"{param}={ast.unparse(value)}")
                else:
                    self.constants[param] = next((x for x in numbers if x is not None), 1)
                    passed.append(f"{param}={param}")
            self.trial = f"{targets} = {function.name}({', '.join(passed)})"
        return results

    def _guarded(self) -> set[str]:
        return scopes.bound_in(node for node in self.tree.body if isinstance(node, ast.If))

    def _passes(self, over: ast.expr) -> int:
        """The largest number that may stand in this `range`, or 0."""
        nodes, seen = list(ast.walk(over)), set[str]()
        for node in nodes:
            if isinstance(node, ast.Name) and node.id not in seen:
                seen.add(node.id)
                nodes += self.values[node.id]
        return int(max((_number(node) or 0 for node in nodes), default=0))

    def _longest_loop(self) -> int:
        calls = (node for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        passes = (self._passes(x) for x in calls if getattr(x.func, "id", "").endswith("range"))
        return max((count for count in passes if count >= LEAST_LOOP), default=1)


def _parts(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _returns(function: ast.FunctionDef) -> list[ast.expr]:
    found = (node for node in scopes.own_nodes(function.body) if isinstance(node, ast.Return))
    return [node.value for node in sorted(found, key=lambda node: node.lineno) if node.value]


def _entries(function: ast.FunctionDef) -> Iterator[tuple[str, ast.expr]]:
    """Those of the dict that it may return."""
    for node in scopes.own_nodes(function.body):
        match node:
            case ast.Return(ast.Dict(keys, values)):
                pairs = list(zip(keys, values, strict=True))
            case ast.Assign([ast.Subscript(ast.Name(name), key)], value):
                pairs = [(key, value)] * (name in map(ast.unparse, _returns(function)))
            case _:
                continue
        for word, value in pairs:
            if isinstance(word, ast.Constant) and str(word.value).isidentifier():
                yield str(word.value), value


def _outside_loops(body: list[ast.stmt]) -> set[str]:
    """The variables that it sets other than within a loop."""
    found = scopes.bound_in(x for x in body if isinstance(x, (ast.Assign, ast.AnnAssign)))
    return found.union(*(_outside_loops(x.body) for x in body if isinstance(x, (ast.If, ast.With))))


def _number(node: ast.AST) -> float | None:
    """The value of a number as it is commonly written: `-1`, `10**6`, `int(1e5)`."""
    match node:
        case ast.Constant(int() | float() as value) if type(value) is not bool:
            return value if abs(value) < math.inf else None
        case ast.UnaryOp(ast.USub(), inner) if (number := _number(inner)) is not None:
            return -number
        case ast.Call(ast.Name("int"), [inner]) if (number := _number(inner)) is not None:
            return int(number)
        case ast.BinOp(ast.Constant(10), ast.Pow(), ast.Constant(int(power))) if power < 16:
            return int(10**power)
    return None
