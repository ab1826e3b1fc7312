"""The command that answers a question about dice with no file: `odds`."""

from typing import Annotated

from typer import Argument, Option

from sweep.cli.output import say, screen
from sweep.cli.running import Method, Seed, Trials


def odds(
    words: Annotated[
        list[str],
        Argument(metavar="TEXT", help="Dice text, or one expression.", show_default=False),
    ],
    sets: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUES", help="The values of a name in it. Repeatable."),
    ] = None,
    trials: Trials = None,
    seed: Seed = None,
    method: Method = None,
) -> None:
    """Print the chance of each value of some dice. Writes nothing.

    Example: sweep odds 4d6kh3
    """
    from sweep.config.config import Overrides
    from sweep.odds.question import answer
    from sweep.odds.wording import lines
    from sweep.runner.notes.progress import Progress

    text = " ".join(words)
    found = answer(text, Overrides(trials, seed, method, tuple(sets or ())), Progress())
    say("\n".join(lines(text, found, screen())))
