"""Sheets as people save them give the same rows, or an error that names the cell."""

import csv
import datetime
import io
import json
import os
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
import yaml

from sweep.config.tables import sheet
from tests.config.tables.support import config, ods, refusal, table, write, xlsx

pytestmark = pytest.mark.usefixtures("workdir")

HEAD = ["Name", " Mana  Cost", "ODDS", "Rare?", "Text"]
CELLS = [
    ["Yéti", 4, 0.5, True, "Big; slow,\nand cold"],
    ["Will-o'-Wisp", -1, 1.25, False, None],
    ["<b>", 1200, 0.125, False, "007"],
]
ROWS = [dict(zip(["name", "mana_cost", "odds", "rare", "text"], r, strict=True)) for r in CELLS]
GRID = [HEAD, *CELLS]
LAYOUTS = {
    "clean": GRID,
    "title": [["Cards, second draft"], *GRID],
    "titles": [["Cards"], ["Edited by", "Sam"], [None], *GRID],
    "groups": [["Card", "Numbers", None, "Other"], *GRID],
    "gaps": [HEAD, [None], CELLS[0], [None] * 5, *CELLS[1:], [None] * 5],
    "spare": [[*row[:2], None, *row[2:], None, None] for row in GRID],
    "B3": [[None], [None], *([None, *row] for row in GRID)],
}


def text(grid, separator=",", end="\r\n"):
    mark, out = "." if separator == "," else ",", io.StringIO()
    spelt = [[str(c).replace(".", mark) if type(c) is float else c for c in row] for row in grid]
    csv.writer(out, delimiter=separator, lineterminator="\r\n").writerows(spelt)
    return out.getvalue().replace("\r\n", end)


FORMATS = {
    "csv": lambda grid: write("t.csv", text(grid)),
    "bom": lambda grid: write("t.csv", text(grid).encode("utf-8-sig")),
    "old mac": lambda grid: write("t.csv", text(grid).replace("\r\n", "\n").replace("\n", "\r")),
    "german": lambda grid: write("t.CSV", text(grid, ";").encode("cp1252")),
    "sep": lambda grid: write("t.csv", "sep=|\r\n" + text(grid, "|")),
    "utf-16": lambda grid: write("t.csv", text(grid, "\t").encode("utf-16")),
    "tsv": lambda grid: write("t.tsv", text(grid, "\t", "\n")),
    "xlsx": xlsx,
    "ods": ods,
}


@pytest.mark.parametrize("form", FORMATS)
def test_every_layout_gives_the_same_rows(form):
    for name, grid in LAYOUTS.items():
        file = FORMATS[form](grid)
        assert repr(table(file)) == repr(ROWS), name
        assert table(file, "key: NAME") == {row["name"]: row for row in ROWS}, name


@pytest.mark.parametrize(("file", "dump"), [("t.json", json.dumps), ("t.yaml", yaml.safe_dump)])
def test_a_data_file_gives_the_same_rows(file, dump):
    assert table(write(file, dump([dict(zip(HEAD, row, strict=True)) for row in CELLS]))) == ROWS


def test_a_data_file_is_plain_data():
    write("t.yaml", "- {a: 1..3, b: no, c: 1/2, d: '3', e: {1: [2.0]}}\n- {a: 007, b: ~}")
    first = {"a": "1..3", "b": "no", "c": "1/2", "d": "3", "e": {1: [2.0]}}
    assert repr(table("t.yaml")) == repr([first, {"a": "007", "b": None}])
    assert table("t.yaml", "blank: 0")[1] == {"a": "007", "b": 0, "c": 0, "d": 0, "e": 0}


VALUES = {"3": 3, "+3": 3, "3.0": 3, "−2": -2, ".5": 0.5, "7%": 0.07, "1E3": 1000, " 4 ": 4}
VALUES |= {"０．５": 0.5}
VALUES |= {"1,234.5": 1234.5, "1\xa0200": 1200, "TRUE": True, "false": False, "WAHR": True}
VALUES |= {"Ye\u0301ti\xa0King": "Yéti King", "9007199254740993": 2**53 + 1}
VALUES |= {word: word for word in ("007", "3d6", "X", "2-3", "1/2", "Sand", "nan", "1e999", "1_0")}
VALUES |= {word: word for word in ("=1+1", "1,2,3", "May", "#1", "None", "2024-02-03", "٣")}


def test_what_a_cell_spells():
    (row,) = table(write("t.csv", text([[f"c{n}" for n in range(len(VALUES))], list(VALUES)])))
    assert repr(list(row.values())) == repr(list(VALUES.values()))


def test_blank_text_and_keys():
    write("t.csv", "id,Card No,n\n1,1.50,\n2,TRUE,3")
    assert table("t.csv", "key: id, text: Card No, blank: 0") == {
        1: {"id": 1, "card_no": "1.50", "n": 0},
        2: {"id": 2, "card_no": "TRUE", "n": 3},
    }
    assert list(table("t.csv", "key: id, text: [id, card_no]")) == ["1", "2"]
    assert list(table(xlsx([["id"], [1], [2.5], ["07"]]), "key: id")) == ["1", "2.5", "07"]
    assert list(table(write("t.json", '[{"id": 1}, {"id": "x"}]'), "key: id")) == ["1", "x"]


def test_a_single_column_is_not_split_or_taken_for_a_title():
    assert table(write("t.csv", 'name\nImp\n"Jo; Al"\n')) == [{"name": "Imp"}, {"name": "Jo; Al"}]


def test_three_decimals_are_read_where_the_sheet_shows_its_mark():
    assert table(write("t.csv", "a;b\n1,200;0,5")) == [{"a": 1.2, "b": 0.5}]
    assert table(write("t.tsv", "a\tb\n1.125\t3")) == [{"a": 1.125, "b": 3}]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("name,n\nImp,1\n\nImp,2", "row 4, column A (name): the key `Imp` is also at t.csv, row 2"),
        ("name,n\nImp,1\n,2", "row 3, column A (name): this row has no `name`"),
        ("name,Mana Cost,mana_cost\nImp,1,2", "row 1, column C: the heading `mana_cost` is also"),
        ('name,n\n"a\nb","1,200"', "row 2, column B (n): `1,200` could be 1200 or 1.2"),
        ("name;n\nImp;1,200", "row 2, column B (n): `1,200` could be"),
        ("name;n;m\nImp;1.200;0,5", "row 2, column B (n): `1.200` could be"),
        ('name,n\nImp,"1,5"', "row 2, column B (n): `1,5` could be one number or two"),
        ("name,n\nImp,1,200", "row 2, column C: this row has 3 cells"),
        ("name,n\nImp,03-Feb", "row 2, column B (n): `03-Feb` is a date"),
        ("name,n\nImp,1\nElf,2/3/2024", "row 3, column B (n): `2/3/2024` is a date"),
        ("name,n\nImp,#REF!", "row 2, column B (n): `#REF!` is a spreadsheet's error"),
        ("name,n\nImp,1\nname,n", "row 3, column A: the headings come again"),
        ('name,n\nImp,1\n"Elf,2\nOrc,3', "t.csv, row 3: unexpected end"),
        ("nmae,n\nImp,1", "did you mean `nmae`"),
        ("name,n\n", "has no rows"),
        ("", "is empty"),
        (b"\x00\x01", "is not text"),
    ],
)
def test_what_is_ambiguous_in_text_is_refused(content, said):
    assert said in refusal(write("t.csv", content), "key: name")


def ods_formula(attributes, shown=""):
    return f'<table:table-cell table:formula="of:=[.Z9]" {attributes}>{shown}</table:table-cell>'


ODS_ERROR = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
ODS_DATE = '<table:table-cell office:value-type="date" office:date-value="2024-02-03"/>'


@pytest.mark.parametrize(
    ("save", "cell", "said"),
    [
        (xlsx, "#REF!", "`#REF!` is a spreadsheet's error"),
        (xlsx, "=1+1", "this formula has no saved value"),
        (xlsx, datetime.date(2024, 2, 3), "`2024-02-03` is a date"),
        (ods, ods_formula(ODS_ERROR, "<text:p>#REF!</text:p>"), "`#REF!` is a spreadsheet's error"),
        (ods, ods_formula(""), "this formula has no saved value"),
        (ods, ODS_DATE, "`2024-02-03` is a date"),
    ],
)
@pytest.mark.parametrize("options", ["", "text: n"])
def test_what_is_ambiguous_in_a_workbook_is_refused(save, cell, said, options):
    file = save([[None], [None, "name", "n"], [None, "Imp", 1], [None, "Elf", cell]])
    assert refusal(file, options).startswith(f"{file}, sheet Sheet, row 4, column C (n): {said}")


def formulas(*saved):
    with xlsxwriter.Workbook("t.xlsx") as book:
        page = book.add_worksheet()
        page.write("A1", "n")
        for row, value in enumerate(saved, 1):
            page.write_formula(row, 0, "=Z9", None, value)
    return "t.xlsx"


def test_a_formula_gives_its_saved_value():
    assert repr(table(formulas(0, 0.1 * 3 * 10))) == "[{'n': 0}, {'n': 3}]"
    cells = [
        ods_formula('office:value-type="float" office:value="2"'),
        ods_formula("", "<text:p/>"),
    ]
    assert table(ods([["a", "b"], cells])) == [{"a": 2, "b": None}]
    assert "no saved value" in refusal(formulas(0))  # as the library leaves it


def test_a_merged_cell_belongs_to_each_of_its_rows():
    grid = [["kind", "n"], ["spell", 1], [None, 2], [None, 3]]
    wanted = ["spell", "spell", None]
    assert [r["kind"] for r in table(xlsx(grid, edit=lambda s: s.merge_cells("A2:A3")))] == wanted
    spanned = 'table:number-rows-spanned="2" office:value-type="string"'
    grid[1][0] = f"<table:table-cell {spanned}><text:p>spell</text:p></table:table-cell>"
    grid[2][0] = "<table:covered-table-cell/>"
    assert [row["kind"] for row in table(ods(grid))] == wanted


def test_which_sheet_is_read():
    def more(first):
        for title in ("Other", "T"):
            first.parent.create_sheet(title).append(["n"])
            first.parent[title].append([title])

    file = xlsx([["n"], ["first"]], edit=more)
    assert (table(file), table(file, "sheet: other")) == ([{"n": "T"}], [{"n": "Other"}])
    assert "did you mean `Other`" in refusal(file, "sheet: Otter")


@pytest.mark.parametrize(
    ("last", "said", "read"),
    [
        ("Orc,X,a,", "row 4, column B (n): `X` stays text", ["Orc", "X", "a"]),
        ("Orc,=B2+1,a,", "row 4, column B (n): `=B2+1` stays text", ["Orc", "=B2+1", "a"]),
        ("Orc,3,Spell,", "column C (kind): `Spell` is not the same", ["Orc", 3, "Spell"]),
        ("Orc,3,a,check", "row 4, column D: `check` is under no heading", ["Orc", 3, "a"]),
    ],
)
def test_a_likely_slip_is_read_with_a_warning(last, said, read):
    loaded = config(write("t.csv", f"name,n,kind,\nImp,1,spell,\nElf,2,spell,\n{last}"))
    (warning,) = loaded.warnings
    assert said in str(warning)
    assert list(loaded.tables["t"].rows[-1].values()) == read


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("t.xlsx", "name,n", "is not a workbook"),
        ("t.xlsx", b"\xd0\xcf\x11\xe0", "has a password"),
        ("t.csv", b"PK\x03\x04", "is a workbook"),
        pytest.param("t.csv", "a," * 16_384, "too large", id="wide"),
        ("t.xls", "", "a table is a .csv"),
        ("t.json", '{"a": 1}', "not a list of rows"),
        ("t.json", "[1]", "t.json, row 1: a row needs keys"),
        ("t.json", '[{"a": 1}, {"a": 1, "a": 2}]', "t.json, row 2: the key `a` comes twice"),
        ("t.json", '[{"a": NaN}]', "NaN"),
        ("t.json", "[\n{,]", "t.json:2:2: this is not valid JSON"),
        pytest.param("t.json", "[" * 100_000, "nests too deeply", id="deep"),
        ("t.yaml", "- !!python/name:os.system", "YAML tag"),
    ],
)
def test_a_file_of_the_wrong_kind_is_refused(file, content, said):
    assert said in refusal(write(file, content))


def test_a_file_that_is_not_there_is_refused():
    write("cards.csv", "")
    assert "did you mean `cards.csv`" in refusal("card.csv")
    os.mkdir("folder.csv")
    assert "is a folder" in refusal("folder.csv")


def test_a_workbook_is_read_while_it_is_open():
    write("~$t.xlsx", "the lock that Excel leaves")
    with open(xlsx(GRID), "r+b"):
        assert table("t.xlsx") == ROWS


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to open a file that is in use")
def test_a_workbook_is_read_while_a_program_has_the_right_to_delete_it():
    held = os.open(xlsx(GRID), os.O_RDWR | os.O_TEMPORARY)
    try:
        with pytest.raises(PermissionError):
            Path("t.xlsx").read_bytes()
        assert table("t.xlsx") == ROWS
    finally:
        os.close(held)


def repacked(file, part, change):
    with zipfile.ZipFile(file) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name, data in (parts | {part: change(parts.get(part))}).items():
            new.writestr(name, data)
    return file


def test_a_zip_that_swells_is_refused_even_if_it_lies_about_its_size():
    part = "xl/worksheets/sheet1.xml"
    file = repacked(xlsx(GRID), part, lambda data: data + b" " * sheet.MAX_BYTES)
    assert "too large: a table may hold 50 MB" in refusal(file)
    with zipfile.ZipFile(file) as packed:
        size = packed.getinfo(part).file_size.to_bytes(4, "little")
    write(file, Path(file).read_bytes().replace(size, (5000).to_bytes(4, "little")))
    assert "damaged" in refusal(file)


def test_pictures_do_not_count_towards_the_limit():
    assert table(repacked(xlsx(GRID), "xl/media/a.png", lambda _: bytes(sheet.MAX_BYTES))) == ROWS


def test_a_small_file_that_stands_for_a_vast_sheet_is_refused():
    assert "column XFD" in refusal(xlsx(GRID, edit=lambda page: page.cell(1_048_576, 16_384, "x")))
    assert "too large" in refusal(ods(GRID, repeats=10**9))
    assert "too large" in refusal(ods([["a"], ["x" * 30_000]], repeats=2_000))
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 2_000)
    assert "too large" in refusal("t.xlsx")
    entity = b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet/>'
    assert "damaged" in refusal(repacked(xlsx(GRID), "xl/worksheets/sheet1.xml", lambda _: entity))


@pytest.mark.parametrize("form", ["csv", "xlsx", "ods"])
def test_the_limit_on_rows_is_exact(form, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 3)
    assert table(FORMATS[form](LAYOUTS["titles"])) == ROWS
    assert "too large" in refusal(FORMATS[form]([*GRID, ["Orc", 1]]))
