"""Puts the parts of a watch together."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sweep.runner.session import Options
from sweep.watch.display import Display
from sweep.watch.orders import Orders
from sweep.watch.saves import Saves
from sweep.watch.server import Server
from sweep.watch.sitting import Sitting
from sweep.watch.watcher import Watcher


@contextmanager
def watching(
    config: Path, options: Options, port: int, say: Callable[[str], None]
) -> Iterator[tuple[Watcher, str]]:
    """Gives a watcher, and the address of its page, which already has the last result."""
    with Sitting.of(config, options.out) as sitting, closing(Saves()) as saves:
        orders = Orders(saves.wake)
        with Server(config.stem, port, sitting, orders) as server:
            display = Display(server, say, sitting)
            yield Watcher(config, options, saves, orders, sitting, display), server.address
