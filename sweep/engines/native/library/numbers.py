"""Arithmetic, with Python's rules for signs, rounding and mixed kinds."""

import struct

from sweep.engines.native.library.machine import (
    Boxed,
    Word,
    assume,
    fabs,
    fadd,
    fceil,
    fcopysign,
    fdiv,
    fequal,
    fexp,
    ffloor,
    ffma,
    fless,
    flog,
    fmod,
    fmul,
    fpow,
    frint,
    fsqrt,
    fsub,
    isa,
    keep_branch,
    known,
    less_unsigned,
    noinline,
    pick,
    product_overflows,
    quotient,
    rarely,
    remainder,
    to_float,
    to_int,
    trap,
)
from sweep.engines.native.words import FLOAT, FLOAT_OFFSET, INT, INT_LIMIT, NONE

HALF, ONE, INFINITY = struct.unpack("3q", struct.pack("3d", 0.5, 1.0, float("inf")))
SIGN = 1 << 63
MOST_DIGITS = 14


def fit(n: Word) -> Word:
    return wide(n, n << 32 >> 32 != n)


def wide(n: Word, beyond_32_bits: Word) -> Word:
    """A processor tests for 32 bits in one or two instructions, so that test comes first."""
    if rarely(beyond_32_bits):
        keep_branch()  # or LLVM would merge the two tests
        if not less_unsigned(n + INT_LIMIT, 2 * INT_LIMIT):
            trap()
    return n


def whole(x: Boxed) -> Word:
    if not isa(x, INT):
        trap()
    return x


def real(x: Boxed) -> Word:
    """A number as a float's bits. Every int that fits a word is exact as a float."""
    if isa(x, INT):
        return to_float(x)
    if not isa(x, FLOAT):
        trap()
    return x - FLOAT_OFFSET


def box(bits: Word) -> Word:
    if not fequal(bits, bits):
        trap()
    return bits + FLOAT_OFFSET


def finite(bits: Word) -> Word:
    if not fless(fabs(bits), INFINITY):
        trap()
    return bits


def truncated(bits: Word) -> Word:
    if not fless(fabs(bits), to_float(INT_LIMIT - 1)):
        trap()
    return to_int(bits)


def plus(a: Boxed, b: Boxed) -> Word:
    if isa(a, INT) and isa(b, INT):
        return wide(a + b, a + b >= 1 << 31) if known(b) and b >= 0 else fit(a + b)
    return box(fadd(real(a), real(b)))


def minus(a: Boxed, b: Boxed) -> Word:
    if isa(a, INT) and isa(b, INT):
        return fit(a - b)
    return box(fsub(real(a), real(b)))


def product(a: Word, b: Word) -> Word:
    if product_overflows(a, b):
        trap()
    return fit(a * b)


def times(a: Boxed, b: Boxed) -> Word:
    if isa(a, INT) and isa(b, INT):
        return product(a, b)
    return box(fmul(real(a), real(b)))


def divide(a: Boxed, b: Boxed) -> Word:
    if fequal(real(b), 0):
        trap()
    return box(fdiv(real(a), real(b)))


def floor_divide(a: Boxed, b: Boxed) -> Word:
    if isa(a, INT) and isa(b, INT):
        if b == 0:
            trap()
        rest = remainder(a, b)
        return fit(quotient(a, b) - ((rest != 0) & (rest ^ b < 0)))
    return float_floor_divide(real(a), real(b))


def modulo(a: Boxed, b: Boxed) -> Word:
    if isa(a, INT) and isa(b, INT):
        if b == 0:
            trap()
        rest = remainder(a, b)
        return rest + pick((rest != 0) & (rest ^ b < 0), b, 0)
    return float_modulo(real(a), real(b))


@noinline
def float_modulo(x: Word, y: Word) -> Word:
    rest = finite(fmod(x, finite(y)))
    if fequal(rest, 0):
        return box(fcopysign(0, y))
    return box(fadd(rest, y) if fless(y, 0) != fless(rest, 0) else rest)


@noinline
def float_floor_divide(x: Word, y: Word) -> Word:
    rest = finite(fmod(x, finite(y)))
    near = fdiv(fsub(x, rest), y)
    if not fequal(rest, 0) and fless(y, 0) != fless(rest, 0):
        near = fsub(near, ONE)
    if fequal(near, 0):
        return box(fcopysign(0, fdiv(x, y)))
    below = ffloor(finite(near))
    return box(fadd(below, ONE) if fless(HALF, fsub(near, below)) else below)


@noinline
def power(a: Boxed, b: Boxed) -> Word:
    if isa(a, INT) and isa(b, INT) and b >= 0:
        result, square, left = 1, a, b
        while left:
            if left & 1:
                result = product(result, square)
            left >>= 1
            if left:
                square = product(square, square)
        return result
    return box(finite(fpow(finite(real(a)), finite(real(b)))))


def shift_left(a: Boxed, b: Boxed) -> Word:
    if not less_unsigned(whole(b), 48):
        trap()
    return product(whole(a), 1 << b)


def shift_right(a: Boxed, b: Boxed) -> Word:
    if whole(b) < 0:
        trap()
    return whole(a) >> pick(b < 63, b, 63)


def negate(x: Boxed) -> Word:
    return fit(0 - x) if isa(x, INT) else box(real(x) ^ SIGN)


def positive(x: Boxed) -> Word:
    real(x)
    return x


def invert(x: Boxed) -> Word:
    return whole(x) ^ -1


def absolute(x: Boxed) -> Word:
    return fit(pick(x < 0, 0 - x, x)) if isa(x, INT) else box(fabs(real(x)))


def as_int(x: Boxed) -> Word:
    return x if isa(x, INT) else truncated(real(x))


def as_float(x: Boxed) -> Word:
    return box(real(x))


def floor(x: Boxed) -> Word:
    return x if isa(x, INT) else truncated(ffloor(real(x)))


def ceil(x: Boxed) -> Word:
    return x if isa(x, INT) else truncated(fceil(real(x)))


def rounded(x: Boxed, digits: Boxed) -> Word:
    if isa(digits, NONE):
        return x if isa(x, INT) else truncated(frint(real(x)))
    places = pick(whole(digits) < 0, 0 - digits, digits)
    if places > MOST_DIGITS:
        trap()
    scale = 1
    for _ in range(places):
        scale *= 10
    if isa(x, INT):
        return x if digits >= 0 else nearest_multiple(x, scale)
    if digits < 0:
        trap()
    return nearest_fraction(real(x), to_float(scale))


@noinline
def nearest_multiple(n: Word, scale: Word) -> Word:
    rest = remainder(remainder(n, scale) + scale, scale)
    odd = quotient(n - rest, scale) & 1
    return fit(n - rest + pick(2 * rest + odd > scale, scale, 0))


@noinline
def nearest_fraction(x: Word, scale: Word) -> Word:
    scaled = fmul(x, scale)
    truncated(scaled)
    near = frint(scaled)
    if fequal(fabs(fsub(scaled, near)), HALF):
        # Python rounds the true product, which only looks like a tie if multiplying lost something.
        lost = ffma(x, scale, scaled ^ SIGN)
        if not fequal(lost, 0):
            near = fcopysign(fadd(scaled, fcopysign(HALF, lost)), x)
    return box(fdiv(near, scale))


def sqrt(x: Boxed) -> Word:
    return box(fsqrt(real(x)))


def exp(x: Boxed) -> Word:
    return box(finite(fexp(real(x))))


def log(x: Boxed) -> Word:
    return box(finite(flog(real(x))))


def finite_real(x: Boxed) -> Word:
    return finite(real(x))


def finite_box(bits: Word) -> Word:
    return box(finite(bits))


def below_bound(n: Word, bound: Word) -> Word:
    """A word that is known to be from 0 to under this, which lets LLVM drop tests of overflow."""
    assume(less_unsigned(n, bound))
    return n
