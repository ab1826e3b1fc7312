import math

import pytest

from sweep.engines.recording import Recorder
from sweep.errors import RuleError
from sweep.model.kinds import KINDS, Flag, Label, Labels, Number
from sweep.model.records import Record
from tests.engines.native.agreement import compare
from tests.models import build

NUMBER, FLAG = Record("x", Number()), Record("x", Flag())
LABELS = Record("x", Labels((Label("win", "win"), Label("2", 2), Label("null", None))))
SEATS = Record("x", Number(), size=3)


@pytest.mark.parametrize(
    ("record", "value", "number"),
    [
        *((NUMBER, value, value) for value in (3, -2.5, True, 2**70)),
        *((FLAG, value, value) for value in (True, False, 0, 1, 1.0)),
        *((LABELS, value, 1) for value in (2, 2.0, "2")),
        (LABELS, "win", 0),
        (LABELS, None, 2),
    ],
)
def test_a_value_becomes_a_number(record, value, number):
    assert Recorder([record]).read({"x": value}) == [(0, number)]


def test_minus_zero_is_zero():
    ((_, value),) = Recorder([NUMBER]).read({"x": -0.0})
    assert math.copysign(1, value) == 1


def test_series_are_numbered_across_sizes_and_conditions():
    recorder = Recorder([Record("seats", Number(), when="won", size=3), FLAG])
    assert [s.name for s in recorder.series] == ["seats_0", "seats_1", "seats_2", "seats", "x"]
    pairs = recorder.read({"seats": [7, 8], "won": 5, "x": False})
    assert sorted(pairs) == [(0, 7), (1, 8), (3, 1), (4, 0)]


def test_a_variable_isnt_needed_when_its_condition_is_false():
    assert Recorder([Record("x", Number(), when="won")]).read({"won": False}) == [(1, 0)]


@pytest.mark.parametrize(
    ("record", "value", "words"),
    [
        *((NUMBER, value, "only finite numbers") for value in (math.inf, math.nan, 10**400)),
        (NUMBER, "3", "recorded as a number, but is '3'"),
        (NUMBER, None, "but is None"),
        (NUMBER, [1], "give the record a `size` or a `per`"),
        (FLAG, 2, "True or False, not 2"),
        (FLAG, "yes", "True or False, not 'yes'"),
        (LABELS, "lose", "`x` is 'lose', which is not among its labels"),
        (LABELS, [2], "`x` is a list"),
        (SEATS, 3, "must be a list, not 3"),
        (SEATS, [1, 2, 3, 4], "has 4 entries; raise its `size` from 3"),
        (SEATS, [1, "a"], "but is 'a'"),
        (Record("y", Number()), 1, "`y` is recorded, but this trial never set it"),
        (Record("x", Number(), when="won"), 1, "`won` is recorded, but this trial never set it"),
    ],
)
def test_a_value_that_wont_do_fails_the_trial(record, value, words):
    with pytest.raises(RuleError) as caught:
        Recorder([record]).read({"x": value})
    assert words in caught.value.message


@pytest.mark.parametrize("word", KINDS)
def test_every_kind_tallies_a_value_alike_on_the_native_engine(word):
    values = [0, 1, True, 1.0, 2, -3, 0.5, "a", None]
    seen = compare(
        *build("x = values[n]", [Record("x", KINDS[word])], {"values": values}, n=range(9)), 1
    )
    assert seen.finished and seen.failed
