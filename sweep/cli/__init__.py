"""The `sweep` command."""

import gc
import os
import sys
from typing import NoReturn

INTERRUPTED = 130
# Python's default of 700 has it search for cycles all through the imports, and find none.
COLLECT_AFTER_OBJECTS = 100_000


def main() -> NoReturn:
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    # The imports are inside, so that a Ctrl-C during them gives no traceback either.
    try:
        from sweep.cli.app import dispatch

        sys.exit(dispatch())
    except KeyboardInterrupt:
        # All is cleaned up by now. A usual exit would wait for a compiler that is still at work.
        os._exit(INTERRUPTED)
    finally:
        gc.freeze()  # spares the interpreter a last search as it exits
