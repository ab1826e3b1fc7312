"""A run waits for the compiler only where that pays, and says so when it does."""

import json
import time

import pytest

import sweep
from sweep.config.load import load_config
from sweep.engines.native.compiler import codegen
from sweep.runner import session
from sweep.runner.quick import is_quicker_uncompiled
from tests.engines.native.agreement import compare
from tests.models import build


def cards(count):
    """Rules with a `def` for each card."""
    lines = ["life, hand = [30, 30], []"]
    for n in range(count):
        lines += [f"def card{n}(p):", f"    hand.append(roll({n % 3 + 1}, 6))"]
        lines += [f"    life[p] -= max(x for x in hand) // {n % 5 + 1}"]
    lines += [f"deck = [{', '.join(f'card{n}' for n in range(count))}]", "x = 0"]
    return "\n".join([*lines, "while min(life) > 0:", "    x += 1", "    die(deck)(x % 2)"])


def config(folder, rules, trials):
    path = folder / "game.yaml"
    text = {"model": {"rules": rules, "record": {"x": "number"}}, "trials": trials}
    path.write_text(json.dumps(text))
    return path


def test_a_few_trials_of_long_rules_are_never_compiled(tmp_path, monkeypatch):
    path = config(tmp_path, cards(120), trials=3)
    monkeypatch.setattr(session.Session, "_declines", lambda *_: pytest.fail("it compiled"))
    assert sweep.run(path, out=tmp_path / "t.parquet", jobs=1)["trials"].tolist() == [3]


@pytest.mark.parametrize(
    ("rules", "trials"),
    [(cards(120), 10**8), (cards(2), 3), (cards(120) + "\nwhile x: x += 1", 3)],
    ids=["many trials", "short rules", "an endless trial"],
)
def test_other_runs_are_compiled(rules, trials, tmp_path):
    assert not is_quicker_uncompiled(load_config(config(tmp_path, rules, trials)))


def test_a_long_wait_is_shown_once(tmp_path, monkeypatch):
    notes = []
    monkeypatch.setattr(session, "NOTICED_SECONDS", 0)
    monkeypatch.setattr(session.Engines, "get", lambda *_: time.sleep(3 * session.TICK_SECONDS))
    loaded = load_config(config(tmp_path, "x = 1", 1))
    assert session.Session(loaded, session.Options(), notes.append).sampler == "native"
    assert notes == ["compiling the rules..."]


def test_long_rules_compile_more_simply_to_the_same_trials(monkeypatch):
    monkeypatch.setattr(codegen, "LONG_RULES", 0)
    assert not compare(*build(cards(4))).replayed
