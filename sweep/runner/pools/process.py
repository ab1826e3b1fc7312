"""A child process that calls functions for its parent, and never outlives it.

This is the one use of joblib's insides. `Parallel` gives no hold on a single process: one death
fails all of its tasks. And `multiprocessing` can't set a child's environment, and runs the caller's
script again in the child, which breaks a script that has no `__main__` guard.
"""

import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe, resource_tracker
from typing import Any

from joblib.externals.loky.backend.process import LokyProcess

from sweep.engines.interface import Declined
from sweep.errors import SweepError

POLL_SECONDS = 0.2

# String hashing is pinned for Python models. The working folder stays off the path while Python
# starts, where a designer's `random.py` would hide the library's.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONSAFEPATH": "1"}
_ENVIRONMENT |= {"MPLBACKEND": "agg", "SDL_VIDEODRIVER": "dummy"}  # so that no window opens
# The workers already fill the cores.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


class Died(Exception):
    """The process ended without answering. The message says how."""


class Process:
    """Has a pipe of its own, so that its death is traced to one call and spares the others."""

    def __init__(self) -> None:
        environment = _ENVIRONMENT | {name: os.environ.get(name, "1") for name in _THREAD_COUNTS}
        self._killing = threading.Lock()
        try:
            self._pipe, theirs = Pipe()
            self._child = LokyProcess(target=_serve, args=(theirs,), daemon=True, env=environment)
            with theirs, _interrupts_blocked():
                self._child.start()
        except OSError as error:
            raise SweepError(f"can't start a worker: {error}; try a lower --jobs") from None

    def call(
        self, function: Callable[..., Any], *args: object, listen: Callable[..., Any] | None = None
    ) -> Any:
        """What `function(*args)` gives or raises there. Raises Died if the process ends first.

        With `listen`, the function gets one more argument, which sends a value to `listen`.
        """
        with suppress(OSError):  # a death shows when the reply is read
            self._pipe.send((function, args, listen is not None))
        while True:
            kind, value = self._receive()
            if kind == "returned":
                return value
            if kind == "raised":
                raise value
            assert listen is not None
            listen(value)

    def kill(self) -> None:
        """From any thread: end the process now."""
        with self._killing:
            if self._child.is_alive():
                with suppress(OSError):
                    os.kill(self._child.pid, _KILL)
                self._child.join()

    def _receive(self) -> Any:
        with suppress(EOFError, OSError):  # each system has its own error for a closed pipe
            # A model's own children can hold the pipe open after this process has died.
            while not self._pipe.poll(POLL_SECONDS) and self._child.is_alive():
                pass
            if self._pipe.poll():
                return self._pipe.recv()
        self._child.join(POLL_SECONDS)  # so that the status is its own, and not the kill's
        self.kill()
        status = self._child.exitcode
        if status == -_KILL:
            raise Died("killed, perhaps for lack of memory")
        raise Died(f"signal {-status}" if status and status < 0 else f"exit status {status}")


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A child inherits the mask, so that a Ctrl-C while it starts prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Any) -> None:
    """The child's main function."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read_until_orphaned() -> None:
        # However the parent ends, even by SIGKILL, the system closes its end of the pipe.
        try:
            while True:
                calls.put(pipe.recv())
        finally:
            os._exit(1)

    threading.Thread(target=read_until_orphaned, daemon=True).start()
    with suppress(OSError):
        while True:
            function, args, listened = calls.get()
            send = [lambda value: pipe.send(("sent", value))] * listened
            try:
                pipe.send(("returned", function(*args, *send)))
            except (SweepError, Declined) as error:
                pipe.send(("raised", error))
            except MemoryError:
                os._exit(1)
            except Exception:
                pipe.send(("raised", RuntimeError(f"in a worker:\n{traceback.format_exc()}")))
