import csv
import errno
import io
import json
import os
import sys
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from rich.text import Text

from sweep import disk
from sweep.errors import SweepError, UsageError
from sweep.runner.notes import progress
from sweep.table.source import InMemory
from sweep.views import export as exporting
from sweep.views.export import export
from sweep.views.results import Results
from tests.table.test_files import refusing
from tests.views.tables import dictated, true_republic

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1+1"]
AWKWARD = ['a, "b"', "two\nlines", "骰子é", "<r>&</r>", "http://example.invalid", "007"]


def exported(table, name):
    path = table.parent / name
    with Results.open(table) as results:
        return path, export(results.source, path, table, results.dials, results.distributions)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.fixture
def dice(tmp_path):
    lists = {"turns_values": [[-1, 2], None, [3]], "turns_probs": [[0.25, 0.75], None, [1]]}
    ends = {"turns_mean_lo": [-2.5, None, -float("inf")], "error": [None, "no end", None]}
    return dictated(tmp_path, "dials: {a: [-1, 0, 1]}", turns_mean=[-1.5, None, 3], **lists, **ends)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_text_files_keep_every_digit(tmp_path, name):
    table = true_republic(tmp_path)
    (header, *rows), expected = rows_of(exported(table, name)[0]), pd.read_parquet(table)
    assert header == list(expected)
    assert [list(map(float, row[:-3])) for row in rows] == expected.iloc[:, :-3].to_numpy().tolist()


@pytest.mark.parametrize(("word", "start"), [("dé", b"\xef\xbb\xbfa,"), ("die", b"a,")])
def test_text_beyond_ascii_gets_the_mark_by_which_excel_knows_utf8(tmp_path, word, start):
    path, _ = exported(dictated(tmp_path, f"dials: {{a: {word}}}"), "out.csv")
    assert path.read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_formulas_in_text_files_are_disarmed_and_other_text_is_kept(tmp_path, name):
    table = dictated(
        tmp_path, f"dials: {{a: {json.dumps(FORMULAS + AWKWARD, ensure_ascii=False)}}}"
    )
    texts = [row[0] for row in rows_of(exported(table, name)[0])[1:]]
    assert texts == [f"'{formula}" for formula in FORMULAS] + AWKWARD


def test_formulas_in_a_workbook_are_text(tmp_path):
    table = dictated(
        tmp_path, f"dials: {{a: {json.dumps(FORMULAS + AWKWARD, ensure_ascii=False)}}}"
    )
    cells = openpyxl.load_workbook(exported(table, "out.xlsx")[0])["cells"]["A"][1:]
    assert [cell.value for cell in cells] == FORMULAS + AWKWARD
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_a_header_is_never_a_formula(tmp_path):
    table, source = InMemory(pa.table({"=1+1": [1]})), tmp_path / "game.parquet"
    for name in ("out.csv", "out.xlsx"):
        export(table, tmp_path / name, source)
    assert rows_of(tmp_path / "out.csv")[0] == ["'=1+1"]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx")["cells"]["A1"].data_type == "s"


def test_negative_numbers_stay_numbers_and_nulls_are_empty(dice):
    path, notes = exported(dice, "out.csv")
    header, *rows = rows_of(path)
    assert [row[header.index("turns_mean")] for row in rows] == ["-1.5", "", "3.0"]
    assert [row[header.index("turns_mean_lo")] for row in rows] == ["-2.5", "", ""]
    assert "turns_values" not in header
    assert ".xlsx" in notes[0]


def test_a_workbook_has_real_numbers_a_frozen_header_and_filters(dice):
    sheet = openpyxl.load_workbook(exported(dice, "out.xlsx")[0])["cells"]
    columns = {column[0]: column[1:] for column in sheet.iter_cols(values_only=True)}
    assert columns["a"] == (-1, 0, 1)
    assert columns["turns_mean"] == (-1.5, None, 3)
    assert columns["turns_mean_lo"] == (-2.5, None, None)
    assert columns["error"] == (None, "no end", None)
    assert sheet.freeze_panes == "A2"
    assert sheet.auto_filter.ref == sheet.dimensions


def test_distributions_have_a_sheet_of_their_own(dice):
    sheet = openpyxl.load_workbook(exported(dice, "out.xlsx")[0])["distributions"]
    assert list(sheet.values) == [
        ("a", "record", "value", "probability"),
        *((-1, "turns", -1, 0.25), (-1, "turns", 2, 0.75), (1, "turns", 3, 1)),
    ]


def test_rows_past_a_sheets_limit_go_on_in_the_next(dice, monkeypatch):
    monkeypatch.setattr(exporting, "SHEET_ROWS", 3)
    path, notes = exported(dice, "out.xlsx")
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["cells", "cells 2", "distributions", "distributions 2"]
    assert [[cell.value for cell in book[name]["A"]] for name in book.sheetnames[:2]] == [
        *(["a", -1, 0], ["a", 1])
    ]
    assert "cells 2" in notes[0]


def test_the_table_itself_is_never_overwritten(dice):
    table = dice.rename(dice.with_suffix(".csv"))
    before = table.read_bytes()
    with pytest.raises(UsageError, match="another file"):
        exported(table, f"../{table.parent.name}/{table.name}")
    assert table.read_bytes() == before


def test_an_unknown_format_lists_the_known_ones(dice):
    with pytest.raises(UsageError, match=r"\.csv, \.tsv or \.xlsx"):
        exported(dice, "out.xls")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_failed_write_leaves_the_earlier_file_and_no_litter(dice, monkeypatch, name):
    path, _ = exported(dice, name)
    before, files = path.read_bytes(), set(path.parent.iterdir())

    def full_disk(*_):
        yield [1]
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(exporting, "_rows", full_disk)
    with pytest.raises(SweepError, match=r"can't write .*No space left"):
        exported(dice, name)
    assert (path.read_bytes(), set(path.parent.iterdir())) == (before, files)


def test_a_rename_that_is_refused_for_a_moment_is_tried_again(dice, monkeypatch):
    refusals = refusing(monkeypatch, 2)
    assert rows_of(exported(dice, "out.csv")[0])[1][0] == "-1"
    assert not refusals


@pytest.mark.parametrize("step", ["mkdir", "touch"])
def test_an_unwritable_folder_is_tried_once_and_never_by_tempfile(dice, monkeypatch, step):
    tried, allowed = [], getattr(Path, step)

    def refuse(path, *args, **options):
        if path.exists():
            return allowed(path, *args, **options)
        tried.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, step, refuse)
    for name in ("mkdtemp", "mkstemp"):
        monkeypatch.setattr(tempfile, name, lambda *_, **__: pytest.fail("it would hang"))
    with pytest.raises(SweepError, match=r"can't write .*Access is denied"):
        exported(dice, "out.xlsx")
    assert len(tried) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_is_never_made_in_a_private_folder(dice, monkeypatch, name):
    """On Windows it would keep that folder's permissions."""
    (folder := dice.with_name("usual")).mkdir()
    (file := folder / "usual").touch()
    modes, replace = [], disk.replace

    def watch(draft, path):
        modes.extend([draft.parent.stat().st_mode, draft.stat().st_mode])
        replace(draft, path)

    monkeypatch.setattr(disk, "replace", watch)
    exported(dice, name)
    assert modes == [folder.stat().st_mode, file.stat().st_mode]


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_export_has_a_bar_on_a_terminal_only(dice, monkeypatch, terminal):
    class Screen(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setattr(progress, "BAR_AFTER_SECONDS", 0)
    exported(dice, "out.xlsx")
    seen = screen.getvalue()
    assert ("100% compressing" in Text.from_ansi(seen).plain) == terminal
    assert terminal or not seen
