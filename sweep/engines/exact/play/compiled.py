"""Runs `kernels.py` on NumPy arrays: as machine code, or on CPython for a small graph.

The native engine's library has only words, and can't be run as Python. These loops have floats,
and must also work where LLVM doesn't, so they have a small translator of their own.
"""

import ast
import inspect
import struct
from collections.abc import Callable, Mapping
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.engines.exact.play import kernels
from sweep.engines.interface import Declined

# With fewer edges than this, CPython is done before LLVM would be.
WORTH_COMPILING = 3_000
PATIENCE = 100_000  # unless it has to follow more edges than this
WORTH_OPTIMISING = 500_000
ENTRIES = kernels.solve, kernels.count_visits

_TYPES = {"int": "i64", "float": "double", kernels.Graph.__name__: "ptr"}
_TYPES |= {"Ints": "i32", "Longs": "i64", "Floats": "double"}
_FIELDS = {
    name.target.id: (at, _TYPES[ast.unparse(name.annotation)])
    for at, name in enumerate(
        node
        for node in ast.walk(ast.parse(inspect.getsource(kernels.Graph)))
        if isinstance(node, ast.AnnAssign)
    )
    if isinstance(name.target, ast.Name)
}
# For whole numbers and for floats. `//` is only used on numbers that aren't negative.
_OPERATIONS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Add: ("add", "fadd"),
    ast.Sub: ("sub", "fsub"),
    ast.Mult: ("mul", "fmul"),
    ast.Div: ("", "fdiv"),
    ast.FloorDiv: ("sdiv", ""),
    ast.Eq: ("icmp eq", "fcmp oeq"),
    ast.NotEq: ("icmp ne", "fcmp une"),
    ast.Lt: ("icmp slt", "fcmp olt"),
    ast.LtE: ("icmp sle", "fcmp ole"),
    ast.Gt: ("icmp sgt", "fcmp ogt"),
    ast.GtE: ("icmp sge", "fcmp oge"),
}

Value = tuple[str, str]  # a type, and a register or a constant


def run(kernel: Callable[[kernels.Graph], int], graph: kernels.Graph) -> int:
    arrays: list[NDArray[Any]] = [getattr(graph, name) for name in _FIELDS]
    edges = len(graph.targets)
    if edges < WORTH_COMPILING:
        trial = kernels.Graph(*(array.copy().data for array in arrays))
        trial.counts[3] = min(PATIENCE, graph.counts[3])
        if (status := kernel(trial)) != kernels.TOO_SLOW:
            trial.counts[3] += int(graph.counts[3] - min(PATIENCE, graph.counts[3]))
            for name, array in zip(_FIELDS, arrays, strict=True):
                array[:] = getattr(trial, name)
            return status
    if code := _machine_code(edges < WORTH_OPTIMISING):
        table = np.array([*(a.ctypes.data for a in arrays), ENTRIES.index(kernel)], np.uint64)
        return int(code.run(table.ctypes.data))
    return kernel(kernels.Graph(*(array.data for array in arrays)))


@cache
def _machine_code(quickly: bool) -> Any:
    from sweep.engines.native.jit import machine_code

    tree = ast.parse(inspect.getsource(kernels))
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    first, second = (entry.__name__ for entry in ENTRIES)
    entry = f"""define i64 @entry(ptr %g) nounwind {{
        %at = getelementptr i64, ptr %g, i64 {len(_FIELDS)}
        %which = load i1, ptr %at
        %kernel = select i1 %which, ptr @{second}, ptr @{first}
        %status = call i64 %kernel(ptr %g)
        ret i64 %status
    }}"""
    texts = [_Function(node, functions).text for node in functions.values()]
    try:
        return machine_code("\n".join([entry, *texts]), "entry", quickly)
    except Declined:
        return None


class _Function:
    """One function as LLVM text. A variable has the type of the first value that it is given."""

    def __init__(self, node: ast.FunctionDef, functions: Mapping[str, ast.FunctionDef]) -> None:
        self.functions, self.numbers = functions, count()
        self.lines: list[str] = []
        self.slots: dict[str, str] = {}
        self.loops: list[tuple[str, str]] = []  # where `continue` and `break` go
        params = [(_type(arg.annotation), f"%{arg.arg}") for arg in node.args.args]
        for arg, param in zip(node.args.args[1:], params[1:], strict=True):
            self.store(ast.Name(arg.arg), param)
        self.block(node.body)
        listed = ", ".join(map(" ".join, params))
        head = f"define internal {_type(node.returns)} @{node.name}({listed}) nounwind {{"
        slots = [f"%slot.{name} = alloca {kind}" for name, kind in self.slots.items()]
        self.text = "\n".join([head, *slots, *self.lines, "unreachable }"])

    def emit(self, kind: str, instruction: str) -> Value:
        self.lines.append(f"%r{(number := next(self.numbers))} = {instruction}")
        return kind, f"%r{number}"

    def labels(self, n: int) -> list[str]:
        return [f"b{next(self.numbers)}" for _ in range(n)]

    def jump(self, to: str, then: str = "") -> None:
        self.lines += [f"br label %{to}", f"{then or self.labels(1)[0]}:"]

    def block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            self.statement(node)

    def statement(self, node: ast.stmt) -> None:
        yes, no, end = self.labels(3)
        match node:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign([target], value):
                self.store(target, self.value(value))
            case ast.AugAssign(target, op, value):
                self.store(target, self.operate(op, self.value(target), self.value(value)))
            case ast.Return(ast.expr() as value):
                self.lines += [f"ret {' '.join(self.value(value))}", f"{end}:"]
            case ast.Continue() | ast.Break():
                self.jump(self.loops[-1][isinstance(node, ast.Break)])
            case ast.If(test, body, orelse):
                self.test(test, yes, no)
                self.block(body)
                self.jump(end, no)
                self.block(orelse)
                self.jump(end, end)
            case ast.While(test, body):
                self.jump(no, no)
                self.test(test, yes, end)
                self.loops.append((no, end))
                self.block(body)
                self.jump(self.loops.pop()[0], end)
            case ast.For(target, ast.Call(ast.Name("range"), [start, stop]), body):
                self.store(ast.Name(yes), self.value(start))
                self.store(ast.Name(end), self.value(stop))
                loop: Any = ast.parse(
                    f"while {yes} < {end}: {ast.unparse(target)} = {yes}; {yes} += 1"
                )
                loop.body[0].body += body
                self.block(loop.body)
            case _:
                raise NotImplementedError(ast.unparse(node))

    def test(self, node: ast.expr, yes: str, no: str, then: str = "") -> None:
        """Branch, and go on at the label `then`, which is `yes` unless it is given."""
        if isinstance(node, ast.BoolOp):
            for part in node.values[:-1]:
                (more,) = self.labels(1)
                self.test(
                    part, *((more, no) if isinstance(node.op, ast.And) else (yes, more)), more
                )
            self.test(node.values[-1], yes, no, then)
        else:
            flag = self.value(node)[1]
            self.lines += [f"br i1 {flag}, label %{yes}, label %{no}", f"{then or yes}:"]

    def address(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name):
                return self.slots[name], f"%slot.{name}"
            case ast.Subscript(ast.Attribute(_, field), index):
                at, kind = _FIELDS[field]
                _, entry = self.emit("ptr", f"getelementptr ptr, ptr %g, i64 {at}")
                _, array = self.emit("ptr", f"load ptr, ptr {entry}, !invariant.load !{{}}")
                return self.emit(
                    kind, f"getelementptr {kind}, ptr {array}, i64 {self.value(index)[1]}"
                )
        raise NotImplementedError(ast.unparse(node))

    def store(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.slots.setdefault(target.id, value[0])
        kind, address = self.address(target)
        value = self.emit(kind, f"trunc i64 {value[1]} to i32") if kind == "i32" else value
        self.lines.append(f"store {kind} {value[1]}, ptr {address}")

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(number):
                return _constant(number)
            case ast.Name("g"):
                return "ptr", "%g"
            case ast.Name(name) if name not in self.slots:
                return _constant(getattr(kernels, name))
            case ast.UnaryOp(ast.USub(), inner):
                return self.operate(ast.Mult(), _constant(-1), self.value(inner))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.operate(op, self.value(left), self.value(right))
            case ast.BoolOp():
                result = ast.Name(self.labels(1)[0])
                ways = ([ast.Assign([result], ast.Constant(truth))] for truth in (True, False))
                self.statement(ast.If(node, *ways))  # type: ignore[arg-type]
                return self.value(result)
            case ast.Call(ast.Name(name), args):
                return self.call(name, [self.value(arg) for arg in args])
        kind, address = self.address(node)
        loaded = self.emit(kind, f"load {kind}, ptr {address}")
        return self.emit("i64", f"sext i32 {loaded[1]} to i64") if kind == "i32" else loaded

    def call(self, name: str, args: list[Value]) -> Value:
        if name == "float":
            return args[0]
        if name in self.functions:
            kind = _type(self.functions[name].returns)
            return self.emit(kind, f"call {kind} @{name}({', '.join(map(' '.join, args))})")
        a, b = (
            (args[0], self.operate(ast.Mult(), _constant(-1), args[0])) if name == "abs" else args
        )
        _, second = self.operate({"min": ast.Lt, "max": ast.Gt, "abs": ast.Gt}[name](), b, a)
        return self.emit(a[0], f"select i1 {second}, {' '.join(b)}, {' '.join(a)}")

    def operate(self, op: ast.AST, a: Value, b: Value) -> Value:
        if a[0] != b[0]:
            a, b = (
                self.emit("double", f"sitofp i64 {x[1]} to double") if x[0] == "i64" else x
                for x in (a, b)
            )
        instruction = f"{_OPERATIONS[type(op)][a[0] == 'double']} {a[0]} {a[1]}, {b[1]}"
        return self.emit("i1" if isinstance(op, ast.cmpop) else a[0], instruction)


def _type(annotation: ast.expr | None) -> str:
    assert isinstance(annotation, ast.Name)
    return _TYPES[annotation.id]


def _constant(number: object) -> Value:
    if isinstance(number, float):
        return "double", f"0x{struct.pack('>d', number).hex().upper()}"
    return ("i1" if isinstance(number, bool) else "i64"), str(number).lower()
