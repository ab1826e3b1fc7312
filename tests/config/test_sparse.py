"""A search with no targets: even draws from the cells that pass `require`."""

import itertools
import math
import tracemalloc
from collections import Counter

import pytest
from scipy.stats import chisquare

from sweep.config.config import Overrides
from sweep.config.load import parse_config
from sweep.config.sparse import sampling
from sweep.errors import ConfigError

MODEL = "model: {rules: 'x = die(6)', record: {x: number}}\n"
EVERY_FORM = """\
constants: {sizes: [3, 5, 8]}
dials:
  players: 2..4
  goal: players..2 * players
  hand: {by: players, values: {2: [5, 4.5], 3: 4..5, 4: {from: 3, to: 1, step: -1}}}
  odds: {from: 0.1, to: 0.3, step: 0.1}
  board: {options: {small: [1], big: [1, 2]}}
  size: {each: sizes}
  fog: [true, false]
derived:
  load: goal * len(board)
require: [load <= 12, size != hand or fog]
"""


def config(text, search=None, seed=None):
    return parse_config(MODEL + text, "game.yaml", Overrides(search=search, seed=seed))


def cells(text, search=None, seed=None):
    found = config(text, search, seed).cells
    return [repr(found.inputs(cell)) for cell in range(len(found))]


def settings(found):
    return [tuple(found.cells.setting(cell).values()) for cell in range(len(found.cells))]


def summing(dials, most, rule):
    names = "abcdefghij"[:dials]
    lines = "".join(f"  {name}: 0..{most}\n" for name in names)
    return f"dials:\n{lines}require: ['{rule.format(' + '.join(names))}']\n"


def test_a_budget_that_covers_the_grid_gives_its_cells_in_order():
    assert cells(EVERY_FORM, 10_000) == cells(EVERY_FORM)
    assert config(EVERY_FORM, 5).search.grid == len(cells(EVERY_FORM))


def test_a_draw_is_in_cell_order_and_a_larger_one_holds_it():
    whole, some, more = (cells(EVERY_FORM, budget) for budget in (None, 40, 90))
    assert (len(some), len(more)) == (40, 90)
    assert some == [cell for cell in whole if cell in some]
    assert set(some) < set(more) < set(whole)
    assert cells(EVERY_FORM, 40, seed=1) != some


@pytest.mark.parametrize("way", ["listing", "rejection", "chains"])
def test_cells_are_drawn_evenly(way, monkeypatch):
    if way != "listing":
        monkeypatch.setattr(sampling, "MOST_LISTED", 1)
    if way == "chains":
        monkeypatch.setattr(sampling, "FEWEST_PASSED", math.inf)
    text = "dials: {a: 0..5, b: 0..a, c: 0..6, free: 1..1000000}\nrequire: [a + b + c == 7]"
    passing = [t for t in itertools.product(range(6), range(6), range(7)) if t[1] <= t[0]]
    passing = [t for t in passing if sum(t) == 7]
    found = config(text, 4000)
    counts = Counter(setting[:3] for setting in settings(found))
    assert sorted(counts) == passing
    assert chisquare(list(counts.values())).pvalue > 0.001
    assert found.search.counted == (way == "listing")
    assert found.search.grid == pytest.approx(len(passing) * 10**6, rel=0.2)


@pytest.mark.slow
def test_a_rule_that_one_point_in_a_billion_passes():
    found = config(summing(10, 30, "{} <= 12"), 2000)
    totals = Counter(map(sum, settings(found)))
    # Stars and bars: C(n + 9, 9) ways to make n, and C(22, 10) in all.
    assert max(totals) == 12
    assert totals[12] / 2000 == pytest.approx(math.comb(21, 9) / math.comb(22, 10), abs=0.05)
    assert 0.3 < found.search.grid / math.comb(22, 10) < 3


def test_memory_does_not_grow_with_the_grid():
    text = "dials: {a: 1..1000000000000, b: {from: 0, to: 1, step: 0.000000001}, c: 1..a}"
    tracemalloc.start()
    found = config(text, 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert len(set(settings(found))) == 100
    assert all(1 <= c <= a and 0 <= b <= 1 for a, b, c in settings(found))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dials: {a: 1..4000, b: 1..4000}", "add `search: {cells: 20000}`"),
        ("search: {cells: 0}", "make it at least 1"),
        ("search: {cell: 10}", "did you mean `cells`"),
        ("search: [10]", "keys with their values"),
        ("search: 20000000", "raise `limits.cells`"),
        ("search: 5\ndials: {a: 1..9}\nrequire: [a > 9]", "every cell is pruned"),
        ("search: 5\ndials: {a: 1..9}\nrequire: [1 > 2]", "every cell is pruned"),
        ("search: 9\ndials: {a: 0..3}\nderived: {b: 1 / a}", "where a=0"),
        ("search: 20\ndials: {a: 1..4, b: a..3}", "where a=4"),
        ("search: 5\ndials: {a: 1..9}\nbaseline: {a: 0}", "`a` is never `0`"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(ConfigError) as caught:
        config(text)
    assert words in str(caught.value)
