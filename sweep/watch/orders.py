"""What the page asks for. The server's thread adds to it, and the watcher's takes from it."""

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup

Kind = Literal["try", "undo", "restore", "run", "stop"]


@dataclass(frozen=True)
class Order:
    """`try` sets `name` to `value`, and `undo` drops it, or with no name all that were tried.

    `restore` tries the values of a `version`.
    """

    kind: Kind
    name: str = ""
    value: str = ""
    version: int = 0


@dataclass(frozen=True)
class PageQuestion:
    """What moved from one version to another. The `reply` is cancelled if the page moves on."""

    old: int
    new: int
    reply: Future[Markup] = field(default_factory=Future)


@dataclass(frozen=True)
class Orders:
    """An order cuts a run short, but a question waits for it to end."""

    given: deque[Order] = field(default_factory=deque)
    asked: deque[PageQuestion] = field(default_factory=deque)
