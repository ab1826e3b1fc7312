"""Arrow arrays to and from their buffers: pyarrow's own conversions import pandas, slowly."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sweep.model.kinds import Lists, Statistics
from sweep.stats.bins import Floats, Ints, Mask

FLOAT_LIST = pa.list_(pa.field("element", pa.float64()))


def numbers(values: NDArray[Any], valid: Mask | None = None) -> pa.Array:
    """Ints, floats or bools, null where not `valid`."""
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [_bits(valid), data])


def texts(words: Sequence[str], codes: NDArray[Any]) -> pa.Array:
    """The word for each code, or null for -1."""
    encoded = [*(word.encode("utf-8", "backslashreplace") for word in words), b""]
    lengths = np.array([len(word) for word in encoded])[codes]
    data = pa.py_buffer(b"".join(map(encoded.__getitem__, codes.tolist())))
    buffers = [_bits(codes >= 0), _offsets(lengths), data]
    return pa.Array.from_buffers(pa.string(), len(codes), buffers)


def lists(items: Floats, lengths: Ints) -> pa.Array:
    """The items, cut into lists of these lengths. A length of 0 gives null."""
    buffers = [_bits(lengths > 0), _offsets(lengths)]
    return pa.Array.from_buffers(FLOAT_LIST, len(lengths), buffers, children=[numbers(items)])


def struct_lists(kind: pa.DataType, fields: list[pa.Array], lengths: Ints, valid: Mask) -> pa.Array:
    """Structs of these fields, cut into lists of these lengths, or null where not `valid`."""
    items = pa.StructArray.from_arrays(fields, fields=list(kind.value_type))
    buffers = [_bits(valid), _offsets(lengths)]
    return pa.Array.from_buffers(kind, len(lengths), buffers, children=[items])


def placed(statistics: Statistics, cells: int) -> Iterator[pa.Array]:
    """Columns over all the cells, from the figures of those that have some."""
    found, columns = statistics
    for figures in columns:
        if isinstance(figures, Lists):
            lengths = np.zeros(cells, np.int64)
            lengths[found] = figures.lengths
            yield lists(figures.items, lengths)
        else:
            column = np.full(cells, np.nan)
            column[found] = figures
            yield numbers(column, ~np.isnan(column))


def present(column: pa.ChunkedArray) -> Mask:
    """Where the column is not null."""
    array = column.combine_chunks()
    if not array.null_count:
        return np.ones(len(array), np.bool_)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset :][: len(array)].view(np.bool_)


def filled(column: pa.ChunkedArray, kind: type, null: float) -> NDArray[Any]:
    """A column of 64-bit numbers of this kind, with `null` for its nulls."""
    array = column.combine_chunks()
    values: NDArray[Any] = np.frombuffer(array.buffers()[1], kind, len(array), array.offset * 8)
    return np.where(present(column), values, null)


def floats(array: pa.Array) -> Floats:
    """Numbers of any type, with NaN for null."""
    column = pa.chunked_array([array.cast(pa.float64())])
    return filled(column, np.float64, np.nan) if len(array) else np.zeros(0)


def unlisted(column: pa.Array) -> list[Floats]:
    """Each of a column's lists of numbers. A null gives an empty one."""
    return np.split(floats(column.flatten()), np.cumsum(list_lengths(column)))[:-1]


def list_lengths(column: pa.Array) -> Ints:
    """The length of each of a column's lists, or 0 for a null."""
    return filled(pa.chunked_array([column.value_lengths().cast(pa.int64())]), np.int64, 0)


def _bits(mask: Mask | None) -> pa.Buffer | None:
    return None if mask is None else pa.py_buffer(np.packbits(mask, bitorder="little"))


def _offsets(lengths: Ints) -> pa.Buffer:
    return pa.py_buffer(np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32))
