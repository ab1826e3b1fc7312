"""Makes a table again from its own metadata, and compares the two bit for bit."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sweep.config.config import Config
from sweep.errors import UsageError
from sweep.runner.failures import cell_name
from sweep.runner.progress import Progress
from sweep.runner.run import Options, run_config
from sweep.runner.summary import counted
from sweep.table.provenance import stored_config
from sweep.table.read import read_metadata, read_table
from sweep.table.write import disk_errors

SHOWN_ROWS = 5
SHOWN_COLUMNS = 12
VALUE_WIDTH = 60


def reproduce(path: Path, trust: bool, progress: Progress) -> tuple[bool, list[str]]:
    """Whether every row matches, and the lines that say so, or say what differs and why."""
    then, stored = read_metadata(path), read_table(path)
    if then["python_model"] and not trust:
        raise UsageError(
            f"{path} holds a Python model, which could do anything on this machine. Read it in "
            'sweep.load(TABLE).attrs["sweep"]["python_model"]; if you trust it, add --trust'
        )
    config = stored_config(then)
    with disk_errors(Path(tempfile.gettempdir())):
        scratch = tempfile.TemporaryDirectory(prefix="sweep-", ignore_cleanup_errors=True)
    with scratch as folder:
        again = run_config(config, Options(Path(folder, "again.parquet")), progress).path
        now, remade = read_metadata(again), read_table(again)
    if lines := list(_differences(config, stored, remade)):
        causes = (f"  {cause}" for cause in _causes(config, then, now))
        return False, [f"{path} does not reproduce.", *lines, "Likely cause:", *causes]
    return True, [f"{path} reproduces: every row matches, bit for bit ({len(stored):,} in all)."]


def _differences(config: Config, stored: pa.Table, remade: pa.Table) -> Iterator[str]:
    if len(stored) != len(remade):
        yield f"It has {counted(len(stored), 'row')}, but its config gives {len(remade):,}."
        return
    types = [{field.name: field.type for field in table.schema} for table in (stored, remade)]
    odd = [name for name in types[0] | types[1] if types[0].get(name) != types[1].get(name)]
    if odd:
        yield f"Columns that are missing, extra or of another type: {_listed(odd)}"
    shared = (name for name in remade.column_names if name not in odd)
    unequal = {name: _unequal(name, stored[name], remade[name]) for name in shared}
    unequal = {name: mask for name, mask in unequal.items() if mask.any()}
    if not unequal:
        return
    rows = np.flatnonzero(np.logical_or.reduce(list(unequal.values())))
    yield f"Rows that differ: {len(rows):,} of {len(stored):,}. Columns: {_listed(list(unequal))}"
    for row in rows[:SHOWN_ROWS].tolist():
        names = [name for name, mask in unequal.items() if mask[row]]
        name = "error" if "error" in names else names[0]
        was, now = (f"{table[name][row].as_py()!r:.{VALUE_WIDTH}}" for table in (stored, remade))
        yield f"  row {row} ({cell_name(config.cells, row)}): {name} was {was}, and is now {now}"
    if len(rows) > SHOWN_ROWS:
        yield "  ..."


def _unequal(name: str, stored: pa.ChunkedArray, remade: pa.ChunkedArray) -> NDArray[np.bool_]:
    """The rows where two columns of one type differ."""
    a, b = stored.combine_chunks(), remade.combine_chunks()
    differs = _mask(pc.xor(a.is_null(), b.is_null()))
    if name == "error":  # its wording holds paths, and changes with Python's version
        return differs
    if not pa.types.is_list(a.type):
        return differs | _mask(pc.not_equal(_bits(a), _bits(b)))
    differs |= _mask(pc.not_equal(a.value_lengths(), b.value_lengths()))
    rows = np.flatnonzero(~differs)
    a, b = a.take(rows), b.take(rows)
    items = _mask(pc.not_equal(_bits(a.flatten()), _bits(b.flatten())))
    differs[rows[a.value_parent_indices().to_numpy()[items]]] = True
    return differs


def _bits(array: pa.Array) -> pa.Array:
    return array.view(pa.uint64()) if array.type == pa.float64() else array


def _mask(flags: pa.Array) -> NDArray[np.bool_]:
    return np.array(flags.fill_null(False).to_numpy(zero_copy_only=False), np.bool_)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:SHOWN_COLUMNS]) + ", ..." * (len(names) > SHOWN_COLUMNS)


def _causes(config: Config, then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    def changed(old: Mapping[str, Any], new: Mapping[str, Any], key: str) -> str:
        return "" if old.get(key) == new[key] else f"was {old.get(key)}, and is now {new[key]}"

    causes = []
    versions = then["versions"] if isinstance(then.get("versions"), dict) else {}
    if change := changed(then, now, "stream_version"):
        causes.append(f"the random stream's version {change}")
    if change := changed(versions, now["versions"], "dial-sweep"):
        causes.append(f"sweep's version {change}; a result may have been corrected")
    if change := changed(then, now, "platform"):
        causes.append(f"the platform {change}; `log`, `exp` and float powers can differ")
    if not config.model.hermetic:
        for package in ("python", "numpy"):
            if change := changed(versions, now["versions"], package):
                causes.append(f"{package}'s version {change}; its own random streams can differ")
        causes.append("the Python model may read files or the clock, or keep state between trials")
    return causes or [
        "nothing that matters has changed here, so the table was probably edited after its run "
        "(or the rules use `log`, `exp` or float powers, which can differ between machines)"
    ]
