"""Finds the very C functions that this Python's `math` calls.

C libraries differ in the last bit of `exp`, `log` and `pow`, and one process may hold several. On
Windows, two can even share a file name. So a function's name alone doesn't say which is Python's.
"""

import ctypes
import math
import sys
from collections.abc import Iterator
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
    except (OSError, AttributeError, KeyError):
        raise Declined(f"the C library's {name}() can't be found here") from None
    if not _agrees(name, found):
        raise Declined(f"the C library's {name}() differs from Python's here")
    return found


def _agrees(name: str, found: int) -> bool:
    """A check for a Python with a private copy of the library, which no search can find."""
    if name == "fma":  # it has only one right answer
        return True
    arity, python = ARITIES[name], getattr(math, name)
    function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * arity)(found)
    probes = ((n / (PROBES if name in C_MATHS else 97), 1.37)[:arity] for n in range(1, PROBES + 1))
    return all(function(*probe) == python(*probe) for probe in probes)


def _find(name: str) -> int:
    file = getattr(math, "__file__", None)  # None if `math` is built into the interpreter
    if sys.platform == "win32":
        imports = dict(_imports(ctypes.CDLL(file)._handle if file else sys.dllhandle))
        if name == "fma" and name not in imports:  # older Pythons don't use it
            return _exported(ctypes.CDLL("ucrtbase"), name)
        return imports[name]
    # In the loader's order: macOS asks a module's own libraries, others the whole process first.
    if sys.platform != "darwin" and hasattr(process := ctypes.CDLL(None), name):
        return _exported(process, name)
    return _exported(ctypes.CDLL(file), name)


def _exported(library: ctypes.CDLL, name: str) -> int:
    return ctypes.cast(library[name], ctypes.c_void_p).value or 0


def _imports(base: int) -> Iterator[tuple[str, int]]:
    """The functions that Windows bound for the DLL at this address: its PE32+ import table."""

    def u32(offset: int) -> int:
        return ctypes.c_uint32.from_address(base + offset).value

    def u64(offset: int) -> int:
        return ctypes.c_uint64.from_address(base + offset).value

    optional_header = u32(0x3C) + 24
    if u32(optional_header) & 0xFFFF != 0x20B:
        raise OSError("not a 64-bit DLL")
    library = u32(optional_header + 120)  # the first of the 20-byte entries, one for each DLL
    while names := u32(library):
        addresses = u32(library + 16)
        while entry := u64(names):
            if entry < 1 << 63:  # imported by name, which follows a 2-byte hint
                yield ctypes.string_at(base + entry + 2).decode("latin-1"), u64(addresses)
            names, addresses = names + 8, addresses + 8
        library += 20
