"""The caps that a config may set."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    steps: int = 1_000_000
    states: int = 1_000_000
    cells: int = 10_000_000
