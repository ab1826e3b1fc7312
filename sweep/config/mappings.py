"""Writes a config that was given as a dict as YAML, which is what a table stores."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import yaml

from sweep.config.yaml.scalars import reads_otherwise
from sweep.errors import UsageError, printable

# What stands for the file's name, in messages and in a table's metadata.
DICT = "<dict>"
DEFAULT_NAME = "untitled"


def as_yaml(config: Mapping[Any, Any]) -> str:
    try:
        plain = _plain(config, "config")
    except RecursionError:
        raise UsageError("the config holds itself, or is nested too deeply") from None
    model = plain.get("model")
    if isinstance(model, dict) and isinstance(model.get("rules"), str):
        model["rules"] = textwrap.dedent(model["rules"]).lstrip("\n")
    plain.setdefault("name", DEFAULT_NAME)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def _plain(value: Any, where: str) -> Any:
    """A copy in Python's own types, with no part shared."""
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's and pandas' own types
    if isinstance(value, Mapping):
        if any(isinstance(key, tuple) for key in value):
            raise UsageError(printable(f"{where} has a tuple for a key; use a dict of dicts"))
        return {_plain(k, where): _plain(v, f"{where}[{k!r}]") for k, v in value.items()}
    if isinstance(value, range) and value.step == 1 and value.stop - value.start > 1:
        return f"{value.start}..{value.stop - 1}"
    if isinstance(value, list | tuple | range):
        return [_plain(item, f"{where}[{at}]") for at, item in enumerate(value)]
    if isinstance(value, os.PathLike):
        return PurePath(value).as_posix()
    if value is None or isinstance(value, bool):
        return value
    for kind, exactly in ((str, str.__str__), (int, int), (float, float)):
        if isinstance(value, kind):
            return exactly(value)
    fix = "use numbers, text, and lists and dicts of them"
    fix = 'give its `.to_dict("records")`' if hasattr(value, "to_dict") else fix
    raise UsageError(printable(f"{where} can't be a {type(value).__name__}; {fix}"))


class _Dumper(yaml.SafeDumper):
    def text(self, value: str) -> yaml.ScalarNode:
        """It stays text, unless it is what only text can spell: `3..6`, `35%` or `1/3`."""
        style = "|" if "\n" in value else '"' if reads_otherwise(value) else None
        return self.represent_scalar("tag:yaml.org,2002:str", value, style)


_Dumper.add_representer(str, _Dumper.text)
