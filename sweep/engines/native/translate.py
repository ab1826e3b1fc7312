"""Translates the library's functions to LLVM, each for the shapes that it is called with."""

import ast
import inspect
import operator
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from sweep.engines.native.ir import OFFSETS, TRAP, LlvmFunction, Ref
from sweep.engines.native.library.machine import Operation
from sweep.engines.native.words import ADDRESSED, INT, SLOT_FIELDS, KindMasks, signed, tag


class Operand(NamedTuple):
    ref: Ref
    shape: Any = KindMasks()  # or in a kernel, its type


_OPERATORS: dict[type[ast.AST], tuple[str, Callable[[int, int], int]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.FloorDiv: ("sdiv", operator.floordiv),
    ast.Mod: ("srem", operator.mod),
    ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_),
    ast.BitXor: ("xor", operator.xor),
    ast.LShift: ("shl", operator.lshift),
    ast.RShift: ("ashr", operator.rshift),
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("slt", operator.lt),
    ast.LtE: ("sle", operator.le),
    ast.Gt: ("sgt", operator.gt),
    ast.GtE: ("sge", operator.ge),
}


@cache
def _definitions(module: str) -> dict[str, ast.FunctionDef]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef:
    return _definitions(function.__module__)[function.__name__]


@cache
def sorts_of(function: Callable[..., Any]) -> list[str]:
    """Whether each parameter is "Boxed", "Static" or a "Word"."""
    node = definition_of(function)
    return [getattr(param.annotation, "id", "") for param in node.args.args]


class Library:
    """Writes calls of the library. `hooks` are the compiled rules, which the library calls.

    Most functions are written out where they are called. LLVM would get there too, but several
    times more slowly, and it would pass each trap up through a flag, not jump straight out.
    """

    def __init__(self) -> None:
        self.noinline: dict[str, LlvmFunction] = {}
        self.hooks: dict[str, LlvmFunction] = {}
        self.flags: dict[str, int] = {"any_unlike": 1}  # hooks that are constants

    def call(
        self,
        out: LlvmFunction,
        function: Callable[..., Any],
        args: Sequence[Operand],
        share: bool = False,
    ) -> Ref:
        """With `share`, it calls one copy of the function, which is slower but compiles sooner."""
        if not out.live:
            return "0"
        node = definition_of(function)
        sorts = sorts_of(function)
        args = [
            Operand(arg.ref, _tidy(arg.shape) if sort == "Boxed" else KindMasks())
            for arg, sort in zip(args, sorts, strict=True)
        ]
        if not (node.decorator_list or share):
            return Translator(self, out, function.__globals__, node).translate(args)
        static = [sort == "Static" for sort in sorts]
        known = [arg.ref if fixed else arg.shape for arg, fixed in zip(args, static, strict=True)]
        name = f"{function.__module__.rpartition('.')[2]}.{node.name} {known}"
        if name not in self.noinline:
            made = self.noinline[name] = LlvmFunction(name, static.count(False), "noinline")
            params = iter(made.params)
            inner = [
                arg if fixed else Operand(next(params), arg.shape)
                for arg, fixed in zip(args, static, strict=True)
            ]
            made.finish(Translator(self, made, function.__globals__, node).translate(inner))
        passed = [arg.ref for arg, fixed in zip(args, static, strict=True) if not fixed]
        return out.call(self.noinline[name], passed)


@cache
def _reassigned(node: ast.FunctionDef) -> list[str]:
    stored = [n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store)]
    counts = Counter(n.id for n in stored if isinstance(n, ast.Name))
    counts.update(param.arg for param in node.args.args)
    return sorted(name for name, count in counts.items() if count > 1)


@cache
def _returns(node: ast.FunctionDef) -> bool:
    """Whether it can return from anywhere but its end."""
    return any(
        isinstance(part, ast.Return) and part is not node.body[-1] for part in ast.walk(node)
    )


def _tidy(shape: KindMasks) -> KindMasks:
    return shape if shape.kinds & ADDRESSED else KindMasks(shape.kinds, 0, 0)


class Translator:
    def __init__(
        self, library: Library, out: LlvmFunction, names: dict[str, Any], node: ast.FunctionDef
    ) -> None:
        self.library, self.out, self.names, self.node = library, out, names, node
        # A name that is set once stands for its operand, and so keeps its shape or constant.
        self.slots = {name: out.slot() for name in _reassigned(node)}
        self.fixed: dict[str, Operand] = {}
        self.end = out.label()
        self.result = out.slot() if _returns(node) else None
        self.returned: list[Ref] = []
        self.loops: list[tuple[str, str]] = []  # where `continue` and `break` go

    def translate(self, args: Sequence[Operand]) -> Ref:
        for param, arg in zip(self.node.args.args, args, strict=True):
            self.assign(ast.Name(param.arg), arg)
        self.block(self.node.body)
        self.give(0)
        self.out.place(self.end)
        if self.result is None or len(self.returned) == 1:
            return self.returned[0] if self.returned else "0"
        return self.out.load(self.result)

    def give(self, word: Ref) -> None:
        if self.out.live:
            self.returned.append(word)
            if self.result:
                self.out.store(self.result, word)
            self.out.jump(self.end)

    def block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if self.out.live:
                self.statement(node)

    def statement(self, node: ast.stmt) -> None:
        out = self.out
        match node:
            case ast.Expr(value):
                if not isinstance(value, ast.Constant):
                    self.value(value)
            case ast.Return(value):
                self.give(self.value(value).ref if value else 0)
            case ast.Continue() | ast.Break():
                out.jump(self.loops[-1][isinstance(node, ast.Break)])
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, operand in zip(targets, [self.value(v) for v in values], strict=True):
                    self.assign(target, operand)
            case ast.Assign([target], value):
                self.assign(target, self.value(value))
            case ast.AugAssign(target, op, value):
                self.assign(target, self.value(ast.BinOp(target, op, value)))
            case ast.If(test, body, orelse):
                self.choose(test, lambda: self.block(body), lambda: self.block(orelse))
            case ast.While(test, body):
                top, inside, end = out.label(), out.label(), out.label()
                out.place(top)
                self.test(test, inside, end)
                out.place(inside)
                self.repeat(body, top, end)
                out.jump(top)
                out.place(end)
            case ast.For(target, ast.Call(ast.Name("range"), bounds), body):
                self.count(target, [self.value(bound).ref for bound in bounds], body)
            case _:
                raise NotImplementedError(ast.unparse(node))

    def repeat(self, body: list[ast.stmt], onward: str, end: str) -> None:
        self.loops.append((onward, end))
        self.block(body)
        self.loops.pop()

    def count(self, target: ast.expr, bounds: list[Ref], body: list[ast.stmt]) -> None:
        out = self.out
        start, stop, step = [*([0] if len(bounds) == 1 else []), *bounds, 1][:3]
        counter, top, end = out.slot(start), out.label(), out.label()
        out.place(top)
        now = out.load(counter)
        out.jump_if(out.compare("sle" if step == -1 else "sge", now, stop), end)
        self.assign(target, Operand(now))
        self.repeat(body, onward := out.label(), end)
        out.place(onward)
        out.store(counter, out.binary("add nsw", now, step))
        out.jump(top)
        out.place(end)

    def choose(self, test: ast.expr, then: Callable[[], None], other: Callable[[], None]) -> None:
        yes, no, end = self.out.label(), self.out.label(), self.out.label()
        self.test(test, yes, no)
        for label, emit in ((yes, then), (no, other)):
            self.out.place(label)
            if self.out.live:
                emit()
            self.out.jump(end)
        self.out.place(end)

    def test(self, node: ast.expr, yes: str, no: str) -> None:
        self.out.test(node, yes, no, lambda part: self.value(part).ref)

    def assign(self, target: ast.expr, value: Operand) -> None:
        if not isinstance(target, ast.Name):
            address, memory = self.place(target)
            self.out.store(address, value.ref, memory)
        elif target.id in self.slots:
            self.out.store(self.slots[target.id], value.ref)
        else:
            self.fixed[target.id] = value

    def place(self, node: ast.expr) -> tuple[str, str]:
        """The address of a field or an item, and its class of memory."""
        match node:
            case ast.Attribute(ast.Name("ctx"), field):
                return self.out.address(None, OFFSETS[field]), field
            case ast.Attribute(ast.Name("game"), field):
                start = self.out.load(self.out.address(None, OFFSETS["game"]), "game")
                return self.out.element(start, self.names["game"].offsets[field]), "value"
            case ast.Attribute(base, field):
                reach = self.out.element if field in SLOT_FIELDS else self.out.address
                return reach(self.value(base).ref, OFFSETS[field]), field
            case ast.Subscript(base, index):
                return self.out.element(self.value(base).ref, self.value(index).ref), "item"
        raise NotImplementedError(ast.unparse(node))

    def value(self, node: ast.expr) -> Operand:
        match node:
            case ast.Constant(int(number)):
                return Operand(number, KindMasks(INT))
            case ast.Name(name) if name in self.slots:
                return Operand(self.out.load(self.slots[name]))
            case ast.Name(name):
                return self.fixed.get(name) or Operand(signed(self.names[name]))
            case ast.Compare(left, [ast.In()], [ast.Tuple(items)]):
                tests: list[ast.expr] = [ast.Compare(left, [ast.Eq()], [item]) for item in items]
                return self.value(ast.BoolOp(ast.Or(), tests))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.operate(op, self.value(left).ref, self.value(right).ref)
            case ast.UnaryOp(ast.USub(), operand):
                return self.operate(ast.Sub(), 0, self.value(operand).ref)
            case ast.UnaryOp(ast.Invert(), operand):
                return self.operate(ast.BitXor(), -1, self.value(operand).ref)
            case ast.UnaryOp(ast.Not(), operand):
                return self.operate(ast.Eq(), 0, self.value(operand).ref)
            case ast.BoolOp():
                return self.either(node, ast.Constant(1), ast.Constant(0))
            case ast.IfExp(test, then, other):
                return self.either(test, then, other)
            case ast.Call(ast.Name(name), args):
                return self.call(name, [self.value(arg) for arg in args])
        return Operand(self.out.load(*self.place(node)))

    def either(self, test: ast.expr, then: ast.expr, other: ast.expr) -> Operand:
        result, reached = self.out.slot(), []

        def store(node: ast.expr) -> None:
            reached.append(self.value(node))
            self.out.store(result, reached[-1].ref)

        self.choose(test, lambda: store(then), lambda: store(other))
        if len(reached) == 1:
            return reached[0]
        shapes = {operand.shape for operand in reached}
        return Operand(self.out.load(result), shapes.pop() if len(shapes) == 1 else KindMasks())

    def operate(self, op: ast.AST, a: Ref, b: Ref) -> Operand:
        name, fold = _OPERATORS[type(op)]
        if isinstance(a, int) and isinstance(b, int):
            return Operand(signed(int(fold(a, b))))
        emit = self.out.compare if isinstance(op, ast.cmpop) else self.out.binary
        return Operand(emit(name, a, b))

    def apply(self, operation: Operation, *args: Ref) -> Ref:
        self.out.declarations.add(operation.declaration)
        return self.out.template(operation.instructions, *args)

    def call(self, name: str, args: Sequence[Operand]) -> Operand:
        out, function = self.out, self.names[name]
        if not isinstance(function, Operation):
            return Operand(self.library.call(out, function, args))
        if function.instructions:
            return Operand(self.apply(function, *(arg.ref for arg in args)))
        match name, args:
            case "trap", []:
                out.jump(TRAP)
                return Operand("0")
            case "isa", [Operand(word, shape), Operand(int(kinds))]:
                return Operand(out.isa(word, kinds, shape.kinds))
            case "known", [Operand(word)]:
                return Operand(int(isinstance(word, int)))
            case "may_be", [Operand(_, shape), Operand(int(kinds))]:
                return Operand(int(bool(shape.kinds & kinds)))
            case "may_hold", [Operand(_, shape), Operand(int(kinds))]:
                return Operand(int(bool(shape.inner & kinds)))
            case "at", [Operand(items, shape), Operand(position)]:
                data = out.load(out.address(items, OFFSETS["data"]), "data")
                item = out.load(out.element(data, position), "item")
                return Operand(item, KindMasks(shape.inner, shape.deep, shape.deep))
            case "member", [Operand(_, shape), Operand(word)]:
                return Operand(word, KindMasks(shape.inner, shape.deep, shape.deep))
            case "within", [Operand(_, shape), Operand(word)]:
                return Operand(word, KindMasks(shape.deep, shape.deep, shape.deep))
            case "like", [Operand(_, a), Operand(_, b), Operand(word)]:
                return Operand(word, KindMasks(*map(operator.or_, a, b)))
            case "pick", [Operand(test), Operand(a), Operand(b)]:
                return Operand(out.pick(test, a, b))
            case "tagged", [Operand(address), Operand(int(kind))]:
                return Operand(out.binary("or", address, tag(kind)))
        if name in self.library.flags:
            return Operand(self.library.flags[name])
        return Operand(out.call(self.library.hooks[name], []))
