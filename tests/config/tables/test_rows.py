"""Which rows of a sheet are cards, and what its words for true and false mean."""

import re

import openpyxl
import pytest
import xlsxwriter

from tests.config.tables.support import config, ods, refusal, table, write, xlsx
from tests.config.tables.test_reading import ods_formula, repacked

pytestmark = pytest.mark.usefixtures("workdir")

HEAD, BODY = "name,copies,power,rare\n", "Imp,3,1,TRUE\nWolf,2,3,FALSE\nYeti,1,5,FALSE\n"
CARDS = ["Imp", "Wolf", "Yeti"]


def names(content, options=""):
    return [row["name"] for row in config(write("t.csv", content), options).tables["t"].rows]


@pytest.mark.parametrize(
    "footer",
    [
        ",6,9,",
        "\n,6,,",
        "Total,6,9,",
        "TOTAL:,6,14,",
        "Total cards,6,,",
        "Summe,6,9,FALSCH",
        ",,,FALSE\n,,,FALSE",
        ",,,FALSE\nTotal,6,9,",
    ],
)
@pytest.mark.parametrize("options", ["", "key: name", "only: power is not None"])
def test_sums_and_unticked_boxes_below_the_cards_are_left_out(footer, options):
    assert names(HEAD + BODY + footer, options) == CARDS


def test_cards_that_only_look_like_those_are_cards():
    assert names(HEAD + BODY + "Giant,6,9,FALSE")[-1] == "Giant"
    assert names(HEAD + BODY + "Total War,2,4,FALSE")[-1] == "Total War"
    assert names(HEAD + BODY + "Max,2,4,FALSE")[-1] == "Max"
    assert names("name,attack\nAttack,3\nImp,1\nElf,2")[0] == "Attack"
    assert names("name,cost\nImp,1\nGiant,\nYeti,4") == ["Imp", "Giant", "Yeti"]
    assert len(table(write("t.csv", "level,cost\n1,1\n2,2\n3,3"))) == 3
    assert len(table(write("t.csv", "a,b\nTRUE,FALSE\nFALSE,FALSE"))) == 2


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (HEAD + "Fire,,,\nImp,3,1,TRUE\nWater,,,FALSE\nWolf,2,3,FALSE\nYeti,1,5,FALSE", [2, 4]),
        ("name,cost\nFire,\nImp,1\nWolf,2\nWater,\nYeti,4", [2, 5]),
        (HEAD + BODY + "Total,6,9,\nAverage,2,3,", [5, 6]),
        (HEAD + BODY + "Total,60,90,TRUE", [5]),
        (HEAD + BODY + ",2,3,", [5]),
        (HEAD + BODY + ",0,0,FALSE\n,0,0,FALSE", [5, 6]),
        (HEAD + "Imp,3,1,TRUE\nWolf,2,3,FALSE\n,5,4,\nYeti,1,5,FALSE", [4]),
        (HEAD + ",cards,points,\n" + BODY, [2]),
        (HEAD + "text,int,int,bool\n" + BODY, [2]),
        (HEAD + "Imp,3,1,TRUE\nBeasts,slow but big,,\nWolf,2,3,TRUE\nYeti,1,5,TRUE", [3]),
        (HEAD + BODY + "Prices are a draft,,,", [5]),
        (HEAD + "Total,6,9,\n" + BODY, [2]),
        (HEAD + ",6,9,\n" + BODY, [2]),
        (HEAD + BODY + "Min,1,1,\nMax,3,5,\nCount,3,3,", [5, 6, 7]),
        (HEAD + BODY + "3 cards,6,9,", [5]),
        (HEAD + BODY + "Deck size,6,,", [5]),
        (HEAD + BODY + ",5,8,", [5]),
        (HEAD + BODY + "---,---,---,---", [5]),
        ("id,name,cost,power\n1,Fire,,\n2,Imp,1,2\n3,Wolf,3,4\n4,Yeti,5,9", [2]),
        ("name,kind,set,cost\nImp,a,I,1\nWolf,b,I,3\nYeti,a,I,5\n,a,I,", [5]),
    ],
)
def test_a_doubtful_row_is_refused_with_two_fixes_that_work(content, rows):
    said, fixes = refusal(write("t.csv", content)).split("fix:")
    assert list(map(int, re.findall(r"(?:rows?|,) (\d+)", said))) == rows
    leave, keep = re.findall("`(.*?)`", fixes)
    assert names(content, f"blank: 0, {leave}") == CARDS
    assert len(names(content, keep)) == len(CARDS) + len(rows)


def test_only_keeps_rows_and_reads_no_others():
    content = "name,n,used\nImp,1,yes\nOld,#REF!,no\nname,n,used\nElf,,yes"
    assert names(content, "only: used") == ["Imp", "Elf"]
    write("t.csv", "name,n\nImp,1\nElf,")
    assert table("t.csv", "only: n != 0, blank: 0") == [{"name": "Imp", "n": 1}]
    assert "row 3, column B (n): `only` fails" in refusal("t.csv", "only: n > 0")
    assert "keeps no row" in refusal("t.csv", "only: n == 7")
    assert "did you mean `name`" in refusal("t.csv", "only: nme")
    assert table(write("t.json", '[{"n": 1}, {"n": 2}]'), "only: n > 1") == [{"n": 2}]


@pytest.mark.parametrize(
    "content", ["3,Mill\n2,Forge", "Mill,red\nInn,red", "Mill,a.png\nInn,b.png", "Mill,2d6\nInn,X"]
)
def test_headings_that_may_be_data_are_refused(content):
    assert "may be a heading, or may be data" in refusal(write("t.csv", content))
    assert len(table("t.csv", "headings: [a, B]")) == 2
    assert len(table("t.csv", "headings: 1")) == 1


def test_headings_are_where_the_config_says():
    write("t.csv", "By,Sam\nplayers,2\nhand,7")
    assert table("t.csv", "headings: 2") == [{"players": "hand", "2": 7}]
    assert table(write("u.csv", "2d6,loot\n7,gold")) == [{"2d6": 7, "loot": "gold"}]
    assert "this row is empty" in refusal("t.csv", "headings: 9")
    assert "can't be" in refusal("t.csv", "headings: name")
    assert "has 2 columns" in refusal(write("t.csv", "1,2\n3,4"), "headings: [a]")
    assert "own headings" in refusal(write("t.csv", "Card,Cost\nImp,1"), "headings: [a, b]")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("yes no", "ascii"),
        ("Y N", "ascii"),
        ("Yes FALSE", "ascii"),
        ("Y No", "ascii"),
        ("T F", "ascii"),
        ("yes -", "ascii"),
        ("✔\ufe0f ❌", "utf-8"),
        ("☑ ☐", "utf-8"),
        ("SANT FALSKT", "ascii"),
        ("TOSI EPÄTOSI", "cp1252"),
        ("PRAWDA FAŁSZ", "cp1250"),
        ("ИСТИНА ЛОЖЬ", "cp1251"),
    ],
)
def test_words_for_true_and_false(words, encoding):
    true, false = words.split()
    write("t.csv", f"name;a\nImp;{true}\nElf;{false}\nOrc;{false}".encode(encoding))
    assert [row["a"] for row in table("t.csv")] == [True, False, False]
    assert table("t.csv", f"text: a, encoding: {encoding}")[1]["a"] == false


@pytest.mark.parametrize("encoding", ["mac_roman", "cp1252", "utf-16-le"])
def test_the_encoding_is_found(encoding):
    cards = ["Épée", "Dragon’s Lair", "Rüstung"]
    assert names("\n".join(["name,n", *(f"{n},1" for n in cards)]).encode(encoding)) == cards


@pytest.mark.parametrize(("card", "encoding"), [("Sorcière", "cp1252"), ("Búho", "mac-roman")])
def test_a_close_guess_at_the_encoding_is_refused(card, encoding):
    content = f"name,n\r\n{card},1\r\nImp,2\r\n".encode(encoding)
    said = refusal(write("t.csv", content))
    assert f"row 2, column A (name): the file doesn't say if this is `{card}`" in said
    assert names(content, re.findall("`(encoding: .*?)`", said)[0]) == [card, "Imp"]


def test_a_wrong_guess_that_another_sheet_shows_up_is_refused():
    write("deck.csv", "card,n\nCrêpe,1")
    write("t.csv", "name,n\nCrêpe,1".encode("cp1252"))
    assert "`encoding: cp1252`" in refusal("t.csv}\n  deck: {file: deck.csv")


@pytest.mark.parametrize("why", ["by hand", "filter", "table's filter", "group"])
def test_a_hidden_row_is_doubted_unless_a_filter_or_a_group_hides_it(why):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        if why == "table's filter":
            sheet.add_table("A1:B4", {"columns": [{"header": "name"}, {"header": "n"}]})
        for at, row in enumerate([("name", "n"), ("Imp", 1), ("Wolf", 7), ("Yeti", 2)]):
            sheet.write_row(at, 0, row)
        sheet.set_row(2, options={"hidden": True, "level": int(why == "group")})
        if why == "filter":
            sheet.autofilter("A1:B4")
            sheet.filter_column("B", "n < 5")
    if why == "table's filter":
        book = openpyxl.load_workbook("t.xlsx")
        book.active.tables["Table1"].autoFilter.add_filter_column(1, ["1", "2"])
        book.save("t.xlsx")
    keep = ""
    if why == "by hand":
        said = refusal("t.xlsx")
        assert "row 3, column A (name): `Wolf` may be cut" in said
        leave, keep = re.findall("`(only: .*?)`", said)
        assert [row["name"] for row in table("t.xlsx", leave)] == ["Imp", "Yeti"]
    assert [row["name"] for row in table("t.xlsx", keep)] == CARDS


def test_a_card_that_is_merged_over_two_rows_is_not_played_twice():
    grid = [["name", "cost", "text"], ["Imp", 1, "Fly"], [None, None, "Haste"], ["Wolf", 3, "Bite"]]
    said = refusal(xlsx(grid, edit=lambda sheet: list(map(sheet.merge_cells, ["A2:A3", "B2:B3"]))))
    assert "row 3, column A (name): `Imp` may be more of the card above" in said
    assert "to leave such rows out, delete them" in said  # `only` would drop both of its rows


def test_a_hidden_row_of_an_ods_file_is_doubted_too():
    rows = [["name", "n"], ["Imp", 1], ["Wolf", 7]]
    assert "row 3, column A (name): `Wolf` may be cut" in refusal(ods(rows, visibility="collapse"))
    assert len(table(ods(rows, visibility="filter"))) == 2


def test_the_encoding_may_be_given():
    assert names(b"name,n\n\xe8,1", "encoding: cp1251") == ["и"]
    assert "not text in utf-8" in refusal("t.csv", "encoding: utf-8")
    assert "no encoding called" in refusal("t.csv", "encoding: hex")


@pytest.mark.parametrize("texts", [['"Brr," he said.', "b"], ['"Brr', 'cold"']])
def test_quotes_in_a_tsv_may_be_text(texts):
    write("t.tsv", "n\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert [row["text"] for row in table("t.tsv")] == texts


@pytest.mark.parametrize("shown", ["#ARVO!", "#¿NOMBRE?", "#DZIEL/0!", "#ЗНАЧ!", "#N/B"])
def test_an_error_in_any_language_is_refused(shown):
    assert "spreadsheet's error" in refusal(write("t.csv", f"name,n\nImp,{shown}"))


@pytest.mark.parametrize("kind", ['"error"', '"float" office:value="0"', '"string"'])
def test_an_error_in_an_ods_is_refused_whoever_wrote_it(kind):
    cell = ods_formula(f"office:value-type={kind}", "<text:p>#DIV/0!</text:p>")
    assert "row 2, column B (n): `#DIV/0!`" in refusal(ods([["name", "n"], ["Imp", cell]]))


def test_drawings_and_comments_are_no_part_of_a_cell():
    cell = (
        '<table:table-cell office:value-type="string">'
        "<office:annotation><text:p>weak?</text:p></office:annotation>"
        '<text:p>Old<text:s text:c="2"/><text:span>Yeti</text:span></text:p>'
        "<draw:custom-shape><text:p>nerf</text:p></draw:custom-shape></table:table-cell>"
    )
    assert table(ods([["name", "n"], [cell, 1]])) == [{"name": "Old  Yeti", "n": 1}]


def test_a_picture_in_a_cell_is_empty_and_any_date_is_a_date():
    file = xlsx([["name", "n", "art"], ["Imp", 1, "#VALUE!"]])
    repacked(file, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b't="e"', b't="e" vm="1"'))
    assert table(file) == [{"name": "Imp", "n": 1, "art": None}]
    with xlsxwriter.Workbook("t.xlsx") as book:
        page = book.add_worksheet()
        page.write_column("A1", ["n", 1])
        page.write("A3", 46056, book.add_format({"num_format": 56}))  # as Japan shows 2-3
    assert "is a date" in refusal("t.xlsx")


def tabs(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


RED, BLUE = [["name", "n"], ["Imp", 1], ["Total", 1]], [["N", "Name", "fly"], [2, "Orc", True]]


def test_several_sheets_make_one_table():
    assert table(tabs(Red=RED, Blue=BLUE), "sheet: [Red, Blue]") == [
        {"name": "Imp", "n": 1, "fly": None},
        {"name": "Orc", "n": 2, "fly": True},
    ]
    assert "`sheet: [Red, Blue]`" in refusal("t.xlsx", "key: name")
    twice = refusal(tabs(Red=RED, Blue=RED), "sheet: [Red, Blue], key: name")
    assert "also at t.xlsx, sheet Red, row 2" in twice
    tabs(Red=RED, Blue=[["name", "m"], ["Orc", 2]])
    assert "has `m`, where t.xlsx, sheet Red has `n`" in refusal("t.xlsx", "sheet: [Red, Blue]")


def test_the_sheet_is_found_by_its_key():
    file = tabs(Notes=[["Read me"], ["Draft 2"]], Red=RED, Empty=[])
    assert list(table(file, "key: name")) == ["Imp"]
    assert "`sheet: Red`" in refusal(file)
    loaded = config(tabs(Red=RED, Costs=[["level", "gold"], [1, 2]]))
    assert loaded.tables["t"].rows == [{"name": "Imp", "n": 1}]
    assert "several sheets" in loaded.warnings[0].message
