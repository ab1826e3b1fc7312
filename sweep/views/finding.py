"""Finds the table that a user means, the files behind it, and whether those have moved on."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from sweep.config.yaml.files import path_beside, read_text
from sweep.errors import ConfigError, UsageError, did_you_mean, printable
from sweep.model.models import UnreadModel
from sweep.shell import command
from sweep.table.history import RESULTS
from sweep.table.provenance import data_files, edited_data, stored_columns, written_tables
from sweep.table.read import read_metadata

CONFIGS = Path("configs")
YAML = (".yaml", ".yml")


def find_table(given: Path) -> Path:
    """The table at a path, or else the one that a run of that config, or of that name, writes."""
    config = given if given.suffix.lower() in YAML else None
    if config is None:
        if os.path.isfile(given) or len(given.parts) != 1:
            return given
        for table in (RESULTS / given, RESULTS / f"{given}.parquet", Path(f"{given}.parquet")):
            if os.path.isfile(table):
                return table
        named = (folder / f"{given}{end}" for folder in (Path(), CONFIGS) for end in YAML)
        config = next(filter(os.path.isfile, named), None)
    if config is None:
        if near := did_you_mean(given.stem, (path.stem for path in RESULTS.glob("*.parquet"))):
            raise UsageError(printable(f"there is no table called {given}; {near}"))
        return given
    from sweep.config.load import config_name

    table = RESULTS / f"{config_name(config)}.parquet"
    if not os.path.exists(table):
        raise UsageError(printable(f"there is no {table} yet; make it: {command('run', config)}"))
    return table


def staleness(given: Path, table: Path, metadata: Mapping[str, Any]) -> str:
    """A note if the table's config, rules or sheets have been edited since, or else ""."""
    config = given if given.suffix.lower() in YAML else _config_of(table, metadata["config_file"])
    if config is None or not (edited := _edited(config, metadata)):
        return ""
    usual = Path(os.path.abspath(RESULTS / f"{metadata['name']}.parquet"))
    out = () if Path(os.path.abspath(table)) == usual else ("--out", table)
    fix = f"; to bring it up to date: {command('run', config, *out)}"
    return f"{edited} has changed since {table} was made{fix * (table.parent.name != 'history')}"


def _config_of(table: Path, file: str) -> Path | None:
    """The run may have been made from another folder: the one that holds its results/."""
    if not file.lower().endswith(YAML) or _is_remote(file):
        return None
    homes = [table.parent.parent] * (table.parent.name == RESULTS.name) or [Path()]
    return next(filter(os.path.isfile, (home / file for home in homes)), None)


def _is_remote(file: str) -> bool:
    """To look for a network share that a stranger's table names would be to contact its server."""
    return file.replace("\\", "/").startswith(("//", "/??/"))


def files_behind(origin: Path, target: Path) -> Iterator[Path]:
    """Each file that a config may read; or for a table, its config as it was and as it is.

    If that config can't be found, a file of the same name beside the `target` may be the one.
    """
    configs, names, folders = [origin], set[str](), set[Path]()
    if origin.suffix.lower() not in YAML:
        metadata = read_metadata(origin)
        file, script = metadata["config_file"], metadata["python_model"]
        names.update(_texts(metadata["config_resolved"]), data_files(metadata))
        for code in script["sources"].values() if script else ():
            names.update(re.findall(r"""(?=["']([^"'\n]+)["'])""", code))
            folders.add(Path())
        homes = () if _is_remote(file) else (Path(), *origin.resolve().parents)
        configs = [path for home in homes if os.path.isfile(path := path_beside(home, file))]
    for config in configs:
        yield config
        folders.add(config.parent)
        with suppress(ConfigError):
            names.update(_texts(read_text(config)))
    for name in (name for name in names if not _is_remote(name)):
        yield from (path_beside(folder, name) for folder in folders)
        if not configs:
            yield Path(os.path.realpath(target)).parent / PureWindowsPath(name).name


def _texts(config: str) -> Iterator[str]:
    """Every value in it, as any may name a file. One that is half edited gives what it can."""
    with suppress(yaml.YAMLError):
        yield from (
            token.value for token in yaml.scan(config) if isinstance(token, yaml.ScalarToken)
        )


def _edited(config: Path, metadata: Mapping[str, Any]) -> str:
    """The first file that differs from what the table has stored of it."""
    from sweep.config.load import read_sources
    from sweep.config.tables.table import rows_to_text
    from sweep.config.tables.unread import narrowed

    modules = metadata.get("rules_modules", {})
    try:
        if read_text(config).rstrip() != metadata["config_written"].rstrip():
            return str(config)
        if not any(map(metadata.get, ("tables", "rules_text", "rules_modules", "python_model"))):
            return ""
        tables, model = read_sources(config)
        if isinstance(model, UnreadModel):  # which doesn't follow its imports
            files = filterfalse(_is_remote, modules)
            model = replace(model, modules={x: read_text(config.parent / x) for x in files})
    except ConfigError:
        return f"{config}, or a file that it reads,"
    sheets, script = written_tables(metadata), metadata["python_model"]
    code = script["sources"] if script else {model.rules_file: metadata.get("rules_text")}
    kept = stored_columns(tables, metadata["config_resolved"], model)
    edited = [file for file, text in model.sources.items() if text != (code | modules).get(file)]
    edited += [
        t.file  # a table of an earlier release has every column
        for name, t in tables.items()
        if sheets.get(name) not in (narrowed(t.rows, kept[name]), rows_to_text(t.rows))
    ]
    edited += edited_data(metadata, config.parent)
    return edited[0] if edited else ""
