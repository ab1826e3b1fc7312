import threading
from collections import Counter

import numpy as np
import pytest

from sweep.engines import python
from sweep.engines.interface import Failure, Halted
from sweep.engines.python import PythonSampler
from sweep.model.models import Limits
from tests.chance import reference
from tests.chance.reference import Reference
from tests.models import build, counted


def sample(rules, trials=range(20), seed=0, steps=1000, **options):
    model, cells = build(rules, **options)
    return counted(PythonSampler(model, cells, seed, Limits(steps=steps)), cells, trials)


def stream(trial, n, seed=0):
    return Reference(reference.start(reference.key(seed, n=f"int:{n}"), trial))


def test_each_trial_plays_on_the_stream_of_its_seed_cell_and_number():
    counts, failures = sample("x = roll(n, 1000)", range(5, 30), seed=9, n=[1, 2])
    rolls = ((n - 1, 0, stream(t, n, 9).roll(n, 1000)) for n in (1, 2) for t in range(5, 30))
    assert (counts, failures) == (Counter(rolls), {})


def test_outcomes_count_positions_among_the_cells_asked_for():
    model, cells = build("x = n", n=[10, 20, 30])
    piece = next(PythonSampler(model, cells, 0, Limits()).sample(np.array([2]), range(1)))
    assert (piece.cell.tolist(), piece.value.tolist()) == ([0], [30.0])


def test_the_size_of_the_pieces_doesnt_show(monkeypatch):
    whole = sample("x = die(n)", n=[4, 6])
    monkeypatch.setattr(python, "PIECE_SECONDS", -1)
    assert sample("x = die(n)", n=[4, 6]) == whole


@pytest.mark.parametrize(
    "change",
    [
        "deck['a'].append(0)",
        "deck['a'] += [0]",
        "deck['a'][1:] = [0]",
        "mine = deck['a']\nmine *= 2",
        "def grow(cards): cards.insert(0, 0)\ngrow(deck['a'])",
        "for cards in deck.values(): cards += cards",
    ],
)
def test_each_trial_gets_its_inputs_fresh_and_unshared(change):
    cards = [1]
    constants = {"deck": {"a": cards}, "same": cards}
    counts, _ = sample(f"{change}\nx = 10 * len(deck['a']) + len(same)", constants=constants)
    assert counts == {(0, 0, 21): 20}
    assert cards == [1]


def test_a_changed_dial_starts_afresh():
    assert sample("n += 1\nx = n", n=[4])[0] == {(0, 0, 5): 20}


def test_an_input_can_be_recorded_without_being_read():
    assert sample("pass", x=[7])[0] == {(0, 0, 7): 20}


def test_no_variable_outlives_its_trial():
    rolls = [stream(t, 2).die(2) for t in range(20)]
    _, failures = sample(f"if die(n) == {rolls[0]}: x = 1", n=[2])
    assert failures[0].trial == rolls.index(3 - rolls[0])


def test_each_trial_gets_all_its_steps():
    assert sample("for x in range(10): pass", steps=10) == ({(0, 0, 9): 20}, {})


def test_a_cell_stops_at_its_first_failure_and_the_others_carry_on():
    counts, failures = sample("pass\nx = 0 // (die(n) - 6)", range(100), n=[6, 5])
    first = next(t for t in range(100) if stream(t, 6).die(6) == 6)
    assert failures == {0: Failure(first, "division by zero", 2)}
    assert counts == {(1, 0, 0): 100}


def test_prints_dont_change_the_game():
    rules = "x = die(6)\n{}\nx += die(6)"
    assert sample(rules.format("print(f'rolled {x / 0}')")) == sample(rules.format("pass"))


def test_a_halt_ends_a_trial_that_is_under_way_and_every_later_one():
    model, cells = build("x = 1\nwhile x: x = die(6)")
    sampler = PythonSampler(model, cells, 0, Limits(steps=10**15))
    threading.Timer(0.05, sampler.halt).start()
    for _ in range(2):
        with pytest.raises(Halted):
            counted(sampler, cells, range(1))
