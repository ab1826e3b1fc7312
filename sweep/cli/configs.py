"""The commands that help to write a config: `new` and `schema`."""

import re
import shutil
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from sweep.cli.output import say
from sweep.errors import UsageError, printable
from sweep.shell import command


def new(
    name: Annotated[str | None, typer.Argument(help="Names configs/NAME.yaml.")] = None,
    example: Annotated[
        str | None,
        typer.Option("--from", metavar="EXAMPLE", help="An example, or your own FILE.py."),
    ] = None,
    list_examples: Annotated[bool, typer.Option("--list", help="List the examples.")] = False,
) -> None:
    """Start a config from a shipped example, or for a script. No file is ever overwritten.

    Example: sweep new mine --from peoples_republic
    """
    from sweep.config.examples import copy_example, draft_for

    if list_examples or (name is None and example is None):
        say(_listing())
    elif name is None:
        raise UsageError(f"name the new config: {command('new', 'NAME', '--from', example)}")
    elif example is None:
        hint = command("new", name, "--from", "EXAMPLE")
        raise UsageError(f"choose an example: {hint}\n\n{_listing()}")
    else:
        name, folder = re.sub(r"\.ya?ml$", "", name), Path("configs")
        if example.lower().endswith(".py"):
            written = draft_for(Path(example), name, folder)
        else:
            written = copy_example(example, name, folder)
        for path in written:
            say(f"Wrote {path}")
        say(f"Next: {command('run', written[0])}")


def schema() -> None:
    """Print the config's JSON Schema, which gives editors completion.

    Example: sweep schema
    """
    from sweep.config.examples import schema_text

    say(schema_text().removesuffix("\n"))


def _listing() -> str:
    from sweep.config.examples import examples

    known = examples()
    indent = " " * (max(map(len, known), default=0) + 4)
    width = max(shutil.get_terminal_size().columns, len(indent) + 30)
    rows = (
        textwrap.fill(f"  {name}".ljust(len(indent)) + about, width, subsequent_indent=indent)
        for name, about in known.items()
    )
    return printable("\n".join(["Examples:", *rows]))
