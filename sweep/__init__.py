"""A parameter sweep runner for tabletop game designers."""

from typing import TYPE_CHECKING, Any

from sweep.errors import SweepError

if TYPE_CHECKING:
    from sweep.api import diff, load, rank, report, run, trials

__all__ = ["SweepError", "diff", "load", "rank", "report", "run", "trials"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command pays only for what it needs.
    if name in __all__:
        from sweep import api

        return getattr(api, name)
    raise AttributeError(f"module 'sweep' has no attribute {name!r}")
