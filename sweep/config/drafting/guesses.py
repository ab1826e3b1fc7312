"""What a script's names are likely to hold, going by their spelling in any of its scopes."""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator

from sweep.rules.script.names import assignments, last_name
from sweep.rules.syntax import scopes

LEAST_LOOP = 100

_NUMERIC_CALLS = {"sum", "len", "round", "int", "float", "abs", "mean", "median", "average"}
_NUMERIC_CALLS |= {"count", "std", "stdev", "randint", "randrange", "random"}
_ZERO = ast.Constant(0)


class Guesses:
    """`values` has all that is assigned or passed to each name, and `items` what is put in it."""

    def __init__(self, tree: ast.Module) -> None:
        self.functions = {x.name: x for x in ast.walk(tree) if isinstance(x, ast.FunctionDef)}
        self.functions |= {
            cls.name: node
            for cls in ast.walk(tree)
            if isinstance(cls, ast.ClassDef)
            for node in cls.body
            if isinstance(node, ast.FunctionDef) and node.name == "__init__"
        }
        self.values: dict[str, list[ast.expr]] = defaultdict(list)
        self.items: dict[str, list[ast.expr]] = defaultdict(list)
        for target, value in assignments(tree):
            self._note(target, value)
        for node in ast.walk(tree):
            for name, value in self.arguments(node).items():
                self.values[name].append(value)
            match node:
                case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [start, _, *_])):
                    self.values[name].append(start)
                case ast.For(ast.Name(name), ast.List(options) | ast.Tuple(options)):
                    self.values[name] += options
                case ast.Call(ast.Attribute(holder, "append"), [item]):
                    self.items[last_name(holder)].append(item)
                case ast.Call(
                    ast.Attribute(_, "add_argument"), [*_, ast.Constant(str(flag))], words
                ):
                    defaults = (word.value for word in words if word.arg == "default")
                    self.values[flag.lstrip("-").replace("-", "_")] += defaults
        self.values.pop("", None)

    def _note(self, target: ast.expr, value: ast.expr) -> None:
        self.values[name := last_name(target)].append(value)
        match target, value:
            case ast.Tuple(names), ast.Call() if function := self.called(value):
                for row in (x for x in returns(function) if isinstance(x, ast.Tuple)):
                    for one, part in zip(names, row.elts, strict=False):
                        self.values[last_name(one)].append(part)
            case ast.Subscript(holder), _:
                self.items[last_name(holder)].append(value)
            case _, ast.List(items) | ast.Dict(_, items) | ast.BinOp(ast.List(items)):
                self.items[name] += items
            case _, ast.ListComp(item) | ast.DictComp(_, item):
                self.items[name].append(item)
            case _, ast.Call(made) if last_name(made) in ("Counter", "fromkeys"):
                self.items[name] += value.args[1:] or [_ZERO]
            case _, ast.Call(_, [ast.Name("int" | "float")]):  # a defaultdict
                self.items[name].append(_ZERO)

    def called(self, node: ast.AST) -> ast.FunctionDef | None:
        return self.functions.get(last_name(node.func)) if isinstance(node, ast.Call) else None

    def arguments(self, call: ast.AST) -> dict[str, ast.expr]:
        """By parameter, with the defaults, if it calls a function of the script's."""
        if not (isinstance(call, ast.Call) and (function := self.called(call))):
            return {}
        args = function.args
        params = [x.arg for x in (*args.posonlyargs, *args.args) if x.arg not in ("self", "cls")]
        found = dict(zip(params[::-1], args.defaults[::-1], strict=False))
        found |= zip(params, call.args, strict=False)
        return found | {word.arg: word.value for word in call.keywords if word.arg}

    def kind(self, *nodes: ast.expr, seen: frozenset[str] = frozenset()) -> str:
        """Either "number" or "flag", or "" if any of them may be neither."""
        kinds = {self._kind(node, seen) for node in nodes}
        return min(kinds) if len(kinds) == 1 or "" in kinds else "number" * bool(kinds)

    def _kind(self, node: ast.expr, seen: frozenset[str]) -> str:
        match node:
            case ast.Constant(bool()) | ast.Compare() | ast.UnaryOp(ast.Not()):
                return "flag"
            case ast.Call(ast.Name("bool" | "any" | "all")):
                return "flag"
            case ast.Constant(int() | float()) | ast.BinOp(op=ast.FloorDiv() | ast.Sub()):
                return "number"
            case ast.BinOp(_, ast.Div(), right):  # or else it is a path
                return "number" * (not isinstance(getattr(right, "value", 0), str))
            case ast.BinOp(ast.List() | ast.Constant(str())):
                return ""
            case ast.BinOp(left, _, right):
                return "number" * any(self._kind(side, seen) for side in (left, right))
            case ast.IfExp(_, one, other):
                return self.kind(one, other, seen=seen)
            case ast.Call(ast.Name("min" | "max"), [_, _, *_] as options, []):
                return self.kind(*options, seen=seen)
            case ast.Call(named) if function := self.called(node):
                name, options = f"{last_name(named)}()", returns(function)
            case ast.Call(named):
                return "number" * (last_name(named) in _NUMERIC_CALLS)
            case ast.Subscript(holder, place) if not isinstance(place, ast.Slice):
                calls = filter(None, map(self.called, self.values[last_name(holder)]))
                holders = holder, *(x for function in calls for x in returns(function))
                name = f"{last_name(holder)}[]"
                options = [item for x in holders for item in self.items[last_name(x)]]
            case _:
                name, options = last_name(node), self.values[last_name(node)]
        # A name that comes round again is counted up, as in `wins = wins + 1`.
        return "number" if name in seen else self.kind(*options, seen=seen | {name})

    def sources(self, node: ast.expr) -> Iterator[ast.AST]:
        """Its parts, and then those of the values of its names."""
        nodes, seen = list(ast.walk(node)), set[str]()
        for part in nodes:
            yield part
            if (name := last_name(part)) not in seen:
                seen.add(name)
                nodes += (x for value in self.values[name] for x in ast.walk(value))

    def passes(self, loop: ast.AST) -> int:
        """The largest number that may bound this loop, 0 if none is known, or -1 for no count."""
        match loop:
            case ast.While(ast.Compare(_, [ast.Lt() | ast.LtE()], [ast.Name() as over])):
                pass
            case ast.For(_, over) | ast.comprehension(_, over) if "range(" in ast.unparse(over):
                pass
            case _:
                return -1
        return int(max(0, *(number(part) or 0 for part in self.sources(over))))


def returns(function: ast.FunctionDef) -> list[ast.expr]:
    found = (node for node in scopes.own_nodes(function.body) if isinstance(node, ast.Return))
    return [node.value for node in sorted(found, key=lambda node: node.lineno) if node.value]


def number(node: ast.AST) -> float | None:
    """The value of a number as it is commonly written: `-1`, `10**6`, `int(1e5)`."""
    match node:
        case ast.Constant(int() | float() as value) if type(value) is not bool:
            return value if abs(value) < math.inf else None
        case ast.UnaryOp(ast.USub(), inner) if (found := number(inner)) is not None:
            return -found
        case ast.Call(ast.Name("int"), [inner]) if (found := number(inner)) is not None:
            return int(found)
        case ast.BinOp(ast.Constant(10), ast.Pow(), ast.Constant(int(power))) if power < 16:
            return int(10**power)
        case ast.IfExp(test, _, default) if "argv" in ast.unparse(test):
            return number(default)
    return None


def is_asked(node: ast.AST) -> bool:
    """Whether someone must type this in."""
    return any(last_name(getattr(x, "func", node)) == "input" for x in ast.walk(node))
