"""The `sweep` command."""

import sys
from typing import NoReturn

INTERRUPTED = 130


def main() -> NoReturn:
    # The imports are inside, so that a Ctrl-C during them gives no traceback either.
    try:
        from sweep.cli.app import dispatch

        sys.exit(dispatch())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
