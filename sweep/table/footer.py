"""Finds damage in a footer without a checksum, as in release 1's tables, by what it says twice."""

from collections.abc import Mapping
from typing import Any

import pyarrow.parquet as pq

from sweep.config.config import Config
from sweep.table.checksums import MAGIC, chunk_start
from sweep.table.provenance import OPTIONAL_KEYS

_OVERRIDDEN = ("dials", "constants", "trials", "seed", "method", "search")


def was_rewritten(footer: pq.FileMetaData) -> bool:
    """Whether another program saved the table. pandas and pyarrow add their schema as they do."""
    by_arrow = footer.created_by.startswith("parquet-cpp-arrow")
    return not by_arrow or b"ARROW:schema" in (footer.metadata or {})


def is_consistent(footer: pq.FileMetaData) -> bool:
    """Whether the counts, types and places agree, as they do in every table that sweep writes.

    A wrong place can lead to another column's pages, whose own checksums hold.
    """
    columns = [footer.schema.column(number) for number in range(footer.num_columns)]
    rows, end = 0, len(MAGIC)
    for group in map(footer.row_group, range(footer.num_row_groups)):
        if group.num_columns != len(columns) or group.num_rows <= 0:
            return False
        rows += group.num_rows
        for number, column in enumerate(columns):
            chunk, listed = group.column(number), column.max_repetition_level > 0
            start = chunk_start(chunk)
            if (
                not end <= start <= chunk.data_page_offset < start + chunk.total_compressed_size
                or (chunk.physical_type, chunk.compression) != (column.physical_type, "ZSTD")
                or column.max_definition_level not in ((3, 4) if listed else (1,))  # may be null
                or not (listed or chunk.num_values == group.num_rows)
                or chunk.num_values < group.num_rows
            ):
                return False
            end = start + chunk.total_compressed_size
    return bool(rows == footer.num_rows)


def describes(metadata: Mapping[str, Any], config: Config) -> bool:
    """Whether all the metadata is there, and what it says twice agrees."""
    if not metadata.keys() >= OPTIONAL_KEYS:
        return False
    if (metadata["name"], metadata["description"]) != (config.name, config.description):
        return False
    # Damage keeps a text's length. A text that flags caused to be laid out anew does not.
    written, resolved = metadata["config_written"], metadata["config_resolved"]
    if written == resolved or len(written) != len(resolved):
        return True
    return _beyond_flags(written) == _beyond_flags(resolved)


def _beyond_flags(text: str) -> dict[str, object] | None:
    """The sections of a config that no flag changes."""
    import yaml

    try:
        sections = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        return None
    if not isinstance(sections, dict):
        return None
    return {key: value for key, value in sections.items() if key not in _OVERRIDDEN}
