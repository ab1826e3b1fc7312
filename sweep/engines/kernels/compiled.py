"""Runs a kernel as machine code, or on CPython where there is no LLVM."""

import ast
import ctypes
import struct
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from sweep.cache import cached
from sweep.engines.interface import Declined, Trapped
from sweep.engines.kernels.shared_memory import (
    ARRAYS,
    RAISED,
    Call,
    Floats,
    Ints,
    KernelRecord,
    pending,
)
from sweep.engines.native.ir import TRAP, LlvmFunction, Ref, entry_text, module_text
from sweep.engines.native.jit import machine_code
from sweep.engines.native.library import machine
from sweep.engines.native.translate import Library, Operand, Translator, definition_of
from sweep.engines.native.words import signed

Kernel = Callable[..., Any]

_ARITHMETIC: dict[type, machine.Operation] = {
    ast.Add: machine.fadd,
    ast.Sub: machine.fsub,
    ast.Mult: machine.fmul,
    ast.Div: machine.fdiv,
}
_TESTS = {ast.Lt: "olt", ast.LtE: "ole", ast.Gt: "ogt", ast.GtE: "oge"}
_TESTS |= {ast.Eq: "oeq", ast.NotEq: "une"}
_OF_FLOAT = {"abs": machine.fabs, "sqrt": machine.fsqrt}


def run(kernel: Kernel, *args: KernelRecord | int) -> int:
    """Call a kernel that takes records and ints, and gives an int or nothing."""
    if (entry := entry_of(kernel)) is None:
        return kernel(*args) or 0
    words = [ctypes.addressof(arg) if isinstance(arg, KernelRecord) else arg for arg in args]
    return checked(entry(*words, *[0] * (4 - len(words))))


def checked(result: int) -> int:
    """What compiled code gave, unless it gave up."""
    if error := pending.error:
        pending.error = None
        raise error
    if result == RAISED:
        raise Trapped
    return result


def run_long(stop: Callable[[], None], kernel: Kernel, *args: KernelRecord | int) -> int:
    """As `run`. On Ctrl-C it calls `stop`, which must make the kernel end soon."""
    if threading.current_thread() is not threading.main_thread():
        return run(kernel, *args)
    # A signal that is handled as compiled code calls back would be lost, so the main thread waits.
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(run, kernel, *args)
        try:
            while True:
                try:
                    return future.result(0.1)  # on Windows, no signal ends an endless wait
                except TimeoutError:
                    continue
        finally:
            if not future.done():
                stop()


@cache
def entry_of(kernel: Kernel) -> Any:
    """Its machine code as a `Call`, or None."""
    text = cached(("kernel", kernel.__module__, kernel.__name__), lambda: _module(kernel))
    try:
        code = machine_code(text, "run")
    except Declined:
        return None
    entry = Call(code.engine.get_function_address("run"))
    vars(entry)["code"] = code  # which must outlast it
    return entry


def _module(kernel: Kernel) -> str:
    function = _function(Library(), kernel)
    return entry_text("run", function, RAISED, own=False) + module_text([function])


def _function(library: Library, kernel: Kernel) -> LlvmFunction:
    name, node = f"{kernel.__module__}.{kernel.__name__}", definition_of(kernel)
    if name not in library.noinline:
        out = library.noinline[name] = LlvmFunction(name, len(node.args.args))
        kinds = (kernel.__annotations__[param.arg] for param in node.args.args)
        args = list(map(Operand, out.params, kinds))
        out.finish(_KernelTranslator(library, out, kernel.__globals__, node).translate(args))
    return library.noinline[name]


class _KernelTranslator(Translator):
    """A float is held as its bits."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        names = (x.id for x in ast.walk(self.node) if isinstance(x, ast.Name) and _is_set(x))
        params = (param.arg for param in self.node.args.args)
        self.slots = {name: self.out.slot(0) for name in sorted({*names, *params})}
        self.kinds: dict[str, Any] = {}

    def assign(self, target: ast.expr, value: Operand) -> None:
        if isinstance(target, ast.Name):
            known = self.kinds.setdefault(target.id, value.shape)
            assert _is_real(value) == (known is float), f"{self.node.name}: {target.id}"
            self.out.store(self.slots[target.id], value.ref)
            return
        address, kind = self.field(target)
        assert _is_real(value) == (kind in (float, Floats)), ast.unparse(target)
        if kind is Ints:
            self.out.do(f"store i32 {self.out.emit(f'trunc i64 {value.ref} to i32')}, {address}")
        else:
            self.out.do(f"store i64 {value.ref}, {address}")

    def value(self, node: ast.expr) -> Operand:
        match node:
            case ast.Constant(value):
                return _constant(value)
            case ast.Name(name) if name in self.slots:
                return Operand(self.out.load(self.slots[name]), self.kinds[name])
            case ast.Name(name):
                return _constant(self.names[name])
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if not isinstance(
                op, ast.In
            ):
                return self.combine(op, self.value(left), self.value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return self.combine(ast.Mult(), _constant(-1), self.value(operand))
            case ast.Call(ast.Attribute(owner, name), args):
                slot = self.cell(self.value(owner), name)
                function, passed = (self.word(slot, n) for n in range(2))
                return self.across(function, passed, *(self.value(arg).ref for arg in args))
            case ast.Call(ast.Name("room"), [ast.Attribute(owner, name), size]):
                slot, wanted = self.cell(self.value(owner), name), self.value(size).ref
                with self.out.when(self.out.compare("sgt", wanted, self.word(slot, 1))):
                    grow = self.word(self.value(owner).ref, 0)  # see `KernelRecord`
                    self.across(grow, self.word(slot, 2), wanted)
                return _constant(0)
            case ast.Attribute() | ast.Subscript():
                address, kind = self.field(node)
                if kind is Ints:
                    word = self.out.emit(f"sext i32 {self.out.emit(f'load i32, {address}')} to i64")
                else:
                    word = self.out.emit(f"load i64, {address}")
                return Operand(word, float if kind is Floats else int if kind in ARRAYS else kind)
        return super().value(node)

    def cell(self, owner: Operand, name: str) -> Ref:
        offsets: dict[str, int] = owner.shape.offsets
        return self.out.binary("add", owner.ref, 8 * offsets[name])

    def word(self, address: Ref, position: int) -> Ref:
        return self.out.load(self.out.element(address, position), "fixed")

    def field(self, node: ast.expr) -> tuple[str, Any]:
        """Where a field or an item is, with its class of memory; and the field's type."""
        field = node.value if isinstance(node, ast.Subscript) else node
        assert isinstance(field, ast.Attribute)
        owner, out = self.value(field.value), self.out
        slot, kind = self.cell(owner, field.attr), owner.shape.types[field.attr]
        if not isinstance(node, ast.Subscript):
            memory = "variable" if kind in (int, float) else "fixed"
            return out.located(out.element(slot, 0), memory), kind
        position = self.value(node.slice).ref
        start = out.emit(f"inttoptr i64 {self.word(slot, 0)} to ptr")
        size, memory = ("i32", "key") if kind is Ints else ("i64", "item")
        item = out.emit(f"getelementptr {size}, ptr {start}, i64 {position}")
        return out.located(item, "value" if kind is Floats else memory), kind

    def across(self, function: Ref, *args: Ref) -> Operand:
        listed = ", ".join(f"i64 {arg}" for arg in [*args, 0, 0, 0][:4])
        result = self.out.emit(
            f"call i64 {self.out.emit(f'inttoptr i64 {function} to ptr')}({listed})"
        )
        self.out.jump_if(self.out.compare("eq", result, RAISED), TRAP)
        return Operand(result)

    def combine(self, op: ast.AST, a: Operand, b: Operand) -> Operand:
        if not (_is_real(a) or _is_real(b) or isinstance(op, ast.Div)):
            return self.operate(op, a.ref, b.ref)
        if isinstance(op, ast.cmpop):
            test = machine.float_test(_TESTS[type(op)])
            return Operand(self.apply(test, self.real(a), self.real(b)))
        return _real(self.apply(_ARITHMETIC[type(op)], self.real(a), self.real(b)))

    def real(self, x: Operand) -> Ref:
        return x.ref if _is_real(x) else self.apply(machine.to_float, x.ref)

    def call(self, name: str, args: Sequence[Operand]) -> Operand:
        match name, args:
            case "min" | "max", [a, b]:
                assert _is_real(a) == _is_real(b), self.node.name
                later = self.combine(ast.Lt() if name == "min" else ast.Gt(), b, a)
                return Operand(self.out.pick(later.ref, b.ref, a.ref), a.shape)
            case "abs" | "sqrt", [x]:
                return _real(self.apply(_OF_FLOAT[name], self.real(x)))
            case "float", [x]:
                return _real(self.real(x))
            case "int", [x]:
                return Operand(self.apply(machine.to_int, x.ref)) if _is_real(x) else x
        kernel = self.names[name]
        wanted = (kernel.__annotations__[x.arg] is float for x in definition_of(kernel).args.args)
        assert list(wanted) == list(map(_is_real, args)), f"{self.node.name} calls {name}"
        result = self.out.call(_function(self.library, kernel), [arg.ref for arg in args])
        return Operand(result, kernel.__annotations__["return"])


def _is_set(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def _is_real(x: Operand) -> bool:
    return x.shape is float


def _real(bits: Ref) -> Operand:
    return Operand(bits, float)


def _constant(value: Any) -> Operand:
    if isinstance(value, float):
        return _real(struct.unpack("q", struct.pack("d", value))[0])
    return Operand(signed(int(value)))
