"""What the library is built from: its types, and single machine operations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from sweep.engines.native.libm import ARITIES

Word: TypeAlias = Any
Boxed: TypeAlias = Any  # a word of the rules, with its shape
Static: TypeAlias = int  # known when the call is translated

F = TypeVar("F", bound=Callable[..., Any])

# LLVM knows no function by such a name, so it can neither fold a call nor choose a library for it.
LIBM_PREFIX = "libm."


@dataclass(frozen=True)
class Operation:
    """For `LlvmFunction.template`. With no instructions, the translator knows it by name."""

    instructions: str = ""
    declaration: str = ""

    def __call__(self, *args: Word) -> Word:
        raise NotImplementedError("the library is translated, not run")


def noinline(function: F) -> F:
    """Marks a long, rare or recursive function, which is called and not written out in place."""
    return function


def _on_floats(instruction: str, arity: int, declaration: str = "", end: str = "") -> Operation:
    """An instruction over `$a`.. as doubles. The library holds floats as their bits."""
    casts = [f"bitcast i64 ${n} to double" for n in range(arity)]
    last = end or "bitcast double {} to i64"
    return Operation(";".join([*casts, instruction, last.format("$" + "abcd"[arity])]), declaration)


def _float_call(name: str, arity: int, attributes: str = "") -> Operation:
    args = ", ".join(f"double ${letter}" for letter in "abc"[:arity])
    declaration = f"declare double @{name}({', '.join(['double'] * arity)}){attributes}"
    return _on_floats(f"call double @{name}({args})", arity, declaration)


def libm_call(name: str) -> Operation:
    """A call of the C function that Python uses, as no other is sure to give the same bits."""
    return _float_call(LIBM_PREFIX + name, ARITIES[name], " nounwind memory(none)")


def float_test(predicate: str) -> Operation:
    return _on_floats(f"fcmp {predicate} double $a, $b", 2, end="zext i1 {} to i64")


ctx: Any = None

trap = Operation()
isa = Operation()  # isa(value, kinds)
known = Operation()  # known(word): whether it is a constant
may_be = Operation()  # may_be(value, kinds): a constant
may_hold = Operation()  # may_hold(container, kinds): a constant, about what a loop over it gives
member = Operation()  # member(container, word): the word, known as what a loop over it gives
at = Operation()  # at(container, position): an item of its array
within = Operation()  # within(container, word): the word, known as something inside it
like = Operation()  # like(a, b, word): the word, known to be as one of those two is
tagged = Operation()  # tagged(address, kind)
pick = Operation()  # pick(test, a, b), with no branch to mispredict
any_unlike = Operation()  # a constant: whether an instance of some class may equal another's
set_up = Operation()  # the rules up to their first use of chance
play = Operation()  # the rest of the rules, and the records

quotient = Operation("sdiv i64 $0, $1")
remainder = Operation("srem i64 $0, $1")
shift_unsigned = Operation("lshr i64 $0, $1")
less_unsigned = Operation("icmp ult i64 $0, $1; zext i1 $a to i64")
_WIDE_PRODUCT = "zext i64 $0 to i128; zext i64 $1 to i128; mul i128 $a, $b"
high_product = Operation(f"{_WIDE_PRODUCT}; lshr i128 $c, 64; trunc i128 $d to i64")
low_product = Operation(f"{_WIDE_PRODUCT}; trunc i128 $c to i64")
_SPLAT = "shufflevector <8 x i64> {}, <8 x i64> poison, <8 x i32> zeroinitializer;"
matches = Operation(  # a bit for each of the 8 words at an address that equals this one
    "inttoptr i64 $0 to ptr; load <8 x i64>, ptr $a, align 8;"
    "insertelement <8 x i64> poison, i64 $1, i64 0;"
    f"{_SPLAT.format('$c')}"
    "icmp eq <8 x i64> $b, $d; bitcast <8 x i1> $e to i8; freeze i8 $f; zext i8 $g to i64"
)
spread_bytes = Operation(  # a word's 8 bytes to the 8 words at an address
    "inttoptr i64 $0 to ptr; bitcast i64 $1 to <8 x i8>; zext <8 x i8> $b to <8 x i64>;"
    "store <8 x i64> $c, ptr $a, align 8"
)
fill_from = Operation(  # of the 8 words at an address, set those from a position on to this one
    "inttoptr i64 $0 to ptr; load <8 x i64>, ptr $a, align 8;"
    f"insertelement <8 x i64> poison, i64 $1, i64 0; {_SPLAT.format('$c')}"
    f"insertelement <8 x i64> poison, i64 $2, i64 0; {_SPLAT.format('$e')}"
    f"icmp sgt <8 x i64> $d, <{', '.join(f'i64 {n}' for n in range(8))}>;"
    "select <8 x i1> $g, <8 x i64> $b, <8 x i64> $f; store <8 x i64> $h, ptr $a, align 8"
)
count_bits = Operation("call i64 @llvm.ctpop.i64(i64 $0)", "declare i64 @llvm.ctpop.i64(i64)")
rarely = Operation(
    "call i64 @llvm.expect.i64(i64 $0, i64 0)", "declare i64 @llvm.expect.i64(i64, i64)"
)
assume = Operation(
    "icmp ne i64 $0, 0; call void @llvm.assume(i1 $a)", "declare void @llvm.assume(i1)"
)
product_overflows = Operation(
    "call {i64, i1} @llvm.smul.with.overflow.i64(i64 $0, i64 $1); extractvalue {i64, i1} $a, 1;"
    "zext i1 $b to i64",
    "declare {i64, i1} @llvm.smul.with.overflow.i64(i64, i64)",
)
move_words = Operation(  # to, from, how many
    "inttoptr i64 $0 to ptr; inttoptr i64 $1 to ptr; shl i64 $2, 3;"
    "call void @llvm.memmove.p0.p0.i64(ptr align 8 $a, ptr align 8 $b, i64 $c, i1 false)",
    "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)",
)
# It stops LLVM from folding a branch away, but unlike `barrier` leaves memory in registers.
keep_branch = Operation("call void @llvm.sideeffect()", "declare void @llvm.sideeffect()")
barrier = Operation('fence syncscope("singlethread") seq_cst')

to_float = Operation("sitofp i64 $0 to double; bitcast double $a to i64")
to_int = _on_floats("fptosi double $a to i64", 1, end="freeze i64 {}")
fadd, fsub, fmul, fdiv = (
    _on_floats(f"{name} double $a, $b", 2) for name in ("fadd", "fsub", "fmul", "fdiv")
)
fless, fless_equal, fequal = map(float_test, ("olt", "ole", "oeq"))
fabs, ffloor, fceil, frint, fsqrt = (
    _float_call(f"llvm.{name}.f64", 1) for name in ("fabs", "floor", "ceil", "rint", "sqrt")
)
fcopysign = _float_call("llvm.copysign.f64", 2)
ffma, flog, fexp, fpow, fmod = map(libm_call, ("fma", "log", "exp", "pow", "fmod"))
