"""Tables that earlier versions wrote. Every later version must open them in every view."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import sweep
from sweep.cli.app import build
from sweep.rules import parse
from sweep.runner.notes.progress import Progress
from sweep.runner.reproduce import reproduce
from sweep.version import VERSION
from tests.marks import slow_if
from tests.runs import TABLE, game, run

pytestmark = pytest.mark.usefixtures("workdir")

TABLES = sorted((Path(__file__).parent / "reference").glob("*.parquet"))
# Those whose rules have another meaning today.
CHANGED = [table for table in TABLES if table.stem.endswith("_release_1")]
CHANGED += [table for table in TABLES if table.stem == "think"]  # the thinker has improved since
UNCHANGED = [table for table in TABLES if table not in CHANGED]
SLOW = "auction_script", "exploding_dice_exact", "iterators", "monster_hunt", "more_of_python"


def stem(table):
    return table.stem


def said(*words):
    done = CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def view_in_every_way(table):
    frame = sweep.load(table)
    pd.testing.assert_frame_equal(frame, pd.read_parquet(table))
    assert said("show", table)
    said("export", table, "rows.csv")
    assert len(pd.read_csv("rows.csv")) == len(frame)
    said("report", table, "--out", "page.html")
    assert frame.attrs["sweep"]["name"] in Path("page.html").read_text("utf-8")
    assert "No edit" in said("diff", table, table)
    text = frame.attrs["sweep"]["config_resolved"]
    if "\ntargets:" in text:
        assert said("rank", table) and len(sweep.rank(frame))
    if "per: card" in text:
        assert said("show", table, "--per", "card") and len(sweep.load(table, per="card"))


def test_there_are_reference_tables():
    assert len(TABLES) > len(CHANGED) == 5


@pytest.mark.parametrize("table", TABLES, ids=stem)
def test_a_reference_table_opens_in_every_view_without_a_look_at_its_rules(table, monkeypatch):
    monkeypatch.setattr(parse.Rules, "__init__", lambda *_: pytest.fail("the rules were read"))
    view_in_every_way(table)


@pytest.mark.parametrize("table", slow_if(lambda t: t.stem in SLOW, UNCHANGED), ids=stem)
def test_a_reference_table_reproduces(table):
    same, lines = reproduce(table, True, Progress(quiet=True))
    assert same, "\n".join(lines)


@pytest.mark.parametrize("table", CHANGED, ids=stem)
def test_reproduce_explains_a_difference_between_versions(table):
    same, lines = reproduce(table, True, Progress(quiet=True))
    assert not same
    assert f"sweep 0.1.0 made it, and this is {VERSION}; CHANGELOG.md" in "\n".join(lines)


@pytest.mark.parametrize("word", ["eval(n)", "n n n n"])
def test_a_table_opens_whatever_its_rules_and_conditions_say(word):
    record = {"x": {"kind": "number", "when": "abs(-n) > 0"}}
    run(game("x = die(6) + abs(-n)", record, targets={"want": {"x_mean": {"max": 5}}}))
    shutil.copy(TABLE, "sound.parquet")
    rows = pq.read_table(TABLE)
    attrs = json.loads(pq.read_metadata(TABLE).metadata[b"PANDAS_ATTRS"])
    facts = attrs["sweep"]
    facts["config_resolved"] = facts["config_resolved"].replace("abs(-n)", word)
    facts["versions"]["dial-sweep"] = "0.1.0"
    pq.write_table(rows.replace_schema_metadata({"PANDAS_ATTRS": json.dumps(attrs)}), TABLE)
    view_in_every_way(TABLE)
    assert "can't be compared in pairs" in said("diff", TABLE, "sound.parquet")
    same, lines = reproduce(TABLE, False, Progress(quiet=True))
    assert not same and "refuses its config" in lines[1] and "sweep 0.1.0 made it" in lines[-1]


def test_text_that_is_not_ascii_is_stored_as_it_is():
    run(game(description="竜の巣"))
    assert "竜の巣".encode() in pq.read_metadata(TABLE).metadata[b"PANDAS_ATTRS"]
    assert pd.read_parquet(TABLE).attrs["sweep"]["description"] == "竜の巣"
