"""The keys of a record with `per`: what may be one, and how it reads as text."""

from collections.abc import Collection
from typing import Any, TypeAlias

from sweep.chance.nesting import check_key
from sweep.chance.tokens import kind_of
from sweep.errors import RuleError

MAX_KEYS = 10_000

Key: TypeAlias = "int | float | str | tuple[Key, ...] | None"


def key_of(name: str, key: Any) -> Key:
    """One form for equal keys, so that it can't matter whether 2 or 2.0 came first."""
    if type(key) in (str, int):
        return key  # type: ignore[no-any-return]
    return str(key) if isinstance(key, bool) else _normal(name, key)


def _normal(name: str, key: Any) -> Key:
    if isinstance(key, tuple):
        check_key(key)
        return tuple(_normal(name, item) for item in key)
    if isinstance(key, int) or (isinstance(key, float) and key.is_integer()):
        return int(key)
    if isinstance(key, str):
        return str.__str__(key)  # of a subclass too
    if key is None or (isinstance(key, float) and key == key):
        return key and float(key)
    what = "nan" if isinstance(key, float) else kind_of(key)
    raise RuleError(f"`{name}` has {what} for a key; use text, such as a name, or a number")


def check_keys(name: str, keys: Collection[Key]) -> None:
    """Raises RuleError unless a table can list these distinct keys of one cell."""
    if len(keys) > MAX_KEYS:
        raise RuleError(
            f"`{name}` has more than {MAX_KEYS:,} keys in this cell; group them, as by `key // 10`"
        )
    words = {key for key in keys if isinstance(key, str)}
    if alike := words.intersection(str(key) for key in keys if not isinstance(key, str)):
        text = min(alike)
        raise RuleError(
            f"`{name}` has both {text} and {text!r} for keys, which read alike; use one form"
        )
