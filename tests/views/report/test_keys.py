"""The report's charts of records with `per`, and of changes from a baseline."""

import numpy as np
import pytest

import sweep
from tests.views.report.test_page import choose, fits, parts, traces
from tests.views.tables import played

SHEET = """\
name,cost,power
Imp,1,-1
Elf,3,0
<b>,1,1
=1+1,3,2
Will-o'-Wisp,3,3
<img src=x onerror=alert(1)>%{x},2,9
"""
GAME = """\
tables:
  cards: {file: cards.csv, key: name}
model:
  rules: |
    won = {name: die(10) <= card["power"] + bonus for name, card in cards.items()}
    dearest = max(card["cost"] for card in cards.values())
    lead = [turn * die(6) for turn in range(die(10))]
  record:
    won: {kind: flag, per: card}
    lead: {kind: number, per: turn}
dials: {bonus: [0, 1]}
trials: 2000
"""


def listed(page, part):
    script = "rows => rows.map(row => [row.className, row.querySelector('.name').textContent])"
    rows = page.eval_on_selector_all(f"#{part} [role=listitem]", script)
    return [[side, " ".join(name.split())] for side, name in rows]


@pytest.mark.slow
def test_cards_are_sorted_and_plotted_and_turns_make_a_curve(report, tmp_path):
    (tmp_path / "cards.csv").write_text(SHEET)
    table = played(tmp_path, GAME, engine="python")
    page = report(table, width=360)
    assert parts(page)[:4] == ["answer", "per-0", "sheet-0", "per-1"]
    assert fits(page)
    names = [line.split(",")[0] for line in SHEET.splitlines()[:0:-1]]
    choose(page, "sheet-0", bonus=1)
    sides = ["above"] * 2 + ["below"] * 4
    assert listed(page, "per-0") == list(map(list, zip(sides, names, strict=True)))

    cards = sweep.load(table, per="card").query("bonus == 1").set_index("card")["won_rate"]
    [above], [trend] = (traces(page, "sheet-0", meta=meta) for meta in ("above", "trend"))
    assert sorted(above["y"]) == sorted(cards[names[:2]])
    line = np.polyfit([2, 3, 3, 1, 3, 1], cards[names], 1)
    assert trend["y"] == pytest.approx(np.polyval(line, trend["x"]))
    assert "Elf" in page.locator("#sheet-0 .annotation-text").all_text_contents()

    turns = sweep.load(table, per="turn").query("bonus == 1")
    [curve], [band] = (traces(page, "per-1", meta=meta) for meta in ("figures", "band"))
    assert (curve["x"], curve["y"]) == (list(turns["turn"]), list(turns["lead_mean"]))
    assert band["y"] == [*turns["lead_mean_lo"], *turns["lead_mean_hi"][::-1]]


@pytest.mark.slow
def test_ten_thousand_keys_fold_and_can_be_found(report, tmp_path):
    config = """\
    model:
      rules: |
        side = {(at // 100, at % 100): "b" if at < n else "a" for at in range(10_000)}
      record: {side: {kind: [a, b], per: square}}
    dials: {n: 1..6}
    trials: 1
    """
    page = report(played(tmp_path, config))
    assert len(listed(page, "per-0")) == 50
    assert page.inner_text("#per-0 .fold") == "9,950 more in between"
    page.fill("#per-0 [name=Find]", "(99, 99")
    assert listed(page, "per-0") == [["level", "(99, 99)"]]
    assert "for each square in 3 cells only" in page.inner_text("#left-out")
    choose(page, "per-0", n=6)
    assert "left out" in page.inner_text("#per-0 .caption")


@pytest.mark.slow
def test_changes_are_ranked_without_their_baselines(report, tmp_path):
    config = """\
    model:
      rules: |
        x = die(6) + delta * {"<b>": 0, "=1+1": 1, "Yeti": -3}[card]
      record: {x: number}
    dials: {card: ["<b>", "=1+1", Yeti], delta: [-1, 0, 2]}
    baseline: {delta: 0}
    method: exact
    """
    page = report(played(tmp_path, config), width=360)
    assert fits(page)
    figures = page.locator("#changes .figure").all_inner_texts()
    assert figures == ["+3", "+2", "0", "0", "-1", "-6"]
    choose(page, "changes", delta=2)
    assert listed(page, "changes") == [
        ["above", "=1+1, delta = 2"],
        ["level", "<b>, delta = 2"],
        ["below", "Yeti, delta = 2"],
    ]
