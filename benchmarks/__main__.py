"""`python -m benchmarks [SECTION ...]` prints Markdown tables, for all sections by default."""

import compileall
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

import sweep

SECTIONS = (
    "founding",
    "engines",
    "cards",
    "keys",
    "compiling",
    "cores",
    "cells",
    "memory",
    "startup",
    "again",
    "python_models",
    "watch",
    "exact",
    "choices",
    "face_down",
    "bluffing",
    "search",
    "balance",
)


def main() -> None:
    chosen = sys.argv[1:] or SECTIONS
    if not set(chosen) <= set(SECTIONS):
        sys.exit(f"choose among: {', '.join(SECTIONS)}")
    compileall.compile_dir(Path(sweep.__file__).parent, quiet=1)  # as an install would
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        with tempfile.TemporaryDirectory() as os.environ["SWEEP_CACHE"]:
            importlib.import_module(f"benchmarks.{name}").main()


if __name__ == "__main__":
    main()
