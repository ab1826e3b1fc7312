"""What a table says of how it was made."""

import os
import platform
import subprocess
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata as installed
from pathlib import Path, PureWindowsPath
from typing import Any

from sweep.chance.stream import STREAM_VERSION
from sweep.config.config import Config, Stored
from sweep.config.sparse.stored import packed
from sweep.config.tables.table import Table
from sweep.config.tables.unread import narrowed, readable_columns
from sweep.config.written import Written
from sweep.model.fingerprints import file_digest
from sweep.model.models import Model, RulesModel, Script
from sweep.version import VERSION

FORMAT_VERSION = 1
PACKAGES = ("highspy", "llvmlite", "numpy", "pyarrow")
GIT_SECONDS = 5


def provenance(config: Config) -> dict[str, Any]:
    """The metadata for this config's table."""
    kept = stored_columns(config.tables, config.resolved, config.model)
    edited = {n: narrowed(t.written, kept[n]) for n, t in config.tables.items() if t.written}
    search = config.search
    return {
        "format_version": FORMAT_VERSION,
        "name": config.name,
        "description": config.description,
        "config_file": config.file,
        "config_written": config.written,
        **recipe(config),
        **({"tables_written": edited} if edited else {}),
        **({"search": packed(config.cells, search.grid, search.counted)} if search else {}),
        **({"certain": names} if (names := config.model.certain(config.cells)) else {}),
        "versions": {"python": platform.python_version(), "dial-sweep": VERSION}
        | {p: _version(p) for p in PACKAGES},
        "platform": f"{platform.system()} {platform.machine()}",
        **_git(config),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def recipe(config: Config) -> dict[str, Any]:
    """The part of the metadata that decides the rows."""
    model = config.model
    facts: dict[str, Any] = {
        "stream_version": STREAM_VERSION,
        "config_resolved": config.resolved,
        "python_model": model.stored(),
    }
    if model.rules_file:
        facts["rules_text"] = model.sources[model.rules_file]
    if isinstance(model, RulesModel) and model.modules:
        facts["rules_modules"] = dict(model.modules)
    if config.tables:
        kept = stored_columns(config.tables, config.resolved, model)
        facts["tables"] = {name: narrowed(t.rows, kept[name]) for name, t in config.tables.items()}
    return facts


def stored_columns(tables: Mapping[str, Table], config: str, model: Model) -> dict[str, set[str]]:
    """Those that can be read, given a config's text. Python can read any."""
    if not (tables and model.hermetic):
        return {name: set(table.columns) for name, table in tables.items()}
    return readable_columns(tables, Written(config, model.sources))


def written_tables(metadata: Mapping[str, Any]) -> dict[str, str]:
    """The text of each table's rows as its file had them, before any `--set`."""
    return {**metadata.get("tables", {}), **metadata.get("tables_written", {})}


def stored_files(metadata: Mapping[str, Any], folder: str | None = None) -> Stored:
    model = metadata["python_model"]
    script = Script(model["file"], model["function"], model["sources"], folder) if model else None
    return Stored(
        script,
        metadata.get("rules_text"),
        metadata.get("tables", {}),
        metadata.get("search"),
        metadata.get("rules_modules", {}),
    )


def data_files(metadata: Mapping[str, Any]) -> dict[str, str]:
    """The digest of each file that a table's Python model read, by its path from the config."""
    files = metadata.get("data_files")
    # To look for a network share that a stranger's table names would be to contact its server.
    pairs = files.items() if isinstance(files, dict) else ()
    return {name: digest for name, digest in pairs if not PureWindowsPath(name).anchor}


def edited_data(metadata: Mapping[str, Any], folder: Path) -> list[str]:
    """Those of them that the config's `folder` no longer has."""
    return [
        name for name, x in data_files(metadata).items() if file_digest(str(folder / name)) != x
    ]


def made_by(metadata: Mapping[str, Any]) -> str | None:
    """The version of sweep that made a table, if it says."""
    version = metadata["versions"].get("dial-sweep")
    return version if isinstance(version, str) else None


def stored_config(metadata: Mapping[str, Any]) -> Config:
    """The config that made a table, to be played. Raises ConfigError if it is now refused."""
    old = made_by(metadata) in (None, "0.1.0")
    folder = os.path.abspath(Path(metadata["config_file"]).parent)  # for a Python model's data
    return _parsed(metadata, replace(stored_files(metadata, folder), before_face_up=old))


def viewed_config(metadata: Mapping[str, Any]) -> Config:
    """The config that made a table, with its model's code left as text, whatever that says."""
    return _parsed(metadata, replace(stored_files(metadata), unread=True))


def _parsed(metadata: Mapping[str, Any], stored: Stored) -> Config:
    from sweep.config.load import parse_config  # readers of a table seldom need the loader

    return parse_config(metadata["config_resolved"], metadata["config_file"], stored=stored)


def _version(package: str) -> str | None:
    try:
        return installed.version(package)
    except installed.PackageNotFoundError:
        return None


def _git(config: Config) -> dict[str, Any]:
    """The commit of the repository that holds the config, and whether it tells the whole story."""
    file = Path(config.file)

    def git(*words: str) -> str:
        # A repository's own settings could name a monitor program for `status` to start.
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
        done = subprocess.run(
            command,
            cwd=file.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=GIT_SECONDS,
        )
        return done.stdout.decode(errors="replace").strip()

    def is_tracked(name: str) -> bool:
        try:
            return bool(git("--literal-pathspecs", "ls-files", "--", name))
        except subprocess.CalledProcessError:  # it lies outside the repository
            return False

    try:
        commit = git("rev-parse", "HEAD")
        # Only the config's own files count if untracked: results often are.
        changed = git("status", "--porcelain", "--untracked-files=no")
        own = [str(path) for path in config.files[1:]]
        tracked = all(is_tracked(name) for name in (file.name, *own))
    except (OSError, ValueError, subprocess.SubprocessError):
        return {"git_commit": None, "git_dirty": None}
    return {"git_commit": commit, "git_dirty": bool(changed) or not tracked}
