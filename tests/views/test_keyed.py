"""The rows for each cell and key, in `load`, `show`, `export` and `rank`."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from rich.console import Console

import sweep
from sweep.errors import UsageError
from sweep.table import read, source
from sweep.views.export import export_results
from sweep.views.keyed_rows import KeyedResults
from sweep.views.rank.answer import Answer
from sweep.views.rank.ranking import rank_results
from sweep.views.results import Results
from sweep.views.terminal.show import show
from tests.views.tables import played

NAMES = ["<b>", "=1+1", "Will-o'-Wisp", "[red]Łódź"]
CARDS = f"""\
model:
  rules: |
    a = die(4)
    won = {{name: a <= at + n for at, name in enumerate(names) if at != n and 12 // (n - 2)}}
    damage = {{"=1+1": a, "Imp": n}} if a > 2 else {{}}
    lead = [a] * (n + 1)
  record:
    won: {{kind: flag, per: card}}
    damage: {{kind: number, per: card}}
    lead: {{kind: number, per: n}}
constants:
  names: {NAMES}
dials: {{n: [0, 2, 1]}}
method: exact
targets:
  want: {{won_highest: {{max: 0.8}}}}
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return played(tmp_path_factory.mktemp("keyed"), CARDS)


def shown(table, per=None, *where, **flags):
    with Results.open(table) as results:
        rows = show(KeyedResults.of(results, per) if per else results, where, **flags)
    console = Console(width=200, color_system=None)
    with console.capture() as capture:
        console.print(rows)
    return capture.get()


def exported(table, path, per=None):
    with Results.open(table) as results:
        return export_results(results, path, table, per)


def test_records_share_the_rows_of_their_keys(table):
    cards = sweep.load(table, per="card")
    assert list(cards.columns[:5]) == ["n", "card", "won_counted", "won_rate", "won_rate_lo"]
    assert list(cards["n"]) == [0] * 4 + [1] * 5  # the cell that failed has none
    some = cards[cards["n"] == 1].set_index("card")
    assert list(some.index) == ["<b>", "=1+1", "Imp", *NAMES[2:]]
    assert list(some["won_counted"]) == [1, 0, 0, 1, 1]
    np.testing.assert_equal(list(some["won_rate"]), [0.25, np.nan, np.nan, 0.75, 1])
    np.testing.assert_equal(list(some["damage_mean"]), [np.nan, 3.5, 1, np.nan, np.nan])


def test_whole_keys_are_integers_and_give_way_to_a_dial_of_their_name(table):
    turns = sweep.load(table, per="n")
    assert turns[["n", "n_key"]].to_numpy().tolist() == [[0, 0], [1, 0], [1, 1]]
    assert turns["n_key"].dtype == np.int64


def test_the_size_of_a_batch_never_shows(table, monkeypatch):
    whole = sweep.load(table, per="card")
    for module in (read, source):
        monkeypatch.setattr(module, "BATCH_VALUES", 1)
    pd.testing.assert_frame_equal(sweep.load(table, per="card"), whole)
    with Results.open(table) as results:
        keyed, rows = KeyedResults.of(results, "card"), np.array([8, 1, 5])
        some = keyed.source.read(keyed.columns, rows).to_pandas()
    pd.testing.assert_frame_equal(some, whole.iloc[rows].reset_index(drop=True))


def test_show_filters_and_sorts_the_keys(table):
    text = shown(table, "card", "n == 1 and won_rate > 0", sort="-won_rate", columns="won_rate")
    rows = [line.split() for line in text.splitlines()[2:5]]
    assert rows == [["1", "[red]Łódź", "1"], ["1", "Will-o'-Wisp", "0.75"], ["1", "<b>", "0.25"]]
    assert "3 of 9 rows, from 1 of 3 cells, exact." in text
    assert "1 cell failed" in text
    assert "0 of 9 rows" in shown(table, "card", "card == 'won'")
    assert "add --per card" in shown(table)


@pytest.mark.parametrize(
    ("words", "flags", "advice"),
    [
        (["cards"], {}, "did you mean `card`?"),
        (["won"], {}, "did you mean `card`?"),
        ([], {"sort": "-won_rate"}, "add `--per card`"),
        ([], {"columns": "damage"}, "add `--per card`"),
        (["card", "lead_mean > 1"], {}, "add `--per n`"),
    ],
)
def test_a_slip_gets_the_flag_to_use(table, words, flags, advice):
    with pytest.raises(UsageError) as caught:
        shown(table, *words, **flags)
    assert advice in str(caught.value)


def test_names_stay_text_in_a_spreadsheet(table, tmp_path):
    cards = sweep.load(table, per="card")
    exported(table, tmp_path / "all.xlsx")
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    assert book.sheetnames == ["cells", "card", "n"]
    names = [(cell.value, cell.data_type) for cell in book["card"]["B"][1:]]
    assert names == [(name, "s") for name in cards["card"]]
    exported(table, tmp_path / "cards.csv", "card")
    with (tmp_path / "cards.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == list(cards.columns)
    assert [row[1] for row in rows] == [name.replace("=", "'=") for name in cards["card"]]
    assert "add --per card" in exported(table, tmp_path / "cells.csv")[0]


def test_the_ranking_names_the_card(table):
    with Results.open(table) as results:
        notes = Answer(rank_results(results)).notes
    assert notes[0] == "won_highest is that of card = [red]Łódź, which counts in 100% of games."


def test_records_that_never_have_a_key_give_no_rows(tmp_path):
    rules = (
        "model:\n  rules: x = y = {}\n  record: {x: {kind: flag, per: k}, y: {kind: [a], per: k}}"
    )
    table = played(tmp_path, rules, method="exact")
    assert sweep.load(table, per="k").shape == (0, 9)
    assert "0 rows" in shown(table, "k", sort="x_rate")
    assert exported(table, tmp_path / "none.xlsx") == []
