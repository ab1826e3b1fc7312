"""The command that keeps a page up to date with a config: `watch`."""

import threading
from typing import Annotated

from typer import Option

from sweep.cli.output import open_in_browser, say
from sweep.cli.running import ConfigPath, Engine, Jobs, Method, Out, Search, Seed, Sets, Trials


def watch(
    config: ConfigPath,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port.", show_default="as before")
    ] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Don't open the web browser.")] = False,
    out: Out = None,
    jobs: Jobs = None,
    trials: Trials = None,
    seed: Seed = None,
    method: Method = None,
    sets: Sets = None,
    search: Search = None,
    engine: Engine = "auto",
) -> None:
    """Show the report, and run again at each save of the config, its rules or its sheets.

    Example: sweep watch configs/game.yaml
    """
    from sweep.config.config import Overrides
    from sweep.config.yaml.files import read_text
    from sweep.runner.run import table_path
    from sweep.runner.session import Options
    from sweep.watch.display import Display
    from sweep.watch.orders import Orders
    from sweep.watch.server import Server
    from sweep.watch.versions import WatchSitting
    from sweep.watch.watcher import Watcher

    overrides = Overrides(trials, seed, method, tuple(sets or ()), search)
    options = Options(table_path(out), jobs, engine=engine, overrides=overrides)
    read_text(config)  # a wrong path is nothing that a save could mend
    orders = Orders()
    with (
        WatchSitting.of(config, options.out) as sitting,
        Server(config.stem, port, sitting, orders) as server,
    ):
        # The page has the last result before anyone has its address.
        watcher = Watcher(config, options, orders, sitting, Display(server.show, say, sitting))
        say(f"Watching {config} at {server.address} until Ctrl-C")
        if not no_open:
            # With some browsers, the call lasts until they are closed.
            threading.Thread(target=open_in_browser, args=[server.address], daemon=True).start()
        while True:
            watcher.step()
            watcher.wait()
