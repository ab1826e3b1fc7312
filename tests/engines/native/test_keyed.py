"""Records with `per`: the native engine counts what the python engine does."""

from sweep.engines.native.library import per_key
from sweep.engines.native.sampler import NativeSampler
from sweep.engines.python import PythonSampler
from sweep.model.kinds import Flag, Label, Labels, Number
from sweep.model.records import Record
from tests.engines.native.agreement import LIMITS, compare
from tests.models import build, counted


def test_every_kind_of_key_and_of_condition():
    labels = Labels((Label("a", "a"), Label("2", 2)))
    records = [
        Record("x", Number(), per="key"),
        Record("picked", labels, "picker", per="key"),
        Record("seats", Number(), "truths", per="seat"),
        Record("last", Flag()),
    ]
    rules = """
        keys = [0, -5, 2.0, 2, 0.5, "a", "", None, (), (1, "a"), (-8192, 8191, "b")]
        x = {die(keys): die([1, 1.0, -0.0, 2.5, None]) for _ in range(4)}
        picked = [["a", None, 2], (2, 2), {2: "a", 0: 2, -1: 2}][die(3) - 1]
        picker = [(), {2: 1, 0: 0}, {0, 1}, Bag([2]), 0, "yes"][die(6) - 1]
        seats, truths = [1, None, 3], [chance(0.5) for _ in range(3)]
        last = True
    """
    seen = compare(*build(rules, records), trials=150)
    assert (seen.replayed, seen.failed) == (0, 0)


def test_what_a_word_cant_hold_is_replayed_and_counted_once():
    rules = """
        x = {"a": 1, die([True, 1, (1, 2, 3, 4), (8192,), ((1,),), (0.5,), (True,), "b"]): 2}
        last = 2 ** (20 * die(3)) if n else die([1, "bad"])
    """
    seen = compare(*build(rules, [Record("x", Number(), per="key"), "last"], n=[0, 1]), trials=60)
    assert seen.replayed and seen.failed and seen.finished > seen.replayed


def test_a_full_table_loses_nothing():
    rules = "first = die(10**9)\nx = [first + i for i in range(9_000)]"
    model, cells = build(rules, [Record("x", Number(), per="key")], n=[0, 1])
    native, python = (engine(model, cells, 0, LIMITS) for engine in (NativeSampler, PythonSampler))
    counts, _ = counted(native, cells, range(5))
    assert len(counts) > 2 ** (per_key.FIRST_BITS + 1)
    assert counts == counted(python, cells, range(5))[0]


def test_a_list_of_truths_picks_entries_with_no_replay():
    rules = (
        "picked = [chance(0.5), chance(0.5), False]\nx = [die(6) if p else None for p in picked]"
    )
    seen = compare(*build(rules, [Record("x", Number(), when="picked", size=3)]), trials=30)
    assert (seen.replayed, seen.failed) == (0, 0)
