"""The report on a search."""

import pytest

import sweep
from tests.views.report.test_page import fits, parts, traces
from tests.views.tables import played

GAME = """\
model:
  rules: |
    won = chance(a / (a + b + c))
  record: {won: flag}
dials: {a: 1..50, b: 1..50, c: 1..9, kind: ["<b>", plain]}
trials: 4000
search: 150
targets:
  levels: {easy: {won_rate: 60%..80%}, hard: {won_rate: 20%..40%}}
  adjust: {b: level}
"""


@pytest.mark.slow
def test_a_sparse_table_shows_its_ranges_and_its_cells_but_no_slices(report, tmp_path):
    table = played(tmp_path, GAME)
    page = report(table, width=360)
    assert parts(page) == ["answer", "ranges", "played", "cells", "source"]
    assert fits(page)
    frame = sweep.load(table)
    assert sorted(y for trace in traces(page, "played") for y in trace["y"]) == sorted(
        frame.won_rate
    )
    ranking = sweep.rank(frame)
    working = ranking[ranking.groupby("rank").verdict.transform(lambda v: (v == "meets").all())]
    first = page.locator("#ranges tbody tr").first.inner_text().split()
    assert first[:2] == ["a", f"{working.a.min()}..{working.a.max()}"]
    assert page.locator("#set-up tbody .key").all_inner_texts()[::2] == ["easy", "hard"]


MANY_TARGETS = """\
model:
  rules: |
    rounds = roll(dice, 6) + players
    points = roll(wall, 4)
    won = rounds > points
  record: {won: flag, rounds: number, points: number}
dials: {players: 2..3, dice: 2..3, wall: 3..4}
trials: 1000
targets:
  want: {rounds_mean: 8..14, points_mean: 5..11}
  levels: {easy: {won_rate: 60%..99%}, hard: {won_rate: 20%..60%}}
  across: [players]
  adjust: {dice: players, wall: level}
"""


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 700, 1280])
def test_every_figure_of_a_wide_set_up_table_can_be_read(report, tmp_path, width):
    page = report(played(tmp_path, MANY_TARGETS), width=width, height=2000)
    uncovered = """figure => {
      const { right, top, height } = figure.getBoundingClientRect();
      return document.elementFromPoint(right - 2, top + height / 2) === figure;
    }"""
    figures = page.locator("#set-up .gauged > :first-child").all()
    assert [figure.evaluate(uncovered) for figure in figures] == [True] * 12
    assert fits(page)
