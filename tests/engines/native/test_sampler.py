import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sweep.engines.interface import Declined, Halted
from sweep.engines.native.library.trial_loop import OUT_ROWS
from sweep.engines.native.sampler import NativeSampler
from sweep.engines.python import PythonSampler
from sweep.model.models import Limits
from tests.models import build, counted


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ("x = 1\nx = len(f'p{die(6) / 2}')", "f-string"),
        ("x = [1, die(6) > 3]\nx = len(f'p{x[1]}')", "f-string"),
        ("x = 1\nx = zip([1])", "iterator"),
        ("x = die(1)\nkept = zip([1])\nfor _ in 'ab':\n    x = len(list(kept))", "iterator"),
        ("pair = [0, 0]\nx = len(dict(pair.insert(0, n) or pair for n in [1]))", "pairs"),
        (
            "x, log = 1, ''\nfor _ in range(20): log += die(['a', 'b']); x = len(log)",
            "too many values",
        ),
        ("x = 1\nbig = 10000000000000000000", "machine word"),
    ],
)
def test_declines_with_the_line_and_the_reason(rules, reason):
    with pytest.raises(Declined, match=f"line 2: .*{reason}"):
        NativeSampler(*build(rules.replace("log", "notes")), 0, Limits())


def test_many_distinct_outcomes_come_in_bounded_pieces_and_none_is_lost():
    model, cells = build("x = randint(1, 10**9) / 7", n=[1, 2])
    sampler = NativeSampler(model, cells, 0, Limits())
    pieces = list(sampler.sample(np.arange(2), range(200_000)))
    assert max(len(piece.value) for piece in pieces) < 2 * OUT_ROWS
    assert sum(piece.count.sum() for piece in pieces) == sum(p.trials for p in pieces) == 400_000
    few = range(5, 3000)
    python = PythonSampler(model, cells, 0, Limits())
    assert counted(sampler, cells, few) == counted(python, cells, few)


def test_halt_ends_slow_trials_that_take_no_steps():
    model, cells = build("x = roll(n, 6)", n=[1, 100_000])
    sampler = NativeSampler(model, cells, 0, Limits())
    list(sampler.sample(np.array([0]), range(10**7)))  # so that it expects quick trials
    threading.Timer(0.2, sampler.halt).start()
    with pytest.raises(Halted):
        list(sampler.sample(np.array([1]), range(10**9)))
    assert sampler.spaces[0].context.budget > 0  # it did not play on to the end of its turn


def test_a_cell_stops_at_its_first_failing_trial_and_the_others_go_on():
    model, cells = build("x = 1 // (die(sides) - 50)", sides=[6, 100, 8])
    counts, failures = counted(NativeSampler(model, cells, 0, Limits()), cells, range(2000))
    assert (counts, failures) == counted(
        PythonSampler(model, cells, 0, Limits()), cells, range(2000)
    )
    assert (list(failures), counts.total()) == ([1], 4000)


def test_threads_share_a_sampler():
    model, cells = build("hand.append(die(6))\nx = sum(hand)", constants={"hand": [1]})
    sampler = NativeSampler(model, cells, 0, Limits())
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: counted(sampler, cells, range(500_000)), range(8)))
    assert all(result == results[0] for result in results)
    assert {value for _, _, value in results[0][0]} == {2, 3, 4, 5, 6, 7}


@pytest.mark.parametrize(
    "rules",
    [
        "x = 0\nwhile x < 1:\n    x -= die(1) - 1",
        "r = list(range(10**5))\nx = max(r, key=lambda a: max(r, key=lambda b: max(r) * die(2)))",
    ],
    ids=["loop", "lambdas"],
)
def test_halt_ends_a_trial_that_is_under_way(rules):
    model, cells = build(rules)
    sampler = NativeSampler(model, cells, 0, Limits(steps=10**15))
    threading.Timer(0.2, sampler.halt).start()
    with pytest.raises(Halted):
        counted(sampler, cells, range(1))


@pytest.mark.parametrize("later", [[3, 2], [100, 4], [70_000, 1], [-1, 2], [2**40, 1], [2.5, 1]])
def test_code_that_was_compiled_for_some_cells_is_right_for_any_others(later):
    rules = "x = die(1) + (n >= 4) + 2 * (n < 0) + 4 * (n > 300) + 8 * (n * n > 2**31)"
    sampler = NativeSampler(*build(rules, n=[1, 2]), 0, Limits())
    model, cells = build(rules, n=later)
    python = PythonSampler(model, cells, 0, Limits())
    assert counted(sampler.over(cells), cells, range(3)) == counted(python, cells, range(3))
