"""Checksums of a table's footer and column chunks: Parquet's own cover only the pages' bodies.

They stand between the last page and the footer, where no other reader looks. In the metadata they
would be copied into a table that a user rewrote, and be wrong there. docs/table.md has the layout.
"""

import os
import zlib
from collections.abc import Iterable
from typing import BinaryIO

import pyarrow.parquet as pq

MAGIC = b"PAR1"
_MARK = b"sweep-crc32"
_WORD = 4


def add(stream: BinaryIO) -> None:
    """Put them into a finished Parquet file, which is open to read and write."""
    layout = pq.read_metadata(stream)
    groups = map(layout.row_group, range(layout.num_row_groups))
    sums = [_of_chunk(stream, g.column(n)) for g in groups for n in range(layout.num_columns)]
    start = _seek_footer(stream)
    footer = stream.read()
    stream.seek(start)
    stream.writelines([*sums, _MARK, _checksum(footer), footer])


def footer_holds(stream: BinaryIO) -> bool | None:
    """Whether the footer is as it was written, or None if the file has no checksums."""
    stream.seek(max(0, _seek_footer(stream) - _WORD - len(_MARK)))
    if stream.read(len(_MARK)) != _MARK:
        return None
    return stream.read(_WORD) == _checksum(stream.read())


def chunks_hold(
    stream: BinaryIO, layout: pq.FileMetaData, group: int, columns: Iterable[int]
) -> bool:
    """Whether these columns of a row group are as they were written. The footer must hold."""
    later = (layout.num_row_groups - group) * layout.num_columns
    first = _seek_footer(stream) - _WORD - len(_MARK) - later * _WORD
    chunks = layout.row_group(group)
    for number in columns:
        stream.seek(first + number * _WORD)
        if stream.read(_WORD) != _of_chunk(stream, chunks.column(number)):
            return False
    return True


def _chunk_start(chunk: pq.ColumnChunkMetaData) -> int:
    return int(chunk.dictionary_page_offset or chunk.data_page_offset)


def _of_chunk(stream: BinaryIO, chunk: pq.ColumnChunkMetaData) -> bytes:
    stream.seek(_chunk_start(chunk))
    return _checksum(stream.read(chunk.total_compressed_size))


def _seek_footer(stream: BinaryIO) -> int:
    """A file ends with its footer, the footer's length, and MAGIC."""
    end = stream.seek(max(0, stream.seek(0, os.SEEK_END) - _WORD - len(MAGIC)))
    return stream.seek(max(0, end - int.from_bytes(stream.read(_WORD), "little")))


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_WORD, "little")
