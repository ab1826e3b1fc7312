"""Finds the very C functions that this Python's `math` calls.

C libraries differ in the last bit of `exp`, `log` and `pow`, and one process may hold several. So a
function's name alone doesn't say which is Python's, and each that is found is tried against it.
"""

import ctypes
import math
import sys
from functools import cache

from sweep.engines.interface import Declined
from sweep.rules.builtins import C_MATHS

ARITIES = {"exp": 1, "log": 1, "pow": 2, "fmod": 2, "fma": 3, **C_MATHS}
PROBES = 1000


@cache
def address(name: str) -> int:
    """Where Python's function of that name is. Raises Declined if it can't be found."""
    try:
        found = _find(name)
    except (OSError, AttributeError):
        raise Declined(f"the C library's {name}() can't be found here") from None
    if not _agrees(name, found):
        raise Declined(f"the C library's {name}() differs from Python's here")
    return found


def _agrees(name: str, found: int) -> bool:
    if name == "fma":  # it has only one right answer
        return True
    arity, python = ARITIES[name], getattr(math, name)
    function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * arity)(found)
    probes = ((n / (PROBES if name in C_MATHS else 97), 1.37)[:arity] for n in range(1, PROBES + 1))
    return all(function(*probe) == python(*probe) for probe in probes)


def _find(name: str) -> int:
    if sys.platform == "win32":  # of the runtimes with this name, Windows gives the first loaded
        return _exported(ctypes.CDLL("ucrtbase"), name)
    # In the loader's order: macOS asks a module's own libraries, others the whole process first.
    if sys.platform != "darwin" and hasattr(process := ctypes.CDLL(None), name):
        return _exported(process, name)
    return _exported(ctypes.CDLL(getattr(math, "__file__", None)), name)


def _exported(library: ctypes.CDLL, name: str) -> int:
    return ctypes.cast(library[name], ctypes.c_void_p).value or 0
