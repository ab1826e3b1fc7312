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
