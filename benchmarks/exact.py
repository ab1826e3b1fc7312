"""The exact engine beside icepool, and beside sampling.

Each side starts from nothing: sweep reads its rules, and icepool has empty caches. icepool works in
exact fractions and sweep in floats. Their answers are compared before a row is printed.
"""

import gc
import math
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import psutil
from icepool import Deck, Die, d, map_and_time

from benchmarks.measure import CASES, ROOT, race, run, table
from sweep.config.load import load_config
from sweep.engines.interface import Declined
from sweep.engines.play.every_way import CompilingSolver
from sweep.model.kinds import Number
from sweep.model.models import Limits, RulesModel
from sweep.model.records import Record
from sweep.rules.parse import parse_rules
from sweep.rules.syntax.snippet import Snippet

CHUTES = load_config(CASES / "chutes_and_ladders.yaml")
INPUTS = {**CHUTES.cells.constants, "spinner": 6, "finish": "exact"}
SPINS = 900  # by then, under 1e-15 of games are left


def chutes() -> Any:
    def move(square: int, spin: int) -> int:
        target = square + spin
        return square if target > 100 else INPUTS["portals"].get(target, target)

    return map_and_time(move, Die([0]), d(6), time_limit=SPINS).marginals[1]


def dominates() -> Any:
    scores = d(6).highest(4, 3).pool(6)
    return scores.sort_pair(">=", scores).size() == 6


# What is asked, the rules that leave it in `x`, and the same in icepool.
QUESTIONS: dict[str, tuple[str, Callable[[], Any]]] = {
    "Chutes & Ladders, every length": (CHUTES.model.rules.snippet.text + "\nx = spins", chutes),  # type: ignore[union-attr]
    "4d6, drop the lowest": ("x = roll(4, 6, highest=3)", lambda: d(6).highest(4, 3)),
    "100d6": ("x = roll(100, 6)", lambda: 100 @ d(6)),
    "the best 5 of 20d10": ("x = roll(20, 10, highest=5)", lambda: d(10).highest(20, 5)),
    "hits on 30d10": ("x = sum(die(10) >= 8 for _ in range(30))", lambda: 30 @ (d(10) >= 8)),
    "an exploding d6": (
        "x = face = die(6)\nwhile face == 6:\n    face = die(6)\n    x += face",
        lambda: d(6).explode(depth=21),
    ),
    "most of a kind in 5 cards of 52": (
        "hand = Bag(list(range(13)) * 4).draw(5)\nx = max(hand.count(rank) for rank in hand)",
        lambda: Deck(range(13), times=4).deal(5).largest_count(),
    ),
    "most of a kind in 10d10": (
        "dice = pool(10, 10)\nx = max(dice.count(face) for face in range(1, 11))",
        lambda: d(10).pool(10).largest_count(),
    ),
    "most of a kind in 13 cards of 52": (
        "hand = Bag(list(range(13)) * 4).draw(13)\nx = max(hand.count(rank) for rank in hand)",
        lambda: Deck(range(13), times=4).deal(13).largest_count(),
    ),
    "the longest straight in 10d10": (
        "faces = set(pool(10, 10))\n"
        "x = max(n for n in range(1, 11) for low in faces if set(range(low, low + n)) <= faces)",
        lambda: d(10).pool(10).largest_straight(),
    ),
    "the total of the matching dice in 10d10": (
        "dice = pool(10, 10)\nx = sum(face for face in dice if dice.count(face) > 1)",
        lambda: d(10).pool(10).keep_counts(">=", 2).sum(),
    ),
    "one set of six ability scores matches or beats another": (
        "a = sorted(roll(4, 6, highest=3) for _ in range(6))\n"
        "b = sorted(roll(4, 6, highest=3) for _ in range(6))\n"
        "x = all(ours >= theirs for ours, theirs in zip(a, b))",
        dominates,
    ),
    "what 7d8 deal, once 7d8 have parried their like": (
        "attack = pool(7, 8)\nfor face in pool(7, 8):\n"
        "    if face in attack:\n        attack.remove(face)\nx = sum(attack)",
        lambda: (d(8).pool(7) - d(8).pool(7)).sum(),
    ),
    "the widest set in 10d10, by `most_common`": (
        "from collections import Counter\n"
        "face, n = Counter(pool(10, 10)).most_common(1)[0]\nx = n * 100 - face",
        lambda: (-d(10)).pool(10).largest_count_and_outcome().map(lambda n, f: n * 100 + f),
    ),
}
TOO_LARGE = ["configs/card_race", "configs/deckbuilder", "benchmarks/full_size/saltmarsh"]


def refusals(name: str) -> list[str]:
    """What `method: auto` spends on the first cell and on the last, before it samples them."""
    config, figures = load_config(ROOT / f"{name}.yaml"), []
    assert isinstance(config.model, RulesModel)
    solver = CompilingSolver(config.model, config.limits)
    for cell in (0, len(config.cells) - 1):
        started = time.process_time()
        try:
            solver.solve(config.cells.inputs(cell), patient=False)
            figures.append("solved")
        except Declined:
            figures.append(f"{time.process_time() - started:.1f}")
        figures.append(str(psutil.Process().memory_info().rss >> 20))
    return [name.rpartition("/")[2], *figures]


def by_sweep(question: str) -> dict[float, float] | None:
    rules = parse_rules(Snippet(QUESTIONS[question][0]), INPUTS)
    try:
        solution = CompilingSolver(RulesModel((Record("x", Number()),), rules), Limits()).solve(
            INPUTS
        )
    except Declined:
        return None
    return dict(zip(solution.values[0].tolist(), solution.probs[0].tolist(), strict=True))


def by_icepool(question: str) -> dict[float, float]:
    die = QUESTIONS[question][1]()
    return {value: ways / die.denominator() for value, ways in die.items()}


def timed(solver: Callable[[str], Any], question: str) -> tuple[float, Any]:
    gc.collect()  # or a collection of all that was imported may fall within the time
    started = time.process_time()
    answer = solver(question)
    return time.process_time() - started, answer


def afresh(solver: Callable[[str], Any], question: str) -> tuple[float, Any]:
    """Timed in a new process, after the imports, as icepool keeps what it has worked out."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(timed, solver, question).result()


def row(question: str) -> list[str]:
    (ours, found), (theirs, expected) = afresh(by_sweep, question), afresh(by_icepool, question)
    if found is None:
        return [question, f"declines after {ours:.3g}", f"{theirs:.3g}", "icepool alone"]
    for value in found.keys() | expected.keys():
        assert math.isclose(found.get(value, 0), expected.get(value, 0), abs_tol=1e-14), question
    winner = "sweep" if ours < theirs else "icepool"
    ratio = max(ours / theirs, theirs / ours)
    return [question, f"{ours:.3g}", f"{theirs:.3g}", f"{winner}, {ratio:.1f}×"]


def main() -> None:
    table(["distribution", "sweep, s", "icepool, s", "faster"], map(row, QUESTIONS))
    headings = ["too large", "first cell, s", "MB after", "last cell, s", "MB after"]
    table(headings, (afresh(refusals, name)[1] for name in TOO_LARGE))
    config, jobs = CASES / "peoples_republic.yaml", os.cpu_count() or 1
    exact, sampled = race(lambda: run(config, jobs, method="exact"), lambda: run(config, jobs))
    figures = [f"{exact:.2f}", f"{sampled:.2f}", f"{exact / sampled:.2f}"]
    table(["whole sweep", "exact, s", "sampled, s", "ratio"], [["People's Republic", *figures]])


if __name__ == "__main__":
    main()
