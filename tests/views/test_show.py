import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from sweep.errors import UsageError
from sweep.views.results import Results
from sweep.views.terminal.layout import Field
from sweep.views.terminal.row_display import preview
from sweep.views.terminal.show import matching, show
from tests.views.tables import dictated, played, results_of, true_republic

FOUR = "constants: {goal: 0.4}\ndials: {a: 1..2, board: {options: {short: 5, long: 9}}}"


def printed(renderable, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding, newline="")
    Console(file=file, width=80).print(renderable, crop=False)
    file.seek(0)
    return file.read().splitlines()


def shown(table, *where, encoding="utf-8", **options):
    with Results.open(table) as results:
        return printed(show(results, where, **options), encoding)


def body(lines):
    """The words of each row in the first pane."""
    start = next(n for n, line in enumerate(lines) if "─" in line) + 1
    return [line.split() for line in lines[start:] if line.startswith(" ")]


@pytest.fixture
def four(tmp_path):
    errors = [None, None, "line 3: no end", None]
    return dictated(tmp_path, FOUR, won_rate=[0.3, 0.9, None, 0.5], error=errors)


def test_the_republic_fits_80_columns_in_one_pane(tmp_path):
    lines = shown(true_republic(tmp_path))
    assert max(map(cell_len, lines)) <= 80
    assert len(body(lines)) == 197
    assert ["3", "1", "3", "1", "1", "0", "0"] in body(lines)
    assert lines[-1] == "197 cells, exact."


@pytest.mark.parametrize("dials", [2, 14])
def test_many_dials_and_records_fit_80_columns_and_none_is_lost(tmp_path, dials):
    names = ", ".join(f"a_long_dial_name_{n}: [骰子{n}骰子]" for n in range(dials))
    model = "model: {rules: 'x = [die(6) for _ in range(9)]', record: {x: {kind: number, size: 9}}}"
    lines = shown(played(tmp_path, f"{model}\ndials: {{{names}}}\ntrials: 50"))
    assert max(map(cell_len, lines)) <= 80
    text = "\n".join(lines)
    assert all(f"骰子{n}骰子" in text for n in range(dials))
    assert text.count("±") == 9


def test_a_flat_die_has_a_flat_histogram_and_a_peak_shows(tmp_path):
    values = [list(range(1, 21)), [1, 11, 20]]
    probs = [[0.05] * 20, [0.1, 0.8, 0.1]]
    table = dictated(tmp_path, "dials: {a: 1..2}", turns_values=values, turns_probs=probs)
    lines = shown(table, columns="turns")
    assert lines[0] == "a  turns 1..20"
    assert lines[2:4] == ["1  ██████████", "2  ▁    █   ▁"]


def test_a_console_without_unicode_gets_plain_bars(tmp_path):
    table = dictated(tmp_path, "", turns_values=[[1, 2]], turns_probs=[[0.5, 0.5]])
    assert "@@" in shown(table, columns="turns", encoding="cp1252")


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("won_rate > goal", [1, 3]),
        ("a == 1 and board == 'long'", [1]),
        ("board_name == 'short'", [0, 2]),
        ("a == 2 or won_rate < 0.4", [0, 2, 3]),
        ("error", [2]),
        ("won_rate == None", [2]),
        ("abs(won_rate - 0.5) ≤ 0.01", [3]),
    ],
)
def test_where_chooses_rows_and_passes_over_nulls(four, where, rows):
    assert matching(results_of(four), [where])[0].tolist() == rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "won_rat > 1"}, "did you mean `won_rate`"),
        ({"where": "a = 1"}, "to compare, write `==`"),
        ({"where": "open('notes.txt')"}, "no function `open`"),
        ({"where": "die(6) > 3"}, "chance"),
        ({"where": "1 / (a - 1) > 0"}, "division by zero, where a = 1"),
        ({"sort": "turns"}, "did you mean `turns_mean`"),
        ({"sort": "turns_values"}, "--sort can't use"),
        ({"columns": "won_rate,trails"}, "did you mean `trials`"),
    ],
)
def test_a_slip_is_named_with_its_fix(four, options, message):
    with pytest.raises(UsageError, match=message):
        shown(four, options.pop("where", ""), **options)


@pytest.mark.parametrize(
    ("sort", "rates"),
    [
        ("won_rate", ["0.3", "0.5", "0.9", "failed"]),
        ("-won_rate", ["0.9", "0.5", "0.3", "failed"]),
        ("board, -a", ["0.5", "0.9", "failed", "0.3"]),
    ],
)
def test_sorting_puts_failed_cells_last_either_way(four, sort, rates):
    lines = shown(four, sort=sort, columns="won_rate")
    assert [line.split()[-1] for line in lines[2:6]] == rates


def test_errors_are_given_in_full_below_the_rows(four):
    assert "1 cell failed: line 3: no end" in shown(four)


def test_a_filter_that_matches_nothing_says_so(four):
    assert shown(four, "a > 5")[-1] == "0 of 4 cells."


def test_a_long_table_is_cut_and_says_so(tmp_path):
    lines = shown(dictated(tmp_path, "dials: {a: 1..1500}"), columns="won_rate", sort="-a")
    assert [lines[2].split()[0], lines[1001].split()[0]] == ["1500", "501"]
    assert "first 1,000" in lines[-1]


def test_markup_and_control_characters_stay_text(tmp_path):
    text = "\n".join(shown(dictated(tmp_path, r'dials: {a: ["[/b] :smile:", "\e[2J"]}')))
    assert "[/b] :smile:" in text
    assert r"\x1b[2J" in text


def test_a_preview_has_only_the_first_rows(tmp_path):
    with Results.open(dictated(tmp_path, "dials: {a: 1..9}", won_rate=[0.5] * 9)) as results:
        lines = printed(preview(results))
    assert [line.split()[:2] for line in lines[2:]] == [[a, "0.5"] for a in "12345"]


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ("board == 'shrot'", "`board` is never 'shrot'; did you mean `short`?"),
        ("a == '1'", "`a` is never '1'; compare `a` with 1"),
    ],
)
def test_a_slip_that_matches_no_row_is_pointed_out(four, where, said):
    assert shown(four, where) == ["0 of 4 cells.", said]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (["a == 2", "board == 'long'"], [3]),
        (["a == 1 or a == 2", "won_rate < 0.4 # low"], [0]),
        (["a != 1", "1 / (a - 1) > 0"], [2, 3]),
        (["a > 5", "goal"], []),
        (["goal", " "], [0, 1, 2, 3]),
    ],
)
def test_every_where_must_hold(four, where, rows):
    assert matching(results_of(four), where)[0].tolist() == rows


@pytest.mark.parametrize(("bad", "column"), [("2 < won_rat", 5), ("1 / (a - 1)", 1)])
def test_an_error_points_into_the_where_that_has_it(four, bad, column):
    with pytest.raises(UsageError) as raised:
        shown(four, "a > 0", bad, "a < 9")
    place = raised.value.problems[0].place
    assert (place.file, place.text, place.column) == ("--where", bad, column)


def test_long_labels_still_differ_and_no_emoji_is_split():
    decks = [f"Starter deck with {n} wild cards added" for n in (2, 4, 6)]
    assert Field("deck", decks).entries == [f"...{n} wild cards added" for n in (2, 4, 6)]
    runs = [f"{'a' * 40}{n}{'b' * 40}" for n in (1, 2)]
    assert Field("run", runs).entries == runs
    family = "👨‍👩‍👧"
    assert Field("who", [family * 40]).entries[0].replace(family, "") == "..."


def test_face_up_a_dial_may_be_called_aim_gap(tmp_path):
    text = "model: {rules: x = aim_gap, record: {x: number}}\ndials: {aim_gap: [0.123456, 1.0e-7]}"
    lines = shown(played(tmp_path, text + "\nmethod: exact"), columns="x_mean")
    assert [line.split() for line in lines[2:4]] == [["0.123456", "0.1235"], ["1e-07", "1e-07"]]
    assert lines[-1] == "2 cells, exact."
