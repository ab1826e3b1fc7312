import pickle
import tracemalloc

import numpy as np
import pytest

from sweep.engines.interface import Failure
from sweep.model.kinds import Number
from sweep.model.records import Record, series_of
from sweep.table.tally import Tallies
from tests.table.samples import NUMBER, outcomes, rows, tallied

PAIR = series_of([Record("x", Number()), Record("y", Number())])


def batch():
    """Three cells of two series: plain ones, a sketched one, an empty one and a failure."""
    rng, tallies = np.random.default_rng(1), Tallies(PAIR, 3)
    tallies.add(outcomes(rng.integers(1, 7, 100), cell=0))
    tallies.add(outcomes(rng.normal(size=12_000), cell=1, series=1))
    tallies.add(outcomes([0.5, 2.5], cell=1, failures={2: Failure(7, "no", 3)}))
    return tallies


@pytest.mark.parametrize("distinct", [50, 10_000, 10_001, 90_000])
def test_no_split_or_order_of_the_trials_shows(distinct):
    rng = np.random.default_rng(distinct)
    values = np.tile(rng.standard_cauchy(distinct), 2)
    whole = tallied(values)
    for pieces in (2, 7, 40):
        parts = [tallied(part) for part in np.array_split(rng.permutation(values), pieces)]
        while len(parts) > 1:
            taken = parts.pop(rng.integers(len(parts)))
            parts[rng.integers(len(parts))].merge(taken)
        assert parts[0].to_bytes() == whole.to_bytes()
        assert rows(parts[0]) == rows(whole)


def test_a_cell_does_not_depend_on_its_batch():
    rng, together = np.random.default_rng(2), Tallies(NUMBER, 40)
    samples = [rng.normal(size=n) * 10.0 ** rng.integers(-200, 200) for n in range(1, 41)]
    for cell, values in enumerate(samples):
        together.add(outcomes(values, cell=cell))
    assert rows(together) == [rows(tallied(values))[0] for values in samples]


def test_take_gives_those_cells_in_that_order():
    positions = [2, 1, 1, 0]
    assert rows(batch().take(np.array(positions))) == [rows(batch())[p] for p in positions]


def test_concat_undoes_take():
    parts = [batch().take(np.array(positions, np.intp)) for positions in ([0], [], [1, 2])]
    assert Tallies.concat(parts).to_bytes() == batch().to_bytes()


def test_merging_leaves_the_other_as_it_was():
    first, second = batch(), batch()
    first.merge(second)
    first.merge(first.take(np.arange(3)))
    assert second.to_bytes() == batch().to_bytes() != first.to_bytes()


def test_an_engine_may_reuse_its_buffers():
    tallies, piece = Tallies(NUMBER, 1), outcomes([1, 2])
    tallies.add(piece)
    piece.value[:], piece.count[:] = 9, 9
    assert rows(tallies)[0]["x_values"] == [1, 2]


@pytest.mark.parametrize("order", [(3, 9), (9, 3)])
def test_the_earliest_failure_stands(order):
    tallies = Tallies(NUMBER, 1)
    for trial in order:
        tallies.add(outcomes([], failures={0: Failure(trial, "no")}))
    assert tallies.failures == {0: Failure(3, "no")}


def test_stored_tallies_carry_on_like_the_originals():
    original = batch()
    copies = [Tallies.from_bytes(PAIR, original.to_bytes()), pickle.loads(pickle.dumps(original))]
    for tallies in (original, *copies):
        tallies.add(outcomes(np.arange(20_000) / 7, cell=1, series=1))
    for copy in copies:
        assert rows(copy) == rows(original)
        assert copy.failures == {2: Failure(7, "no", 3)}


def test_empty_tallies_can_be_stored():
    assert rows(Tallies.from_bytes(NUMBER, Tallies(NUMBER, 1).to_bytes()))[0]["x_mean"] is None


def test_damaged_bytes_are_refused():
    data = batch().to_bytes()
    for damaged in (b"", data[:-5], data[:900] + bytes([data[900] ^ 1]) + data[901:]):
        with pytest.raises(ValueError, match="damaged"):
            Tallies.from_bytes(PAIR, damaged)
    with pytest.raises(ValueError, match="other records"):
        Tallies.from_bytes(NUMBER, data)


def test_memory_does_not_grow_with_the_trials():
    def peak(pieces):
        rng, tallies = np.random.default_rng(3), Tallies(NUMBER, 1)
        tracemalloc.start()
        for _ in range(pieces):
            tallies.add(outcomes(rng.random(20_000)))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60) < 1.1 * peak(12)
