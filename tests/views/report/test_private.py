"""What a report, which gets mailed, tells of how it was made."""

import base64
import gzip
import json
import re
from html import unescape
from pathlib import Path

import pytest

import sweep
from sweep.config.load import load_config
from sweep.views.report.private import without_folders
from tests.runs import game

GAME = """\
tables: {cards: {file: SHEET, key: name}}
model: {rules: hush code/rules.py, record: {x: number}}
dials: {k: 0..2}
constants: {bonus: 1}
trials: 50
"""


def all_text(table):
    """The page, and the data that is packed in it."""
    body = str(sweep.report(table).body)
    text, packed = re.fullmatch(r'(.*)<script id="data".*?>(.*)</script>\s*', body, re.S).groups()
    return unescape(text) + gzip.decompress(base64.b64decode(packed)).decode()


def files(folder):
    (folder / "hush code").mkdir(parents=True)
    (folder / "hush code/rules.py").write_text("x = (cards['Imp']['cost'] + bonus) // k")
    (folder / "hush (old)").mkdir()
    (folder / "hush (old)/cards.csv").write_text("name,cost\nImp,3\n")
    (folder / "game.yaml").write_text(GAME.replace("SHEET", f"{folder}/hush (old)/cards.csv"))
    return folder / "game.yaml"


@pytest.mark.parametrize("folder", ["hush", "Jo's hush games", "hush $5!"])
@pytest.mark.filterwarnings("ignore:.*failed")
def test_a_report_names_no_folder(workdir, folder):
    config = files(workdir / folder)
    sweep.run(config, set="cards.Imp.cost=5", engine="python", jobs=1, quiet=True)
    text = all_text("game")
    assert "hush" not in text and workdir.name not in text
    for kept in ("1 cell failed: rules.py, line 1", "game.yaml", "file: cards.csv", "// k"):
        assert kept in text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("No such file: '/home/Jo Smith/my game/deck.json'", "No such file: 'deck.json'"),
        (r'open("C:\\Users\\jo\\deck.csv")', 'open("deck.csv")'),
        (r"# from C:\Users\Jo Smith\deck.xlsx, tab 2", "# from deck.xlsx, tab 2"),
        ('open("art/set 2/deck.txt")', 'open("deck.txt")'),
        ("# $schema=../jo/schema.json", "# $schema=schema.json"),
        ('sys.path.append("/Users/jo/lib")', 'sys.path.append("")'),
        ("x = a/b/c + d / e /f", None),
        ('print("won/lost/drawn", "/", "a\\nb\\n")', None),
        ('# see https://example.test/rules/cards.csv or "http://example.test/a/b.py"', None),
    ],
)
def test_other_paths_lose_their_folders_and_the_rest_stays(workdir, text, left):
    assert without_folders(load_config(game()))(text) == (left or text)


@pytest.mark.filterwarnings("ignore:.*failed")
def test_a_models_own_error_shows_no_unnamed_column_and_no_folder(workdir):
    Path("cards.csv").write_text('name,fee,cost,notes\nImp,7771,3,"hush, it\'s cut"\n')
    rules = "x = cards['Imp'].cost\nassert k, cards['Imp']\nassert k > 1, where.replace('|', '/')"
    config = {"tables": {"cards": {"file": "cards.csv", "key": "name"}}, "trials": 2}
    config |= {"model": {"rules": rules, "record": {"x": "number"}}, "dials": {"k": [0, 1]}}
    config["constants"] = {"where": "no art in |home|Jo Smith|game"}
    Path("game.yaml").write_text(json.dumps(config))
    sweep.run("game.yaml", engine="python", jobs=1, quiet=True)
    text = all_text("game")
    assert "{'name': 'Imp', ..., 'cost': 3, ...}" in text and "no art in ..." in text
    assert "'fee'" not in text and "it's cut" not in text and "/home" not in text


def test_a_report_says_what_flags_changed_and_shows_the_config_as_written(workdir):
    config = files(Path("."))
    options = {"engine": "python", "jobs": 1, "quiet": True}
    sweep.run(config, set=["cards.Imp.cost=5", "k=1,2", "bonus=4"], seed=7, **options)
    text = all_text("game")
    flagged = re.search(r'id="flagged".*?<pre>(.*?)</pre>', text, re.S)[1]
    assert flagged.split("\n") == [
        *("cards (cards.csv)", "  Imp: cost 3 → 5"),
        *("dial k: 0..2 → [1, 2]", "bonus: 1 → 4", "seed: 0 → 7"),
    ]
    assert (
        f"as written</summary><pre>{GAME.replace('SHEET', 'cards.csv')}".replace("hush code/", "")
        in text
    )

    config.write_text(config.read_text().replace("0..2", "1..2"))
    sweep.run(config, **options)
    assert "flagged" not in all_text("game")
