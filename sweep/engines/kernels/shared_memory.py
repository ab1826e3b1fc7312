"""The memory that kernels work on, laid out so that CPython and compiled code can both use it."""

import array
import ctypes
import inspect
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from sweep.chance.stream import GAMMA, MIX_1

BITS = (1 << 63) - 1
RAISED = -1 << 63  # what a call across the two gives in place of an exception

# Every call across takes its owner's address and three words.
Call = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)
_CallBack = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.py_object, *[ctypes.c_int64] * 3)

Made = TypeVar("Made", bound=type["KernelRecord"])


class _Pending(threading.local):
    error: BaseException | None = None  # raised by Python code that compiled code called


pending = _Pending()


Item = TypeVar("Item", int, float)
if TYPE_CHECKING:
    _Of = array.array
else:  # before Python 3.12, `array` takes no type

    class _Of(array.array, Generic[Item]): ...


class _Array(_Of[Item]):
    """It starts empty, and `room` lengthens it with zeros."""

    code: ClassVar[str]
    cell: Any  # its three words in its record: address, length and `id`

    def grow(self, size: int) -> None:
        self.frombytes(bytes((size + size // 8 + 64 - len(self)) * self.itemsize))
        self.cell[:2] = self.buffer_info()


class Ints(_Array[int]):
    code = "i"  # 32 bits


class Longs(_Array[int]):
    code = "q"


class Floats(_Array[float]):
    code = "d"


ARRAYS = Ints, Longs, Floats


def room(items: _Array[Any], size: int) -> None:
    """Make the array at least this long."""
    if size > len(items):
        items.grow(size)


def blend(a: int, b: int) -> int:
    """A hash of two words, in order."""
    mixed = (a * MIX_1 + b + GAMMA) & BITS
    mixed = ((mixed ^ mixed >> 31) * GAMMA) & BITS
    return mixed ^ mixed >> 29


class KernelRecord(ctypes.Structure):
    """Its annotated fields and its `outside` methods are what kernels can reach."""

    _fields_: ClassVar[Any] = (("_grow", ctypes.c_void_p),)  # as cached code can hold no address
    types: ClassVar[dict[str, Any]] = {}
    offsets: ClassVar[dict[str, int]] = {}  # in words

    def __init__(self, **values: Any) -> None:
        self._grow = ctypes.cast(_GROW, ctypes.c_void_p)
        for name, kind in self.types.items():
            if kind in ARRAYS:
                self.empty(name)
            elif isinstance(kind, _CallBack):
                self.cell_of(name)[:2] = ctypes.cast(kind, ctypes.c_void_p).value, id(self)
        for name, value in values.items():
            self.hold(name, value)

    def cell_of(self, name: str) -> Any:
        return (ctypes.c_int64 * 3).from_address(ctypes.addressof(self) + 8 * self.offsets[name])

    def empty(self, name: str) -> None:
        """Start an array afresh, which frees its memory."""
        items = self.types[name](self.types[name].code)
        items.cell = self.cell_of(name)
        items.cell[:] = 0, 0, id(items)
        setattr(self, name, items)

    def hold(self, name: str, value: Any) -> None:
        """Set a field. A NumPy array stands for one that never grows."""
        if isinstance(value, KernelRecord):
            self.cell_of(name)[0] = ctypes.addressof(value)
        elif self.types.get(name) in ARRAYS:
            self.cell_of(name)[:2] = value.ctypes.data, len(value)
            value = memoryview(value)
        setattr(self, name, value)


Method = TypeVar("Method", bound=Callable[..., Any])


def outside(method: Method) -> Method:
    """Marks a method that kernels call. It is any Python, and takes and gives only ints."""
    method.outside = True  # type: ignore[attr-defined]
    return method


def _calling_back(name: str, arity: int) -> Any:
    def call(owner: Any, *words: int) -> int:
        try:
            return RAISED if pending.error else getattr(owner, name)(*words[:arity]) or 0
        except BaseException as error:
            pending.error = error
            return RAISED

    return _CallBack(call)


_GROW = _calling_back("grow", 1)


def record(cls: Made) -> Made:
    """Lay out a subclass of `KernelRecord`."""
    kinds = dict(inspect.get_annotations(cls))
    for name, method in vars(cls).items():
        if getattr(method, "outside", False):
            kinds[name] = _calling_back(name, method.__code__.co_argcount - 1)
    scalars = {int: ctypes.c_int64, float: ctypes.c_double}
    fields = {
        name: (name, scalars[kind]) if kind in (int, float) else (f"_{name}", ctypes.c_int64 * 3)
        for name, kind in kinds.items()
    }
    cls._fields_ = list(fields.values())
    cls.types = cls.types | kinds
    cls.offsets = cls.offsets | {n: getattr(cls, own).offset // 8 for n, (own, _) in fields.items()}
    return cls
