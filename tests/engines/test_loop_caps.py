"""A loop that can't end is stopped early and named, alike on both engines; no other loop is."""

import json
import tracemalloc

import pytest

from sweep.config.load import load_config
from sweep.engines.native import sampler as native
from sweep.engines.python import PythonSampler
from sweep.model import models
from sweep.model.models import Limits
from sweep.rules.values import operations
from tests.engines.native.agreement import compare
from tests.models import build, counted
from tests.runs import python

USUAL = Limits()


def failure(rules, limits=USUAL):
    model, cells = build(rules)
    return counted(PythonSampler(model, cells, 0, limits), cells, range(1))[1].get(0)


@pytest.fixture
def low_caps(monkeypatch):
    monkeypatch.setattr(models, "MAX_WORK", 20_000)


SCANS = (
    "sum(log) + max(log) + min(log, key=abs) + any(v < 0 for v in log) + all(log)",
    "(0 in log) + log.count(1) + log.index(log[-1])",
    "log.insert(0, 1) or log.remove(1) or log.reverse() or log.append(log.pop(0))",
)


@pytest.mark.parametrize("scan", SCANS)
def test_both_engines_count_scans_alike(scan, low_caps):
    rules = f"log, x = [], 0\nwhile x < n:\n    x += 1\n    log.append(x)\n    y = {scan}"
    seen = compare(*build(rules, n=range(60, 400, 4)), trials=1, limits=USUAL)
    assert 0 < seen.failed < 85 and not seen.replayed
    stopped = failure(rules.replace("< n", "> -1"))
    assert (stopped.line, "no end to this loop" in stopped.message) == (2, True)


@pytest.mark.parametrize("line", ["y = shuffled(deck)", "deck.sort()", "kept.append(deck[:60])"])
def test_other_slow_work_is_capped_unless_steps_are_raised(line, low_caps, monkeypatch):
    rules = f"deck, kept, x = list(range(100)), [], 0\nwhile x < 400:\n    x += 1\n    {line}"
    assert failure(rules) is None  # as on the native engine, within its arena
    monkeypatch.setattr(operations, "SURELY_REPLAYED", 20_000)
    stopped = failure(rules)
    assert (stopped.line, "no end to this loop" in stopped.message) == (2, True)
    assert failure(rules, Limits(steps=10**10)) is None


def test_the_native_engine_blames_the_outer_loop_for_the_step_limit_without_a_replay(monkeypatch):
    rules = "x = 0\nwhile x >= 0:\n    for i in range(7):\n        x += sum(j for j in range(i))"
    limits = Limits(steps=5000)
    expected = failure(rules, limits)
    assert expected.line == 2
    monkeypatch.setattr(PythonSampler, "run_trial", lambda *_: pytest.fail("it was replayed"))
    model, cells = build(rules)
    assert counted(native.NativeSampler(model, cells, 0, limits), cells, range(1))[1] == {
        0: expected
    }


def test_a_loop_that_nothing_can_end_is_known_before_it_starts(tmp_path):
    rules = "x = score = 0\nwhile score < goal:\n    x += die(6)"
    config = {"model": {"rules": rules, "record": {"x": "number"}}, "dials": {"goal": [0, 1]}}
    (tmp_path / "game.yaml").write_text(json.dumps(config))
    loaded = load_config(tmp_path / "game.yaml")
    assert "nothing in this loop changes `goal` or `score`" in loaded.warnings[0].message
    seen = compare(loaded.model, loaded.cells, trials=1, limits=Limits(steps=10**15))
    assert (seen.finished, seen.failed) == (1, 1)


@pytest.mark.parametrize(
    "rules",
    [
        "a = b = [1] * 500\nwhile a:\n    b.pop()",
        "n = 500\ndef less():\n    global n\n    n -= 1\nwhile n:\n    less()",
        "class A: n = 500\na = A()\nb = [a]\nwhile a.n:\n    b[0].n -= 1",
        "n = 0\nwhile True:\n    n += 1\n    if n > 500: break",
        "left = (i for i in range(500))\nwhile next(left, None) is not None: pass",
    ],
)
def test_a_loop_that_ends_by_a_roundabout_way_is_left_alone(rules):
    assert failure(f"{rules}\nx = 1") is None


def test_a_def_keeps_no_trials_memory():
    model, cells = build(
        "def square(): return die(9) - 1\nboard = [0] * 10000\nx = board[square()]"
    )
    sampler = PythonSampler(model, cells, 0, USUAL)
    tracemalloc.start()
    counted(sampler, cells, range(300))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 80_000


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        "rolls = []\nwhile sum(rolls) != -1:\n    rolls.append(die(6))",
        "deck = list(range(52))\nwhile len(deck) > 1:\n    hand = shuffled(deck)[:5]",
        "log, own = [], dict.fromkeys(range(60))\nwhile len(log) >= 0:\n    log.append(own.copy())",
    ],
    ids=["a growing sum", "a reshuffle", "copies"],
)
def test_a_forgotten_line_fails_under_the_real_caps(rules, tmp_path):
    config = {"model": {"rules": f"{rules}\nx = 1", "record": {"x": "number"}}}
    (tmp_path / "game.yaml").write_text(json.dumps(config))
    done = python("-m", "sweep", "run", "game.yaml", "--jobs", "1", cwd=tmp_path)
    assert done.returncode == 1 and "trial 0: no end" in done.stderr
