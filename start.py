"""Sets up `.venv` beside this file if need be, then runs sweep or its checks there.

python3 start.py run configs/peoples_republic.yaml     any `sweep` command
python3 start.py test [PYTEST ARGUMENTS]
python3 start.py lint
python3 start.py bench [SECTION ...]
"""

import hashlib
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(TOOLS / "python")

# Each is also the name of the extra that it needs.
TASKS = {
    "test": [[PYTHON, "-m", "pytest", "-q", "-n", "auto", "-m", "not slow"]],
    "lint": [
        [PYTHON, "-m", "ruff", "check", "."],
        [PYTHON, "-m", "ruff", "format", "--check", "."],
        [PYTHON, "-m", "mypy"],
        [str(TOOLS / "lint-imports")],
    ],
    "bench": [[PYTHON, "-m", "benchmarks"]],
}


def install(extra: str) -> None:
    """Install the project, unless that was done since its requirements last changed."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extra or 'sweep'}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {VENV}. This takes a minute, once.", file=sys.stderr)
    if not any(TOOLS.glob("pip*")):
        venv.create(VENV, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    # An older wheel beats a newer source, which needs a compiler. These two need far more.
    pip += ["--prefer-binary", "--only-binary", "llvmlite,pyarrow"]
    if subprocess.call([*pip, "-e", f".[{extra}]" if extra else "."], cwd=ROOT):
        sys.exit(f"The install failed, as pip says above. {advice(sysconfig.get_platform())}")
    stamp.write_text(wanted)


def advice(platform: str) -> str:
    """What to do about a failed install, on a Python that was built for this platform."""
    if platform in ("win-arm64", "win32"):
        return (
            "pyarrow, which sweep needs, has no build for an ARM or 32-bit Python on Windows. "
            'Install the "Windows installer (64-bit)" from python.org, which Windows 11 on ARM '
            f"runs too. Then delete {VENV}, and run start.py with that Python."
        )
    return f"To start afresh, delete {VENV}."


def call(words: list, folder: Path) -> int:
    process = subprocess.Popen(words, cwd=folder)
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:
            continue  # the command got the Ctrl-C too, and is tidying up


def main(words: list) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("sweep needs Python 3.11 or newer.")
    if words and words[0] in TASKS:
        install(words[0])
        return max(call([*command, *words[1:]], ROOT) != 0 for command in TASKS[words[0]])
    install("")
    return call([str(TOOLS / "sweep"), *words], Path.cwd())


if __name__ == "__main__":
    sys.exit(int(main(sys.argv[1:])))
