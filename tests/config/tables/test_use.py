"""Tables as dials, under `--set`, and in a stored result."""

import os
from pathlib import Path

import pytest

import sweep
from sweep.config.load import load_targets, parse_config
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.table.provenance import provenance, stored_config, written_tables
from tests import runs
from tests.config import support
from tests.config.support import column, load, meaning
from tests.config.tables.support import config, refusal, table, write

pytestmark = pytest.mark.usefixtures("workdir")

NAMES = ["Imp", "Dr. Moth", "=1+1", "007", "no", "Jo, the Bold", "Will-o'-Wisp"]
EACH = "dials: {x: {each: t}}"
READ = "\nconstants: {columns: [cost, code, a, b]}"  # only what is named is stored


@pytest.fixture
def cards(workdir):
    return write(
        "t.csv", "name,cost,code\n" + "".join(f'"{n}",2,a{i}\n' for i, n in enumerate(NAMES))
    )


def test_each_gives_keys_or_distinct_items(cards):
    assert column(config(cards, "key: name", more=EACH), "x") == NAMES
    constants = "constants: {deck: [3, 1, 3], hp: {orc: 1, elf: 2}}\n"
    assert column(load(constants + "dials: {a: {each: deck}}"), "a") == [3, 1]
    assert column(load(constants + "dials: {a: [none, {each: hp}]}"), "a") == ["none", "orc", "elf"]


@pytest.mark.parametrize(
    ("value", "said"),
    [("3", "is a number"), ("[]", "is empty"), ("[1, a]", "one type"), ("[[1]]", "not a list")],
)
def test_each_needs_values_that_a_column_can_hold(value, said):
    assert said in support.refusal(f"constants: {{c: {value}}}\ndials: {{a: {{each: c}}}}").message


def test_a_fault_in_a_table_is_reported_once(cards):
    assert "give a table a `key`" in refusal(cards, more=EACH)
    assert "there is no file" in refusal("absent.csv", "key: name", "t.Imp.cost=1", more=EACH)
    assert "already a table" in refusal(cards, more="constants: {t: 1}")


@pytest.mark.parametrize("name", NAMES)
def test_set_takes_a_name_as_it_is_spelt(cards, name):
    loaded = config(cards, "key: name", f"x={name}", f"t.{name}.cost=3", more=EACH + READ)
    assert column(loaded, "x") == [name]
    costs = {key: row["cost"] for key, row in loaded.cells.constants["t"].items()}
    assert costs == dict.fromkeys(NAMES, 2) | {name: 3}
    assert meaning(stored_config(provenance(loaded))) == meaning(loaded)


def test_set_follows_the_type_of_a_column_of_text(cards):
    assert table(cards, "", "t.1.code=010", "t.1.cost=010")[1] == {
        "name": "Dr. Moth",
        "cost": 10,
        "code": "010",
    }
    assert "is text" in config(cards, "", "t.0.cost=three").warnings[0].message


@pytest.mark.parametrize(
    ("sets", "said"),
    [
        (["t.Impp.cost=1"], "did you mean `Imp`"),
        (["t.Imp.cots=1"], "did you mean `cost`"),
        (["t.Imp.cost=1,2"], "holds one value"),
        (["t.Imp.cost="], "no values"),
        (["t.Imp.cost.a=1"], "nothing inside"),
        (["t.Imp.name=Elf"], "names the row"),
        (["t.Imp=1"], "whole row"),
        (["t=other.csv"], "is a table"),
        (["tt.Imp.cost=1"], "did you mean `t`"),
        (["t.Imp.cost=1", "t.Imp.cost=2"], "set twice"),
        (["x=Impp"], "did you mean `Imp`"),
    ],
)
def test_a_bad_set_is_refused(cards, sets, said):
    assert said in refusal(cards, "key: name", *sets, more=EACH)


def test_set_reaches_into_a_constant_and_keeps_the_lines_of_the_rules():
    text = "constants:\n  a:\n    1..2: {hp: .inf, s: 'no'}\n    x: [1..3]\n  b: [1, 2]\n"
    loaded = load(text, "a.2.hp=5", "a.x.0=null", "b.1=7", "b=[4, 5]")
    a = {1: {"hp": float("inf"), "s": "no"}, 2: {"hp": 5, "s": "no"}, "x": [None, 2, 3]}
    assert loaded.cells.constants == {"a": a, "b": [4, 7]}
    again = parse_config(loaded.resolved, loaded.file)
    assert meaning(again) == meaning(loaded)
    assert again.model.rules.snippet.line == loaded.model.rules.snippet.line


def test_stored_rows_keep_their_types():
    loaded = config(write("t.yaml", "- {a: {1: [2.0, true], pairs: .inf}, b: é}"), more=READ)
    assert meaning(stored_config(provenance(loaded))) == meaning(loaded)


def test_new_targets_see_an_edited_sheet_and_otherwise_what_was_set(cards):
    more = "targets: {want: {x_mean: {max: \"t['Imp']['cost']\"}}}"
    then = provenance(config(cards, "key: name", "t.Imp.cost=3", more=more))
    original = then["config_written"], written_tables(then)
    assert load_targets("game.yaml", *original)[1] == {}
    write(cards, "name,cost\nImp,9")
    assert load_targets("game.yaml", *original)[1]["t"]["Imp"]["cost"] == 9


def game(**keys):
    tables, dials = {"t": {"file": "t.csv", "key": "name"}}, {"card": {"each": "t"}}
    return runs.game("x = t[card]['cost'] * 10", tables=tables, dials=dials, trials=2, **keys)


def test_an_edit_of_the_sheet_is_an_edit_of_the_config():
    def run(content, *sets):
        write("t.csv", content)
        summary = runs.run(game(), *sets, engine="python", jobs=1)
        return [row["x_mean"] for row in runs.rows()], summary.reused, bool(summary.moved_to)

    assert run("name,cost\nImp,1\nElf,2") == ([10, 20], 0, False)
    assert run("Name;Cost\r\nImp;1\r\nElf;2\r\n") == ([10, 20], 2, False)
    assert run("name,cost\nImp,1\nElf,3") == ([10, 30], 0, True)
    assert run("name,cost\nImp,1\nElf,3", "t.Imp.cost=4") == ([40, 30], 0, True)
    os.remove("t.csv")
    assert reproduce(runs.TABLE, False, Progress(quiet=True))[0]


def test_the_exact_engine_reads_a_table(cards):
    assert list(sweep.run(game(method="exact"), jobs=1, quiet=True)["x_mean"]) == [20] * len(NAMES)


def test_a_config_lists_the_files_that_it_was_read_from(cards):
    write("r.py", "x = 1")
    write("g.yaml", "tables: {a: t.csv, b: t.csv}\nmodel: {rules: r.py, record: {x: number}}")
    loaded = support.load_config("g.yaml")
    assert loaded.files == tuple(Path(name).absolute() for name in ("g.yaml", "r.py", "t.csv"))
    assert stored_config(provenance(loaded)).files == ()
    files = {"lib/game.py": "import helper\ndef play(rng): ...", "lib/helper.py": ""}
    scripted = support.load_files(Path.cwd(), files, "lib/game.py:play")
    assert scripted.files == tuple(Path(name).absolute() for name in ("game.yaml", *files))
