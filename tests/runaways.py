"""Feeds runaway code to one part of sweep under a cap on memory, and prints what each was told.

Run as `python tests/runaways.py PART` in an empty folder; tests/test_limits.py does.
"""

import contextlib
import json
import sys
from pathlib import Path

MEMORY = 4 * 2**30

INT = "at most 1000 bits"
ITEMS = "at most 1,000,000 items"
RANGE = "at most 10,000,000 numbers"
STEPS = "no end after 1,000,000 steps"
BULK = "at most 50,000,000 items in all"
KEY = "a key or a token may nest at most 100 deep"

# Each is an expression, and words from its refusal.
EXPRESSIONS = {
    "9**9**9": INT,
    "1 << 10**10": INT,
    "len([0] * 10**10)": ITEMS,
    "len('ab' * 10**10)": ITEMS,
    "len(list(range(10**7)))": ITEMS,
    "len(Bag({'a': 10**10}))": ITEMS,
    "sum(range(10**11))": RANGE,
    "sum(1 for a in range(10**6) for b in range(10**6))": STEPS,
    "len([[0] * 10**6 for _ in range(10**5)])": BULK,
    "len(f'{1:9999999999}')": "is not allowed",
    "round(1, -10**9)": "at most 400 digits",
}
DOUBLED = "t = u = ()\nfor _ in range(200): t, u = (t, t), (u, u)\n"
RULES = {
    **{f"x = {text}": words for text, words in EXPRESSIONS.items()},
    "while True: pass": STEPS,
    "def f(n): return f(n + 1)\nx = f(0)": "at most 100 deep",
    "x = roll(10**9, 6)": "at most 100,000 dice",
    "x = die(10**30)": "at most 2**62 sides",
    "x = 2\nwhile True: x *= x": INT,
    "x = 1\nwhile x: x += x": INT,
    "a = [0]\nwhile True: a += a": ITEMS,
    "a = [0]\nwhile True: a.extend(a)": ITEMS,
    "a = [0]\nwhile True: a[:0] = a": ITEMS,
    "a = []\na[:] = range(10**7)": ITEMS,
    "a = 'a'\nwhile True: a += a": ITEMS,
    "a = 'a'\nwhile True: a = f'{a}{a}'": ITEMS,
    "a, big = [], [0] * 10**6\nwhile True: a.append(big[:])": "no end to this loop",
    "a, big = [], [0] * 10**6\nfor _ in range(10**6): a.append(big[:])": BULK,
    "a, big = [], set(range(10**4))\nfor _ in range(10**6): a.append(big.copy())": BULK,
    "t = ()\nfor _ in range(500000): t = (t,)\nx = len({t: 1})": KEY,
    DOUBLED + "x = t in {1: 2}": KEY,
    DOUBLED + "x = {1: 2}.get(t)": KEY,
    DOUBLED + "x = {1: 2}[t]": KEY,
    DOUBLED + "x = len(dict([(t, 1)]))": KEY,
    DOUBLED + "x = len({t})": KEY,
    DOUBLED + "x = len(Bag([t]))": KEY,
    DOUBLED + "x = t == u": "more than 100 deep can't be compared",
    DOUBLED + "x = [].index(t)": "not in the list",
    "t = 0\nfor _ in range(12): t = (t,) * 30\nx = len({t: 1})": KEY,
    "g = [1]\nfor _ in range(150000): g = enumerate(zip(g))\nx = len(list(g))": "nested too deeply",
}


def sampled(kind, config):
    import numpy as np

    sampler = kind(config.model, config.cells, config.seed, config.limits)
    pieces = sampler.sample(np.arange(1), range(1))
    return " ".join(failure.message for piece in pieces for failure in piece.failures.values())


def loaded(rules="x = 1", **keys):
    from sweep.config.load import load_config

    config = {"model": {"rules": rules, "record": {"x": "number"}}, "trials": 1, **keys}
    Path("game.yaml").write_text(json.dumps(config), encoding="utf-8")
    return load_config(Path("game.yaml"))


def python(rules):
    from sweep.engines.python import PythonSampler

    return sampled(PythonSampler, loaded(f"x = 0\n{rules}"))


def native(rules):
    from sweep.engines.native.sampler import NativeSampler

    return sampled(NativeSampler, loaded(f"x = 0\n{rules}"))


def exact(rules):
    from sweep.engines.exact.solver import ExactSolver

    config = loaded(f"x = 0\n{rules}")
    ExactSolver(config.model, config.limits).solve({})


def derived(text):
    loaded(derived={"d": text})


def require(text):
    loaded(require=[f"({text}) > 0"])


def command(*words):
    from sweep.cli import main

    sys.argv = ["sweep", *words]
    with (
        open("said", "w", encoding="utf-8") as said,
        contextlib.redirect_stderr(said),
        contextlib.redirect_stdout(said),
        contextlib.suppress(SystemExit),
    ):
        main()
    return " ".join(Path("said").read_text(encoding="utf-8").split())


def show(text):
    if not Path("t.parquet").exists():
        loaded()
        command("run", "game.yaml", "--out", "t.parquet", "--jobs", "1", "--engine", "python")
    return command("show", "t.parquet", "--where", text)


def trace(text):
    loaded()
    return command("trace", "game.yaml", "--where", text)


ENGINES = {part.__name__: part for part in (python, native, exact)}
PLACES = {part.__name__: part for part in (derived, require, show, trace)}


def told(part, text):
    from sweep.engines.interface import Declined
    from sweep.errors import RuleError, SweepError

    try:
        return part(text) or "no refusal"
    except Declined as declined:
        return f"declined: {declined}"
    except (RuleError, SweepError) as error:
        return str(error)


if __name__ == "__main__":
    # Windows has no such cap, and macOS may refuse it.
    with contextlib.suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    name = sys.argv[1]
    for text in RULES if name in ENGINES else EXPRESSIONS:
        print(json.dumps([text, told((ENGINES | PLACES)[name], text)]), flush=True)
