"""Compiled rules call the C functions that Python calls, or the native engine declines."""

import ctypes
import math

import numpy as np
import pytest

from sweep.engines.interface import Declined
from sweep.engines.native import jit, libm
from sweep.engines.native.sampler import NativeSampler
from sweep.engines.python import PythonSampler
from sweep.model.models import Limits
from tests.models import build, counted

DOUBLE_TO_DOUBLE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)


@pytest.fixture(autouse=True)
def nothing_found_yet():
    libm.address.cache_clear()
    jit.machine_code.cache_clear()


def address_of(function):
    return ctypes.cast(function, ctypes.c_void_p).value


def assert_same_bits(expression):
    model, cells = build(f"y = roll(1, 100000) / 7919\nx = {expression}", n=[1])
    native = NativeSampler(model, cells, 0, Limits())
    python = PythonSampler(model, cells, 0, Limits())
    assert counted(native, cells, range(8000)) == counted(python, cells, range(8000))
    assert not any(piece.replayed for piece in native.sample(np.arange(1), range(8000)))


@pytest.mark.parametrize(
    "expression",
    [
        "exp(y)",
        "log(y)",
        "y ** 1.37",
        "y ** 2",
        "(y / 13) ** 3",
        "y % 0.3 + y // 0.7",
        "round(floor(y * 1000) / 200, 2)",
    ],
)
def test_both_engines_give_the_same_bits(expression):
    assert_same_bits(expression)


def test_another_function_of_the_same_name_is_not_called():
    import llvmlite.binding as llvm

    llvm.add_symbol("exp", libm.address("log"))
    assert_same_bits("exp(y)")


def test_a_function_that_is_not_pythons_is_declined(monkeypatch):
    off_by_a_bit = DOUBLE_TO_DOUBLE(lambda x: math.nextafter(math.exp(x), 0))
    monkeypatch.setattr(libm, "_find", lambda name: address_of(off_by_a_bit))
    with pytest.raises(Declined, match=r"exp\(\) differs from Python's"):
        assert_same_bits("exp(y)")


def test_a_function_that_is_not_there_is_declined():
    with pytest.raises(Declined, match="can't be found"):
        libm.address("no_such_function")
