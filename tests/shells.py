"""Types commands into real shells, and says which commands every shell reads alike."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# PowerShell 7's legacy mode hands words to a program as PowerShell 5.1 does.
SHELLS = ["bash", "zsh", "pwsh", "pwsh legacy", "cmd"]

_WORD = r"""([\w./:=,+%-]+|"([^"$`\\!“”„]|!=)+")"""
_PRINT_WORDS = "import json, sys; print(json.dumps(sys.argv[1:]))"


def portable(command):
    """Whether it is only plain and double-quoted words, with nothing that a shell acts on."""
    return bool(re.fullmatch(rf"[\w./-]+( +{_WORD})*", command)) and command.count("%") < 2


def commands(page):
    """The commands that a page offers for any shell, in its blocks and in its prose."""
    text = page.read_text(encoding="utf-8")
    fence = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
    for kind, block in fence.findall(text):
        if kind in ("sh", "console"):
            yield from re.findall(r"^ *\$ (.*)" if kind == "console" else r"\S.*", block, re.M)
    for span in re.findall(r"`([^`]+)`", fence.sub("", text)):
        if re.match(r"(sweep|python3?|py|pip|git|dask) ", span):
            yield " ".join(span.split())
        elif re.match(r"--(set|where) ", span):
            yield " ".join(["sweep", *span.split()])


def received(shell, lines, folder):
    """The words that sweep would get from each of these commands, typed at that shell's prompt."""
    program = shell.split()[0]
    if not shutil.which(program) or (program == "cmd") != (os.name == "nt"):
        assert program not in os.environ.get("SWEEP_REQUIRE_SHELLS", "").split(",")
        pytest.skip(f"needs {program}")
    (folder / "words.py").write_text(_PRINT_WORDS)
    python = Path(sys.executable)
    lines = [f"{python.name} -S words.py{line.removeprefix('sweep')}" for line in lines]
    environment = os.environ | {
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "HISTFILE": "",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "x": "expanded",
    }

    def output(words, typed="", **options):
        return subprocess.run(
            words,
            input=typed.encode(),
            stdout=subprocess.PIPE,
            cwd=folder,
            env=environment,
            start_new_session=True,  # or an interactive shell takes over the terminal
            timeout=120,
            **options,
        ).stdout

    if program == "cmd":
        printed = b"".join(output(line, shell=True) for line in lines)
    elif program == "pwsh":
        mode = "Legacy" if shell.endswith("legacy") else "Standard"
        script = "\n".join([f"$PSNativeCommandArgumentPassing = '{mode}'", *lines])
        (folder / "typed.ps1").write_text(script, encoding="utf-8-sig")
        printed = output(["pwsh", "-NoProfile", "-NonInteractive", "-File", "typed.ps1"])
    else:
        # Only an interactive shell acts on `!`, and only an interactive zsh has no comments.
        flags = ["--norc", "--noediting"] if program == "bash" else ["--no-rcs", "--no-zle"]
        printed = output([program, *flags, "-i"], "\n".join([*lines, ""]))
    return [json.loads(line) for line in printed.splitlines()]
